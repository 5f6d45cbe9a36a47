//! The items that stand for a kernel: a function that binds its arguments, and a type of the same name for its source.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, GenericParam, Generics, Ident, ItemFn, Lifetime, Meta, parse_quote};

use super::definition::{Binding, Definition, variable};
use super::options::Options;
use super::signature::{Kind, Parameter, Signature};

pub(super) fn kernel(
    function: &ItemFn,
    signature: &Signature,
    options: &Options,
    describe: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let bindings = signature.parameters.iter().map(|parameter| Binding {
        pattern: parameter.pattern,
        ty: Some(parameter.ty),
        kind: marker(parameter),
        is_bundle: matches!(parameter.kind, Kind::Bundle(_)),
        shared_mutably: match parameter.kind {
            // The work-item may have changed the fields of a `mut` variable.
            Kind::Bundle(_) => matches!(parameter.pattern, syn::Pat::Ident(name) if name.mutability.is_none()),
            _ => matches!(parameter.kind, Kind::MutSlice | Kind::WriteImage),
        },
    });
    let definition = Definition {
        name: function.sig.ident.unraw().to_string(),
        span: function.sig.ident.span(),
        is_anonymous: false,
        bindings: bindings.collect(),
        rank: None,
        group_size: options.group_size.as_ref(),
        fast_math: options.fast_math.is_present(),
        race_free: options.race_free.is_present(),
        describe,
        body,
    };
    let launcher = launcher(function, signature);
    let companion = companion(function, &signature.generics, quote!(#definition));
    quote!(#launcher #companion)
}

/// Stands for a kernel whose signature was refused, and accepts any arguments.
pub(super) fn stub(function: &ItemFn) -> TokenStream {
    if function.sig.receiver().is_some() {
        return quote!(#function);
    }
    let companion = companion(function, &function.sig.generics, quote!(::core::unreachable!()));
    launcher_stub(function).into_iter().chain(companion).collect()
}

/// The function of a [`stub`] alone.
pub(super) fn launcher_stub(function: &ItemFn) -> TokenStream {
    let (oxcl, ItemFn { vis, sig, .. }) = (crate::root::oxcl(), function);
    let (name, parameters) = (&sig.ident, sig.inputs.iter().map(|_| quote!(_: impl ::core::marker::Sized)));
    quote! {
        #[allow(warnings)]
        #vis fn #name(#(#parameters),*) -> #oxcl::Launch<'static> {
            ::core::unreachable!()
        }
    }
}

fn launcher(function: &ItemFn, signature: &Signature) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let ItemFn { attrs, vis, sig, .. } = function;
    let name = &sig.ident;
    let attrs = attrs.iter().filter(|attribute| matches!(attribute.style, syn::AttrStyle::Outer)).map(without_expect);

    let mut generics = signature.generics.clone();
    let borrows = signature.parameters.iter().any(|parameter| !matches!(parameter.kind, Kind::Value));
    let lifetime: Lifetime = if borrows { parse_quote!('launch) } else { parse_quote!('static) };
    if borrows && !generics.lifetimes().any(|declared| declared.lifetime == lifetime) {
        generics.params.insert(0, parse_quote!(#lifetime));
    }
    let turbofish = turbofish(&generics);

    // A `&T` may come through any `Deref`, which takes a type parameter to find. A turbofish would have to name that.
    let is_generic = generics.type_params().count() + generics.const_params().count() > 0;
    let (mut types, mut binders) = (Vec::new(), Vec::new());
    for (index, parameter) in signature.parameters.iter().enumerate() {
        let route = (matches!(parameter.kind, Kind::Ref) && !is_generic).then(|| format_ident!("__Route{index}"));
        generics.params.extend(route.iter().map(|route| -> GenericParam { parse_quote!(#route) }));
        binders.push(if route.is_some() { quote!(bind_by) } else { quote!(bind) });
        types.push(accepted_type(parameter, &lifetime, route));
    }
    let (declared, _, where_clause) = generics.split_for_impl();

    let names: Vec<Ident> = (signature.parameters.iter().enumerate())
        .map(|(index, parameter)| {
            let unnamed = || format_ident!("argument_{index}", span = Span::mixed_site());
            variable(parameter.pattern).cloned().unwrap_or_else(unnamed)
        })
        .collect();
    let markers = signature.parameters.iter().map(marker);
    let arguments = Ident::new("arguments", Span::mixed_site());
    let is_bundle = |parameter: &Parameter| matches!(parameter.kind, Kind::Bundle(_));
    let (gather, bind) = if signature.parameters.iter().any(is_bundle) {
        let each = signature.parameters.iter().zip(markers).zip(binders.iter().zip(&names));
        let each = each.map(|((parameter, marker), (binder, name))| match is_bundle(parameter) {
            true => quote!(#marker.lend(#name, &mut #arguments);),
            false => quote!(#arguments.push(#marker.#binder(#name));),
        });
        (quote!(let mut #arguments = #oxcl::__private::parameter::Loan::default(); #(#each)*), quote!(bind_loan))
    } else {
        (quote!(let #arguments = [#(#markers.#binders(#names)),*];), quote!(bind))
    };
    // The user's span, so that an unused kernel is reported like an unused function.
    let header = quote_spanned! {name.span()=>
        #vis fn #name #declared(#(#names: #types),*) -> #oxcl::Launch<#lifetime> #where_clause
    };
    quote! {
        #(#attrs)*
        #[allow(clippy::needless_lifetimes, clippy::extra_unused_lifetimes, clippy::multiple_bound_locations)]
        #[allow(clippy::too_many_arguments)]
        #header {
            #gather
            unsafe { #name::__definition #turbofish().#bind(#arguments) }
        }
    }
}

fn companion(function: &ItemFn, generics: &Generics, definition: TokenStream) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let vis = &function.vis;
    // The macro's own span, so that lints on names and dead code pass over it.
    let mut name = function.sig.ident.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    let lints = function.attrs.iter().filter(|attribute| is_lint_level(attribute)).map(without_expect);
    let (declared, _, where_clause) = generics.split_for_impl();
    let turbofish = turbofish(generics);
    let summary = format!("The OpenCL C of the kernel [`{name}()`].");
    quote! {
        #[doc = #summary]
        #[allow(non_camel_case_types, dead_code)]
        #[derive(Debug)]
        #vis struct #name {}

        #[allow(dead_code, clippy::extra_unused_lifetimes, clippy::multiple_bound_locations)]
        impl #name {
            /// The checked, untiled variant with wrapping arithmetic, which is the same on every machine.
            #vis fn source #declared() -> #oxcl::Result<::std::string::String> #where_clause {
                Self::source_with #turbofish(#oxcl::SourceOptions::new())
            }

            /// The variant that `options` chooses.
            #vis fn source_with #declared(options: #oxcl::SourceOptions) -> #oxcl::Result<::std::string::String>
            #where_clause
            {
                Self::__definition #turbofish().source(&options)
            }

            #(#lints)*
            #[inline]
            fn __definition #declared() -> #oxcl::__private::Definition #where_clause {
                #definition
            }
        }
    }
}

/// The marker that binds, describes and unpacks this kind of parameter.
fn marker(parameter: &Parameter) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let element = parameter.element;
    let of_device_type = |field: &str| {
        let field = format_ident!("{field}");
        quote_spanned!(element.span()=> ({ use #oxcl::__private::parameter::Sendable as _; <#element>::AS_PARAMETER.#field }))
    };
    let kind = match parameter.kind {
        Kind::Value => return of_device_type("value"),
        Kind::Bundle(ref ty) => return quote_spanned!(element.span()=> #oxcl::__private::parameter::Bundle::<#ty>::NEW),
        Kind::Ref => return of_device_type("reference"),
        Kind::Slice => return of_device_type("slice"),
        Kind::MutSlice => return of_device_type("mutable_slice"),
        Kind::Own => return of_device_type("own"),
        Kind::Atomics(_) => quote!(Atomics),
        Kind::ReadImage => quote!(ReadImage),
        Kind::WriteImage => quote!(WriteImage),
    };
    quote!(#oxcl::__private::parameter::#kind::<#element>::NEW)
}

/// What the caller passes for a parameter.
fn accepted_type(parameter: &Parameter, lifetime: &Lifetime, route: Option<Ident>) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let element = parameter.element;
    let any_size = quote!(?::core::marker::Sized);
    match &parameter.kind {
        Kind::Value => quote!(#element),
        Kind::Bundle(ty) => {
            quote!(impl #oxcl::__private::parameter::Lends<#lifetime, #ty, #oxcl::__private::parameter::kind::Borrowed>)
        }
        Kind::Ref if route.is_some() => {
            quote!(&#lifetime (impl #oxcl::__private::parameter::SingleBy<#element, #route> + #any_size))
        }
        Kind::Ref => quote!(&#lifetime impl #oxcl::__private::parameter::Single<#element>),
        Kind::Slice => quote!(&#lifetime (impl #oxcl::Input<#element> + #any_size)),
        Kind::MutSlice | Kind::Own => quote!(&#lifetime mut (impl #oxcl::Output<#element> + #any_size)),
        Kind::Atomics(number) => quote!(&#lifetime mut (impl #oxcl::Output<::core::primitive::#number> + #any_size)),
        Kind::ReadImage => quote!(&#lifetime #oxcl::Image<impl #oxcl::Pixel<Channel = #element>>),
        Kind::WriteImage => quote!(&#lifetime mut #oxcl::Image<impl #oxcl::Pixel<Channel = #element>>),
    }
}

/// Passes on the type and const parameters, and leaves lifetimes to inference.
fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|generic| match generic {
        GenericParam::Type(generic) => Some(&generic.ident),
        GenericParam::Const(generic) => Some(&generic.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

fn is_lint_level(attribute: &Attribute) -> bool {
    ["allow", "expect", "warn", "deny", "forbid"].iter().any(|level| attribute.path().is_ident(level))
}

/// A lint fires in the signature or in the body, which end up in different items, so neither can expect it.
fn without_expect(attribute: &Attribute) -> TokenStream {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("expect") => {
            let lints = &list.tokens;
            quote_spanned!(attribute.span()=> #[allow(#lints)])
        }
        meta => quote_spanned!(attribute.span()=> #[#meta]),
    }
}
