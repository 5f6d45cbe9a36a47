//! Compares kernels with buffers, in each variant, on arguments either side of safe.

use std::sync::atomic::AtomicU32;

use fastrand::Rng;
use oxcl::__private::tuning::{Force, cooperative_variants, every_variant, force};
use oxcl::{DeviceType, Explanation, Input, KernelPanic, Launch, Output};

use super::panic::{self, Panic};
use super::{Outcome, STEPS, Session, Tally};

/// A length that is enough for most kernels.
const AMPLE: usize = 8192;
/// The elements after each argument, which no launch may change.
const MARGIN: usize = 24;

const WIDTHS: [usize; 11] = [1, 2, 3, 7, 8, 16, 17, 31, 32, 33, 67];
const HEIGHTS: [usize; 7] = [1, 2, 4, 5, 8, 9, 17];
/// The lengths of rows: long enough to be shared, and then none, one, primes and either side of a slab.
const ROW_LENGTHS: [&[usize]; 2] = [&[17, 31, 33, 47], &[0, 1, 7, 15, 16, 17, 31, 32, 33, 47]];
/// Where 32-bit indices stop being enough.
const NARROW_LIMITS: [usize; 2] = [1 << 31, 1 << 32];

/// The numbers that every kernel takes.
#[derive(Clone, Copy, Debug)]
pub struct Scalars {
    /// Small.
    pub n: usize,
    /// At least the grid's width.
    pub stride: usize,
    /// Small, and perhaps negative.
    pub shift: i32,
    /// Of any size.
    pub big: usize,
}

/// Runs the work-item `[x, y]` of the grid `[width, height]` as plain Rust, on `a`, `b`, `links` and `out`.
pub type WorkItem<A, O> = fn([usize; 2], [usize; 2], &[A], &[A], &[u32], &mut [O], Scalars);

/// Binds the kernel to `a`, `b`, `links` and `out`.
pub type Bind<A, O> =
    for<'a> fn(&'a dyn Input<A>, &'a dyn Input<A>, &'a dyn Input<u32>, &'a mut dyn Output<O>, Scalars) -> Launch<'a>;

/// An output as the oracle of a kernel with atomics takes it.
pub fn as_atomics(out: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have one layout, and nothing else can reach `out` while the result lives.
    unsafe { std::slice::from_raw_parts(out.as_mut_ptr().cast(), out.len()) }
}

/// A kernel that reads elements of type `A` and writes elements of type `O`. Work-items share only atomic outputs.
pub struct Program<A, O> {
    /// The axes of its grid.
    pub axes: usize,
    /// Whether its work-items have `n` elements each, for the steps in which threads cooperate.
    pub walks_rows: bool,
    /// Whether `out` has exactly one element for each work-item.
    pub owns_element: bool,
    /// Whether no element is written twice, so that what a panic may leave behind is known.
    pub writes_once: bool,
    /// Makes an input from random bits.
    pub input: fn(u32, u32) -> A,
    /// Makes an output from random bits.
    pub output: fn(u32, u32) -> O,
    /// A number that depends on all of an output.
    pub digest: fn(&O) -> u64,
    /// The oracle.
    pub work_item: WorkItem<A, O>,
    /// The kernel.
    pub bind: Bind<A, O>,
}

/// The grid and the arguments of one launch.
#[derive(Clone, Copy, Debug)]
struct Case {
    grid: [usize; 2],
    /// Of `a`, `b`, `links` and `out`.
    lengths: [usize; 4],
    scalars: Scalars,
}

/// A program with data for its arguments.
struct Trial<'a, A, O> {
    program: &'a Program<A, O>,
    session: &'a Session,
    /// Whether the arguments are in buffers.
    on_device: bool,
    /// The elements before each argument.
    offset: usize,
    inputs: [Vec<A>; 2],
    links: Vec<u32>,
    out: Vec<O>,
}

/// What plain Rust does in a case.
struct Expected {
    out: Vec<u64>,
    panics: Vec<([usize; 3], Panic)>,
}

impl Session {
    /// Compares one kernel.
    pub fn buffers<A: DeviceType + Copy, O: DeviceType + Copy>(
        &self,
        number: usize,
        seed: u64,
        program: &Program<A, O>,
    ) {
        self.judge(number, || {
            let mut rng = Rng::with_seed(seed);
            let (trial, variants) = (Trial::new(program, self, &mut rng), self.variants(program, &mut rng));
            let mut tally = Tally::default();
            for case in (0..3).flat_map(|round| trial.cases(&mut rng, round)).collect::<Vec<_>>() {
                let expected = trial.expect(case);
                for &variant in &variants {
                    tally += force(variant, || trial.compare(case, &expected)).map_err(|outcome| match outcome {
                        Outcome::Differs(how) => {
                            Outcome::Differs(format!("{how}\n{case:?}\n{variant:?}\n{}", trial.placement()))
                        }
                        other => other,
                    })?;
                }
            }
            Ok(Tally { varied: tally.varied.min(1), ..tally })
        });
    }

