//! The choices that make one variant of a kernel.

pub(crate) mod frame;
pub(crate) mod interior;
pub(crate) mod jam;
pub(crate) mod obstacle;

use std::fmt;

/// How many threads take turns at neighbouring work-items in a strided tile: a warp, whose accesses coalesce.
pub(crate) const STRIDE: u32 = 32;

/// How work-items are dealt to threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// One work-item for each thread.
    #[default]
    Single,
    /// One tile for each thread. Work-items outside whole tiles get a thread each, so that edges run in parallel.
    Tiles,
    /// The grid is cut into one block for each thread, which loops over its tiles. This suits a CPU, whose compiler
    /// vectorises such loops; any number of threads is right, and none is padding.
    Blocks,
}

/// The work-items that a thread runs in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// How many neighbours along x.
    pub adjacent: u32,
    /// How many such runs along x, each a warp's width apart. Only for [`Layout::Tiles`].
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

/// One way to run a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// How work-items are dealt to threads.
    pub layout: Layout,
    /// What a thread runs in step.
    pub tile: Tile,
    /// How many turns of an innermost loop issue their loads together, or run ahead: a power of two.
    pub unroll: u32,
    /// Whether neighbouring accesses become one.
    pub wide: bool,
    /// Whether the inputs that bound short loops become constants, so that those loops can be written out.
    pub fixed: bool,
}

impl Schedule {
    /// The kernel as it was written.
    pub const PLAIN: Self = Self { layout: Layout::Single, tile: Tile::ONE, unroll: 1, wide: false, fixed: false };

    /// Whether its tile is one that its layout can have, and of a sane size.
    pub fn is_well_formed(&self) -> bool {
        let Tile { adjacent, strided, rows } = self.tile;
        let suits = match self.layout {
            Layout::Single => self.tile == Tile::ONE,
            Layout::Tiles => true,
            Layout::Blocks => strided == 1,
        };
        suits && [adjacent, strided, rows].iter().all(|size| (1..=64).contains(size)) && self.unroll.is_power_of_two()
    }

    /// The same with a thread for each work-item.
    pub fn untiled(self) -> Self {
        Self { layout: Layout::Single, tile: Tile::ONE, ..self }
    }

    /// The same without rows, if a grid of this rank has none.
    pub fn flattened(self, rank: u8) -> Self {
        Self { tile: Tile { rows: if rank > 1 { self.tile.rows } else { 1 }, ..self.tile }, ..self }
    }

    /// Whether it can run a grid of this size. Tiles number their work-items in 32 bits.
    pub fn fits(&self, grid: [usize; 3]) -> bool {
        self.layout == Layout::Single || grid.iter().all(|&size| size <= 1 << 31)
    }

    /// How many threads run this many work-items. More may be launched along x and y, but not along z.
    /// For [`Layout::Blocks`] it is the most that have any work.
    pub fn threads(&self, [width, height, depth]: [usize; 3]) -> [usize; 3] {
        let [columns, rows, interleaved] =
            [self.tile.columns(), self.tile.rows, self.tile.interleaved()].map(|count| count as usize);
        match self.layout {
            Layout::Single => [width, height, depth],
            Layout::Blocks => [width.div_ceil(columns), height.div_ceil(rows), depth],
            Layout::Tiles => {
                let span = columns * interleaved;
                [width / span * interleaved + width % span * rows, height / rows + height % rows * columns, depth]
            }
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (columns, rows) = (self.tile.columns(), self.tile.rows);
        match self.layout {
            Layout::Single => f.write_str("untiled")?,
            Layout::Tiles => write!(f, "{columns}x{rows} tiles")?,
            Layout::Blocks if self.tile == Tile::ONE => f.write_str("blocks of single work-items")?,
            Layout::Blocks => write!(f, "blocks of {columns}x{rows} tiles")?,
        }
        if self.tile.strided > 1 {
            write!(f, " in runs of {}", self.tile.adjacent)?;
        }
        if self.unroll > 1 {
            write!(f, ", unrolled by {}", self.unroll)?;
        }
        if self.fixed {
            f.write_str(", short loops written out")?;
        }
        if self.wide { f.write_str(", wide") } else { Ok(()) }
    }
}
