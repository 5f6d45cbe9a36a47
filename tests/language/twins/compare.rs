//! Replays recordings on a device, and says how it differs.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use oxcl::prelude::*;

use super::IS_WIDE;
use super::recorder::{Recording, Word, record};
use super::tape::{Kind, Tape};
use crate::common;

/// Enough runs for every pair of edge values.
const RUNS: usize = 512;
/// Enough runs for every edge value.
const FEW_RUNS: usize = 32;
/// The runs where there are too many inputs to try each combination.
const SAMPLED_RUNS: usize = 72;
/// Each panic takes a launch. This many are tried for each comparison, and then one more for each new kind of message.
const PANICS: usize = 3;
/// OpenCL's loosest bound is 16 units in the last place.
const ULPS: f64 = 20.0;

/// The comparisons that share a kernel.
#[device]
pub trait Group {
    fn perform(number: usize, t: &Tape<'_>);
}

pub struct Comparison {
    pub name: &'static str,
    pub code: &'static str,
    pub tolerance: Tolerance,
}

/// How far floats may differ. Any NaN stands for any other.
#[derive(Clone, Copy)]
pub enum Tolerance {
    Exact,
    EitherZero,
    Approximate,
    /// Exact with the host's maths library, which the interpreter has. A driver's errors may grow without bound in it, so
    /// a device does not replay it.
    Composite,
}

impl Tolerance {
    fn allows(self, real: Word, twin: Word) -> bool {
        let Some(((expected, epsilon), (given, _))) = real.float().zip(twin.float()) else {
            return real.bits == twin.bits;
        };
        let least = Word { bits: 1, ..real }.float().map_or(0.0, |(least, _)| least);
        let is_near = match self {
            Self::Exact | Self::Composite => false,
            Self::EitherZero => expected == given,
            Self::Approximate if expected == 0.0 && given == 0.0 || expected.is_infinite() => false,
            Self::Approximate => (expected - given).abs() <= ULPS * (expected.abs() * epsilon).max(least),
        };
        is_near || real.bits == twin.bits || (expected.is_nan() && given.is_nan())
    }
}

/// `runs` has each work-item's comparison and the end of its tape, and `cursors` its start.
#[kernel(group_size = 1)]
fn replay<G: Group>(
    runs: &[[usize; 2]],
    cursors: &[AtomicU32],
    words: &[AtomicU64],
    signed: &[AtomicI32],
    unsigned: &[AtomicU64],
    floats: &[AtomicF32],
) {
    let at = global_id(0);
    let ([number, end], cursor) = (runs[at], &cursors[at]);
    let (atomic_i32, atomic_u64, atomic_f32) = (&signed[at], &unsigned[at], &floats[at]);
    let spill = end.min(words.len() - 1);
    G::perform(number, &Tape { is_recording: false, words, cursor, spill, atomic_i32, atomic_u64, atomic_f32 });
}

/// What a device, or else the interpreter, puts on each tape. It may be shorter than the recording, or a word longer.
fn replayed<G: Group>(device: Option<&Device>, recordings: &[&(usize, Recording)]) -> oxcl::Result<Vec<Vec<u64>>> {
    let (mut runs, mut cursors, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for (number, recording) in recordings {
        cursors.push(words.len() as u32);
        words.extend(recording.words.iter().map(|word| if word.is_input { word.bits } else { 0 }));
        runs.push([*number, words.len()]);
        words.push(0);
    }
    let (starts, count) = (cursors.clone(), runs.len());
    let (mut signed, mut unsigned, mut floats) = (vec![0; count], vec![0; count], vec![0.0; count]);
    let launch = replay::<G>(&runs, &mut cursors, &mut words, &mut signed, &mut unsigned, &mut floats);
    match device {
        Some(device) => launch.run(device, count)?,
        None => oxcl::__private::interpret(launch, count)?,
    }
    Ok((0..count).map(|at| words[starts[at] as usize..(cursors[at] as usize).min(runs[at][1] + 1)].to_vec()).collect())
}

/// How the tape of a device differs from a recording, if it does.
fn difference(recording: &Recording, given: &[u64], tolerance: Tolerance) -> Option<String> {
    let real = &recording.words;
    let twin = || real.iter().zip(given).map(|(&word, &bits)| Word { bits, ..word });
    let agrees = real.len() == given.len() && real.iter().zip(twin()).all(|(&real, twin)| tolerance.allows(real, twin));
    let more = if given.len() > real.len() { " and more" } else { "" };
    (!agrees).then(|| format!("the twin: {:?}{more}", twin().collect::<Vec<_>>()))
}

fn recordings<G: Group>(number: usize) -> Vec<Recording> {
    let run = |run| record(run, |tape| G::perform(number, tape));
    let mut recordings: Vec<_> = (0..FEW_RUNS).map(run).collect();
    let most = |counts: fn(&&Word) -> bool| recordings.iter().map(|run| run.words.iter().filter(counts).count()).max();
    let runs = match (most(|word| word.is_input), most(|word| word.is_input && !matches!(word.kind, Kind::Choice(_)))) {
        (Some(0 | 1), _) => FEW_RUNS,
        (Some(2), Some(2)) => RUNS,
        _ if IS_WIDE => RUNS,
        _ => SAMPLED_RUNS,
    };
    recordings.extend((FEW_RUNS..runs).map(run));
    recordings
}

pub fn driver() -> Device {
    common::opencl().expect("this test needs an OpenCL device")
}

/// Without a device, the interpreter replays the tapes.
pub fn compare<G: Group>(device: Option<Device>, comparisons: &[Comparison]) {
    let (mut returning, mut panicking) = (Vec::new(), Vec::new());
    for (number, Comparison { name, tolerance, .. }) in comparisons.iter().enumerate() {
        if device.is_some() && matches!(tolerance, Tolerance::Composite) {
            continue;
        }
        let (panics, returns): (Vec<_>, Vec<_>) =
            recordings::<G>(number).into_iter().partition(|run| run.panic.is_some());
        assert!(!returns.is_empty(), "{name} panics for every input, so no value would be compared");
        returning.extend(returns.into_iter().map(|recording| (number, recording)));
        let (stride, mut kinds) = (panics.len().div_ceil(PANICS), HashSet::new());
        let is_tried = |(at, recording): &(usize, Recording)| {
            let kind: String =
                recording.panic.iter().flat_map(|text| text.chars()).filter(char::is_ascii_alphabetic).collect();
            kinds.insert(kind) || at % stride == stride / 2
        };
        panicking.extend(panics.into_iter().enumerate().filter(is_tried).map(|(_, recording)| (number, recording)));
    }

    let mut faults = vec![None; comparisons.len()];
    let mut note = |(number, recording): &(usize, Recording), fault: String| {
        let (Comparison { name, code, .. }, Recording { words, panic }) = (&comparisons[*number], recording);
        let panic = panic.as_ref().map(|message| format!(", then it panics: {message}")).unwrap_or_default();
        faults[*number]
            .get_or_insert_with(|| format!("{name}\n    {code}\n    the real: {words:?}{panic}\n    {fault}"));
    };
    let mut returning: Vec<_> = returning.iter().collect();
    let tapes = loop {
        let error = match replayed::<G>(device.as_ref(), &returning) {
            Ok(tapes) => break tapes,
            Err(error) => error,
        };
        let panic = error.as_panic().unwrap_or_else(|| panic!("{error}"));
        let failed = returning[panic.work_item[0]];
        note(failed, format!("the twin panics: {}", panic.message));
        returning.retain(|(number, _)| *number != failed.0);
    };
    for (run, tape) in returning.into_iter().zip(tapes) {
        difference(&run.1, &tape, comparisons[run.0].tolerance).into_iter().for_each(|fault| note(run, fault));
    }
    for run in &panicking {
        match replayed::<G>(device.as_ref(), &[run]) {
            Err(error) if error.as_panic().map(|panic| &panic.message) == run.1.panic.as_ref() => {}
            Err(error) => note(run, format!("the twin: {error}")),
            Ok(_) => note(run, "the twin does not panic".to_owned()),
        }
    }
    let device = device.map_or("the interpreter".to_owned(), |device| device.to_string());
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(
        faults.is_empty(),
        "on {device}, where < marks what is drawn and > what is observed:\n\n{}",
        faults.join("\n\n")
    );
}
