//! A kernel as strings of tokens, in which stretches with the same operations are equal substrings.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Tables;
use crate::analysis::route::Route;
use crate::ir::*;

/// The blocks of a kernel.
pub(super) struct Text<'k> {
    pub lines: Vec<Line<'k>>,
}

/// A block, up to the jump that may end it.
pub(super) struct Line<'k> {
    pub statements: &'k [Statement],
    /// Equal where the operations and types are, at every depth.
    pub tokens: Vec<u32>,
    /// For each prefix, its statements at any depth.
    pub sizes: Vec<usize>,
}

/// All of a statement but its blocks, its message, its operands, and the names of its values, variables and labels.
#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Let(Type, Expr),
    /// A load from one of the pass's own tables, of this length.
    Constant(Type, usize),
    Store(Memory, bool),
    Report(Location, SiteKind, bool),
    For(Discriminant<Walk>, bool, Option<u32>),
    Clear(Memory),
    WriteImage(Image),
    Other(Discriminant<Stmt>),
}

/// An operation, the types of its operands, the tokens of its blocks, and its zone.
type Spelling = (Operation, SmallVec<[Type; 3]>, Vec<Vec<u32>>, u32);

/// Which stretches may be equal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Anywhere,
    /// Those in one *zone*, a run of statements off the group's [`Route`]. The loop around them may then diverge.
    WithinZones,
}

struct Reader<'k> {
    kernel: &'k Kernel,
    tables: Tables,
    zone: u32,
    tokens: FxHashMap<Spelling, u32>,
    lines: Vec<Line<'k>>,
}

impl<'k> Text<'k> {
    pub fn of(kernel: &'k Kernel, tables: Tables, reach: Reach) -> Self {
        let mut reader = Reader { kernel, tables, zone: 0, tokens: FxHashMap::default(), lines: Vec::new() };
        let route = (reach == Reach::WithinZones).then(|| Route::of(&kernel.body));
        reader.block(&kernel.body, route.as_ref(), &mut 0);
        Self { lines: reader.lines }
    }
}

impl<'k> Reader<'k> {
    /// Gives the tokens of a block, and adds its statements to `total`. The `route` cuts it into zones.
    fn block(&mut self, block: &'k [Statement], route: Option<&Route>, total: &mut usize) -> Vec<u32> {
        let (mut tokens, mut sizes, mut size) = (Vec::new(), vec![0], 0);
        for statement @ Statement { kind, .. } in block {
            let route = route.filter(|route| route.has(statement));
            let border = u32::from(route.is_some());
            let read = |inner: &'k Block| {
                self.zone += border;
                self.block(inner, route, &mut size)
            };
            let (blocks, mut types) = (kind.blocks().map(read).collect(), SmallVec::new());
            kind.each_operand(|operand| types.push(self.kernel.type_of(operand)));
            let (operation, next) = (self.operation(kind), self.tokens.len() as u32 + 1);
            tokens.push(*self.tokens.entry((operation, types, blocks, self.zone + border)).or_insert(next));
            self.zone += 2 * border;
            size += 1;
            sizes.push(size);
        }
        *total += size;
        let len = block.len() - usize::from(ends_in_jump(block));
        sizes.truncate(len + 1);
        self.lines.push(Line { statements: &block[..len], tokens: tokens[..len].to_vec(), sizes });
        tokens
    }

    fn operation(&self, stmt: &Stmt) -> Operation {
        let kernel = self.kernel;
        match *stmt {
            Stmt::Let(value, Expr::Load(Address { memory, .. })) if self.tables.contains(memory) => {
                Operation::Constant(kernel.values[value].ty, kernel.memories[memory].bytes().unwrap_or_default())
            }
            Stmt::Let(value, ref expr) => {
                let mut expr = if let Expr::Get(_) = expr { Expr::Get(Var::new(0)) } else { expr.clone() };
                expr.each_operand_mut(|operand| *operand = Value::new(0).into());
                Operation::Let(kernel.values[value].ty, expr)
            }
            Stmt::Store(Address { memory, aligned, .. }, _) => Operation::Store(memory, aligned),
            Stmt::Check(_, site, _) | Stmt::Print(site, _) => {
                Operation::Report(kernel.sites[site].at, kernel.sites[site].kind, matches!(stmt, Stmt::Check(..)))
            }
            Stmt::For(ForLoop { walk, unroll, .. }) => {
                Operation::For(discriminant(&walk), matches!(walk, Walk::Step { fits: true, .. }), unroll)
            }
            Stmt::Clear(memory) => Operation::Clear(memory),
            Stmt::WriteImage(image, ..) => Operation::WriteImage(image),
            Stmt::Set(..) | Stmt::If(..) | Stmt::Loop(..) | Stmt::Scope(..) => Operation::Other(discriminant(stmt)),
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return | Stmt::Barrier => Operation::Other(discriminant(stmt)),
        }
    }
}
