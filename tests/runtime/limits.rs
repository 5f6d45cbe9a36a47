//! Kernels at the limits of a real driver: its arguments, its pointers and its stacks.

use oxcl::prelude::*;
use oxcl::{DeviceGroup, Result};

use crate::common::devices;
use crate::common::harness::{is_rerun, output_of, rerun};
use crate::opencl;

#[test]
fn numbers_past_the_limit_on_arguments_arrive() -> Result<()> {
    type Matrix = [f64; 16];
    #[kernel]
    #[allow(clippy::too_many_arguments)]
    fn total(
        a: Matrix,
        b: Matrix,
        c: Matrix,
        d: Matrix,
        e: Matrix,
        f: Matrix,
        g: Matrix,
        h: Matrix,
        i: Matrix,
        out: &mut f64,
    ) {
        *out = [a, b, c, d, e, f, g, h, i].iter().flatten().fold(0.0, |sum, x| 0.5 * sum + x);
    }
    let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|m| std::array::from_fn(|k| (16 * m + k) as f64));
    for device in devices().into_iter().filter(|device| device.info().f64) {
        let mut out = [0.0];
        total(a, b, c, d, e, f, g, h, i, &mut out).run(&device, ..)?;
        assert_eq!(out[0], (0..144).fold(0.0, |sum, x| 0.5 * sum + f64::from(x)));
    }
    Ok(())
}

#[test]
fn a_device_that_holds_only_later_elements_forms_no_pointer_before_them() -> Result<()> {
    #[kernel]
    fn shift(from: &[Float4], to: &mut Float4) {
        *to = from[global_id(0)] + Float4::splat(from[global_id(0)].y);
    }
    let device = opencl!();
    if !is_rerun() {
        let folder = tempfile::tempdir().unwrap();
        output_of(rerun().env("OXCL_DUMP", folder.path()));
        let mut texts =
            folder.path().read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        assert!(texts.any(|text| text.contains("_offset >> 2") && !text.contains("from += ")));
        return Ok(());
    }
    let group = DeviceGroup::new([device.clone(), device])?;
    let from: Vec<_> = (0..4000).map(|i| Float4::new(0.0, i as f32, 1.0, 2.0)).collect();
    let mut to = vec![Float4::splat(0.0); from.len()];
    shift(&from, &mut to).run(&group, ..)?;
    assert!(from.iter().zip(to).all(|(from, to)| to == *from + Float4::splat(from.y)));
    Ok(())
}

#[test]
fn neighbouring_indices_part_where_a_small_integer_wraps() -> Result<()> {
    #[kernel]
    fn look_up(table: &[u32; 256], x: &mut [u32; 4]) {
        *x = std::array::from_fn(|k| table[(i32::from((global_id(0) * 4 + 123 + k) as i8) + 128) as usize]);
    }
    let (device, mut x) = (opencl!(), [[0; 4]; 2]);
    look_up(&std::array::from_fn(|i| i as u32), &mut x).run(&device, ..)?;
    assert_eq!(x, [[251, 252, 253, 254], [255, 0, 1, 2]]);
    Ok(())
}

#[test]
fn a_guarded_load_is_not_made_even_where_all_work_items_share_its_address() -> Result<()> {
    #[kernel]
    fn look_up(table: &[u32], place: usize, x: &mut u32) {
        *x += table.get(place).map_or(1, |entry| entry * 3);
    }
    let (device, mut x) = (opencl!(), [0; 40]);
    for place in [1, 1 << 40] {
        look_up(&[5, 7], place, &mut x).run(&device, ..)?;
    }
    assert_eq!(x, [22; 40]);
    Ok(())
}

#[cfg(target_os = "linux")]
mod stacks {
    use std::os::unix::process::CommandExt;

    use super::*;
    use crate::common::harness::assert_error;

    #[kernel]
    fn keep_array(x: &mut u32) {
        let (i, mut own) = (global_id(0), [0; 2048]);
        for k in 0..2048 {
            own[(k * 7 + i) % 2048] = k as u32;
        }
        barrier();
        *x = own[i * 31 % 2048];
    }

    #[device]
    fn halve(x: &mut f64) -> [f64; 4] {
        let mut next = || {
            *x = *x * 0.5 + 1.25;
            *x
        };
        [next(), next(), next(), next()]
    }

    #[kernel]
    fn keep_values(x: &mut f64) {
        let mut next = || (halve(x), halve(x), halve(x), halve(x));
        let kept = [next(), next(), next(), next(), next()];
        barrier();
        let use_up = |sum: f64, [a, b, c, d]: [f64; 4]| (((sum * a + 1.0) * b).fract() * c) * d;
        let use_up = |sum, (a, b, c, d)| use_up(use_up(use_up(use_up(sum, a), b), c), d);
        *x = use_up(use_up(use_up(use_up(use_up(*x, kept[4]), kept[3]), kept[2]), kept[1]), kept[0]);
    }

    /// PoCL splits these arrays into variables, and keeps several versions of each.
    #[kernel]
    fn keep_small_arrays(rounds: u32, x: &mut f64) {
        let mut arrays = ([*x; 16], [*x + 1.0; 16], [*x + 2.0; 16]);
        let step = |array: &mut [f64; 16]| (0..16).for_each(|k| array[k] = array[k] * 0.5 + k as f64);
        for _ in 0..rounds {
            step(&mut arrays.0);
            step(&mut arrays.1);
            step(&mut arrays.2);
            barrier();
        }
        *x = (0..16).map(|k| arrays.0[k] + arrays.1[k] * arrays.2[k]).sum();
    }

    #[test]
    fn a_group_never_overflows_pocls_stack() -> Result<()> {
        let device = opencl!();
        if device.info().pocl_version().is_none() {
            return Ok(());
        } else if !is_rerun() {
            // What threads also get under `ulimit -s unlimited`, which a test may not have the right to set.
            let small = libc::rlimit { rlim_cur: 2 << 20, rlim_max: 2 << 20 };
            let limit = move || {
                // SAFETY: the call only reads its argument, and is safe between `fork` and `exec`.
                if unsafe { libc::setrlimit(libc::RLIMIT_STACK, &small) } == 0 {
                    Ok(())
                } else {
                    Err(std::io::Error::last_os_error())
                }
            };
            // SAFETY: as above.
            unsafe { output_of(rerun().pre_exec(limit)) };
            return Ok(());
        }
        assert_error!(keep_array(&mut [0; 256]).group_size(256).run(&device, ..), Grid, "stacks", "private data of 1");
        assert_error!(keep_values(&mut [0.0; 4096]).group_size(4096).run(&device, ..), Grid, "stacks");
        let [mut expected, mut found] = [[0; 176]; 2];
        keep_array(&mut expected).group_size(176).run(&Device::host(), ..)?;
        keep_array(&mut found).group_size(176).run(&device, ..)?;
        assert_eq!(found, expected);
        let [mut expected, mut found] = [[1.0; 2048]; 2];
        keep_small_arrays(3, &mut expected).group_size(32).run(&Device::host(), ..)?;
        keep_small_arrays(3, &mut found).group_size(2048).run(&device, ..)?;
        assert_eq!(found, expected);
        Ok(())
    }
}
