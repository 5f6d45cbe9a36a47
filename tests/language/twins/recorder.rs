//! Chooses the inputs of rustc's build, and keeps them with its outputs.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use fastrand::Rng;
use half::{bf16, f16};

use super::tape::{Kind, Record, Tape};
use crate::oracle::{Edges, catch};

#[derive(Clone, Copy)]
pub struct Word {
    pub kind: Kind,
    pub is_input: bool,
    pub bits: u64,
}

impl Word {
    /// Its value and the gap to the next float above one, if it is a float.
    pub fn float(self) -> Option<(f64, f64)> {
        match self.kind {
            Kind::F16 => Some((f16::from_bits(self.bits as u16).into(), f16::EPSILON.into())),
            Kind::Bf16 => Some((bf16::from_bits(self.bits as u16).into(), bf16::EPSILON.into())),
            Kind::F32 => Some((f32::from_bits(self.bits as u32).into(), f32::EPSILON.into())),
            Kind::F64 => Some((f64::from_bits(self.bits), f64::EPSILON)),
            _ => None,
        }
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_input { "<" } else { ">" })?;
        match (self.kind, self.float()) {
            (Kind::F32, Some((value, _))) => write!(f, "{:?}", value as f32),
            (_, Some((value, _))) => write!(f, "{value:?}"),
            (Kind::Signed(_), _) => write!(f, "{}", self.bits as i64),
            _ => write!(f, "{}", self.bits),
        }
    }
}

/// One run of rustc's build.
pub struct Recording {
    pub words: Vec<Word>,
    pub panic: Option<String>,
}

pub struct Recorder {
    words: Vec<Word>,
    inputs: usize,
    /// The run's number, whose digits choose the first two inputs, so that the runs try every pair of edge values.
    digits: usize,
    /// Of each four later inputs, about how many are edge values. The others are ordinary, or no result would be.
    edges_in_four: usize,
    random: Rng,
}

/// A prime, so that a few runs already spread over the pairs of edge values.
const STRIDE: usize = 139;

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

pub fn record(run: usize, perform: impl FnOnce(&Tape<'_>)) -> Recording {
    let random = Rng::with_seed(run as u64);
    RECORDER.set(Some(Recorder {
        words: Vec::new(),
        inputs: 0,
        digits: run * STRIDE,
        edges_in_four: [0, 1, 4][run % 3],
        random,
    }));
    let (atomic_i32, atomic_u64, atomic_f32) = &Default::default();
    let cursor = &AtomicU32::new(0);
    let tape = Tape { is_recording: true, words: &[], cursor, spill: 0, atomic_i32, atomic_u64, atomic_f32 };
    let panic = catch(|| perform(&tape)).err().map(|panic| panic.message);
    Recording { words: RECORDER.take().expect("it was set above").words, panic }
}

fn with_recorder<R>(work: impl FnOnce(&mut Recorder) -> R) -> R {
    RECORDER.with_borrow_mut(|recorder| work(recorder.as_mut().expect("a run is being recorded")))
}

impl Record for Recorder {
    fn input(kind: Kind) -> u64 {
        with_recorder(|recorder| {
            let bits = recorder.choose(kind);
            recorder.words.push(Word { kind, is_input: true, bits });
            bits
        })
    }

    fn output(kind: Kind, bits: u64) {
        with_recorder(|recorder| recorder.words.push(Word { kind, is_input: false, bits }));
    }
}

impl Recorder {
    fn choose(&mut self, kind: Kind) -> u64 {
        if let Kind::Choice(count) = kind {
            return self.random.usize(..count) as u64;
        }
        let edges = edges(kind);
        self.inputs += 1;
        if self.inputs <= 2 {
            let digit = self.digits % edges.len();
            self.digits /= edges.len();
            return edges[digit];
        }
        let ordinary = self.random.f64() * 8.0 - 4.0;
        match kind {
            _ if self.random.usize(..4) < self.edges_in_four => edges[self.random.usize(..edges.len())],
            Kind::F16 => f16::from_f64(ordinary).to_bits().into(),
            Kind::Bf16 => bf16::from_f64(ordinary).to_bits().into(),
            Kind::F32 => (ordinary as f32).to_bits().into(),
            Kind::F64 => ordinary.to_bits(),
            Kind::Signed(_) => ordinary as i64 as u64,
            _ => self.random.u64(..6),
        }
    }
}

fn edges(kind: Kind) -> &'static [u64] {
    macro_rules! of {
        ($ty:ty, $bits:expr) => {{
            static EDGES: LazyLock<Vec<u64>> = LazyLock::new(|| <$ty>::edges().into_iter().map($bits).collect());
            &EDGES
        }};
        ($ty:ty) => {
            of!($ty, |edge| edge as u64)
        };
    }

    match kind {
        Kind::Signed(8) => of!(i8),
        Kind::Signed(16) => of!(i16),
        Kind::Signed(32) => of!(i32),
        Kind::Signed(_) => of!(i64),
        Kind::Unsigned(8) => of!(u8),
        Kind::Unsigned(16) => of!(u16),
        Kind::Unsigned(32) => of!(u32),
        Kind::Unsigned(_) | Kind::Choice(_) => of!(u64),
        Kind::Char => of!(char),
        Kind::Bf16 => &[0, 0x8000, 1, 0x0080, 0x3F80, 0x3F81, 0xBF80, 0x7F7F, 0x7F80, 0xFF80, 0x7FC0],
        Kind::F16 => &[
            0, 0x8000, 1, 0x8001, 0x03FF, 0x0400, 0x2E66, 0x3C00, 0x3C01, 0xBC00, 0xC100, 0x7BFF, 0xFBFF, 0x7C00,
            0xFC00, 0x7E00, 0xFE01,
        ],
        Kind::F32 => of!(f32, |edge| edge.to_bits().into()),
        Kind::F64 => of!(f64, f64::to_bits),
    }
}
