//! A user's trait with the name of a method that another crate has.

use oxcl::prelude::*;

#[device]
mod by_value_before_a_bound_that_borrows {
    trait Approximate: num_traits::Float {
        fn is_zero(self) -> bool;
    }
    impl Approximate for f32 {
        fn is_zero(self) -> bool {
            self < 2.5
        }
    }
    fn both<T: Approximate>(mut x: T) -> u32 {
        x.is_zero() as u32 + 2 * (&x).is_zero() as u32 + 4 * (&mut x).is_zero() as u32
    }
    pub fn case(x: u32) -> u32 {
        both(x as f32)
    }
}

mod borrowing_before_a_bound_by_value {
    use super::*;
    #[device]
    trait Soft {
        fn abs(&self) -> Self;
    }
    #[device]
    impl Soft for f32 {
        fn abs(&self) -> f32 {
            self * self + 100.0
        }
    }
    #[device]
    fn each<T: Soft + num_traits::Float>(mut x: T) -> [T; 4] {
        [x.abs(), (&x).abs(), (&&x).abs(), (&mut x).abs()]
    }
    #[device]
    pub fn case(x: u32) -> f32 {
        each(-(x as f32)).iter().fold(0.0, |all, x| all * 3.0 + x)
    }
}

mod a_bound_before_a_blanket_impl {
    use num_traits::Float;

    use super::*;
    #[device]
    trait Shifted {
        fn floor(self) -> Self;
        fn to_u32(&self) -> u32;
    }
    #[device]
    impl<T: Float> Shifted for T {
        fn floor(self) -> T {
            self.floor() + (&self).floor()
        }
        fn to_u32(&self) -> u32 {
            self.to_u32().unwrap() + 1
        }
    }
    #[device]
    pub fn case(x: u32) -> u32 {
        Shifted::to_u32(&Shifted::floor(x as f32 + 0.5))
    }
}

mod on_an_associated_type {
    use super::*;
    #[device]
    trait Odd: num_traits::Zero {
        fn is_zero(self) -> bool;
    }
    #[device]
    impl Odd for u32 {
        fn is_zero(self) -> bool {
            self % 2 == 1
        }
    }
    #[device]
    fn first<I: Iterator<Item: Odd>>(mut items: I) -> bool {
        items.next().unwrap().is_zero()
    }
    #[device]
    pub fn case(x: u32) -> bool {
        first(x..9)
    }
}

mod own_conversions {
    use super::*;
    #[device]
    trait Real: Copy {
        fn from(x: f64) -> Self;
        fn as_(self) -> [u32; 2];
    }
    #[device]
    impl Real for u32 {
        fn from(x: f64) -> u32 {
            (x * 10.0) as u32
        }
        fn as_(self) -> [u32; 2] {
            [self, self + 7]
        }
    }
    #[device]
    fn half<T: Real>() -> u32 {
        T::from(0.5).as_()[1]
    }
    #[device]
    pub fn case(x: u32) -> u32 {
        half::<u32>() * x.as_()[1]
    }
}

mod where_the_crate_has_none {
    use glam::{UVec2, Vec2, Vec3};
    use nalgebra::Matrix2;
    use num_complex::Complex;

    use super::*;
    macro_rules! own {
        ($($owner:ident for $ty:ty: $name:ident($($receiver:tt)*) = $result:literal;)*) => {$(
            #[device]
            trait $owner { fn $name($($receiver)*) -> u32; }
            #[device]
            impl $owner for $ty { fn $name($($receiver)*) -> u32 { $result } }
        )*};
    }
    own! {
        Inverse for Matrix2<i32>: try_inverse(self) = 1;
        Determinant for Matrix2<i32>: determinant(&self) = 2;
        Scale for Matrix2<i32>: scale(&self) = 4;
        Perpendicular for UVec2: perp(self) = 8;
        Same for Vec2: as_vec2(self) = 16;
        Projected for Vec3: xy(&self) = 32;
        Norm for Complex<i32>: norm(self) = 64;
        Conjugate for Complex<u32>: conj(&self) = 128;
        Zero for Complex<u32>: is_zero(&self) = 256;
    }
    #[device]
    pub fn case(x: u32) -> u32 {
        let (matrix, z) = (Matrix2::new(1, 2, 3, x as i32), Complex::new(x, 0));
        let of_glam = UVec2::splat(x).perp() + Vec2::ONE.as_vec2() + Vec3::ONE.xy();
        let of_nalgebra = matrix.try_inverse() + matrix.determinant() + matrix.scale();
        of_glam + of_nalgebra + Complex::new(3_i32, 4).norm() + z.conj() + z.is_zero()
    }
}

mod by_the_release_of_glam {
    use super::*;
    #[device]
    trait Named: Sized {
        fn to_array(self) -> [f32; 2] {
            [5.0, 6.0]
        }
        fn as_uvec2(self) -> (u32,) {
            (7,)
        }
    }
    #[device]
    impl<T> Named for T {}
    #[device]
    pub fn case(x: u32) -> u32 {
        let (old, new) = (glam_oldest::Vec2::splat(x as f32), glam::Vec2::splat(x as f32));
        let paths = glam::Vec2::as_ivec2(new).x as u32 * glam_oldest::Vec2::as_dvec2(&old).y as u32;
        new.to_array()[0] as u32 + 10 * old.as_uvec2().0 + 100 * new.as_uvec2().x + paths
    }
}

agree!(
    by_value_before_a_bound_that_borrows borrowing_before_a_bound_by_value a_bound_before_a_blanket_impl
    on_an_associated_type own_conversions where_the_crate_has_none by_the_release_of_glam
);
