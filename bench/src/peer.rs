//! A hand-written kernel, at its best group size.

use oxcl::{Device, DeviceKind, Error, Kernel, KernelArguments, Program, ProgramBuilder};

use crate::bench::{Result, medians};
use crate::request::Math;

/// The groups to try. A CPU driver builds the kernel again for each, so it gets fewer.
fn groups(device: &Device, grid: [usize; 3]) -> Vec<[usize; 2]> {
    match (device.kind(), grid[1]) {
        (DeviceKind::Cpu, 1) => vec![[16, 1], [256, 1], [2048, 1]],
        (DeviceKind::Cpu, _) => vec![[8, 32], [16, 16], [64, 4], [128, 8], [512, 1]],
        (_, 1) => (5..=10).map(|log| [1 << log, 1]).collect(),
        _ => (2..=10)
            .flat_map(|x| (6..=10).filter(move |all| *all >= x).map(move |all| [1 << x, 1 << (all - x)]))
            .collect(),
    }
}

/// `source` under our float rules.
pub fn program(device: &Device, source: &str, math: Math) -> ProgramBuilder {
    let mut program = match math {
        Math::Exact => Program::from_source(format!("#pragma OPENCL FP_CONTRACT OFF\n{source}")),
        Math::Fast => Program::from_source(source).option("-cl-fast-relaxed-math"),
    };
    if math == Math::Exact && device.info().exact_division {
        program = program.option("-cl-fp32-correctly-rounded-divide-sqrt");
    }
    program
}

pub struct Peer {
    device: Device,
    kernel: Kernel,
    grid: [usize; 3],
    pub group: [usize; 2],
}

impl Peer {
    /// Builds the kernel in `source` under our float rules, and sweeps its group size with `run`.
    pub fn fastest(
        device: &Device,
        source: &str,
        math: Math,
        grid: [usize; 3],
        mut run: impl FnMut(&Self) -> Result<()>,
    ) -> Result<Self> {
        let program = program(device, source, math);
        // Only a kernel that may be given an odd size has a guard.
        let padded = grid[0] % 2 == 1;
        let program = if padded { program.define("PADDED", 1) } else { program }.build(device)?;
        let kernel = program.kernel(&program.kernel_names()[0])?;

        let mut peer = Self { device: device.clone(), kernel, grid, group: [1, 1] };
        let mut best = (f64::INFINITY, peer.group);
        for [x, y] in groups(device, grid) {
            if (padded || grid[0].is_multiple_of(x)) && grid[1].is_multiple_of(y) {
                peer.group = [x, y];
                match medians(3, |_| run(&peer)) {
                    Ok([time]) if time < best.0 => best = (time, peer.group),
                    // A driver may run larger groups than it promises, so only its refusal rules one out.
                    Err(error) if !matches!(error.downcast_ref(), Some(Error::Grid { .. })) => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(Self { group: best.1, ..peer })
    }

    /// # Safety
    ///
    /// The kernel must take these arguments, and stay inside them.
    pub unsafe fn launch(&self, arguments: impl KernelArguments) -> Result<()> {
        let ([width, height, depth], [x, y]) = (self.grid, self.group);
        let grid = [width.next_multiple_of(x), height, depth];
        // SAFETY: the caller's promise.
        Ok(unsafe { self.kernel.call(arguments) }.group_size([x, y, 1]).run(&self.device, grid)?)
    }
}
