//! The twin of a function: the same signature, returning the result together with a link to the function's facts.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Attribute, Block, FnArg, GenericParam, ItemFn, ReturnType, Signature};

use super::{Context, probe, std_traits};
use crate::body::{self, Owner, allow_lints, argument_name, argument_slot, is_capitalised, twin_name, types};

/// A closure that gathers a function's facts. After an error it is a stub, so that one mistake gives one message.
pub(super) fn describe(
    attributes: &[Attribute],
    signature: &Signature,
    block: &Block,
    owner: Owner<'_>,
    context: &mut Context,
) -> TokenStream {
    body::describe(attributes, signature, block, Owner { module: context.module.as_ref(), ..owner }).unwrap_or_else(
        |error| {
            context.add(error);
            refusal(&quote!("the function does not compile"))
        },
    )
}

/// A closure that refuses the call.
pub(crate) fn refusal(reason: &TokenStream) -> TokenStream {
    let probe = probe();
    quote!(|_: &mut #probe::Registry| #probe::refused(#reason))
}

pub(super) fn conditions(attributes: &[Attribute]) -> TokenStream {
    let cfgs = attributes.iter().filter_map(|attribute| crate::cfg::condition(&attribute.meta));
    quote!(#(#[cfg(#cfgs)])*)
}

fn returns_impl_trait(signature: &Signature) -> bool {
    matches!(&signature.output, ReturnType::Type(_, ty) if types::has_impl_trait(ty))
}

/// Whether a `Self` is passed or returned other than behind a reference.
fn moves_self(signature: &Signature) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_receiver(&mut self, receiver: &syn::Receiver) {
            self.0 |= matches!(receiver.kind, syn::ReceiverKind::Value);
        }
        fn visit_generics(&mut self, _: &syn::Generics) {}
        fn visit_type_reference(&mut self, _: &syn::TypeReference) {}
        fn visit_path(&mut self, path: &syn::Path) {
            self.0 |= path.is_ident("Self");
            syn::visit::visit_path(self, path);
        }
    }
    let mut finder = Finder(false);
    finder.visit_signature(signature);
    finder.0
}

