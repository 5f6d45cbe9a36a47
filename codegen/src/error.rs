use crate::ir::Location;

/// Why the compiler refuses a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// Rust that no device can run.
    #[error("{at}: {reason}")]
    Unsupported {
        /// The offending code.
        at: Location,
        /// What is wrong, and what to write instead.
        reason: String,
    },
    /// A function reaches itself.
    #[error("{at}: a device has no call stack, so recursion ({}) is not supported; use a loop", cycle.join(" → "))]
    Recursion {
        /// The call that closes the cycle.
        at: Location,
        /// The functions in the cycle, with the first repeated at the end.
        cycle: Vec<String>,
    },
    /// Only part of a work-group might reach a barrier or a group operation.
    #[error(
        "{barrier}: every work-item of a group must get here, but the branch at {branch} may send only some; \
         move this out of the branch, or make the condition the same for the whole group (`group_any`, `group_all` and \
         `group_broadcast` do)"
    )]
    DivergentBarrier {
        /// The barrier or group operation.
        barrier: Location,
        /// The condition that differs between work-items.
        branch: Location,
    },
    /// This device cannot run the kernel, though others can.
    #[error("{at}: this device lacks {feature}")]
    DeviceLacks {
        /// The first code that needs the feature.
        at: Location,
        /// What is missing, and what to do instead.
        feature: String,
    },
    /// The kernel is past one of the compiler's stated limits.
    #[error("{at}: the kernel needs more than {limit} {what}; split it, or turn repeated calls into a loop")]
    TooLarge {
        /// Where the limit was reached.
        at: Location,
        /// What was counted.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
}
