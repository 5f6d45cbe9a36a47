//! Loops whose lengths and indices come from memory.

use std::array::from_fn;

use fastrand::Rng;
use oxcl::prelude::*;

use crate::bench::{Bench, Result};
use crate::expert::contest::seconds;
use crate::expert::{Contest, Problem, Rival};
use crate::peer::{Peer, program};

with_and_without_fast_math! {
    fn sparse_rows(row_starts: &[u32], columns: &[u32], values: &[f32], vector: &[f32], output: &mut f32) {
        let row = global_id(0);
        let entries = row_starts[row] as usize..row_starts[row + 1] as usize;
        *output = entries.map(|entry| values[entry] * vector[columns[entry] as usize]).sum();
    }

    // Lennard-Jones forces.
    fn neighbour_lists(
        positions: &[[f32; 3]],
        counts: &[u32],
        neighbours: &[u32],
        force: &mut [f32; 3],
        room: usize,
        cutoff: f32,
    ) {
        let i = global_id(0);
        let (own, mut total) = (positions[i], [0.0; 3]);
        for &other in &neighbours[i * room..][..counts[i] as usize] {
            let apart: [f32; 3] = from_fn(|axis| own[axis] - positions[other as usize][axis]);
            let squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
            if squared < cutoff * cutoff {
                let inverse = 1.0 / squared;
                let sixth = inverse * inverse * inverse;
                for axis in 0..3 {
                    total[axis] += 24.0 * sixth * (2.0 * sixth - 1.0) * inverse * apart[axis];
                }
            }
        }
        *force = total;
    }
}

pub fn sparse_rows(contest: &mut Contest) -> Result<()> {
    // Lengths follow a power law, as the degrees of a web graph do: half are under 8, and the longest are 20,000.
    let n: usize = contest.size(1_500_000, 30_000);
    let (mut rng, mut starts) = (Rng::with_seed(1), vec![0]);
    for row in 0..n {
        starts.push(starts[row] + (4.0 * rng.f64().powf(-1.0 / 1.1)).min(20_000.0) as u32);
    }
    let entries = starts[n] as usize;
    let (row_starts, columns) = (contest.device.upload(&starts)?, contest.random(entries, |rng| rng.u32(..n as u32))?);
    let (values, vector) = (contest.floats(entries, 0.0..1.0)?, contest.floats(n, 0.0..1.0)?);
    let in_blocks = |bench: &Bench, math, output: &mut Buffer<f32>| {
        let (device, mut best) = (&bench.device, f64::INFINITY);
        for [block, group] in [[512, 128], [1024, 256]] {
            let blocks = device.upload(&blocks(&starts, block))?;
            let program = program(device, include_str!("sparse_rows.cl"), math);
            let kernel = program.define("BLOCK", block).define("GROUP", group).build(device)?.kernel("sparse_rows")?;
            best = best.min(seconds(|| {
                // SAFETY: the arguments are those of the C kernel, which stays inside them with a group for each block.
                let launch = unsafe { kernel.call((&blocks, &row_starts, &columns, &values, &vector, &mut *output)) };
                Ok(launch.group_size(group as usize).run(device, (blocks.len() - 1) * group as usize)?)
            })?);
        }
        Ok(best)
    };
    contest
        .hold(Problem { rival: Rival::C(&in_blocks), output: contest.zeros(n)?, tolerance: 1e-4 }, |request, output| {
            launch!(request, sparse_rows(&row_starts, &columns, &values, &vector, output), n)
        })
}

/// The first row of each run of rows with at most `most` entries, or of one longer row; and the number of rows.
fn blocks(starts: &[u32], most: u32) -> Vec<u32> {
    let (mut firsts, mut row) = (vec![0], 0);
    while row + 1 < starts.len() {
        row = (starts.partition_point(|&start| start <= starts[row] + most) - 1).max(row + 1);
        firsts.push(row as u32);
    }
    firsts
}

#[kernel]
fn list_neighbours(positions: &[[f32; 3]], count: &mut u32, neighbours: &mut [u32], side: usize, room: usize) {
    let i = global_id(0);
    let near = |place: usize| place.saturating_sub(2)..(place + 3).min(side);
    for z in near(i / (side * side)) {
        for y in near(i / side % side) {
            for other in near(i % side).map(|x| (z * side + y) * side + x) {
                let squared: f32 = (0..3).map(|axis| (positions[i][axis] - positions[other][axis]).powi(2)).sum();
                if other != i && squared < 2.8 * 2.8 && (*count as usize) < room {
                    neighbours[i * room + *count as usize] = other as u32;
                    *count += 1;
                }
            }
        }
    }
}

pub fn neighbour_lists(contest: &mut Contest) -> Result<()> {
    // A shaken cubic lattice, on which a particle has about 70 neighbours.
    let (side, room, cutoff): (usize, usize, f32) = (contest.size(101, 21), 90, 2.5);
    let (n, mut rng) = (side.pow(3), Rng::with_seed(1));
    let site = |i| [i % side, i / side % side, i / (side * side)].map(|place| 1.1 * place as f32 + 0.2 * rng.f32());
    let positions = contest.device.upload(&(0..n).map(site).collect::<Vec<_>>())?;
    let (mut counts, mut neighbours) = (contest.zeros::<u32>(n)?, contest.zeros::<u32>(n * room)?);
    list_neighbours(&positions, &mut counts, &mut neighbours, side, room).run(&contest.device, n)?;
    let in_c = |bench: &Bench, math, output: &mut Buffer<[f32; 3]>| {
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        let mut run = |peer: &Peer| unsafe {
            peer.launch((&positions, &counts, &neighbours, &mut *output, n as i32, room as i32, cutoff))
        };
        let peer = Peer::fastest(&bench.device, include_str!("neighbour_lists.cl"), math, [n, 1, 1], &mut run)?;
        seconds(|| run(&peer))
    };
    contest.hold(Problem { rival: Rival::C(&in_c), output: contest.zeros(n)?, tolerance: 1e-3 }, |request, output| {
        launch!(request, neighbour_lists(&positions, &counts, &neighbours, output, room, cutoff), n)
    })
}
