//! Operations among each 32 adjacent work-items of a group.

use super::model::Value;
use super::value::index;
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, Combine, Expr, GroupOp, Operand, SUBGROUP_SIZE, Scalar, SubgroupOp};

pub(super) fn subgroup_op(name: &str) -> Option<SubgroupOp> {
    Some(match name {
        "subgroup_sum" => SubgroupOp::Reduce(Combine::Add),
        "subgroup_min" => SubgroupOp::Reduce(Combine::Min),
        "subgroup_max" => SubgroupOp::Reduce(Combine::Max),
        "subgroup_inclusive_sum" => SubgroupOp::InclusiveScan(Combine::Add),
        "subgroup_exclusive_sum" => SubgroupOp::ExclusiveScan(Combine::Add),
        "subgroup_shuffle" => SubgroupOp::Shuffle,
        "subgroup_ballot" => SubgroupOp::Ballot,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The work-item's place in its subgroup, or with `Div` that subgroup's place in the group.
    pub(super) fn subgroup_position(&mut self, name: &str, op: BinaryOp) -> Flow<Operand> {
        let (size, mut id) = (self.declared_group(name)?, index(0));
        for axis in (0..3).rev().filter(|&axis| size[usize::from(axis)] > 1) {
            let along = self.ask_grid("local_id", axis)?;
            let before = self.arithmetic(BinaryOp::Mul, id, index(size[usize::from(axis)] as usize));
            id = self.arithmetic(BinaryOp::Add, before, along);
        }
        Ok(self.arithmetic(op, id, index(SUBGROUP_SIZE)))
    }

    pub(super) fn in_subgroup(&mut self, name: &str, op: SubgroupOp, value: &Value, from: &[Value]) -> Flow<Value> {
        let items: u32 = self.declared_group(name)?.iter().product();
        if !(items as usize).is_multiple_of(SUBGROUP_SIZE) {
            return self.refuse(format!(
                "subgroup operations need a group of a multiple of {SUBGROUP_SIZE} work-items, and not of {items}"
            ));
        }
        let mut number = self.number(value.clone())?;
        if op == SubgroupOp::Ballot {
            let lane = self.subgroup_position(name, BinaryOp::Rem)?;
            let [bit, lane] = [number.operand, lane].map(|operand| self.convert(operand, Scalar::U32));
            let own = Value::u32(self.arithmetic(BinaryOp::Shl, bit, lane));
            number = self.number(own)?;
        }
        let mut operands = vec![number.operand];
        if let [from] = from {
            let from = self.operand(from.clone())?;
            let lane = self.arithmetic(BinaryOp::And, from, index(SUBGROUP_SIZE - 1));
            operands.push(self.convert(lane, Scalar::U32));
        }
        self.exchange(name)?;
        Ok(number.with(self.emit(Expr::Group(GroupOp::Subgroup(op), operands), number.ty())).into())
    }
}
