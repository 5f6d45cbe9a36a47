//! The slots of one probe.
//!
//! rustc revisits every type that it has yet to infer at each expression, so declaring all slots at the start takes time
//! in the square of a body's size. Beyond the first few they come in racks, whose type is one unknown until it is opened.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Index;

/// How many slots are variables of their own.
const LOOSE: usize = 64;
/// How many a `probe::Rack` has.
const RACK: usize = 16;

#[derive(Default)]
pub(super) struct Slots {
    count: usize,
}

impl Slots {
    /// A new slot, and the statement that must come before any use of it.
    pub fn add(&mut self) -> (TokenStream, Option<TokenStream>) {
        let number = self.count;
        self.count += 1;
        let Some(racked) = number.checked_sub(LOOSE) else {
            let slot = loose(number);
            return (quote!(#slot), None);
        };
        let (rack, place) = (rack(racked / RACK), Index::from(racked % RACK));
        (quote!(#rack.#place), Some(opening(&rack)))
    }

    /// The statements that go before the probe.
    pub fn declarations(&self) -> TokenStream {
        let racked = self.count.saturating_sub(LOOSE);
        let (slots, racks) = ((0..self.count.min(LOOSE)).map(loose), (0..racked.div_ceil(RACK)).map(rack));
        let spare = (racked..racked.next_multiple_of(RACK)).map(|spare| {
            let (rack, place) = (rack(spare / RACK), Index::from(spare % RACK));
            let opening = opening(&rack);
            quote!(#opening let _: __probe::Slot<()> = #rack.#place;)
        });
        quote!(#(let #slots = __probe::slot();)* #(let #racks = __probe::rack();)* #(#spare)*)
    }
}

fn loose(number: usize) -> Ident {
    format_ident!("__slot{number}", span = Span::mixed_site())
}

fn rack(number: usize) -> Ident {
    format_ident!("__rack{number}", span = Span::mixed_site())
}

/// Tells rustc that a rack is a tuple of slots. A closure must not capture it whole, since a slot may hold its type.
fn opening(rack: &Ident) -> TokenStream {
    let slots = std::iter::repeat_n(quote!(__probe::Slot<_>), RACK);
    quote!(let _: (#(#slots),*) = #rack;)
}
