//! Seeded random kernels with long loops, shared among a group in every way.

use std::collections::BTreeMap;

use super::super::steps::{Cooperate, Deal};
use super::*;
use crate::ir::interpret::Argument;

/// Runs a variant whose threads cooperate, unless its step does not apply. It must leave the same bytes as the kernel,
/// without a race, or report a panic exactly as that work-item alone would. Returns its notes.
pub(super) fn check_together(
    kernel: &Kernel,
    schedule: Schedule,
    [made_for, launch]: [&Launch; 2],
    device: &DeviceSpec,
) -> Vec<String> {
    let prepared = compile::prepare(kernel, device).kernel;
    let (recipe, assumptions) = (Recipe::new(&prepared, &schedule, launch, device), Assumptions::new(Some(made_for)));
    let Ok((mut variant, geometry)) = apply(&prepared, &recipe, &assumptions, device) else { return Vec::new() };
    let is_met = assumptions.into_answers().iter().all(|&(assumption, held)| !held || assumption.holds(launch));
    let launch = if is_met { launch } else { made_for };
    crate::analysis::varying::check_uniformity(&variant).unwrap_or_else(|error| panic!("{error}\n{kernel}\n{variant}"));
    let threads = geometry.threads(launch.extent(), schedule.group, usize::MAX, 0, device).unwrap();
    let mut found = Launch { threads: Some(threads.global.map(|count| count as u64)), ..launch.clone() };
    let (expected, expected_failure) = run_plainly(kernel, launch, launch.part.unwrap_or([[0; 3], launch.grid]));
    for index in 0..variant.memories.len() {
        if let Space::Global { argument: argument @ SCRATCH, element_bytes, .. } =
            &mut variant.memories[Memory::new(index)].space
        {
            *argument = found.arguments.len();
            found
                .arguments
                .push(Argument { bytes: vec![0; *element_bytes * threads.global[0] / threads.group[0]], len: 0 });
        }
    }
    let (result, conflict) = found.trace(&variant);
    // The trace does not know that the last part's ticket orders it after the others.
    let is_parted = variant.notes.iter().any(|note| note.contains("across groups"));
    let conflict = conflict.filter(|conflict| !is_parted || !["a", "b", "c"].contains(&conflict.memory.as_str()));
    let agrees = match (&expected_failure, &result) {
        (None, Ok(())) => found.arguments.starts_with(&expected.arguments),
        (Some(Failure::Panic { .. }), Err(failure @ Failure::Panic { work_item, .. })) => {
            run_plainly(kernel, launch, [*work_item, work_item.map(|id| id + 1)]).1.as_ref() == Some(failure)
        }
        _ => false,
    };
    let (grid, numbers) =
        (launch.grid, launch.arguments.iter().filter(|argument| argument.len == 1).collect::<Vec<_>>());
    assert!(
        agrees && conflict.is_none(),
        "{schedule:?} on {grid:?} with {numbers:?}: {result:?}, not {expected_failure:?}; {conflict:?}\n{kernel}\n{variant}"
    );
    variant.notes.extend(result.is_err().then(|| "panics".to_owned()));
    variant.notes
}

/// Counts the cases whose notes have each of `kinds`, of which none may be rare.
pub(super) fn run_cases(usual: u64, kinds: &[&str], case: impl Fn(&mut Rng) -> Vec<String>) {
    let cases = random::seeds(usual);
    let mut counts: BTreeMap<&str, u64> = kinds.iter().map(|&kind| (kind, 0)).collect();
    for seed in 0..cases {
        let notes = case(&mut Rng::with_seed(seed));
        counts.iter_mut().for_each(|(kind, count)| *count += u64::from(notes.iter().any(|note| note.contains(kind))));
    }
    println!("of {cases} cases: {counts:?}");
    assert!(counts.values().all(|&count| count > cases / 200), "{counts:?}");
}

#[test]
fn shared_loops_keep_their_results_and_their_panics() {
    let kinds = [
        "is spread",
        "is regrouped",
        "across groups",
        "folded in order",
        "staged both ways",
        "keeps a row",
        "no row is kept",
        "would load again",
        "panics",
    ];
    run_cases(120, &kinds, |rng| {
        let Case { kernel, schedule, launch } = random::rows::case(rng);
        // A variant also runs the other launches that meet its assumptions, which may have loops too short to choose.
        let mut made_for = launch.clone();
        let length = &mut made_for.arguments[random::rows::LENGTH].bytes[0];
        *length = (*length).max(8);
        let local_bytes = if rng.u8(..8) == 0 { 1024 } else { usize::MAX };
        check_together(&kernel, schedule, [&made_for, &launch], &DeviceSpec { local_bytes, ..DeviceSpec::GENERIC })
    });
}

#[test]
fn a_check_that_fails_early_ends_a_very_long_loop() {
    for update in ["sum + term", "(sum * 3) + term"] {
        let kernel = parse(&format!(
            "kernel long rank 1
            memory words: u32 read 0  memory results: u32 write 1  input limit: u64 len 0  var sum: u32
            sum = 0
            for j in 0u64..2000000000u64 {{
                let at = j * 3  check at < limit bounds(at)  let term = words[at]  sum = {update}
            }}
            results[global_id(0)] = sum"
        ));
        let launch = Launch::new([3, 1, 1], [50, 3].map(|len| Argument::ints(Scalar::U32, 0..len)).into());
        let (items, deal) = (2, Deal::Rows(2));
        let step = Cooperate { items, deal, depth: 1, regroup: true, keep: false, prefetch: false, parts: 1, alone: 0 };
        let schedule = Schedule { group: [4, 1], ..Schedule::AS_WRITTEN }.with(step);
        let notes = check_together(&kernel, schedule, [&launch; 2], &DeviceSpec::GENERIC);
        assert!(notes.contains(&"panics".to_owned()), "{notes:?}");
    }
}
