//! The methods of the vector types. Each repeats the operations of the host's, in their order.

use std::ops::Neg;

use oxcl_types::vector::{Lane, Spatial, Vector};

use super::kinds::{Float, Integer};
use crate::probe::TypeOf;

oxcl_macro::library! {
    #[inherent]
    impl<V: Vector> Vector for V {
        pub fn min(self, other: Self) -> Self;
        pub fn max(self, other: Self) -> Self;
        pub fn clamp(self, low: Self, high: Self) -> Self { self.max(low).min(high) }
        pub fn dot(self, other: Self) -> Self::Lane { checked(self * other).element_sum() }
        pub fn length_squared(self) -> Self::Lane { self.dot(self) }
        pub fn element_sum(self) -> Self::Lane { self.combine(|a, b| checked(a + b)) }
        pub fn element_product(self) -> Self::Lane { self.combine(|a, b| checked(a * b)) }
        pub fn min_element(self) -> Self::Lane { self.combine(|a, b| native_min(a, b)) }
        pub fn max_element(self) -> Self::Lane { self.combine(|a, b| native_max(a, b)) }
        pub fn to_array(self) -> Self::Array { array_of(lanes(self), |i| lane(self, i)) }
        pub fn from_array(array: Self::Array) -> Self { vector_of(len(&array), |i| array[i]) }
        #[given(TypeOf<Self>)]
        pub fn splat(value: Self::Lane) -> Self { given_zero().map(|_| value) }
        #[given(TypeOf<U>)]
        pub fn cast<U: Lane>(self) -> Self::Of<U> { like(self, given_zero()) }
        fn converted(self, sample: _) -> _ { like(self, sample) }

        pub fn map<U: Lane>(self, f: impl FnMut(Self::Lane) -> U) -> Self::Of<U> {
            vector_of(lanes(self), |i| f(lane(self, i)))
        }

        fn combine(self, f: _) -> _ {
            let two = f(self.x, self.y);
            if lanes(self) == 2 { two } else if lanes(self) == 3 { f(two, self.z) } else { f(f(two, self.z), self.w) }
        }
    }

    #[twins(SignedVectorTwins)]
    #[inherent]
    impl<V: Vector + Neg> Vector for V {
        pub fn abs(self) -> Self { if is_float(self) { native_abs(self) } else { self.map(|lane| lane.abs()) } }
        pub fn signum(self) -> Self { self.map(|lane| lane.signum()) }
    }

    #[twins(IntegerVectorTwins)]
    #[inherent]
    impl<V: Vector<Lane: Integer>> Vector for V {
        pub fn saturating_add(self, other: Self) -> Self;
        pub fn saturating_sub(self, other: Self) -> Self;
        pub fn wrapping_add(self, other: Self) -> Self { self + other }
        pub fn wrapping_sub(self, other: Self) -> Self { self - other }
        pub fn wrapping_mul(self, other: Self) -> Self { self * other }
    }

    #[twins(FloatVectorTwins)]
    #[inherent]
    impl<V: Vector<Lane: Float>> Vector for V {
        pub fn floor(self) -> Self;
        pub fn ceil(self) -> Self;
        pub fn round(self) -> Self;
        pub fn trunc(self) -> Self;
        pub fn sqrt(self) -> Self;
        pub fn exp(self) -> Self;
        pub fn ln(self) -> Self;
        pub fn mul_add(self, a: Self, b: Self) -> Self;
        // PoCL's `sin` and `cos` of a vector go wrong in small lanes when another lane is huge.
        pub fn sin(self) -> Self { self.map(|lane| lane.sin()) }
        pub fn cos(self) -> Self { self.map(|lane| lane.cos()) }
        pub fn fract(self) -> Self { self - self.trunc() }
        pub fn recip(self) -> Self { 1.0 / self }
        pub fn powf(self, n: Self::Lane) -> Self { native_powf(self, self.map(|_| n)) }
        pub fn length(self) -> Self::Lane { self.dot(self).sqrt() }
        pub fn distance(self, other: Self) -> Self::Lane { (self - other).length() }
        pub fn distance_squared(self, other: Self) -> Self::Lane { (self - other).length_squared() }
        pub fn normalize(self) -> Self { self * self.length().recip() }
        pub fn normalize_or_zero(self) -> Self { self.over_length(self.length(), self.map(|lane| like(0, lane))) }
        pub fn lerp(self, other: Self, t: Self::Lane) -> Self { self * (1.0 - t) + other * t }
        pub fn reflect(self, normal: Self) -> Self { self - normal * (2.0 * self.dot(normal)) }
        pub fn is_nan(self) -> bool { self.any_lane(|lane| lane.is_nan()) }
        pub fn is_finite(self) -> bool { !self.any_lane(|lane| !lane.is_finite()) }

        fn over_length(self, length: _, fallback: _) -> _ {
            let scale = length.recip();
            if scale.is_finite() && scale > 0.0 { self * scale } else { fallback }
        }

        fn any_lane(self, test: _) -> bool {
            test(self.x) | test(self.y) | (lanes(self) > 2 && test(self.z)) | (lanes(self) > 3 && test(self.w))
        }
    }

    #[twins(CrossTwins)]
    #[inherent]
    impl<V: Spatial> Vector for V {
        pub fn cross(self, other: Self) -> Self {
            let x = self.y * other.z - self.z * other.y;
            let y = self.z * other.x - self.x * other.z;
            let z = self.x * other.y - self.y * other.x;
            if lanes(self) == 3 { vector(x, y, z) } else { vector(x, y, z, 0.0) }
        }
    }

    #[inherent]
    impl<V: Vector<Lane = L, Array = [L; 2]>, L: Lane> TwoLanes for V {
        pub fn new(x: L, y: L) -> Self { vector(x, y) }
        pub fn extend(self, z: L) -> L::Three { vector(self.x, self.y, z) }
    }

    #[inherent]
    impl<V: Vector<Lane = L, Array = [L; 3]>, L: Lane> ThreeLanes for V {
        pub fn new(x: L, y: L, z: L) -> Self { vector(x, y, z) }
        pub fn extend(self, w: L) -> L::Four { vector(self.x, self.y, self.z, w) }
        pub fn truncate(self) -> L::Two { vector(self.x, self.y) }
    }

    #[inherent]
    impl<V: Vector<Lane = L, Array = [L; 4]>, L: Lane> FourLanes for V {
        pub fn new(x: L, y: L, z: L, w: L) -> Self { vector(x, y, z, w) }
        pub fn truncate(self) -> L::Three { vector(self.x, self.y, self.z) }
    }

    impl free {
        fn vector_of(count: usize, f: _) -> _ {
            let (x, y) = (f(0usize), f(1usize));
            if count == 2 { vector(x, y) } else if count == 3 { vector(x, y, f(2usize)) } else { vector(x, y, f(2usize), f(3usize)) }
        }
    }
}
