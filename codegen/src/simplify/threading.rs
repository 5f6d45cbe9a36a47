//! Jump threading: where a branch sets a tag or flag and the next statement tests it, each way out of the branch goes
//! straight on with what the test would choose. That is how an `Option` that is made and then matched disappears.
//!
//! ```text
//! if c { tag = 1  x = a } else { tag = 0 }   →   if c { tag = 1  x = a  f(x) } else { tag = 0 }
//! if tag == 1 { f(x) }
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;

/// The most values that may be computed between the branch and the test.
const MOST_BETWEEN: usize = 64;
const MOST_EXITS: usize = 32;
/// The most statements that are repeated for one exit, or moved into a loop.
const SMALL: usize = 3;

pub fn thread(kernel: &mut Kernel) -> bool {
    let mut body = std::mem::take(&mut kernel.body);
    let changed = thread_block(kernel, &mut body);
    kernel.body = body;
    changed
}

fn thread_block(kernel: &mut Kernel, block: &mut Block) -> bool {
    let mut changed = false;
    for statement in block.iter_mut() {
        statement.kind.blocks_mut().for_each(|inner| changed |= thread_block(kernel, inner));
    }
    let mut rest = std::mem::take(block);
    rest.reverse();
    while let Some(mut source) = rest.pop() {
        if matches!(source.kind, Stmt::If(..) | Stmt::Scope(..) | Stmt::Loop(..))
            && let Some(test) = Test::find(kernel, rest.iter().rev())
            && let Some(replacement) = test.move_into(kernel, &mut source)
        {
            let place = rest.len() - 1 - test.between.len();
            rest.splice(place..=place, replacement);
            changed = true;
        }
        block.push(source);
    }
    changed
}

/// What the tested variables hold at one point, where that is a constant.
type Tags = SmallVec<[Option<Const>; 4]>;

/// A statement that decides something, and the values that are computed on the way to it.
struct Test<'a> {
    between: Vec<&'a Statement>,
    decision: &'a Statement,
    condition: Operand,
    /// The variables that are read on the way.
    vars: Vec<Var>,
}

impl<'a> Test<'a> {
    fn find(kernel: &Kernel, following: impl Iterator<Item = &'a Statement>) -> Option<Self> {
        let (mut between, mut vars, mut from_vars) = (Vec::new(), Vec::new(), Vec::new());
        for statement in following.take(MOST_BETWEEN) {
            match statement.kind {
                Stmt::If(condition, ..) | Stmt::Check(condition, ..) | Stmt::Let(_, Expr::Select(condition, ..))
                    if from_vars.contains(&condition) =>
                {
                    return Some(Self { between, decision: statement, condition, vars });
                }
                Stmt::Let(value, Expr::Get(var)) => {
                    vars.push(var);
                    from_vars.push(value.into());
                }
                Stmt::Let(value, ref expr) if kernel.is_total(expr) => {
                    let mut depends = false;
                    expr.each_operand(|operand| depends |= from_vars.contains(&operand));
                    from_vars.extend(depends.then_some(Operand::from(value)));
                }
                _ => return None,
            }
            between.push(statement);
        }
        None
    }

