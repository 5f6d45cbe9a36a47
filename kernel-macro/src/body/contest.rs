//! Calls of a method that may be one of num-traits. `probe::contest` has the other half.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Walker;
use super::call::{name_key, twin_name};
use super::deferred::MethodProbe;
use super::scope::spelling;

impl Walker {
    /// As [`Walker::method_twin`], where a twin of num-traits may be the one.
    pub(super) fn contested_twin(&mut self, call: MethodProbe<'_>) -> TokenStream {
        let name = spelling(call.method);
        if self.in_library || call.has_closure || call.turbofish.is_some() || !self.bounds.may_give(&name) {
            return self.method_twin(call);
        }
        let MethodProbe { method, receiver: (receiver, own), arguments, .. } = &call;
        let (twin, key, kinds) = (twin_name(method), name_key(&name), self.bounds.kinds());
        let tries = self.tries(method, arguments.len());
        let at = Span::mixed_site().located_at(method.span());
        let named = |name: &str| Ident::new(name, at);
        let [contest, result] = ["__contest", "__outcome"].map(named);
        let slots = Vec::from_iter((0..arguments.len()).map(|position| named(&format!("__contested{position}"))));
        let attempt = |fallback, place| {
            quote!(let #contest = #contest.after({
                use #tries::#fallback as _;
                (*#contest.#place::<#tries::StandIn>()).#twin(#(#slots.get()),*)
            });)
        };
        let (outer, inner) = (attempt(quote!(Outer), quote!(outer)), attempt(quote!(Inner), quote!(inner)));
        let winner = quote_spanned!(at=> #contest.ranked().holder(#result));
        // The receiver's own calls must not see the fallbacks.
        let holder = quote!(({
            let #contest = __probe::contest::contest::<#key, #kinds, _, _>(#receiver);
            let #contest = { use __probe::contest::fallbacks::*; #contest.referent().referent().referent().classified().entered() };
            { use __probe::contest::fallbacks::*; #outer #inner #winner }
        }));
        let arguments = slots.iter().zip(arguments).map(|(slot, argument)| quote!(#slot.is(#argument))).collect();
        let twin = self.method_twin(MethodProbe { receiver: (holder, own), arguments, ..call });
        quote!(({ let #result = __probe::slot(); #(let #slots = __probe::slot();)* #result.agrees(#twin) }))
    }

    /// The name of the module that has what a try finds if there is no rival. Each fallback takes `&mut self`, and so
    /// comes after the other methods of its type.
    fn tries(&mut self, method: &Ident, arguments: usize) -> Ident {
        let (twin, oxcl) = (twin_name(method), crate::root::oxcl());
        let module = format_ident!("__tries_{}_{arguments}", spelling(method));
        let parameters = TokenStream::from_iter(std::iter::repeat_n(quote!(_: impl Sized,), arguments));
        self.stand_ins.entry(module.to_string()).or_insert_with(|| {
            quote! {
                mod #module {
                    use #oxcl::__private::probe::Missing;
                    pub struct StandIn;
                    impl StandIn { pub fn #twin(self, #parameters) -> Missing { loop {} } }
                    pub trait Outer { fn #twin(&mut self, #parameters) -> Missing { loop {} } }
                    impl<T: ?Sized> Outer for &T {}
                    impl<T: ?Sized> Outer for &mut T {}
                    pub trait Inner { fn #twin(&mut self, #parameters) -> Missing { loop {} } }
                    impl<T: ?Sized> Inner for T {}
                }
            }
        });
        module
    }
}
