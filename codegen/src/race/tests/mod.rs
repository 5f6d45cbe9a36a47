//! Verdicts on random kernels, against a trace of every access in the interpreter.

mod generator;

use fastrand::Rng;

use super::{Checker, Doubt};
use crate::compile::accept;
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::ir::{InputSource, Scalar, parse};

#[derive(Debug, Default)]
struct Tally {
    /// Those that the compiler accepts.
    kernels: usize,
    /// Launches in which no trace, of three with different data, has a conflict and at least two elements are written, and those that were proved.
    free: usize,
    proved: usize,
    /// The others among `free` that are too intricate.
    intricate: usize,
    /// Launches with a conflict, and those that got a warning without being run.
    racy: usize,
    warned: usize,
}

fn launch(rng: &mut Rng, grid: [u64; 3], numbers: [u64; 3]) -> Launch {
    let most = rng.i128(1..9);
    let data = Argument::ints(Scalar::U32, (0..generator::LENGTH).map(|_| rng.i128(0..most)));
    let zeros = Argument { bytes: vec![0; 4 * generator::LENGTH as usize], len: generator::LENGTH };
    let numbers = numbers.map(|number| Argument::ints(Scalar::U64, [number.into()]));
    Launch::new(grid, [data, zeros.clone(), zeros].into_iter().chain(numbers).collect())
}

fn check(seed: u64, tally: &mut Tally) {
    let mut rng = Rng::with_seed(seed);
    let rank = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let group = (rng.u8(..3) == 0).then(|| [rng.u64(2..5), if rank > 1 { rng.u64(1..3) } else { 1 }]);
    let text = generator::kernel(&mut rng, rank, group);
    let grid: [u64; 3] = std::array::from_fn(|axis| match group {
        _ if axis >= rank.into() => 1,
        Some(size) => size.get(axis).unwrap_or(&1) * rng.u64(1..3),
        None => rng.u64(2..[0, 20, 6, 4][usize::from(rank)]),
    });
    let numbers = [rng.u64(1..7), rng.u64(1..7), rng.u64(..3)];
    let inputs = |source| match source {
        InputSource::Field { argument, .. } => numbers[argument - 3],
        InputSource::GridSize(axis) => grid[usize::from(axis)],
        _ => generator::LENGTH,
    };
    // A quarter stay as they were written, which gives shapes that simplification would remove.
    let written = parse(&text);
    let Ok(simplified) = accept(written.clone()) else { return };
    tally.kernels += 1;
    let kernel = if seed.is_multiple_of(4) { written } else { simplified };
    let checker = Checker::new(&kernel, &[]);
    let (verdict, warning) = (checker.prove(&inputs), checker.certain_race(&inputs));
    let case = format!("seed {seed}, grid {grid:?}, n, w and c {numbers:?}: {verdict:?}\n{text}");

    let mut races = false;
    for attempt in 0..3 {
        let mut launch = launch(&mut rng, grid, numbers);
        let (outcome, conflict) = launch.trace(&kernel);
        assert!(!matches!(outcome, Err(Failure::Undefined(_))), "{outcome:?}: {case}");
        assert!(verdict.is_err() || conflict.is_none(), "proved, but {conflict:?}: {case}");
        let is_certain = warning.is_some() || verdict.as_ref().is_err_and(|race| race.doubt.is_none());
        assert!(!is_certain || conflict.is_some() || outcome.is_err(), "{warning:?} is no race: {case}");
        races |= conflict.is_some();
        let written =
            launch.arguments[1..3].iter().flat_map(|array| array.bytes.chunks(4)).filter(|word| word != &[0; 4]);
        if attempt == 2 && races {
            (tally.racy, tally.warned) = (tally.racy + 1, tally.warned + usize::from(warning.is_some()));
        } else if attempt == 2 && written.count() >= 2 {
            (tally.free, tally.proved) = (tally.free + 1, tally.proved + usize::from(verdict.is_ok()));
            tally.intricate += usize::from(verdict.as_ref().is_err_and(|race| race.doubt == Some(Doubt::Effort)));
        }
    }
}

fn run(first_seed: u64, kernels: usize) {
    let mut tally = Tally::default();
    let mut seed = first_seed;
    while tally.kernels < kernels {
        check(seed, &mut tally);
        seed += 1;
    }
    println!("{tally:?}");
    assert!(tally.proved * 10 > tally.free * 8 && tally.warned * 3 > tally.racy, "{tally:?}");
    assert!(tally.free * 3 > kernels && tally.racy * 5 > kernels, "{tally:?}");
}

#[test]
fn no_proved_launch_races_and_every_certain_race_happens() {
    run(0, 170);
}

#[test]
#[ignore = "takes minutes"]
fn twenty_thousand_random_kernels() {
    run(1000, 20_000);
}
