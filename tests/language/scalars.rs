//! Operators, casts, literals and conversions.

use oxcl::prelude::*;

type Real = f64;

cases!(
    fn precedence(a: u32, b: u32) -> (u32, bool, i64) {
        let (x, y) = (a % 50, b % 50);
        (x + y * 3 << 1 ^ x & 5 | y >> 1 + 1, x < y || x == 3 && !(y > 4), -(x as i64) as u8 as i64 - 2 - y as i64)
    }

    fn operands_run_left_to_right(a: u8, b: u8) -> [u32; 3] {
        let mut x = u32::from(a);
        let first = x + {
            x += 7;
            x
        } * {
            x = b.into();
            2
        };
        x -= {
            x += 9;
            4
        };
        let (mut cells, mut at) = ([1, 2, 3], 0);
        cells[at] += {
            at = 2;
            x
        };
        [first, x, cells[0] * 1000 + cells[2]]
    }

    fn logic_short_circuits(a: u8, b: bool) -> (u8, bool) {
        let mut effects = 0;
        let lazy = (b || {
            effects += 1;
            a > 3
        }) && {
            effects += 10;
            a != 0 && 100 / a > 1
        };
        let eager = (b | {
            effects += 100;
            a > 3
        }) ^ (a > 9) & b;
        (effects, lazy != eager)
    }

    fn compound_assignment(a: i32, b: u8) -> i64 {
        let (mut x, y) = (i64::from(a), i64::from(b) + 1);
        x += y;
        x *= 3;
        x -= 11;
        x /= y;
        x <<= 3u8;
        x ^= 0x55;
        x %= 100_003;
        x |= y;
        x >>= 1i16;
        x &= !2;
        x
    }

    fn narrow_integers_are_not_promoted(a: u8, b: i16) -> (u8, u8, i16, bool, i32) {
        (a << 4 >> 4, !a / 5, b.wrapping_mul(b) >> 3, !a == 255, (a as i8 >> 1) as i32)
    }

    fn casts_between_integers(a: i64, b: u32) -> ((i8, u8, i16, u16, i32, u32, u64, usize), (i8, i32, i64, isize)) {
        (
            (a as i8, a as u8, a as i16, a as u16, a as i32, a as u32, a as u64, a as i8 as usize),
            (b as i8, b as i32, b as i64, b as i32 as isize),
        )
    }

    fn casts_to_floats_round(a: i64, b: u64) -> ([f32; 4], [f64; 3]) {
        ([a as f32, b as f32, a as i32 as f32, b as u32 as f32], [a as f64, b as f64, b as u8 as Real])
    }

    fn casts_from_floats_saturate(
        a: f32,
        b: f64,
    ) -> ((i8, u8, i16, u16, i32, u32, i64, u64), (i8, u16, i32, u32, isize, usize), f64, f32) {
        let single = (a as i8, a as u8, a as i16, a as u16, a as i32, a as u32, a as i64, a as u64);
        (single, (b as i8, b as u16, b as i32, b as u32, b as isize, b as usize), a as f64, b as f32)
    }

    fn literals_get_inferred_types(a: u8, _b: bool) -> (f32, f64, u64, i64, u8) {
        let (tenth, third, one) = (0.1, 1.0 / 3.0, 1);
        let spelled = 0b1010 + 0o17 + 0xF_u8 + b'a';
        (f32::from(a) * tenth, third * 3e-1, one << 50, 3_000_000_000 as i64 - -128i8 as i64 + !0 as u8 as i64, spelled)
    }

    fn lossless_conversions(a: u8, b: bool) -> (u64, i16, f32, f64, usize, char, i32) {
        let wide: i16 = a.into();
        (
            u64::from(a),
            wide,
            f32::from(wide),
            f64::from(f32::from(b)),
            usize::from(b),
            char::from(a),
            Into::<i32>::into(b),
        )
    }

    fn fallible_conversions(a: i64, b: u32) -> (Option<u8>, Option<i32>, Option<usize>, bool, Option<char>, i16) {
        let index: Option<usize> = a.try_into().ok();
        (
            u8::try_from(a).ok(),
            i32::try_from(b).ok(),
            index,
            u64::try_from(a).is_err(),
            char::from_u32(b),
            b.try_into().unwrap_or(-1),
        )
    }

    fn bytes(a: u32, b: i16) -> ([u8; 4], [u8; 2], u32, i16, f32, [u8; 8]) {
        let [low, .., high] = a.to_le_bytes();
        (
            a.to_be_bytes(),
            b.to_ne_bytes(),
            u32::from_le_bytes([high, 1, 2, low]),
            i16::from_be_bytes([low, high]),
            f32::from_le_bytes([low, high, 0x80, 0x3F]),
            f64::from(b).to_be_bytes(),
        )
    }

    fn bools(a: bool, b: bool) -> (bool, bool, Option<u8>, Option<i32>, i8, bool) {
        let mut all = a;
        all &= b;
        (all, a < b, a.then_some(4), b.then(|| a as i32 - 1), a.cmp(&b) as i8, a.max(b))
    }

    fn chars(a: char, b: u8) -> ([bool; 9], char, char, Option<u32>, Option<char>, u32, usize) {
        let tests = [
            a.is_ascii(),
            a.is_ascii_digit(),
            a.is_ascii_hexdigit(),
            a.is_ascii_alphabetic(),
            a.is_ascii_alphanumeric(),
            a.is_ascii_uppercase(),
            a.is_ascii_whitespace(),
            a.is_ascii_punctuation(),
            a > b as char,
        ];
        (
            tests,
            a.to_ascii_uppercase(),
            a.to_ascii_lowercase(),
            a.to_digit(16),
            char::from_digit(b.into(), 36),
            a as u32,
            a.len_utf8(),
        )
    }

    fn ascii_bytes(a: char, b: u8) -> ([bool; 5], u8, u8) {
        let byte = a as u8;
        let tests = [
            byte.is_ascii_digit(),
            byte.is_ascii_lowercase(),
            byte.is_ascii_graphic(),
            byte.is_ascii_control(),
            byte.eq_ignore_ascii_case(&b),
        ];
        (tests, byte.to_ascii_uppercase(), b.to_ascii_lowercase())
    }

    fn operators_take_references(a: u8, b: f32) -> (u32, f32, bool, u32) {
        let (x, y) = (&u32::from(a), &b);
        let mut total = 1;
        total += x;
        (x + x * 2 + &1, -y * y / 2.0, x < &9 && &&x != &&&4, total ^ !x)
    }

    #[allow(non_snake_case)]
    fn names_that_c_reserves(global: u32, float4: u32) -> u32 {
        let (kernel, half, int, min, größe, r#in, signed, M_PI, get_global_id) =
            (global / 2, float4, 1, 2, 3, 4, 5, 6, 7);
        kernel ^ half.min(min) ^ int ^ größe ^ r#in << signed ^ M_PI * get_global_id
    }
);
