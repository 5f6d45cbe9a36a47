//! Keeps a row in local memory between loops that read it, or what a costly function made of it.
//!
//! ```text
//! for j in 0..n { sum += exp(x[j]) }                for j in 0..n { row[j] = exp(x[j]);  sum += row[j] }
//! for j in 0..n { y[j] = exp(x[j]) / sum }    =>    for j in 0..n { y[j] = row[j] / sum }
//! ```
//!
//! The loops are shared ones in one block, with the same bounds, and the launch bounds their length. A row takes the place
//! of one that its loop is the last to read.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choose::Choice;
use super::fragment::*;
use super::split::{Phase, Split, phases};
use super::team::{Deal, Team, local_array, pitch};
use crate::analysis::access::{Along, Summary};
use crate::analysis::index::{Atom, Index};
use crate::analysis::launch::{Assumption, Assumptions};
use crate::ir::*;

/// Rows whose lengths round up to the same multiple of this share a build.
pub(crate) const LENGTH_STEP: u64 = 128;
/// Longer rows fit no device, and their strides stay far from wrapping.
const MAX_LENGTH: u64 = 1 << 16;

/// What a value is, in terms that are the same in every loop.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    /// An element: its memory, type, stride and first index.
    Element(Memory, Type, Index, Index),
    /// An expression, whose operands are the first values to have their meanings.
    Result(Expr, Type),
}

/// A value that one loop keeps for later ones. Loops are named by their places in the block.
pub(crate) struct Row {
    pub value: Value,
    pub source: usize,
    /// Each loop that reads it, and the value that it stands for there.
    pub readers: Vec<(usize, Value)>,
}

/// Loops with the same bounds, and what they have computed so far.
struct Series {
    bounds: [Index; 2],
    /// The first value to have each meaning, and its loop.
    firsts: FxHashMap<Meaning, (Value, usize)>,
    rows: BTreeMap<Value, Row>,
}

/// Rewrites the loops that gain. Gives `None`, and a kernel of no use, if one of them could then not be shared.
pub(super) fn keep_rows(
    kernel: &mut Kernel,
    summary: &mut Summary,
    choice: &Choice,
    team: &Team,
    assumptions: &Assumptions,
) -> Option<()> {
    let mut body = std::mem::take(&mut kernel.body);
    let mut visit = |block: &mut Block| {
        for rows in find_rows(kernel, summary, choice, block) {
            let Stmt::For(first) = &block[rows[0].source].kind else { unreachable!("a row comes from a loop") };
            if let Some(length) = longest(summary, first.label, assumptions) {
                kernel.notes.extend(rows.iter().map(|row| format!("the loop at {} keeps a row", block[row.source].at)));
                rewrite(kernel, block, rows, team, pitch(length));
            }
        }
        drop_overwritten_stores(kernel, summary, block);
    };
    if team.step.deal != Deal::Packed {
        visit(&mut body);
        walk_mut(&mut body, &mut |statement| statement.kind.blocks_mut().for_each(&mut visit));
    }
    let mut splits = true;
    walk(&body, &mut |statement| {
        if let Stmt::For(counted) = &statement.kind
            && let Some(dependence) = choice.loops.get(&counted.label)
        {
            splits &= Split::of(kernel, counted, dependence, false, false).is_ok();
        }
    });
    kernel.body = body;
    splits.then_some(())
}

/// The rows that the shared loops of a block could keep, for each series of loops that has any.
pub(crate) fn find_rows(kernel: &Kernel, summary: &mut Summary, choice: &Choice, block: &Block) -> Vec<Vec<Row>> {
    let mut all: Vec<Series> = Vec::new();
    for (place, statement) in block.iter().enumerate() {
        let written = stored_memories(statement);

        let mut current = None;
        if let Stmt::For(counted) = &statement.kind
            && let (Walk::Up, Some(dependence)) = (counted.walk, choice.loops.get(&counted.label))
        {
            let bounds = [counted.start, counted.end].map(|bound| summary.index(bound));
            let known = all.iter().position(|series| series.bounds == bounds).unwrap_or_else(|| {
                all.push(Series { bounds, firsts: FxHashMap::default(), rows: BTreeMap::new() });
                all.len() - 1
            });
            all[known].add(kernel, summary, counted, &phases(&counted.body, dependence, false), place);
            current = Some(known);
        }
        for (_, series) in all.iter_mut().enumerate().filter(|&(other, _)| Some(other) != current) {
            written.iter().for_each(|&memory| series.forget(memory));
        }
    }
    all.into_iter()
        .map(|series| series.rows.into_values().collect::<Vec<_>>())
        .filter(|rows| !rows.is_empty())
        .collect()
}

