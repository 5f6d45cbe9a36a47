//! One kernel against its rival: the timing and the verdict.

use std::ops::Deref;

use oxcl::__private::tuning::{Force, every_variant, force};
use oxcl::{Buffer, DeviceType, Explanation};

use super::Options;
use super::limit::Limit;
use crate::bench::{Bench, Result, medians};
use crate::request::{Math, Request};
use crate::torch::Torch;
use crate::verify::{Element, Tolerance, verify};

/// How many chunks of a large output are compared.
const SAMPLED_CHUNKS: usize = 12;

/// A slow kernel gets fewer rounds, so that they take about this many seconds.
const SECONDS_EACH: f64 = 0.05;
const MOST_ROUNDS: usize = 15;
const MOST_CANDIDATES: usize = 8;

/// Times hand-written C, and leaves the result of one launch in the buffer.
pub type TimeC<'a, T> = &'a dyn Fn(&Bench, Math, &mut Buffer<T>) -> Result<f64>;

/// What a kernel is timed beside.
pub enum Rival<'a, T: DeviceType> {
    /// An operation of `torch_peer.py`, and its sizes.
    Torch(&'a str, &'a [usize]),
    /// Hand-written OpenCL C.
    C(TimeC<'a, T>),
    /// The least time in which the device could move this many bytes and do this many operations.
    Limit { bytes: usize, flops: usize },
}

pub struct Problem<'a, T: DeviceType> {
    pub rival: Rival<'a, T>,
    /// What the output holds before a launch.
    pub output: Buffer<T>,
    /// How far a result may be from the exact one where it rounds differently. Our exact kernels get no such room.
    pub tolerance: f64,
}

pub struct Contest<'a> {
    pub name: &'static str,
    /// PyTorch's time over ours, under each float rule.
    pub beside_torch: [Vec<f64>; 2],
    bench: &'a mut Bench,
    settings: Options,
    /// Once it has been asked for.
    torch: Option<Option<Torch>>,
    limit: Option<Limit>,
}

impl Deref for Contest<'_> {
    type Target = Bench;

    fn deref(&self) -> &Bench {
        self.bench
    }
}

/// The median time of `run`, after warm-up.
pub fn seconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let [estimate] = medians(1, |_| run())?;
    match ((SECONDS_EACH / estimate) as usize).min(MOST_ROUNDS) {
        0 | 1 => Ok(estimate),
        rounds => Ok(medians::<1>(rounds, |_| run())?[0]),
    }
}

impl<'a> Contest<'a> {
    pub fn new(bench: &'a mut Bench, settings: Options) -> Self {
        let torch = settings.no_torch.then_some(None);
        Self { name: "", beside_torch: Default::default(), bench, settings, torch, limit: None }
    }

    /// Times the first choice under each float rule. Its output is compared with that of the plain schedule, which
    /// runs the kernel as it was written.
    pub fn hold<T: Element>(
        &mut self,
        problem: Problem<'_, T>,
        ours: impl Fn(&Request, &mut Buffer<T>) -> Result<Option<Explanation>>,
    ) -> Result<()> {
        let device = &self.device.clone();
        if let Some(most) = self.options.as_gpus {
            return crate::gpus::check(device, self.name, most, &problem.output, ours);
        }
        let run = |mode, math, output: &mut Buffer<T>| {
            force(mode, || ours(&Request { math, device, explains: false, inspect: None }, output)).map(drop)
        };
        let explain = |mode, math, output: &mut Buffer<T>| -> Result<String> {
            let plan = force(mode, || ours(&Request { math, device, explains: true, inspect: None }, output))?;
            Ok(plan.ok_or("the launch was not explained")?.schedule)
        };
        let plain = every_variant(1)[0];
        let (mut output, mut expected) = (problem.output.try_clone()?, problem.output.try_clone()?);
        match self.settings.build {
            true => drop(explain(plain, Math::Exact, &mut expected)?),
            false => run(plain, Math::Exact, &mut expected)?,
        }
        let rounded = Tolerance { distance: problem.tolerance, outliers: 0.001 };
        let rules =
            [(Math::Exact, "", Tolerance { distance: 0.0, outliers: 0.0 }), (Math::Fast, "/fast_math", rounded)];
        for (rule, (math, suffix, tolerance)) in rules.into_iter().enumerate() {
            let schedules = self.schedules(|mode| explain(mode, math, &mut output))?;
            if self.settings.build {
                continue;
            }
            let name = format!("{}{suffix}", self.name);
            let (peer, who) = match problem.rival {
                Rival::Torch(operation, sizes) => match self.torch() {
                    Some(torch) => (torch.seconds(operation, sizes, MOST_ROUNDS)?, "PyTorch".to_owned()),
                    None => (seconds(|| run(plain, Math::Exact, &mut output))?, "the plain schedule".to_owned()),
                },
                Rival::C(time) => {
                    output.copy_from(&problem.output)?;
                    let peer = time(self.bench, math, &mut output)?;
                    verify(&output, &expected, rounded, SAMPLED_CHUNKS)
                        .map_err(|error| format!("{name}'s C: {error}"))?;
                    (peer, "OpenCL C".to_owned())
                }
                Rival::Limit { bytes, flops } => self.limit()?.seconds(bytes, flops),
            };
            for (place, (mode, schedule)) in schedules.into_iter().enumerate() {
                output.copy_from(&problem.output)?;
                run(mode, math, &mut output)?;
                verify(&output, &expected, tolerance, SAMPLED_CHUNKS)
                    .map_err(|error| format!("{name}, as {schedule}: {error}"))?;
                let time = seconds(|| run(mode, math, &mut output))?;
                if place > 0 {
                    self.bench.report(&format!("{name}/{place}"), time, peer, &schedule);
                    continue;
                }
                self.bench.report(&name, time, peer, &format!("{schedule}; peer: {who}"));
                if matches!((&problem.rival, &self.torch), (Rival::Torch(..), Some(Some(_)))) {
                    self.beside_torch[rule].push(peer / time);
                }
            }
        }
        Ok(())
    }

    /// Builds the schedules to time, the first choice first.
    fn schedules(&self, mut explain: impl FnMut(Force) -> Result<String>) -> Result<Vec<(Force, String)>> {
        let mut schedules = vec![(Force::First, explain(Force::First)?)];
        for mode in (1..MOST_CANDIDATES).map(Force::Candidate).filter(|_| self.settings.candidates) {
            let schedule = explain(mode)?;
            if schedules.iter().all(|(_, known)| *known != schedule) {
                schedules.push((mode, schedule));
            }
        }
        Ok(schedules)
    }

    fn torch(&mut self) -> Option<&mut Torch> {
        let start = || Torch::start(&self.bench.device).inspect_err(|why| eprintln!("note: not timing PyTorch: {why}"));
        self.torch.get_or_insert_with(|| start().ok()).as_mut()
    }

    fn limit(&mut self) -> Result<Limit> {
        Ok(*self.limit.insert(self.limit.map_or_else(|| Limit::measure(self.bench), Ok)?))
    }
}
