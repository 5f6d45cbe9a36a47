//! `Option`, `Result` and `?`.

use oxcl::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum ParseError {
    Empty,
    NotADigit(u8),
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Failure {
    Parse(ParseError),
    TooLarge { value: u32 },
}

#[device]
impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self::Parse(error)
    }
}

#[device]
fn parse(text: &[u8]) -> Result<u32, ParseError> {
    text.first().ok_or(ParseError::Empty)?;
    text.iter().try_fold(0, |value, &byte| match byte {
        b'0'..=b'9' => Ok(value * 10 + u32::from(byte - b'0')),
        _ => Err(ParseError::NotADigit(byte)),
    })
}

#[device]
fn parse_byte(text: &[u8]) -> Result<u8, Failure> {
    let value = parse(text)?;
    u8::try_from(value).map_err(|_| Failure::TooLarge { value })
}

#[device]
fn even(x: u8) -> Option<u8> {
    (x % 2 == 0).then_some(x)
}

#[device]
fn small(x: u8) -> Result<u8, i16> {
    if x < 6 { Ok(x) } else { Err(-i16::from(x)) }
}

cases!(
    fn question_mark_converts_errors(a: char, b: usize) -> Result<u8, Failure> {
        let text = [b'2', a as u8, b'7'];
        Ok(parse_byte(&text[..b % 4])? / 2)
    }

    fn question_mark_in_loops_and_closures(a: u8, b: u8) -> Option<u8> {
        let step = |x: u8| Some(even(x)? / 2 + 1);
        let mut total = a;
        for _ in 0..3 {
            total = total.checked_add(step(b).unwrap_or(1))?;
        }
        Some(total)
    }

    fn option_combinators(a: u8, b: u8) -> ([Option<u8>; 9], Option<(u8, u8)>) {
        let (x, y) = (even(a), even(b));
        let all = [
            x.and(y),
            x.or(y),
            x.xor(y),
            x.or_else(|| Some(b)),
            x.and_then(|x| even(x / 2)),
            x.filter(|&x| x > b),
            x.map(u8::reverse_bits),
            Some(x).flatten(),
            x.max(y),
        ];
        (all, x.zip(y))
    }

    fn option_consumers(a: u8, b: u8) -> ([u8; 5], [bool; 5], Result<u8, u8>, usize) {
        let x = even(a);
        let values = [
            x.unwrap_or(b),
            x.unwrap_or_else(|| b / 2),
            x.unwrap_or_default(),
            x.map_or(1, |x| x / 2),
            x.map_or_else(|| b, |x| x ^ b),
        ];
        (
            values,
            [x.is_some(), x.is_none(), x.is_some_and(|x| x > b), x.is_none_or(|x| x > b), x == Some(b)],
            x.ok_or_else(|| b),
            x.iter().count(),
        )
    }

    fn options_change_in_place(a: u8, b: u8) -> [Option<u8>; 5] {
        let (mut x, mut y, mut z) = (even(a), even(b), None);
        if let Some(value) = x.as_mut() {
            *value /= 2;
        }
        *y.get_or_insert(3) ^= 8;
        *z.get_or_insert_with(|| b) /= 3;
        let (taken, old) = (x.take(), y.replace(a));
        *x.insert(1) += taken.as_ref().copied().unwrap_or(0);
        [x, y, z.take_if(|z| *z > 1), taken, old]
    }

    fn result_combinators(a: u8, b: u8) -> ([Result<u8, i16>; 6], Option<Result<u8, i16>>) {
        let (x, y) = (small(a), small(b));
        (
            [x.and(y), x.or(y), x.map(|x| x * 2), x.map_err(i16::abs), x.and_then(|x| small(x + 2)), x.or_else(|_| y)],
            x.map(even).transpose(),
        )
    }

    fn result_consumers(a: u8, b: u8) -> ([u8; 4], [bool; 5], Option<u8>, Option<i16>) {
        let x = small(a);
        let values =
            [x.unwrap_or(b), x.unwrap_or_else(|error| error as u8), x.unwrap_or_default(), x.map_or(9, |x| x + 1)];
        (
            values,
            [x.is_ok(), x.is_err(), x.is_ok_and(|x| x > b), x.is_err_and(|error| error < -9), x < small(b)],
            x.ok(),
            x.err(),
        )
    }

    fn options_are_iterators(a: u8, b: u8) -> (u32, Option<u32>, Result<u8, i16>) {
        let all = [even(a), None, even(b)];
        let mut total: u32 = all.iter().flatten().map(|&x| u32::from(x)).sum();
        for x in even(a).into_iter().chain(even(b)) {
            total = total * 3 + u32::from(x);
        }
        (total, [a, b].into_iter().map(|x| even(x).map(u32::from)).sum(), [a, b].into_iter().map(small).product())
    }
);
