use oxcl::Result;
use oxcl::prelude::*;
use oxcl::random::Philox;

use crate::{assert_same, common};

#[kernel]
fn first_block(counter: &[[u64; 3]], words: &mut [u32; 4]) {
    let [seed, stream, block] = counter[global_id(0)];
    let mut generator = Philox::at_block(seed, stream, block);
    *words = std::array::from_fn(|_| generator.next_u32());
}

/// Random123's known answers for Philox4x32-10.
#[test]
fn blocks_are_the_published_ones() -> Result<()> {
    let counters = [[0; 3], [u64::MAX; 3], [0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88]];
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    for device in common::devices() {
        let mut found = [[0; 4]; 3];
        first_block(&counters, &mut found).run(&device, ..)?;
        assert_eq!(found, expected, "on {device}");
    }
    assert_eq!(Philox::new(0, 0).next_u64(), 0xe169c58d_6627e8d5);
    Ok(())
}

#[test]
fn skipping_is_drawing() {
    for (drawn, skipped) in (0..9).flat_map(|drawn| (0..14).map(move |skipped| (drawn, skipped))) {
        let mut generator = Philox::at_block(3, 4, u64::MAX - 1);
        (0..drawn).for_each(|_| _ = generator.next_u32());
        let mut ahead = generator;
        ahead.skip(skipped);
        (0..skipped).for_each(|_| _ = generator.next_u32());
        assert_eq!(ahead, generator, "{skipped} after {drawn}");
    }
}

#[device]
fn one_of_each(stream: u64) -> (i8, u64, f32, f32, i64) {
    let mut generator = Philox::new(7, stream);
    let (small, large) = (generator.range(-100..100), generator.range(5..3 << 40));
    (small, large, generator.uniform(), generator.normal(), generator.uniform())
}

#[test]
fn a_kernel_draws_what_the_host_does() -> Result<()> {
    for device in common::devices().into_iter().filter(|device| device.info().rounds_like_rust()) {
        let mut found = vec![(0, 0, 0.0, 0.0, 0); 500];
        compute!(|i| found[i] = one_of_each(i as u64)).run(&device, ..)?;
        assert_same(&device, &found, &Vec::from_iter((0..500).map(one_of_each)));
    }
    Ok(())
}

#[test]
fn a_buffer_is_filled_with_the_stream() -> Result<()> {
    for device in common::devices() {
        let (mut generator, mut oracle) = (Philox::new(1, 2), Philox::new(1, 2));
        for len in [0, 1, 1024, 6, 1001] {
            let mut floats = device.filled(7.0_f32, len + 2)?;
            generator.fill_uniform(&mut floats.slice_mut(1..=len))?;
            let expected = (0..len + 2).map(|at| if (1..=len).contains(&at) { oracle.uniform() } else { 7.0 });
            assert_same(&device, &floats.to_vec()?, &Vec::from_iter(expected));
        }
        if device.info().f64 {
            let mut doubles = device.zeros::<f64>(103)?;
            generator.fill_normal(&mut doubles)?;
            assert_same(&device, &doubles.to_vec()?, &Vec::from_iter((0..103).map(|_| oracle.normal())));
        }
        assert_eq!(generator, oracle);
    }
    Ok(())
}

#[test]
fn normals_are_box_and_mullers() {
    let mut generator = Philox::new(5, 0);
    let exact = |radius: f64, angle: f64| (-2.0 * radius.ln()).sqrt() * (angle * std::f64::consts::PI).sin();
    let mut moments = [0.0; 4];
    for _ in 0..50_000 {
        let mut words = generator;
        let (radius, angle) = (words.next_u32() as f32 + 0.5, f64::from(words.next_u32() as i32) + 0.5);
        let single = f64::from(generator.normal::<f32>());
        assert!((single - exact(f64::from(radius) / 2_f64.powi(32), angle / 2_f64.powi(32))).abs() < 2e-6);

        let (radius, angle) = (words.next_u64() as f64 + 0.5, words.next_u64() as i64 as f64 + 0.5);
        let double: f64 = generator.normal();
        assert!((double - exact(radius / 2_f64.powi(64), angle / 2_f64.powi(64))).abs() < 4e-15);
        (0..4)
            .for_each(|power| moments[power] += (single.powi(power as i32 + 1) + double.powi(power as i32 + 1)) / 1e5);
    }
    for ((found, expected), error) in moments.into_iter().zip([0.0, 1.0, 0.0, 3.0]).zip([0.013, 0.018, 0.05, 0.13]) {
        assert!((found - expected).abs() < error, "{moments:?}");
    }
}

#[test]
fn ranges_have_no_bias() {
    // A remainder would make the first third of this range twice as likely as each of the others.
    let (mut generator, mut thirds) = (Philox::new(9, 0), [0; 3]);
    (0..30_000).for_each(|_| thirds[generator.range(0..3_u32 << 30) as usize >> 30] += 1);
    assert!(thirds.iter().all(|count| (9_670..10_330).contains(count)), "{thirds:?}");

    let seen = std::collections::BTreeSet::from_iter((0..5000).map(|_| generator.range(i8::MIN..i8::MAX)));
    assert!(seen.into_iter().eq(i8::MIN..i8::MAX));
    assert_eq!(generator.range(i64::MAX - 1..i64::MAX), i64::MAX - 1);
}

#[test]
fn an_empty_range_is_a_panic() {
    for device in common::devices() {
        let mut found = [0];
        let error = compute!(|i| found[i] = Philox::new(0, 0).range(0..i)).run(&device, ..).unwrap_err();
        assert_eq!(error.as_panic().unwrap().message, "cannot draw from an empty range");
    }
}
