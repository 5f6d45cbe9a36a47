//! Reductions over a sharded buffer, which move one result for each shard and no elements.

use std::cmp::Ordering;

use oxcl_runtime::api::{BufferSlice, Result};
use oxcl_types::DeviceType;

use super::sharded::Sharded;
use crate::algo::{self, Number};

impl<T: DeviceType + Copy> Sharded<T> {
    /// Reduces each shard where it is with `shard`, and combines the results in the order of the elements.
    ///
    /// It gives `None` for an empty buffer. Under MPI every rank gets the same result. `shard` is called from several
    /// threads at once, and must not use the group.
    pub fn reduce_shards<R: DeviceType + Copy>(
        &self,
        shard: impl Fn(BufferSlice<'_, T>) -> Result<R> + Sync,
        combine: impl FnMut(R, R) -> R,
    ) -> Result<Option<R>> {
        let results = self.gather(0..self.len() as u64, |_| 1, |elements| Ok(vec![shard(elements)?]))?;
        Ok(results.into_iter().reduce(combine))
    }
}

impl<T: Number> Sharded<T> {
    /// The sum of the elements, as [`algo::sum`] gives it for each shard. A float's last bits depend on the split.
    pub fn sum(&self) -> Result<T> {
        Ok(self.reduce_shards(|shard| algo::sum(&shard), T::wrapped_sum)?.unwrap_or(T::EMPTY_SUM))
    }

    /// The least element, in the order of [`algo::min`].
    pub fn min(&self) -> Result<Option<T>> {
        Ok(self.reduce_shards(|shard| algo::min(&shard), |a, b| either(a, b, Ordering::Less))?.flatten())
    }

    /// The greatest element, in the order of [`algo::max`].
    pub fn max(&self) -> Result<Option<T>> {
        Ok(self.reduce_shards(|shard| algo::max(&shard), |a, b| either(a, b, Ordering::Greater))?.flatten())
    }
}

/// The later value if it compares so to the earlier, or if that is a NaN.
fn either<T: PartialOrd>(earlier: Option<T>, later: Option<T>, wins: Ordering) -> Option<T> {
    let replaces = |a: &T, b: &T| b.partial_cmp(a) == Some(wins) || a.partial_cmp(a).is_none();
    earlier.into_iter().chain(later).reduce(|a, b| if replaces(&a, &b) { b } else { a })
}
