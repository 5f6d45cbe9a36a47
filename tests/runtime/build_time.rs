//! Kernels whose C must stay short, since drivers take far more than linear time to build it.

use oxcl::Result;
use oxcl::prelude::*;

use crate::opencl;

/// Defines helpers of which each calls the one before it twice.
macro_rules! tree {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        #[device]
        fn $outer(x: u32, table: &[u32]) -> u32 {
            $inner($inner(x, table) ^ 5, table).wrapping_add(x)
        }
        tree!($outer $($rest)*);
    };
}

#[device]
fn h0(x: u32, table: &[u32]) -> u32 {
    x.wrapping_mul(1_664_525) ^ table[x as usize >> 24]
}

tree!(h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10);

#[test]
fn the_c_of_a_tree_of_calls_does_not_grow_with_the_tree() -> Result<()> {
    #[kernel]
    fn hash(table: &[u32], x: &mut u32) {
        *x = h10(*x, table);
    }
    let (device, table): (_, Vec<u32>) = (opencl!(), (0..255).map(|i| i * 0x0101_0101).collect());
    let lines = hash(&table, &mut [0]).source_for(&device, ..)?.lines().count();
    assert!(lines < 1024, "1,024 calls take {lines} lines");
    // A table that is one too short fails somewhere in the tree, for most inputs.
    let mut panics = 0;
    for start in 0..100 {
        let [mut expected, mut found] = [[start]; 2];
        let on_host = hash(&table, &mut expected).run(&Device::host(), ..).map_err(|error| error.to_string());
        assert_eq!(hash(&table, &mut found).run(&device, ..).map_err(|error| error.to_string()), on_host);
        assert_eq!(found, expected);
        panics += usize::from(on_host.is_err());
    }
    assert!((1..100).contains(&panics), "{panics}");
    Ok(())
}

#[test]
fn nor_does_it_grow_between_group_operations() -> Result<()> {
    #[kernel(group_size = 8)]
    fn hash(table: &[u32], x: &mut u32) {
        let mixed = if *x % 3 == 1 { h10(*x, table) } else { *x };
        *x = h10(group_max(mixed) ^ *x, table);
    }
    let (device, table): (_, Vec<u32>) = (opencl!(), (0..256).map(|i| i * 0x0101_0101).collect());
    let [mut expected, mut found] = [std::array::from_fn::<_, 16, _>(|i| i as u32); 2];
    let lines = hash(&table, &mut found).source_for(&device, ..)?.lines().count();
    assert!(lines < 3000, "2,048 calls take {lines} lines");
    hash(&table, &mut expected).run(&Device::host(), ..)?;
    hash(&table, &mut found).run(&device, ..)?;
    assert_eq!(found, expected);
    Ok(())
}

#[device]
fn g0(x: u32, table: &[u32]) -> u32 {
    let mut shared = Local::<u32, 8>::new();
    shared[local_id(0)] = x ^ table[0];
    barrier();
    x.wrapping_mul(1_664_525) ^ shared[x as usize >> 29]
}

tree!(g0 g1 g2 g3 g4 g5 g6 g7 g8);

#[test]
fn nor_where_each_call_has_local_memory() -> Result<()> {
    #[kernel(group_size = 8)]
    fn hash(table: &[u32], x: &mut u32) {
        *x = g8(*x, table);
    }
    let (device, [mut expected, mut found]) = (opencl!(), [std::array::from_fn::<_, 16, _>(|i| (i as u32) << 28); 2]);
    let barriers = hash(&[9], &mut found).source_for(&device, ..)?.matches("barrier(").count();
    assert!(barriers < 128, "256 calls take {barriers} barriers");
    hash(&[9], &mut expected).run(&Device::host(), ..)?;
    hash(&[9], &mut found).run(&device, ..)?;
    assert_eq!(found, expected);
    Ok(())
}

#[test]
fn a_sort_whose_key_can_panic_is_not_unrolled() -> Result<()> {
    #[kernel]
    fn order(x: &[u32], modulus: u32, out: &mut [u32; 32]) {
        let mut places: [u32; 32] = std::array::from_fn(|i| i as u32);
        places.sort_unstable_by_key(|&i| x[i as usize] % modulus);
        *out = places;
    }
    let (device, x, mut out): (_, Vec<u32>, _) = (opencl!(), (0..32).map(|i| i * 7 % 32).collect(), [[0; 32]]);
    let source = order(&x, 32, &mut out).source_for(&device, ..)?;
    assert!(source.matches("PANIC").count() < 16 && !source.contains("#pragma unroll 31"), "{source}");
    // Equal keys may come in another order than std's, which verification must allow.
    order(&x, 3, &mut out).run(&device, ..)?;
    assert!(out[0].is_sorted_by_key(|&i| x[i as usize] % 3) && (0..32).all(|i| out[0].contains(&i)), "{out:?}");
    order(&x, 32, &mut out).run(&device, ..)?;
    assert!(out[0].map(|i| x[i as usize]).into_iter().eq(0..32));
    Ok(())
}

#[test]
fn a_sort_whose_key_reads_another_array_is_not_unrolled() -> Result<()> {
    #[kernel]
    fn order(a: u32, b: u32, out: &mut u64) {
        let weights: [u32; 40] = std::array::from_fn(|i| (i as u32 * 7 + b % 13) % 41);
        let mut order: [u32; 32] = std::array::from_fn(|i| i as u32 + b % 8);
        order.sort_unstable_by_key(|&i| weights[i as usize] % (a | 64));
        *out = order.iter().fold(0u64, |hash, &i| hash.wrapping_mul(31).wrapping_add(i.into()));
    }
    let (device, [mut expected, mut found]) = (opencl!(), [[0]; 2]);
    let source = order(3, 12, &mut found).source_for(&device, ..)?;
    assert!(source.matches("PANIC").count() < 16 && !source.contains("#pragma unroll 31"), "{source}");
    order(3, 12, &mut expected).run(&Device::host(), ..)?;
    order(3, 12, &mut found).run(&device, ..)?;
    assert_eq!(found, expected);
    Ok(())
}
