//! Rolls long stretches of code that repeat, such as the inlined calls of a helper, into loops.
//!
//! ```text
//! A(x); b; A(y); c; A(z)   →   p = x; for i in 0..3 { A(p); if i == 0 { b; p = y }; if i == 1 { c; p = z } }
//! ```
//!
//! A tree of calls inlines to code that is exponential in its depth, and both the prover and drivers take more than
//! linear time. A loop, unlike a C function, needs nothing new of references, panics or later passes. Proofs see less
//! through it, so only kernels that are too large to build quickly are touched, and only long stretches.

mod repeats;
mod shape;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use self::repeats::Repeats;
use self::shape::{Mention, Shape, Uses};
use crate::ir::*;
use crate::simplify::simplify;

/// A kernel with no more statements than this is left alone.
const LARGEST_UNTOUCHED: usize = 4096;
/// A larger one is rolled up until it has this many.
const WANTED_STATEMENTS: usize = 1024;
/// Beside a stretch of this many statements, a loop costs nothing.
const SHORTEST_STRETCH: usize = 64;
/// Each round takes one repeat of each block, which usually halves it at least.
const MOST_ROUNDS: usize = 32;

/// Shrinks a very large, unbound and simplified kernel. One with barriers stays, since merging could lose uniformity.
pub(crate) fn reroll(kernel: &mut Kernel) {
    if count_statements(&kernel.body) <= LARGEST_UNTOUCHED || contains(&kernel.body, &mut Stmt::is_collective) {
        return;
    }
    for _ in 0..MOST_ROUNDS {
        if count_statements(&kernel.body) <= WANTED_STATEMENTS || !round(kernel, SHORTEST_STRETCH) {
            break;
        }
    }
    simplify(kernel);
}

/// Rolls up the best repeat of each block that has one, but of no block inside it. Says whether there was any.
fn round(kernel: &mut Kernel, shortest: usize) -> bool {
    fn visit(kernel: &mut Kernel, uses: &Uses, block: &mut Block, shortest: usize) -> bool {
        if count_statements(block) < 2 * shortest {
            return false;
        }
        let Some(repeats) = repeats::best(kernel, block, shortest) else {
            let inner = block.iter_mut().flat_map(|statement| statement.kind.blocks_mut());
            return inner.fold(false, |changed, inner| changed | visit(kernel, uses, inner, shortest));
        };
        let (old, at) = (std::mem::take(block), Location::default());
        roll(&mut Builder { kernel, block, at }, uses, old, &repeats);
        true
    }
    let (uses, mut body) = (Uses::of(&kernel.body), std::mem::take(&mut kernel.body));
    let changed = visit(kernel, &uses, &mut body, shortest);
    kernel.body = body;
    if changed {
        keep_in_variables(kernel);
        kernel.assert_valid("reroll");
    }
    changed
}

/// Appends `old` with its repeats as one loop. Values then outlive their blocks, which the caller mends.
fn roll(out: &mut Builder, uses: &Uses, mut old: Block, Repeats { starts, len, shapes }: &Repeats) {
    // Each stretch, and the code from there to the next.
    let mut pieces: Vec<(Block, Block)> = Vec::new();
    for &start in starts.iter().rev() {
        let after = old.split_off(start + len);
        pieces.insert(0, (old.split_off(start), after));
    }
    out.block.append(&mut old);
    let (last, first) = (pieces.len() - 1, &pieces[0].0);
    out.at = first[0].at;
    let counter = out.kernel.values.add(ValueInfo { ty: Scalar::U32.into(), name: Some("call".to_owned()) });
    let mut merged = Merged::new(out.kernel, first, shapes, counter);
    let (rest, number) = (std::mem::take(&mut pieces[last].1), |count: usize| Const::int(Scalar::U32, count as i128));

    let kept: Vec<_> = pieces.iter().map(|(stretch, _)| uses.outliving(stretch)).collect();
    let enter = |out: &mut Builder, call: usize| {
        merged.parameters.iter().for_each(|(var, operands)| out.push(Stmt::Set(*var, operands[call])));
        let vars = merged.vars.iter().zip(&shapes[call].vars).filter(|(_, own)| kept[call].vars.contains(own));
        vars.for_each(|(&var, &own)| copy(out, var, own));
    };
    enter(out, 0);
    for (call, (_, between)) in pieces.into_iter().enumerate() {
        let mut code = Builder { kernel: out.kernel, block: &mut merged.body, at: out.at };
        let is_call = code.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, counter.into(), number(call).into()));
        let afterwards = code.nested(|out| {
            let values =
                merged.values.iter().zip(&shapes[call].values).filter(|(_, own)| kept[call].values.contains(own));
            values.for_each(|(&value, &own)| out.push(Stmt::Let(own, Expr::Copy(value))));
            let vars = merged.vars.iter().zip(&shapes[call].vars).filter(|(_, own)| kept[call].vars.contains(own));
            vars.for_each(|(&var, &own)| copy(out, own, var));
            out.block.extend(between);
            if call < last {
                enter(out, call + 1);
            }
        });
        code.push(Stmt::If(is_call, afterwards, Block::new()));
    }
    let (label, start, end) = (out.label(), number(0).into(), number(last + 1).into());
    out.push(Stmt::For(ForLoop { label, counter, start, end, walk: Walk::Up, unroll: None, body: merged.body }));
    out.block.extend(rest);
}

