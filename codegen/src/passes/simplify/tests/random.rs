//! Random kernels do the same before and after each pass.

use fastrand::Rng;

use super::super::{ROUND, simplify};
use super::generator;
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::ir::*;

fn random_launch(rng: &mut Rng) -> Launch {
    let mut bytes = |count| {
        let byte = |_| [0, 1, 2, 3, 5, 127, 128, 254, 255, rng.u8(..)][rng.usize(..10)].into();
        Argument::ints(Scalar::U8, (0..count).map(byte))
    };
    Launch::new([2, 1, 1], [8, 8, 1, 1].map(&mut bytes).into())
}

fn outcome(kernel: &Kernel, launch: &Launch) -> (Result<(), Failure>, Launch) {
    let mut launch = launch.clone();
    (launch.run(kernel), launch)
}

/// The first pass that changes what the kernel does, with the text before and after it.
fn culprit(mut kernel: Kernel, launch: &Launch) -> String {
    let expected = outcome(&kernel, launch);
    for (name, pass) in ROUND.iter().cycle().take(200) {
        let before = kernel.to_string();
        pass(&mut kernel);
        if outcome(&kernel, launch) != expected {
            return format!("`{name}` turned\n{before}\ninto\n{kernel}");
        }
    }
    "no single pass".to_owned()
}

/// `OXCL_SEEDS` sets how many kernels are tried.
#[test]
fn simplified_kernels_do_the_same() {
    let seeds = std::env::var("OXCL_SEEDS").map_or(300, |count| count.parse().unwrap());
    let (mut compared, mut before, mut after) = (0, 0, 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let original = parse(&generator::kernel(rng));
        let mut simplified = original.clone();
        simplify(&mut simplified);
        before += count_statements(&original.body);
        after += count_statements(&simplified.body);
        for launch in [(); 4].map(|()| random_launch(rng)) {
            let expected = outcome(&original, &launch);
            // A loop that does not end is slow to find out about, so once is enough.
            if matches!(expected.0, Err(Failure::Undefined(_))) {
                break;
            }
            assert!(
                outcome(&simplified, &launch) == expected,
                "seed {seed}, {launch:?}: {}",
                culprit(original, &launch)
            );
            compared += 1;
        }
    }
    assert!(compared > 3 * seeds, "only {compared} runs ended");
    assert!(2 * after < before, "{before} statements became {after}");
}
