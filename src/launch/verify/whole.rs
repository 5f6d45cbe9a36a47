//! `OXCL_VERIFY=all`: a whole launch through rustc's function, against what the device wrote.
//!
//! Only where the two differ does the interpreter run, to see whether the launch races, and to tell a fault of the
//! translation from one of the device.

use std::collections::HashMap;
use std::time::Duration;

use oxcl_codegen::ir::interpret::{Accuracy, Failure, Machine, Trace};
use oxcl_codegen::ir::{self, AtomicOp, Expr, Kernel, Operand, Stmt};
use oxcl_runtime::api::{Device, DeviceKind, Error, Result};

use super::Reader;
use super::copies::{Copies, read_argument};
use super::difference::Comparison;
use super::interpreted::Interpreted;
use super::judge::{self, Disagreement, Trial};
use super::native::Native;
use super::report::{self, Culprit};
use super::sample::Units;
use crate::launch::bound::Launch;
use crate::launch::host::expect_panic;
use crate::launch::job::Job;

/// The most memory for finding out whether a launch races.
const TRACE_BYTES: usize = 1 << 30;

/// The arguments of a launch, from before it ran.
pub(crate) struct Snapshot {
    copies: Copies,
    accuracy: Accuracy,
}

impl Snapshot {
    /// Copies a job's arguments, unless its outputs cannot be compared.
    pub(super) fn take(job: &Job<'_>, devices: &[Device], read: Reader<'_>) -> Option<Self> {
        if job.grid.count() == 0 || devices.iter().all(|device| device.kind() == DeviceKind::Host) {
            return None;
        }
        Self::of(job, devices.iter().any(|device| !device.info().rounds_like_rust()), read)
    }

    pub(super) fn of(job: &Job<'_>, rounds_otherwise: bool, read: Reader<'_>) -> Option<Self> {
        let kernel = &job.lowered.kernel;
        let skip = |why: &str| log::info!("a launch of kernel `{}` is not compared with the host: {why}", job.name());
        if let Some(why) = obstacle(kernel) {
            skip(why);
            return None;
        }
        let accuracy = if kernel.fast_math || rounds_otherwise { Accuracy::Approximate } else { Accuracy::Device };
        let Some(copies) = Copies::new(job, read, None) else {
            skip("its arguments cannot be copied");
            return None;
        };
        Some(Self { copies, accuracy })
    }

    /// Refuses a job that has ended, with this error if any, unless rustc's function does the same.
    pub(crate) fn compare(mut self, job: &Job<'_>, error: Option<&Error>, read: Reader<'_>) -> Result<()> {
        if error.is_some_and(|error| error.as_panic().is_none() || cfg!(panic = "abort")) {
            return Ok(());
        }
        let Some(disagreement) = self.disagreement(job, error, read) else { return Ok(()) };
        let (kernel, units) = (&*job.lowered.kernel, Units::of(job));
        let mut environment = Interpreted::new(job, read, &mut self.copies);
        let run = &|machine: &mut Machine<'_>, environment: &mut Interpreted<'_>| run_all(&units, machine, environment);
        let mut machine = Machine::new(kernel);
        machine.trace = Some(Trace::new(kernel));
        let ending = run(&mut machine, &mut environment);
        let trace = machine.trace.take();
        if let Err(Failure::Undefined(why)) = &ending {
            report::warn_of_race(job, trace.as_ref().and_then(Trace::conflict));
            log::warn!("a launch of kernel `{}` differs from the host's, which it may: {why}", job.name());
            return Ok(());
        }

        let translation_agrees = match &disagreement {
            Disagreement::Values(differences) => differences.iter().any(|difference| {
                let interpreted = judge::interpreted(&environment, difference);
                ending.is_ok() && difference.leaf.are_same(interpreted, difference.expected)
            }),
            Disagreement::Panics(expected, _) => expected.is_some() == ending.is_err(),
        };
        let steps = u64::MAX - machine.steps;
        let trial = Trial { machine: &mut machine, run, ending, steps, accuracy: self.accuracy };
        let Some(disagreement) = trial.unexplained(&mut environment, disagreement) else { return Ok(()) };
        let writer = match &disagreement {
            Disagreement::Values(differences) => {
                report::writer(job, self.copies.mirrors[differences[0].argument].own, trace.as_ref(), &differences[0])
            }
            Disagreement::Panics(..) => None,
        };
        let whose = writer.map_or_else(|| "the launch".to_owned(), |id| format!("work-item {id:?}"));
        let culprit = if translation_agrees { Culprit::Device } else { Culprit::Translation { made_up: false } };
        Err(report::refusal(job, &disagreement, &whose, culprit))
    }

