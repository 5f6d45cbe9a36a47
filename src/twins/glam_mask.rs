//! glam's masks. A lane is a `bool`, or in the SIMD forms a `u32` whose bits are all alike.

use oxcl_types::glam::{Before031, Glam, GlamMask, Since031};

use crate::probe::SampleOf;

oxcl_macro::library! {
    #[twins(GlamComparisonTwins)]
    #[inherent]
    #[given(SampleOf<Self::Mask>)]
    impl<V: Glam> Glam for V {
        pub fn cmpeq(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) == lane(other, i)) }
        pub fn cmpne(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) != lane(other, i)) }
        pub fn cmplt(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) < lane(other, i)) }
        pub fn cmple(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) <= lane(other, i)) }
        pub fn cmpgt(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) > lane(other, i)) }
        pub fn cmpge(self, other: Self) -> Self::Mask { given_default().mask(|i| lane(self, i) >= lane(other, i)) }

        pub fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self {
            vector_of(lanes(if_true), |i| if mask.holds(i) { lane(if_true, i) } else { lane(if_false, i) })
        }
    }

    #[inherent]
    #[given(SampleOf<Self>)]
    impl<M: GlamMask> GlamMask for M {
        pub fn splat(value: bool) -> Self { given_default().mask(|_| value) }
        pub fn from_array(array: Self::Array) -> Self { given_default().mask(|i| array[i]) }
        pub fn any(self) -> bool { in_turn(field_count(self), false, |any, i| any | self.holds(i)) }
        pub fn all(self) -> bool { in_turn(field_count(self), true, |all, i| all & self.holds(i)) }
        pub fn bitmask(self) -> u32 { self.as_bits() }

        pub fn set(&mut self, index: usize, value: bool) {
            assert!(index < field_count(self), "index out of bounds");
            *self = self.mask(|i| if i == index { value } else { self.holds(i) });
        }

        fn as_bits(&self) -> u32 { in_turn(field_count(self), 0u32, |bits, i| bits | (self.holds(i) as u32) << i) }
        fn holds(&self, i: usize) -> bool { if is_integer(self.x) { field_at(self, i) != 0 } else { field_at(self, i) } }
        fn mask(&self, f: _) -> _ { with_fields(self, |i| if is_integer(self.x) { -(f(i) as u32) } else { f(i) }) }

        fn bitand(self, other: _) -> _ { self.mask(|i| self.holds(i) & other.holds(i)) }
        fn bitor(self, other: _) -> _ { self.mask(|i| self.holds(i) | other.holds(i)) }
        fn bitxor(self, other: _) -> _ { self.mask(|i| self.holds(i) ^ other.holds(i)) }
        fn not(self) -> _ { self.mask(|i| !self.holds(i)) }
        fn from_value(array: _, sample: _) -> _ { sample.mask(|i| array[i]) }

        // A vector takes 1 for true, and an array of `u32` takes all ones.
        fn into_value(self, sample: _) -> _ {
            if is_vector(sample) {
                return vector_of(lanes(sample), |i| like(self.holds(i) as u8, sample.x));
            }
            array_of(field_count(self), |i| if is_integer(sample[0]) { -(self.holds(i) as u32) } else { self.holds(i) })
        }
    }

    #[inherent]
    #[borrowed(M: Before031)]
    impl<M: GlamMask> MaskTest for M where M: Since031 {
        pub fn test(self, index: usize) -> bool {
            assert!(index < field_count(self), "index out of bounds");
            self.as_bits() >> index & 1 == 1
        }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMask<Array = [bool; 2]>> TwoMaskLanes for M {
        pub fn new(x: bool, y: bool) -> Self { given_default().mask(|i| [x, y][i]) }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMask<Array = [bool; 3]>> ThreeMaskLanes for M {
        pub fn new(x: bool, y: bool, z: bool) -> Self { given_default().mask(|i| [x, y, z][i]) }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMask<Array = [bool; 4]>> FourMaskLanes for M {
        pub fn new(x: bool, y: bool, z: bool, w: bool) -> Self { given_default().mask(|i| [x, y, z, w][i]) }
    }
}
