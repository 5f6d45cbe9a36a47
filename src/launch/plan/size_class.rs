//! Jobs that are alike enough to share a choice of schedule.

use oxcl_codegen::ir::InputSource;

use crate::launch::job::Job;
use crate::launch::memo::Memo;

/// The most classes that are kept for a kernel. That bounds its tuning records, and with them its variants.
const MOST_CLASSES: usize = 64;

/// The base-2 logarithms of a job's extent, and of what bounds its loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SizeClass {
    extent: [u8; 3],
    loops: [u8; 3],
}

impl SizeClass {
    pub fn of(job: &Job<'_>, loop_inputs: &[InputSource]) -> Self {
        let log = |count: u64| count.checked_ilog2().unwrap_or(0) as u8;
        Self {
            extent: job.extent().map(|size| log(size as u64)),
            loops: std::array::from_fn(|place| loop_inputs.get(place).map_or(0, |&input| log(job.input(input)))),
        }
    }

    pub fn least_extent(self) -> [usize; 3] {
        self.extent.map(|log| 1 << log)
    }

    /// Itself, unless it is new and there is no room for it. Any class will then do, since every schedule is right for any job.
    pub fn or_nearest<V>(self, known: &Memo<Self, V>) -> Self {
        if known.keys().take(MOST_CLASSES).take_while(|&&other| other != self).count() < MOST_CLASSES {
            return self;
        }
        known.keys().copied().min_by_key(|other| self.distance(other)).unwrap_or(self)
    }

    fn distance(&self, other: &Self) -> u32 {
        let pairs = self.extent.iter().zip(other.extent).chain(self.loops.iter().zip(other.loops));
        pairs.map(|(own, other)| u32::from(own.abs_diff(other))).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ever_new_sizes_share_the_nearest_of_a_bounded_number_of_classes() {
        let (known, class) = (Memo::new(), |x, y| SizeClass { extent: [x, y, 0], loops: [0; 3] });
        for (x, y) in (0..20).flat_map(|x| (0..20).map(move |y| (x, y))) {
            known.get_or_make(&class(x, y).or_nearest(&known), || ());
        }
        assert_eq!(known.keys().count(), MOST_CLASSES);
        assert_eq!([class(2, 7), class(9, 11)].map(|class| class.or_nearest(&known)), [class(2, 7), class(2, 11)]);
    }
}
