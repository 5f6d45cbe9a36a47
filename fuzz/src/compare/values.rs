//! Compares functions of two numbers.

use std::collections::HashSet;

use fastrand::Rng;
use oxcl::Launch;

use super::{Outcome, Session, Tally, panic};

/// Every launch has this many work-items, so that a driver builds each kernel once.
const INPUTS: usize = 128;

const INTEGER_EDGES: [u32; 16] = [
    31,
    32,
    33,
    63,
    64,
    127,
    128,
    255,
    256,
    32_768,
    65_535,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FF80,
    u32::MAX - 1,
    u32::MAX,
];
const FLOAT_EDGES: [f32; 8] = [1.0, -2.5, 0.5, 300.75, 1e20, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// A program's number, and its function.
pub type Program = (usize, fn(u32, u32) -> u64);

/// A kernel that applies the program with a given number to each pair.
pub type Kernel = for<'a> fn(usize, &'a [[u32; 2]], &'a mut [u64]) -> Launch<'a>;

impl Session {
    /// Compares the programs that share a kernel.
    pub fn values(&self, kernel: Kernel, programs: &[Program]) {
        let mut failure = None;
        for &program in programs {
            self.judge(program.0, || {
                let compared =
                    failure.clone().map_or_else(|| self.compare(kernel, program), |why| Err(Outcome::DidNotRun(why)));
                // Building the kernel again would only fail again.
                if let Err(Outcome::DidNotRun(why)) = &compared {
                    failure = Some(why.clone());
                }
                compared
            });
        }
    }

    fn compare(&self, kernel: Kernel, (number, function): Program) -> Result<Tally, Outcome> {
        let launch = |pairs: &[[u32; 2]]| {
            let mut values = [0; INPUTS];
            panic::of_launch(kernel(number, pairs, &mut values).run(&self.device, INPUTS)).map(|panic| (values, panic))
        };
        let differs = |[a, b]: [u32; 2], host: String, device: String| {
            Err(Outcome::Differs(format!("f({a}, {b}) {host}\nbut on the device, {device}")))
        };
        let (mut returning, mut panicking) = (Vec::new(), Vec::new());
        for pair in inputs(number) {
            match panic::catch(|| function(pair[0], pair[1])) {
                Ok(value) => returning.push((pair, value)),
                Err(panic) => panicking.push((pair, panic)),
            }
        }

        let (harmless, expected): (Vec<_>, Vec<_>) = returning.iter().copied().cycle().take(INPUTS).unzip();
        if !harmless.is_empty() {
            let (values, panic) = launch(&harmless)?;
            let wrong =
                (0..INPUTS).find(|&at| values[at] != expected[at]).map(|at| (at, format!("it is {}", values[at])));
            if let Some((at, found)) = panic.map(|panic| (panic.work_item[0], panic.to_string())).or(wrong) {
                return differs(harmless[at], format!("is {}", expected[at]), found);
            }
        }
        // Each pair that panics runs among harmless ones, and must be the one that is blamed.
        for (at, (pair, expected)) in panicking.iter().enumerate() {
            let mut pairs = if harmless.is_empty() { vec![*pair; INPUTS] } else { harmless.clone() };
            pairs[at] = *pair;
            match launch(&pairs)? {
                (_, Some(panic)) if expected.is(&panic) && pairs.get(panic.work_item[0]) == Some(pair) => {}
                (_, Some(panic)) => return differs(*pair, expected.to_string(), panic.to_string()),
                (values, None) => return differs(*pair, expected.to_string(), format!("it is {}", values[at])),
            }
        }
        let varied = usize::from(expected.iter().collect::<HashSet<_>>().len() > 1);
        Ok(Tally { varied, values: returning.len(), panics: panicking.len(), ..Tally::default() })
    }
}

fn inputs(seed: usize) -> [[u32; 2]; INPUTS] {
    let mut rng = Rng::with_seed(seed as u64);
    let mut number = || match rng.u8(..10) {
        0..4 => rng.u32(..10),
        4..7 => INTEGER_EDGES[rng.usize(..INTEGER_EDGES.len())],
        7..9 => FLOAT_EDGES[rng.usize(..FLOAT_EDGES.len())].to_bits(),
        _ => rng.u32(..),
    };
    std::array::from_fn(|_| [number(), number()])
}
