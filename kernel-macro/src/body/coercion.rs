//! The places where Rust may coerce a reference. Each has a slot for the type on either side, and rustc finds the way.
//!
//! The slot of the target is filled by a call around the expression, which rustc tells what it expects there. The
//! branches of an `if`, a `match` or a loop, and the elements of an array, share one target.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;

use super::types::Known;
use super::{Walked, Walker};

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    /// It is taken at its own type.
    Plain,
    /// It is dropped, or is known to be a number.
    Uncoerced,
    /// It is cast to this `CastType`, which gives a literal its type.
    Cast(&'a TokenStream),
    /// It is coerced to this target.
    Coerced(TargetId),
}

#[derive(Clone, Copy)]
pub(super) struct TargetId(usize);

/// The type that some expressions are coerced to.
#[derive(Default)]
pub(super) struct Target {
    /// Its slot and that slot's opening, once an expression may be a reference.
    slot: Option<(TokenStream, Option<TokenStream>)>,
    /// What is known of the expressions that are not asked about, if there are any.
    known: Option<Known>,
}

impl Walker {
    pub(super) fn new_target(&mut self) -> TargetId {
        self.targets.push(Target::default());
        TargetId(self.targets.len() - 1)
    }

    /// An expression at a coercion site.
    pub(super) fn coerced(&mut self, expr: &Expr) -> Walked {
        self.joined(Use::Plain, |this, used| this.expr_for(expr, used))
    }

    /// The same, where the site's type is written.
    pub(super) fn coerced_to(&mut self, expr: &Expr, target: Known) -> Walked {
        if target == Known::Number { self.expr_for(expr, Use::Uncoerced) } else { self.coerced(expr) }
    }

    pub(super) fn all_coerced<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.coerced(expr)).map(|walked| (walked.tree, walked.probe)).unzip()
    }

    /// Walks an expression whose branches are coerced to one type, which is that of `used` if it has one.
    pub(super) fn joined(&mut self, used: Use<'_>, walk: impl FnOnce(&mut Self, Use<'_>) -> Walked) -> Walked {
        if matches!(used, Use::Coerced(_) | Use::Uncoerced) {
            return walk(self, used);
        }
        let target = self.new_target();
        let walked = walk(self, Use::Coerced(target));
        let probe = &walked.probe;
        match self.target_slot(target) {
            Some(slot) => Walked { probe: quote!(#slot.is(#probe)), known: Known::Other, ty: Some(slot), ..walked },
            None => Walked { known: self.targets[target.0].known.unwrap_or(Known::Settled), ..walked },
        }
    }

    /// The slot of a target, ready for use in the current statement, if anything may be coerced to it.
    pub(super) fn target_slot(&mut self, target: TargetId) -> Option<TokenStream> {
        let (slot, opening) = self.targets[target.0].slot.clone()?;
        self.open(opening);
        Some(slot)
    }

    /// Coerces an expression that has no branches.
    pub(super) fn coerce(&mut self, walked: Walked, target: TargetId) -> Walked {
        let so_far = &mut self.targets[target.0].known;
        *so_far = Some(match (so_far.unwrap_or(walked.known), walked.known) {
            (Known::Number, Known::Number) => Known::Number,
            (Known::Computed, _) | (_, Known::Computed) => Known::Computed,
            _ => Known::Settled,
        });
        if walked.known == Known::Computed && !self.in_library {
            let tree = &walked.tree;
            return Walked { tree: quote!(Expr(0, 0, ExprKind::Coerce(&#tree, None))), ..walked };
        }
        if self.in_library || walked.known != Known::Other {
            return walked;
        }
        if self.targets[target.0].slot.is_none() {
            self.targets[target.0].slot = Some(self.slots.add());
        }
        let to = self.target_slot(target).unwrap_or_default();
        self.coerce_to_slot(walked, &to)
    }

    pub(super) fn coerce_to_slot(&mut self, walked: Walked, to: &TokenStream) -> Walked {
        let Walked { tree, probe, ty, .. } = walked;
        let (from, probe) = ty.map(|ty| (ty, probe.clone())).unwrap_or_else(|| {
            let slot = self.slot();
            let probe = quote!((*#slot.by(&#probe)));
            (slot, probe)
        });
        let fact = self.fact(quote!((#from, #to).coerced().adjustment()));
        Walked::new(quote!(Expr(0, 0, ExprKind::Coerce(&#tree, Some(#fact)))), probe, Known::Other)
    }
}
