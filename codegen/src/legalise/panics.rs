//! Makes a group stop together after a panic, since a thread that simply returned would leave the others waiting.
//!
//! ```text
//! check i < n   →   if i < n { x = a[i] } else { report  failed = true }
//! x = a[i]
//! barrier           if group_any(failed) { return }
//! ```
//!
//! A check before a barrier reports its panic, marks its thread as failed and skips ahead. A failed thread runs only the
//! arithmetic that steers it to the group's next barrier or group operation, where everyone learns of the failure and
//! returns. So it accesses no memory, and nobody computes with what it left undone. Where steering would need more
//! than safe arithmetic, the group holds an extra vote first.

use rustc_hash::FxHashSet;

use crate::analysis::route::Route;
use crate::device::Family;
use crate::ir::*;

pub fn stop_groups_together(kernel: &mut Kernel, family: Family) {
    let last = kernel.body.iter().rposition(Statement::waits);
    let Some(last) = last.filter(|&last| checks(&kernel.body[..=last])) else { return };
    let mut body = std::mem::take(&mut kernel.body);
    let (tail, at) = (body.split_off(last + 1), body[0].at);
    let route = Route::of(&body);
    let steering = Steering::of(kernel, &body, &route);
    let failed = kernel.variable(Scalar::Bool, "failed");
    let mut new = Block::new();
    let mut code = Builder { kernel, block: &mut new, at };
    code.push(Stmt::Set(failed, Const::bool(false).into()));
    let ballot =
        (family != Family::Nvidia || !code.kernel.group_items().is_multiple_of(32)).then(|| Ballot::new(&mut code));
    let mut stopper = Stopper { kernel, failed, ballot, route, steering, at_labels: FxHashSet::default() };
    if stopper.block(body, &mut new, false) {
        let mut code = Builder { kernel: stopper.kernel, block: &mut new, at };
        let has_failed = code.get(failed);
        code.when(has_failed, [Stmt::Return]);
    }
    kernel.body = new.into_iter().chain(tail).collect();
    keep_in_variables(kernel);
}

fn checks(block: &[Statement]) -> bool {
    contains(block, &mut |stmt| matches!(stmt, Stmt::Check(..)))
}

/// What failed threads compute too.
#[derive(Default)]
struct Steering {
    values: FxHashSet<Value>,
    vars: FxHashSet<Var>,
}

impl Steering {
    fn of(kernel: &Kernel, body: &Block, way: &Route) -> Self {
        let (mut route, mut conditions, mut stale) = (Vec::new(), Vec::new(), FxHashSet::default());
        Self::survey(body, way, &mut route, &mut conditions, &mut stale);
        // First everything that a failed thread could compute rightly.
        let mut able = Self::default();
        able.vars.extend(kernel.vars.iter().map(|(var, _)| var).filter(|var| !stale.contains(var)));
        loop {
            let vars = able.vars.len();
            able.values.clear();
            for stmt in &route {
                match **stmt {
                    Stmt::Let(value, Expr::Get(var)) if able.vars.contains(&var) => _ = able.values.insert(value),
                    // Nobody has failed by the time that a group operation runs.
                    Stmt::Let(value, Expr::Group(..)) => _ = able.values.insert(value),
                    Stmt::Let(value, ref expr) if kernel.is_total(expr) && able.has_operands(stmt) => {
                        _ = able.values.insert(value)
                    }
                    Stmt::For(ForLoop { counter, .. }) => _ = able.values.insert(counter),
                    Stmt::Set(var, _) if !able.has_operands(stmt) => _ = able.vars.remove(&var),
                    _ => {}
                }
            }
            if able.vars.len() == vars {
                break;
            }
        }
        // Then the part of it that the conditions need.
        let mut needed = Self::default();
        let mut wanted: FxHashSet<Value> = conditions.into_iter().filter_map(Operand::as_value).collect();
        loop {
            let before = (wanted.len(), needed.vars.len());
            for stmt in route.iter().rev() {
                match **stmt {
                    Stmt::Let(value, ref expr) if wanted.contains(&value) && able.values.contains(&value) => {
                        match *expr {
                            Expr::Get(var) => drop(needed.vars.insert(var)),
                            Expr::Group(..) => {}
                            _ => expr.each_operand(|operand| wanted.extend(operand.as_value())),
                        }
                    }
                    Stmt::Set(var, operand) if needed.vars.contains(&var) => wanted.extend(operand.as_value()),
                    _ => {}
                }
            }
            if before == (wanted.len(), needed.vars.len()) {
                needed.values = &wanted & &able.values;
                return needed;
            }
        }
    }

