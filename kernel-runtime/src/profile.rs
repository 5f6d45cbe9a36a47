//! The time that each kernel has taken, where `OXCL_PROFILE` is set.

use std::io::Write;
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use crate::device::atexit;
use crate::settings::SETTINGS;
use crate::{Device, Result, lock};

/// The launches of the kernels with one name on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelProfile {
    /// The kernel's name.
    pub kernel: String,
    /// How many launches have run.
    pub launches: u64,
    /// Their time on the device, without transfers.
    pub total: Duration,
    /// The time of the fastest.
    pub shortest: Duration,
    /// The time of the slowest.
    pub longest: Duration,
}

/// Where one kernel's times are added up.
#[derive(Clone)]
pub(crate) struct Tally(Arc<Mutex<KernelProfile>>);

impl Tally {
    pub fn add(&self, time: Duration) {
        let mut profile = lock(&self.0);
        profile.shortest = if profile.launches == 0 { time } else { profile.shortest.min(time) };
        profile.longest = profile.longest.max(time);
        profile.total += time;
        profile.launches += 1;
    }
}

/// The tallies of one device.
#[derive(Clone)]
pub(crate) struct Profile {
    device: String,
    tallies: Arc<Mutex<Vec<Tally>>>,
}

/// Every device's profile, for the end of the process.
static PROFILES: Mutex<Vec<Profile>> = Mutex::new(Vec::new());

impl Profile {
    pub fn new(device: &str) -> Self {
        static AT_EXIT: Once = Once::new();
        let profile = Self { device: device.to_owned(), tallies: Arc::default() };
        if SETTINGS.profile {
            AT_EXIT.call_once(|| _ = atexit(print_profiles));
            lock(&PROFILES).push(profile.clone());
        }
        profile
    }

    /// The tally for a kernel, unless profiling is off.
    pub fn tally(&self, kernel: &str) -> Option<Tally> {
        let mut tallies = SETTINGS.profile.then(|| lock(&self.tallies))?;
        if let Some(tally) = tallies.iter().find(|tally| lock(&tally.0).kernel == kernel) {
            return Some(tally.clone());
        }
        let [total, shortest, longest] = [Duration::ZERO; 3];
        let profile = KernelProfile { kernel: kernel.to_owned(), launches: 0, total, shortest, longest };
        tallies.push(Tally(Arc::new(profile.into())));
        tallies.last().cloned()
    }

    fn rows(&self) -> Vec<KernelProfile> {
        let mut rows: Vec<_> = lock(&self.tallies).iter().map(|tally| lock(&tally.0).clone()).collect();
        rows.retain(|row| row.launches > 0);
        rows.sort_by_key(|row| std::cmp::Reverse(row.total));
        rows
    }

    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let rows = self.rows();
        let Some(width) = rows.iter().map(|row| row.kernel.chars().count().max(6)).max() else { return Ok(()) };
        writeln!(out, "oxcl profile of {}", self.device)?;
        writeln!(out, "{:width$}  launches     total      mean  shortest   longest", "kernel")?;
        for KernelProfile { kernel, launches, total, shortest, longest } in rows {
            let mean = total.div_f64(launches as f64);
            writeln!(
                out,
                "{kernel:width$}  {launches:>8} {total:>9.2?} {mean:>9.2?} {shortest:>9.2?} {longest:>9.2?}"
            )?;
        }
        Ok(())
    }
}

/// The driver may be gone by now, so this prints only what has been counted.
extern "C" fn print_profiles() {
    for profile in lock(&PROFILES).iter() {
        let _ = profile.print(&mut std::io::stderr());
    }
}

impl Device {
    /// Waits for the device, and gives each kernel's time so far, the most first. Empty unless `OXCL_PROFILE` is set.
    pub fn profile(&self) -> Result<Vec<KernelProfile>> {
        self.finish().map(|()| self.recorded_profile().rows())
    }
}
