//! Every schedule against the interpreter's run of the kernel as it was written.

mod cooperate;
mod gains;
mod gathering;
mod gpus;
mod staging;
mod structs;
mod tiling;

use super::steps::{Specialise, Widen};
use super::*;
use crate::analysis::launch::Assumption;
use crate::compile;
use crate::ir::interpret::{Failure, Launch};
use crate::ir::*;
use crate::random::{self, Case, Rng};

fn plain() -> Schedule {
    Schedule::plain([4, 2])
}

fn tiles(adjacent: u32, strided: u32, rows: u32) -> Schedule {
    plain().with(Tiles(Tile { adjacent, strided, rows })).with(Widen)
}

impl Numbers for Launch {
    fn is_part(&self) -> bool {
        self.part.is_some()
    }

    fn input(&self, source: InputSource) -> u64 {
        let [start, end] = self.part.unwrap_or([[0; 3], self.grid]);
        match source {
            InputSource::Field { argument, stored, .. } => self.arguments[argument].read(stored.scalar)[0].bits,
            InputSource::Len(argument) => self.arguments[argument].len,
            InputSource::GridSize(axis) => self.grid[usize::from(axis)],
            InputSource::GridStart(axis) => start[usize::from(axis)],
            InputSource::GridEnd(axis) => end[usize::from(axis)],
            InputSource::ImageSize(..) => unreachable!("no test has an image"),
        }
    }
}

/// The variant of a kernel for a launch. Every step must apply.
fn scheduled(kernel: &Kernel, schedule: Schedule, launch: &Launch, device: &DeviceSpec) -> (Kernel, Geometry) {
    let prepared = compile::prepare(kernel, device).kernel;
    let recipe = Recipe::new(&prepared, &schedule, launch, device);
    apply(&prepared, &recipe, &Assumptions::new(Some(launch)), device).unwrap()
}

/// What the work-items of a box do with no help from this module.
fn run_plainly(kernel: &Kernel, launch: &Launch, [start, end]: [[u64; 3]; 2]) -> (Launch, Option<Failure>) {
    let mut bound = kernel.clone();
    bind_grid(&mut bound, Binding { split: true, ..Binding::default() });
    let threads = Some([0, 1, 2].map(|axis| end[axis] - start[axis]));
    let mut after = Launch { threads, part: Some([start, end]), ..launch.clone() };
    let failure = after.run(&bound).err();
    (after, failure)
}

/// Checks the variant for a launch, with `padding` threads too many along x and y. Returns it, and whether it panicked.
fn check(kernel: &Kernel, schedule: Schedule, launch: &Launch, padding: u64) -> (Kernel, bool) {
    let (variant, geometry) = scheduled(kernel, schedule, launch, &DeviceSpec::GENERIC);
    let mut threads = geometry.steps.threads(launch.extent(), schedule.group).map(|count| count as u64);
    for count in threads.iter_mut().take(usize::from(kernel.rank.min(2))) {
        *count = if schedule.steps.grouping() == Grouping::Blocks { 1 + padding } else { *count + padding };
    }
    let panicked = assert_agrees(kernel, &variant, schedule, launch, threads);
    (variant, panicked)
}

/// The variant must leave the same bytes, or report a panic exactly as that work-item alone would. Says whether it panicked.
fn assert_agrees(kernel: &Kernel, variant: &Kernel, schedule: Schedule, launch: &Launch, threads: [u64; 3]) -> bool {
    let (expected, expected_failure) = run_plainly(kernel, launch, launch.part.unwrap_or([[0; 3], launch.grid]));
    let mut found = Launch { threads: Some(threads), ..launch.clone() };
    let failure = found.run(variant).err();
    let agrees = match (&expected_failure, &failure) {
        (None, None) => found.arguments == expected.arguments,
        (Some(Failure::Panic { .. }), Some(Failure::Panic { work_item, .. })) => {
            run_plainly(kernel, launch, [*work_item, work_item.map(|id| id + 1)]).1 == failure
        }
        _ => false,
    };
    let (grid, part) = (launch.grid, launch.part);
    assert!(agrees, "{schedule} on {grid:?} {part:?}: {failure:?}, not {expected_failure:?}\n{kernel}\n{variant}");
    failure.is_some()
}

/// The same for a schedule whose threads cooperate, which must not race or part at a barrier either. Gives why it was
/// refused, if it was.
fn check_group(kernel: &Kernel, schedule: Schedule, launch: &Launch, assumes: bool) -> Result<(Kernel, bool), String> {
    let device = DeviceSpec::GENERIC;
    let recipe = Recipe::new(kernel, &schedule, launch, &device);
    let assumptions = Assumptions::new(assumes.then_some(launch as &dyn Numbers));
    let (variant, geometry) = apply(kernel, &recipe, &assumptions, &device).map_err(|(_, reason)| reason)?;
    let threads = geometry.threads(launch.extent(), schedule.group, usize::MAX, 0, &device).unwrap().global;
    let threads = threads.map(|count| count as u64);
    let panicked = assert_agrees(kernel, &variant, schedule, launch, threads);
    let conflict = Launch { threads: Some(threads), ..launch.clone() }.trace(&variant).1.filter(|_| !panicked);
    let uniformity = crate::analysis::varying::check_uniformity(&variant);
    assert!(conflict.is_none() && uniformity.is_ok(), "{schedule}: {conflict:?}, {uniformity:?}\n{variant}");
    Ok((variant, panicked))
}
