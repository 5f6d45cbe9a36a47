//! `compute!` captures the slice inside a wrapper only where the closure cannot tell the difference.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::sync::Arc;

use oxcl::prelude::*;

/// Its `Index` is `STRIDE` elements off for each position.
struct Wrapper<const STRIDE: usize>(Vec<u32>);

impl<const STRIDE: usize> Deref for Wrapper<STRIDE> {
    type Target = Vec<u32>;

    fn deref(&self) -> &Vec<u32> {
        &self.0
    }
}

impl<const STRIDE: usize> DerefMut for Wrapper<STRIDE> {
    fn deref_mut(&mut self) -> &mut Vec<u32> {
        &mut self.0
    }
}

impl<const STRIDE: usize> Index<usize> for Wrapper<STRIDE> {
    type Output = u32;

    fn index(&self, at: usize) -> &u32 {
        &self.0[at * STRIDE % 3]
    }
}

impl<const STRIDE: usize> IndexMut<usize> for Wrapper<STRIDE> {
    fn index_mut(&mut self, at: usize) -> &mut u32 {
        &mut self.0[at * STRIDE % 3]
    }
}

impl<const STRIDE: usize> Index<Range<usize>> for Wrapper<STRIDE> {
    type Output = [u32];

    fn index(&self, range: Range<usize>) -> &[u32] {
        &self.0[range.start..range.end.div_ceil(STRIDE)]
    }
}

impl<const STRIDE: usize> Wrapper<STRIDE> {
    fn len(&self) -> usize {
        self.0.len() / STRIDE
    }

    fn get(&self, at: usize) -> Option<&u32> {
        self.0.get(at + 1)
    }
}

#[track_caller]
fn refused(launch: oxcl::Launch<'_>, own: &str) {
    let error = launch.run(&Device::host(), 2).unwrap_err();
    assert!(matches!(error, oxcl::Error::Refused { .. }) && error.to_string().contains(own), "{error}");
}

#[test]
fn what_a_wrapper_does_differently_is_refused() {
    let (mut data, mut out) = (Wrapper::<2>(vec![1, 2, 3]), [0; 2]);
    assert_eq!((data.len(), data.get(0)), (1, Some(&2)));
    refused(compute!(|i| out[i] = data[i]), "`data` has its own `Index`");
    refused(compute!(|i| data[i] = 0), "`data` has its own `Index`");
    refused(compute!(|i| out[i] = data[0..i].len() as u32), "own `Index`");
    refused(compute!(|i| out[i] = data.len() as u32), "own `len`");
    refused(compute!(|i| out[i] = *data.get(i).unwrap()), "own `get`");
    let shared = &Arc::new(data);
    refused(compute!(|i| out[i] = shared[i]), "`shared` has its own `Index`");
    let deep = &&shared;
    refused(compute!(|i| out[i] = deep[i]), "`deep` has its own `Deref`");
    assert_eq!(out, [0; 2]);
}

#[test]
fn what_a_wrapper_does_as_its_slice_does_runs() {
    let (data, mut out) = (Wrapper::<1>(vec![1, 2, 3]), Wrapper::<1>(vec![0; 3]));
    let launch = compute!(|i| out[i] = data[i] + data.len() as u32 + data[1..3][0] + data.iter().sum::<u32>());
    launch.run(&Device::host(), ..).unwrap();
    assert_eq!(out.0, [12, 13, 14]);
}
