//! `#[device]`: the item as it was written, and beside it what lets a kernel use it.

mod adt;
pub(crate) mod function;
mod hidden;
pub(crate) mod marker;
pub(crate) mod std_traits;
mod traits;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{Item, ItemImpl};

use marker::Answer;

pub(crate) fn expand(options: TokenStream, written: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<Item>(written.clone()) {
        Ok(item) => item,
        Err(error) => return beside(written, error.into_compile_error()),
    };
    if let (Item::Impl(ItemImpl { trait_: Some((path, _)), .. }), true) = (&item, options.is_empty()) {
        return marker::ask(path, &written);
    }
    let options = match crate::cfg::configure("device", options, &written, |it| it.visit_item_mut(&mut item)) {
        Ok(options) => options,
        Err(both) => return both,
    };
    let mut errors = Errors::default();
    let for_slices = matches!(item, Item::Trait(_)) && options.to_string() == "slices";
    let answer = marker::answer(&options);
    if !options.is_empty() && !for_slices && answer.is_none() {
        errors.add(syn::Error::new_spanned(
            options,
            "the only option of `#[device]` is `slices`, on a trait; `fast_math` and `group_size` go on `#[kernel]`",
        ));
    }
    let expansion = match &item {
        Item::Fn(function) => beside(written, function::free(function, &mut errors)),
        Item::Struct(item) => beside(written, errors.or_empty(adt::of_struct(item))),
        Item::Enum(item) => beside(written, errors.or_empty(adt::of_enum(item))),
        Item::Trait(item) => {
            beside(inside(written, traits::declaration(item, for_slices, &mut errors)), traits::marker(item))
        }
        Item::Impl(item) => match (&item.trait_, answer) {
            (None, _) => beside(written, traits::inherent(item, &mut errors)),
            (Some((path, _)), Some(Answer::Marked(name, methods))) => {
                let guard = hidden::guard_impl(item, &name, methods);
                beside(inside(written, traits::implementation(item, path, &mut errors)), guard)
            }
            (Some((path, _)), Some(Answer::Unmarked)) => {
                beside(written, std_traits::implementation(item, path, &mut errors))
            }
            (Some(_), None) => written,
        },
        // Any constant can be used as it is.
        Item::Const(_) | Item::Type(_) | Item::Static(_) => written,
        _ => {
            errors.add(syn::Error::new_spanned(&item, "`#[device]` goes on a function, struct, enum, trait or impl"));
            written
        }
    };
    let errors = errors.0.map(syn::Error::into_compile_error);
    quote!(#expansion #errors)
}

/// Every error in an item, so that they are reported together.
#[derive(Default)]
pub(crate) struct Errors(Option<syn::Error>);

impl Errors {
    fn add(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(errors) => errors.combine(error),
            None => self.0 = Some(error),
        }
    }

    fn or_empty(&mut self, result: syn::Result<TokenStream>) -> TokenStream {
        result.map_err(|error| self.add(error)).unwrap_or_default()
    }
}

fn beside(written: TokenStream, more: TokenStream) -> TokenStream {
    quote!(#written #more)
}

/// Adds members to a trait or impl. Its own tokens are never rebuilt, which would lose the grouping of a `$e:expr`.
fn inside(written: TokenStream, members: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = written.into_iter().collect();
    if let Some(TokenTree::Group(body)) = tokens.last_mut() {
        let stream = match body.delimiter() {
            proc_macro2::Delimiter::None => inside(body.stream(), members),
            _ => beside(body.stream(), members),
        };
        let span = body.span();
        *body = proc_macro2::Group::new(body.delimiter(), stream);
        body.set_span(span);
    }
    tokens.into_iter().collect()
}

/// The path of what probes are made of.
fn probe() -> TokenStream {
    let oxcl = crate::root::oxcl();
    quote!(#oxcl::__private::probe)
}
