//! Impls of std's traits. They cannot hold twins, so they enter the registry, where lowering finds them by type.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{
    GenericArgument, Generics, ImplItem, ItemImpl, PathArguments, Type, TypeParamBound, WherePredicate, parse_quote,
};

use super::function::{MethodTwin, conditions, describe, refusal};
use super::{Context, hidden, marker, probe, traits};
use crate::body::{Owner, allow_lints, spelling, types};

/// A trait of std whose impls a device can run.
#[derive(Clone, Copy)]
pub(crate) struct StdTrait {
    /// Whether it has a type parameter, which is `Self` where none is written.
    has_parameter: bool,
    /// Whether a generic function that names it in a bound asks its callers for the impl.
    is_needed: bool,
}

pub(crate) fn find(name: &Ident) -> Option<StdTrait> {
    let name = name.to_string();
    let (has_parameter, is_needed) = match name.strip_suffix("Assign").unwrap_or(&name) {
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "BitAnd" | "BitOr" | "BitXor" | "Shl" | "Shr" => (true, true),
        "PartialEq" | "PartialOrd" | "From" | "Index" | "IndexMut" | "Sum" | "Product" => (true, true),
        "Neg" | "Not" | "Ord" | "Default" => (false, true),
        "Into" | "TryFrom" | "TryInto" => (true, false),
        "Deref" | "DerefMut" | "Clone" | "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "IntoIterator" => {
            (false, false)
        }
        _ => return None,
    };
    Some(StdTrait { has_parameter, is_needed })
}

/// The trait's parameter in a path to it, for an impl on `this`.
fn parameter(segment: &syn::PathSegment, known: StdTrait, this: &Type) -> Type {
    match &segment.arguments {
        _ if !known.has_parameter => parse_quote!(()),
        PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(written)) = list.args.first() => {
            written.clone()
        }
        _ => this.clone(),
    }
}

