//! Expressions that compute a value.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;
use syn::{Expr, Lit, Member};

use super::coercion::Use;
use super::scope::{colour, is_from_macro, spelling};
use super::types::{self, Known, TypeCheck};
use super::{Walked, Walker};

/// The span of an expression's first token, without printing the whole expression.
pub(super) fn start_of(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(syn::ExprAssign { left: first, .. })
        | Expr::Binary(syn::ExprBinary { left: first, .. })
        | Expr::Call(syn::ExprCall { func: first, .. })
        | Expr::Cast(syn::ExprCast { expr: first, .. })
        | Expr::Field(syn::ExprField { base: first, .. })
        | Expr::Group(syn::ExprGroup { expr: first, .. })
        | Expr::Index(syn::ExprIndex { expr: first, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: first, .. })
        | Expr::Try(syn::ExprTry { expr: first, .. }) => start_of(first),
        Expr::Block(block) => block.block.brace_token.span.open(),
        Expr::Closure(closure) => closure.inputs_begin.span,
        Expr::ForLoop(each) => each.for_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Loop(repeat) => repeat.loop_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::While(repeat) => repeat.while_token.span,
        _ => expr.to_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span()),
    }
}

/// The token at which Rust reports a panic of the expression. One that a macro put together is reported at its call.
pub(crate) fn panic_site(expr: &Expr) -> Span {
    let own = match expr {
        Expr::Binary(binary) => syn::spanned::Spanned::span(&binary.op),
        Expr::Index(index) => index.bracket_token.span.open(),
        _ => return start_of(expr),
    };
    if is_from_macro(own) { own } else { start_of(expr) }
}

