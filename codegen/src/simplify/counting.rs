//! Induction variables: a `Loop` that steps a variable towards a fixed bound becomes a counted loop, and a variable that
//! merely counts the iterations of a counted loop is computed from its counter.
//!
//! ```text
//! loop { if k >= n { break }               →   for k in k..n {
//!        f(k, p)  k = k + 1  p = p + 4 }           f(k, p0 + 4 * (k - k0)) }
//! ```
//!
//! Either way the variable is still written as before, so nothing that reads it later can tell. Once nothing does,
//! those writes are dead.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::interval::Intervals;
use crate::analysis::loops::{Body, Induction};
use crate::ir::*;

pub fn recognise(kernel: &mut Kernel) -> bool {
    if !contains(&kernel.body, &mut |stmt| stmt.is_loop()) {
        return false;
    }
    let mut counting = Counting { intervals: Intervals::of_kernel(kernel), outlives: read_outside_turns(kernel) };
    let mut changed = false;
    kernel.rewrite(&mut |code, mut statement| {
        if let Stmt::For(counted) = &mut statement.kind {
            changed |= counting.derive_from_counter(code, counted);
        } else if let Stmt::Loop(label, body) = &mut statement.kind
            && let Some(plan) = counting.plan(code.kernel, *label, body)
        {
            changed = true;
            return plan.apply(code, *label, std::mem::take(body));
        }
        code.keep(statement);
    });
    changed
}

/// The variables that are read anywhere but directly in a loop that steps them. A person keeps those as they are.
fn read_outside_turns(kernel: &Kernel) -> Vec<bool> {
    let mut reads = vec![0; kernel.vars.len()];
    walk(&kernel.body, &mut |statement| match &statement.kind {
        Stmt::Let(_, Expr::Get(var)) => reads[var.index()] += 1,
        Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) => {
            Turn::new(*label, body).inductions().for_each(|step| reads[step.var.index()] -= 1)
        }
        _ => {}
    });
    reads.into_iter().map(|reads: isize| reads > 0).collect()
}

/// What the body of a loop does.
struct Turn<'a> {
    /// The statements that every iteration runs before the next begins.
    always: &'a [Statement],
    body: Body<'a>,
}

impl<'a> Turn<'a> {
    fn new(label: Label, body: &'a Block) -> Self {
        let continues =
            |statement| contains(std::slice::from_ref(statement), &mut |stmt| *stmt == Stmt::Continue(label));
        let always = &body[..body.iter().position(continues).unwrap_or(body.len())];
        Self { always, body: Body::new(body.iter().collect()) }
    }

    fn inductions(&self) -> impl Iterator<Item = Induction> {
        self.body.inductions().filter(|induction| induction.place < self.always.len())
    }

    /// Whether the statements at `places` leave `operand` defined before the loop, once a few harmless ones are added.
    fn hoist(&self, kernel: &Kernel, operand: Operand, places: &mut FxHashSet<usize>, depth: u32) -> bool {
        let Some((place, expr)) = self.body.definition(operand) else {
            return true;
        };
        if places.contains(&place) {
            return true;
        }
        let mut movable = depth > 0 && self.body.is_invariant(kernel, expr) && kernel.can_speculate(expr);
        expr.each_operand(|inner| movable = movable && self.hoist(kernel, inner, places, depth - 1));
        movable && places.insert(place)
    }

    /// The place of the first statement that could end the loop, and those before it that may as well run only once.
    fn head(&self, kernel: &Kernel) -> Option<(usize, FxHashSet<usize>)> {
        let mut hoisted = FxHashSet::default();
        for (place, Statement { kind, .. }) in self.always.iter().enumerate() {
            let mut invariant = true;
            kind.each_operand(|operand| invariant &= self.hoist(kernel, operand, &mut hoisted, 0));
            match kind {
                Stmt::If(..) => return Some((place, hoisted)),
                Stmt::Let(_, expr) if !expr.has_effect() => {
                    hoisted.extend((invariant && self.body.is_invariant(kernel, expr)).then_some(place))
                }
                Stmt::Check(..) if invariant && !kind.is_jump() => _ = hoisted.insert(place),
                _ => return None,
            }
        }
        None
    }
}

/// How one `Loop` becomes a counted loop.
struct Plan {
    step: Induction,
    bound: Operand,
    walk: Walk,
    /// The place of the `If` that ends the loop.
    test: usize,
    hoisted: FxHashSet<usize>,
}

struct Counting {
    intervals: Intervals,
    outlives: Vec<bool>,
}

/// How many operations may be moved out of a loop to compute its step.
const STEP_DEPTH: u32 = 4;

