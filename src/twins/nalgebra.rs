//! nalgebra's vectors, matrices and points. Each entry makes that crate's operations in its order.
//!
//! `rows_of`, `columns_of` and `element_at` are intrinsics, and every size is a constant.

use num_traits::{One, Zero};
use oxcl_codegen::lower::facts::{AdtType, Datum, Given};
use oxcl_types::layout::Primitive;
use oxcl_types::nalgebra::nalgebra::{ClosedAddAssign, ClosedMulAssign, ClosedSubAssign};
use oxcl_types::nalgebra::nalgebra::{Matrix1, Matrix2x3, Matrix2x4, Matrix3x2, Matrix3x4, Matrix4x2, Matrix4x3};
use oxcl_types::nalgebra::nalgebra::{Point, Point2, Point3, Point4, Scalar, SimdComplexField};
use oxcl_types::nalgebra::nalgebra::{RowVector2, RowVector3, RowVector4, Vector2, Vector3, Vector4};
use oxcl_types::nalgebra::{ColumnVector, FixedMatrix, FixedPoint, MATRIX};

use crate::probe::{Gives, Registry, Slot, type_fact};

/// What nalgebra asks of the elements of a cross product.
pub trait Ring: Scalar + ClosedAddAssign + ClosedSubAssign + ClosedMulAssign {}

impl<T: Scalar + ClosedAddAssign + ClosedSubAssign + ClosedMulAssign> Ring for T {}

/// Gives the matrix of zeros, if it holds plain numbers.
pub struct ZeroMatrixOf<M>(Slot<M>);

impl<M: FixedMatrix> Gives for ZeroMatrixOf<M> {
    fn given(_: &Registry) -> Given {
        let (ty, (rows, columns)) = (type_fact::<M>(), M::SHAPE);
        let Some(primitive) = Primitive::with_id(typeid::of::<M::Element>()) else {
            return Given::Refused(format!(
                "a device has nalgebra's matrices only of plain numbers, not `{}`",
                ty.name
            ));
        };
        let column = Datum::Array(vec![Datum::Scalar(primitive, 0); rows].into());
        let fields = vec![Datum::Array(vec![column; columns].into())];
        Given::Default(ty, Ok(Datum::Adt(AdtType { definition: MATRIX, ty: Some(ty) }, 0, fields)))
    }
}

