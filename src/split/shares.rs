//! How much of a grid each member gets.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use oxcl_runtime::api::{Device, Result};

use crate::prelude::kernel;

/// Cuts `0..len` into one range for each share, at multiples of `unit`. Each gets at least one unit if there are enough.
pub fn cut(len: u64, unit: u64, shares: &[f64]) -> Vec<Range<u64>> {
    let members = shares.len() as u64;
    // Rounder cuts suit tiles and wide accesses, and cost little balance where there is plenty to share.
    let unit = unit << (len / unit / (64 * members)).clamp(1, 1024).ilog2();
    let (units, total) = (len.div_ceil(unit), shares.iter().sum::<f64>());
    let (mut start, mut sum) = (0, 0.0);
    let cut_next = |(member, share): (u64, &f64)| {
        sum += share;
        let latest = units.saturating_sub(members - 1 - member);
        let fair = if member == members - 1 { units } else { (units as f64 * sum / total).round() as u64 };
        let end = fair.min(latest).max(start + 1).min(units);
        let [start, end] = [std::mem::replace(&mut start, end), end].map(|units| units.saturating_mul(unit).min(len));
        start..end
    };
    (0..).zip(shares).map(cut_next).collect()
}

#[kernel]
fn calibrate(value: &mut f32) {
    for _ in 0..16 {
        *value = *value * 0.5 + 1.0;
    }
}

/// Work-items per second on a kernel that mixes arithmetic and memory traffic.
pub fn speed(device: &Device) -> Result<f64> {
    let mut values = device.zeros::<f32>(1 << 22)?;
    let mut best = Duration::MAX;
    // The first run also builds the kernel.
    for _ in 0..4 {
        let start = Instant::now();
        calibrate(&mut values).run(device, ..)?;
        best = best.min(start.elapsed());
    }
    Ok(values.len() as f64 / best.as_secs_f64().max(1e-9))
}

/// What devices of one model have in common. Those get equal shares, whatever the noise in a measurement.
pub fn model(device: &Device) -> (&str, &str, u64) {
    (device.name(), &device.info().platform, device.info().compute_units as u64)
}

pub fn normalised(weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Parts that end within this factor of each other, or this soon, are left as they are.
const TOLERATED_IMBALANCE: f64 = 1.2;
const TOLERATED_TIME: Duration = Duration::from_millis(1);

/// The shares that each kernel's own launches suggest, transfers included.
#[derive(Default)]
pub struct Learnt(HashMap<usize, Vec<f64>>);

impl Learnt {
    pub fn shares(&self, kernel: usize) -> Option<&[f64]> {
        self.0.get(&kernel).map(Vec::as_slice)
    }

    /// Learns from how long each member took over a launch with these shares.
    pub fn observe(&mut self, kernel: usize, shares: &[f64], times: &[Duration]) {
        let (Some(&quickest), Some(&slowest)) = (times.iter().min(), times.iter().max()) else { return };
        // The first launch measures the driver's compiler.
        let is_first = self.0.insert(kernel, shares.to_vec()).is_none();
        if is_first || slowest < TOLERATED_TIME.max(quickest.mul_f64(TOLERATED_IMBALANCE)) {
            return;
        }
        // Going only part of the way keeps one disturbed launch from undoing what the others taught.
        let corrected =
            |(share, time): (&f64, &Duration)| share / time.div_duration_f64(quickest).clamp(1.0, 16.0).sqrt();
        let weights: Vec<f64> = shares.iter().zip(times).map(corrected).map(|weight| weight.max(1e-4)).collect();
        self.0.insert(kernel, normalised(&weights));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_cover_everything_once_and_leave_no_member_idle() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let shares: Vec<f64> = (0..rng.usize(1..7)).map(|_| rng.f64().powi(6) + 1e-9).collect();
            let bits = rng.u32(1..40);
            let (len, unit) = (rng.u64(..1 << bits), rng.u64(1..50));
            let cuts = cut(len, unit, &shares);
            assert_eq!((cuts[0].start, cuts[shares.len() - 1].end), (0, len));
            assert!(cuts.windows(2).all(|pair| pair[0].end == pair[1].start));
            assert!(cuts.iter().all(|range| range.start <= range.end && (range.end % unit == 0 || range.end == len)));
            let busy = cuts.iter().filter(|range| !range.is_empty()).count();
            assert_eq!(busy, shares.len().min(len.div_ceil(unit) as usize));
        }
    }

    #[test]
    fn shares_settle_near_the_devices_speeds() {
        let (mut learnt, speeds) = (Learnt::default(), [9.0, 1.0]);
        for _ in 0..10 {
            let shares = learnt.shares(0).unwrap_or(&[0.5, 0.5]).to_vec();
            learnt.observe(0, &shares, &[0, 1].map(|member| Duration::from_secs_f64(shares[member] / speeds[member])));
        }
        assert!((0.87..0.92).contains(&learnt.shares(0).unwrap()[0]));
    }
}
