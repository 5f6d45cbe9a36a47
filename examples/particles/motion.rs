//! Particles in orbit, which a kernel moves and Vulkan draws from the same buffer.

use oxcl::graphics::Sharing;
use oxcl::graphics::ash::vk;
use oxcl::prelude::*;

use super::canvas::Canvas;
use super::context::{Context, Result};

/// The vertex shader reads this too, so its layout is C's.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 2],
    pub velocity: [f32; 2],
}

const GRAVITY: f32 = 0.2;
const TIME_STEP: f32 = 0.02;

#[device]
impl Particle {
    pub fn advance(&mut self) {
        let [x, y] = self.position;
        let squared_distance = x * x + y * y + 0.002;
        let pull = GRAVITY / (squared_distance * squared_distance.sqrt());
        for axis in 0..2 {
            self.velocity[axis] -= pull * self.position[axis] * TIME_STEP;
            self.position[axis] += self.velocity[axis] * TIME_STEP;
        }
    }
}

#[kernel]
fn advance(particle: &mut Particle) {
    particle.advance();
}

/// Two spiral arms of particles on nearly circular orbits.
pub fn spiral(count: usize) -> Vec<Particle> {
    let mut random = fastrand::Rng::with_seed(1);
    let particle = |index: usize| {
        let radius = 0.12 + 0.78 * random.f32();
        let angle = (index % 2) as f32 * std::f32::consts::PI - 4.0 * radius + 0.5 * (random.f32() + random.f32());
        let ((sin, cos), speed) = (angle.sin_cos(), (GRAVITY / radius).sqrt() * (0.9 + 0.1 * random.f32()));
        Particle { position: [radius * cos, radius * sin], velocity: [-speed * sin, speed * cos] }
    };
    (0..count).map(particle).collect()
}

/// Moves the particles `frames` times, and draws them each time into one square picture. Gives its RGBA pixels.
pub fn trails(
    context: &Context,
    device: &Device,
    particles: &[Particle],
    frames: usize,
    side: u32,
) -> Result<(Vec<[u8; 4]>, Sharing)> {
    let (mut shared, vertices) = context.vulkan().buffer(device, particles, vk::BufferUsageFlags::VERTEX_BUFFER)?;
    let canvas = Canvas::new(context, side)?;
    let draw = canvas.record_points(vertices, particles.len().try_into()?)?;
    for _ in 0..frames {
        // SAFETY: only this thread uses the queue, and drawing changes no particle.
        unsafe { shared.acquire(|particles| advance(particles).enqueue(device, ..))? };
        context.submit(draw)?;
    }
    shared.finish()?;
    Ok((canvas.pixels()?, shared.sharing()))
}
