//! The entries that mean something only inside a launch. The host device calls the real functions.

use oxcl::prelude::*;

use crate::common;

#[kernel(group_size = [3, 2])]
fn every_builtin(
    x: &[f32],
    from: &ImageView<f32>,
    to: &mut ImageView<f32>,
    out: &mut ([[usize; 6]; 2], [f32; 8], [bool; 2]),
) {
    let ids = |axis| {
        [global_id(axis), global_size(axis), local_id(axis), group_id(axis), group_size(axis), group_count(axis)]
    };
    let (column, row) = (global_id(0), global_id(1));
    let (own, at) = (x[row * global_size(0) + column], local_id(1) * 3 + local_id(0));
    let mut shared = Local::<f32, 6>::new();
    shared[at] += own;
    barrier();
    let sums = [group_sum(own), group_inclusive_sum(own), group_exclusive_sum(own)];
    let picked = [group_min(own), group_max(own), group_broadcast(own, 4), shared[5 - at]];
    let [red, ..] = from.read(from.width() - 1 - column, from.height() - 1 - row);
    to.write(column, row, [own, red, 0.0, 1.0]);
    let numbers = [sums[0], sums[1], sums[2], picked[0], picked[1], picked[2], picked[3], red];
    *out = ([ids(0), ids(1)], numbers, [group_any(own.is_nan()), group_all(own == 0.0)]);
}

#[test]
fn they_agree_with_the_host_device() -> oxcl::Result<()> {
    let zeros = [-0.0, -0.0, -0.0, 0.0, -0.0, 0.0].repeat(2);
    let others = [1e8, 1.0, -1e8, f32::NAN, 0.1, f32::MAX, 0.5, 1e-30, 3.0, f32::NEG_INFINITY, -0.0, 7.0];
    let x = [&zeros[..], &others].concat();
    let mut results = Vec::new();
    for device in common::devices() {
        let pixels: Vec<_> = x.iter().map(|&red| [red; 4]).collect();
        let (from, mut to) = (device.upload_image(&pixels, [6, 4])?, device.blank_image::<[f32; 4]>([6, 4])?);
        let mut out = vec![Default::default(); x.len()];
        every_builtin(&x, &from, &mut to, &mut out).run(&device, [6, 4])?;
        results.push(format!("{out:?} {:?}", to.to_vec()?));
    }
    assert_eq!(results.first(), results.last());
    Ok(())
}

#[kernel(group_size = 64)]
fn every_product(words: &[[u32; 6]], out: &mut ([f32; 4], [f32; 4], [f64; 4])) {
    let [a, b, c, d, e, f] = words[global_id(0)];
    let sums = [a, b, c, d].map(|word| (word % 100) as f32);
    let [x, y, z] = [a, b, c].map(|word| f64::from(word) / 3.0);
    *out = (
        oxcl::mma_f16([a, b, c, d], [e, f], sums),
        oxcl::mma_bf16([a, b, c, d], [e, f], sums),
        oxcl::mma_f64([x, y], [z], sums.map(f64::from)),
    );
}

#[test]
fn small_products_agree() -> oxcl::Result<()> {
    // These bits are numbers of few digits in both 16-bit types, whose sums are exact in any order.
    let mut random = fastrand::Rng::with_seed(1);
    let words = Vec::from_iter((0..128).map(|_| [(); 6].map(|()| random.u32(..) & 0x8070_8070 | 0x4000_4000)));
    let mut results = Vec::new();
    for device in common::devices().into_iter().filter(|device| device.info().f64) {
        every_product(&words, results.push_mut(vec![Default::default(); 128])).run(&device, ..)?;
    }
    assert_eq!(results.first(), results.last());
    Ok(())
}
