//! Enums with discriminants, payloads and generic parameters.

use std::cmp::Ordering;

use oxcl::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i16)]
enum Level {
    High = 300,
    Low = -2,
    #[default]
    Middle,
}

#[device]
impl Level {
    const ALL: [Self; 3] = [Self::Low, Self::Middle, Self::High];

    fn next(self) -> Self {
        use Level::*;
        match self {
            Low => Middle,
            Middle | High => High,
        }
    }
}

#[device]
impl TryFrom<i16> for Level {
    type Error = i16;

    fn try_from(code: i16) -> Result<Self, Self::Error> {
        Self::ALL.into_iter().find(|&level| level as i16 == code).ok_or(code)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Shape {
    Point,
    Circle(f32),
    Rectangle { width: u16, height: u16 },
    Path([i8; 3], Level),
}

#[device]
impl Shape {
    fn numbered(n: u32) -> Self {
        match n % 4 {
            0 => Self::Point,
            1 => Self::Circle(n as f32),
            2 => Shape::Rectangle { height: 3, width: n as u16 },
            _ => Shape::Path([n as i8, 0, -1], Level::ALL[n as usize % 3]),
        }
    }

    fn grow(&mut self) {
        match self {
            Self::Point => *self = Self::Circle(1.0),
            Self::Circle(radius) => *radius *= 2.0,
            Self::Rectangle { width, height } => std::mem::swap(width, height),
            Self::Path(steps, level) => {
                steps.reverse();
                *level = level.next();
            }
        }
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Either<L, R> {
    Left(L),
    Right(R),
}

#[device]
impl<L, R> Either<L, R> {
    fn flip(self) -> Either<R, L> {
        match self {
            Either::Left(left) => Either::Right(left),
            Either::Right(right) => Either::Left(right),
        }
    }
}

#[device]
#[derive(Clone, Copy)]
enum Lexer {
    Start,
    Number { value: u32, digits: u8 },
    Failed(u8),
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Axis {
    X,
    Y,
}

cases!(
    fn discriminants(a: usize, b: i16) -> (i32, u8, [bool; 2], Level, Result<Level, i16>) {
        let level = Level::ALL[a % 3];
        (
            level as i32,
            level.next() as u8,
            [level < Level::High, level == Level::default()],
            level.max(Level::Middle),
            b.try_into(),
        )
    }

    fn payloads_change_in_place(a: u32, b: u8) -> Shape {
        let mut shape = Shape::numbered(a);
        for _ in 0..b % 4 {
            shape.grow();
        }
        shape
    }

    fn derived_order(a: u32, b: u32) -> (bool, Option<Ordering>, bool) {
        let (x, y) = (Shape::numbered(a), Shape::numbered(b));
        (x == y, x.partial_cmp(&y), x != y)
    }

    fn arrays_of_enums(a: u32, b: usize) -> [Shape; 3] {
        let mut shapes = [Shape::Point; 3];
        shapes[b % 3] = Shape::numbered(a);
        shapes.iter_mut().filter(|shape| !matches!(shape, Shape::Circle(r) if *r > 4.0)).for_each(Shape::grow);
        shapes
    }

    fn generic_and_nested(a: u32, b: bool) -> Either<Option<Shape>, Either<u8, f64>> {
        let inner = if b { Either::Left(f64::from(a)) } else { Either::Right(a as u8) };
        if a % 3 == 0 { Either::Left(inner.flip()) } else { Either::Right(b.then(|| Shape::numbered(a))) }.flip()
    }

    fn state_machine(a: char, b: u8) -> (u32, u8) {
        let mut state = Lexer::Start;
        for byte in [b' ', a as u8, b'7', b'0' + b % 12] {
            state = match (state, byte) {
                (Lexer::Start, b' ') => Lexer::Start,
                (Lexer::Start, digit @ b'0'..=b'9') => Lexer::Number { value: (digit - b'0').into(), digits: 1 },
                (Lexer::Number { value, digits }, b'0'..=b'9') => {
                    Lexer::Number { value: value * 10 + u32::from(byte - b'0'), digits: digits + 1 }
                }
                (failed @ Lexer::Failed(_), _) => failed,
                (_, other) => Lexer::Failed(other),
            };
        }
        match state {
            Lexer::Start => (0, 0),
            Lexer::Number { value, digits } => (value, digits),
            Lexer::Failed(byte) => (u32::MAX, byte),
        }
    }

    fn orderings(a: i32, b: i32) -> (Ordering, Ordering, [bool; 3], u8) {
        let order = (a % 2).cmp(&(b % 2)).then_with(|| b.cmp(&a));
        let rank = match a.cmp(&b) {
            Ordering::Less => 1,
            Ordering::Equal => 2,
            Ordering::Greater => 3,
        };
        (order.reverse(), order.then(Ordering::Less), [order.is_lt(), order.is_ge(), order == Ordering::Equal], rank)
    }

    fn variants_named_in_capitals(a: bool, b: u8) -> (u8, Axis) {
        let axis = if a { Axis::X } else { Axis::Y };
        (
            match axis {
                Axis::X => b,
                Axis::Y => [1, 2][axis as usize],
            },
            axis,
        )
    }
);
