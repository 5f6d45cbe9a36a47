//! `compute!`: what it captures, and as what.

use std::sync::atomic::Ordering::Relaxed;

use oxcl::prelude::*;
use oxcl::{Launch, Result};

use crate::common::devices;
use crate::{assert_error, panic_of};

#[test]
fn vectors_slices_buffers_and_scalars_become_arguments() -> Result<()> {
    for device in devices() {
        let (vector, scale) = (vec![1.0, 2.0, 3.0], 0.5);
        let (slice, buffer) = (&vector[1..], device.upload(&[10.0_f32, 20.0, 30.0])?);
        let (range, mut sum) = (buffer.slice(1..), vec![0.0; 2]);
        compute!(|i| sum[i] = vector[i] + scale * buffer[i] + slice[i] * range[i]).run(&device, ..)?;
        assert_eq!(sum, [46.0, 102.0]);
    }
    Ok(())
}

#[test]
fn arrays_buffers_and_references_can_be_written() -> Result<()> {
    for device in devices() {
        let (mut array, mut buffer, mut vector) = ([0; 2], device.zeros::<usize>(3)?, vec![(0_u8, 5_u32); 2]);
        let (mut range, borrowed) = (buffer.slice_mut(1..), &mut vector);
        compute!(|i| {
            (array[i], range[i]) = (i + 1, i + 3);
            borrowed[i].1 <<= i;
        })
        .run(&device, ..)?;
        assert_eq!((array, buffer.to_vec()?, vector), ([1, 2], vec![0, 3, 4], vec![(0, 5), (0, 10)]));
    }
    Ok(())
}

#[test]
fn the_closure_takes_one_index_for_each_axis() -> Result<()> {
    for device in devices() {
        let (width, height) = (3, 2);
        let mut out = vec![0; 12];
        compute!(|x, y| out[y * width + x] = 10 * y + x).run(&device, [width, height])?;
        compute!(|x: usize, y, z| out[6 + z * width + x] = 100 * z + y).run(&device, [width, 1, height])?;
        assert_eq!(out, [0, 1, 2, 10, 11, 12, 0, 0, 0, 100, 100, 100]);
        assert_error!(compute!(|x, y| out[x] = y).run(&device, ..), Grid, "two indices", "[width, height]");
        assert_error!(compute!(|_| out[0] = 1).run(&device, [1, 1]), Grid, "one index");
    }
    Ok(())
}

struct Simulation {
    label: String,
    settings: (f32, usize),
    velocities: Vec<f32>,
    positions: Buffer<f32>,
}

impl Simulation {
    fn step(&mut self, time: f32) -> Launch<'_> {
        compute!(|i| self.positions[i] += self.velocities[i + self.settings.1] * self.settings.0 * time)
    }
}

#[test]
fn fields_are_captured_one_by_one() -> Result<()> {
    for device in devices() {
        let (label, positions) = (device.name().to_owned(), device.upload(&[1.0, 1.0])?);
        let mut simulation = Simulation { label, settings: (2.0, 1), velocities: vec![0.0, 1.0, 2.0], positions };
        simulation.step(0.5).run(&device, ..)?;
        simulation.step(2.0).enqueue(&device, ..).expect_err("the velocities are on the host");
        assert_eq!(simulation.positions.to_vec()?, [2.0, 3.0], "{}", simulation.label);
    }
    Ok(())
}

#[test]
fn the_bodys_own_variables_are_not_captured() -> Result<()> {
    const STEP: u32 = 1000;
    for device in devices() {
        let (a, b, c, d) = (1_u32, 20_u32, 300_u32, String::new());
        let mut out = [0; 2];
        compute!(|i| {
            let a = a + 1;
            for b in 0..b {
                out[i] += b / 19;
            }
            if let Some(c) = c.checked_sub(299)
                && c == 1
            {
                out[i] += c * STEP;
            }
            let add = |d: u32| d + b;
            out[i] += match (i, a) {
                (0, d) if d < b => add(d),
                _ => c,
            };
        })
        .run(&device, ..)?;
        assert_eq!((out, d.len()), ([1023, 1301], 0));
    }
    Ok(())
}

