//! The prices of European call and put options.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

/// Abramowitz and Stegun's approximation.
#[device]
fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let series = k * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.8212559 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

with_and_without_fast_math! {
    fn black_scholes(spot: &[f32], strike: &[f32], years: &[f32], prices: &mut [[f32; 2]], rate: f32, volatility: f32) {
        let i = global_id(0);
        let spread = volatility * years[i].sqrt();
        let d1 = ((spot[i] / strike[i]).ln() + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
        let (n1, n2) = (normal_cdf(d1), normal_cdf(d1 - spread));
        let discounted = strike[i] * (-rate * years[i]).exp();
        prices[i] = [spot[i] * n1 - discounted * n2, discounted * (1.0 - n2) - spot[i] * (1.0 - n1)];
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(1 << 27, 1 << 18);
    let (spot, strike) = (contest.floats(n, 5.0..30.0)?, contest.floats(n, 1.0..100.0)?);
    let years = contest.floats(n, 0.25..10.0)?;
    contest.hold(
        Problem {
            peer: include_str!("black_scholes.cl"),
            grid: [n, 1, 1],
            output: contest.zeros::<[f32; 2]>(n)?,
            tolerance: 1e-4,
        },
        |request, output| launch!(request, black_scholes(&spot, &strike, &years, output, 0.02, 0.3), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&spot, &strike, &years, output, 0.02f32, 0.3f32)) },
    )
}
