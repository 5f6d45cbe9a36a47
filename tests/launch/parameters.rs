//! Each kind of parameter, and everything that it accepts.

use std::ops::{Add, Mul};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};

use oxcl::prelude::*;
use oxcl::{Input, Launch, Output, Result};

use crate::common::devices;
use crate::{increment, saxpy};

#[test]
fn slices_come_from_any_host_container() -> Result<()> {
    for device in devices() {
        let (array, vector) = ([1.0, 2.0], vec![10.0, 20.0]);
        let (boxed, shared): (Box<[f32]>, Arc<[f32]>) = (Box::new([100.0, 200.0]), Arc::new([1000.0, 2000.0]));
        let mut y = vec![0.0; 3];
        saxpy(1.0, &array, &mut y).run(&device, 2)?;
        saxpy(1.0, &vector, &mut y[1..]).run(&device, 2)?;
        saxpy(1.0, &boxed, y.as_mut_slice()).run(&device, 2)?;
        saxpy(1.0, &shared, &mut y).run(&device, 2)?;
        saxpy(0.5, &vector[1..], &mut y).run(&device, 1)?;
        assert_eq!(y, [1111.0, 2212.0, 20.0]);
    }
    Ok(())
}

#[test]
fn buffers_and_host_data_mix() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1.0, 2.0, 3.0])?, device.zeros::<f32>(3)?);
        let mut z = [1.0; 3];
        saxpy(2.0, &x, &mut y).run(&device, 3)?;
        saxpy(1.0, &[10.0; 3], &mut y).run(&device, 3)?;
        saxpy(1.0, &y, &mut z).run(&device, 3)?;
        assert_eq!((y.to_vec()?, z), (vec![12.0, 14.0, 16.0], [13.0, 15.0, 17.0]));
    }
    Ok(())
}

#[test]
fn a_range_of_a_buffer_starts_anywhere() -> Result<()> {
    for device in devices() {
        let mut data = device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?;
        let (low, mut high) = data.split_at_mut(3);
        saxpy(10.0, &low.slice(1..), &mut high.slice_mut(1..3)).run(&device, ..)?;
        assert_eq!(data.to_vec()?, [1.0, 2.0, 3.0, 4.0, 25.0, 36.0, 7.0]);
    }
    Ok(())
}

#[test]
fn chunks_of_a_range_are_elements() -> Result<()> {
    #[kernel]
    fn swap_red_and_blue(pixel: &mut [u8; 3]) {
        *pixel = [pixel[2], pixel[1], pixel[0]];
    }
    for device in devices() {
        let mut bytes = device.upload(&[0_u8, 1, 2, 3, 4, 5, 6, 7])?;
        swap_red_and_blue(&mut bytes.slice_mut(1..7).chunks_mut::<3>()?).run(&device, ..)?;
        assert_eq!(bytes.to_vec()?, [0, 3, 2, 1, 6, 5, 4, 7]);
    }
    Ok(())
}

#[test]
fn scalars_keep_their_bits() -> Result<()> {
    #[kernel]
    fn widen(a: i8, b: u16, c: i32, d: u64, e: isize, f: bool, g: char, h: f32, out: &mut [i64; 8]) {
        *out = [a as i64, b as i64, c as i64, d as i64, e as i64, f as i64, g as i64, h.to_bits() as i64];
    }
    for device in devices() {
        let mut out = [[0; 8]];
        widen(-128, 65_535, -7, u64::MAX - 1, -1 << 40, true, '€', -0.0, &mut out).run(&device, 1)?;
        assert_eq!(out, [[-128, 65_535, -7, -2, -1 << 40, 1, 0x20AC, 1 << 31]]);
    }
    Ok(())
}

#[test]
fn parameters_are_patterns_and_each_work_item_has_its_own_copy() -> Result<()> {
    #[kernel]
    fn patterns((low, high): (u8, u64), [first, ..]: [u32; 3], &scale: &u64, _: f32, mut sum: u64, out: &mut u64) {
        sum += low as u64 + high + first as u64;
        *out = sum * scale;
    }
    for device in devices() {
        let mut out = [0; 5];
        patterns((1, 20), [300, 0, 0], &2, 0.0, 4000, &mut out).run(&device, ..)?;
        assert_eq!(out, [8642; 5]);
    }
    Ok(())
}

#[test]
fn a_slice_parameter_can_be_reassigned() -> Result<()> {
    #[kernel]
    fn shift(mut from: &[u32], mut to: &mut [u32]) {
        from = &from[1..];
        to = &mut to[2..];
        to[global_id(0)] = from[global_id(0)];
    }
    for device in devices() {
        let mut out = [0; 4];
        shift(&[1, 2, 3], &mut out).run(&device, 2)?;
        assert_eq!(out, [0, 0, 2, 3]);
    }
    Ok(())
}

