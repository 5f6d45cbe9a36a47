//! `half::f16`, whose arithmetic is done in `f32` and rounded back as in that crate, and `half::bf16` as storage.

use oxcl_types::half::{bf16, f16};

oxcl_macro::library! {
    #[twins(HalfTwins)]
    #[inherent]
    impl f16 for f16 {
        pub fn from_bits(bits: u16) -> f16 { f16 { bits } }
        pub fn from_f32(value: f32) -> f16 { to_half(value) }
        pub fn to_bits(self) -> u16 { self.bits }
        pub fn to_f32(self) -> f32 { self.value() }
        pub fn to_f64(self) -> f64 { self.value() as f64 }
        pub fn is_nan(self) -> bool { self.value().is_nan() }
        pub fn is_finite(self) -> bool { self.value().is_finite() }
        pub fn is_infinite(self) -> bool { self.value().is_infinite() }
        pub fn min(self, other: f16) -> f16 { if self.value().is_nan() || other < self { other } else { self } }
        pub fn max(self, other: f16) -> f16 { if self.value().is_nan() || other > self { other } else { self } }

        fn value(&self) -> f32 { half_to_f32(self.bits) }
        fn equals(&self, other: &_) -> bool { self.value() == other.value() }
        fn partial_order(&self, other: &_) -> Option<_> { partial_cmp(&self.value(), &other.value()) }

        fn neg(self) -> _ { f16 { bits: self.bits ^ 0x8000 } }
        fn add(self, other: _) -> _ { to_half(self.value() + other.value()) }
        fn sub(self, other: _) -> _ { to_half(self.value() - other.value()) }
        fn mul(self, other: _) -> _ { to_half(self.value() * other.value()) }
        fn div(self, other: _) -> _ { to_half(self.value() / other.value()) }
        fn rem(self, other: _) -> _ { to_half(self.value() % other.value()) }
        fn add_assign(&mut self, other: _) { *self = to_half(self.value() + other.value()); }
        fn sub_assign(&mut self, other: _) { *self = to_half(self.value() - other.value()); }
        fn mul_assign(&mut self, other: _) { *self = to_half(self.value() * other.value()); }
        fn div_assign(&mut self, other: _) { *self = to_half(self.value() / other.value()); }
        fn rem_assign(&mut self, other: _) { *self = to_half(self.value() % other.value()); }
    }

    #[twins(BrainTwins)]
    #[inherent]
    impl bf16 for bf16 {
        pub fn from_bits(bits: u16) -> bf16 { bf16 { bits } }
        pub fn from_f32(value: f32) -> bf16 {
            let bits = value.to_bits();
            bf16 { bits: (if value.is_nan() { bits >> 16 | 0x40 } else { (bits + 0x7fff + (bits >> 16 & 1)) >> 16 }) as u16 }
        }
        pub fn to_bits(self) -> u16 { self.bits }
        pub fn to_f32(self) -> f32 { self.value() }

        fn value(&self) -> f32 { bits_like((self.bits as u32) << 16, 0 as f32) }
        fn equals(&self, other: &_) -> bool { self.value() == other.value() }
        fn partial_order(&self, other: &_) -> Option<_> { partial_cmp(&self.value(), &other.value()) }
    }

    impl free {
        fn to_half(value: f32) -> _ { f16 { bits: f32_to_half(value) } }
    }
}
