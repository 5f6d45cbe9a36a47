//! Structs and enums: their declaration for lowering, and their layout if they can cross to a device.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Fields, Generics, ItemEnum, ItemStruct, Member, Meta, Token, Visibility, parse_quote};

use super::function::conditions;
use super::{hidden, marker, probe, std_traits};
use crate::body::{allow_lints, spelling, types};

/// What structs and enums have in common.
struct Declaration<'a> {
    attributes: &'a [Attribute],
    visibility: &'a Visibility,
    name: &'a Ident,
    generics: &'a Generics,
    is_enum: bool,
    variants: Vec<Variant<'a>>,
}

struct Variant<'a> {
    name: &'a Ident,
    /// `Self` or `Self::Name`.
    path: TokenStream,
    fields: &'a Fields,
    discriminant: TokenStream,
}

/// The last name in each entry of every `#[list(..)]`.
fn listed(attributes: &[Attribute], list: &str) -> Vec<Ident> {
    let entries = attributes.iter().filter(|attribute| attribute.path().is_ident(list));
    let entries =
        entries.filter_map(|attribute| attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok());
    entries.flatten().filter_map(|entry| entry.path().segments.last().map(|last| last.ident.clone())).collect()
}

/// The variant of `Visibility` for a field.
fn visibility(field: &syn::Field) -> TokenStream {
    match &field.vis {
        Visibility::Public(_) => quote!(Public),
        Visibility::Restricted(syn::VisRestricted { path, .. }) => {
            let count = |word| path.segments.iter().filter(|segment| segment.ident == word).count();
            let (above, below) =
                (count("super"), path.segments.len() - count("super") - count("self") - count("crate"));
            match count("crate") {
                0 => quote!(Above(#above - #below)),
                _ => quote!(BelowCrate(#below - #above)),
            }
        }
        _ => quote!(Above(0)),
    }
}

pub(super) fn of_struct(item: &ItemStruct) -> syn::Result<TokenStream> {
    let (declared, bundle) = (declaration(item).expand()?, super::bundle::of_struct(item));
    Ok(quote!(#declared #bundle))
}

/// The `&Definition` of a struct.
pub(super) fn definition(item: &ItemStruct, of: &syn::Path) -> TokenStream {
    declaration(item).definition(&quote!(#of))
}

/// What a struct needs besides its impl of `DeviceType`.
pub(super) fn without_layout(item: &ItemStruct) -> TokenStream {
    let declaration = declaration(item);
    declaration.adt().into_iter().chain(declaration.derived()).collect()
}

fn declaration(item: &ItemStruct) -> Declaration<'_> {
    let variant = Variant { name: &item.ident, path: quote!(Self), fields: &item.fields, discriminant: quote!(0) };
    Declaration {
        attributes: &item.attrs,
        visibility: &item.vis,
        name: &item.ident,
        generics: &item.generics,
        is_enum: false,
        variants: vec![variant],
    }
}

pub(super) fn of_enum(item: &ItemEnum) -> syn::Result<TokenStream> {
    let repr =
        listed(&item.attrs, "repr").into_iter().find(|entry| types::primitive_named(&entry.to_string()).is_some());
    let (repr, ty) = (repr.unwrap_or_else(|| format_ident!("isize")), &item.ident);
    let can_be_cast =
        item.generics.params.is_empty() && item.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    let (mut base, mut steps, mut variants) = (quote!(0), 0i128, Vec::new());
    for syn::Variant { ident: name, fields, discriminant, .. } in &item.variants {
        if let Some((_, written)) = discriminant {
            (base, steps) = (quote!({ let written: #repr = #written; written as i128 }), 0);
        }
        let discriminant = if can_be_cast { quote!(#ty::#name as i128) } else { quote!(#base + #steps) };
        variants.push(Variant { name, path: quote!(Self::#name), fields, discriminant });
        steps += 1;
    }
    Declaration {
        attributes: &item.attrs,
        visibility: &item.vis,
        name: &item.ident,
        generics: &item.generics,
        is_enum: true,
        variants,
    }
    .expand()
}

impl Declaration<'_> {
    fn fields(&self) -> impl Iterator<Item = &syn::Field> {
        self.variants.iter().flat_map(|variant| variant.fields)
    }

    /// Its generics, for an impl that needs a size.
    fn where_sized(&self) -> Generics {
        struct Sized;
        impl VisitMut for Sized {
            fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
                bound.maybe = None;
            }
        }
        let mut generics = self.generics.clone();
        Sized.visit_generics_mut(&mut generics);
        if self.fields().any(|field| matches!(field.ty, syn::Type::Slice(_))) {
            generics.make_where_clause().predicates.push(parse_quote!(for<'any> Self: ::core::marker::Sized));
        }
        generics
    }

    fn expand(&self) -> syn::Result<TokenStream> {
        self.fields().try_for_each(|field| types::check(&field.ty))?;
        if let Some(packed) = listed(self.attributes, "repr").into_iter().find(|entry| entry == "packed") {
            return Err(syn::Error::new_spanned(packed, "a device needs each field aligned; remove `packed`"));
        }
        let (cfg, allow, adt, derived) = (conditions(self.attributes), allow_lints(), self.adt(), self.derived());
        let device_type =
            (self.generics.lifetimes().next().is_none() && !self.variants.is_empty()).then(|| self.device_type());
        // A path such as `Index::new` must not be taken for one of std's trait.
        let marker = std_traits::find(self.name).map(|_| marker::declare(self.visibility, self.name, &[]));
        Ok(quote!(#cfg #allow const _: () = { #adt #derived #device_type }; #marker))
    }

    /// `of` is the type, which may implement `Copy` without a derive.
    fn definition(&self, of: &TokenStream) -> TokenStream {
        let (is_enum, probe, text) = (self.is_enum, probe(), spelling(self.name));
        let derives = Vec::from_iter(listed(self.attributes, "derive").iter().map(ToString::to_string));
        let is_copy = quote!({ use #probe::NoOffer as _; #probe::Slot::<#of>::IS_COPY });
        let variants = self.variants.iter().map(|Variant { name, fields, discriminant, .. }| {
            let names = fields.members().map(|member| match member {
                Member::Named(name) => spelling(&name),
                Member::Unnamed(index) => index.index.to_string(),
            });
            let name = spelling(name);
            quote!(#probe::syntax::Variant { name: #name, fields: &[#(#names),*], discriminant: #discriminant })
        });
        let (visibility, clones_by_copy) = (self.fields().filter(|_| !is_enum).map(visibility), self.clones_by_copy());
        quote! {
            &#probe::syntax::Definition {
                name: #text,
                origin: #probe::syntax::Origin::User(&#probe::syntax::Marked {
                    module: ::core::module_path!(),
                    visibility: &[#(#probe::syntax::Visibility::#visibility),*],
                    clones_by_copy: #clones_by_copy,
                }),
                is_enum: #is_enum,
                variants: &[#(#variants),*],
                derives: if #is_copy { &[#(#derives,)* "Copy"] } else { &[#(#derives),*] },
            }
        }
    }

    fn adt(&self) -> TokenStream {
        let (name, probe, definition) = (self.name, probe(), self.definition(&quote!(Self)));
        let sized = self.where_sized();
        let (generics, arguments, where_clause) = sized.split_for_impl();
        let arms =
            self.variants.iter().enumerate().map(|(position, Variant { path, .. })| quote!(#path { .. } => #position));
        let constructors = self.variants.iter().map(|Variant { path, fields, .. }| match fields {
            Fields::Unnamed(_) => quote!(#probe::constructor_id(#path)),
            _ => quote!(::core::option::Option::None),
        });
        quote! {
            impl #generics #probe::Adt for #name #arguments #where_clause {
                const DEFINITION: &'static #probe::syntax::Definition = #definition;

                const HAS_DESTRUCTOR: bool = { use #probe::NoOffer as _; #probe::Slot::<Self>::IMPLEMENTS_DROP };

                fn variant(&self) -> usize {
                    match *self { #(#arms,)* }
                }

                fn constructors() -> ::std::vec::Vec<::core::option::Option<::core::any::TypeId>> {
                    ::std::vec![#(#constructors),*]
                }
            }
        }
    }

    /// The derive of `Clone` knows of a `Copy` in its own list or an earlier one.
    fn clones_by_copy(&self) -> bool {
        let first =
            |name| self.attributes.chunks(1).position(|list| listed(list, "derive").iter().any(|own| own == name));
        let is_known = first("Copy").zip(first("Clone")).is_some_and(|(copy, clone)| copy <= clone);
        is_known && self.generics.type_params().next().is_none()
    }

    /// Lowering does what a derive does by itself, so these impls have nothing to enter.
    fn derived(&self) -> TokenStream {
        let (name, probe, (generics, arguments, where_clause)) = (self.name, probe(), self.generics.split_for_impl());
        let derives = listed(self.attributes, "derive");
        let impls = derives.iter().filter(|derive| ["PartialEq", "PartialOrd", "Ord", "Default"].iter().any(|known| *derive == known)).map(|key| {
            let other = std_traits::default_parameter(key, &parse_quote!(Self));
            quote!(impl #generics #probe::Implements<#probe::key::#key, #other> for #name #arguments #where_clause {})
        });
        let guarded = derives.iter().filter(|_| self.generics.params.is_empty());
        let guards = guarded.map(|derive| hidden::guard(&parse_quote!(#name), derive, hidden::methods_of(derive)));
        quote!(#(#impls)* #(#guards)*)
    }

    fn device_type(&self) -> TokenStream {
        let (name, probe, mut generics) = (self.name, probe(), self.where_sized());
        let types: Vec<_> = self.fields().map(|field| &field.ty).collect();
        // `for<'any>` lets a bound be false without an error, so a type that cannot cross to a device still works on one.
        let bounds = generics.make_where_clause();
        bounds
            .predicates
            .extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> #ty: #probe::DeviceType) }));
        bounds.predicates.push(parse_quote!(for<'any> Self: ::core::marker::Send + ::core::marker::Sync));
        bounds.predicates.extend(
            self.generics
                .type_params()
                .map(|syn::TypeParam { ident, .. }| -> syn::WherePredicate { parse_quote!(#ident: 'static) }),
        );
        let (generics, arguments, where_clause) = generics.split_for_impl();

        let samples: Vec<_> = self
            .variants
            .iter()
            .map(|Variant { path, fields, .. }| {
                let members = fields.members();
                quote!(#path { #(#members: #probe::DeviceType::sample()),* })
            })
            .collect();
        let (first, discriminants) = (&samples[0], self.variants.iter().map(|variant| &variant.discriminant));
        let has_payloads = self.is_enum && !types.is_empty();
        let variant_samples = self.is_enum.then(|| {
            quote!(
                fn variant_samples() -> ::std::vec::Vec<Self> {
                    ::std::vec![#(#samples),*]
                }
            )
        });
        let has_zero = quote!(false #(|| (#discriminants) == 0)*);
        let layout = if self.is_enum {
            let arms = self.variants.iter().map(|Variant { path, fields, .. }| {
                let (members, parts) =
                    (fields.members(), (0..fields.len()).map(|at| format_ident!("part{at}")).collect::<Vec<_>>());
                quote!(#path { #(#members: #parts),* } => ::std::vec![#(#probe::Field::within(whole, #parts)),*])
            });
            quote!(#probe::measure_enum(&<Self as #probe::DeviceType>::variant_samples(), |whole| match whole { #(#arms,)* }))
        } else {
            let members = self.variants[0].fields.members();
            quote!(#probe::Layout::of_struct::<Self>(::std::vec![
                #(#probe::Field { offset: ::core::mem::offset_of!(Self, #members), layout: <#types as #probe::DeviceType>::layout() }),*
            ]))
        };
        let registration = self.generics.params.is_empty().then(|| {
            quote!(#probe::submit!(#probe::Registration(|registry| { use #probe::NoOffer as _; #probe::slot::<#name>().learn(registry) }));)
        });
        quote! {
            // SAFETY: every field is a `DeviceType`, at the offset that rustc reports, and a destructor is refused.
            unsafe impl #generics #probe::DeviceType for #name #arguments #where_clause {
                const SURVIVES_RACES: bool = !#has_payloads #(&& <#types as #probe::DeviceType>::SURVIVES_RACES)*;
                const ZERO_IS_VALID: bool = !#has_payloads && (#has_zero) #(&& <#types as #probe::DeviceType>::ZERO_IS_VALID)*;

                fn layout() -> #probe::Layout {
                    #layout
                }

                fn sample() -> Self {
                    #first
                }

                #variant_samples
            }
            #registration
        }
    }
}
