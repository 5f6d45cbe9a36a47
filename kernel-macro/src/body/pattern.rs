//! Patterns.
//!
//! Where a pattern can fail, rustc is asked what each name in it means. Where it cannot, a name has one value to match
//! and a path one variant, so there is nothing to ask.

use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, Token};

use super::call::{last_name, library_enum};
use super::expr::{literal_value, member_name, optional, ungrouped};
use super::scope::{Certainty, spelling};
use super::skeleton::{Skeleton, is_rest};
use super::types::{Known, TypeCheck};
use super::{Walker, registry};

/// What the probe calls `self`, which only a method can bind.
pub(super) fn self_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

/// What the probe asks about the patterns of one scrutinee.
#[derive(Default)]
pub(super) struct Questions {
    /// The slot of the scrutinee's type.
    scrutinee: Option<TokenStream>,
    statements: Vec<TokenStream>,
}

impl Questions {
    /// The scrutinee's probe, followed by the questions.
    pub fn after(&self, scrutinee: TokenStream) -> TokenStream {
        let statements = &self.statements;
        match &self.scrutinee {
            Some(slot) => quote!((*__probe::asked(#slot.by(&#scrutinee), { #(#statements)* }))),
            None => scrutinee,
        }
    }
}

/// A pattern that cannot fail.
pub(super) struct Binding {
    pub tree: TokenStream,
    pub probe: TokenStream,
    /// Statements of the probe that must follow it.
    pub then: TokenStream,
}

/// What stays the same through one pattern.
struct Context<'a> {
    /// `None` where there is nothing to ask.
    questions: Option<&'a mut Questions>,
    /// The scope before the pattern.
    mark: usize,
}

/// Whether some part of a pattern can fail, though the whole cannot.
fn has_alternatives(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat(&mut self, pattern: &Pat) {
            self.0 |= matches!(pattern, Pat::Or(_));
            visit::visit_pat(self, pattern);
        }
    }
    let mut finder = Finder(false);
    finder.visit_pat(pattern);
    finder.0
}

/// The `VariantName` of a path.
pub(super) fn variant_name(path: &syn::Path, fact: &TokenStream) -> TokenStream {
    let written = spelling(&last_name(path));
    quote!(VariantName { written: #written, fact: #fact })
}

/// No import can rename what follows `Self`.
pub(super) fn is_under_self(path: &syn::Path) -> bool {
    path.segments.first().is_some_and(|first| first.ident == "Self")
}

/// A closure that tells whether a value is the variant that `path` names.
pub(super) fn variant_test(path: &syn::Path) -> TokenStream {
    quote!(|__value| if let #path { .. } = *__value { true } else { false })
}

impl Walker {
    /// The tree of a pattern that may fail.
    pub(super) fn pattern(&mut self, pattern: &Pat, questions: &mut Questions) -> TokenStream {
        let context = &mut Context { questions: Some(questions), mark: self.scopes.mark() };
        self.part(pattern, context, &Skeleton::default(), Known::Other)
    }

    pub(super) fn binding(&mut self, pattern: &Pat, known: Known) -> Binding {
        if !has_alternatives(pattern) {
            let context = &mut Context { questions: None, mark: self.scopes.mark() };
            let tree = self.part(pattern, context, &Skeleton::default(), known);
            return Binding { tree, probe: pattern.to_token_stream(), then: quote!() };
        }
        let (pattern, ty) = match pattern {
            Pat::Type(syn::PatType { pat, ty, .. }) => (&**pat, Some(quote!(: #ty))),
            pattern => (pattern, None),
        };
        let whole = format_ident!("__whole{}", self.scopes.names().len(), span = Span::mixed_site());
        let mut questions = Questions::default();
        let tree = self.pattern(pattern, &mut questions);
        let scrutinee = questions.after(quote!(#whole));
        Binding { tree, probe: quote!(#whole #ty), then: quote!(let (#pattern) = #scrutinee;) }
    }

    pub(super) fn self_binding(&mut self, receiver: &syn::Receiver) -> Binding {
        let local =
            self.scopes.declare(&Ident::new("self", receiver.self_token.span), Known::Other, Certainty::Variable);
        let (mode, name) = (if receiver.mutability.is_some() { quote!(Mutable) } else { quote!(Plain) }, self_name());
        Binding {
            tree: quote!(Pat::Bind(#local, BindMode::#mode, &Pat::Any)),
            probe: quote!(mut #name),
            then: quote!(),
        }
    }

    fn part(&mut self, pattern: &Pat, context: &mut Context<'_>, at: &Skeleton, known: Known) -> TokenStream {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Pat::Any),
            Pat::Paren(inner) => self.part(&inner.pat, context, at, known),
            Pat::Type(typed) => {
                TypeCheck(self).visit_type(&typed.ty);
                self.part(&typed.pat, context, at, Known::of_type(&typed.ty))
            }
            Pat::Ident(name) if name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none() => {
                self.bare_name(name, context, at, known)
            }
            Pat::Ident(name) => self.bound_name(name, context, at, known),
            Pat::Path(path) => match self.constant_fact(path, None, context, at) {
                Some(fact) => quote!(Pat::Constant(#fact)),
                None => quote!(Pat::Any),
            },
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
                let inner = self.part(&reference.pat, context, &at.behind(reference), Known::Other);
                quote!(Pat::Deref(&#inner))
            }
            Pat::Or(either) => {
                let cases: Vec<_> =
                    either.cases.iter().map(|case| self.part(case, context, at, Known::Other)).collect();
                quote!(Pat::Either(&[#(#cases),*]))
            }
            Pat::Tuple(tuple) => {
                let (before, _, after) = self.around_rest(&quote!(), Delimiter::Parenthesis, &tuple.elems, context, at);
                quote!(Pat::Positional(None, #before, #after))
            }
            Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
                let fact = self.ask(context, at, |slot| {
                    let (registry, built) = (registry(), quote!(#slot.built().place()));
                    let unknown = elems.iter().map(|_| quote!(_));
                    let arguments = if elems.iter().any(is_rest) { quote!(_) } else { quote!((#(#unknown,)*)) };
                    (quote!({ #slot.constructor::<#arguments>(#path); #built }), quote!(#slot.construction(#registry)))
                });
                let name = variant_name(path, &fact.map_or(quote!(None), |fact| quote!(Some(#fact))));
                let (before, _, after) = self.around_rest(&quote!(#path), Delimiter::Parenthesis, elems, context, at);
                quote!(Pat::Positional(Some(#name), #before, #after))
            }
            Pat::Slice(slice) => {
                let (before, rest, after) = self.around_rest(&quote!(), Delimiter::Bracket, &slice.elems, context, at);
                quote!(Pat::Slice(#before, #rest, #after))
            }
            Pat::Struct(variant) => self.named_fields(variant, context, at),
            _ => self.error(pattern, "a device cannot match this pattern; write it out").tree,
        }
    }

    /// Asks about the part `at`. From a slot, `question` makes a reference to the value that the name gives, and the fact.
    fn ask(
        &mut self,
        context: &mut Context<'_>,
        at: &Skeleton,
        question: impl FnOnce(&TokenStream) -> (TokenStream, TokenStream),
    ) -> Option<u32> {
        let questions = context.questions.as_deref_mut().filter(|_| !self.in_library)?;
        let scrutinee = questions.scrutinee.get_or_insert_with(|| self.slot());
        let (part, (value, fact)) = (Ident::new("__part", Span::mixed_site()), question(&self.slot()));
        let skeleton = at.around(&part);
        questions.statements.push(quote!(if let #skeleton = *#scrutinee.place() { __probe::matched(#part, #value); }));
        Some(self.fact(fact))
    }

    /// The fact of a constant. A name that may bind is `bare`, and is matched once more so that it is in scope.
    fn constant_fact(
        &mut self,
        path: &impl ToTokens,
        bare: Option<&Ident>,
        context: &mut Context<'_>,
        at: &Skeleton,
    ) -> Option<u32> {
        let questions = context.questions.as_deref_mut().filter(|_| !self.in_library)?;
        let scrutinee = questions.scrutinee.get_or_insert_with(|| self.slot()).clone();
        self.ask(context, at, |slot| {
            let (registry, mut value) = (registry(), super::call::read(slot, path));
            if let Some(skeleton) = bare.map(|name| at.around(name)) {
                value = quote!(if let #skeleton = *#scrutinee.place() { #value } else { loop {} });
            }
            (value, quote!(#slot.constant().value("constant", #registry)))
        })
    }

    fn bare_name(
        &mut self,
        name: &syn::PatIdent,
        context: &mut Context<'_>,
        at: &Skeleton,
        known: Known,
    ) -> TokenStream {
        let ident = &name.ident;
        if self.in_library && library_enum(&spelling(ident)).is_some() {
            let variant = variant_name(&ident.clone().into(), &quote!(None));
            return quote!(Pat::Named(#variant, &[]));
        }
        let Some(fact) = self.constant_fact(ident, Some(ident), context, at) else {
            return self.bound_name(name, context, at, known);
        };
        let local = self.scopes.declared_since(context.mark, ident);
        let local = local.unwrap_or_else(|| self.scopes.declare(ident, Known::Other, Certainty::MaybeConstant(fact)));
        quote!(Pat::Name(#local, #fact))
    }

    fn bound_name(
        &mut self,
        name: &syn::PatIdent,
        context: &mut Context<'_>,
        at: &Skeleton,
        known: Known,
    ) -> TokenStream {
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
            .unwrap_or_else(|| self.scopes.declare(&name.ident, known, Certainty::Variable));
        let inner =
            name.subpat.as_ref().map_or(quote!(Pat::Any), |(_, inner)| self.part(inner, context, at, Known::Other));
        quote!(Pat::Bind(#local, BindMode::#mode, &#inner))
    }

    fn named_fields(&mut self, variant: &syn::PatStruct, context: &mut Context<'_>, at: &Skeleton) -> TokenStream {
        let (path, test) = (&variant.path, variant_test(&variant.path));
        let fact = match is_under_self(path) {
            true => None,
            false => self.ask(context, at, |slot| (quote!(#slot.test(#test)), quote!(#slot.variant()))),
        };
        let fields = variant.fields.iter().map(|field| {
            self.refuse_cfg(&field.attrs);
            let part = self.part(&field.pat, context, &at.field(&quote!(#path), &field.member), Known::Other);
            let name = member_name(&field.member);
            quote!((#name, #part))
        });
        let fields: Vec<_> = fields.collect();
        let name = variant_name(path, &fact.map_or(quote!(None), |fact| quote!(Some(#fact))));
        quote!(Pat::Named(#name, &[#(#fields),*]))
    }

    fn around_rest(
        &mut self,
        head: &TokenStream,
        delimiter: Delimiter,
        parts: &Punctuated<Pat, Token![,]>,
        context: &mut Context<'_>,
        at: &Skeleton,
    ) -> (TokenStream, TokenStream, TokenStream) {
        let walk =
            |(position, part)| self.part(part, context, &at.part(head, delimiter, parts, position), Known::Other);
        let trees: Vec<_> = parts.iter().enumerate().map(walk).collect();
        split_at_rest(&trees, parts.iter().position(is_rest))
    }

    /// A literal, or the end of a range. A slot cannot stand there, so a constant's goes before the statement.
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
                None => self.error(literal, "a device can match numbers, `bool` and `char`"),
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
}

/// The patterns before `..`, the one for it, and those after.
fn split_at_rest(trees: &[TokenStream], rest: Option<usize>) -> (TokenStream, TokenStream, TokenStream) {
    let (before, after) = rest.map_or((trees, &[][..]), |rest| (&trees[..rest], &trees[rest + 1..]));
    (quote!(&[#(#before),*]), optional(rest.map(|rest| &trees[rest])), quote!(&[#(#after),*]))
}
