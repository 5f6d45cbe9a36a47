//! num-complex. Each entry makes that crate's operations in its order, so the two round alike.

use std::ops::Neg;

use num_traits::float::FloatCore;
use num_traits::{FloatConst, Num, Signed};
use oxcl_types::DeviceType;
use oxcl_types::complex::Complex;

use crate::probe::{NumberOf, Registration};

// Generic code may ask for their zero where no signature has shown their layouts.
inventory::submit!(Registration(|registry| registry.learn(&<(Complex<f32>, Complex<f64>)>::layout())));

oxcl_macro::library! {
    #[twins(NewComplexTwins)]
    impl<T> Complex for Complex<T> {
        pub fn new(re: T, im: T) -> Self { Complex { re, im } }
    }

    #[given(NumberOf<T>)]
    impl<T: Clone + Num> Complex for Complex<T> {
        pub fn zero() -> Self { real_part(given_default()) }
        pub fn one() -> Self { real_part(given_default() + 1) }
        pub fn i() -> Self { real_part(given_default()).unit() }
        pub fn norm_sqr(&self) -> T { checked(self.re * self.re + self.im * self.im) }
        pub fn scale(&self, by: T) -> Self { *self * by }
        pub fn unscale(&self, by: T) -> Self { *self / by }

        // The first factor is not multiplied by one, which would make a NaN of an infinite part.
        pub fn powu(&self, exp: u32) -> Self {
            if is_constant(exp) {
                return if exp == 0 { self.one_like() } else { unrolled_power(None, *self, exp, |a, b| a * b) };
            }
            let (mut result, mut square, mut rest) = (self.one_like(), *self, exp);
            let mut is_first = true;
            while rest != 0 {
                if rest & 1 == 1 {
                    (result, is_first) = (if is_first { square } else { result * square }, false);
                }
                rest >>= 1;
                if rest != 0 {
                    square = square * square;
                }
            }
            result
        }

        fn zero_like(&self) -> _ { real_part(like(0, self.re)) }
        fn one_like(&self) -> _ { real_part(like(1, self.re)) }
        fn unit(&self) -> _ { Complex { re: like(0, self.re), im: like(1, self.re) } }

        fn add(a: _, b: _) -> _ {
            require_plain_parts(a, b);
            let im = || if is_scalar(a) { b.im } else if is_scalar(b) { a.im } else { checked(a.im + b.im) };
            Complex { re: checked(real_of(a) + real_of(b)), im: im() }
        }

        fn sub(a: _, b: _) -> _ {
            require_plain_parts(a, b);
            let im = || if is_scalar(a) { checked(like(0, b.im) - b.im) } else if is_scalar(b) { a.im } else { checked(a.im - b.im) };
            Complex { re: checked(real_of(a) - real_of(b)), im: im() }
        }

        fn mul(a: _, b: _) -> _ {
            require_plain_parts(a, b);
            if is_scalar(a) {
                b * a
            } else if is_scalar(b) {
                Complex { re: checked(a.re * b), im: checked(a.im * b) }
            } else {
                Complex { re: checked(a.re * b.re - a.im * b.im), im: checked(a.re * b.im + a.im * b.re) }
            }
        }

        fn div(a: _, b: _) -> _ {
            require_plain_parts(a, b);
            if is_scalar(b) {
                return Complex { re: checked(a.re / b), im: checked(a.im / b) };
            }
            let size = b.norm_sqr();
            if is_scalar(a) {
                Complex { re: checked(a * b.re / size), im: checked(like(0, size) - a * b.im / size) }
            } else {
                Complex { re: checked(a.re * b.re + a.im * b.im), im: checked(a.im * b.re - a.re * b.im) } / size
            }
        }

        fn rem(a: _, b: _) -> _ {
            require_plain_parts(a, b);
            if is_scalar(a) {
                real_part(a) % b
            } else if is_scalar(b) {
                Complex { re: checked(a.re % b), im: checked(a.im % b) }
            } else {
                let quotient = a / b;
                a - b * (quotient - quotient % like(1, a.re))
            }
        }

        fn neg(a: _) -> _ {
            require_plain_parts(a, a);
            Complex { re: checked(-a.re), im: checked(-a.im) }
        }

        fn from_value(re: _, sample: _) -> _ {
            require_plain_parts(sample, sample);
            real_part(if is_scalar(re) { re } else { *re })
        }

        fn sum_like(items: _, zero: _) -> _ { sum_from(items, zero) }
        fn product_like(items: _, zero: _) -> _ { product_from(items, zero.one_like()) }
    }

    #[twins(NegatedComplexTwins)]
    #[given(NumberOf<T>)]
    impl<T: Clone + Num + Neg<Output = T>> Complex for Complex<T> {
        pub fn conj(&self) -> Self { Complex { re: self.re, im: checked(-self.im) } }
        pub fn powi(&self, exp: i32) -> Self { if exp < 0 { self.inv() } else { *self }.powu(exp.unsigned_abs()) }

        pub fn inv(&self) -> Self {
            let size = self.norm_sqr();
            Complex { re: checked(self.re / size), im: checked(-self.im / size) }
        }
    }

    #[twins(SignedComplexTwins)]
    #[given(NumberOf<T>)]
    impl<T: Clone + Signed> Complex for Complex<T> {
        pub fn l1_norm(&self) -> T { checked(self.re.abs() + self.im.abs()) }
    }

    #[twins(ClassifiedComplexTwins)]
    #[inherent]
    #[given(NumberOf<F>)]
    impl<F: FloatCore> Complex for Complex<F> {
        pub fn is_nan(self) -> bool { self.re.is_nan() | self.im.is_nan() }
        pub fn is_finite(self) -> bool { self.re.is_finite() & self.im.is_finite() }
        pub fn is_infinite(self) -> bool { !self.is_finite() & !self.is_nan() }
        pub fn is_normal(self) -> bool { self.re.is_normal() & self.im.is_normal() }
    }

    #[twins(ScaledComplexTwins)]
    #[inherent]
    #[given(NumberOf<F>)]
    impl<F: num_traits::Float + FloatConst> Complex for Complex<F> {
        pub fn exp2(self) -> Self { polar(self.re.exp2(), self.im * 0.6931471805599453) }
        pub fn log2(self) -> Self { self.ln() / like(0.6931471805599453, self.re) }
        pub fn log10(self) -> Self { self.ln() / like(2.302585092994046, self.re) }
    }

    #[twins(FloatComplexTwins)]
    #[inherent]
    #[given(NumberOf<F>)]
    impl<F: num_traits::Float> Complex for Complex<F> {
        pub fn cis(phase: F) -> Self { Complex { re: phase.cos(), im: phase.sin() } }
        pub fn from_polar(radius: F, angle: F) -> Self { polar(radius, angle) }
        pub fn to_polar(self) -> (F, F) { (self.norm(), self.arg()) }
        pub fn norm(self) -> F { self.re.hypot(self.im) }
        pub fn arg(self) -> F { self.im.atan2(self.re) }
        pub fn finv(self) -> Self { self.conj() / self.norm() / self.norm() }
        pub fn fdiv(self, other: Self) -> Self { self * other.finv() }

        pub fn exp(self) -> Self {
            let is_unbounded = self.re == greatest(self.re);
            if self.re == least(self.re) && !self.im.is_finite() {
                self.zero_like()
            } else if is_unbounded && !self.im.is_finite() {
                Complex { re: self.re, im: self.im - self.im }
            } else if (is_unbounded || self.re.is_nan()) && self.im == 0.0 {
                self
            } else {
                polar(self.re.exp(), self.im)
            }
        }

        pub fn expf(self, base: F) -> Self { polar(base.powf(self.re), self.im * base.ln()) }
        pub fn ln(self) -> Self { Complex { re: self.norm().ln(), im: self.arg() } }
        pub fn log(self, base: F) -> Self { self.ln() / base.ln() }
        pub fn powf(self, exp: F) -> Self { if exp == 0.0 { self.one_like() } else { polar(self.norm().powf(exp), self.arg() * exp) } }
        pub fn powc(self, exp: Self) -> Self { if exp == exp.zero_like() { self.one_like() } else { (exp * self.ln()).exp() } }

        // On an axis the root is exact, and has the sign of the imaginary part.
        pub fn sqrt(self) -> Self {
            if self.im == 0.0 && self.re.is_sign_positive() {
                Complex { re: self.re.sqrt(), im: self.im }
            } else if self.im == 0.0 {
                self.on_own_side(like(0, self.re), (-self.re).sqrt())
            } else if self.re == 0.0 {
                let part = (self.im.abs() / 2.0).sqrt();
                self.on_own_side(part, part)
            } else {
                polar(self.norm().sqrt(), self.arg() / 2.0)
            }
        }

        pub fn cbrt(self) -> Self {
            let root_of_three = like(3, self.re).sqrt();
            if self.im == 0.0 && self.re.is_sign_positive() {
                Complex { re: self.re.cbrt(), im: self.im }
            } else if self.im == 0.0 {
                let half = (-self.re).cbrt() / 2.0;
                self.on_own_side(half, root_of_three * half)
            } else if self.re == 0.0 {
                let half = self.im.abs().cbrt() / 2.0;
                self.on_own_side(root_of_three * half, half)
            } else {
                polar(self.norm().cbrt(), self.arg() / 3.0)
            }
        }

        pub fn sin(self) -> Self { Complex { re: self.re.sin() * self.im.cosh(), im: self.re.cos() * self.im.sinh() } }
        pub fn cos(self) -> Self { Complex { re: self.re.cos() * self.im.cosh(), im: -self.re.sin() * self.im.sinh() } }
        pub fn sinh(self) -> Self { self.mirrored().sin().mirrored() }
        pub fn cosh(self) -> Self { Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() } }
        pub fn tanh(self) -> Self { self.mirrored().tan().mirrored() }

        pub fn tan(self) -> Self {
            let twice = self + self;
            Complex { re: twice.re.sin(), im: twice.im.sinh() } / (twice.re.cos() + twice.im.cosh())
        }

        pub fn asin(self) -> Self { -self.unit() * ((self.one_like() - self * self).sqrt() + self.unit() * self).ln() }
        pub fn acos(self) -> Self { -self.unit() * (self.unit() * (self.one_like() - self * self).sqrt() + self).ln() }
        pub fn asinh(self) -> Self { (self + (self.one_like() + self * self).sqrt()).ln() }

        pub fn atan(self) -> Self {
            if self.re == 0.0 && self.im.abs() == 1.0 {
                return Complex { re: like(0, self.re), im: self.im * greatest(self.im) };
            }
            (self.unit() * self).ln_of_ratio() / (self.two() * self.unit())
        }

        pub fn acosh(self) -> Self {
            let root = |z| (z / self.two()).sqrt();
            self.two() * (root(self + self.one_like()) + root(self - self.one_like())).ln()
        }

        pub fn atanh(self) -> Self {
            if self.im == 0.0 && self.re.abs() == 1.0 { real_part(self.re * greatest(self.re)) } else { self.ln_of_ratio() / self.two() }
        }

        fn two(&self) -> _ { real_part(like(2, self.re)) }
        fn mirrored(&self) -> _ { Complex { re: self.im, im: self.re } }
        fn ln_of_ratio(self) -> _ { (self.one_like() + self).ln() - (self.one_like() - self).ln() }
        fn on_own_side(&self, re: _, im: _) -> _ { Complex { re, im: if self.im.is_sign_positive() { im } else { -im } } }
    }

    impl free {
        fn real_part(re: _) -> _ { Complex { re, im: like(0, re) } }
        fn real_of(number: _) -> _ { if is_scalar(number) { number } else { number.re } }
        fn polar(radius: _, angle: _) -> _ { Complex { re: radius * angle.cos(), im: radius * angle.sin() } }

        fn require_plain_parts(a: _, b: _) {
            if !is_scalar(if is_scalar(a) { b.re } else { a.re }) {
                unsupported("a device computes with `Complex` only where its parts are primitive numbers");
            }
        }
    }
}
