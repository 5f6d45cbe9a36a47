//! Trees of calls with branches, arrays, early returns, state and checks, whose C must not grow with the tree.

use oxcl::Result;
use oxcl::prelude::*;

use crate::opencl;

/// Has `level!` define each helper in terms of the one before it.
macro_rules! tree {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        level!($outer $inner);
        tree!($outer $($rest)*);
    };
}

/// A test of one kernel with two trees of 256 calls. Together they are large enough to be rolled up, and share one build.
macro_rules! test {
    ($name:ident: $first:ident, $second:ident) => {
        #[test]
        fn $name() -> Result<()> {
            #[kernel]
            fn both(key: u32, x: &mut u32) {
                *x = $first::top(*x, key) ^ $second::top(!*x, key);
            }
            let (device, start): (_, Vec<u32>) = (opencl!(), (0..32).map(|i| i * 0x0765_4321).collect());
            let [mut expected, mut found] = [start.clone(), start];
            let lines = both(7, &mut found).source_for(&device, ..)?.lines().count();
            assert!(lines < 2000, "{lines} lines");
            both(7, &mut expected).run(&Device::host(), ..)?;
            both(7, &mut found).run(&device, ..)?;
            assert_eq!(found, expected);
            Ok(())
        }
    };
}

test!(trees_with_branches_are_rolled_up: second_call_under_an_if, calls_in_both_arms);
test!(trees_with_arrays_or_early_returns_are_rolled_up: private_arrays, question_marks);
test!(trees_with_state_or_checks_are_rolled_up: mutable_state, divisions);

#[device]
fn mix(x: u32) -> u32 {
    x.wrapping_mul(1_664_525) ^ (x >> 7)
}

mod second_call_under_an_if {
    use super::*;

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32) -> u32 {
                let y = $inner(x);
                if y & 48 != 0 { $inner(y ^ 5).wrapping_add(x) } else { y }
            }
        };
    }
    tree!(mix h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        h8(x ^ key)
    }
}

mod calls_in_both_arms {
    use super::*;

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32) -> u32 {
                if x & 16 == 0 { $inner(mix(x)) ^ 3 } else { $inner(x.rotate_left(5)).wrapping_add(x) }
            }
        };
    }
    tree!(mix h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        h8(x ^ key)
    }
}

mod private_arrays {
    use super::*;

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32) -> u32 {
                let mut own = [x, x >> 3, 7, !x];
                own[x as usize >> 30] = $inner(x);
                $inner(own[x as usize & 3]) ^ own[x as usize >> 30]
            }
        };
    }
    tree!(mix h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        h8(x ^ key)
    }
}

mod question_marks {
    use super::*;

    #[device]
    fn h0(x: u32) -> Option<u32> {
        mix(x).checked_add(1 << 22)
    }

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32) -> Option<u32> {
                Some($inner($inner(x)? ^ 5)?.wrapping_add(x))
            }
        };
    }
    tree!(h0 h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        h8(x ^ key).unwrap_or(key)
    }
}

mod mutable_state {
    use super::*;

    #[device]
    fn h0(x: u32, state: &mut (u32, u32)) -> u32 {
        state.0 = mix(state.0) ^ x;
        if state.0 & 16 == 0 {
            state.1 = state.1.wrapping_add(x);
        }
        state.0 ^ state.1
    }

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32, state: &mut (u32, u32)) -> u32 {
                let y = $inner(x, state);
                state.1 ^= y;
                $inner(y, state).wrapping_add(x)
            }
        };
    }
    tree!(h0 h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        let mut state = (key, 1);
        h8(x, &mut state) ^ state.1
    }
}

mod divisions {
    use super::*;

    #[device]
    fn h0(x: u32, key: u32) -> u32 {
        mix(x).wrapping_add(x / key) ^ (key % (x ^ 0x1234_5678))
    }

    macro_rules! level {
        ($outer:ident $inner:ident) => {
            #[device]
            fn $outer(x: u32, key: u32) -> u32 {
                $inner($inner(x, key) ^ 5, key).wrapping_add(x)
            }
        };
    }
    tree!(h0 h1 h2 h3 h4 h5 h6 h7 h8);

    #[device]
    pub fn top(x: u32, key: u32) -> u32 {
        h8(x, key)
    }
}
