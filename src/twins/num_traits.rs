//! The traits of num-traits, for generic code on Rust's own numbers. `Zero` and `One` serve `Complex` too.
//!
//! These twins are never in scope, where they would compete with std's and with users' own. A probe looks here for a
//! function of a type parameter, by a path that names the trait, and for a method as `probe::contest` says.

use std::ops::{Add, Div};

use num_traits::{AsPrimitive, NumCast, ToPrimitive};

use super::float::HasOwnInverses;
use crate::probe::contest::{self, Concrete, Offered};
use crate::probe::{Method, NumberOf, Slot, Std, Twin, never};

// On a concrete type, these would also answer for a user's trait that lacks its mark. So few are offered.
impl<T> Offered<Concrete, __section_NumAsPrimitive_as_> for T {}
#[cfg(feature = "num-complex")]
impl<T> Offered<Concrete, __section_NumZero_zero> for oxcl_types::complex::Complex<T> {}
#[cfg(feature = "num-complex")]
impl<T> Offered<Concrete, __section_NumOne_one> for oxcl_types::complex::Complex<T> {}

/// Picks the twin of `T::from`, which is that of `NumCast` if `T` has that bound.
pub struct Converting<T: ?Sized>(Slot<T>);

type CastTwin<T> = Twin<Option<T>, Std<__section_NumNumCast_from, T, NumberOf<T>, ()>, Method<T, ()>>;

impl<T: NumCast> Converting<T> {
    /// The twin of `NumCast::from`, in place of that of `From::from`.
    pub fn twin<N: ToPrimitive, Unused>(_: impl FnOnce(T) -> Unused) -> fn(N) -> CastTwin<T> {
        never()
    }
}

/// What `T::from` means without that bound.
pub trait PlainConversion {
    /// The twin that rustc has found.
    fn twin<F>(found: F) -> F {
        found
    }
}

impl<T: ?Sized> PlainConversion for Converting<T> {}