    /// Lists the statements along the route, the conditions on it, and the variables that are set off it or after a
    /// shortcut, which a failed thread does not take. Says whether the block's end may have been passed by one.
    fn survey<'a>(
        block: &'a Block,
        way: &Route,
        route: &mut Vec<&'a Stmt>,
        conditions: &mut Vec<Operand>,
        stale: &mut FxHashSet<Var>,
    ) -> bool {
        let mut may_be_passed = false;
        for statement in block {
            let stmt = &statement.kind;
            if way.has(statement) {
                route.push(stmt);
                if stmt.blocks().next().is_some() {
                    stmt.each_operand(|operand| conditions.push(operand));
                }
                may_be_passed =
                    stmt.blocks().fold(false, |any, inner| any | Self::survey(inner, way, route, conditions, stale));
                continue;
            }
            may_be_passed |= way.is_shortcut(statement);
            if stmt.blocks().next().is_none() {
                route.push(stmt);
            }
            if may_be_passed || stmt.blocks().next().is_some() {
                stale.extend(assigned_vars(std::slice::from_ref(statement)));
            }
        }
        may_be_passed
    }

    fn has_operands(&self, stmt: &Stmt) -> bool {
        let mut all = true;
        stmt.each_operand(|operand| all &= operand.as_value().is_none_or(|value| self.values.contains(&value)));
        all
    }

    fn runs(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(value, _) => self.values.contains(value),
            Stmt::Set(var, _) => self.vars.contains(var),
            _ => false,
        }
    }
}

/// A vote through local memory. Successive votes alternate between two flags, so that a thread which fails just after
/// one cannot change what a slower thread reads from it.
#[derive(Clone, Copy)]
struct Ballot {
    flags: Memory,
    turn: Var,
}

impl Ballot {
    fn new(code: &mut Builder) -> Self {
        let info = MemoryInfo {
            name: "group_failed".to_owned(),
            ty: Scalar::U32.into(),
            mixed: false,
            space: Space::Local(2),
        };
        let ballot = Self { flags: code.kernel.memories.add(info), turn: code.kernel.variable(Scalar::U32, "vote") };
        let number = |number| Operand::from(Const::int(Scalar::U32, number));
        for flag in 0..2 {
            code.push(Stmt::Store(Address { memory: ballot.flags, index: number(flag), aligned: true }, number(0)));
        }
        code.push(Stmt::Set(ballot.turn, number(0)));
        code.push(Stmt::Barrier);
        ballot
    }

    fn any(self, code: &mut Builder, condition: Operand) -> Operand {
        let index = code.get(self.turn);
        let flag = Address { memory: self.flags, index, aligned: true };
        code.when(condition, [Stmt::Store(flag, Const::int(Scalar::U32, 1).into())]);
        code.push(Stmt::Barrier);
        let raised = code.value(Scalar::U32, Expr::Load(flag));
        let any = code.value(Scalar::Bool, Expr::Compare(CompareOp::Ne, raised, Const::int(Scalar::U32, 0).into()));
        let next = code.with_number(BinaryOp::Xor, index, 1);
        code.push(Stmt::Set(self.turn, next));
        any
    }
}

struct Stopper<'a> {
    kernel: &'a mut Kernel,
    failed: Var,
    /// `None` where the hardware's barrier can vote.
    ballot: Option<Ballot>,
    route: Route,
    steering: Steering,
    /// The labels that a failed thread may break out of.
    at_labels: FxHashSet<Label>,
}

