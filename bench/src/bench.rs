//! What every suite shares: the options, the clock and the report.

use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;
use oxcl::{Buffer, Device, DeviceKind, DeviceType};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Random data repeats after this many elements: a prime, so that no row is like the next.
const PERIOD: usize = 1_000_003;

#[derive(clap::Args)]
pub struct Options {
    /// Use sizes that suit a CPU driver
    #[arg(long, global = true)]
    pub quick: bool,
    /// Time nothing, but check the first N schedules that an H100 and a small GPU would get for each kernel
    #[arg(long, global = true, value_name = "N", requires = "quick")]
    pub as_gpus: Option<usize>,
    /// Print one JSON object per line, with `name`, `device`, `ours_s` and `peer_s`
    #[arg(long, global = true)]
    pub json: bool,
    /// Run only what has this text in its name
    #[arg(long, global = true, value_name = "TEXT")]
    pub only: Option<String>,
}

pub struct Bench {
    pub device: Device,
    pub options: Options,
    rows: usize,
}

impl Bench {
    pub fn new(options: Options) -> Result<Self> {
        let device = Device::best()?;
        if device.kind() == DeviceKind::Host {
            return Err("the peers need an OpenCL device, and only the host was found".into());
        }
        Ok(Self { device, options, rows: 0 })
    }

    /// `full`, or `quick` under `--quick`.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.options.quick { quick } else { full }
    }

    /// Whether `--only` lets this run.
    pub fn wants(&self, name: &str) -> bool {
        self.options.only.as_ref().is_none_or(|text| name.contains(text))
    }

    pub fn zeros<T: DeviceType + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(self.device.zeros(len)?)
    }

    pub fn random<T: DeviceType + Copy>(&self, len: usize, mut next: impl FnMut(&mut Rng) -> T) -> Result<Buffer<T>> {
        let mut rng = Rng::new();
        let period: Vec<T> = (0..len.min(PERIOD)).map(|_| next(&mut rng)).collect();
        let (period, mut buffer) = (self.device.upload(&period)?, self.zeros(len)?);
        for start in (0..len).step_by(PERIOD) {
            let count = PERIOD.min(len - start);
            buffer.slice_mut(start..start + count).copy_from(&period.slice(..count))?;
        }
        Ok(buffer)
    }

    pub fn floats(&self, len: usize, range: Range<f32>) -> Result<Buffer<f32>> {
        self.random(len, |rng| range.start + rng.f32() * (range.end - range.start))
    }

    /// Prints one result, in seconds.
    pub fn report(&mut self, name: &str, ours: f64, peer: f64, note: &str) {
        let device = self.device.name();
        if self.options.json {
            let row =
                serde_json::json!({ "name": name, "device": device, "ours_s": ours, "peer_s": peer, "note": note });
            return println!("{row}");
        }
        if self.rows == 0 {
            println!("{device}\n{:<32} {:>10} {:>10} {:>7}", "", "oxcl", "peer", "speed");
        }
        self.rows += 1;
        let [ours_time, peer_time] = [ours, peer].map(Duration::from_secs_f64);
        println!("{name:<32} {ours_time:>10.2?} {peer_time:>10.2?} {:>6.2}x  {note}", peer / ours);
    }
}

pub fn geometric_mean(speeds: &[f64]) -> f64 {
    (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / speeds.len() as f64).exp()
}

/// The median time of each contender, in seconds. `run` is given the number of one. They take turns, so that a machine
/// whose speed drifts treats them alike, and the first round is not counted.
pub fn medians<const N: usize>(rounds: usize, mut run: impl FnMut(usize) -> Result<()>) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            run(contender)?;
            times.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(|mut times| median(&mut times[1..])))
}

pub fn median(times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
