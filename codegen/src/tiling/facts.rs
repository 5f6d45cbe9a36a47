//! What a variant assumes about a launch.

use crate::ir::InputSource;

/// A question about a launch that the host can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// An integer input is a multiple of this power of two.
    Multiple(InputSource, u64),
    /// An unsigned input is no greater than this.
    AtMost(InputSource, u64),
    /// The address of element 0 of this argument is a multiple of this many bytes, a power of two.
    Aligned(usize, u64),
}

impl Fact {
    /// The answer, given the bits of each input and the offset of each argument from an aligned address.
    #[inline]
    pub fn holds(self, input: impl FnOnce(InputSource) -> u64, offset: impl FnOnce(usize) -> u64) -> bool {
        match self {
            Self::Multiple(source, factor) => input(source) & (factor - 1) == 0,
            Self::AtMost(source, limit) => input(source) <= limit,
            Self::Aligned(argument, bytes) => offset(argument) & (bytes - 1) == 0,
        }
    }
}

/// Puts the passes' questions to one launch, and remembers the answers.
pub struct Facts<'a> {
    launch: &'a dyn Fn(Fact) -> bool,
    answers: Vec<(Fact, bool)>,
}

impl<'a> Facts<'a> {
    /// Facts that `launch` answers.
    pub fn new(launch: &'a dyn Fn(Fact) -> bool) -> Self {
        Self { launch, answers: Vec::new() }
    }

    /// What was asked. A launch that answers alike gets the same code, and one that agrees on what held may run it.
    pub fn into_answers(self) -> Vec<(Fact, bool)> {
        self.answers
    }

    pub(super) fn ask(&mut self, fact: Fact) -> bool {
        let answer = (fact, (self.launch)(fact));
        if !self.answers.contains(&answer) {
            self.answers.push(answer);
        }
        answer.1
    }
}
