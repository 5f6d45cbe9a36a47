//! Each mistake is a typed error that names its cause, and changes nothing.

use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::{devices, opencl};
use crate::{assert_error, increment, saxpy};

#[test]
fn an_own_argument_needs_one_element_for_each_work_item() -> Result<()> {
    for device in devices() {
        let mut x = [0; 6];
        assert_error!(increment(&mut x).run(&device, 5), Length, "`x`", "`increment`", "6", "5");
        assert_error!(increment(&mut x).run(&device, 0), Length);
        let wrong = increment(&mut x).run(&device, [2, 2, 2]);
        assert!(matches!(wrong, Err(Error::Length { expected: 8, found: 6, .. })), "{wrong:?}");
        increment(&mut x).run(&device, [3, 2])?;
        assert_eq!(x, [1; 6]);
    }
    Ok(())
}

#[test]
fn a_buffer_of_another_device_is_not_copied() -> Result<()> {
    let (Some(device), host) = (opencl(), Device::host()) else { return Ok(()) };
    for (owner, user) in [(&device, &host), (&host, &device)] {
        let mut x = owner.upload(&[1_u32])?;
        assert_error!(increment(&mut x).run(user, ..), ForeignBuffer, owner.name(), user.name());
        assert_error!(increment(&mut x).enqueue(user, ..), ForeignBuffer);
        assert_error!(increment(&mut x.slice_mut(..0)).run(user, ..), ForeignBuffer);
        assert_eq!(x.to_vec()?, [1]);
    }
    Ok(())
}

#[kernel]
fn idle() {}

#[test]
fn a_grid_past_the_limit_is_refused_at_once() -> Result<()> {
    for device in devices() {
        assert_error!(idle().run(&device, usize::MAX), Grid, "2^40");
        assert_error!(idle().run(&device, [1 << 32, 1 << 32]), Grid, "2^40");
        assert_error!(idle().run(&device, ..), Grid, "`&mut` argument");
        idle().run(&device, [usize::MAX, usize::MAX, 0])?;
        idle().run(&device, 10)?;
    }
    Ok(())
}

#[test]
fn a_group_size_must_fit_the_grid_the_kernel_and_the_device() {
    #[kernel(group_size = 8)]
    fn in_eights() {}

    for device in devices() {
        let most = device.info().max_group_size.max(1024);
        assert_error!(idle().group_size(0).run(&device, 8), Grid, "group size is 0");
        assert_error!(idle().group_size(..).run(&device, 8), Grid, "not a group size");
        assert_error!(idle().group_size([usize::MAX, 2]).run(&device, [8, 8]), Grid);
        assert_error!(idle().group_size([2, 2]).run(&device, 8), Grid, "more axes");
        assert_error!(idle().group_size(most + 1).run(&device, 8), Grid, device.name(), &most.to_string());
        assert_error!(in_eights().group_size(4).run(&device, 8), Grid, "declares the group size 8");
    }
}

#[test]
fn enqueue_takes_no_host_slice() -> Result<()> {
    for device in devices() {
        let mut y = device.zeros::<f32>(1)?;
        assert_error!(saxpy(1.0, &[1.0], &mut y).enqueue(&device, 1), Argument, "`x`", "`run`");
        assert_error!(saxpy(1.0, &y, &mut [1.0]).enqueue(&device, 1), Argument, "`y`");
        assert_eq!(y.to_vec()?, [0.0]);
    }
    Ok(())
}

#[test]
fn a_device_works_after_an_allocation_fails() -> Result<()> {
    for device in devices() {
        assert_error!(device.zeros::<u32>(usize::MAX / 8).map(drop), OutOfMemory);
        let mut x = device.zeros::<u32>(3)?;
        increment(&mut x).run(&device, ..)?;
        assert_eq!(x.to_vec()?, [1; 3]);
    }
    Ok(())
}

#[test]
fn a_type_that_a_race_could_break_is_written_one_element_each() -> Result<()> {
    #[kernel]
    fn racing(out: &mut [Option<u32>]) {
        out[0] = Some(1);
    }
    #[kernel]
    fn apart(out: &mut Option<u32>) {
        *out = (global_id(0) as u32).checked_sub(1);
    }
    for device in devices() {
        let mut out = [Some(9); 2];
        assert_error!(racing(&mut out).run(&device, ..), Refused, "Option<u32>");
        apart(&mut out).run(&device, ..)?;
        assert_eq!(out, [None, Some(0)]);
    }
    Ok(())
}