#[test]
fn values_have_any_size() -> Result<()> {
    #[kernel]
    fn look_up(owned: [u32; 1000], borrowed: &[u16; 5000], out: &mut u32) {
        let i = global_id(0);
        *out = owned[999 - i] + borrowed[4999 - i] as u32;
    }
    let (owned, borrowed) = (std::array::from_fn(|i| i as u32 * 10_000), std::array::from_fn(|i| i as u16));
    for device in devices() {
        let mut out = device.zeros::<u32>(2)?;
        look_up(owned, &borrowed, &mut out).enqueue(&device, ..)?;
        assert_eq!(out.to_vec()?, [9_994_999, 9_984_998]);
    }
    Ok(())
}

#[test]
fn an_own_element_is_in_row_order() -> Result<()> {
    #[kernel]
    fn digits(out: &mut usize) {
        *out = 100 * global_id(2) + 10 * global_id(1) + global_id(0);
    }
    for device in devices() {
        let mut out = [0; 12];
        digits(&mut out).run(&device, [3, 2, 2])?;
        assert_eq!(out, [0, 1, 2, 10, 11, 12, 100, 101, 102, 110, 111, 112]);
    }
    Ok(())
}

#[test]
fn atomics_take_plain_numbers() -> Result<()> {
    #[kernel]
    fn tally(counts: &[AtomicU32], lowest: &[AtomicI64], total: &[AtomicF32]) {
        let i = global_id(0);
        counts[i % 3].fetch_add(1, Relaxed);
        lowest[0].fetch_min(-(i as i64) << 32, Relaxed);
        total[0].fetch_add(0.5, Relaxed);
    }
    for device in devices() {
        let (mut counts, mut lowest, mut total) = (vec![5, 0, 0], device.zeros::<i64>(1)?, [1.0]);
        tally(&mut counts, &mut lowest, &mut total).run(&device, 10_000)?;
        assert_eq!((counts, lowest.to_vec()?, total), (vec![3339, 3333, 3333], vec![-9999 << 32], [5001.0]));
    }
    Ok(())
}

#[test]
fn elements_that_are_not_written_keep_their_values() -> Result<()> {
    #[kernel]
    fn mark_even(own: &mut u32, shared: &mut [u32]) {
        let i = global_id(0);
        if i.is_multiple_of(2) {
            *own = 0;
        }
        shared[i] = 0;
    }
    for device in devices() {
        let (mut own, mut shared) = ([7; 3], [8; 4]);
        mark_even(&mut own, &mut shared).run(&device, ..)?;
        assert_eq!((own, shared), ([0, 7, 0], [0, 0, 0, 8]));
    }
    Ok(())
}

#[kernel]
fn polynomial<T, const N: usize>(coefficients: [T; N], x: &mut T)
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum * *x + coefficient;
    }
    *x = sum;
}

#[test]
fn each_choice_of_generics_is_its_own_kernel() -> Result<()> {
    for device in devices() {
        let (mut floats, mut integers) = ([0.5_f32], [2_u32]);
        polynomial([2.0, 1.0], &mut floats).run(&device, ..)?;
        polynomial([2, 1], &mut integers).run(&device, ..)?;
        polynomial::<u32, 3>([1, 0, 1], &mut integers).run(&device, ..)?;
        assert_eq!((floats, integers), ([2.0], [26]));
    }
    Ok(())
}

#[test]
fn a_library_can_return_a_launch_and_send_it_to_a_thread() -> Result<()> {
    fn add<'a>(x: &'a impl Input<f32>, y: &'a mut impl Output<f32>) -> Launch<'a> {
        saxpy(1.0, x, y)
    }
    for device in devices() {
        let (x, mut y) = (device.upload(&[1.0, 2.0])?, vec![0.5; 2]);
        let launch = add(&x, &mut y);
        std::thread::scope(|scope| scope.spawn(|| launch.run(&device, ..)).join()).unwrap()?;
        assert_eq!(y, [1.5, 2.5]);
    }
    Ok(())
}

#[test]
fn a_launch_that_is_dropped_does_nothing() {
    let mut x = [1];
    drop(increment(&mut x));
    assert_eq!(x, [1]);
}

#[test]
fn a_kernel_from_a_macro_keeps_its_precedence() -> Result<()> {
    macro_rules! doubling {
        ($name:ident, $ty:ty, $term:expr) => {
            #[kernel(group_size = $term * 2)]
            fn $name(out: $ty) {
                out[global_id(0)] = $term * 2 + group_size(0) * 100;
            }
        };
    }
    doubling!(twice_three, &mut [usize], 1 + 2);
    for device in devices() {
        let mut out = [0];
        twice_three(&mut out).run(&device, ..)?;
        assert_eq!(out, [606]);
    }
    Ok(())
}
