//! Building OpenCL C, and its binaries.

use std::fs;

use oxcl::{Device, Error, Program, Result};

use crate::common::harness::{assert_error, is_rerun, output_of, rerun};
use crate::opencl;

const ANSWER: &str = "kernel void answer(global int* out) { *out = VALUE; }";

fn answer(program: &Program, device: &Device) -> Result<i32> {
    let (kernel, mut out) = (program.kernel("answer")?, [0]);
    // SAFETY: one work-item writes the one element.
    unsafe { kernel.call((&mut out,)) }.run(device, 1)?;
    Ok(out[0])
}

#[test]
fn a_program_is_built_from_parts_and_rebuilt_with_other_options() -> Result<()> {
    let device = opencl!();
    let parts = ["#warning mind the gap\nkernel void other() {} // no newline", ANSWER];
    let program = Program::from_sources(parts).define("VALUE", "40 + 2").build(&device)?;
    let mut names = program.kernel_names();
    assert_eq!(program.kernels()?.iter().map(|kernel| kernel.name()).collect::<Vec<_>>(), names);
    names.sort();
    assert_eq!(names, ["answer", "other"]);
    assert_error!(program.kernel("ans\0wer"), NoKernel, "answer");

    let rebuilt = program.rebuild().option("-DVALUE=7 -cl-mad-enable").build(&device)?;
    assert_eq!([answer(&program, &device)?, answer(&rebuilt, &device)?], [42, 7]);
    Ok(())
}

#[test]
fn warnings_can_be_read_after_a_good_build() -> Result<()> {
    let device = opencl!();
    // A driver that finds the source in its own cache may have no log.
    let text = format!("#warning mind the gap\nkernel void k{}(int x) {{}}", fastrand::u64(..));
    let logs = Program::from_source(text).build(&device)?.logs()?;
    // NVIDIA drops the source's warnings, and has one of its own for every kernel.
    let warning = if device.info().is_nvidia() { "Warning" } else { "mind the gap" };
    assert!(logs[0].device == device.name() && logs[0].text.contains(warning), "{logs:?}");
    Ok(())
}

#[test]
fn a_file_saved_on_windows_finds_its_includes() -> Result<()> {
    let (device, root) = (opencl!(), tempfile::tempdir().unwrap());
    let [beside, elsewhere] = ["my kernels", "common"].map(|name| root.path().join(name));
    let main = format!("\u{feff}#include \"beside.h\"\r\n#include <common.h>\r\n{ANSWER}\r\n");
    for (folder, name, text) in [
        (&beside, "main.cl", main.as_str()),
        (&beside, "beside.h", "#define VALUE (BASE + 1)"),
        (&elsewhere, "common.h", "#define BASE 10"),
    ] {
        fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(name), text)).unwrap();
    }
    let program = Program::from_file(beside.join("main.cl")).include_dir(elsewhere).build(&device)?;
    assert_eq!(answer(&program, &device)?, 11);
    assert_error!(Program::from_file(beside.join("gone.cl")).build(&device), File, "gone.cl");
    Ok(())
}

#[test]
fn a_failed_build_has_the_log_with_the_users_line() -> Result<()> {
    let device = opencl!();
    let built = Program::from_source(format!("\n\n{ANSWER}")).define("OTHER", 1).build(&device);
    let Err(Error::Build { logs }) = built else { panic!("{built:?}") };
    assert_eq!(logs[0].device, device.name());
    for part in ["VALUE", ":3:", "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE"] {
        assert!(logs[0].text.contains(part), "{logs:?}");
    }
    assert_error!(Program::from_source(ANSWER).define("VALUE", 1).option("-no-such-option").build(&device), Build);
    Ok(())
}

#[test]
fn text_that_could_harm_a_driver_is_refused() -> Result<()> {
    let good = || Program::from_source(ANSWER).define("VALUE", 1);
    assert_error!(good().build(&Device::host()), NeedsDriver, "needs an OpenCL driver");
    let device = opencl!();
    assert_error!(Program::from_source("kernel\0").build(&device), Invalid, "NUL at byte 6");
    assert_error!(good().option("-w\0").build(&device), Invalid, "NUL");
    assert_error!(good().option("-w ".repeat(1 << 20)).build(&device), Invalid, "more than");
    assert_error!(good().option("-D").build(&device), Invalid, "needs a value");
    assert_error!(good().define("A B", 1).build(&device), Invalid, "identifier");
    assert_error!(good().define("A", "1\n#error").build(&device), Invalid, "its line");
    assert_error!(good().include_dir("a\" -w \"").build(&device), Invalid, "include folder");
    assert_error!(good().build_for(&[]), Invalid, "empty");
    Ok(())
}

#[test]
fn a_binary_comes_back_in_unless_it_is_damaged() -> Result<()> {
    let device = opencl!();
    let binary = Program::from_source(ANSWER).define("VALUE", "40 + 2").build(&device)?.binary(&device)?;
    let mut random = fastrand::Rng::with_seed(1);
    for at in (0..40).chain((0..100).map(|_| random.usize(..binary.len()))) {
        let mut flipped = binary.clone();
        flipped[at] ^= 1 << (at % 8);
        assert_error!(Program::from_binary(&device, &flipped), Invalid, "invalid binary");
        assert_error!(Program::from_binary(&device, &binary[..at]), Invalid, "invalid binary");
    }
    let loaded = Program::from_binary(&device, &binary)?;
    assert_eq!(answer(&loaded, &device)?, 42);
    assert_error!(loaded.rebuild().build(&device), Invalid, "came from a binary");
    Ok(())
}

#[test]
fn a_program_is_built_for_a_list_of_devices() -> Result<()> {
    let best = opencl!();
    if !is_rerun() {
        output_of(rerun().env("POCL_DEVICES", "pthread pthread"));
        return Ok(());
    }
    // SAFETY: the queue is live. This is a second device on any driver, with a context that it shares.
    let twin = unsafe { Device::from_raw(best.raw()?.queue)? };
    let mut devices = Device::of_kind(best.kind())?;
    let program = Program::from_source(ANSWER).define("VALUE", 5).build_for(&devices)?;
    assert_error!(answer(&program, &twin), Invalid, "not built for");

    devices.push(twin);
    let program = program.rebuild().define("VALUE", 5).build_for(&devices)?;
    let binaries = devices.iter().map(|device| program.binary(device)).collect::<Result<Vec<_>>>()?;
    let loaded = Program::from_binaries(devices.iter().zip(binaries.iter().map(Vec::as_slice)))?;
    assert_eq!(loaded.devices(), devices);
    for device in &devices {
        assert_eq!(answer(&loaded, device)?, 5);
    }
    let failed = program.rebuild().build_for(&devices);
    assert!(matches!(&failed, Err(Error::Build { logs }) if logs.len() == devices.len()), "{failed:?}");
    Ok(())
}
