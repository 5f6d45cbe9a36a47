//! Paths, conversions and impls that have a primitive or a slice for their `Self`.

mod primitive_path_into {
    use oxcl::prelude::*;
    #[device]
    trait Wd {
        fn wd(self) -> u32;
    }
    #[device]
    impl Wd for u64 {
        fn wd(self) -> u32 {
            64
        }
    }
    #[device]
    impl Wd for i32 {
        fn wd(self) -> u32 {
            32
        }
    }
    #[device]
    impl Wd for f32 {
        fn wd(self) -> u32 {
            u64::wd(1)
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        (a as f32).wd() as u64
    }
}

mod primitive_path_float {
    use oxcl::prelude::*;
    #[device]
    trait Third {
        fn third(self) -> f64;
    }
    #[device]
    impl Third for f32 {
        fn third(self) -> f64 {
            (self / 3.0) as f64
        }
    }
    #[device]
    impl Third for f64 {
        fn third(self) -> f64 {
            self / 3.0
        }
    }
    #[device]
    impl Third for u32 {
        fn third(self) -> f64 {
            f32::third(1.0) * self as f64
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        a.third().to_bits()
    }
}

mod primitive_path_literal {
    use oxcl::prelude::*;
    #[device]
    trait Bits {
        fn bits(&self) -> u32;
    }
    #[device]
    impl Bits for u8 {
        fn bits(&self) -> u32 {
            8
        }
    }
    #[device]
    impl Bits for i32 {
        fn bits(&self) -> u32 {
            32
        }
    }
    #[device]
    impl Bits for bool {
        fn bits(&self) -> u32 {
            u8::bits(&0)
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        (a > b).bits() as u64
    }
}

mod primitive_path_coerces {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    trait Tag {
        fn tag(&self) -> u32;
    }
    #[device]
    struct M(u32);
    #[device]
    impl Deref for M {
        type Target = u32;
        fn deref(&self) -> &u32 {
            &self.0
        }
    }
    #[device]
    impl Tag for M {
        fn tag(&self) -> u32 {
            1000
        }
    }
    #[device]
    impl Tag for u32 {
        fn tag(&self) -> u32 {
            *self
        }
    }
    #[device]
    impl Tag for u8 {
        fn tag(&self) -> u32 {
            u32::tag(&M(*self as u32))
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        (a as u8).tag() as u64
    }
}

mod primitive_path_static {
    use oxcl::prelude::*;
    #[device]
    trait Mk {
        fn mk(x: u32) -> Self;
    }
    #[device]
    impl Mk for u32 {
        fn mk(x: u32) -> u32 {
            x + 1
        }
    }
    #[device]
    impl Mk for u64 {
        fn mk(x: u32) -> u64 {
            u32::mk(x) as u64
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        u64::mk(a)
    }
}

mod try_from_float {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        f64::try_from(a + 70000).map_or(0, |x| (x * 1.5) as u64) + f32::try_from(-(b as i16)).map_or(0, |x| (-x) as u64)
    }
}

mod try_from_bool {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        match bool::try_from(a) {
            Ok(x) => x as u64,
            Err(_) => 9,
        }
    }
}

mod slice_index_by_user_type {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    #[derive(Clone, Copy)]
    struct Id(usize);
    #[device]
    impl Index<Id> for [u32] {
        type Output = u32;
        fn index(&self, i: Id) -> &u32 {
            &self[i.0]
        }
    }
    #[device]
    fn g(s: &[u32]) -> u32 {
        s[Id(1)]
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        g(&[a, b]) as u64
    }
}

mod imported_iter_from_fn {
    use oxcl::prelude::*;
    use std::iter::from_fn;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut n = 0;
        from_fn(|| {
            n += 1;
            (n <= a).then_some(n)
        })
        .sum::<u32>() as u64
    }
}

agree!(primitive_path_into primitive_path_float primitive_path_literal primitive_path_coerces primitive_path_static try_from_float try_from_bool slice_index_by_user_type imported_iter_from_fn);
