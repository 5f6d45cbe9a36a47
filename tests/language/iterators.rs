//! std's sources, adapters and consumers, and users' own iterators.

use std::iter;

use oxcl::prelude::*;

/// Depends on each item and on their order.
#[device]
fn digest(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(7, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

#[device]
fn sample(a: u8, b: u8) -> [u32; 6] {
    [a.into(), 4, b.into(), 4, 1, 30]
}

#[device]
#[derive(Clone)]
struct Digits(u32);

#[device]
impl Iterator for Digits {
    type Item = u32;

    fn next(&mut self) -> Option<Self::Item> {
        if self.0 == 0 {
            return None;
        }
        let digit = self.0 % 10;
        self.0 /= 10;
        Some(digit)
    }
}

/// An adapter of the user's own.
#[device]
struct Pairs<I>(I);

#[device]
impl<I: Iterator> Iterator for Pairs<I> {
    type Item = (I::Item, I::Item);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?, self.0.next()?))
    }
}

#[device]
struct Bag([u32; 6]);

#[device]
impl<'a> IntoIterator for &'a Bag {
    type Item = &'a u32;
    type IntoIter = std::slice::Iter<'a, u32>;

    fn into_iter(self) -> Self::IntoIter {
        self.0[1..].iter()
    }
}

#[device]
fn neighbours(x: i32, y: i32) -> impl Iterator<Item = (i32, i32)> {
    (-1..=1).flat_map(move |dy| (-1..=1).map(move |dx| (x + dx, y + dy))).filter(move |&at| at != (x, y))
}

