//! Seeded random kernels on arrays of structs.

use super::cooperate::{check_together, run_cases};
use super::*;

#[test]
fn staged_structs_keep_their_results_and_their_panics() {
    run_cases(150, &["`given`", "`updated`", "`made`", "panics"], |rng| {
        let Case { kernel, schedule, launch } = random::structs::case(rng);
        check_together(&kernel, schedule, [&launch, &launch], &DeviceSpec::GENERIC)
    });
}
