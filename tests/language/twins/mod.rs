//! Compares each entry of the twin library with the real function.
//!
//! `generator/` writes a call of each entry from its signature, and fails the build if it cannot. The call draws its
//! arguments from a *tape*, and puts on it all that it can observe: results, changed arguments, what closures are given,
//! and what is asked of iterators. rustc's build runs first, and records tapes with edge values on them. A device then
//! replays each tape, and must put the same there, or panic with the same message.
//!
//! A driver takes many seconds to build each kernel, so the IR's interpreter stands in for the device. The ignored tests
//! `.._on_a_device` use a real one.
//!
//! | Variable, while building | Effect |
//! |---|---|
//! | `OXCL_TWINS_WIDE=1` | tries more types, iterators and inputs, which takes minutes |
//! | `OXCL_TWINS_ONLY=a,b` | keeps the comparisons whose names contain `a` or `b`, as in `Iterator::zip` |
#![cfg_attr(clippy, allow(dead_code, reason = "the generated code uses it"))]

mod builtins;
mod compare;
mod iterators;
mod recorder;
mod tape;
#[macro_use]
mod values;

// It uses the macros of `values`.
mod foreign;

const IS_WIDE: bool = option_env!("OXCL_TWINS_WIDE").is_some();

#[allow(
    unused,
    nonstandard_style,
    dropping_copy_types,
    reason = "it is generated, and some imports serve only the wide run"
)]
mod generated {
    use std::array::from_fn;
    use std::cell::Cell;
    use std::cmp::{Ordering, max, max_by, max_by_key, min, min_by, min_by_key};
    use std::convert::identity;
    use std::hint::black_box;
    use std::iter::{self, Product, Sum, chain, empty, once, repeat, repeat_n, repeat_with, successors, zip};
    use std::mem::{replace, swap, take};
    use std::num::{NonZero, Wrapping};
    use std::ops::{self, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
    use std::sync::atomic::Ordering::Relaxed;

    use glam::{
        BVec2, BVec3, BVec3A, BVec4, BVec4A, DMat2, DMat3, DMat4, DQuat, Mat2, Mat3, Mat3A, Mat4, Quat, dvec2, dvec3,
        dvec4,
    };
    use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};
    use glam::{Vec2Swizzles, Vec3Swizzles, Vec4Swizzles, ivec2, ivec3, uvec2, uvec3, vec2, vec3, vec3a, vec4};
    use glam_oldest::{self as oldest, Vec3Swizzles as _};
    use half::{bf16, f16};
    use nalgebra::{Matrix1, Matrix2, Matrix2x3, Matrix3, Matrix4, Point, Point2, Point3, Point4};
    use nalgebra::{Matrix2x4, Matrix3x2, Matrix3x4, Matrix4x2, Matrix4x3};
    use nalgebra::{RowVector2, RowVector3, RowVector4, Vector2, Vector3, Vector4, Vector6};
    use num_complex::Complex;
    use num_traits::{One as _, Zero as _};
    use oxcl::prelude::*;

    use super::compare::{Comparison, Group, Tolerance, compare, driver};
    use super::iterators::*;
    use super::tape::Tape;
    use super::values::*;

    // Clippy would take minutes over code that nobody reads.
    #[cfg(not(clippy))]
    twin_comparisons::include_comparisons!();
}
