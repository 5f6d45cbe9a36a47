//! Users' macros in bodies: rustc's matching, hygiene and positions.

use oxcl::prelude::*;

use crate::common;

#[device]
macro_rules! twice {
    ($value:expr) => {
        $value.wrapping_mul(2)
    };
}

#[device]
macro_rules! mix {
    ($x:ident, $($by:expr),+) => {
        $(let t = $x.rotate_left($by); $x ^= t.wrapping_add(1);)+
    };
}

#[device]
macro_rules! largest {
    ($only:expr) => { $only };
    ($first:expr, $($rest:expr),+) => {{
        let (own, other) = ($first, largest!($($rest),+));
        if own > other { own } else { other }
    }};
}

#[device]
macro_rules! tripled {
    ($value:expr) => {
        $value * 3
    };
}

#[device]
macro_rules! tripled_and_halved {
    ($value:expr) => {
        tripled!($value / 2)
    };
}

#[device]
macro_rules! small {
    () => {
        0 | 1 | 2
    };
}

#[device]
macro_rules! first_where {
    ($name:ident in $items:expr, $test:expr, $found:block) => {
        'search: for $name in $items {
            if $test {
                $found
                break 'search;
            }
        }
    };
}

#[device]
macro_rules! position {
    () => {
        (line!(), column!())
    };
}

#[device]
macro_rules! step {
    ($x:ident) => {
        $x = $x.rotate_left(5) ^ 0x9E37
    };
}

#[device]
macro_rules! twenty_steps {
    ($x:ident: $($_each:tt)*) => { $({ _ = stringify!($_each); step!($x) })* };
    ($x:ident) => { twenty_steps!($x: a b c d e f g h i j k l m n o p q r s t) };
}

#[device]
struct Pair(u32, u32);

#[device]
impl Pair {
    fn apply(&self, function: impl Fn(u32) -> u32) -> u32 {
        macro_rules! both {
            ($op:tt) => {
                function(self.0) $op function(self.1)
            };
        }
        twice!(both!(^)) | both!(&)
    }
}

cases! {
    fn variables_are_hygienic(a: u32, b: u32) -> (u32, u32) {
        let (mut x, t) = (a, b);
        mix!(x, 3, t % 32, twice!(4u32));
        mix!(x, t % 7);
        (twice!(x ^ t), t)
    }

    fn rules_recurse(own: u32, other: u32) -> u32 { largest!(other, own / 2, 7, largest!(own % 9, other / 3)) }

    fn fragments_keep_their_grouping(a: u8, b: u8) -> u32 { tripled_and_halved!(u32::from(a) + u32::from(b)) - 0 * tripled!(1 + 1) }

    fn panics_are_at_the_call(a: u32, b: u32) -> u32 {
        let first = tripled!(a);
        first ^ tripled_and_halved!(b + 1)
    }

    fn inside_the_macros_of_std(a: u32, b: u32) -> bool {
        assert!(twice!(a) != b);
        matches!(twice!(a), small!() if twice!(b) > 4)
    }

    fn labels_are_hygienic(a: u8, b: u8) -> u32 {
        let mut total = 0;
        'search: for round in 0..4 {
            first_where!(k in 0..9u32, k > u32::from(a % 8), {
                if round == u32::from(b % 4) { continue 'search; }
                total += k;
            });
            total += 100;
        }
        total
    }

    fn positions_are_the_callers(_a: bool, _b: bool) -> [(u32, u32); 2] {
        [position!(),
            position!()]
    }

    fn more_calls_than_the_recursion_limit(a: u32, _b: bool) -> u32 {
        let mut x = a;
        twenty_steps!(x); twenty_steps!(x); twenty_steps!(x); twenty_steps!(x);
        twenty_steps!(x); twenty_steps!(x); twenty_steps!(x); twenty_steps!(x);
        x
    }

    fn local_macros_see_earlier_variables(a: u32, b: u32) -> u32 {
        let mut state = [a, b];
        macro_rules! add { ($to:expr, $value:expr) => { let sum = state[$to].wrapping_add($value); state[$to] = sum; }; }
        macro_rules! round { () => { add!(0, b); add!(1, state[0] ^ a); }; }
        let sum = 5;
        round!();
        add!(1, sum);
        round!();
        state[0] ^ state[1] ^ sum
    }

    fn statements_and_patterns_as_fragments(a: u8, b: u8) -> u32 {
        macro_rules! run { ($($statement:stmt);*) => { $($statement)* }; }
        macro_rules! named { ($value:expr, $pattern:pat) => { match $value { n @ $pattern => n, _ => 0 } }; }
        run!(let mut y = u32::from(a); y += 1; y *= 2);
        y + named!(u32::from(b), 1 | 7)
    }

    fn in_a_method(a: u32, b: u32) -> u32 { Pair(a, b).apply(|x| twice!(x)) }

    fn from_another_crate(a: u32, b: u32) -> u32 {
        use helpers::scrambled as renamed;
        helpers::scrambled!(a, b) ^ renamed!(b)
    }
}

#[test]
fn closures_capture_what_their_macros_use() {
    #[device]
    macro_rules! store {
        ($to:ident[$at:expr] <- $value:expr) => {
            let scale = $value;
            $to[$at] = scale + 1;
        };
    }
    for device in common::devices() {
        let (scale, mut out) = (10u32, [0u32; 3]);
        compute!(|i| {
            store!(out[i] <- tripled!(scale + i as u32));
            out[i] += scale
        })
        .run(&device, ..)
        .unwrap();
        assert_eq!(out, [41, 44, 47]);
        #[device]
        macro_rules! same_scale {
            () => {
                scale
            };
        }
        let mut both = [0];
        compute!(|i| both[i] = same_scale!() + scale).run(&device, ..).unwrap();
        assert_eq!(both, [20]);
        let x = device.upload(&out).unwrap();
        assert_eq!(oxcl::algo::iter(&x).map(device_fn!(|x: u32| tripled!(x + scale))).sum().unwrap(), 486);
    }
}
