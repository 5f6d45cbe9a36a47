//! Panics that wait to be reported.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::lane::Stamp;
use crate::{Error, Result};

/// The most earlier panics that an outcome carries, so that a long run of failing launches takes linear time.
const MOST_INHERITED: usize = 16;

/// The outcomes that a command depends on.
pub(super) type Causes = SmallVec<[Arc<Outcome>; 2]>;

/// One launch's panic.
struct Failure {
    error: Error,
    /// Smaller than that of every failure that depends on it.
    order: u64,
    /// The failures that its launch depended on, which may well have caused it.
    follows: Vec<u64>,
    reported: AtomicBool,
}

impl Failure {
    fn is_open(&self) -> bool {
        !self.reported.load(Ordering::Acquire)
    }

    /// Whether it only lost printed text, and so spoilt no data.
    fn is_print(&self) -> bool {
        matches!(self.error, Error::Print { .. })
    }

    /// Whether this call was the one to report it.
    fn close(&self) -> bool {
        !self.reported.swap(true, Ordering::AcqRel)
    }
}

impl Drop for Failure {
    fn drop(&mut self) {
        if self.is_open() {
            log::error!("nothing waited for this launch or read what it wrote: {}", self.error);
        }
    }
}

/// Whether a command, or one that it depends on, panicked.
pub(super) struct Outcome {
    /// The command, unless it was over when this was made, or this is a join.
    pub stamp: Option<Stamp>,
    /// What a join stands for. Joins nest no deeper than an address has bits.
    pub parts: Vec<Arc<Self>>,
    /// The first comes first. Set once the command has run.
    failures: OnceLock<Vec<Arc<Failure>>>,
}

impl Outcome {
    pub fn pending(stamp: Stamp) -> Arc<Self> {
        Arc::new(Self { stamp: Some(stamp), parts: Vec::new(), failures: OnceLock::new() })
    }

    /// The outcome of something that is over, as are its causes. `None` if there is nothing to report.
    pub fn settled(causes: &[Arc<Self>], error: Option<Error>) -> Option<Arc<Self>> {
        let failures = gather(causes, error);
        (!failures.is_empty()).then(|| Arc::new(Self { stamp: None, parts: Vec::new(), failures: failures.into() }))
    }

    /// A *join*, which stands for several outcomes as a cause. `None` if they have nothing to report.
    pub fn joined(mut parts: Vec<Arc<Self>>) -> Option<Arc<Self>> {
        parts.retain(|part| !part.is_clear());
        if parts.len() <= 1 {
            return parts.pop();
        }
        Some(Arc::new(Self { stamp: None, parts, failures: OnceLock::new() }))
    }

    /// `None` until it is settled, which a join is once all its parts are.
    fn failures(&self) -> Option<&Vec<Arc<Failure>>> {
        if self.failures.get().is_none() && self.is_join() && self.parts.iter().rev().all(|part| part.is_settled()) {
            // It keeps them all: it outlives the reports that would uncover those that were left out.
            self.failures.get_or_init(|| open_failures(&self.parts));
        }
        self.failures.get()
    }

    pub fn is_join(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Records the command's own `error`, once its causes are settled.
    pub fn settle(&self, causes: &[Arc<Self>], error: Option<Error>) {
        self.failures.get_or_init(|| gather(causes, error));
    }

    pub fn is_settled(&self) -> bool {
        self.failures().is_some()
    }

    /// Whether it has nothing to report, now or later.
    pub fn is_clear(&self) -> bool {
        self.failures().is_some_and(|failures| !failures.iter().any(|failure| failure.is_open()))
    }

    /// What [`report`](Self::report) would give.
    pub fn peek(&self) -> Option<Error> {
        self.failures.get()?.iter().find(|failure| failure.is_open()).map(|failure| failure.error.clone())
    }

    /// The first panic that has not been reported. It stands for those that followed from it.
    pub fn report(&self) -> Result<()> {
        let failures = self.failures.get().expect("an outcome is settled before it is reported");
        let Some(first) = failures.iter().find(|failure| failure.close()) else { return Ok(()) };
        for later in failures.iter().filter(|later| later.follows.contains(&first.order) && later.close()) {
            log::warn!("after an earlier panic that it depended on, {}", later.error);
        }
        Err(first.error.clone())
    }
}

/// The failures of these settled outcomes that have not been reported, in order.
fn open_failures(outcomes: &[Arc<Outcome>]) -> Vec<Arc<Failure>> {
    let inherited = outcomes.iter().flat_map(|cause| cause.failures().expect("causes are settled first"));
    let mut failures: Vec<_> = inherited.filter(|failure| failure.is_open()).cloned().collect();
    failures.sort_unstable_by_key(|failure| failure.order);
    failures.dedup_by_key(|failure| failure.order);
    failures
}

fn gather(causes: &[Arc<Outcome>], error: Option<Error>) -> Vec<Arc<Failure>> {
    static NEXT_ORDER: AtomicU64 = AtomicU64::new(0);
    let mut failures = open_failures(causes);
    // One lost print stands for the rest, so that they crowd out no panic.
    let mut has_print = false;
    failures.retain(|failure| !failure.is_print() || !std::mem::replace(&mut has_print, true));
    // The latest stays too: it is the one that no earlier wait can have reported.
    if failures.len() > MOST_INHERITED {
        failures.drain(MOST_INHERITED - 1..failures.len() - 1);
    }
    if let Some(error) = error {
        // A lost print cannot have caused a panic, and must not stand for one.
        let possible_causes =
            failures.iter().filter(|earlier| !earlier.is_print() || matches!(error, Error::Print { .. }));
        let (order, follows) = (NEXT_ORDER.fetch_add(1, Ordering::Relaxed), possible_causes.map(|f| f.order).collect());
        failures.push(Arc::new(Failure { error, order, follows, reported: false.into() }));
    }
    // `Error::Print` says that the buffers hold their results, so every panic is reported before it.
    failures.sort_by_key(|failure| failure.is_print());
    failures
}

/// Adds a cause, unless it can report nothing.
pub(super) fn add_cause(causes: &mut Causes, cause: &Arc<Outcome>) {
    if !cause.is_clear() {
        causes.push(cause.clone());
    }
}
