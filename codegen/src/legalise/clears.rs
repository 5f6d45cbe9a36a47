//! Writes each `Clear` as stores and barriers, and only those that can be observed.
//!
//! ```text
//! clear tile    →   for k in local_id..len step group_size { tile[k] = 0 }
//! x = tile[j]       barrier
//!                   x = tile[j]
//! ```
//!
//! A memory that the group overwrites before its first barrier, and does not read until then, is not zeroed at all.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::device::Family;
use crate::ir::*;

/// How many statements may be run, for all work-items together, to show that one `Clear` is needless.
const FUEL: usize = 400_000;

pub fn expand(kernel: &mut Kernel, family: Family) {
    if contains(&kernel.body, &mut |stmt| matches!(stmt, Stmt::Clear(_))) {
        let known = definitions(kernel).into_iter().map(|expr| expr.cloned()).collect();
        let body = std::mem::take(&mut kernel.body);
        kernel.body = Clears { kernel, family, definitions: known, used: FxHashSet::default() }.block(body, false);
    }
}

fn touches(statement: &Statement, memories: &[Memory]) -> bool {
    contains(std::slice::from_ref(statement), &mut |stmt| {
        stmt.address().is_some_and(|at| memories.contains(&at.memory))
    })
}

struct Clears<'a> {
    kernel: &'a mut Kernel,
    family: Family,
    definitions: Vec<Option<Expr>>,
    /// The memories that earlier statements access.
    used: FxHashSet<Memory>,
}

impl Clears<'_> {
    fn block(&mut self, old: Block, in_loop: bool) -> Block {
        let (mut new, mut rest) = (Block::with_capacity(old.len()), old.into_iter());
        // Memories that were zeroed, and that nobody may touch before a barrier.
        let mut unpublished = Vec::new();
        while let Some(mut statement) = rest.next() {
            let mut code = Builder { kernel: self.kernel, block: &mut new, at: statement.at };
            if let Stmt::Clear(memory) = statement.kind {
                if in_loop || self.used.contains(&memory) {
                    code.push(Stmt::Barrier);
                }
                if !is_overwritten(code.kernel, &self.definitions, memory, rest.as_slice()) {
                    zero(&mut code, memory, self.family);
                    self.used.insert(memory);
                    unpublished.push(memory);
                }
                continue;
            }
            // Anything with blocks or jumps may be where the group parts.
            let parts = statement.kind.blocks().next().is_some() || statement.kind.is_jump();
            if statement.kind == Stmt::Barrier {
                unpublished.clear();
            } else if !unpublished.is_empty() && (parts || touches(&statement, &unpublished)) {
                code.push(Stmt::Barrier);
                unpublished.clear();
            }
            self.used.extend(statement.kind.address().map(|address| address.memory));
            let in_loop = in_loop || statement.kind.is_loop();
            statement.kind.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner), in_loop));
            new.push(statement);
        }
        if let Some(at) = new.last().map(|last| last.at).filter(|_| !unpublished.is_empty()) {
            new.push(self.kernel.statement(Stmt::Barrier, at));
        }
        new
    }
}

fn zero(code: &mut Builder, memory: Memory, family: Family) {
    let (info, number) =
        (code.kernel.memories[memory].clone(), |n: usize| Operand::from(Const::int(Scalar::U32, n as i128)));
    let (scalar, count) = (info.ty.scalar, info.bytes().unwrap_or(0) / info.ty.scalar.bytes());
    let (items, size) = (code.kernel.group_items(), code.kernel.group_size.unwrap_or([1; 3]));
    let wide = 16 / scalar.bytes();
    let lanes =
        if family == Family::Nvidia && scalar != Scalar::Bool && count > items && count % wide == 0 { wide } else { 1 };
    let mut id = number(0);
    for axis in (0..3).rev().filter(|&axis| size[usize::from(axis)] > 1) {
        let along = code.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, axis));
        let before = code.with_number(BinaryOp::Mul, id, size[usize::from(axis)]);
        id = code.binary(BinaryOp::Add, before, along);
    }
    let (start, counter) = (code.with_number(BinaryOp::Mul, id, lanes as u32), code.kernel.temporary(Scalar::U32));
    let mut zero = Operand::from(Const { scalar, bits: 0 });
    let mut body = Block::new();
    let mut turn = Builder { kernel: code.kernel, block: &mut body, at: code.at };
    if lanes > 1 {
        zero = turn.value(Type { scalar, lanes: lanes as u8 }, Expr::Vector(vec![zero; lanes]));
    }
    turn.push(Stmt::Store(Address { memory, index: counter.into(), aligned: true }, zero));
    let (label, walk) =
        (code.kernel.labels.add(LabelInfo::default()), Walk::Step { step: number(items * lanes), fits: true });
    code.push(Stmt::For(ForLoop { label, counter, start, end: number(count), walk, unroll: None, body }));
}