impl Series {
    fn forget(&mut self, memory: Memory) {
        self.firsts.retain(|meaning, _| !matches!(meaning, Meaning::Element(known, ..) if *known == memory));
    }

    fn add(
        &mut self,
        kernel: &Kernel,
        summary: &mut Summary,
        counted: &ForLoop,
        phases: &FxHashMap<StmtId, Phase>,
        place: usize,
    ) {
        let inside = defined_values(&counted.body);
        // The first value with the meaning of each of this loop's, and those that are best read from a row.
        let (mut same, mut readable) = (FxHashMap::<Value, Value>::default(), FxHashMap::default());
        for statement in &counted.body {
            let is_mapped = phases.get(&statement.id) == Some(&Phase::Map);
            let element = is_mapped.then(|| element(kernel, summary, counted.label, statement.id)).flatten();
            stored_memories(statement).into_iter().for_each(|memory| self.forget(memory));
            let (value, meaning, is_costly) = match (&statement.kind, element) {
                (&Stmt::Store(_, Operand::Value(stored)), Some(element)) if inside.contains(&stored) => {
                    self.firsts.insert(element, (stored, place));
                    continue;
                }
                (Stmt::Let(value, _), Some(element)) => (*value, element, true),
                (Stmt::Let(value, expr), None) if is_mapped && kernel.is_total(expr) => {
                    let (mut expr, mut is_of_row) = (expr.clone(), false);
                    expr.each_operand_mut(|operand| {
                        let first = operand.as_value().and_then(|value| same.get(&value));
                        is_of_row |= first.is_some();
                        *operand = first.map_or(*operand, |&first| first.into());
                    });
                    let is_costly = matches!(expr, Expr::Call(intrinsic, _) if !intrinsic.is_exact());
                    if !is_of_row {
                        continue;
                    }
                    (*value, Meaning::Result(expr, kernel.values[*value].ty), is_costly)
                }
                _ => continue,
            };
            let (first, source) = *self.firsts.entry(meaning).or_insert((value, place));
            same.insert(value, first);
            if source != place && is_costly && kernel.values[value].ty.lanes == 1 {
                readable.insert(value, (first, source));
            }
        }
        // Only what is still used once the others come from rows too.
        let mut rest = counted.body.clone();
        remove_statements(&mut rest, &|stmt| matches!(stmt, Stmt::Let(value, _) if readable.contains_key(value)));
        prune(&mut rest);
        let stored = self.firsts.values().filter(|(_, source)| *source == place).map(|&(value, _)| value);
        let used: FxHashSet<Value> = free_values(&rest).into_iter().chain(stored).collect();
        for statement in &counted.body {
            if let Stmt::Let(value, _) = statement.kind
                && let Some(&(first, source)) = readable.get(&value).filter(|_| used.contains(&value))
            {
                self.rows
                    .entry(first)
                    .or_insert(Row { value: first, source, readers: Vec::new() })
                    .readers
                    .push((place, value));
            }
        }
    }
}

/// The element that a statement loads or stores, if it is the work-item's own and no other iteration changes it.
fn element(kernel: &Kernel, summary: &mut Summary, label: Label, id: StmtId) -> Option<Meaning> {
    let (access, along) = (summary.access(id)?.clone(), Along::Loop(label));
    let stride = summary.stride(access.index, along).filter(|_| !summary.extends(access.index, along))?;
    let is_own = (0..kernel.rank).any(|axis| summary.depends_on(access.index, Along::Axis(axis)));
    let others =
        || summary.accesses.iter().filter(|other| other.memory == access.memory && other.loops.contains(&label));
    let is_apart = stride.as_constant().is_some_and(|stride| (1..MAX_LENGTH / 4).contains(&stride.unsigned_abs()))
        && summary.indices.bits(stride) >= 32
        && others().all(|other| (other.index, other.ty) == (access.index, access.ty) && other.ty.lanes == 1);
    let is_steady = is_apart || others().all(|other| !other.kind.writes());
    let is_argument = matches!(kernel.memories[access.memory].space, Space::Global { .. });
    let base = summary.base(access.index, &[along]).filter(|_| is_own && is_steady && is_argument)?;
    (stride.as_constant() != Some(0)).then_some(Meaning::Element(access.memory, access.ty, stride, base))
}

