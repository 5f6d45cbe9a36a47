//! Makes llvmpipe mask every load from a buffer or a table.
//!
//! ```text
//! if i < n { x = a[i] }   →   if i < n { x = a[i + zero] }
//! ```
//!
//! It runs short branches, and what follows a `break`, even if no work-item takes them. A load whose address is the same
//! for all is then made whatever guards it, and may crash. This zero depends on the work-item, as far as it can tell.

use crate::ir::*;

pub fn vary_addresses(kernel: &mut Kernel) {
    let Some(at) = kernel.body.first().map(|first| first.at) else { return };
    let mut head = Block::new();
    let mut out = Builder { kernel, block: &mut head, at };
    let [id, size] =
        [GridQuery::GlobalId, GridQuery::GlobalSize].map(|query| out.value(Scalar::U64, Expr::Thread(query, 0)));
    let never = out.less(size, id);
    kernel.rewrite(&mut |out, mut statement| {
        if let Stmt::Let(_, Expr::Load(Address { memory, index, .. })) = &mut statement.kind
            && matches!(out.kernel.memories[*memory].space, Space::Global { .. } | Space::Constant(_))
        {
            let zero = out.cast(never, out.kernel.type_of(*index).scalar);
            *index = out.binary(BinaryOp::Add, *index, zero);
        }
        out.keep(statement);
    });
    kernel.body.splice(..0, head);
}
