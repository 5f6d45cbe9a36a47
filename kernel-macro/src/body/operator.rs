//! Operators and indexing. The ids of the operands' types name the impl.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{BinOp, Expr, UnOp};

use super::coercion::Use;
use super::expr::ungrouped;
use super::types::Known;
use super::{Walked, Walker, registry};

/// The IR's name for an operator, the trait behind it, and whether it assigns.
fn operator(op: &BinOp) -> Option<(&'static str, &'static str, bool)> {
    let text = op.to_token_stream().to_string();
    let comparison = [("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge")];
    if let Some((_, name)) = comparison.into_iter().find(|(symbol, _)| *symbol == text) {
        return Some((name, if matches!(name, "Eq" | "Ne") { "PartialEq" } else { "PartialOrd" }, false));
    }
    let arithmetic = [
        ("+", "Add", "Add"),
        ("-", "Sub", "Sub"),
        ("*", "Mul", "Mul"),
        ("/", "Div", "Div"),
        ("%", "Rem", "Rem"),
        ("&", "And", "BitAnd"),
        ("|", "Or", "BitOr"),
        ("^", "Xor", "BitXor"),
        ("<<", "Shl", "Shl"),
        (">>", "Shr", "Shr"),
    ];
    let (_, name, owner) = arithmetic.into_iter().find(|(symbol, ..)| *symbol == text.trim_end_matches('='))?;
    Some((name, owner, text.ends_with('=')))
}

/// The fact of the operands in `slot`. Asking for it also enters a generic impl of the trait `owner` for them.
pub(super) fn operands(owner: &str, slot: &TokenStream) -> TokenStream {
    let (owner, registry) = (format_ident!("{owner}"), registry());
    quote!(__probe::operator(__probe::key::#owner, #slot).operands(#registry))
}

impl Walker {
    pub(super) fn unary(&mut self, at: Span, unary: &syn::ExprUnary, used: Use<'_>) -> Walked {
        let (op, used) = (&unary.op, if matches!(used, Use::Cast(_)) { used } else { Use::Plain });
        let owner = match (op, ungrouped(&unary.expr)) {
            // `-128i8` is one literal, and does not overflow.
            (UnOp::Neg(_), Expr::Lit(literal)) => return self.literal(&literal.lit, true, used),
            (UnOp::Neg(_), _) => "Neg",
            (UnOp::Not(_), _) => "Not",
            _ => {
                let Walked { tree, probe, .. } = self.expr(&unary.expr);
                return self.walked(at, quote!(Deref(&#tree)), quote!((*#probe)), Known::Other);
            }
        };
        let Walked { tree, mut probe, mut known, .. } = self.expr_for(&unary.expr, used);
        let mut fact = quote!(None);
        if known != Known::Number {
            let slot = self.slot();
            (probe, known) = (quote!(*#slot.alone(&#probe)), Known::Computed);
            fact = self.optional_fact(operands(owner, &slot));
        }
        let name = format_ident!("{owner}");
        self.walked(at, quote!(#name(&#tree, #fact)), quote!((#op #probe)), known)
    }

    pub(super) fn binary(&mut self, at: Span, binary: &syn::ExprBinary) -> Walked {
        let (left, right, op) = (self.expr(&binary.left), self.expr(&binary.right), &binary.op);
        let (a, b, mut first, mut second) = (left.tree, right.tree, left.probe, right.probe);
        let Some((name, owner, assigns)) = operator(op) else {
            let name = if matches!(op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            return self.walked(at, quote!(#name(&#a, &#b)), quote!((#first #op #second)), Known::Number);
        };
        let (numbers, compares) =
            (left.known == Known::Number && right.known == Known::Number, owner.starts_with("Partial"));
        let (mut types, mut order) = (quote!(None), quote!(None));
        if !numbers {
            let slot = self.slot();
            // A comparison borrows its operands, so these may have no size. A number has too many impls to coerce.
            let may_be_unsized = compares && matches!(ungrouped(&binary.right), Expr::Unary(_) | Expr::Index(_));
            first = quote!(*#slot.left(&#first));
            second = match may_be_unsized || left.known == Known::Number || right.known == Known::Number {
                true => quote!(*#slot.right(&#second)),
                false => quote!(#slot.coerced_operand(*#slot.written(&#second))),
            };
            types = self.optional_fact(operands(&format!("{owner}{}", if assigns { "Assign" } else { "" }), &slot));
            if assigns {
                order = self.optional_fact(quote!(#slot.are_primitives()));
            }
        }
        let name = format_ident!("{name}");
        let (kind, known) = match (compares, assigns) {
            (true, _) => (quote!(Compare(CompareOp::#name, &#a, &#b, #types)), Known::Number),
            (_, true) => (quote!(Compound(BinaryOp::#name, &#a, &#b, #types, #order)), Known::Settled),
            _ => (
                quote!(Binary(BinaryOp::#name, &#a, &#b, #types)),
                if numbers { Known::Number } else { Known::Computed },
            ),
        };
        self.walked(at, kind, quote!((#first #op #second)), known)
    }

    pub(super) fn index(&mut self, at: Span, index: &syn::ExprIndex) -> Walked {
        let (base, position) = (self.expr(&index.expr), self.expr(&index.index));
        let (a, b, first, second) = (base.tree, position.tree, base.probe, position.probe);
        // A user's type can index a slice too.
        let (probe, fact) = if base.known == Known::Numbers
            && (position.known != Known::Other || self.in_library)
            && !matches!(ungrouped(&index.index), Expr::Struct(_))
        {
            (quote!(#first[#second]), quote!(None))
        } else {
            let (slot, registry, operands) = (self.slot(), registry(), operands("Index", &quote!(__operands)));
            let fact = self.optional_fact(quote!({
                let (__operands, __derefs) = #slot.indexing().indexed();
                __operands.need::<__probe::key::IndexMut>().offer(#registry);
                __probe::after_derefs(#operands, __derefs)
            }));
            (quote!((*#slot.left(&#first))[*#slot.right(&#second)]), fact)
        };
        let known =
            if (base.known, position.known) == (Known::Numbers, Known::Number) { Known::Number } else { Known::Other };
        let bracket = self.walked(index.bracket_token.span.open(), quote!(Tuple(&[])), quote!(), Known::Other).tree;
        self.walked(at, quote!(Index(&#a, &#b, &#bracket, #fact)), probe, known)
    }
}
