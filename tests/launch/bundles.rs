//! Structs of slices as parameters.

use std::marker::PhantomData;
use std::ops::{Add, Mul};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::prelude::*;
use oxcl::{DeviceGroup, Result, SourceOptions, lend};

use crate::common::devices;
use crate::{assert_error, panic_of};

#[device]
#[derive(Clone, Copy)]
struct Pattern<'a> {
    starts: &'a [u32],
    columns: &'a [u32],
}

#[device]
struct Csr<'a, 'b, T: Copy> {
    pattern: Pattern<'a>,
    scale: T,
    values: &'b [T],
}

#[device]
impl<T: Copy + Add<Output = T> + Mul<Output = T>> Csr<'_, '_, T> {
    fn row_times(&self, row: usize, x: &[T], mut sum: T) -> T {
        let Pattern { starts, columns } = self.pattern;
        for at in starts[row] as usize..starts[row + 1] as usize {
            sum = sum + self.values[at] * x[columns[at] as usize];
        }
        sum * self.scale
    }
}

#[kernel]
fn multiply<T: Copy + Add<Output = T> + Mul<Output = T>>(matrix: Csr<'_, '_, T>, x: &[T], y: &mut T) {
    *y = matrix.row_times(global_id(0), x, *y);
}

const STARTS: &[u32] = &[0, 2, 2, 3];
const COLUMNS: &[u32] = &[0, 2, 1];

#[test]
fn nested_and_generic_structs_take_host_data_and_buffers() -> Result<()> {
    let pattern = Pattern { starts: STARTS, columns: COLUMNS };
    for device in devices() {
        let mut y = [0, 1, 0];
        multiply(Csr { pattern, scale: 2, values: &[1, 10, 100] }, &[1, 2, 3], &mut y).run(&device, ..)?;
        assert_eq!(y, [62, 2, 400]);

        let (starts, columns, values) =
            (device.upload(STARTS)?, device.upload(COLUMNS)?, device.upload(&[7.0, 1.0, 2.0, 3.0])?);
        let (x, mut y) = (device.upload(&[1.0f32, 2.0, 3.0])?, device.zeros(3)?);
        let resident = lend!(Pattern { columns: &columns, starts: &starts });
        multiply(lend!(Csr { values: &values.slice(1..), pattern: resident, scale: 0.5 }), &x, &mut y)
            .enqueue(&device, ..)?;
        assert_eq!(y.to_vec()?, [3.5, 0.0, 3.0]);

        let mixed = || lend!(Csr { pattern, scale: 1.0, values: &values });
        multiply(mixed(), &x, &mut y).run(&device, ..)?;
        assert_eq!(y.to_vec()?, [13.5, 0.0, 7.0]);
        assert_error!(
            multiply(mixed(), &x, &mut y).enqueue(&device, ..),
            Argument,
            "`matrix.pattern.starts` is in the host's"
        );

        let panic =
            panic_of(multiply(Csr { pattern, scale: 2, values: &[1, 10] }, &[1, 2, 3], &mut [0; 3]).run(&device, ..));
        assert_eq!(panic.message, "index out of bounds: the len is 2 but the index is 2");
    }
    let (group, mut y) = (DeviceGroup::new(devices())?, [0; 3]);
    multiply(Csr { pattern, scale: 1, values: &[1, 10, 100] }, &[1, 2, 3], &mut y).run(&group, ..)?;
    assert_eq!(y, [31, 0, 200]);
    Ok(())
}

#[device]
struct Particles<'a> {
    position: [&'a mut [f32]; 2],
    velocity: [&'a [f32]; 2],
    unit: PhantomData<&'a ()>,
}

#[device]
fn drift(particles: &mut Particles<'_>, i: usize, time: f32) {
    for axis in 0..2 {
        particles.position[axis][i] += time * particles.velocity[axis][i];
    }
}

#[kernel(race_free)]
fn advance(time: f32, mut particles: Particles<'_>, share: usize) {
    drift(&mut particles, global_id(0) / share, time);
}

#[test]
fn mutable_fields_are_written_and_proved() -> Result<()> {
    let (u, v) = ([1.0, 2.0, 3.0, 4.0], [0.0, -2.0, 0.0, 2.0]);
    let (mut x, mut y) = ([0.0; 4], [1.0; 4]);
    macro_rules! launch {
        ($share:literal) => {
            advance(0.5, Particles { position: [&mut x, &mut y], velocity: [&u, &v], unit: PhantomData }, $share)
        };
    }
    for device in devices() {
        launch!(1).run(&device, ..)?;
        assert_error!(launch!(2).run(&device, ..), Race, "particles_position_");
    }
    let time = 0.5 * devices().len() as f32;
    assert_eq!((x, y), (u.map(|u| u * time), v.map(|v| 1.0 + v * time)));
    Ok(())
}

#[test]
fn a_struct_compiles_to_what_its_fields_would() -> Result<()> {
    #[device]
    struct Pair<'a> {
        from: &'a [f32],
        to: &'a mut [f32],
    }
    #[kernel]
    fn whole(pair: Pair<'_>) {
        pair.to[global_id(0)] = pair.from[global_id(0) + 1];
    }
    #[kernel]
    fn apart(pair_from: &[f32], pair_to: &mut [f32]) {
        pair_to[global_id(0)] = pair_from[global_id(0) + 1];
    }
    let options = || SourceOptions::new().proved(true).optimized(true);
    let source = whole::source_with(options())?;
    assert_eq!(source.replace("whole", "apart"), apart::source_with(options())?);
    assert!(!source.contains("panic"), "{source}");
    Ok(())
}

#[test]
fn a_field_is_lent_whatever_a_parameter_is() -> Result<()> {
    #[device]
    struct Tally<'a>(&'a u32, &'a mut u32, &'a [AtomicU32]);
    #[kernel]
    fn count(Tally(modulus, own, counts): Tally<'_>) {
        *own %= *modulus;
        counts[*own as usize].fetch_add(1, Relaxed);
    }
    for device in devices() {
        let (modulus, mut own, mut counts) = (device.upload(&[3])?, [4, 5, 7, 9], [0; 3]);
        count(lend!(Tally { 0: &modulus, 1: &mut own, 2: &mut counts })).run(&device, ..)?;
        assert_eq!((own, counts), ([1, 2, 1, 0], [1, 2, 1]));
        assert_error!(count(lend!(Tally { 0: &3, 1: &mut own, 2: &mut counts })).run(&device, 5), Length, "`#1.1`");
    }
    Ok(())
}

#[test]
fn a_mutable_field_is_used_on_both_sides_of_a_barrier() -> Result<()> {
    #[device]
    struct Block<'a> {
        last: usize,
        cells: &'a mut [u32],
    }
    #[kernel(group_size = 4, race_free)]
    fn reverse(block: Block<'_>) {
        let opposite = block.cells[block.last - local_id(0)];
        barrier();
        block.cells[local_id(0)] = opposite;
    }
    for device in devices() {
        let mut cells = [1, 2, 3, 4];
        reverse(Block { last: 3, cells: &mut cells }).run(&device, ..)?;
        assert_eq!(cells, [4, 3, 2, 1]);
    }
    Ok(())
}
