//! Operators by the names of their traits, as in `fold(0, Add::add)`.
//!
//! These twins are never in scope. A user's own method `add` could lose to them where it does not lose to std's.

use std::ops;

use crate::probe::key;

oxcl_macro::library! {
    impl<T: ops::Add<R>, R> Add for T {
        #[needs(Self, key::Add, R)]
        pub fn add(self, other: R) -> Self::Output { checked(self + other) }
    }

    impl<T: ops::Sub<R>, R> Sub for T {
        #[needs(Self, key::Sub, R)]
        pub fn sub(self, other: R) -> Self::Output { checked(self - other) }
    }

    impl<T: ops::Mul<R>, R> Mul for T {
        #[needs(Self, key::Mul, R)]
        pub fn mul(self, other: R) -> Self::Output { checked(self * other) }
    }

    impl<T: ops::Div<R>, R> Div for T {
        #[needs(Self, key::Div, R)]
        pub fn div(self, other: R) -> Self::Output { checked(self / other) }
    }

    impl<T: ops::BitAnd<R>, R> BitAnd for T {
        #[needs(Self, key::BitAnd, R)]
        pub fn bitand(self, other: R) -> Self::Output { self & other }
    }

    impl<T: ops::BitOr<R>, R> BitOr for T {
        #[needs(Self, key::BitOr, R)]
        pub fn bitor(self, other: R) -> Self::Output { self | other }
    }

    impl<T: ops::BitXor<R>, R> BitXor for T {
        #[needs(Self, key::BitXor, R)]
        pub fn bitxor(self, other: R) -> Self::Output { self ^ other }
    }

    impl<T: ops::Rem<R>, R> Rem for T {
        #[needs(Self, key::Rem, R)]
        pub fn rem(self, other: R) -> Self::Output { checked(self % other) }
    }

    impl<T: ops::Not> Not for T {
        #[needs(Self, key::Not, ())]
        pub fn not(self) -> Self::Output { !self }
    }

    impl<T: ops::Neg> Neg for T {
        #[needs(Self, key::Neg, ())]
        pub fn neg(self) -> Self::Output { checked(-self) }
    }
}
