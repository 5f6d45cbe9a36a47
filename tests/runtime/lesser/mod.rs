//! Devices that are as small as the specification allows: PoCL behind a loader that says so, and holds oxcl to it.
//!
//! The C files here list the loader's settings.

mod groups;
mod unusable;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::common::harness::{assert_error, is_rerun, output_of, rerun};
use crate::mixing::divide;

/// Builds the loader. The file appears by renaming, since other processes may be using an earlier one.
fn build_loader() -> PathBuf {
    let (sources, folder) = (Path::new(file!()).parent().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let (draft, loader) = (tempfile::NamedTempFile::new_in(folder).unwrap(), folder.join("lesser.so"));
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-Bsymbolic", "-o"]).arg(draft.path());
    compiler.args(["limits.c", "extensions.c", "sharing.c"].map(|name| sources.join(name)));
    assert!(compiler.args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]).status().unwrap().success());
    draft.persist(&loader).unwrap();
    loader
}

/// The command that runs the current test again behind the loader, unless the tests are not running on PoCL.
fn behind_loader(settings: &str) -> Option<Command> {
    static LOADER: LazyLock<PathBuf> = LazyLock::new(build_loader);
    crate::common::opencl()?.info().pocl_version()?;
    let mut command = rerun();
    // The disk cache would skip the builds that the loader judges.
    command.env_remove("OXCL_DEVICE").env("OXCL_CACHE", "off").env("OPENCL_DYLIB_PATH", &*LOADER);
    command.env("LESSER", settings);
    Some(command)
}

/// Runs `test` once with each of these settings, each time in a process of its own.
pub fn on_lesser_devices(settings: &[&str], test: impl FnOnce(&Device) -> Result<()>) -> Result<()> {
    if is_rerun() {
        return test(&crate::common::opencl().expect("the loader forwards to a driver"));
    }
    settings.iter().filter_map(|settings| behind_loader(settings)).for_each(|mut run| drop(output_of(&mut run)));
    Ok(())
}

#[test]
fn tables_and_numbers_past_a_devices_limits_travel_in_buffers() -> Result<()> {
    #[kernel]
    fn look_up(small: u8, wide: Float3, more: [u16; 40], flag: bool, from: &[u32], out: &mut u32) {
        const TABLES: ([u32; 3], [u32; 3], [u32; 3]) = ([1, 2, 3], [10, 20, 30], [100, 200, 300]);
        let (i, numbers) = (from[global_id(0)] as usize, more[0] + more[17] + more[39] + u16::from(small));
        *out = TABLES.0[i] + TABLES.1[i] + TABLES.2[i] + if flag { u32::from(numbers) } else { 0 } + wide.z as u32;
    }
    on_lesser_devices(&["constants=2 arguments=64"], |device| {
        let (from, mut out) = (device.upload(&[9, 2, 0])?, device.zeros(2)?);
        let (wide, more) = (Float3::new(0.0, 0.0, 5e4), std::array::from_fn(|i| 100 * i as u16));
        look_up(7, wide, more, true, &from.slice(1..), &mut out).enqueue(device, ..)?;
        assert_eq!(out.to_vec()?, [55_940, 55_718]);
        Ok(())
    })
}

#[test]
fn slices_past_a_devices_limit_are_refused() -> Result<()> {
    on_lesser_devices(&["arguments=8"], |device| {
        assert_error!(divide(2, &mut [8]).run(device, ..), Unsupported, "more than 8 bytes of arguments");
        Ok(())
    })
}

#[test]
fn a_panic_arrives_whether_or_not_a_mapping_is_a_copy() -> Result<()> {
    on_lesser_devices(&["host_buffers=1", "host_buffers=2"], |device| {
        assert!(device.info().has_extension("cl_nv_create_buffer"));
        assert!(divide(0, &mut [8]).run(device, ..).is_err_and(|error| error.as_panic().is_some()));
        divide(2, &mut [8]).run(device, ..)
    })
}

#[test]
fn verification_allows_for_loose_floats_only_on_a_device_that_declares_them() -> Result<()> {
    #[kernel]
    fn halve(x: &mut f32) {
        *x *= 0.5;
    }
    if !is_rerun() {
        for mut run in ["flush=1", "flush=2"].into_iter().filter_map(behind_loader) {
            output_of(run.env("OXCL_VERIFY", "all"));
        }
        return Ok(());
    }
    let (device, mut x) = (crate::opencl!(), [f32::MIN_POSITIVE, 3.0]);
    let (is_declared, result) = (std::env::var("LESSER").unwrap() == "flush=1", halve(&mut x).run(&device, ..));
    assert_eq!(device.info().rounds_like_rust(), !is_declared);
    if is_declared {
        assert_eq!(result.map(|()| x)?, [0.0, 1.5]);
    } else {
        assert_error!(result, Refused);
    }
    Ok(())
}

#[test]
fn algorithms_in_f64_are_refused_without_it() -> Result<()> {
    on_lesser_devices(&["no_f64=1"], |device| {
        let one = num_complex::Complex::new(1.0_f64, 0.0);
        let (mut z, mut x) = (device.filled(one, 4)?, device.upload(&[1.0_f64; 4])?);
        assert_error!(algo::fft(&mut z, [4]), Unsupported, "`f64`");
        assert_error!(algo::matmul(&x, [2, 2], &x, [2, 2]), Unsupported, "`f64`");
        assert_error!(algo::CsrMatrix::new(device, [1, 1], &[0, 1], &[0], &[1.0_f64]).map(drop), Unsupported, "`f64`");
        assert_error!(oxcl::random::Philox::new(1, 2).fill_uniform(&mut x), Unsupported, "`f64`");
        assert_eq!((z.to_vec()?, x.to_vec()?), (vec![one; 4], vec![1.0; 4]));
        Ok(())
    })
}
