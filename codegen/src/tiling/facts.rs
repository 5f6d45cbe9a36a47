//! What a variant assumes about a launch.

use crate::ir::InputSource;

/// What the host knows about one launch.
pub trait Numbers {
    /// The bits of a scalar input as it is stored, extended with zeros.
    fn input(&self, source: InputSource) -> u64;

    /// How many bytes element 0 of an argument is from an aligned address.
    fn offset(&self, argument: usize) -> u64;
}

/// A question about a launch that the host can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// An input has these bits.
    Equal(InputSource, u64),
    /// An integer input is a multiple of this power of two.
    Multiple(InputSource, u64),
    /// An unsigned input is no greater than this.
    AtMost(InputSource, u64),
    /// The address of element 0 of this argument is a multiple of this many bytes, a power of two.
    Aligned(usize, u64),
}

impl Fact {
    /// The answer for one launch.
    #[inline]
    pub fn holds(self, launch: &(impl Numbers + ?Sized)) -> bool {
        match self {
            Self::Equal(source, bits) => launch.input(source) == bits,
            Self::Multiple(source, factor) => launch.input(source) & (factor - 1) == 0,
            Self::AtMost(source, limit) => launch.input(source) <= limit,
            Self::Aligned(argument, bytes) => launch.offset(argument) & (bytes - 1) == 0,
        }
    }
}

/// Puts the passes' questions to one launch, and remembers the answers. The default knows nothing, and says no.
#[derive(Default)]
pub struct Facts<'a> {
    pub(super) launch: Option<&'a dyn Numbers>,
    answers: Vec<(Fact, bool)>,
}

impl<'a> Facts<'a> {
    /// The facts about `launch`.
    pub fn new(launch: &'a dyn Numbers) -> Self {
        Self { launch: Some(launch), answers: Vec::new() }
    }

    /// What was asked. A launch that answers alike gets the same code, and one that agrees on what held may run it.
    pub fn into_answers(self) -> Vec<(Fact, bool)> {
        self.answers
    }

    pub(super) fn ask(&mut self, fact: Fact) -> bool {
        let answer = (fact, self.launch.is_some_and(|launch| fact.holds(launch)));
        if !self.answers.contains(&answer) {
            self.answers.push(answer);
        }
        answer.1
    }
}
