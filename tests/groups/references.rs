//! References to shared memory that live across a group operation.

use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::devices;
use crate::common::harness::assert_error;

#[device]
fn normalise(row: &mut [f32]) {
    let total = group_sum(row.iter().sum::<f32>());
    row.iter_mut().for_each(|x| *x /= total);
}

#[test]
fn a_helper_with_a_mutable_slice_calls_a_group_operation() -> Result<()> {
    #[kernel(group_size = 2)]
    fn ragged(starts: &[usize], x: &mut [f32]) {
        normalise(&mut x[starts[global_id(0)]..starts[global_id(0) + 1]]);
    }
    for device in devices() {
        let mut x = device.upload(&[1.0, 2.0, 1.0, 3.0, 5.0, 9.0])?;
        ragged(&[0, 1, 3, 3, 5], &mut x).run(&device, 4)?;
        assert_eq!(x.to_vec()?, [0.25, 0.5, 0.25, 0.375, 0.625, 9.0]);
        let Err(Error::Panic(panic)) = ragged(&[0, 1, 7], &mut x).run(&device, 2) else { panic!("7 is outside") };
        assert_eq!(
            (&*panic.message, panic.work_item),
            ("range end index 7 out of range for slice of length 6", [1, 0, 0])
        );
    }
    Ok(())
}

#[test]
fn a_kernel_holds_its_row_through_a_loop_of_them() -> Result<()> {
    #[kernel(group_size = 4, race_free)]
    fn scan_columns(x: &mut [u32], width: usize) {
        for own in &mut x[global_id(0) * width..][..width] {
            *own = group_inclusive_sum(*own);
        }
    }
    for device in devices() {
        let mut x = [1, 10, 2, 20, 3, 30, 4, 40];
        scan_columns(&mut x, 2).run(&device, 4)?;
        assert_eq!(x, [1, 10, 3, 30, 6, 60, 10, 100]);
    }
    Ok(())
}

#[test]
fn across_a_barrier_the_error_shows_the_form_that_works() -> Result<()> {
    #[device]
    fn wait_and_clear(row: &mut [f32]) {
        barrier();
        row.fill(0.0);
    }
    #[kernel(group_size = 2)]
    fn in_a_helper(x: &mut [f32]) {
        wait_and_clear(&mut x[2 * global_id(0)..][..2]);
    }
    #[kernel(group_size = 2)]
    fn in_the_kernel(x: &mut [f32]) {
        let row = &mut x[2 * global_id(0)..][..2];
        barrier();
        row.fill(0.0);
    }
    #[kernel(group_size = 2)]
    fn as_its_own(row: &mut [f32; 2]) {
        wait_and_clear(row);
    }
    assert_error!(in_a_helper::source(), Refused, "`before(y); barrier(); after(y);`");
    assert_error!(in_the_kernel::source(), Refused, "`&mut [T; N]` parameter");
    let mut rows = [[1.0; 2]; 2];
    as_its_own(&mut rows).run(&Device::host(), ..)?;
    assert_eq!(rows, [[0.0; 2]; 2]);
    Ok(())
}
