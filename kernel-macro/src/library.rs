//! `library!`: one entry gives both the twin of a function of std and the code that devices run for it.
//! The `twins` module of `oxcl` describes the syntax.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Block, FnArg, GenericParam, Generics, ReceiverKind, Signature, Token, Type, Visibility};

use crate::body::{self, allow_lints, argument_name, name_key, spelling, twin_name, types};
use crate::device::function::real_function;

/// `impl<G> Section for Type { .. }`, `impl Section { .. }` for one without twins, or a free function.
#[derive(Clone)]
struct Section {
    attributes: Vec<Attribute>,
    generics: Generics,
    name: Ident,
    ty: Option<Type>,
    functions: Vec<Function>,
}

#[derive(Clone)]
struct Function {
    attributes: Vec<Attribute>,
    has_twin: bool,
    signature: Signature,
    body: Option<Block>,
}

struct Library(Vec<Section>);

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility, signature) = (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let body = if input.parse::<Option<Token![;]>>()?.is_some() { None } else { Some(input.parse()?) };
        Ok(Self { attributes, has_twin: matches!(visibility, Visibility::Public(_)), signature, body })
    }
}

impl Parse for Section {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, _, mut generics) =
            (input.call(Attribute::parse_outer)?, input.parse::<Token![impl]>()?, input.parse::<Generics>()?);
        let name = input.parse()?;
        let ty = input.parse::<Option<Token![for]>>()?.map(|_| input.parse()).transpose()?;
        generics.where_clause = input.parse()?;
        let content;
        syn::braced!(content in input);
        let mut functions: Vec<Function> = all(&content)?;
        // A function's own attributes come first, and so win.
        functions.iter_mut().for_each(|function| function.attributes.extend(attributes.iter().cloned()));
        Ok(Self { attributes, generics, name, ty, functions })
    }
}

impl Parse for Library {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut sections: Vec<Section> = all(input)?;
        sections.extend(Vec::from_iter(sections.iter().filter_map(Section::borrowed)));
        Ok(Self(sections))
    }
}

