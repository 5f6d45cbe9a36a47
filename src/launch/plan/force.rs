//! Lets tests and benchmarks choose the variant that a launch runs.

use std::cell::Cell;

use oxcl_codegen::schedule::Schedule;
use oxcl_codegen::schedule::steps::{
    Blocks, Cooperate, Deal, Gather, Shape, Specialise, Stage, StageFlat, StageNest, StageStructs, Tile, Widen,
};

/// What to run in place of the tuner's choice. A step that does not apply to a kernel or a grid is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    /// The cost model's first choice.
    First,
    /// The cost model's choice with this number, from 0, or its last if it has fewer.
    Candidate(usize),
    /// The tuner's choice, with each trial starting as soon as the last is over.
    TuneNow,
    /// This schedule, with the checks that the launch cannot prove.
    Exactly(Schedule),
    /// This schedule, with the checks that any launch could fail.
    Checked(Schedule),
}

thread_local! {
    static FORCED: Cell<Option<Force>> = const { Cell::new(None) };
}

pub(super) fn current() -> Option<Force> {
    FORCED.get()
}

/// Applies `what` to the launches that this thread makes inside `launches`.
///
/// # Panics
///
/// If a schedule's group is empty.
pub fn force<R>(what: Force, launches: impl FnOnce() -> R) -> R {
    struct Restore(Option<Force>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FORCED.set(self.0);
        }
    }
    if let Force::Exactly(schedule) | Force::Checked(schedule) = what {
        assert!(!schedule.group.contains(&0), "{schedule:?} has an empty group");
    }
    let _restore = Restore(FORCED.replace(Some(what)));
    launches()
}

/// The plain variant, and one of each kind that a cost model may choose, for a grid with this many axes.
pub fn every_variant(axes: usize) -> Vec<Force> {
    let plain = Schedule::plain(if axes > 1 { [16, 8] } else { [64, 1] });
    let tiles = |adjacent, strided, rows| plain.tiled(Tile { adjacent, strided, rows }).with(Widen);
    let blocks = |adjacent, rows| plain.with(Blocks(Tile { adjacent, strided: 1, rows }));
    let line = [
        plain,
        tiles(1, 1, 1).unrolled(8),
        tiles(1, 1, 1).with(Specialise),
        blocks(1, 1),
        blocks(8, 1).with(Specialise),
        tiles(2, 1, 1).unrolled(4).with(Specialise),
        tiles(4, 1, 1).unrolled(4),
        tiles(16, 1, 1),
        tiles(1, 4, 1).unrolled(2),
    ];
    let plane = [blocks(8, 4), tiles(1, 1, 8).with(Specialise), tiles(4, 1, 4).unrolled(4), tiles(4, 2, 2).unrolled(4)];
    let shape = Shape { lanes: [4, 2, 1], tile: [4, 2, 1], slab: 4, unroll: 4 };
    let staged = if axes > 1 { shape } else { Shape { lanes: [8, 1, 1], tile: [2, 1, 1], ..shape } };
    let nest = Shape { lanes: [2, 4, 1], ..shape };
    let row = Schedule::plain([8, 1]).with(Widen);
    let gather = Gather { groups: 3, bins: 64, copies: 2 };
    let groups = [row.with(Stage(staged)), row.with(StageNest(nest)), tiles(4, 1, 1).with(gather)];
    let flat = (axes == 1).then(|| row.with(StageFlat(Shape { tile: [1, 2, 1], ..shape })));
    line.into_iter()
        .chain(plane.into_iter().filter(|_| axes > 1))
        .chain(groups)
        .chain(flat)
        .map(Force::Exactly)
        .collect()
}

/// One small variant of each kind in which a group's threads serve its work-items' own loops and structs.
pub fn cooperative_variants(axes: usize) -> Vec<Force> {
    let step = Cooperate {
        items: 4,
        deal: Deal::Rows(16),
        depth: 2,
        regroup: true,
        keep: false,
        prefetch: true,
        parts: 1,
        alone: 0,
    };
    let shared = [
        step,
        Cooperate { items: 2, depth: 1, keep: true, ..step },
        Cooperate { deal: Deal::Columns, prefetch: false, ..step },
        Cooperate { items: 8, deal: Deal::Packed, depth: 1, alone: 4, ..step },
        Cooperate { items: 2, depth: 1, parts: 3, ..step },
    ];
    let structs = Schedule::plain(if axes > 1 { [8, 4] } else { [32, 1] }).with(StageStructs { inputs: true });
    let shared = shared.map(|step| Schedule { group: [32, 1], ..Schedule::AS_WRITTEN }.with(step));
    shared.into_iter().chain([structs]).map(Force::Exactly).collect()
}
