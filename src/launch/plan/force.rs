//! Lets tests and benchmarks choose the variant that a launch runs.

use std::cell::Cell;

use oxcl_codegen::schedule::{Layout, Schedule, Tile};

/// What to run in place of the tuner's choice.
///
/// A group is the threads along x and y, or for [`Layout::Blocks`] the work-items of a block. A kernel or grid that
/// cannot be tiled runs the rest of the schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    /// The cost model's first choice.
    First,
    /// The tuner's choice, with each trial starting as soon as the last is over.
    TuneNow,
    /// This schedule and group, with the checks that the launch cannot prove.
    Exactly(Schedule, [usize; 2]),
    /// This schedule and group, with the checks that any launch could fail.
    Checked(Schedule, [usize; 2]),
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
/// If a schedule is malformed.
pub fn force<R>(what: Force, launches: impl FnOnce() -> R) -> R {
    struct Restore(Option<Force>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FORCED.set(self.0);
        }
    }
    if let Force::Exactly(schedule, _) | Force::Checked(schedule, _) = what {
        assert!(schedule.is_well_formed(), "{schedule:?} is malformed");
    }
    let _restore = Restore(FORCED.replace(Some(what)));
    launches()
}

/// The plain variant, and one of each kind that a cost model may choose, for a grid with this many axes.
pub fn every_variant(axes: usize) -> Vec<Force> {
    use Layout::{Blocks, Single, Tiles};
    // The layout, the tile's `[adjacent, strided, rows]`, the turns to unroll, and whether short loops are written out.
    let line = [
        (Single, [1, 1, 1], 8, false),
        (Single, [1, 1, 1], 1, true),
        (Blocks, [1, 1, 1], 1, false),
        (Blocks, [8, 1, 1], 1, true),
        (Tiles, [2, 1, 1], 4, true),
        (Tiles, [4, 1, 1], 4, false),
        (Tiles, [16, 1, 1], 1, false),
        (Tiles, [1, 4, 1], 2, false),
    ];
    let plane = [
        (Blocks, [8, 1, 4], 1, false),
        (Tiles, [1, 1, 8], 1, true),
        (Tiles, [4, 1, 4], 4, false),
        (Tiles, [4, 2, 2], 4, false),
    ];
    let kinds = line.into_iter().chain(plane.into_iter().filter(|_| axes > 1));
    let schedules = kinds.map(|(layout, [adjacent, strided, rows], unroll, fixed)| Schedule {
        layout,
        tile: Tile { adjacent, strided, rows },
        unroll,
        wide: layout != Blocks,
        fixed,
    });
    let group = if axes > 1 { [16, 8] } else { [64, 1] };
    [Schedule::PLAIN].into_iter().chain(schedules).map(|schedule| Force::Exactly(schedule, group)).collect()
}
