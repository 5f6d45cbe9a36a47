//! Puts each *region*, a run of statements without a barrier, in a loop over the thread's work-items.
//!
//! The branches and loops around barriers stay the thread's own. The hard case is a jump out of a region. One that skips
//! a barrier is taken by the whole group, so the thread takes it after the loop. Any other may be taken by only some
//! work-items, which then sit out the regions up to its target.

use rustc_hash::FxHashSet;

use super::repeat;
use crate::ir::*;

#[derive(Default)]
pub(super) struct Regions {
    /// The labels of their loops.
    pub loops: FxHashSet<Label>,
    /// The variables that belong to the thread, and not to a work-item.
    pub thread_vars: FxHashSet<Var>,
}

/// What lies between some point and the target of a jump.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Skipped {
    Nothing,
    Code,
    Barrier,
}

struct Target {
    jump: Stmt,
    /// From the end of the current block.
    skipped: Skipped,
    /// Whether a work-item is on its way there, once some region needs that.
    flag: Option<Var>,
}

struct Wrapper {
    items: u32,
    targets: Vec<Target>,
    regions: Regions,
}

pub(super) fn wrap(kernel: &mut Kernel, items_per_thread: u32) -> Regions {
    let mut wrapper = Wrapper { items: items_per_thread, targets: Vec::new(), regions: Regions::default() };
    let body = std::mem::take(&mut kernel.body);
    kernel.body = kernel.build(|out| wrapper.with_targets(out, vec![(Stmt::Return, Skipped::Nothing)], body));
    wrapper.regions
}

impl Wrapper {
    /// Appends a block that these further jumps can leave, after the clearing of their flags.
    fn with_targets(&mut self, out: &mut Builder, jumps: Vec<(Stmt, Skipped)>, block: Block) {
        let outer = self.targets.len();
        self.targets.extend(jumps.into_iter().map(|(jump, skipped)| Target { jump, skipped, flag: None }));
        let body = out.nested(|out| self.block(out, block));
        let flags: Vec<_> = self.targets.drain(outer..).filter_map(|target| target.flag).collect();
        if !flags.is_empty() {
            self.each_item(out, |out, _| {
                flags.iter().for_each(|&flag| out.push(Stmt::Set(flag, Const::bool(false).into())))
            });
        }
        out.block.extend(body);
    }

    fn block(&mut self, out: &mut Builder, block: Block) {
        let (last, last_wait, mut run) =
            (block.len().saturating_sub(1), block.iter().rposition(Statement::waits), Block::new());
        for (place, statement) in block.into_iter().enumerate() {
            if !statement.waits() {
                run.push(statement);
                continue;
            }
            self.region(out, std::mem::take(&mut run), Skipped::Barrier);
            let after = match place {
                _ if statement.kind.is_loop() || Some(place) < last_wait => Skipped::Barrier,
                _ if place < last => Skipped::Code,
                _ => Skipped::Nothing,
            };
            self.control(out, statement, after);
        }
        self.region(out, run, Skipped::Nothing);
    }

    /// Appends a barrier, or a statement with one inside. A jump out of it also skips `after`.
    fn control(&mut self, out: &mut Builder, mut statement: Statement, after: Skipped) {
        let before: Vec<_> = self.targets.iter().map(|target| target.skipped).collect();
        self.targets.iter_mut().for_each(|target| target.skipped = target.skipped.max(after));
        let jumps = match statement.kind.label() {
            Some(label) if statement.kind.is_loop() => {
                vec![(Stmt::Break(label), Skipped::Barrier), (Stmt::Continue(label), Skipped::Nothing)]
            }
            label => label.map(|label| (Stmt::Break(label), Skipped::Nothing)).into_iter().collect(),
        };
        for inner in statement.kind.blocks_mut() {
            let old = std::mem::take(inner);
            *inner = out.nested(|out| self.with_targets(out, jumps.clone(), old));
        }
        self.targets.iter_mut().zip(before).for_each(|(target, skipped)| target.skipped = skipped);
        out.keep(statement);
    }

    /// Appends a region, from whose end a jump skips `after` to reach the end of the block.
    fn region(&mut self, out: &mut Builder, run: Block, after: Skipped) {
        let Some(first) = run.first() else { return };
        out.at = first.at;
        let on_their_way: Vec<_> = self.targets.iter().filter_map(|target| target.flag).collect();
        // What stands for each jump besides leaving the work-item's iteration, and the jumps that the thread takes.
        let (mut notes, mut taken) = (Vec::new(), Vec::new());
        for target in self.targets.iter_mut().filter(|target| contains(&run, &mut |stmt| *stmt == target.jump)) {
            let flag = match target.skipped.max(after) {
                Skipped::Nothing => None,
                Skipped::Code => Some(*target.flag.get_or_insert_with(|| out.kernel.variable(Scalar::Bool, "left"))),
                Skipped::Barrier => {
                    let flag = out.kernel.variable(Scalar::Bool, "all_left");
                    out.push(Stmt::Set(flag, Const::bool(false).into()));
                    self.regions.thread_vars.insert(flag);
                    taken.push((flag, target.jump.clone()));
                    Some(flag)
                }
            };
            notes.push((target.jump.clone(), flag));
        }
        self.each_item(out, |out, label| {
            for flag in on_their_way {
                let has_left = out.get(flag);
                out.when(has_left, [Stmt::Continue(label)]);
            }
            let mut redirect = |out: &mut Builder, statement: Statement| {
                let Some((_, flag)) = notes.iter().find(|(jump, _)| *jump == statement.kind) else {
                    return out.keep(statement);
                };
                flag.iter().for_each(|&flag| out.push(Stmt::Set(flag, Const::bool(true).into())));
                out.push(Stmt::Continue(label));
            };
            let run = out.rewritten(&mut redirect, run);
            out.block.extend(run);
        });
        for (flag, jump) in taken {
            let have_left = out.get(flag);
            out.when(have_left, [jump]);
        }
    }

    fn each_item(&mut self, out: &mut Builder, write: impl FnOnce(&mut Builder, Label)) {
        repeat(out, self.items, "item", |out, label, _| {
            self.regions.loops.insert(label);
            write(out, label);
        });
    }
}
