//! Scalar replacement: a private array that is only ever indexed by constants becomes one variable for each element.
//!
//! ```text
//! sums[0] = a             →   sums_0 = a
//! sums[1] = sums[0] + b       sums_1 = sums_0 + b
//! ```

use rustc_hash::FxHashMap;

use crate::ir::*;

pub fn scalarise(kernel: &mut Kernel) -> bool {
    let is_private = |(_, memory): (_, &MemoryInfo)| matches!(memory.space, Space::Private(_));
    let mut separable: Vec<bool> = kernel.memories.iter().map(is_private).collect();
    let mut body = std::mem::take(&mut kernel.body);
    walk(&body, &mut |statement| {
        let (address, element) = match statement.kind {
            Stmt::Let(value, Expr::Load(address)) => (address, value.into()),
            Stmt::Store(address, operand) => (address, operand),
            _ => return,
        };
        let is_element = address.aligned && kernel.type_of(element) == kernel.memories[address.memory].ty;
        separable[address.memory.index()] &= is_element && address.index.as_const().is_some();
    });

    let mut elements = FxHashMap::default();
    walk_mut(&mut body, &mut |statement| {
        if let Some(Address { memory, index: Operand::Const(index), .. }) = statement.kind.address()
            && separable[memory.index()]
        {
            let var = *elements.entry((memory, index.as_int())).or_insert_with(|| {
                let MemoryInfo { ty, ref name, .. } = kernel.memories[memory];
                let position = index.bits / u64::from(ty.lanes.next_power_of_two());
                kernel.variable(ty, &format!("{name}_{position}"))
            });
            match &mut statement.kind {
                Stmt::Let(_, load) => *load = Expr::Get(var),
                &mut Stmt::Store(_, operand) => statement.kind = Stmt::Set(var, operand),
                _ => {}
            }
        }
    });
    kernel.body = body;
    !elements.is_empty()
}