/// The type of a twin's link. The `impl` is of this crate's edition, in which it captures every lifetime.
fn link(needs: &TokenStream) -> TokenStream {
    let probe = probe();
    quote::quote_spanned!(proc_macro2::Span::mixed_site()=> impl #probe::Link<Needs = #needs>)
}

/// The type and const parameters, as a turbofish passes them on.
fn turbofish(signature: &Signature) -> TokenStream {
    let names = signature.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(ident)
        }
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

/// A twin's own arguments, to pass on.
fn arguments(signature: &Signature) -> TokenStream {
    let arguments = signature.inputs.iter().enumerate().map(|(position, input)| match input {
        FnArg::Receiver(syn::Receiver { self_token, .. }) => quote!(#self_token),
        FnArg::Typed(_) => argument_name(position).into_token_stream(),
    });
    quote!(#(#arguments),*)
}

/// An expression in a twin that identifies the real function `path`. Only a call can tell rustc the types of `impl Trait` parameters.
pub(crate) fn real_function(path: &TokenStream, signature: &Signature) -> TokenStream {
    let (turbofish, arguments) = (turbofish(signature), arguments(signature));
    let is_opaque = |input: &FnArg| matches!(input, FnArg::Typed(typed) if types::has_impl_trait(&typed.ty));
    let call = signature.inputs.iter().any(is_opaque).then(|| quote!(if false { __real(#arguments); }));
    let probe = probe();
    quote!({ let __real = #path #turbofish; #call #probe::identity_of(__real) })
}

/// A twin's parameters, and the statements that name the types of those that are `impl Trait`.
fn parameters(signature: &Signature) -> (TokenStream, TokenStream) {
    let (probe, mut slots) = (probe(), TokenStream::new());
    let parameters = signature.inputs.iter().enumerate().map(|(position, input)| match input {
        FnArg::Receiver(receiver) => {
            let receiver = syn::Receiver { mutability: None, attrs: Vec::new(), ..receiver.clone() };
            quote!(#receiver)
        }
        FnArg::Typed(syn::PatType { ty, .. }) => {
            let (name, slot) = (argument_name(position), argument_slot(position, proc_macro2::Span::mixed_site()));
            if types::has_impl_trait(ty) {
                slots.extend(quote!(let #slot = #probe::slot_of(&#name);));
            }
            quote!(#name: #ty)
        }
    });
    (quote!(#(#parameters),*), slots)
}

pub(super) fn free(function: &ItemFn, context: &mut Context) -> TokenStream {
    let (ItemFn { attrs, vis, sig: signature, block, .. }, probe, allow) = (function, probe(), allow_lints());
    let (name, generics, where_clause, cfg) =
        (&signature.ident, &signature.generics, &signature.generics.where_clause, conditions(attrs));
    let describe = describe(attrs, signature, block, Owner::default(), context);
    let (parameters, slots) = parameters(signature);
    let is_generic = super::hidden::is_generic(signature);
    if is_capitalised(name) {
        if is_generic {
            context.add(syn::Error::new_spanned(
                name,
                "a generic `#[device]` function needs a name that starts in lower case",
            ));
            return TokenStream::new();
        }
        // A call of it looks like a constructor's, so it is found by the type of the function.
        return quote! {
            #cfg #probe::submit!(#probe::Registration({
                fn enter #generics(registry: &mut #probe::Registry) #where_clause { #probe::enter_capitalised(registry, #name, #describe) }
                |registry| enter(registry)
            }));
        };
    }
    let result = match returns_impl_trait(signature) {
        true => quote!(#probe::AnyResult),
        false => {
            let output = types::output_type(&signature.output, &probe);
            quote!(#probe::SameResult<#output>)
        }
    };
    let (link, real) = (link(&std_traits::needs([generics])), real_function(&quote!(#name), signature));
    let registration = (!is_generic && context.errors.is_none())
        .then(|| quote!(#probe::submit!(#probe::Registration(|registry| #probe::enter_function(registry, #name, #name::__twin)));));
    quote! {
        #cfg #[doc(hidden)] #allow
        #vis struct #name {}

        #cfg #allow
        const _: () = {
            #[diagnostic::do_not_recommend]
            impl<const KEY: u64> #probe::Companion<KEY> for #name {
                type Twin = Self;
            }
            impl #name {
                pub fn __twin #generics(#parameters) -> #probe::Twin<#result, #link> #where_clause {
                    #slots
                    #probe::twin(#describe).of(#real)
                }
            }
            #registration
        };
    }
}

/// What sets the twin of an inherent method apart from that of a trait's.
pub(super) struct MethodTwin<'a> {
    pub attributes: &'a [Attribute],
    pub visibility: Option<&'a syn::Visibility>,
    /// The type or trait in front of the method's name in a call of it.
    pub path: TokenStream,
    /// The impls that it asks its callers for. A trait's twins must agree with each other, so they ask for none.
    pub needs: Option<TokenStream>,
    /// Whether it must leave its trait usable as `dyn` on the host. No slice can then call it.
    pub spares_dyn: bool,
}

impl MethodTwin<'_> {
    pub fn of(&self, signature: &Signature, describe: &TokenStream) -> TokenStream {
        // Only the real method can say what its `impl Trait` is.
        self.defined(signature, describe, returns_impl_trait(signature))
    }

    /// The twin, which `calls_real` ties to the real method's signature.
    pub fn defined(&self, signature: &Signature, describe: &TokenStream, calls_real: bool) -> TokenStream {
        let (header, probe, path, name) = (self.declared(signature), probe(), &self.path, &signature.ident);
        let (turbofish, arguments, (_, slots)) = (turbofish(signature), arguments(signature), parameters(signature));
        let result = calls_real.then(|| quote!(.returning(#path::#name #turbofish(#arguments))));
        quote!(#header { #slots #probe::twin(#describe) #result })
    }

    /// The twin without a body.
    pub fn declared(&self, signature: &Signature) -> TokenStream {
        let (Self { attributes, visibility, needs, spares_dyn, .. }, probe, allow) = (self, probe(), allow_lints());
        let (twin, cfg, mut generics) =
            (twin_name(&signature.ident), conditions(attributes), signature.generics.clone());
        if *spares_dyn || (needs.is_none() && moves_self(signature)) {
            generics.make_where_clause().predicates.push(syn::parse_quote!(Self: Sized));
        }
        let (where_clause, needs, (parameters, _)) =
            (&generics.where_clause, link(needs.as_ref().unwrap_or(&quote!(()))), parameters(signature));
        let output = types::output_type(&signature.output, &probe);
        let receiver = signature.receiver().map_or(quote!(()), |own| body::receiver_type(own).into_token_stream());
        quote! {
            #cfg #[doc(hidden)] #allow
            #visibility fn #twin #generics(#parameters) -> #probe::Twin<#output, #needs, #probe::Method<Self, #receiver>> #where_clause
        }
    }
}
