//! Checks that a captured wrapper does what the slice inside it does. `launch::wrapper` of `oxcl` has the other half.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::captures::Capture;
use super::uses::Demand;

/// How many references, smart pointers and wrappers around a slice are looked at. One with more is refused.
const LAYERS: usize = 4;

/// Statements that leave a difference in `doubt`.
pub(super) fn checks(capture: &Capture, doubt: &Ident) -> TokenStream {
    if capture.demands.is_empty() {
        return TokenStream::new();
    }
    let (place, allow) = (&capture.place, crate::body::allow_lints());
    let name = place.to_token_stream().to_string().replace(' ', "");
    let [layer, wrapper, lent, it] =
        ["layer", "wrapper", "lent", "it"].map(|name| Ident::new(name, Span::mixed_site()));
    let (mut decoys, mut checks) = (Vec::new(), Vec::new());
    for demand in &capture.demands {
        checks.push(match demand {
            Demand::Element => quote!(#wrapper.indexes(|#it: usize| #it).own()),
            &Demand::Range(has_start, has_end, is_closed) => {
                let (start, end) = (has_start.then(|| quote!(#it / 2)), has_end.then_some(&it));
                let limits = if is_closed { quote!(..=) } else { quote!(..) };
                quote!(#wrapper.indexes(|#it: usize| #start #limits #end).own())
            }
            Demand::Method(method, count) => {
                let (text, decoy) = (method.to_string(), quote::format_ident!("Decoy{}", decoys.len()));
                let (parameters, arguments) = (vec![quote!(_: ()); *count], vec![quote!(loop {}); *count]);
                let (receiver, call) = match (text.as_str(), count) {
                    ("len" | "is_empty", 0) => (quote!(&self), quote!(measures(#text, |#it| (*#it).#method()))),
                    _ => (quote!(&mut self), quote!(lacks(#text, |#it| { loop {} (*#it).#method(#(#arguments),*) }))),
                };
                let oxcl = crate::root::oxcl();
                let inherited = quote!(#oxcl::__private::capture::__Inherited);
                decoys.push(quote!(mod #decoy {
                    pub trait Decoy { fn #method(#receiver, #(#parameters),*) -> #inherited { #inherited } }
                    impl<T: ?::core::marker::Sized> Decoy for T {}
                }));
                quote!({ use #decoy::Decoy as _; #wrapper.#call })
            }
        });
    }
    let check = quote! {
        let #wrapper = #layer.unless_plain().unless_value().unless_innermost();
        #(#doubt.note(#name, #checks, #lent);)*
        let #layer = #layer.inward();
    };
    let checks = std::iter::repeat_n(&check, LAYERS);
    quote! {
        #allow
        {
            #(#decoys)*
            let (#layer, #lent) = (__Layer(&#place), &|| (&#place).read_as_slice_or_device_type().1);
            #(#checks)*
            #doubt.note(#name, #layer.unless_vector().unexamined(), #lent);
        }
    }
}
