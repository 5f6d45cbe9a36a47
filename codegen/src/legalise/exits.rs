//! C's `break` and `continue` have no labels, and some drivers miscompile `goto`. So a jump past the innermost loop or
//! scope sets a flag and breaks, and the flag is tested after each construct on the way.
//!
//! ```text
//! loop 'a {                  →   loop 'a {
//!     loop 'b { break 'a }           done = false  loop 'b { done = true  break 'b }
//! }                                  if done { break 'a }
//!                                }
//! ```

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::sort::sort;

/// A label, and whether the jump continues its loop.
type Exit = (Label, bool);

pub fn use_flags(kernel: &mut Kernel) {
    kernel.rewrite_with(&mut Exits::default());
}

#[derive(Default)]
struct Exits {
    flags: FxHashMap<Exit, Var>,
    /// The innermost loop or scope, and the jumps so far that go past it.
    innermost: Option<Label>,
    escaping: Vec<Exit>,
}

impl Exits {
    fn flag(&mut self, kernel: &mut Kernel, exit @ (label, continues): Exit) -> Var {
        *self.flags.entry(exit).or_insert_with(|| {
            let name = match (&kernel.labels[label].name, continues) {
                (Some(name), true) => format!("continue_{name}"),
                (Some(name), false) => format!("leave_{name}"),
                (None, true) => "next_turn".to_owned(),
                (None, false) => "done".to_owned(),
            };
            kernel.variable(Scalar::Bool, &name)
        })
    }

    fn set_flag(&mut self, out: &mut Builder, exit: Exit, raised: bool) {
        let flag = self.flag(out.kernel, exit);
        out.push(Stmt::Set(flag, Const::bool(raised).into()));
    }
}

impl Rewriter for Exits {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        if let Stmt::Break(label) | Stmt::Continue(label) = statement.kind
            && let Some(innermost) = self.innermost.filter(|&inner| inner != label)
        {
            let exit = (label, matches!(statement.kind, Stmt::Continue(_)));
            self.set_flag(out, exit, true);
            self.escaping.push(exit);
            return out.push(Stmt::Break(innermost));
        }
        let Some(own) = statement.kind.label() else {
            out.descend(self, &mut statement);
            return out.keep(statement);
        };
        let (outer, earlier) = (self.innermost.replace(own), self.escaping.len());
        out.descend(self, &mut statement);
        self.innermost = outer;
        let mut crossing = self.escaping.split_off(earlier);
        sort(&mut crossing);
        crossing.dedup();
        for &exit in crossing.iter().filter(|(label, _)| Some(*label) == outer) {
            self.set_flag(out, exit, false);
        }
        out.keep(statement);
        for exit @ (label, continues) in crossing {
            let flag = self.flag(out.kernel, exit);
            let (raised, arrived) = (out.get(flag), Some(label) == outer);
            let jump = if arrived && continues { Stmt::Continue(label) } else { Stmt::Break(outer.unwrap_or(label)) };
            out.when(raised, [jump]);
            self.escaping.extend((!arrived).then_some(exit));
        }
    }
}
