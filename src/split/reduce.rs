//! Reductions over a sharded buffer, which move one result for each shard and no elements.

use oxcl_runtime::api::{BufferSlice, Result};
use oxcl_types::DeviceType;

use super::sharded::Sharded;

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
        Ok(results.into_iter().flatten().reduce(combine))
    }
}
