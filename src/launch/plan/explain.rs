//! What a launch would run, in words.

use std::fmt;

use oxcl_codegen::schedule::{Layout, Tile};
use oxcl_runtime::api::{Device, DeviceKind, Result};

use super::{Planner, force};
use crate::launch::bound::Launch;
use crate::launch::grid::{Extent, Grid};
use crate::launch::job::Job;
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
    /// Each check that the device makes, with its position and the reason.
    pub checks: Vec<String>,
    /// The parameters whose every element is overwritten, so that host data for them is not uploaded.
    pub overwritten: Vec<&'static str>,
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
    /// Says which checks [`run`](Self::run) would make with these arguments and why, and how it would be tiled.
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
            checks: Vec::new(),
            overwritten: Vec::new(),
            tuning: Tuning::Off,
        })
    }
}

impl Planner {
    fn explain(&'static self, job: &Job<'_>) -> Result<Explanation> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        let choice = proved.allowed(job, self.current(job, proved, forced), self.model);
        let (plan, tuner) = (self.arrange(job, proof, proved, choice)?, self.tuner(job, proved));
        let sized = |size| Extent { rank: job.grid.rank, size };
        let schedule = match choice.schedule.layout {
            Layout::Blocks => format!("{}, {} blocks", choice.schedule, sized(plan.global)),
            _ => format!("{}, in groups of {}", choice.schedule, sized(plan.group)),
        };
        let not_tiled = (choice.schedule.tile == Tile::ONE).then(|| match proved.obstacle {
            Some(obstacle) => obstacle.to_string(),
            None if !tuner.best().schedule.fits(job.grid.size) => "the grid has an axis longer than 2^31".to_owned(),
            None => tuner.why_untiled().to_owned(),
        });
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
            checks,
            overwritten,
            tuning: tuner.state(),
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`: {}", self.kernel, self.schedule)?;
        if let Some(reason) = &self.not_tiled {
            write!(f, "\nnot tiled: {reason}")?;
        }
        self.checks.iter().try_for_each(|check| write!(f, "\n{check}"))?;
        self.overwritten.iter().try_for_each(|name| write!(f, "\n`{name}` is overwritten, and needs no upload"))?;
        match self.tuning {
            Tuning::Off => Ok(()),
            Tuning::Pending => f.write_str("\nit will be tuned if it runs often"),
            Tuning::Done => f.write_str("\nit has been tuned"),
        }
    }
}
