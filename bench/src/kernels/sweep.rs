//! Times more schedules and group sizes than tuning would try, to show what the cost model misses.

use oxcl::__private::tuning::{Blocks, Force, Schedule, Specialise, Tile, Widen};
use oxcl::DeviceKind;

use crate::bench::{Bench, Result, medians};

/// Each is `[adjacent, strided, rows, unroll]`.
#[rustfmt::skip]
const LINES: &[[u32; 4]] = &[
    [1, 1, 1, 1],
    [1, 1, 1, 4],
    [1, 1, 1, 8],
    [1, 1, 1, 16],
    [1, 1, 1, 32],
    [1, 1, 1, 64],
    [2, 1, 1, 1],
    [2, 1, 1, 4],
    [2, 1, 1, 8],
    [2, 1, 1, 16],
    [4, 1, 1, 1],
    [4, 1, 1, 4],
    [4, 1, 1, 16],
    [8, 1, 1, 4],
    [16, 1, 1, 1],
    [1, 2, 1, 4],
    [1, 4, 1, 4],
    [4, 2, 1, 4],
    [16, 2, 1, 1],
];
#[rustfmt::skip]
const PLANES: &[[u32; 4]] = &[
    [1, 1, 1, 1],
    [1, 1, 1, 4],
    [1, 1, 1, 8],
    [1, 1, 1, 16],
    [1, 1, 1, 32],
    [1, 1, 2, 8],
    [1, 1, 2, 1],
    [1, 1, 4, 4],
    [1, 1, 8, 4],
    [1, 1, 16, 4],
    [2, 1, 2, 4],
    [2, 1, 4, 4],
    [2, 1, 8, 4],
    [4, 1, 1, 4],
    [4, 1, 2, 4],
    [4, 1, 4, 4],
    [4, 1, 8, 1],
    [4, 1, 8, 4],
    [8, 1, 1, 1],
    [8, 1, 4, 4],
    [16, 1, 4, 1],
    [1, 2, 4, 4],
    [1, 2, 8, 4],
    [1, 4, 4, 4],
    [1, 4, 8, 4],
    [4, 2, 4, 4],
    [4, 2, 8, 4],
];

pub fn run(
    bench: &mut Bench,
    name: &str,
    grid: [usize; 3],
    peer_time: f64,
    mut launch: impl FnMut(Force) -> Result<()>,
) -> Result<()> {
    let cpu = bench.device.kind() == DeviceKind::Cpu;
    let groups: &[[usize; 2]] = match (cpu, grid[1]) {
        (true, 1) => &[[256, 1], [16_384, 1]],
        (true, _) => &[[16, 64], [64, 16], [4096, 4]],
        (false, 1) => &[[32, 1], [64, 1], [128, 1], [256, 1]],
        (false, _) => {
            &[[4, 32], [8, 8], [8, 16], [16, 8], [16, 16], [32, 2], [32, 4], [32, 8], [64, 4], [128, 1], [256, 1]]
        }
    };
    for &[adjacent, strided, rows, unroll] in if grid[1] == 1 { LINES } else { PLANES } {
        let tile = Tile { adjacent, strided, rows };
        let plain = Schedule::plain(groups[0]).with(Specialise);
        let schedule = match cpu {
            true if strided > 1 || unroll > 4 => continue,
            true => plain.with(Blocks(tile)),
            false => plain.tiled(tile).unrolled(unroll).with(Widen),
        };
        let mut times = Vec::new();
        for &group in groups {
            let [time] = medians(if peer_time > 0.004 { 1 } else { 3 }, |_| {
                launch(Force::Exactly(Schedule { group, ..schedule }))
            })?;
            times.push(time);
        }
        let speeds = groups.iter().zip(&times).map(|([x, y], time)| format!("{x}x{y} {:.2}", peer_time / time));
        let best = times.iter().copied().fold(f64::INFINITY, f64::min);
        bench.report(&format!("{name}: {schedule}"), best, peer_time, &speeds.collect::<Vec<_>>().join(", "));
    }
    Ok(())
}
