//! Arrays of structs, in which neighbouring work-items' fields lie apart.

use std::array::from_fn;

use oxcl::prelude::*;

use crate::bench::{Bench, Result};
use crate::expert::contest::seconds;
use crate::expert::{Contest, Problem, Rival};
use crate::peer::Peer;
use crate::verify::Element;

#[device]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    mass: f32,
}

impl Element for Particle {
    fn distance(self, other: Self) -> f64 {
        self.position.distance(other.position) + self.velocity.distance(other.velocity) + self.mass.distance(other.mass)
    }
}

type Matrix = [[f32; 4]; 4];

const EAST: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const NORTH: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const WEIGHTS: [f32; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

with_and_without_fast_math! {
    fn particles(all: &mut [Particle], stiffness: f32, step: f32) {
        let particle = &mut all[global_id(0)];
        for axis in 0..3 {
            particle.velocity[axis] -= stiffness * particle.position[axis] / particle.mass * step;
            particle.position[axis] += particle.velocity[axis] * step;
        }
    }

    fn small_matrices(left: &[Matrix], right: &[Matrix], product: &mut Matrix) {
        let (a, b) = (&left[global_id(0)], &right[global_id(0)]);
        for row in 0..4 {
            for column in 0..4 {
                product[row][column] = (0..4).map(|k| a[row][k] * b[k][column]).sum();
            }
        }
    }

    // One step of D2Q9 on a torus: each cell pulls from its neighbours, and relaxes towards equilibrium.
    fn lattice_boltzmann(cells: &[[f32; 9]], next: &mut [[f32; 9]], width: usize, height: usize, rate: f32) {
        let (x, y) = (global_id(0), global_id(1));
        let columns = [(x + 1) % width, x, (x + width - 1) % width];
        let rows = [(y + 1) % height, y, (y + height - 1) % height];
        let f: [f32; 9] = from_fn(|k| cells[rows[(NORTH[k] + 1) as usize] * width + columns[(EAST[k] + 1) as usize]][k]);
        let density: f32 = f.iter().sum();
        let u = (f[1] + f[5] + f[8] - (f[3] + f[6] + f[7])) / density;
        let v = (f[2] + f[5] + f[6] - (f[4] + f[7] + f[8])) / density;
        for k in 0..9 {
            let along = EAST[k] as f32 * u + NORTH[k] as f32 * v;
            let equilibrium = WEIGHTS[k] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
            next[y * width + x][k] = f[k] + rate * (equilibrium - f[k]);
        }
    }
}

pub fn particles(contest: &mut Contest) -> Result<()> {
    let n = contest.size(20_000_000, 300_000);
    let output = contest.random(n, |rng| Particle {
        position: from_fn(|_| rng.f32()),
        velocity: from_fn(|_| rng.f32()),
        mass: 1.0 + rng.f32(),
    })?;
    let rival = Rival::Limit { bytes: 2 * size_of::<Particle>() * n, flops: 0 };
    contest.hold(Problem { rival, output, tolerance: 1e-5 }, |request, output| {
        launch!(request, particles(output, 2.0, 0.01), n)
    })
}

pub fn small_matrices(contest: &mut Contest) -> Result<()> {
    let n = contest.size(6_000_000, 100_000);
    let random = || contest.random(n, |rng| -> Matrix { from_fn(|_| from_fn(|_| rng.f32())) });
    let (left, right) = (random()?, random()?);
    let rival = Rival::Limit { bytes: 3 * size_of::<Matrix>() * n, flops: 0 };
    contest.hold(Problem { rival, output: contest.zeros(n)?, tolerance: 1e-5 }, |request, output| {
        launch!(request, small_matrices(&left, &right, output), n)
    })
}

#[kernel]
fn into_planes(cells: &[[f32; 9]], plane: &mut f32) {
    *plane = cells[global_id(0)][global_id(1)];
}

#[kernel]
fn out_of_planes(planes: &[f32], cell: &mut [f32; 9]) {
    *cell = from_fn(|k| planes[k * global_size(0) + global_id(0)]);
}

pub fn lattice_boltzmann(contest: &mut Contest) -> Result<()> {
    let [width, height] = contest.size([4224, 3600], [528, 400]);
    let (n, rate) = (width * height, 1.2_f32);
    let cells = contest.random(n, |rng| WEIGHTS.map(|weight| weight * (0.9 + 0.2 * rng.f32())))?;
    let on_planes = |bench: &Bench, math, output: &mut Buffer<[f32; 9]>| {
        let (device, mut planes, mut next) = (&bench.device, bench.zeros::<f32>(9 * n)?, bench.zeros::<f32>(9 * n)?);
        into_planes(&cells, &mut planes).run(device, [n, 9])?;
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        let mut step = |peer: &Peer| unsafe { peer.launch((&planes, &mut next, width as i32, height as i32, rate)) };
        let peer = Peer::fastest(device, include_str!("lattice_boltzmann.cl"), math, [width, height, 1], &mut step)?;
        let time = seconds(|| step(&peer))?;
        out_of_planes(&next, output).run(device, n)?;
        Ok(time)
    };
    contest
        .hold(Problem { rival: Rival::C(&on_planes), output: contest.zeros(n)?, tolerance: 1e-5 }, |request, output| {
            launch!(request, lattice_boltzmann(&cells, output, width, height, rate), [width, height])
        })
}
