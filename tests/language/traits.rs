//! Traits, generics and the impls of std's traits.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, BitOr, Deref, DerefMut, Index, IndexMut, Mul, Neg, Not, Sub};

use oxcl::prelude::*;

#[device]
trait Generator {
    type Word: Into<u64>;
    const WARM_UP: u32 = 1;

    fn seeded(seed: u32) -> Self;
    fn step(&mut self) -> Self::Word;

    fn below(&mut self, limit: u64) -> u64 {
        self.step().into() % limit
    }
}

#[device]
struct Xorshift(u32);

#[device]
impl Generator for Xorshift {
    type Word = u32;
    const WARM_UP: u32 = 3;

    fn seeded(seed: u32) -> Self {
        Self(seed | 1)
    }

    fn step(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }
}

#[device]
struct Counter {
    count: u8,
}

#[device]
impl Generator for Counter {
    type Word = u8;

    fn seeded(seed: u32) -> Self {
        Counter { count: seed as u8 }
    }

    fn step(&mut self) -> Self::Word {
        self.count = self.count.wrapping_add(1);
        self.count
    }

    fn below(&mut self, limit: u64) -> u64 {
        u64::from(self.step()).min(limit - 1)
    }
}

#[device]
fn roll<G>(seed: u32) -> u64
where
    G: Generator,
{
    let mut generator = G::seeded(seed);
    for _ in 0..G::WARM_UP {
        Generator::step(&mut generator);
    }
    generator.below(6) * 10 + <G as Generator>::below(&mut generator, 6)
}

#[device]
trait Number: Copy + PartialOrd + Add<Output = Self> + Mul<Output = Self> {
    const ZERO: Self;

    fn abs(self) -> Self;
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        #[device]
        impl Number for $ty {
            const ZERO: Self = 0 as $ty;

            fn abs(self) -> Self {
                <$ty>::abs(self)
            }
        }
    )*};
}

numbers!(i32 f32);

#[device]
fn horner<T: Number, const N: usize>(coefficients: [T; N], x: T) -> T {
    coefficients.iter().rev().fold(T::ZERO, |sum, &next| sum * x + next.abs())
}

#[device]
trait Doubled {
    fn doubled(self) -> Self;
}

#[device]
impl<T: Number> Doubled for T {
    fn doubled(self) -> T {
        self + self
    }
}

#[device(slices)]
trait Mean {
    fn mean(&self) -> f32;
}

#[device]
impl Mean for [f32] {
    fn mean(&self) -> f32 {
        self.iter().sum::<f32>() / self.len() as f32
    }
}

#[device]
trait Encode<Target> {
    fn encode(&self) -> Target;
}

#[device]
impl Encode<u16> for (u8, u8) {
    fn encode(&self) -> u16 {
        u16::from_be_bytes([self.0, self.1])
    }
}

#[device]
impl Encode<bool> for (u8, u8) {
    fn encode(&self) -> bool {
        self.0 > self.1
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Complex<T> {
    re: T,
    im: T,
}

#[device]
impl<T: Add<Output = T>> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

#[device]
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

#[device]
impl Mul<Complex<f32>> for f32 {
    type Output = Complex<f32>;

    fn mul(self, z: Complex<f32>) -> Complex<f32> {
        Complex { re: self * z.re, im: self * z.im }
    }
}

#[device]
impl<'a> Neg for &'a Complex<f32> {
    type Output = Complex<f32>;

    fn neg(self) -> Complex<f32> {
        -1.0 * *self
    }
}

#[device]
impl<T: AddAssign> AddAssign<T> for Complex<T> {
    fn add_assign(&mut self, real: T) {
        self.re += real;
    }
}

#[device]
impl<T: Default> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self { re, im: T::default() }
    }
}

#[device]
impl Sum for Complex<i32> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), Add::add)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Flags(u8);

#[device]
impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

#[device]
impl Not for Flags {
    type Output = Flags;

    fn not(self) -> Flags {
        Flags(!self.0 & 15)
    }
}

#[device]
struct Matrix<const R: usize, const C: usize>([[i32; C]; R]);

#[device]
impl<const R: usize, const C: usize> Index<(usize, usize)> for Matrix<R, C> {
    type Output = i32;

    fn index(&self, (row, column): (usize, usize)) -> &i32 {
        &self.0[row][column]
    }
}

