//! The path by which generated code reaches oxcl.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// `::oxcl`, under whatever name the user's manifest gives it.
pub(crate) fn oxcl() -> TokenStream {
    let name = match crate_name("oxcl") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "oxcl".to_owned(),
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name)
}
