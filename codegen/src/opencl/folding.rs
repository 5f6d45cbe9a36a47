//! Decides which values get a C variable, and which are written inside the expressions that use them.
//!
//! Folding a value moves its evaluation down to its use. That is allowed unless something in between changes what it
//! reads. Only cheap, pure values are ever written twice.

use crate::ir::*;

/// How a value appears in the C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Unused,
    Folded,
    Declared,
}

/// Longer expressions are cut, which also bounds the writer's recursion.
const MOST_NODES: usize = 20;

/// A statement, numbered in the order of the text.
pub struct Numbered<'a> {
    pub statement: &'a Statement,
    /// The number after its last nested statement.
    pub end: usize,
    /// The statement that it is in, and which of that one's blocks.
    pub parent: Option<(usize, usize)>,
    /// The innermost loop that it is in.
    pub in_loop: Option<usize>,
}

pub fn number(body: &Block) -> Vec<Numbered<'_>> {
    fn add<'a>(block: &'a Block, parent: Option<(usize, usize)>, in_loop: Option<usize>, all: &mut Vec<Numbered<'a>>) {
        for statement in block {
            let own = all.len();
            all.push(Numbered { statement, end: 0, parent, in_loop });
            let in_loop = if statement.kind.is_loop() { Some(own) } else { in_loop };
            statement.kind.blocks().enumerate().for_each(|(arm, inner)| add(inner, Some((own, arm)), in_loop, all));
            all[own].end = all.len();
        }
    }
    let mut all = Vec::new();
    add(body, None, None, &mut all);
    all
}

/// Where a value is needed.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: usize,
    /// The last statement before which it may be evaluated.
    last: usize,
    /// Whether a use is in a loop that the definition is not in.
    repeated: bool,
}

pub fn forms(kernel: &Kernel, all: &[Numbered]) -> Vec<Form> {
    let (cheap, too_long) = weigh(kernel, all);
    let writes = Writes::new(kernel, all);
    let mut defined_at = vec![0; kernel.values.len()];
    for (place, numbered) in all.iter().enumerate() {
        if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = numbered.statement.kind {
            defined_at[value.index()] = place;
        }
    }
    let mut forms = vec![Form::Declared; kernel.values.len()];
    let mut uses = vec![Uses::default(); kernel.values.len()];
    for (place, numbered) in all.iter().enumerate().rev() {
        let stmt = &numbered.statement.kind;
        let mut evaluated = Uses { count: 1, last: place, repeated: false };
        if let Stmt::Let(value, expr) = stmt {
            let own = uses[value.index()];
            let movable = !expr.has_effect() && !matches!(expr, Expr::Thread(..) | Expr::Grid(..) | Expr::WithLane(..));
            let once = own.count == 1 && !own.repeated && !too_long[value.index()];
            let wanted = match expr {
                Expr::Input(_) => true,
                _ => kernel.values[*value].name.is_none() && (once || cheap[value.index()]),
            };
            if own.count == 0 {
                forms[value.index()] = Form::Unused;
                if !expr.has_effect() {
                    continue;
                }
            } else if wanted && movable && !writes.change(expr, place, own.last) {
                (forms[value.index()], evaluated) = (Form::Folded, own);
            }
        }
        let mut note = |operand: Operand, mut evaluated: Uses| {
            let Operand::Value(value) = operand else { return };
            let mut inner = numbered.in_loop;
            while let Some(outer) = inner.filter(|&outer| outer > defined_at[value.index()]) {
                (evaluated.last, evaluated.repeated, inner) =
                    (evaluated.last.max(all[outer].end), true, all[outer].in_loop);
            }
            let known = &mut uses[value.index()];
            *known = Uses {
                count: known.count.saturating_add(evaluated.count),
                last: known.last.max(evaluated.last),
                repeated: known.repeated || evaluated.repeated,
            };
        };
        match stmt {
            Stmt::For(counted) => {
                // C reads one bound, and the step, on every iteration.
                let each_turn = Uses { count: 2, last: numbered.end, repeated: true };
                let down = counted.walk == Walk::Down;
                note(counted.start, if down { each_turn } else { evaluated });
                note(counted.end, if down { evaluated } else { each_turn });
                if let Walk::Step { step, .. } = counted.walk {
                    note(step, each_turn);
                }
            }
            _ => stmt.each_operand(|operand| note(operand, evaluated)),
        }
    }
    forms
}

