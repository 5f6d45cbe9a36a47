//! `NonZero`.

use std::num::NonZero;

use super::kinds::{NonZeroInteger, NonZeroOf, Signed, Unsigned};

oxcl_macro::library! {
    #[twins(NewNonZeroTwins)]
    impl<N: NonZeroOf<T>, T> NonZero for N {
        pub fn new(value: T) -> Option<Self> { (value != 0).then(|| NonZero(value)) }
    }

    #[inherent]
    impl<N: NonZeroInteger> NonZero for N {
        pub fn get(self) -> Self::Value { self.0 }
        pub fn leading_zeros(self) -> u32 { self.0.leading_zeros() }
        pub fn trailing_zeros(self) -> u32 { self.0.trailing_zeros() }
        pub fn count_ones(self) -> NonZero<u32> { NonZero(self.0.count_ones()) }
        pub fn checked_mul(self, other: Self) -> Option<Self> { Some(NonZero(self.0.checked_mul(other.0)?)) }
        pub fn checked_pow(self, exp: u32) -> Option<Self> { Some(NonZero(self.0.checked_pow(exp)?)) }
        pub fn saturating_mul(self, other: Self) -> Self { NonZero(self.0.saturating_mul(other.0)) }
        pub fn saturating_pow(self, exp: u32) -> Self { NonZero(self.0.saturating_pow(exp)) }

        fn bitor(a: _, b: _) -> _ { NonZero(bare(a) | bare(b)) }
        fn try_from_value(value: _, sample: _) -> Result<_, _> {
            let number = try_integer(bare(value), sample.0)?;
            if number == 0 { Err(TryFromIntError(())) } else { Ok(NonZero(number)) }
        }
    }

    #[twins(UnsignedNonZeroTwins)]
    #[inherent]
    impl<N: NonZeroInteger<Value: Unsigned>> NonZero for N {
        pub fn checked_add(self, other: Self::Value) -> Option<Self> { Some(NonZero(self.0.checked_add(other)?)) }
        pub fn saturating_add(self, other: Self::Value) -> Self { NonZero(self.0.saturating_add(other)) }
        pub fn checked_next_power_of_two(self) -> Option<Self> { Some(NonZero(self.0.checked_next_power_of_two()?)) }
        pub fn is_power_of_two(self) -> bool { self.0.is_power_of_two() }
        pub fn ilog2(self) -> u32 { bits(self.0) - 1 - self.0.leading_zeros() }
        pub fn ilog10(self) -> u32 { self.0.ilog10() }
        pub fn isqrt(self) -> Self { NonZero(self.0.isqrt()) }
        pub fn midpoint(self, other: Self) -> Self { NonZero(self.0.midpoint(other.0)) }
        pub fn div_ceil(self, other: Self) -> Self { NonZero(self.0.div_ceil(other.0)) }

        fn div(dividend: _, divisor: _) -> _ { dividend / divisor.0 }
        fn rem(dividend: _, divisor: _) -> _ { dividend % divisor.0 }
    }

    #[twins(SignedNonZeroTwins)]
    #[inherent]
    impl<N: NonZeroInteger<Value: Signed>> NonZero for N {
        pub fn abs(self) -> Self { NonZero(self.0.abs()) }
        pub fn unsigned_abs(self) -> Self::Unsigned { NonZero(self.0.unsigned_abs()) }
        pub fn checked_abs(self) -> Option<Self> { Some(NonZero(self.0.checked_abs()?)) }
        pub fn checked_neg(self) -> Option<Self> { Some(NonZero(self.0.checked_neg()?)) }
        pub fn wrapping_neg(self) -> Self { NonZero(-self.0) }
        pub fn is_positive(self) -> bool { self.0 > 0 }
        pub fn is_negative(self) -> bool { self.0 < 0 }

        fn neg(self) -> _ { NonZero(checked(-self.0)) }
    }

    impl free {
        fn bare(number: _) -> _ { if is_integer(number) { number } else { number.0 } }
    }
}
