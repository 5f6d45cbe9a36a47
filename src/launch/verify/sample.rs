//! Which work-items run together, and which of them `first` looks at.

use std::ops::Range;

use oxcl_codegen::ir::interpret::ids;

use crate::launch::job::Job;

/// A grid of up to this many units is checked whole.
const WHOLE: u64 = 64;
/// How many units of a larger one are checked, unless they are groups.
const SAMPLED: usize = 32;
const SAMPLED_GROUPS: usize = 4;

/// The ids of one work-item, or of one group if its work-items wait for each other.
pub(super) type Unit = [Range<u64>; 3];

/// A grid, cut into units.
pub(super) struct Units {
    shape: [u64; 3],
    counts: [u64; 3],
}

impl Units {
    pub fn of(job: &Job<'_>) -> Self {
        let shape = job.group_size().filter(|_| job.lowered.cooperative).unwrap_or([1; 3]).map(|size| size as u64);
        Self { shape, counts: [0, 1, 2].map(|axis| job.grid.size[axis] as u64 / shape[axis]) }
    }

    /// How many work-items each has.
    pub fn members(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Every one, in row order.
    pub fn all(&self) -> impl Iterator<Item = Unit> {
        self.positions().map(|position| self.at(position))
    }

    /// Those that say most, first: the ends, the middle and the corners; then neighbours, which are the likeliest to
    /// race; then others from all over the grid, which must not be empty.
    pub fn sample(&self) -> Vec<Unit> {
        let (count, last) = (self.counts.iter().product::<u64>(), self.counts.map(|count| count - 1));
        let middle = self.counts.map(|count| count / 2);
        let corners =
            (0..8).map(|corner: usize| [0, 1, 2].map(|axis| if corner >> axis & 1 == 1 { last[axis] } else { 0 }));
        let neighbours = [middle, [0; 3]].into_iter().flat_map(|from| {
            (0..3).map(move |along| [0, 1, 2].map(|axis| last[axis].min(from[axis] + u64::from(axis == along))))
        });
        let scattered = (1..WHOLE).map(|step| {
            // Multiples of the golden ratio spread evenly, and fall in with no period of the data.
            let number = ((u128::from(step.wrapping_mul(0x9E37_79B9_7F4A_7C15)) * u128::from(count)) >> 64) as u64;
            let [width, height, _] = self.counts;
            [number % width, number / width % height, number / width / height]
        });
        let rest = self.positions().take(if count <= WHOLE { WHOLE as usize } else { 8 });
        let most = match () {
            () if count * self.members() <= WHOLE => WHOLE as usize,
            () if self.members() > 1 => SAMPLED_GROUPS,
            () => SAMPLED,
        };
        let mut chosen = Vec::new();
        for position in [[0; 3], middle, last].into_iter().chain(corners).chain(neighbours).chain(rest).chain(scattered)
        {
            if chosen.len() < most && !chosen.contains(&position) {
                chosen.push(position);
            }
        }
        chosen.into_iter().map(|position| self.at(position)).collect()
    }

    fn positions(&self) -> impl Iterator<Item = [u64; 3]> + use<> {
        ids(&self.counts.map(|count| 0..count))
    }

    fn at(&self, position: [u64; 3]) -> Unit {
        [0, 1, 2].map(|axis| position[axis] * self.shape[axis]..(position[axis] + 1) * self.shape[axis])
    }
}
