//! Binds a tiled kernel: the code around the tile, which finds a thread's work-items and looks after the edges.

use BinaryOp::{Add, And, Div, Mul, Or, Rem, Sub};
use rustc_hash::FxHashSet;

use super::Tile;
use super::interior::Interior;
use super::jam::jam;
use crate::analysis::varying::Votes;
use crate::ir::*;
use crate::schedule::draft::{Aliases, Draft};

const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// Replaces the kernel's body by what `write` writes around it.
pub(super) fn bind(draft: &mut Draft, tile: Tile, write: fn(&mut Frame, &mut Builder)) {
    draft.structure_exits();
    let Draft { kernel, assumptions, binding, votes, aliases, hot, .. } = draft;
    let interior = assumptions.launch.filter(|_| tile != Tile::ONE).and_then(|launch| Interior::of(kernel, launch));
    kernel.body = kernel.build(|out| {
        let axes = [0, 1, 2].map(|axis| Axis::new(out, axis, binding.split));
        let (body, hot) = (std::mem::take(&mut out.kernel.body), hot.insert(FxHashSet::default()));
        write(&mut Frame { body, tile, axes, interior, votes, aliases, hot }, out);
    });
    draft.bound = true;
}

fn number(value: u32) -> Operand {
    Const::int(Scalar::U32, value.into()).into()
}

/// One axis of the launch, in `U32`s. Beyond the kernel's rank it has one work-item.
#[derive(Clone, Copy)]
struct Axis {
    start: Operand,
    extent: Operand,
    thread: Operand,
    threads: Operand,
}

impl Axis {
    fn new(out: &mut Builder, axis: u8, split: bool) -> Self {
        if axis >= out.kernel.rank {
            return Self { start: number(0), extent: number(1), thread: number(0), threads: number(1) };
        }
        let mut input = |source, name: &str| {
            let name = format!("{name}_{}", AXIS_NAMES[usize::from(axis)]);
            let input = out.kernel.input(source, Scalar::U32.into(), &name);
            out.value(Scalar::U32, Expr::Input(input))
        };
        let (start, end) = match split {
            true => (input(InputSource::GridStart(axis), "start"), input(InputSource::GridEnd(axis), "end")),
            false => (number(0), input(InputSource::GridSize(axis), "grid")),
        };
        Self {
            start,
            extent: out.binary(Sub, end, start),
            thread: out.value(Scalar::U32, Expr::Thread(GridQuery::GlobalId, axis)),
            threads: out.value(Scalar::U32, Expr::Thread(GridQuery::GlobalSize, axis)),
        }
    }
}

/// A thread's block along one axis.
struct Portion {
    /// Its whole tiles, by number.
    tiles: [Operand; 2],
    /// Its first work-item, the first that is in no whole tile, and the one after its last.
    items: [Operand; 3],
}

impl Portion {
    fn new(out: &mut Builder, axis: Axis, tile: u32) -> Self {
        let all = divide_up(out, axis.extent, number(tile));
        let each = divide_up(out, all, axis.threads);
        let first = out.binary(Mul, axis.thread, each);
        let last = out.binary(Add, first, each);
        let whole = out.with_number(Div, axis.extent, tile);
        let stop = out.min(last, whole);
        let items = [first, stop, last].map(|tiles| {
            let items = out.with_number(Mul, tiles, tile);
            out.min(items, axis.extent)
        });
        let rest = out.value(Scalar::U32, Expr::Call(Intrinsic::Max, vec![items[0], items[1]]));
        Self { tiles: [first, stop], items: [items[0], rest, items[2]] }
    }
}

fn divide_up(out: &mut Builder, dividend: Operand, divisor: Operand) -> Operand {
    let slack = out.with_number(Sub, divisor, 1);
    let padded = out.binary(Add, dividend, slack);
    out.binary(Div, padded, divisor)
}

fn multiply_add(out: &mut Builder, left: Operand, right: Operand, addend: Operand) -> Operand {
    let product = out.binary(Mul, left, right);
    out.binary(Add, product, addend)
}

/// Writes `for counter in start..end`, or just the body along an axis that the grid lacks.
fn each(out: &mut Builder, axis: u8, range: [Operand; 2], write: impl FnOnce(&mut Builder, Operand)) {
    if axis >= out.kernel.rank {
        return write(out, number(0));
    }
    repeat(out, &format!("at_{}", AXIS_NAMES[usize::from(axis)]), range, None, write);
}

fn repeat(
    out: &mut Builder,
    name: &str,
    [start, end]: [Operand; 2],
    unroll: Option<u32>,
    write: impl FnOnce(&mut Builder, Operand),
) {
    let counter = out.kernel.values.add(ValueInfo { ty: Scalar::U32.into(), name: Some(name.to_owned()) });
    let (label, body) = (out.label(), out.nested(|out| write(out, counter.into())));
    out.push(Stmt::For(ForLoop { label, counter, start, end, walk: Walk::Up, unroll, body }));
}

pub(super) struct Frame<'a> {
    body: Block,
    tile: Tile,
    axes: [Axis; 3],
    interior: Option<Interior>,
    votes: &'a Votes,
    aliases: &'a mut Aliases,
    hot: &'a mut FxHashSet<StmtId>,
}