    /// The variant that users get, and as many others as were asked for: each schedule with and without proofs.
    fn variants<A, O>(&self, program: &Program<A, O>, rng: &mut Rng) -> Vec<Force> {
        let mut proved =
            if program.walks_rows { cooperative_variants(program.axes) } else { every_variant(program.axes) };
        rng.shuffle(&mut proved);
        let both = proved.into_iter().flat_map(|variant| match variant {
            Force::Exactly(schedule) => vec![variant, Force::Checked(schedule)],
            _ => vec![variant],
        });
        [Force::First].into_iter().chain(both.take(self.variants.saturating_mul(2))).collect()
    }
}

impl<'a, A: DeviceType + Copy, O: DeviceType + Copy> Trial<'a, A, O> {
    fn new(program: &'a Program<A, O>, session: &'a Session, rng: &mut Rng) -> Self {
        let (on_device, offset) = [(false, 1), (true, 0), (true, 0), (true, 3)][rng.usize(..4)];
        let all = || 0..offset + AMPLE + 1 + MARGIN;
        let inputs = [(); 2].map(|()| all().map(|_| (program.input)(rng.u32(..), rng.u32(..))).collect());
        let out = all().map(|_| (program.output)(rng.u32(..), rng.u32(..))).collect();
        Self { program, session, on_device, offset, inputs, links: all().map(|_| rng.u32(..24)).collect(), out }
    }

    fn placement(&self) -> String {
        format!("arguments start at element {} of {}", self.offset, if self.on_device { "buffers" } else { "vectors" })
    }

    /// For one grid: the least lengths that are safe, each one less and more, and `big` either side of safe.
    fn cases(&self, rng: &mut Rng, round: usize) -> Vec<Case> {
        let heights = if self.program.walks_rows { &HEIGHTS[..2] } else { &HEIGHTS };
        let [width, height, length] =
            [&WIDTHS, heights, ROW_LENGTHS[round.min(1)]].map(|sizes| sizes[rng.usize(..sizes.len())]);
        let grid = if self.program.axes == 1 { [width * height, 1] } else { [width, height] };
        let n = if self.program.walks_rows { length } else { rng.usize(..10) };
        let stride = grid[0] + [0, 0, 1, 5][rng.usize(..4)];
        let scalars = Scalars { n, stride, shift: rng.i32(-2..4), big: rng.usize(..3) };
        let out = if self.program.owns_element { width * height } else { AMPLE };
        let ample = Case { grid, lengths: [AMPLE, AMPLE, AMPLE, out], scalars };
        if !self.is_safe(ample) {
            return vec![ample];
        }

        let with_length = |mut case: Case, argument: usize, length| {
            case.lengths[argument] = length;
            case
        };
        let free = 0..if self.program.owns_element { 3 } else { 4 };
        let tight = free.clone().fold(ample, |case, argument| {
            with_length(case, argument, boundary(AMPLE, 0, |length| self.is_safe(with_length(case, argument, length))))
        });
        let mut cases = vec![ample, tight];
        for argument in free {
            let least = tight.lengths[argument];
            let lengths = [least.checked_sub(1), Some(least + 1), Some(rng.usize(..=least.max(width * height)))];
            cases.extend(lengths.into_iter().flatten().map(|length| with_length(tight, argument, length)));
        }
        let with_big = |big| Case { scalars: Scalars { big, ..scalars }, ..ample };
        let greatest = boundary(scalars.big, usize::MAX, |big| self.is_safe(with_big(big)));
        let near_limits = NARROW_LIMITS.map(|limit| limit - rng.usize(..=grid[0]));
        cases.extend([greatest, greatest.saturating_add(1)].into_iter().chain(near_limits).map(with_big));
        cases
    }

    /// Runs each work-item as plain Rust, as the iterator is advanced, and gives those that panic.
    fn on_host(&self, case: Case, out: &mut [O]) -> impl Iterator<Item = ([usize; 3], Panic)> {
        let [a, b, links, own] = case.lengths.map(|length| self.offset..self.offset + length);
        let (a, b, links, out) = (&self.inputs[0][a], &self.inputs[1][b], &self.links[links], &mut out[own]);
        let ids = (0..case.grid[1]).flat_map(move |y| (0..case.grid[0]).map(move |x| [x, y]));
        ids.filter_map(move |[x, y]| {
            let result = panic::catch(|| (self.program.work_item)([x, y], case.grid, a, b, links, out, case.scalars));
            result.err().map(|panic| ([x, y, 0], panic))
        })
    }

    fn is_safe(&self, case: Case) -> bool {
        self.on_host(case, &mut self.old_output(case).to_vec()).next().is_none()
    }

