//! Lets one thread compute what another work-item would, in any iteration: the backward slice of a value, written again.

use BinaryOp::{And, Div, Mul, Or, Rem, Sub};

use crate::analysis::launch::{Assumption, Assumptions};
use crate::analysis::varying::Axes;
use crate::ir::*;

/// The longest chain of values that is written again.
const MAX_DEPTH: u8 = 48;

/// What a value is a pure function of, besides the launch's numbers and constant data.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sources {
    /// The ids along these axes.
    pub axes: Axes,
    /// The counters of loops, one bit each.
    pub counters: u64,
    depth: u8,
}

/// The values of a kernel that are such functions.
pub(crate) struct Slicer {
    sources: Vec<Option<Sources>>,
    definitions: Vec<Option<Expr>>,
}

impl Slicer {
    pub fn of(kernel: &Kernel) -> Self {
        let mut slicer =
            Self { sources: vec![None; kernel.values.len()], definitions: vec![None; kernel.values.len()] };
        let mut loops = 0;
        walk(&kernel.body, &mut |statement| match &statement.kind {
            Stmt::For(counted) => {
                let sources = 1u64.checked_shl(loops).map(|counters| Sources { counters, ..Sources::default() });
                slicer.sources[counted.counter.index()] = sources;
                loops += 1;
            }
            Stmt::Let(value, expr) if kernel.is_pure(expr) && can_harden(kernel, *value, expr) => {
                let axes = if let Expr::Grid(_, axis) = expr { 1 << axis } else { 0 };
                let mut sources = Some(Sources { axes, ..Sources::default() });
                expr.each_operand(|operand| {
                    sources = sources.zip(slicer.sources(operand)).map(|(ours, theirs)| Sources {
                        axes: ours.axes | theirs.axes,
                        counters: ours.counters | theirs.counters,
                        depth: ours.depth.max(theirs.depth + 1),
                    });
                });
                slicer.sources[value.index()] = sources.filter(|sources| sources.depth <= MAX_DEPTH);
                slicer.definitions[value.index()] = Some(expr.clone());
            }
            _ => {}
        });
        slicer
    }

    /// What an operand is computed from, unless it reads a variable or a memory that is written.
    pub fn sources(&self, operand: Operand) -> Option<Sources> {
        operand.as_value().map_or(Some(Sources::default()), |value| self.sources[value.index()])
    }

    /// Whether these sources include a loop's counter.
    pub fn counts(&self, sources: Sources, counter: Value) -> bool {
        self.sources(counter.into()).is_some_and(|own| own.counters & sources.counters != 0)
    }

    /// Computes an operand that has [`sources`](Self::sources) for the work-item and the counters of `place`. Any other
    /// counter stays as it is. If it is `speculative`, that work-item might not have come so far.
    pub fn recompute(&self, out: &mut Builder, operand: Operand, place: &mut Renamer, speculative: bool) -> Operand {
        let Some(value) = operand.as_value() else { return operand };
        let mut expr = match (place.values.get(&value), self.definitions.get(value.index())) {
            (Some(&known), _) => return known,
            (_, Some(Some(Expr::Grid(_, axis)))) => return place.work_item[usize::from(*axis)],
            (_, Some(Some(expr))) => expr.clone(),
            _ => return operand,
        };
        expr.each_operand_mut(|operand| *operand = self.recompute(out, *operand, place, speculative));
        let ty = out.kernel.values[value].ty;
        if speculative {
            harden(out, &mut expr, ty.scalar);
        }
        let result = out.value(ty, expr);
        place.values.insert(value, result);
        result
    }
}

/// Whether an expression may run where it did not before, once it has been [hardened](harden).
pub(super) fn can_harden(kernel: &Kernel, value: Value, expr: &Expr) -> bool {
    let Type { scalar, lanes } = kernel.values[value].ty;
    match *expr {
        _ if kernel.can_speculate(expr) => true,
        Expr::Binary(Div | Rem, ..) => lanes == 1,
        Expr::Load(Address { memory, .. }) => {
            let info = &kernel.memories[memory];
            let least = if let Space::Global { element_bytes, .. } = info.space { Some(element_bytes) } else { None };
            info.is_read_only()
                && lanes == 1
                && scalar != Scalar::Bool
                && least.or(info.bytes()) >= Some(scalar.bytes())
        }
        _ => false,
    }
}

/// Makes an expression of this type defined for any operands, and leaves it as it is wherever it was defined. It needs
/// [`allow_speculation`].
pub(super) fn harden(out: &mut Builder, expr: &mut Expr, scalar: Scalar) {
    if out.kernel.effect(expr) != Effect::Partial {
        return;
    }
    match expr {
        Expr::Binary(_, dividend, divisor) => {
            let equals = |out: &mut Builder, operand, number| {
                out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, operand, Const::int(scalar, number).into()))
            };
            let mut undefined = equals(out, *divisor, 0);
            if scalar.is_signed() {
                let both = [equals(out, *dividend, scalar.min_value()), equals(out, *divisor, -1)];
                let overflows = out.combine(And, &both);
                undefined = out.binary(Or, undefined, overflows);
            }
            *divisor = out.select(undefined, Const::int(scalar, 1).into(), *divisor);
        }
        Expr::Load(Address { memory, index, .. }) => {
            let info = &out.kernel.memories[*memory];
            let bytes = match info.space {
                Space::Global { argument, element_bytes, .. } => {
                    let name = format!("{}_len", info.name);
                    let len = out.kernel.input(InputSource::Len(argument), Scalar::U64.into(), &name);
                    let len = out.value(Scalar::U64, Expr::Input(len));
                    out.with_number(Mul, len, element_bytes as u64)
                }
                _ => Const::int(Scalar::U64, info.bytes().unwrap_or(0) as i128).into(),
            };
            let (count, unsigned) =
                (out.with_number(Div, bytes, scalar.bytes() as u64), out.kernel.type_of(*index).scalar.unsigned());
            let last = out.with_number(Sub, count, 1);
            let last = out.min(last, Const::int(Scalar::U64, unsigned.max_value()).into());
            let [wanted, last] = [*index, last].map(|operand| out.cast(operand, unsigned));
            *index = out.min(wanted, last);
        }
        _ => unreachable!("`can_harden` allows nothing else"),
    }
}

/// The arguments that a kernel loads from and never writes.
pub(crate) fn constant_arguments(kernel: &Kernel) -> Vec<usize> {
    let mut arguments = Vec::new();
    walk(&kernel.body, &mut |statement| {
        if let Some(Address { memory, .. }) = statement.kind.address()
            && let Space::Global { argument, access: Access::Read, .. } = kernel.memories[memory].space
            && !arguments.contains(&argument)
        {
            arguments.push(argument);
        }
    });
    arguments
}

/// Makes sure that a clamped index has an element to land on.
pub(super) fn allow_speculation(kernel: &Kernel, assumptions: &Assumptions, split: bool) -> Result<(), String> {
    let has_elements = |&argument: &usize| assumptions.ask(Assumption::AtLeast(InputSource::Len(argument), 1));
    if split {
        Err("it would load ahead of a branch or a check, and this device holds only part of each slice".to_owned())
    } else if !constant_arguments(kernel).iter().all(has_elements) {
        Err("it would load ahead of a branch or a check, and a slice may be empty".to_owned())
    } else {
        Ok(())
    }
}
