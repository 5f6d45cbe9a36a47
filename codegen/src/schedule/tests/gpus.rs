//! The schedules that the cost model gives to a large and a small GPU, in the groups and with the padding of each.

use super::*;

/// The cost model sees a launch like `launch` on a grid of this size, in which the loops over `n` are long.
fn candidates(kernel: &Kernel, launch: &Launch, extent: [usize; 3], n: u64, device: &DeviceSpec) -> Vec<Schedule> {
    let large = |source| match source {
        InputSource::GridSize(axis) => extent[usize::from(axis)] as u64,
        InputSource::Field { .. } => n,
        _ => launch.input(source),
    };
    let Candidates { mut schedules, groups, .. } = compile::candidates(kernel, &large, extent, device);
    let first = schedules[0];
    schedules.extend(groups.into_iter().map(|group| Schedule { group, ..first }));
    schedules
}

#[test]
fn random_kernels_keep_their_results_under_the_candidates_of_each_gpu() {
    let cases = random::seeds(60);
    let (mut tiled, mut unrolled, mut budgeted) = (0, 0, 0);
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let (kernel, index) = random::tiles::kernel(&mut rng);
        let device = [DeviceSpec::H100, DeviceSpec::VEGA_8][seed as usize % 2].clone();
        let side = 1 << (rng.u8(15..=27) / kernel.rank);
        let extent = [0, 1, 2].map(|axis| if axis < kernel.rank { side } else { 1 });
        let (prepared, n) = (compile::prepare(&kernel, &device).kernel, [5, 64, 4096][rng.usize(..3)]);
        let schedules =
            candidates(&prepared, &random::tiles::launch(&mut rng, kernel.rank, 1, index), extent, n, &device);
        for schedule in [schedules[0], schedules[rng.usize(..schedules.len())]] {
            let span = schedule.steps.tile().map_or(1, Tile::span);
            let launch = random::tiles::launch(&mut rng, kernel.rank, span, index);
            if schedule.steps.iter().any(|step| matches!(step, Step::Cooperate(_) | Step::StageStructs(_))) {
                super::cooperate::check_together(&kernel, schedule, [&launch; 2], &device);
                continue;
            }
            let (variant, geometry) = scheduled(&kernel, schedule, &launch, &device);
            let Threads { global, group } = geometry.threads(launch.extent(), schedule.group, 256, 0, &device).unwrap();
            assert!(group.iter().product::<usize>() <= device.max_group_threads, "{schedule:?} in groups of {group:?}");
            assert_agrees(&kernel, &variant, schedule, &launch, global.map(|count| count as u64));
            tiled += u64::from(geometry.steps.binds());
            unrolled +=
                u64::from(geometry.steps.iter().any(|step| matches!(step, Step::Unroll(_) | Step::Speculate(_))));
            budgeted += u64::from(schedule.registers.is_some());
        }
    }
    let counts = [tiled, unrolled, budgeted];
    assert!(counts.iter().all(|&count| count > cases / 20), "tiled, unrolled and with a register budget: {counts:?}");
}
