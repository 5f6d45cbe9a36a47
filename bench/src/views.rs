//! Kernels on ndarray's views in standard layout, beside the same kernels on slices.

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, ArrayViewMut3};
use oxcl::__private::tuning::{Force, force};
use oxcl::prelude::*;
use oxcl::{Launch, Tuning, lend_view, lend_view_mut};

use crate::bench::{Bench, Result, medians};
use crate::verify::{Tolerance, verify};

#[kernel]
fn smooth_view(old: ArrayView2<'_, f32>, mut new: ArrayViewMut2<'_, f32>) {
    let (x, y, (height, width)) = (global_id(0), global_id(1), old.dim());
    if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
        new[[y, x]] = 0.25 * (old[[y, x - 1]] + old[[y, x + 1]] + old[[y - 1, x]] + old[[y + 1, x]]);
    }
}

#[kernel]
fn smooth_slice(old: &[f32], new: &mut [f32], width: usize, height: usize) {
    let (x, y) = (global_id(0), global_id(1));
    if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
        let i = y * width + x;
        new[i] = 0.25 * (old[i - 1] + old[i + 1] + old[i - width] + old[i + width]);
    }
}

#[kernel]
fn scale_view(old: ArrayView3<'_, f32>, mut new: ArrayViewMut3<'_, f32>) {
    let at = [global_id(2), global_id(1), global_id(0)];
    new[at] = 2.0 * old[at];
}

#[kernel]
fn scale_slice(old: &[f32], new: &mut [f32], n: usize) {
    let i = (global_id(2) * n + global_id(1)) * n + global_id(0);
    new[i] = 2.0 * old[i];
}

#[kernel]
fn square_view(a: ArrayView2<'_, f32>, mut product: ArrayViewMut2<'_, f32>) {
    let (column, row, mut sum) = (global_id(0), global_id(1), 0.0);
    for k in 0..a.ncols() {
        sum += a[[row, k]] * a[[k, column]];
    }
    product[[row, column]] = sum;
}

#[kernel]
fn square_slice(a: &[f32], product: &mut [f32], n: usize) {
    let (column, row, mut sum) = (global_id(0), global_id(1), 0.0);
    for k in 0..n {
        sum += a[row * n + k] * a[k * n + column];
    }
    product[row * n + column] = sum;
}

/// Binds an input and an output whose axes all have this length.
type Bind = for<'a> fn(&'a Buffer<f32>, &'a mut Buffer<f32>, usize) -> Result<Launch<'a>>;

pub fn run(bench: &mut Bench) -> Result<()> {
    let smooth: [Bind; 2] = [
        |old, new, n| Ok(smooth_view(lend_view(old, (n, n)).map_err(text)?, lend_view_mut(new, (n, n)).map_err(text)?)),
        |old, new, n| Ok(smooth_slice(old, new, n, n)),
    ];
    let scale: [Bind; 2] = [
        |old, new, n| Ok(scale_view(lend_view(old, [n; 3]).map_err(text)?, lend_view_mut(new, [n; 3]).map_err(text)?)),
        |old, new, n| Ok(scale_slice(old, new, n)),
    ];
    let square: [Bind; 2] = [
        |a, to, n| Ok(square_view(lend_view(a, (n, n)).map_err(text)?, lend_view_mut(to, (n, n)).map_err(text)?)),
        |a, to, n| Ok(square_slice(a, to, n)),
    ];
    compare(bench, "view_stencil", [bench.size(8192, 512); 2], smooth)?;
    compare(bench, "view_scale", [bench.size(512, 64); 3], scale)?;
    compare(bench, "view_matmul", [bench.size(2048, 128); 2], square)
}

fn text(error: ndarray::ShapeError) -> String {
    error.to_string()
}

fn compare<const AXES: usize>(bench: &mut Bench, name: &str, grid: [usize; AXES], binds: [Bind; 2]) -> Result<()>
where
    [usize; AXES]: Into<oxcl::Grid>,
{
    if !bench.wants(name) {
        return Ok(());
    }
    let (device, len) = (bench.device.clone(), grid.iter().product());
    let (input, mut outputs) = (bench.floats(len, 0.0..1.0)?, [bench.zeros(len)?, bench.zeros(len)?]);
    for (mode, suffix) in [(Force::First, ""), (Force::TuneNow, "/tuned")] {
        let (times, schedules) = force(mode, || -> Result<_> {
            let mut schedules = Vec::new();
            for (bind, output) in binds.iter().zip(&mut outputs) {
                let mut plan = bind(&input, output, grid[0])?.explain(&device, grid)?;
                while suffix == "/tuned" && plan.tuning == Tuning::Pending {
                    bind(&input, output, grid[0])?.run(&device, grid)?;
                    plan = bind(&input, output, grid[0])?.explain(&device, grid)?;
                }
                schedules.push(plan.schedule);
            }
            let run = |side: usize| Ok(binds[side](&input, &mut outputs[side], grid[0])?.run(&device, grid)?);
            Ok((medians::<2>(21, run)?, schedules))
        })?;
        let exact = Tolerance { distance: 0.0, outliers: 0.0 };
        verify(&outputs[0], &outputs[1], exact, usize::MAX).map_err(|error| format!("{name}: {error}"))?;
        bench.report(&format!("{name}{suffix}"), times[0], times[1], &schedules.join("; on slices, "));
    }
    Ok(())
}
