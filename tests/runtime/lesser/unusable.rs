//! Devices that cannot run kernels at all.

use oxcl::{Device, Result};

use super::behind_loader;
use crate::common::harness::{is_rerun, output_of};

/// Runs the current test with two devices. Gives what it printed, if the tests are running on PoCL.
fn report(settings: &str, wanted: &str) -> Option<String> {
    let mut command = behind_loader(settings)?;
    Some(output_of(command.env("POCL_DEVICES", "pthread pthread").env("OXCL_DEVICE", wanted)).0)
}

#[test]
fn the_best_device_is_a_usable_one_and_the_others_say_why() -> Result<()> {
    if is_rerun() {
        let all = Device::all()?;
        println!("unusable {:?}", all.iter().map(|device| device.info().unusable).collect::<Vec<_>>());
        match Device::best() {
            Ok(best) => println!("chose {:?}", all.iter().position(|device| *device == best)),
            Err(error) => println!("{error}"),
        }
        println!("gpu {:?}", Device::gpu().map(drop).map_err(|error| error.to_string()));
        println!("buffer {}", all[0].upload(&[7]).is_ok_and(|buffer| buffer.to_vec().unwrap() == [7]));
        return Ok(());
    }
    for (setting, wanted, expected) in [
        ("old=1", "", &["[Some(OldVersion), None]", "chose Some(1)", "buffer false"][..]),
        ("big_endian=1", "", &["[Some(BigEndian), None]", "chose Some(1)", "buffer false"]),
        ("unavailable=1", "cpu", &["[Some(Unavailable), None]", "chose Some(1)", "buffer false"]),
        ("no_compiler=1", "", &["[Some(NoCompiler), None]", "chose Some(1)", "buffer true"]),
        ("embedded=1 gpu=1", "", &["[Some(No64BitIntegers), None]", "chose Some(1)", "gpu Ok"]),
        ("old=2 gpu=1", "", &["chose None", "does not support oxcl: it is older than OpenCL 1.2\")"]),
        ("no_compiler=1", "0", &["does not support oxcl: its driver has no compiler\n"]),
        ("big_endian=1", "abacus", &["(CPU) [unusable: it is big-endian], 1: "]),
    ] {
        let Some(printed) = report(setting, wanted) else { break };
        assert!(expected.iter().all(|part| printed.contains(part)), "with {setting}: {printed}");
    }
    Ok(())
}