oxcl_macro::library! {
    #[bound]
    #[given(NumberOf<Self, true>)]
    impl<T: num_traits::Zero> NumZero for T {
        pub fn zero() -> Self { given_default() }
        pub fn is_zero(&self) -> bool { *self == given_default() }
    }

    #[bound]
    #[given(NumberOf<Self, true>)]
    impl<T: num_traits::One> NumOne for T {
        pub fn one() -> Self { one_like(given_default()) }
        pub fn is_one(&self) -> bool where Self: PartialEq { *self == one_like(given_default()) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::Bounded> NumBounded for T {
        pub fn min_value() -> Self { if is_float(given_default()) { least(given_default()).next_up() } else { least(given_default()) } }
        pub fn max_value() -> Self { if is_float(given_default()) { greatest(given_default()).next_down() } else { greatest(given_default()) } }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::Signed> NumSigned for T {
        pub fn abs(&self) -> Self { self.abs() }
        pub fn signum(&self) -> Self { self.signum() }
        pub fn is_positive(&self) -> bool { if is_float(*self) { self.is_sign_positive() } else { *self > 0 } }
        pub fn is_negative(&self) -> bool { if is_float(*self) { self.is_sign_negative() } else { *self < 0 } }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::NumCast> NumNumCast for T {
        pub fn from<N: ToPrimitive>(n: N) -> Option<Self> { checked_cast(n, given_default()) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::ToPrimitive> NumToPrimitive for T {
        pub fn to_i8(&self) -> Option<i8> { checked_cast(*self, 0i8) }
        pub fn to_i16(&self) -> Option<i16> { checked_cast(*self, 0i16) }
        pub fn to_i32(&self) -> Option<i32> { checked_cast(*self, 0i32) }
        pub fn to_i64(&self) -> Option<i64> { checked_cast(*self, 0i64) }
        pub fn to_i128(&self) -> Option<i128> { checked_cast(*self, wide(0i64, 0u64)) }
        pub fn to_isize(&self) -> Option<isize> { checked_cast(*self, 0isize) }
        pub fn to_u8(&self) -> Option<u8> { checked_cast(*self, 0u8) }
        pub fn to_u16(&self) -> Option<u16> { checked_cast(*self, 0u16) }
        pub fn to_u32(&self) -> Option<u32> { checked_cast(*self, 0u32) }
        pub fn to_u64(&self) -> Option<u64> { checked_cast(*self, 0u64) }
        pub fn to_u128(&self) -> Option<u128> { checked_cast(*self, wide(0u64, 0u64)) }
        pub fn to_usize(&self) -> Option<usize> { checked_cast(*self, 0usize) }
        pub fn to_f32(&self) -> Option<f32> { checked_cast(*self, 0f32) }
        pub fn to_f64(&self) -> Option<f64> { checked_cast(*self, 0f64) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::FromPrimitive> NumFromPrimitive for T {
        pub fn from_i8(n: i8) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_i16(n: i16) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_i32(n: i32) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_i64(n: i64) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_i128(n: i128) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_isize(n: isize) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_u8(n: u8) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_u16(n: u16) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_u32(n: u32) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_u64(n: u64) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_u128(n: u128) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_usize(n: usize) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_f32(n: f32) -> Option<Self> { checked_cast(n, given_default()) }
        pub fn from_f64(n: f64) -> Option<Self> { checked_cast(n, given_default()) }
    }

    #[bound(Copy)]
    #[given(NumberOf<U>)]
    impl<T: AsPrimitive<U>, U: Copy + 'static> NumAsPrimitive for T {
        pub fn as_(self) -> U { like(plain_number(self), given_default()) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::FloatConst> NumFloatConst for T {
        pub fn E() -> Self { like(2.718281828459045, given_default()) }
        pub fn FRAC_1_PI() -> Self { like(0.3183098861837907, given_default()) }
        pub fn FRAC_1_SQRT_2() -> Self { like(0.7071067811865476, given_default()) }
        pub fn FRAC_2_PI() -> Self { like(0.6366197723675814, given_default()) }
        pub fn FRAC_2_SQRT_PI() -> Self { like(1.1283791670955126, given_default()) }
        pub fn FRAC_PI_2() -> Self { like(1.5707963267948966, given_default()) }
        pub fn FRAC_PI_3() -> Self { like(1.0471975511965979, given_default()) }
        pub fn FRAC_PI_4() -> Self { like(0.7853981633974483, given_default()) }
        pub fn FRAC_PI_6() -> Self { like(0.5235987755982989, given_default()) }
        pub fn FRAC_PI_8() -> Self { like(0.39269908169872414, given_default()) }
        pub fn LN_10() -> Self { like(2.302585092994046, given_default()) }
        pub fn LN_2() -> Self { like(0.6931471805599453, given_default()) }
        pub fn LOG10_E() -> Self { like(0.4342944819032518, given_default()) }
        pub fn LOG2_E() -> Self { like(1.4426950408889634, given_default()) }
        pub fn PI() -> Self { like(3.141592653589793, given_default()) }
        pub fn SQRT_2() -> Self { like(1.4142135623730951, given_default()) }
        pub fn TAU() -> Self where Self: Add<Output = Self> { like(6.283185307179586, given_default()) }
        pub fn LOG10_2() -> Self where Self: Div<Output = Self> { like(0.3010299956639812, given_default()) }
        pub fn LOG2_10() -> Self where Self: Div<Output = Self> { like(3.321928094887362, given_default()) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::Float> NumFloat for T {
        pub fn nan() -> Self { bits_like(greatest(signed(given_default().to_bits())) ^ signed(given_default().least_normal() / 2 - 1), given_default()) }
        pub fn infinity() -> Self { greatest(given_default()) }
        pub fn neg_infinity() -> Self { least(given_default()) }
        pub fn neg_zero() -> Self { -given_default() }
        pub fn min_value() -> Self { least(given_default()).next_up() }
        pub fn max_value() -> Self { greatest(given_default()).next_down() }
        pub fn min_positive_value() -> Self { bits_like(given_default().least_normal(), given_default()) }
        pub fn epsilon() -> Self { (given_default() + 1.0).next_up() - 1.0 }

        pub fn is_nan(self) -> bool { self.is_nan() }
        pub fn is_infinite(self) -> bool { self.is_infinite() }
        pub fn is_finite(self) -> bool { self.is_finite() }
        pub fn is_normal(self) -> bool { self.is_normal() }
        pub fn is_subnormal(self) -> bool { self.is_subnormal() }
        pub fn is_sign_positive(self) -> bool { self.is_sign_positive() }
        pub fn is_sign_negative(self) -> bool { self.is_sign_negative() }
        pub fn floor(self) -> Self { self.floor() }
        pub fn ceil(self) -> Self { self.ceil() }
        pub fn round(self) -> Self { self.round() }
        pub fn trunc(self) -> Self { self.trunc() }
        pub fn fract(self) -> Self { self.fract() }
        pub fn abs(self) -> Self { self.abs() }
        pub fn signum(self) -> Self { self.signum() }
        pub fn recip(self) -> Self { self.recip() }
        pub fn sqrt(self) -> Self { self.sqrt() }
        pub fn cbrt(self) -> Self { self.cbrt() }
        pub fn exp(self) -> Self { self.exp() }
        pub fn exp2(self) -> Self { self.exp2() }
        pub fn exp_m1(self) -> Self { self.exp_m1() }
        pub fn ln(self) -> Self { self.ln() }
        pub fn ln_1p(self) -> Self { self.ln_1p() }
        pub fn log2(self) -> Self { self.log2() }
        pub fn log10(self) -> Self { self.log10() }
        pub fn to_degrees(self) -> Self { self.to_degrees() }
        pub fn to_radians(self) -> Self { self.to_radians() }
        pub fn sin(self) -> Self { self.sin() }
        pub fn cos(self) -> Self { self.cos() }
        pub fn tan(self) -> Self { self.tan() }
        pub fn asin(self) -> Self { self.asin() }
        pub fn acos(self) -> Self { self.acos() }
        pub fn atan(self) -> Self { self.atan() }
        pub fn sinh(self) -> Self { self.sinh() }
        pub fn cosh(self) -> Self { self.cosh() }
        pub fn tanh(self) -> Self { self.tanh() }
        pub fn min(self, other: Self) -> Self { self.min(other) }
        pub fn max(self, other: Self) -> Self { self.max(other) }
        pub fn copysign(self, other: Self) -> Self { self.copysign(other) }
        pub fn powf(self, other: Self) -> Self { self.powf(other) }
        pub fn log(self, other: Self) -> Self { self.log(other) }
        pub fn hypot(self, other: Self) -> Self { self.hypot(other) }
        pub fn atan2(self, other: Self) -> Self { self.atan2(other) }
        pub fn mul_add(self, a: Self, b: Self) -> Self { self.mul_add(a, b) }
        pub fn clamp(self, a: Self, b: Self) -> Self { self.clamp(a, b) }
        pub fn powi(self, n: i32) -> Self { self.powi(n) }
        pub fn sin_cos(self) -> (Self, Self) { self.sin_cos() }
        #[given(HasOwnInverses)]
        pub fn asinh(self) -> Self { plain_number(self).inverse_sinh(given_count() == 1) }
        #[given(HasOwnInverses)]
        pub fn acosh(self) -> Self { plain_number(self).inverse_cosh(given_count() == 1) }
        #[given(HasOwnInverses)]
        pub fn atanh(self) -> Self { plain_number(self).inverse_tanh(given_count() == 1) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::PrimInt> NumPrimInt for T {
        pub fn count_ones(self) -> u32 { self.count_ones() }
        pub fn count_zeros(self) -> u32 { self.count_zeros() }
        pub fn leading_ones(self) -> u32 { self.leading_ones() }
        pub fn leading_zeros(self) -> u32 { self.leading_zeros() }
        pub fn trailing_ones(self) -> u32 { self.trailing_ones() }
        pub fn trailing_zeros(self) -> u32 { self.trailing_zeros() }
        pub fn swap_bytes(self) -> Self { self.swap_bytes() }
        pub fn reverse_bits(self) -> Self { self.reverse_bits() }
        pub fn to_be(self) -> Self { self.to_be() }
        pub fn to_le(self) -> Self { self.to_le() }
        pub fn rotate_left(self, n: u32) -> Self { self.rotate_left(n) }
        pub fn rotate_right(self, n: u32) -> Self { self.rotate_right(n) }
        pub fn pow(self, n: u32) -> Self { self.pow(n) }
        pub fn from_be(x: Self) -> Self { x.swap_bytes() }
        pub fn from_le(x: Self) -> Self { x }
        pub fn signed_shl(self, n: u32) -> Self { checked(self << n) }
        pub fn unsigned_shl(self, n: u32) -> Self { checked(self << n) }
        pub fn signed_shr(self, n: u32) -> Self { like(checked(signed(self) >> n), self) }
        pub fn unsigned_shr(self, n: u32) -> Self { like(checked(unsigned(self) >> n), self) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::Saturating> NumSaturating for T {
        pub fn saturating_add(self, other: Self) -> Self { self.saturating_add(other) }
        pub fn saturating_sub(self, other: Self) -> Self { self.saturating_sub(other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::CheckedAdd> NumCheckedAdd for T {
        pub fn checked_add(&self, other: &Self) -> Option<Self> { self.checked_add(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::CheckedSub> NumCheckedSub for T {
        pub fn checked_sub(&self, other: &Self) -> Option<Self> { self.checked_sub(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::CheckedMul> NumCheckedMul for T {
        pub fn checked_mul(&self, other: &Self) -> Option<Self> { self.checked_mul(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::CheckedDiv> NumCheckedDiv for T {
        pub fn checked_div(&self, other: &Self) -> Option<Self> { self.checked_div(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::WrappingAdd> NumWrappingAdd for T {
        pub fn wrapping_add(&self, other: &Self) -> Self { self.wrapping_add(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::WrappingSub> NumWrappingSub for T {
        pub fn wrapping_sub(&self, other: &Self) -> Self { self.wrapping_sub(*other) }
    }

    #[bound]
    #[given(NumberOf<Self>)]
    impl<T: num_traits::WrappingMul> NumWrappingMul for T {
        pub fn wrapping_mul(&self, other: &Self) -> Self { self.wrapping_mul(*other) }
    }

    #[from(num_traits)]
    impl NumTraits {
        #[given(NumberOf<T, true>)]
        pub fn zero<T: num_traits::Zero>() -> T { given_default() }
        #[given(NumberOf<T, true>)]
        pub fn one<T: num_traits::One>() -> T { one_like(given_default()) }
        #[given(NumberOf<U>)]
        pub fn cast<T: NumCast, U: NumCast>(n: T) -> Option<U> { checked_cast(n, given_default()) }
    }

    impl free {
        fn one_like(sample: _) -> _ { if is_scalar(sample) { like(1, sample) } else { sample.one_like() } }

        fn plain_number(value: _) -> _ {
            if !is_scalar(value) {
                unsupported("a device has the traits of num-traits only for Rust's own numbers");
            }
            value
        }

        // A float fits an integer if its whole part does. Both limits are powers of two, and so are exact.
        fn checked_cast(value: _, sample: _) -> Option<_> {
            let number = plain_number(value);
            if is_float(sample) {
                Some(like(number, sample))
            } else if is_float(number) {
                let (whole, limit) = (number.trunc(), like(greatest(sample) / 2 + 1, number) * 2.0);
                (whole >= like(least(sample), number) && whole < limit).then(|| like(number, sample))
            } else {
                try_integer(number, sample).ok()
            }
        }
    }
}