impl Counting {
    fn counters<'a>(&'a self, kernel: &'a Kernel, turn: &'a Turn) -> impl Iterator<Item = Induction> {
        turn.inductions().filter(|step| {
            let ty = kernel.vars[step.var].ty;
            ty.lanes == 1 && ty.scalar.is_integer() && !self.outlives[step.var.index()]
        })
    }

    fn plan(&self, kernel: &Kernel, label: Label, body: &Block) -> Option<Plan> {
        let turn = Turn::new(label, body);
        let (test, mut hoisted) = turn.head(kernel)?;
        let Stmt::If(done, exit, otherwise) = &body[test].kind else { return None };
        let &Expr::Compare(op, a, b) = turn.body.expr(*done)? else { return None };
        // The way out will follow the loop, where the values of an iteration are gone.
        let needs_turn = contains(exit, &mut |stmt| {
            let mut needs = false;
            stmt.each_operand(|operand| needs |= !turn.hoist(kernel, operand, &mut hoisted, 0));
            needs
        });
        if needs_turn || !ends_in_jump(exit) || !otherwise.is_empty() {
            return None;
        }
        let (step, op, bound) = self.counters(kernel, &turn).find_map(|step| match Operand::from(step.before) {
            counter if counter == a => Some((step, op, b)),
            counter => (counter == b).then_some((step, op.swapped(), a)),
        })?;
        let walk = self.walk(kernel, &turn, step, op, bound)?;
        let invariant =
            turn.hoist(kernel, bound, &mut hoisted, 0) && turn.hoist(kernel, step.by, &mut hoisted, STEP_DEPTH);
        invariant.then_some(Plan { step, bound, walk, test, hoisted })
    }

    /// How a variable moves in a loop that ends when `variable done bound`, unless it might wrap.
    fn walk(&self, kernel: &Kernel, turn: &Turn, step: Induction, done: CompareOp, bound: Operand) -> Option<Walk> {
        let scalar = kernel.vars[step.var].ty.scalar;
        let (by, end) = (self.intervals.get(step.by), self.intervals.get(bound));
        let overflow_test = Expr::Fits(BinaryOp::Add, step.before.into(), step.by);
        let is_checked = turn.always.iter().any(
            |statement| matches!(statement.kind, Stmt::Check(holds, ..) if turn.body.expr(holds) == Some(&overflow_test)),
        );
        let is_unit = (by.low, by.high) == (1, 1);
        match (step.op, done) {
            (BinaryOp::Add, CompareOp::Ge) if is_unit => Some(Walk::Up),
            (BinaryOp::Add, CompareOp::Gt) if is_unit && (is_checked || end.high < scalar.max_value()) => {
                Some(Walk::UpInclusive)
            }
            (BinaryOp::Add, CompareOp::Ge) if by.low > 0 => {
                let fits = scalar.holds(end.high - 1 + by.high);
                (fits || is_checked).then_some(Walk::Step { step: step.by, fits })
            }
            (BinaryOp::Sub, CompareOp::Le) if is_unit => Some(Walk::Down),
            (BinaryOp::Sub, CompareOp::Eq) if is_unit && end.high == scalar.min_value() => Some(Walk::Down),
            _ => None,
        }
    }

    fn derive_from_counter(&mut self, code: &mut Builder, counted: &mut ForLoop) -> bool {
        let ty = code.kernel.values[counted.counter].ty;
        let turn = Turn::new(counted.label, &counted.body);
        let follows = |step: &Induction| {
            step.by.as_const().is_some() && (code.kernel.vars[step.var].ty == ty || !ty.scalar.is_signed())
        };
        let steps: Vec<Induction> = self.counters(code.kernel, &turn).filter(follows).collect();
        if steps.is_empty() || !matches!(counted.walk, Walk::Up | Walk::UpInclusive) {
            return false;
        }
        let mut body = Block::new();
        let mut derived = FxHashMap::default();
        for step in steps {
            let first = code.get(step.var);
            let mut inside = Builder { kernel: code.kernel, block: &mut body, at: code.at };
            let turns = inside.binary(BinaryOp::Sub, counted.counter.into(), counted.start);
            let turns = inside.cast(turns, inside.kernel.vars[step.var].ty.scalar);
            let moved = inside.binary(BinaryOp::Mul, turns, step.by);
            derived.insert(step.before, Expr::Binary(step.op, first, moved));
        }
        for statement in &mut counted.body {
            if let Stmt::Let(value, expr) = &mut statement.kind
                && let Some(formula) = derived.remove(value)
            {
                *expr = formula;
            }
        }
        counted.body.splice(0..0, body);
        true
    }
}

impl Plan {
    fn apply(self, code: &mut Builder, label: Label, old: Block) {
        let Self { step: Induction { var, before, by, .. }, bound, walk, test, hoisted } = self;
        let VarInfo { ty, name } = code.kernel.vars[var].clone();
        let counter = code.kernel.values.add(ValueInfo { ty, name });
        let (mut body, mut exit) = (Block::new(), Block::new());
        for (place, mut statement) in old.into_iter().enumerate() {
            match &mut statement.kind {
                Stmt::If(_, leave, _) if place == test => exit.append(leave),
                _ if hoisted.contains(&place) => code.block.push(statement),
                Stmt::Let(value, expr) if *value == before => {
                    *expr = match walk {
                        Walk::Down => Expr::Binary(BinaryOp::Add, counter.into(), by),
                        _ => Expr::Copy(counter.into()),
                    };
                    body.push(statement);
                }
                _ => body.push(statement),
            }
        }
        let first = code.get(var);
        let (start, end) = if walk == Walk::Down { (bound, first) } else { (first, bound) };
        let mut counted = ForLoop { label, counter, start, end, walk, unroll: None, body };
        if matches!(&exit[..], [only] if only.kind == Stmt::Break(label)) {
            return code.push(Stmt::For(counted));
        }
        // Any other `Break` must skip the way out.
        counted.label = code.kernel.labels.add(code.kernel.labels[label].clone());
        redirect_jumps(&mut counted.body, &Stmt::Continue(label), &Stmt::Continue(counted.label));
        exit.insert(0, code.kernel.statement(Stmt::For(counted), code.at));
        code.push(Stmt::Scope(label, exit));
    }
}
