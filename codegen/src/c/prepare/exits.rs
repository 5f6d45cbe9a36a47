//! C's `break` and `continue` have no labels, and some drivers miscompile `goto`. So a jump past the innermost loop or
//! scope sets a flag and breaks, and the flag is tested after each construct on the way.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::sort::sort;

/// A label, and whether the jump continues its loop.
type Exit = (Label, bool);

pub fn use_flags(kernel: &mut Kernel) {
    let body = std::mem::take(&mut kernel.body);
    kernel.body = Exits { kernel, flags: FxHashMap::default() }.block(body, None, &mut Vec::new());
}

struct Exits<'a> {
    kernel: &'a mut Kernel,
    flags: FxHashMap<Exit, Var>,
}

impl Exits<'_> {
    fn flag(&mut self, exit @ (label, continues): Exit) -> Var {
        *self.flags.entry(exit).or_insert_with(|| {
            let name = match (&self.kernel.labels[label].name, continues) {
                (Some(name), true) => format!("continue_{name}"),
                (Some(name), false) => format!("leave_{name}"),
                (None, true) => "next_turn".to_owned(),
                (None, false) => "done".to_owned(),
            };
            self.kernel.variable(Scalar::Bool, &name)
        })
    }

    /// Adds to `escaping` the jumps that go past `innermost`.
    fn block(&mut self, old: Block, innermost: Option<Label>, escaping: &mut Vec<Exit>) -> Block {
        let mut new = Block::with_capacity(old.len());
        for Statement { mut kind, at } in old {
            let mut crossing = Vec::new();
            match kind {
                Stmt::Break(label) | Stmt::Continue(label)
                    if let Some(innermost) = innermost.filter(|&inner| inner != label) =>
                {
                    let exit = (label, matches!(kind, Stmt::Continue(_)));
                    new.push(Statement { kind: Stmt::Set(self.flag(exit), Const::bool(true).into()), at });
                    escaping.push(exit);
                    kind = Stmt::Break(innermost);
                }
                _ => {
                    let (label, jumps) = if let Some(own) = kind.label() {
                        (Some(own), &mut crossing)
                    } else {
                        (innermost, &mut *escaping)
                    };
                    kind.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner), label, jumps));
                }
            }
            sort(&mut crossing);
            crossing.dedup();
            for &exit in crossing.iter().filter(|(label, _)| Some(*label) == innermost) {
                new.push(Statement { kind: Stmt::Set(self.flag(exit), Const::bool(false).into()), at });
            }
            new.push(Statement { kind, at });
            for exit @ (label, continues) in crossing {
                let flag = self.flag(exit);
                let mut code = Builder { kernel: self.kernel, block: &mut new, at };
                let (raised, arrived) = (code.get(flag), Some(label) == innermost);
                code.when(
                    raised,
                    [if arrived && continues {
                        Stmt::Continue(label)
                    } else {
                        Stmt::Break(innermost.unwrap_or(label))
                    }],
                );
                escaping.extend((!arrived).then_some(exit));
            }
        }
        new
    }
}
