//! Panics that wait to be reported.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use smallvec::SmallVec;

use super::lane::Stamp;
use crate::{Error, Result, lock};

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
    /// For a lost print, another with which it is reported.
    merged_into: OnceLock<Arc<Self>>,
}

impl Failure {
    /// The one whose `reported` counts for this one.
    fn root(self: &Arc<Self>) -> &Arc<Self> {
        std::iter::successors(Some(self), |failure| failure.merged_into.get()).last().unwrap_or(self)
    }

    /// Makes one report do for both.
    fn merge(self: &Arc<Self>, other: &Arc<Self>) {
        // Any total order keeps out cycles, and a scrambled one keeps the chains short.
        let mut roots = [self.root(), other.root()];
        roots.sort_by_key(|root| root.order.reverse_bits());
        if !Arc::ptr_eq(roots[0], roots[1]) {
            roots[0].merged_into.get_or_init(|| roots[1].clone());
        }
    }

    fn is_open(self: &Arc<Self>) -> bool {
        !self.root().reported.load(Ordering::Acquire)
    }

    /// Whether it only lost printed text, and so spoilt no data.
    fn is_print(&self) -> bool {
        matches!(self.error, Error::Print { .. })
    }

    /// Whether this call was the one to report it.
    fn close(self: &Arc<Self>) -> bool {
        !self.root().reported.swap(true, Ordering::AcqRel)
    }
}

impl Drop for Failure {
    fn drop(&mut self) {
        if self.merged_into.get().is_none() && !*self.reported.get_mut() {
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
    /// What a join last made of its parts, once they were all settled.
    summary: Mutex<Option<Vec<Arc<Failure>>>>,
}

impl Outcome {
    fn new(stamp: Option<Stamp>, parts: Vec<Arc<Self>>, failures: OnceLock<Vec<Arc<Failure>>>) -> Arc<Self> {
        Arc::new(Self { stamp, parts, failures, summary: Mutex::default() })
    }

    pub fn pending(stamp: Stamp) -> Arc<Self> {
        Self::new(Some(stamp), Vec::new(), OnceLock::new())
    }

    /// The outcome of something that is over, as are its causes. `None` if there is nothing to report.
    pub fn settled(causes: &[Arc<Self>], error: Option<Error>) -> Option<Arc<Self>> {
        let failures = gather(causes, error);
        (!failures.is_empty()).then(|| Self::new(None, Vec::new(), failures.into()))
    }

    /// A *join*, which stands for several outcomes as a cause. `None` if they have nothing to report.
    pub fn joined(mut parts: Vec<Arc<Self>>) -> Option<Arc<Self>> {
        parts.retain(|part| !part.is_clear());
        if parts.len() <= 1 {
            return parts.pop();
        }
        Some(Self::new(None, parts, OnceLock::new()))
    }

    /// Shows its failures to `look`. `None` until it is settled, which a join is once all its parts are.
    fn with_failures<T>(&self, look: impl FnOnce(&[Arc<Failure>]) -> T) -> Option<T> {
        if !self.is_join() {
            return self.failures.get().map(|failures| look(failures));
        }
        let mut summary = lock(&self.summary);
        // A report may uncover a failure that was left out.
        let is_current = summary.as_ref().is_some_and(|failures| failures.iter().all(|failure| failure.is_open()));
        if !is_current && self.parts.iter().rev().all(|part| part.is_settled()) {
            *summary = Some(summarise(&self.parts));
        }
        summary.as_deref().map(look)
    }

    pub fn is_join(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Records the command's own `error`, once its causes are settled.
    pub fn settle(&self, causes: &[Arc<Self>], error: Option<Error>) {
        self.failures.get_or_init(|| gather(causes, error));
    }

    pub fn is_settled(&self) -> bool {
        self.with_failures(|_| ()).is_some()
    }

    /// Whether it has nothing to report, now or later.
    pub fn is_clear(&self) -> bool {
        self.with_failures(|failures| failures.iter().any(|failure| failure.is_open())) == Some(false)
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

/// The failures of these settled outcomes that have not been reported, in order: the first few and the latest.
fn summarise(outcomes: &[Arc<Outcome>]) -> Vec<Arc<Failure>> {
    let mut failures = Vec::new();
    for outcome in outcomes {
        // One of a join's that has just been reported stays, as the sign that this summary may have missed others.
        let is_wanted = |failure: &&Arc<Failure>| outcome.is_join() || failure.is_open();
        let inherit = |all: &[Arc<Failure>]| failures.extend(all.iter().filter(is_wanted).cloned());
        outcome.with_failures(inherit).expect("causes are settled first");
    }
    failures.sort_unstable_by_key(|failure| failure.order);
    failures.dedup_by_key(|failure| failure.order);
    // One lost print stands for the rest, so that they crowd out no panic.
    if let Some(first) = failures.iter().find(|failure| failure.is_print()).cloned() {
        failures.iter().filter(|failure| failure.is_print()).for_each(|print| print.merge(&first));
        failures.retain(|failure| !failure.is_print() || Arc::ptr_eq(failure, &first));
    }
    // The latest stays too: it is the one that no earlier wait can have reported.
    if failures.len() > MOST_INHERITED {
        failures.drain(MOST_INHERITED - 1..failures.len() - 1);
    }
    failures
}

fn gather(causes: &[Arc<Outcome>], error: Option<Error>) -> Vec<Arc<Failure>> {
    static NEXT_ORDER: AtomicU64 = AtomicU64::new(0);
    let mut failures = summarise(causes);
    if let Some(error) = error {
        // A lost print cannot have caused a panic, and must not stand for one.
        let possible_causes =
            failures.iter().filter(|earlier| !earlier.is_print() || matches!(error, Error::Print { .. }));
        let (order, follows) = (NEXT_ORDER.fetch_add(1, Ordering::Relaxed), possible_causes.map(|f| f.order).collect());
        failures.push(Arc::new(Failure {
            error,
            order,
            follows,
            reported: false.into(),
            merged_into: OnceLock::new(),
        }));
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
