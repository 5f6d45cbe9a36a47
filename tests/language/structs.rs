//! Structs, tuples and arrays as values, with methods and derives.

use std::marker::PhantomData;
use std::mem;

use oxcl::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    major: u8,
    minor: u16,
    stable: bool,
}

#[device]
impl Version {
    const FIRST: Self = Self { major: 1, minor: 0, stable: true };

    const fn new(major: u8) -> Self {
        Self { major, ..Self::FIRST }
    }

    fn with_minor(mut self, minor: u16) -> Self {
        self.minor = minor;
        self
    }

    fn bump(&mut self) -> &mut Self {
        self.minor = self.minor.wrapping_add(1);
        self.stable ^= true;
        self
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Metres(f32);

#[device]
#[derive(Clone, Debug, Default, PartialEq)]
struct Board {
    cells: [[u8; 3]; 3],
    last: Option<(usize, usize)>,
    version: Version,
}

#[device]
struct Ring<T, const N: usize> {
    items: [T; N],
    head: usize,
    len: usize,
}

#[device]
impl<T: Copy + Default, const N: usize> Ring<T, N> {
    const CAPACITY: usize = N;

    fn new() -> Self {
        Ring { items: [T::default(); N], head: 0, len: 0 }
    }

    fn push(&mut self, item: T) -> Option<T> {
        let old = mem::replace(&mut self.items[(self.head + self.len) % N], item);
        if self.len == Self::CAPACITY {
            self.head = (self.head + 1) % N;
            return Some(old);
        }
        self.len += 1;
        None
    }

    fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len).map(move |at| &self.items[(self.head + at) % N])
    }
}

#[device]
struct Seconds;

#[device]
struct Quantity<Unit> {
    value: u32,
    unit: PhantomData<Unit>,
}

#[device]
struct Settings {
    gain: f32,
    taps: u8,
}

#[device]
impl Default for Settings {
    fn default() -> Self {
        Settings { gain: 1.5, taps: 3 }
    }
}

/// Counts its clones, which a bitwise copy would not.
#[device]
struct Generation(u32);

#[device]
impl Clone for Generation {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
#[derive(Clone)]
struct Family<T> {
    members: [T; 2],
}

cases!(
    fn wrappers_of_std(a: u32, b: u32) -> (std::num::Wrapping<u32>, bool, [u32; 3]) {
        use std::cmp::Reverse;
        use std::num::Wrapping;
        let mut x = Wrapping(a) * Wrapping(0x9e37_79b9) + Wrapping(b);
        x ^= x >> b as usize;
        x += 7;
        x -= !Wrapping(a) / Wrapping(b);
        let mut all = [a, 5, b];
        all.sort_by_key(|&key| Reverse(key));
        (-x, Reverse(a) < Reverse(b), all)
    }

    fn items_inside_a_body(a: u8, b: u8) -> u32 {
        struct Pair(u8, u8);
        impl Pair {
            fn joined(&self) -> u32 {
                widen(self.0) << 8 | widen(self.1)
            }
        }
        fn widen(byte: u8) -> u32 {
            byte.into()
        }
        Pair(a, b).joined()
    }

    fn methods_and_update_syntax(a: u8, b: u16) -> (Version, Version) {
        let mut version = Version::new(a).with_minor(b);
        let before = version;
        Version::bump(version.bump()).bump();
        (Version { major: 9, ..before }, version)
    }

    fn derived_comparisons(a: u8, b: u16) -> ([bool; 4], i8, Version, Version) {
        let (x, y) = (Version { major: a, minor: b, stable: a > 3 }, Version::new(b as u8).with_minor(a.into()));
        ([x == y, x < y, x >= Version::FIRST, x != Version::default()], x.cmp(&y) as i8, x.max(y), std::cmp::min(x, y))
    }

    fn comparisons_with_nan(a: f32, b: f32) -> [bool; 6] {
        [
            Metres(a) == Metres(b),
            Metres(a) <= Metres(b),
            (1, a) < (1, b),
            (a, 1) >= (b, 2),
            [a, b] > [b, a],
            Some(a) < Some(b),
        ]
    }

    fn aggregates_are_copied(a: u8, b: usize) -> (Board, Board, bool) {
        let mut board = Board::default();
        board.cells[b % 3][1] = a;
        let snapshot = board.clone();
        board.cells[1] = board.cells[0];
        board.cells[0][b % 2] = 7;
        board.last = Some((0, b % 2));
        board.version.bump();
        let same = board.cells[2] == snapshot.cells[2] && board != snapshot;
        (snapshot, board, same)
    }

    fn fields_run_in_written_order(a: u8, _b: bool) -> Version {
        let mut n = a / 2;
        let mut next = || {
            n += 1;
            n
        };
        Version { stable: next() % 2 == 0, minor: next().into(), major: next() }
    }

    fn generic_containers(a: u8, b: u32) -> (Option<(u8, bool)>, u32, u64) {
        let (mut pairs, mut words, mut dropped) = (Ring::<_, 3>::new(), Ring::<u64, 5>::new(), None);
        for k in 0..a % 9 {
            dropped = pairs.push((k, k % 2 == 0)).or(dropped);
            words.push(u64::from(b) << k);
        }
        (dropped, pairs.iter().fold(0, |digits, &(k, _)| digits * 10 + u32::from(k)), words.iter().sum())
    }

    fn swap_replace_and_take(a: u8, b: u16) -> (Version, Version, Version, [u8; 2], usize) {
        let (mut x, mut y, mut pair) = (Version::new(a), Version::FIRST.with_minor(b), [a, 2]);
        mem::swap(&mut x, &mut y);
        mem::swap(&mut x.major, &mut pair[b as usize % 2]);
        let taken = mem::take(&mut y);
        let pair = mem::replace(&mut pair, [0; 2]);
        (x, y, taken, pair, size_of::<Version>() + mem::align_of::<u64>())
    }

    fn units_and_markers(a: u32, _b: bool) -> (u32, (), Metres) {
        let time = Quantity::<Seconds> { value: a, unit: PhantomData };
        let (Seconds, Quantity { value, .. }) = (Seconds, time);
        let Metres(length) = Some(value as f32).map(Metres).unwrap();
        (value, (), Metres { 0: length })
    }

    fn written_defaults(a: u8, _b: bool) -> (f32, u8, u8, (i32, [f32; 2])) {
        let settings = Settings { taps: a, ..Default::default() };
        (settings.gain, settings.taps, None::<Settings>.unwrap_or_default().taps, Default::default())
    }

    fn written_clones_run(a: u8, _b: bool) -> (u32, u32) {
        let family = Family { members: [Generation(a.into()), Generation(0)] };
        let (later, _) = (family.clone(), 1).clone();
        (later.members[0].0, family.members.iter().cloned().map(|member| member.0).sum())
    }
);
