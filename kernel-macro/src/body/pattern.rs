//! Patterns, and the left side of `=`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Lit, Pat, Token};

use super::call::is_capitalised;
use super::expr::{literal_value, member_name, optional, ungrouped};
use super::scope::spelling;
use super::types::{Known, TypeCheck};
use super::{Walked, Walker};

/// What the probe calls `self`, which only a method can bind.
pub(super) fn self_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

/// What stays the same through one pattern.
#[derive(Clone, Copy)]
struct Context {
    /// Whether a capitalised name is a constant or a variant. Where a pattern cannot fail, it is a binding.
    refutable: bool,
    /// The scope before the pattern.
    mark: usize,
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Rest(_) => true,
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => false,
    }
}

fn last_spelling(path: &syn::Path) -> String {
    path.segments.last().map(|last| spelling(&last.ident)).unwrap_or_default()
}

impl Walker {
    /// The tree and the probe of a pattern that may fail.
    pub(super) fn pattern(&mut self, pattern: &Pat) -> (TokenStream, TokenStream) {
        self.whole_pattern(pattern, true, Known::Other)
    }

    /// The tree and the probe of a pattern that cannot fail.
    pub(super) fn binding(&mut self, pattern: &Pat, known: Known) -> (TokenStream, TokenStream) {
        self.whole_pattern(pattern, false, known)
    }

    fn whole_pattern(&mut self, pattern: &Pat, refutable: bool, known: Known) -> (TokenStream, TokenStream) {
        let mut probe = pattern.clone();
        let tree = self.part(&mut probe, Context { refutable, mark: self.scopes.mark() }, known);
        (tree, probe.to_token_stream())
    }