/// The impls that these generics ask for, as a list of types.
pub(super) fn needs<'a>(generics: impl IntoIterator<Item = &'a Generics>) -> TokenStream {
    let (probe, mut list) = (probe(), quote!(()));
    for generics in generics {
        let inline = generics.type_params().map(|syn::TypeParam { ident, bounds, .. }| (parse_quote!(#ident), bounds));
        let clauses =
            generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(
                |predicate| match predicate {
                    WherePredicate::Type(bounded) if bounded.lifetimes.is_none() => {
                        Some((bounded.bounded_ty.clone(), &bounded.bounds))
                    }
                    _ => None,
                },
            );
        for (this, bounds) in inline.chain(clauses) {
            for bound in bounds {
                if let TypeParamBound::Trait(syn::TraitBound { lifetimes: None, path, .. }) = bound
                    && let Some(last) = path.segments.last()
                    && let Some(known) = find(&last.ident).filter(|known| known.is_needed)
                {
                    let (key, other) = (&last.ident, parameter(last, known, &this));
                    list = quote!((#probe::Need<#this, #probe::key::#key, #other>, #list));
                }
            }
        }
    }
    list
}

/// Leaves every lifetime to inference, for a type that is named outside its impl.
#[derive(Default)]
struct Elided;

impl VisitMut for Elided {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = parse_quote!('_);
    }
}

/// Names each lifetime that an impl's header leaves out, so that its types can be written inside another impl.
#[derive(Default)]
struct Named(Vec<syn::Lifetime>);

impl VisitMut for Named {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            lifetime.ident = format_ident!("__elided{}", self.0.len());
            self.0.push(lifetime.clone());
        }
    }
}

/// Replaces `Self`, in a type that is named where `Self` means something else.
struct WithSelf<'a>(&'a Type);

impl VisitMut for WithSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(own) if own.qself.is_none() && own.path.is_ident("Self") => *ty = self.0.clone(),
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// What stands beside an impl of a trait that is not marked, which must then be one of std's.
pub(super) fn implementation(item: &ItemImpl, path: &syn::Path, context: &mut Context) -> TokenStream {
    let Some(last) = path.segments.last() else { return TokenStream::new() };
    let refusal = match (spelling(&last.ident).as_str(), find(&last.ident)) {
        (_, Some(known)) => {
            let guard = hidden::guard_impl(item, &last.ident, hidden::methods_of(&last.ident));
            let entry = entry(item, path, known, false, context);
            return quote!(#entry #guard);
        }
        // These have no use on a device, or no methods.
        ("Copy" | "Eq" | "Debug" | "Display" | "Hash" | "Error" | "FusedIterator", _) => return TokenStream::new(),
        (name @ ("Drop" | "AsRef" | "AsMut" | "Borrow" | "FromIterator" | "Extend"), _) => {
            format!("a device does not run `{name}`; write a plain method, and call it")
        }
        (name, _) => format!(
            "the trait `{name}` itself is not marked `#[device]`; mark its declaration, or if it is not yours, put these \
             methods in a plain `#[device]` impl"
        ),
    };
    context.add(syn::Error::new_spanned(path, refusal));
    stand_ins(item)
}

/// Twins for the methods of a refused impl, so that its callers report nothing more.
fn stand_ins(item: &ItemImpl) -> TokenStream {
    let refuse = refusal(&quote!("its impl does not compile"));
    let twins = traits::methods(item).map(|method| {
        let twin = MethodTwin {
            attributes: &[],
            visibility: Some(&parse_quote!(pub)),
            path: quote!(Self),
            needs: Some(quote!(())),
            spares_dyn: false,
        };
        twin.of(&method.sig, &refuse)
    });
    let has_types = item.items.iter().any(|member| matches!(member, ImplItem::Type(_)));
    let (ty, allow) = (&item.self_ty, allow_lints());
    let may_be_local = matches!(types::ungrouped(ty), Type::Path(_)) && types::primitive(ty).is_none();
    let is_possible = may_be_local && !has_types && item.generics.params.is_empty();
    if is_possible { quote!(#allow impl #ty { #(#twins)* }) } else { TokenStream::new() }
}

/// The associated types that the impl's methods can name as `Self::Name`, each with its value.
fn associated_types(item: &ItemImpl, path: &syn::Path, name: &str, other: &Type) -> Vec<(Ident, TokenStream)> {
    let inherited = match name {
        "IndexMut" => Some(("Output", quote!(::core::ops::Index<#other>))),
        "DerefMut" => Some(("Target", quote!(::core::ops::Deref))),
        "DoubleEndedIterator" | "ExactSizeIterator" => Some(("Item", quote!(::core::iter::Iterator))),
        _ => None,
    };
    let own = item.items.iter().filter_map(|member| match member {
        ImplItem::Type(own) => Some((own.ident.clone(), quote!(#path))),
        _ => None,
    });
    let all = own.chain(inherited.map(|(name, owner)| (format_ident!("{name}"), owner)));
    all.map(|(name, owner)| (name.clone(), quote!(<Self as #owner>::#name))).collect()
}

/// The impl's entry in the registry. Its methods are described in an impl of a trait of their own, where `Self`, its
/// associated types and the generics mean what they do in the real one.
pub(super) fn entry(
    item: &ItemImpl,
    path: &syn::Path,
    known: StdTrait,
    is_foreign: bool,
    context: &mut Context,
) -> TokenStream {
    let (item, path, mut named) = (&mut item.clone(), &mut path.clone(), Named::default());
    named.visit_type_mut(&mut item.self_ty);
    named.visit_path_mut(path);
    named.0.iter().for_each(|lifetime| item.generics.params.insert(0, parse_quote!(#lifetime)));
    let Some(last) = path.segments.last() else { return TokenStream::new() };
    let (probe, allow, key, name, this) = (probe(), allow_lints(), &last.ident, spelling(&last.ident), &*item.self_ty);
    let mut other = parameter(last, known, this);
    WithSelf(this).visit_type_mut(&mut other);
    let owner = Owner { generics: Some(&item.generics), is_associated: true, ..Owner::default() };
    let (mut entries, mut declared, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    for method in traits::methods(item) {
        let (mut method, text) = (method.clone(), spelling(&method.sig.ident));
        // Their impls inherit it from the trait.
        method.attrs.extend(matches!(name.as_str(), "Index" | "IndexMut").then(|| parse_quote!(#[track_caller])));
        let (cfg, describe) =
            (conditions(&method.attrs), describe(&method.attrs, &method.sig, &method.block, owner, context));
        let (generics, function) = (&method.sig.generics, format_ident!("__describe_{text}"));
        let lifetimes: Vec<_> = generics.lifetimes().map(|parameter| &parameter.lifetime).collect();
        // Lowering goes by values, so the facts at one iterator type serve for every other.
        let (iterator, empty) = match generics.type_params().next().map(|parameter| &parameter.ident) {
            Some(iterator) if matches!(text.as_str(), "sum" | "product") => {
                (quote!(#iterator: ::core::iter::Iterator<Item = __Other>), quote!(::<::core::iter::Empty<#other>>))
            }
            _ if hidden::is_generic(&method.sig) => {
                let advice = "a device cannot run a generic method of one of std's traits; leave it to its default";
                context.add(syn::Error::new_spanned(&method.sig.ident, advice));
                continue;
            }
            _ => (quote!(), quote!()),
        };
        let sized = (!iterator.is_empty()).then(|| quote!(where __Other: ::core::marker::Sized));
        declared.push(quote!(#cfg fn #function<#(#lifetimes,)* #iterator>() -> #probe::Fact #sized;));
        let iterator = generics
            .type_params()
            .map(|syn::TypeParam { ident, .. }| quote!(#ident: ::core::iter::Iterator<Item = #other>));
        functions.push(
            quote!(#cfg fn #function<#(#lifetimes,)* #(#iterator)*>() -> #probe::Fact { #probe::call_of(#describe) }),
        );
        entries.push(quote!(#cfg (#text, <Self as __Methods<#other>>::#function #empty())));
    }
    let ((generics, _, where_clause), cfg) = (item.generics.split_for_impl(), conditions(&item.attrs));
    let is_generic = item.generics.params.iter().any(|parameter| !matches!(parameter, syn::GenericParam::Lifetime(_)));
    // Only a type's own crate can implement `Implements` for it.
    let offered = match is_foreign {
        true => quote!(__Enters),
        false => quote!(#probe::Implements),
    };
    let own_trait = is_foreign
        .then(|| quote!(trait __Enters<Key, Other: ?::core::marker::Sized> { fn enter(_: &mut #probe::Registry); }));
    let registration = (!is_generic).then(|| {
        let (mut this, mut other) = (this.clone(), other.clone());
        [&mut this, &mut other].into_iter().for_each(|ty| Elided.visit_type_mut(ty));
        quote!(#probe::submit!(#probe::Registration(|registry| <#this as #offered<#probe::key::#key, #other>>::enter(registry)));)
    });
    let (names, values): (Vec<_>, Vec<_>) = associated_types(item, path, &name, &other).into_iter().unzip();
    let (registry, proof) =
        (format_ident!("registry", span = proc_macro2::Span::mixed_site()), marker::is_of_std(path));
    quote! {
        #cfg #allow
        const _: () = {
            trait __Methods<__Other: ?::core::marker::Sized> { #(type #names: ?::core::marker::Sized;)* #(#declared)* }
            #own_trait
            impl #generics __Methods<#other> for #this #where_clause { #(type #names = #values;)* #(#functions)* }
            impl #generics #offered<#probe::key::#key, #other> for #this #where_clause {
                fn enter(#registry: &mut #probe::Registry) {
                    use #probe::NoOffer as _;
                    let pointee = #probe::slot::<#other>().pointee();
                    #probe::enter_impl::<Self, #probe::key::#key, #other>(#registry, pointee, ::std::vec![#(#entries),*]);
                }
            }
            #registration
            #proof
        };
    }
}

/// The parameter of a trait where none is written.
pub(super) fn default_parameter(name: &Ident, this: &Type) -> Type {
    find(name).map_or_else(|| parse_quote!(()), |known| parameter(&name.clone().into(), known, this))
}
