//! Mends a kernel in which a pass has put definitions inside blocks, and left their uses outside.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;

/// Gives a variable to each value that is used outside the block that now defines it.
pub fn keep_in_variables(kernel: &mut Kernel) {
    fn find(block: &Block, gone: &mut FxHashSet<Value>, outliving: &mut Vec<Value>) {
        for statement in block {
            statement
                .kind
                .each_operand(|operand| outliving.extend(operand.as_value().filter(|value| gone.contains(value))));
            statement.kind.blocks().for_each(|inner| find(inner, gone, outliving));
        }
        gone.extend(
            block
                .iter()
                .filter_map(|statement| if let Stmt::Let(value, _) = statement.kind { Some(value) } else { None }),
        );
    }
    let (mut outliving, mut vars) = (Vec::new(), FxHashMap::default());
    find(&kernel.body, &mut FxHashSet::default(), &mut outliving);
    for value in outliving {
        vars.entry(value).or_insert_with(|| {
            let ValueInfo { ty, name } = &mut kernel.values[value];
            kernel.vars.add(VarInfo { ty: *ty, name: name.take() })
        });
    }
    kernel.rewrite(&mut |code, mut statement| {
        statement.kind.each_operand_mut(|operand| {
            if let Some(&var) = operand.as_value().and_then(|value| vars.get(&value)) {
                *operand = code.get(var);
            }
        });
        let kept = if let Stmt::Let(value, _) = statement.kind {
            vars.get(&value).map(|&var| Stmt::Set(var, value.into()))
        } else {
            None
        };
        code.keep(statement);
        kept.into_iter().for_each(|set| code.push(set));
    });
}
