//! An iterator that tells what is asked of it, and ways to use up any iterator.

use oxcl::prelude::*;

use super::IS_WIDE;
use super::tape::Tape;
use super::values::{Observe, below, draw, see};

/// It overrides each method that a user can, and shows the tape each call.
#[device]
#[derive(Clone)]
pub struct Scripted<'a, T> {
    t: &'a Tape<'a>,
    items: [T; 4],
    start: usize,
    end: usize,
}

#[device]
impl<'a, T: Copy> Scripted<'a, T> {
    pub fn new(t: &'a Tape<'a>, items: [T; 4], len: usize) -> Self {
        let mut this = Self { t, items, start: 0, end: len };
        // The compiler learns of a generic impl where one of its methods is called on the type itself.
        if false {
            _ = (this.len(), this.next_back());
        }
        this
    }

    /// The item after `gap` others from one end.
    fn item(&mut self, method: u8, gap: usize, from_back: bool) -> Option<T> {
        see(self.t, (method, gap));
        let left = self.end.wrapping_sub(self.start);
        let taken = gap.saturating_add(1).min(left);
        let at = if from_back {
            self.end = self.end.wrapping_sub(taken);
            self.end
        } else {
            self.start = self.start.wrapping_add(taken);
            self.start.wrapping_sub(1)
        };
        if gap < left { Some(self.items[at % 4]) } else { None }
    }
}

#[device]
impl<T: Copy> Iterator for Scripted<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.item(201, 0, false)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.item(202, n, false)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.end - self.start, Some(self.end - self.start))
    }

    fn count(self) -> usize {
        see(self.t, 203_u8);
        self.end - self.start
    }

    fn last(mut self) -> Option<T> {
        self.item(204, 0, true)
    }
}

#[device]
impl<T: Copy> DoubleEndedIterator for Scripted<'_, T> {
    fn next_back(&mut self) -> Option<T> {
        self.item(205, 0, true)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.item(206, n, true)
    }
}

#[device]
impl<T: Copy> ExactSizeIterator for Scripted<'_, T> {
    fn len(&self) -> usize {
        self.end.wrapping_sub(self.start)
    }
}

/// Shows the items that are left.
#[device]
pub fn drain<I: Iterator<Item: Observe>>(t: &Tape<'_>, items: I) {
    for item in items {
        see(t, item);
    }
}

#[device]
fn take_from_front<I: Iterator<Item: Observe>>(t: &Tape<'_>, items: &mut I) {
    let item = match below(t, 3) {
        0 => items.next(),
        1 => items.nth(below(t, 4)),
        _ => items.find(|_| draw(t)),
    };
    see(t, item);
}

#[device]
fn take_from_back<I: DoubleEndedIterator<Item: Observe>>(t: &Tape<'_>, items: &mut I) {
    see(t, if draw(t) { items.next_back() } else { items.nth_back(below(t, 4)) });
}

#[device]
fn finish_forward<I: Iterator<Item: Observe>>(t: &Tape<'_>, items: I) {
    match below(t, if IS_WIDE { 7 } else { 4 }) {
        0 => drain(t, items),
        1 => items.for_each(|item| see(t, item)),
        2 => see(t, items.count()),
        3 => see(t, items.last()),
        4 if IS_WIDE => drain(t, items.step_by(draw::<usize>(t).max(1))),
        5 if IS_WIDE => items.skip(below(t, 4)).take(below(t, 4)).for_each(|item| see(t, item)),
        _ if IS_WIDE => drain(t, items.zip(0..below(t, 4))),
        _ => {}
    }
}

#[device]
pub fn use_forward<I: Iterator<Item: Observe>>(t: &Tape<'_>, mut items: I) {
    // The library has shorter ways for an iterator that is known to be untouched.
    if IS_WIDE && draw(t) {
        return finish_forward(t, items);
    }
    for _ in 0..below(t, 3) {
        take_from_front(t, &mut items);
    }
    finish_forward(t, items);
}

#[device]
pub fn use_endless<I: Iterator<Item: Observe>>(t: &Tape<'_>, items: I) {
    use_forward(t, items.take(7));
}

#[device]
fn use_both_ends<I: DoubleEndedIterator<Item: Observe>>(t: &Tape<'_>, mut items: I, show_len: impl Fn(&I)) {
    if IS_WIDE && draw(t) {
        return finish_forward(t, items);
    }
    for _ in 0..below(t, 3) {
        if draw(t) { take_from_front(t, &mut items) } else { take_from_back(t, &mut items) }
    }
    show_len(&items);
    match below(t, 6) {
        0 => drain(t, items.rev()),
        1 => items.rev().for_each(|item| see(t, item)),
        _ => finish_forward(t, items),
    }
}

#[device]
pub fn use_double_ended<I: DoubleEndedIterator<Item: Observe>>(t: &Tape<'_>, items: I) {
    use_both_ends(t, items, |_| {});
}

#[device]
pub fn use_exact<I: DoubleEndedIterator<Item: Observe> + ExactSizeIterator>(t: &Tape<'_>, items: I) {
    use_both_ends(t, items, |items| see(t, items.len()));
}
