//! The types of std that are structs on a device: `u128`, `i128`, `NonZero` and `Cell`.

use std::cell::Cell;
use std::num::{NonZero, NonZeroU32};

use oxcl::prelude::*;

const MULTIPLIER: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;
const TEN: NonZeroU32 = NonZeroU32::new(10).unwrap();

#[device]
struct Generator {
    state: Cell<u128>,
}

#[device]
impl Generator {
    fn next(&self) -> u64 {
        self.state.set(self.state.get().wrapping_mul(MULTIPLIER).wrapping_add(1));
        (self.state.get() >> 64) as u64
    }
}

#[device]
fn bump(counter: &Cell<u32>, by: u32) -> u32 {
    counter.replace(counter.get().wrapping_add(by))
}

cases!(
    fn wide_division(a: u128, b: u128) -> (Option<u128>, Option<i128>) {
        (a.checked_div(b), (a as i128).checked_rem(b as i128))
    }

    fn wide_products_and_floats(a: u128, b: u128) -> (Option<u128>, Option<i128>, f32, f64) {
        (a.checked_mul(b), (a as i128).checked_mul(b as i128), a as f32, b as i128 as f64)
    }

    fn wide_literals_and_patterns(a: u128, b: u8) -> (u8, i128, u64) {
        let kind = match a {
            0 | 1 => 0,
            MULTIPLIER => 1,
            2..=0xffff_ffff_ffff_ffff => 2,
            0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff => 3,
            _ => 4,
        };
        let least = -170_141_183_460_469_231_731_687_303_715_884_105_728;
        let total: u128 = (a / 2..a / 2 + u128::from(b % 4)).map(|x| x >> 8).sum();
        (kind, least + (1 << (b % 127)), (total >> 60) as u64 ^ (1u128 << 70 >> 68) as u64)
    }

    fn wide_overflow(a: u64, b: u8) -> i128 {
        -(i128::from(a) << b) * i128::from(a)
    }

    fn non_zero_divides(a: u32, b: u32) -> (u32, Option<NonZeroU32>, (u32, Option<NonZero<u8>>)) {
        let mut rest = a;
        rest %= TEN;
        (NonZero::new(b).map_or(0, |divisor| a / divisor), NonZeroU32::new(b), (rest, NonZero::new(a as u8)))
    }

    fn cells_change_through_shared_references(a: u32, b: u32) -> [u32; 5] {
        let calls = Cell::new(0);
        let count = |x: u32| bump(&calls, 1) ^ x;
        let bins: [Cell<u32>; 12] = std::array::from_fn(|_| Cell::new(0));
        for at in 0..b % 20 {
            bump(if at % 3 == 0 { &calls } else { &bins[(a.wrapping_add(at) % 12) as usize] }, at);
        }
        let copy = calls.clone();
        let mixed = count(a).wrapping_add(count(b));
        [mixed, calls.get(), copy.take(), bins.iter().fold(0, |all, bin| all * 3 + bin.get()), bump(&Cell::new(a), 1)]
    }

    fn a_struct_holds_a_cell(a: u128, b: u8) -> u64 {
        let generator = Generator { state: Cell::new(a) };
        (0..b % 4).fold(generator.next(), |all, _| all ^ generator.next())
    }
);
