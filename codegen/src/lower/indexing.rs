//! `base[at]`

use std::rc::Rc;

use oxcl_types::vector::glam_vector;

use super::facts::Operands;
use super::model::{Kind, Place, Value};
use super::value::{index, known};
use super::{Flow, Lowering};
use crate::ir::{CompareOp, Message, Operand, SiteKind};
use crate::syntax::Expr;

impl Lowering<'_> {
    /// Without `types`, the base is a sequence or a vector behind any references.
    pub(super) fn index(
        &mut self,
        base: &Place,
        at: Value,
        bracket: &Expr,
        mutable: bool,
        types: Option<Operands>,
    ) -> Flow<Place> {
        let base = match types {
            Some(types) => self.deref_times(base, types.derefs, mutable)?,
            None => self.innermost(base)?.0,
        };
        let is_overloaded = self.involves_user_type(&[&base, &Place::of(at.clone())])?;
        match (self.kind(&base), &at) {
            (Kind::Number(_, lanes @ 2..), Value::Number(at)) => {
                self.at_expr(bracket, |this| match types.and_then(|types| glam_vector(types.left.id)) {
                    Some(_) => {
                        let inside = this.test(CompareOp::Lt, at.operand, index(lanes.into()));
                        this.require(inside, SiteKind::Bounds, "index out of bounds")
                    }
                    None => this.check_index(at.operand, index(lanes.into())),
                })?;
                self.lane_at(&base, lanes.into(), at.operand)
            }
            (kind, _) if is_overloaded || matches!(kind, Kind::Adt(_) | Kind::Number(..)) => {
                self.at_expr(bracket, |this| this.index_by_impl(&base, at, mutable, types))
            }
            (_, Value::Number(at)) => {
                let base = self.sequence(&base)?;
                let len = self.len(&base)?;
                self.check_index(at.operand, len)?;
                self.element(&base, at.operand)
            }
            _ => self.at_expr(bracket, |this| {
                let elements = Value::Ref(this.sequence(&base)?);
                let part = this.call_library("Slice", "index_into", vec![elements, at])?;
                this.follow(&Place::of(part))
            }),
        }
    }

    fn check_index(&mut self, at: Operand, len: Operand) -> Flow<()> {
        if !self.checked {
            return Ok(());
        }
        let inside = self.test(CompareOp::Lt, at, len);
        let message =
            Message::new(|words| format!("index out of bounds: the len is {} but the index is {}", words[0], words[1]));
        self.check(inside, SiteKind::Bounds, message, vec![len, at])
    }

    /// One of the first `lanes` lanes of a vector.
    fn lane_at(&mut self, vector: &Place, lanes: usize, at: Operand) -> Flow<Place> {
        let lane = known(at).unwrap_or(lanes - 1);
        let place = self.part(vector, 0, lane)?;
        if known(at).is_some() || lanes == 1 {
            return Ok(place);
        }
        let is_this = self.test(CompareOp::Eq, at, index(lane));
        Ok(Place::Either(is_this, Rc::new([place, self.lane_at(vector, lane, at)?])))
    }
}
