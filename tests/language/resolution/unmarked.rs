//! Where rustc picks an item that is not marked, in place of one that is.

mod generic_inherent_unmarked {
    use oxcl::prelude::*;

    #[device]
    struct W<T>(T);

    #[device]
    trait Get {
        fn get(&self) -> u32;
    }

    #[device]
    impl Get for W<u32> {
        fn get(&self) -> u32 {
            self.0
        }
    }

    impl W<u32> {
        fn get(&self) -> u32 {
            self.0 + 100
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        W(x).get()
    }
}

mod index_unmarked_with_deref {
    use oxcl::prelude::*;

    use std::ops::{Deref, Index};

    #[device]
    struct Ring {
        items: [u32; 8],
        head: usize,
    }

    #[device]
    impl Deref for Ring {
        type Target = [u32; 8];
        fn deref(&self) -> &[u32; 8] {
            &self.items
        }
    }

    impl Index<usize> for Ring {
        type Output = u32;
        fn index(&self, i: usize) -> &u32 {
            &self.items[(self.head + i) % 8]
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        Ring { items: [0, 1, 2, 3, 4, 5, 6, 7], head: 3 }[x as usize]
    }
}

mod inherent_hides_default_method {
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
    pub fn case(x: u32) -> u32 {
        S(x).area()
    }
}

mod into_iterator_unmarked_option {
    use oxcl::prelude::*;

    #[device]
    struct Id(u32);

    impl From<Id> for Option<u32> {
        fn from(i: Id) -> Self {
            if i.0 == 0 { None } else { Some(i.0) }
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let o: Option<u32> = Id(x).into();
        o.is_some() as u32
    }
}

mod trait_vs_char_method {
    use oxcl::prelude::*;

    #[device]
    trait Ext {
        fn is_alphabetic(self) -> bool;
    }

    #[device]
    impl Ext for char {
        fn is_alphabetic(self) -> bool {
            self.is_ascii_alphabetic()
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        (if x > 1 { 'é' } else { 'e' }).is_alphabetic() as u32
    }
}

mod trait_vs_untwinned_glam_method {
    use oxcl::prelude::*;

    use glam::Vec2;

    #[device]
    trait Ext {
        fn project_onto(self, o: Self) -> Self;
    }

    #[device]
    impl Ext for Vec2 {
        fn project_onto(self, o: Vec2) -> Vec2 {
            o * self.dot(o)
        }
    }

    #[device]
    pub fn case(x: u32) -> i64 {
        Vec2::new(x as f32, 0.0).project_onto(Vec2::new(2.0, 0.0)).x as i64
    }
}

mod shadowing_an_unmarked_function {
    use oxcl::prelude::*;

    #[device]
    fn twice(x: u32) -> u32 {
        x * 2
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        mod other {
            pub fn twice(x: u32) -> u32 {
                x * 3
            }
        }
        use other::twice;
        twice(x)
    }
}

mod unmarked_deref_mut {
    use oxcl::prelude::*;

    #[device]
    struct Two(u32, u32);

    #[device]
    impl std::ops::Deref for Two {
        type Target = u32;
        fn deref(&self) -> &u32 {
            &self.0
        }
    }

    impl std::ops::DerefMut for Two {
        fn deref_mut(&mut self) -> &mut u32 {
            &mut self.1
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let mut two = Two(1, 2);
        *two = x;
        two.0
    }
}

mod static_with_state {
    use oxcl::prelude::*;

    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    static BIAS: AtomicU32 = AtomicU32::new(0);

    #[device]
    pub fn case(x: u32) -> u32 {
        x + BIAS.load(Relaxed)
    }
}

mod inherent_hides_blanket_impl {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    struct S(u32);

    #[device]
    trait Weight {
        fn weight(&self) -> u32;
    }

    #[device]
    impl<T: Copy> Weight for T {
        fn weight(&self) -> u32 {
            1
        }
    }

    impl S {
        fn weight(&self) -> u32 {
            self.0 + 100
        }
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        S(x).weight()
    }
}

mod inherent_hides_deref_target {
    use oxcl::prelude::*;

    #[device]
    struct Stack {
        items: [u32; 8],
        used: usize,
    }

    #[device]
    impl std::ops::Deref for Stack {
        type Target = [u32; 8];
        fn deref(&self) -> &[u32; 8] {
            &self.items
        }
    }

    impl Stack {
        fn len(&self) -> usize {
            self.used
        }
    }

    #[device]
    pub fn case(x: u32) -> usize {
        Stack { items: [0; 8], used: x as usize }.len()
    }
}

mod unmarked_trait_on_array {
    use oxcl::prelude::*;

    trait Bits {
        fn len(&self) -> usize;
    }

    impl Bits for [u32; 2] {
        fn len(&self) -> usize {
            64
        }
    }

    #[device]
    pub fn case(x: u32) -> usize {
        [x, x].len()
    }
}

refused! {
    generic_inherent_unmarked: "hides the method of `Get`",
    index_unmarked_with_deref: "impl of `Index<usize>`",
    inherent_hides_default_method: "hides the method of `Shape`",
    into_iterator_unmarked_option: "impl of `From<",
    trait_vs_char_method: "`char::is_alphabetic` hides",
    trait_vs_untwinned_glam_method: "project_onto` hides",
    shadowing_an_unmarked_function: "other::twice` must be marked",
    unmarked_deref_mut: "impl of `DerefMut`",
    static_with_state: "no constants or statics of type",

    // No probe can see these, so it takes verification.
    inherent_hides_blanket_impl: "rustc",
    inherent_hides_deref_target: "rustc",
    unmarked_trait_on_array: "rustc",
}
