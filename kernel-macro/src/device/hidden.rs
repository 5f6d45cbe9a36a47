//! Finds inherent methods that lack `#[device]` and hide a trait's method, whose twin would answer in their place.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit::Visit;
use syn::{ItemImpl, Type};

use super::probe;
use crate::body::{allow_lints, spelling, twin_name, types};

/// The methods of iterators that take `self` by value, and no closure.
const CONSUMING: &str =
    "count last min max sum product skip take rev step_by enumerate peekable flatten fuse copied cloned cycle";

/// The methods of one of std's traits that a type may have an inherent namesake of. One that is likely generic is left out.
pub(super) fn methods_of(name: &Ident) -> Vec<Ident> {
    let names: &[&str] = match name.to_string().as_str() {
        "Ord" => &["cmp min max clamp"],
        "PartialOrd" => &["partial_cmp lt le gt ge"],
        "PartialEq" => &["eq ne"],
        "Clone" => &["clone clone_from"],
        "Default" => &["default"],
        "Iterator" => &[CONSUMING, "next nth by_ref size_hint"],
        "DoubleEndedIterator" => &["next_back nth_back"],
        "ExactSizeIterator" => &["len"],
        "IntoIterator" => &["into_iter"],
        _ => &[],
    };
    names.iter().flat_map(|list| list.split_whitespace()).map(|name| format_ident!("{name}")).collect()
}

/// Whether std gives a `&mut T` a method of this name, other than by passing it on to the `T`.
pub(crate) fn is_method_of_references(name: &Ident) -> bool {
    let generic = "into try_into chain zip map for_each filter filter_map skip_while take_while map_while scan flat_map \
                   inspect fold rfold reduce max_by_key max_by min_by_key min_by is_sorted";
    ["Ord", "PartialOrd", "PartialEq", "IntoIterator"]
        .iter()
        .any(|owner| methods_of(&format_ident!("{owner}")).contains(name))
        || [CONSUMING, generic].iter().flat_map(|list| list.split_whitespace()).any(|other| name == other)
}

/// The guard for these methods of a trait, in an impl without generics on a named type.
pub(super) fn guard_impl(item: &ItemImpl, name: &Ident, methods: Vec<Ident>) -> TokenStream {
    struct Lifetimes(bool);
    impl Visit<'_> for Lifetimes {
        fn visit_lifetime(&mut self, _: &syn::Lifetime) {
            self.0 = true;
        }
        fn visit_type_reference(&mut self, _: &syn::TypeReference) {
            self.0 = true;
        }
    }
    let mut lifetimes = Lifetimes(false);
    lifetimes.visit_type(&item.self_ty);
    let is_named = matches!(types::ungrouped(&item.self_ty), Type::Path(_));
    if !item.generics.params.is_empty() || !is_named || lifetimes.0 {
        return TokenStream::new();
    }
    guard(&item.self_ty, name, methods)
}

/// The namesake of a generic method is likely generic too, and could not be named without its arguments.
pub(super) fn is_generic(signature: &syn::Signature) -> bool {
    let is_opaque = |input: &syn::FnArg| matches!(input, syn::FnArg::Typed(typed) if types::has_impl_trait(&typed.ty));
    signature.generics.params.len() > signature.generics.lifetimes().count() || signature.inputs.iter().any(is_opaque)
}

/// Tells the registry which of these names are unmarked inherent methods of `ty`, which has no generics.
///
/// In a module without the prelude, `ty::name` is either inherent or the constant of the one trait in scope.
pub(super) fn guard(ty: &Type, hidden_trait: &Ident, methods: Vec<Ident>) -> TokenStream {
    let (probe, allow, hidden_trait) = (probe(), allow_lints(), spelling(hidden_trait));
    if methods.is_empty() {
        return TokenStream::new();
    }
    let (texts, twins): (Vec<_>, Vec<_>) = methods.iter().map(|method| (spelling(method), twin_name(method))).unzip();
    quote! {
        #allow
        const _: () = {
            #[no_implicit_prelude]
            mod __hidden {
                pub(super) trait Holds { type Type; }
                type Type = <() as Holds>::Type;
                trait Fallback { #(const #methods: () = (); const #twins: () = ();)* }
                impl Fallback for Type {}
                pub(super) fn enter(registry: &mut #probe::Registry) {
                    #(#probe::enter_if_unmarked::<Type>(registry, #hidden_trait, #texts, #probe::is_inherent(&Type::#methods), #probe::is_inherent(&Type::#twins));)*
                }
            }
            impl __hidden::Holds for () { type Type = #ty; }
            #probe::submit!(#probe::Registration(__hidden::enter));
        };
    }
}
