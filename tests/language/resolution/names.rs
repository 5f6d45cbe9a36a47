//! What a name means: aliases, hygiene, inner items, `cfg` and the types that rustc infers.

mod alias_named_f32 {
    use oxcl::prelude::*;

    type f32 = f64;

    #[device]
    pub fn case(x: u32) -> i64 {
        ((x + 16777217) as f32) as i64
    }
}

mod cfg_attr_cfg {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut n = x;
        #[cfg_attr(all(), cfg(any()))]
        {
            n += 100;
        }
        n
    }
}

mod cfg_on_fn_parameter {
    use oxcl::prelude::*;

    #[device]
    fn pick(#[cfg(any())] a: u32, b: u32, c: u32) -> u32 {
        b + c
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        pick(x, 1)
    }
}

mod hygiene_local_vs_fn {
    use oxcl::prelude::*;

    #[device]
    fn scale(v: u32) -> u32 {
        v * 100
    }

    macro_rules! make {
        ($f:expr) => {
            #[device]
            pub fn case(x: u32) -> u32 {
                let scale = |v: u32| v + 1;
                scale($f(x))
            }
        };
    }

    make!(scale);
}

mod inner_const_shadows_local {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        let n = x;
        let b = {
            const n: u32 = 100;
            n
        };
        n + b
    }
}

mod inner_fn_shadows_local {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        let f = |v: u32| v + 1;
        let a = f(x);
        let b = {
            fn f(v: u32) -> u32 {
                v + 100
            }
            f(x)
        };
        a + b
    }
}

mod import_shadows_local {
    use oxcl::prelude::*;

    mod far {
        pub const n: u32 = 50;
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let (n, m) = (x, x + 1);
        let inner = {
            use far::*;
            n + m
        };
        inner * 10 + n
    }
}

mod private_field_tuple_deref {
    use oxcl::prelude::*;

    mod m {
        use oxcl::prelude::*;
        #[device]
        pub struct Wrap((u32, u32));
        #[device]
        impl Wrap {
            pub fn new(a: u32) -> Wrap {
                Wrap((a, 5))
            }
        }
        #[device]
        pub struct Tagged(u32, (u32, u32));
        #[device]
        impl Tagged {
            pub fn new(a: u32) -> Tagged {
                Tagged(100, (a, 5))
            }
        }
        #[device]
        impl std::ops::Deref for Tagged {
            type Target = (u32, u32);
            fn deref(&self) -> &(u32, u32) {
                &self.1
            }
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        m::Tagged::new(x).0
    }
}

mod self_output_struct_literal {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    struct V {
        n: u32,
    }

    #[device]
    impl std::ops::Add for V {
        type Output = V;
        fn add(self, o: V) -> Self::Output {
            Self::Output { n: self.n + o.n }
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        (V { n: x } + V { n: 1 }).n
    }
}

mod static_table_without_copy {
    use oxcl::prelude::*;

    #[device]
    struct Ball {
        radius: u32,
    }

    static BALLS: [Ball; 2] = [Ball { radius: 3 }, Ball { radius: 5 }];

    #[device]
    pub fn case(x: u32) -> u32 {
        BALLS[x as usize % 2].radius
    }
}

mod user_trait_named_add {
    use oxcl::prelude::*;

    mod alg {
        use oxcl::prelude::*;
        #[device]
        pub trait Add {
            fn add(self, o: Self) -> Self;
        }
    }

    #[device]
    #[derive(Clone, Copy)]
    struct S(u32);

    #[device]
    impl std::ops::Add for S {
        type Output = S;
        fn add(self, o: S) -> S {
            S(self.0 + o.0)
        }
    }

    #[device]
    impl alg::Add for S {
        fn add(self, o: S) -> S {
            S(self.0 ^ o.0)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        (S(x) + S(3)).0
    }
}

mod user_trait_named_sum {
    use oxcl::prelude::*;

    #[device]
    trait Sum {
        fn total(&self) -> u32;
    }

    #[device]
    struct S(u32);

    #[device]
    impl Sum for S {
        fn total(&self) -> u32 {
            self.0 + 1
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        S(x).total()
    }
}

mod trait_path_named_like_std {
    use oxcl::prelude::*;

    mod alg {
        use oxcl::prelude::*;
        #[device]
        pub trait Add {
            fn add(self, o: Self) -> Self;
        }
    }

    #[device]
    #[derive(Clone, Copy)]
    struct Index(u32);

    #[device]
    impl Index {
        fn new(n: u32) -> Self {
            Self(n)
        }
    }

    #[device]
    impl std::ops::Add for Index {
        type Output = Self;
        fn add(self, o: Self) -> Self {
            Self(self.0 + o.0)
        }
    }

    #[device]
    impl alg::Add for Index {
        fn add(self, o: Self) -> Self {
            Self(self.0 ^ o.0)
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let (a, b) = (Index::new(x), Index::new(3));
        alg::Add::add(a, b).0 * 100 + std::ops::Add::add(a, b).0
    }
}

mod width_infers_usize {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> i64 {
        let w = 3;
        if x > 100 {
            println!("{x:w$}");
        }
        (!w >> 40 - 9) as i64
    }
}

mod own_item_hides_a_glob {
    use oxcl::prelude::*;

    #[device]
    fn scale(x: u32) -> u32 {
        2 * x
    }

    trait Weight {}

    mod inner {
        use super::*;

        #[device]
        fn scale(x: u32) -> u32 {
            3 * x
        }

        #[device]
        trait Weight {
            fn weight(self) -> u32;
        }

        #[device]
        impl Weight for u32 {
            fn weight(self) -> u32 {
                fn scale(x: u32) -> u32 {
                    5 * x
                }
                scale(self)
            }
        }

        #[device]
        pub fn both(x: u32) -> u32 {
            scale(x).weight()
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        scale(inner::both(x))
    }
}

agree! { own_item_hides_a_glob
    alias_named_f32
    cfg_attr_cfg
    cfg_on_fn_parameter
    hygiene_local_vs_fn
    inner_const_shadows_local
    inner_fn_shadows_local
    import_shadows_local
    private_field_tuple_deref
    self_output_struct_literal
    static_table_without_copy
    user_trait_named_add
    user_trait_named_sum
    trait_path_named_like_std
    width_infers_usize
}
