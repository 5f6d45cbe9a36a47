//! Finds stretches of a block that are the same code but for their names, and for the operands that they take from outside.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::shape::Shape;
use crate::ir::*;

pub(super) struct Repeats {
    /// Where each stretch starts. They do not overlap.
    pub starts: Vec<usize>,
    pub len: usize,
    pub shapes: Vec<Shape>,
}

/// A loop over this many stretches is sought too. It takes several levels of a tree at once, and the prover walks a
/// nest of loops many times over.
const MANY: usize = 16;

/// The repeat whose loop saves the most, if a stretch of at least `shortest` statements at any depth repeats.
pub(super) fn best(kernel: &Kernel, block: &[Statement], shortest: usize) -> Option<Repeats> {
    let text = Text::of(kernel, block);
    let saved = |Repeats { starts, len, .. }: &Repeats| (starts.len() - 1) * text.size(starts[0], *len);
    // Each turn tests the counter against every call, so many calls need a longer stretch to hide that.
    let kinds = [(2, shortest), (MANY, 4 * shortest)];
    kinds.into_iter().filter_map(|(times, shortest)| longest(&text, block, times, shortest)).max_by_key(saved)
}

/// The longest stretch that occurs at least so many times.
fn longest(text: &Text, block: &[Statement], times: usize, shortest: usize) -> Option<Repeats> {
    let repeat = |size| text.repeat(size).filter(|(starts, _)| starts.len() >= times);
    // Any part of a repeat repeats too, so the greatest size can be found by bisection.
    let (mut size, mut too_large) = (shortest, text.size(0, block.len()) / times + 1);
    let mut found = repeat(size)?;
    while size + 1 < too_large {
        let middle = size.midpoint(too_large);
        match repeat(middle) {
            Some(larger) => (size, found) = (middle, larger),
            None => too_large = middle,
        }
    }
    let (starts, len) = found;
    let shapes = |len: usize| starts.iter().map(|&start| Shape::of(&block[start..start + len])).collect::<Vec<_>>();
    let whole = shapes(len);
    let len = whole[1..].iter().map(|other| whole[0].statements_in_common(other)).min()?;
    let (size, shapes) = (text.size(starts[0], len), shapes(len));
    (size >= shortest).then_some(Repeats { starts, len, shapes })
}

/// A block with a number for each statement, which is equal where the operations and types are.
struct Text {
    tokens: Vec<u64>,
    /// For each prefix, its statements at any depth, and its polynomial hash.
    sizes: Vec<usize>,
    hashes: Vec<u64>,
    powers: Vec<u64>,
}

/// A prime. Hashes modulo a power of two collide on exactly the self-similar texts that trees of calls make.
const MODULUS: u128 = (1 << 61) - 1;
const BASE: u64 = 0x0123_4567_89AB_CDEF;

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % MODULUS) as u64
}

impl Text {
    fn of(kernel: &Kernel, block: &[Statement]) -> Self {
        let mut numbers = FxHashMap::default();
        let mut text = Self { tokens: Vec::new(), sizes: vec![0], hashes: vec![0], powers: vec![1] };
        for (place, statement) in block.iter().enumerate() {
            let (alone, next) = (std::slice::from_ref(statement), numbers.len() as u64 + 1);
            // A jump out of the stretch would skip the copying of its results, so it equals nothing.
            let token = *numbers
                .entry(if may_leave(alone) { place.to_string() } else { outline(kernel, alone) })
                .or_insert(next);
            text.tokens.push(token);
            text.sizes.push(text.sizes[place] + count_statements(alone));
            text.hashes.push(multiply_add(text.hashes[place], BASE, token));
            text.powers.push(multiply_add(text.powers[place], BASE, 0));
        }
        text
    }

    /// The starts and the length of the first stretch of at least `size` that repeats.
    fn repeat(&self, size: usize) -> Option<(Vec<usize>, usize)> {
        let (mut first_starts, mut end) = (FxHashMap::default(), 0);
        for start in 0..self.tokens.len() {
            while *self.sizes.get(end)? < self.sizes[start] + size {
                end += 1;
            }
            let (len, hash) = (end - start, self.hash(start, end));
            let first = *first_starts.entry(hash).or_insert(start);
            if first + len <= start && self.tokens[first..first + len] == self.tokens[start..end] {
                let mut starts = vec![first, start];
                for later in end..=self.tokens.len() - len {
                    let is_apart = starts[starts.len() - 1] + len <= later;
                    if is_apart
                        && self.hash(later, later + len) == hash
                        && self.tokens[later..later + len] == self.tokens[start..end]
                    {
                        starts.push(later);
                    }
                }
                return Some((starts, len));
            }
        }
        None
    }

    fn size(&self, start: usize, len: usize) -> usize {
        self.sizes[start + len] - self.sizes[start]
    }

    fn hash(&self, start: usize, end: usize) -> u64 {
        multiply_add(MODULUS as u64 - self.hashes[start], self.powers[end - start], self.hashes[end])
    }
}

/// All of some statements but the names of their values, variables and labels, their operands and their messages.
fn outline(kernel: &Kernel, statements: &[Statement]) -> String {
    let mut text = String::new();
    walk(statements, &mut |Statement { kind, .. }| {
        kind.each_operand(|operand| _ = write!(text, "{},", kernel.type_of(operand)));
        _ = match kind {
            Stmt::Let(value, expr) => {
                let mut expr = if let Expr::Get(_) = expr { Expr::Get(Var::new(0)) } else { expr.clone() };
                expr.each_operand_mut(|operand| *operand = Value::new(0).into());
                write!(text, "{} {expr:?}", kernel.values[*value].ty)
            }
            Stmt::Store(Address { memory, aligned, .. }, _) => write!(text, "store {memory:?} {aligned}"),
            Stmt::Check(_, site, _) | Stmt::Print(site, _) => {
                write!(text, "{} {:?}", kernel.sites[*site].at, kernel.sites[*site].kind)
            }
            Stmt::For(ForLoop { walk: Walk::Step { fits, .. }, unroll, .. }) => write!(text, "step {fits} {unroll:?}"),
            Stmt::For(ForLoop { walk, unroll, .. }) => write!(text, "{walk:?} {unroll:?}"),
            Stmt::Clear(memory) => write!(text, "{memory:?}"),
            Stmt::WriteImage(image, ..) => write!(text, "{image:?}"),
            Stmt::Set(..) | Stmt::If(..) | Stmt::Loop(..) | Stmt::Scope(..) => Ok(()),
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return | Stmt::Barrier => Ok(()),
        };
        _ = writeln!(text, " {:?} {:?}", std::mem::discriminant(kind), kind.blocks().map(Vec::len).collect::<Vec<_>>());
    });
    text
}