#[device]
fn square(x: u32) -> u32 {
    x * x
}

#[device]
#[derive(Clone, Copy)]
struct Line {
    slope: u32,
    base: u32,
}

#[device]
fn evaluate(line: &Line, xs: &[u32], i: usize, out: &mut [u32]) {
    out[i] += line.slope * xs[i] + line.base;
}

#[test]
fn references_stay_references() -> Result<()> {
    for device in devices() {
        let (line, xs, ys, mut out) = (Line { slope: 2, base: 1 }, vec![1, 2], device.upload(&[10_u32, 20])?, [0; 2]);
        let (borrowed, factor, weights) = (&line, &3_u32, [100, 1000]);
        compute!(|i| {
            evaluate(&line, &xs, i, &mut out);
            evaluate(borrowed, &ys, i, &mut out);
            out[i] += *factor * weights[i] + xs.iter().zip(&ys).map(|(x, y)| x * y).map(square).sum::<u32>();
        })
        .run(&device, ..)?;
        assert_eq!(out, [3 + 21 + 300 + 1700, 5 + 41 + 3000 + 1700]);
    }
    Ok(())
}

#[test]
fn mutating_methods_and_atomics_are_seen() -> Result<()> {
    for device in devices() {
        let (mut pairs, mut rows, mut counts) = (vec![1_u32, 2, 3, 4], vec![0_usize; 4], vec![0_u32; 2]);
        compute!(|i| {
            pairs.swap(2 * i, 2 * i + 1);
            rows[2 * i..][..2].fill(i + 1);
            counts[1].fetch_add(pairs[2 * i], Relaxed);
        })
        .run(&device, 2)?;
        assert_eq!((pairs, rows, counts), (vec![2, 1, 4, 3], vec![1, 1, 2, 2], vec![0, 6]));
    }
    Ok(())
}

#[test]
fn macros_capture_too() {
    for device in devices() {
        let (bounds, name, digits) = ((1_usize, 3_usize), 'q', 3_usize);
        let launch = compute!(|i| assert!(matches!(i, low if low < bounds.1), "{name} {i:0digits$} {n}", n = bounds.0));
        assert_eq!(panic_of(launch.run(&device, 4)).message, "q 003 1");
    }
}

#[test]
fn a_panic_points_into_the_closure() {
    for device in devices() {
        let (data, mut out) = ((vec![1_u8],), [0; 2]);
        let panic = panic_of(compute!(|i| out[i] = data.0[i]).run(&device, ..));
        assert_eq!((&*panic.file, panic.line, panic.column), (file!(), line!() - 1, 52));
    }
}

#[test]
fn it_works_in_generic_functions_and_macros() -> Result<()> {
    fn copy<'a, T: DeviceType + Copy>(from: &'a [T], to: &'a mut [T]) -> Launch<'a> {
        compute!(move |i| to[i] = from[i])
    }
    macro_rules! doubled {
        ($out:expr, $term:expr) => {
            compute!(|i| $out[i] = $term * 2)
        };
    }
    for device in devices() {
        let (mut bytes, mut floats, offset) = ([0_u8; 2], [0.0_f32], 2);
        copy(&[0.5], &mut floats).run(&device, ..)?;
        copy(&[7, 8], &mut bytes).run(&device, ..)?;
        doubled!(bytes, 1 + offset).run(&device, 1)?;
        assert_eq!((bytes, floats), ([6, 8], [0.5]));
    }
    Ok(())
}

#[test]
fn it_can_use_a_group() -> Result<()> {
    for device in devices() {
        let mut x = vec![1_u32; 8];
        compute!(|i| x[i] = group_inclusive_sum(x[i])).group_size(4).run(&device, ..)?;
        assert_eq!(x, [1, 2, 3, 4, 1, 2, 3, 4]);
    }
    Ok(())
}
