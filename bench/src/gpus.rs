//! Runs the schedules that two described GPUs would get, on whatever device is at hand, so that CI covers them.

use std::cell::RefCell;

use oxcl::__private::tuning::{DeviceSpec, Force, Schedule, candidates, every_variant, force};
use oxcl::{Buffer, Device, Explanation, Grid, Launch};

use crate::bench::Result;
use crate::request::{Math, Request};
use crate::verify::{Element, Tolerance, verify};

/// How many times as many work-items the full sizes have as the quick ones: from 8 to 1,024.
const SCALES: [usize; 2] = [16, 512];

/// How many chunks of a large output are compared.
const SAMPLED_CHUNKS: usize = 8;

/// Compares the output of the first `most` candidates for each GPU with that of the plain schedule, bit for bit.
pub fn check<T: Element>(
    device: &Device,
    name: &str,
    most: usize,
    initial: &Buffer<T>,
    ours: impl Fn(&Request, &mut Buffer<T>) -> Result<Option<Explanation>>,
) -> Result<()> {
    let schedules = RefCell::new(Vec::<Schedule>::new());
    let collect = |launch: &Launch<'_>, grid: Grid| {
        for (gpu, scale) in [DeviceSpec::H100, DeviceSpec::VEGA_8].iter().flat_map(|gpu| SCALES.map(|by| (gpu, by))) {
            for schedule in candidates(launch, grid, scale, gpu)?.into_iter().take(most) {
                // Only NVIDIA's compiler takes a register budget.
                let (schedule, mut schedules) = (Schedule { registers: None, ..schedule }, schedules.borrow_mut());
                if !schedules.contains(&schedule) {
                    schedules.push(schedule);
                }
            }
        }
        Ok(())
    };
    let request = Request { math: Math::Exact, device, explains: false, inspect: None };
    let (mut output, mut expected) = (initial.try_clone()?, initial.try_clone()?);
    ours(&Request { inspect: Some(&collect), ..request }, &mut output)?;
    force(every_variant(1)[0], || ours(&request, &mut expected))?;
    for &schedule in schedules.borrow().iter() {
        output.copy_from(initial)?;
        force(Force::Exactly(schedule), || ours(&request, &mut output))?;
        verify(&output, &expected, Tolerance { distance: 0.0, outliers: 0.0 }, SAMPLED_CHUNKS)
            .map_err(|error| format!("{name}, as {schedule:?}: {error}"))?;
    }
    println!("{name}: {} schedules agree", schedules.borrow().len());
    Ok(())
}
