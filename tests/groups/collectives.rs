//! Group operations give the same bits on every device, whichever way it does them.

use oxcl::prelude::*;
use oxcl::{GroupValue, Result};

use crate::common::devices;

/// Each shape takes other code on NVIDIA: part of a warp, one warp, three, a power of two, and the most.
const GPU_SHAPES: [[usize; 3]; 7] =
    [[1, 1, 1], [33, 1, 1], [32, 1, 1], [96, 1, 1], [16, 16, 1], [32, 7, 1], [1024, 1, 1]];
const USUAL_SHAPE: [usize; 3] = [5, 2, 2];
const TURNS: usize = 2;

/// The operations are in a loop, so that each must be done with its scratch memory before the next turn.
#[kernel]
fn every_operation<T: GroupValue>(input: &[[T; TURNS]], from: usize, out: &mut [[T; 6]; TURNS]) {
    let i = (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0);
    for turn in 0..TURNS {
        let x = input[i][turn];
        let (inclusive, exclusive) = (group_inclusive_sum(x), group_exclusive_sum(x));
        out[turn] = [group_sum(x), group_min(x), group_max(x), inclusive, exclusive, group_broadcast(x, from)];
    }
}

/// The sum as a tree whose left side is the greatest power of two that leaves something on the right.
fn tree<T: Copy>(values: &[T], add: fn(T, T) -> T) -> T {
    if let [only] = values {
        return *only;
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    add(tree(left, add), tree(right, add))
}

/// Two groups, one after the other along the last axis, so that each is a contiguous part of the input.
fn check<T>(mut random: impl FnMut() -> T, add: fn(T, T) -> T) -> Result<()>
where
    T: GroupValue + Default + PartialOrd + std::fmt::Debug,
{
    for device in devices() {
        let more = if device.kind() == DeviceKind::Gpu { &GPU_SHAPES[..] } else { &[] };
        for &shape @ [x, y, z] in [USUAL_SHAPE].iter().chain(more) {
            let (items, from) = (x * y * z, x * y * z * 2 / 3);
            let input: Vec<[T; TURNS]> = (0..2 * items).map(|_| std::array::from_fn(|_| random())).collect();
            let mut out = vec![[[T::default(); 6]; TURNS]; input.len()];
            every_operation(&input, from, &mut out).group_size(shape).run(&device, [x, y, 2 * z])?;
            for (i, turn) in (0..input.len()).flat_map(|i| (0..TURNS).map(move |turn| (i, turn))) {
                let group: Vec<T> = input[i / items * items..][..items].iter().map(|both| both[turn]).collect();
                let least = group.iter().fold(group[0], |a, &b| if b < a { b } else { a });
                let most = group.iter().fold(group[0], |a, &b| if b > a { b } else { a });
                let before = |end| if end == 0 { T::default() } else { tree(&group[..end], add) };
                let expected = [before(items), least, most, before(i % items + 1), before(i % items), group[from]];
                assert_eq!(out[i][turn], expected, "work-item {i} in groups of {shape:?} on {}", device.name());
            }
        }
    }
    Ok(())
}

#[test]
fn integers_wrap() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    check(|| random.u32(..), u32::wrapping_add)?;
    check(|| random.i64(..), i64::wrapping_add)
}

#[test]
fn floats_are_added_as_a_tree() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut scattered = move || (random.f64() - 0.5) * 10_f64.powi(random.i32(0..8));
    check(|| scattered() as f32, |a, b| a + b)?;
    check(scattered, |a, b| a + b)
}

#[test]
fn extremes_ignore_nan_and_tell_zeros_apart() -> Result<()> {
    #[kernel(group_size = 32)]
    fn extremes(input: &[f32], out: &mut [u32; 2]) {
        let x = input[global_id(0)];
        *out = [group_min(x).to_bits(), group_max(x).to_bits()];
    }
    let input: Vec<f32> =
        (0..64).map(|i| [f32::NAN, 0.0, -0.0, 0.0, f32::NAN, 2.0, -3.0, f32::NAN][i / 32 * 4 + i % 4]).collect();
    for device in devices() {
        let mut out = [[0; 2]; 64];
        extremes(&input, &mut out).run(&device, ..)?;
        assert_eq!([out[7], out[40]], [[-0.0, 0.0], [-3.0, 2.0]].map(|pair| pair.map(f32::to_bits)));
    }
    Ok(())
}

#[test]
fn a_vote_can_end_a_loop() -> Result<()> {
    #[kernel(group_size = 64)]
    fn halve_until_all_are_small(x: &mut u32, all_even: &mut bool) {
        while group_any(*x > 10) {
            *x /= 2;
        }
        *all_even = group_all(x.is_multiple_of(2));
    }
    for device in devices() {
        let (mut x, mut all_even) = ([32; 128], [false; 128]);
        x[100] = 80;
        x[101] = 8;
        halve_until_all_are_small(&mut x, &mut all_even).run(&device, ..)?;
        assert_eq!([x[0], x[64], x[100], x[101]], [8, 4, 10, 1]);
        assert_eq!(all_even, std::array::from_fn(|i| i < 64));
    }
    Ok(())
}
