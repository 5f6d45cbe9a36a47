//! `#[device] mod`: marks each item, in a way that leaves its errors until a kernel reaches it.

mod files;
mod source;
mod survey;

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Item};

use super::is_mark;
use crate::body::is_free_function;
use crate::expansion::{self, Hygiene, Job, Resumed};
use crate::kernel::definition::Parenthesise;
use crate::outline::Standing;
use source::{Entry, Source};

/// What the items of a marked module know of it.
#[derive(Clone, Default)]
pub(crate) struct Module {
    /// What it imports from std.
    of_std: BTreeSet<String>,
    /// Those of them whose associated functions have no twins.
    of_host: BTreeSet<String>,
    /// Functions that share their name with a module, and so have no room for a companion.
    crowded: BTreeSet<String>,
    /// Traits that it implements for slices, or asks of types that may have no size.
    for_slices: BTreeSet<String>,
    /// Traits that it uses as `dyn`. Their twins need a size.
    as_objects: BTreeSet<String>,
    macros: BTreeSet<String>,
    /// Types with a destructor, which no device runs.
    dropped: BTreeSet<String>,
    /// The functions and traits beside the item.
    beside: BTreeSet<String>,
}

impl Module {
    fn lists(&mut self) -> [&mut BTreeSet<String>; 8] {
        [
            &mut self.of_std,
            &mut self.of_host,
            &mut self.crowded,
            &mut self.for_slices,
            &mut self.as_objects,
            &mut self.macros,
            &mut self.dropped,
            &mut self.beside,
        ]
    }

    /// The module among the options of `#[device]`.
    pub fn among(options: &TokenStream) -> Option<Self> {
        let mut tokens = options.clone().into_iter().skip_while(|token| token.to_string() != "__module").skip(1);
        let TokenTree::Group(lists) = tokens.next()? else { return None };
        let (text, mut module) = (syn::parse2::<syn::LitStr>(lists.stream()).ok()?.value(), Self::default());
        for (list, names) in module.lists().into_iter().zip(text.split(';')) {
            list.extend(names.split_whitespace().map(str::to_owned));
        }
        Some(module)
    }

    pub fn standing(&self, name: &Ident) -> Standing {
        if self.beside.contains(&name.to_string()) { Standing::InModule } else { Standing::Unknown }
    }

    pub fn is_of_std(&self, path: &syn::Path) -> bool {
        let first = path.segments.first().map(|first| first.ident.to_string()).unwrap_or_default();
        survey::is_std(&first) || self.of_std.contains(&first)
    }

