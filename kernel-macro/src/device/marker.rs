//! Asks rustc whether a path names a marked trait, which a macro cannot see.
//!
//! A marked trait has a macro of its own name, so an import of the path brings that too. Where it brings none, the one
//! that a block further out has imported under the same alias answers.

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Path, Visibility};

use super::probe;
use crate::body::spelling;
use crate::outline::{Standing, standing};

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
            (impl [$($device:tt)*] [$($own:tt)*] $($item:tt)*) => { #[$($device)*($($own)* __marked(#name #(#methods)*))] $($item)* };
            ({ $($marked:tt)* } { $($unmarked:tt)* }) => { $($marked)* };
        }
        #[doc(hidden)] #allow
        #visibility use #own as #alias;
    }
}

/// A path as an import takes it.
fn importable(path: &Path) -> TokenStream {
    let (leading, names) = (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
    // To an import, a marked item is ambiguous with any other of its name in scope.
    let is_own =
        leading.is_none() && path.segments.len() == 1 && standing(&path.segments[0].ident) == Standing::InModule;
    let module = is_own.then(|| quote!(self::));
    quote!(#module #leading #(#names)::*)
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

/// Has `#[device]` run once more on an impl of `path`, with the answer after its options.
pub(super) fn ask(path: &Path, options: &TokenStream, written: &TokenStream) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let block = invoke(path, &quote!(impl [#oxcl::device] [#options] #written), Some(Default::default()));
    quote!(const _: () = #block;)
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
