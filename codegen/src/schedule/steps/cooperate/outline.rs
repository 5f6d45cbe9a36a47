//! What the step would make of a kernel, for the cost model.

use rustc_hash::FxHashSet;

use super::Deal;
use super::choose::choose;
use super::keep::{LENGTH_STEP, allot, find_rows};
use super::parts::parted_loop;
use super::split::{Channel, Split};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
use crate::ir::*;

pub(crate) struct Outline {
    /// In the order of the text.
    pub loops: Vec<SharedLoop>,
    /// The local memory that one work-item's kept rows would take.
    pub kept_bytes: usize,
    /// Whether the first loop can be cut into parts for several groups.
    pub may_part: bool,
}

pub(crate) struct SharedLoop {
    pub label: Label,
    /// What a helper runs for an iteration, and what the owner does unless that is regrouped.
    pub helping: Block,
    pub folding: Block,
    /// The accesses that helpers make.
    pub helped: FxHashSet<StmtId>,
    /// What an iteration sends to and from the owner, and the room that takes in a slab.
    pub channel_bytes: usize,
    pub slab_bytes: usize,
    /// The size of a lane's state, if the loop can be regrouped.
    pub state_bytes: usize,
    /// If rows are kept: whether it reads one, and whether the owner needs nothing else.
    pub reads_row: bool,
    pub folds_row: bool,
}

impl Outline {
    /// The outline of a normalised kernel, or why no loop of it can be shared.
    pub fn of(kernel: &mut Kernel, summary: &mut Summary, deal: Deal, launch: &dyn Numbers) -> Result<Self, String> {
        let (choice, body) = (choose(kernel, summary, deal, launch), kernel.body.clone());
        let mut outline = Self { loops: Vec::new(), kept_bytes: 0, may_part: parted_loop(kernel, &choice).is_some() };
        let (mut blocks, mut kept, mut readers) = (vec![&body], FxHashSet::default(), FxHashSet::default());
        walk(&body, &mut |statement| blocks.extend(statement.kind.blocks()));
        for block in blocks {
            for mut rows in find_rows(kernel, summary, &choice, block) {
                let label = |place: usize| block[place].kind.label().expect("a row is of loops");
                let count = summary.trip_count(label(rows[0].source));
                let Some(length) = count.and_then(|count| summary.evaluate(count, &|input| launch.input(input))) else {
                    continue;
                };
                let (arrays, mut counted) = (allot(kernel, &mut rows), FxHashSet::default());
                let bytes = rows.iter().zip(arrays).filter(|&(_, array)| counted.insert(array));
                let bytes: usize = bytes.map(|(row, _)| kernel.values[row.value].ty.bytes()).sum();
                outline.kept_bytes += bytes * (u64::from(length as u32).next_multiple_of(LENGTH_STEP) as usize + 4);
                kept.extend(rows.iter().flat_map(|row| row.readers.iter().map(|&(_, value)| value).chain([row.value])));
                readers.extend(rows.iter().flat_map(|row| row.readers.iter().map(|&(place, _)| label(place))));
            }
        }
        walk(&body, &mut |statement| {
            let Stmt::For(counted) = &statement.kind else { return };
            let Some(dependence) = choice.loops.get(&counted.label) else { return };
            let [ordered, regrouped] = [false, true].map(|regroups| {
                Split::of(kernel, counted, dependence, regroups, deal != Deal::Columns)
                    .expect("the loop was chosen because it splits")
            });
            let bytes = |channels: &[Channel]| channels.iter().map(|it| kernel.vars[it.var].ty.bytes()).sum::<usize>();
            let state = regrouped.regrouping.map(|folds| folds.vars()).unwrap_or_default();
            let is_sent = |var: &Var| ordered.inward.iter().any(|channel| channel.var == *var);
            let mut sends_other = |stmt: &Stmt| matches!(stmt, Stmt::Set(var, Operand::Value(value)) if is_sent(var) && !kept.contains(value));
            let folds_row = ordered.post.is_empty() && !contains(&ordered.map, &mut sends_other);
            let (helping, mut helped) = ([ordered.checks, ordered.map, ordered.post].concat(), FxHashSet::default());
            walk(&helping, &mut |inner| helped.extend(inner.kind.address().map(|_| inner.id)));
            outline.loops.push(SharedLoop {
                label: counted.label,
                helping,
                folding: ordered.fold,
                helped,
                channel_bytes: bytes(&ordered.inward) + 2 * bytes(&ordered.outward),
                slab_bytes: bytes(&ordered.inward).max(bytes(&ordered.outward)),
                state_bytes: state.iter().map(|&var| kernel.vars[var].ty.bytes()).sum(),
                reads_row: readers.contains(&counted.label),
                folds_row,
            });
        });
        if outline.loops.is_empty() { Err(choice.why_not()) } else { Ok(outline) }
    }
}
