//! Text that kernels have left, on its way to the standard streams.
//!
//! The application may hold a stream's lock while it calls us. So that lock is taken before the timeline's, and no
//! thread waits for another to print: it takes the stream that the next line needs, and prints that line itself.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};

use super::outcome::{Causes, Outcome};
use super::timeline::Timeline;
use crate::{Error, lock};

/// With this many entries waiting, any thread prints them.
const MOST_WAITING: usize = 256;

/// Where a kernel prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// The standard output.
    Stdout,
    /// The standard error.
    Stderr,
}

impl Stream {
    /// Runs `work` with the stream's lock, which this thread may hold already.
    pub fn locked<T>(self, work: impl FnOnce() -> T) -> T {
        let _stdout = (self == Self::Stdout).then(|| io::stdout().lock());
        let _stderr = (self == Self::Stderr).then(|| io::stderr().lock());
        work()
    }
}

/// What one launch printed.
pub trait Lines: Send + Sync {
    /// Where a line goes, or `None` beyond the last.
    fn stream(&self, line: usize) -> Option<Stream>;

    /// Prints a line to that stream.
    fn print(&self, line: usize);
}

/// The thread that enqueued a launch.
pub(super) struct Author(Weak<()>);

impl Author {
    pub fn current() -> Self {
        thread_local!(static ALIVE: Arc<()> = Arc::new(()));
        Self(ALIVE.try_with(Arc::downgrade).unwrap_or_default())
    }

    fn is_current_or_gone(&self) -> bool {
        self.0.strong_count() == 0 || self.0.ptr_eq(&Self::current().0)
    }
}

/// An outcome whose command has run, with all that it takes to settle it.
pub(super) struct Entry {
    pub outcome: Arc<Outcome>,
    pub causes: Causes,
    pub error: Option<Error>,
    pub text: Option<(Arc<dyn Lines>, Author)>,
}

/// The outcomes that wait for their text, or for a cause's, since a print that fails is an error.
#[derive(Default)]
pub(super) struct Spool {
    entries: VecDeque<Entry>,
    /// How many lines of the first entry have been printed.
    printed: usize,
}

impl Spool {
    /// Settles an outcome now if it can. Its causes have been given before.
    pub fn settle(&mut self, entry: Entry) {
        if entry.text.is_none() && entry.causes.iter().all(|cause| cause.is_settled()) {
            entry.outcome.settle(&entry.causes, entry.error);
        } else {
            self.entries.push_back(entry);
        }
    }

    /// The last outcome that this thread should settle though it does not wait for it. Another thread's text is left
    /// alone, since whoever holds the stream may be waiting for this one.
    pub fn due(&self) -> Option<Arc<Outcome>> {
        let is_ours = |entry: &&Entry| entry.text.as_ref().is_some_and(|(_, author)| author.is_current_or_gone());
        if self.entries.len() >= MOST_WAITING {
            return self.last();
        }
        self.entries.iter().rfind(is_ours).map(|entry| entry.outcome.clone())
    }

    pub fn last(&self) -> Option<Arc<Outcome>> {
        self.entries.back().map(|entry| entry.outcome.clone())
    }

    /// The next line that `outcome` waits for. The entries before that line are settled.
    fn next(&mut self, outcome: &Outcome) -> Option<(Stream, Arc<dyn Lines>, usize)> {
        while !outcome.is_settled() {
            let first = self.entries.front().expect("an outcome that has run is settled or spooled");
            if let Some((lines, _)) = &first.text
                && let Some(stream) = lines.stream(self.printed)
            {
                return Some((stream, lines.clone(), self.printed));
            }
            let Entry { outcome, causes, error, .. } = self.entries.pop_front()?;
            outcome.settle(&causes, error);
            self.printed = 0;
        }
        None
    }

    /// Moves on from the line that [`next`](Self::next) gave. After a failure the launch's other lines are dropped.
    fn advance(&mut self, failure: Option<Error>) {
        self.printed += 1;
        if let Some(failure) = failure {
            let first = &mut self.entries[0];
            first.text = None;
            first.error.get_or_insert(failure);
        }
    }
}

/// Prints until these outcomes, whose commands the timeline has discharged, are settled. The caller holds no lock.
pub(super) fn print_for<'a>(timeline: &Mutex<Timeline>, outcomes: impl IntoIterator<Item = &'a Arc<Outcome>>) {
    for outcome in outcomes.into_iter().filter(|outcome| !outcome.is_settled()) {
        let next = || lock(timeline).spool.next(outcome);
        while let Some((held, ..)) = next() {
            held.locked(|| {
                // Only the holder of a line's stream moves on from it, so each is printed once and in order.
                while let Some((_, lines, line)) = next().filter(|(stream, ..)| *stream == held) {
                    // `print!` panics on a full or closed stream, which must not leave outcomes unsettled.
                    let panic = catch_unwind(AssertUnwindSafe(|| lines.print(line))).err();
                    let reason = panic.map(|panic| panic.downcast().map_or_else(|_| String::new(), |text| *text));
                    lock(timeline).spool.advance(reason.map(|reason| Error::Print { reason }));
                }
            });
        }
    }
}
