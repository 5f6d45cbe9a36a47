//! Iterator chains: a source, adapters and a consumer. `X` is the type of the items so far.

use super::Writer;
use super::expression::digest;
use super::text::block;
use super::types::{Bindings, Ty, U64};

/// What an iterator can do beyond `next`. Each ability includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ability {
    Forward,
    DoubleEnded,
    ExactSize,
}

use Ability::{DoubleEnded, ExactSize, Forward};

/// Each ends within a few turns. An entry is its ability and `item: template`.
const SOURCES: &[(Ability, &str)] = &[
    (DoubleEnded, "I: ($[0 1]$[.. ..=]$(count I))"),
    (DoubleEnded, "I: ($(small I)$[.. ..=]$(small I))"),
    (DoubleEnded, "I: (($(I) | $I::MAX - 7).max($I::MAX - 5)$[.. ..=]$I::MAX)"),
    (DoubleEnded, "I: ($I::MIN$[.. ..=]($I::MIN + $(small I)))"),
    (ExactSize, "usize: (0..$(small usize))"),
    (ExactSize, "i32: (($(i32) % 4)..$(small i32))"),
    (Forward, "I: ($(I)$[.. ..=]$(I))$[.take .rev().take]($(small usize))"),
    (Forward, "I: ($(I)$[.. ..=]$(I))$[.step_by .rev().step_by]($(usize).max(1)).take(4)"),
    (Forward, "I: ($(small I)..).take($(small usize))"),
    (ExactSize, "&T: $(slice T).iter()"),
    (ExactSize, "&T: $(slice T).iter()"),
    (ExactSize, "T: $(slice T).iter().$[copied cloned]()"),
    (ExactSize, "T: $([T; 3]).into_iter()"),
    (ExactSize, "T: $(Option<T>).into_iter()"),
    (ExactSize, "u64: $(slice T).$[chunks chunks_exact windows rchunks]($(count usize)).map(|part| part.digest())"),
    (ExactSize, "T: std::iter::once($(T))"),
    (Forward, "T: std::iter::repeat($(T)).take($(small usize))"),
    (Forward, "T: std::iter::successors($(Option<T>), $(fn &T -> Option<T>)).take(4)"),
    (Forward, "u32: Halving($(u32))"),
];

/// An entry is the ability that it needs, the most that it keeps, and `item before -> item after: template`.
const ADAPTERS: &[(Ability, Ability, &str)] = &[
    (Forward, ExactSize, "X -> T: .map($(fn X -> T))"),
    (Forward, ExactSize, "X -> I: .map($(fn X -> I))"),
    (Forward, DoubleEnded, "X -> X: .filter($(fn &X -> bool))"),
    (Forward, DoubleEnded, "X -> T: .filter_map($(fn X -> Option<T>))"),
    (Forward, DoubleEnded, "X -> T: .flat_map($(fn X -> [T; 2]))"),
    (Forward, DoubleEnded, "Option<T> -> T: .flatten()"),
    (Forward, DoubleEnded, "T -> T: .chain($(items T))"),
    (Forward, ExactSize, "&T -> T: .$[copied cloned]()"),
    (Forward, ExactSize, "X -> X: .inspect($(fn &X -> ()))"),
    (Forward, Forward, "X -> (usize, X): .enumerate()"),
    (Forward, Forward, "X -> X: .$[skip take]($(small usize))"),
    (Forward, Forward, "X -> X: .step_by($(count usize))"),
    (Forward, Forward, "X -> X: .$[skip_while take_while]($(fn &X -> bool))"),
    (Forward, Forward, "X -> T: .map_while($(fn X -> Option<T>))"),
    (Forward, Forward, "X -> (X, T): .zip($(items T))"),
    (Forward, Forward, "X -> (X, I): .zip($(small I)..)"),
    (
        Forward,
        Forward,
        "X -> u64: .scan($(u64), |hash, item| { *hash = mix(*hash, item.digest()); (*hash & 7 > 0).then_some(*hash) })",
    ),
    (DoubleEnded, ExactSize, "X -> X: .rev()"),
    (DoubleEnded, ExactSize, "X -> X: .rev()"),
    (ExactSize, ExactSize, "X -> (usize, X): .enumerate()"),
    (ExactSize, ExactSize, "X -> X: .$[skip take]($(small usize))"),
    (ExactSize, ExactSize, "X -> X: .step_by($(count usize))"),
    (ExactSize, ExactSize, "X -> (X, &T): .zip($(slice T).iter())"),
];

