//! `half::f16` and `half::bf16`. As in that crate, arithmetic is done in `f32` and rounded back.

use oxcl_types::half::{bf16, f16};

oxcl_macro::library! {
    #[twins(HalfTwins)]
    #[inherent]
    impl f16 for f16 {
        pub fn from_bits(bits: u16) -> f16 { f16 { bits } }
        pub fn from_f32(value: f32) -> f16 { to_half(value) }
        pub fn to_bits(self) -> u16 { self.bits }
        pub fn to_f32(self) -> f32 { half_to_f32(self.bits) }
        pub fn to_f64(self) -> f64 { self.to_f32() as f64 }
        pub fn is_nan(self) -> bool { self.to_f32().is_nan() }
        pub fn is_finite(self) -> bool { self.to_f32().is_finite() }
        pub fn is_infinite(self) -> bool { self.to_f32().is_infinite() }
        pub fn is_sign_positive(self) -> bool { self.bits < 0x8000 }
        pub fn is_sign_negative(self) -> bool { self.bits >= 0x8000 }
        pub fn min(self, other: f16) -> f16 { if self.is_nan() || other < self { other } else { self } }
        pub fn max(self, other: f16) -> f16 { if self.is_nan() || other > self { other } else { self } }

        fn equals(&self, other: &_) -> bool { self.to_f32() == other.to_f32() }
        fn partial_order(&self, other: &_) -> Option<_> { partial_cmp(&self.to_f32(), &other.to_f32()) }
        fn from_value(byte: _, _: _) -> _ { to_half(byte as f32) }
        fn into_value(self, sample: _) -> _ { like(self.to_f32(), sample) }
        fn sum_like(items: _, _: _) -> _ { to_half(items.fold(-0f32, |sum, item| sum + item.to_f32())) }
        fn product_like(items: _, _: _) -> _ { to_half(items.fold(1f32, |product, item| product * item.to_f32())) }

        fn neg(self) -> _ { f16 { bits: self.bits ^ 0x8000 } }
        fn add(self, other: _) -> _ { to_half(self.to_f32() + other.to_f32()) }
        fn sub(self, other: _) -> _ { to_half(self.to_f32() - other.to_f32()) }
        fn mul(self, other: _) -> _ { to_half(self.to_f32() * other.to_f32()) }
        fn div(self, other: _) -> _ { to_half(self.to_f32() / other.to_f32()) }
        fn rem(self, other: _) -> _ { to_half(self.to_f32() % other.to_f32()) }
    }

    #[twins(BrainTwins)]
    #[inherent]
    impl bf16 for bf16 {
        pub fn from_bits(bits: u16) -> bf16 { bf16 { bits } }
        pub fn from_f32(value: f32) -> bf16 { to_brain(value) }
        pub fn from_f64(value: f64) -> bf16 { bf16 { bits: ((value.to_bits() >> 48 & 0x8000) as u32 | brain_magnitude(value)) as u16 } }
        pub fn to_bits(self) -> u16 { self.bits }
        pub fn to_f32(self) -> f32 { bits_like((self.bits as u32) << 16, 0f32) }
        pub fn to_f64(self) -> f64 { self.to_f32() as f64 }
        pub fn is_nan(self) -> bool { self.to_f32().is_nan() }
        pub fn is_finite(self) -> bool { self.to_f32().is_finite() }
        pub fn is_infinite(self) -> bool { self.to_f32().is_infinite() }
        pub fn is_sign_positive(self) -> bool { self.bits < 0x8000 }
        pub fn is_sign_negative(self) -> bool { self.bits >= 0x8000 }
        pub fn min(self, other: bf16) -> bf16 { if self.is_nan() || other < self { other } else { self } }
        pub fn max(self, other: bf16) -> bf16 { if self.is_nan() || other > self { other } else { self } }

        fn equals(&self, other: &_) -> bool { self.to_f32() == other.to_f32() }
        fn partial_order(&self, other: &_) -> Option<_> { partial_cmp(&self.to_f32(), &other.to_f32()) }
        fn from_value(byte: _, _: _) -> _ { to_brain(byte as f32) }
        fn into_value(self, sample: _) -> _ { like(self.to_f32(), sample) }
        fn sum_like(items: _, _: _) -> _ { to_brain(items.fold(-0f32, |sum, item| sum + item.to_f32())) }
        fn product_like(items: _, _: _) -> _ { to_brain(items.fold(1f32, |product, item| product * item.to_f32())) }

        fn neg(self) -> _ { bf16 { bits: self.bits ^ 0x8000 } }
        fn add(self, other: _) -> _ { to_brain(self.to_f32() + other.to_f32()) }
        fn sub(self, other: _) -> _ { to_brain(self.to_f32() - other.to_f32()) }
        fn mul(self, other: _) -> _ { to_brain(self.to_f32() * other.to_f32()) }
        fn div(self, other: _) -> _ { to_brain(self.to_f32() / other.to_f32()) }
        fn rem(self, other: _) -> _ { to_brain(self.to_f32() % other.to_f32()) }
    }

    impl free {
        fn to_half(value: f32) -> _ { f16 { bits: f32_to_half(value) } }

        // half rounds by the upper 32 bits alone.
        fn brain_magnitude(value: f64) -> u32 {
            let upper = (value.to_bits() >> 32) as u32;
            let (exponent, fraction) = ((upper >> 20 & 0x7ff) as i32 - 896, upper & 0xf_ffff);
            if exponent >= 255 {
                return if value.is_nan() { fraction >> 13 | 0x7fc0 } else { 0x7f80u32 };
            }
            let (digits, dropped) = ((native_max(exponent, 1i32) as u32) << 20 | fraction, (14 - exponent).clamp(13i32, 31i32));
            (digits + (1u32 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped
        }

        fn to_brain(value: f32) -> _ {
            let bits = value.to_bits();
            bf16 { bits: (if value.is_nan() { bits >> 16 | 0x40 } else { (bits + 0x7fff + (bits >> 16 & 1)) >> 16 }) as u16 }
        }
    }
}
