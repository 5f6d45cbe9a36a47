//! Removes the jumps that lead where control would go anyway, and the scopes that nothing leaves. C has no labelled
//! block, so the remaining jumps out of a scope become an `else`, a `continue` or a loop's own `break` where they can.
//!
//! ```text
//! scope 'a { if c { break 'a }  f() }   →   if c {} else { f() }
//! ```

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::*;

/// A scope with more exits keeps them, since an `else` for each would nest too deeply.
const MOST_NESTED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

impl Jump {
    fn of(stmt: &Stmt) -> Option<Self> {
        match *stmt {
            Stmt::Break(label) => Some(Self::Break(label)),
            Stmt::Continue(label) => Some(Self::Continue(label)),
            Stmt::Return => Some(Self::Return),
            _ => None,
        }
    }

    fn stmt(self) -> Stmt {
        match self {
            Self::Break(label) => Stmt::Break(label),
            Self::Continue(label) => Stmt::Continue(label),
            Self::Return => Stmt::Return,
        }
    }
}

/// The jumps that lead to one point, outermost first.
type Point = SmallVec<[Jump; 4]>;

/// A scope that the walk is inside.
#[derive(Clone, Copy)]
struct Exit {
    /// Another jump that leads to its end.
    alias: Option<Jump>,
    /// Whether to put what follows a guard that leaves it in an `else`.
    nests: bool,
}

pub fn straighten(kernel: &mut Kernel) -> bool {
    let mut breaks = vec![0; kernel.labels.len()];
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Break(label) = statement.kind {
            breaks[label.index()] += 1;
        }
    });
    let body = std::mem::take(&mut kernel.body);
    let mut jumps = Jumps { exits: vec![None; breaks.len()], breaks, innermost: None, changed: false, kernel };
    let (body, changed) = (jumps.block(body, &[Jump::Return]), jumps.changed);
    kernel.body = body;
    changed
}

struct Jumps<'a> {
    kernel: &'a Kernel,
    breaks: Vec<usize>,
    exits: Vec<Option<Exit>>,
    /// The innermost loop, and the point after it.
    innermost: Option<(Label, Point)>,
    changed: bool,
}

impl Jumps<'_> {
    fn block(&mut self, old: Block, end: &[Jump]) -> Block {
        let (mut new, mut rest) = (Block::with_capacity(old.len()), old.into_iter());
        while let Some(Statement { id, mut kind, at }) = rest.next() {
            if let Stmt::If(_, then, otherwise) = &mut kind
                && otherwise.is_empty()
                && let Some(jump @ Jump::Break(label)) = then.last().and_then(|last| Jump::of(&last.kind))
                && end.contains(&jump)
                && self.exits[label.index()].is_some_and(|exit| exit.nests)
            {
                otherwise.extend(&mut rest);
            }
            let after: Point = match rest.as_slice().first().map(|next| Jump::of(&next.kind)) {
                Some(Some(jump)) if !end.contains(&jump) => [jump].into_iter().collect(),
                Some(None) => Point::new(),
                _ => end.into(),
            };
            match kind {
                Stmt::If(..) => kind.blocks_mut().for_each(|arm| *arm = self.block(std::mem::take(arm), &after)),
                Stmt::Loop(label, _) | Stmt::For(ForLoop { label, .. }) => {
                    let outer = self.innermost.replace((label, after));
                    kind.blocks_mut()
                        .for_each(|body| *body = self.block(std::mem::take(body), &[Jump::Continue(label)]));
                    self.innermost = outer;
                }
                Stmt::Scope(label, body) => {
                    let mut body = self.scope(label, body, after);
                    if self.breaks[label.index()] == 0 {
                        self.changed = true;
                        new.append(&mut body);
                        if ends_in_jump(&new) {
                            break;
                        }
                        continue;
                    }
                    kind = Stmt::Scope(label, body);
                }
                _ if let Some(jump) = Jump::of(&kind) => match self.redirect(jump, end) {
                    Some(jump) => kind = jump.stmt(),
                    None => continue,
                },
                _ => {}
            }
            new.push(Statement { id, kind, at });
        }
        new
    }

    fn scope(&mut self, label: Label, mut body: Block, mut after: Point) -> Block {
        let alias = after.first().copied();
        // The iteration of an iterator's loop is a scope without a name, and the user wrote `continue` to leave it.
        let is_turn = self.kernel.labels[label].name.is_none() && matches!(alias, Some(Jump::Continue(_)));
        let nests = !is_turn && self.breaks[label.index()] <= MOST_NESTED;
        self.exits[label.index()] = Some(Exit { alias, nests });
        self.changed |= give_default_first(self.kernel, label, &mut body);
        after.push(Jump::Break(label));
        self.block(body, &after)
    }

    /// The simplest jump that leads where `jump` does, from the end of a block. `None` if the block's end does.
    fn redirect(&mut self, jump: Jump, end: &[Jump]) -> Option<Jump> {
        let simpler = match (jump, &self.innermost) {
            _ if end.contains(&jump) => None,
            (Jump::Break(_) | Jump::Continue(_), Some((label, after))) if after.contains(&jump) => {
                Some(Jump::Break(*label))
            }
            (Jump::Break(label), _) => self.exits[label.index()].and_then(|exit| exit.alias).or(Some(jump)),
            _ => Some(jump),
        };
        if let Jump::Break(label) = jump {
            self.breaks[label.index()] -= 1;
        }
        if let Some(Jump::Break(label)) = simpler {
            self.breaks[label.index()] += 1;
        }
        self.changed |= simpler != Some(jump);
        simpler
    }
}