/// An entry is the ability that it needs, and `item -> result: template`.
const CONSUMERS: &[(Ability, &str)] = &[
    (Forward, "X -> T: .fold($(T), $(fn T, X -> T))"),
    (Forward, "X -> u64: .fold(1, |hash, item| mix(hash, item.digest()))"),
    (Forward, "X -> u64: .fold(1, |hash, item| mix(hash, item.digest()))"),
    (Forward, "X -> Option<T>: .try_fold($(T), $(fn T, X -> Option<T>))"),
    (Forward, "T -> Option<T>: .reduce($(fn T, T -> T))"),
    (Forward, "X -> usize: .count()"),
    (Forward, "X -> bool: .$[any all]($(fn X -> bool))"),
    (Forward, "X -> Option<usize>: .position($(fn X -> bool))"),
    (Forward, "X -> Option<X>: .find($(fn &X -> bool))"),
    (Forward, "X -> Option<T>: .find_map($(fn X -> Option<T>))"),
    (Forward, "X -> Option<X>: .$[next last]()"),
    (Forward, "X -> Option<X>: .nth($(small usize))"),
    (Forward, "O -> Option<O>: .$[min max]()"),
    (Forward, "X -> Option<X>: .$[min_by_key max_by_key]($(fn &X -> O))"),
    (Forward, "X -> Option<X>: .$[min_by max_by](|x, y| (x.digest() % 3).cmp(&(y.digest() % 3)))"),
    (Forward, "F -> F: .$[sum product]::<$F>()"),
    (Forward, "X -> u32: .map(|item| item.digest() as u8 as u32).sum::<u32>()"),
    (Forward, "X -> (): .for_each($(fn X -> ()))"),
    (DoubleEnded, "X -> Option<X>: .next_back()"),
    (DoubleEnded, "X -> Option<X>: .rfind($(fn &X -> bool))"),
    (ExactSize, "X -> Option<usize>: .rposition($(fn X -> bool))"),
    (ExactSize, "X -> usize: .len()"),
];

/// An iterator expression.
pub struct Chain {
    pub text: String,
    pub item: Ty,
    ability: Ability,
}

impl Chain {
    pub fn is_double_ended(&self) -> bool {
        self.ability >= DoubleEnded
    }
}

impl Writer<'_> {
    /// A source and adapters. What they borrow stays borrowed for the rest of the scope.
    pub fn chain(&mut self) -> Chain {
        let (ability, entry) = self.pick(SOURCES);
        let (item, template) = entry.split_once(": ").expect("a source has a type");
        let mut bindings = Bindings::new();
        let text = self.deeper(|this| this.expand(template, &mut bindings));
        let mut chain = Chain { text, item: self.resolve(item, &mut bindings), ability };
        for _ in 0..self.rng.u8(..=3) {
            let (needs, keeps, entry) = self.pick(ADAPTERS);
            if self.append(&mut chain, needs, entry) {
                chain.ability = chain.ability.min(keeps);
            }
        }
        chain
    }

    /// A whole chain, and the type of its result.
    pub fn consumed_chain(&mut self) -> (String, Ty) {
        self.scoped(|this| {
            let mut chain = this.chain();
            loop {
                let (needs, entry) = this.pick(CONSUMERS);
                if this.append(&mut chain, needs, entry) {
                    // The block ends the loans of an iterator that has a destructor, and so no reference may leave it.
                    let (value, ty) = if chain.item.suits('T') {
                        (chain.text, chain.item)
                    } else {
                        (digest(chain.text, &chain.item), U64)
                    };
                    return (block(&[value]), ty);
                }
            }
        })
    }

    /// Adds an adapter or a consumer, if the chain suits it.
    fn append(&mut self, chain: &mut Chain, needs: Ability, entry: &str) -> bool {
        let (before, rest) = entry.split_once(" -> ").expect("an entry has two types");
        let (after, template) = rest.split_once(": ").expect("an entry has a template");
        let matched = self.parse(before).matching(&chain.item, &Bindings::new());
        let Some(mut bindings) = matched.filter(|_| chain.ability >= needs) else { return false };
        chain.text += &self.deeper(|this| this.expand(template, &mut bindings));
        chain.item = self.resolve(after, &mut bindings);
        true
    }
}
