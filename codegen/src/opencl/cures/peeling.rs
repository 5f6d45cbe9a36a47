//! Keeps PoCL from peeling a group's first work-item off its loops.
//!
//! It cuts a kernel at barriers, and at loops too. Where a piece can end in two ways, it runs the first work-item apart
//! to learn which. The others may then follow that one's branches, and the copies can take minutes to build. PoCL 7 also
//! runs it twice in a group of one, and may repeat a load after its memory has changed.
//!
//! PoCL 7 has another method without these faults, which it takes if a loop with a barrier has two exits. On other
//! versions a kernel that forks among its barriers runs each group on one thread, and `ending` cures what is left.

use std::slice;

use crate::device::{DeviceSpec, Driver};
use crate::ir::*;

/// A kernel's first statement on this device. It never runs, and goes once the group's size is known.
pub fn decoy(device: &DeviceSpec) -> &'static [&'static str] {
    const LINES: &[&str] = &[
        "if (get_local_size(0) == 0) {",
        "    for (volatile int never = 0; never;) { barrier(CLK_LOCAL_MEM_FENCE); if (never) break; }",
        "    return;",
        "}",
    ];
    if device.driver == Driver::Pocl(7) { LINES } else { &[] }
}

/// Whether the device peels, and no decoy is known to stop it.
pub fn is_unavoidable(device: &DeviceSpec) -> bool {
    matches!(device.driver, Driver::Pocl(_)) && decoy(device).is_empty()
}

/// Whether a branch holds a barrier, a jump may pass one or leave what holds one, or many loops do.
pub fn forks_among_barriers(body: &Block) -> bool {
    /// Each may run no turn or end in a panic, and the time to build grows exponentially with such forks.
    const MOST_WAITING_LOOPS: usize = 2;
    let Some(last) = body.iter().rposition(Statement::waits) else { return false };
    let is_waiting_loop = |stmt: &Stmt| stmt.is_loop() && stmt.blocks().any(|inner| waits(inner));
    forks(&body[..=last]) || count(body, is_waiting_loop) > MOST_WAITING_LOOPS
}

fn forks(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement.waits() {
        true => matches!(statement.kind, Stmt::If(..)) || statement.kind.blocks().any(|inner| forks(inner)),
        false => may_leave(slice::from_ref(statement)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_branches_and_jumps_around_barriers_are_forks() {
        for (body, forks) in [
            ("for i in 0..n { barrier  for 'l j in 0..n { if j > i { break 'l }  y[j] = 0 } }", false),
            ("check n > 2 bounds  barrier  if n > 2 { return }  y[0] = 1", false),
            ("if n > 2 { return }  barrier", true),
            ("for i in 0..n { barrier }  for j in 0..n { for k in 0..n { barrier } }", true),
            ("if n > 2 { barrier }", true),
            ("for 'l i in 0..n { barrier  if i > 2 { continue 'l }  y[i] = 0 }", true),
        ] {
            let kernel = parse(&format!("kernel k group 2 1 1 memory y: u32 write 0 input n: u64 len 0 {body}"));
            assert_eq!(forks_among_barriers(&kernel.body), forks, "{body}");
        }
    }
}
