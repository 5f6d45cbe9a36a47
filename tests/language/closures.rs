//! Closures: captured by reference or by move, passed, stored and returned.

use oxcl::prelude::*;

#[device]
fn twice<T>(x: T, f: impl Fn(T) -> T) -> T {
    f(f(x))
}

#[device]
fn each_bit<F: FnMut(u32)>(mut bits: u32, visit: &mut F) {
    while bits != 0 {
        visit(bits.trailing_zeros());
        bits &= bits - 1;
    }
}

#[device]
fn compose<A, B, C>(first: impl Fn(A) -> B, second: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| second(first(x))
}

#[device]
fn counter(mut next: u32) -> impl FnMut() -> u32 {
    move || {
        next = next.wrapping_add(1);
        next
    }
}

#[device]
fn halve(x: u32) -> u32 {
    x / 2
}

#[device]
struct Memo<F> {
    compute: F,
    known: Option<u32>,
}

#[device]
impl<F: FnMut() -> u32> Memo<F> {
    fn get(&mut self) -> u32 {
        *self.known.get_or_insert_with(&mut self.compute)
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Tally {
    hits: u32,
    weight: u32,
}

cases!(
    fn captures_by_reference(a: u32, b: u32) -> (u32, u32) {
        let (mut total, mut calls) = (0, 0);
        let mut visit = |bit| {
            calls += 1;
            if bit % 2 == 1 {
                return;
            }
            total += bit;
        };
        each_bit(a, &mut visit);
        each_bit(b, &mut visit);
        (total, calls)
    }

    fn moves_take_a_copy(a: u8, b: u8) -> [u32; 4] {
        let mut x = u32::from(a);
        let frozen = move || x;
        let mut own = move || {
            x += 1;
            x
        };
        x = b.into();
        let mut copy = own;
        own();
        [frozen(), own(), copy(), x]
    }

    fn fields_are_captured_apart(a: u8, b: u8) -> (Tally, u32) {
        let mut tally = Tally { hits: 0, weight: a.into() };
        let mut hit = || tally.hits += 1;
        tally.weight += u32::from(b);
        hit();
        let weight = move || tally.weight;
        tally.weight = 0;
        (tally, weight())
    }

    fn returned_closures(a: u32, b: u8) -> (u32, u32, f32) {
        let (mut first, mut second) = (counter(a), counter(0));
        for _ in 0..b % 5 {
            first();
        }
        let scale = |by: f32| move |x: u32| x as f32 * by;
        (first(), second() + second() * 10, compose(halve, scale(0.5))(a))
    }

    fn functions_as_values(a: u32, b: f32) -> (u32, f32, Option<u64>, u32) {
        let renamed = halve;
        (twice(a, renamed), twice(b, f32::sqrt), Some(a).map(u64::from), twice(a, |x| twice(x, &halve)))
    }

    fn closures_in_structs(a: u32, b: bool) -> (u32, u32) {
        let mut runs = 0;
        let mut memo = Memo {
            compute: || {
                runs += 1;
                a / 3
            },
            known: b.then_some(5),
        };
        (memo.get() ^ memo.get() << 1, runs)
    }

    fn called_at_once(a: u32, b: u32) -> Option<u32> {
        let table = [a, b, 3];
        let at = |i: usize| -> &u32 { &table[i % 3] };
        (|| at(a as usize).checked_sub(*at(1))?.checked_mul(2))()
    }

    fn std_keeps_the_state_of_a_closure_between_calls(
        a: u32,
        b: u32,
    ) -> ([u32; 3], [u32; 40], [u32; 3], [u32; 3], u32) {
        let mut total = a;
        let next = move |step: usize| {
            total = total.wrapping_mul(3).wrapping_add(b) ^ step as u32;
            total
        };
        let (mut filled, mut filler) = ([0; 3], next);
        filled.fill_with(move || filler(1));
        let stepped = (0..9).step_by(2).map(next).chain((0..3).rev().map(next)).fold(0, u32::wrapping_add);
        (std::array::from_fn(next), std::array::from_fn(next), [1, 2, 3].map(next), filled, stepped ^ total)
    }

    fn functions_inside_functions(a: u32, b: u32) -> u32 {
        const SHIFT: u32 = 3;
        #[device]
        fn mix(x: u32, y: u32) -> u32 {
            x.rotate_left(SHIFT) ^ y
        }
        mix(mix(a, b), a)
    }
);
