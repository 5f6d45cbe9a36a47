//! The methods of slices that give a view of their elements. In the library a `&mut` is just a reference.

use std::slice::{self, SliceIndex};

use crate::probe::Count;

oxcl_macro::library! {
    impl<T> Slice for [T] {
        pub fn len(&self) -> usize;
        pub fn is_empty(&self) -> bool { len(self) == 0 }
        pub fn first(&self) -> Option<&T> { self.get(0usize) }
        pub fn first_mut(&mut self) -> Option<&mut T> { self.first() }
        pub fn last(&self) -> Option<&T> { (len(self) > 0).then(|| &self[len(self) - 1]) }
        pub fn last_mut(&mut self) -> Option<&mut T> { self.last() }
        pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> { self.get(index) }

        pub fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
            if is_integer(index) {
                return (index < len(self)).then(|| &self[index]);
            }
            let (start, last, inclusive) = index.bounds(len(self), true);
            let end = last + inclusive as usize;
            let is_inside = if inclusive { last < len(self) } else { last <= len(self) };
            (is_inside && start <= end).then(|| subslice(self, start, end - start))
        }

        // `self[range]`
        fn index_into(&self, range: _) -> &[_] {
            let (len, (start, last, inclusive)) = (len(self), range.bounds(len(self), true));
            let end = last + inclusive as usize;
            assert!(start <= len, "range start index {start} out of range for slice of length {len}");
            assert!(if inclusive { last < len } else { last <= len }, "range end index {last} out of range for slice of length {len}");
            assert!(start <= end, "slice index starts at {start} but ends at {end}");
            subslice(self, start, end - start)
        }

        fn after(&self, count: usize) -> &[_] { subslice(self, count, len(self) - count) }
        fn before(&self, end: usize) -> &[_] { subslice(self, 0, end) }

        pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
            assert!(mid <= len(self), "mid > len");
            (self.before(mid), self.after(mid))
        }

        pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
            (mid <= len(self)).then(|| (self.before(mid), self.after(mid)))
        }

        pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) { self.split_at(mid) }
        pub fn split_at_mut_checked(&mut self, mid: usize) -> Option<(&mut [T], &mut [T])> { self.split_at_checked(mid) }
        pub fn split_first(&self) -> Option<(&T, &[T])> { (len(self) > 0).then(|| (&self[0], self.after(1))) }
        pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> { self.split_first() }
        pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> { self.split_last() }

        pub fn split_last(&self) -> Option<(&T, &[T])> {
            (len(self) > 0).then(|| (&self[len(self) - 1], self.before(len(self) - 1)))
        }

        #[given(Count<N>)]
        pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> { self.leading(given_count()) }
        #[given(Count<N>)]
        pub fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> { self.leading(given_count()) }
        #[given(Count<N>)]
        pub fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> { self.trailing(given_count()) }
        #[given(Count<N>)]
        pub fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> { self.trailing(given_count()) }
        #[given(Count<N>)]
        pub fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> { self.split_at_checked(given_count()) }
        #[given(Count<N>)]
        pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
            let count = given_count();
            (count <= len(self)).then(|| (self.before(len(self) - count), subslice(self, len(self) - count, count)))
        }
        #[given(Count<N>)]
        pub fn as_array<const N: usize>(&self) -> Option<&[T; N]> { self.try_array(given_count(), false).ok() }
        #[given(Count<N>)]
        pub fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> { self.try_array(given_count(), false).ok() }

        fn leading(&self, count: usize) -> Option<_> { (count <= len(self)).then(|| self.before(count)) }
        fn trailing(&self, count: usize) -> Option<_> { (count <= len(self)).then(|| subslice(self, len(self) - count, count)) }

        // `self.try_into()`, for an array or a reference to one.
        fn try_array(&self, count: usize, by_value: bool) -> Result<_, _> {
            if len(self) != count {
                return Err(TryFromSliceError(()));
            }
            Ok(if by_value { *self.before(count) } else { self.before(count) })
        }

        pub fn iter(&self) -> slice::Iter<'_, T> { Cursor { kind: InSlice {}, start: 0, end: len(self), get: move |i| &self[i] } }
        pub fn iter_mut(&mut self) -> slice::IterMut<'_, T> { self.iter() }
        pub fn chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> { self.chunks(size) }
        pub fn chunks_exact_mut(&mut self, size: usize) -> slice::ChunksExactMut<'_, T> { self.chunks_exact(size) }
        pub fn rchunks_mut(&mut self, size: usize) -> slice::RChunksMut<'_, T> { self.rchunks(size) }

        #[given(Count<N>)]
        pub fn array_windows<const N: usize>(&self) -> slice::ArrayWindows<'_, T, N> {
            // A length that the closure captured would not stay a constant.
            let end = self.windows(given_count()).size();
            Cursor { kind: InSlice {}, start: 0, end, get: move |i| subslice(self, i, given_count()) }
        }

        pub fn windows(&self, size: usize) -> slice::Windows<'_, T> {
            assert!(size != 0, "window size must be non-zero");
            Cursor { kind: InSlice {}, start: 0, end: len(self).saturating_sub(size - 1), get: move |i| subslice(self, i, size) }
        }

        pub fn chunks(&self, size: usize) -> slice::Chunks<'_, T> {
            assert!(size != 0, "chunk size must be non-zero");
            let get = move |i| subslice(self, i * size, min(size, len(self) - i * size));
            Cursor { kind: InSlice {}, start: 0, end: len(self).div_ceil(size), get }
        }

        pub fn rchunks(&self, size: usize) -> slice::RChunks<'_, T> {
            assert!(size != 0, "chunk size must be non-zero");
            let get = move |i| self.before(len(self) - i * size).after((len(self) - i * size).saturating_sub(size));
            Cursor { kind: InSlice {}, start: 0, end: len(self).div_ceil(size), get }
        }

        pub fn rchunks_exact(&self, size: usize) -> slice::RChunksExact<'_, T> {
            assert!(size != 0, "chunk size must be non-zero");
            Cursor { kind: InSlice {}, start: 0, end: len(self) / size, get: move |i| subslice(self, len(self) - (i + 1) * size, size) }
        }

        pub fn chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> {
            assert!(size != 0, "chunk size must be non-zero");
            let (end, get) = (len(self) / size, move |i| subslice(self, i * size, size));
            Cursor { kind: InSlice {}, start: 0, end, get, remainder: self.after(end * size) }
        }
    }

    #[twins(RowsTwins)]
    impl<T, const N: usize> Slice for [[T; N]] {
        pub fn as_flattened(&self) -> &[T];
        pub fn as_flattened_mut(&mut self) -> &mut [T];
    }

    #[twins(ChunksExactTwins)]
    impl<'a, T> Cursor for slice::ChunksExact<'a, T> {
        pub fn remainder(&self) -> &'a [T] { self.remainder }
    }

    #[twins(ChunksExactMutTwins)]
    impl<'a, T> Cursor for slice::ChunksExactMut<'a, T> {
        pub fn into_remainder(self) -> &'a mut [T] { self.remainder }
    }
}
