//! The inherent methods of the vectors.

/// `a.f(b).f(c)`, in the order that the twins use.
macro_rules! chain {
    ($method:ident: $first:expr $(, $rest:expr)*) => { $first$(.$method($rest))* };
}

/// Methods that are the lanes' own, applied to each lane.
macro_rules! lanewise {
    ([$($all:ident)*] $($rest:tt)*) => { methods::lanewise!(@each [$($all)*] $($rest)*); };
    (@each $fields:tt $($method:ident $others:tt)*) => { $(methods::lanewise!(@one $fields $method $others);)* };
    (@one [$($field:ident)*] $method:ident ()) => {
        #[doc = concat!("`", stringify!($method), "` of each lane.")]
        #[inline]
        #[must_use]
        pub fn $method(self) -> Self {
            Self { $($field: self.$field.$method()),* }
        }
    };
    (@one [$($field:ident)*] $method:ident (other)) => {
        #[doc = concat!("`", stringify!($method), "` of each pair of lanes.")]
        #[inline]
        #[must_use]
        pub fn $method(self, other: Self) -> Self {
            Self { $($field: self.$field.$method(other.$field)),* }
        }
    };
}

macro_rules! shared_methods {
    ($name:ident $lane:ident $via:ident $width:ident $count:tt [$($field:ident)*]) => {
        impl $name {
            /// Zero in each lane.
            pub const ZERO: Self = Self::splat(0 as $lane);
            /// One in each lane.
            pub const ONE: Self = Self::splat(1 as $lane);
            /// The unit vector along `x`.
            pub const X: Self = Self { x: 1 as $lane, ..Self::ZERO };
            /// The unit vector along `y`.
            pub const Y: Self = Self { y: 1 as $lane, ..Self::ZERO };

            /// The vector of these lanes.
            #[inline]
            pub const fn new($($field: $lane),*) -> Self {
                Self { $($field),* }
            }

            /// `value` in each lane.
            #[inline]
            pub const fn splat(value: $lane) -> Self {
                Self { $($field: value),* }
            }

            /// The vector of an array's elements.
            #[inline]
            pub const fn from_array([$($field),*]: [$lane; $count]) -> Self {
                Self { $($field),* }
            }

            /// The lanes, in order.
            #[inline]
            pub const fn to_array(self) -> [$lane; $count] {
                [$(self.$field),*]
            }

            /// The vector of `f` of each lane, which may have another type.
            pub fn map<U: Lane>(self, mut f: impl FnMut($lane) -> U) -> U::$width {
                [$(f(self.$field)),*].into()
            }

            /// Each lane `as U`.
            pub fn cast<U: Lane>(self) -> U::$width {
                [$(U::$via(self.$field as _)),*].into()
            }

            /// The sum of the products of the lanes, added in order.
            #[inline]
            pub fn dot(self, other: Self) -> $lane {
                self.mul(other).element_sum()
            }

            /// The dot product with itself.
            #[inline]
            pub fn length_squared(self) -> $lane {
                self.dot(self)
            }

            /// The sum of the lanes, added in order.
            #[inline]
            pub fn element_sum(self) -> $lane {
                methods::chain!(add: $(self.$field),*)
            }

            /// The product of the lanes, multiplied in order.
            #[inline]
            pub fn element_product(self) -> $lane {
                methods::chain!(mul: $(self.$field),*)
            }

            /// The least lane.
            #[inline]
            pub fn min_element(self) -> $lane {
                methods::chain!(min: $(self.$field),*)
            }

            /// The greatest lane.
            #[inline]
            pub fn max_element(self) -> $lane {
                methods::chain!(max: $(self.$field),*)
            }

            /// `self.max(low).min(high)`, which never panics.
            #[inline]
            #[must_use]
            pub fn clamp(self, low: Self, high: Self) -> Self {
                self.max(low).min(high)
            }

            methods::lanewise!([$($field)*] min(other) max(other));
        }
    };
}

macro_rules! signed_methods {
    ($name:ident $lane:ident $fields:tt) => {
        impl $name {
            methods::lanewise!($fields abs() signum());
        }
    };
}

macro_rules! integer_methods {
    ($name:ident $lane:ident $fields:tt) => {
        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.to_array().hash(state);
            }
        }

        impl $name {
            methods::lanewise!($fields wrapping_add(other) wrapping_sub(other) wrapping_mul(other));
            methods::lanewise!($fields saturating_add(other) saturating_sub(other));
        }
    };
}

