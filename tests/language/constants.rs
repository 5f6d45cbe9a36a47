//! Constants and helpers from other modules, and items that macros write.

use oxcl::prelude::*;

mod tables {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy, Debug)]
    pub struct Stop {
        pub at: f32,
        pub colour: [u8; 3],
        pub next: Option<u8>,
    }

    pub const GRADIENT: [Stop; 2] =
        [Stop { at: 0.25, colour: [1, 2, 3], next: Some(1) }, Stop { at: 1.0, colour: [9, 8, 7], next: None }];
    pub const PRIMES: &[u16] = &[2, 3, 5, 7, 11];
    pub const ALPHABET: &[u8; 4] = b"ACGT";
    pub static WEIGHTS: [[f32; 2]; 2] = [[0.5, -1.0], [f32::INFINITY, 1e-40]];

    pub const CRC: [u32; 256] = {
        let (mut table, mut at) = ([0; 256], 0);
        while at < 256 {
            table[at] = crc_of_byte(at as u8);
            at += 1;
        }
        table
    };

    #[device]
    pub const fn crc_of_byte(byte: u8) -> u32 {
        let (mut crc, mut bit) = (byte as u32, 0);
        while bit < 8 {
            crc = if crc & 1 == 1 { 0xEDB8_8320 ^ crc >> 1 } else { crc >> 1 };
            bit += 1;
        }
        crc
    }

    pub mod nested {
        use oxcl::prelude::*;

        const PRIVATE: u32 = 17;

        #[device]
        fn hidden(x: u32) -> u32 {
            x ^ PRIVATE
        }

        #[device]
        pub(crate) fn scramble(x: u32) -> u32 {
            hidden(x) ^ super::crc_of_byte(x as u8)
        }
    }
}

use tables::nested::scramble as renamed;
use tables::*;

/// Shares its name with a function in `nested`.
#[device]
fn hidden(x: u32) -> u32 {
    !x
}

#[device]
fn masked<const BITS: u32, const INVERT: bool>(x: u32) -> u32 {
    (if INVERT { !x } else { x }) & const { (1 << BITS) - 1 }
}

macro_rules! scaled_by {
    ($name:ident, $x:ident, $factor:expr) => {
        #[device]
        fn $name($x: u32) -> u32 {
            let x = 2;
            x * $factor
        }
    };
}

scaled_by!(hygienic, x, x % 5 + 1);

cases!(
    fn tables_of_any_type(a: usize, b: u8) -> (Stop, u16, u8, f32, u32) {
        let stop = &GRADIENT[a % 2];
        let next = stop.next.map_or(*stop, |next| GRADIENT[usize::from(next)]);
        (
            next,
            PRIMES[a % 6],
            ALPHABET[usize::from(b & 3)],
            WEIGHTS[a % 2][usize::from(b % 2)],
            CRC[usize::from(b)] ^ crc_of_byte(a as u8),
        )
    }

    fn constants_of_std(a: f32, b: i64) -> (f32, f64, bool, u32, char) {
        use std::f32::consts::TAU;
        (a * TAU + f32::EPSILON, std::f64::consts::SQRT_2, b == i64::MIN, usize::BITS, char::MAX)
    }

    fn a_constant_is_copied(a: usize, b: u8) -> ([u8; 3], [u8; 3]) {
        let mut stops = GRADIENT;
        stops[0].colour[a % 3] = b;
        (stops[0].colour, GRADIENT[0].colour)
    }

    fn paths_and_renaming(a: u32, b: u32) -> [u32; 3] {
        [renamed(a), self::tables::nested::scramble(b), crate::constants::hidden(a)]
    }

    fn const_generics(a: u32, _b: bool) -> [u32; 3] {
        [masked::<4, false>(a), masked::<4, true>(a), masked::<{ 3 * 3 }, true>(a)]
    }

    fn items_from_macros(a: u32, _b: bool) -> u32 {
        hygienic(a)
    }

    fn conditional_compilation(a: u32, _b: bool) -> u32 {
        #[cfg(test)]
        let x = a / 2;
        #[cfg(not(test))]
        let x = no_such_function(a);
        let mut y = if cfg!(target_pointer_width = "64") { x } else { 0 };
        #[cfg(any())]
        {
            y += 1;
        }
        y ^= 1;
        y
    }
);
