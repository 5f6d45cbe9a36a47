//! Matrix kernels from a file of OpenCL C, in `float` and `double`, checked against `oxcl::algo` on the same buffers.

#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use clap::{Parser, value_parser};
use oxcl::{Buffer, Device, Event, LocalSlice, algo};

/// Multiplies and transposes matrices with kernels that are written in OpenCL C.
#[derive(Parser)]
struct Arguments {
    /// The rows of the first matrix
    #[arg(default_value_t = 500, value_parser = value_parser!(u32).range(1..=16384))]
    m: u32,
    /// Its columns, and the rows of the second
    #[arg(default_value_t = 300, value_parser = value_parser!(u32).range(1..=16384))]
    k: u32,
    /// The columns of the second matrix
    #[arg(default_value_t = 400, value_parser = value_parser!(u32).range(1..=16384))]
    n: u32,
}

/// `TILE` in the C.
const TILE: usize = 16;
const ROW_GROUP: usize = 64;

/// A grid with a work-item for each element, padded to whole groups.
fn grid([rows, columns]: [usize; 2]) -> [usize; 2] {
    [columns, rows].map(|size| size.next_multiple_of(TILE))
}

/// Small integers, whose sums are exact in any order. So the results must be equal, not just close.
fn random<T: algo::Float + From<i8>>(device: &Device, len: usize, seed: u64) -> oxcl::Result<Buffer<T>> {
    let mut random = fastrand::Rng::with_seed(seed);
    device.upload(&(0..len).map(|_| random.i8(-9..=9).into()).collect::<Vec<T>>())
}

fn report<T: algo::Float + PartialEq>(
    name: &str,
    launch: &Event,
    ours: &Buffer<T>,
    expected: &Buffer<T>,
) -> support::Result {
    let name = format!("{} {name}", std::any::type_name::<T>());
    if ours.to_vec()? != expected.to_vec()? {
        return Err(format!("the {name} differs from that of oxcl::algo").into());
    }
    println!("{name:26} {:>9.1?}  equals oxcl::algo", launch.duration()?.unwrap_or_default());
    Ok(())
}

/// Makes a module with the C's kernels for one type, and a function that checks them.
macro_rules! precision {
    ($module:ident, $real:ty, $c_name:literal) => {
        mod $module {
            use super::*;

            oxcl::include_opencl!("examples/linear_algebra/kernels.cl", define(REAL = $c_name));

            pub fn check(device: &Device, &Arguments { m, k, n }: &Arguments) -> support::Result {
                let [rows, inner, columns] = [m, k, n].map(|size| size as usize);
                let (a, b) = (random::<$real>(device, rows * inner, 1)?, random(device, inner * columns, 2)?);
                let x = random(device, inner, 3)?;
                // An extra queue times its launches.
                let queue = device.new_queue()?;

                let mut c = device.zeros(rows * columns)?;
                // SAFETY: the buffers have these shapes, and the kernel skips the grid's padding.
                let launch = unsafe { product(&a, &b, &mut c, m, k, n) }.enqueue(&queue, grid([rows, columns]))?;
                report("matrix product", &launch, &c, &algo::matmul(&a, [rows, inner], &b, [inner, columns])?)?;

                let mut y = device.zeros(rows)?;
                // SAFETY: there is one group for each row, with an element of local memory for each work-item.
                let call = unsafe { matrix_vector(&a, &x, &mut y, k, LocalSlice::new(ROW_GROUP)) };
                let launch = call.group_size(ROW_GROUP).enqueue(&queue, rows * ROW_GROUP)?;
                report("matrix-vector product", &launch, &y, &algo::matvec(&a, [rows, inner], &x)?)?;

                let mut turned = device.zeros(rows * inner)?;
                // SAFETY: as for the product.
                let launch = unsafe { transpose(&a, &mut turned, m, k) }.enqueue(&queue, grid([rows, inner]))?;
                report("transpose", &launch, &turned, &algo::transpose(&a, [rows, inner])?)
            }
        }
    };
}

precision!(float, f32, "float");
precision!(double, f64, "double");

fn run(arguments: &Arguments) -> support::Result {
    let (device, Arguments { m, k, n }) = (Device::best()?, arguments);
    println!("{}: {m}×{k} and {k}×{n}", device.name());
    float::check(&device, arguments)?;
    if !device.info().f64 {
        println!("This device has no f64.");
        return Ok(());
    }
    double::check(&device, arguments)
}

fn main() -> ExitCode {
    support::exit_code(run(&Arguments::parse()))
}
