//! `OXCL_VERIFY=first`: a few work-items of a kernel's first launch, through the interpreter and rustc's function.
//!
//! The interpreter goes first, since it can be stopped. rustc's function runs only what the interpreter finished.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use oxcl_codegen::ir::interpret::{Accuracy, Failure, Machine, Trace, ids};
use oxcl_runtime::api::{Error, KernelPanic, Result};
use oxcl_types::layout::Layout;

use super::Reader;
use super::copies::{Copies, Mirror, Side};
use super::difference::Comparison;
use super::interpreted::Interpreted;
use super::judge::{self, Disagreement, Trial};
use super::native::Native;
use super::report::{self, Culprit};
use super::sample::{Unit, Units};
use crate::launch::host::expect_panic;
use crate::launch::job::Job;

/// The limits for one kernel, over all of its attempts. They are counts where they can be, so that a verdict does not
/// depend on how busy the machine is.
const STEPS: u64 = 1_700_000;
const COPIED_BYTES: usize = 3 << 20;
/// rustc's function has this long, the time of the steps that are left, and that of making a stack for each member.
const NATIVE_TIME: Duration = Duration::from_millis(16);
const STEP_NANOSECONDS: u64 = 12;
const STACK_NANOSECONDS: u64 = 25_000;

/// How many launches are tried while none of their work-items writes anything and ends normally.
const ATTEMPTS: u32 = 4;

/// What a work-item costs besides its statements, in steps: alone, and with a stack of its own in a group.
const UNIT_STEPS: u64 = 4_000;
const MEMBER_STEPS: u64 = 400;
/// How many bytes are compared and reconciled in the time of a step.
const BYTES_PER_STEP: usize = 128;

/// What verification has found of one kernel.
pub(crate) struct Verdict {
    passed: AtomicBool,
    /// Held during an attempt, so that no launch of the kernel runs before its end.
    state: Mutex<State>,
}

struct State {
    attempts: u32,
    steps: u64,
    refusal: Option<Error>,
}

impl Verdict {
    pub const fn new() -> Self {
        Self { passed: AtomicBool::new(false), state: Mutex::new(State { attempts: 0, steps: STEPS, refusal: None }) }
    }

    #[inline]
    pub(super) fn has_passed(&self) -> bool {
        self.passed.load(Ordering::Relaxed)
    }

    /// Refuses the kernel if it differs from rustc's function on this job, or did on an earlier one.
    pub(super) fn reach(&self, job: &Job<'_>, read: Reader<'_>) -> Result<()> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.refusal.is_none() && !self.has_passed() && job.grid.count() > 0 {
            state.attempts += 1;
            match attempt(job, read, &mut state.steps) {
                Ok(again) => self.passed.store(!again || state.attempts == ATTEMPTS, Ordering::Relaxed),
                Err(refusal) => state.refusal = Some(refusal),
            }
        }
        state.refusal.clone().map_or(Ok(()), Err)
    }
}

/// Checks a sample of a job, and says whether another launch is worth a try.
fn attempt(job: &Job<'_>, read: Reader<'_>, steps: &mut u64) -> Result<bool> {
    let (kernel, units, start) = (&*job.lowered.kernel, Units::of(job), Instant::now());
    let Some(mut copies) = Copies::new(job, read, Some(COPIED_BYTES)) else {
        log::debug!("kernel `{}` is not verified: its arguments cannot be copied", job.name());
        return Ok(false);
    };
    let mut machine = Machine::new(kernel);
    (machine.steps, machine.trace) = (*steps, Some(Trace::new(kernel)));
    let environment = Interpreted::new(job, read, &mut copies);
    let mut attempt = Attempt { job, machine, environment, native: None, members: units.members() };
    let (mut checked, mut again) = (0, true);
    for unit in units.sample() {
        // Another group would take as long as this one has.
        if units.members() > 1 && *steps - attempt.machine.steps > STEPS / 3 {
            again = false;
            break;
        }
        match attempt.check(&unit)? {
            Outcome::Agreed => (checked, again) = (checked + units.members(), false),
            Outcome::Trivial => checked += units.members(),
            Outcome::Skipped => {}
            Outcome::PastLimit => again = false,
            Outcome::Stop => {
                again = false;
                break;
            }
        }
    }
    attempt.restart_trace();
    *steps = attempt.machine.steps;
    drop(attempt);
    drop(copies);
    let (name, spent, time) = (job.name(), STEPS - *steps, start.elapsed());
    log::debug!("kernel `{name}` agrees with rustc on {checked} work-items, after {spent} steps in {time:.1?}");
    Ok(again && *steps > STEPS / 2)
}

