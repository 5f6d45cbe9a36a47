//! Finds the stretches, in any blocks, that would save the most as one copy.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::shape::Shape;
use super::text::{Line, Text};
use crate::ir::*;
use crate::sort::sort_by_key;

/// The most stretches that become one. Each call is tested for on the way to a later one, and keeps its values alive.
pub(super) const MOST_CALLS: usize = 16;
/// About how many statements take the place of a stretch.
const CALL_STATEMENTS: usize = 12;

/// Stretches that do not overlap, and that differ at most in their names, their operands and where they jump out to.
pub(super) struct Repeat<'k> {
    pub stretches: Vec<&'k [Statement]>,
    pub shapes: Vec<Shape>,
}

/// Stretches that do not overlap, and that have the same tokens.
pub(super) struct Matches<'t, 'k> {
    /// In the order of each line.
    starts: Vec<(&'t Line<'k>, usize)>,
    len: usize,
}

/// The best matches of each order of size from `shortest` statements up, with the most promising first.
pub(super) fn likeliest<'t, 'k>(text: &'t Text<'k>, shortest: usize) -> Vec<Matches<'t, 'k>> {
    let lines: Vec<_> =
        text.lines.iter().filter(|line| line.sizes[line.tokens.len()] >= shortest).map(Hashed::new).collect();
    let sizes = std::iter::successors(Some(shortest), |size| Some(2 * size));
    // Any part of a repeat repeats too, so the first size that has none is the last.
    let mut found: Vec<_> = sizes.map_while(|size| best_of_size(&lines, size)).collect();
    sort_by_key(&mut found, |matches| Reverse(matches.saving()));
    found.dedup_by_key(|matches| (matches.starts.len(), matches.len));
    found
}

fn best_of_size<'t, 'k>(lines: &[Hashed<'t, 'k>], size: usize) -> Option<Matches<'t, 'k>> {
    let (mut groups, mut places): (Vec<Matches>, FxHashMap<u64, usize>) = Default::default();
    for hashed in lines {
        let line = hashed.line;
        for window in windows(line, size) {
            let place = *places.entry(hashed.hash(&window)).or_insert(groups.len());
            let Some(group) = groups.get_mut(place) else {
                groups.push(Matches { starts: vec![(line, window.start)], len: window.len() });
                continue;
            };
            let (last_line, last) = group.starts[group.starts.len() - 1];
            let is_apart = !std::ptr::eq(last_line, line) || last + group.len <= window.start;
            if is_apart && group.len == window.len() && group.starts.len() < MOST_CALLS {
                group.starts.push((line, window.start));
            }
        }
    }
    let mut best =
        groups.into_iter().filter(|group| group.starts.len() > 1).min_by_key(|group| Reverse(group.saving()))?;
    let ((first_line, first), len) = (best.starts[0], best.len);
    best.starts.retain(|&(line, start)| line.tokens[start..start + len] == first_line.tokens[first..first + len]);
    best.grow();
    Some(best)
}

/// From each statement, the shortest stretch of at least `size`.
fn windows<'t>(line: &'t Line, size: usize) -> impl Iterator<Item = Range<usize>> + use<'t> {
    let (sizes, mut end) = (&line.sizes, 0);
    (0..line.tokens.len()).map_while(move |start| {
        while *sizes.get(end)? < sizes[start] + size {
            end += 1;
        }
        Some(start..end)
    })
}

impl<'k> Matches<'_, 'k> {
    /// The statements that one copy would save at best.
    pub fn saving(&self) -> usize {
        saving(self.starts.len(), self.size(self.len))
    }

    /// The size of the first `len` statements of a stretch.
    fn size(&self, len: usize) -> usize {
        let (line, start) = self.starts[0];
        line.sizes[start + len] - line.sizes[start]
    }

    /// Takes in what all the stretches have after them, and then before them.
    fn grow(&mut self) {
        let agree = |this: &Self, place: &dyn Fn(usize) -> Option<usize>| {
            let token = |&(line, start): &(&Line, usize)| line.tokens.get(place(start)?).copied();
            let touch =
                |pair: &[(&Line, usize)]| std::ptr::eq(pair[0].0, pair[1].0) && pair[0].1 + this.len == pair[1].1;
            let first = token(&this.starts[0]);
            first.is_some() && this.starts.iter().all(|at| token(at) == first) && !this.starts.windows(2).any(touch)
        };
        while agree(self, &|start| Some(start + self.len)) {
            self.len += 1;
        }
        while agree(self, &|start| start.checked_sub(1)) {
            self.starts.iter_mut().for_each(|(_, start)| *start -= 1);
            self.len += 1;
        }
    }

    /// As many of the stretches, and as much of each, as use their variables and labels alike.
    pub fn confirm(&self, shortest: usize) -> Option<Repeat<'k>> {
        let stretch = |&(line, start): &(&Line<'k>, usize), len: usize| &line.statements[start..start + len];
        let whole: Vec<_> = self.starts.iter().map(|at| Shape::of(stretch(at, self.len))).collect();
        // The first and the last call are the likeliest to be special.
        let common: Vec<_> = whole.iter().map(|shape| whole[whole.len() / 2].statements_in_common(shape)).collect();
        let calls = |len: usize| common.iter().filter(|&&own| own >= len).count();
        let lens = common.iter().copied().filter(|&len| calls(len) > 1 && self.size(len) >= shortest);
        let len = lens.max_by_key(|&len| saving(calls(len), self.size(len)))?;
        let kept = self.starts.iter().zip(whole).zip(&common).filter(|(_, own)| **own >= len);
        let cut = |(at, shape)| (stretch(at, len), if len == self.len { shape } else { Shape::of(stretch(at, len)) });
        let (stretches, shapes) = kept.map(|(both, _)| cut(both)).unzip();
        Some(Repeat { stretches, shapes })
    }
}

fn saving(calls: usize, size: usize) -> usize {
    ((calls - 1) * size).saturating_sub(calls * CALL_STATEMENTS)
}

/// A line, with the polynomial hash of each prefix.
struct Hashed<'t, 'k> {
    line: &'t Line<'k>,
    hashes: Vec<u64>,
    powers: Vec<u64>,
}

/// A prime. Hashes modulo a power of two collide on exactly the self-similar texts that trees of calls make.
const MODULUS: u128 = (1 << 61) - 1;
const BASE: u64 = 0x0123_4567_89AB_CDEF;

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % MODULUS) as u64
}

impl<'t, 'k> Hashed<'t, 'k> {
    fn new(line: &'t Line<'k>) -> Self {
        let (mut hashes, mut powers) = (vec![0], vec![1]);
        for (place, &token) in line.tokens.iter().enumerate() {
            hashes.push(multiply_add(hashes[place], BASE, token.into()));
            powers.push(multiply_add(powers[place], BASE, 0));
        }
        Self { line, hashes, powers }
    }

    fn hash(&self, window: &Range<usize>) -> u64 {
        multiply_add(MODULUS as u64 - self.hashes[window.start], self.powers[window.len()], self.hashes[window.end])
    }
}
