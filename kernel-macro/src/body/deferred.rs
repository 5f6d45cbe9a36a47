//! Calls in a marked module, where a callee without a twin is an error only if a kernel reaches it.
//!
//! The probe first finds out whether there is a twin, and then calls either that or the real method. Whichever it does
//! not need it calls on a stand-in. `probe::Search` has the other half.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{AngleBracketedGenericArguments, GenericArgument, Type};

use super::call::twin_name;
use super::scope::spelling;
use super::{Walked, Walker, types};
use crate::device::hidden::is_method_of_references;

/// The method call whose probe is wanted.
pub(super) struct MethodProbe<'a> {
    pub method: &'a Ident,
    pub turbofish: Option<&'a AngleBracketedGenericArguments>,
    /// A reference to what the twin is looked up on, and the slot of the receiver's type.
    pub receiver: (TokenStream, &'a TokenStream),
    pub arguments: Vec<TokenStream>,
    /// Whether an argument is written as a closure, which learns its types only from the twin itself.
    pub has_closure: bool,
}

/// Whether a generic argument cannot be a constant, so that a stand-in can declare it.
fn is_type(argument: &GenericArgument) -> bool {
    let GenericArgument::Type(ty) = argument else { return false };
    !matches!(types::ungrouped(ty), Type::Path(name) if name.path.get_ident().is_some())
        || types::primitive(ty).is_some()
}

impl Walker {
    /// An expression for the twin's result.
    pub(super) fn method_twin(&mut self, call: MethodProbe<'_>) -> TokenStream {
        let MethodProbe { method, turbofish, receiver: (receiver, own), arguments, has_closure } = call;
        let (twin, generics) = (twin_name(method), turbofish.map_or(0, |list| list.args.len()));
        // `take` is a method of references, and also borrows an `Option` mutably, so no try suits it.
        if self.module.is_none()
            || has_closure
            || method == "take"
            || !turbofish.iter().flat_map(|list| &list.args).all(is_type)
        {
            return quote!((*#receiver).#twin #turbofish(#(#arguments),*));
        }
        let stand_ins = self.stand_ins(method, generics, arguments.len());
        let named = |name: String| Ident::new(&name, Span::mixed_site());
        let [search, result, taken] = ["__search", "__result", "__receiver"].map(|name| named(name.to_owned()));
        let slots: Vec<_> = (0..arguments.len()).map(|position| named(format!("__passed{position}"))).collect();
        let passed = quote!(#turbofish(#(#slots.get()),*));
        let mutably = (!is_method_of_references(method)).then(
            || quote!(let #search = #search.after({ use #stand_ins::Last as _; #search.borrowed().#twin #passed });),
        );
        // These take `self`, so `a.min(b)` compares two references.
        let is_of_ord = !slots.is_empty() && ["min", "max", "clamp"].iter().any(|name| method == name);
        let peeled = if is_of_ord { quote!(peeled_to_ord) } else { quote!(peeled) };
        let tries = quote! {
            #mutably
            let #search = #search.after({ use #stand_ins::Any as _; (*#search.borrowed()).#twin #passed });
        };
        quote!(({
            let (#taken, #result) = (#receiver, __probe::slot());
            #(let #slots = __probe::slot();)*
            let #search = __probe::slot_of(#taken).search::<#stand_ins::StandIn<()>, _>(#result).#peeled().#peeled().#peeled();
            #tries
            let #search = #search.deeper();
            #tries
            #result.is((*#search.real(#own)).#method #passed);
            #result.agrees((*#search.twin(#taken, #own)).#twin #turbofish(#(#slots.is(#arguments)),*))
        }))
    }

    /// The name of the module that has the stand-ins for calls of this form.
    fn stand_ins(&mut self, method: &Ident, generics: usize, arguments: usize) -> Ident {
        let (name, twin, oxcl) = (spelling(method), twin_name(method), crate::root::oxcl());
        let module = format_ident!("__stand_ins_{name}_{generics}_{arguments}");
        let generics = Vec::from_iter((0..generics).map(|at| format_ident!("G{at}")));
        let parameters = TokenStream::from_iter(std::iter::repeat_n(quote!(_: impl Sized,), arguments));
        self.stand_ins.entry(module.to_string()).or_insert_with(|| quote! {
            mod #module {
                use #oxcl::__private::probe::{Absent, Missing, StandsIn};
                pub struct StandIn<T: ?Sized, R = ()>(::core::marker::PhantomData<R>, ::core::marker::PhantomData<T>);
                impl StandsIn for StandIn<()> {
                    const NAME: &'static str = #name;
                    type For<T: ?Sized, R> = StandIn<T, R>;
                }
                impl<T: ?Sized, R> StandIn<T, R> {
                    pub fn #method<#(#generics: ?Sized),*>(self, #parameters) -> R { loop {} }
                    pub fn #twin<'a, #(#generics: ?Sized),*>(self, #parameters) -> Absent<'a, R, StandIn<()>, T> { loop {} }
                }
                pub trait Last { fn #twin<#(#generics: ?Sized),*>(&self, #parameters) -> Missing { loop {} } }
                impl<T: ?Sized> Last for &mut T {}
                pub trait Any { fn #twin<#(#generics: ?Sized),*>(&mut self, #parameters) -> Missing { loop {} } }
                impl<T: ?Sized> Any for T {}
            }
        });
        module
    }

    /// Refuses a path that a marked module knows to have no twin. The probe could not name the twin to ask.
    pub(super) fn refuse_unavailable(&mut self, path: &syn::Path) -> Option<Walked> {
        let refusal = self.module.as_ref()?.refusal_for(path)?;
        Some(self.error(path, refusal))
    }
}