/// Whether the group writes all of `memory` before it reads any. This runs `following` for each work-item, knowing
/// nothing but its local id, up to the first barrier.
fn is_overwritten(kernel: &Kernel, definitions: &[Option<Expr>], memory: Memory, following: &[Statement]) -> bool {
    let bytes = kernel.memories[memory].bytes().unwrap_or(0);
    if !following.iter().any(|statement| touches(statement, &[memory])) || bytes > FUEL {
        return false;
    }
    let [x, y, _] = kernel.group_size.unwrap_or([1; 3]).map(|size| size as usize);
    let mut run = Run {
        kernel,
        definitions,
        memory,
        id: [0; 3],
        values: FxHashMap::default(),
        written: vec![false; bytes],
        fuel: FUEL,
    };
    (0..kernel.group_items()).all(|item| {
        run.id = [item % x, item / x % y, item / (x * y)];
        run.values.clear();
        run.block(following) == Some(true)
    }) && run.written.iter().all(|&written| written)
}

struct Run<'a> {
    kernel: &'a Kernel,
    definitions: &'a [Option<Expr>],
    memory: Memory,
    id: [usize; 3],
    /// The counters of the loops that are being run.
    values: FxHashMap<Value, Const>,
    written: Vec<bool>,
    fuel: usize,
}

impl Run<'_> {
    fn known(&mut self, operand: Operand, depth: usize) -> Option<Const> {
        let Operand::Value(value) = operand else { return operand.as_const() };
        self.fuel = self.fuel.checked_sub(1)?;
        let scalar = self.kernel.values[value].ty.scalar;
        match self.definitions[value.index()].as_ref() {
            None => self.values.get(&value).copied(),
            Some(&Expr::Thread(GridQuery::LocalId, axis)) => {
                Some(Const::int(scalar, self.id[usize::from(axis)] as i128))
            }
            Some(expr) if depth < 16 && !matches!(expr, Expr::Load(_)) && !scalar.is_float() => {
                fold::evaluate(&expr.with_constants(&mut |operand| self.known(operand, depth + 1)), scalar)
            }
            Some(_) => None,
        }
    }

    /// Whether the block reached a barrier. `None` if it might read the memory or jump first.
    fn block(&mut self, block: &[Statement]) -> Option<bool> {
        for statement in block {
            self.fuel = self.fuel.checked_sub(1)?;
            let matters = contains(std::slice::from_ref(statement), &mut |stmt| {
                matches!(stmt, Stmt::Barrier | Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return)
                    || stmt.address().is_some_and(|at| at.memory == self.memory)
            });
            if matters && self.statement(&statement.kind)? {
                return Some(true);
            }
        }
        Some(false)
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<bool> {
        match stmt {
            Stmt::Barrier => Some(true),
            Stmt::Store(address, operand) => {
                let ty = self.kernel.type_of(*operand);
                let start =
                    usize::try_from(self.known(address.index, 0)?.as_int()).ok()?.checked_mul(ty.scalar.bytes())?;
                self.written.get_mut(start..)?.get_mut(..usize::from(ty.lanes) * ty.scalar.bytes())?.fill(true);
                Some(false)
            }
            Stmt::If(condition, then, otherwise) => {
                let taken = self.known(*condition, 0)?.bits != 0;
                self.block(if taken { then } else { otherwise })
            }
            Stmt::For(ForLoop { counter, start, end, walk: walk @ (Walk::Up | Walk::Step { .. }), body, .. }) => {
                let (start, end) = (self.known(*start, 0)?, self.known(*end, 0)?);
                let step = if let Walk::Step { step, .. } = walk { self.known(*step, 0)?.bits.max(1) } else { 1 };
                for turn in (start.as_int()..end.as_int()).step_by(step as usize) {
                    self.values.insert(*counter, Const::int(start.scalar, turn));
                    if self.block(body)? {
                        return Some(true);
                    }
                }
                Some(false)
            }
            _ => None,
        }
    }
}
