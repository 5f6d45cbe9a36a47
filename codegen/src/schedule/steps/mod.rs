//! The steps that a schedule may take. A new one is a file that implements `Transform`, and a line of `steps!`.

pub(crate) mod cooperate;
pub(crate) mod gather;
pub(crate) mod share;
pub(crate) mod specialise;
pub(crate) mod speculate;
pub(crate) mod stage;
pub(crate) mod structs;
pub(crate) mod tile;
pub(crate) mod unroll;
pub(crate) mod widen;

use std::fmt;

pub use self::cooperate::Deal;
pub use self::stage::Shape;
pub use self::tile::{TILED, Tile};
use super::draft::Draft;

/// What a step does. Its `Display` describes it for `explain()`, and is empty if it goes without saying.
pub(crate) trait Transform: fmt::Display {
    /// The word for a kernel that has taken it, as in "not *tiled*: the reason".
    fn participle(&self) -> &'static str;

    /// What it asks of the hardware's groups.
    fn grouping(&self) -> Grouping {
        Grouping::Any
    }

    /// How many threads run this many work-items, if it is the step that binds the grid. Padding is added later.
    /// After another such step, the work-items are that one's threads.
    fn threads(&self, _extent: [usize; 3], _group: [usize; 2]) -> Option<[usize; 3]> {
        None
    }

    /// Takes the step, and says whether it found anything to do. Every work-item must keep its bits and its panic.
    ///
    /// An error says why it does not apply. The draft is then dropped, and the schedule applied again without this step.
    fn apply(&self, draft: &mut Draft) -> Result<bool, String>;
}

/// What a step asks of the hardware's groups. Of several, the last in this order holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    /// Any group will do, and any axis may be padded.
    Any,
    /// Any group that is one thread deep will do.
    Flat,
    /// Each thread is a group, and the schedule's group is the block of work-items that it runs.
    Blocks,
    /// Its threads cooperate, so the code is written for exactly the schedule's group, and every thread of it runs.
    Whole,
}

macro_rules! steps {
    ($($module:ident::$step:ident,)*) => {
        $(pub use $module::$step;)*

        /// One step of a schedule. Steps run in the order of these variants.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Step { $($step($step),)* }

        $(impl From<$step> for Step {
            fn from(step: $step) -> Self {
                Self::$step(step)
            }
        })*

        impl Step {
            pub(crate) fn transform(&self) -> &dyn Transform {
                match self { $(Self::$step(step) => step,)* }
            }

            fn order(self) -> usize {
                enum Order { $($step,)* }
                match self { $(Self::$step(_) => Order::$step as usize,)* }
            }
        }
    };
}

steps! {
    // On the code of one work-item.
    specialise::Specialise,
    speculate::Speculate,
    // Which thread runs which work-items. Without one of these, each has its own.
    tile::Tiles,
    tile::Blocks,
    stage::Stage,
    stage::StageFlat,
    stage::StageNest,
    cooperate::Cooperate,
    structs::StageStructs,
    // On the code of one thread.
    unroll::Unroll,
    share::Share,
    widen::Widen,
    // Runs the threads of all the above in fewer.
    gather::Gather,
}

impl Step {
    /// The word for a kernel that has taken it, such as "tiled".
    pub fn participle(&self) -> &'static str {
        self.transform().participle()
    }

    /// Whether it decides which thread runs which work-items.
    pub fn binds(&self) -> bool {
        self.transform().threads([1; 3], [1; 2]).is_some()
    }
}

const MAX_STEPS: usize = 10;

/// A short list of steps, in the order in which they run. Each launch copies and compares one, so it has no heap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Steps([Option<Step>; MAX_STEPS]);

impl Steps {
    /// The empty list.
    pub const NONE: Self = Self([None; MAX_STEPS]);

    /// Its steps.
    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().map_while(Option::as_ref)
    }

    /// The same with another step, after any of its kind.
    ///
    /// # Panics
    ///
    /// If the list is full.
    pub fn with(mut self, step: Step) -> Self {
        assert!(self.0[MAX_STEPS - 1].is_none(), "a schedule has at most {MAX_STEPS} steps");
        let place = self.iter().take_while(|earlier| earlier.order() <= step.order()).count();
        self.0[place..].rotate_right(1);
        self.0[place] = Some(step);
        self
    }

    /// Those that pass `keep`.
    pub fn filtered(&self, keep: impl Fn(&Step) -> bool) -> Self {
        self.iter().copied().filter(keep).fold(Self::NONE, Self::with)
    }

    /// What they ask of the hardware's groups.
    pub fn grouping(&self) -> Grouping {
        self.iter().map(|step| step.transform().grouping()).max().unwrap_or(Grouping::Any)
    }

    /// Whether one of them decides which thread runs which work-items.
    pub fn binds(&self) -> bool {
        self.iter().any(Step::binds)
    }

    /// How many threads run this many work-items, before padding.
    pub fn threads(&self, extent: [usize; 3], group: [usize; 2]) -> [usize; 3] {
        self.iter().fold(extent, |wanted, step| step.transform().threads(wanted, group).unwrap_or(wanted))
    }

    /// The work-items that a thread runs in step, if a step deals out tiles.
    pub fn tile(&self) -> Option<Tile> {
        self.iter().find_map(|step| match *step {
            Step::Tiles(Tiles(tile)) | Step::Blocks(Blocks(tile)) => Some(tile),
            _ => None,
        })
    }
}

impl fmt::Debug for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (binding, others): (Vec<&Step>, Vec<&Step>) = self.iter().partition(|step| step.binds());
        let untiled = binding.is_empty().then(|| "untiled".to_owned());
        let described = binding.into_iter().chain(others).map(|step| step.transform().to_string());
        f.write_str(
            &untiled.into_iter().chain(described).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", "),
        )
    }
}