fn copy(out: &mut Builder, target: Var, source: Var) {
    let value = out.get(source);
    out.push(Stmt::Set(target, value));
}

/// The one copy of the code that stands for every stretch.
struct Merged {
    body: Block,
    /// What stands for the values and variables of a [`Shape`], in their order.
    values: Vec<Operand>,
    vars: Vec<Var>,
    /// A variable for each operand on which the stretches differ, and what it is in each.
    parameters: Vec<(Var, Vec<Operand>)>,
}

impl Merged {
    fn new(kernel: &mut Kernel, first: &Block, shapes: &[Shape], counter: Value) -> Self {
        let mut renamer = Renamer::default();
        let vars: Vec<_> = shapes[0].vars.iter().map(|&var| kernel.vars.add(kernel.vars[var].clone())).collect();
        renamer.vars.extend(shapes[0].vars.iter().copied().zip(vars.iter().copied()));
        let mut code = renamer.block(kernel, first);
        let values = shapes[0].values.iter().map(|&value| renamer.operand(value.into())).collect();

        let (mut body, mut parameters, mut known) = (Block::new(), Vec::new(), FxHashMap::default());
        let mut out = Builder { kernel, block: &mut body, at: first[0].at };
        let is_operand = |&place: &usize| matches!(shapes[0].mentions[place], Mention::Value(_) | Mention::Outer(_));
        let (mut operands, mut sites) = ((0..shapes[0].mentions.len()).filter(is_operand), 0..);
        walk_mut(&mut code, &mut |Statement { kind, .. }| {
            kind.each_operand_mut(|operand| {
                let place = operands.next().expect("the shape lists every operand");
                let each: Vec<_> = shapes.iter().filter_map(|shape| shape.mentions[place].outer()).collect();
                if each.iter().any(|other| *other != each[0]) {
                    *operand = *known.entry(each.clone()).or_insert_with(|| {
                        let var = out.kernel.variable(out.kernel.type_of(each[0]), "argument");
                        parameters.push((var, each));
                        out.get(var)
                    });
                }
            });
            if let Stmt::Check(_, site, words) | Stmt::Print(site, words) = kind {
                let place = sites.next().unwrap_or_default();
                *site = merge_sites(out.kernel, shapes.iter().map(|shape| shape.sites[place]).collect());
                words.insert(0, counter.into());
            }
        });
        body.append(&mut code);
        Self { body, values, vars, parameters }
    }
}

/// A site whose first word chooses among these, which have one position and kind.
fn merge_sites(kernel: &mut Kernel, sites: Vec<Site>) -> Site {
    let messages: Vec<_> = sites.iter().map(|&site| kernel.sites[site].message.clone()).collect();
    let message = Message::new(move |words| messages[words[0] as usize].render(&words[1..]));
    kernel.sites.add(SiteInfo { message, ..kernel.sites[sites[0]].clone() })
}