    /// Why a device cannot use what this path names, where the probe could not find that out and still compile.
    pub fn refusal_for(&self, path: &syn::Path) -> Option<String> {
        let names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
        let (first, last, whole) = (names.first()?, names.last()?, names.join("::"));
        if is_free_function(&syn::parse_quote!(#path)) {
            let advice = || format!("`{last}` is also the name of a module, so it cannot be marked; rename one");
            return self.crowded.contains(last).then(advice);
        }
        let is_of_host = self.of_host.contains(first) || survey::is_of_host(&names) || last == "from_str_radix";
        (is_of_host && last.starts_with(char::is_lowercase)).then(|| format!("a device does not have `{whole}`"))
    }

    /// What the items of an inner module inherit. They see its imports only through a glob.
    fn inside(&self, entries: &[Entry]) -> Self {
        let mut inner = Self { beside: BTreeSet::new(), ..self.clone() };
        let is_glob = |entry: &Entry| matches!(entry.item, Item::Use(_)) && entry.written.to_string().contains('*');
        if !entries.iter().any(is_glob) {
            (inner.of_std, inner.of_host) = Default::default();
        }
        inner
    }

    fn mark_all(&self, entries: &[Entry]) -> TokenStream {
        let names =
            entries.iter().filter(|entry| !is_conditional(entry.attributes())).filter_map(|entry| match &entry.item {
                Item::Fn(function) => Some(function.sig.ident.to_string()),
                Item::Trait(declared) => Some(declared.ident.to_string()),
                _ => None,
            });
        let mut module = self.clone();
        module.beside.extend(names);
        survey::note_imports(entries, &mut module);
        entries.iter().map(|entry| module.mark_one(entry)).collect()
    }

    fn mark_one(&self, entry: &Entry) -> TokenStream {
        let (oxcl, Entry { item, written, .. }) = (crate::root::oxcl(), entry);
        match item {
            Item::Mod(_) if is_left_alone(entry.attributes()) && !entry.attributes().iter().any(is_mark) => {
                unmarked(entry)
            }
            _ if is_left_alone(entry.attributes()) => written.clone().into_iter().map(with_full_path).collect(),
            Item::Mod(_) => entry.with_contents(|entries| self.inside(entries).mark_all(entries)),
            Item::Fn(function) if self.crowded.contains(&function.sig.ident.to_string()) => written.clone(),
            Item::Trait(declared)
                if self.for_slices.difference(&self.as_objects).any(|name| declared.ident == name) =>
            {
                quote!(#[#oxcl::device(slices #self)] #written)
            }
            Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. })
                if self.dropped.contains(&ident.to_string()) =>
            {
                written.clone()
            }
            Item::Impl(member) if survey::is_for_objects(member, &self.as_objects) => written.clone(),
            Item::Fn(_) | Item::Struct(_) | Item::Enum(_) | Item::Trait(_) | Item::Impl(_) => {
                quote!(#[#oxcl::device(#self)] #written)
            }
            Item::Macro(syn::ItemMacro { ident: Some(_), .. }) => expansion::rules::mark(written.clone()),
            Item::Macro(syn::ItemMacro { attrs, mac, .. })
                if mac.path.segments.last().is_some_and(|last| self.macros.contains(&last.ident.to_string())) =>
            {
                let job = Job { kind: "items", context: self.to_token_stream(), parameters: Vec::new() };
                let request = expansion::request(
                    &mac.path,
                    &job.state(&Hygiene::default(), &quote!({})),
                    [(0, &mac.tokens)].into_iter(),
                );
                quote!(#(#attrs)* #request)
            }
            // Their fragments stand outside any brackets, so they have lost their grouping.
            Item::Const(_) | Item::Static(_) => {
                let mut item = item.clone();
                Parenthesise.visit_item_mut(&mut item);
                item.into_token_stream()
            }
            _ => written.clone(),
        }
    }
}

impl ToTokens for Module {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let text = self.clone().lists().map(|list| Vec::from_iter(list.iter().map(String::as_str)).join(" ")).join(";");
        tokens.extend(quote!(__module(#text)));
    }
}

/// An item as it is, but for the files of its modules, which rustc would look for in another place.
fn unmarked(entry: &Entry) -> TokenStream {
    entry.with_contents(|entries| entries.iter().map(unmarked).collect())
}

/// Lets an item have a mark of its own, such as `#[device(skip)]`, in a module that does not import `device`.
fn with_full_path(token: TokenTree) -> TokenStream {
    match &token {
        TokenTree::Group(list)
            if list.delimiter() == Delimiter::Bracket
                && syn::parse2::<syn::Meta>(list.stream()).is_ok_and(|mark| mark.path().is_ident("device")) =>
        {
            let (oxcl, mark) = (crate::root::oxcl(), list.stream());
            quote!([#oxcl::#mark])
        }
        _ => token.into(),
    }
}

fn is_conditional(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| crate::cfg::condition(&attribute.meta).is_some())
}

/// Whether an item has a mark of its own, or is only a test's.
fn is_left_alone(attributes: &[Attribute]) -> bool {
    let is_named =
        |attribute: &Attribute, name: &str| attribute.path().segments.last().is_some_and(|last| last.ident == name);
    attributes.iter().any(|attribute| {
        let is_for_tests =
            crate::cfg::condition(&attribute.meta).is_some_and(|condition| condition.to_string() == "test");
        is_mark(attribute) || is_named(attribute, "kernel") || is_named(attribute, "test") || is_for_tests
    })
}

pub(super) fn mark(written: &TokenStream) -> syn::Result<TokenStream> {
    let entries = Source::default().entries(written.clone())?;
    let mut module = Module::default();
    survey::survey(&entries, &mut module);
    Ok(entries.iter().map(|entry| entry.with_contents(|entries| module.mark_all(entries))).collect())
}

/// Marks the items that one of the module's macros has expanded to.
pub(crate) fn resume(job: Resumed) -> syn::Result<TokenStream> {
    let unmatched = || syn::Error::new(job.kind.span(), "no rule of a macro in this module matches its call");
    let (_, items) = job.answers.get(&0).ok_or_else(unmatched)?;
    let (entries, mut module) =
        (Source::default().entries(items.stream())?, Module::among(&job.context.stream()).unwrap_or_default());
    survey::survey(&entries, &mut module);
    Ok(module.mark_all(&entries))
}
