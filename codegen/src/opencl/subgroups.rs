//! Subgroup operations. On NVIDIA's GPUs a subgroup is a warp. No other driver promises that its own subgroups are 32
//! adjacent work-items, so there each subgroup does in its part of local memory what a group of 32 would.

use super::Family;
use super::code::{Code, type_name};
use super::groups::{BARRIER, Collective};
use super::writer::Writer;
use crate::ir::*;

/// A slot for each lane, and one for the total.
const SLOTS: usize = SUBGROUP_SIZE + 1;

impl Writer<'_> {
    pub(super) fn subgroup(&mut self, op: SubgroupOp, operands: &[Operand], scalar: Scalar) -> Code {
        let (family, ty) = (self.options.device.family, type_name(scalar));
        let mut arguments: Vec<_> = operands.iter().map(|&operand| self.operand(operand)).collect();
        let name = format!("rust_{scalar}_subgroup_{op:?}").replace('(', "_").replace(')', "").to_lowercase();
        let collective = op.combining().map(|(op, how)| Collective { op, how, scalar, items: SUBGROUP_SIZE });
        let identity = |how| Code::constant(fold::identity(how, scalar)).text;
        let function = match collective {
            None if family == Family::Nvidia => self.shuffle(scalar),
            Some(_) if family == Family::Nvidia && op == SubgroupOp::Ballot => self.ballot(),
            Some(collective) if family == Family::Nvidia => self.helper(name, |writer, name| {
                let (id, body) =
                    (writer.linear_id(), writer.with_shuffles(collective, &identity(collective.how), false));
                format!("{ty} {name}({ty} x) {{\n    uint id = ({id}) % {SUBGROUP_SIZE};\n{body}\n}}")
            }),
            _ => {
                arguments.push(self.scratch_array(scalar, self.kernel.group_items() / SUBGROUP_SIZE * SLOTS, false));
                self.helper(name, |writer, name| {
                    let body = match collective {
                        Some(own) if family == Family::Cpu => writer.serially(own, &identity(own.how)),
                        Some(own) => writer.in_steps(own, &identity(own.how)),
                        None => format!(
                            "    shared[id] = x;\n    {BARRIER}\n    x = shared[lane];\n    {BARRIER}\n    return x;"
                        ),
                    };
                    let id = writer.linear_id();
                    let lane = if collective.is_none() { " uint lane," } else { "" };
                    format!(
                        "{ty} {name}({ty} x,{lane} __local {ty} *all) {{
    uint id = ({id}) % {SUBGROUP_SIZE};
    __local {ty} *shared = all + ({id}) / {SUBGROUP_SIZE} * {SLOTS};
{body}
}}"
                    )
                })
            }
        };
        Code::call(&function, &arguments, scalar)
    }

    fn ballot(&mut self) -> String {
        self.helper("rust_subgroup_ballot".to_owned(), |_, name| {
            format!(
                "uint {name}(uint x) {{
    asm volatile(\"{{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }}\" : \"+r\"(x));
    return x;
}}"
            )
        })
    }
}
