//! Loops, and the rules that span their turns.

use oxcl_types::layout::Primitive;

use super::facts::Iterable;
use super::model::{Cell, Jumps, LoopBody, NextTurn, Number, Opaque, Place, Region, Sequence, Spot, Tick, Value};
use super::value::truth;
use super::{Flow, Lowering, Stop};
use crate::ir::{Block, CompareOp, ForLoop, Label, LabelInfo, Location, Operand, Stmt, Walk};
use crate::syntax::{Expr, LabelId, Pat};

/// How often one loop may be lowered before the shapes of its variables must have settled.
const MAX_ATTEMPTS: usize = 32;

/// A loop that is being lowered.
pub(super) struct ActiveLoop {
    start: Tick,
    /// Whether it read a cell that has grown since.
    stale: bool,
    /// Where it uses a reference to shared memory that is older than itself.
    old_borrow: Option<Location>,
}

/// What one turn of a counted loop does with its counter.
pub(super) type Turn<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, Operand) -> Flow<()>;

impl<'a> Lowering<'a> {
    /// Lowers a loop's body, again and again until it has seen every shape that its variables can have.
    fn turns(&mut self, lower: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Block> {
        for _ in 0..MAX_ATTEMPTS {
            let (start, last_barrier, last_exchange) = (self.next_tick(), self.last_barrier, self.last_exchange);
            self.loops.push(ActiveLoop { start, stale: false, old_borrow: None });
            let mut body = Block::new();
            self.within(&mut body, |this| lower(this))?;
            match (self.loops.pop(), self.last_barrier) {
                (Some(ActiveLoop { stale: true, .. }), _) => {
                    (self.last_barrier, self.last_exchange) = (last_barrier, last_exchange)
                }
                (Some(ActiveLoop { old_borrow: Some(at), .. }), Some((tick, barrier))) if tick > start => {
                    self.at = at;
                    return self.refuse_borrow_across(barrier);
                }
                (active, _) => {
                    let is_held = active.is_some_and(|active| active.old_borrow.is_some());
                    self.kernel.holds_references |= is_held && self.last_exchange > start;
                    return Ok(body);
                }
            }
        }
        self.refuse(
            "a reference here points to something new in each turn of the loop; keep an index or a copy instead",
        )
    }

    pub(super) fn invalidate_loops_that_read(&mut self, cell: &Cell) {
        for active in &mut self.loops {
            active.stale |= cell.born < active.start && active.start < cell.last_read.get();
        }
    }

    /// The same elements, borrowed from this moment.
    pub(super) fn borrow_now(&mut self, elements: &Sequence) -> Sequence {
        let mut elements = elements.clone();
        if let Spot::Memory(Region { borrowed: Some(since), .. }, ..) = &mut elements.first {
            *since = self.next_tick();
        }
        elements
    }

    /// Refuses an access through a reference that has lived across a barrier.
    pub(super) fn use_borrow(&mut self, region: Region) -> Flow<()> {
        let Some(since) = region.borrowed else { return Ok(()) };
        for active in self.loops.iter_mut().filter(|active| since < active.start) {
            active.old_borrow.get_or_insert(self.at);
        }
        self.kernel.holds_references |= since < self.last_exchange;
        match self.last_barrier {
            Some((tick, barrier)) if since < tick => self.refuse_borrow_across(barrier),
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_borrow_across<T>(&self, barrier: Location) -> Flow<T> {
        self.refuse(format!(
            "a reference into `Local` or a `&mut [T]` lives across the barrier at {barrier}, where other work-items may \
             write; index the `Local` or the kernel's parameter itself after the barrier, as in `barrier(); let row = \
             &mut y[start..end];`, or take each work-item's row as a `&mut [T; N]` parameter. A `&mut [T]` parameter, or \
             a struct that holds one, counts as such a reference if it is declared `mut` or taken apart by a pattern"
        ))
    }

    /// A counted loop that nothing leaves early.
    pub(super) fn count(&mut self, start: Operand, end: Operand, walk: Walk, turn: Turn<'_, 'a>) -> Flow<()> {
        let label = self.kernel.labels.add(LabelInfo::default());
        self.count_as(label, start, end, walk, turn)
    }

    fn count_as(&mut self, label: Label, start: Operand, end: Operand, walk: Walk, turn: Turn<'_, 'a>) -> Flow<()> {
        let runs = if walk == Walk::UpInclusive { CompareOp::Le } else { CompareOp::Lt };
        if start.as_const().and(end.as_const()).is_some() && self.test(runs, start, end) == truth(false) {
            return Ok(());
        }
        let counter = self.kernel.temporary(self.kernel.type_of(start));
        let body = self.turns(&mut |this| turn(this, counter.into()))?;
        self.push(Stmt::For(ForLoop { label, counter, start, end, walk, unroll: None, body }));
        Ok(())
    }

    /// `loop`, or `while` if there is a condition.
    pub(super) fn repeat(&mut self, id: LabelId, condition: Option<&'static Expr>, body: &'static Expr) -> Flow<Value> {
        let (label, exit) = self.new_exit(None);
        self.frame.set_jumps(id, Jumps { exit: exit.clone(), next: Some(NextTurn::Continue(label)) });
        let block = self.turns(&mut |this| {
            if let Some(condition) = condition {
                this.assume(condition, &mut |this| this.leave(&exit, &Value::unit()))?;
            }
            this.eval(body).map(drop)
        })?;
        self.push(Stmt::Loop(label, block));
        if exit.taken.get() { self.take(&exit.result) } else { Err(Stop::Diverged) }
    }

    pub(super) fn for_each(
        &mut self,
        id: LabelId,
        pattern: &'static Pat,
        items: Value,
        ty: Option<Iterable>,
        body: &'static Expr,
    ) -> Flow<Value> {
        if let Some((start, end, walk)) = self.counted_range(&items) {
            let (label, exit) = self.new_exit(None);
            self.frame.set_jumps(id, Jumps { exit, next: Some(NextTurn::Continue(label)) });
            self.count_as(label, start.operand, end.operand, walk, &mut |this, counter| {
                this.declare(pattern, &Place::of(start.with(counter).into()))?;
                this.eval(body).map(drop)
            })?;
            return Ok(Value::unit());
        }
        let iterator = self.iterator_of(items, ty)?;
        self.scope(None, |this, exit| {
            let body = LoopBody { frame: this.frame.clone(), label: id, pattern, body, exit: exit.clone() };
            this.call_by_name("each", Place::of(iterator), vec![Opaque::Body(body).into()])?;
            Ok(Value::unit())
        })
    }

    /// The bounds of a range that is whole, and so is a counted loop as it stands.
    fn counted_range(&self, items: &Value) -> Option<(Number, Number, Walk)> {
        let Value::Adt(range) = items else { return None };
        let [Value::Number(start), Value::Number(end), rest @ ..] = &range.variants[0].as_ref()?[..] else {
            return None;
        };
        let walk = match (range.ty.library_name()?, rest) {
            // It may span the surrogates, which are no chars.
            _ if start.primitive == Primitive::Char => return None,
            ("Range", []) => Walk::Up,
            ("RangeInclusive", [Value::Number(exhausted)]) if exhausted.operand == truth(false) => Walk::UpInclusive,
            _ => return None,
        };
        let start = start.settled(end.primitive);
        Some((start, end.settled(start.primitive), walk))
    }

    /// One turn of a `for` whose loop is in the library.
    pub(super) fn run_turn(&mut self, body: &LoopBody, item: Value) -> Flow<Value> {
        self.in_frame(body.frame.clone(), |this| {
            this.scope(None, |this, next| {
                let jumps = Jumps { exit: body.exit.clone(), next: Some(NextTurn::Leave(next.clone())) };
                this.frame.set_jumps(body.label, jumps);
                this.declare(body.pattern, &Place::of(item))?;
                this.eval(body.body)?;
                Ok(Value::unit())
            })
        })
    }
}
