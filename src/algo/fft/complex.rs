//! Complex arithmetic that fuses its products, which `Complex`'s own operators may not.

use oxcl_types::complex::Complex;

use crate::algo::number::Float;
use crate::prelude::*;

#[device]
pub fn zero<T: Float>() -> Complex<T> {
    Complex { re: T::POSITIVE_ZERO, im: T::POSITIVE_ZERO }
}

#[device]
pub fn add<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex { re: a.re.wrapped_sum(b.re), im: a.im.wrapped_sum(b.im) }
}

#[device]
pub fn subtract<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    add(a, Complex { re: b.re.sign_flipped(), im: b.im.sign_flipped() })
}

#[device]
pub fn multiply<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    add_scaled(scale(Complex { re: a.im.sign_flipped(), im: a.re }, b.im), a, b.re)
}

#[device]
pub fn scale<T: Float>(a: Complex<T>, factor: T) -> Complex<T> {
    Complex { re: a.re.wrapped_product(factor), im: a.im.wrapped_product(factor) }
}

/// `sum + a * factor`
#[device]
pub fn add_scaled<T: Float>(sum: Complex<T>, a: Complex<T>, factor: T) -> Complex<T> {
    Complex { re: sum.re.plus_product(a.re, factor), im: sum.im.plus_product(a.im, factor) }
}

#[device]
pub fn times_i<T: Float>(a: Complex<T>) -> Complex<T> {
    Complex { re: a.im.sign_flipped(), im: a.re }
}

#[device]
pub fn conjugate<T: Float>(a: Complex<T>) -> Complex<T> {
    Complex { re: a.re, im: a.im.sign_flipped() }
}

/// What makes a forward transform into the inverse. The first pass prepares the points, and the last finishes them.
#[device]
#[derive(Clone, Copy)]
pub struct Inversion<T> {
    pub prepares: bool,
    pub finishes: bool,
    /// One over the length, and what rounding it lost.
    reciprocal: (T, T),
}

impl<T: Float> Inversion<T> {
    pub fn new(len: usize, prepares: bool, finishes: bool) -> Self {
        let rounded = T::narrowed(1.0 / len as f64);
        let lost = (-rounded.widened()).mul_add(len as f64, 1.0) / len as f64;
        Self { prepares, finishes, reciprocal: (rounded, T::narrowed(lost)) }
    }
}

#[device]
impl<T: Float> Inversion<T> {
    pub fn prepare(self, point: Complex<T>) -> Complex<T> {
        if self.prepares { conjugate(point) } else { point }
    }

    pub fn finish(self, point: Complex<T>) -> Complex<T> {
        if self.finishes { conjugate(Complex { re: self.divide(point.re), im: self.divide(point.im) }) } else { point }
    }

    #[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
    fn divide(self, part: T) -> T {
        let (rounded, lost) = self.reciprocal;
        let quotient = part.wrapped_product(lost).plus_product(part, rounded);
        // The correction makes a NaN of an infinity.
        if quotient == quotient { quotient } else { part }
    }
}
