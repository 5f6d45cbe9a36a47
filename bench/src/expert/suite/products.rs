//! Sums of products, in which work-items read what others read too.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::expert::{Contest, Problem, Rival};

const HEAD: usize = 64;

with_and_without_fast_math! {
    fn matmul(a: &[f32], b: &[f32], c: &mut [f32], inner: usize, columns: usize) {
        let (column, row) = (global_id(0), global_id(1));
        let mut sum = 0.0;
        for k in 0..inner {
            sum += a[row * inner + k] * b[k * columns + column];
        }
        c[row * columns + column] = sum;
    }

    fn convolution(input: &[f32], weights: &[f32], output: &mut f32, channels: usize, side: usize) {
        let (x, y) = (global_id(0), global_id(1));
        let (image, filter) = (global_id(2) / channels, global_id(2) % channels);
        let mut sum = 0.0;
        for channel in 0..channels {
            for dy in 0..3 {
                for dx in 0..3 {
                    let pixel = input[((image * channels + channel) * side + y + dy) * side + x + dx];
                    sum += pixel * weights[((filter * channels + channel) * 3 + dy) * 3 + dx];
                }
            }
        }
        *output = sum;
    }

    fn nearest_centre(points: &[f32], centres: &[f32], nearest: &mut u32, features: usize) {
        let point = &points[global_id(0) * features..][..features];
        let mut least = f32::INFINITY;
        for (number, centre) in centres.chunks_exact(features).enumerate() {
            let distance: f32 = point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum();
            if distance < least {
                least = distance;
                *nearest = number as u32;
            }
        }
    }

    fn attention(queries: &[f32], keys: &[f32], values: &[f32], output: &mut [f32], tokens: usize) {
        let (token, head) = (global_id(0), global_id(1));
        let own = (head * tokens + token) * HEAD;
        let (mut top, mut total, mut mixed) = (f32::NEG_INFINITY, 0.0, [0.0; HEAD]);
        for other in 0..tokens {
            let theirs = (head * tokens + other) * HEAD;
            let mut score = 0.0;
            for d in 0..HEAD {
                score += queries[own + d] * keys[theirs + d];
            }
            score /= (HEAD as f32).sqrt();
            let new_top = top.max(score);
            let (fade, weight) = ((top - new_top).exp(), (score - new_top).exp());
            total = total * fade + weight;
            for d in 0..HEAD {
                mixed[d] = mixed[d] * fade + weight * values[theirs + d];
            }
            top = new_top;
        }
        for d in 0..HEAD {
            output[own + d] = mixed[d] / total;
        }
    }

    fn covariance(centred: &[f32], output: &mut [f32], samples: usize, features: usize) {
        let a = global_id(0);
        for b in a..features {
            let mut sum = 0.0;
            for sample in 0..samples {
                sum += centred[sample * features + a] * centred[sample * features + b];
            }
            output[a * features + b] = sum;
            output[b * features + a] = sum;
        }
    }
}

pub fn matmul(contest: &mut Contest) -> Result<()> {
    product(contest, contest.size([4000, 3900, 4100], [200, 190, 210]))
}

pub fn thin_product(contest: &mut Contest) -> Result<()> {
    product(contest, contest.size([24, 500_000, 20], [6, 20_000, 5]))
}

fn product(contest: &mut Contest, sizes @ [rows, inner, columns]: [usize; 3]) -> Result<()> {
    let (a, b) = (contest.floats(rows * inner, 0.0..1.0)?, contest.floats(inner * columns, 0.0..1.0)?);
    contest.hold(
        Problem { rival: Rival::Torch("product", &sizes), output: contest.zeros(rows * columns)?, tolerance: 1e-3 },
        |request, output| launch!(request, matmul(&a, &b, output, inner, columns), [columns, rows]),
    )
}

pub fn convolution(contest: &mut Contest) -> Result<()> {
    let sizes @ [images, channels, side] = contest.size([30, 64, 122], [1, 64, 22]);
    let input = contest.floats(images * channels * side * side, 0.0..1.0)?;
    let weights = contest.floats(channels * channels * 9, -1.0..1.0)?;
    let grid = [side - 2, side - 2, images * channels];
    contest.hold(
        Problem {
            rival: Rival::Torch("conv2d", &sizes),
            output: contest.zeros(grid.iter().product())?,
            tolerance: 1e-4,
        },
        |request, output| launch!(request, convolution(&input, &weights, output, channels, side), grid),
    )
}

pub fn nearest_centre(contest: &mut Contest) -> Result<()> {
    let sizes @ [n, count, features] = [contest.size(500_000, 1500), 256, 100];
    let (points, centres) = (contest.floats(n * features, 0.0..1.0)?, contest.floats(count * features, 0.0..1.0)?);
    contest.hold(
        Problem { rival: Rival::Torch("nearest", &sizes), output: contest.zeros(n)?, tolerance: 0.0 },
        |request, output| launch!(request, nearest_centre(&points, &centres, output, features), n),
    )
}

pub fn attention(contest: &mut Contest) -> Result<()> {
    let sizes @ [heads, tokens, _] = contest.size([48, 1500, HEAD], [3, 150, HEAD]);
    let len = sizes.iter().product();
    let random = || contest.floats(len, -1.0..1.0);
    let (queries, keys, values) = (random()?, random()?, random()?);
    contest.hold(
        Problem { rival: Rival::Torch("attention", &sizes), output: contest.zeros(len)?, tolerance: 1e-5 },
        |request, output| launch!(request, attention(&queries, &keys, &values, output, tokens), [tokens, heads]),
    )
}

pub fn covariance(contest: &mut Contest) -> Result<()> {
    let [samples, features] = contest.size([2100, 1900], [210, 190]);
    let centred = contest.floats(samples * features, -1.0..1.0)?;
    let rival = Rival::Limit { bytes: 4 * (samples + features) * features, flops: samples * features * (features + 1) };
    contest.hold(Problem { rival, output: contest.zeros(features * features)?, tolerance: 1e-3 }, |request, output| {
        launch!(request, covariance(&centred, output, samples, features), features)
    })
}
