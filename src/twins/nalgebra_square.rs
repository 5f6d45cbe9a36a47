//! nalgebra's square matrices.

use oxcl_types::nalgebra::SquareMatrix;
use oxcl_types::nalgebra::nalgebra::{ComplexField, RealField, Scalar};
use oxcl_types::nalgebra::nalgebra::{Matrix2, Matrix3, Matrix4, Point2, Point3, Vector2, Vector3};

use super::nalgebra::ZeroMatrixOf;

oxcl_macro::library! {
    #[twins(SquareMatrixTwins)]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: SquareMatrix<Element: Scalar>> Matrix for M {
        pub fn from_diagonal(diagonal: &Self::Column) -> Self { given_default().with_diagonal(|i| diagonal.nth_element(i)) }
        pub fn diagonal(&self) -> Self::Column { matrix_of(rows_of(self), 1usize, |i, _| element_at(self, i, i)) }
        pub fn trace(&self) -> Self::Element { self.diagonal().sum() }
    }

    #[twins(InvertibleMatrixTwins)]
    #[inherent]
    #[given(ZeroMatrixOf<Self>)]
    impl<M: SquareMatrix<Element: ComplexField>> Matrix for M {
        pub fn determinant(&self) -> Self::Element {
            let (size, at) = (rows_of(self), |r, c| element_at(self, r, c));
            if size == 1 {
                at(0usize, 0usize)
            } else if size == 2 {
                self.minor(0usize, 1usize, 0usize, 1usize)
            } else if size == 3 {
                sum_in_turn(3usize, |c| at(0usize, c) * self.cofactor_of_three(0usize, c))
            } else {
                self.eliminated()
            }
        }

        pub fn try_inverse(self) -> Option<Self> {
            let size = rows_of(self);
            if size > 4 {
                unsupported("a device inverts nalgebra's matrices of up to four rows");
            }
            let adjugate = self.filled(|r, c| {
                if size == 1 {
                    self.number(1)
                } else if size == 2 {
                    if r == c { element_at(self, 1 - r, 1 - c) } else { -element_at(self, r, c) }
                } else if size == 3 {
                    self.cofactor_of_three(c, r)
                } else {
                    self.cofactor_of_four(c, r)
                }
            });
            if size < 4 {
                let determinant = self.determinant();
                return (determinant != 0.0).then(|| adjugate / determinant);
            }
            let determinant = sum_in_turn(4usize, |i| element_at(self, i, 0usize) * element_at(adjugate, 0usize, i));
            (determinant != 0.0).then(|| adjugate * determinant.recip())
        }

        // That of the rows `i` and `j` of the columns `a` and `b`.
        fn minor(&self, i: usize, j: usize, a: usize, b: usize) -> _ {
            element_at(self, i, a) * element_at(self, j, b) - element_at(self, j, a) * element_at(self, i, b)
        }

        // One of them is negated and not turned round, which shows in the sign of a zero.
        fn cofactor_of_three(&self, r: usize, c: usize) -> _ {
            if r == 0 && c == 1 { -self.minor(1usize, 2usize, 0usize, 2usize) } else { self.minor((r + 1) % 3, (r + 2) % 3, (c + 1) % 3, (c + 2) % 3) }
        }

        fn cofactor_of_four(&self, row: usize, column: usize) -> _ {
            let ((i, j, k), (a, b, c)) = (three_others(row), three_others(column));
            let terms = |is_negative, first, second, third| {
                let lead = if is_negative == ((row + column) % 2 == 0) { -element_at(self, i, first) } else { element_at(self, i, first) };
                (lead * element_at(self, j, second) * element_at(self, k, third), lead * element_at(self, k, second) * element_at(self, j, third))
            };
            let (x, y, z) = (terms(false, a, b, c), terms(true, b, a, c), terms(false, c, a, b));
            x.0 - x.1 + y.0 - y.1 + z.0 - z.1
        }

        // The determinant by Gaussian elimination, with the largest pivot of each column.
        fn eliminated(&self) -> _ {
            let (size, mut columns, mut sign) = (rows_of(self), self.columns, self.number(1));
            for step in 0..size {
                let mut pivot = step;
                for r in step + 1..size {
                    if columns[step][r].abs() > columns[step][pivot].abs() {
                        pivot = r;
                    }
                }
                if columns[step][pivot] == 0.0 {
                    continue;
                }
                if pivot != step {
                    sign = -sign;
                    for c in step..size {
                        columns[c].swap(step, pivot);
                    }
                }
                let scale = columns[step][step].recip();
                for r in step + 1..size {
                    for c in step + 1..size {
                        columns[c][r] -= columns[c][step] * (columns[step][r] * scale);
                    }
                }
            }
            in_turn(size, self.number(1), |product, i| product * columns[i][i]) * sign
        }

        // The matrix without its last row and column, applied to `v`.
        fn turned(&self, v: _) -> _ { matrix_of(v.len(), v.len(), |r, c| element_at(self, r, c)) * v }
        fn weight(&self, v: _) -> _ { in_turn(v.len(), self.number(0), |sum, i| sum + element_at(self, v.len(), i) * v.nth_element(i)) }

        fn moved_vector(&self, v: _) -> _ {
            let weight = self.weight(v);
            self.turned(if weight == 0.0 { v } else { v / weight })
        }

        fn moved_point(&self, v: _) -> _ {
            let (last, moved) = (v.len(), self.turned(v) + v.filled(|r, _| element_at(self, r, v.len())));
            let weight = self.weight(v) + element_at(self, last, last);
            Point { coords: if weight == 0.0 { moved } else { moved / weight } }
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T> Matrix2 for Matrix2<T> {
        pub fn new(m11: T, m12: T, m21: T, m22: T) -> Self { given_default().listed([m11, m12, m21, m22]) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar> Matrix3 for Matrix3<T> {
        pub fn new(m11: T, m12: T, m13: T, m21: T, m22: T, m23: T, m31: T, m32: T, m33: T) -> Self {
            given_default().listed([m11, m12, m13, m21, m22, m23, m31, m32, m33])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: RealField> Transform2 for Matrix3<T> {
        pub fn transform_vector(&self, v: &Vector2<T>) -> Vector2<T> { self.moved_vector(*v) }
        pub fn transform_point(&self, p: &Point2<T>) -> Point2<T> { self.moved_point(p.coords) }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: Scalar> Matrix4 for Matrix4<T> {
        pub fn new(
            m11: T, m12: T, m13: T, m14: T, m21: T, m22: T, m23: T, m24: T,
            m31: T, m32: T, m33: T, m34: T, m41: T, m42: T, m43: T, m44: T,
        ) -> Self {
            given_default().listed([m11, m12, m13, m14, m21, m22, m23, m24, m31, m32, m33, m34, m41, m42, m43, m44])
        }
    }

    #[given(ZeroMatrixOf<Self>)]
    impl<T: RealField> Transform3 for Matrix4<T> {
        pub fn transform_vector(&self, v: &Vector3<T>) -> Vector3<T> { self.moved_vector(*v) }
        pub fn transform_point(&self, p: &Point3<T>) -> Point3<T> { self.moved_point(p.coords) }
    }
}
