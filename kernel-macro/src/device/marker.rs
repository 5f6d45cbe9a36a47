//! Asks rustc whether a path names a marked trait, which a macro cannot see.
//!
//! A marked trait has a macro of its own name, so an import of the path brings that too. Where it brings none, the one
//! that a block further out has imported under the same alias answers.

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Path, Visibility};

use super::probe;
use crate::body::spelling;

/// What the path of a trait turned out to name.
pub(super) enum Answer {
    /// The trait's declared name, and those of its methods that have no generics.
    Marked(Ident, Vec<Ident>),
    Unmarked,
}

/// The macro beside a marked item.
pub(super) fn declare(visibility: &Visibility, name: &Ident, methods: &[Ident]) -> TokenStream {
    // An exported macro lives in the crate's root, where its name must be unique.
    static DECLARED: AtomicUsize = AtomicUsize::new(0);
    let own = format_ident!("__oxcl_{}_{}", spelling(name), DECLARED.fetch_add(1, Ordering::Relaxed));
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let (allow, mut alias) = (crate::body::allow_lints(), name.clone());
    alias.set_span(own.span().located_at(name.span()));
    quote! {
        #[doc(hidden)] #allow #export
        macro_rules! #own {
            (impl [$($device:tt)*] $($item:tt)*) => { #[$($device)*(__marked(#name #(#methods)*))] $($item)* };
            ({ $($marked:tt)* } { $($unmarked:tt)* }) => { $($marked)* };
        }
        #[doc(hidden)] #allow
        #visibility use #own as #alias;
    }
}

/// A path as an import takes it.
fn importable(path: &Path) -> TokenStream {
    let (leading, names) = (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
    quote!(#leading #(#names)::*)
}

/// A block that invokes the macro of `path` with these tokens.
fn invoke(path: &Path, input: &TokenStream, end: Option<syn::Token![;]>) -> TokenStream {
    let (probe, path) = (probe(), importable(path));
    quote!({
        #[allow(unused_imports)]
        use #probe::unmarked_trait as __Trait;
        {
            #[allow(unused_imports)]
            use #path as __Trait;
            // In the import's own block, the import would wait to see whether the macro declares its path.
            { __Trait!(#input) #end }
        }
    })
}

/// Has `#[device]` run once more on an impl of `path`, with the answer as its option.
pub(super) fn ask(path: &Path, written: &TokenStream) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let block = invoke(path, &quote!(impl [#oxcl::device] #written), Some(Default::default()));
    quote!(const _: () = #block;)
}

/// The answer among the options, if it is there.
pub(super) fn answer(options: &TokenStream) -> Option<Answer> {
    let [TokenTree::Ident(verdict), TokenTree::Group(names)] = &Vec::from_iter(options.clone())[..] else {
        return None;
    };
    let all = |input: syn::parse::ParseStream<'_>| {
        std::iter::from_fn(|| (!input.is_empty()).then(|| Ident::parse_any(input))).collect::<syn::Result<Vec<_>>>()
    };
    match (verdict.to_string().as_str(), &all.parse2(names.stream()).ok()?[..]) {
        ("__marked", [name, methods @ ..]) => Some(Answer::Marked(name.clone(), methods.to_vec())),
        ("__unmarked", []) => Some(Answer::Unmarked),
        _ => None,
    }
}

/// An expression that is `marked` if `path` names a marked item, and `of_std` if it names the trait of std that it is
/// spelled as.
pub(crate) fn choose(path: &Path, marked: &TokenStream, of_std: &TokenStream) -> TokenStream {
    let proof = is_of_std(path);
    invoke(path, &quote!({ #marked } { { #proof #of_std } }), None)
}

/// A block that compiles only if `path` names the trait of std that it is spelled as.
pub(super) fn is_of_std(path: &Path) -> TokenStream {
    let Some(name) = path.segments.last().map(|last| &last.ident) else { return TokenStream::new() };
    let (probe, path, alias) =
        (probe(), importable(path), Ident::new("a_device_needs_this_trait_to_be_marked", name.span()));
    quote!({ use #path as #alias; { use #probe::same::#name::*; use #alias as _; } })
}
