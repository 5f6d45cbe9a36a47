//! The value that `#[kernel]` and `compute!` both make of a body: an `oxcl::__private::Definition`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen, Ident, Pat, Type};

pub(crate) struct Definition<'a> {
    pub name: String,
    pub span: Span,
    /// Whether it is a closure, which has no name of its own.
    pub is_anonymous: bool,
    pub bindings: Vec<Binding<'a>>,
    /// The number of axes that the grid must have.
    pub rank: Option<u8>,
    pub group_size: Option<&'a Expr>,
    pub fast_math: bool,
    pub race_free: bool,
    /// What the compiler reads.
    pub describe: TokenStream,
    /// What the host device runs, once the bindings are in scope.
    pub body: TokenStream,
}

/// One parameter, as the body sees it.
pub(crate) struct Binding<'a> {
    pub pattern: &'a Pat,
    pub ty: Option<&'a Type>,
    /// An expression for one of the markers in `oxcl::__private::parameter`.
    pub kind: TokenStream,
    /// Whether it has any number of arguments, and not one.
    pub is_bundle: bool,
    /// Whether other work-items write through it too, so that it must be made anew after a barrier.
    pub shared_mutably: bool,
}

impl ToTokens for Definition<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let oxcl = crate::root::oxcl();
        let Self { name, fast_math, race_free, describe, body, .. } = self;
        let frame = Ident::new("frame", Span::mixed_site());
        let position = quote_spanned!(self.span=> (::core::file!(), ::core::line!(), ::core::column!()));
        let label = match self.is_anonymous {
            true => {
                quote_spanned!(self.span=> ::core::concat!(#name, " at ", ::core::file!(), ":", ::core::line!(), ":", ::core::column!()))
            }
            false => quote!(#name),
        };
        let names = self.bindings.iter().enumerate().map(|(index, binding)| binding.name(index));
        let kinds = self.bindings.iter().map(|binding| &binding.kind);
        let lets = self.bindings.iter().enumerate().map(|(index, binding)| {
            let (bundles, singles): (Vec<_>, Vec<_>) =
                self.bindings[..index].iter().partition(|earlier| earlier.is_bundle);
            let (bundles, singles) = (bundles.iter().map(|bundle| &bundle.kind), singles.len());
            binding.bind(&frame, quote!(#singles #(+ #bundles.arguments())*))
        });
        let rank = optional(self.rank);
        let group_size = optional(self.group_size.map(|size| quote!(const { #size }.into())));
        tokens.extend(quote! {
            #oxcl::__private::Definition::new(
                #oxcl::__private::Declaration {
                    name: #name,
                    label: #label,
                    position: #position,
                    parameter_names: &[#(#names),*],
                    rank: #rank,
                    group_size: #group_size,
                    fast_math: #fast_math,
                    race_free: #race_free,
                    overflow_checks: ::core::cfg!(debug_assertions),
                    cache: {
                        static CACHE: #oxcl::__private::Cache = #oxcl::__private::Cache::new();
                        &CACHE
                    },
                },
                #describe,
                move || [#(#kinds.describe()),*].into(),
                move |#frame| {
                    #(#lets)*
                    #body
                },
            )
        });
    }
}

impl Binding<'_> {
    fn name(&self, index: usize) -> String {
        variable(self.pattern).map_or_else(|| format!("#{}", index + 1), |name| name.unraw().to_string())
    }

    /// The parameters are variables, not arguments, since a `&mut` argument promises that it is unique until the
    /// function returns, which a barrier breaks.
    fn bind(&self, frame: &Ident, index: TokenStream) -> TokenStream {
        let Self { pattern, kind, .. } = self;
        let ty = self.ty.map(|ty| quote!(: #ty));
        let marker = Ident::new("marker", Span::mixed_site());
        let get = quote!({ let #marker = #kind; unsafe { #marker.get(#frame, #index) } });
        match variable(pattern).filter(|_| self.shared_mutably) {
            Some(name) => quote! {
                let mut #name #ty = #get;
                unsafe { #kind.renew_after_barriers(#frame, #index, &raw mut #name) };
            },
            None => quote!(let #pattern #ty = #get;),
        }
    }
}

/// The one variable that a pattern binds to the whole value.
pub(crate) fn variable(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => Some(&binding.ident),
        _ => None,
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// Keeps the precedence of `macro_rules!` fragments in syntax that will be printed again.
pub(crate) struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            let (inner, paren_token) = (group.expr.clone(), syn::token::Paren(crate::body::panic_site(&group.expr)));
            *expr = match *inner {
                Expr::Path(_) | Expr::Lit(_) | Expr::Paren(_) | Expr::Block(_) => *inner,
                _ => Expr::Paren(ExprParen { attrs: Vec::new(), paren_token, expr: inner }),
            };
        }
    }
}

pub(crate) fn parenthesise_fragments(expr: &mut Expr) {
    Parenthesise.visit_expr_mut(expr);
}