    /// `out` and its margins before a launch.
    fn old_output(&self, case: Case) -> &[O] {
        &self.out[..self.offset + case.lengths[3] + MARGIN]
    }

    fn expect(&self, case: Case) -> Expected {
        let mut out = self.old_output(case).to_vec();
        let panics = self.on_host(case, &mut out).collect();
        Expected { out: out.iter().map(self.program.digest).collect(), panics }
    }

    fn compare(&self, case: Case, expected: &Expected) -> Result<Tally, Outcome> {
        let (out, reported, told) = self.launch(case)?;
        let steps = STEPS.map(|(_, words)| told.applied.iter().any(|note| note.contains(words)).into());
        let culprit =
            reported.as_ref().and_then(|reported| expected.panics.iter().find(|(id, _)| *id == reported.work_item));
        match (&reported, culprit.or(expected.panics.first())) {
            (None, None) => {}
            (Some(reported), Some((id, panic))) if *id == reported.work_item && panic.is(reported) => {}
            (_, host) => {
                let host =
                    host.map_or("no work-item panics".to_owned(), |(id, panic)| format!("work-item {id:?} {panic}"));
                let device = reported.map_or("none does".to_owned(), |panic| panic.to_string());
                return Err(Outcome::Differs(format!("{host}\nbut on the device, {device}")));
            }
        }

        let (panicked, own) = (reported.is_some(), self.offset..self.offset + case.lengths[3]);
        for (at, (found, &wanted)) in out.iter().map(self.program.digest).zip(&expected.out).enumerate() {
            let is_excused =
                || own.contains(&at) && (!self.program.writes_once || found == (self.program.digest)(&self.out[at]));
            if found != wanted && !(panicked && is_excused()) {
                let (at, when) = (at as isize - own.start as isize, if panicked { " after the panic" } else { "" });
                return Err(Outcome::Differs(format!(
                    "out[{at}] has the digest {wanted}{when}\nbut on the device, {found}"
                )));
            }
        }
        if panicked {
            return Ok(Tally { panics: 1, steps, ..Tally::default() });
        }
        let mut written =
            own.filter(|&at| expected.out[at] != (self.program.digest)(&self.out[at])).map(|at| expected.out[at]);
        let (values, first) = (written.clone().count(), written.next());
        Ok(Tally {
            varied: written.any(|other| Some(other) != first).into(),
            values,
            panics: 0,
            unchecked: told.checks.is_empty().into(),
            steps,
        })
    }

    /// `out` with its margins, the panic, and what the compiler made of the launch.
    fn launch(&self, case: Case) -> Result<(Vec<O>, Option<KernelPanic>, Explanation), Outcome> {
        let device = &self.session.device;
        let run = |a: &dyn Input<A>, b: &dyn Input<A>, links: &dyn Input<u32>, out: &mut dyn Output<O>| {
            let grid: oxcl::Grid = if self.program.axes == 1 { case.grid[0].into() } else { case.grid.into() };
            let launch = (self.program.bind)(a, b, links, out, case.scalars);
            let told = launch.explain(device, grid)?;
            Ok::<_, Outcome>((panic::of_launch(launch.run(device, grid))?, told))
        };
        let [a, b, links, own] = case.lengths.map(|length| self.offset..self.offset + length);
        let mut out = self.old_output(case).to_vec();
        let (panic, told) = if self.on_device {
            let [all_a, all_b] =
                [device.upload(&self.inputs[0][..a.end + MARGIN])?, device.upload(&self.inputs[1][..b.end + MARGIN])?];
            let (all_links, mut all_out) = (device.upload(&self.links[..links.end + MARGIN])?, device.upload(&out)?);
            let result = run(&all_a.slice(a), &all_b.slice(b), &all_links.slice(links), &mut all_out.slice_mut(own))?;
            all_out.read_into(&mut out)?;
            result
        } else {
            run(&&self.inputs[0][a], &&self.inputs[1][b], &&self.links[links], &mut &mut out[own])?
        };
        Ok((out, panic, told))
    }
}

/// A safe number on the way from `safe` to `end` that is `end`, or whose neighbour on that side is not safe.
fn boundary(mut safe: usize, mut end: usize, is_safe: impl Fn(usize) -> bool) -> usize {
    if is_safe(end) {
        return end;
    }
    while safe.abs_diff(end) > 1 {
        let middle = safe.midpoint(end);
        *if is_safe(middle) { &mut safe } else { &mut end } = middle;
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::boundary;

    #[test]
    fn the_boundary_is_the_last_safe_number_in_either_direction() {
        assert_eq!(boundary(8192, 0, |length| length >= 37), 37);
        assert_eq!(boundary(2, usize::MAX, |big| big < 1 << 32), u32::MAX as usize);
        assert_eq!(boundary(8192, 0, |_| true), 0);
    }
}