cases!(
    fn adapters(a: u8, b: u8) -> [u32; 8] {
        let (values, n) = (sample(a, b), usize::from(b % 8));
        let items = || values.iter().copied();
        [
            digest(items().skip(n).take(3)),
            digest(items().step_by(n + 1).rev()),
            digest(items().skip_while(|&x| x < 5).take_while(|&x| x != 1)),
            digest(items().filter_map(|x| x.checked_sub(4)).chain(0..2)),
            digest(items().map_while(|x| x.checked_sub(2))),
            digest(items().scan(0, |sum, x| {
                *sum += x;
                (*sum < 99).then_some(*sum)
            })),
            digest(items().cycle().skip(n).take(9)),
            digest(items().enumerate().rev().skip(1).map(|(at, x)| at as u32 * x)),
        ]
    }

    fn zips_of_unequal_lengths(a: u8, b: u8) -> [u32; 4] {
        let (values, n) = (sample(a, b), u32::from(a % 9));
        [
            digest(values.iter().zip(0..n).map(|(x, k)| x * k)),
            digest(values.iter().zip(0..n).rev().map(|(x, k)| x + k)),
            digest(iter::zip(1.., values).map(|(k, x)| k * x)),
            digest(values.iter().filter(|x| **x > 3).zip(&values[1..]).map(|(x, y)| x ^ y)),
        ]
    }

    fn sources(a: u8, b: u8) -> [u32; 5] {
        let (x, n, mut left) = (u32::from(a), usize::from(b % 5), u32::from(b));
        [
            digest(iter::once(x).chain(iter::repeat(2).take(n)).chain(iter::empty())),
            digest(iter::successors(Some(x), |&x| (x > 1).then(|| x / 3))),
            digest(iter::from_fn(|| {
                left /= 2;
                (left > 0).then_some(left)
            })),
            digest(iter::repeat_n(x, n).chain(iter::repeat_with(|| 3).take(2))),
            digest(('a'..='e').skip(n).map(u32::from)),
        ]
    }

    fn searches(a: u8, b: u8) -> ([Option<u32>; 5], [Option<usize>; 2], [bool; 4], usize) {
        let (values, n) = (sample(a, b), usize::from(b % 8));
        let items = || values.into_iter();
        let found = [
            items().find(|&x| x > 4),
            items().rfind(|&x| x > 30),
            items().find_map(|x| x.checked_sub(50)),
            items().nth(n),
            items().take(n).last(),
        ];
        let tests =
            [items().any(|x| x == 2), items().all(|x| x > 0), items().take(3).is_sorted(), items().take(2).eq([4, 4])];
        (
            found,
            [items().position(|x| x == 4), values.iter().rposition(|&x| x > 30)],
            tests,
            items().filter(|x| x % 2 == 0).count(),
        )
    }

    fn extremes_break_ties_as_std_does(a: u8, b: u8) -> ([Option<(usize, u32)>; 4], [Option<u32>; 3]) {
        let values = sample(a % 6, b % 40);
        let items = || values.into_iter().enumerate();
        let placed = [
            items().max_by_key(|&(_, x)| x % 5),
            items().min_by_key(|&(_, x)| x % 4),
            items().max_by(|x, y| y.1.cmp(&x.1)),
            items().min_by(|x, y| (x.1 / 9).cmp(&(y.1 / 9))),
        ];
        (
            placed,
            [
                values.iter().max().copied(),
                values[..a as usize % 3].iter().min().cloned(),
                values.into_iter().reduce(|x, y| x * 2 + y),
            ],
        )
    }

    fn sums_and_products_check_overflow(a: u8, b: u8) -> (u8, u8) {
        ([a, b, 1].iter().sum(), (1..=b % 8).product())
    }

    fn float_sums_keep_their_order(a: f32, b: usize) -> (f32, f64, f32) {
        let values = [a, 1e8, -1e8, 0.3];
        (
            values[..b % 5].iter().sum(),
            values.iter().map(|&x| f64::from(x)).product(),
            values.into_iter().fold(f32::NEG_INFINITY, f32::max),
        )
    }

    fn items_are_pulled_lazily(a: u8, b: u8) -> (u32, Option<u32>, u32) {
        let mut pulled = 0;
        let found = sample(a, b).into_iter().inspect(|_| pulled += 1).map(|x| 60 / x).skip(1).take(3).find(|&x| x < 10);
        let mut mapped = 0;
        for _ in (0..5).map(|_| mapped += 1).zip(0..a % 7) {}
        (pulled, found, mapped)
    }

    fn iterators_are_resumed(a: u8, b: u8) -> ([Option<u32>; 3], u32, usize, u32) {
        let mut items = sample(a, b).into_iter();
        let ends = [items.next(), items.next_back(), items.nth(usize::from(a % 2))];
        let head = digest(items.by_ref().take_while(|&x| x != 4));
        (ends, head, items.len(), digest(items))
    }

    fn peeking(a: u8, b: u8) -> u32 {
        let (values, mut runs) = (sample(a, b), 0);
        let mut items = values.iter().peekable();
        while let Some(value) = items.next() {
            let mut length = 1;
            while items.next_if_eq(&value).is_some() {
                length += 1;
            }
            runs = runs * 10 + length + u32::from(items.peek().is_some_and(|next| *next > value));
        }
        runs
    }

    fn nested(a: i8, b: u8) -> (usize, u32, Option<(i32, i32)>) {
        let rows = [[1, 2], [b.into(), 4], [5, 6]];
        let mut around = neighbours(a.into(), 0);
        let inside =
            neighbours(a.into(), b.into()).filter(|&(x, y)| (0..4).contains(&x) && (..=3).contains(&y)).count();
        (inside, digest(rows.iter().flatten().rev().copied()), around.nth(usize::from(b % 10)))
    }

    fn early_exits(a: u8, b: u8) -> (Option<u8>, Result<(), u32>, u32) {
        let (values, mut seen) = (sample(a, b), 0);
        'rows: for (at, x) in values.iter().enumerate().filter(|(at, _)| *at != 1) {
            for y in values[at..].iter().chain(&[2]) {
                if x == y {
                    continue;
                }
                if x + y == 5 {
                    continue 'rows;
                }
                if x + y > 200 {
                    break 'rows;
                }
                seen += 1;
            }
        }
        (
            [a, b, 9].iter().try_fold(0u8, |sum, &x| sum.checked_add(x)),
            values.iter().try_for_each(|&x| if x > 50 { Err(x) } else { Ok(()) }),
            seen,
        )
    }

    fn users_iterators(a: u32, b: u8) -> ([u32; 4], Option<u32>) {
        let (digits, mut in_bag) = (Digits(a), 0);
        for item in &Bag(sample(b, b)) {
            in_bag += item;
        }
        let zipped = digest(digits.clone().zip(Digits(b.into())).map(|(x, y)| x * y));
        let paired = digest(Pairs(digits.clone().chain(0..3)).map(|(x, y)| x * 10 + y));
        ([digits.clone().skip(1).step_by(2).sum(), zipped, paired, in_bag], digits.max())
    }
);
