//! The sequence of numbers that a call takes in and gives out.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use oxcl::prelude::*;

use super::recorder::Recorder;

/// What a number on the tape is.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A number below this one.
    Choice(usize),
    Signed(u32),
    Unsigned(u32),
    Char,
    F16,
    Bf16,
    F32,
    F64,
}

/// Only the host implements this, and no kernel reaches its calls.
#[device]
pub trait Record {
    fn input(kind: Kind) -> u64;
    fn output(kind: Kind, bits: u64);
}

/// It is made of atomics, so that any number of closures and iterators can share it.
#[device]
pub struct Tape<'a> {
    /// Whether the [`Recorder`] stands in for the words.
    pub is_recording: bool,
    pub words: &'a [AtomicU64],
    /// The position of the next word.
    pub cursor: &'a AtomicU32,
    /// A word after those of this tape, which takes whatever is too much.
    pub spill: usize,
    // For the methods of atomics to work on.
    pub atomic_i32: &'a AtomicI32,
    pub atomic_u64: &'a AtomicU64,
    pub atomic_f32: &'a AtomicF32,
}

#[device]
impl Tape<'_> {
    pub fn read(&self, kind: Kind) -> u64 {
        if self.is_recording { <Recorder as Record>::input(kind) } else { self.next_word().load(Relaxed) }
    }

    pub fn write(&self, kind: Kind, bits: u64) {
        if self.is_recording { <Recorder as Record>::output(kind, bits) } else { self.next_word().store(bits, Relaxed) }
    }

    fn next_word(&self) -> &AtomicU64 {
        &self.words[self.spill.min(self.cursor.fetch_add(1, Relaxed) as usize)]
    }
}
