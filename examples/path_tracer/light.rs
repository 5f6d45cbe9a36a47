//! What surfaces do to light, and how much of it comes back along a ray.

use oxcl::prelude::*;

use crate::geometry::{Ray, Shape};
use crate::random::Random;

const MAX_BOUNCES: u32 = 12;
const HORIZON: Float3 = Float3::new(1.0, 0.8, 0.65);
const ZENITH: Float3 = Float3::new(0.15, 0.3, 0.75);

#[device]
#[derive(Clone, Copy)]
pub enum Material {
    Matte(Float3),
    Tiles(Float3, Float3),
    Metal { colour: Float3, roughness: f32 },
    Glass { index: f32 },
    Lamp(Float3),
}

#[device]
#[derive(Clone, Copy)]
pub struct Object {
    pub shape: Shape,
    pub material: Material,
}

#[device]
enum Outcome {
    Bounces { direction: Float3, tint: Float3 },
    Ends(Float3),
}

#[device]
impl Material {
    fn scatter(&self, incoming: Float3, point: Float3, normal: Float3, random: &mut Random) -> Outcome {
        let wobble = random.in_ball().normalize();
        let (direction, tint) = match *self {
            Self::Lamp(light) => return Outcome::Ends(light),
            Self::Matte(colour) => (normal + wobble, colour),
            Self::Tiles(even, odd) => {
                let tile = point.floor().cast::<i64>();
                (normal + wobble, if (tile.x ^ tile.z) & 1 == 0 { even } else { odd })
            }
            Self::Metal { colour, roughness } => match incoming.reflect(normal) + roughness * wobble {
                direction if direction.dot(normal) > 0.0 => (direction, colour),
                _ => return Outcome::Ends(Float3::ZERO),
            },
            Self::Glass { index } => (through_glass(incoming, normal, index, random), Float3::ONE),
        };
        Outcome::Bounces { direction: direction.normalize_or_zero(), tint }
    }
}

/// Refracts by Snell's law, or reflects as often as Schlick's approximation says.
#[device]
fn through_glass(incoming: Float3, outward: Float3, index: f32, random: &mut Random) -> Float3 {
    let (normal, ratio) = if incoming.dot(outward) < 0.0 { (outward, index.recip()) } else { (-outward, index) };
    let cosine = -incoming.dot(normal);
    let refracted = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    let (head_on, grazing) = ((1.0 - index) / (1.0 + index), 1.0 - cosine);
    let reflectance = head_on * head_on + (1.0 - head_on * head_on) * [grazing; 5].iter().product::<f32>();
    if refracted < 0.0 || random.unit() < reflectance {
        incoming.reflect(normal)
    } else {
        ratio * incoming + (ratio * cosine - refracted.sqrt()) * normal
    }
}

#[device]
pub fn radiance(scene: &[Object], mut ray: Ray, random: &mut Random) -> Float3 {
    let mut filter = Float3::ONE;
    for _ in 0..MAX_BOUNCES {
        let hits = scene.iter().filter_map(|object| Some((object.shape.distance(&ray)?, object)));
        let Some((distance, object)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return filter * HORIZON.lerp(ZENITH, ray.direction.y.max(0.0).sqrt());
        };
        let point = ray.at(distance);
        match object.material.scatter(ray.direction, point, object.shape.normal(point), random) {
            Outcome::Ends(light) => return filter * light,
            Outcome::Bounces { direction, tint } => {
                filter *= tint;
                ray = Ray { origin: point, direction };
            }
        }
    }
    Float3::ZERO
}
