//! Rays, the camera that sends them, and the shapes that stop them.

use oxcl::prelude::*;

use crate::random::Random;

/// Keeps a ray from hitting the surface that it has just left.
const NEAREST: f32 = 1e-3;

#[device]
#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Float3,
    /// Of length one.
    pub direction: Float3,
}

#[device]
impl Ray {
    pub fn at(&self, distance: f32) -> Float3 {
        self.origin + distance * self.direction
    }
}

#[device]
pub struct Camera {
    eye: Float3,
    /// Where the picture's first pixel is, on the plane that is in focus.
    corner: Float3,
    /// One pixel to the right, and one down.
    steps: [Float3; 2],
    aperture: f32,
}

#[device]
impl Camera {
    /// `view` is the picture's height at a distance of one.
    pub fn looking_at(target: Float3, eye: Float3, view: f32, aperture: f32, pixels: Float2) -> Self {
        let ahead = (target - eye).normalize();
        let right = ahead.cross(Float3::Y).normalize();
        let steps = [right, ahead.cross(right)].map(|axis| axis * view * eye.distance(target) / pixels.y);
        Self { eye, corner: target - (steps[0] * pixels.x + steps[1] * pixels.y) / 2.0, steps, aperture }
    }

    pub fn ray(&self, pixel: Float2, random: &mut Random) -> Ray {
        let ([right, down], origin) = (self.steps, self.eye + self.aperture * random.in_ball());
        Ray { origin, direction: (self.corner + pixel.x * right + pixel.y * down - origin).normalize() }
    }
}

#[device]
#[derive(Clone, Copy)]
pub enum Shape {
    Sphere { centre: Float3, radius: f32 },
    Block { centre: Float3, half_size: Float3 },
    Floor,
}

#[device]
impl Shape {
    /// How far the ray travels before it meets the surface.
    pub fn distance(&self, ray: &Ray) -> Option<f32> {
        let (enters, leaves) = match *self {
            Self::Sphere { centre, radius } => {
                let offset = centre - ray.origin;
                let closest = offset.dot(ray.direction);
                let squared = radius * radius - (offset - closest * ray.direction).length_squared();
                let half_chord = (squared > 0.0).then(|| squared.sqrt())?;
                (closest - half_chord, closest + half_chord)
            }
            Self::Block { centre, half_size } => {
                let [low, high] =
                    [centre - half_size, centre + half_size].map(|corner| (corner - ray.origin) / ray.direction);
                (low.min(high).max_element(), low.max(high).min_element())
            }
            Self::Floor => return (ray.direction.y < 0.0).then(|| -ray.origin.y / ray.direction.y),
        };
        [enters, leaves].into_iter().find(|&distance| distance > NEAREST && enters <= leaves)
    }

    /// The outward direction at a point of the surface.
    pub fn normal(&self, point: Float3) -> Float3 {
        match *self {
            Self::Sphere { centre, .. } => (point - centre).normalize(),
            Self::Block { centre, half_size } => {
                let local = (point - centre) / half_size;
                let face = local.abs().max_element();
                local.map(|along| if along.abs() == face { along } else { 0.0 }).normalize()
            }
            Self::Floor => Float3::Y,
        }
    }
}
