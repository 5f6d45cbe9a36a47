//! Compares a device with the interpreter, on the compiler's own random kernels. They need no rustc, so they are cheap.

use std::ops::Range;

use oxcl::__private::tuning::{Force, force, run_bare};
use oxcl::KernelPanic;
use oxcl_codegen::ir::interpret::{Failure, Launch, Machine, ids};
use oxcl_codegen::ir::{Kernel, Scalar};
use oxcl_codegen::random::{self, Case, Rng};

use super::{Outcome, STEPS, Session, Tally, panic};

/// What the kernels are written to try.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Family {
    /// Branches, loops and jumps
    Control,
    /// The same among barriers and group operations
    Groups,
    /// Tiles and blocks of work-items
    Tiles,
    /// Long loops that a group shares
    Rows,
    /// Loads that a group stages
    Slabs,
    /// Atomic updates that a group gathers
    Atomics,
    /// Structs that a group stages
    Structs,
}

impl Family {
    /// The kernel with this seed.
    pub fn case(self, seed: usize) -> Case {
        let rng = &mut Rng::with_seed(seed as u64);
        match self {
            Self::Control => random::control::case(rng, false),
            Self::Groups => random::control::case(rng, true),
            Self::Tiles => random::tiles::case(rng),
            Self::Rows => random::rows::case(rng),
            Self::Slabs if seed % 5 == 4 => random::slabs::flat_case(rng),
            Self::Slabs => random::slabs::case(rng, seed % 5 > 1),
            Self::Atomics => random::atomics::case(rng),
            Self::Structs => random::structs::case(rng),
        }
    }
}

/// A work-item or a group, and how it failed.
type Failed = ([Range<u64>; 3], Failure);

impl Session {
    /// Compares one kernel, and proves no check away if its seed is a multiple of three.
    pub fn ir(&self, family: Family, seed: usize) {
        self.judge(seed, || {
            let Case { kernel, schedule, launch } = family.case(seed);
            let (expected, failures) = interpret(&kernel, &launch)?;
            let variant = match family {
                Family::Control | Family::Groups => Force::First,
                _ if seed.is_multiple_of(3) => Force::Checked(schedule),
                _ => Force::Exactly(schedule),
            };
            let mut found = launch.clone();
            // SAFETY: `interpret` has found nothing undefined.
            let (ending, notes) = force(variant, || unsafe { run_bare(kernel.clone(), &mut found, &self.device) })?;
            let steps = STEPS.map(|(_, words)| notes.iter().any(|note| note.contains(words)).into());
            let tally = match panic::of_launch(ending)? {
                None if failures.is_empty() => compare(&launch, &expected, &found),
                Some(panic) if failures.iter().any(|failed| explains(&kernel, failed, &panic)) => {
                    Ok(Tally { panics: 1, ..Tally::default() })
                }
                panic => Err(format!("the interpreter has {:?}\nbut the device has {panic:?}", failures.first())),
            };
            let context = |how| Outcome::Differs(format!("{how}\n{variant:?} on {:?} {:?}", launch.grid, launch.part));
            Ok(Tally { steps, ..tally.map_err(context)? })
        });
    }
}

/// Runs each work-item or group to its end, whatever the others do.
fn interpret(kernel: &Kernel, launch: &Launch) -> Result<(Launch, Vec<Failed>), Outcome> {
    let (mut after, mut machine, mut failures) = (launch.clone(), Machine::new(kernel), Vec::new());
    let [start, end] = launch.part.unwrap_or([[0; 3], launch.grid]);
    let size = kernel.group_size.unwrap_or([1; 3]).map(u64::from);
    for unit in ids(&[0, 1, 2].map(|axis| start[axis] / size[axis]..end[axis] / size[axis])) {
        let unit = [0, 1, 2].map(|axis| unit[axis] * size[axis]..(unit[axis] + 1) * size[axis]);
        match machine.run(&mut after, &unit) {
            Err(Failure::Undefined(what)) => return Err(Outcome::DidNotRun(format!("it is undefined: {what}"))),
            ending => failures.extend(ending.err().map(|failure| (unit, failure))),
        }
    }
    Ok((after, failures))
}

/// Any member of a group may be the first to fail, so only a work-item that runs alone has one right message.
fn explains(kernel: &Kernel, (unit, failure): &Failed, panic: &KernelPanic) -> bool {
    let Failure::Panic { site, words, .. } = failure else { return false };
    let site = &kernel.sites[*site];
    // These messages list the whole of a device's record, which ends with what earlier panics left there.
    let listed =
        |message: &str| Vec::from_iter(message.split(['[', ',', ']']).skip(1).take(words.len()).map(str::to_owned));
    let is_alike = site.at.line == panic.line && listed(&site.message.render(words)) == listed(&panic.message);
    unit.iter().zip(panic.work_item).all(|(ids, id)| ids.contains(&(id as u64)))
        && (is_alike || kernel.group_size.is_some())
}

fn compare(before: &Launch, expected: &Launch, found: &Launch) -> Result<Tally, String> {
    let mut written = Vec::new();
    for number in 0..before.arguments.len() {
        let [old, wanted, got] = [before, expected, found].map(|launch| launch.arguments[number].read(Scalar::U8));
        if let Some(at) = (0..old.len()).find(|&at| wanted[at] != got[at]) {
            let [wanted, got] = [wanted[at].bits, got[at].bits];
            return Err(format!("byte {at} of argument {number} is {wanted}\nbut on the device, {got}"));
        }
        written.extend(old.iter().zip(wanted).filter(|(old, new)| *old != new).map(|(_, new)| new));
    }
    Ok(Tally {
        values: written.len(),
        varied: written.iter().any(|byte| *byte != written[0]).into(),
        ..Tally::default()
    })
}
