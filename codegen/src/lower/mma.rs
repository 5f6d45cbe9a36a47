//! Small matrix products.

use super::model::{Array, Number, Place, Value};
use super::value::index;
use super::{Flow, Lowering};
use crate::ir::mma::{Factors, SUMS, WARP};
use crate::ir::{Expr, GroupOp};

pub(super) fn factors(name: &str) -> Option<Factors> {
    Some(match name {
        "mma_f16" => Factors::F16,
        "mma_bf16" => Factors::Bf16,
        "mma_f64" => Factors::F64,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The arguments are the arrays of left words, right words and sums.
    pub(super) fn mma(&mut self, name: &str, factors: Factors, arguments: &[Value]) -> Flow<Value> {
        let mut numbers = Vec::new();
        for (array, len) in arguments.iter().zip([2 * factors.right_words(), factors.right_words(), SUMS]) {
            let array = Place::of(array.clone());
            for at in 0..len {
                let element = self.element(&array, index(at))?;
                numbers.push(self.read_number_at(&element)?);
            }
        }
        self.exchange(name)?;
        let items = self.kernel.group_items();
        if !items.is_multiple_of(WARP) {
            return self
                .refuse(format!("`{name}` needs a group of a multiple of {WARP} work-items, and not of {items}"));
        }
        let sums = Number { lanes: SUMS as u8, ..numbers[factors.words()] };
        let operands = numbers.iter().map(|number| number.operand).collect();
        let sums = sums.with(self.emit(Expr::Group(GroupOp::Mma(factors), operands), sums.ty()));
        Ok(Value::Array(Array::Listed((0..SUMS as u8).map(|lane| self.lane(sums, lane).into()).collect())))
    }
}
