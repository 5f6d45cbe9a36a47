//! Finding devices, and asking about them.

use oxcl::{Buffer, Device, DeviceKind, Error, Event, Image, Kernel, Platform, Program, Queue, Result};

use crate::common::harness::{assert_error, is_rerun, output_of, rerun};
use crate::{kernel, opencl};

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Device, Buffer<f32>, Image<u8>, Event, Queue, Program, Kernel, Error)>();
};

#[test]
fn platforms_and_kinds_list_the_same_devices() -> Result<()> {
    let (device, all) = (opencl!(), Device::all()?);
    assert!(all.contains(&device));
    let platforms = Platform::all()?;
    assert_eq!(platforms.iter().flat_map(|platform| platform.devices.clone()).collect::<Vec<_>>(), all);
    let platform = platforms.iter().find(|platform| platform.devices.contains(&device)).unwrap();
    assert_eq!(platform.name, device.info().platform);
    assert!(platform.version.starts_with("OpenCL ") && platform.devices_of_kind(device.kind()).contains(&device));
    for kind in [DeviceKind::Gpu, DeviceKind::Cpu, DeviceKind::Accelerator] {
        let expected: Vec<_> = all.iter().filter(|device| device.kind() == kind).cloned().collect();
        assert_eq!(Device::of_kind(kind)?, expected);
    }
    Ok(())
}

#[test]
fn a_device_and_a_kernel_state_their_limits() -> Result<()> {
    let device = opencl!();
    let info = device.info();
    assert!(info.version.starts_with("OpenCL ") && !info.vendor.is_empty() && !info.driver_version.is_empty());
    assert!(info.has_extension("cl_khr_byte_addressable_store") && !info.has_extension("cl_khr"));
    assert!(info.local_memory >= 16 << 10 && (1 << 20..=info.global_memory).contains(&info.max_allocation));
    assert!(info.max_work_item_sizes.iter().all(|size| (1..=info.max_group_size).contains(size)));

    let positions = kernel("positions");
    let limits = positions.info(&device)?;
    assert_eq!((limits.required_group_size, limits.parameter_count), (Some([2, 2, 1]), 1));
    assert!((4..=info.max_group_size).contains(&limits.max_group_size));
    assert_eq!(kernel("add").info(&device)?.required_group_size, None);
    Ok(())
}

#[test]
fn threads_that_ask_at_once_get_one_device() {
    if !is_rerun() {
        return drop(output_of(&mut rerun()));
    }
    let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(Device::best)).collect();
    for thread in threads {
        assert_eq!(thread.join().unwrap().unwrap(), Device::best().unwrap());
    }
}

#[test]
fn the_variable_chooses_a_device_and_never_falls_back() -> Result<()> {
    if is_rerun() {
        println!("{}", Device::best().map_or_else(|error| error.to_string(), |device| format!("chose {device}")));
        return Ok(());
    }
    let with = |value: &str| output_of(rerun().env("OXCL_DEVICE", value)).0;
    assert!(with(" HOST ").contains("chose host"));
    let device = opencl!();
    let index = Device::all()?.iter().position(|other| *other == device).unwrap();
    for value in [index.to_string(), device.name().to_uppercase()] {
        assert!(with(&value).contains(&format!("chose {device}")), "{value}");
    }
    assert!(with("abacus").contains("no device matches OXCL_DEVICE=\"abacus\"; the devices are 0: "));
    Ok(())
}

#[test]
fn without_a_driver_there_is_only_the_host() -> Result<()> {
    if !is_rerun() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = rerun();
        for name in ["OXCL_DEVICE", "OCL_ICD_FILENAMES", "OPENCL_DYLIB_PATH"] {
            command.env_remove(name);
        }
        output_of(command.env("OCL_ICD_VENDORS", folder.path()));
        return Ok(());
    }
    assert_eq!((Device::all()?, Platform::all()?, Device::of_kind(DeviceKind::Gpu)?), (vec![], vec![], vec![]));
    assert_eq!(Device::best()?, Device::host());
    assert_error!(Device::gpu(), NoDevice, "vendor's driver");
    Ok(())
}