oxcl_macro::library! {
    #[twins(StoredMatrixTwins)]
    #[inherent]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: FixedMatrix> Matrix for M {
        pub fn nrows(&self) -> usize { rows_of(self) }
        pub fn ncols(&self) -> usize { columns_of(self) }
        pub fn len(&self) -> usize { rows_of(self) * columns_of(self) }
        pub fn shape(&self) -> (usize, usize) { (rows_of(self), columns_of(self)) }
        pub fn as_slice(&self) -> &[Self::Element] { as_flattened(&self.columns) }
        pub fn as_mut_slice(&mut self) -> &mut [Self::Element] { as_flattened_mut(&mut self.columns) }
        pub fn iter(&self) -> std::slice::Iter<'_, Self::Element> { self.as_slice().iter() }
        pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Self::Element> { self.as_mut_slice().iter_mut() }
        pub fn clone_owned(&self) -> Self { *self }
        pub fn into_owned(self) -> Self { self }
        pub fn fill(&mut self, value: Self::Element) { *self = self.filled(|_, _| value); }
        pub fn transpose(&self) -> Self::Transposed { matrix_of(columns_of(self), rows_of(self), |r, c| element_at(self, c, r)) }

        #[given(ZeroMatrixOf<Self::Of<U>>)]
        pub fn map<U, F: FnMut(Self::Element) -> U>(&self, f: F) -> Self::Of<U> {
            self.filled(|r, c| f(element_at(self, r, c)))
        }

        #[given(ZeroMatrixOf<Self::Of<V>>)]
        pub fn zip_map<U, V, F: FnMut(Self::Element, U) -> V>(&self, other: &Self::Of<U>, f: F) -> Self::Of<V> { self.paired(other, f) }
        #[given(ZeroMatrixOf<Self::Of<U>>)]
        pub fn cast<U>(self) -> Self::Of<U> { self.map(|x| given_default().number(x)) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<M: FixedMatrix<Element: Scalar>> Matrix for M {
        pub fn zeros() -> Self { given_default() }
        pub fn identity() -> Self { given_default().identity_like() }
        pub fn repeat(value: Self::Element) -> Self { given_default().filled(|_, _| value) }
        pub fn from_element(value: Self::Element) -> Self { given_default().filled(|_, _| value) }
        pub fn from_fn(f: impl FnMut(usize, usize) -> Self::Element) -> Self { given_default().filled(f) }
        pub fn from_diagonal_element(value: Self::Element) -> Self { given_default().with_diagonal(|_| value) }

        pub fn from_columns(columns: &[Self::Column]) -> Self {
            assert!(!columns.is_empty(), "At least one column must be given.");
            assert!(columns.len() == columns_of(given_default()), "Invalid number of columns provided to build this matrix.");
            given_default().filled(|r, c| element_at(columns[c], r, 0usize))
        }

        pub fn from_row_slice(data: &[Self::Element]) -> Self {
            assert!(data.len() == given_default().len(), "Matrix init. error: the slice did not contain the right number of elements.");
            given_default().listed(data)
        }

        pub fn from_column_slice(data: &[Self::Element]) -> Self {
            assert!(data.len() >= given_default().len(), "Matrix init. from iterator: iterator not long enough.");
            given_default().filled(|r, c| data[c * rows_of(given_default()) + r])
        }

        pub fn abs(&self) -> Self { self.map(|x| x.abs()) }
        pub fn add_scalar(&self, term: Self::Element) -> Self { self.map(|x| checked(x + term)) }
        pub fn component_mul(&self, other: &Self) -> Self { self.paired(other, |a, b| checked(a * b)) }
        pub fn component_div(&self, other: &Self) -> Self { self.paired(other, |a, b| checked(a / b)) }

        pub fn sum(&self) -> Self::Element { in_turn(self.len(), self.number(0), |sum, i| checked(sum + self.nth_element(i))) }
        pub fn product(&self) -> Self::Element { in_turn(self.len(), self.number(1), |all, i| checked(all * self.nth_element(i))) }
        pub fn mean(&self) -> Self::Element { self.sum() / self.number(self.len()) }
        pub fn min(&self) -> Self::Element { self.best(|a, b| a <= b) }
        pub fn max(&self) -> Self::Element { self.best(|a, b| a >= b) }
        pub fn amin(&self) -> Self::Element { self.abs().min() }
        pub fn amax(&self) -> Self::Element { self.abs().max() }

        pub fn norm_squared(&self) -> Self::Element {
            sum_in_turn(columns_of(self), |c| column_sum(rows_of(self), |r| element_at(self, r, c) * element_at(self, r, c)))
        }

        pub fn norm(&self) -> Self::Element { self.norm_squared().sqrt() }
        pub fn magnitude(&self) -> Self::Element { self.norm() }
        pub fn magnitude_squared(&self) -> Self::Element { self.norm_squared() }
        pub fn normalize(&self) -> Self { *self / self.norm() }
        pub fn metric_distance(&self, other: &Self) -> Self::Element { (*self - *other).map(|x| x * x).sum().sqrt() }
        pub fn cap_magnitude(&self, most: Self::Element) -> Self { if self.norm() > most { *self * (most / self.norm()) } else { *self } }
        pub fn try_normalize(&self, least: Self::Element) -> Option<Self> { (!(self.norm() <= least)).then(|| self.normalize()) }

        pub fn normalize_mut(&mut self) -> Self::Element {
            let norm = self.norm();
            *self = *self / norm;
            norm
        }

        fn number(&self, value: _) -> _ { like(value, element_at(self, 0usize, 0usize)) }
        fn nth_element(&self, i: usize) -> _ { element_at(self, i % rows_of(self), i / rows_of(self)) }
        fn filled(&self, f: _) -> _ { matrix_of(rows_of(self), columns_of(self), f) }
        fn listed(&self, by_rows: _) -> _ { self.filled(|r, c| by_rows[r * columns_of(self) + c]) }
        fn paired(&self, other: &_, f: _) -> _ { self.filled(|r, c| f(element_at(self, r, c), element_at(other, r, c))) }
        fn with_diagonal(&self, f: _) -> _ { self.filled(|r, c| if r == c { f(r) } else { self.number(0) }) }
        fn identity_like(&self) -> _ { self.with_diagonal(|_| self.number(1)) }
        fn resized(&self, len: usize, last: _) -> _ { matrix_of(len, 1usize, |r, _| if r < self.len() { self.nth_element(r) } else { last }) }

        fn best(&self, stays: _) -> _ {
            in_turn(self.len() - 1, self.nth_element(0usize), |best, i| if stays(best, self.nth_element(i + 1)) { best } else { self.nth_element(i + 1) })
        }

        fn towards(&self, end: &_, t: _) -> _ {
            if 1.0 - t == 0.0 { *end * t } else { *end * t + *self * (1.0 - t) }
        }

        fn crossed(&self, other: &_) -> _ {
            let term = |i, j| checked(self.nth_element(i % 3) * other.nth_element(j % 3));
            self.filled(|r, c| checked(term(r + c + 1, r + c + 2) - term(r + c + 2, r + c + 1)))
        }

        fn is_point(&self) -> bool { false }
        fn add(a: _, b: _) -> _ { a.paired(&b, |x, y| checked(x + y)) }
        fn sub(a: _, b: _) -> _ { a.paired(&b, |x, y| checked(x - y)) }
        fn div(a: _, b: _) -> _ { a.map(|x| checked(x / b)) }
        fn neg(a: _) -> _ { a.map(|x| checked(-x)) }

        fn mul(a: _, b: _) -> _ {
            if is_scalar(a) {
                b * a
            } else if is_scalar(b) {
                a.map(|x| checked(x * b))
            } else if b.is_point() {
                Point { coords: a * b.coords }
            } else {
                matrix_of(rows_of(a), columns_of(b), |r, c| sum_in_turn(rows_of(b), |k| checked(element_at(a, r, k) * element_at(b, k, c))))
            }
        }

        fn index(&self, at: _) -> _ {
            let (rows, columns) = self.shape();
            let (r, c) = if !is_scalar(at) { at } else if columns == 1 { (at, 0usize) } else { (at % rows, at / rows) };
            assert!(r < rows && c < columns, "Matrix index out of bounds.");
            &self.columns[c][r]
        }

        fn index_mut(&mut self, at: _) -> _ { self.index(at) }
        fn partial_order(&self, _: &_) -> _ { unsupported("a device cannot order nalgebra's matrices; compare their elements") }
        fn sum_like(items: _, zero: _) -> _ { sum_from(items, zero) }
        fn product_like(items: _, zero: _) -> _ { product_from(items, zero.identity_like()) }
    }

    #[twins(FieldMatrixTwins)]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: FixedMatrix<Element: SimdComplexField>> Matrix for M {
        pub fn scale(&self, by: Self::Element) -> Self { *self * by }
        pub fn unscale(&self, by: Self::Element) -> Self { *self / by }

        pub fn angle(&self, other: &Self) -> Self::Element {
            let (a, b) = (self.norm(), other.norm());
            if a == 0.0 || b == 0.0 { self.number(0) } else { (self.dot(other) / (a * b)).clamp(self.number(-1), self.number(1)).acos() }
        }
    }

    #[twins(DotTwins)]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: FixedMatrix<Element: Scalar + Zero + ClosedAddAssign + ClosedMulAssign>> Matrix for M {
        pub fn dot(&self, other: &Self) -> Self::Element {
            let term = |i| checked(self.nth_element(i) * other.nth_element(i));
            if columns_of(self) == 1 { column_sum(rows_of(self), term) } else { short_sum(rows_of(self), self.len(), term) }
        }
    }

    #[twins(LerpTwins)]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: ColumnVector<Element: Ring + Zero + One>> Matrix for M {
        pub fn lerp(&self, end: &Self, t: Self::Element) -> Self { self.towards(end, t) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Ring> Perp for Vector2<T> {
        pub fn perp(&self, other: &Self) -> T { checked(self.x * other.y - self.y * other.x) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Ring> ColumnCross for Vector3<T> {
        pub fn cross(&self, other: &Self) -> Self { self.crossed(other) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Ring> RowCross for RowVector3<T> {
        pub fn cross(&self, other: &Self) -> Self { self.crossed(other) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar + Zero> Homogeneous2 for Vector2<T> {
        pub fn to_homogeneous(&self) -> Vector3<T> { self.resized(3usize, self.number(0)) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar + Zero> Homogeneous3 for Vector3<T> {
        pub fn to_homogeneous(&self) -> Vector4<T> { self.resized(4usize, self.number(0)) }
    }

    #[twins(ColumnTwins)]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: ColumnVector> Matrix for M {
        pub fn x() -> Self { given_default().axis(0usize) }
        pub fn y() -> Self { given_default().axis(1usize) }
        pub fn z() -> Self { given_default().axis(2usize) }

        fn axis(&self, own: usize) -> _ { self.filled(|r, _| self.number((r == own) as u8)) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar> Vector2 for Vector2<T> {
        pub fn new(x: T, y: T) -> Self { given_default().listed([x, y]) }
        pub fn push(&self, z: T) -> Vector3<T> { self.resized(3usize, z) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar> Vector3 for Vector3<T> {
        pub fn new(x: T, y: T, z: T) -> Self { given_default().listed([x, y, z]) }
        pub fn xy(&self) -> Vector2<T> { self.resized(2usize, ()) }
        pub fn push(&self, w: T) -> Vector4<T> { self.resized(4usize, w) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar> Vector4 for Vector4<T> {
        pub fn new(x: T, y: T, z: T, w: T) -> Self { given_default().listed([x, y, z, w]) }
        pub fn xyz(&self) -> Vector3<T> { self.resized(3usize, ()) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> RowVector2 for RowVector2<T> {
        pub fn new(x: T, y: T) -> Self { given_default().listed([x, y]) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> RowVector3 for RowVector3<T> {
        pub fn new(x: T, y: T, z: T) -> Self { given_default().listed([x, y, z]) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> RowVector4 for RowVector4<T> {
        pub fn new(x: T, y: T, z: T, w: T) -> Self { given_default().listed([x, y, z, w]) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix1 for Matrix1<T> {
        pub fn new(x: T) -> Self { given_default().listed([x]) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix2x3 for Matrix2x3<T> {
        pub fn new(m11: T, m12: T, m13: T, m21: T, m22: T, m23: T) -> Self {
            given_default().listed([m11, m12, m13, m21, m22, m23])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix2x4 for Matrix2x4<T> {
        pub fn new(m11: T, m12: T, m13: T, m14: T, m21: T, m22: T, m23: T, m24: T) -> Self {
            given_default().listed([m11, m12, m13, m14, m21, m22, m23, m24])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix3x2 for Matrix3x2<T> {
        pub fn new(m11: T, m12: T, m21: T, m22: T, m31: T, m32: T) -> Self {
            given_default().listed([m11, m12, m21, m22, m31, m32])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix3x4 for Matrix3x4<T> {
        pub fn new(m11: T, m12: T, m13: T, m14: T, m21: T, m22: T, m23: T, m24: T, m31: T, m32: T, m33: T, m34: T) -> Self {
            given_default().listed([m11, m12, m13, m14, m21, m22, m23, m24, m31, m32, m33, m34])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix4x2 for Matrix4x2<T> {
        pub fn new(m11: T, m12: T, m21: T, m22: T, m31: T, m32: T, m41: T, m42: T) -> Self {
            given_default().listed([m11, m12, m21, m22, m31, m32, m41, m42])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix4x3 for Matrix4x3<T> {
        pub fn new(m11: T, m12: T, m13: T, m21: T, m22: T, m23: T, m31: T, m32: T, m33: T, m41: T, m42: T, m43: T) -> Self {
            given_default().listed([m11, m12, m13, m21, m22, m23, m31, m32, m33, m41, m42, m43])
        }
    }

    #[given(ZeroMatrixOf<Self::Coordinates>)]
    impl<P: FixedPoint> Point for P {
        pub fn origin() -> Self { Point { coords: given_default() } }
        pub fn lerp(&self, end: &Self, t: Self::Element) -> Self { Point { coords: self.coords.towards(&end.coords, t) } }

        fn is_point(&self) -> bool { true }
        fn add(a: _, b: _) -> _ { Point { coords: a.coords + b } }
        fn sub(a: _, b: _) -> _ { if b.is_point() { a.coords - b.coords } else { Point { coords: a.coords - b } } }
        fn mul(a: _, b: _) -> _ { Point { coords: if is_scalar(a) { b.coords * a } else { a.coords * b } } }
        fn div(a: _, b: _) -> _ { Point { coords: a.coords / b } }
        fn neg(a: _) -> _ { Point { coords: -a.coords } }
        fn index(&self, at: usize) -> _ { self.coords.index(at) }
        fn index_mut(&mut self, at: usize) -> _ { self.coords.index(at) }
        fn partial_order(&self, other: &_) -> _ { self.coords.partial_order(other) }
    }

    #[given(ZeroMatrixOf<Vector2<T>>)]
    impl<T: Scalar> Point2 for Point2<T> {
        pub fn new(x: T, y: T) -> Self { Point { coords: given_default().listed([x, y]) } }
        pub fn to_homogeneous(&self) -> Vector3<T> { self.coords.resized(3usize, like(1, self.x)) }
    }

    #[given(ZeroMatrixOf<Vector3<T>>)]
    impl<T: Scalar> Point3 for Point3<T> {
        pub fn new(x: T, y: T, z: T) -> Self { Point { coords: given_default().listed([x, y, z]) } }
        pub fn to_homogeneous(&self) -> Vector4<T> { self.coords.resized(4usize, like(1, self.x)) }
    }

    #[given(ZeroMatrixOf<Vector4<T>>)]
    impl<T: Scalar> Point4 for Point4<T> {
        pub fn new(x: T, y: T, z: T, w: T) -> Self { Point { coords: given_default().listed([x, y, z, w]) } }
    }

    #[from(oxcl_types::nalgebra::nalgebra)]
    impl Nalgebra {
        pub fn distance<T: SimdComplexField, const D: usize>(a: &Point<T, D>, b: &Point<T, D>) -> T::SimdRealField { (*b - *a).norm() }
        pub fn distance_squared<T: SimdComplexField, const D: usize>(a: &Point<T, D>, b: &Point<T, D>) -> T::SimdRealField { (*b - *a).norm_squared() }
        pub fn center<T: SimdComplexField, const D: usize>(a: &Point<T, D>, b: &Point<T, D>) -> Point<T, D> { (*a + b.coords) * like(0.5, a.coords.number(0)) }
    }

    impl free {
        fn matrix_of(rows: usize, columns: usize, f: _) -> _ { Matrix { columns: array_of(columns, |c| array_of(rows, |r| f(r, c))) } }

        // How a dot product adds up one column.
        fn column_sum(rows: usize, term: _) -> _ {
            if rows == 4 {
                checked(term(0usize) + term(2usize) + (term(1usize) + term(3usize)))
            } else if rows == 2 || rows == 3 {
                sum_in_turn(rows, term)
            } else {
                short_sum(rows, rows, term)
            }
        }

        // How it adds up anything else, while columns are short.
        fn short_sum(rows: usize, count: usize, term: _) -> _ {
            if rows >= 8 {
                unsupported("a device has nalgebra's dot product and norm for up to 7 rows; write a loop");
            }
            in_turn(count, like(0, term(0usize)), |sum, i| checked(sum + term(i)))
        }
    }
}
