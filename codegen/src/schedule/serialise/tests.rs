//! A group does the same on any number of threads.

use fastrand::Rng;

use super::*;
use crate::analysis::varying::check_uniformity;
use crate::compile::legalise;
use crate::device::DeviceSpec;
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::opencl::cures::peeling::forks_among_barriers;
use crate::random::{self, control};
use crate::schedule::{Binding, bind_grid};
use crate::simplify::simplify;

/// The outcome of a bound kernel in this many groups along each axis, with its prints in no order.
fn outcome(kernel: &Kernel, launch: &Launch, groups: [u64; 3]) -> (Result<(), Failure>, Launch) {
    let size = kernel.group_size.unwrap();
    let threads = Some([0, 1, 2].map(|axis| groups[axis] * u64::from(size[axis])));
    let (result, mut after) = Launch { threads, ..launch.clone() }.outcome(kernel);
    after.printed.sort();
    (result, Launch { threads: None, ..after })
}

fn serialised(kernel: &Kernel, threads: usize) -> Kernel {
    let mut kernel = kernel.clone();
    serialise(&mut kernel, threads);
    kernel
}

#[test]
fn random_groups_do_the_same_on_fewer_threads() {
    let (seeds, mut finished, mut unfinished) = (random::seeds(300), 0, 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut original = control::kernel(rng, true);
        simplify(&mut original);
        if check_uniformity(&original).is_err() {
            continue;
        }
        bind_grid(&mut original, Binding::default());
        let (one, two) = (serialised(&original, 1), serialised(&original, 2));
        let mut legalised = two.clone();
        legalise(&mut legalised, &DeviceSpec::CPU).unwrap();
        let loads_shared = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Load(from)) if ["out", "shared"].contains(&&*original.memories[from.memory].name));
        let may_race = count(&original.body, loads_shared) > 0;
        // A barrier that is skipped still ends a region, and so changes who wins a race.
        if may_race && forks_among_barriers(&original.body) {
            continue;
        }
        for launch in [(); 3].map(|()| control::launch(rng, &original)) {
            let (expected, before) = outcome(&original, &launch, [1; 3]);
            // One thread runs the work-items in the interpreter's own order, so even their races agree.
            for kernel in [&one, &two, &legalised].into_iter().take(if may_race { 1 } else { 3 }) {
                let (found, after) = outcome(kernel, &launch, [1; 3]);
                let agrees = match (&expected, &found) {
                    (Err(Failure::Undefined(_)), _) => true,
                    (Ok(()), Ok(())) => before.printed == after.printed,
                    // A thread's work-items share the interpreter's patience.
                    (_, Err(Failure::Undefined(what))) if what.contains("does not end") => {
                        unfinished += 1;
                        unfinished <= seeds / 200
                    }
                    (_, found) => expected.is_err() && matches!(found, Err(Failure::Panic { .. })),
                };
                assert!(agrees, "seed {seed}: {expected:?} became {found:?}\n{original}\n{kernel}");
            }
            finished += u64::from(expected.is_ok());
        }
    }
    assert!(finished > seeds / 3, "only {finished} runs finished");
}

#[test]
fn ids_group_operations_and_early_exits_keep_their_bits() {
    let mut original = parse(
        "kernel k rank 2 group 3 4 1
         memory data: f32 write 0
         var x: f32
         let i = global_id(0) + (global_id(1) * 6)
         x = data[i]
         for 'rounds round in 0..3 {
             scope 'inner {
                 if round < 2 {
                     barrier
                     if local_id(0) == round { break 'inner }
                 }
                 x = x + (group_id(1) as f32)
             }
             let sum = exclusive_scan_add(x)
             if local_id(1) == round { continue 'rounds }
             x = (x * 0.3) + sum
         }
         data[i] = (x + reduce_add(x)) * (inclusive_scan_max(x) + broadcast(x, 7))",
    );
    check_uniformity(&original).unwrap();
    bind_grid(&mut original, Binding::default());
    let launch = Launch::new([6, 8, 1], vec![Argument::floats(Scalar::F32, (0..48).map(|i| f64::from(i).sin()))]);
    let expected = outcome(&original, &launch, [2, 2, 1]);
    assert_eq!(expected.0, Ok(()));
    for most in [1, 2, 5, 11, 12] {
        assert_eq!(outcome(&serialised(&original, threads_for(12, most)), &launch, [2, 2, 1]), expected, "on {most}");
    }
}

#[test]
fn subgroups_stay_apart() {
    let mut original = parse(
        "kernel k group 64 1 1
         memory data: f32 write 0
         let i = global_id(0)
         let x = subgroup_shuffle(data[i], ((i * 7) & 31) as u32)
         data[i] = subgroup_reduce_add(x) * subgroup_exclusive_scan_add(x)",
    );
    bind_grid(&mut original, Binding::default());
    let launch = Launch::new([64, 1, 1], vec![Argument::floats(Scalar::F32, (0..64).map(|i| f64::from(i).sin()))]);
    let expected = outcome(&original, &launch, [1; 3]);
    assert_eq!(expected.0, Ok(()));
    assert_eq!(outcome(&serialised(&original, 4), &launch, [1; 3]), expected);
}
