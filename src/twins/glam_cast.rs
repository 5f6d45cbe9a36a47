//! The conversions between glam's vectors. No vector has the one to its own lanes, and they take `self` since 0.31.

use oxcl_types::glam::{Before031, Glam, Since031};

/// A type of lane other than `T`.
pub trait Unlike<T> {}

macro_rules! unlike {
    ($($lane:ty: $($other:ty)*;)*) => { $($(impl Unlike<$other> for $lane {})*)* };
}

unlike! { f32: f64 i32 u32; f64: f32 i32 u32; i32: f32 f64 u32; u32: f32 f64 i32; }

oxcl_macro::library! {
    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L: Unlike<f32>> AsVec2 for V where V: Since031 {
        pub fn as_vec2(self) -> Self::OfF32 { self.converted(0f32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L: Unlike<f64>> AsDVec2 for V where V: Since031 {
        pub fn as_dvec2(self) -> Self::OfF64 { self.converted(0f64) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L: Unlike<i32>> AsIVec2 for V where V: Since031 {
        pub fn as_ivec2(self) -> Self::OfI32 { self.converted(0i32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 2]>, L: Unlike<u32>> AsUVec2 for V where V: Since031 {
        pub fn as_uvec2(self) -> Self::OfU32 { self.converted(0u32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L: Unlike<f32>> AsVec3 for V where V: Since031 {
        pub fn as_vec3(self) -> Self::OfF32 { self.converted(0f32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L: Unlike<f64>> AsDVec3 for V where V: Since031 {
        pub fn as_dvec3(self) -> Self::OfF64 { self.converted(0f64) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L: Unlike<i32>> AsIVec3 for V where V: Since031 {
        pub fn as_ivec3(self) -> Self::OfI32 { self.converted(0i32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 3]>, L: Unlike<u32>> AsUVec3 for V where V: Since031 {
        pub fn as_uvec3(self) -> Self::OfU32 { self.converted(0u32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L: Unlike<f32>> AsVec4 for V where V: Since031 {
        pub fn as_vec4(self) -> Self::OfF32 { self.converted(0f32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L: Unlike<f64>> AsDVec4 for V where V: Since031 {
        pub fn as_dvec4(self) -> Self::OfF64 { self.converted(0f64) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L: Unlike<i32>> AsIVec4 for V where V: Since031 {
        pub fn as_ivec4(self) -> Self::OfI32 { self.converted(0i32) }
    }

    #[inherent]
    #[borrowed(V: Before031)]
    impl<V: Glam<Lane = L, Array = [L; 4]>, L: Unlike<u32>> AsUVec4 for V where V: Since031 {
        pub fn as_uvec4(self) -> Self::OfU32 { self.converted(0u32) }
    }
}