    pub(super) fn self_binding(&mut self, receiver: &syn::Receiver) -> (TokenStream, TokenStream) {
        let local = self.scopes.declare(&Ident::new("self", receiver.self_token.span), Known::Other);
        let (mode, name) = (if receiver.mutability.is_some() { quote!(Mutable) } else { quote!(Plain) }, self_name());
        (quote!(Pat::Bind(#local, BindMode::#mode, &Pat::Any)), quote!(mut #name))
    }

    /// The tree of a pattern, which is changed into its probe.
    fn part(&mut self, pattern: &mut Pat, context: Context, known: Known) -> TokenStream {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Pat::Any),
            Pat::Paren(inner) => self.part(&mut inner.pat, context, known),
            Pat::Type(typed) => {
                TypeCheck(self).visit_type(&typed.ty);
                self.part(&mut typed.pat, context, Known::of_type(&typed.ty))
            }
            Pat::Ident(name) => {
                let is_bare = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
                if is_bare && context.refutable && is_capitalised(&name.ident) {
                    return self.named_constant(&syn::parse_quote!(#name));
                }
                let tree = self.bound_name(name, context, known);
                if is_bare && context.refutable {
                    // This fails to compile if the name is a constant after all.
                    *pattern = syn::parse_quote!((#name @ _));
                }
                tree
            }
            Pat::Path(path) => self.named_constant(path),
            Pat::Lit(literal) => {
                let value = self.bound(&Expr::Lit(literal.clone()));
                quote!(Pat::Equals(#value))
            }
            Pat::Range(range) => {
                let mut bound = |bound: &Option<Box<Expr>>| {
                    bound.as_deref().map(|bound| self.bound(bound)).map_or(quote!(None), |bound| quote!(Some(#bound)))
                };
                let (low, high, inclusive) =
                    (bound(&range.start), bound(&range.end), matches!(range.limits, syn::RangeLimits::Closed(_)));
                quote!(Pat::Between(#low, #high, #inclusive))
            }
            Pat::Reference(reference) => {
                let inner = self.part(&mut reference.pat, context, Known::Other);
                quote!(Pat::Deref(&#inner))
            }
            Pat::Or(either) => {
                let alternatives: Vec<_> =
                    either.cases.iter_mut().map(|case| self.part(case, context, Known::Other)).collect();
                quote!(Pat::Either(&[#(#alternatives),*]))
            }
            Pat::Tuple(tuple) => {
                let (before, _, after) = self.around_rest(&mut tuple.elems, context);
                quote!(Pat::Positional(None, #before, #after))
            }
            Pat::TupleStruct(variant) => {
                let (name, (before, _, after)) =
                    (last_spelling(&variant.path), self.around_rest(&mut variant.elems, context));
                quote!(Pat::Positional(Some(#name), #before, #after))
            }
            Pat::Slice(slice) => {
                let (before, rest, after) = self.around_rest(&mut slice.elems, context);
                quote!(Pat::Slice(#before, #rest, #after))
            }
            Pat::Struct(variant) => {
                let fields = variant.fields.iter_mut().map(|field| {
                    self.refuse_cfg(&field.attrs);
                    field.colon_token.get_or_insert_default();
                    let (name, part) = (member_name(&field.member), self.part(&mut field.pat, context, Known::Other));
                    quote!((#name, #part))
                });
                let (fields, name) = (fields.collect::<Vec<_>>(), last_spelling(&variant.path));
                quote!(Pat::Named(#name, &[#(#fields),*]))
            }
            _ => self.error(pattern, "a device cannot match this pattern; write it out").tree,
        }
    }

    fn bound_name(&mut self, name: &mut syn::PatIdent, context: Context, known: Known) -> TokenStream {
        let mode = match (name.by_ref.is_some(), name.mutability.is_some()) {
            (false, false) => quote!(Plain),
            (false, true) => quote!(Mutable),
            (true, false) => quote!(Ref),
            (true, true) => quote!(RefMut),
        };
        let known = if name.by_ref.is_some() { Known::Other } else { known };
        let local = self
            .scopes
            .declared_since(context.mark, &name.ident)
            .unwrap_or_else(|| self.scopes.declare(&name.ident, known));
        let inner = name.subpat.as_mut().map_or(quote!(Pat::Any), |(_, inner)| self.part(inner, context, Known::Other));
        quote!(Pat::Bind(#local, BindMode::#mode, &#inner))
    }

    fn around_rest(
        &mut self,
        parts: &mut Punctuated<Pat, Token![,]>,
        context: Context,
    ) -> (TokenStream, TokenStream, TokenStream) {
        let rest = parts.iter().position(is_rest);
        let trees: Vec<_> = parts.iter_mut().map(|part| self.part(part, context, Known::Other)).collect();
        split_at_rest(&trees, rest)
    }

    /// A unit variant if the name has a lower-case letter, and otherwise a constant.
    fn named_constant(&mut self, path: &syn::ExprPath) -> TokenStream {
        let name = last_spelling(&path.path);
        if name.contains(char::is_lowercase) {
            return quote!(Pat::Named(#name, &[]));
        }
        let value = self.bound(&Expr::Path(path.clone()));
        quote!(Pat::Equals(#value))
    }

    /// A literal or constant in a pattern. A slot cannot stand there, so a constant's goes before the statement.
    fn bound(&mut self, bound: &Expr) -> TokenStream {
        let (literal, negation) = match ungrouped(bound) {
            Expr::Unary(negative) => (ungrouped(&negative.expr), Some(quote!(.negated()))),
            other => (other, None),
        };
        match literal {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. }) => self.expr(literal),
            Expr::Lit(literal) if !matches!(literal.lit, Lit::ByteStr(_)) => match literal_value(&literal.lit) {
                Some((value, _)) => self.walked(
                    literal.lit.span(),
                    quote!(Literal(#value #negation, LiteralType::Loose)),
                    quote!(),
                    Known::Other,
                ),
                None => self.error(literal, "a device can match numbers of up to 64 bits, `bool` and `char`"),
            },
            _ => {
                let walked = self.constant(super::expr::start_of(bound), bound.to_token_stream(), "constant");
                let probe = &walked.probe;
                self.hoisted.push(quote!(let _ = #probe;));
                walked
            }
        }
        .tree
    }

    /// The left side of `=`, as a pattern of places.
    pub(super) fn assignee(&mut self, target: &Expr) -> (TokenStream, TokenStream) {
        let mut parts = |parts: &Punctuated<Expr, Token![,]>| {
            let rest = parts.iter().position(|part| matches!(part, Expr::Range(_)));
            let (trees, probes): (Vec<_>, Vec<_>) = parts.iter().map(|part| self.assignee(part)).unzip();
            (split_at_rest(&trees, rest), quote!(#(#probes,)*))
        };
        match ungrouped(target) {
            skipped @ (Expr::Infer(_) | Expr::Range(_)) => (quote!(Pat::Any), quote!(#skipped)),
            Expr::Tuple(tuple) => {
                let ((before, _, after), probes) = parts(&tuple.elems);
                (quote!(Pat::Positional(None, #before, #after)), quote!((#probes)))
            }
            Expr::Array(array) => {
                let ((before, rest, after), probes) = parts(&array.elems);
                (quote!(Pat::Slice(#before, #rest, #after)), quote!([#probes]))
            }
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                let ((before, _, after), probes) = parts(args);
                (quote!(Pat::Positional(Some(""), #before, #after)), quote!(#func(#probes)))
            }
            Expr::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
                let (trees, probes): (Vec<_>, Vec<_>) = fields.iter().map(|field| self.assignee(&field.expr)).unzip();
                let (members, names): (Vec<_>, Vec<_>) =
                    fields.iter().map(|field| (&field.member, member_name(&field.member))).unzip();
                (quote!(Pat::Named("", &[#((#names, #trees)),*])), quote!(#path { #(#members: #probes,)* #dot2_token }))
            }
            place => {
                let Walked { tree, probe, .. } = self.expr(place);
                (quote!(Pat::Place(#tree)), probe)
            }
        }
    }
}

/// The patterns before `..`, the one for it, and those after.
fn split_at_rest(trees: &[TokenStream], rest: Option<usize>) -> (TokenStream, TokenStream, TokenStream) {
    let (before, after) = rest.map_or((trees, &[][..]), |rest| (&trees[..rest], &trees[rest + 1..]));
    (quote!(&[#(#before),*]), optional(rest.map(|rest| &trees[rest])), quote!(&[#(#after),*]))
}
