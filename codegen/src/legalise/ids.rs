//! Takes the work-item's id out of checks where it is the hardware's, which the C can ask for when a check fails.
//!
//! ```text
//! check i < len bounds(i, len, i)   →   check i < len bounds(len, i)
//! ```

use crate::ir::*;

/// Says whether it did: it does so for all checks or for none.
pub fn drop_hardware_ids(kernel: &mut Kernel) -> bool {
    let (definitions, rank) = (definitions(kernel), usize::from(kernel.rank));
    let is_hardware = |(axis, word): (u8, &Operand)| {
        word.as_value().and_then(|id| definitions[id.index()]) == Some(&Expr::Thread(GridQuery::GlobalId, axis))
    };
    let names_another =
        &mut |stmt: &Stmt| matches!(stmt, Stmt::Check(_, _, words) if !(0..kernel.rank).zip(words).all(is_hardware));
    if contains(&kernel.body, names_another) {
        return false;
    }
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Check(_, _, words) = &mut statement.kind {
            words.drain(..rank.min(words.len()));
        }
    });
    true
}
