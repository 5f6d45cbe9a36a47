//! How the types of other crates are drawn from a tape and shown to it.

use half::{bf16, f16};
use nalgebra::{Point, SMatrix, Scalar};
use num_complex::Complex;
use oxcl::prelude::*;

use super::tape::{Kind, Tape};
use super::values::{Draw, Observe, draw, see};

macro_rules! glam_matrices {
    ($($ty:ty),*) => {$(
        draws!(t; [] $ty => <$ty>::from_cols_array_2d(&draw(t)););
        shows!(t; [] $ty: |matrix| see(t, matrix.to_cols_array_2d()););
    )*};
}

macro_rules! glam_masks {
    ($($ty:ty),*) => {$(
        draws!(t; [] $ty => <$ty>::from_array(draw(t)););
        shows!(t; [] $ty: |mask| see(t, mask.bitmask()););
    )*};
}

macro_rules! glam_types {
    ($($glam:ident)*) => {$(
        vectors!($glam::Vec2, $glam::Vec3, $glam::Vec3A, $glam::Vec4, $glam::DVec2, $glam::DVec3, $glam::DVec4);
        vectors!($glam::IVec2, $glam::IVec3, $glam::IVec4, $glam::UVec2, $glam::UVec3, $glam::UVec4, $glam::Quat);
        glam_matrices!($glam::Mat2, $glam::Mat3, $glam::Mat3A, $glam::Mat4);
        glam_masks!($glam::BVec2, $glam::BVec3, $glam::BVec3A, $glam::BVec4, $glam::BVec4A);
    )*};
}

glam_types!(glam glam_oldest);
vectors!(glam::DQuat);
glam_matrices!(glam::DMat2, glam::DMat3, glam::DMat4);

draws! { t;
    [] f16 => f16::from_bits(t.read(Kind::F16) as u16);
    [] bf16 => bf16::from_bits(t.read(Kind::Bf16) as u16);
    [T: Draw] Complex<T> => Complex::new(draw(t), draw(t));
    [T: Draw + Scalar, const R: usize, const C: usize] SMatrix<T, R, C> => SMatrix::<T, R, C>::from_fn(|_, _| draw(t));
    [const D: usize] Point<f32, D> => Point { coords: draw(t) };
    [const D: usize] Point<f64, D> => Point { coords: draw(t) };
}

shows! { t;
    [] f16: |value| t.write(Kind::F16, value.to_bits() as u64);
    [] bf16: |value| t.write(Kind::Bf16, value.to_bits() as u64);
    [T: Observe] Complex<T>: |z| see(t, (z.re, z.im));
    [T: Observe + Copy + Scalar, const R: usize, const C: usize] SMatrix<T, R, C>: |matrix| see(t, matrix.as_slice());
    [T: Observe + Copy + Scalar, const D: usize] Point<T, D>: |point| see(t, point.coords);
}
