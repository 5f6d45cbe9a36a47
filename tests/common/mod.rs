//! The devices that tests run on.
#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod harness;

use std::io::Write;
use std::sync::LazyLock;

use oxcl::{Device, DeviceKind};

/// The device that `Device::best()` picks, unless that is the host. Then it says so once, or fails if
/// `OXCL_REQUIRE_OPENCL` or `CI` is set.
pub fn opencl() -> Option<Device> {
    static DEVICE: LazyLock<Option<Device>> = LazyLock::new(|| {
        let device = Some(Device::best().expect("the drivers work")).filter(|best| best.kind() != DeviceKind::Host);
        if device.is_none() {
            // Not `eprintln!`, which the test harness would hide.
            _ = writeln!(std::io::stderr(), "\nnote: NO OPENCL DEVICE WAS TESTED; these tests ran on the host alone");
        }
        device
    });
    let required = ["OXCL_REQUIRE_OPENCL", "CI"].into_iter().find(|name| std::env::var_os(name).is_some());
    if let (None, Some(name)) = (&*DEVICE, required) {
        panic!("{name} is set, but there is no OpenCL device");
    }
    DEVICE.clone()
}

/// The host device, then the OpenCL device if there is one.
pub fn devices() -> Vec<Device> {
    [Device::host()].into_iter().chain(opencl()).collect()
}
