//! Refuses a `race_free` launch that is not proved, and warns of a race in any other.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use oxcl_codegen::ir::InputSource;
use oxcl_codegen::race::{Checker, Race};
use oxcl_runtime::api::{Error, Result};

use super::job::Job;
use super::lowered::Lowered;

/// The most verdicts that one kernel keeps. A new one replaces the oldest.
const MAX_VERDICTS: usize = 256;

/// What is known about the races of one lowered kernel.
#[derive(Default)]
pub(crate) struct Races {
    checker: OnceLock<Checker>,
    verdicts: RwLock<VecDeque<Verdict>>,
    /// Whether a launch has been searched for a race to warn of.
    searched: AtomicBool,
}

/// The outcome of a proof, which holds for exactly the launches that agree on every number that it read.
struct Verdict {
    numbers: Vec<(InputSource, u64)>,
    race: Option<Box<Race>>,
}

/// Comes before a launch touches anything, whatever its target.
#[inline]
pub(crate) fn check(job: &Job<'_>) -> Result<()> {
    let declaration = &job.definition.declaration;
    if declaration.race_free {
        let refusal = |race| Error::race(job.name(), format!("{race}; {}", advice(job)));
        return possible_race(job).map(refusal).map_or(Ok(()), Err);
    }
    // Overflow is checked where the kernel's crate has debug assertions.
    if declaration.overflow_checks && !job.lowered.races.searched.load(Relaxed) {
        search(job);
    }
    Ok(())
}

/// Why a launch is not proved free of races, unless it is.
pub(crate) fn possible_race(job: &Job<'_>) -> Option<Box<Race>> {
    let Lowered { kernel, parameters, races, .. } = job.lowered;
    let fits = |verdict: &&Verdict| verdict.numbers.iter().all(|&(source, bits)| job.input(source) == bits);
    if let Some(known) = races.verdicts.read().unwrap_or_else(PoisonError::into_inner).iter().find(fits) {
        return known.race.clone();
    }

    let read = RefCell::new(BTreeSet::new());
    let outcome = races.checker.get_or_init(|| Checker::new(kernel, parameters)).prove(&|source| {
        read.borrow_mut().insert(source);
        job.input(source)
    });
    let numbers = read.into_inner().into_iter().map(|source| (source, job.input(source))).collect();
    let race = outcome.err();
    let mut verdicts = races.verdicts.write().unwrap_or_else(PoisonError::into_inner);
    verdicts.truncate(MAX_VERDICTS - 1);
    verdicts.push_front(Verdict { numbers, race: race.clone() });
    race
}

/// Looks for a certain race in the first launch that has work-items to race.
#[cold]
fn search(job: &Job<'_>) {
    let Lowered { kernel, parameters, races, .. } = job.lowered;
    if job.grid.count() > 1
        && !races.searched.swap(true, Relaxed)
        && Checker::is_needed(kernel)
        && let Some(race) = Checker::new(kernel, parameters).certain_race(&|source| job.input(source))
    {
        warn_once(job, &race);
    }
}

/// Tells the user of a race, once for each kernel, if the kernel's crate has debug assertions.
#[cold]
pub(crate) fn warn_once(job: &Job<'_>, race: &dyn Display) {
    type Identity = (&'static str, (&'static str, u32, u32));
    static WARNED: Mutex<BTreeSet<Identity>> = Mutex::new(BTreeSet::new());

    let declaration = &job.definition.declaration;
    let identity = (declaration.name, declaration.position);
    if declaration.overflow_checks && WARNED.lock().unwrap_or_else(PoisonError::into_inner).insert(identity) {
        // Not the log, which a newcomer has not turned on. `eprintln!` would panic on a full or closed stream.
        _ = writeln!(io::stderr(), "warning: kernel `{}` has a race: {race}; {}", job.name(), advice(job));
    }
}

fn advice(job: &Job<'_>) -> String {
    let in_group = if job.lowered.cooperative { ", or within a group put a `barrier()` between them" } else { "" };
    format!("use an atomic, or a `&mut T` output, which gives each work-item its own element{in_group}")
}
