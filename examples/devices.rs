//! Lists the devices, and marks the one that `Device::best()` picks.

mod support;

use std::process::ExitCode;

use clap::Parser;
use oxcl::{Device, DeviceKind};

/// Lists the devices that kernels can run on.
#[derive(Parser)]
struct Arguments {
    /// Also print each device's versions, limits and extensions
    #[arg(long)]
    verbose: bool,
}

const INSTALL: &str = "\
There is no OpenCL device, so kernels run on the host. To get one:
  NVIDIA      its graphics driver has OpenCL; in a container, set OCL_ICD_FILENAMES=libnvidia-opencl.so.1
  AMD         install ROCm's OpenCL runtime
  Intel GPU   apt install intel-opencl-icd
  any CPU     apt install pocl-opencl-icd
On Linux each of them also needs the loader: apt install ocl-icd-libopencl1";

const HEADINGS: [&str; 9] =
    ["OXCL_DEVICE", "name", "kind", "driver", "units", "memory", "group", "f64", "Rust's rounding"];

fn row(choice: String, device: &Device) -> [String; 9] {
    let (info, answer) = (device.info(), |yes| if yes { "yes" } else { "no" }.to_owned());
    [
        choice,
        info.name.clone(),
        info.kind.to_string(),
        format!("{} {}", info.platform, info.driver_version),
        info.compute_units.to_string(),
        if info.kind == DeviceKind::Host { "-".to_owned() } else { size(info.global_memory) },
        info.max_group_size.to_string(),
        answer(info.f64),
        answer(info.rounds_like_rust()),
    ]
}

fn size(bytes: u64) -> String {
    let unit = (bytes.max(1).ilog2() as usize / 10).min(3);
    format!("{:.1} {}", bytes as f64 / (1u64 << (10 * unit)) as f64, ["B", "KiB", "MiB", "GiB"][unit])
}

fn print_table(rows: &[(bool, [String; 9])]) {
    let width = |column: usize| rows.iter().map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0);
    for (marked, cells) in rows {
        let padded: Vec<_> =
            cells.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
        println!("{} {}", if *marked { '*' } else { ' ' }, padded.join("  ").trim_end());
    }
}

fn print_details(device: &Device) {
    let info = device.info();
    println!("\n{device}, by {}: {}", info.vendor, info.version);
    println!("  largest buffer {}, local memory {}", size(info.max_allocation), size(info.local_memory));
    println!("  work-items along each axis of a group: {:?}", info.max_work_item_sizes);
    println!("  largest image: {}", info.max_image_size.map_or("none".to_owned(), |[x, y]| format!("{x}×{y}")));
    println!("  extensions: {}", info.extensions.join(" "));
}

fn run(Arguments { verbose }: Arguments) -> support::Result {
    // A wrong OXCL_DEVICE is reported after the table that helps to correct it.
    let (devices, best) = (Device::all()?, Device::best());
    let choices = (0..devices.len()).map(|index| index.to_string()).chain(["host".to_owned()]);
    let mut rows = vec![(false, HEADINGS.map(str::to_owned))];
    for (choice, device) in choices.zip(devices.iter().chain([&Device::host()])) {
        rows.push((best.as_ref().is_ok_and(|best| best == device), row(choice, device)));
    }
    print_table(&rows);
    for (index, device) in devices.iter().enumerate() {
        device.info().unusable.inspect(|why| println!("\nDevice {index} cannot be used: {why}."));
    }
    println!("\n* Device::best() picks {}.", best?);
    if devices.is_empty() {
        println!("\n{INSTALL}");
    }
    if verbose {
        devices.iter().for_each(print_details);
    }
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
