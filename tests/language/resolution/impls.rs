//! Which impl an operator or a method means.

mod blanket_impl_size_of_self {
    use oxcl::prelude::*;

    #[device]
    trait Bytes {
        fn byte_count(&self) -> usize;
    }

    #[device]
    impl<T> Bytes for T {
        fn byte_count(&self) -> usize {
            size_of::<T>()
        }
    }

    #[device]
    pub fn case(x: u32) -> usize {
        (x as u64).byte_count() + x as usize
    }
}

mod blanket_pipe {
    use oxcl::prelude::*;

    #[device]
    trait Pipe: Sized {
        fn pipe<R>(self, f: impl FnOnce(Self) -> R) -> R {
            f(self)
        }
    }

    #[device]
    impl<T> Pipe for T {}

    #[device]
    pub fn case(x: u32) -> u32 {
        x.pipe(|v| v + 1)
    }
}

mod blanket_impl_on_references {
    use oxcl::prelude::*;

    #[device]
    trait Depth {
        fn depth(self) -> u32;
    }

    #[device]
    impl Depth for &u32 {
        fn depth(self) -> u32 {
            1
        }
    }

    #[device]
    impl Depth for &mut u32 {
        fn depth(self) -> u32 {
            2
        }
    }

    #[device]
    impl<T: Copy> Depth for &&T {
        fn depth(self) -> u32 {
            3 + size_of::<T>() as u32
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut n = x;
        n.depth() + (&mut n).depth() * 10 + (&&n).depth() * 100 + (&&&n).depth() * 1000
    }
}

mod cloned_closure_with_custom_clone {
    use oxcl::prelude::*;

    #[device]
    struct S(u32);

    #[device]
    impl Clone for S {
        fn clone(&self) -> S {
            S(self.0 + 100)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let s = S(x);
        let f = move || {
            let r = &s;
            r.0
        };
        let g = f.clone();
        g()
    }
}

mod cmp_max_uses_override {
    use oxcl::prelude::*;

    use std::cmp::Ordering;

    #[device]
    #[derive(PartialEq, Eq, PartialOrd, Clone, Copy)]
    struct V(u32, u32);

    #[device]
    impl Ord for V {
        fn cmp(&self, o: &V) -> Ordering {
            (self.0, self.1).cmp(&(o.0, o.1))
        }
        fn max(self, o: V) -> V {
            V(self.0.max(o.0), self.1.max(o.1))
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let a = std::cmp::max(V(x, 1), V(2, 5));
        let b = V(x, 1).max(V(2, 5));
        a.1 * 10 + b.1
    }
}

mod derive_clone_copy_over_custom_clone {
    use oxcl::prelude::*;

    #[device]
    #[derive(Copy)]
    struct A(u32);

    #[device]
    impl Clone for A {
        fn clone(&self) -> A {
            A(self.0 + 1)
        }
    }

    #[device]
    #[derive(Clone, Copy)]
    struct B(A);

    #[device]
    pub fn case(x: u32) -> u32 {
        B(A(x)).clone().0.0
    }
}

mod eq_ref_impl {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy, PartialEq)]
    struct S(u32);

    #[device]
    impl PartialEq<&S> for S {
        fn eq(&self, o: &&S) -> bool {
            self.0 % 2 == o.0 % 2
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        (S(x) == &S(1)) as u32
    }
}

mod fill_clones_last_element {
    use oxcl::prelude::*;

    #[device]
    struct S(u32);

    #[device]
    impl Clone for S {
        fn clone(&self) -> S {
            S(self.0 + 1)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut e = [S(0), S(0)];
        e.fill(S(x));
        e[1].0
    }
}

mod from_slice_vs_array {
    use oxcl::prelude::*;

    #[device]
    struct S(u32);

    #[device]
    impl From<&[u32]> for S {
        fn from(_: &[u32]) -> S {
            S(1)
        }
    }

    #[device]
    impl From<&[u32; 2]> for S {
        fn from(_: &[u32; 2]) -> S {
            S(2)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let a = [x, x];
        S::from(&a[..]).0 * 10 + S::from(&a).0
    }
}

mod index_by_two_ranges {
    use oxcl::prelude::*;

    use std::ops::{Index, Range};

    #[device]
    struct S([u32; 2]);

    #[device]
    impl Index<Range<u32>> for S {
        type Output = u32;
        fn index(&self, _: Range<u32>) -> &u32 {
            &self.0[0]
        }
    }

    #[device]
    impl Index<Range<usize>> for S {
        type Output = u32;
        fn index(&self, _: Range<usize>) -> &u32 {
            &self.0[1]
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let s = S([1, 2]);
        s[0u32..x] * 10 + s[0usize..1]
    }
}

mod into_iter_shared_vs_mut {
    use oxcl::prelude::*;

    #[device]
    struct Pair {
        a: [u32; 2],
        b: [u32; 2],
    }

    #[device]
    impl<'a> IntoIterator for &'a Pair {
        type Item = &'a u32;
        type IntoIter = std::slice::Iter<'a, u32>;
        fn into_iter(self) -> Self::IntoIter {
            self.a.iter()
        }
    }

    #[device]
    impl<'a> IntoIterator for &'a mut Pair {
        type Item = &'a mut u32;
        type IntoIter = std::slice::IterMut<'a, u32>;
        fn into_iter(self) -> Self::IntoIter {
            self.b.iter_mut()
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut p = Pair { a: [1, 2], b: [10, 20] };
        for v in &mut p {
            *v += x;
        }
        let mut s = 0;
        for v in &p {
            s += *v;
        }
        s * 1000 + p.b[0] + p.b[1]
    }
}

mod flatten_shared_vs_mut {
    use oxcl::prelude::*;

