//! The methods of `f32` and `f64`.

use std::cmp::Ordering;

use oxcl_codegen::lower::facts::Given;

use super::kinds::Float;
use crate::probe::{Gives, Registry, TypeOf};

/// Gives 1 if this release of std has its own formulas for the inverse hyperbolic functions. They overflow early, and
/// lose digits near their poles, where the C library's and OpenCL's do not.
pub struct HasOwnInverses;

impl Gives for HasOwnInverses {
    fn given(_: &Registry) -> Given {
        Given::Count(f32::MAX.acosh().is_infinite().into())
    }
}

oxcl_macro::library! {
    #[inherent]
    impl<T: Float> Float for T {
        pub fn abs(self) -> Self;
        pub fn min(self, other: Self) -> Self;
        pub fn max(self, other: Self) -> Self;
        pub fn copysign(self, sign: Self) -> Self;
        pub fn mul_add(self, a: Self, b: Self) -> Self;
        pub fn floor(self) -> Self;
        pub fn ceil(self) -> Self;
        pub fn trunc(self) -> Self;
        pub fn round(self) -> Self;
        pub fn round_ties_even(self) -> Self;
        pub fn sqrt(self) -> Self;
        pub fn cbrt(self) -> Self;
        pub fn hypot(self, other: Self) -> Self;
        pub fn powf(self, n: Self) -> Self;
        pub fn exp(self) -> Self;
        pub fn exp2(self) -> Self;
        pub fn exp_m1(self) -> Self;
        pub fn ln(self) -> Self;
        pub fn ln_1p(self) -> Self;
        pub fn log2(self) -> Self;
        pub fn log10(self) -> Self;
        pub fn sin(self) -> Self;
        pub fn cos(self) -> Self;
        pub fn tan(self) -> Self;
        pub fn asin(self) -> Self;
        pub fn acos(self) -> Self;
        pub fn atan(self) -> Self;
        pub fn atan2(self, other: Self) -> Self;
        pub fn sinh(self) -> Self;
        pub fn cosh(self) -> Self;
        pub fn tanh(self) -> Self;
        pub fn is_nan(self) -> bool;
        pub fn is_infinite(self) -> bool;
        pub fn is_finite(self) -> bool;
        pub fn to_bits(self) -> Self::Bits;

        pub fn fract(self) -> Self { self - self.trunc() }
        pub fn recip(self) -> Self { 1.0 / self }
        pub fn log(self, base: Self) -> Self { self.ln() / base.ln() }
        pub fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }
        pub fn to_degrees(self) -> Self { self * 57.29577951308232 }
        pub fn to_radians(self) -> Self { self * (like(3.141592653589793, self) / 180.0) }
        pub fn signum(self) -> Self { if self.is_nan() { self } else { like(1.0, self).copysign(self) } }
        pub fn is_sign_negative(self) -> bool { signed(self.to_bits()) < 0 }
        pub fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
        pub fn is_normal(self) -> bool { self.is_finite() && self.magnitude() >= self.least_normal() }
        pub fn is_subnormal(self) -> bool { self.magnitude() != 0 && self.magnitude() < self.least_normal() }

        fn magnitude(self) -> _ { self.to_bits() << 1 >> 1 }
        fn least_normal(self) -> _ { like(1, self.to_bits()) << if bits(self) == 32 { 23 } else { 52 } }

        #[given(HasOwnInverses)]
        pub fn asinh(self) -> Self { self.inverse_sinh(given_count() == 1) }
        #[given(HasOwnInverses)]
        pub fn acosh(self) -> Self { self.inverse_cosh(given_count() == 1) }
        #[given(HasOwnInverses)]
        pub fn atanh(self) -> Self { self.inverse_tanh(given_count() == 1) }

        fn inverse_sinh(self, by_formula: bool) -> _ {
            let (size, inverse) = (self.abs(), self.abs().recip());
            if by_formula { (size + size / (like(1.0, self).hypot(inverse) + inverse)).ln_1p().copysign(self) } else { native_asinh(self) }
        }

        fn inverse_cosh(self, by_formula: bool) -> _ {
            if by_formula { (self + (self - 1.0).sqrt() * (self + 1.0).sqrt()).ln() } else { native_acosh(self) }
        }

        fn inverse_tanh(self, by_formula: bool) -> _ {
            if by_formula { 0.5 * (2.0 * self / (1.0 - self)).ln_1p() } else { native_atanh(self) }
        }

        pub fn powi(self, n: i32) -> Self {
            let result = power(self, n.unsigned_abs(), |a, b| a * b);
            if n < 0 { 1.0 / result } else { result }
        }

        pub fn clamp(self, min: Self, max: Self) -> Self {
            assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
            let raised = if self < min { min } else { self };
            if raised > max { max } else { raised }
        }

        pub fn div_euclid(self, rhs: Self) -> Self {
            let quotient = (self / rhs).trunc();
            if !(self % rhs < 0.0) { quotient } else if rhs > 0.0 { quotient - 1.0 } else { quotient + 1.0 }
        }

        pub fn rem_euclid(self, rhs: Self) -> Self {
            let rest = self % rhs;
            if rest < 0.0 { rest + rhs.abs() } else { rest }
        }

        pub fn midpoint(self, other: Self) -> Self {
            let sum = self + other;
            if sum.is_finite() { sum * 0.5 } else { self * 0.5 + other * 0.5 }
        }

        pub fn next_down(self) -> Self { -(-self).next_up() }

        pub fn next_up(self) -> Self {
            let own = self.to_bits();
            let next = if self.magnitude() == 0 { like(1, own) } else if self.is_sign_negative() { own - 1 } else { own + 1 };
            if self < greatest(self) { bits_like(next, self) } else { self }
        }

        pub fn total_cmp(&self, other: &Self) -> Ordering { cmp(&self.total_key(), &other.total_key()) }

        fn total_key(self) -> _ {
            let own = signed(self.to_bits());
            own ^ signed(unsigned(own >> bits(own) - 1) >> 1)
        }

        pub fn to_le_bytes(self) -> Self::Bytes { self.to_bits().to_le_bytes() }
        pub fn to_ne_bytes(self) -> Self::Bytes { self.to_bits().to_le_bytes() }
        pub fn to_be_bytes(self) -> Self::Bytes { self.to_bits().to_be_bytes() }
        #[given(TypeOf<Self>)]
        pub fn from_bits(value: Self::Bits) -> Self { bits_like(value, given_zero()) }
        #[given(TypeOf<Self>)]
        pub fn from_le_bytes(bytes: Self::Bytes) -> Self { given_zero().with_bytes(|i| bytes[i]) }
        #[given(TypeOf<Self>)]
        pub fn from_ne_bytes(bytes: Self::Bytes) -> Self { given_zero().with_bytes(|i| bytes[i]) }
        #[given(TypeOf<Self>)]
        pub fn from_be_bytes(bytes: Self::Bytes) -> Self { given_zero().with_bytes(|i| bytes[len(&bytes) - 1 - i]) }

        fn with_bytes(self, byte: _) -> _ { bits_like(join_bytes(self.to_bits(), byte, 0), self) }
    }
}
