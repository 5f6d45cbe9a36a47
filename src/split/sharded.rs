//! An array that stays spread over a group's devices.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Mutex;

use oxcl_codegen::proof::Elements;
use oxcl_runtime::api::{BufferSlice, BufferSliceMut, Error, Result};
use oxcl_runtime::launch::room_for;
use oxcl_types::DeviceType;

use super::group::{DeviceGroup, State};
use super::store::{Shards, Store};
use super::window::{AnyWindow, Window, bytes_of, fill_with_bytes, length};
use super::{lock, shares};
use crate::launch::argument::{Argument, Data};
use crate::launch::capture::{ReadData, UpdateData, WriteData};
use crate::launch::data::{Input, Lend, LendMut, Output};
use crate::launch::parameter::{Atomics, HasAtomic, MutSlice, Slice};

/// How many bytes [`DeviceGroup::generate`] makes on the host at a time.
const BATCH_BYTES: usize = 16 << 20;

/// An array that is spread over the devices of a [`DeviceGroup`], and stays there between launches.
///
/// Pass it to a kernel as you would a [`Buffer`](crate::Buffer), and run that on the group. Before each launch, every
/// device is sent the elements that its part reads and that another device wrote last. For a stencil that is its halo.
///
/// ```
/// # use oxcl::prelude::*;
/// let group = oxcl::DeviceGroup::new([Device::best()?])?;
/// let squares = group.generate(100, |i| (i * i) as u32)?;
/// let mut steps = group.zeros::<u32>(99)?;
/// compute!(|i| steps[i] = squares[i + 1] - squares[i]).run(&group, 99)?;
/// assert_eq!(steps.read(..3)?, [1, 3, 5]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// Under MPI, all ranks must make, launch on, read and reduce their buffers in the same order.
pub struct Sharded<T> {
    store: Store,
    element: PhantomData<T>,
}

impl DeviceGroup {
    /// A sharded buffer with a copy of `data`. Under MPI each rank takes its own part of the `data` that it passes.
    pub fn upload<T: DeviceType + Copy>(&self, data: &[T]) -> Result<Sharded<T>> {
        let sharded = self.shard(data.len(), |elements, mut shard| shard.write(&data[elements]))?;
        lock(&self.0.state).traffic.uploaded += sharded.own_bytes();
        Ok(sharded)
    }

    /// A sharded buffer whose element `i` is `element(i)`. Under MPI each rank computes only its own part.
    pub fn generate<T: DeviceType + Copy>(
        &self,
        len: usize,
        mut element: impl FnMut(usize) -> T,
    ) -> Result<Sharded<T>> {
        let batch = (BATCH_BYTES / size_of::<T>().max(1)).max(1);
        let sharded = self.shard(len, |elements, mut shard| {
            elements.clone().step_by(batch).try_for_each(|start| {
                let mut values = room_for(batch.min(elements.end - start))?;
                values.extend((start..elements.end).take(batch).map(&mut element));
                shard.slice_mut(start - elements.start..).slice_mut(..values.len()).write(&values)
            })
        })?;
        lock(&self.0.state).traffic.uploaded += sharded.own_bytes();
        Ok(sharded)
    }

    /// A sharded buffer of `len` copies of `value`.
    pub fn filled<T: DeviceType + Copy>(&self, value: T, len: usize) -> Result<Sharded<T>> {
        self.shard(len, |_, mut shard| shard.fill(value))
    }

    /// A sharded buffer of `len` zeros. It is an error if zeroed memory may not be a valid `T`.
    pub fn zeros<T: DeviceType + Copy>(&self, len: usize) -> Result<Sharded<T>> {
        if !(T::ZERO_IS_VALID && T::SURVIVES_RACES) {
            return Err(Error::NotZeroable { type_name: type_name::<T>() });
        }
        // SAFETY: checked above.
        self.filled(unsafe { std::mem::zeroed() }, len)
    }

    /// `write` must set every element of each shard that it is given.
    fn shard<T: DeviceType + Copy>(
        &self,
        len: usize,
        mut write: impl FnMut(Range<usize>, BufferSliceMut<'_, T>) -> Result<()>,
    ) -> Result<Sharded<T>> {
        let team = &self.0;
        let cuts = shares::cut(len as u64, 1, &team.shares);
        let window = |(member, device)| {
            let elements: &Range<u64> = &cuts[member];
            let mut make = || {
                // SAFETY: it is written at once.
                let mut window = unsafe { Window::shard(device, elements.clone(), len) }?;
                if !elements.is_empty() {
                    write(elements.start as usize..elements.end as usize, window.slice_mut(elements))?;
                }
                Ok(Box::new(window) as Box<dyn AnyWindow>)
            };
            make().map_err(|error| team.blame(member, error))
        };
        let windows = team.members().map(window).collect();
        let state = &mut *lock(&team.state);
        let windows = state.link.agreed(("shard", len, type_name::<T>()), windows)?;
        state.buffers += 1;
        let shards = Mutex::new(Shards { current: cuts.into_iter().map(Elements::from).collect(), windows });
        let store = Store { team: team.clone(), number: state.buffers, len, element_bytes: size_of::<T>(), shards };
        Ok(Sharded { store, element: PhantomData })
    }
}

impl<T> Sharded<T> {
    /// The number of elements, on all devices together.
    pub fn len(&self) -> usize {
        self.store.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.store.len == 0
    }

    /// How many elements each of this process's devices has room for, halos included.
    pub fn shard_lens(&self) -> Vec<usize> {
        let _turn = lock(&self.store.team.state);
        lock(&self.store.shards).windows.iter().map(|window| length(&window.range())).collect()
    }

