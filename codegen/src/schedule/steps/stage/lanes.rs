//! Takes apart the vectors that loops load from constant arguments, since local memory is filled with scalars.
//!
//! ```text
//! let v: f32x3 = points[i]      let v = vector(points[i], points[i + 1], points[i + 2])
//! ```
//!
//! The lanes become members of one family. Where they are not staged, a later step joins them again.

use crate::ir::*;

pub(crate) fn split_vectors(kernel: &mut Kernel) {
    let is_vector_load = |kernel: &Kernel, stmt: &Stmt| {
        matches!(*stmt, Stmt::Let(value, Expr::Load(Address { memory, .. })) if kernel.values[value].ty.lanes > 1
            && kernel.is_global(memory)
            && kernel.memories[memory].is_read_only())
    };
    let mut loops_over_vectors = |stmt: &Stmt| {
        stmt.is_loop() && stmt.blocks().any(|body| contains(body, &mut |stmt| is_vector_load(kernel, stmt)))
    };
    if !contains(&kernel.body, &mut loops_over_vectors) {
        return;
    }
    // Those outside the loops go too, since a nest computes again what its inner loop uses.
    kernel.rewrite(&mut |out, statement| match statement.kind {
        Stmt::Let(value, Expr::Load(Address { memory, index, .. })) if is_vector_load(out.kernel, &statement.kind) => {
            let Type { scalar, lanes } = out.kernel.values[value].ty;
            let load = |lane| {
                let index = out.with_number(BinaryOp::Add, index, lane);
                out.value(scalar, Expr::Load(Address { memory, index, aligned: true }))
            };
            let lanes = (0..lanes).map(load).collect();
            out.push(Stmt::Let(value, Expr::Vector(lanes)));
        }
        _ => out.keep(statement),
    });
}
