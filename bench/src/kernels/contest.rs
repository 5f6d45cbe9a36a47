//! One kernel against its peer: the data, the timing and the verdict.

use std::ops::Range;

use fastrand::Rng;
use oxcl::__private::tuning::{Force, force};
use oxcl::{Buffer, Device, DeviceType, Explanation, Grid, Launch, Tuning};

use super::peer::Peer;
use super::sweep;
use super::verify::{Element, verify};
use crate::bench::{Bench, Result, medians};

/// Random data repeats after this many elements: a prime, so that no row is like the next.
const PERIOD: usize = 1_000_003;

/// The rules for float arithmetic, which both sides follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Math {
    Exact,
    Fast,
}

/// What a kernel and its peer must both do.
pub struct Problem<T: DeviceType> {
    /// The peer's OpenCL C.
    pub peer: &'static str,
    pub grid: [usize; 3],
    /// What the output holds before a launch.
    pub output: Buffer<T>,
    /// How far apart the two results may be under exact rules. Only transcendental functions need more than 0.
    pub tolerance: f64,
}

/// What to do with a launch of our kernel.
pub struct Request<'a> {
    pub math: Math,
    device: &'a Device,
    explains: bool,
}

impl Request<'_> {
    pub fn launch(&self, launch: Launch<'_>, grid: impl Into<Grid>) -> Result<Option<Explanation>> {
        if self.explains {
            return Ok(Some(launch.explain(self.device, grid)?));
        }
        launch.run(self.device, grid)?;
        Ok(None)
    }
}

pub struct Contest<'a> {
    pub bench: &'a mut Bench,
    pub name: &'static str,
    pub sweep: bool,
    /// The peer's time over ours, for each setting.
    pub speeds: Vec<(String, f64)>,
}

impl Contest<'_> {
    pub fn size<T>(&self, full: T, quick: T) -> T {
        self.bench.size(full, quick)
    }

    pub fn zeros<T: DeviceType + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(self.bench.device.zeros(len)?)
    }

    pub fn random<T: DeviceType + Copy>(&self, len: usize, mut next: impl FnMut(&mut Rng) -> T) -> Result<Buffer<T>> {
        let mut rng = Rng::new();
        let period: Vec<T> = (0..len.min(PERIOD)).map(|_| next(&mut rng)).collect();
        let (period, mut buffer) = (self.bench.device.upload(&period)?, self.zeros(len)?);
        for start in (0..len).step_by(PERIOD) {
            let count = PERIOD.min(len - start);
            buffer.slice_mut(start..start + count).copy_from(&period.slice(..count))?;
        }
        Ok(buffer)
    }

    pub fn floats(&self, len: usize, range: Range<f32>) -> Result<Buffer<f32>> {
        self.random(len, |rng| range.start + rng.f32() * (range.end - range.start))
    }

    /// Times and verifies both sides under each float rule, ours as first chosen and once tuned.
    pub fn hold<T: Element>(
        &mut self,
        problem: Problem<T>,
        ours: impl Fn(&Request, &mut Buffer<T>) -> Result<Option<Explanation>>,
        theirs: impl Fn(&Peer, &mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let device = &self.bench.device.clone();
        let (mut output, mut expected) = (problem.output.try_clone()?, problem.output.try_clone()?);
        for (math, suffix) in [(Math::Exact, ""), (Math::Fast, "/fast_math")] {
            let ours = |mode, explains, output: &mut Buffer<T>| {
                force(mode, || ours(&Request { math, device, explains }, output))
            };
            let peer = Peer::fastest(device, problem.peer, math, problem.grid, |peer| theirs(peer, &mut output))?;
            while ours(Force::TuneNow, true, &mut output)?.is_some_and(|plan| plan.tuning == Tuning::Pending) {
                ours(Force::TuneNow, false, &mut output)?;
            }
            let modes = [(Force::First, ""), (Force::TuneNow, "/tuned")];
            let [first, tuned, peer_time] = medians(self.size(15, 21), |contender| match modes.get(contender) {
                Some(&(mode, _)) => ours(mode, false, &mut output).map(drop),
                None => theirs(&peer, &mut output),
            })?;

            expected.copy_from(&problem.output)?;
            theirs(&peer, &mut expected)?;
            for ((mode, tuning), time) in modes.into_iter().zip([first, tuned]) {
                let setting = format!("{suffix}{tuning}");
                let name = format!("{}{setting}", self.name);
                output.copy_from(&problem.output)?;
                ours(mode, false, &mut output)?;
                verify(&output, &expected, math, problem.tolerance).map_err(|error| format!("{name}: {error}"))?;
                let plan = ours(mode, true, &mut output)?.map(|plan| plan.schedule).unwrap_or_default();
                self.bench.report(&name, time, peer_time, &format!("{plan}; peer in groups of {:?}", peer.group));
                self.speeds.push((setting, peer_time / time));
            }
            if self.sweep {
                let name = format!("{}{suffix}", self.name);
                sweep::run(self.bench, &name, problem.grid, peer_time, |mode| {
                    ours(mode, false, &mut output).map(drop)
                })?;
            }
        }
        Ok(())
    }
}
