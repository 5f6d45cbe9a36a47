//! Takes apart the vectors that C cannot safely reach in one piece.
//!
//! ```text
//! let v: f32x3 = mixed[i]   →   let v = vector(mixed[i], mixed[i + 1], mixed[i + 2])
//! ```

use crate::ir::*;

/// `vload` and `vstore` access scalars of their own type, which C assumes never overlap those of another.
pub fn split_unreachable(kernel: &mut Kernel) {
    for memory in (0..kernel.memories.len()).map(Memory::new) {
        let MemoryInfo { ty, space, .. } = &mut kernel.memories[memory];
        match *space {
            Space::Global { element_bytes, .. } if element_bytes % ty.bytes() == 0 => {}
            Space::Global { .. } | Space::Constant(_) => ty.lanes = 1,
            Space::Local(_) | Space::Private(_) => {}
        }
    }
    if !kernel.memories.iter().any(|(_, memory)| memory.mixed) {
        return;
    }
    let unreachable = |kernel: &Kernel, address: Address, ty: Type| {
        kernel.memories[address.memory].mixed && ty.lanes > 1 && (!address.aligned || ty.lanes == 3)
    };
    let lane_at = |code: &mut Builder, address: Address, lane: u8| Address {
        index: code.with_number(BinaryOp::Add, address.index, lane),
        aligned: true,
        ..address
    };
    kernel.rewrite(&mut |code, statement| match statement.kind {
        Stmt::Let(value, Expr::Load(address)) if unreachable(code.kernel, address, code.kernel.values[value].ty) => {
            let ty = code.kernel.values[value].ty;
            let load = |lane| {
                let address = lane_at(code, address, lane);
                code.value(ty.scalar, Expr::Load(address))
            };
            let lanes = (0..ty.lanes).map(load).collect();
            code.push(Stmt::Let(value, Expr::Vector(lanes)));
        }
        Stmt::Store(address, vector) if unreachable(code.kernel, address, code.kernel.type_of(vector)) => {
            let ty = code.kernel.type_of(vector);
            for lane in 0..ty.lanes {
                let store = Stmt::Store(lane_at(code, address, lane), code.value(ty.scalar, Expr::Lane(vector, lane)));
                code.push(store);
            }
        }
        _ => code.keep(statement),
    });
}
