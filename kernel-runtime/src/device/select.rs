//! Finding the devices, and choosing one.

use std::cmp::Reverse;
use std::sync::LazyLock;

use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};

use crate::driver::named;
use crate::{Device, DeviceKind, Error, Platform, Result, settings};

/// The platforms that answered, and the first failure among those that did not.
struct Census {
    platforms: Vec<Platform>,
    failure: Option<Error>,
}

/// Taken once: handles stay equal, and PoCL fails when several threads ask at the same time.
static CENSUS: LazyLock<Census> = LazyLock::new(|| {
    let answers = match opencl3::platform::get_platforms() {
        Ok(platforms) => platforms.into_iter().map(Platform::query).collect(),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR | DLOPEN_RUNTIME_LOAD_FAILED)) => Vec::new(),
        Err(error) => vec![named("clGetPlatformIDs", Err(error))],
    };
    let failure = answers.iter().find_map(|answer| answer.as_ref().err().cloned());
    Census { platforms: answers.into_iter().flatten().collect(), failure }
});

impl Census {
    fn devices(&self) -> Vec<Device> {
        self.platforms.iter().flat_map(|platform| platform.devices.clone()).collect()
    }

    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Opens the choice, so that a failing driver shows now. With no choice, a failed platform is the likely cause.
    fn open(&self, choice: Option<Device>, wanted: String) -> Result<Device> {
        let Some(device) = choice else {
            self.check()?;
            return Err(Error::NoDevice { wanted, available: self.devices().iter().map(listed).collect() });
        };
        device.info().unusable.map_or(Ok(()), |why| Err(why.error(device.info())))?;
        device.session()?;
        Ok(device)
    }
}

impl Platform {
    /// Every installed OpenCL driver. The list is empty where there is none.
    pub fn all() -> Result<Vec<Self>> {
        CENSUS.check().map(|()| CENSUS.platforms.clone())
    }
}

impl Device {
    /// The device that `OXCL_DEVICE` names; else the best GPU on any platform, another OpenCL device, or the host.
    ///
    /// The variable is `gpu`, `cpu`, `accelerator`, `host`, an index into [`all`](Self::all) or part of a name, in any
    /// case. If it matches nothing that can be used, that is an error. So is a failing driver: the host is given only
    /// where every OpenCL device is [unusable](crate::DeviceInfo::unusable), or there is none.
    pub fn best() -> Result<Self> {
        match settings::wanted_device() {
            Some(wanted) if wanted.eq_ignore_ascii_case("host") => Ok(Self::host()),
            Some(wanted) => CENSUS.open(find(&CENSUS.devices(), &wanted), format!("OXCL_DEVICE={wanted:?}")),
            None => {
                let (usable, unusable): (Vec<_>, _) = CENSUS.devices().into_iter().partition(is_usable);
                unusable.iter().for_each(|device| log::warn!("passing over {}", listed(device)));
                let best = strongest(usable);
                if best.as_ref().is_none_or(|device| device.kind() != DeviceKind::Gpu) {
                    CENSUS.check()?;
                }
                let device = best.unwrap_or_else(Self::host);
                device.session()?;
                Ok(device)
            }
        }
    }

    /// The GPU that `OXCL_DEVICE` names, if it names one; else the best GPU, or an error that says how to get one.
    pub fn gpu() -> Result<Self> {
        let devices = CENSUS.devices();
        let named = settings::wanted_device().and_then(|wanted| find(&devices, &wanted));
        let gpu = named.filter(|device| device.kind() == DeviceKind::Gpu).or_else(|| find(&devices, "gpu"));
        CENSUS.open(gpu, "a request for a GPU".to_owned())
    }

    /// Every OpenCL device, on every platform, even an [unusable](crate::DeviceInfo::unusable) one. The list is empty
    /// where there is no driver.
    pub fn all() -> Result<Vec<Self>> {
        CENSUS.check().map(|()| CENSUS.devices())
    }

    /// Every device of one kind. The list is empty where there is none.
    pub fn of_kind(kind: DeviceKind) -> Result<Vec<Self>> {
        if kind == DeviceKind::Host {
            return Ok(vec![Self::host()]);
        }
        Ok(Self::all()?.into_iter().filter(|device| device.kind() == kind).collect())
    }
}

fn find(devices: &[Device], wanted: &str) -> Option<Device> {
    let wanted = wanted.to_lowercase();
    let matching = |test: &dyn Fn(&Device) -> bool| strongest(devices.iter().filter(|&device| test(device)).cloned());
    if matches!(wanted.as_str(), "gpu" | "cpu" | "accelerator") {
        return matching(&|device| device.kind().to_string().eq_ignore_ascii_case(&wanted));
    }
    // Three digits or more are part of a name, as in "4090".
    match wanted.parse::<usize>() {
        Ok(index) if wanted.len() < 3 => devices.get(index).cloned(),
        _ => matching(&|device| device.name().to_lowercase().contains(&wanted))
            .or_else(|| matching(&|device| device.info().platform.to_lowercase().contains(&wanted))),
    }
}

fn is_usable(device: &Device) -> bool {
    device.info().unusable.is_none()
}

/// A device as a list names it.
fn listed(device: &Device) -> String {
    device.info().unusable.map_or_else(|| device.to_string(), |why| format!("{device} [unusable: {why}]"))
}

/// Of the usable devices GPUs come first, and among them those with their own memory. The first of equals wins.
fn strongest(devices: impl IntoIterator<Item = Device>) -> Option<Device> {
    devices.into_iter().min_by_key(|device| {
        let info = device.info();
        let speed = info.compute_units as u64 * u64::from(info.clock_mhz);
        let kind = (info.kind == DeviceKind::Gpu, info.kind == DeviceKind::Accelerator);
        Reverse((is_usable(device), kind, !info.unified_memory, speed))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceInfo;

    fn devices() -> Vec<Device> {
        let device = |name: &str, kind, unified_memory, compute_units| {
            let name = name.to_owned();
            Device::new(
                DeviceInfo { name, kind, unified_memory, compute_units, clock_mhz: 1000, ..DeviceInfo::host() },
                None,
            )
        };
        vec![
            device("pthread-Ryzen 9", DeviceKind::Cpu, true, 256),
            device("Iris Xe", DeviceKind::Gpu, true, 96),
            device("GeForce RTX 4060", DeviceKind::Gpu, false, 24),
            device("GeForce RTX 4090", DeviceKind::Gpu, false, 128),
            device("GeForce RTX 4090", DeviceKind::Gpu, false, 128),
        ]
    }

    #[test]
    fn a_discrete_gpu_beats_an_integrated_one_and_any_cpu() {
        let devices = devices();
        assert_eq!(strongest(devices[..3].to_vec()), Some(devices[2].clone()));
        assert_eq!(strongest(devices[..2].to_vec()), Some(devices[1].clone()));
    }

    #[test]
    fn a_device_is_found_by_kind_index_or_name() {
        let devices = devices();
        let index = |wanted| find(&devices, wanted).and_then(|found| devices.iter().position(|other| *other == found));
        assert_eq!(["GPU", "cpu", "4", "iris", "4060", "rtx"].map(index), [3, 0, 4, 1, 2, 3].map(Some));
        assert_eq!(["accelerator", "9", "radeon", "-1"].map(index), [None; 4]);
    }
}
