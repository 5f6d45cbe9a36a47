//! The OpenCL C that a user can ask for.

use oxcl::prelude::*;
use oxcl::{Result, SourceOptions};

use crate::common::{devices, opencl};
use crate::{assert_error, increment, saxpy};

#[test]
fn source_is_fit_for_a_snapshot() -> Result<()> {
    let source = saxpy::source()?;
    assert!(source.contains("void saxpy(") && !source.contains(".rs"), "{source}");
    for device in devices() {
        saxpy(1.0, &[1.0], &mut [1.0]).run(&device, ..)?;
    }
    assert_eq!(saxpy::source()?, source);
    Ok(())
}

#[test]
fn a_generic_kernel_has_a_source_for_each_type() -> Result<()> {
    #[kernel]
    fn fill<T: Copy>(value: T, out: &mut T) {
        *out = value;
    }
    assert!(fill::source::<f32>()?.contains("float value"));
    assert!(fill::source::<i16>()?.contains("short value"));
    Ok(())
}

#[test]
fn options_choose_checks_axes_and_groups() -> Result<()> {
    #[kernel]
    fn lane(out: &mut usize) {
        *out = local_id(0);
    }
    let options = SourceOptions::new;
    assert_eq!(increment::source_with(options())?, increment::source()?);
    assert!(increment::source_with(options().overflow_checks(true))?.len() > increment::source()?.len());
    assert!(increment::source_with(options().axes(2))?.contains("get_global_id(1)"));
    assert_error!(increment::source_with(options().axes(4)), Grid, "not 4");
    assert_error!(lane::source(), Refused, "group_size");
    assert!(lane::source_with(options().group_size(64))?.contains("reqd_work_group_size(64, 1, 1)"));
    Ok(())
}

#[test]
fn fast_math_allows_fusing() -> Result<()> {
    #[kernel(fast_math)]
    fn fused(a: f32, x: &mut f32) {
        *x = a * *x + 1.0;
    }
    assert!(saxpy::source()?.contains("FP_CONTRACT OFF") && !fused::source()?.contains("FP_CONTRACT OFF"));
    for device in devices() {
        let mut x = [3.0];
        fused(2.0, &mut x).run(&device, ..)?;
        assert_eq!(x, [7.0]);
    }
    Ok(())
}

#[test]
fn source_for_shows_a_launch_without_running_it() -> Result<()> {
    let Some(device) = opencl() else { return Ok(()) };
    let mut x = device.zeros::<u32>(8)?;
    let whole = increment(&mut x).source_for(&device, ..)?;
    let range = increment(&mut x.slice_mut(1..)).source_for(&device, ..)?;
    assert!(whole.contains("void increment(") && whole != range);
    assert_error!(increment(&mut x).source_for(&device, 3), Length);
    assert_eq!(x.to_vec()?, [0; 8]);
    Ok(())
}
