//! The vectors' impls of std's traits.
//!
//! Lanes are combined by calling the operator's trait, so that overflow is checked as in the user's crate.

macro_rules! binary {
    ($name:ident $fields:tt $($trait:ident $method:ident $assign:ident $update:ident,)*) => {$(
        operators::binary!(@one $name $fields $trait $method $assign $update);
    )*};
    (@one $name:ident [$($field:ident)*] $trait:ident $method:ident $assign:ident $update:ident) => {
        impl<R: Operand<$name>> std::ops::$trait<R> for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: R) -> Self {
                let other = other.lanes();
                Self { $($field: std::ops::$trait::$method(self.$field, other.$field)),* }
            }
        }

        impl<R: Operand<$name>> std::ops::$assign<R> for $name {
            #[inline]
            fn $update(&mut self, other: R) {
                *self = std::ops::$trait::$method(*self, other);
            }
        }
    };
}

/// Operators with a reference or a number on the left.
macro_rules! other_left_sides {
    ($name:ident $lane:ident $($trait:ident $method:ident)*) => {$(
        impl<R: Operand<$name>> std::ops::$trait<R> for &$name {
            type Output = $name;

            #[inline]
            fn $method(self, other: R) -> $name {
                std::ops::$trait::$method(*self, other)
            }
        }

        impl std::ops::$trait<$name> for $lane {
            type Output = $name;

            #[inline]
            fn $method(self, other: $name) -> $name {
                std::ops::$trait::$method($name::splat(self), other)
            }
        }
    )*};
}

macro_rules! operands {
    ($name:ident $($ty:ty: |$value:ident| $lanes:expr,)*) => {$(
        impl Operand<$name> for $ty {
            #[inline]
            fn lanes(self) -> $name {
                let $value = self;
                $lanes
            }
        }
    )*};
}

macro_rules! arithmetic {
    ($name:ident $lane:ident $fields:tt) => {
        operators::operands!($name
            $name: |vector| vector, &$name: |vector| *vector,
            $lane: |number| $name::splat(number), &$lane: |number| $name::splat(*number),
        );
        operators::binary!($name $fields
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
            Div div DivAssign div_assign, Rem rem RemAssign rem_assign,
        );
        operators::other_left_sides!($name $lane Add add Sub sub Mul mul Div div);

        impl<R: Operand<$name>> std::iter::Sum<R> for $name {
            fn sum<I: Iterator<Item = R>>(items: I) -> Self {
                items.fold(Self::ZERO, Add::add)
            }
        }

        impl<R: Operand<$name>> std::iter::Product<R> for $name {
            fn product<I: Iterator<Item = R>>(items: I) -> Self {
                items.fold(Self::ONE, Mul::mul)
            }
        }
    };
}

macro_rules! unary {
    ($name:ident [$($field:ident)*] $trait:ident $method:ident) => {
        impl std::ops::$trait for $name {
            type Output = Self;

            #[inline]
            fn $method(self) -> Self {
                Self { $($field: std::ops::$trait::$method(self.$field)),* }
            }
        }
    };
}

macro_rules! negation {
    ($name:ident $lane:ident $fields:tt) => {
        operators::unary!($name $fields Neg neg);
    };
}

macro_rules! bitwise {
    ($name:ident $lane:ident $fields:tt) => {
        operators::unary!($name $fields Not not);
        operators::binary!($name $fields
            BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
            BitXor bitxor BitXorAssign bitxor_assign, Shl shl ShlAssign shl_assign, Shr shr ShrAssign shr_assign,
        );
    };
}

macro_rules! conversions {
    ($name:ident $lane:ident $count:tt [$($field:ident)*]) => {
        impl From<[$lane; $count]> for $name {
            #[inline]
            fn from(lanes: [$lane; $count]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl From<$name> for [$lane; $count] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.to_array()
            }
        }

        impl std::ops::Index<usize> for $name {
            type Output = $lane;

            #[inline]
            #[track_caller]
            fn index(&self, at: usize) -> &$lane {
                [$(&self.$field),*][at]
            }
        }

        impl std::ops::IndexMut<usize> for $name {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, at: usize) -> &mut $lane {
                [$(&mut self.$field),*][at]
            }
        }
    };
}

pub(super) use {arithmetic, binary, bitwise, conversions, negation, operands, other_left_sides, unary};
