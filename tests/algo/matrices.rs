use std::fmt::Debug;

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::{assert_same, common, is_small, random};

fn check_product<T: algo::Float + Debug + From<f32>>(
    device: &Device,
    [rows, inner, columns]: [usize; 3],
    mul_add: fn(T, T, T) -> T,
) -> Result<()> {
    let matrix = |len| random(len, |random| T::from(random.f32() - 0.5));
    let (a, b) = (matrix(rows * inner), matrix(inner * columns + 1).split_off(1));
    let element = |at: usize| {
        (0..inner).fold(T::from(0.0), |sum, k| mul_add(a[at / columns * inner + k], b[k * columns + at % columns], sum))
    };
    let found = algo::matmul(&device.upload(&a)?, [rows, inner], &device.upload(&b)?, [inner, columns])?;
    assert_same(device, &found.to_vec()?, &Vec::from_iter((0..rows * columns).map(element)));
    Ok(())
}

/// A shape with enough whole and partial blocks that the device works by blocks.
fn large_shape(device: &Device, inner: usize) -> [usize; 3] {
    [131, inner, if is_small() { 257 } else { 64 * device.info().compute_units + 257 }]
}

#[test]
fn products_are_exactly_loops_of_mul_add() -> Result<()> {
    for device in common::devices() {
        let [rows, inner, columns] = large_shape(&device, 19);
        let aligned = (device.kind() == DeviceKind::Gpu).then_some([rows + 1, inner + 33, columns + 3]);
        let shapes = [[0, 3, 2], [2, 0, 3], [2, 3, 0], [1, 1, 1], [7, 101, 5], [rows, inner, columns]];
        shapes.into_iter().chain(aligned).try_for_each(|shape| check_product(&device, shape, f32::mul_add))?;
        if device.info().f64 {
            check_product(&device, if is_small() { [3, 5, 2] } else { [rows, 9, columns] }, f64::mul_add)?;
        }
    }
    Ok(())
}

#[test]
fn a_matrix_times_a_vector() -> Result<()> {
    for device in common::devices() {
        for shape @ [rows, columns] in [[0, 3], [3, 0], [1, 1], [301, 5], [13, 101], [2, 16_411]] {
            // Small integers, whose sums are exact in any order.
            let numbers = |len| random(len, |random| f32::from(random.i8(-9..10)));
            let (a, x) = (numbers(rows * columns), numbers(columns + 1).split_off(1));
            let element = |row: usize| (0..columns).map(|k| a[row * columns + k] * x[k]).sum();
            let found = algo::matvec(&device.upload(&a)?, shape, &device.upload(&x)?)?.to_vec()?;
            assert_same(&device, &found, &Vec::from_iter((0..rows).map(element)));
        }
    }
    Ok(())
}

#[test]
fn transposes() -> Result<()> {
    for device in common::devices() {
        for shape @ [rows, columns] in [[0, 3], [1, 1], [67, 41], [3, 257]] {
            let a = Vec::from_iter(0..(rows * columns) as u64);
            let expected = Vec::from_iter((0..a.len()).map(|at| a[at % rows * columns + at / rows]));
            assert_same(&device, &algo::transpose(&device.upload(&a)?, shape)?.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn a_wrong_shape_is_named() -> Result<()> {
    let host = Device::host();
    let (six, none) = (host.zeros::<f32>(6)?, host.zeros::<f32>(0)?);
    let errors = [
        (
            algo::matmul(&six, [2, 3], &six, [2, 3]),
            "invalid shape: [2, 3] cannot be multiplied by [2, 3], which would need 3 rows",
        ),
        (algo::matmul(&six, [2, 3], &six, [3, 3]), "the right matrix of shape [3, 3] has 6 elements, but 9 are needed"),
        (algo::matmul(&none, [1 << 40, 0], &none, [0, 1 << 40]), "has more elements than can be counted"),
        (algo::matvec(&six, [2, 3], &six), "the vector has 6 elements, but 3 are needed"),
        (algo::transpose(&six, [2, 2]), "the matrix of shape [2, 2] has 6 elements, but 4 are needed"),
    ];
    for (result, expected) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.ends_with(expected), "{message}");
    }
    Ok(())
}
