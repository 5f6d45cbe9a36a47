//! Random kernels do the same before and after each pass.

use fastrand::Rng;

use super::super::{ROUND, simplify};
use crate::ir::interpret::{Failure, Launch};
use crate::ir::*;
use crate::random::{self, control};

/// The first pass that changes what the kernel does, with the text before and after it.
fn culprit(mut kernel: Kernel, launch: &Launch) -> String {
    let expected = launch.outcome(&kernel);
    for (name, pass) in ROUND.iter().cycle().take(200) {
        let before = kernel.to_string();
        pass(&mut kernel);
        if launch.outcome(&kernel) != expected {
            return format!("`{name}` turned\n{before}\ninto\n{kernel}");
        }
    }
    "no single pass".to_owned()
}

#[test]
fn simplified_kernels_do_the_same() {
    let seeds = random::seeds(300);
    let (mut compared, mut before, mut after) = (0, 0, 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let original = control::kernel(rng, seed % 4 == 0);
        let mut simplified = original.clone();
        simplify(&mut simplified);
        before += count_statements(&original.body);
        after += count_statements(&simplified.body);
        for launch in [(); 4].map(|()| control::launch(rng, &original)) {
            let expected = launch.outcome(&original);
            if matches!(expected.0, Err(Failure::Undefined(_))) {
                break;
            }
            assert!(launch.outcome(&simplified) == expected, "seed {seed}, {launch:?}: {}", culprit(original, &launch));
            compared += 1;
        }
    }
    assert!(compared > 3 * seeds, "only {compared} runs ended");
    assert!(2 * after < before, "{before} statements became {after}");
}
