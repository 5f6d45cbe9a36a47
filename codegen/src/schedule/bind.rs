//! The plain binding: one hardware thread for each work-item.
//!
//! ```text
//! let i = global_id(0)           →   let i = thread(0)  if i >= grid_size { return }
//! check i < len bounds(len, i)       check i < len bounds(i, len, i)
//! ```
//!
//! A step that deals out work-items binds each copy of the code with the [`Renamer`] instead. Here there is one copy, so the
//! user's names and narrow types can stay.

use rustc_hash::FxHashMap;

use crate::analysis::launch::Numbers;
use crate::ir::*;

/// How the hardware's grid relates to the one that was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Binding {
    /// The axes that are padded, along which threads past the end must do nothing.
    pub guard: [bool; 3],
    /// Whether the launch runs only the part of the grid from `GridStart` to `GridEnd`. A part starts at a group.
    pub split: bool,
    /// How large ids may be.
    pub ids: IdWidth,
}

/// How large the ids of a grid may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IdWidth {
    /// They fit 31 bits, so a step may round them up and count threads in 32.
    Bits31,
    /// They fit 32 bits, padding included.
    Bits32,
    /// They may be any `U64`.
    #[default]
    Bits64,
}

/// The longest axis that leaves room for padding in 32 bits.
const MAX_PADDED_32: u64 = u32::MAX as u64 - (1 << 16);

impl Binding {
    pub(super) fn of(kernel: &Kernel, launch: &impl Numbers) -> Self {
        let ids = match (0..kernel.rank).map(|axis| launch.input(InputSource::GridSize(axis))).fold(0, u64::max) {
            longest if longest <= 1 << 31 => IdWidth::Bits31,
            ..=MAX_PADDED_32 => IdWidth::Bits32,
            _ => IdWidth::Bits64,
        };
        Self { guard: [0, 1, 2].map(|axis| !kernel.cooperative && axis < kernel.rank), split: launch.is_part(), ids }
    }
}

/// Gives each work-item of `kernel` its own thread.
pub fn bind_grid(kernel: &mut Kernel, binding: Binding) {
    let (mut body, mut prologue) = (std::mem::take(&mut kernel.body), Block::new());
    let at = body.first().map(|first| first.at).unwrap_or_default();
    let mut code = Builder { kernel, block: &mut prologue, at };
    let scalar = if binding.ids == IdWidth::Bits64 { Scalar::U64 } else { Scalar::U32 };
    let ids: Vec<_> = (0..code.kernel.rank).map(|axis| id(&mut code, binding, axis, scalar)).collect();

    // Each answer in the hardware's type, and as the `U64` that was asked for.
    let mut answers = FxHashMap::default();
    let mut replaced: FxHashMap<Operand, [Operand; 2]> = FxHashMap::default();
    let mut narrowed = FxHashMap::default();
    walk_mut(&mut body, &mut |statement| {
        if let Stmt::Let(value, ref expr) = statement.kind {
            let answer = match *expr {
                Expr::Grid(query, axis) => Some(*answers.entry((query, axis)).or_insert_with(|| {
                    let answer = match query {
                        GridQuery::GlobalId => ids[usize::from(axis)],
                        _ => group_query(&mut code, binding, query, axis, scalar),
                    };
                    [answer, code.cast(answer, Scalar::U64)]
                })),
                Expr::Cast(a) if code.kernel.values[value].ty == scalar.into() => replaced.get(&a).copied(),
                _ => None,
            };
            if let Some(answer @ [Operand::Value(own), _]) = answer {
                let values = &mut code.kernel.values;
                values[own].name = values[own].name.take().or(values[value].name.clone());
                match expr {
                    Expr::Grid(..) => drop(replaced.insert(value.into(), answer)),
                    _ => drop(narrowed.insert(Operand::from(value), own.into())),
                }
                statement.kind = Stmt::Let(value, Expr::Copy(answer[usize::from(matches!(expr, Expr::Grid(..)))]));
            }
        }
        statement.kind.each_operand_mut(|operand| {
            *operand =
                replaced.get(operand).map(|answer| &answer[1]).or(narrowed.get(operand)).map_or(*operand, |a| *a);
        });
        if let Stmt::Check(_, _, words) = &mut statement.kind {
            words.splice(0..0, ids.iter().copied());
        }
    });
    prologue.append(&mut body);
    kernel.body = prologue;
    kernel.assert_valid("bind_grid");
}

fn grid_input(code: &mut Builder, source: InputSource, scalar: Scalar, what: &str, axis: u8) -> Operand {
    let name = format!("grid_{what}{}", if code.kernel.rank == 1 { "" } else { ["_x", "_y", "_z"][usize::from(axis)] });
    let input = code.kernel.input(source, scalar.into(), &name);
    code.value(scalar, Expr::Input(input))
}

fn id(code: &mut Builder, binding: Binding, axis: u8, scalar: Scalar) -> Operand {
    let mut id = code.value(scalar, Expr::Thread(GridQuery::GlobalId, axis));
    if binding.split {
        let start = grid_input(code, InputSource::GridStart(axis), scalar, "start", axis);
        id = code.binary(BinaryOp::Add, start, id);
    }
    if binding.guard[usize::from(axis)] {
        let end = match binding.split {
            true => grid_input(code, InputSource::GridEnd(axis), scalar, "end", axis),
            false => grid_input(code, InputSource::GridSize(axis), scalar, "size", axis),
        };
        let outside = code.value(Scalar::Bool, Expr::Compare(CompareOp::Ge, id, end));
        code.when(outside, [Stmt::Return]);
    }
    id
}

fn group_query(code: &mut Builder, binding: Binding, query: GridQuery, axis: u8, scalar: Scalar) -> Operand {
    let answer = code.value(scalar, Expr::Thread(query, axis));
    if query != GridQuery::GroupId || !binding.split {
        return answer;
    }
    let start = grid_input(code, InputSource::GridStart(axis), scalar, "start", axis);
    let size = code.kernel.group_size.map_or(1, |size| size[usize::from(axis)]);
    let earlier = code.with_number(BinaryOp::Div, start, size);
    code.binary(BinaryOp::Add, earlier, answer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::interpret::{Argument, Failure, Launch};

    #[test]
    fn a_padded_part_runs_its_own_work_items_under_their_global_ids() {
        let mut kernel = parse(
            "kernel k group 2 1 1
             memory out: u32 write 0
             input len: u64 len 0
             let i = global_id(0)
             check i < len bounds(len, i)
             out[i] = (i as u32) + ((group_id(0) * 100) as u32)",
        );
        bind_grid(&mut kernel, Binding { guard: [true; 3], split: true, ids: IdWidth::Bits32 });
        let run = |len| {
            let mut launch = Launch::new([9, 1, 1], vec![Argument::ints(Scalar::U32, vec![0; len])]);
            (launch.threads, launch.part) = (Some([4, 1, 1]), Some([[2, 0, 0], [5, 1, 1]]));
            launch.run(&kernel).map(|()| launch.arguments.remove(0))
        };
        assert_eq!(run(6), Ok(Argument::ints(Scalar::U32, [0, 0, 102, 103, 204, 0])));
        assert_eq!(run(4), Err(Failure::Panic { site: Site::new(0), work_item: [4, 0, 0], words: vec![4, 4] }));
    }
}