    /// If it pays, puts the decision at each exit of `source`, and gives what is left in its old place.
    fn move_into(&self, kernel: &mut Kernel, source: &mut Statement) -> Option<Option<Statement>> {
        let mut exits = Vec::new();
        self.each_exit(source, &mut |tags, in_loop| {
            exits.push((tags.clone(), in_loop));
            Block::new()
        });
        if exits.len() > MOST_EXITS || exits.iter().all(|(tags, _)| tags.iter().all(Option::is_none)) {
            return None;
        }
        let outcomes: Vec<_> = exits.iter().map(|(tags, in_loop)| self.outcome(kernel, tags, *in_loop)).collect();
        if !self.pays(&outcomes) {
            return None;
        }

        // A selection's result is carried out in a variable.
        let result = match self.decision.kind {
            Stmt::Let(value, _) => {
                let ValueInfo { ty, name } = kernel.values[value].clone();
                Some((value, kernel.vars.add(VarInfo { ty, name })))
            }
            _ => None,
        };
        let at = self.decision.at;
        let mut outcomes = outcomes.into_iter();
        self.each_exit(source, &mut |_, _| {
            let chosen = outcomes.next().map(|outcome| outcome.statements).unwrap_or_default();
            let mut copy: Block = self.between.iter().copied().chain(chosen).cloned().collect();
            copy.extend(result.map(|(value, var)| kernel.statement(Stmt::Set(var, value.into()), at)));
            let mut renamer = Renamer::default();
            walk_mut(&mut copy, &mut |statement| renamer.rename(kernel, statement));
            copy
        });
        Some(result.map(|(value, var)| kernel.statement(Stmt::Let(value, Expr::Get(var)), at)))
    }

    fn pays(&self, outcomes: &[Outcome]) -> bool {
        let undecided = outcomes.iter().filter(|outcome| !outcome.decided).count();
        let decision = std::slice::from_ref(self.decision);
        let mut copies = FxHashMap::default();
        for outcome in outcomes {
            for statement in &outcome.costly {
                *copies.entry(std::ptr::from_ref(*statement)).or_insert(0) += 1;
            }
        }
        let is_acceptable = |outcome: &Outcome| {
            let is_alone = outcome.costly.iter().all(|&statement| copies[&std::ptr::from_ref(statement)] == 1);
            // The values between stay where they were, and must read what they did.
            let disturbs = outcome.statements.iter().any(|&statement| {
                contains(
                    std::slice::from_ref(statement),
                    &mut |stmt| matches!(stmt, Stmt::Set(var, _) if self.vars.contains(var)),
                )
            });
            let leaves = outcome.statements.last().is_some_and(|last| last.kind.is_jump());
            let is_small = outcome.costly.len() <= SMALL;
            (leaves || !disturbs) && if outcome.in_loop { is_small && outcome.decided } else { is_small || is_alone }
        };
        undecided <= usize::from(matches!(self.decision.kind, Stmt::If(..)))
            && undecided < outcomes.len()
            && outcomes.iter().all(is_acceptable)
            && !waits(decision)
    }

    /// What is left of the decision when the variables hold `tags`.
    fn outcome(&self, kernel: &Kernel, tags: &Tags, in_loop: bool) -> Outcome<'a> {
        let mut constants = Constants::default();
        for statement in &self.between {
            match statement.kind {
                Stmt::Let(value, Expr::Get(var)) => {
                    let tag = self.vars.iter().position(|&read| read == var).and_then(|place| tags[place]);
                    constants.0.extend(tag.map(|tag| (value, tag)));
                }
                ref other => _ = constants.evaluate(kernel, other),
            }
        }
        let decided = constants.get(self.condition).is_some();
        let mut outcome = Outcome { statements: Vec::new(), costly: Vec::new(), decided, in_loop };
        outcome.add(kernel, std::slice::from_ref(self.decision), &mut constants);
        outcome
    }

    fn each_exit(&self, source: &mut Statement, visit: &mut dyn FnMut(&Tags, bool) -> Block) {
        let mut exits = Exits { vars: &self.vars, labels: Vec::new(), loops: 0, visit };
        let mut tags = self.vars.iter().map(|_| None).collect();
        if exits.is_relevant(source) {
            exits.statement(&mut source.kind, &mut tags, true);
        }
    }
}

#[derive(Default)]
struct Constants(FxHashMap<Value, Const>);

impl Constants {
    fn get(&self, operand: Operand) -> Option<Const> {
        operand.as_const().or_else(|| self.0.get(&operand.as_value()?).copied())
    }

