use std::fmt::Debug;

use half::{bf16, f16};
use oxcl::algo::Matrix;
use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::common::harness::assert_error;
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

/// Multiplies batches in each arrangement, and gives `check` each element with the factors of its terms.
fn check_batches<T: algo::Factor>(
    device: &Device,
    [count, rows, inner, columns]: [usize; 4],
    from: fn(f32) -> T,
    check: impl Fn(T::ProductSum, &mut dyn Iterator<Item = (T, T)>) -> bool,
) -> Result<()> {
    let numbers = |len| random(len, |random| from(random.f32() - 0.5));
    let (a, b) = (numbers(count * rows * inner), numbers(count * inner * columns + 1).split_off(1));
    let (a_buffer, b_buffer) = (device.upload(&a)?, device.upload(&b)?);
    for (flip_a, flip_b, counts @ [a_count, b_count]) in
        [(false, false, [count, count]), (true, false, [1, count]), (false, true, [count, 1]), (true, true, [1, 1])]
    {
        let (a_part, b_part) = (a_buffer.slice(..a_count * rows * inner), b_buffer.slice(..b_count * inner * columns));
        let operand = |data, flip, [count, rows, columns]: [usize; 3]| match flip {
            true => Matrix::batch(data, [count, columns, rows]).transposed(),
            false => Matrix::batch(data, [count, rows, columns]),
        };
        let left = operand(&a_part, flip_a, [a_count, rows, inner]);
        let found = left.matmul(operand(&b_part, flip_b, [b_count, inner, columns]))?.to_vec()?;
        assert_eq!(found.len(), a_count.max(b_count) * rows * columns);
        for (at, found) in found.into_iter().enumerate() {
            let (batch, row, column) = (at / columns / rows, at / columns % rows, at % columns);
            let (a, b) = (&a[batch % a_count * rows * inner..], &b[batch % b_count * inner * columns..]);
            let mut factors = (0..inner).map(|k| {
                let left = a[if flip_a { k * rows + row } else { row * inner + k }];
                (left, b[if flip_b { column * inner + k } else { k * columns + column }])
            });
            assert!(check(found, &mut factors), "element {at} with {flip_a}, {flip_b} and {counts:?} on {device}");
        }
    }
    Ok(())
}

/// A GPU also gets shapes for its blocks and its tensor cores, and more matrices than an axis of its grid may have.
fn batch_shapes(device: &Device) -> Vec<[usize; 4]> {
    let large = [[9, 131, 50, 261], [2, 128, 96, 256], [70_000, 1, 2, 2]];
    [[3, 5, 7, 4], [2, 3, 0, 2]]
        .into_iter()
        .chain(large.into_iter().filter(|_| device.kind() == DeviceKind::Gpu))
        .collect()
}

#[test]
fn transposed_operands_and_batches_keep_the_bits() -> Result<()> {
    for device in common::devices() {
        // Enough for blocks on a CPU, and for the tall ones on NVIDIA's GPUs.
        let blocks = match device.kind() {
            DeviceKind::Cpu if !is_small() => Some([device.info().compute_units, 33, 3, 65]),
            DeviceKind::Gpu => Some([2 * device.info().compute_units, 65, 17, 65]),
            _ => None,
        };
        for shape in batch_shapes(&device).into_iter().chain(blocks) {
            check_batches(&device, shape, f32::from, |found, terms| {
                found == terms.fold(0.0, |sum, (a, b)| a.mul_add(b, sum))
            })?;
        }
        for shape in batch_shapes(&device).into_iter().filter(|_| device.kind() == DeviceKind::Gpu && device.info().f64)
        {
            let third = |value| f64::from(value) / 3.0;
            check_batches(&device, shape, third, |found, terms| {
                found == terms.fold(0.0, |sum, (a, b)| a.mul_add(b, sum))
            })?;
        }
    }
    Ok(())
}

#[test]
fn sixteen_bit_floats_are_summed_within_the_stated_error() -> Result<()> {
    fn is_within<T: Into<f64>>(found: f32, factors: &mut dyn Iterator<Item = (T, T)>) -> bool {
        let terms = Vec::from_iter(factors.map(|(a, b)| a.into() * b.into()));
        let allowed = terms.len() as f64 * f64::from(f32::EPSILON) * terms.iter().map(|term| term.abs()).sum::<f64>();
        (f64::from(found) - terms.iter().sum::<f64>()).abs() <= allowed
    }
    for device in common::devices() {
        for shape in batch_shapes(&device) {
            check_batches(&device, shape, f16::from_f32, is_within)?;
            check_batches(&device, shape, bf16::from_f32, is_within)?;
        }
    }
    Ok(())
}

#[test]
fn batches_must_fit_each_other() -> Result<()> {
    let host = Device::host();
    let (six, none) = (host.zeros::<f32>(6)?, host.zeros::<f32>(0)?);
    let (three, two) = (Matrix::batch(&six, [3, 2, 1]), Matrix::batch(&six, [2, 1, 3]));
    assert_error!(three.matmul(two), Invalid, "a batch of 3 matrices cannot be multiplied by one of 2");
    assert_error!(three.transposed().matmul(two), Invalid, "[1, 2] cannot be multiplied by [1, 3]");
    assert_error!(three.matmul(Matrix::batch(&six, [3, 1, 3])), Length, "a batch of 3 of shape [1, 3], has 6 elements");
    assert!(Matrix::batch(&none, [0, 4, 2]).matmul(Matrix::new(&six, [2, 3]))?.is_empty());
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
