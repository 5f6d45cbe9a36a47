//! `oxcl::algo` against std, on the host device and on OpenCL.
//!
//! Each new type or closure is a kernel to build, so the tests vary the lengths more than the types.
//! `OXCL_TEST_SMALL` keeps to lengths that a simulator can manage. The ignored tests need a GPU, or 20 GB and patience.

#[path = "../common/mod.rs"]
mod common;
mod fft;
mod histograms;
mod huge;
mod large;
mod matrices;
mod philox;
mod pipelines;
mod reductions;
mod scans;
mod segments;
mod sorts;
mod sparse;

use oxcl::{Device, DeviceKind};

fn is_small() -> bool {
    std::env::var_os("OXCL_TEST_SMALL").is_some()
}

/// None, one, primes, and lengths around a whole number of tiles. A GPU also gets enough for tiles of tiles.
fn lengths(device: &Device) -> &'static [usize] {
    match device.kind() {
        _ if is_small() => &[0, 1, 4099],
        DeviceKind::Gpu => &[0, 1, 2, 7, 257, 3840, 4095, 4096, 4097, 7680, 30_011, 1 << 20, 16_777_259],
        _ => &[0, 1, 2, 257, 3840, 4096, 4097, 12_289],
    }
}

/// Each device with each of its lengths.
fn cases() -> impl Iterator<Item = (Device, usize)> {
    common::devices().into_iter().flat_map(|device| lengths(&device).iter().map(move |&len| (device.clone(), len)))
}

fn random<T>(len: usize, mut make: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| make(&mut random)).collect()
}

/// As `assert_eq!`, but shows the first difference rather than every element.
#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(device: &Device, found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the length on {device}");
    if let Some(at) = (0..found.len()).find(|&at| found[at] != expected[at]) {
        panic!("element {at} of {} is {:?} on {device}, not {:?}", found.len(), found[at], expected[at]);
    }
}

/// The function `x -> scale * x + shift`. Composing these is associative, and not commutative.
#[oxcl::device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[oxcl::device]
impl Affine {
    const IDENTITY: Self = Self { scale: 1, shift: 0 };

    fn then(self, next: Self) -> Self {
        let shift = self.shift.wrapping_mul(next.scale).wrapping_add(next.shift);
        Self { scale: self.scale.wrapping_mul(next.scale), shift }
    }
}

fn random_affines(len: usize) -> Vec<Affine> {
    // An even scale would wipe out what came before.
    random(len, |random| Affine { scale: random.u32(..) | 1, shift: random.u32(..) })
}