/// A bound on the iterations of a loop, in every launch that meets the assumptions.
fn longest(summary: &mut Summary, label: Label, assumptions: &Assumptions) -> Option<u32> {
    let (count, launch) = (summary.trip_count(label)?, assumptions.launch?);
    let length =
        u64::try_from(summary.evaluate(count, &|input| launch.input(input))?).ok().filter(|&it| it <= MAX_LENGTH)?;
    if let Some(Atom::Input(input)) = summary.indices.as_atom(count) {
        let bound = length.next_multiple_of(LENGTH_STEP);
        return assumptions.ask(Assumption::AtMost(input, bound)).then_some(bound as u32);
    }
    let asked = std::cell::RefCell::new(Vec::new());
    summary.evaluate(count, &|input| {
        asked.borrow_mut().push(input);
        launch.input(input)
    });
    asked
        .into_inner()
        .into_iter()
        .all(|input| assumptions.ask(Assumption::Equal(input, launch.input(input))))
        .then_some(length as u32)
}

/// Which of as few arrays as possible each row has, once they are in the order of their loops.
pub(crate) fn allot(kernel: &Kernel, rows: &mut [Row]) -> Vec<usize> {
    crate::sort::sort_by_key(rows, |row| row.source);
    let mut arrays: Vec<(Type, usize)> = Vec::new();
    let allot = |row: &Row| {
        let (ty, last) = (kernel.values[row.value].ty, row.readers.iter().map(|&(place, _)| place).fold(0, usize::max));
        let free = arrays.iter().position(|&(held, until)| held == ty && until <= row.source).unwrap_or(arrays.len());
        arrays.resize(arrays.len().max(free + 1), (ty, last));
        arrays[free].1 = last;
        free
    };
    rows.iter().map(allot).collect()
}

/// Loads stay where the values were, and stores go last, so that an iteration reads a cell before it is overwritten.
fn rewrite(kernel: &mut Kernel, block: &mut Block, mut rows: Vec<Row>, team: &Team, pitch: u32) {
    let (allotted, mut arrays, mut cells) = (allot(kernel, &mut rows), Vec::new(), FxHashMap::default());
    for (row, array) in rows.iter().zip(allotted) {
        if array == arrays.len() {
            arrays.push(local_array(kernel, "row", kernel.values[row.value].ty.scalar, team.step.items * pitch));
        }
        for (place, reader) in
            row.readers.iter().map(|&(place, value)| (place, Some(value))).chain([(row.source, None)])
        {
            let Statement { kind: Stmt::For(counted), at, .. } = &mut block[place] else {
                unreachable!("rows are of loops")
            };
            let index = *cells.entry(place).or_insert_with(|| {
                let mut start = Block::new();
                let out = &mut Builder { kernel, block: &mut start, at: *at };
                let number = out.binary(BinaryOp::Sub, counted.counter.into(), counted.start);
                let number = out.cast(number, out.kernel.type_of(number).scalar.unsigned());
                let number = out.cast(number, Scalar::U32);
                let index = cell(out, team.slot.into(), pitch, number);
                counted.body.splice(..0, start);
                index
            });
            let address = Address { memory: arrays[array], index, aligned: true };
            let definition =
                counted.body.iter_mut().find(|it| matches!(it.kind, Stmt::Let(value, _) if Some(value) == reader));
            match (definition, reader) {
                (Some(definition), Some(value)) => definition.kind = Stmt::Let(value, Expr::Load(address)),
                _ => counted.body.push(kernel.statement(Stmt::Store(address, row.value.into()), *at)),
            }
        }
    }
}

/// Removes a loop's store to an element that a later loop overwrites, once all reads between them come from a row.
fn drop_overwritten_stores(kernel: &Kernel, summary: &mut Summary, block: &mut Block) {
    let (mut stores, mut dead) = (FxHashMap::default(), FxHashSet::default());
    for (place, statement) in block.iter().enumerate() {
        let Stmt::For(counted @ ForLoop { walk: Walk::Up, .. }) = &statement.kind else { continue };
        // A loop that is left early overwrites only part of its row.
        if may_leave(&counted.body) {
            continue;
        }
        for store in &counted.body {
            let Stmt::Store(Address { memory, .. }, _) = store.kind else { continue };
            let Some(element) = element(kernel, summary, counted.label, store.id) else { continue };
            let bounds = [counted.start, counted.end].map(|bound| summary.index(bound));
            let Some((earlier, id)) = stores.insert((element, bounds), (place, store.id)) else { continue };
            let between = &block[earlier..=place];
            let accesses = count(between, |stmt| stmt.address().is_some_and(|at| at.memory == memory));
            let is_seen = accesses > 2 || !always_finishes(between) || contains(between, &mut Stmt::synchronises);
            dead.extend((!is_seen).then_some(id));
        }
    }
    block.iter_mut().flat_map(|it| it.kind.blocks_mut()).for_each(|body| body.retain(|it| !dead.contains(&it.id)));
}
