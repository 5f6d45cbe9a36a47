//! Strings, which a device can choose, compare and show.

use oxcl::prelude::*;

const NAMES: [&str; 3] = ["zero", "one", "two"];

#[device]
fn halve(x: u8) -> Result<u8, &'static str> {
    match x {
        0 => Err("nothing to halve"),
        _ if x % 2 == 1 => Err("odd"),
        _ => Ok(x / 2),
    }
}

cases!(
    fn as_errors(a: u8, b: u8) -> (u8, bool) {
        let score = match halve(a).and_then(halve) {
            Ok(quarter) => quarter,
            Err("odd") => 100,
            Err(_) => 200,
        };
        (score + halve(b).unwrap() % 2, halve(a) == halve(b))
    }

    fn in_messages(a: u8, b: bool) -> u8 {
        let mut name = NAMES[usize::from(a % 3)];
        for turn in 0..a % 4 {
            assert!(turn < 2, "{name} and {:?}", if b { "yes" } else { "no" });
            name = "later";
        }
        a
    }

    fn as_bytes(a: u8, b: usize) -> (u32, u8, usize) {
        let hash = "hé!".bytes().fold(u32::from(a), |hash, byte| hash * 31 + u32::from(byte));
        (hash, "abcd".as_bytes()[b], "four".len())
    }
);
