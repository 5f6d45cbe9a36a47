//! How values of each type are drawn from a tape and shown to it.

use std::cell::Cell;
use std::char::{CharTryFromError, TryFromCharError};
use std::cmp::Ordering;
use std::num::{NonZero, TryFromIntError, Wrapping};
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use oxcl::prelude::*;

use super::tape::{Kind, Tape};

#[device]
pub trait Draw: Sized {
    fn drawn(t: &Tape<'_>) -> Self;
}

#[device]
pub trait Observe: Sized {
    fn show(self, t: &Tape<'_>);
}

#[device]
pub fn draw<T: Draw>(t: &Tape<'_>) -> T {
    T::drawn(t)
}

#[device]
pub fn see<T: Observe>(t: &Tape<'_>, value: T) {
    value.show(t);
}

#[device]
pub fn below(t: &Tape<'_>, count: usize) -> usize {
    t.read(Kind::Choice(count)) as usize
}

/// Leaves a mark on the tape, and gives the value.
#[device]
pub fn noted<T>(t: &Tape<'_>, value: T) -> T {
    see(t, 111_u8);
    value
}

/// The result of a closure.
#[device]
pub fn called<T: Draw>(t: &Tape<'_>) -> T {
    noted(t, draw(t))
}

#[device]
pub fn text(t: &Tape<'_>) -> &'static str {
    match below(t, 3) {
        0 => "",
        1 => "one",
        _ => "dü {}",
    }
}

/// It may be exhausted.
#[device]
pub fn inclusive_range(t: &Tape<'_>) -> RangeInclusive<usize> {
    let mut range = draw::<RangeInclusive<usize>>(t);
    if draw(t) {
        range.next();
    }
    range
}

/// A value that tells what was done with it. Only the key is compared, so the history shows which of two equals is taken.
#[device]
#[derive(Copy, Debug)]
pub struct Spy {
    key: u8,
    history: u32,
}

#[device]
impl Spy {
    fn marked(&self, mark: u32) -> Self {
        Self { key: self.key, history: self.history.wrapping_mul(10).wrapping_add(mark) }
    }
}

#[device]
impl Clone for Spy {
    /// The panic shows a clone that is then dropped.
    fn clone(&self) -> Self {
        assert!(self.history != 0, "it is cloned");
        self.marked(1)
    }

    fn clone_from(&mut self, source: &Self) {
        *self = source.marked(2);
    }
}

#[device]
impl Default for Spy {
    fn default() -> Self {
        Self { key: 1, history: 99 }
    }
}

#[device]
impl PartialEq for Spy {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Spy {}

#[device]
impl PartialOrd for Spy {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.key.cmp(&other.key))
    }
}

#[device]
impl Ord for Spy {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }

    fn min(self, other: Self) -> Self {
        if other.key < self.key { other.marked(3) } else { self.marked(3) }
    }