    fn disagreement(&mut self, job: &Job<'_>, error: Option<&Error>, read: Reader<'_>) -> Option<Disagreement> {
        if error.is_some() {
            expect_panic();
        }
        let everything = job.grid.size.map(|size| 0..size as u64);
        // SAFETY: the copies are whole, and are dropped after `None`.
        let expected = match unsafe { Native::start(job, &self.copies)?.run(&everything, Duration::MAX) }? {
            Ok(()) => None,
            Err(error) => Some(error.as_panic()?.clone()),
        };
        match (expected, error.and_then(Error::as_panic).cloned()) {
            (None, None) => {}
            // A device reports any one of a launch's panics, and leaves its outputs half written.
            (Some(_), Some(_)) => return None,
            (Some(panic), _) | (_, Some(panic)) if judge::is_overflow(&panic) => return None,
            (expected, found) => return Some(Disagreement::Panics(expected, found)),
        }
        let mut differences = Vec::new();
        for (argument, mirror) in self.copies.mirrors.iter().enumerate().filter(|(_, mirror)| mirror.mutable) {
            let found = &read_argument(job, argument, 0..mirror.size(), read)?;
            let mut comparison =
                Comparison { argument, expected: mirror.native(), found, differences: &mut differences };
            comparison.elements(&mirror.layout, 0..mirror.size());
        }
        // Most outputs of such a kernel differ a little, and the interpreter would take long to say why.
        let is_inexact = self.accuracy == Accuracy::Approximate || has_inexact_call(&job.lowered.kernel);
        differences.retain(|difference| {
            !(if is_inexact { judge::is_near(difference) } else { judge::is_within_powi(difference) })
        });
        (!differences.is_empty()).then_some(Disagreement::Values(differences))
    }
}

/// Interprets every unit, and gives the first panic. It stops at a race, which leaves the outputs unspecified.
fn run_all(units: &Units, machine: &mut Machine<'_>, environment: &mut Interpreted<'_>) -> Result<(), Failure> {
    let mut ending = Ok(());
    for unit in units.all() {
        match (machine.run(environment, &unit), &machine.trace) {
            (undefined @ Err(Failure::Undefined(_)), _) => return undefined,
            (_, Some(trace)) if trace.conflict().is_some() => {
                return Err(Failure::Undefined("it has a race".to_owned()));
            }
            (_, Some(trace)) if trace.bytes() > TRACE_BYTES => {
                return Err(Failure::Undefined("it is too large to search for races".to_owned()));
            }
            (result, _) => ending = ending.and(result),
        }
    }
    ending
}

fn has_inexact_call(kernel: &Kernel) -> bool {
    let mut found = false;
    ir::walk(&kernel.body, &mut |statement| {
        found |= matches!(statement.kind, Stmt::Let(_, Expr::Call(intrinsic, _)) if !intrinsic.is_exact());
        found |=
            matches!(statement.kind, Stmt::Let(_, Expr::Group(ir::GroupOp::Mma(factors), _)) if !factors.is_exact());
    });
    found
}

/// Why the host cannot be the oracle for this kernel, if it cannot.
fn obstacle(kernel: &Kernel) -> Option<&'static str> {
    let (mut prints, mut ordered) = (false, false);
    let (mut updates, mut results, mut used) = (HashMap::new(), Vec::new(), vec![false; kernel.values.len()]);
    ir::walk(&kernel.body, &mut |statement| {
        statement.kind.each_operand(|operand| {
            if let Operand::Value(value) = operand {
                used[value.index()] = true;
            }
        });
        match statement.kind {
            Stmt::Print(..) => prints = true,
            Stmt::Let(value, Expr::Atomic(op, address, ..)) => {
                results.push(value);
                let op = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
                ordered |= matches!(op, AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareExchange);
                ordered |= op != AtomicOp::Load && *updates.entry(address.memory).or_insert(op) != op;
            }
            _ => {}
        }
    });
    match () {
        () if prints => Some("the host would repeat what it prints"),
        () if ordered || results.iter().any(|result| used[result.index()]) => {
            Some("its result may depend on the order of its atomics")
        }
        () => None,
    }
}

/// Runs a launch on slices through the interpreter alone, without printing. The fuzzer needs no driver for this.
pub fn interpret(launch: Launch<'_>, grid: usize) -> Result<()> {
    let job = &Job::new(&launch, grid.into())?;
    let unfit = |reason: String| Error::Argument { kernel: job.name().to_owned(), reason };
    let mut copies =
        Copies::new(job, &|_, _| None, None).ok_or_else(|| unfit("they are not on the host".to_owned()))?;
    let mut environment = Interpreted::new(job, &|_, _| None, &mut copies);
    let ending = run_all(&Units::of(job), &mut Machine::new(&job.lowered.kernel), &mut environment);
    if let Err(Failure::Undefined(why)) = ending {
        return Err(unfit(format!("it cannot be interpreted: {why}")));
    }
    if let Some(panic) = report::panic_of(job, &ending) {
        return Err(panic.into());
    }
    for (argument, mirror) in job.arguments.iter().zip(&copies.mirrors).filter(|(argument, _)| argument.mutable) {
        let target = argument.host_pointer().ok_or_else(|| unfit("an output is not a slice".to_owned()))?;
        // SAFETY: the launch borrows these bytes mutably, and the IR leaves valid values, as it does on a device.
        unsafe { target.copy_from_nonoverlapping(mirror.interpreted().as_ptr(), mirror.size()) };
    }
    Ok(())
}
