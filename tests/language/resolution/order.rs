//! When a reference is read, and whether the way to a place is mutable.

mod index_explicit_deref_repointed {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let (x, y) = ([a, 1], [b + 100, 2]);
        let mut r = &x;
        (*r)[{
            r = &y;
            0
        }] as u64
    }
}

mod field_of_repointed_index {
    use oxcl::prelude::*;
    #[device]
    struct P {
        v: [u32; 2],
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let (x, y) = (P { v: [a, 1] }, P { v: [b + 100, 2] });
        let mut r = &x;
        r.v[{
            r = &y;
            0
        }] as u64
    }
}

mod callee_ref_repointed {
    use oxcl::prelude::*;
    #[device]
    fn mk(n: u32) -> impl Fn(u32) -> u32 {
        move |x| x + n
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let (g, h) = (mk(a), mk(b + 100));
        let mut r = &g;
        r({
            r = &h;
            1
        }) as u64
    }
}

mod fnmut_through_derefmut {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    pub struct Dirty<T> {
        pub n: u32,
        pub t: T,
    }
    #[device]
    impl<T> Deref for Dirty<T> {
        type Target = T;
        fn deref(&self) -> &T {
            &self.t
        }
    }
    #[device]
    impl<T> DerefMut for Dirty<T> {
        fn deref_mut(&mut self) -> &mut T {
            self.n += 1;
            &mut self.t
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut n = a;
        let mut d = Dirty {
            n: 0,
            t: (move || {
                n += 1;
                n
            },),
        };
        let x = (d.0)();
        (x * 1000 + d.n) as u64
    }
}

mod fnmut_through_indexmut {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    struct T<F> {
        n: u32,
        f: F,
    }
    #[device]
    impl<F> Index<usize> for T<F> {
        type Output = F;
        fn index(&self, _: usize) -> &F {
            &self.f
        }
    }
    #[device]
    impl<F> IndexMut<usize> for T<F> {
        fn index_mut(&mut self, _: usize) -> &mut F {
            self.n += 1;
            &mut self.f
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut n = a;
        let mut t = T {
            n: 0,
            f: move || {
                n += 1;
                n
            },
        };
        let x = t[0]();
        (x * 1000 + t.n) as u64
    }
}

mod reborrow_through_derefmut {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    pub struct Dirty<T> {
        pub n: u32,
        pub t: T,
    }
    #[device]
    impl<T> Deref for Dirty<T> {
        type Target = T;
        fn deref(&self) -> &T {
            &self.t
        }
    }
    #[device]
    impl<T> DerefMut for Dirty<T> {
        fn deref_mut(&mut self) -> &mut T {
            self.n += 1;
            &mut self.t
        }
    }
    #[device]
    fn inc(x: &mut u32) {
        *x += 1
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut x = a;
        let mut d = Dirty { n: 0, t: (&mut x,) };
        inc(d.0);
        let n = d.n;
        (x * 1000 + n) as u64
    }
}

mod destructuring_assign_coerces {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    #[derive(Clone, Copy)]
    pub struct In {
        pub v: u32,
    }
    #[device]
    #[derive(Clone, Copy)]
    pub struct W {
        pub v: u32,
        pub i: In,
    }
    #[device]
    impl Deref for W {
        type Target = In;
        fn deref(&self) -> &In {
            &self.i
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let w = W { v: a, i: In { v: b + 100 } };
        let z = In { v: 0 };
        let mut r: &In = &z;
        let n;
        (r, n) = (&w, 1);
        (r.v + n) as u64
    }
}

mod destructuring_assign_coerces_var {
    use oxcl::prelude::*;
    use std::ops::*;
    #[device]
    #[derive(Clone, Copy)]
    pub struct In {
        pub v: u32,
    }
    #[device]
    #[derive(Clone, Copy)]
    pub struct W {
        pub v: u32,
        pub i: In,
    }
    #[device]
    impl Deref for W {
        type Target = In;
        fn deref(&self) -> &In {
            &self.i
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let w = W { v: a, i: In { v: b + 100 } };
        let z = In { v: 0 };
        let mut r: &In = &z;
        let n;
        let t = (&w, 1);
        (r, n) = t;
        (r.v + n) as u64
    }
}

mod destructuring_double_ref {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let z = 0;
        let mut r: &u32 = &z;
        let p = &a;
        let n;
        (r, n) = (&p, 1);
        (*r + n) as u64
    }
}

agree!(index_explicit_deref_repointed field_of_repointed_index callee_ref_repointed fnmut_through_derefmut fnmut_through_indexmut reborrow_through_derefmut destructuring_assign_coerces destructuring_assign_coerces_var destructuring_double_ref);
