//! glam's quaternions. `glam_dialect` is as for matrices, and its part 1 is that of the vectors that they turn.

use oxcl_types::glam::GlamQuat;

use crate::probe::SampleOf;

oxcl_macro::library! {
    #[inherent]
    #[given(SampleOf<Self>)]
    impl<Q: GlamQuat> GlamQuat for Q {
        pub fn from_xyzw(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self { given_default().holding(vector(x, y, z, w)) }
        pub fn from_array(array: [Self::Lane; 4]) -> Self { with_fields(given_default(), |i| array[i]) }
        pub fn from_vec4(v: Self::Vec4) -> Self { given_default().holding(v) }
        pub fn from_axis_angle(axis: Self::Vec3, angle: Self::Lane) -> Self { given_default().about(axis, angle) }
        pub fn from_rotation_x(angle: Self::Lane) -> Self { given_default().about_own(0usize, angle) }
        pub fn from_rotation_y(angle: Self::Lane) -> Self { given_default().about_own(1usize, angle) }
        pub fn from_rotation_z(angle: Self::Lane) -> Self { given_default().about_own(2usize, angle) }
        pub fn from_mat3(m: &Self::Mat3) -> Self { given_default().turning_as(m) }
        pub fn from_mat4(m: &Self::Mat4) -> Self { given_default().turning_as(m) }

        pub fn from_scaled_axis(v: Self::Vec3) -> Self {
            let angle = v.length();
            if angle == 0.0 { given_default().identity() } else { given_default().about(v / angle, angle) }
        }

        pub fn to_array(&self) -> [Self::Lane; 4] { self.lanes().to_array() }
        pub fn xyz(self) -> Self::Vec3 { vector(self.x, self.y, self.z) }
        pub fn conjugate(self) -> Self { self.holding(vector(-self.x, -self.y, -self.z, self.w)) }
        pub fn inverse(self) -> Self { self.conjugate() }
        pub fn dot(self, other: Self) -> Self::Lane { dialect(glam_dialect(self, 0)).dot(self.lanes(), other.lanes()) }
        pub fn length_squared(self) -> Self::Lane { self.dot(self) }
        pub fn length(self) -> Self::Lane { self.dot(self).sqrt() }
        pub fn length_recip(self) -> Self::Lane { self.length().recip() }
        pub fn normalize(self) -> Self { self.holding(dialect(glam_dialect(self, 0)).normalize(self.lanes())) }
        pub fn is_normalized(self) -> bool { (self.dot(self) - 1.0).abs() <= 2e-4 }
        pub fn is_finite(self) -> bool { self.lanes().is_finite() }
        pub fn is_nan(self) -> bool { self.lanes().is_nan() }

        pub fn to_axis_angle(self) -> (Self::Vec3, Self::Lane) {
            let (size, zero) = (self.xyz().length(), like(0, self.x));
            if size >= 1e-8 { (self.xyz() / size, 2.0 * size.atan2(self.w)) } else { (vector(zero + 1.0, zero, zero), zero) }
        }

        pub fn lerp(self, end: Self, t: Self::Lane) -> Self {
            let cosine = self.dot(end);
            let is_opposite = if glam_dialect(self, 2) & 2 == 2 { cosine.is_sign_negative() } else { !(cosine >= 0.0) };
            (self * (1.0 - t) + if is_opposite { -end } else { end } * t).normalize()
        }

        pub fn mul_vec3(self, v: Self::Vec3) -> Self::Vec3 {
            let (space, axis) = (dialect(glam_dialect(self, 1)), self.xyz());
            v * (self.w * self.w - space.dot(axis, axis)) + axis * (space.dot(v, axis) * 2.0) + space.cross(axis, v) * (self.w * 2.0)
        }

        pub fn mul_quat(self, q: Self) -> Self {
            let (first, second) = (self.w * q.lanes(), self.x * vector(q.w, -q.z, q.y, -q.x));
            let (third, fourth) = (self.y * vector(q.z, q.w, -q.x, -q.y), self.z * vector(-q.y, q.x, q.w, -q.z));
            self.holding(if glam_dialect(self, 2) & 1 == 1 { first + second + (third + fourth) } else { first + second + third + fourth })
        }

        fn lanes(&self) -> _ { vector(self.x, self.y, self.z, self.w) }
        fn holding(&self, v: _) -> _ { with_fields(self, |i| lane(v, i)) }
        fn identity(&self) -> _ { with_fields(self, |i| like((i == 3) as u8, self.x)) }

        fn about(&self, axis: _, angle: _) -> _ {
            let (sine, cosine) = (angle * 0.5).sin_cos();
            with_fields(self, |i| if i < 3 { lane(axis, i) * sine } else { cosine })
        }

        fn about_own(&self, axis: usize, angle: _) -> _ {
            let (sine, cosine) = (angle * 0.5).sin_cos();
            with_fields(self, |i| if i == 3 { cosine } else if i == axis { sine } else { like(0, sine) })
        }

        // Each case gives four times the products of the largest lane with all of them, and four times its square.
        fn turning_as(&self, m: &_) -> _ {
            let (x, y, z) = (m.x_axis, m.y_axis, m.z_axis);
            let (products, square) = if z.z <= 0.0 {
                let (rest, lead) = (1.0 - z.z, y.y - x.x);
                if lead <= 0.0 {
                    (vector(rest - lead, x.y + y.x, x.z + z.x, y.z - z.y), rest - lead)
                } else {
                    (vector(x.y + y.x, rest + lead, y.z + z.y, z.x - x.z), rest + lead)
                }
            } else {
                let (rest, lead) = (1.0 + z.z, y.y + x.x);
                if lead <= 0.0 {
                    (vector(x.z + z.x, y.z + z.y, rest - lead, x.y - y.x), rest - lead)
                } else {
                    (vector(y.z - z.y, z.x - x.z, x.y - y.x, rest + lead), rest + lead)
                }
            };
            self.holding(products * (0.5 / square.sqrt()))
        }

        fn add(a: _, b: _) -> _ { a.holding(a.lanes() + b.lanes()) }
        fn sub(a: _, b: _) -> _ { a.holding(a.lanes() - b.lanes()) }
        fn div(a: _, b: _) -> _ { a.holding(a.lanes() / b) }
        fn neg(a: _) -> _ { a * -1.0 }
        fn mul(a: _, b: _) -> _ { if is_scalar(b) { a.holding(a.lanes() * b) } else if is_vector(b) { a.mul_vec3(b) } else { a.mul_quat(b) } }
        fn sum_like(items: _, zero: _) -> _ { sum_from(items, zero) }
        fn product_like(items: _, zero: _) -> _ { product_from(items, zero.identity()) }
    }
}
