//! nalgebra's vectors, matrices and points of a fixed size. A device has them for plain numbers only.

pub use ::nalgebra;
use nalgebra::{Point, SMatrix, SVector, Scalar};

use crate::adt::library_struct;
use crate::layout::{Definition, Field, Layout};
use crate::vector::Lane;
use crate::{Adt, DeviceType};

/// A vector or a matrix, which is the array of its columns.
pub const MATRIX: &Definition = library_struct!("Matrix", ["columns"]);

/// A vector or a matrix. Twins are declared on it.
pub trait FixedMatrix: Sized {
    /// How many rows and columns it has.
    const SHAPE: (usize, usize);
    /// The type of its elements.
    type Element;
    /// The vector that is one of its columns.
    type Column;
    /// What `transpose` gives.
    type Transposed;
    /// The matrix of the same shape that holds `U`.
    type Of<U>: FixedMatrix;
}

impl<T, const R: usize, const C: usize> FixedMatrix for SMatrix<T, R, C> {
    const SHAPE: (usize, usize) = (R, C);
    type Element = T;
    type Column = SVector<T, R>;
    type Transposed = SMatrix<T, C, R>;
    type Of<U> = SMatrix<U, R, C>;
}

/// A matrix with as many rows as columns.
pub trait SquareMatrix: FixedMatrix {}

impl<T, const N: usize> SquareMatrix for SMatrix<T, N, N> {}

/// A matrix of one column.
pub trait ColumnVector: FixedMatrix {}

impl<T, const N: usize> ColumnVector for SVector<T, N> {}

/// A point.
pub trait FixedPoint: Sized {
    /// The type of its coordinates.
    type Element;
    /// The vector of them.
    type Coordinates: FixedMatrix;
}

impl<T: Scalar, const D: usize> FixedPoint for Point<T, D> {
    type Element = T;
    type Coordinates = SVector<T, D>;
}

impl<T: Lane, const R: usize, const C: usize> Adt for SMatrix<T, R, C> {
    const DEFINITION: &'static Definition = MATRIX;

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: it is `repr(C)`, and its only field with bytes is a transparent wrapper of that array.
unsafe impl<T: Lane, const R: usize, const C: usize> DeviceType for SMatrix<T, R, C> {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        Layout::of_struct::<Self>(vec![Field { offset: 0, layout: <[[T; R]; C]>::layout() }])
    }

    fn sample() -> Self {
        Self::from_array_storage(nalgebra::ArrayStorage(DeviceType::sample()))
    }
}

impl<T: Lane + Scalar, const D: usize> Adt for Point<T, D> {
    const DEFINITION: &'static Definition = library_struct!("Point", ["coords"]);

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: it is `repr(C)`, with one field.
unsafe impl<T: Lane + Scalar, const D: usize> DeviceType for Point<T, D> {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        Layout::of_struct::<Self>(vec![Field { offset: 0, layout: SVector::<T, D>::layout() }])
    }

    fn sample() -> Self {
        Self { coords: DeviceType::sample() }
    }
}
