//! The methods of integers that choose what overflow does.

use super::kinds::{Integer, Signed, Unsigned};

oxcl_macro::library! {
    #[twins(OverflowTwins)]
    #[inherent]
    impl<T: Integer> Integer for T {
        pub fn wrapping_add(self, rhs: Self) -> Self { self + rhs }
        pub fn wrapping_sub(self, rhs: Self) -> Self { self - rhs }
        pub fn wrapping_mul(self, rhs: Self) -> Self { self * rhs }
        pub fn wrapping_neg(self) -> Self { -self }
        pub fn wrapping_shl(self, rhs: u32) -> Self { self << rhs }
        pub fn wrapping_shr(self, rhs: u32) -> Self { self >> rhs }
        pub fn wrapping_pow(self, exp: u32) -> Self { power(self, exp, |a, b| a * b) }
        pub fn wrapping_div(self, rhs: Self) -> Self { self.overflowing_div(rhs).0 }
        pub fn wrapping_rem(self, rhs: Self) -> Self { self.overflowing_rem(rhs).0 }
        pub fn wrapping_div_euclid(self, rhs: Self) -> Self { self.overflowing_div_euclid(rhs).0 }
        pub fn wrapping_rem_euclid(self, rhs: Self) -> Self { self.overflowing_rem_euclid(rhs).0 }

        pub fn overflowing_add(self, rhs: Self) -> (Self, bool) { (self + rhs, !sum_fits(self, rhs)) }
        pub fn overflowing_sub(self, rhs: Self) -> (Self, bool) { (self - rhs, !difference_fits(self, rhs)) }
        pub fn overflowing_mul(self, rhs: Self) -> (Self, bool) { (self * rhs, !product_fits(self, rhs)) }
        pub fn overflowing_neg(self) -> (Self, bool) { (-self, !difference_fits(0, self)) }
        pub fn overflowing_shl(self, rhs: u32) -> (Self, bool) { (self << rhs, rhs >= bits(self)) }
        pub fn overflowing_shr(self, rhs: u32) -> (Self, bool) { (self >> rhs, rhs >= bits(self)) }
        pub fn overflowing_div(self, rhs: Self) -> (Self, bool) { self.divided(rhs, |rhs| checked(self / rhs)) }
        pub fn overflowing_rem(self, rhs: Self) -> (Self, bool) { self.divided(rhs, |rhs| checked(self % rhs)) }
        pub fn overflowing_div_euclid(self, rhs: Self) -> (Self, bool) { self.divided(rhs, |rhs| self.div_euclid(rhs)) }
        pub fn overflowing_rem_euclid(self, rhs: Self) -> (Self, bool) { self.divided(rhs, |rhs| self.rem_euclid(rhs)) }

        pub fn overflowing_pow(self, exp: u32) -> (Self, bool) {
            let mut overflowed = false;
            let result = power(self, exp, |a, b| {
                overflowed |= !product_fits(a, b);
                a * b
            });
            (result, overflowed)
        }

        // `MIN / -1` wraps to what `MIN / 1` is, and so does the remainder.
        fn divided(self, rhs: _, divide: _) -> (_, bool) {
            let overflows = is_signed(self) && rhs == -1 && self == least(self);
            (divide(if overflows { like(1, self) } else { rhs }), overflows)
        }

        pub fn checked_add(self, rhs: Self) -> Option<Self> { sum_fits(self, rhs).then(|| self + rhs) }
        pub fn checked_mul(self, rhs: Self) -> Option<Self> { product_fits(self, rhs).then(|| self * rhs) }
        pub fn checked_neg(self) -> Option<Self> { exact(self.overflowing_neg()) }
        pub fn checked_shl(self, rhs: u32) -> Option<Self> { exact(self.overflowing_shl(rhs)) }
        pub fn checked_shr(self, rhs: u32) -> Option<Self> { exact(self.overflowing_shr(rhs)) }
        pub fn checked_pow(self, exp: u32) -> Option<Self> { exact(self.overflowing_pow(exp)) }
        pub fn checked_div(self, rhs: Self) -> Option<Self> { self.can_divide(rhs).then(|| self / rhs) }
        pub fn checked_rem(self, rhs: Self) -> Option<Self> { self.can_divide(rhs).then(|| self % rhs) }
        pub fn checked_div_euclid(self, rhs: Self) -> Option<Self> { self.can_divide(rhs).then(|| self.div_euclid(rhs)) }
        pub fn checked_rem_euclid(self, rhs: Self) -> Option<Self> { self.can_divide(rhs).then(|| self.rem_euclid(rhs)) }

        pub fn checked_sub(self, rhs: Self) -> Option<Self> {
            if is_signed(self) { difference_fits(self, rhs) } else { self >= rhs }.then(|| self - rhs)
        }

        fn can_divide(self, rhs: _) -> bool { rhs != 0 && !(is_signed(self) && rhs == -1 && self == least(self)) }

        pub fn strict_add(self, rhs: Self) -> Self { self.checked_add(rhs).expect("attempt to add with overflow") }
        pub fn strict_sub(self, rhs: Self) -> Self { self.checked_sub(rhs).expect("attempt to subtract with overflow") }
        pub fn strict_mul(self, rhs: Self) -> Self { self.checked_mul(rhs).expect("attempt to multiply with overflow") }

        pub fn saturating_add(self, rhs: Self) -> Self;
        pub fn saturating_sub(self, rhs: Self) -> Self;
        pub fn saturating_mul(self, rhs: Self) -> Self { saturated(self.overflowing_mul(rhs), self ^ rhs < 0) }
        pub fn saturating_div(self, rhs: Self) -> Self { saturated(self.overflowing_div(rhs), false) }
        pub fn saturating_pow(self, exp: u32) -> Self { saturated(self.overflowing_pow(exp), self < 0 && exp & 1 == 1) }

        pub fn unbounded_shl(self, rhs: u32) -> Self { if rhs < bits(self) { self << rhs } else { like(0, self) } }

        pub fn unbounded_shr(self, rhs: u32) -> Self {
            if rhs < bits(self) { self >> rhs } else { self >> bits(self) - 1 >> 1 }
        }
    }

    #[twins(SignedOverflowTwins)]
    #[inherent]
    impl<T: Signed> Signed for T {
        pub fn wrapping_abs(self) -> Self { native_abs(self) }
        pub fn overflowing_abs(self) -> (Self, bool) { (native_abs(self), self == least(self)) }
        pub fn checked_abs(self) -> Option<Self> { exact(self.overflowing_abs()) }
        pub fn saturating_abs(self) -> Self { saturated(self.overflowing_abs(), false) }
        pub fn saturating_neg(self) -> Self { saturated(self.overflowing_neg(), false) }

        pub fn wrapping_add_unsigned(self, rhs: Self::Unsigned) -> Self { self + signed(rhs) }
        pub fn wrapping_sub_unsigned(self, rhs: Self::Unsigned) -> Self { self - signed(rhs) }
        pub fn overflowing_add_unsigned(self, rhs: Self::Unsigned) -> (Self, bool) { self.add_other_sign(rhs) }
        pub fn overflowing_sub_unsigned(self, rhs: Self::Unsigned) -> (Self, bool) { self.sub_other_sign(rhs) }
        pub fn checked_add_unsigned(self, rhs: Self::Unsigned) -> Option<Self> { exact(self.add_other_sign(rhs)) }
        pub fn checked_sub_unsigned(self, rhs: Self::Unsigned) -> Option<Self> { exact(self.sub_other_sign(rhs)) }
        pub fn saturating_add_unsigned(self, rhs: Self::Unsigned) -> Self { saturated(self.add_other_sign(rhs), false) }
        pub fn saturating_sub_unsigned(self, rhs: Self::Unsigned) -> Self { saturated(self.sub_other_sign(rhs), true) }
    }

    #[twins(UnsignedOverflowTwins)]
    #[inherent]
    impl<T: Unsigned> Unsigned for T {
        pub fn wrapping_add_signed(self, rhs: Self::Signed) -> Self { self + unsigned(rhs) }
        pub fn wrapping_sub_signed(self, rhs: Self::Signed) -> Self { self - unsigned(rhs) }
        pub fn overflowing_add_signed(self, rhs: Self::Signed) -> (Self, bool) { self.add_other_sign(rhs) }
        pub fn overflowing_sub_signed(self, rhs: Self::Signed) -> (Self, bool) { self.sub_other_sign(rhs) }
        pub fn checked_add_signed(self, rhs: Self::Signed) -> Option<Self> { exact(self.add_other_sign(rhs)) }
        pub fn checked_sub_signed(self, rhs: Self::Signed) -> Option<Self> { exact(self.sub_other_sign(rhs)) }
        pub fn saturating_add_signed(self, rhs: Self::Signed) -> Self { saturated(self.add_other_sign(rhs), rhs < 0) }
        pub fn saturating_sub_signed(self, rhs: Self::Signed) -> Self { saturated(self.sub_other_sign(rhs), rhs > 0) }
    }

    // An operand whose top bit is set changes by 2^bits when it is read with the other sign, which turns overflow round.
    impl Integer {
        fn add_other_sign(self, rhs: _) -> (_, bool) {
            (self + like(rhs, self), sum_fits(self, like(rhs, self)) == (signed(rhs) < 0))
        }

        fn sub_other_sign(self, rhs: _) -> (_, bool) {
            (self - like(rhs, self), difference_fits(self, like(rhs, self)) == (signed(rhs) < 0))
        }
    }

    impl free {
        fn exact((result, overflowed): (_, bool)) -> Option<_> { (!overflowed).then_some(result) }

        fn saturated((result, overflowed): (_, bool), downwards: bool) -> _ {
            let limit = if downwards { least(result) } else { greatest(result) };
            if overflowed { limit } else { result }
        }
    }
}
