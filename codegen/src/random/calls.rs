//! Random trees of inlined calls. The copies of a helper stand in branches, loops and scopes, and differ in their
//! operands, variables, arrays, messages and the targets of their jumps.

use super::{Rng, control};
use crate::ir::*;

/// The variables that [`control::kernel`] sets up: `v0`, `v1`, `v2`, `v3`, `tag` and `flag`.
const COMMON_VARS: usize = 6;
/// Those of them that are `U8`.
const BYTE_VARS: [usize; 3] = [0, 1, 4];
/// No further level is added to a tree of this many statements.
const LARGEST_CALLEE: usize = 250;

/// A kernel that takes the arguments of [`control::launch`].
pub fn kernel(rng: &mut Rng, in_groups: bool) -> Kernel {
    let mut kernel = control::kernel(rng, in_groups);
    let mut setup = std::mem::take(&mut kernel.body);
    let mut helper = setup.split_off(1 + setup.iter().position(|statement| statement.kind.is_loop()).unwrap());
    // Otherwise most runs would end in the first call.
    walk_mut(&mut helper, &mut |Statement { kind, .. }| {
        if let Stmt::Check(holds, site, words) = kind
            && holds.as_const().is_none()
            && rng.bool()
        {
            kernel.sites[*site].kind = SiteKind::Stdout;
            *kind = Stmt::Print(*site, std::mem::take(words));
        }
    });
    let (levels, variety) = (rng.u8(1..4), [0, 4, 20, 100][rng.usize(..4)]);
    let mut tree = Tree { rng, setup, helper, variety, jumps: Vec::new(), visible: Vec::new() };
    for _ in 0..levels {
        let calls = tree.rng.usize(2..6);
        tree.helper = kernel.build(|out| tree.calls(out, calls));
        if count_statements(&tree.helper) > LARGEST_CALLEE {
            break;
        }
    }
    kernel.body = [tree.setup, tree.helper].concat();
    kernel
}

struct Tree<'a> {
    rng: &'a mut Rng,
    /// What runs first, and gives every variable and array its contents.
    setup: Block,
    /// The level below, whose `Return` each call may redirect.
    helper: Block,
    /// How many constants in 256 a call changes.
    variety: u8,
    jumps: Vec<Stmt>,
    visible: Vec<Value>,
}

