//! Devices that cannot run oxcl's kernels.

use std::fmt;

use crate::{DeviceInfo, Error, Result};

/// Why a [`Device`](crate::Device) cannot run oxcl's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unusable {
    /// It is older than OpenCL 1.2.
    OldVersion,
    /// It orders the bytes of a number differently from the host.
    BigEndian,
    /// Its driver says that it is not available, as when another process holds it.
    Unavailable,
    /// Its driver has no compiler. It can still load a program's binary.
    NoCompiler,
    /// It has the embedded profile without 64-bit integers, which a `usize` needs. It can still run OpenCL C.
    No64BitIntegers,
}

impl Unusable {
    pub(super) fn of(device: &opencl3::device::Device, has_int64_extension: bool) -> opencl3::Result<Option<Self>> {
        let faults = [
            (Self::OldVersion, version_of(&device.version()?).is_some_and(|version| version < (1, 2))),
            (Self::BigEndian, !device.endian_little()?),
            (Self::Unavailable, !device.available()?),
            (Self::NoCompiler, !device.compiler_available()?),
            (Self::No64BitIntegers, device.profile()?.starts_with("EMBEDDED") && !has_int64_extension),
        ];
        Ok(faults.into_iter().find_map(|(fault, holds)| holds.then_some(fault)))
    }

    /// Refuses a device on which even buffers would crash or hold wrong values.
    pub(super) fn check_can_open(info: &DeviceInfo) -> Result<()> {
        match info.unusable {
            None | Some(Self::NoCompiler | Self::No64BitIntegers) => Ok(()),
            Some(why) => Err(why.error(info)),
        }
    }

    pub(super) fn error(self, info: &DeviceInfo) -> Error {
        Error::Unsupported { device: info.name.clone(), feature: format!("oxcl: {self}") }
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OldVersion => "it is older than OpenCL 1.2",
            Self::BigEndian => "it is big-endian",
            Self::Unavailable => "its driver says that it is not available",
            Self::NoCompiler => "its driver has no compiler",
            Self::No64BitIntegers => "it has no 64-bit integers",
        })
    }
}

/// The numbers in `OpenCL 1.2 anything`.
fn version_of(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.trim_start().strip_prefix("OpenCL ")?.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_is_read_from_the_drivers_words() {
        let versions = ["OpenCL 1.1 Mesa 22.3.6", "OpenCL 3.0 CUDA", "OpenCL 1.10\0", "3.0"].map(super::version_of);
        assert_eq!(versions, [Some((1, 1)), Some((3, 0)), Some((1, 10)), None]);
    }
}
