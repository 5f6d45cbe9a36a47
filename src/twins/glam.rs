//! The methods of glam's common vectors. A call by name in a body is of the method in `vector.rs`.

use std::ops::Neg;

use oxcl_codegen::facts::Given;
use oxcl_types::glam::*;

use super::kinds::{Float, Integer};
use crate::probe::{Book, Gives, Slot, TypeOf, type_fact};

/// Gives 1 if the host runs this vector's methods with SSE, whose `round` and `normalize` differ from the scalar ones.
pub struct UsesSse<V>(Slot<V>);

impl<V> Gives for UsesSse<V> {
    fn given(_: &Book) -> Given {
        Given::Count(type_fact::<V>().name.contains("::sse2::").into())
    }
}

oxcl_macro::library! {
    impl<V: Glam> Glam for V {
        pub fn min(self, other: Self) -> Self { self.glam_min(other) }
        pub fn max(self, other: Self) -> Self { self.glam_max(other) }
        pub fn clamp(self, low: Self, high: Self) -> Self { self.glam_max(low).glam_min(high) }
        pub fn dot(self, other: Self) -> Self::Lane { self.glam_dot(other) }
        pub fn length_squared(self) -> Self::Lane { self.glam_dot(self) }
        pub fn min_element(self) -> Self::Lane { self.min_element() }
        pub fn max_element(self) -> Self::Lane { self.max_element() }
        pub fn element_sum(self) -> Self::Lane { self.glam_sum() }
        pub fn to_array(self) -> Self::Array { self.to_array() }
        pub fn from_array(array: Self::Array) -> Self { vector_of(len(&array), |i| array[i]) }
        #[given(TypeOf<Self>)]
        pub fn splat(value: Self::Lane) -> Self { given_zero().map(|_| value) }
        pub fn map<F: Fn(Self::Lane) -> Self::Lane>(self, f: F) -> Self { self.map(f) }
        pub fn with_x(self, x: Self::Lane) -> Self { self.with_lane(0, x) }
        pub fn with_y(self, y: Self::Lane) -> Self { self.with_lane(1, y) }
    }

    #[twins(SignedGlamTwins)]
    impl<V: Glam + Neg> Glam for V {
        pub fn abs(self) -> Self { self.abs() }
        pub fn signum(self) -> Self { self.signum() }
        pub fn distance_squared(self, other: Self) -> Self::Lane { checked(self - other).glam_dot(self - other) }
    }

    #[twins(IntegerGlamTwins)]
    impl<V: Glam<Lane: Integer>> Glam for V {
        pub fn saturating_add(self, other: Self) -> Self;
        pub fn saturating_sub(self, other: Self) -> Self;
        pub fn wrapping_add(self, other: Self) -> Self { self + other }
        pub fn wrapping_sub(self, other: Self) -> Self { self - other }
        pub fn wrapping_mul(self, other: Self) -> Self { self * other }
    }

    #[twins(FloatGlamTwins)]
    impl<V: Glam<Lane: Float>> Glam for V {
        pub fn floor(self) -> Self;
        pub fn ceil(self) -> Self;
        pub fn trunc(self) -> Self;
        pub fn exp(self) -> Self;
        pub fn mul_add(self, a: Self, b: Self) -> Self;
        pub fn fract(self) -> Self { self.fract() }
        pub fn fract_gl(self) -> Self { self - self.floor() }
        pub fn recip(self) -> Self { self.recip() }
        pub fn powf(self, n: Self::Lane) -> Self { self.powf(n) }
        pub fn is_nan(self) -> bool { self.is_nan() }
        pub fn is_finite(self) -> bool { self.is_finite() }
        pub fn lerp(self, other: Self, t: Self::Lane) -> Self { self.lerp(other, t) }
        pub fn midpoint(self, other: Self) -> Self { (self + other) * 0.5 }
        pub fn length(self) -> Self::Lane { self.glam_length() }
        pub fn length_recip(self) -> Self::Lane { self.glam_length().recip() }
        pub fn distance(self, other: Self) -> Self::Lane { (self - other).glam_length() }
        pub fn normalize_or(self, fallback: Self) -> Self { self.over_length(self.glam_length(), fallback) }
        pub fn normalize_or_zero(self) -> Self { self.over_length(self.glam_length(), self.map(|lane| like(0, lane))) }
        pub fn reflect(self, normal: Self) -> Self { self - 2.0 * self.glam_dot(normal) * normal }

        #[given(UsesSse<Self>)]
        pub fn round(self) -> Self { if given_count() == 1 { native_round_ties_even(self) } else { self.round() } }

        #[given(UsesSse<Self>)]
        pub fn normalize(self) -> Self {
            if given_count() == 1 { self / self.glam_length() } else { self * self.glam_length().recip() }
        }

        pub fn try_normalize(self) -> Option<Self> {
            let scale = self.glam_length().recip();
            (scale.is_finite() && scale > 0.0).then(|| self * scale)
        }

        pub fn refract(self, normal: Self, eta: Self::Lane) -> Self {
            let cosine = normal.glam_dot(self);
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            if k >= 0.0 { eta * self - (eta * cosine + k.sqrt()) * normal } else { self.map(|lane| like(0, lane)) }
        }
    }

    impl<V: Glam<Lane = L, Array = [L; 2]>, L> TwoGlamLanes for V {
        pub fn new(x: L, y: L) -> Self { vector(x, y) }
        pub fn extend(self, z: L) -> Self::Longer { vector(self.x, self.y, z) }
        pub fn yx(self) -> Self { vector(self.y, self.x) }
        pub fn perp(self) -> Self { vector(checked(-self.y), self.x) }
        pub fn perp_dot(self, other: Self) -> L { checked(self.x * other.y - self.y * other.x) }
        pub fn as_vec2(self) -> Vec2 { like(self, 0f32) }
        pub fn as_dvec2(self) -> DVec2 { like(self, 0f64) }
        pub fn as_ivec2(self) -> IVec2 { like(self, 0i32) }
        pub fn as_uvec2(self) -> UVec2 { like(self, 0u32) }
    }

    impl<V: Glam<Lane = L, Array = [L; 3]>, L> ThreeGlamLanes for V {
        pub fn new(x: L, y: L, z: L) -> Self { vector(x, y, z) }
        pub fn extend(self, w: L) -> Self::Longer { vector(self.x, self.y, self.z, w) }
        pub fn truncate(self) -> Self::Shorter { vector(self.x, self.y) }
        pub fn xy(self) -> Self::Shorter { vector(self.x, self.y) }
        pub fn xz(self) -> Self::Shorter { vector(self.x, self.z) }
        pub fn with_z(self, z: L) -> Self { self.with_lane(2, z) }
        pub fn as_vec3(self) -> Vec3 { like(self, 0f32) }
        pub fn as_dvec3(self) -> DVec3 { like(self, 0f64) }
        pub fn as_ivec3(self) -> IVec3 { like(self, 0i32) }
        pub fn as_uvec3(self) -> UVec3 { like(self, 0u32) }

        pub fn cross(self, other: Self) -> Self {
            let turned = |v| vector(v.y, v.z, v.x);
            turned(checked(self * turned(other) - turned(self) * other))
        }
    }

    impl<V: Glam<Lane = L, Array = [L; 4]>, L> FourGlamLanes for V {
        pub fn new(x: L, y: L, z: L, w: L) -> Self { vector(x, y, z, w) }
        pub fn truncate(self) -> Self::Shorter { vector(self.x, self.y, self.z) }
        pub fn xyz(self) -> Self::Shorter { vector(self.x, self.y, self.z) }
        pub fn with_z(self, z: L) -> Self { self.with_lane(2, z) }
        pub fn with_w(self, w: L) -> Self { self.with_lane(3, w) }
        pub fn as_vec4(self) -> Vec4 { like(self, 0f32) }
        pub fn as_dvec4(self) -> DVec4 { like(self, 0f64) }
        pub fn as_ivec4(self) -> IVec4 { like(self, 0i32) }
        pub fn as_uvec4(self) -> UVec4 { like(self, 0u32) }
    }

    impl Vector {
        fn with_lane(self, at: usize, new: _) -> _ { vector_of(lanes(self), |i| if i == at { new } else { lane(self, i) }) }
        fn pick(self, other: _, keep: _) -> _ { vector_of(lanes(self), |i| keep(lane(self, i), lane(other, i))) }
        fn glam_min(self, other: _) -> _ { self.pick(other, |a, b| if a < b { a } else { b }) }
        fn glam_max(self, other: _) -> _ { self.pick(other, |a, b| if a > b { a } else { b }) }
        fn glam_length(self) -> _ { self.glam_dot(self).sqrt() }

        // A `Vec4` adds its lanes in pairs, as the host's SIMD instructions do.
        fn is_vec4(self) -> bool { lanes(self) == 4 && is_float(self) && bits(self) == 32 }

        fn glam_sum(self) -> _ {
            let is_simd = self.is_vec4() && cfg!(any(target_feature = "sse2", target_arch = "aarch64"));
            if is_simd { (self.x + self.y) + (self.z + self.w) } else { self.element_sum() }
        }

        fn glam_dot(self, other: _) -> _ {
            let products = checked(self * other);
            let is_sse = self.is_vec4() && cfg!(target_feature = "sse2");
            if is_sse { (products.x + products.z) + (products.y + products.w) } else { products.glam_sum() }
        }
    }

    impl free {
        pub fn vec2(x: f32, y: f32) -> Vec2 { vector(x, y) }
        pub fn vec3(x: f32, y: f32, z: f32) -> Vec3 { vector(x, y, z) }
        pub fn vec3a(x: f32, y: f32, z: f32) -> Vec3A { vector(x, y, z) }
        pub fn vec4(x: f32, y: f32, z: f32, w: f32) -> Vec4 { vector(x, y, z, w) }
        pub fn ivec2(x: i32, y: i32) -> IVec2 { vector(x, y) }
        pub fn ivec3(x: i32, y: i32, z: i32) -> IVec3 { vector(x, y, z) }
        pub fn uvec2(x: u32, y: u32) -> UVec2 { vector(x, y) }
        pub fn uvec3(x: u32, y: u32, z: u32) -> UVec3 { vector(x, y, z) }
    }
}
