//! Tiles and blocks, on seeded random kernels.

use super::*;

#[test]
fn random_kernels_keep_their_results_and_their_panics() {
    let (cases, mut panicked, mut widened) = (random::seeds(300), 0, 0);
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let Case { kernel, schedule, launch } = random::tiles::case(rng);
        let (variant, panics) = check(&kernel, schedule, &launch, rng.u64(..3));
        panicked += u64::from(panics);
        widened += u64::from(variant.values.iter().any(|(_, value)| value.ty.lanes > 1));
    }
    assert!(panicked > cases / 50 && widened > cases / 10, "{panicked} panicked and {widened} were widened");
}
