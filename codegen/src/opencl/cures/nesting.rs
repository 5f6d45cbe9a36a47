//! Refuses the kernels that are surely too deep for llvmpipe, whose stack of branch masks overflows without a word.
//!
//! It nests what follows an early exit, a check included, in the other arm of that exit's branch.

use std::slice;

use crate::CompileError;
use crate::ir::*;

const MASKS: usize = 80;

pub fn check(kernel: &Kernel) -> Result<(), CompileError> {
    let feature = || format!("room for {MASKS} nested branches and checks; use a release build, or another device");
    too_deep(&kernel.body, 0).map_or(Ok(()), |at| Err(CompileError::DeviceLacks { at, feature: feature() }))
}

/// The first statement without a mask, in a block that starts at this depth.
fn too_deep(block: &Block, mut depth: usize) -> Option<Location> {
    block.iter().find_map(|statement| {
        if depth >= MASKS - 1 {
            return Some(statement.at);
        }
        let inner = depth + usize::from(matches!(statement.kind, Stmt::If(..)));
        let alone = slice::from_ref(statement);
        depth += usize::from(may_leave(alone) || contains(alone, &mut |stmt| matches!(stmt, Stmt::Check(..))));
        statement.kind.blocks().find_map(|block| too_deep(block, inner))
    })
}
