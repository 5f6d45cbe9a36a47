//! Gathering, on seeded random kernels that update atomics.

use super::*;
use crate::ir::interpret::Argument;
use crate::schedule::steps::Gather;

#[test]
fn gathered_atomics_end_up_the_same_and_keep_their_panics() {
    let cases = random::seeds(200);
    let (mut gathered, mut panicked) = (0, 0);
    for seed in 0..cases {
        let Case { kernel, schedule, launch } = random::atomics::case(&mut Rng::with_seed(seed));
        if let Ok((_, panics)) = check_group(&kernel, schedule, &launch, true) {
            gathered += 1;
            panicked += u64::from(panics);
        }
    }
    println!("of {cases}, {gathered} were gathered and {panicked} of those panicked");
    assert!(gathered > cases * 3 / 4 && panicked > cases / 20 && panicked < gathered / 2);
}

#[test]
fn atomics_that_a_work_item_could_observe_are_not_gathered() {
    let schedule = Schedule::plain([4, 1]).with(Gather { groups: 2, bins: 4, copies: 1 });
    for (body, reason) in [
        ("out[i] = atomic add relaxed t[0](1u32)", "only updated"),
        ("let _ = atomic add relaxed t[0](1u32)  out[i] = atomic load relaxed t[1]()", "only updated"),
        ("let _ = atomic add relaxed t[0](1u32)  let _ = atomic max relaxed t[0](2u32)", "only updated"),
        ("let _ = atomic add relaxed t[i & 1](1u32)  let _ = atomic or relaxed t[0](2u32)", "only updated"),
        ("let _ = atomic swap relaxed t[0](1u32)", "only updated"),
        ("let _ = atomic add release t[0](1u32)", "wait for each other"),
        ("let _ = atomic add relaxed t[i](1u32)", "more than the 4 bins"),
    ] {
        let kernel =
            parse(&format!("kernel k  memory t: u32 atomic 0  memory out: u32 write 1  let i = global_id(0)  {body}"));
        let launch = Launch::new([8, 1, 1], vec![Argument::ints(Scalar::U32, 0..8); 2]);
        let refusal = check_group(&kernel, schedule, &launch, true).map(drop).unwrap_err();
        assert!(refusal.contains(reason), "{body}: {refusal}");
    }
}
