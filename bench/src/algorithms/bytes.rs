//! A histogram of bytes, beside the fastest OpenCL C that we know at its best number of groups.

use oxcl::prelude::*;
use oxcl::{Program, algo};

use super::{Contest, Work, scramble, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    let (round, awkward) = contest.bench.size((1 << 28, 200_000_033), (1 << 22, 3_000_017));
    for (name, n) in [("histogram of bytes", round), ("histogram of bytes, awkward", awkward)] {
        if !contest.bench.wants(name) {
            continue;
        }
        let device = &contest.device;
        let bytes = algo::indices(device, n).map(device_fn!(|i| scramble(i) as u8)).collect()?;
        let (ours, counts) = contest.time(&mut (), |()| Ok(()), |()| Ok(algo::histogram(&bytes, 256)?))?;

        let kernel = Program::from_source(include_str!("bytes.cl")).build(device)?.kernel("histogram")?;
        let mut peer = f64::INFINITY;
        for groups in [2, 3, 4, 6, 12].map(|each| each * device.info().compute_units) {
            let count = |(): &mut ()| {
                let mut counts = device.zeros::<u32>(256)?;
                // SAFETY: the kernel reads `n` bytes and adds to 256 counts.
                unsafe { kernel.call((&bytes, n as u32, &mut counts)) }
                    .group_size(256)
                    .enqueue(device, groups * 256)?;
                Ok(counts)
            };
            let (seconds, theirs) = contest.time(&mut (), |()| Ok(()), count)?;
            verify(name, theirs.to_vec()?.into_iter().map(u64::from).eq(counts.to_vec()?))?;
            peer = peer.min(seconds);
        }
        contest.bench.report(name, ours, peer, &format!("{}; peer: OpenCL C", Work::Bytes(n).rate(ours)));
    }
    Ok(())
}
