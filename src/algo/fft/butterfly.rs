//! Transforms that are short enough for one work-item's registers. `roots[k]` is `exp(-2πi k / radix)`.

use std::array::from_fn;

use oxcl_types::complex::Complex;

use super::complex::{add, add_scaled, multiply, scale, subtract, times_i, zero};
use crate::algo::number::Float;
use crate::prelude::*;

#[device]
pub fn two<T: Float>([a, b]: [Complex<T>; 2]) -> [Complex<T>; 2] {
    [add(a, b), subtract(a, b)]
}

#[device]
pub fn four<T: Float>([a, b, c, d]: [Complex<T>; 4]) -> [Complex<T>; 4] {
    let ([even_sum, even_difference], [odd_sum, odd_difference]) = (two([a, c]), two([b, d]));
    let ([first, third], [fourth, second]) =
        (two([even_sum, odd_sum]), two([even_difference, times_i(odd_difference)]));
    [first, second, third, fourth]
}

#[device]
pub fn eight<T: Float>(x: [Complex<T>; 8], roots: [Complex<T>; 8]) -> [Complex<T>; 8] {
    let (even, odd) = (four([x[0], x[2], x[4], x[6]]), four([x[1], x[3], x[5], x[7]]));
    let [y0, y4] = two([even[0], odd[0]]);
    let [y1, y5] = two([even[1], multiply(odd[1], roots[1])]);
    let [y6, y2] = two([even[2], times_i(odd[2])]);
    let [y7, y3] = two([even[3], times_i(multiply(odd[3], roots[1]))]);
    [y0, y1, y2, y3, y4, y5, y6, y7]
}

#[device]
pub fn sixteen<T: Float>(x: [Complex<T>; 16], roots: [Complex<T>; 16]) -> [Complex<T>; 16] {
    let (a, b) = (four([x[0], x[4], x[8], x[12]]), four([x[1], x[5], x[9], x[13]]));
    let (c, d) = (four([x[2], x[6], x[10], x[14]]), four([x[3], x[7], x[11], x[15]]));
    let turned = |point: Complex<T>, by: usize| multiply(point, roots[by]);
    let [y0, y4, y8, y12] = four([a[0], b[0], c[0], d[0]]);
    let [y1, y5, y9, y13] = four([a[1], turned(b[1], 1), turned(c[1], 2), turned(d[1], 3)]);
    let [y2, y6, y10, y14] = four([a[2], turned(b[2], 2), subtract(zero(), times_i(c[2])), turned(d[2], 6)]);
    let [y3, y7, y11, y15] = four([a[3], turned(b[3], 3), turned(c[3], 6), turned(d[3], 9)]);
    [y0, y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15]
}

/// Points `j` and `RADIX - j` meet conjugate roots, so their sum takes the cosines and their difference the sines.
#[device]
pub fn odd<T: Float, const RADIX: usize, const PAIRS: usize>(
    x: [Complex<T>; RADIX],
    roots: [Complex<T>; RADIX],
) -> [Complex<T>; RADIX] {
    let pairs: [[Complex<T>; 2]; PAIRS] = from_fn(|j| two([x[j + 1], x[RADIX - 1 - j]]));
    let mut y = [x[0]; RADIX];
    for k in 1..PAIRS + 1 {
        let (mut cosines, mut sines) = (add_scaled(x[0], pairs[0][0], roots[k].re), scale(pairs[0][1], roots[k].im));
        for j in 1..PAIRS {
            let root = roots[(j + 1) * k % RADIX];
            (cosines, sines) = (add_scaled(cosines, pairs[j][0], root.re), add_scaled(sines, pairs[j][1], root.im));
        }
        [y[k], y[RADIX - k]] = two([cosines, times_i(sines)]);
        y[0] = add(y[0], pairs[k - 1][0]);
    }
    y
}