pub(super) fn optional(tree: Option<&TokenStream>) -> TokenStream {
    tree.map_or(quote!(None), |tree| quote!(Some(&#tree)))
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => spelling(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// The `Constructor` of a struct that only the library knows.
pub(super) fn library_struct(name: &str, fields: &[String]) -> TokenStream {
    quote!(Constructor::Known(&Definition {
        name: #name,
        origin: Origin::Library,
        is_enum: false,
        variants: &[Variant { name: #name, fields: &[#(#fields),*], discriminant: 0 }],
        derives: &[],
    }))
}

/// The `Literal` of a token, and its type if the token says.
pub(super) fn literal_value(literal: &Lit) -> Option<(TokenStream, Option<Ident>)> {
    let int = |value: i128, ty| Some((quote!(Literal::Int(#value)), types::primitive_named(ty)));
    let float = |digits: &str, ty| {
        let (single, double) = (digits.parse::<f32>().ok()?.to_bits(), digits.parse::<f64>().ok()?.to_bits());
        Some((quote!(Literal::Float(f32::from_bits(#single), f64::from_bits(#double))), types::primitive_named(ty)))
    };
    match literal {
        _ if matches!(literal.suffix(), "f16" | "f128") => None,
        Lit::Bool(value) => int(value.value.into(), "bool"),
        Lit::Byte(value) => int(value.value().into(), "u8"),
        Lit::Char(value) => int(u32::from(value.value()).into(), "char"),
        Lit::Int(value) if value.suffix().starts_with('f') => float(value.base10_digits(), value.suffix()),
        Lit::Int(value) => {
            int(value.base10_parse().or_else(|_| value.base10_parse().map(u128::cast_signed)).ok()?, value.suffix())
        }
        Lit::Float(value) => float(value.base10_digits(), value.suffix()),
        _ => None,
    }
}

pub(super) fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => ungrouped(expr),
        _ => expr,
    }
}

impl Walker {
    pub(super) fn expr(&mut self, expr: &Expr) -> Walked {
        self.expr_for(expr, Use::Plain)
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.expr(expr)).map(|walked| (walked.tree, walked.probe)).unzip()
    }

    pub(super) fn optional_expr(&mut self, expr: Option<&Expr>) -> (TokenStream, Option<TokenStream>) {
        let walked = expr.map(|expr| self.expr(expr));
        (optional(walked.as_ref().map(|walked| &walked.tree)), walked.map(|walked| walked.probe))
    }

    pub(super) fn walked(&self, at: Span, kind: TokenStream, probe: TokenStream, known: Known) -> Walked {
        let position = self.position(at);
        Walked::new(quote!(Expr(#position, ExprKind::#kind)), probe, known)
    }

    /// The line and column that Rust reports for a token.
    pub(super) fn position(&self, at: Span) -> TokenStream {
        if self.in_library {
            return quote!(0, 0);
        }
        // Inside a macro, they are those of its outermost call. Only `line!` knows which that is.
        if is_from_macro(at) && !self.moved.contains(&colour(&Ident::new("token", at))) {
            return quote_spanned!(at=> ::core::line!(), ::core::column!());
        }
        let (line, column) = (at.start().line as u32, at.start().column as u32 + 1);
        quote!(#line, #column)
    }

    /// Every probe that has an operator is parenthesised, so that none depends on how its tokens were grouped.
    pub(super) fn expr_for(&mut self, whole: &Expr, used: Use<'_>) -> Walked {
        let (at, expr) = (panic_site(whole), ungrouped(whole));
        self.refuse_cfg(&crate::cfg::leading_attributes(whole));
        let walked = match expr {
            Expr::Block(block) if block.label.is_none() => return self.block(&block.block, used),
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) => {
                return self.joined(used, |this, used| this.branching(at, expr, used));
            }
            _ => self.without_branches(at, expr, used),
        };
        if let Use::Coerced(target) = used { self.coerce(walked, target) } else { walked }
    }

    fn without_branches(&mut self, at: Span, expr: &Expr, used: Use<'_>) -> Walked {
        let (kind, probe) = match expr {
            Expr::Lit(literal) => return self.literal(&literal.lit, false, used),
            Expr::Path(path) => return self.path(path, true),
            Expr::Unary(unary) => return self.unary(at, unary, used),
            Expr::Binary(binary) => return self.binary(at, binary),
            Expr::Cast(cast) => return self.cast(at, cast),
            Expr::Index(index) => return self.index(at, index),
            Expr::Field(field) => return self.field(at, field),
            Expr::Call(call) => return self.call(at, call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Const(_) => return self.constant(at, expr.to_token_stream(), "table"),
            Expr::Struct(literal) => return self.struct_literal(at, literal),
            Expr::Range(range) => return self.range(at, range),
            Expr::Reference(reference) => return self.borrow(at, reference),
            Expr::Array(array) => return self.array(at, array, |kind, probe| (kind, probe)),
            Expr::Try(attempt) => return self.attempt(at, attempt),
            Expr::Tuple(tuple) => {
                let (trees, probes) = self.all_coerced(&tuple.elems);
                (quote!(Tuple(&[#(#trees),*])), quote!((#(#probes,)*)))
            }
            Expr::Repeat(repeat) => {
                let (Walked { tree, probe, .. }, len, slot) = (self.coerced(&repeat.expr), &repeat.len, self.slot());
                let fact = self.fact(quote!(#slot.count()));
                (quote!(Repeat(&#tree, #fact)), quote!(#slot.is([#probe; #len])))
            }
            Expr::Assign(assign) => return self.assignment(at, assign),
            Expr::Unsafe(block) => {
                return self.error(block.unsafe_token, "a device runs only safe Rust; remove this `unsafe` block");
            }
            Expr::RawAddr(_) => return self.error(expr, "raw pointers are not supported on a device; use a reference"),
            _ => match self.control(expr) {
                Some(both) => both,
                None => {
                    return self
                        .error(expr, "a device cannot run this expression; write it as plain, synchronous Rust");
                }
            },
        };
        self.walked(at, kind, probe, Known::Settled)
    }

    fn field(&mut self, at: Span, field: &syn::ExprField) -> Walked {
        let Walked { tree, probe, .. } = match ungrouped(&field.base) {
            Expr::Path(path) => self.path(path, false),
            _ => self.expr(&field.base),
        };
        let (member, name) = (&field.member, member_name(&field.member));
        self.walked(at, quote!(Field(&#tree, #name)), quote!((#probe).#member), Known::Other)
    }

    /// An array, inside whatever `wrap` puts around its kind and probe.
    fn array(
        &mut self,
        at: Span,
        array: &syn::ExprArray,
        wrap: impl FnOnce(TokenStream, TokenStream) -> (TokenStream, TokenStream),
    ) -> Walked {
        let target = self.new_target();
        let elements = array.elems.iter().map(|element| self.expr_for(element, Use::Coerced(target)));
        let (trees, probes): (Vec<_>, Vec<_>) = elements.map(|walked| (walked.tree, walked.probe)).unzip();
        let (kind, probe) = wrap(quote!(Array(&[#(#trees),*])), quote!([#(#probes),*]));
        let probe = self.target_slot(target).map_or(probe.clone(), |slot| quote!(#slot.elements(#probe)));
        self.walked(at, kind, probe, Known::Settled)
    }

    fn borrow(&mut self, at: Span, reference: &syn::ExprReference) -> Walked {
        let (mutability, inner) = (reference.mutability, ungrouped(&reference.expr));
        let mutable = mutability.is_some();
        if let Expr::Array(array) = inner {
            // rustc tells the elements what a slice expects only if nothing stands between the `&` and the array.
            let position = self.position(at);
            return self.array(at, array, |kind, probe| {
                (quote!(Borrow(#mutable, &Expr(#position, ExprKind::#kind))), quote!((&#mutability #probe)))
            });
        }
        let Walked { tree, probe, known, ty } = self.expr(&reference.expr);
        let has_no_deref = known == Known::Number
            || matches!(inner, Expr::Tuple(_) | Expr::Repeat(_) | Expr::Closure(_) | Expr::Range(_));
        let known = if has_no_deref { Known::Settled } else { Known::Other };
        let walked = self.walked(at, quote!(Borrow(#mutable, &#tree)), quote!((&#mutability #probe)), known);
        Walked { ty: ty.map(|ty| if mutable { quote!(#ty.mutable()) } else { quote!(#ty.shared()) }), ..walked }
    }

    pub(super) fn literal(&mut self, literal: &Lit, negated: bool, used: Use<'_>) -> Walked {
        let (at, sign) = (literal.span(), negated.then(|| quote!(-)));
        let (value, suffix) = match (literal, literal_value(literal)) {
            (_, Some(value)) => value,
            (Lit::Str(text), _) => {
                let value = text.value();
                return self.walked(at, quote!(Text(#value)), quote!(#literal), Known::Settled);
            }
            (Lit::ByteStr(_), _) => return self.constant(at, quote!(#literal), "bytes"),
            _ => return self.error(literal, "a device has no literals of this type"),
        };
        let (ty, probe) = match (suffix, used) {
            (Some(primitive), _) => (quote!(Is(CastType::Named(Primitive::#primitive))), quote!((#sign #literal))),
            (None, Use::Cast(cast)) if literal.suffix().is_empty() => (quote!(Under(#cast)), quote!((#sign #literal))),
            _ if self.in_library => (quote!(Loose), quote!()),
            _ => {
                let slot = self.slot();
                let fact = self.fact(quote!(#slot.ty()));
                (quote!(Is(CastType::Fact(#fact))), quote!(#slot.is(#sign #literal)))
            }
        };
        let negation = negated.then(|| quote!(.negated()));
        self.walked(at, quote!(Literal(#value #negation, LiteralType::#ty)), probe, Known::Number)
    }

    fn cast(&mut self, at: Span, cast: &syn::ExprCast) -> Walked {
        let ty = &cast.ty;
        TypeCheck(self).visit_type(ty);
        let (target, slot) = match types::primitive(ty) {
            Some(primitive) if self.in_library => (quote!(CastType::Named(Primitive::#primitive)), None),
            // The name may be an alias, but means one type throughout the function.
            Some(primitive) if !self.scopes.has_items() => {
                let known = self.primitives.get(&primitive.to_string()).copied();
                let fact = known.unwrap_or_else(|| self.fact(quote!(__probe::slot::<#ty>().ty())));
                self.primitives.insert(primitive.to_string(), fact);
                (quote!(CastType::Fact(#fact)), None)
            }
            _ => {
                let slot = self.slot();
                let fact = self.fact(quote!(#slot.ty()));
                (quote!(CastType::Fact(#fact)), Some(slot))
            }
        };
        let mut operand = self.expr_for(&cast.expr, Use::Cast(&target));
        if let (Some(slot), Known::Other, None) = (&slot, operand.known, types::primitive(ty)) {
            operand = self.coerce_to_slot(operand, slot);
        }
        let Walked { tree, probe, .. } = operand;
        let probe = slot.map_or(quote!((#probe as #ty)), |slot| quote!(#slot.is(#probe as #ty)));
        self.walked(at, quote!(Cast(&#tree, #target)), probe, Known::of_type(ty))
    }

    fn range(&mut self, at: Span, range: &syn::ExprRange) -> Walked {
        let (start, mut end) =
            (range.start.as_deref().map(|end| self.expr(end)), range.end.as_deref().map(|end| self.expr(end)));
        // Rust coerces the end to the type of the start. That is too rare to ask about, so lowering refuses it.
        if let (Some(Known::Other), Some(end @ Walked { known: Known::Other, .. })) =
            (start.as_ref().map(|start| start.known), &mut end)
            && !self.in_library
        {
            let tree = &end.tree;
            end.tree = quote!(Expr(0, 0, ExprKind::Coerce(&#tree, None)));
        }
        let name = match (&start, &end, matches!(range.limits, syn::RangeLimits::Closed(_))) {
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => "RangeInclusive",
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (None, None, _) => "RangeFull",
        };
        let exhausted = (name == "RangeInclusive").then(|| self.literal(&syn::parse_quote!(false), false, Use::Plain));
        let parts = [("start", &start), ("end", &end), ("exhausted", &exhausted)];
        let (fields, trees): (Vec<_>, Vec<_>) =
            parts.iter().filter_map(|(name, part)| Some((name.to_string(), &part.as_ref()?.tree))).unzip();
        let constructor = library_struct(name, &fields);
        let variant = quote!(VariantName { written: #name, fact: None });
        let kind = quote!(Construct(#constructor, #variant, &[#((#fields, #trees)),*], None));
        let (start, end, limits) = (start.map(|start| start.probe), end.map(|end| end.probe), &range.limits);
        self.walked(at, kind, quote!((#start #limits #end)), Known::Settled)
    }
}
