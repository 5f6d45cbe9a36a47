//! What a kernel's signature says about its arguments.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Error, FnArg, GenericArgument, Generics, Ident, Pat, PathArguments, ReturnType, Safety, Type, WherePredicate,
    parse_quote,
};

use crate::device::bundle::{has_lifetime, with_lifetime};

pub(super) struct Signature<'a> {
    /// The user's generics, with the `DeviceType` bounds that the parameters imply.
    pub generics: Generics,
    pub parameters: Vec<Parameter<'a>>,
}

pub(super) struct Parameter<'a> {
    pub pattern: &'a Pat,
    pub ty: &'a Type,
    pub kind: Kind,
    /// The type that the kind is generic over: the value, the element, the atomic or the channel.
    pub element: &'a Type,
}

pub(super) enum Kind {
    Value,
    /// A value with a lifetime, such as a struct of slices. This is its type with `'static` for each.
    Bundle(TokenStream),
    Ref,
    Slice,
    MutSlice,
    Own,
    /// The number in each atomic.
    Atomics(Ident),
    ReadImage,
    WriteImage,
}

impl<'a> Signature<'a> {
    pub fn check(signature: &'a syn::Signature) -> syn::Result<Self> {
        let mut errors = qualifier_errors(signature);
        let parameters: Vec<_> = signature
            .inputs
            .iter()
            .filter_map(|input| Parameter::check(input).map_err(|error| errors.push(error)).ok())
            .collect();
        if let Some(error) = combined(errors) {
            return Err(error);
        }

        let oxcl = crate::root::oxcl();
        let mut generics = signature.generics.clone();
        for Parameter { element, kind, .. } in &parameters {
            if let Kind::Bundle(ty) = kind {
                let named = signature.generics.type_params().map(|generic| &generic.ident);
                let named: Vec<_> = named.filter(|name| mentions(ty.clone(), name)).collect();
                let (private, bounds) = (quote!(#oxcl::__private::parameter), generics.make_where_clause());
                if !named.is_empty() {
                    bounds.predicates.push(parse_quote!(#ty: #private::Part<#private::kind::Borrowed>));
                }
                bounds.predicates.extend(named.iter().map(|name| -> WherePredicate { parse_quote!(#name: 'static) }));
            } else if signature
                .generics
                .type_params()
                .any(|generic| mentions(element.to_token_stream(), &generic.ident))
            {
                generics.make_where_clause().predicates.push(parse_quote!(#element: #oxcl::DeviceType));
            }
        }
        Ok(Self { generics, parameters })
    }
}

/// All of these errors as one.
pub(crate) fn combined(errors: impl IntoIterator<Item = Error>) -> Option<Error> {
    errors.into_iter().reduce(|mut all, next| {
        all.combine(next);
        all
    })
}

fn qualifier_errors(signature: &syn::Signature) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut refuse = |tokens: &dyn ToTokens, advice: &str| errors.push(Error::new_spanned(tokens, advice));
    if let Some(token) = &signature.constness {
        refuse(token, "a kernel cannot be `const`; put its logic in a `#[device] const fn` and call that");
    }
    if let Some(token) = &signature.asyncness {
        refuse(token, "a kernel cannot be `async`; start it with `.enqueue(..)`, which returns at once");
    }
    if let Safety::Unsafe(token) = &signature.safety {
        refuse(token, "a kernel is safe Rust; remove `unsafe`");
    }
    if let Some(abi) = &signature.abi {
        refuse(abi, "a kernel has no ABI; remove `extern`");
    }
    if let Some(variadic) = &signature.variadic {
        refuse(variadic, "a kernel takes a fixed number of arguments; pass a slice");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(bare(ty), Type::Tuple(unit) if unit.elems.is_empty())
    {
        refuse(ty, "a kernel returns nothing; write each work-item's result through a `&mut T` parameter");
    }
    errors
}

impl<'a> Parameter<'a> {
    fn check(input: &'a FnArg) -> syn::Result<Self> {
        let FnArg::Typed(typed) = input else {
            let advice = "a kernel is a free function; take the value as an ordinary parameter, or use `compute!`";
            return Err(Error::new_spanned(input, advice));
        };
        let (kind, element) = match bare(&typed.ty) {
            Type::Reference(reference) => referent(bare(&reference.elem), reference.mutability.is_some())?,
            value => (bundle(value).map_or(Kind::Value, Kind::Bundle), value),
        };
        if let Some(advice) = advice_against(element, &kind) {
            return Err(Error::new_spanned(&typed.ty, advice));
        }
        Ok(Self { pattern: &typed.pat, ty: &typed.ty, kind, element })
    }
}

/// The type with `'static` for each of its lifetimes, if it has another. That of ndarray's views may be left out.
fn bundle(ty: &Type) -> Option<TokenStream> {
    if has_lifetime(ty.to_token_stream(), &|name| name != "static") {
        return Some(with_lifetime(ty, "static"));
    }
    let Type::Path(mut path) = ty.clone() else { return None };
    let last = path.path.segments.last_mut()?;
    let name = last.ident.to_string();
    let is_view = matches!(
        name.trim_end_matches(char::is_numeric),
        "ArrayView" | "ArrayViewMut" | "ArrayViewD" | "ArrayViewMutD"
    );
    let PathArguments::AngleBracketed(arguments) = &mut last.arguments else { return None };
    if is_view && !matches!(arguments.args.first(), Some(GenericArgument::Lifetime(_))) {
        arguments.args.insert(0, parse_quote!('static));
    }
    is_view.then(|| path.into_token_stream())
}

pub(crate) fn is_slice_of_atomics(ty: &Type) -> bool {
    let Type::Reference(reference) = bare(ty) else { return false };
    matches!(referent(bare(&reference.elem), false), Ok((Kind::Atomics(_), _)))
}

fn referent(ty: &Type, mutable: bool) -> syn::Result<(Kind, &Type)> {
    if let Some(channel) = image_channel(ty) {
        return Ok((if mutable { Kind::WriteImage } else { Kind::ReadImage }, channel));
    }
    let Type::Slice(slice) = ty else { return Ok((if mutable { Kind::Own } else { Kind::Ref }, ty)) };
    let element = bare(&slice.elem);
    let kind = match (type_name(element).as_deref().and_then(number_in_atomic), mutable) {
        (Some(_), true) => {
            return Err(Error::new_spanned(ty, "work-items share their atomics, so take them by `&`, not `&mut`"));
        }
        (Some(number), false) => Kind::Atomics(Ident::new(number, Span::call_site())),
        (None, true) => Kind::MutSlice,
        (None, false) => Kind::Slice,
    };
    Ok((kind, element))
}

fn number_in_atomic(name: &str) -> Option<&'static str> {
    let number = name.strip_prefix("Atomic")?.to_lowercase();
    ["u32", "i32", "u64", "i64", "usize", "isize", "f32", "f64"].into_iter().find(|known| *known == number)
}

fn image_channel(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "ImageView")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(channel) => Some(channel),
        _ => None,
    }
}

/// What to write instead of a type that people try and that cannot work. rustc refuses the others, less helpfully.
fn advice_against(element: &Type, kind: &Kind) -> Option<&'static str> {
    const FLATTEN: &str = "a host address means nothing on a device; pass one flat slice, and offsets into it";
    let is_generic =
        matches!(element, Type::Path(path) if path.path.segments.iter().any(|part| !part.arguments.is_none()));
    let named = || match type_name(element)?.as_str() {
        _ if matches!(kind, Kind::Atomics(_)) => None,
        "Vec" | "Box" if is_generic && matches!(kind, Kind::Slice | Kind::MutSlice) => Some(FLATTEN),
        "Vec" | "Box" | "Buffer" if is_generic => {
            Some("a kernel takes arrays as `&[T]` or `&mut [T]`, which accept a vector or a buffer")
        }
        "Image" if is_generic => Some("a kernel takes an image as `&ImageView<f32>` or `&mut ImageView<f32>`"),
        "String" | "str" => Some("a kernel takes text as its bytes, `&[u8]`"),
        "AtomicBool" | "AtomicU8" | "AtomicI8" | "AtomicU16" | "AtomicI16" | "AtomicPtr" => {
            Some("a device has only 32- and 64-bit atomics; use `&[AtomicU32]`")
        }
        name if number_in_atomic(name).is_some() => {
            Some("a kernel takes atomics as a slice, such as `&[AtomicU32]`, which may have one element")
        }
        _ => None,
    };
    match element {
        Type::ImplTrait(_) => Some("name this type with a generic parameter, as in `fn kernel<T: Trait>(x: T)`"),
        Type::TraitObject(_) => Some("a device has no `dyn`; use a generic parameter or an enum"),
        Type::Ptr(_) => Some("a host pointer means nothing on a device; pass a slice"),
        Type::Reference(_) => Some(FLATTEN),
        Type::Path(_) if matches!(kind, Kind::Ref | Kind::Own) && bundle(element).is_some() => {
            Some("a kernel takes a struct of slices or a view by value; remove the `&`")
        }
        _ => named(),
    }
}

fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// The type inside any parentheses and `macro_rules!` fragments.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