impl Tree<'_> {
    fn calls(&mut self, out: &mut Builder, mut count: usize) {
        let visible = self.visible.len();
        while count > 0 {
            let inner = self.rng.usize(1..=count);
            count -= if self.rng.bool() {
                self.call(out);
                1
            } else {
                self.around(out, inner);
                inner
            };
            // Each value that is printed here outlives its call.
            if self.rng.bool() && !self.visible.is_empty() {
                let (value, at) = (self.visible[self.rng.usize(..self.visible.len())], out.at);
                let message = Message::new(|words| format!("between {words:?}"));
                let site = out.kernel.sites.add(SiteInfo { at, kind: SiteKind::Stdout, message });
                out.push(Stmt::Print(site, vec![value.into()]));
            }
        }
        self.visible.truncate(visible);
    }

    /// A `U8` that the calls may change, below `limit`.
    fn byte(&mut self, out: &mut Builder, limit: u8) -> Operand {
        let now = out.get(Var::new(BYTE_VARS[self.rng.usize(..3)]));
        out.with_number(BinaryOp::Rem, now, limit)
    }

    /// Appends one statement that holds so many calls.
    fn around(&mut self, out: &mut Builder, count: usize) {
        let (label, jumps, byte) = (out.label(), self.jumps.len(), |number| Const::int(Scalar::U8, number).into());
        let statement = match self.rng.u8(..6) {
            0..3 => {
                let (number, split) = (self.byte(out, 3), self.rng.usize(..=count));
                let [then, otherwise] = [count - split, split].map(|count| out.nested(|out| self.calls(out, count)));
                Stmt::If(out.less(number, byte(2)), then, otherwise)
            }
            3 => {
                self.jumps.push(Stmt::Break(label));
                Stmt::Scope(label, out.nested(|out| self.calls(out, count)))
            }
            _ => {
                // At the top of its type, a counter must not wrap.
                let (base, counter) = ([0, 253][self.rng.usize(..2)], out.kernel.temporary(Scalar::U8));
                let offset = self.byte(out, 2);
                let (start, end) = (out.with_number(BinaryOp::Add, offset, base), byte(base + self.rng.i128(1..3)));
                let step = Walk::Step { step: byte(2), fits: false };
                let walk = [Walk::Up, Walk::UpInclusive, Walk::Down, step][self.rng.usize(..4)];
                self.jumps.extend([Stmt::Break(label), Stmt::Continue(label)]);
                self.visible.push(counter);
                let body = out.nested(|out| self.calls(out, count));
                self.visible.pop();
                Stmt::For(ForLoop { label, counter, start, end, walk, unroll: None, body })
            }
        };
        self.jumps.truncate(jumps);
        out.push(statement);
    }

    fn call(&mut self, out: &mut Builder) {
        let mut copy = self.renamer(out).block(out.kernel, &self.helper);
        self.vary(out.kernel, &mut copy);
        match self.rng.usize(..=self.jumps.len()) {
            0 if self.rng.bool() => enclose(out.kernel, &mut copy, &Stmt::Return, None),
            0 => {}
            place => redirect_jumps(&mut copy, &Stmt::Return, &self.jumps[place - 1]),
        }
        for statement in copy {
            if let Stmt::Let(value, _) = statement.kind {
                self.visible.push(value);
            }
            out.keep(statement);
        }
    }

    /// Gives a call variables and arrays of its own, or others of the caller's.
    fn renamer(&mut self, out: &mut Builder) -> Renamer {
        let (mut renamer, mut others, mut memories) = (Renamer::default(), BYTE_VARS, Vec::new());
        if self.rng.u8(..3) == 0 {
            self.rng.shuffle(&mut others);
        }
        renamer.vars.extend(BYTE_VARS.map(Var::new).into_iter().zip(others.map(Var::new)));
        let setup = &mut Builder { kernel: out.kernel, block: &mut self.setup, at: out.at };
        for var in assigned_vars(&self.helper) {
            let (is_common, info) = (var.index() < COMMON_VARS, setup.kernel.vars[var].clone());
            if !is_common || self.rng.u8(..6) == 0 {
                let (own, name) = (setup.kernel.variable(info.ty, "carried"), info.name.as_deref());
                if is_common || name == Some("carried") {
                    let first =
                        if info.ty.scalar == Scalar::Bool { Const::bool(true) } else { constant(self.rng, info.ty) };
                    setup.push(Stmt::Set(own, first.into()));
                } else {
                    setup.kernel.vars[own] = info;
                }
                renamer.vars.insert(var, own);
            }
        }
        walk(&self.helper, &mut |statement| memories.extend(statement.kind.address().map(|address| address.memory)));
        for memory in memories {
            let info = setup.kernel.memories[memory].clone();
            if let Space::Private(count) = info.space
                && !renamer.memories.contains_key(&memory)
            {
                let own = if self.rng.bool() { memory } else { setup.kernel.memories.add(info) };
                for index in (0..count).filter(|_| own != memory) {
                    let index = Const::int(Scalar::U64, index as i128).into();
                    let first = constant(self.rng, Scalar::U8.into()).into();
                    setup.push(Stmt::Store(Address { memory: own, index, aligned: true }, first));
                }
                renamer.memories.insert(memory, own);
            }
        }
        renamer
    }

    /// Changes some messages, and some constants that no access or loop relies on, to others or to values in sight.
    fn vary(&mut self, kernel: &mut Kernel, block: &mut Block) {
        let visible = self.visible.len();
        for Statement { kind, .. } in block {
            if let Stmt::Check(_, site, _) | Stmt::Print(site, _) = kind
                && self.rng.bool()
            {
                let number = kernel.sites.len();
                let message = Message::new(move |words| format!("{number} {words:?}"));
                *site = kernel.sites.add(SiteInfo { message, ..kernel.sites[*site].clone() });
            }
            let is_free = match kind {
                Stmt::Let(_, Expr::Binary(op, ..)) => matches!(op, BinaryOp::Mul | BinaryOp::Xor | BinaryOp::Shl),
                Stmt::Set(..) | Stmt::Print(..) | Stmt::Let(_, Expr::Select(..) | Expr::Cast(_)) => true,
                _ => false,
            };
            kind.each_operand_mut(|operand| {
                let ty = kernel.type_of(*operand);
                if is_free && ty.scalar.is_integer() && self.rng.u8(..) < self.variety {
                    let alike = self.visible.iter().rev().filter(|&&value| kernel.values[value].ty == ty);
                    let value = alike.copied().nth(self.rng.usize(..4)).filter(|_| self.rng.u8(..4) == 0);
                    let constant = operand.as_const().map(|_| constant(self.rng, ty).into());
                    *operand = value.map(Operand::from).or(constant).unwrap_or(*operand);
                }
            });
            kind.blocks_mut().for_each(|inner| self.vary(kernel, inner));
            if let Stmt::Let(value, _) = *kind {
                self.visible.push(value);
            }
        }
        self.visible.truncate(visible);
    }
}

fn constant(rng: &mut Rng, ty: Type) -> Const {
    Const::int(ty.scalar, rng.i128(0..9))
}
