//! Kernels from other fields. They were written after the compiler had been tuned, and show how far that carries.

use std::array::from_fn;

use oxcl::prelude::*;

use crate::bench::Result;
use crate::expert::{Contest, Problem, Rival};

/// The words of a molecule's fingerprint.
const WORDS: usize = 52;

#[device]
#[derive(Clone, Copy)]
pub struct Vertex {
    position: [f32; 3],
    weights: [f32; 4],
    bones: [u16; 4],
}

#[device]
fn transform(matrix: &[[f32; 4]; 3], point: [f32; 3]) -> [f32; 3] {
    matrix.map(|row| row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3])
}

with_and_without_fast_math! {
    // Finance: the worst fall of each asset from an earlier peak.
    fn drawdown(prices: &[f32], worst: &mut f32, days: usize) {
        let mut peak = 0.0_f32;
        *worst = 0.0;
        for &price in prices.iter().skip(global_id(0) * days).take(days) {
            peak = peak.max(price);
            *worst = worst.max(1.0 - price / peak);
        }
    }

    // Audio: a second-order filter on each channel.
    fn biquad(input: &[f32], output: &mut [f32], samples: usize, feed: [f32; 3], back: [f32; 2]) {
        let channel = global_id(0) * samples..(global_id(0) + 1) * samples;
        let mut state = [0.0; 2];
        for (y, x) in output[channel.clone()].iter_mut().zip(&input[channel]) {
            *y = feed[0] * x + state[0];
            state = [feed[1] * x - back[0] * *y + state[1], feed[2] * x - back[1] * *y];
        }
    }

    // Chemistry: how alike each molecule is to a query.
    fn tanimoto(library: &[[u32; WORDS]], query: &[u32], similarity: &mut f32) {
        let (mut both, mut either) = (0, 0);
        for (ours, theirs) in library[global_id(0)].iter().zip(query) {
            both += (ours & theirs).count_ones();
            either += (ours | theirs).count_ones();
        }
        *similarity = both as f32 / either as f32;
    }

    // Genomics: the share of G and C in each read.
    fn gc_content(bases: &[u8], share: &mut f32, length: usize) {
        let read = &bases[global_id(0) * length..][..length];
        *share = read.iter().filter(|&&base| base == b'G' || base == b'C').count() as f32 / length as f32;
    }

    // Ecology: the distance between each two sites, by their counts of species.
    fn manhattan(counts: &[f32], distance: &mut f32, species: usize) {
        let site = |number: usize| &counts[number * species..(number + 1) * species];
        *distance = site(global_id(0)).iter().zip(site(global_id(1))).map(|(a, b)| (a - b).abs()).sum();
    }

    // Recommendation: the sum of the embeddings of each user's items.
    fn embedding_bag(table: &[f32], items: &[u32], sums: &mut [f32], each: usize, width: usize) {
        let user = global_id(0);
        for feature in 0..width {
            let mut sum = 0.0;
            for &item in &items[user * each..(user + 1) * each] {
                sum += table[item as usize * width + feature];
            }
            sums[user * width + feature] = sum;
        }
    }

    // Climate: the standard deviation over time at each place on a map.
    fn variability(maps: &[f32], deviation: &mut f32, months: usize) {
        let (place, places) = (global_id(0), global_size(0));
        let series = || (0..months).map(|month| maps[month * places + place]);
        let mean = series().sum::<f32>() / months as f32;
        *deviation = (series().map(|value| (value - mean).powi(2)).sum::<f32>() / (months - 1) as f32).sqrt();
    }

    // Graphics: each vertex follows four bones.
    fn skinning(vertices: &[Vertex], bones: &[[[f32; 4]; 3]], moved: &mut [f32; 3]) {
        let vertex = vertices[global_id(0)];
        let mut sum = [0.0; 3];
        for (bone, weight) in vertex.bones.into_iter().zip(vertex.weights) {
            let point = transform(&bones[usize::from(bone)], vertex.position);
            sum = from_fn(|axis| sum[axis] + weight * point[axis]);
        }
        *moved = sum;
    }
}

fn moving<'a, T: oxcl::DeviceType>(bytes: usize) -> Rival<'a, T> {
    Rival::Limit { bytes, flops: 0 }
}

