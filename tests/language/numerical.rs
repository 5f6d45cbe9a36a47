//! Programs on glam's matrices, nalgebra, num-complex, num-traits and libm. `twins/` compares each function on its own.

use glam::{Mat4, Quat, Vec3};
use nalgebra::{Matrix3, Point3, RealField, Vector3};
use num_complex::Complex;
use num_traits::{AsPrimitive, Float, FloatConst, NumCast, One, PrimInt, Signed, Zero, cast};
use oxcl::prelude::*;

use crate::common::devices;

#[device]
fn deviation<T: Float>(samples: &[T]) -> T {
    let count = T::from(samples.len()).unwrap();
    let mean = samples.iter().fold(T::zero(), |sum, &x| sum + x) / count;
    let squares = samples.iter().map(|x| (x.abs() - mean).powi(2)).fold(Zero::zero(), |sum: T, x| sum + x);
    Float::max(squares / count, T::epsilon()).sqrt()
}

#[device]
fn horner<T: Zero + One + Copy>(x: T, terms: u8) -> T {
    (0..terms).fold(T::zero(), |sum, _| if sum.is_zero() { T::one() } else { sum * x + T::one() })
}

#[device]
fn gray<T: PrimInt + AsPrimitive<f32>>(x: T) -> (u32, f32, Option<u8>) {
    ((x ^ x >> 1).count_ones(), x.as_(), NumCast::from(x))
}

#[device]
trait Blend: Float {
    fn halfway_to_one(self) -> Self {
        (self + Self::one()) * Self::from(0.5).unwrap()
    }
}

#[device]
impl Blend for f32 {}

/// Its `is_zero` is not that of num-traits, and `T::from` is std's.
#[device]
trait Small {
    fn is_zero(&self) -> bool;
}

#[device]
impl Small for f64 {
    fn is_zero(&self) -> bool {
        self.abs() < 100.0
    }
}

#[device]
fn is_small<T: Small + From<u8>>(x: u8) -> bool {
    T::from(x).is_zero()
}

#[device]
fn magnitudes<T: Float + Signed>(x: T, y: &T) -> T {
    x.abs() + y.abs() * x.signum()
}

#[device]
trait Model {
    type Real: Float;
}

#[device]
impl Model for () {
    type Real = f32;
}

#[device]
fn incremented<M: Model, T: Float>(x: M::Real, y: T) -> (M::Real, T) {
    (x.abs() + M::Real::one() + <M as Model>::Real::epsilon(), y + <T>::one() + <T>::from(0.25).unwrap())
}

#[device]
fn turned<T: Float + FloatConst>(x: T) -> T {
    x * T::PI() + <T as FloatConst>::E() * cast(0.1).unwrap() + num_traits::cast(3_u8).unwrap()
}

#[device]
fn converted<T: Copy + 'static>(n: usize) -> T
where
    usize: AsPrimitive<T>,
{
    n.as_()
}

#[device]
fn widened<T: AsPrimitive<f32> + AsPrimitive<i8>>(x: &T) -> (f32, i8) {
    (x.as_(), x.as_())
}

#[device]
fn by_the_trait(x: f32) -> f32 {
    Float::abs(x) * f32::LN_2()
}

#[device]
fn reflected<T: RealField + Copy>(v: Vector3<T>, normal: &Vector3<T>) -> Vector3<T> {
    let along = normal * v.dot(normal);
    v - along - along
}

cases!(
    fn generic_helpers(a: f32, b: u16) -> (f32, (Complex<f32>, u64), (u32, f32, Option<u8>), bool) {
        let polynomials = (horner(Complex::new(a, 0.5), 3), horner(<u64 as From<u16>>::from(b), 3));
        (deviation(&[a, 1.0, b.into()]), polynomials, gray(b), is_small::<f64>(b as u8))
    }

    fn two_bounds_give_one_name(a: f32, b: f32) -> f32 {
        magnitudes(a, &b)
    }

    fn functions_of_a_type_by_any_path(a: f32, b: f64) -> ((f32, f64), f64, f32) {
        (incremented::<(), _>(a, b), turned(b), by_the_trait(a))
    }

    fn casts(a: usize, b: f64) -> (f32, (f32, i8), u8) {
        (converted(a), widened(&b), b.as_())
    }

    fn complex_numbers_know_zero_and_one(a: f32, b: f32) -> (bool, bool) {
        (Complex::new(a, b).is_zero(), Complex::new(a, b).is_one())
    }

    fn elements_are_inferred(a: f32, b: u8) -> (Matrix3<f64>, Mat4) {
        let (column, mut transform) = (Vector3::from_column_slice(&[a, 1.0, 2.0]), Mat4::IDENTITY);
        transform.col_mut(b as usize % 4).y += a;
        (Matrix3::from_columns(&[column, -column, column.zip_map(&column, |x, y| x * y)]).cast(), transform)
    }

    fn self_is_a_parameter_in_a_trait(a: f32, b: f32) -> f32 {
        a.halfway_to_one() + b
    }

    fn glam_transforms(a: i8, b: f32) -> (Vec3, Mat4, bool) {
        let turn = Quat::from_xyzw(0.1, a.into(), 0.3, 2.0).normalize();
        let matrix = Mat4::from_translation(Vec3::splat(b)) * Mat4::from_quat(turn);
        let moved = matrix.transform_point3(turn * Vec3::X);
        (Vec3::select(moved.cmplt(Vec3::ONE), moved, -moved), matrix.inverse(), moved.cmpge(Vec3::ZERO).all())
    }

    fn nalgebra_solves(a: i8, b: f32) -> (Option<Point3<f32>>, Vector3<f32>) {
        let mut matrix = Matrix3::new(2.0, b, 0.1, -1.0, 3.0, 0.7, 0.0, 0.3, a.into());
        matrix[(0, (a as usize) % 3)] += 1.0;
        let right = Vector3::new(b, 1.0, 2.0).cross(&Vector3::z());
        (matrix.try_inverse().map(|inverse| Point3::origin() + inverse * right), reflected(right, &Vector3::x()))
    }

    fn a_reference_to_a_matrix_is_iterable(a: f32, b: f32) -> (Vector3<f32>, f32) {
        let mut v = Vector3::new(a, b, 1.0);
        for x in &mut v {
            *x += b;
        }
        (v, [1.0, 2.0, 3.0].into_iter().zip(&v).map(|(weight, x): (f32, _)| weight * x).sum())
    }

    fn libm_is_exact_where_it_can_be(a: f32, b: i16) -> (f32, (f32, i32), f64) {
        (libm::ldexpf(a, b as i32 * 2), libm::frexpf(a), libm::remainder(a.into(), b.into()))
    }
);

#[test]
fn special_functions_are_within_the_stated_error() -> oxcl::Result<()> {
    #[device]
    fn special(x: f32) -> [f32; 4] {
        [libm::erff(x), libm::erfcf(x), libm::tgammaf(x), libm::lgammaf(x + 3.0)]
    }

    let x: Vec<_> = (1..40).map(|i| i as f32 * 0.13).collect();
    for device in devices() {
        let mut results = vec![[0.0; 4]; x.len()];
        compute!(|i| results[i] = special(x[i])).run(&device, ..)?;
        for (given, expected) in results.into_iter().flatten().zip(x.iter().flat_map(|&x| special(x))) {
            assert!((given - expected).abs() <= 17.0 * f32::EPSILON * expected, "{given} for {expected} on {device}");
        }
    }
    Ok(())
}
