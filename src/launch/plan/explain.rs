//! What a launch would run, in words.

use std::fmt;

use oxcl_codegen::schedule::Grouping;
use oxcl_codegen::schedule::steps::{TILED, Tile};
use oxcl_runtime::api::{Device, DeviceKind, Result};

use super::{Planner, force};
use crate::launch::bound::Launch;
use crate::launch::grid::{Extent, Grid};
use crate::launch::job::Job;
use crate::launch::race;
use crate::launch::target::OneDevice;

/// What the compiler made of a launch, and why it did no more. [`Launch::explain`] gives one; print it to read it.
///
/// Its texts are for people, and their wording may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The kernel's name.
    pub kernel: String,
    /// How work-items are dealt to the device's threads.
    pub schedule: String,
    /// Why a thread runs one work-item at a time, if it does.
    pub not_tiled: Option<String>,
    /// What became of each loop or array that the threads of a group serve together.
    pub applied: Vec<String>,
    /// Each other way to speed it up that was considered and not taken, with the reason.
    pub not_applied: Vec<String>,
    /// Each check that the device makes, with its position and the reason.
    pub checks: Vec<String>,
    /// The parameters whose every element is overwritten, so that host data for them is not uploaded.
    pub overwritten: Vec<&'static str>,
    /// Two accesses that may race. `None` if the launch is proved free of races.
    pub race: Option<String>,
    /// Whether later launches may run another schedule.
    pub tuning: Tuning,
}

/// How far the tuning of a kernel has come, for launches of about one size on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tuning {
    /// `OXCL_TUNE=off` is set, or such launches have nothing to gain.
    Off,
    /// Other variants will be tried if the kernel runs often enough.
    Pending,
    /// The fastest variant has been found, by this process or an earlier one.
    Done,
}

impl Launch<'_> {
    /// Says which checks [`run`](Self::run) would make with these arguments and why, how it would be tiled, and
    /// whether it is proved free of races.
    ///
    /// ```
    /// # use oxcl::prelude::*;
    /// let (indices, table, mut found) = ([2u32, 0], [1.0, 2.0, 3.0], [0.0f32; 2]);
    /// let look_up = compute!(|i| found[i] = table[indices[i] as usize]);
    /// println!("{}", look_up.explain(&Device::best()?, 2)?);
    /// # Ok::<(), oxcl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`source_for`](Self::source_for).
    pub fn explain(&self, target: &impl OneDevice, grid: impl Into<Grid>) -> Result<Explanation> {
        let (job, device): (_, &Device) = (Job::new(self, grid.into())?, target.place().0);
        job.check_device(device)?;
        let (schedule, reason) = match device.kind() {
            DeviceKind::Host => ("the Rust function, with all its checks", "the host device runs what rustc compiled"),
            _ if job.grid.count() == 0 => ("nothing", "the grid is empty"),
            _ => return job.lowered.planner(device).explain(&job),
        };
        Ok(Explanation {
            kernel: job.name().to_owned(),
            schedule: schedule.to_owned(),
            not_tiled: Some(reason.to_owned()),
            applied: Vec::new(),
            not_applied: Vec::new(),
            checks: Vec::new(),
            overwritten: Vec::new(),
            race: race::possible_race(&job).map(|race| race.to_string()),
            tuning: Tuning::Off,
        })
    }
}

impl Planner {
    fn explain(&'static self, job: &Job<'_>) -> Result<Explanation> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        let (chosen, tuner) = (self.current(job, proved, forced), self.tuner(job, proved));
        let plan = self.arrange(job, proof, proved, chosen)?;
        let (steps, sized) = (plan.variant.geometry.steps, |size| Extent { rank: job.grid.rank, size });
        let schedule = match steps.grouping() {
            Grouping::Blocks => format!("{steps}, {} blocks", sized(plan.global)),
            _ => format!("{steps}, in groups of {}", sized(plan.group)),
        };
        let refusals = plan.variant.refusals.iter().chain(&tuner.candidates.refusals);
        let (tiling, mut others): (Vec<_>, Vec<_>) = refusals.partition(|refusal| refusal.participle == TILED);
        // The tuner may have come to prefer what the cost model did not.
        others.retain(|refusal| steps.iter().all(|step| step.participle() != refusal.participle));
        let not_tiled = steps
            .tile()
            .is_none_or(|tile| tile == Tile::ONE)
            .then(|| tiling.first().map_or("tiles were slower", |refusal| &refusal.reason).to_owned());
        let mut checks: Vec<String> = Vec::new();
        for check in proof.remaining.iter().map(ToString::to_string) {
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
        let overwritten = plan.overwritten.iter().map(|&argument| job.parameter_name(argument)).collect();
        Ok(Explanation {
            kernel: job.name().to_owned(),
            schedule,
            not_tiled,
            applied: plan.variant.notes.clone(),
            not_applied: others.iter().map(ToString::to_string).collect(),
            checks,
            overwritten,
            race: race::possible_race(job).map(|race| race.to_string()),
            tuning: tuner.state(),
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`: {}", self.kernel, self.schedule)?;
        self.applied.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        if let Some(reason) = &self.not_tiled {
            write!(f, "\nnot tiled: {reason}")?;
        }
        self.not_applied.iter().try_for_each(|refusal| write!(f, "\n{refusal}"))?;
        self.checks.iter().try_for_each(|check| write!(f, "\n{check}"))?;
        self.overwritten.iter().try_for_each(|name| write!(f, "\n`{name}` is overwritten, and needs no upload"))?;
        match &self.race {
            None => f.write_str("\nit is proved free of races")?,
            Some(race) => write!(f, "\nit is not proved free of races: {race}")?,
        }
        match self.tuning {
            Tuning::Off => Ok(()),
            Tuning::Pending => f.write_str("\nit will be tuned if it runs often"),
            Tuning::Done => f.write_str("\nit has been tuned"),
        }
    }
}
