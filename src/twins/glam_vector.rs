//! The methods of glam's common vectors. A call by name in a body is of the method in `vector.rs`.

use std::ops::Neg;

use oxcl_codegen::lower::facts::Given;
use oxcl_types::glam::Glam;

use super::kinds::{Float, Integer};
use crate::probe::{Gives, Registry, Slot, TypeOf};

/// Gives the vector's `Dialect` as one number, which `dialect` below takes apart.
pub struct DialectOf<V>(Slot<V>);

impl<V: Glam> Gives for DialectOf<V> {
    fn given(_: &Registry) -> Given {
        let Some(dialect) = V::dialect() else {
            let name = std::any::type_name::<V>();
            return Given::Refused(format!("this build of glam computes with `{name}` in a way that a device cannot"));
        };
        Given::Count(dialect.packed())
    }
}

oxcl_macro::library! {
    #[inherent]
    impl<V: Glam> Glam for V {
        #[given(DialectOf<Self>)]
        pub fn min(self, other: Self) -> Self { dialect(given_count()).min(self, other) }
        #[given(DialectOf<Self>)]
        pub fn max(self, other: Self) -> Self { dialect(given_count()).max(self, other) }
        #[given(DialectOf<Self>)]
        pub fn clamp(self, low: Self, high: Self) -> Self {
            dialect(given_count()).min(dialect(given_count()).max(self, low), high)
        }
        #[given(DialectOf<Self>)]
        pub fn dot(self, other: Self) -> Self::Lane { dialect(given_count()).dot(self, other) }
        #[given(DialectOf<Self>)]
        pub fn length_squared(self) -> Self::Lane { dialect(given_count()).dot(self, self) }
        #[given(DialectOf<Self>)]
        pub fn min_element(self) -> Self::Lane { dialect(given_count()).across(self, false) }
        #[given(DialectOf<Self>)]
        pub fn max_element(self) -> Self::Lane { dialect(given_count()).across(self, true) }
        #[given(DialectOf<Self>)]
        pub fn element_sum(self) -> Self::Lane { dialect(given_count()).sum(self) }
        pub fn to_array(&self) -> Self::Array { self.to_array() }
        pub fn from_array(array: Self::Array) -> Self { vector_of(len(&array), |i| array[i]) }
        #[given(TypeOf<Self>)]
        pub fn splat(value: Self::Lane) -> Self { given_zero().map(|_| value) }
        pub fn map<F: Fn(Self::Lane) -> Self::Lane>(self, f: F) -> Self { self.map(f) }
        pub fn with_x(self, x: Self::Lane) -> Self { self.with_lane(0, x) }
        pub fn with_y(self, y: Self::Lane) -> Self { self.with_lane(1, y) }

        #[given(TypeOf<Self>)]
        pub fn from_slice(slice: &[Self::Lane]) -> Self {
            let count = lanes(given_zero());
            if count == 2 { assert!(slice.len() >= 2) } else if count == 3 { assert!(slice.len() >= 3) } else { assert!(slice.len() >= 4) }
            vector_of(count, |i| slice[i])
        }
    }

    #[twins(SignedGlamTwins)]
    #[inherent]
    impl<V: Glam + Neg> Glam for V {
        pub fn abs(self) -> Self { self.abs() }
        pub fn signum(self) -> Self { self.signum() }
        pub fn rem_euclid(self, other: Self) -> Self { vector_of(lanes(self), |i| lane(self, i).rem_euclid(lane(other, i))) }
        #[given(DialectOf<Self>)]
        pub fn distance_squared(self, other: Self) -> Self::Lane {
            dialect(given_count()).dot(checked(self - other), self - other)
        }
    }

    #[twins(IntegerGlamTwins)]
    #[inherent]
    impl<V: Glam<Lane: Integer>> Glam for V {
        pub fn saturating_add(self, other: Self) -> Self;
        pub fn saturating_sub(self, other: Self) -> Self;
        pub fn wrapping_add(self, other: Self) -> Self { self + other }
        pub fn wrapping_sub(self, other: Self) -> Self { self - other }
        pub fn wrapping_mul(self, other: Self) -> Self { self * other }
    }

    #[twins(FloatGlamTwins)]
    #[inherent]
    impl<V: Glam<Lane: Float>> Glam for V {
        #[given(DialectOf<Self>)]
        pub fn floor(self) -> Self { dialect(given_count()).whole(self.floor()) }
        #[given(DialectOf<Self>)]
        pub fn ceil(self) -> Self { dialect(given_count()).whole(self.ceil()) }
        #[given(DialectOf<Self>)]
        pub fn trunc(self) -> Self { dialect(given_count()).whole(self.trunc()) }
        pub fn exp(self) -> Self;
        pub fn mul_add(self, a: Self, b: Self) -> Self;
        #[given(DialectOf<Self>)]
        pub fn fract(self) -> Self { self - dialect(given_count()).whole(self.trunc()) }
        #[given(DialectOf<Self>)]
        pub fn fract_gl(self) -> Self { self - dialect(given_count()).whole(self.floor()) }
        pub fn recip(self) -> Self { self.recip() }
        pub fn powf(self, n: Self::Lane) -> Self { self.powf(n) }
        pub fn is_nan(self) -> bool { self.is_nan() }
        pub fn is_finite(self) -> bool { self.is_finite() }
        pub fn lerp(self, other: Self, t: Self::Lane) -> Self { self.lerp(other, t) }
        pub fn midpoint(self, other: Self) -> Self { (self + other) * 0.5 }
        #[given(DialectOf<Self>)]
        pub fn length(self) -> Self::Lane { dialect(given_count()).length(self) }
        #[given(DialectOf<Self>)]
        pub fn length_recip(self) -> Self::Lane { dialect(given_count()).length(self).recip() }
        #[given(DialectOf<Self>)]
        pub fn distance(self, other: Self) -> Self::Lane { dialect(given_count()).length(self - other) }
        #[given(DialectOf<Self>)]
        pub fn normalize_or(self, fallback: Self) -> Self {
            self.over_length(dialect(given_count()).length(self), fallback)
        }
        #[given(DialectOf<Self>)]
        pub fn normalize_or_zero(self) -> Self {
            self.over_length(dialect(given_count()).length(self), self.map(|lane| like(0, lane)))
        }
        #[given(DialectOf<Self>)]
        pub fn reflect(self, normal: Self) -> Self { self - 2.0 * dialect(given_count()).dot(self, normal) * normal }

        #[given(DialectOf<Self>)]
        pub fn round(self) -> Self {
            let own = dialect(given_count());
            own.whole(if own.rounds_ties_to_even { native_round_ties_even(self) } else { self.round() })
        }

        #[given(DialectOf<Self>)]
        pub fn normalize(self) -> Self { dialect(given_count()).normalize(self) }
        #[given(DialectOf<Self>)]
        pub fn is_normalized(self) -> bool { (dialect(given_count()).dot(self, self) - 1.0).abs() <= 2e-4 }
        pub fn copysign(self, sign: Self) -> Self;
        pub fn abs_diff_eq(self, other: Self, most: Self::Lane) -> bool { !(self - other).any_lane(|gap| !(gap.abs() <= most)) }

        #[given(DialectOf<Self>)]
        pub fn clamp_length_max(self, most: Self::Lane) -> Self {
            let square = dialect(given_count()).dot(self, self);
            if square > most * most { most * (self / square.sqrt()) } else { self }
        }

        #[given(DialectOf<Self>)]
        pub fn try_normalize(self) -> Option<Self> {
            let scale = dialect(given_count()).length(self).recip();
            (scale.is_finite() && scale > 0.0).then(|| self * scale)
        }

        #[given(DialectOf<Self>)]
        pub fn refract(self, normal: Self, eta: Self::Lane) -> Self {
            let cosine = dialect(given_count()).dot(normal, self);
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            if k >= 0.0 { eta * self - (eta * cosine + k.sqrt()) * normal } else { self.map(|lane| like(0, lane)) }
        }
    }

    #[inherent]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L> TwoGlamLanes for V {
        pub fn new(x: L, y: L) -> Self { vector(x, y) }
        pub fn extend(self, z: L) -> Self::Longer { vector(self.x, self.y, z) }
    }

    #[inherent]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L: Neg> SignedGlamPlane for V {
        pub fn perp(self) -> Self { vector(checked(-self.y), self.x) }
        pub fn perp_dot(self, other: Self) -> L { checked(self.x * other.y - self.y * other.x) }
    }

    #[inherent]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L> ThreeGlamLanes for V {
        pub fn new(x: L, y: L, z: L) -> Self { vector(x, y, z) }
        pub fn extend(self, w: L) -> Self::Longer { vector(self.x, self.y, self.z, w) }
        pub fn truncate(self) -> Self::Shorter { vector(self.x, self.y) }
        pub fn with_z(self, z: L) -> Self { self.with_lane(2, z) }

        #[given(DialectOf<Self>)]
        pub fn cross(self, other: Self) -> Self { dialect(given_count()).cross(self, other) }
    }

    #[inherent]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L> FourGlamLanes for V {
        pub fn new(x: L, y: L, z: L, w: L) -> Self { vector(x, y, z, w) }
        pub fn truncate(self) -> Self::Shorter { vector(self.x, self.y, self.z) }
        pub fn with_z(self, z: L) -> Self { self.with_lane(2, z) }
        pub fn with_w(self, w: L) -> Self { self.with_lane(3, w) }
    }

    // glam has these in traits, so they must not outrank a user's trait.
    #[imported]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L> TwoGlamSwizzles for V {
        pub fn yx(self) -> Self { vector(self.y, self.x) }
    }

    #[imported]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L> ThreeGlamSwizzles for V {
        pub fn xy(self) -> Self::Shorter { vector(self.x, self.y) }
        pub fn xz(self) -> Self::Shorter { vector(self.x, self.z) }
    }

    #[imported]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L> FourGlamSwizzles for V {
        pub fn xyz(self) -> Self::Shorter { vector(self.x, self.y, self.z) }
    }

    impl Vector {
        fn with_lane(self, at: usize, new: _) -> _ { vector_of(lanes(self), |i| if i == at { new } else { lane(self, i) }) }
    }

    impl Dialect {
        fn min(&self, a: _, b: _) -> _ { vector_of(lanes(a), |i| extreme(self.lanewise, lane(a, i), lane(b, i), false)) }
        fn max(&self, a: _, b: _) -> _ { vector_of(lanes(a), |i| extreme(self.lanewise, lane(a, i), lane(b, i), true)) }
        fn length(&self, v: _) -> _ { self.dot(v, v).sqrt() }
        fn normalize(&self, v: _) -> _ { if self.normalize_divides { v / self.length(v) } else { v * self.length(v).recip() } }
        fn whole(&self, rounded: _) -> _ { if self.rounds_to_positive_zero { rounded + 0.0 } else { rounded } }
        fn sum(&self, v: _) -> _ { in_order(self.sum, |i| lane_or_zero(v, i), |a, b| checked(a + b)) }

        fn dot(&self, v: _, w: _) -> _ {
            in_order(self.dot, |i| checked(lane_or_zero(v, i) * lane_or_zero(w, i)), |a, b| checked(a + b))
        }

        fn cross(&self, a: _, b: _) -> _ {
            let minor = |p, q, r, s| if self.cross_fuses { (-r).mul_add(s, p * q) } else { checked(p * q - r * s) };
            vector(minor(a.y, b.z, b.y, a.z), minor(a.z, b.x, b.z, a.x), minor(a.x, b.y, b.x, a.y))
        }

        fn across(&self, v: _, is_greatest: bool) -> _ {
            in_order(self.across_order, |i| lane_or_zero(v, i), |a, b| extreme(self.across, a, b, is_greatest))
        }
    }

    impl free {
        fn dialect(packed: usize) -> _ {
            Dialect {
                lanewise: packed & 3,
                across: packed >> 2 & 3,
                across_order: packed >> 4 & 0xfff,
                sum: packed >> 16 & 0xfff,
                dot: packed >> 28 & 0xfff,
                rounds_ties_to_even: packed >> 40 & 1 == 1,
                rounds_to_positive_zero: packed >> 41 & 1 == 1,
                normalize_divides: packed >> 42 & 1 == 1,
                cross_fuses: packed >> 43 & 1 == 1,
            }
        }

        // `%`, where the host computes it with SIMD instructions.
        fn floored_remainder(a: _, b: _, rounds_to_positive_zero: bool) -> _ {
            a - Dialect { rounds_to_positive_zero }.whole((a / b).floor()) * b
        }

        // `rule` is an `Extreme`.
        fn extreme(rule: usize, a: _, b: _, is_greatest: bool) -> _ {
            let precedes = if is_greatest { a > b } else { a < b };
            if precedes || (rule == 1 && b.is_nan()) || (rule == 2 && a.is_nan()) { a } else { b }
        }

        fn lane_or_zero(v: _, at: usize) -> _ { if at < lanes(v) { lane(v, at) } else { like(0, v.x) } }

        // Combines each `term(i)` in an `Order`.
        fn in_order(steps: usize, term: _, combine: _) -> _ { lane_after(steps, 0usize, term, combine) }

        fn lane_after(steps: usize, at: usize, term: _, combine: _) -> _ {
            if steps == 0 {
                return term(at);
            }
            let before = |at| lane_after(steps >> 4, at, term, combine);
            if (steps >> 2 & 3) == at { combine(before(at), before(steps & 3)) } else { before(at) }
        }

        #[real(V::constructor)]
        pub fn vec2<V: Glam<Array = [f32; 2]>>(x: f32, y: f32) -> V { vector(x, y) }
        #[real(V::constructor)]
        pub fn vec3<V: Glam<Array = [f32; 3]>>(x: f32, y: f32, z: f32) -> V { vector(x, y, z) }
        #[real(V::constructor)]
        pub fn vec3a<V: Glam<Array = [f32; 3]>>(x: f32, y: f32, z: f32) -> V { vector(x, y, z) }
        #[real(V::constructor)]
        pub fn vec4<V: Glam<Array = [f32; 4]>>(x: f32, y: f32, z: f32, w: f32) -> V { vector(x, y, z, w) }
        #[real(V::constructor)]
        pub fn dvec2<V: Glam<Array = [f64; 2]>>(x: f64, y: f64) -> V { vector(x, y) }
        #[real(V::constructor)]
        pub fn dvec3<V: Glam<Array = [f64; 3]>>(x: f64, y: f64, z: f64) -> V { vector(x, y, z) }
        #[real(V::constructor)]
        pub fn dvec4<V: Glam<Array = [f64; 4]>>(x: f64, y: f64, z: f64, w: f64) -> V { vector(x, y, z, w) }
        #[real(V::constructor)]
        pub fn ivec2<V: Glam<Array = [i32; 2]>>(x: i32, y: i32) -> V { vector(x, y) }
        #[real(V::constructor)]
        pub fn ivec3<V: Glam<Array = [i32; 3]>>(x: i32, y: i32, z: i32) -> V { vector(x, y, z) }
        #[real(V::constructor)]
        pub fn uvec2<V: Glam<Array = [u32; 2]>>(x: u32, y: u32) -> V { vector(x, y) }
        #[real(V::constructor)]
        pub fn uvec3<V: Glam<Array = [u32; 3]>>(x: u32, y: u32, z: u32) -> V { vector(x, y, z) }
    }
}
