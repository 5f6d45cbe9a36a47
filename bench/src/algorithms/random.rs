//! Random numbers. PyTorch's are Philox's too.

use oxcl::random::Philox;

use super::{Case, Contest, Work, timed, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    let (round, awkward) = contest.bench.size((1 << 28, 200_000_033), (1 << 22, 3_000_017));
    for (name, n) in [("uniform floats", round), ("uniform floats, awkward", awkward)] {
        if !contest.bench.wants(name) {
            continue;
        }
        // Each round goes on where the last one stopped, which at an awkward size is inside a block.
        let (mut generator, mut buffer) = (Philox::new(1, 2), contest.device.zeros::<f32>(n)?);
        let fill = |generator: &mut Philox| {
            let start = *generator;
            Ok(generator.fill_uniform(&mut buffer).map(|()| start)?)
        };
        let (seconds, start) = contest.time(&mut generator, |_| Ok(()), fill)?;
        let draw = |first: usize, count: usize| {
            let mut generator = start;
            generator.skip(first as u64);
            Vec::from_iter((0..count).map(|_| generator.uniform::<f32>()))
        };
        for first in [0, n / 2, n - 10_000] {
            verify(name, buffer.slice(first..first + 10_000).to_vec()? == draw(first, 10_000))?;
        }
        contest.report(Case { name, peer: ("rand", &[n]), work: Work::Bytes(4 * n) }, seconds, || {
            timed(|| draw(0, n)).0
        })?;
    }
    Ok(())
}