    /// Says whether the statement defines a constant.
    fn evaluate(&mut self, kernel: &Kernel, stmt: &Stmt) -> bool {
        let Stmt::Let(value, expr) = stmt else { return false };
        let expr = expr.with_constants(&mut |operand| self.get(operand));
        let constant = fold::simplify(&expr, kernel.values[*value].ty).and_then(Operand::as_const);
        self.0.extend(constant.map(|constant| (*value, constant)));
        constant.is_some()
    }
}

/// What one exit would go on with.
struct Outcome<'a> {
    statements: Vec<&'a Statement>,
    /// Those of them, at any depth, that will not fold away.
    costly: Vec<&'a Statement>,
    decided: bool,
    in_loop: bool,
}

impl<'a> Outcome<'a> {
    fn add(&mut self, kernel: &Kernel, block: &'a [Statement], constants: &mut Constants) {
        for statement in block {
            if self.statements.last().is_some_and(|last| last.kind.is_jump()) {
                return;
            }
            if let Stmt::If(condition, then, otherwise) = &statement.kind
                && let Some(known) = constants.get(*condition)
            {
                self.add(kernel, if known.bits != 0 { then } else { otherwise }, constants);
                continue;
            }
            self.statements.push(statement);
            if !constants.evaluate(kernel, &statement.kind) {
                walk(std::slice::from_ref(statement), &mut |inner| self.costly.push(inner));
            }
        }
    }
}

/// Finds the places from which control goes straight to the end of a statement, and appends what `visit` gives to each.
struct Exits<'a> {
    vars: &'a [Var],
    /// The loops and scopes that end where the statement does.
    labels: Vec<Label>,
    loops: usize,
    visit: &'a mut dyn FnMut(&Tags, bool) -> Block,
}

impl Exits<'_> {
    /// Whether the ways out of a statement are worth telling apart.
    fn is_relevant(&self, statement: &Statement) -> bool {
        let sets_one = &mut |stmt: &Stmt| matches!(stmt, Stmt::Set(var, _) if self.vars.contains(var));
        matches!(statement.kind, Stmt::If(..) | Stmt::Scope(..) | Stmt::Loop(..))
            && contains(std::slice::from_ref(statement), sets_one)
    }

    /// `is_last` says that the end of the block is the end of the whole statement.
    fn block(&mut self, block: &mut Block, tags: &mut Tags, is_last: bool) {
        let splits = is_last && block.last().is_some_and(|last| self.is_relevant(last));
        let count = block.len();
        for (place, statement) in block.iter_mut().enumerate() {
            self.statement(&mut statement.kind, tags, splits && place + 1 == count);
        }
        let breaks = block.pop_if(|last| matches!(last.kind, Stmt::Break(label) if self.labels.contains(&label)));
        if breaks.is_some() || (is_last && !splits && !ends_in_jump(block)) {
            let added = (self.visit)(tags, self.loops > 0);
            let goes_on = !ends_in_jump(&added);
            block.extend(added.into_iter().chain(breaks.filter(|_| goes_on)));
        }
    }

    fn statement(&mut self, stmt: &mut Stmt, tags: &mut Tags, is_last: bool) {
        self.labels.extend(stmt.label().filter(|_| is_last));
        match stmt {
            Stmt::Set(var, operand) => self
                .vars
                .iter()
                .zip(tags)
                .filter(|(read, _)| *read == var)
                .for_each(|(_, tag)| *tag = operand.as_const()),
            Stmt::If(_, then, otherwise) => {
                let (mut other, jumps) = (tags.clone(), ends_in_jump(then));
                self.block(then, tags, is_last);
                self.block(otherwise, &mut other, is_last);
                tags.iter_mut().zip(other).for_each(|(tag, other)| *tag = other.filter(|_| jumps || *tag == other));
            }
            Stmt::Scope(_, body) => {
                self.block(body, tags, is_last);
                tags.fill(None);
            }
            Stmt::Loop(_, body) | Stmt::For(ForLoop { body, .. }) => {
                tags.fill(None);
                self.loops += 1;
                self.block(body, tags, false);
                self.loops -= 1;
                tags.fill(None);
            }
            _ => {}
        }
    }
}
