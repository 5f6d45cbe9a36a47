//! Calls of the methods of num-traits, whose twins are not in a probe's scope: see `twins/num_traits.rs` in `oxcl`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::{self, Visit};
use syn::{ExprPath, Generics, Signature};

use super::Owner;
use crate::device::marker;

const TRAITS: [&str; 17] = [
    "Zero",
    "One",
    "Bounded",
    "Signed",
    "NumCast",
    "ToPrimitive",
    "FromPrimitive",
    "Float",
    "PrimInt",
    "Saturating",
    "CheckedAdd",
    "CheckedSub",
    "CheckedMul",
    "CheckedDiv",
    "WrappingAdd",
    "WrappingSub",
    "WrappingMul",
];

/// What a function's generics say. It is all empty without the feature.
#[derive(Clone, Default)]
pub(super) struct Bounds {
    parameters: Vec<Ident>,
    /// The last name of each bound, which is thus a trait's.
    traits: Vec<Ident>,
    is_generic: bool,
}

impl Visit<'_> for Bounds {
    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.parameters.push(parameter.ident.clone());
        visit::visit_type_param(self, parameter);
    }

    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        self.traits.extend(bound.path.segments.last().map(|last| last.ident.clone()));
    }
}

impl ToTokens for Bounds {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { parameters, traits, is_generic } = self;
        tokens.extend(quote!([#(#parameters)*] [#(#traits)*] #is_generic));
    }
}

impl Parse for Bounds {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let names = || {
            let list;
            syn::bracketed!(list in input);
            crate::expansion::names(&list)
        };
        Ok(Self { parameters: names()?, traits: names()?, is_generic: input.parse::<syn::LitBool>()?.value })
    }
}

impl Bounds {
    pub fn of(signature: &Signature, owner: Owner<'_>) -> Self {
        let mut bounds = Self::default();
        if cfg!(feature = "num-traits") {
            owner.generics.into_iter().for_each(|generics: &Generics| bounds.visit_generics(generics));
            bounds.visit_signature(signature);
            bounds.parameters.extend(owner.is_on_parameter.then(|| format_ident!("Self")));
            bounds.is_generic = owner.is_associated || !bounds.parameters.is_empty() || !bounds.traits.is_empty();
        }
        bounds
    }

    /// A reference to what the twin of the method `key` is looked up on, from one to the receiver.
    pub fn holder(&self, key: u64, receiver: TokenStream) -> TokenStream {
        if self.is_generic { quote!(__probe::bounded::<#key, _, _>(#receiver).holder()) } else { receiver }
    }

    /// The path of an associated function's twin, if it may be one of num-traits. `beside` is the usual one.
    pub fn twin(&self, path: &ExprPath, beside: &ExprPath) -> Option<TokenStream> {
        let mut segments = path.path.segments.iter().rev();
        let (function, owner, module) = (segments.next()?, segments.next()?, segments.next());
        let (name, twin) = (&owner.ident, beside.path.segments.last()?);
        if path.qself.is_none() && module.is_none() && self.parameters.contains(name) {
            return Some(match function.ident == "from" && function.arguments.is_none() {
                true => {
                    quote!({ use __probe::by_bound::PlainConversion as _; __probe::by_bound::Converting::<#name>::convert })
                }
                false => quote!({ use __probe::by_bound::*; #beside }),
            });
        }
        // A name such as `Float` is often a type's, and no syntax suits both. rustc then checks that the trait is this one.
        let is_trait = match &path.qself {
            Some(qself) => qself.position + 1 == path.path.segments.len(),
            None => {
                let is_usual = [("Zero", "zero"), ("One", "one"), ("NumCast", "from")]
                    .iter()
                    .any(|(of, own)| name == of && function.ident == own);
                is_usual || self.traits.contains(name) || module.is_some_and(|module| module.ident == "num_traits")
            }
        };
        if !(cfg!(feature = "num-traits") && is_trait && TRAITS.iter().any(|known| name == known)) {
            return None;
        }
        let twins = format_ident!("Num{name}Twins", span = name.span());
        let foreign = match &path.qself {
            Some(syn::QSelf { ty, .. }) => quote!(<#ty as __probe::by_bound::#twins>::#twin),
            None => quote!(__probe::by_bound::#twins::#twin),
        };
        let mut owner = path.path.clone();
        owner.segments.pop();
        Some(marker::choose(&owner, &quote!(#beside), &foreign))
    }
}
