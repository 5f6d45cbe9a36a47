//! Every kind of pattern, in every place that takes one.

use oxcl::prelude::*;

const LOW: i32 = -7;
const ORIGIN: Point = Point { x: 0, y: 0 };
const PAIR: (u8, bool) = (3, true);

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    x: i32,
    y: i32,
}

#[device]
#[derive(Clone, Copy)]
enum Token {
    Move(Point),
    Scale(i32, i32, i32),
    Stop,
}

#[device]
fn token(n: i32) -> Token {
    match n.rem_euclid(3) {
        0 => Token::Move(Point { x: n, y: n / 2 }),
        1 => Token::Scale(n, 2, 3),
        _ => Token::Stop,
    }
}

#[device]
fn cross(&Point { x, y }: &Point, (dx, dy): (i32, i32), [scale, _]: [i64; 2]) -> i64 {
    (i64::from(x) * i64::from(dy % 9) - i64::from(y) * i64::from(dx % 9)) * scale
}

cases!(
    fn literals_and_ranges(a: i32, b: char) -> (u8, u8) {
        let size = match a {
            i32::MIN => 0,
            ..LOW => 1,
            LOW..0 => 2,
            0 | 2 | 4 => 3,
            1..=31 => 4,
            32.. => 5,
        };
        (
            size,
            match b {
                'a'..='z' | 'A'..='Z' => 1,
                '0'..='9' => 2,
                '€' => 3,
                _ => 4,
            },
        )
    }

    fn floats(a: f32, b: bool) -> u8 {
        match (a, b) {
            (0.0, _) => 0,
            (..0.0, true) => 1,
            (0.0..=1.0, _) => 2,
            (f32::INFINITY, false) => 3,
            _ => 4,
        }
    }

    fn constants_of_any_type(a: i32, b: u8) -> u8 {
        match (Point { x: a, y: a % 2 }, (b, a > 0)) {
            (ORIGIN, _) => 0,
            (_, PAIR) => 1,
            (Point { x: LOW, .. }, _) => 2,
            _ => 3,
        }
    }

    fn bindings_and_guards(a: i32, b: i32) -> i32 {
        match (token(a), token(b)) {
            (Token::Move(to @ Point { x: 1..100, y }), _) if y > 1 => to.x + y,
            (Token::Scale(first, ..), Token::Scale(.., last)) => first / last,
            (Token::Move(Point { y: n, .. }) | Token::Scale(n, _, _), Token::Stop) => n,
            (Token::Stop, Token::Scale(n @ (1 | 4 | 7), ..)) => -n,
            _ => -1,
        }
    }

    fn a_guard_runs_for_each_alternative(a: u8, b: u8) -> (u8, u8, u8) {
        let mut tries = 0;
        let large = match (a, b) {
            (x, _) | (_, x)
                if {
                    tries += 1;
                    x > 9
                } =>
            {
                x
            }
            _ => 0,
        };
        let odd = match Some((a, b)) {
            Some((x, _) | (_, x)) if x % 2 == 1 => x,
            _ => 0,
        };
        (large, odd, tries)
    }

    fn guards_that_bind(a: u8, b: u8) -> u8 {
        match a.checked_sub(2) {
            Some(x)
                if let Some(sum) = x.checked_add(b)
                    && sum > 5 =>
            {
                sum
            }
            Some(x) if let 1..4 = b => x,
            _ => 0,
        }
    }

    fn binding_modes(a: i32, b: i32) -> ((Point, Option<i32>), i32) {
        let mut whole = (Point { x: a, y: b }, a.checked_add(b));
        let (Point { x, y: _ }, sum) = &mut whole;
        if let Some(sum) = sum {
            std::mem::swap(x, sum);
        }
        let (Point { ref mut y, x: mut copy }, ref sum) = whole;
        copy /= 2;
        *y = sum.unwrap_or(copy);
        let &&(Point { x, .. }, _) = &&whole;
        (whole, x ^ copy)
    }

    fn slices(a: u8, b: u8) -> (u32, [u8; 2]) {
        let mut all = [a, 2, 3, b, 5];
        let score = match &all[..usize::from(b % 6)] {
            [] => 0,
            &[only] => only.into(),
            [0, ..] | [.., 0] => 1,
            [x, y] if x > y => 2,
            [_, middle @ .., last] => middle.iter().map(|&x| u32::from(x)).sum::<u32>() * 10 + u32::from(*last),
        };
        let [first, rest @ ..] = &mut all;
        rest[2] ^= *first;
        let [_, _, _, tail @ ..] = all;
        (score, tail)
    }

    fn byte_strings(a: char, _b: bool) -> u8 {
        match &[b'o', a as u8] {
            b"of" => 1,
            b"oz" => 2,
            _ => 0,
        }
    }

    fn parameters_and_loops(a: i32, b: i32) -> i64 {
        let mut total = 0;
        for (at, &(point, [x, y])) in [(ORIGIN, [1, 2]), (Point { x: a, y: b }, [b, a])].iter().enumerate() {
            total += cross(&point, (x, y), [at as i64 + 1, 0]);
        }
        total
    }

    fn let_else(a: i32, b: i32) -> i32 {
        let mut total = 0;
        for n in [a, b, 3] {
            let (Token::Move(Point { x: size, .. }) | Token::Scale(_, size, _)) = token(n) else { continue };
            let small @ -50..50 = size else { return -1 };
            total += small;
        }
        total
    }

    fn destructuring_assignment(a: i32, b: i32) -> (Point, [i32; 2]) {
        let (mut point, mut pair) = (ORIGIN, [0; 2]);
        Point { x: pair[1], y: point.x } = Point { x: a, y: b };
        (point.y, .., pair[0]) = (pair[1], 1, 2, point.x);
        _ = pair[0];
        (point, pair)
    }
);
