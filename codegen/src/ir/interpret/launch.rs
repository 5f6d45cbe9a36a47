//! A whole launch whose arguments are at hand.

use std::ops::Range;

use super::memory::little_endian;
use super::{Conflict, Environment, Failure, Machine, Trace};
use crate::ir::{Const, InputSource, Kernel, Scalar, Site, Space, walk};

/// A limit in iterations, since passes keep the number of those.
const MOST_ITERATIONS: u64 = 50_000;

/// The bytes of a slice or value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Argument {
    /// Its contents, little-endian.
    pub bytes: Vec<u8>,
    /// What `InputSource::Len` gives.
    pub len: u64,
}

impl Argument {
    /// One element for each constant.
    pub fn new(elements: impl IntoIterator<Item = Const>) -> Self {
        let mut argument = Self::default();
        for element in elements {
            argument.bytes.extend(&element.bits.to_le_bytes()[..element.scalar.bytes()]);
            argument.len += 1;
        }
        argument
    }

    /// Integers of type `scalar`.
    pub fn ints(scalar: Scalar, elements: impl IntoIterator<Item = i128>) -> Self {
        Self::new(elements.into_iter().map(|element| Const::int(scalar, element)))
    }

    /// Floats of type `scalar`.
    pub fn floats(scalar: Scalar, elements: impl IntoIterator<Item = f64>) -> Self {
        Self::new(elements.into_iter().map(|element| Const::float(scalar, element)))
    }

    /// Its contents as `scalar`s.
    pub fn read(&self, scalar: Scalar) -> Vec<Const> {
        self.bytes.chunks_exact(scalar.bytes()).map(|bytes| Const { scalar, bits: little_endian(bytes) }).collect()
    }
}

/// A grid and arguments, which a run changes in place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// The grid that was asked for.
    pub grid: [u64; 3],
    /// For a bound kernel, the hardware's grid.
    pub threads: Option<[u64; 3]>,
    /// For a split grid, `GridStart` and `GridEnd`.
    pub part: Option<[[u64; 3]; 2]>,
    /// The arguments, by number.
    pub arguments: Vec<Argument>,
    /// What was printed.
    pub printed: Vec<(Site, Vec<u64>)>,
}

impl Launch {
    /// A launch of an unbound kernel. Set `threads` for a bound one.
    pub fn new(grid: [u64; 3], arguments: Vec<Argument>) -> Self {
        Self { grid, arguments, ..Self::default() }
    }

    /// How a run would end, and what it would leave.
    pub fn outcome(&self, kernel: &Kernel) -> (Result<(), Failure>, Self) {
        let mut launch = self.clone();
        (launch.run(kernel), launch)
    }

    /// Runs the threads in order, each up to its next barrier, until the first failure.
    pub fn run(&mut self, kernel: &Kernel) -> Result<(), Failure> {
        let mut machine = self.machine(kernel);
        self.groups(kernel).try_for_each(|group| machine.run(self, &group))
    }

    /// Runs every thread, but those whose group waits for one that has failed. Gives the first failure, and a conflict if there is one.
    pub fn trace(&mut self, kernel: &Kernel) -> (Result<(), Failure>, Option<Conflict>) {
        let mut machine = self.machine(kernel);
        machine.trace = Some(Trace::new(kernel));
        let mut waits = false;
        walk(&kernel.body, &mut |statement| waits |= statement.kind.is_collective());
        let mut result = Ok(());
        for group in self.groups(kernel) {
            if waits || kernel.memories.iter().any(|(_, memory)| matches!(memory.space, Space::Local(_))) {
                result = result.and(machine.run(self, &group));
                continue;
            }
            for id in super::ids(&group) {
                result = result.and(machine.run(self, &id.map(|along| along..along + 1)));
            }
        }
        (result, machine.trace.and_then(|trace| trace.conflict().cloned()))
    }

    fn machine<'k>(&self, kernel: &'k Kernel) -> Machine<'k> {
        let mut machine = Machine::new(kernel);
        (machine.threads, machine.most_iterations) = (self.threads, MOST_ITERATIONS);
        machine
    }

    fn groups(&self, kernel: &Kernel) -> impl Iterator<Item = [Range<u64>; 3]> + use<> {
        let (threads, size) = (self.threads.unwrap_or(self.grid), kernel.group_size.unwrap_or([1; 3]).map(u64::from));
        let groups = super::ids(&[0, 1, 2].map(|axis| 0..threads[axis].div_ceil(size[axis])));
        groups.map(move |group| [0, 1, 2].map(|axis| group[axis] * size[axis]..(group[axis] + 1) * size[axis]))
    }
}

impl Environment for Launch {
    fn count(&self, source: InputSource) -> u64 {
        let [start, end] = self.part.unwrap_or([[0; 3], self.grid]);
        match source {
            InputSource::Len(argument) => self.arguments[argument].len,
            InputSource::GridSize(axis) => self.grid[usize::from(axis)],
            InputSource::GridStart(axis) => start[usize::from(axis)],
            InputSource::GridEnd(axis) => end[usize::from(axis)],
            InputSource::ImageSize(..) | InputSource::Field { .. } => 0,
        }
    }

    fn size(&self, argument: usize) -> usize {
        self.arguments[argument].bytes.len()
    }

    fn bytes(&mut self, argument: usize, span: Range<usize>, _: bool) -> Result<&mut [u8], Failure> {
        Ok(&mut self.arguments[argument].bytes[span])
    }

    fn print(&mut self, site: Site, words: Vec<u64>) -> Result<(), Failure> {
        self.printed.push((site, words));
        Ok(())
    }
}
