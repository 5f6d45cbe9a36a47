//! What there is to see.

use oxcl::prelude::*;

use crate::geometry::{Camera, Shape};
use crate::light::{Material, Object};

pub fn camera(width: u32, height: u32) -> Camera {
    let pixels = UInt2::new(width, height).cast::<f32>();
    Camera::looking_at(Float3::new(0.0, 0.8, 0.0), Float3::new(2.0, 2.4, 9.0), 0.48, 0.06, pixels)
}

pub fn objects() -> Vec<Object> {
    use Material::*;

    let rgb = Float3::new;
    let ball = |x, z, radius, material| Object {
        shape: Shape::Sphere { centre: Float3::new(x, radius, z), radius },
        material,
    };
    let block = |x, z, half_size: Float3, material| Object {
        shape: Shape::Block { centre: Float3::new(x, half_size.y, z), half_size },
        material,
    };
    vec![
        Object { shape: Shape::Floor, material: Tiles(Float3::splat(0.75), rgb(0.2, 0.22, 0.25)) },
        ball(0.0, 0.3, 1.0, Glass { index: 1.5 }),
        ball(-2.3, -0.3, 1.0, Matte(rgb(0.75, 0.1, 0.08))),
        ball(2.3, -0.5, 1.0, Metal { colour: Float3::splat(0.9), roughness: 0.0 }),
        ball(-1.2, 2.3, 0.4, Metal { colour: rgb(0.95, 0.7, 0.25), roughness: 0.25 }),
        ball(1.5, 2.0, 0.35, Lamp(rgb(7.0, 4.2, 1.6))),
        ball(2.9, 1.6, 0.4, Matte(rgb(0.1, 0.25, 0.75))),
        block(-1.6, -3.0, Float3::new(0.6, 1.3, 0.6), Matte(rgb(0.12, 0.55, 0.3))),
        block(-2.7, 1.8, Float3::splat(0.35), Matte(rgb(0.85, 0.8, 0.7))),
    ]
}
