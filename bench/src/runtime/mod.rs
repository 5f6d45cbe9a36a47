//! What oxcl adds to the cost of a launch or a transfer, beside raw OpenCL calls.

mod raw;

use std::process::Command;
use std::time::Instant;

use clap::ValueEnum;

use self::raw::Raw;
use crate::bench::{Bench, Result, median, medians};
use crate::kernels::suite::{blur, matmul, saxpy};

const SAXPY: &str = include_str!("../kernels/suite/saxpy.cl");

pub fn run(bench: &mut Bench) -> Result<()> {
    let raw = Raw::new(&bench.device)?;
    for (name, waits) in [("launch_async", false), ("launch_waited", true)] {
        if bench.wants(name) {
            let [ours, peer] = launches(bench, &raw, waits)?;
            bench.report(name, ours, peer, "for each launch");
        }
    }
    if bench.wants("round_trip") {
        round_trip(bench, &raw)?;
    }
    for kernel in First::value_variants() {
        let name = format!("first_launch/{}", kernel.name());
        if bench.wants(&name) {
            let [ours, peer] = first_launches(bench, *kernel)?;
            bench.report(&name, ours, peer, "in a new process with warm caches; the peer only builds its source");
        }
    }
    Ok(())
}

/// The time for each launch of a saxpy that is too small to take any itself.
fn launches(bench: &Bench, raw: &Raw, waits: bool) -> Result<[f64; 2]> {
    let (device, n, count, rounds) = (&bench.device, 256, bench.size(2000, 200), 15);
    let (ones, mut result) = (vec![1.0; n], vec![0.0; n]);
    let (x, mut y) = (device.upload(&ones)?, device.upload(&result)?);
    let (kernel, raw_x, mut raw_y) = (raw.build(SAXPY, "saxpy")?, raw.upload(&ones)?, raw.upload(&result)?);
    let times = medians(rounds, |contender| {
        for _ in 0..count {
            match (contender, waits) {
                (0, true) => saxpy::exact::saxpy(1.0, &x, &mut y).run(device, n)?,
                (0, false) => drop(saxpy::exact::saxpy(1.0, &x, &mut y).enqueue(device, n)?),
                // SAFETY: both buffers have `n` elements.
                _ => unsafe { raw.saxpy(&kernel, 1.0, &raw_x, &mut raw_y, n) }?,
            }
            if contender == 1 && waits {
                raw.finish()?;
            }
        }
        if contender == 0 { Ok(device.finish()?) } else { raw.finish() }
    })?;
    raw.read(&raw_y, &mut result)?;
    if y.to_vec()? != result || result != vec![((rounds + 1) * count) as f32; n] {
        return Err("some launches were lost".into());
    }
    Ok(times.map(|time| time / count as f64))
}

fn round_trip(bench: &mut Bench, raw: &Raw) -> Result<()> {
    let bytes: usize = bench.size(1 << 30, 1 << 26);
    let data: Vec<f32> = (0..bytes / size_of::<f32>()).map(|index| (index % 1_000_003) as f32).collect();
    let mut results = [vec![-1.0; data.len()], vec![-1.0; data.len()]];
    let (mut buffer, mut raw_buffer) = (bench.device.upload(&results[0])?, raw.upload(&results[1])?);
    let [ours, peer] = medians(5, |contender| {
        if contender == 0 {
            buffer.write(&data)?;
            return Ok(buffer.read_into(&mut results[0])?);
        }
        raw.write(&mut raw_buffer, &data)?;
        raw.read(&raw_buffer, &mut results[1])
    })?;
    if results.iter().any(|result| *result != data) {
        return Err("the data came back changed".into());
    }
    bench.report("round_trip", ours, peer, &format!("{} MiB from a Vec and back", bytes >> 20));
    Ok(())
}

/// A kernel whose first launch is timed: the smallest in the suite, and those with the most code once tiled.
#[derive(Clone, Copy, ValueEnum)]
pub enum First {
    Saxpy,
    Blur,
    Matmul,
}

impl First {
    fn name(self) -> &'static str {
        ["saxpy", "blur", "matmul"][self as usize]
    }
}

/// Runs this program again and again, the first time to warm the caches.
fn first_launches(bench: &Bench, kernel: First) -> Result<[f64; 2]> {
    let (mut ours, mut peer) = (Vec::new(), Vec::new());
    for _ in 0..4 {
        let mut command = Command::new(std::env::current_exe()?);
        let output = command.args(["first-launch", kernel.name()]).args(bench.size(None, Some("--quick"))).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let [our_time, peer_time] = serde_json::from_slice(&output.stdout)?;
        ours.push(our_time);
        peer.push(peer_time);
    }
    Ok([median(&mut ours[1..]), median(&mut peer[1..])])
}

/// Prints how much longer the first launch takes than the second, and how long the driver takes to build the peer.
pub fn first_launch(bench: &Bench, kernel: First) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(2048, 128));
    let (input, mut output) = (device.upload(&vec![1.0; n * n])?, device.upload(&vec![0.0; n * n])?);
    device.finish()?;
    let mut launch = || {
        let start = Instant::now();
        match kernel {
            First::Saxpy => saxpy::exact::saxpy(1.0, &input, &mut output).run(device, n * n),
            First::Blur => blur::exact::blur(&input, &mut output, n, n).run(device, [n, n]),
            First::Matmul => matmul::exact::matmul(&input, &input, &mut output, n).run(device, [n, n]),
        }
        .map(|()| start.elapsed().as_secs_f64())
    };
    let ours = (launch()? - launch()?).max(0.0);

    let sources = [SAXPY, include_str!("../kernels/suite/blur.cl"), include_str!("../kernels/suite/matmul.cl")];
    let (raw, start) = (Raw::new(device)?, Instant::now());
    raw.build(sources[kernel as usize], kernel.name())?;
    println!("{}", serde_json::json!([ours, start.elapsed().as_secs_f64()]));
    Ok(())
}
