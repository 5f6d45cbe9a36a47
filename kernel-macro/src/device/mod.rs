//! `#[device]`: the item as it was written, and beside it what lets a kernel use it.

mod adt;
pub(crate) mod bundle;
pub(crate) mod function;
pub(crate) mod hidden;
pub(crate) mod marker;
pub(crate) mod module;
mod options;
pub(crate) mod std_traits;
mod traits;
mod twins;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::Item;
use syn::visit_mut::VisitMut;

use marker::Answer;
use module::Module;
use options::{Choice, Options};

pub(crate) fn is_mark(attribute: &syn::Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "device")
}

pub(crate) fn expand(options: TokenStream, written: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<Item>(written.clone()) {
        Ok(item) => item,
        Err(error) => return beside(written, error.into_compile_error()),
    };
    // Each item of a module is configured by itself, and a macro's rules are only tokens.
    let visit = |it: &mut dyn VisitMut| {
        if !matches!(item, Item::Mod(_) | Item::Macro(_)) {
            it.visit_item_mut(&mut item);
        }
    };
    let own = match crate::cfg::configure("device", options.clone(), &written, visit) {
        Ok(own) => own,
        Err(both) => return both,
    };
    let mut context = Context::default();
    let Options { choice, answer, module } =
        Options::parse(own).map_err(|error| context.add(error)).unwrap_or_default();
    context.module = module;
    let expansion = match (&item, choice) {
        (_, Choice::Skip) => written,
        (Item::Fn(function), Choice::Plain) => beside(written, function::free(function, &mut context)),
        (Item::Fn(function), Choice::TwinOf(real)) => twins::of_function(function, &real, &mut context),
        (Item::Struct(item), Choice::Plain) => beside(written, context.or_empty(adt::of_struct(item))),
        (Item::Struct(item), Choice::TwinOf(real)) => context.or_empty(twins::of_struct(item, &real)),
        (Item::Enum(item), Choice::Plain) => beside(written, context.or_empty(adt::of_enum(item))),
        (Item::Trait(item), choice @ (Choice::Plain | Choice::Slices)) => {
            let twins = traits::declaration(item, matches!(choice, Choice::Slices), &mut context);
            beside(inside(written, twins), traits::marker(item))
        }
        (Item::Impl(item), Choice::Twin) => twins::of_impl(item, &mut context),
        (Item::Impl(item), Choice::Plain) => match (&item.trait_, answer) {
            (None, _) => beside(written, traits::inherent(item, &mut context)),
            (Some((path, _)), None) if context.errors.is_none() => marker::ask(path, &options, &written),
            (Some(_), None) => written,
            (Some((path, _)), Some(Answer::Marked(name, methods))) => {
                let guard = hidden::guard_impl(item, &name, methods);
                beside(inside(written, traits::implementation(item, path, &mut context)), guard)
            }
            (Some((path, _)), Some(Answer::Unmarked)) => {
                let entry = std_traits::implementation(item, path, &mut context);
                if context.module.is_some() && context.errors.is_some() { written } else { beside(written, entry) }
            }
        },
        (Item::Macro(syn::ItemMacro { ident: Some(_), .. }), Choice::Plain) => crate::expansion::rules::mark(written),
        (Item::Mod(_), Choice::Plain) => module::mark(&written).unwrap_or_else(|error| {
            context.add(error);
            written
        }),
        // Any constant can be used as it is.
        (Item::Const(_) | Item::Type(_) | Item::Static(_), Choice::Plain) => written,
        (_, choice) => {
            context.add(syn::Error::new_spanned(&item, choice.belongs()));
            written
        }
    };
    // In a marked module, an item with an error is left without a twin, so that a kernel which reaches it is refused.
    let errors = context.errors.filter(|_| context.module.is_none()).map(syn::Error::into_compile_error);
    quote!(#expansion #errors)
}

/// What the parts of one item share.
#[derive(Default)]
pub(crate) struct Context {
    /// The marked module, if that is all that marks the item.
    module: Option<Module>,
    /// Every error in it, so that they are reported together.
    errors: Option<syn::Error>,
}

impl Context {
    fn add(&mut self, error: syn::Error) {
        match &mut self.errors {
            Some(errors) => errors.combine(error),
            None => self.errors = Some(error),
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
