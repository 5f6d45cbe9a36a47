//! Where a variable has dissolved, a value that it held and that C must still declare takes its name.
//!
//! ```text
//! area = w * h    →   let area = w * h
//! f(area, area)       f(area, area)
//! ```

use crate::ir::*;

/// The named variable that each value is first stored in.
pub fn of_variables(kernel: &Kernel) -> Vec<Option<Var>> {
    let mut homes = vec![None; kernel.values.len()];
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Set(var, Operand::Value(value)) = statement.kind
            && kernel.vars[var].name.is_some()
        {
            homes[value.index()].get_or_insert(var);
        }
    });
    homes
}

pub fn inherit(kernel: &mut Kernel, homes: &[Option<Var>]) {
    let (mut uses, mut needs_none) = (vec![0; kernel.values.len()], vec![false; kernel.values.len()]);
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        kind.each_operand(|operand| operand.as_value().into_iter().for_each(|value| uses[value.index()] += 1));
        if let Stmt::Set(_, Operand::Value(value)) | Stmt::Let(value, Expr::Get(_) | Expr::Input(_)) = *kind {
            needs_none[value.index()] = true;
        }
    });
    for (index, home) in homes.iter().enumerate() {
        let name = &mut kernel.values[Value::new(index)].name;
        if let Some(var) = home.filter(|_| name.is_none() && uses[index] > 1 && !needs_none[index]) {
            name.clone_from(&kernel.vars[var].name);
        }
    }
}
