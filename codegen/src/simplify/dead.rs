//! Removes what nothing needs: values, writes to variables and private arrays, and the branches and counted loops that
//! held nothing else. Something that is only needed to compute itself is not needed.
//!
//! ```text
//! for k in 0..n { count = count + 1 }   →   out[i] = x
//! out[i] = x
//! ```

use crate::ir::*;

/// Each sweep carries a need once more round each loop. After this many, every read counts as needed, which settles.
const MAX_PRECISE_SWEEPS: usize = 8;

pub fn remove(kernel: &mut Kernel) -> bool {
    let mut body = std::mem::take(&mut kernel.body);
    let is_shared = |(_, memory): (_, &MemoryInfo)| !matches!(memory.space, Space::Private(_));
    let mut liveness = Liveness {
        values: vec![false; kernel.values.len()],
        memories: kernel.memories.iter().map(is_shared).collect(),
        after: vec![Live::default(); kernel.labels.len()],
        next_turn: vec![Live::default(); kernel.labels.len()],
        grew: true,
        every_read: false,
        deleting: false,
    };
    let mut sweeps = 0;
    while std::mem::take(&mut liveness.grew) {
        sweeps += 1;
        liveness.every_read = sweeps > MAX_PRECISE_SWEEPS;
        liveness.block(&mut body, &mut Live::default());
    }
    liveness.deleting = true;
    liveness.block(&mut body, &mut Live::default());
    kernel.body = body;
    false
}

/// The variables whose present contents may still be read, as the words of a bit set that are not zero, in order.
///
/// Few usually are at any one point. But one that some path leaves unset, as a `None` does its payload, is live from the
/// kernel's start, and a large kernel has thousands of those.
#[derive(Clone, Default)]
struct Live(Vec<(usize, u64)>);

impl Live {
    fn word_of(var: Var) -> (usize, u64) {
        (var.index() / 64, 1 << (var.index() % 64))
    }

    fn find(&self, word: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&word, |&(word, _)| word)
    }

    fn insert(&mut self, var: Var) {
        let (word, bit) = Self::word_of(var);
        match self.find(word) {
            Ok(place) => self.0[place].1 |= bit,
            Err(place) => self.0.insert(place, (word, bit)),
        }
    }

    fn remove(&mut self, var: Var) -> bool {
        let (word, bit) = Self::word_of(var);
        let Ok(place) = self.find(word) else { return false };
        let before = self.0[place].1;
        match before & !bit {
            0 => _ = self.0.remove(place),
            rest => self.0[place].1 = rest,
        }
        before & bit != 0
    }

    /// Says whether that added any.
    fn include(&mut self, other: &Self) -> bool {
        let (mut place, mut grew) = (0, false);
        for &(word, bits) in &other.0 {
            while place < self.0.len() && self.0[place].0 < word {
                place += 1;
            }
            if place == self.0.len() || self.0[place].0 != word {
                self.0.insert(place, (word, 0));
            }
            grew |= bits & !self.0[place].1 != 0;
            self.0[place].1 |= bits;
        }
        grew
    }
}

struct Liveness {
    values: Vec<bool>,
    memories: Vec<bool>,
    /// What is live where a `Break` and a `Continue` of each label lead.
    after: Vec<Live>,
    next_turn: Vec<Live>,
    grew: bool,
    every_read: bool,
    deleting: bool,
}

impl Liveness {
    /// Moves `live` from the end of the block to its start, and says whether anything in it is needed.
    fn block(&mut self, block: &mut Block, live: &mut Live) -> bool {
        let mut needed: Vec<bool> = block.iter_mut().rev().map(|next| self.statement(&mut next.kind, live)).collect();
        let any = needed.contains(&true);
        if self.deleting {
            block.retain(|_| needed.pop() == Some(true));
        }
        any
    }

    fn statement(&mut self, stmt: &mut Stmt, live: &mut Live) -> bool {
        let needed = match stmt {
            Stmt::Let(value, expr) => {
                let needed = self.values[value.index()] || expr.has_effect();
                match *expr {
                    _ if !needed && !self.every_read => {}
                    Expr::Get(var) => live.insert(var),
                    Expr::Load(from) => self.grew |= !std::mem::replace(&mut self.memories[from.memory.index()], true),
                    _ => {}
                }
                needed
            }
            Stmt::Set(var, _) => live.remove(*var),
            Stmt::Store(address, _) => self.memories[address.memory.index()],
            Stmt::If(_, then, otherwise) => {
                let mut other = live.clone();
                let needed = self.block(then, live) | self.block(otherwise, &mut other);
                live.include(&other);
                needed
            }
            Stmt::Scope(label, body) => {
                self.after[label.index()] = live.clone();
                self.block(body, live)
            }
            Stmt::Loop(label, body) => {
                self.turn(*label, body, live);
                true
            }
            Stmt::For(ForLoop { label, body, .. }) => {
                self.next_turn[label.index()].include(live);
                let needed = self.turn(*label, body, live);
                live.include(&self.after[label.index()]);
                needed
            }
            _ => {
                match stmt {
                    Stmt::Break(label) => live.clone_from(&self.after[label.index()]),
                    Stmt::Continue(label) => live.clone_from(&self.next_turn[label.index()]),
                    _ if stmt.is_jump() => live.0.clear(),
                    _ => {}
                }
                true
            }
        };
        if needed {
            stmt.each_operand(|operand| {
                operand.as_value().into_iter().for_each(|used| self.values[used.index()] = true)
            });
        }
        needed
    }

    fn turn(&mut self, label: Label, body: &mut Block, live: &mut Live) -> bool {
        self.after[label.index()] = std::mem::replace(live, self.next_turn[label.index()].clone());
        let needed = self.block(body, live);
        self.grew |= self.next_turn[label.index()].include(live);
        needed
    }
}