/// A search sets its result and leaves the scope, or gets to the end of its loop and sets a default. Setting the default
/// before the loop makes the loop the last thing in the scope, so that leaving the one is leaving the other.
fn give_default_first(kernel: &Kernel, scope: Label, body: &mut Block) -> bool {
    let is_plain = |statement: &Statement| match &statement.kind {
        Stmt::Let(_, expr) => kernel.is_total(expr),
        other => matches!(other, Stmt::Set(..)),
    };
    let Some(search) = body.iter().rposition(|statement| !is_plain(statement)) else { return false };
    let defaults = set_directly(&body[search + 1..]);
    let mut check = Search { scope, defaults: &defaults, inside: FxHashSet::default() };
    let movable = !defaults.is_empty() && body[search].kind.is_loop() && check.is_indifferent(&body[search..=search]);
    if movable {
        body[search..].rotate_left(1);
    }
    movable
}

fn set_directly(block: &[Statement]) -> FxHashSet<Var> {
    block.iter().filter_map(|statement| if let Stmt::Set(var, _) = statement.kind { Some(var) } else { None }).collect()
}

struct Search<'a> {
    scope: Label,
    defaults: &'a FxHashSet<Var>,
    inside: FxHashSet<Label>,
}

impl Search<'_> {
    /// Whether the block never reads a default, and sets them exactly where it leaves the scope.
    fn is_indifferent(&mut self, mut block: &[Statement]) -> bool {
        if let Some((last, before)) = block.split_last()
            && last.kind == Stmt::Break(self.scope)
        {
            let is_straight = |statement: &&Statement| match statement.kind {
                Stmt::Let(_, Expr::Get(var)) => !self.defaults.contains(&var),
                ref other => other.blocks().next().is_none(),
            };
            let (earlier, exit) = before.split_at(before.len() - before.iter().rev().take_while(is_straight).count());
            if !self.defaults.is_subset(&set_directly(exit)) {
                return false;
            }
            block = earlier;
        }
        block.iter().all(|Statement { kind, .. }| match *kind {
            Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) => !self.defaults.contains(&var),
            Stmt::Break(label) | Stmt::Continue(label) => self.inside.contains(&label),
            _ => {
                self.inside.extend(kind.label());
                kind.blocks().all(|inner| self.is_indifferent(inner))
            }
        })
    }
}
