//! The methods of integers, other than the families that choose what overflow does.

use super::kinds::{Integer, Signed, Unsigned};
use crate::probe::TypeOf;

oxcl_macro::library! {
    #[inherent]
    impl<T: Integer> Integer for T {
        pub fn count_ones(self) -> u32;
        pub fn leading_zeros(self) -> u32;
        pub fn trailing_zeros(self) -> u32;
        pub fn rotate_left(self, n: u32) -> Self;
        pub fn rotate_right(self, n: u32) -> Self;
        pub fn swap_bytes(self) -> Self;
        pub fn reverse_bits(self) -> Self;
        pub fn count_zeros(self) -> u32 { (!self).count_ones() }
        pub fn leading_ones(self) -> u32 { (!self).leading_zeros() }
        pub fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }

        // Every device that oxcl accepts is little-endian.
        pub fn to_le(self) -> Self { self }
        pub fn to_be(self) -> Self { self.swap_bytes() }
        pub fn from_le(x: Self) -> Self { x }
        pub fn from_be(x: Self) -> Self { x.swap_bytes() }
        pub fn to_ne_bytes(self) -> Self::Bytes { self.to_le_bytes() }
        pub fn to_le_bytes(self) -> Self::Bytes { array_of(size_in_bytes(self), |i| (self >> 8 * i) as u8) }
        pub fn to_be_bytes(self) -> Self::Bytes {
            array_of(size_in_bytes(self), |i| (self >> 8 * (size_in_bytes(self) - 1 - i)) as u8)
        }
        #[given(TypeOf<Self>)]
        pub fn from_ne_bytes(bytes: Self::Bytes) -> Self { join_bytes(given_zero(), |i| bytes[i], 0) }
        #[given(TypeOf<Self>)]
        pub fn from_le_bytes(bytes: Self::Bytes) -> Self { join_bytes(given_zero(), |i| bytes[i], 0) }
        #[given(TypeOf<Self>)]
        pub fn from_be_bytes(bytes: Self::Bytes) -> Self { join_bytes(given_zero(), |i| bytes[len(&bytes) - 1 - i], 0) }

        pub fn pow(self, exp: u32) -> Self { power(self, exp, |a, b| checked(a * b)) }

        pub fn abs_diff(self, other: Self) -> Self::Unsigned {
            unsigned(if self < other { other - self } else { self - other })
        }

        pub fn div_euclid(self, rhs: Self) -> Self {
            let quotient = checked(self / rhs);
            if is_signed(self) && self % rhs < 0 { quotient - rhs.signum() } else { quotient }
        }

        pub fn rem_euclid(self, rhs: Self) -> Self {
            let rest = checked(self % rhs);
            if is_signed(self) && rest < 0 { rest + native_abs(rhs) } else { rest }
        }

        pub fn midpoint(self, rhs: Self) -> Self {
            let floor = ((self ^ rhs) >> 1) + (self & rhs);
            if is_signed(self) && floor < 0 { floor + ((self ^ rhs) & 1) } else { floor }
        }

        pub fn ilog2(self) -> u32 {
            assert!(self > 0, "argument of integer logarithm must be positive");
            bits(self) - 1 - self.leading_zeros()
        }

        pub fn ilog10(self) -> u32 { self.ilog(like(10, self)) }

        pub fn ilog(self, base: Self) -> u32 {
            assert!(base >= 2, "base of integer logarithm must be at least 2");
            assert!(self > 0, "argument of integer logarithm must be positive");
            let (mut rest, mut digits) = (self, 0u32);
            while rest >= base {
                rest /= base;
                digits += 1;
            }
            digits
        }

        pub fn checked_ilog2(self) -> Option<u32> { (self > 0).then(|| self.ilog2()) }
        pub fn checked_ilog10(self) -> Option<u32> { (self > 0).then(|| self.ilog10()) }
        pub fn checked_ilog(self, base: Self) -> Option<u32> { (self > 0 && base >= 2).then(|| self.ilog(base)) }

        // One bit of the root in each turn, from the highest.
        pub fn isqrt(self) -> Self {
            assert!(!is_signed(self) || self >= 0, "argument of integer square root cannot be negative");
            let mut root = unsigned(like(0, self));
            for bit in (0..bits(self) / 2).rev() {
                let trial = root | like(1, root) << bit;
                if trial * trial <= unsigned(self) {
                    root = trial;
                }
            }
            like(root, self)
        }
    }

    #[inherent]
    impl<T: Signed> Signed for T {
        pub fn abs(self) -> Self {
            assert!(!overflow_checks() || self != least(self), "attempt to negate with overflow");
            native_abs(self)
        }

        pub fn unsigned_abs(self) -> Self::Unsigned { unsigned(native_abs(self)) }
        pub fn signum(self) -> Self { like(self > 0, self) - like(self < 0, self) }
        pub fn is_positive(self) -> bool { self > 0 }
        pub fn is_negative(self) -> bool { self < 0 }
        pub fn cast_unsigned(self) -> Self::Unsigned { unsigned(self) }
        pub fn checked_isqrt(self) -> Option<Self> { (self >= 0).then(|| self.isqrt()) }
    }

    #[inherent]
    impl<T: Unsigned> Unsigned for T {
        pub fn cast_signed(self) -> Self::Signed { signed(self) }
        pub fn is_power_of_two(self) -> bool { self.count_ones() == 1 }
        pub fn is_multiple_of(self, rhs: Self) -> bool { if rhs == 0 { self == 0 } else { self % rhs == 0 } }
        pub fn div_ceil(self, rhs: Self) -> Self { checked(self / rhs) + like(self % rhs > 0, self) }

        pub fn next_multiple_of(self, rhs: Self) -> Self {
            let rest = checked(self % rhs);
            if rest == 0 { self } else { checked(self + (rhs - rest)) }
        }

        pub fn checked_next_multiple_of(self, rhs: Self) -> Option<Self> {
            let rest = self.checked_rem(rhs)?;
            if rest == 0 { Some(self) } else { self.checked_add(rhs - rest) }
        }

        pub fn next_power_of_two(self) -> Self { checked(self.below_next_power_of_two() + 1) }
        pub fn checked_next_power_of_two(self) -> Option<Self> { self.below_next_power_of_two().checked_add(1) }

        fn below_next_power_of_two(self) -> _ {
            if self <= 1 { like(0, self) } else { greatest(self) >> (self - 1).leading_zeros() }
        }

        pub fn carrying_add(self, rhs: Self, carry: bool) -> (Self, bool) {
            let (sum, first) = self.overflowing_add(rhs);
            let (sum, second) = sum.overflowing_add(like(carry, self));
            (sum, first | second)
        }

        pub fn borrowing_sub(self, rhs: Self, borrow: bool) -> (Self, bool) {
            let (difference, first) = self.overflowing_sub(rhs);
            let (difference, second) = difference.overflowing_sub(like(borrow, self));
            (difference, first | second)
        }

        pub fn carrying_mul(self, rhs: Self, carry: Self) -> (Self, Self) {
            let (low, carries) = (self * rhs).overflowing_add(carry);
            (low, mul_high(self, rhs) + like(carries, self))
        }
    }

    impl free {
        fn size_in_bytes(number: _) -> usize { bits(number) as usize / 8 }

        // The number whose bytes from `first` on are given, and whose others are those of `low`.
        fn join_bytes(low: _, byte: _, first: usize) -> _ {
            if first == size_in_bytes(low) {
                low
            } else {
                join_bytes(low | like(byte(first), low) << 8 * first, byte, first + 1)
            }
        }

        // Multiplies in std's order, so that a float rounds alike and an integer overflows alike.
        fn power(base: _, exp: u32, times: _) -> _ {
            if is_constant(exp) {
                return if exp == 0 { like(1, base) } else { unrolled_power(None, base, exp, times) };
            }
            let (mut result, mut base, mut exp) = (like(1, base), base, exp);
            loop {
                if exp & 1 == 1 {
                    result = times(result, base);
                }
                exp >>= 1;
                if exp == 0 {
                    break result;
                }
                base = times(base, base);
            }
        }

        fn unrolled_power(result: Option<_>, base: _, exp: u32, times: _) -> _ {
            let result = if exp & 1 == 1 { Some(result.map_or(base, |result| times(result, base))) } else { result };
            if exp == 1 { result.unwrap() } else { unrolled_power(result, times(base, base), exp >> 1, times) }
        }

        // `value.try_into()`, for the type of `sample`.
        fn try_bool(value: _, _sample: bool) -> Result<bool, _> {
            if value == 0 || value == 1 { Ok(value == 1) } else { Err(TryFromIntError(())) }
        }

        fn try_integer(value: _, sample: _) -> Result<_, _> {
            let converted = like(value, sample);
            let keeps_sign = (is_signed(value) && value < 0) == (is_signed(converted) && converted < 0);
            if keeps_sign && like(converted, value) == value { Ok(converted) } else { Err(TryFromIntError(())) }
        }
    }
}
