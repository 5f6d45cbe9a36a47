//! The operators of `num::Wrapping`.

oxcl_macro::library! {
    impl Wrapping {
        fn add(self, other: Self) -> Self { Wrapping(self.0 + other.0) }
        fn sub(self, other: Self) -> Self { Wrapping(self.0 - other.0) }
        fn mul(self, other: Self) -> Self { Wrapping(self.0 * other.0) }
        fn div(self, other: Self) -> Self { Wrapping(self.0.wrapping_div(other.0)) }
        fn rem(self, other: Self) -> Self { Wrapping(self.0.wrapping_rem(other.0)) }
        fn bitand(self, other: Self) -> Self { Wrapping(self.0 & other.0) }
        fn bitor(self, other: Self) -> Self { Wrapping(self.0 | other.0) }
        fn bitxor(self, other: Self) -> Self { Wrapping(self.0 ^ other.0) }
        fn shl(self, by: usize) -> Self { Wrapping(self.0.wrapping_shl(by as u32)) }
        fn shr(self, by: usize) -> Self { Wrapping(self.0.wrapping_shr(by as u32)) }
        fn neg(self) -> Self { Wrapping(self.0.wrapping_neg()) }
        fn not(self) -> Self { Wrapping(!self.0) }

        fn sum_like(items: _, zero: _) -> _ { sum_from(items, zero) }
        fn product_like(items: _, zero: _) -> _ { product_from(items, Wrapping(like(1, zero.0))) }

        fn add_assign(&mut self, other: _) { self.0 = (*self + wrapped(other)).0; }
        fn sub_assign(&mut self, other: _) { self.0 = (*self - wrapped(other)).0; }
        fn mul_assign(&mut self, other: _) { self.0 = (*self * wrapped(other)).0; }
        fn div_assign(&mut self, other: _) { self.0 = (*self / wrapped(other)).0; }
        fn rem_assign(&mut self, other: _) { self.0 = (*self % wrapped(other)).0; }
        fn bitand_assign(&mut self, other: _) { self.0 = (*self & wrapped(other)).0; }
        fn bitor_assign(&mut self, other: _) { self.0 = (*self | wrapped(other)).0; }
        fn bitxor_assign(&mut self, other: _) { self.0 = (*self ^ wrapped(other)).0; }
        fn shl_assign(&mut self, by: usize) { self.0 = (*self << by).0; }
        fn shr_assign(&mut self, by: usize) { self.0 = (*self >> by).0; }
    }

    impl free {
        fn wrapped(value: _) -> _ { if is_integer(value) { Wrapping(value) } else { value } }
    }
}
