//! Errors are relative, in the 2-norm, against sums in twice the precision of `f64`.

use std::cell::Cell;
use std::fmt::Debug;

use num_complex::Complex;
use oxcl::prelude::*;
use oxcl::{Result, algo};
use rustfft::{FftDirection, FftNum, FftPlanner};

use crate::common::harness::assert_error;
use crate::{assert_same, common, is_small, random};

trait Precision: algo::Float + FftNum + From<f32> + Into<f64> + Debug {}

impl Precision for f32 {}
impl Precision for f64 {}

thread_local! {
    static ON_EVERY_DEVICE: Cell<bool> = const { Cell::new(false) };
}

/// A CPU's driver takes many seconds over each build of the tiles' kernel, so only two tests use one.
fn devices() -> Vec<Device> {
    let is_quick = |device: &Device| matches!(device.kind(), DeviceKind::Host | DeviceKind::Gpu);
    common::devices().into_iter().filter(|device| ON_EVERY_DEVICE.get() || is_quick(device)).collect()
}

fn noise<T: Precision>(len: usize) -> Vec<Complex<T>> {
    random(len, |random| Complex::new((random.f32() - 0.5).into(), (random.f32() - 0.5).into()))
}

fn widened<T: Precision>(data: &[Complex<T>]) -> Vec<Complex<f64>> {
    data.iter().map(|point| Complex::new(point.re.into(), point.im.into())).collect()
}

/// rustfft along each axis, with the inverse divided as ours is.
fn rustfft<T: Precision>(mut data: Vec<Complex<T>>, shape: &[usize], direction: FftDirection) -> Vec<Complex<T>> {
    let mut stride = 1;
    for &len in shape.iter().rev() {
        let plan = FftPlanner::new().plan_fft(len, direction);
        for first in (0..data.len() / len).map(|line| line / stride * len * stride + line % stride) {
            let mut line = Vec::from_iter((0..len).map(|j| data[first + j * stride]));
            plan.process(&mut line);
            line.into_iter().enumerate().for_each(|(k, point)| data[first + k * stride] = point);
        }
        stride *= len;
    }
    let divisor = T::from_usize(if direction == FftDirection::Inverse { stride } else { 1 }).unwrap();
    data.into_iter().map(|point| point / divisor).collect()
}

