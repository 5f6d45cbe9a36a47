//! One kernel against its peer: the data, the timing and the verdict.

use std::ops::Deref;

use oxcl::__private::tuning::{Force, force};
use oxcl::{Buffer, DeviceType, Explanation, Tuning};

use super::sweep;
use crate::bench::{Bench, Result, medians};
use crate::peer::Peer;
use crate::request::{Math, Request};
use crate::verify::{Element, Tolerance, verify};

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

pub struct Contest<'a> {
    pub bench: &'a mut Bench,
    pub name: &'static str,
    pub sweep: bool,
    /// The peer's time over ours, for each setting.
    pub speeds: Vec<(String, f64)>,
}

impl Deref for Contest<'_> {
    type Target = Bench;

    fn deref(&self) -> &Bench {
        self.bench
    }
}

impl Contest<'_> {
    /// Times and verifies both sides under each float rule, ours as first chosen and once tuned.
    pub fn hold<T: Element>(
        &mut self,
        problem: Problem<T>,
        ours: impl Fn(&Request, &mut Buffer<T>) -> Result<Option<Explanation>>,
        theirs: impl Fn(&Peer, &mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let device = &self.bench.device.clone();
        if let Some(most) = self.options.as_gpus {
            return crate::gpus::check(device, self.name, most, &problem.output, ours);
        }
        let (mut output, mut expected) = (problem.output.try_clone()?, problem.output.try_clone()?);
        for (math, suffix) in [(Math::Exact, ""), (Math::Fast, "/fast_math")] {
            let ours = |mode, explains, output: &mut Buffer<T>| {
                force(mode, || ours(&Request { math, device, explains, inspect: None }, output))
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

            // With `fast_math` the two sides round differently, which moves a few points across a boundary in
            // Mandelbrot and k-means.
            let tolerance = match math {
                Math::Exact => Tolerance { distance: problem.tolerance, outliers: 0.0 },
                Math::Fast => Tolerance { distance: 1e-3, outliers: 0.01 },
            };
            expected.copy_from(&problem.output)?;
            theirs(&peer, &mut expected)?;
            for ((mode, tuning), time) in modes.into_iter().zip([first, tuned]) {
                let setting = format!("{suffix}{tuning}");
                let name = format!("{}{setting}", self.name);
                output.copy_from(&problem.output)?;
                ours(mode, false, &mut output)?;
                verify(&output, &expected, tolerance, usize::MAX).map_err(|error| format!("{name}: {error}"))?;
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
