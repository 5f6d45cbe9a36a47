//! What a closure without `move` holds, where a variable changes while the closure lives.

mod closure_slice_advanced {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let v = [a, b, 9];
        let mut s = &v[..];
        let first = || s[0];
        s = &s[1..];
        (first() * 1000 + s[0]) as u64
    }
}

mod closure_ref_repointed {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let y = b + 100;
        let mut r = &a;
        let c = || *r;
        r = &y;
        (c() * 1000 + *r) as u64
    }
}

mod closure_mut_ref_repointed {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let (mut x, mut y) = (a, b);
        let mut r = &mut x;
        let mut c = || *r += 10;
        r = &mut y;
        c();
        *r += 1;
        (x * 1000 + y) as u64
    }
}

mod closure_field_via_ref {
    use oxcl::prelude::*;
    #[device]
    struct N {
        v: u32,
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let v = [N { v: a }, N { v: b + 100 }];
        let mut cur = &v[0];
        let it = (0..3).map(|i| cur.v + i);
        cur = &v[1];
        (it.sum::<u32>() * 1000 + cur.v) as u64
    }
}

mod closure_moves_then_reassign {
    use oxcl::prelude::*;
    #[device]
    struct S(u32);
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut s = S(a);
        let c = || {
            let t = s;
            t.0
        };
        s = S(b + 100);
        (c() * 1000 + s.0) as u64
    }
}

mod closure_moves_one_field {
    use oxcl::prelude::*;
    #[device]
    struct S(u32);
    #[device]
    struct P {
        s: S,
        n: u32,
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut p = P { s: S(a), n: 1 };
        let c = || {
            let t = p.s;
            t.0
        };
        p.s = S(b + 100);
        (c() * 1000 + p.s.0) as u64
    }
}

mod closure_state_after_move {
    use oxcl::prelude::*;
    #[device]
    struct S(u32);
    #[device]
    impl S {
        fn take(self) -> u32 {
            self.0
        }
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let mut s = S(a);
        let mut t = 0;
        for i in 0..2 {
            let job = || s.take();
            s = S(b + i + 100);
            t = t * 1000 + job();
        }
        t as u64
    }
}

mod closure_clone_by_move {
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
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let s = S(a);
        let c = || {
            let t = s;
            t.0
        };
        let d = c.clone();
        (c() * 1000 + d()) as u64
    }
}

mod closure_moves_in_loop {
    use oxcl::prelude::*;
    #[device]
    struct S(u32);
    #[device]
    fn eat(s: S) -> u32 {
        s.0
    }
    #[device]
    fn mk(s: S) -> impl FnOnce() -> u32 {
        || eat(s)
    }
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let v = [a, b].map(|n| mk(S(n)));
        let mut t = 0;
        for c in v {
            t = t * 100 + c();
        }
        t as u64
    }
}

mod closure_outlives_turn {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u64 {
        let b = a * 5 % 7;
        let v = [a, b, 9];
        let mut prev = None;
        let mut t = 0;
        for r in v.iter() {
            let c = || *r;
            if let Some(p) = prev.replace(c) {
                t = t * 100 + p();
            }
        }
        t as u64
    }
}

mod field_repointed_behind_self {
    use oxcl::prelude::*;
    #[device]
    struct Reader<'a> {
        rest: &'a [u32],
        taken: u32,
    }
    #[device]
    impl Reader<'_> {
        fn advance(&mut self) {
            self.rest = &self.rest[1..];
            self.taken += 1;
        }
        fn pair(&mut self) -> u32 {
            let sum = || (0..2).map(|at| self.rest[at]).sum::<u32>();
            self.rest = &self.rest[1..];
            sum() * 100 + self.rest[0]
        }
    }
    #[device]
    pub fn case(a: u32) -> u32 {
        let words = [a, 2, 30, 4];
        let mut reader = Reader { rest: &words, taken: 0 };
        reader.advance();
        reader.pair() + reader.taken
    }
}

mod changed_inside_the_closure {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u32 {
        let words = [a, 2, 30, 4];
        let (mut rest, mut pair) = (&words[..], (1, [0; 2]));
        let mut next = || {
            let first = rest[0];
            rest = &rest[1..];
            pair.1[0] += first;
            let copy = pair;
            copy.1[0]
        };
        next() * 1000 + next() + rest[0] + pair.1[0]
    }
}

mod moved_and_also_used {
    use oxcl::prelude::*;
    #[device]
    struct S(u32);
    #[device]
    fn eat(s: S) -> u32 {
        s.0
    }
    #[device]
    struct Plain(u32);
    #[device]
    impl Clone for Plain {
        fn clone(&self) -> Self {
            *self
        }
    }
    impl Copy for Plain {}
    #[device]
    pub fn case(a: u32) -> u32 {
        let (mut s, mut held, mut plain) = (S(a), Some(S(a)), Plain(a));
        let changes = || {
            s.0 += 1;
            eat(s)
        };
        let reads = || if held.is_some() { eat(held.unwrap()) } else { 9 };
        (s, held) = (S(30), None);
        let mut copies = || {
            plain.0 += 2;
            let copy = plain;
            copy.0
        };
        copies() + 10 * changes() + 100 * reads() + 1000 * s.0 + 100_000 * plain.0 + u32::from(held.is_some())
    }
}

mod behind_explicit_derefs {
    use oxcl::prelude::*;
    #[device]
    pub fn case(a: u32) -> u32 {
        let other = 50;
        let mut inner = &a;
        let outer = &mut inner;
        let read = || **outer;
        *outer = &other;
        read() + 100 * **outer
    }
}

agree!(moved_and_also_used behind_explicit_derefs closure_slice_advanced closure_ref_repointed closure_mut_ref_repointed closure_field_via_ref closure_moves_then_reassign closure_moves_one_field closure_state_after_move closure_clone_by_move closure_moves_in_loop closure_outlives_turn field_repointed_behind_self changed_inside_the_closure);