    #[device]
    struct Pair {
        a: [u32; 2],
        b: [u32; 2],
    }

    #[device]
    impl<'a> IntoIterator for &'a Pair {
        type Item = &'a u32;
        type IntoIter = std::slice::Iter<'a, u32>;
        fn into_iter(self) -> Self::IntoIter {
            self.a.iter()
        }
    }

    #[device]
    impl<'a> IntoIterator for &'a mut Pair {
        type Item = &'a mut u32;
        type IntoIter = std::slice::IterMut<'a, u32>;
        fn into_iter(self) -> Self::IntoIter {
            self.b.iter_mut()
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut pairs = [Pair { a: [1, 2], b: [10, 20] }];
        pairs.iter_mut().flatten().for_each(|v| *v += x);
        let zipped: u32 = (1..3).zip(&mut pairs[0]).map(|(n, v)| n * *v).sum();
        pairs.iter().flatten().sum::<u32>() * 1000 + zipped
    }
}

mod marked_trait_vs_option_method {
    use oxcl::prelude::*;

    #[device]
    trait Ext {
        fn unwrap_or(self, v: u32) -> u32;
    }

    #[device]
    impl Ext for Option<u32> {
        fn unwrap_or(self, v: u32) -> u32 {
            99
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        Some(x).unwrap_or(1)
    }
}

mod mul_by_vec3_and_vec3a {
    use oxcl::prelude::*;

    use glam::{Vec3, Vec3A};

    #[device]
    #[derive(Clone, Copy)]
    struct M;

    #[device]
    impl std::ops::Mul<Vec3> for M {
        type Output = f32;
        fn mul(self, v: Vec3) -> f32 {
            v.x
        }
    }

    #[device]
    impl std::ops::Mul<Vec3A> for M {
        type Output = f32;
        fn mul(self, v: Vec3A) -> f32 {
            v.y
        }
    }

    #[device]
    pub fn case(x: u32) -> i64 {
        (M * Vec3::new(1.0, 2.0, 0.0) * 10.0 + M * Vec3A::new(1.0, 2.0, 0.0)) as i64
    }
}

mod nth_override_in_adapters {
    use oxcl::prelude::*;

    #[device]
    struct C {
        at: u32,
        calls: u32,
    }

    #[device]
    impl Iterator for C {
        type Item = u32;
        fn next(&mut self) -> Option<u32> {
            self.at += 1;
            self.calls += 1;
            Some(self.at)
        }
        fn nth(&mut self, n: usize) -> Option<u32> {
            self.at += n as u32 + 1;
            Some(self.at)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut c = C { at: 0, calls: 0 };
        let a = c.by_ref().skip(x as usize).next().unwrap();
        let b: u32 = c.by_ref().step_by(3).take(2).sum();
        a + b * 100 + c.calls * 10000
    }
}

mod sum_called_by_path {
    use oxcl::prelude::*;

    use std::iter::Sum;

    #[device]
    pub fn case(x: u32) -> u32 {
        u32::sum([x, 2].into_iter())
    }
}

mod sum_into_a_primitive {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    struct Db(f32);

    #[device]
    impl std::ops::Add<Db> for f32 {
        type Output = f32;
        fn add(self, o: Db) -> f32 {
            self + o.0
        }
    }

    #[device]
    impl std::iter::Sum<Db> for f32 {
        fn sum<I: Iterator<Item = Db>>(i: I) -> f32 {
            i.fold(0.0, |a, b| a.max(b.0))
        }
    }

    #[device]
    pub fn case(x: u32) -> i64 {
        [Db(x as f32), Db(2.0)].into_iter().sum::<f32>() as i64
    }
}

mod zip_nth_past_the_end {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        let a = [1u32; 8];
        let mut calls = 0;
        a.iter()
            .map(|v| {
                calls += 1;
                v
            })
            .zip(&a[..3])
            .nth(x as usize);
        calls
    }
}

mod default_method_through_a_bound {
    use oxcl::prelude::*;

    #[device]
    struct S(u32);

    #[device]
    trait Shape {
        fn side(&self) -> u32;
        fn area(&self) -> u32 {
            self.side() * self.side()
        }
    }

    #[device]
    impl Shape for S {
        fn side(&self) -> u32 {
            self.0
        }
    }

    impl S {
        fn area(&self) -> u32 {
            self.0 + 100
        }
    }

    #[device]
    fn measure(shape: &impl Shape) -> u32 {
        shape.area()
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        measure(&S(x)) + Shape::area(&S(x))
    }
}

agree! {
    blanket_impl_size_of_self
    blanket_pipe
    blanket_impl_on_references
    cloned_closure_with_custom_clone
    cmp_max_uses_override
    derive_clone_copy_over_custom_clone
    eq_ref_impl
    fill_clones_last_element
    from_slice_vs_array
    index_by_two_ranges
    into_iter_shared_vs_mut
    flatten_shared_vs_mut
    marked_trait_vs_option_method
    mul_by_vec3_and_vec3a
    nth_override_in_adapters
    sum_called_by_path
    sum_into_a_primitive
    zip_nth_past_the_end
    default_method_through_a_bound
}
