//! The least time that a device could take, from its measured speeds.

use oxcl::Program;

use crate::bench::{Bench, Result, medians};

const CHAINS: &str = "
__kernel void chains(__global float* output, float a, int steps) {
    float16 x = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + get_global_id(0);
    #pragma unroll 16
    for (int i = 0; i < steps; i++) x = fma(x, a, a);
    float8 half_as_many = x.lo + x.hi;
    output[get_global_id(0)] = dot(half_as_many.lo, half_as_many.hi);
}";

#[derive(Clone, Copy)]
pub struct Limit {
    /// Of a large copy, counting bytes read and bytes written.
    bytes_per_second: f64,
    /// Of independent fused multiply-adds, each counted as two.
    flops_per_second: f64,
}

impl Limit {
    pub fn measure(bench: &Bench) -> Result<Self> {
        let device = &bench.device;
        let source = bench.floats(bench.size(1 << 28, 1 << 23), 0.0..1.0)?;
        let mut output = bench.zeros::<f32>(source.len())?;
        let [copy] = medians(9, |_| {
            output.copy_from(&source)?;
            Ok(device.finish()?)
        })?;
        let (threads, steps) = (bench.size(1 << 22, 1 << 12), 1024);
        let chains = Program::from_source(CHAINS).build(device)?.kernel("chains")?;
        let [arithmetic] = medians(5, |_| {
            // SAFETY: the arguments are those of the C kernel, and the output is longer than the grid.
            Ok(unsafe { chains.call((&mut output, 0.5_f32, steps as i32)) }.run(device, threads)?)
        })?;
        Ok(Self {
            bytes_per_second: (8 * source.len()) as f64 / copy,
            flops_per_second: (32 * steps * threads) as f64 / arithmetic,
        })
    }

    /// The least time for this much work, and the speed that sets it.
    pub fn seconds(self, bytes: usize, flops: usize) -> (f64, String) {
        let (moving, computing) = (bytes as f64 / self.bytes_per_second, flops as f64 / self.flops_per_second);
        match moving > computing {
            true => (moving, format!("the limit of {:.0} GB/s", self.bytes_per_second / 1e9)),
            false => (computing, format!("the limit of {:.0} GFLOP/s", self.flops_per_second / 1e9)),
        }
    }
}
