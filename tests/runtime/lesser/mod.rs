//! Devices that are as small as the specification allows: PoCL behind a loader that says so, and holds oxcl to it.
//!
//! The C files here list the loader's settings.

mod unusable;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use oxcl::{Device, Result};

use crate::common::harness::{is_rerun, output_of, rerun};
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
fn a_panic_arrives_whether_or_not_a_mapping_is_a_copy() -> Result<()> {
    on_lesser_devices(&["host_buffers=1", "host_buffers=2"], |device| {
        assert!(device.info().has_extension("cl_nv_create_buffer"));
        assert!(divide(0, &mut [8]).run(device, ..).is_err_and(|error| error.as_panic().is_some()));
        divide(2, &mut [8]).run(device, ..)
    })
}
