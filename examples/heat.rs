//! Warms a plate until its temperatures settle, on every device of a machine or every rank of an MPI job.

mod support;

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use oxcl::prelude::*;
use oxcl::{DeviceGroup, Sharded};

/// Warms a plate until its temperatures settle, and draws them to a PNG.
///
/// It uses every OpenCL device. Built with `--features mpi` and started by `mpirun`, it uses one for each rank.
#[derive(Parser)]
struct Arguments {
    /// The picture to write
    #[arg(default_value = "heat.png", value_parser = parse_output)]
    output: PathBuf,
    /// Cells across
    #[arg(long, default_value_t = 384, value_parser = value_parser!(u32).range(1..=1 << 20))]
    width: u32,
    /// Cells down
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(1..=1 << 20))]
    height: u32,
    /// Stop once no cell changes by more than this many degrees in a step
    #[arg(long, default_value_t = 0.001, value_parser = parse_tolerance)]
    tolerance: f32,
    /// Stop after this many steps at the latest
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u64).range(1..))]
    max_steps: u64,
    /// Use only the best device
    #[arg(long)]
    single: bool,
}

const COLD: f32 = 20.0;
const HOT: f32 = 100.0;
const STEPS_PER_CHECK: u64 = 50;

/// The centre and radius of each heater, in hundredths of the plate.
const HEATERS: [[i64; 3]; 3] = [[25, 35, 9], [55, 70, 6], [78, 30, 4]];

#[device]
fn is_heated(x: usize, y: usize, width: usize, height: usize) -> bool {
    let (x, y, width, height) = (x as i64, y as i64, width as i64, height as i64);
    HEATERS.iter().any(|&[across, down, radius]| {
        let (dx, dy, radius) = (100 * x - across * width, 100 * y - down * height, radius * width.min(height));
        dx * dx + dy * dy <= radius * radius
    })
}

/// One step of diffusion. The heaters stay hot and the edges cold.
#[kernel]
fn diffuse(now: &[f32], next: &mut f32, change: &mut f32) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let i = y * width + x;
    *next = if is_heated(x, y, width, height) {
        HOT
    } else if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        COLD
    } else {
        now[i] + 0.2 * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4.0 * now[i])
    };
    *change = (*next - now[i]).abs();
}

/// Every process of the group runs this, and the one that `reports` also prints and saves.
fn simulate(arguments: &Arguments, group: &DeviceGroup, reports: bool) -> support::Result {
    let grid = [arguments.width as usize, arguments.height as usize];
    let cells = grid[0] * grid[1];
    let (mut now, mut next, mut change) = (group.filled(COLD, cells)?, group.zeros(cells)?, group.zeros(cells)?);
    let (start, mut steps) = (Instant::now(), 0);
    let (largest_change, exchanged) = loop {
        let before = group.traffic().exchanged;
        diffuse(&now, &mut next, &mut change).run(group, grid)?;
        std::mem::swap(&mut now, &mut next);
        steps += 1;
        if steps % STEPS_PER_CHECK == 0 || steps == arguments.max_steps {
            let largest = change.max()?.expect("the plate has cells");
            if largest <= arguments.tolerance || steps == arguments.max_steps {
                break (largest, group.traffic().exchanged - before);
            }
        }
    };
    let time = start.elapsed();
    let checksum = draw(&now, arguments, reports)
        .map_err(|error| format!("cannot write {}: {error}", arguments.output.display()))?;
    if reports {
        let names: Vec<&str> = group.devices().iter().map(Device::name).collect();
        let outcome = if largest_change <= arguments.tolerance { "settled" } else { "not settled" };
        println!("shares {:.3?}; this process has {}", group.shares(), names.join(" and "));
        println!(
            "{outcome} after {steps} steps in {time:.1?}; the last changed a cell by {largest_change:.2e} degrees"
        );
        println!("halo received by this process in the last step: {exchanged} bytes, of a plate of {}", cells * 4);
        println!("checksum of the temperatures: {checksum:016x}");
        println!("wrote {}", arguments.output.display());
    }
    Ok(())
}

/// Saves the plate a band of rows at a time, so that no process holds all of it, and gives a checksum of its bits.
fn draw(plate: &Sharded<f32>, arguments: &Arguments, saves: bool) -> support::Result<u64> {
    let file: Box<dyn Write> =
        if saves { Box::new(File::create(&arguments.output)?) } else { Box::new(std::io::sink()) };
    let mut encoder = png::Encoder::new(BufWriter::new(file), arguments.width, arguments.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut picture = encoder.write_header()?;
    let (mut pixels, mut checksum) = (picture.stream_writer()?, DefaultHasher::new());
    let band = 16 * arguments.width as usize;
    for start in (0..plate.len()).step_by(band) {
        let temperatures = plate.read(start..plate.len().min(start + band))?;
        temperatures.iter().for_each(|temperature| checksum.write_u32(temperature.to_bits()));
        if saves {
            pixels.write_all(&temperatures.into_iter().flat_map(colour).collect::<Vec<u8>>())?;
        }
    }
    if saves {
        pixels.finish()?;
        picture.finish()?;
    }
    Ok(checksum.finish())
}

/// From black through red and yellow to white.
fn colour(temperature: f32) -> [u8; 3] {
    let heat = 3.0 * (temperature - COLD) / (HOT - COLD);
    [0.0, 1.0, 2.0].map(|onset| (255.0 * (heat - onset)) as u8)
}

fn run(arguments: &Arguments) -> support::Result {
    // These are how MPICH, Slurm and Open MPI tell a process the size of its job.
    let job_size = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    if ["PMI_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"].into_iter().any(|name| job_size(name) > Some(1)) {
        return run_as_rank(arguments);
    }
    let mut devices = if arguments.single { Vec::new() } else { Device::all()? };
    devices.retain(|device| device.info().unusable.is_none());
    if devices.is_empty() || std::env::var_os("OXCL_DEVICE").is_some() {
        devices = vec![Device::best()?];
    }
    simulate(arguments, &DeviceGroup::new(devices)?, true)
}

#[cfg(feature = "mpi")]
fn run_as_rank(arguments: &Arguments) -> support::Result {
    use oxcl::mpi::traits::Communicator;

    let universe = oxcl::mpi::initialize().ok_or("MPI did not start")?;
    let world = universe.world();
    let group = DeviceGroup::over_mpi(&world)?;
    simulate(arguments, &group, world.rank() == 0)
}

#[cfg(not(feature = "mpi"))]
fn run_as_rank(_: &Arguments) -> support::Result {
    Err("this is one of several ranks, but it was built without `--features mpi`".into())
}

fn parse_output(text: &str) -> Result<PathBuf, &'static str> {
    let is_png = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    Some(PathBuf::from(text)).filter(is_png).ok_or("expected a name that ends in .png")
}

fn parse_tolerance(text: &str) -> Result<f32, &'static str> {
    // Rounding alone can keep changing a cell by a few of the 8e-6 degrees between neighbouring `f32` values.
    text.parse().ok().filter(|degrees| (5e-5..=HOT).contains(degrees)).ok_or("expected a number from 0.00005 to 100")
}

fn main() -> ExitCode {
    support::exit_code(run(&Arguments::parse()))
}
