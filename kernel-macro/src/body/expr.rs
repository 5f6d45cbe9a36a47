//! Expressions that compute a value.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit::Visit;
use syn::{BinOp, Expr, Lit, Member, UnOp};

use super::scope::spelling;
use super::types::{self, Known, TypeCheck};
use super::{Walked, Walker, book};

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

/// An `Expr` of the tree.
pub(super) fn node(at: Span, kind: TokenStream) -> TokenStream {
    // Rust reports a position inside a macro as that of its outermost call. Only `line!` knows which that is.
    if !format!("{at:?}").starts_with("#0 ") {
        let position = quote_spanned!(at=> ::core::line!(), ::core::column!());
        return quote!(Expr(#position, ExprKind::#kind));
    }
    let (line, column) = (at.start().line as u32, at.start().column as u32 + 1);
    quote!(Expr(#line, #column, ExprKind::#kind))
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
        _ if literal.suffix().ends_with("128") => None,
        Lit::Bool(value) => int(value.value.into(), "bool"),
        Lit::Byte(value) => int(value.value().into(), "u8"),
        Lit::Char(value) => int(u32::from(value.value()).into(), "char"),
        Lit::Int(value) if value.suffix().starts_with('f') => float(value.base10_digits(), value.suffix()),
        Lit::Int(value) => int(value.base10_parse().ok()?, value.suffix()),
        Lit::Float(value) => float(value.base10_digits(), value.suffix()),
        _ => None,
    }
}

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

pub(super) fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => ungrouped(expr),
        _ => expr,
    }
}

impl Walker {
    pub(super) fn expr(&mut self, expr: &Expr) -> Walked {
        self.expr_under(expr, None)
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
        let tree = if self.in_library { quote!(Expr(0, 0, ExprKind::#kind)) } else { node(at, kind) };
        Walked { tree, probe, known }
    }

    /// `cast` is the `CastType` of a cast directly around the expression, which gives a literal there its type.
    /// Every probe that has an operator is parenthesised, so that none depends on how its tokens were grouped.
    pub(super) fn expr_under(&mut self, whole: &Expr, cast: Option<&TokenStream>) -> Walked {
        let (at, expr) = (start_of(whole), ungrouped(whole));
        self.refuse_cfg(&crate::cfg::leading_attributes(whole));
        let (kind, probe) = match expr {
            Expr::Lit(literal) => return self.literal(&literal.lit, false, cast),
            Expr::Path(path) => return self.path(path),
            Expr::Unary(unary) => return self.unary(at, unary, cast),
            Expr::Binary(binary) => return self.binary(at, binary),
            Expr::Cast(cast) => return self.cast(at, cast),
            Expr::Index(index) => return self.index(at, index),
            Expr::Call(call) => return self.call(at, call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Block(block) if block.label.is_none() => return self.block(&block.block, cast),
            Expr::Const(_) => return self.constant(at, expr.to_token_stream(), "table"),
            Expr::Struct(literal) => return self.struct_literal(at, literal),
            Expr::Range(range) => return self.range(at, range),
            Expr::Tuple(tuple) => {
                let (trees, probes) = self.exprs(&tuple.elems);
                (quote!(Tuple(&[#(#trees),*])), quote!((#(#probes,)*)))
            }
            Expr::Array(array) => {
                let (trees, probes) = self.exprs(&array.elems);
                (quote!(Array(&[#(#trees),*])), quote!([#(#probes),*]))
            }
            Expr::Repeat(repeat) => {
                let (Walked { tree, probe, .. }, len, slot) = (self.expr(&repeat.expr), &repeat.len, self.slot());
                let fact = self.fact(quote!(#slot.count()));
                (quote!(Repeat(&#tree, #fact)), quote!(#slot.is([#probe; #len])))
            }
            Expr::Field(field) => {
                let (Walked { tree, probe, .. }, member) = (self.expr(&field.base), &field.member);
                let name = member_name(member);
                (quote!(Field(&#tree, #name)), quote!((#probe).#member))
            }
            Expr::Reference(reference) => {
                let (Walked { tree, probe, .. }, mutability) = (self.expr(&reference.expr), reference.mutability);
                let mutable = mutability.is_some();
                (quote!(Borrow(#mutable, &#tree)), quote!((&#mutability #probe)))
            }
            Expr::Assign(assign) => {
                let (Walked { tree, probe, .. }, (target, place)) =
                    (self.expr(&assign.right), self.assignee(&assign.left));
                (quote!(Assign(&#target, &#tree)), quote!((#place = #probe)))
            }
            Expr::Unsafe(block) => {
                return self.error(block.unsafe_token, "a device runs only safe Rust; remove this `unsafe` block");
            }
            Expr::RawAddr(_) => return self.error(expr, "raw pointers are not supported on a device; use a reference"),
            _ => match self.control(expr, cast) {
                Some(both) => both,
                None => {
                    return self
                        .error(expr, "a device cannot run this expression; write it as plain, synchronous Rust");
                }
            },
        };
        self.walked(at, kind, probe, Known::Other)
    }

    fn literal(&mut self, literal: &Lit, negated: bool, cast: Option<&TokenStream>) -> Walked {
        let (at, sign) = (literal.span(), negated.then(|| quote!(-)));
        let (value, suffix) = match (literal, literal_value(literal)) {
            (_, Some(value)) => value,
            (Lit::Str(text), _) => {
                let value = text.value();
                return self.walked(at, quote!(Text(#value)), quote!(#literal), Known::Other);
            }
            (Lit::ByteStr(_), _) => return self.constant(at, quote!(#literal), "bytes"),
            _ => return self.error(literal, "a device has numbers of up to 64 bits; use a pair of `u64` for more"),
        };
        let (ty, probe) = match (suffix, cast) {
            (Some(primitive), _) => (quote!(Is(CastType::Named(Primitive::#primitive))), quote!((#sign #literal))),
            (None, Some(cast)) => (quote!(Under(#cast)), quote!((#sign #literal))),
            (None, None) if self.in_library => (quote!(Loose), quote!()),
            (None, None) => {
                let slot = self.slot();
                let fact = self.fact(quote!(#slot.ty()));
                (quote!(Is(CastType::Fact(#fact))), quote!(#slot.is(#sign #literal)))
            }
        };
        let negation = negated.then(|| quote!(.negated()));
        self.walked(at, quote!(Literal(#value #negation, LiteralType::#ty)), probe, Known::Number)
    }

    /// A slot for an operator's operands, through which a generic impl of `owner` for them reaches the book.
    fn operands(&mut self, owners: &[&str]) -> TokenStream {
        let (slot, book) = (self.slot(), book());
        for owner in owners.iter().map(|owner| format_ident!("{owner}")) {
            self.offers.push(quote!(#slot.need::<__probe::key::#owner>().offer(#book)));
        }
        slot
    }

    fn unary(&mut self, at: Span, unary: &syn::ExprUnary, cast: Option<&TokenStream>) -> Walked {
        let op = &unary.op;
        let owner = match (op, ungrouped(&unary.expr)) {
            // `-128i8` is one literal, and does not overflow.
            (UnOp::Neg(_), Expr::Lit(literal)) => return self.literal(&literal.lit, true, cast),
            (UnOp::Neg(_), _) => "Neg",
            (UnOp::Not(_), _) => "Not",
            _ => {
                let (Walked { tree, probe, .. }, slot) = (self.expr(&unary.expr), self.slot());
                let fact = self.optional_fact(quote!(#slot.ty()));
                return self.walked(at, quote!(Deref(&#tree, #fact)), quote!((**#slot.by(&#probe))), Known::Other);
            }
        };
        let Walked { tree, mut probe, known } = self.expr_under(&unary.expr, cast);
        if known != Known::Number {
            let slot = self.operands(&[owner]);
            probe = quote!(#slot.alone(#probe));
        }
        let name = format_ident!("{owner}");
        self.walked(at, quote!(#name(&#tree)), quote!((#op #probe)), known)
    }

    fn binary(&mut self, at: Span, binary: &syn::ExprBinary) -> Walked {
        let (left, right, op) = (self.expr(&binary.left), self.expr(&binary.right), &binary.op);
        let (a, b, mut first, mut second) = (left.tree, right.tree, left.probe, right.probe);
        let Some((name, owner, assigns)) = operator(op) else {
            let name = if matches!(op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            return self.walked(at, quote!(#name(&#a, &#b)), quote!((#first #op #second)), Known::Number);
        };
        let (numbers, mut order) = (left.known == Known::Number && right.known == Known::Number, quote!(None));
        if !numbers {
            let slot = self.operands(&[&format!("{owner}{}", if assigns { "Assign" } else { "" })]);
            (first, second) = (quote!(*#slot.left(&#first)), quote!(*#slot.right(&#second)));
            if assigns {
                order = self.optional_fact(quote!(#slot.are_primitives()));
            }
        }
        let (name, compares) = (format_ident!("{name}"), owner.starts_with("Partial"));
        let kind = match (compares, assigns) {
            (true, _) => quote!(Compare(CompareOp::#name, &#a, &#b)),
            (_, true) => quote!(Compound(BinaryOp::#name, &#a, &#b, #order)),
            _ => quote!(Binary(BinaryOp::#name, &#a, &#b)),
        };
        let known = if compares || (numbers && !assigns) { Known::Number } else { Known::Other };
        self.walked(at, kind, quote!((#first #op #second)), known)
    }

    fn cast(&mut self, at: Span, cast: &syn::ExprCast) -> Walked {
        let ty = &cast.ty;
        TypeCheck(self).visit_type(ty);
        let (target, slot) = match types::primitive(ty) {
            Some(primitive) => (quote!(CastType::Named(Primitive::#primitive)), None),
            None => {
                let slot = self.slot();
                let fact = self.fact(quote!(#slot.ty()));
                (quote!(CastType::Fact(#fact)), Some(slot))
            }
        };
        let Walked { tree, probe, .. } = self.expr_under(&cast.expr, Some(&target));
        let probe = slot.map_or(quote!((#probe as #ty)), |slot| quote!(#slot.is(#probe as #ty)));
        self.walked(at, quote!(Cast(&#tree, #target)), probe, Known::of_type(ty))
    }

    fn index(&mut self, at: Span, index: &syn::ExprIndex) -> Walked {
        let (base, position) = (self.expr(&index.expr), self.expr(&index.index));
        let (a, b, first, second) = (base.tree, position.tree, base.probe, position.probe);
        let probe = if base.known == Known::Numbers {
            quote!(#first[#second])
        } else {
            let slot = self.operands(&["Index", "IndexMut"]);
            quote!((*#slot.left(&#first))[*#slot.right(&#second)])
        };
        let known =
            if (base.known, position.known) == (Known::Numbers, Known::Number) { Known::Number } else { Known::Other };
        let bracket = self.walked(index.bracket_token.span.open(), quote!(Tuple(&[])), quote!(), Known::Other).tree;
        self.walked(at, quote!(Index(&#a, &#b, &#bracket)), probe, known)
    }

    fn range(&mut self, at: Span, range: &syn::ExprRange) -> Walked {
        let (start, end) =
            (range.start.as_deref().map(|end| self.expr(end)), range.end.as_deref().map(|end| self.expr(end)));
        let name = match (&start, &end, matches!(range.limits, syn::RangeLimits::Closed(_))) {
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => "RangeInclusive",
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (None, None, _) => "RangeFull",
        };
        let exhausted = (name == "RangeInclusive").then(|| self.literal(&syn::parse_quote!(false), false, None));
        let parts = [("start", &start), ("end", &end), ("exhausted", &exhausted)];
        let (fields, trees): (Vec<_>, Vec<_>) =
            parts.iter().filter_map(|(name, part)| Some((name.to_string(), &part.as_ref()?.tree))).unzip();
        let constructor = library_struct(name, &fields);
        let kind = quote!(Construct(#constructor, #name, &[#((#fields, #trees)),*], None));
        let (start, end, limits) = (start.map(|start| start.probe), end.map(|end| end.probe), &range.limits);
        self.walked(at, kind, quote!((#start #limits #end)), Known::Other)
    }
}