#[device]
impl<const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<R, C> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        &mut self.0[row][column]
    }
}

#[device]
impl<const R: usize, const K: usize, const C: usize> Mul<&Matrix<K, C>> for &Matrix<R, K> {
    type Output = Matrix<R, C>;

    fn mul(self, other: &Matrix<K, C>) -> Matrix<R, C> {
        Matrix(std::array::from_fn(|row| {
            std::array::from_fn(|column| (0..K).map(|k| self[(row, k)] * other[(k, column)]).sum())
        }))
    }
}

/// Ordered by its last digit alone.
#[device]
#[derive(Clone, Copy, Debug, Eq)]
struct LastDigit(u32);

#[device]
impl PartialEq for LastDigit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

#[device]
impl PartialOrd for LastDigit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for LastDigit {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 10).cmp(&(other.0 % 10))
    }
}

#[device]
struct Row([u8; 3]);

#[device]
impl Deref for Row {
    type Target = [u8; 3];

    fn deref(&self) -> &[u8; 3] {
        &self.0
    }
}

#[device]
impl DerefMut for Row {
    fn deref_mut(&mut self) -> &mut [u8; 3] {
        &mut self.0
    }
}

#[device]
fn widened(x: impl Into<i64>, items: impl IntoIterator<Item = i64>) -> i64 {
    items.into_iter().sum::<i64>() + x.into()
}

cases!(
    fn associated_items_and_defaults(a: u32, b: u32) -> (u64, u64) {
        (roll::<Xorshift>(a), roll::<Counter>(b))
    }

    fn traits_on_primitives(a: i8, b: f32) -> (i32, f32, i32, f32) {
        (horner([1, -2, 3], a.into()), horner([0.5, -1.0], b), i32::from(a).doubled(), Number::abs(b).doubled())
    }

    fn traits_on_slices_and_tuples(a: u8, b: u8) -> (f32, u16, bool) {
        let samples = [a.into(), b.into(), 0.5];
        (samples.mean() + samples[1..].mean(), (a, b).encode(), (a, b).encode())
    }

    fn generic_operators(a: i8, b: f32) -> (Complex<i32>, Complex<f32>) {
        let (mut whole, real) = (Complex { re: i32::from(a), im: 2 }, Complex { re: b, im: 1.5 });
        whole += 4;
        ((0..3).map(|k| whole * whole + k.into()).sum(), -&(2.0 * real * Complex::from(b)) + real)
    }

    fn operators_by_name(a: u8, b: u8) -> (Flags, Flags, u32, bool, u32) {
        let mut total = u32::from(a);
        total += 3;
        let all = [Flags(a), Flags(b), Flags(1)].into_iter().reduce(BitOr::bitor).unwrap();
        (
            !Flags(a) | Flags(b),
            BitOr::bitor(Not::not(all), Flags(64)),
            Sub::sub(total, 1),
            a.lt(&b) || a.eq(&7),
            [1, total].into_iter().fold(0, Add::add),
        )
    }

    fn indexing(a: i8, b: usize) -> [[i32; 2]; 2] {
        let (mut left, right) = (Matrix([[1, 2, 3], [4, 5, 6]]), Matrix([[1, 0], [a.into(), 1], [2, -1]]));
        left[(b % 3, 1)] += 10;
        (&left * &right).0
    }

    fn written_comparisons(a: u32, b: u32) -> ([bool; 5], LastDigit, LastDigit, Option<LastDigit>) {
        let (x, y) = (LastDigit(a), LastDigit(b));
        (
            [x == y, x < y, (x, 1) >= (y, 2), Some(x) != Some(y), [x].contains(&y)],
            x.max(y),
            x.min(y),
            [x, y, LastDigit(5)].into_iter().max(),
        )
    }

    fn through_deref(a: u8, b: usize) -> ([u8; 3], usize, Option<u8>) {
        let mut row = Row([a, 2, 3]);
        row[b % 3] = 9;
        row.reverse();
        (*row, row.len(), row.iter().copied().max())
    }

    fn impl_trait_arguments(a: u8, b: i32) -> (i64, i64) {
        (widened(a, [1, 2]), widened(b, (0..4).map(|k| k * i64::from(a))))
    }
);

#[test]
fn a_marked_trait_is_still_dyn_on_the_host() {
    let pair: &dyn Encode<bool> = &(2, 1);
    assert!(pair.encode());
}
