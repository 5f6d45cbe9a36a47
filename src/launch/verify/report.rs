//! What verification tells the user.

use std::sync::atomic::Ordering;

use oxcl_codegen::ir::interpret::{Conflict, Failure, Trace, TracedAccess};
use oxcl_codegen::ir::{self, Expr, Stmt};
use oxcl_codegen::race::{Race, Touch};
use oxcl_runtime::api::{Error, KernelPanic};

use super::difference::Difference;
use super::judge::Disagreement;
use crate::launch::job::Job;
use crate::launch::race;

/// What differs from rustc's function.
#[derive(Clone, Copy)]
pub(super) enum Culprit {
    /// The IR, on the launch's own data or on other data.
    Translation { made_up: bool },
    /// The device, though the IR does not.
    Device,
}

/// The panic that a device would report for the interpreter's.
pub(crate) fn panic_of(job: &Job<'_>, ending: &Result<(), Failure>) -> Option<KernelPanic> {
    let Err(Failure::Panic { site, work_item, words }) = ending else { return None };
    let site = &job.lowered.kernel.sites[*site];
    let (at, work_item) = (site.at, work_item.map(|id| id as usize));
    Some(KernelPanic::new(job.name(), at.file, at.line, at.column, work_item, site.message.render(words)))
}

/// The work-item that wrote the place of a difference, if that is known.
pub(super) fn writer(job: &Job<'_>, own: bool, trace: Option<&Trace<'_>>, difference: &Difference) -> Option<[u64; 3]> {
    let ([width, height, _], number) = (job.grid.size, difference.element);
    match own {
        true => Some([number % width, number / width % height, number / width / height].map(|id| id as u64)),
        false => trace?.writer(difference.argument, difference.offset),
    }
}

/// `whose` names the work-item of the first difference among values.
pub(super) fn refusal(job: &Job<'_>, disagreement: &Disagreement, whose: &str, culprit: Culprit) -> Error {
    let other = if let Culprit::Device = culprit { "on the device" } else { "in oxcl's translation" };
    let finding = match disagreement {
        Disagreement::Values(differences) => {
            let Difference { argument, element, path, leaf, expected, found, .. } = &differences[0];
            let (name, expected, found) = (job.parameter_name(*argument), leaf.show(*expected), leaf.show(*found));
            format!("after {whose}, `{name}[{element}]{path}` is {expected} in rustc's build but {found} {other}")
        }
        Disagreement::Panics(expected, found) => {
            let work_item = expected.iter().chain(found).next().map_or([0; 3], |panic| panic.work_item);
            let [expected, found] = [expected, found].map(|panic| match panic {
                Some(KernelPanic { file, line, column, message, .. }) => {
                    format!("panics at {file}:{line}:{column} with {message:?}")
                }
                None => "does not panic".to_owned(),
            });
            format!("work-item {work_item:?} {expected} in rustc's build but {found} {other}")
        }
    };
    let data = match culprit {
        Culprit::Translation { made_up: true } => " (on stand-ins for data that could not be copied)",
        _ => "",
    };
    let cause = match culprit {
        Culprit::Translation { .. } => {
            "The likely cause is an unmarked item, such as a method or impl that hides another of the same name: mark \
             it `#[device]`. If everything is marked, this is a fault in oxcl; please report it"
        }
        Culprit::Device => {
            "oxcl's translation agrees with rustc, so the likely cause is a fault in the driver or in oxcl's \
             optimiser; please report it"
        }
    };
    let (file, line, column) = job.definition.declaration.position;
    let reason = format!("{file}:{line}:{column}: verification found that {finding}{data}. {cause}");
    Error::Refused { kernel: job.name().to_owned(), reason }
}

/// Warns of a race that a run has shown, unless it is on a flag, or atomics may order its accesses.
pub(super) fn warn_of_race(job: &Job<'_>, conflict: Option<&Conflict>) {
    let Some(Conflict { memory, accesses, harmless: false }) = conflict else { return };
    let mut synchronises = false;
    ir::walk(&job.lowered.kernel.body, &mut |statement| {
        synchronises |= matches!(statement.kind, Stmt::Let(_, Expr::Atomic(.., order)) if order != Ordering::Relaxed);
    });
    if !synchronises {
        let accesses =
            accesses.map(|TracedAccess { work_item, writes, at }| Touch { at, writes, work_item: Some(work_item) });
        race::warn_once(job, &Race { name: memory.clone(), element: None, accesses, doubt: None });
    }
}
