//! Random kernels do the same once they are legalised, and a group whose work-item panics stops in good order.

use fastrand::Rng;

use crate::analysis::varying::check_uniformity;
use crate::compile::legalise;
use crate::device::DeviceSpec;
use crate::ir::interpret::{Failure, Launch};
use crate::ir::*;
use crate::opencl::{Options, write};
use crate::random::{self, control};
use crate::schedule::{Binding, bind_grid};
use crate::simplify::simplify;

/// What each work-item printed, whatever the order in which they ran.
fn printed(launch: &Launch) -> Vec<(Site, Vec<u64>)> {
    let mut lines = launch.printed.clone();
    lines.sort();
    lines
}

/// Whether work-items may race, so that one more barrier could change the result.
fn may_race(kernel: &Kernel) -> bool {
    contains(
        &kernel.body,
        &mut |stmt| matches!(stmt, Stmt::Let(_, Expr::Load(from)) if ["out", "shared"].contains(&&*kernel.memories[from.memory].name)),
    )
}

/// Whether some work-item would go round for ever if none panicked. A group need not stop that one.
fn only_a_panic_ends(kernel: &Kernel, launch: &Launch) -> bool {
    let mut unchecked = kernel.clone();
    remove_statements(&mut unchecked.body, &|stmt| matches!(stmt, Stmt::Check(..)));
    matches!(launch.outcome(&unchecked).0, Err(Failure::Undefined(what)) if what.contains("does not end"))
}

#[test]
fn accepted_kernels_never_part_at_a_barrier() {
    let seeds = random::seeds(400);
    let (mut finished, mut panicked) = (0, 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut original = control::kernel(rng, seed % 4 != 0);
        simplify(&mut original);
        if check_uniformity(&original).is_err() {
            continue;
        }
        bind_grid(&mut original, Binding::default());
        let mut written = original.clone();
        let notes = legalise(&mut written, &DeviceSpec::GENERIC).unwrap();
        write(&written, notes, &Options::default()).unwrap();
        let mut legalised = original.clone();
        // The interpreter wants the ids that the writer would take from the hardware.
        walk_mut(&mut legalised.body, &mut |statement| {
            if let Stmt::Check(_, _, words) = &mut statement.kind {
                words[0] = Const::int(Scalar::U64, 0).into();
            }
        });
        legalise(&mut legalised, &DeviceSpec::VEGA_8).unwrap();
        for mut launch in [(); 4].map(|()| control::launch(rng, &original)) {
            launch.threads = Some(launch.grid);
            let ((expected, before), (found, after)) = (launch.outcome(&original), launch.outcome(&legalised));
            let context = || format!("seed {seed}: {expected:?} became {found:?}\n{original}\n{legalised}");
            match (&expected, &found) {
                (Err(Failure::Undefined(what)), _) => assert!(what.contains("does not end"), "{}", context()),
                (_, Err(Failure::Undefined(what))) => {
                    assert!(what.contains("does not end") && only_a_panic_ends(&original, &launch), "{}", context())
                }
                _ if may_race(&original) => {}
                (Ok(()), Ok(())) => {
                    assert!(printed(&before) == printed(&after), "{}", context());
                    finished += 1;
                }
                (Err(_), Err(_)) => panicked += 1,
                _ => panic!("{}", context()),
            }
        }
    }
    assert!(finished > seeds / 2 && panicked > seeds / 8, "{finished} runs finished and {panicked} panicked");
}
