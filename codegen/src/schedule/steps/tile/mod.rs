//! Thread coarsening: one thread runs a *tile* of work-items in step, with a *copy* of the code for each.
//!
//! ```text
//! for k in 0..n { s = s + a[k] * b[k * w + x] }   →   for k in 0..n { t = a[k]
//!                                                         s0 = s0 + t * b[k * w + x]
//!                                                         s1 = s1 + t * b[k * w + x + 1] }
//! ```
//!
//! `jam` merges the copies, `frame` finds the tile and looks after the edges, and `interior` simplifies tiles away from them.

mod frame;
pub(crate) mod interior;
pub(crate) mod jam;
pub(crate) mod obstacle;

use std::fmt;

use super::{Grouping, Transform};
use crate::schedule::IdWidth;
use crate::schedule::draft::Draft;

const MAX_SIDE: u32 = 64;

/// How many threads take turns at neighbouring work-items in a strided tile: a warp, whose accesses coalesce.
pub(crate) const STRIDE: u32 = 32;

/// The work-items that a thread runs in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// How many neighbours along x.
    pub adjacent: u32,
    /// How many such runs along x, each a warp's width apart. Only for [`Tiles`].
    pub strided: u32,
    /// How many neighbours along y.
    pub rows: u32,
}

impl Tile {
    /// One work-item.
    pub const ONE: Self = Self { adjacent: 1, strided: 1, rows: 1 };

    /// How many work-items it has in one row.
    pub fn columns(self) -> u32 {
        self.adjacent * self.strided
    }

    /// How many work-items it has.
    pub fn len(self) -> u32 {
        self.columns() * self.rows
    }

    /// Whether it has none, which no schedule allows.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// How many work-items along x are needed before any thread has a whole tile.
    pub fn span(self) -> u32 {
        self.columns() * self.interleaved()
    }

    /// How many threads have their tiles interleaved.
    pub(crate) fn interleaved(self) -> u32 {
        if self.strided > 1 { STRIDE } else { 1 }
    }

    /// Where the copy in this column is, counted from the first.
    pub(crate) fn x_offset(self, column: u32) -> u32 {
        column / self.adjacent * self.adjacent * STRIDE + column % self.adjacent
    }
}

/// One tile for each thread. Work-items outside whole tiles get a thread each, so that edges run in parallel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiles(pub Tile);

/// The grid is cut into one block for each thread, which loops over its tiles. This suits a CPU, whose compiler
/// vectorises such loops. Any number of threads is right, and none is padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blocks(pub Tile);

/// The [participle](super::Step::participle) of both steps.
pub const TILED: &str = "tiled";

impl Transform for Tiles {
    fn participle(&self) -> &'static str {
        TILED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Flat
    }

    fn threads(&self, [width, height, depth]: [usize; 3], _: [usize; 2]) -> Option<[usize; 3]> {
        let [columns, rows, interleaved] =
            [self.0.columns(), self.0.rows, self.0.interleaved()].map(|count| count.max(1) as usize);
        let span = columns * interleaved;
        Some([width / span * interleaved + width % span * rows, height / rows + height % rows * columns, depth])
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        check(draft, self.0)?;
        frame::bind(draft, self.0, |frame, out| frame.tiles(out));
        Ok(true)
    }
}

impl Transform for Blocks {
    fn participle(&self) -> &'static str {
        TILED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Blocks
    }

    fn threads(&self, [width, height, depth]: [usize; 3], block: [usize; 2]) -> Option<[usize; 3]> {
        let (columns, rows) = (self.0.columns() as usize, self.0.rows as usize);
        Some([width.div_ceil(block[0].max(columns)), height.div_ceil(block[1].max(rows)), depth])
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        check(draft, self.0)?;
        if self.0.strided > 1 {
            return Err("the tiles of a block have no stride".to_owned());
        }
        frame::bind(draft, self.0, |frame, out| frame.blocks(out));
        Ok(true)
    }
}

fn check(draft: &Draft, Tile { adjacent, strided, rows }: Tile) -> Result<(), String> {
    Err(match &draft.tiling_obstacle {
        Some(obstacle) => obstacle.clone(),
        None if draft.bound => "another step has dealt out its work-items".to_owned(),
        None if draft.binding.ids != IdWidth::Bits31 => "the grid has an axis longer than 2^31".to_owned(),
        None if rows > 1 && draft.kernel.rank == 1 => "the grid has no rows".to_owned(),
        None if [adjacent, strided, rows].iter().all(|side| (1..=MAX_SIDE).contains(side)) => return Ok(()),
        None => format!("the sides of a tile are from 1 to {MAX_SIDE}"),
    })
}

impl fmt::Display for Tiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} tiles", self.0.columns(), self.0.rows)?;
        if self.0.strided > 1 { write!(f, " in runs of {}", self.0.adjacent) } else { Ok(()) }
    }
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Tile::ONE => f.write_str("blocks of single work-items"),
            tile => write!(f, "blocks of {}", Tiles(tile)),
        }
    }
}