fn all<T: Parse>(input: ParseStream<'_>) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

/// The tokens in `#[name(..)]`, which are none for `#[name]`.
fn option(attributes: &[Attribute], name: &str) -> Option<TokenStream> {
    let found = attributes.iter().find(|attribute| attribute.path().is_ident(name))?;
    Some(found.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default())
}

fn replace_self(tokens: TokenStream, with: &Type) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => with.to_token_stream(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace_self(group.stream(), with)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let expansion = syn::parse2(input).and_then(|Library(sections)| {
        let (twins, code) =
            (sections.iter().map(Section::twins), sections.iter().map(Section::code).collect::<syn::Result<Vec<_>>>()?);
        let has_trait = |section: &&Section| section.ty.is_some() && section.functions.iter().any(|own| own.has_twin);
        let (traits, allow) = (sections.iter().filter(has_trait).map(Section::trait_name), allow_lints());
        Ok(quote! {
            /// The traits of the twins. They are nameless, so that importing them hides nothing of a user's.
            #[allow(unused_imports)]
            pub mod traits { #(pub use super::#traits as _;)* }
            #allow
            pub(crate) static SECTIONS: &[crate::probe::syntax::Section] = {
                use crate::probe::syntax::*;
                &[#(#code),*]
            };
            #(#twins)*
        })
    });
    expansion.unwrap_or_else(syn::Error::into_compile_error)
}

impl Function {
    fn code(&self) -> syn::Result<TokenStream> {
        let receiver = match self.signature.receiver().map(|receiver| &receiver.kind) {
            None => quote!(None),
            Some(_) if option(&self.attributes, "drains").is_some() => quote!(Drained),
            Some(ReceiverKind::Reference(_, _, Some(_))) => quote!(Mutable),
            Some(ReceiverKind::Reference(..)) => quote!(Shared),
            Some(_) => quote!(Value),
        };
        let code = self.body.as_ref().map(|body| body::library_tree(&self.signature, body)).transpose()?;
        let (name, code) = (spelling(&self.signature.ident), code.map_or(quote!(None), |code| quote!(Some(#code))));
        Ok(quote!(LibraryFunction { name: #name, receiver: Receiver::#receiver, code: #code }))
    }

    /// Whether its `self` is a reference, if it has one.
    fn borrows(&self) -> Option<bool> {
        self.signature.receiver().map(|own| !matches!(own.kind, ReceiverKind::Value))
    }

    fn link(&self, section: &Ident) -> (TokenStream, TokenStream) {
        let given = option(&self.attributes, "given").unwrap_or(quote!(crate::probe::TypeOf<()>));
        let needs =
            option(&self.attributes, "needs").map_or(quote!(()), |need| quote!((crate::probe::Need<#need>, ())));
        (quote!(crate::probe::Std<#section, Self, #given, #needs>), needs)
    }

    /// The signature of the twin, which returns a `Twin` of these arguments.
    fn header(signature: &Signature, name: &Ident, twin: &TokenStream) -> TokenStream {
        let parameters = signature.inputs.iter().enumerate().map(|(position, input)| match input {
            FnArg::Receiver(receiver) => syn::Receiver { mutability: None, ..receiver.clone() }.into_token_stream(),
            FnArg::Typed(syn::PatType { ty, .. }) => {
                let name = argument_name(position);
                quote!(#name: #ty)
            }
        });
        let (generics, where_clause) = (&signature.generics, &signature.generics.where_clause);
        quote!(fn #name #generics(#(#parameters),*) -> crate::probe::Twin<#twin> #where_clause)
    }

    fn result(&self) -> TokenStream {
        types::output_type(&self.signature.output, &quote!(crate::probe))
    }

    /// The twin on a `probe::Inherent` of `ty`. It takes `self`, and so comes before any blanket impl of a user's.
    fn inherent_twin(&self, section: &Ident, ty: &Type) -> TokenStream {
        let mut signature = self.signature.clone();
        signature.inputs[0] = syn::parse_quote!(self);
        let receiver = if self.borrows() == Some(true) {
            signature.generics.params.insert(0, syn::parse_quote!('this));
            quote!(&'this Self)
        } else {
            quote!(Self)
        };
        replace_self(self.twin_with(&signature, &receiver, section), ty)
    }

    fn method_twin(&self, section: &Ident) -> TokenStream {
        let receiver = self.signature.receiver().map_or(quote!(()), |own| body::receiver_type(own).into_token_stream());
        self.twin_with(&self.signature, &receiver, section)
    }

    fn twin_with(&self, signature: &Signature, receiver: &TokenStream, section: &Ident) -> TokenStream {
        let (result, (link, _)) = (self.result(), self.link(section));
        let header = Self::header(
            signature,
            &twin_name(&signature.ident),
            &quote!(#result, #link, crate::probe::Method<Self, #receiver>),
        );
        quote!(#header { crate::probe::never() })
    }

    fn free_twin(&self, section: &Ident) -> TokenStream {
        let (name, allow, (link, needs), result) =
            (&self.signature.ident, allow_lints(), self.link(section), self.result());
        let home = option(&self.attributes, "from").unwrap_or(quote!(crate::twins::real));
        let listed = || real_function(&quote!(#home::#name), &self.signature);
        let (key, real) = (name_key(&spelling(name)), option(&self.attributes, "real").unwrap_or_else(listed));
        let twin = quote!(crate::probe::SameResult<#result>, impl crate::probe::Link<Needs = #needs>);
        let header = Self::header(&self.signature, &format_ident!("__twin"), &twin);
        quote!(#allow impl crate::probe::Free<#key> { pub #header { crate::probe::library_twin::<_, #link>().of(#real) } })
    }
}

impl Section {
    /// The copy that `#[borrowed(T: Bound)]` asks for, whose methods take `&self`.
    fn borrowed(&self) -> Option<Self> {
        let condition = option(&self.attributes, "borrowed")?;
        let mut copy = Self { attributes: Vec::new(), name: format_ident!("Borrowed{}", self.name), ..self.clone() };
        copy.generics.where_clause = Some(syn::parse_quote!(where #condition));
        copy.functions.iter_mut().for_each(|function| function.signature.inputs[0] = syn::parse_quote!(&self));
        Some(copy)
    }

    fn code(&self) -> syn::Result<TokenStream> {
        let (name, functions) =
            (self.name.to_string(), self.functions.iter().map(Function::code).collect::<syn::Result<Vec<_>>>()?);
        Ok(quote!(Section { name: #name, functions: &[#(#functions),*] }))
    }

    fn twins(&self) -> TokenStream {
        let public: Vec<_> = self.functions.iter().filter(|function| function.has_twin).collect();
        let Some(first) = public.first() else { return TokenStream::new() };
        let (text, allow) = (self.name.to_string(), allow_lints());
        let marker = format_ident!("__section_{}_{}", self.name, first.signature.ident);
        let twins = match &self.ty {
            Some(ty) => self.method_twins(ty, &public, &marker),
            None => public.iter().map(|function| function.free_twin(&marker)).collect(),
        };
        quote! {
            #allow #[doc(hidden)]
            pub struct #marker;
            impl crate::probe::SectionName for #marker {
                const NAME: &'static str = #text;
            }
            #twins
        }
    }

    fn trait_name(&self) -> TokenStream {
        option(&self.attributes, "twins").unwrap_or_else(|| format_ident!("{}Twins", self.name).into_token_stream())
    }

    fn method_twins(&self, ty: &Type, public: &[&Function], marker: &Ident) -> TokenStream {
        let twin = |function: &&Function| function.method_twin(marker);
        let name = self.trait_name();
        // In a blanket impl, the bounds of the type become supertraits.
        let (mut own, mut supertraits) =
            (self.generics.clone(), if matches!(ty, Type::Slice(_)) { quote!() } else { quote!(Sized) });
        own.params = own
            .params
            .into_iter()
            .filter(|parameter| match parameter {
                GenericParam::Type(syn::TypeParam { ident, bounds, .. })
                    if *ident == ty.to_token_stream().to_string() =>
                {
                    supertraits = {
                        let (relaxed, required): (Vec<_>, Vec<_>) = bounds.iter().partition(
                            |bound| matches!(bound, syn::TypeParamBound::Trait(bound) if bound.maybe.is_some()),
                        );
                        if relaxed.is_empty() { quote!(Sized #(+ #required)*) } else { quote!(#(#required)+*) }
                    };
                    false
                }
                _ => true,
            })
            .collect();
        let ((generics, _, where_clause), (_, arguments, _), allow) =
            (self.generics.split_for_impl(), own.split_for_impl(), allow_lints());
        let (declared, twins) = (&own.params, public.iter().map(twin));
        let inherent = option(&self.attributes, "inherent").map(|_| self.inherent(ty, public, marker));
        let bound = option(&self.attributes, "bound").map(|wider| self.bound(ty, public, marker, &own, &wider));
        let imported = option(&self.attributes, "imported").map(|_| {
            let keys = public.iter().map(|function| name_key(&spelling(&function.signature.ident)));
            quote!(#(impl #generics crate::probe::HasInherent<#keys, #marker> for #ty #where_clause { type Owner = &'static #ty; })*)
        });
        // Where a blanket impl is the only one and does not apply, rustc lists its bounds in place of our message.
        let decoy = (own.params.len() < self.generics.params.len()).then(|| {
            let others = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            quote!(impl #generics #name #arguments for #ty where for<'never> &'never (): crate::probe::Unmet, #ty: #name #arguments, #(#others),* {})
        });
        quote! {
            #decoy
            #bound
            #allow #[doc(hidden)]
            pub trait #name<#declared>: #supertraits { #(#twins)* }
            impl #generics #name #arguments for #ty #where_clause {}
            #inherent
            #imported
        }
    }

    /// The twins that take `self`, which outrank users' traits.
    fn inherent(&self, ty: &Type, public: &[&Function], marker: &Ident) -> TokenStream {
        let by_value = public.iter().filter(|function| function.borrows() == Some(false));
        let keys = by_value.clone().map(|function| name_key(&spelling(&function.signature.ident)));
        let twins = by_value.map(|function| function.inherent_twin(marker, ty));
        let ((generics, _, where_clause), allow) = (self.generics.split_for_impl(), allow_lints());
        quote! {
            #(impl #generics crate::probe::HasInherent<#keys, #marker> for #ty #where_clause {
                type Owner = crate::probe::Inherent<#ty, #marker>;
            })*
            #allow impl #generics crate::probe::Inherent<#ty, #marker> #where_clause { #(pub #twins)* }
        }
    }

    /// What `probe::contest` needs of a trait of num-traits. One with generics has a `wider` bound that names none.
    fn bound(
        &self,
        ty: &Type,
        public: &[&Function],
        marker: &Ident,
        own: &Generics,
        wider: &TokenStream,
    ) -> TokenStream {
        let methods = public.iter().filter_map(|function| Some((function, function.borrows()?)));
        let names = methods.clone().map(|(function, borrows)| {
            let name = spelling(&function.signature.ident);
            let (key, unlisted) = (name_key(&name), format!("add `{name}` to the methods in `body/bounds.rs`"));
            match body::is_method_of_num_traits(&name) {
                true => quote!(impl contest::Declared for contest::Name<#key, #borrows> { type Section = #marker; }),
                false => quote!(compile_error!(#unlisted);),
            }
        });
        let twins = methods.map(|(function, _)| function.inherent_twin(marker, ty));
        let ((generics, _, where_clause), allow) = (self.generics.split_for_impl(), allow_lints());
        let arguments = own.type_params().map(|parameter| &parameter.ident);
        let arguments = quote!((#(#arguments,)*));
        let widely = if wider.is_empty() { quote!(#generics) } else { quote!(<#ty: #wider>) };
        quote! {
            #(#names)*
            impl #widely contest::MayHaveTrait<#marker> for #ty {}
            impl #generics contest::HasTrait<#marker, #arguments> for #ty #where_clause {}
            #allow impl #generics crate::probe::Inherent<#ty, (#marker, #arguments)> #where_clause { #(pub #twins)* }
        }
    }
}
