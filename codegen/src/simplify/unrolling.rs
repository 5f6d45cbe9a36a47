//! Asks the driver to unroll the loops that index a small private array, which can then live in registers.
//!
//! ```text
//! for k in 0..8 { sums[k] = 0 }   →   #pragma unroll 8
//!                                     for k in 0..8 { sums[k] = 0 }
//! ```

use crate::ir::*;

/// No device has more registers for one thread.
const MOST_ELEMENTS: usize = 256;
/// The most statements that one loop may become.
const MOST_STATEMENTS: u128 = 8192;
/// The most statements that the whole kernel may become.
const MOST_KERNEL_STATEMENTS: u128 = 4 * MOST_STATEMENTS;
/// The most checks that unrolling may add. Each is another way out, and drivers take far more than linear time over those.
pub(crate) const MOST_UNROLLED_CHECKS: usize = 256;

pub(crate) fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Check(..))
}

pub fn request(kernel: &mut Kernel) {
    // The values that unrolling makes constant, and the arrays that only those index.
    let mut fixed = vec![false; kernel.values.len()];
    let is_small = |(_, memory): (_, &MemoryInfo)| matches!(memory.space, Space::Private(..=MOST_ELEMENTS));
    let mut in_registers: Vec<bool> = kernel.memories.iter().map(is_small).collect();
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        let is_fixed = |operand: Operand| operand.as_value().is_none_or(|value| fixed[value.index()]);
        if let Some(address) = kind.address() {
            in_registers[address.memory.index()] &= is_fixed(address.index);
        }
        match kind {
            Stmt::For(counted) => fixed[counted.counter.index()] = counted.constant_turns().is_some(),
            Stmt::Let(_, Expr::Input(_) | Expr::Grid(..) | Expr::Thread(..)) => {}
            Stmt::Let(value, expr) if kernel.is_total(expr) => {
                let mut all = true;
                expr.each_operand(|operand| all &= is_fixed(operand));
                fixed[value.index()] = all;
            }
            _ => {}
        }
    });
    let mut earlier = Vec::new();
    each_request(&mut kernel.body, |request| earlier.push(*request));
    let statements = mark(&mut kernel.body, &in_registers, &mut vec![false; fixed.len()]);
    let most_checks = count(&kernel.body, is_check) + MOST_UNROLLED_CHECKS;
    // All or nothing, since one loop that stays keeps its array in memory.
    if statements > MOST_KERNEL_STATEMENTS || unrolled_checks(&kernel.body) > most_checks {
        let mut earlier = earlier.into_iter();
        each_request(&mut kernel.body, |request| *request = earlier.next().flatten());
    }
}

fn each_request(block: &mut Block, mut visit: impl FnMut(&mut Option<u32>)) {
    walk_mut(block, &mut |statement| {
        if let Stmt::For(counted) = &mut statement.kind {
            visit(&mut counted.unroll);
        }
    });
}

fn unrolled_checks(block: &Block) -> usize {
    let checks = |Statement { kind, .. }: &Statement| {
        let copies = if let Stmt::For(counted) = kind { counted.unroll.unwrap_or(1) as usize } else { 1 };
        usize::from(is_check(kind)) + copies * kind.blocks().map(unrolled_checks).sum::<usize>()
    };
    block.iter().map(checks).sum()
}

/// Works backwards, noting which values feed an index. Gives the block's size once it is unrolled.
fn mark(block: &mut Block, in_registers: &[bool], feeds_index: &mut [bool]) -> u128 {
    let mut total = 0;
    for Statement { kind, .. } in block.iter_mut().rev() {
        let mut size = 1 + kind.blocks_mut().map(|inner| mark(inner, in_registers, feeds_index)).sum::<u128>();
        let address = kind.address().filter(|address| in_registers[address.memory.index()]);
        let wanted = matches!(kind, Stmt::Let(value, _) if feeds_index[value.index()]);
        let mut note =
            |operand: Operand| operand.as_value().into_iter().for_each(|value| feeds_index[value.index()] = true);
        if let Some(address) = address {
            note(address.index);
        } else if wanted {
            kind.each_operand(note);
        } else if let Stmt::For(counted) = kind
            && feeds_index[counted.counter.index()]
            && let Some(turns) = counted.constant_turns().filter(|turns| turns * size <= MOST_STATEMENTS)
        {
            size *= u128::from(*counted.unroll.get_or_insert(turns as u32));
        }
        total += size;
    }
    total
}