macro_rules! float_methods {
    ($name:ident $lane:ident [$($field:ident)*]) => {
        impl $name {
            methods::lanewise!([$($field)*] floor() ceil() round() trunc() fract() recip() sqrt() exp() ln() sin() cos());

            /// Each lane to the power `n`.
            #[inline]
            #[must_use]
            pub fn powf(self, n: $lane) -> Self {
                Self { $($field: self.$field.powf(n)),* }
            }

            /// `self * a + b`, with one rounding.
            #[inline]
            #[must_use]
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                Self { $($field: self.$field.mul_add(a.$field, b.$field)),* }
            }

            /// The Euclidean length.
            #[inline]
            pub fn length(self) -> $lane {
                self.dot(self).sqrt()
            }

            /// The length of `self - other`.
            #[inline]
            pub fn distance(self, other: Self) -> $lane {
                self.sub(other).length()
            }

            /// The squared length of `self - other`.
            #[inline]
            pub fn distance_squared(self, other: Self) -> $lane {
                self.sub(other).length_squared()
            }

            /// `self * (1.0 / self.length())`. A length of zero gives NaNs.
            #[inline]
            #[must_use]
            pub fn normalize(self) -> Self {
                self * self.length().recip()
            }

            /// As [`normalize`](Self::normalize), but zero where the length is zero or not finite.
            #[inline]
            #[must_use]
            pub fn normalize_or_zero(self) -> Self {
                let scale = self.length().recip();
                if scale.is_finite() && scale > 0.0 { self * scale } else { Self::ZERO }
            }

            /// The point that is `self` at `t = 0` and `other` at `t = 1`.
            #[inline]
            #[must_use]
            pub fn lerp(self, other: Self, t: $lane) -> Self {
                self * (1.0 - t) + other * t
            }

            /// The direction after a bounce off a surface with this unit normal.
            #[inline]
            #[must_use]
            pub fn reflect(self, normal: Self) -> Self {
                self - normal * (2.0 * self.dot(normal))
            }

            /// Whether any lane is NaN.
            #[inline]
            pub fn is_nan(self) -> bool {
                $(self.$field.is_nan())||*
            }

            /// Whether every lane is finite.
            #[inline]
            pub fn is_finite(self) -> bool {
                $(self.$field.is_finite())&&*
            }
        }
    };
}

/// What depends on the number of lanes.
macro_rules! shape_methods {
    ($lane:ident $two:ident $three:ident $four:ident) => {
        impl $two {
            /// These lanes and one more.
            #[inline]
            pub const fn extend(self, z: $lane) -> $three {
                $three { x: self.x, y: self.y, z }
            }
        }

        impl $three {
            /// The unit vector along `z`.
            pub const Z: Self = Self { z: 1 as $lane, ..Self::ZERO };

            /// These lanes and one more.
            #[inline]
            pub const fn extend(self, w: $lane) -> $four {
                $four { x: self.x, y: self.y, z: self.z, w }
            }

            /// Every lane but the last.
            #[inline]
            pub const fn truncate(self) -> $two {
                $two { x: self.x, y: self.y }
            }
        }

        impl $four {
            /// The unit vector along `z`.
            pub const Z: Self = $three::Z.extend(0 as $lane);
            /// The unit vector along `w`.
            pub const W: Self = $three::ZERO.extend(1 as $lane);

            /// Every lane but the last.
            #[inline]
            pub const fn truncate(self) -> $three {
                $three { x: self.x, y: self.y, z: self.z }
            }
        }
    };
}

macro_rules! cross {
    ($three:ident $four:ident) => {
        impl Spatial for $three {}
        impl Spatial for $four {}

        impl $three {
            /// The cross product.
            #[inline]
            #[must_use]
            pub fn cross(self, other: Self) -> Self {
                Self {
                    x: self.y * other.z - self.z * other.y,
                    y: self.z * other.x - self.x * other.z,
                    z: self.x * other.y - self.y * other.x,
                }
            }
        }

        impl $four {
            /// The cross product of the first three lanes, with zero in `w`.
            #[inline]
            #[must_use]
            pub fn cross(self, other: Self) -> Self {
                self.truncate().cross(other.truncate()).extend(0.0)
            }
        }
    };
}

pub(super) use {
    chain, cross, float_methods, integer_methods, lanewise, shape_methods, shared_methods, signed_methods,
};
