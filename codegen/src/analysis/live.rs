//! How much a work-item keeps while it waits for its group. A CPU's driver holds that for the whole group at once.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The longest array that a driver is taken to split.
const MOST_SPLIT_ELEMENTS: usize = 256;

/// An estimate of the bytes of values and variables that live across barriers.
///
/// It is a sum and not a peak, since PoCL gives each such value an array of its own. It also splits a kernel with
/// barriers at the edges of loops, and sees each assignment to a variable as another value. A small array
/// counts here too, since it may be split into variables.
pub fn bytes_across_barriers(kernel: &Kernel) -> usize {
    if !waits(&kernel.body) {
        return 0;
    }
    let mut spans = Spans::default();
    spans.block(&kernel.body);
    let values = spans.values.iter().filter(|(_, span)| span.last > span.first);
    let values = values.map(|(&value, _)| kernel.values[value].ty.bytes());
    let versions = |span: &Span| span.writes.min(span.last - span.first);
    let vars = spans.vars.iter().map(|(&var, span)| kernel.vars[var].ty.bytes() * (1 + versions(span)));
    let arrays = spans.arrays.iter().filter_map(|(&array, span)| match &kernel.memories[array] {
        info @ MemoryInfo { space: Space::Private(..=MOST_SPLIT_ELEMENTS), .. } => Some(info.bytes()? * versions(span)),
        _ => None,
    });
    values.chain(vars).chain(arrays).sum()
}

/// The first and last region that mention something, in the order of the text.
struct Span {
    first: usize,
    last: usize,
    writes: usize,
}

#[derive(Default)]
struct Spans {
    region: usize,
    values: FxHashMap<Value, Span>,
    vars: FxHashMap<Var, Span>,
    arrays: FxHashMap<Memory, Span>,
}

impl Spans {
    fn block(&mut self, block: &Block) {
        for Statement { kind, .. } in block {
            self.region += usize::from(kind.is_collective() || kind.is_loop());
            let (region, new) = (self.region, Span { first: self.region, last: self.region, writes: 0 });
            kind.each_operand(|operand| {
                operand
                    .as_value()
                    .and_then(|value| self.values.get_mut(&value))
                    .into_iter()
                    .for_each(|span| span.last = region)
            });
            let mentioned = match *kind {
                Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) => {
                    Some(self.vars.entry(var).or_insert(Span { ..new }))
                }
                _ => kind.address().map(|address| self.arrays.entry(address.memory).or_insert(Span { ..new })),
            };
            if let Some(span) = mentioned {
                span.last = region;
                span.writes += usize::from(matches!(kind, Stmt::Set(..) | Stmt::Store(..)));
            }
            match *kind {
                Stmt::Let(value, _) => _ = self.values.insert(value, new),
                Stmt::For(ForLoop { counter, .. }) => {
                    _ = self.values.insert(counter, Span { first: region - 1, ..new })
                }
                _ => {}
            }
            kind.blocks().for_each(|inner| self.block(inner));
            self.region += usize::from(kind.is_loop());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_needed_after_a_barrier_counts() {
        let with = |middle| {
            let head = "kernel k group 2 1 1 memory data: f64 write 0 let a = data[0] let b = data[1] let c = a * b";
            bytes_across_barriers(&parse(&format!("{head} {middle} data[2] = c + a")))
        };
        assert_eq!([with(""), with("barrier")], [0, 16]);
    }
}
