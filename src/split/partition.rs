//! Cuts a grid into parts that can run on separate copies of the arguments.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use oxcl_codegen::compile;
use oxcl_codegen::lower::Parameter;
use oxcl_codegen::proof::{self, Conflict, Elements, Footprint, Options, Survey};
use oxcl_runtime::api::{Error, Result};

use super::shares;
use crate::launch::argument::{Argument, Data};
use crate::launch::job::Job;

/// How many partitions a group remembers.
const REMEMBERED: usize = 32;

/// Each range costs a transfer, so an access is described by many only where a few do not keep the parts apart.
const STRIPS: [usize; 2] = [16, 4096];

/// What one part does with one argument.
#[derive(Default)]
pub struct Use {
    pub touched: Elements,
    pub written: Elements,
    /// The elements whose old values matter.
    pub needed: Elements,
}

/// One member's work.
pub struct Part {
    /// Empty for an idle member.
    pub ids: [Range<u64>; 3],
    /// For each argument.
    pub uses: Vec<Use>,
}

impl Part {
    pub fn is_idle(&self) -> bool {
        self.ids.iter().any(Range::is_empty)
    }
}

/// Tells a kernel apart from all others in this process.
pub fn identity(job: &Job<'_>) -> usize {
    std::ptr::from_ref(job.lowered).addr()
}

/// All the numbers of a launch that an index can depend on.
pub fn numbers(job: &Job<'_>) -> Vec<u64> {
    let inputs = job.lowered.kernel.inputs.iter().map(|(_, input)| input);
    let integers = inputs.filter(|input| input.ty.lanes == 1 && !input.ty.scalar.is_float());
    let sizes = job.grid.size.into_iter().chain(job.arguments.iter().map(|argument| argument.len));
    sizes.map(|size| size as u64).chain(integers.map(|input| job.input(input.source))).collect()
}

fn is_sharded(argument: &Argument<'_>) -> bool {
    matches!(argument.data, Data::Foreign(_))
}

#[derive(PartialEq)]
struct Key {
    kernel: usize,
    numbers: Vec<u64>,
    sharded: Vec<bool>,
    shares: Vec<f64>,
}

/// The latest partitions, so that a loop of launches analyses its kernels once.
#[derive(Default)]
pub struct Partitions(VecDeque<(Key, Arc<[Part]>)>);

impl Partitions {
    /// One part for each share.
    pub fn of(&mut self, job: &Job<'_>, shares: &[f64]) -> Result<Arc<[Part]>> {
        let sharded = job.arguments.iter().map(is_sharded).collect();
        let key = Key { kernel: identity(job), numbers: numbers(job), sharded, shares: shares.to_vec() };
        if let Some((_, parts)) = self.0.iter().find(|(known, _)| *known == key) {
            return Ok(parts.clone());
        }
        let parts = partition(job, shares)?;
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front((key, parts.clone()));
        Ok(parts)
    }
}

fn partition(job: &Job<'_>, shares: &[f64]) -> Result<Arc<[Part]>> {
    let (kernel, inputs) = (&*job.lowered.kernel, job);
    let (whole, units) = (job.grid.size.map(|size| 0..size as u64), job.group_size().unwrap_or([1; 3]));
    // The last axis comes first, since rows are usually contiguous.
    let mut axes: Vec<usize> = (0..3).rev().filter(|&axis| job.grid.size[axis] > units[axis]).collect();
    if axes.is_empty() {
        axes.push(0);
    }
    let mut refusal = None;
    for (most_strips, &axis) in STRIPS.into_iter().flat_map(|strips| axes.iter().map(move |axis| (strips, axis))) {
        let with_ids = |ids| {
            let mut part = whole.clone();
            part[axis] = ids;
            part
        };
        let boxes: Vec<_> =
            shares::cut(whole[axis].end, units[axis] as u64, shares).into_iter().map(with_ids).collect();
        let survey = Survey { kernel, inputs, most_strips };
        let footprints: Vec<Footprint> = boxes.iter().map(|ids| survey.footprint(ids)).collect();
        match proof::conflict(&footprints) {
            Some(conflict) => _ = refusal.get_or_insert(conflict),
            None => return Ok(parts(job, boxes, &footprints)),
        }
    }
    Err(refuse(job, &refusal.expect("an axis was tried")))
}

fn parts(job: &Job<'_>, boxes: Vec<[Range<u64>; 3]>, footprints: &[Footprint]) -> Arc<[Part]> {
    let prover = compile::prover(&job.lowered.kernel, Options { narrow: false });
    let variant = prover.select(job);
    let use_of = |footprint: &Footprint, argument| {
        let (touched, written) = (footprint.touched(argument), footprint.written(argument));
        // What the whole grid overwrites, the one part that can write an element does write, unless another panics. A
        // sharded buffer then ignores what is new, but a slice has already been given it.
        let is_sharded = is_sharded(&job.arguments[argument]);
        let is_overwritten = variant.overwritten.contains(&argument) && (is_sharded || variant.remaining.is_empty());
        let needed = if is_overwritten { Elements::default() } else { touched.clone() };
        Use { touched, written, needed }
    };
    let uses = |footprint| (0..job.arguments.len()).map(|argument| use_of(footprint, argument)).collect();
    boxes.into_iter().zip(footprints).map(|(ids, footprint)| Part { ids, uses: uses(footprint) }).collect()
}

fn refuse(job: &Job<'_>, conflict: &Conflict) -> Error {
    let Conflict { argument, written_at, touched_at, both_write, indirect, elements } = conflict;
    let name = job.parameter_name(*argument);
    let clash = match both_write {
        true if written_at == touched_at => {
            format!("two parts of the grid may both write `{name}[{elements:?}]` at {written_at}")
        }
        true => {
            format!("two parts of the grid may both write `{name}[{elements:?}]`, at {written_at} and at {touched_at}")
        }
        false => format!(
            "one part of the grid may write `{name}[{elements:?}]` at {written_at}, which another reads at {touched_at}"
        ),
    };
    let advice = match (indirect, both_write) {
        _ if matches!(job.lowered.parameters[*argument], Parameter::Atomics(_)) => {
            "devices do not share atomics, so give each part elements of its own and combine them afterwards"
        }
        (true, _) => "the index comes from memory, so it could be anywhere",
        (false, true) => "each part must write a range of its own, such as its rows",
        (false, false) => "read from one buffer and write to another",
    };
    Error::Split { kernel: job.name().to_owned(), reason: format!("{clash}; {advice}") }
}