/// For each value, whether it is cheap enough to repeat, and whether it ends an expression that is long enough.
fn weigh(kernel: &Kernel, all: &[Numbered]) -> (Vec<bool>, Vec<bool>) {
    let count = kernel.values.len();
    let mut uses = vec![0; count];
    for numbered in all {
        numbered
            .statement
            .kind
            .each_operand(|operand| operand.as_value().into_iter().for_each(|v| uses[v.index()] += 1));
    }
    let (mut cheap, mut too_long, mut nodes) = (vec![false; count], vec![false; count], vec![0; count]);
    for numbered in all {
        let Stmt::Let(value, expr) = &numbered.statement.kind else { continue };
        let mut below = 0;
        expr.each_operand(|operand| below += operand.as_value().map_or(0, |operand| nodes[operand.index()]));
        let is_integer = |operand| kernel.type_of(operand).scalar.is_integer();
        let (light, own) = match *expr {
            Expr::Get(_) | Expr::Input(_) => (true, 0),
            Expr::Copy(_) | Expr::Lane(..) => (true, 1),
            Expr::Cast(a) => (is_integer(a) && is_integer((*value).into()), 1),
            Expr::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, Operand::Const(_)) => (is_integer(a), 1),
            _ => (false, 1),
        };
        let mut operands_cheap = true;
        expr.each_operand(|a| operands_cheap &= a.as_value().is_none_or(|a| nodes[a.index()] == 0 || cheap[a.index()]));
        let index = value.index();
        cheap[index] = light && operands_cheap && below + own <= 3;
        too_long[index] = below + own > MOST_NODES;
        let declared = kernel.values[*value].name.is_some()
            || matches!(expr, Expr::Thread(..))
            || too_long[index]
            || (uses[index] > 1 && !cheap[index]);
        nodes[index] = if declared { 0 } else { below + own };
    }
    (cheap, too_long)
}

/// The numbers of the statements that change each variable and memory, in order.
struct Writes<'a> {
    kernel: &'a Kernel,
    vars: Vec<Vec<usize>>,
    memories: Vec<Vec<usize>>,
    /// Barriers and atomics, after which other work-items' writes may show.
    fences: Vec<usize>,
}

impl<'a> Writes<'a> {
    fn new(kernel: &'a Kernel, all: &[Numbered]) -> Self {
        let (vars, memories) = (vec![Vec::new(); kernel.vars.len()], vec![Vec::new(); kernel.memories.len()]);
        let mut writes = Self { kernel, vars, memories, fences: Vec::new() };
        for (place, numbered) in all.iter().enumerate() {
            match &numbered.statement.kind {
                Stmt::Set(var, _) => writes.vars[var.index()].push(place),
                Stmt::Store(address, _) => writes.memories[address.memory.index()].push(place),
                Stmt::Barrier | Stmt::Clear(_) => writes.fences.push(place),
                Stmt::Let(_, expr) if expr.has_effect() => writes.fences.push(place),
                _ => {}
            }
        }
        writes
    }

    /// Whether a statement strictly between two others may change what `expr` gives.
    fn change(&self, expr: &Expr, from: usize, to: usize) -> bool {
        let between =
            |places: &[usize]| places.get(places.partition_point(|&at| at <= from)).is_some_and(|&at| at < to);
        match *expr {
            Expr::Get(var) => between(&self.vars[var.index()]),
            Expr::Load(Address { memory, .. }) => {
                // A load that is written before a barrier is usually there to overlap with it.
                let private = matches!(self.kernel.memories[memory].space, Space::Private(_));
                between(&self.memories[memory.index()]) || (!private && between(&self.fences))
            }
            _ => false,
        }
    }
}