pub fn drawdown(contest: &mut Contest) -> Result<()> {
    let [assets, days] = contest.size([50_000, 2520], [500, 252]);
    let prices = contest.floats(assets * days, 50.0..150.0)?;
    let problem = Problem { rival: moving(4 * assets * days), output: contest.zeros(assets)?, tolerance: 1e-5 };
    contest.hold(problem, |request, output| launch!(request, drawdown(&prices, output, days), assets))
}

pub fn biquad(contest: &mut Contest) -> Result<()> {
    let [channels, samples] = contest.size([6000, 22_050], [60, 2205]);
    let (input, feed, back) = (contest.floats(channels * samples, -1.0..1.0)?, [0.2, 0.4, 0.2], [-0.4, 0.2]);
    let problem = Problem { rival: moving(8 * input.len()), output: contest.zeros(input.len())?, tolerance: 1e-5 };
    contest.hold(problem, |request, output| launch!(request, biquad(&input, output, samples, feed, back), channels))
}

pub fn tanimoto(contest: &mut Contest) -> Result<()> {
    let molecules = contest.size(3_000_000, 3000);
    let library = contest.random(molecules, |rng| -> [u32; WORDS] { from_fn(|_| rng.u32(..)) })?;
    let query = contest.random(WORDS, |rng| rng.u32(..))?;
    let rival = moving(4 * (WORDS + 1) * molecules);
    contest.hold(Problem { rival, output: contest.zeros(molecules)?, tolerance: 1e-5 }, |request, output| {
        launch!(request, tanimoto(&library, &query, output), molecules)
    })
}

pub fn gc_content(contest: &mut Contest) -> Result<()> {
    let [reads, length] = [contest.size(5_000_000, 5000), 151];
    let bases = contest.random(reads * length, |rng| b"ACGT"[rng.usize(..4)])?;
    let problem = Problem { rival: moving((length + 4) * reads), output: contest.zeros(reads)?, tolerance: 1e-5 };
    contest.hold(problem, |request, output| launch!(request, gc_content(&bases, output, length), reads))
}

pub fn manhattan(contest: &mut Contest) -> Result<()> {
    let sizes @ [sites, species] = contest.size([3000, 700], [90, 70]);
    let (counts, output) = (contest.floats(sites * species, 0.0..9.0)?, contest.zeros(sites * sites)?);
    contest.hold(Problem { rival: Rival::Torch("manhattan", &sizes), output, tolerance: 1e-4 }, |request, output| {
        launch!(request, manhattan(&counts, output, species), [sites, sites])
    })
}

pub fn embedding_bag(contest: &mut Contest) -> Result<()> {
    let sizes @ [rows, width, users, each] = contest.size([900_000, 96, 30_000, 40], [9000, 96, 300, 40]);
    let (table, output) = (contest.floats(rows * width, -1.0..1.0)?, contest.zeros(users * width)?);
    let items = contest.random(users * each, |rng| rng.u32(..rows as u32))?;
    contest
        .hold(Problem { rival: Rival::Torch("embedding_bag", &sizes), output, tolerance: 1e-4 }, |request, output| {
            launch!(request, embedding_bag(&table, &items, output, each, width), users)
        })
}

pub fn variability(contest: &mut Contest) -> Result<()> {
    let sizes @ [months, places] = contest.size([1980, 360 * 181], [198, 36 * 19]);
    let (maps, output) = (contest.floats(months * places, -30.0..40.0)?, contest.zeros(places)?);
    contest.hold(Problem { rival: Rival::Torch("column_std", &sizes), output, tolerance: 1e-4 }, |request, output| {
        launch!(request, variability(&maps, output, months), places)
    })
}

pub fn skinning(contest: &mut Contest) -> Result<()> {
    let (n, count) = (contest.size(15_000_000, 15_000), 70);
    let vertices = contest.random(n, |rng| Vertex {
        position: from_fn(|_| rng.f32()),
        weights: from_fn(|_| rng.f32() / 2.0),
        bones: from_fn(|_| rng.u16(..count)),
    })?;
    let bones = contest.random(count.into(), |rng| -> [[f32; 4]; 3] { from_fn(|_| from_fn(|_| rng.f32())) })?;
    let rival = moving((size_of::<Vertex>() + size_of::<[f32; 3]>()) * n);
    contest.hold(Problem { rival, output: contest.zeros(n)?, tolerance: 1e-5 }, |request, output| {
        launch!(request, skinning(&vertices, &bones, output), n)
    })
}
