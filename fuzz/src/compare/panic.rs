//! The panics of the host, and whether a device's is the same.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use oxcl::KernelPanic;

use super::Outcome;

thread_local! {
    static LAST: Cell<Option<Panic>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct Panic {
    message: String,
    position: (String, u32, u32),
}

/// Keeps each panic for [`catch`] and prints none.
pub fn record_quietly() {
    panic::set_hook(Box::new(|info| {
        let at = info.location().expect("a panic has a position");
        let message = info.payload_as_str().unwrap_or_default().to_owned();
        LAST.set(Some(Panic { message, position: (at.file().to_owned(), at.line(), at.column()) }));
    }));
}

pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| LAST.take().expect("the hook saw the panic"))
}

/// A launch's panic, if it had one. Any other error ends the comparison.
pub fn of_launch(result: oxcl::Result<()>) -> Result<Option<KernelPanic>, Outcome> {
    result.err().map(|error| error.as_panic().cloned().ok_or_else(|| error.into())).transpose()
}

impl Panic {
    /// Where rustc gives a position inside std, a device gives that of the call, so only the messages are compared.
    pub fn is(&self, reported: &KernelPanic) -> bool {
        let is_in_std = self.position.0.contains("library/");
        // rustc prints the condition of a bare `assert!` from its syntax tree, and a macro from its tokens.
        let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "");
        let is_same_condition =
            self.message.starts_with("assertion failed: ") && bare(&self.message) == bare(&reported.message);
        (self.message == reported.message || is_same_condition)
            && (is_in_std || self.position == (reported.file.clone(), reported.line, reported.column))
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line, column) = &self.position;
        write!(f, "panics at {file}:{line}:{column}: {}", self.message)
    }
}
