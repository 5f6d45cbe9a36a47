//! Ions in a Penning trap: a struct of slices for the particles, glam's vectors, and a field on an ndarray grid.
//!
//! A uniform magnetic field holds the ions radially, and an electric quadrupole along the axis. Boris's method moves
//! them through the sampled field, and the result is checked against the exact orbits.

use std::error::Error;
use std::time::Instant;

use glam::{DVec2, Vec3};
use ndarray::{Array3, ArrayView3};
use oxcl::prelude::*;

const IONS: usize = 4096;
const STEPS: usize = 1000;
const TIME_STEP: f32 = 0.002;
/// The grid has this many points along each axis, from -1 to 1.
const POINTS: usize = 17;
const MAGNETIC_FIELD: f32 = 4.0;

fn electric_field(at: Vec3) -> Vec3 {
    at * Vec3::new(0.5, 0.5, -1.0)
}

#[device]
struct Ions<'a> {
    position: &'a mut [Vec3],
    velocity: &'a mut [Vec3],
    charge_to_mass: &'a [f32],
}

/// Interpolates between the eight nearest points. An ion that has left the grid is a panic.
#[device]
fn sample(field: ArrayView3<'_, Vec3>, at: Vec3) -> Vec3 {
    let place = (at + 1.0) * ((field.dim().0 - 1) as f32 / 2.0);
    let (corner, part) = (place.floor(), place - place.floor());
    assert!(corner.min_element() >= 0.0, "an ion has escaped");
    let [x, y, z] = [corner.x as usize, corner.y as usize, corner.z as usize];
    let along_x = |y, z| field[[z, y, x]].lerp(field[[z, y, x + 1]], part.x);
    let along_y = |z| along_x(y, z).lerp(along_x(y + 1, z), part.y);
    along_y(z).lerp(along_y(z + 1), part.z)
}

#[kernel(race_free)]
fn push(ions: Ions<'_>, field: ArrayView3<'_, Vec3>, steps: usize) {
    let i = global_id(0);
    let (mut position, mut velocity) = (ions.position[i], ions.velocity[i]);
    let half = ions.charge_to_mass[i] * TIME_STEP / 2.0;
    let tangent = Vec3::Z * (MAGNETIC_FIELD * half);
    let sine = tangent * (2.0 / (1.0 + tangent.length_squared()));
    for _ in 0..steps {
        position += velocity * (TIME_STEP / 2.0);
        let kick = sample(field, position) * half;
        velocity += kick;
        velocity += (velocity + velocity.cross(tangent)).cross(sine) + kick;
        position += velocity * (TIME_STEP / 2.0);
    }
    (ions.position[i], ions.velocity[i]) = (position, velocity);
}

/// Where an ion is that started at rest: it swings along the axis, and circles it at two frequencies.
fn exact_orbit(start: Vec3, charge_to_mass: f64, time: f64) -> Vec3 {
    let (axial, cyclotron) = (charge_to_mass.sqrt(), charge_to_mass * f64::from(MAGNETIC_FIELD));
    let gap = (cyclotron * cyclotron - 2.0 * axial * axial).sqrt();
    let (fast, slow) = ((cyclotron + gap) / 2.0, (cyclotron - gap) / 2.0);
    let turn = (fast * DVec2::from_angle(-slow * time) - slow * DVec2::from_angle(-fast * time)) / gap;
    turn.rotate(start.truncate().as_dvec2()).extend(f64::from(start.z) * (axial * time).cos()).as_vec3()
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::best()?;
    let coordinate = |point: usize| 2.0 * point as f32 / (POINTS - 1) as f32 - 1.0;
    let field = Array3::from_shape_fn([POINTS; 3], |(z, y, x)| electric_field([x, y, z].map(coordinate).into()));

    let mut rng = fastrand::Rng::with_seed(1);
    let start: Vec<Vec3> = (0..IONS).map(|_| [(); 3].map(|()| rng.f32() - 0.5).into()).collect();
    let charge_to_mass: Vec<f32> = (0..IONS).map(|_| 1.0 + rng.f32()).collect();
    let (mut position, mut velocity) = (start.clone(), vec![Vec3::ZERO; IONS]);

    let clock = Instant::now();
    let ions = Ions { position: &mut position, velocity: &mut velocity, charge_to_mass: &charge_to_mass };
    push(ions, field.view(), STEPS).run(&device, ..)?;
    println!("{IONS} ions took {STEPS} steps on {} in {:.1?}", device.name(), clock.elapsed());

    let time = STEPS as f64 * f64::from(TIME_STEP);
    let errors = (0..IONS).map(|i| position[i].distance(exact_orbit(start[i], charge_to_mass[i].into(), time)));
    let worst = errors.max_by(f32::total_cmp).unwrap_or_default();
    println!("the furthest is {worst:.1e} from its exact orbit");
    if worst < 1e-4 { Ok(()) } else { Err("that is too far".into()) }
}
