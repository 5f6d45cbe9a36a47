use oxcl::Result;
use oxcl::algo::CsrMatrix;
use oxcl::prelude::*;

use crate::common::harness::assert_error;
use crate::segments::cuts;
use crate::{assert_same, common, random};

const COLUMNS: usize = 97;

fn entries(starts: &[u32], value: impl FnMut(&mut fastrand::Rng) -> f32) -> (Vec<u32>, Vec<f32>) {
    let len = starts[starts.len() - 1] as usize;
    (random(len + 1, |random| random.u32(1..COLUMNS as u32)).split_off(1), random(len, value))
}

#[test]
fn products_with_a_vector_and_with_a_dense_matrix() -> Result<()> {
    // Small integers, whose sums are exact in any order. No entry is in column 0, so nothing may meet its NaNs.
    let small = |random: &mut fastrand::Rng| f32::from(random.i8(-9..10));
    for (device, starts) in common::devices().iter().flat_map(|device| cuts().into_iter().map(move |cut| (device, cut)))
    {
        let (columns, values) = entries(&starts, small);
        let matrix = CsrMatrix::new(device, [starts.len() - 1, COLUMNS], &starts, &columns, &values)?;
        for width in [0, 1, 5] {
            let mut dense = random(COLUMNS * width, small);
            dense[..width].fill(f32::NAN);
            let element = |at: usize| {
                let row = starts[at / width] as usize..starts[at / width + 1] as usize;
                row.map(|entry| values[entry] * dense[columns[entry] as usize * width + at % width]).sum()
            };
            let (expected, dense) =
                (Vec::from_iter((0..matrix.shape()[0] * width).map(element)), device.upload(&dense)?);
            assert_same(device, &matrix.matmul(&dense, [COLUMNS, width])?.to_vec()?, &expected);
            if width == 1 {
                let mut out = device.filled(f32::NAN, expected.len())?;
                matrix.matvec_into(&dense, &mut out)?;
                assert_same(device, &out.to_vec()?, &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn a_product_has_the_same_bits_in_every_run_and_on_every_device() -> Result<()> {
    let starts = cuts().pop().unwrap();
    let ((columns, values), x) = (entries(&starts, |random| random.f32()), random(COLUMNS, |random| random.f32()));
    let mut first = None;
    for device in common::devices().iter().flat_map(|device| [device; 2]) {
        let mut matrix =
            CsrMatrix::new(device, [starts.len() - 1, COLUMNS], &starts, &columns, &vec![0.0; values.len()])?;
        matrix.values_mut().write(&values)?;
        let product = matrix.matvec(&device.upload(&x)?)?.to_vec()?;
        assert!(product[300] > 1000.0);
        assert_same(device, &product, first.get_or_insert_with(|| product.clone()));
    }
    Ok(())
}

#[test]
fn a_wrong_structure_or_shape_is_named() -> Result<()> {
    let host = Device::host();
    let new = |starts: &[u32], columns: &[u32]| CsrMatrix::new(&host, [2, 3], starts, columns, &[1.0_f32; 3]);
    assert_error!(new(&[0, 3], &[0, 1, 2]), Length, "the list of starts for 2 rows has 2 elements, but 3 are needed");
    assert_error!(new(&[0, 4, 3], &[0, 1, 2]), Invalid, "start 2 is 3, which is less than the 4");
    assert_error!(new(&[0, 1, 4], &[0, 1, 2]), Length, "the list of columns has 3 elements, but 4 are needed");
    assert_error!(new(&[0, 1, 2], &[0, 1]), Length, "the list of values has 3 elements, but 2 are needed");
    assert_error!(new(&[0, 1, 3], &[0, 3, 2]), Invalid, "entry 1, in row 1, has the column 3, but the shape is [2, 3]");

    let (matrix, mut out) = (new(&[0, 0, 3], &[0, 1, 2])?, host.filled(7.0, 2)?);
    assert_error!(matrix.matvec_into(&host.zeros(2)?, &mut out), Length, "the vector has 2 elements");
    assert_error!(matrix.matvec_into(&host.zeros(3)?, &mut out.slice_mut(..1)), Length, "the buffer for the product");
    assert_error!(matrix.matmul(&host.zeros(4)?, [2, 2]), Invalid, "[2, 3] cannot be multiplied by [2, 2]");
    assert_error!(matrix.matmul(&host.zeros(4)?, [3, 2]), Length, "the dense matrix of shape [3, 2] has 4");
    assert_eq!(out.to_vec()?, [7.0; 2]);
    Ok(())
}