impl Stopper<'_> {
    /// A barrier after which the whole group returns if any of it has failed.
    fn vote(&mut self, block: &mut Block, at: Location) {
        let mut code = Builder { kernel: self.kernel, block, at };
        let failed = code.get(self.failed);
        let any = match self.ballot {
            Some(ballot) => ballot.any(&mut code, failed),
            None => code.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(Combine::Or), vec![failed])),
        };
        code.when(any, [Stmt::Return]);
    }

    /// Appends `old` to `new`. `pending` says whether a thread may have failed since the last vote, as does the result.
    fn block(&mut self, old: Block, new: &mut Block, mut pending: bool) -> bool {
        let mut run = Block::new();
        for statement in old {
            if self.route.has(&statement) {
                pending = self.guard(std::mem::take(&mut run), new, pending);
                pending = self.follow(statement, new, pending);
            } else if self.steering.runs(&statement.kind) {
                // Values only depend on other steering code, so they can go ahead of the run, but a write cannot.
                if matches!(statement.kind, Stmt::Set(..)) {
                    pending = self.guard(std::mem::take(&mut run), new, pending);
                }
                new.push(statement);
            } else {
                run.push(statement);
            }
        }
        self.guard(run, new, pending)
    }

    /// Appends statements that a thread skips from the moment that it has failed.
    fn guard(&mut self, mut run: Block, new: &mut Block, pending: bool) -> bool {
        let first_check = run.iter().position(|statement| checks(std::slice::from_ref(statement)));
        if !pending {
            new.extend(run.drain(..first_check.unwrap_or(run.len())));
        }
        let Some(at) = run.first().map(|first| first.at) else { return pending };
        if first_check.is_some() {
            let label = self.kernel.labels.add(LabelInfo { name: Some("failed_work".to_owned()) });
            walk_mut(&mut run, &mut |Statement { kind, at, .. }| {
                if let Stmt::Check(holds, site, words) = kind {
                    let failure = [
                        Stmt::Print(*site, std::mem::take(words)),
                        Stmt::Set(self.failed, Const::bool(true).into()),
                        Stmt::Break(label),
                    ];
                    *kind = Stmt::If(*holds, Block::new(), failure.map(|kind| self.kernel.statement(kind, *at)).into());
                }
            });
            run = vec![self.kernel.statement(Stmt::Scope(label, run), at)];
        }
        let mut code = Builder { kernel: self.kernel, block: new, at };
        if pending {
            let failed = code.get(self.failed);
            code.push(Stmt::If(failed, Block::new(), run));
        } else {
            new.append(&mut run);
        }
        true
    }

    fn follow(&mut self, mut statement: Statement, new: &mut Block, mut pending: bool) -> bool {
        let at = statement.at;
        let steers = statement.kind.blocks().next().is_some();
        if pending && (statement.kind.is_collective() || (steers && !self.steering.has_operands(&statement.kind))) {
            self.vote(new, at);
            if statement.kind == Stmt::Barrier {
                return false;
            }
            pending = false;
        }
        pending = match &mut statement.kind {
            Stmt::If(_, then, otherwise) => self.inner(then, pending) | self.inner(otherwise, pending),
            Stmt::Scope(label, body) => self.inner(body, pending) | self.at_labels.contains(label),
            Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) => {
                // Without a vote in each turn, a group whose threads have all failed might go round for ever.
                let may_fail = pending || checks(body);
                let skips = |statement: &Statement| {
                    contains(std::slice::from_ref(statement), &mut |stmt| *stmt == Stmt::Continue(*label))
                };
                let votes = body
                    .iter()
                    .take_while(|statement| !skips(statement))
                    .any(|statement| statement.kind.is_collective());
                if may_fail && !votes {
                    body.insert(0, self.kernel.statement(Stmt::Barrier, at));
                }
                let since_vote = body.iter().rposition(|statement| statement.kind.is_collective()).unwrap_or(0);
                let carried = checks(&body[since_vote..]) || (may_fail && body.iter().any(skips));
                self.inner(body, pending || carried) | pending | carried | self.at_labels.contains(label)
            }
            Stmt::Break(label) if pending => {
                self.at_labels.insert(*label);
                false
            }
            _ => false,
        };
        new.push(statement);
        pending
    }

    fn inner(&mut self, block: &mut Block, pending: bool) -> bool {
        self.block(std::mem::take(block), block, pending)
    }
}