impl Frame<'_> {
    /// The ids of the work-item that is this far from the start of the launch.
    fn ids(&self, out: &mut Builder, x: Operand, y: Operand) -> Vec<Operand> {
        let places = [x, y, self.axes[2].thread].into_iter().zip(self.axes).take(out.kernel.rank.into());
        let id = |(place, axis): (Operand, Axis)| {
            let id = out.binary(Add, axis.start, place);
            out.cast(id, Scalar::U64)
        };
        places.map(id).collect()
    }

    /// Runs the work-item at this place.
    fn run_one(&mut self, out: &mut Builder, x: Operand, y: Operand) {
        let ids = self.ids(out, x, y);
        jam(out, &self.body, Tile::ONE, &ids, self.votes, self.aliases);
    }

    /// Runs the tile that starts at this place. One that touches an edge runs its work-items in turn.
    fn run_tile(&mut self, out: &mut Builder, x: Operand, y: Operand) {
        let (tile, ids, votes, interior) = (self.tile, self.ids(out, x, y), self.votes, &self.interior);
        let inside = interior.as_ref().map(|Interior { test, inside, .. }| {
            jam(out, test, tile, &ids, votes, self.aliases).combined(out, And, *inside)
        });
        let body = interior.as_ref().map_or(&self.body, |interior| &interior.body);
        let in_step = out.nested(|out| _ = jam(out, body, tile, &ids, votes, self.aliases));
        walk(&in_step, &mut |statement| self.hot.extend(statement.kind.is_loop().then_some(statement.id)));
        let Some(inside) = inside else { return out.block.extend(in_step) };
        let in_turn = out.nested(|out| {
            repeat(out, "copy", [number(0), number(tile.len())], Some(1), |out, copy| {
                let (row, column) =
                    (out.with_number(Div, copy, tile.columns()), out.with_number(Rem, copy, tile.columns()));
                let (run, within) =
                    (out.with_number(Div, column, tile.adjacent), out.with_number(Rem, column, tile.adjacent));
                let offset = multiply_add(out, run, number(tile.x_offset(tile.adjacent)), within);
                let (x, y) = (out.binary(Add, x, offset), out.binary(Add, y, row));
                self.run_one(out, x, y);
            });
        });
        out.push(Stmt::If(inside, in_step, in_turn));
    }

    /// The first threads along x and y run whole tiles. Those to their right run the leftover columns, and those below
    /// them the leftover rows, one work-item each.
    pub fn tiles(&mut self, out: &mut Builder) {
        let (tile, [across, down, _]) = (self.tile, self.axes);
        let (columns, rows, interleaved) = (tile.columns(), tile.rows, tile.interleaved());
        let spans = out.with_number(Div, across.extent, columns * interleaved);
        let whole_across = out.with_number(Mul, spans, interleaved);
        let whole_down = out.with_number(Div, down.extent, rows);
        let (left, above) = (out.less(across.thread, whole_across), out.less(down.thread, whole_down));
        let top = out.with_number(Mul, down.thread, rows);
        let whole = out.nested(|out| {
            let (span, lane) =
                (out.with_number(Div, across.thread, interleaved), out.with_number(Rem, across.thread, interleaved));
            let within = out.with_number(Mul, lane, tile.adjacent);
            let x = multiply_add(out, span, number(columns * interleaved), within);
            self.run_tile(out, x, top);
        });
        let edge = out.nested(|out| {
            let spare = out.binary(Sub, across.thread, whole_across);
            let (column, row) = (out.with_number(Div, spare, rows), out.with_number(Rem, spare, rows));
            let mut x = multiply_add(out, whole_across, number(columns), column);
            let mut y = out.binary(Add, top, row);
            let mut wanted = above;
            if rows > 1 {
                let spare = out.binary(Sub, down.thread, whole_down);
                let (row, part) = (out.with_number(Div, spare, columns), out.with_number(Rem, spare, columns));
                let part_width = divide_up(out, across.extent, number(columns));
                let below_x = multiply_add(out, part, part_width, across.thread);
                let below_y = multiply_add(out, whole_down, number(rows), row);
                let in_part = out.less(across.thread, part_width);
                (x, y) = (out.select(above, x, below_x), out.select(above, y, below_y));
                wanted = out.binary(Or, above, in_part);
            }
            let conditions = [wanted, out.less(x, across.extent), out.less(y, down.extent)];
            let inside = out.combine(And, &conditions);
            let single = out.nested(|out| self.run_one(out, x, y));
            out.push(Stmt::If(inside, single, Block::new()));
        });
        let is_whole = out.binary(And, left, above);
        out.push(Stmt::If(is_whole, whole, edge));
    }

    /// Each thread loops over the whole tiles of its block, then over the work-items that are left.
    pub fn blocks(&mut self, out: &mut Builder) {
        let tile = self.tile;
        let across = Portion::new(out, self.axes[0], tile.adjacent);
        let down = Portion::new(out, self.axes[1], tile.rows);
        each(out, 1, down.tiles, |out, row| {
            each(out, 0, across.tiles, |out, column| {
                let (x, y) = (out.with_number(Mul, column, tile.adjacent), out.with_number(Mul, row, tile.rows));
                self.run_tile(out, x, y);
            });
        });
        if tile == Tile::ONE {
            return;
        }
        each(out, 1, [down.items[0], down.items[2]], |out, y| {
            let beside_tiles = out.less(y, down.items[1]);
            let start = out.select(beside_tiles, across.items[1], across.items[0]);
            each(out, 0, [start, across.items[2]], |out, x| self.run_one(out, x, y));
        });
    }
}
