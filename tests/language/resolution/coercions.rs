//! The `*` and `&` that Rust adds by itself.

mod deref_coercion_in_argument {
    use oxcl::prelude::*;

    #[device]
    struct Inner(u32);

    #[device]
    struct Outer(u32, Inner);

    #[device]
    impl std::ops::Deref for Outer {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.1
        }
    }

    #[device]
    fn get(i: &Inner) -> u32 {
        i.0
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        get(&Outer(100, Inner(x)))
    }
}

mod deref_coercion_in_return {
    use oxcl::prelude::*;

    #[device]
    struct Inner(u32);

    #[device]
    struct Outer(u32, Inner);

    #[device]
    impl std::ops::Deref for Outer {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.1
        }
    }

    #[device]
    fn inner(o: &Outer) -> &Inner {
        o
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let o = Outer(100, Inner(x));
        inner(&o).0
    }
}

mod deref_coercion_in_struct_field {
    use oxcl::prelude::*;

    #[device]
    struct Inner(u32);

    #[device]
    struct Outer(u32, Inner);

    #[device]
    impl std::ops::Deref for Outer {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.1
        }
    }

    #[device]
    struct Holder<'a> {
        r: &'a Inner,
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let o = Outer(100, Inner(x));
        Holder { r: &o }.r.0
    }
}

mod deref_coercion_then_eq {
    use oxcl::prelude::*;

    #[device]
    #[derive(PartialEq)]
    struct Point {
        x: u32,
    }

    #[device]
    #[derive(PartialEq)]
    struct Sprite {
        layer: u32,
        at: Point,
    }

    #[device]
    impl std::ops::Deref for Sprite {
        type Target = Point;
        fn deref(&self) -> &Point {
            &self.at
        }
    }

    #[device]
    impl Sprite {
        fn place(&self) -> &Point {
            self
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let (a, b) = (Sprite { layer: 1, at: Point { x } }, Sprite { layer: 2, at: Point { x } });
        (a.place() == b.place()) as u32
    }
}

mod deref_to_slice_as_result {
    use oxcl::prelude::*;

    #[device]
    struct Stack {
        items: [u32; 8],
        used: usize,
    }

    #[device]
    impl std::ops::Deref for Stack {
        type Target = [u32];
        fn deref(&self) -> &[u32] {
            &self.items[..self.used]
        }
    }

    #[device]
    impl Stack {
        fn as_slice(&self) -> &[u32] {
            self
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let s = Stack { items: [1; 8], used: x as usize };
        let mut n = 0;
        for v in s.as_slice() {
            n += v;
        }
        n
    }
}

mod deref_with_named_lifetime {
    use oxcl::prelude::*;

    #[device]
    struct W(u32);

    #[device]
    impl std::ops::Deref for W {
        type Target = u32;
        fn deref<'a>(&'a self) -> &'a u32 {
            &self.0
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        *W(x)
    }
}

mod double_ref_coercion_result {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    struct S(u32);

    #[device]
    impl std::ops::Neg for S {
        type Output = u32;
        fn neg(self) -> u32 {
            1
        }
    }

    #[device]
    impl std::ops::Neg for &S {
        type Output = u32;
        fn neg(self) -> u32 {
            2
        }
    }

    #[device]
    fn first<'a>(r: &&'a S) -> &'a S {
        r
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let s = S(x);
        let r = &s;
        -*first(&r)
    }
}

mod deref_coercion_at_every_site {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    struct Inner(u32);

    #[device]
    struct Outer(u32, Inner);

    #[device]
    impl std::ops::Deref for Outer {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.1
        }
    }

    #[device]
    impl std::ops::Add<&Inner> for Inner {
        type Output = u32;
        fn add(self, o: &Inner) -> u32 {
            self.0 + o.0
        }
    }

    #[device]
    fn early(o: &Outer, now: bool) -> &Inner {
        if now {
            return o;
        }
        &Inner(1)
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let (outer, inner) = (Outer(100, Inner(x)), Inner(9));
        let mut assigned = &inner;
        if x > 2 {
            assigned = &&outer;
        }
        let joined = if x > 4 { &outer } else { &inner };
        let broken = loop {
            if x > 1 {
                break &inner;
            }
            break &outer;
        };
        let listed = [&outer, &inner];
        let (paired, _): (&Inner, u32) = (&outer, 1);
        let wrapped: Option<&Inner> = Some(&outer);
        let cast = &outer as &Inner;
        let read = |i: &Inner| i.0;
        [
            assigned.0,
            joined.0,
            broken.0,
            listed[x as usize % 2].0,
            paired.0,
            wrapped.map_or(0, |i| i.0),
            cast.0,
            read(&outer),
            early(&outer, x > 0).0,
            inner + &outer,
        ]
        .iter()
        .fold(0, |hash: u32, &n| hash.wrapping_mul(31).wrapping_add(n))
    }
}

mod deref_mut_is_its_own_impl {
    use oxcl::prelude::*;

    #[device]
    struct Two([u32; 2], [u32; 2]);

    #[device]
    impl std::ops::Deref for Two {
        type Target = [u32; 2];
        fn deref(&self) -> &[u32; 2] {
            &self.0
        }
    }

    #[device]
    impl std::ops::DerefMut for Two {
        fn deref_mut(&mut self) -> &mut [u32; 2] {
            &mut self.1
        }
    }

    #[device]
    fn bump(items: &mut [u32; 2]) {
        items[0] += 1;
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut two = Two([1, 2], [3, 4]);
        bump(&mut two);
        two[1] += x;
        two.swap(0, 1);
        two[0] + two.1[0] * 10 + two.1[1] * 1000
    }
}

mod unsizing_under_a_borrow {
    use oxcl::prelude::*;

    #[device]
    fn total(rows: &[&[u32]], extra: &Option<&[u32]>) -> u32 {
        rows[0].len() as u32 + rows[1][0] + extra.map_or(0, |e| e[0])
    }

    #[device]
    struct Grid([u32; 4]);

    #[device]
    impl std::ops::Index<&[usize]> for Grid {
        type Output = u32;
        fn index(&self, at: &[usize]) -> &u32 {
            &self.0[at[0] * 2 + at[1]]
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let (two, three) = ([x, 1], [7, x, 2]);
        total(&[&two, &three], &Some(&three)) + Grid([1, 2, 3, 4])[&[1, x as usize % 2]]
    }
}

agree! {
    deref_coercion_in_argument
    deref_coercion_in_return
    deref_coercion_in_struct_field
    deref_coercion_then_eq
    deref_to_slice_as_result
    deref_with_named_lifetime
    double_ref_coercion_result
    deref_coercion_at_every_site
    deref_mut_is_its_own_impl
    unsizing_under_a_borrow
}
