//! The types of other crates that features add.

use glam::{DVec2, IVec3, UVec2, Vec2, Vec3, Vec3A, Vec4, vec3};
use half::f16;
use oxcl::prelude::*;

use crate::common::devices;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Vertex {
    position: Vec3,
    weight: f16,
    normal: Vec3A,
}

const UP: Vec3 = Vec3::new(0.0, 1.0, 0.5);

cases!(
    fn glam_operators(a: f32, b: f32) -> (Vec3, Vec2, DVec2) {
        let mut v = vec3(a, b, 2.0);
        v += UP * 3.0 - Vec3::X / b;
        v.y = -v.z;
        (v, 2.0 * v.truncate() + a, DVec2::splat(a.into()) / 3.0)
    }

    fn glam_geometry(a: i16, b: u8) -> ([f32; 5], Vec3, Option<Vec3>, Vec4) {
        let (v, w) = (Vec3::new(f32::from(a) / 7.0, f32::from(b), 0.0), Vec3::new(0.1, -2.0, f32::from(b) / 3.0));
        let wide = v.extend(0.3);
        let numbers =
            [v.dot(w), v.length(), v.distance(w), wide.dot(w.extend(7.1)), Vec2::new(v.x, w.z).perp_dot(Vec2::ONE)];
        (numbers, v.cross(w).lerp(w, 0.3), v.try_normalize(), wide.normalize().abs())
    }

    fn glam_integers(a: i32, b: u32) -> (IVec3, UVec2, Vec3) {
        let v = IVec3::new(a, 1, -5).clamp(IVec3::splat(-100), IVec3::splat(100));
        (v * 3 - v.abs(), UVec2::new(b, 7).saturating_sub(UVec2::ONE) / 2, v.as_vec3())
    }

    fn halves_round_as_on_the_host(a: f32, b: u16) -> (f16, f32, bool) {
        (f16::from_f32(a), f16::from_bits(b).to_f32(), f16::from_bits(b).is_nan())
    }
);

#[test]
fn they_keep_their_layout_in_buffers() -> oxcl::Result<()> {
    #[device]
    fn moved(vertex: Vertex, by: Vec3) -> Vertex {
        let weight = f16::from_f32(vertex.weight.to_f32() / 3.0);
        Vertex { position: vertex.position + by, weight, normal: vertex.normal * by.z }
    }

    let vertex = |i| Vertex { position: Vec3::splat(i), weight: f16::from_f32(i), normal: Vec3A::new(i, 1.0, -i) };
    let before: Vec<_> = (0..33).map(|i| vertex(i as f32)).collect();
    let shifts: Vec<_> = (0..33).map(|i| vec3(1.0, 2.0, i as f32)).collect();
    let expected: Vec<_> = before.iter().zip(&shifts).map(|(&vertex, &by)| moved(vertex, by)).collect();
    for device in devices() {
        let mut vertices = before.clone();
        compute!(|i| vertices[i] = moved(vertices[i], shifts[i])).run(&device, ..)?;
        assert_eq!(vertices, expected, "{}", device.name());
    }
    Ok(())
}