fn error<T: Precision>(found: &[Complex<T>], exact: &[Complex<f64>]) -> f64 {
    assert_eq!(found.len(), exact.len());
    let squares = widened(found).iter().zip(exact).map(|(found, exact)| (found - exact).norm_sqr()).sum::<f64>();
    (squares / exact.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

/// Compares both directions with rustfft on every device, which must all give the same bits.
fn check_single<const AXES: usize>(shape: [usize; AXES]) -> Result<()> {
    let len: usize = shape.iter().product();
    let data = noise::<f32>(len * (600 / len + 1));
    for direction in [FftDirection::Forward, FftDirection::Inverse] {
        let exact = rustfft(widened(&data), &shape, direction);
        let (allowed, mut first) = (2.0 * error(&rustfft(data.clone(), &shape, direction), &exact), None);
        for device in devices() {
            let mut buffer = device.upload(&data)?;
            match direction {
                FftDirection::Forward => algo::fft(&mut buffer, shape)?,
                FftDirection::Inverse => algo::ifft(&mut buffer, shape)?,
            }
            let found = buffer.to_vec()?;
            let error = error(&found, &exact);
            assert!(
                error <= allowed,
                "{direction} {shape:?} on {device}: {error:e}, and twice rustfft's is {allowed:e}"
            );
            if device.info().rounds_like_rust() {
                assert_same(&device, &found, first.get_or_insert_with(|| found.clone()));
            }
        }
    }
    Ok(())
}

#[test]
fn any_length_is_within_twice_rustffts_error() -> Result<()> {
    let long = [121, 127, 131, 256, 257, 262, 512, 1000, 1001, 1009, 2187, 4096, 4099, 5000, 8192, 13 * 2048, 3 << 15];
    (1..=40).chain(long).take(if is_small() { 12 } else { usize::MAX }).try_for_each(|len| check_single([len]))
}

#[test]
fn two_and_three_axes() -> Result<()> {
    let shapes = [[6, 5], [1, 9], [9, 1], [64, 48], [131, 3], [22, 300], [2048, 3]];
    shapes.into_iter().take(if is_small() { 1 } else { 7 }).try_for_each(check_single)?;
    [[4, 3, 2], [17, 16, 10]].into_iter().try_for_each(check_single)
}

/// Every radix, strided lines, and two passes with twiddles between them.
#[test]
fn every_device_has_the_same_bits() -> Result<()> {
    ON_EVERY_DEVICE.set(true);
    check_single([2, 84])?;
    if is_small() { Ok(()) } else { check_single([5120]).and(check_single([128])) }
}

#[test]
#[ignore = "takes minutes on a CPU's driver"]
fn everything_on_every_device() -> Result<()> {
    ON_EVERY_DEVICE.set(true);
    any_length_is_within_twice_rustffts_error().and(two_and_three_axes())?;
    doubles_are_within_twice_rustffts_error().and(real_input())?;
    scaling_keeps_infinities_and_makes_none().and(a_range_is_transformed_alone())
}

#[test]
#[ignore = "takes minutes without optimisation"]
fn millions_of_points() -> Result<()> {
    ON_EVERY_DEVICE.set(true);
    [1 << 21, 1_000_003, 3 * 5 * 7 * 11 * 1024].into_iter().try_for_each(|len| check_single([len]))?;
    check_single([1500, 1100])
}

/// A sum of two doubles.
#[derive(Clone, Copy)]
struct Quad(f64, f64);

impl Quad {
    fn plus(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let lost = (self.0 - (sum - (sum - self.0))) + (other.0 - (sum - self.0)) + self.1 + other.1;
        Self(sum + lost, lost - (sum + lost - sum))
    }

    fn times(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self(product, 0.0).plus(Self(self.0.mul_add(other.0, -product) + self.0 * other.1 + self.1 * other.0, 0.0))
    }

    fn over(self, divisor: f64) -> Self {
        let quotient = self.0 / divisor;
        Self(quotient, ((-quotient).mul_add(divisor, self.0) + self.1) / divisor)
    }

    /// `exp(-2πi k / n)`, by its series.
    fn root(k: usize, n: usize) -> [Self; 2] {
        let angle = Self(-std::f64::consts::TAU, -2.4492935982947064e-16).times(Self(k as f64, 0.0)).over(n as f64);
        let (mut parts, mut term) = ([Self(0.0, 0.0); 2], Self(1.0, 0.0));
        for power in 0..60 {
            parts[power % 2] = parts[power % 2].plus(term);
            term = term.times(angle).over((power + 1) as f64 * if power % 2 == 1 { -1.0 } else { 1.0 });
        }
        parts
    }
}

/// The error of each contender at about a hundred of the outputs.
fn double_errors<const N: usize>(data: &[Complex<f64>], len: usize, found: [&[Complex<f64>]; N]) -> [f64; N] {
    let roots = Vec::from_iter((0..len).map(|k| Quad::root(k, len)));
    let mut squares = [0.0; N];
    for at in (0..data.len()).step_by((data.len() / 100) | 1) {
        let mut sum = [Quad(0.0, 0.0); 2];
        for (j, point) in data[at / len * len..][..len].iter().enumerate() {
            let ([cos, sin], term) = (roots[j * at % len], |root: Quad, factor| root.times(Quad(factor, 0.0)));
            sum[0] = sum[0].plus(term(cos, point.re)).plus(term(sin, -point.im));
            sum[1] = sum[1].plus(term(sin, point.re)).plus(term(cos, point.im));
        }
        for (squares, found) in squares.iter_mut().zip(found) {
            *squares += (found[at].re - sum[0].0 - sum[0].1).powi(2) + (found[at].im - sum[1].0 - sum[1].1).powi(2);
        }
    }
    squares.map(f64::sqrt)
}

#[test]
fn doubles_are_within_twice_rustffts_error() -> Result<()> {
    for device in devices().into_iter().filter(|device| device.info().f64) {
        for len in [7, 31, 360, 257, 2048, 4096].into_iter().take(if is_small() { 1 } else { 6 }) {
            let data = random(len * (100 / len + 1), |random| Complex::new(random.f64() - 0.5, random.f64() - 0.5));
            let mut buffer = device.upload(&data)?;
            algo::fft(&mut buffer, [len])?;
            let theirs = rustfft(data.clone(), &[len], FftDirection::Forward);
            let [ours, theirs] = double_errors(&data, len, [&buffer.to_vec()?, &theirs]);
            assert!(ours <= 2.0 * theirs && theirs < 1e-12, "{len} on {device}: {ours:e} beside {theirs:e}");
            algo::ifft(&mut buffer, [len])?;
            assert!(error(&buffer.to_vec()?, &data) < 1e-15, "{len} on {device}");
        }
    }
    Ok(())
}

fn check_real<const AXES: usize>(device: &Device, shape: [usize; AXES]) -> Result<()> {
    let data = random(3 * shape.iter().product::<usize>(), |random| random.f32() - 0.5);
    let complex = Vec::from_iter(data.iter().map(|&sample| Complex::from(f64::from(sample))));
    let (whole, len) = (rustfft(complex.clone(), &shape, FftDirection::Forward), shape[AXES - 1]);
    let kept = Vec::from_iter(whole.chunks(len).flat_map(|line| &line[..=len / 2]).copied());
    let spectrum = algo::rfft(&device.upload(&data)?, shape)?;
    assert!(error(&spectrum.to_vec()?, &kept) < 3e-7, "{shape:?} on {device}");
    let back = Vec::from_iter(algo::irfft(&spectrum, shape)?.to_vec()?.into_iter().map(Complex::from));
    assert!(error(&back, &complex) < 4e-7, "{shape:?} on {device}");
    Ok(())
}

#[test]
fn real_input() -> Result<()> {
    for device in devices() {
        let lengths = [1, 2, 3, 6, 15, 262, 1024, 1 << 16].into_iter().take(if is_small() { 4 } else { 8 });
        lengths.into_iter().try_for_each(|len| check_real(&device, [len]))?;
        check_real(&device, [5, 8]).and(check_real(&device, [4, 1])).and(check_real(&device, [4, 6, 7]))?;
    }
    Ok(())
}

#[test]
fn scaling_keeps_infinities_and_makes_none() -> Result<()> {
    for device in devices() {
        let mut infinite = device.upload(&[f32::INFINITY, 0.0].map(Complex::from))?;
        algo::ifft(&mut infinite, [2])?;
        assert_same(&device, &infinite.to_vec()?, &[Complex::from(f32::INFINITY); 2]);
        let spectrum = algo::rfft(&device.upload(&[2e38_f32, 0.0, 0.0, 0.0])?, [4])?;
        assert_same(&device, &spectrum.to_vec()?, &[Complex::from(2e38); 3]);
    }
    Ok(())
}

#[test]
fn a_range_is_transformed_alone() -> Result<()> {
    for device in devices() {
        let mut buffer = device.filled(Complex::new(1.0_f32, 0.0), 7)?;
        algo::fft(&mut buffer.slice_mut(1..5), [2])?;
        assert_same(&device, &buffer.to_vec()?, &[1.0, 2.0, 0.0, 2.0, 0.0, 1.0, 1.0].map(Complex::from));
    }
    Ok(())
}

#[test]
fn nothing_is_transformed_into_nothing_and_a_wrong_shape_is_named() -> Result<()> {
    for device in devices() {
        let (mut none, mut six) = (device.zeros::<Complex<f32>>(0)?, device.upload(&noise::<f32>(6))?);
        algo::fft(&mut none, [0]).and(algo::ifft(&mut none, [1 << 40, 3]))?;
        algo::fft(&mut none, [1 << 40, 1 << 40, 0])?;
        assert!(algo::irfft(&algo::rfft(&device.zeros::<f32>(0)?, [3, 0])?, [3, 0])?.is_empty());

        assert_error!(algo::fft(&mut six, [4]), Invalid, "[4] has 4 elements, and the buffer's 6 are no multiple");
        assert_error!(algo::fft(&mut six, [6, 0]), Invalid, "[6, 0] has 0 elements");
        assert_error!(algo::ifft(&mut six, [1 << 40; 2]), Invalid, "more elements than can be counted");
        assert_error!(algo::fft(&mut six, []), Invalid, "at least one axis");
        assert_error!(algo::irfft(&six, [6]), Invalid, "the spectrum of [6] has 4 elements");
        assert_same(&device, &six.to_vec()?, &noise(6));
    }
    Ok(())
}
