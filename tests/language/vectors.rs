//! The vector types give the same bits on the host and on a device.

use oxcl::prelude::*;

const UP: Float3 = Float3::new(0.0, 1.0, 0.0);
const CORNERS: [Int2; 3] = [Int2::ZERO, Int2::X, Int2::new(-4, 9)];

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Particle {
    position: Float3,
    alive: bool,
    colour: UChar4,
}

#[device]
trait Brightness {
    fn brightness(self) -> f32;
}

#[device]
impl Brightness for Float3 {
    fn brightness(self) -> f32 {
        self.dot(Float3::new(0.2, 0.7, 0.1))
    }
}

cases!(
    fn float_operators(a: f32, b: f32) -> ([Float4; 6], bool) {
        let (v, mut w) = (Float4::new(a, b, 0.1, -3.0), Float4 { w: a, ..Float4::splat(b) });
        let before = w;
        w *= 0.3;
        w += v;
        ([v * before + v, 2.0 / v - 1.0, -v % 2.0, &v - &before, w, [v, w].iter().sum()], v == before)
    }

    fn geometry(a: f32, b: f32) -> ([f32; 5], [Float3; 5], Float4) {
        let (v, w) = (Float3::new(a, 0.3, b), Float3::new(1.7, b, -0.9));
        let numbers = [v.dot(w), v.length(), v.distance(w), v.length_squared(), v.brightness()];
        (
            numbers,
            [v.cross(w), v.normalize(), (v * UP.x).normalize_or_zero(), v.lerp(w, 0.3), v.reflect(UP)],
            v.extend(1.0).cross(Float4::Y),
        )
    }

    fn lane_by_lane(a: f64, b: f64) -> ([Double2; 11], [f64; 4], [bool; 2]) {
        let (v, w) = (Double2::new(a, b), Double2::new(-0.7, 3.0));
        let all = [
            v.abs(),
            v.signum(),
            v.floor(),
            v.ceil(),
            v.round(),
            v.fract(),
            v.sqrt(),
            v.recip(),
            v.min(w),
            v.clamp(w, w + 2.0),
            v.mul_add(w, v),
        ];
        (
            all,
            [v.element_sum(), v.element_product(), v.min_element() + 0.0, v.max_element() + 0.0],
            [v.is_nan(), v.is_finite()],
        )
    }

    fn integer_operators_panic_as_lanes_do(a: i32, b: i32) -> (Int4, Int3, i32) {
        let (v, w) = (Int4::new(1, a, b, -7), Int3::new(a, 2, 3));
        (-(v + 1) / Int4::splat(b) << 1, (w % 5 ^ !w) >> Int3::new(0, b, 2), w.abs().dot(Int3::ONE))
    }

    fn bytes_are_not_promoted(a: u8, b: u8) -> [UChar4; 5] {
        let (v, w) = (UChar4::new(a, b, 200, 0), UChar4::splat(b));
        [v.wrapping_add(w) / 2, v.saturating_add(w), v.saturating_sub(w), v.wrapping_mul(w) >> 1, v.max(w) << 3 | 1]
    }

    fn conversions(a: f32, b: i64) -> (UChar4, Float2, Short3, [f32; 4], Long2, UInt2) {
        let (v, wide) = (Float4::from([a, -a, 0.5, 300.0]), Long2::from_array([b, 3]));
        (
            v.cast::<u8>(),
            wide.cast::<f32>(),
            wide.extend(-1).cast::<i16>(),
            v.into(),
            wide.signum(),
            v.truncate().truncate().map(|lane| lane.abs() as u32),
        )
    }

    fn lanes_are_places(a: f32, b: usize) -> (Float4, [Particle; 2], f32) {
        let (mut v, mut particles) = (Float4::ONE, [Particle::default(); 2]);
        v[b] = a;
        *(if a > 1.0 { &mut v.x } else { &mut v.w }) += 2.0;
        std::mem::swap(&mut v.y, &mut particles[b % 2].position.z);
        let Particle { colour: UChar4 { y: green, .. }, position, .. } = &mut particles[1];
        *green = 9;
        position.x -= v[3 - b];
        let Float4 { x, w, .. } = v;
        (v, particles, x * w)
    }

    fn constants_and_patterns(a: usize, b: i32) -> (Int2, u8) {
        let corner = CORNERS[a % 3];
        (
            corner,
            match corner.min(Int2::splat(b)) {
                Int2::ZERO => 0,
                Int2 { x: ..0, .. } => 1,
                _ => 2,
            },
        )
    }

    fn shown_in_messages(a: u8, b: f32) -> u8 {
        assert!(a > 1, "{:?} and {:?}", UChar2::splat(a), UP * b);
        a
    }
);
