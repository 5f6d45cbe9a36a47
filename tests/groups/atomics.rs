//! Atomics in buffers and in `Local`.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::devices;

const ITEMS: usize = 192;

/// Every work-item applies one operation to each cell. Each result is the same in any order.
macro_rules! every_operation {
    ($($test:ident: $atomic:ident of $int:ident,)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            #[kernel(group_size = 64)]
            fn contend(input: &[$int], cells: &[$atomic], swapped: &mut $int) {
                let x = input[global_id(0)];
                let shared = Local::<$atomic, 2>::new();
                shared[0].fetch_add(x, Relaxed);
                shared[1].fetch_max(x, Relaxed);
                cells[0].fetch_add(x, Relaxed);
                cells[1].fetch_sub(x, Relaxed);
                cells[2].fetch_min(x, Relaxed);
                cells[3].fetch_max(x, Relaxed);
                cells[4].fetch_and(x | 0x5050, Relaxed);
                cells[5].fetch_or(x & 0x0f0f, Relaxed);
                cells[6].fetch_xor(x, Relaxed);
                _ = cells[7].fetch_update(Relaxed, Relaxed, |old| Some(old.wrapping_mul(x | 1)));
                *swapped = cells[8].swap(x, Relaxed);
                if cells[9].compare_exchange(7, 8, Relaxed, Relaxed).is_ok() {
                    cells[10].fetch_add(1, Relaxed);
                }
                barrier();
                if local_id(0) == 0 {
                    cells[11].fetch_add(shared[0].load(Relaxed), Relaxed);
                    cells[12 + group_id(0)].store(shared[1].load(Relaxed), Relaxed);
                }
            }

            let mut random = fastrand::Rng::with_seed(3);
            let input: Vec<$int> = (0..ITEMS).map(|_| random.$int(..)).collect();
            let fold = |first, step: fn($int, $int) -> $int| input.iter().copied().fold(first, step);
            let sum = fold(0, $int::wrapping_add);
            let mut expected = vec![sum, sum.wrapping_neg(), fold($int::MAX, Ord::min), fold($int::MIN, Ord::max)];
            expected.extend([fold(!0, |a, x| a & (x | 0x5050)), fold(0, |a, x| a | (x & 0x0f0f)), fold(0, |a, x| a ^ x)]);
            expected.extend([fold(1, |a, x| a.wrapping_mul(x | 1)), 0, 8, 1, sum]);
            expected.extend(input.chunks(64).map(|group| group.iter().copied().fold(0, Ord::max)));
            for device in devices() {
                let mut cells = [0, 0, $int::MAX, $int::MIN, !0, 0, 0, 1, 0, 7, 0, 0, 0, 0, 0];
                let mut swapped = vec![0; ITEMS];
                contend(&input, &mut cells, &mut swapped).run(&device, ITEMS)?;
                // Each value that was swapped in came out once, but for the last.
                let handed_on = swapped.into_iter().fold(std::mem::take(&mut cells[8]), $int::wrapping_add);
                assert_eq!((&cells[..], handed_on), (&expected[..], sum), "on {}", device.name());
            }
            Ok(())
        }
    )*};
}

every_operation! {
    unsigned_32: AtomicU32 of u32,
    signed_32: AtomicI32 of i32,
    unsigned_64: AtomicU64 of u64,
    signed_64: AtomicI64 of i64,
}

#[test]
fn floats() -> Result<()> {
    #[kernel(group_size = 64)]
    fn contend(cells: &[AtomicF32], taken: &[AtomicUsize]) {
        // Halves of small numbers add exactly in any order.
        let x = global_id(0) as f32 / 2.0 - 20.0;
        let shared = Local::<AtomicF32, 1>::new();
        shared[0].fetch_add(x, Relaxed);
        cells[0].fetch_add(x, Relaxed);
        cells[1].fetch_sub(x, Relaxed);
        cells[2].fetch_min(if x == 0.0 { f32::NAN } else { x }, Relaxed);
        cells[3].fetch_max(x, Relaxed);
        if cells[4].swap(-1.0, Relaxed) == 9.0 {
            taken[0].fetch_add(1, Relaxed);
        }
        barrier();
        if local_id(0) == 0 {
            cells[5 + group_id(0)].store(shared[0].load(Relaxed), Relaxed);
        }
    }
    for device in devices() {
        let (mut cells, mut taken) = ([0.0, 0.0, f32::NAN, 0.0, 9.0, 0.0, 0.0], [0]);
        contend(&mut cells, &mut taken).run(&device, 128)?;
        assert_eq!((cells, taken), ([1504.0, -1504.0, -20.0, 43.5, -1.0, -272.0, 1776.0], [1]), "on {}", device.name());
    }
    Ok(())
}

#[test]
fn an_ordering_is_honoured_or_refused() {
    /// The last group to arrive adds up what the others published.
    #[kernel(group_size = 1)]
    fn last_one_sums(parts: &[AtomicU32], arrived: &[AtomicU32], total: &[AtomicU32]) {
        parts[group_id(0)].store(group_id(0) as u32, Release);
        if arrived[0].fetch_add(1, AcqRel) as usize + 1 == group_count(0) {
            total[0].store(parts.iter().map(|part| part.load(Acquire)).sum(), SeqCst);
        }
    }
    for device in devices() {
        let mut total = [0];
        let result = last_one_sums(&mut [0; 100], &mut [0], &mut total).run(&device, 100);
        let is_known = matches!(device.kind(), DeviceKind::Host | DeviceKind::Cpu) || device.info().is_nvidia();
        match result {
            Ok(()) if is_known => assert_eq!(total, [4950]),
            Err(error @ Error::Unsupported { .. }) if !is_known => {
                assert!(error.to_string().contains("`Ordering::Release`"))
            }
            other => panic!("{other:?} on {}", device.name()),
        }
    }
}

#[test]
fn doubles_keep_all_their_bits() -> Result<()> {
    #[kernel(group_size = 64)]
    fn contend(cells: &[AtomicF64]) {
        // Each partial sum is exact in an `f64`, and none in an `f32`.
        let x = 1.0 + global_id(0) as f64 / (1u64 << 40) as f64;
        let shared = Local::<AtomicF64, 1>::new();
        shared[0].fetch_add(x, Relaxed);
        cells[0].fetch_add(x, Relaxed);
        cells[1].fetch_sub(x, Relaxed);
        cells[2].fetch_max(x, Relaxed);
        barrier();
        if local_id(0) == 0 {
            cells[3].fetch_add(shared[0].load(Relaxed), Relaxed);
        }
    }
    let terms = || (0..ITEMS).map(|item| 1.0 + item as f64 / (1u64 << 40) as f64);
    let (sum, greatest) = (terms().sum::<f64>(), terms().fold(0.0, f64::max));
    for device in devices() {
        let mut cells = [0.0; 4];
        contend(&mut cells).run(&device, ITEMS)?;
        assert_eq!(cells, [sum, -sum, greatest, sum]);
    }
    Ok(())
}