    fn max(self, other: Self) -> Self {
        if other.key < self.key { self.marked(4) } else { other.marked(4) }
    }
}

macro_rules! draws {
    ($t:ident; $([$($generics:tt)*] $ty:ty => $value:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Draw for $ty {
            fn drawn($t: &Tape<'_>) -> Self {
                $value
            }
        }
    )*};
}

macro_rules! shows {
    ($t:ident; $([$($generics:tt)*] $ty:ty: |$value:pat_param| $shown:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Observe for $ty {
            fn show(self, $t: &Tape<'_>) {
                let $value = self;
                $shown;
            }
        }
    )*};
}

macro_rules! integers {
    ($($sign:ident: $($ty:ident)*;)*) => {$($(
        draws!(t; [] $ty => t.read(Kind::$sign($ty::BITS)) as $ty;);
        shows!(t; [] $ty: |value| t.write(Kind::$sign($ty::BITS), value as u64););
    )*)*};
}

macro_rules! vectors {
    ($($ty:ty),*) => {$(
        draws!(t; [] $ty => <$ty>::from_array(draw(t)););
        shows!(t; [] $ty: |vector| see(t, vector.to_array()););
    )*};
}

macro_rules! non_zero {
    ($($ty:ident)*) => {$(
        draws!(t; [] NonZero<$ty> => NonZero::new(draw::<$ty>(t)).unwrap_or(NonZero::<$ty>::MAX););
        shows!(t; [] NonZero<$ty>: |value| see(t, value.get()););
    )*};
}

integers!(Signed: i8 i16 i32 i64 isize; Unsigned: u8 u16 u32 u64 usize;);
vectors!(Float2, Float3, Float4, Double2, Double3, Double4, Int2, Int3, Int4, UChar2, UChar3, UChar4);
non_zero!(i8 i128 u8 u32 u128);

draws! { t;
    [] () => _ = t;
    [] bool => below(t, 2) == 1;
    [] char => char::from_u32(t.read(Kind::Char) as u32).unwrap_or('?');
    [] f32 => f32::from_bits(t.read(Kind::F32) as u32);
    [] f64 => f64::from_bits(t.read(Kind::F64));
    [] u128 => draw::<i128>(t) as u128;
    [] i128 => match below(t, 4) { 0 => draw::<i64>(t) as i128, 1 => draw::<u64>(t) as i128, _ => (draw::<i64>(t) as i128) << 64 | draw::<u64>(t) as i128 };
    [T: Draw] Cell<T> => Cell::new(draw(t));
    [A: Draw, B: Draw, C: Draw, D: Draw] (A, B, C, D) => (draw(t), draw(t), draw(t), draw(t));
    [] Ordering => below(t, 3).cmp(&1);
    [] Spy => { let both = below(t, 3 * 32); Spy { key: (both / 32) as u8, history: (both % 32) as u32 } };
    [T: Draw] Wrapping<T> => Wrapping(draw(t));
    [T: Draw] Option<T> => if below(t, 3) > 0 { Some(draw(t)) } else { None };
    [T: Draw, E: Draw] Result<T, E> => if below(t, 3) > 0 { Ok(draw(t)) } else { Err(draw(t)) };
    [A: Draw, B: Draw] (A, B) => (draw(t), draw(t));
    [T: Draw, const N: usize] [T; N] => std::array::from_fn(|_| draw(t));
    [T: Draw] Range<T> => draw(t)..draw(t);
    [T: Draw] RangeInclusive<T> => draw(t)..=draw(t);
    [T: Draw] RangeFrom<T> => draw(t)..;
    [T: Draw] RangeTo<T> => ..draw(t);
    [T: Draw] RangeToInclusive<T> => ..=draw(t);
}

shows! { t;
    [] (): |()| _ = t;
    [] bool: |value| see(t, value as u8);
    [] char: |value| t.write(Kind::Char, value as u64);
    [] f32: |value| t.write(Kind::F32, value.to_bits() as u64);
    [] f64: |value| t.write(Kind::F64, value.to_bits());
    [] u128: |value| see(t, value as i128);
    [] i128: |value| see(t, ((value >> 64) as i64, value as u64));
    [T: Observe] Cell<T>: |cell| see(t, cell.into_inner());
    [A: Observe, B: Observe, C: Observe, D: Observe] (A, B, C, D): |(a, b, c, d)| see(t, (a, b, (c, d)));
    [] Ordering: |value| see(t, value as i8);
    [] Spy: |spy| see(t, (spy.history as u64).wrapping_mul(1000).wrapping_add(spy.key as u64));
    [] TryFromIntError: |_| _ = t;
    [] TryFromCharError: |_| _ = t;
    [] CharTryFromError: |_| _ = t;
    [T: Observe] Wrapping<T>: |value| see(t, value.0);
    [T: Observe] Option<T>: |value| match value { Some(held) => see(t, (true, held)), None => see(t, false) };
    [T: Observe, E: Observe] Result<T, E>: |value| match value { Ok(held) => see(t, (true, held)), Err(error) => see(t, (false, error)) };
    [A: Observe, B: Observe] (A, B): |(a, b)| { see(t, a); see(t, b) };
    [A: Observe, B: Observe, C: Observe] (A, B, C): |(a, b, c)| see(t, (a, (b, c)));
    [T: Observe, const N: usize] [T; N]: |values| for value in values { see(t, value) };
    [T: Observe + Copy] &T: |value| see(t, *value);
    [T: Observe + Copy] &[T]: |values| { see(t, values.len()); for value in values { see(t, *value) } };
    // What is written shows where the reference points.
    [T: Observe + Draw + Copy] &mut T: |value| { see(t, *value); *value = draw(t) };
    [T: Observe + Draw + Copy] &mut [T]: |values| { see(t, values.len()); for value in values { see(t, value) } };
}
