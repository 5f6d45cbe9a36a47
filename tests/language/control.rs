//! Blocks, branches, loops and jumps.

use oxcl::prelude::*;

#[device]
fn first_set_bit(x: u32) -> Option<u32> {
    for bit in 0..32 {
        while x >> bit & 1 == 1 {
            return Some(bit);
        }
    }
    None
}

#[device]
fn give_up(code: u32) -> ! {
    panic!("gave up with {code}")
}

cases!(
    fn shadowing_and_scopes(a: u8, b: u8) -> (f32, u8) {
        let x = a;
        let y = {
            let x = f32::from(x) / 2.0;
            let x = x + f32::from(b);
            x * x
        };
        (y, x)
    }

    fn deferred_initialisation(a: u32, b: u32) -> (u32, bool) {
        let (larger, swapped);
        if a > b {
            larger = a;
            swapped = false;
        } else {
            (larger, swapped) = (b, true);
        }
        (larger, swapped)
    }

    fn labelled_loops(a: u32, b: u32) -> u32 {
        let mut trace = 0u32;
        'planes: for z in 0..3 {
            'rows: for y in 0..4 {
                let mut x = 0;
                while x < 4 {
                    x += 1;
                    match (a % 7 + x + y * z) % 7 {
                        0 => continue,
                        1 => continue 'rows,
                        2 if b % 2 == 0 => continue 'planes,
                        3 if b % 3 == 0 => break 'rows,
                        4 if b % 5 == z => break 'planes,
                        5 => break,
                        _ => {}
                    }
                    trace = trace.wrapping_mul(31).wrapping_add(x + y + z);
                }
                trace ^= 1;
            }
        }
        trace
    }

    fn breaks_carry_values(a: u16, b: u8) -> ((u64, u32), i8) {
        let (mut n, mut steps) = (u64::from(a), 0);
        let end = loop {
            if n <= 1 || steps == u32::from(b) {
                break (n, steps);
            }
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        };
        let size = 'size: {
            if a < 4 {
                break 'size -1;
            }
            for limit in [10, 100] {
                if a == limit {
                    break 'size 0;
                }
            }
            1
        };
        (end, size)
    }

    fn returns_leave_one_function(a: u32, b: u32) -> u32 {
        let low = first_set_bit(a).unwrap_or(40);
        low + match first_set_bit(b) {
            Some(0) => return 99,
            Some(bit) => bit,
            None if a == 5 => give_up(a),
            None => 50,
        }
    }

    fn ranges_reach_their_limits(a: u8, b: i8) -> [i32; 5] {
        let mut sums = [0; 5];
        for x in a..=u8::MAX {
            sums[0] += i32::from(x);
        }
        for x in (i8::MIN..=b).rev() {
            sums[1] = sums[1] / 2 + i32::from(x);
        }
        for x in (a..u8::MAX).step_by(100) {
            sums[2] += i32::from(x);
        }
        for x in (b..=i8::MAX).step_by(200) {
            sums[3] += i32::from(x);
        }
        for x in (b..5).rev().step_by(3) {
            sums[4] += i32::from(x);
        }
        sums
    }

    fn a_range_is_read_once(a: u8, _b: bool) -> (u32, u32) {
        let (mut end, mut total) = (u32::from(a % 9), 0);
        for mut i in 0..end {
            end += 2;
            i *= 3;
            total += i;
        }
        (end, total)
    }

    fn open_ranges(a: u8, b: u8) -> u8 {
        for x in a.. {
            if x % 50 == b % 50 {
                return x;
            }
        }
        unreachable!()
    }

    fn values_rotate_through_a_loop(a: u32, b: u8) -> [u32; 3] {
        let (mut x, mut y, mut z) = (a, 1, 2);
        for _ in 0..b % 8 {
            (x, y, z) = (y, z, x.wrapping_add(y));
        }
        [x, _, z] = [z, y, x];
        [x, y, z]
    }

    fn conditions_have_effects(a: u8, b: u8) -> (u8, u32) {
        let (mut left, mut turns) = (a, 0);
        while {
            turns += 1;
            left /= 2;
            left > b
        } {}
        (left, turns)
    }

    fn let_chains(a: u32, b: u32) -> u32 {
        let mut n = a % 1000;
        while let Some(next) = n.checked_sub(7)
            && next % 5 != 0
        {
            n = next;
        }
        if let Some(x) = first_set_bit(a)
            && x > 0
            && let Some(y) = first_set_bit(b)
            && x != y
        {
            n + x * y
        } else if let (0, other) | (other, 0) = (a, b) {
            other
        } else {
            n
        }
    }
);