    /// The size of this process's part of a new buffer.
    fn own_bytes(&self) -> u64 {
        let (team, shards) = (&self.store.team, lock(&self.store.shards));
        shards.current[team.first..][..team.devices.len()].iter().map(Elements::count).sum::<u64>()
            * size_of::<T>() as u64
    }
}

impl<T: DeviceType + Copy> Sharded<T> {
    /// Downloads all elements. Under MPI every rank gets them all; [`read`](Self::read) takes a piece at a time.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.read(..)
    }

    /// Downloads a range of the elements. Under MPI every rank asks for the same range, and gets it.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice.
    #[track_caller]
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let range = self.checked(range);
        let elements = self.gather(range, length, |shard| shard.to_vec())?;
        lock(&self.store.team.state).traffic.downloaded += size_of_val(&elements[..]) as u64;
        Ok(elements)
    }

    /// Replaces a range of the elements with `data`. Under MPI every rank passes the same.
    ///
    /// # Errors
    ///
    /// If `data` is not as long as the range, or a device fails.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice.
    #[track_caller]
    pub fn write(&mut self, range: impl RangeBounds<usize>, data: &[T]) -> Result<()> {
        let (range, team) = (self.checked(range), &self.store.team);
        let State { link, traffic, .. } = &mut *lock(&team.state);
        let shards = &mut *lock(&self.store.shards);
        let mut write = || {
            if data.len() != length(&range) {
                return Err(Error::Length { what: "the data".to_owned(), expected: length(&range), found: data.len() });
            }
            for (member, _) in team.members() {
                for elements in shards.current[member].intersection(&range.clone().into()).ranges() {
                    let data = &data[(elements.start - range.start) as usize..][..length(&elements)];
                    let written = shards.window_mut(member - team.first).slice_mut(&elements).write(data);
                    written.map_err(|error| team.blame(member, error))?;
                    traffic.uploaded += size_of_val(data) as u64;
                }
            }
            Ok(())
        };
        link.agreed(("write", self.store.number, &range), write())
    }

    #[track_caller]
    fn checked(&self, range: impl RangeBounds<usize>) -> Range<u64> {
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        // A slice of nothing checks the range with std's own messages.
        let all = &[(); usize::MAX][..self.len()];
        let (count, first) = (all[(start, end)].len(), self.len() - all[(start, Bound::Unbounded)].len());
        first as u64..(first + count) as u64
    }

    /// Gives every process what `work` makes of each piece of `range`: `count` results for a piece, in order.
    pub(super) fn gather<R: DeviceType + Copy>(
        &self,
        range: Range<u64>,
        count: impl Fn(&Range<u64>) -> usize,
        work: impl Fn(BufferSlice<'_, T>) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<R>> {
        let team = &self.store.team;
        let State { link, .. } = &mut *lock(&team.state);
        let shards = &*lock(&self.store.shards);
        let sources = shards.sources(range.clone().into());
        let results = team.on_each(std::iter::repeat(()), true, |member, _, ()| {
            let own = sources.iter().filter(|source| source.0 == member);
            own.map(|(_, elements)| work(shards.window(member - team.first).slice(elements)))
                .collect::<Result<Vec<_>>>()
        });
        let counts: Vec<usize> = sources.iter().map(|source| count(&source.1)).collect();
        // All room is made before the processes agree, so that none fails while the others wait for it.
        let prepared = results.and_then(|results| Ok((results, room_for(counts.iter().sum())?)));
        let (results, mut all) =
            link.agreed(("gather", self.store.number, range, &counts, type_name::<R>()), prepared)?;
        let mut results: Vec<_> = results.into_iter().map(|(results, _)| results.into_iter()).collect();
        for (&(member, _), count) in sources.iter().zip(counts) {
            let own = team.local(member).map(|local| results[local].next().expect("each piece has its results"));
            let receive = |bytes: &mut [_]| {
                own.inspect(|own| bytes.copy_from_slice(bytes_of(own)));
                link.broadcast(member, bytes);
            };
            // SAFETY: the processes agreed on the type and the counts, and the sender had valid results.
            unsafe { fill_with_bytes(&mut all, count, receive) };
        }
        Ok(all)
    }
}

impl<T: DeviceType> Input<T> for Sharded<T> {}

impl<T: DeviceType> Output<T> for Sharded<T> {}

impl<T: DeviceType> Lend<T> for Sharded<T> {
    fn lend(&self) -> Argument<'_> {
        Argument::new::<T>(Data::Foreign(&self.store), self.len(), false)
    }
}

impl<T: DeviceType> LendMut<T> for Sharded<T> {
    fn lend_mut(&mut self) -> Argument<'_> {
        Argument::new::<T>(Data::Foreign(&self.store), self.len(), true)
    }
}

impl<T: DeviceType> ReadData for Sharded<T> {
    type Marker = Slice<T>;

    fn read_as_slice_or_device_type(&self) -> (Slice<T>, Argument<'_>) {
        (Slice::NEW, self.lend())
    }
}

impl<T: DeviceType> WriteData for Sharded<T> {
    type Marker = MutSlice<T>;

    fn write_as_slice_or_buffer(&mut self) -> (MutSlice<T>, Argument<'_>) {
        (MutSlice::NEW, self.lend_mut())
    }
}

impl<T: HasAtomic> UpdateData for Sharded<T> {
    type Marker = Atomics<T::Atomic>;

    fn update_as_slice_of_atomics(&mut self) -> (Self::Marker, Argument<'_>) {
        (Atomics::NEW, self.lend_mut())
    }
}

impl<T> fmt::Debug for Sharded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] in {} shards", type_name::<T>(), self.len(), self.store.team.shares.len())
    }
}
