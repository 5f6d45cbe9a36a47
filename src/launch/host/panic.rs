//! Turns a work-item's panic into the error that an OpenCL device would give, without printing it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use oxcl_runtime::api::{KernelPanic, Result};

use crate::builtins::work_item;
use crate::launch::definition::Declaration;

thread_local! {
    /// The file, line and column of this thread's last panic in a kernel. Only a hook is told them.
    static POSITION: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
}

static HOOKED: AtomicBool = AtomicBool::new(false);

/// Lives in the hook, to notice when the application replaces that with its own.
struct Hooked;

impl Drop for Hooked {
    fn drop(&mut self) {
        HOOKED.store(false, Ordering::Release);
    }
}

/// Puts a hook in front of the current one, which still gets every panic outside a kernel.
pub(super) fn keep_quiet_in_kernels() {
    if !HOOKED.load(Ordering::Acquire) {
        hook(false);
    }
}

/// The same for a panic that is known to come. The application may have set our hook aside without dropping it, and
/// only taking the current one can tell.
pub(crate) fn expect_panic() {
    hook(true);
}

fn hook(makes_sure: bool) {
    /// The address of our newest hook.
    static NEWEST: Mutex<usize> = Mutex::new(0);
    // Where a panic aborts, the usual hook is the only one that can report it.
    if cfg!(panic = "abort") || std::thread::panicking() {
        return;
    }
    let mut newest = NEWEST.lock().unwrap_or_else(PoisonError::into_inner);
    let is_alive = HOOKED.load(Ordering::Acquire);
    if is_alive && !makes_sure {
        return;
    }
    let previous = panic::take_hook();
    if is_alive && (&raw const *previous).addr() == *newest {
        return panic::set_hook(previous);
    }
    let hooked = Hooked;
    let hook = Box::new(move |info: &panic::PanicHookInfo<'_>| {
        let _keep = &hooked;
        if work_item::is_running() {
            POSITION.set(info.location().map(|at| (at.file().to_owned(), at.line(), at.column())));
        } else {
            previous(info);
        }
    });
    *newest = (&raw const *hook).addr();
    panic::set_hook(hook);
    HOOKED.store(true, Ordering::Release);
}

/// Runs work-items. A panic is the current work-item's.
pub(super) fn catch(declaration: &Declaration, work: impl FnOnce()) -> Result<()> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let (file, line, column) = POSITION.take().unwrap_or_else(|| {
            let (file, line, column) = declaration.position;
            (file.to_owned(), line, column)
        });
        KernelPanic::new(declaration.name, &file, line, column, work_item::id(), text.unwrap_or_default().to_owned())
            .into()
    })
}
