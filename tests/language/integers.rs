//! Every operator and method of the integers, at the edges of each width and sign.

macro_rules! suite {
    ($ty:ident $unsigned:ident $($more:tt)*) => {
        mod $ty {
            use oxcl::prelude::*;

            type Int = $ty;
            type Unsigned = $unsigned;

            cases!(
    fn loops_that_leave_on_overflow(a: u64, b: u8) -> [u64; 4] {
        let mut found = [0; 4];
        for turn in 0..u64::from(b) {
            let Some(sum) = a.checked_add(turn) else { break };
            found[0] ^= sum.rotate_left(turn as u32);
        }
        for turn in 0..u64::from(b) {
            if a.wrapping_add(turn) < a {
                break;
            }
            found[1] ^= a.rotate_left(turn as u32) | 1 << (turn % 64);
        }
        for turn in 0..i32::from(b) {
            let Some(sum) = (a as i32).checked_add(turn) else { break };
            found[2] ^= (sum as u64).rotate_left(turn as u32);
        }
        for turn in 0..i64::from(b) {
            let Some(rest) = (a as i64).checked_sub(turn) else { break };
            found[3] ^= (rest as u64).rotate_left(turn as u32);
        }
        found
    }

                fn sum(a: Int, b: Int) -> Int { a + b }
                fn difference(a: Int, b: Int) -> Int { a - b }
                fn product(a: Int, b: Int) -> Int { a * b }
                fn quotient(a: Int, b: Int) -> [Int; 2] { [a / b, a.div_euclid(b)] }
                fn remainder(a: Int, b: Int) -> [Int; 2] { [a % b, a.rem_euclid(b)] }
                fn shifts(a: Int, b: Int) -> [Int; 2] { [a << b, a >> b] }
                fn power(a: Int, b: u8) -> Int { a.pow(b.into()) }
                fn clamp(a: Int, b: Int) -> Int { a.clamp(b, 100) }
                fn logarithms(a: Int, _b: bool) -> (u32, u32, Int) { (a.ilog2(), a.ilog10(), a.isqrt()) }

                fn never_panic(a: Int, b: Int) -> ([Int; 7], [bool; 6], Unsigned) {
                    ([a & b, a | b, a ^ b, !a, a.min(b), a.max(b), a.midpoint(b)], [a < b, a <= b, a == b, a != b, a >= b, a > b], a.abs_diff(b))
                }

                fn wrapping(a: Int, b: Int) -> [Int; 7] {
                    let by = b as u32;
                    [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(), a.wrapping_shl(by), a.wrapping_shr(by), a.wrapping_pow(by)]
                }

                fn wrapping_division(a: Int, b: Int) -> [Int; 3] {
                    [a.wrapping_div(b), a.wrapping_rem(b), a.saturating_div(b)]
                }

                fn saturating(a: Int, b: Int) -> [Int; 4] {
                    [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_pow(b as u32)]
                }

                fn checked(a: Int, b: Int) -> ([Option<Int>; 10], Option<u32>) {
                    let by = b as u32;
                    let all = [
                        a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b),
                        a.checked_rem_euclid(b), a.checked_neg(), a.checked_shl(by), a.checked_shr(by), a.checked_pow(by),
                    ];
                    (all, a.checked_ilog2())
                }

                fn overflowing(a: Int, b: Int) -> [(Int, bool); 5] {
                    [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg(), a.overflowing_shl(b as u32)]
                }

                fn bits(a: Int, b: u32) -> ([u32; 6], [Int; 6]) {
                    let counts = [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones(), a.trailing_ones()];
                    (counts, [a.rotate_left(b), a.rotate_right(b), a.swap_bytes(), a.reverse_bits(), a.to_be(), Int::from_be_bytes(a.to_le_bytes())])
                }

                $($more)*
            );
        }
    };
}

macro_rules! signed {
    ($($ty:ident $unsigned:ident)*) => {$(
        suite!($ty $unsigned
            fn negation(a: Int, b: bool) -> Int { if b { -a } else { a.abs() } }

            fn signs(a: Int, b: Unsigned) -> ([Int; 6], [Option<Int>; 2], [Unsigned; 2], [bool; 2]) {
                (
                    [a.signum(), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.wrapping_add_unsigned(b), a.saturating_sub_unsigned(b)],
                    [a.checked_abs(), a.checked_add_unsigned(b)],
                    [a.unsigned_abs(), a.cast_unsigned()],
                    [a.is_negative(), a.is_positive()],
                )
            }
        );
    )*};
}

macro_rules! unsigned {
    ($($ty:ident $signed:ident)*) => {$(
        suite!($ty $ty
            fn rounding_up(a: Int, b: Int) -> [Int; 2] { [a.div_ceil(b), a.next_multiple_of(b)] }
            fn next_power(a: Int, _b: bool) -> Int { a.next_power_of_two() }

            fn multiples(a: Int, b: Int) -> ([bool; 2], [Option<Int>; 2]) {
                ([a.is_power_of_two(), a.is_multiple_of(b)], [a.checked_next_power_of_two(), a.checked_next_multiple_of(b)])
            }

            fn signed_steps(a: Int, b: $signed) -> (Int, Int, Option<Int>, $signed) {
                (a.wrapping_add_signed(b), a.saturating_add_signed(b), a.checked_add_signed(b), a.cast_signed())
            }
        );
    )*};
}

signed!(i8 u8 i32 u32 i64 u64);
unsigned!(u16 i16 u32 i32 usize isize);