/// What came of one unit.
enum Outcome {
    Agreed,
    /// Both sides panicked, or neither wrote anything.
    Trivial,
    /// It cannot be compared.
    Skipped,
    /// It is too long or reaches too far.
    PastLimit,
    /// Nothing more can be run.
    Stop,
}

struct Attempt<'a> {
    job: &'a Job<'a>,
    machine: Machine<'a>,
    environment: Interpreted<'a>,
    /// Started when it is first needed.
    native: Option<Native>,
    members: u64,
}

impl Attempt<'_> {
    fn check(&mut self, unit: &Unit) -> Result<Outcome> {
        let mirrors = self.environment.copies.mirrors.iter().filter(|mirror| mirror.mutable);
        let compared: usize = mirrors.flat_map(|mirror| &mirror.present).map(|bytes| bytes.len()).sum();
        let overhead = UNIT_STEPS + (self.members - 1) * MEMBER_STEPS + (compared / BYTES_PER_STEP) as u64;
        let is_slow = self.native.as_ref().is_some_and(|native| native.spent > NATIVE_TIME);
        let Some(left) = self.machine.steps.checked_sub(overhead).filter(|_| !is_slow) else {
            return Ok(Outcome::Stop);
        };
        // One long work-item must not keep the others from their turn.
        let granted = if self.members > 1 { left } else { left - left / 3 };
        self.machine.steps = granted;
        let races = self.races_in_groups();
        let ending = self.fill_own(unit).and_then(|()| self.machine.run(&mut self.environment, unit));
        let steps = granted - self.machine.steps;
        self.machine.steps = left - steps;

        let found = report::panic_of(self.job, &ending);
        let printed = std::mem::take(&mut self.environment.printed);
        let skipped = match (&ending, &found) {
            // rustc's function would really print. The writes stay, since later work-items may race with them.
            (Ok(()), _) if printed => {
                self.environment.copies.reconcile(Side::Interpreted);
                return Ok(if steps > STEPS / 16 { Outcome::PastLimit } else { Outcome::Skipped });
            }
            (Err(Failure::Undefined(why)), _) => {
                log::debug!("work-items {unit:?} of kernel `{}` are not verified: {why}", self.job.name());
                Some(if steps == granted || steps > STEPS / 16 { Outcome::PastLimit } else { Outcome::Skipped })
            }
            (_, Some(panic)) if printed || cfg!(panic = "abort") || judge::is_overflow(panic) => Some(Outcome::Skipped),
            // The two sides may switch between the members of a group at different places.
            _ if self.races_in_groups() > races => Some(Outcome::PastLimit),
            _ => None,
        };
        if let Some(outcome) = skipped {
            self.environment.copies.undo();
            self.restart_trace();
            return Ok(outcome);
        }

        let limit = NATIVE_TIME
            + Duration::from_nanos(self.machine.steps * STEP_NANOSECONDS + self.members * STACK_NANOSECONDS);
        if found.is_some() {
            expect_panic();
        }
        if self.native.is_none() {
            self.native = Native::start(self.job, self.environment.copies);
        }
        // SAFETY: `fill_own` has succeeded, and `Stop` is the end of the copies.
        let expected = match self.native.as_mut().and_then(|native| unsafe { native.run(unit, limit) }) {
            Some(Ok(())) => None,
            Some(Err(Error::Panic(panic))) => Some(*panic),
            Some(Err(_)) | None => return Ok(Outcome::Stop),
        };
        let finished = expected.is_none() && found.is_none();
        let Some(disagreement) = self.disagreement(expected, found) else {
            let wrote = finished && self.environment.copies.were_written();
            if finished {
                self.environment.copies.reconcile(Side::Native);
            } else {
                self.environment.copies.undo();
                self.environment.copies.reconcile(Side::Interpreted);
                self.restart_trace();
            }
            return Ok(if wrote { Outcome::Agreed } else { Outcome::Trivial });
        };
        self.judge(unit, disagreement, ending, steps)?;
        self.environment.printed = false;
        self.environment.copies.reconcile(Side::Interpreted);
        Ok(Outcome::Agreed)
    }

    /// Copies each work-item's own elements, and while there is room those with its number in other arguments. If only
    /// rustc's function reaches one of those, nothing else would bring it into view.
    fn fill_own(&mut self, unit: &Unit) -> Result<(), Failure> {
        let Interpreted { job, read, copies, .. } = &mut self.environment;
        let ([width, height, _], row) = (job.grid.size, (unit[0].end - unit[0].start) as usize);
        for [x, y, z] in ids(&[unit[0].start..unit[0].start + 1, unit[1].clone(), unit[2].clone()]) {
            let first = (z as usize * height + y as usize) * width + x as usize;
            for index in 0..copies.mirrors.len() {
                let Mirror { own, len, layout: Layout { size, .. }, .. } = copies.mirrors[index];
                let bytes = first.min(len) * size..(first + row).min(len) * size;
                let wanted = !bytes.is_empty() && (own || copies.allowance > COPIED_BYTES / 2);
                if wanted && copies.fill(job, *read, index, bytes).is_none() && own {
                    return Err(Failure::Undefined("its own elements cannot be copied".to_owned()));
                }
            }
        }
        Ok(())
    }

    fn disagreement(&self, expected: Option<KernelPanic>, found: Option<KernelPanic>) -> Option<Disagreement> {
        let agree = match (&expected, &found) {
            (None, None) => {
                let mut differences = Vec::new();
                for (argument, mirror) in
                    self.environment.copies.mirrors.iter().enumerate().filter(|(_, mirror)| mirror.mutable)
                {
                    let (expected, found) = (mirror.native(), mirror.interpreted());
                    let mut comparison = Comparison { argument, expected, found, differences: &mut differences };
                    mirror.present.iter().for_each(|bytes| comparison.elements(&mirror.layout, bytes.clone()));
                }
                differences.retain(|difference| !judge::is_within_powi(difference));
                return (!differences.is_empty()).then_some(Disagreement::Values(differences));
            }
            (Some(panic), _) if judge::is_overflow(panic) && !self.job.definition.declaration.overflow_checks => true,
            // A device may word a message differently, and std reports some panics in its own files.
            (Some(a), Some(b)) => a.message == b.message || a.file != b.file || a.line == b.line,
            _ => false,
        };
        (!agree).then_some(Disagreement::Panics(expected, found))
    }

    fn judge(
        &mut self,
        unit: &Unit,
        disagreement: Disagreement,
        ending: Result<(), Failure>,
        steps: u64,
    ) -> Result<()> {
        let trace = self.machine.trace.take();
        let run = &|machine: &mut Machine<'_>, environment: &mut Interpreted<'_>| machine.run(environment, unit);
        let trial = Trial { machine: &mut self.machine, run, ending, steps, accuracy: Accuracy::Host };
        let Some(disagreement) = trial.unexplained(&mut self.environment, disagreement) else {
            self.machine.trace = trace;
            self.restart_trace();
            return Ok(());
        };
        let (copies, corner) = (&self.environment.copies, unit.clone().map(|ids| ids.start));
        let writer = match &disagreement {
            _ if self.members == 1 => Some(corner),
            Disagreement::Values(differences) => {
                report::writer(self.job, copies.mirrors[differences[0].argument].own, trace.as_ref(), &differences[0])
            }
            Disagreement::Panics(..) => None,
        };
        let whose =
            writer.map_or_else(|| format!("the group of work-item {corner:?}"), |id| format!("work-item {id:?}"));
        Err(report::refusal(self.job, &disagreement, &whose, Culprit::Translation { made_up: copies.made_up }))
    }

    fn races_in_groups(&self) -> u64 {
        self.machine.trace.as_ref().map_or(0, Trace::conflicts_in_groups)
    }

    /// Warns of what the trace holds, and forgets it. That must follow whatever is undone: a later work-item may draw
    /// the same number from an atomic counter.
    fn restart_trace(&mut self) {
        let trace = self.machine.trace.replace(Trace::new(&self.job.lowered.kernel));
        if !self.environment.copies.made_up {
            report::warn_of_race(self.job, trace.as_ref().and_then(Trace::conflict));
        }
    }
}
