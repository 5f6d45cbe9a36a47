//! C kernels beside Rust kernels.

use oxcl::prelude::*;
use oxcl::{ByValue, Program, Result};

use crate::common::harness::assert_error;
use crate::{add, opencl};

#[kernel]
pub fn divide(divisor: u32, x: &mut u32) {
    *x /= divisor;
}

#[test]
fn both_kinds_share_buffers_and_events() -> Result<()> {
    let device = opencl!();
    let (queue, mut data, mut other) = (device.new_queue()?, device.upload(&[1, 3, 5])?, device.upload(&[8])?);
    let in_c = add(&queue, &mut data, 1)?;
    divide(2, &mut other).after(&in_c).run(&device, ..)?;
    assert!(in_c.is_complete()?);
    divide(2, &mut data).enqueue(&device, ..)?;
    add(&queue, &mut data, 10)?;
    assert_eq!((data.to_vec()?, other.to_vec()?), (vec![11, 12, 13], vec![4]));
    Ok(())
}

#[test]
fn a_rust_panic_reaches_the_c_launch_that_depends_on_it() -> Result<()> {
    let device = opencl!();
    let mut data = device.upload(&[1, 3, 5])?;
    divide(0, &mut data).enqueue(&device, ..)?;
    assert_error!(add(&device, &mut data, 1)?.wait(), Panic, "`divide`", "attempt to divide by zero");
    assert_eq!(data.to_vec()?, [2, 4, 6]);
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    small: u8,
    large: i64,
}

#[test]
fn a_device_struct_is_a_c_struct() -> Result<()> {
    let text = "typedef struct { uchar small; long large; } Padded;
        kernel void grow(global Padded* all, Padded step) { all[1].small += step.small; all[1].large += step.large; }";
    let device = opencl!();
    let grow = Program::from_source(text).build(&device)?.kernel("grow")?;
    let step = Padded { small: 1, large: -(1 << 40) };
    let mut all = [step; 2];
    // SAFETY: one work-item writes the second element.
    unsafe { grow.call((&mut all, ByValue(step))) }.run(&device, 1)?;
    assert_eq!(all, [step, Padded { small: 2, large: -(1 << 41) }]);
    Ok(())
}

#[test]
fn a_read_of_many_rows_gives_each_of_their_panics_and_no_other() -> Result<()> {
    for device in crate::common::devices() {
        let (mut rows, mut copy) = (device.filled(8, 100)?, device.zeros(100)?);
        for row in 0..100 {
            divide(u32::from(row < 60), &mut rows.slice_mut(row..row + 1)).enqueue(&device, ..)?;
        }
        copy.slice_mut(..60).copy_from(&rows.slice(..60))?;
        assert_eq!(copy.slice(..60).to_vec()?, [8; 60]);
        copy.copy_from(&rows)?;
        assert_error!(copy.to_vec(), Panic);
        divide(0, &mut rows.slice_mut(20..21)).enqueue(&device, ..)?;
        assert_error!(rows.slice(..60).to_vec(), Panic);
        assert_eq!((0..100).filter(|_| rows.to_vec().is_err()).count(), 39);
    }
    Ok(())
}
