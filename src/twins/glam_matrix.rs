//! glam's square matrices. `glam_dialect(m, 0)` is how the host computes with a column, and `glam_dialect(m, 2)` has a
//! bit for each of the `choices` in `oxcl_types`.

use oxcl_types::glam::{GlamMat2, GlamMat3, GlamMat4, GlamMatrix, Since031};

use crate::probe::SampleOf;

oxcl_macro::library! {
    #[given(SampleOf<Self>)]
    impl<M: GlamMatrix> GlamMatrix for M {
        pub fn from_cols_array(elements: &Self::Elements) -> Self {
            given_default().filled(|row, column| elements[column * field_count(given_default()) + row])
        }

        pub fn from_cols_array_2d(columns: &Self::Columns) -> Self { given_default().filled(|row, column| columns[column][row]) }
        pub fn from_diagonal(diagonal: Self::Diagonal) -> Self { given_default().scaling(diagonal) }
        pub fn to_cols_array_2d(&self) -> Self::Columns { array_of(field_count(self), |c| field_at(self, c).to_array()) }

        pub fn to_cols_array(&self) -> Self::Elements {
            let (size, columns) = (field_count(self), self.to_cols_array_2d());
            array_of(size * size, |i| columns[i / size][i % size])
        }

        pub fn col(&self, index: usize) -> Self::Column { self.chosen(index, |column| field_at(self, column)) }
        pub fn row(&self, index: usize) -> Self::Column { self.transpose().col(index) }
        pub fn transpose(&self) -> Self { self.filled(|row, column| self.at(column, row)) }
        pub fn abs(&self) -> Self { with_fields(self, |c| field_at(self, c).abs()) }
        pub fn is_nan(&self) -> bool { in_turn(field_count(self), false, |any, c| any | field_at(self, c).is_nan()) }
        pub fn is_finite(&self) -> bool { in_turn(field_count(self), true, |all, c| all & field_at(self, c).is_finite()) }
        pub fn mul_scalar(&self, by: Self::Lane) -> Self { *self * by }
        pub fn div_scalar(&self, by: Self::Lane) -> Self { *self / by }

        pub fn col_mut(&mut self, index: usize) -> &mut Self::Column {
            let size = field_count(self);
            assert!(index < size, "index out of bounds");
            if index == 0 {
                &mut self.x_axis
            } else if size == 2 || index == 1 {
                &mut self.y_axis
            } else if size == 3 || index == 2 {
                &mut self.z_axis
            } else {
                &mut self.w_axis
            }
        }

        pub fn determinant(&self) -> Self::Lane {
            let (size, own) = (field_count(self), dialect(glam_dialect(self, 0)));
            if size == 2 {
                self.minor(0usize, 1usize, 0usize, 1usize)
            } else if size == 4 {
                own.dot(self.x_axis, vector_of(4usize, |row| self.cofactor(row, 0usize)))
            } else if glam_dialect(self, 2) & 1 == 1 {
                own.dot(self.z_axis, own.cross(self.x_axis, self.y_axis))
            } else {
                own.dot(self.x_axis, own.cross(self.y_axis, self.z_axis))
            }
        }

        pub fn inverse(&self) -> Self {
            let (size, own) = (field_count(self), dialect(glam_dialect(self, 0)));
            let adjugate = if size == 2 {
                self.filled(|row, column| if row == column { self.at(1 - row, 1 - column) } else { -self.at(row, column) })
            } else if size == 3 {
                with_fields(self, |c| own.cross(field_at(self, (c + 1) % 3), field_at(self, (c + 2) % 3))).transpose()
            } else {
                self.filled(|row, column| self.cofactor(column, row))
            };
            adjugate * self.determinant().recip()
        }

        fn at(&self, row: usize, column: usize) -> _ { lane(field_at(self, column), row) }

        // The matrix of this type with `f(row, column)` in each place.
        fn filled(&self, f: _) -> _ {
            with_fields(self, |column| vector_of(field_count(self), |row| like(f(row, column), self.x_axis.x)))
        }

        fn chosen(&self, index: usize, f: _) -> _ {
            assert!(index < field_count(self), "index out of bounds");
            in_turn(field_count(self), f(0usize), |so_far, at| if at == index { f(at) } else { so_far })
        }

        // The identity, with `f(row, column)` in its first `size` rows and columns.
        fn embedding(&self, size: usize, f: _) -> _ {
            self.filled(|row, column| if row < size && column < size { f(row, column) } else { (row == column) as u8 })
        }

        fn scaling(&self, by: _) -> _ { self.embedding(lanes(by), |row, column| if row == column { lane(by, row) } else { 0u8 }) }

        fn moved(&self, by: _) -> _ {
            self.filled(|row, column| if column == lanes(by) && row < column { lane(by, row) } else { self.at(row, column) })
        }

        fn stretched(&self, by: _) -> _ {
            with_fields(self, |c| if c < lanes(by) { field_at(self, c) * lane(by, c) } else { field_at(self, c) })
        }

        // The rotation that takes the axis `from` towards the axis `to`.
        fn turning(&self, from: usize, to: usize, angle: _) -> _ {
            let (sine, cosine) = angle.sin_cos();
            self.filled(|row, column| {
                if row == column {
                    if row == from || row == to { cosine } else { like(1, sine) }
                } else if row == to && column == from {
                    sine
                } else if row == from && column == to {
                    -sine
                } else {
                    like(0, sine)
                }
            })
        }

        fn turning_about(&self, axis: _, angle: _) -> _ {
            let (sine, cosine) = angle.sin_cos();
            self.embedding(3usize, |row, column| {
                let along = lane(axis, row) * lane(axis, column) * (1.0 - cosine);
                if row == column { along + cosine } else { skewed(along, row, column, |third| lane(axis, third) * sine) }
            })
        }

        fn turning_by(&self, q: _) -> _ {
            let twice = |a, b| field_at(q, a) * (field_at(q, b) + field_at(q, b));
            self.embedding(3usize, |row, column| {
                if row == column {
                    1.0 - (twice((row + 1) % 3, (row + 1) % 3) + twice((row + 2) % 3, (row + 2) % 3))
                } else {
                    skewed(twice(min(row, column), max(row, column)), row, column, |third| twice(3usize, third))
                }
            })
        }

        // That of the rows `i` and `j` of the columns `a` and `b`.
        fn minor(&self, i: usize, j: usize, a: usize, b: usize) -> _ { self.at(i, a) * self.at(j, b) - self.at(j, a) * self.at(i, b) }

        fn cofactor(&self, row: usize, column: usize) -> _ {
            let ((i, j, k), (a, b, c)) = (three_others(row), three_others(column));
            let minor = self.at(i, a) * self.minor(j, k, b, c) - self.at(j, a) * self.minor(i, k, b, c) + self.at(k, a) * self.minor(i, j, b, c);
            if (row + column) % 2 == 0 { minor } else { -minor }
        }

        // The sum of the first columns, each times its lane of `v`.
        fn applied(&self, v: _) -> _ { sum_in_turn(lanes(v), |c| field_at(self, c) * lane(v, c)) }

        fn add(a: _, b: _) -> _ { with_fields(a, |c| field_at(a, c) + field_at(b, c)) }
        fn sub(a: _, b: _) -> _ { with_fields(a, |c| field_at(a, c) - field_at(b, c)) }
        fn neg(a: _) -> _ { with_fields(a, |c| -field_at(a, c)) }

        fn mul(a: _, b: _) -> _ {
            if is_scalar(a) {
                b * a
            } else if is_scalar(b) {
                with_fields(a, |c| field_at(a, c) * b)
            } else if is_vector(b) {
                a.applied(b)
            } else {
                with_fields(a, |c| a.applied(field_at(b, c)))
            }
        }

        // Releases differ on which way round a number is divided by a matrix.
        fn div(a: _, b: _) -> _ {
            if is_scalar(a) { unsupported("a device cannot divide a number by one of glam's matrices; divide by each column") }
            with_fields(a, |c| field_at(a, c) / b)
        }

        fn sum_like(items: _, zero: _) -> _ { sum_from(items, zero) }
        fn product_like(items: _, zero: _) -> _ { product_from(items, zero.embedding(0usize, |_, _| 0u8)) }
    }

    #[twins(GlamInverseTwins)]
    #[given(SampleOf<Self>)]
    impl<M: GlamMatrix<Column: Since031>> GlamMatrix for M {
        pub fn try_inverse(&self) -> Option<Self> {
            let inverse = self.inverse();
            if glam_dialect(self, 2) & 2 == 2 { inverse.is_finite() } else { self.determinant() != 0.0 }.then_some(inverse)
        }

        pub fn inverse_or_zero(&self) -> Self { self.try_inverse().unwrap_or(given_default()) }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMat2> GlamMat2 for M {
        pub fn from_cols(x: Self::Column, y: Self::Column) -> Self { with_fields(given_default(), |c| [x, y][c]) }
        pub fn from_mat3(m: Self::Mat3) -> Self { given_default().filled(|row, column| m.at(row, column)) }
        pub fn from_angle(angle: Self::Lane) -> Self { given_default().turning(0usize, 1usize, angle) }
        pub fn from_scale_angle(scale: Self::Vec2, angle: Self::Lane) -> Self { given_default().turning(0usize, 1usize, angle).stretched(scale) }
        pub fn mul_vec2(&self, v: Self::Vec2) -> Self::Vec2 { self.applied(v) }
        pub fn mul_mat2(&self, other: &Self) -> Self { *self * *other }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMat3> GlamMat3 for M {
        pub fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column) -> Self { with_fields(given_default(), |c| [x, y, z][c]) }
        pub fn from_mat2(m: Self::Mat2) -> Self { given_default().embedding(2usize, |row, column| m.at(row, column)) }
        pub fn from_mat4(m: Self::Mat4) -> Self { given_default().filled(|row, column| m.at(row, column)) }
        pub fn from_quat(rotation: Self::Quat) -> Self { given_default().turning_by(rotation) }
        pub fn from_axis_angle(axis: Self::Vec3, angle: Self::Lane) -> Self { given_default().turning_about(axis, angle) }
        pub fn from_rotation_x(angle: Self::Lane) -> Self { given_default().turning(1usize, 2usize, angle) }
        pub fn from_rotation_y(angle: Self::Lane) -> Self { given_default().turning(2usize, 0usize, angle) }
        pub fn from_rotation_z(angle: Self::Lane) -> Self { given_default().turning(0usize, 1usize, angle) }
        pub fn from_angle(angle: Self::Lane) -> Self { given_default().turning(0usize, 1usize, angle) }
        pub fn from_scale(scale: Self::Vec2) -> Self { given_default().scaling(scale) }
        pub fn from_translation(by: Self::Vec2) -> Self { given_default().embedding(0usize, |_, _| 0u8).moved(by) }
        pub fn transform_point2(&self, v: Self::Vec2) -> Self::Vec2 { shortened(self.applied(v) + self.z_axis) }
        pub fn transform_vector2(&self, v: Self::Vec2) -> Self::Vec2 { shortened(self.applied(v)) }
        pub fn mul_vec3(&self, v: Self::Vec3) -> Self::Vec3 { self.applied(v) }
        pub fn mul_mat3(&self, other: &Self) -> Self { *self * *other }
    }

    #[given(SampleOf<Self>)]
    impl<M: GlamMat4> GlamMat4 for M {
        pub fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column, w: Self::Column) -> Self {
            with_fields(given_default(), |c| [x, y, z, w][c])
        }

        pub fn from_mat3(m: Self::Mat3) -> Self { given_default().embedding(3usize, |row, column| m.at(row, column)) }
        pub fn from_quat(rotation: Self::Quat) -> Self { given_default().turning_by(rotation) }
        pub fn from_axis_angle(axis: Self::Vec3, angle: Self::Lane) -> Self { given_default().turning_about(axis, angle) }
        pub fn from_rotation_x(angle: Self::Lane) -> Self { given_default().turning(1usize, 2usize, angle) }
        pub fn from_rotation_y(angle: Self::Lane) -> Self { given_default().turning(2usize, 0usize, angle) }
        pub fn from_rotation_z(angle: Self::Lane) -> Self { given_default().turning(0usize, 1usize, angle) }
        pub fn from_scale(scale: Self::Vec3) -> Self { given_default().scaling(scale) }
        pub fn from_translation(by: Self::Vec3) -> Self { given_default().embedding(0usize, |_, _| 0u8).moved(by) }
        pub fn from_rotation_translation(rotation: Self::Quat, by: Self::Vec3) -> Self { given_default().turning_by(rotation).moved(by) }

        pub fn from_scale_rotation_translation(scale: Self::Vec3, rotation: Self::Quat, by: Self::Vec3) -> Self {
            given_default().turning_by(rotation).stretched(scale).moved(by)
        }

        pub fn transform_point3(&self, v: Self::Vec3) -> Self::Vec3 { shortened(self.applied(v) + self.w_axis) }
        pub fn transform_vector3(&self, v: Self::Vec3) -> Self::Vec3 { shortened(self.applied(v)) }

        pub fn project_point3(&self, v: Self::Vec3) -> Self::Vec3 {
            let moved = self.applied(v) + self.w_axis;
            shortened(moved) / moved.w
        }

        pub fn mul_vec4(&self, v: Self::Vec4) -> Self::Vec4 { self.applied(v) }
        pub fn mul_mat4(&self, other: &Self) -> Self { *self * *other }
    }

    impl free {
        fn shortened(v: _) -> _ { vector_of(lanes(v) - 1, |i| lane(v, i)) }

        // An element of a rotation off its diagonal, from its symmetric part and the other, which the third axis gives.
        fn skewed(symmetric: _, row: usize, column: usize, skew: _) -> _ {
            let other = skew(3 - row - column);
            if row == (column + 1) % 3 { symmetric + other } else { symmetric - other }
        }
    }
}
