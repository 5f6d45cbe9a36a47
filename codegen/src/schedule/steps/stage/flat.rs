//! Stages a grid of one axis that the kernel splits into rows and columns itself.
//!
//! ```text
//! let (row, column) = (i / n, i % n);      if y * n + x < grid {
//! ..                                           let (i, row, column) = (y * n + x, y, x); ..
//!                                          }
//! ```
//!
//! The result is staged like any grid of two axes, and its guard is lifted like any other. The hard case is that threads
//! are counted without knowing `n`. A block fits the grid, so rounding up at most doubles the blocks along each side: four
//! times the least number of groups are launched, and those that are left over end at once.

use std::fmt;

use BinaryOp::{Add, Div, Mul, Rem};

use super::block::{Crew, RUN, number};
use super::quotients::{Divisor, Origins};
use super::{STAGED, Shape, stage};
use crate::analysis::launch::Assumption;
use crate::ir::*;
use crate::schedule::draft::Draft;
use crate::schedule::steps::{Grouping, Transform};

/// The longest row, which keeps every id that a block may have within 32 bits.
const MAX_COLUMNS: u64 = 1 << 30;

/// As [`Stage`](super::Stage), where the sides of the shape are the remainder and the quotient of the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StageFlat(pub Shape);

/// What a kernel with one axis first divides its id by.
pub(crate) fn row_length(kernel: &Kernel) -> Option<Divisor> {
    let (mut origins, mut first) = (Origins::default(), None);
    walk(&kernel.body, &mut |statement| first = first.or(origins.division(kernel, &statement.kind)));
    first.filter(|_| kernel.rank == 1).map(|(_, divisor)| divisor)
}

/// The most rows that a block may have in a launch of this many work-items, as far as an assumption can tell.
pub(crate) fn certain_rows(work_items: u64, columns: u64) -> u64 {
    if (1..=MAX_COLUMNS).contains(&columns) { work_items / columns.next_power_of_two() } else { 0 }
}

/// Gives a structured kernel a second axis, for launches in which its [`row_length`] is at most [`MAX_COLUMNS`].
pub(crate) fn unflatten(kernel: &mut Kernel, divisor: Divisor) {
    kernel.rank = 2;
    kernel.body = kernel.build(|out| {
        let body = std::mem::take(&mut out.kernel.body);
        let [x, y] = [0, 1].map(|axis| out.value(Scalar::U64, Expr::Grid(GridQuery::GlobalId, axis)));
        let (id, mut origins) = (flat_id(out, divisor, [x, y]), Origins::default());
        let mut split = |out: &mut Builder, mut statement: Statement| {
            let is_split = origins.division(out.kernel, &statement.kind) == Some((0, divisor));
            if let Stmt::Let(value, expr) = &mut statement.kind {
                let scalar = out.kernel.values[*value].ty.scalar;
                match *expr {
                    Expr::Grid(GridQuery::GlobalId, 0) => *expr = Expr::Copy(out.cast(id, scalar)),
                    Expr::Binary(op, ..) if is_split => {
                        *expr = Expr::Copy(out.cast(if op == Div { y } else { x }, scalar))
                    }
                    _ => {}
                }
            }
            out.keep(statement);
        };
        let (body, size) = (out.rewritten(&mut split, body), work_items(out));
        let size = out.cast(size, Scalar::U64);
        let inside = out.less(id, size);
        out.push(Stmt::If(inside, body, Block::new()));
    });
}

/// The length of a row, as a `U32`.
fn columns(out: &mut Builder, divisor: Divisor) -> Operand {
    let source = match divisor {
        Ok(source) => source,
        Err(constant) => return number(constant as u32),
    };
    let widest = out.kernel.inputs.iter().filter(|(_, input)| input.source == source);
    let (input, ty) =
        widest.map(|(input, info)| (input, info.ty)).max_by_key(|(_, ty)| ty.bytes()).expect("it divides");
    let input = out.value(ty, Expr::Input(input));
    out.cast(input, Scalar::U32)
}

fn work_items(out: &mut Builder) -> Operand {
    let input = out.kernel.input(InputSource::GridSize(0), Scalar::U32.into(), "grid_x");
    out.value(Scalar::U32, Expr::Input(input))
}

/// The `U64` id in the launch's grid of the work-item at a column and a row.
fn flat_id(out: &mut Builder, divisor: Divisor, place: [Operand; 2]) -> Operand {
    let ([x, y], columns) = (place.map(|id| out.cast(id, Scalar::U32)), columns(out, divisor));
    let above = out.binary(Mul, y, columns);
    let id = out.binary(Add, above, x);
    out.cast(id, Scalar::U64)
}

fn div_ceil(out: &mut Builder, count: Operand, each: Operand) -> Operand {
    let last = out.with_number(BinaryOp::Sub, count, 1);
    let before = out.binary(Div, last, each);
    out.with_number(Add, before, 1)
}

impl Transform for StageFlat {
    fn participle(&self) -> &'static str {
        STAGED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, [work_items, ..]: [usize; 3], _: [usize; 2]) -> Option<[usize; 3]> {
        let block = self.0.block().iter().map(|&side| side.max(1) as usize).product();
        Some([work_items.saturating_mul(4).div_ceil(block).saturating_mul(self.0.threads()), 1, 1])
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        let (shape, [width, height, depth], assumptions) = (self.0, self.0.block(), draft.assumptions);
        shape.take_group(draft)?;
        let divisor = row_length(&draft.kernel).ok_or("it does not split one axis into rows and columns")?;
        let most = divisor.map_or_else(Some, |source| Some(assumptions.launch?.input(source)));
        let most = most.filter(|&columns| (width.into()..=MAX_COLUMNS).contains(&columns)).map(u64::next_power_of_two);
        let is_wide = |source| assumptions.ask(Assumption::AtLeast(source, width.into()));
        let fits = divisor.map_or(true, is_wide)
            && most.is_some_and(|most| {
                divisor.map_or(true, |source| assumptions.ask(Assumption::AtMost(source, most)))
                    && assumptions.ask(Assumption::AtLeast(InputSource::GridSize(0), most * u64::from(height)))
            });
        if !fits || draft.binding.split || depth > 1 || width.min(height) < 2 {
            return Err("a block must have two sides, and fit the rows and columns of a whole grid".to_owned());
        }
        let is_aligned = |source| assumptions.ask(Assumption::Multiple(source, RUN.into()));
        let aligned = divisor.map_or_else(|columns| columns.is_multiple_of(RUN.into()), is_aligned);

        unflatten(&mut draft.kernel, divisor);
        stage(draft, shape, &|out| {
            let (columns, size) = (columns(out, divisor), work_items(out));
            let (rows, group) =
                (div_ceil(out, size, columns), out.value(Scalar::U32, Expr::Thread(GridQuery::GroupId, 0)));
            let (across, down) = (div_ceil(out, columns, number(width)), div_ceil(out, rows, number(height)));
            let [x, y] = [Rem, Div].map(|op| out.binary(op, group, across));
            (Crew::in_plane(out, shape, [x, y], [columns, rows], aligned), out.less(y, down))
        })?;
        // A panic names the work-item of the launch's own grid.
        draft.kernel.rewrite(&mut |out, mut statement| {
            if let Stmt::Check(_, _, words) = &mut statement.kind {
                let id = flat_id(out, divisor, [words[0], words[1]]);
                words.splice(..2, [id]);
            }
            out.keep(statement);
        });
        draft.kernel.rank = 1;
        Ok(true)
    }
}

impl fmt::Display for StageFlat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the id as a row and a column, {}", self.0)
    }
}
