//! Each way to panic gives Rust's message and position.

use oxcl::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reading {
    Missing,
    Value { volts: f32, channel: (u8, char) },
}

#[device]
fn reading(a: u8) -> Reading {
    if a < 2 { Reading::Missing } else { Reading::Value { volts: f32::from(a) / 8.0, channel: (a, 'µ') } }
}

cases!(
    fn inside_the_arguments_of_macros(a: usize, b: usize) -> bool {
        let (flags, numbers) = ([true; 5], [1; 4]);
        assert!(flags[a]);
        assert_eq!(numbers[a], numbers[b]);
        matches!(numbers[a + b], 1)
    }

    fn in_the_places_of_a_destructuring_assignment(a: usize, b: usize) -> [u8; 4] {
        let mut numbers = [0; 4];
        (numbers[a], [_, { &mut numbers }[b]]) = (1, [2, 3]);
        numbers
    }

    fn assertions(a: u8, b: u8) -> u8 {
        assert!(a != 1 && (b as u32) < 255);
        assert!(a != 2, "a is {}, and b is {b}", a);
        assert_eq!(a == 3, false);
        assert_ne!(reading(a), reading(b), "the readings of {a} and {b}");
        debug_assert!(a != 4, "only in debug builds");
        debug_assert_eq!([a / 5, 0], [a / 5, u8::from(a == 5)]);
        a
    }

    fn macros(a: u8, b: bool) -> u8 {
        match (a, b) {
            (0, _) => panic!(),
            (1, false) => unreachable!(),
            (1, true) => unreachable!("not with {b}"),
            (2, false) => todo!(),
            (2, true) => unimplemented!("{a}"),
            (3, _) => panic!("100% \"text\" \\ %s %n {{braces}} */ größe\n"),
            _ => a,
        }
    }

    fn format_specifications(a: i16, b: f64) -> i16 {
        let width = 9;
        assert!(
            a < 5,
            "{a:+05} {a:#x} {0:#010b} {b:.2} {b:e} {b:?} {b:>width$.1} {name:*^7} {1:?}",
            a as u8,
            (a, [b > 0.0]),
            name = "abc"
        );
        a
    }

    fn unwrapping(a: u8, b: u8) -> u8 {
        let checked = if a == 4 { Err(reading(b)) } else { Ok(a) };
        let other: Result<u8, u8> = if a == 5 { Ok(b) } else { Err(1) };
        let narrow = i8::try_from(a).unwrap();
        a.checked_sub(1).unwrap() / 4
            + a.checked_sub(2).expect("a is at least two") / 4
            + checked.expect("a reading") / 4
            + other.unwrap_err()
            + narrow as u8 / 8
    }

    fn indices(a: usize, b: usize) -> u8 {
        let mut rows = [[1, 2, 3], [4, 5, 6]];
        rows[a][b] += 1;
        rows[0].swap(a + 2, b);
        rows[0][0]
    }

    fn slice_arguments(a: usize, b: u8) -> u8 {
        let mut values = [1, 2, 3, 4];
        match b {
            0 => values[..2].copy_from_slice(&[7; 5][..a % 6]),
            1 => values[0] = values.iter().step_by(a).count() as u8,
            2 => values[0] = values.split_at(a).1.len() as u8,
            3 => values[0] = values.windows(a).count() as u8,
            4 => values[0] = values[1..=a].len() as u8,
            5 => values[0] = <[u8; 2]>::try_from(&values[..a % 5]).unwrap()[1],
            _ => {}
        }
        values[0]
    }

    fn the_first_panic_wins(a: u8, b: u8) -> u8 {
        let table = [10, 20, 30];
        table[usize::from(a % 5)] / b + (a - b) * 9
    }

    fn unused_results_still_panic(a: usize, b: u8) -> bool {
        let _ = 1 / b;
        let _unused = [1, 2, 3][a];
        true
    }
);
