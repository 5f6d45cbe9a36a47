//! Paths, and the calls and literals that start with one.
//!
//! A macro cannot resolve a path, so it goes by Rust's naming: functions and modules start in lower case, and types,
//! variants and constants do not. The probe confirms each guess, so a wrong one is an error and never a wrong result.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprPath};

use super::expr::{library_struct, member_name, ungrouped};
use super::scope::spelling;
use super::types::{self, Known};
use super::{Walked, Walker, book};
use crate::device::std_traits;

/// The name of a method's twin. rustc prints it when there is none, so it says what is wrong.
pub(crate) fn twin_name(method: &Ident) -> Ident {
    format_ident!("{}_must_be_marked_device", spelling(method), span = method.span())
}

/// The number by which a probe asks for the twin of a free function of std or oxcl (FNV-1a).
pub(crate) fn free_function_key(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    spelling(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The enum of std that has this variant, for the library.
fn library_enum(variant: &str) -> Option<TokenStream> {
    match variant {
        "Some" | "None" => Some(quote!(Constructor::Known(OPTION))),
        "Ok" | "Err" => Some(quote!(Constructor::Known(RESULT))),
        "Less" | "Equal" | "Greater" => Some(quote!(Constructor::Known(ORDERING))),
        "Relaxed" | "SeqCst" => Some(quote!(Constructor::Known(MEMORY_ORDERING))),
        _ => None,
    }
}

fn last_name(path: &syn::Path) -> Ident {
    path.segments.last().map_or_else(|| Ident::new("_", Span::call_site()), |last| last.ident.clone())
}

/// The segment before the last.
fn owner(path: &syn::Path) -> Option<&syn::PathSegment> {
    path.segments.iter().nth_back(1)
}

fn is_free_function(path: &ExprPath) -> bool {
    let is_module = |segment: &syn::PathSegment| {
        let name = &segment.ident;
        !is_capitalised(name) && types::primitive_named(&name.to_string()).is_none() && name != "f16" && name != "str"
    };
    path.qself.is_none() && owner(&path.path).is_none_or(is_module)
}

/// The path of an associated function's twin.
fn associated_twin(path: &ExprPath) -> TokenStream {
    let (twin, arguments) = (twin_name(&last_name(&path.path)), path.path.segments.last().map(|last| &last.arguments));
    match (owner(&path.path), &path.qself) {
        (Some(syn::PathSegment { ident, arguments: of_trait }), qself) if std_traits::find(ident).is_some() => {
            let named = format_ident!("{ident}Twins", span = ident.span());
            let named = quote!(__probe::by_path::#named #of_trait);
            match qself {
                Some(syn::QSelf { ty, .. }) => quote!(<#ty as #named>::#twin #arguments),
                None => quote!(#named::#twin #arguments),
            }
        }
        _ => {
            let mut path = path.clone();
            path.path.segments.iter_mut().next_back().into_iter().for_each(|last| last.ident = twin.clone());
            path.to_token_stream()
        }
    }
}

impl Walker {
    pub(super) fn constant(&mut self, at: Span, value: TokenStream, name: &str) -> Walked {
        let (slot, book) = (self.slot(), book());
        let fact = self.fact(quote!(#slot.constant().value(#name, #book)));
        self.walked(at, quote!(Constant(#fact)), quote!(#slot.item(|| #value)), Known::Other)
    }

    fn local(&mut self, path: &ExprPath) -> Option<Walked> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let (local, known) = self.scopes.find(name)?;
        let probe = if name == "self" { super::pattern::self_name() } else { name.clone() };
        Some(self.walked(name.span(), quote!(Local(#local)), quote!(#probe), known))
    }

    fn refuse_heap(&mut self, path: &syn::Path) -> Option<Walked> {
        let refusal = types::refusal_for(&owner(path)?.ident)?;
        Some(self.error(path, refusal))
    }

    pub(super) fn path(&mut self, path: &ExprPath) -> Walked {
        if let Some(walked) = self.local(path).or_else(|| self.refuse_heap(&path.path)) {
            return walked;
        }
        let last = last_name(&path.path);
        let (at, name) = (last.span(), spelling(&last));
        if let (true, Some(constructor)) = (self.in_library, library_enum(&name)) {
            return self.walked(at, quote!(Construct(#constructor, #name, &[], None)), quote!(), Known::Other);
        }
        if is_capitalised(&last) || self.const_generics.contains(&last) {
            return self.constant(at, path.to_token_stream(), &name);
        }
        if is_free_function(path) {
            return self.free_function(path);
        }
        let (slot, twin) = (self.slot(), associated_twin(path));
        let fact = self.call_fact(&slot, &name);
        self.walked(at, quote!(Callee(#name, #fact)), quote_spanned!(at=> #slot.method(#path, #twin)), Known::Other)
    }

    /// The fact of a call, and the offers of the generic impls that its callee or its result may need.
    fn call_fact(&mut self, slot: &TokenStream, name: &str) -> TokenStream {
        let book = book();
        self.offers.push(quote!(#slot.needs().offer(#book)));
        self.offers.push(quote!(#slot.result().own::<__probe::key::Iterator>().offer(#book)));
        if matches!(name, "default" | "take" | "unwrap_or_default") {
            self.offers.push(quote!(#slot.result().learn(#book)));
        }
        self.optional_fact(quote!(#slot.call()))
    }

    fn free_function(&mut self, path: &ExprPath) -> Walked {
        let last = last_name(&path.path);
        let (at, mut name) = (last.span(), spelling(&last));
        if path.path.segments.len() == 1 && self.free_function.as_ref() == Some(&last) {
            return self.error(
                path,
                format!("a device has no call stack, so recursion ({name} → {name}) is not supported; use a loop"),
            );
        }
        if name == "from_fn" && owner(&path.path).is_some_and(|module| module.ident == "iter") {
            name.insert_str(0, "iter_");
        }
        let (mut import, slot, key) = (path.path.clone(), self.slot(), free_function_key(&name));
        let arguments = import.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
        // The import brings the struct that `#[device]` declares beside a function. If there is none, the glob's stands.
        let twin = quote_spanned! {at=> {
            use __probe::unmarked::*;
            use #import as __Companion;
            <<__Companion as __probe::Marked<#key>>::Twin>::__twin #arguments
        }};
        let fact = self.call_fact(&slot, &name);
        self.walked(at, quote!(Callee(#name, #fact)), quote_spanned!(at=> #slot.function(#path, #twin)), Known::Other)
    }

    pub(super) fn call(&mut self, at: Span, call: &syn::ExprCall) -> Walked {
        let mut known = Known::Other;
        let callee = match ungrouped(&call.func) {
            Expr::Path(path) => match self.local(path).or_else(|| self.refuse_heap(&path.path)) {
                Some(callee) => callee,
                None if is_capitalised(&last_name(&path.path)) => return self.constructor(at, path, call),
                None if !is_free_function(path) => return self.associated_call(at, path, call),
                None => {
                    if ["global_id", "global_size", "local_id", "group_id"].iter().any(|name| path.path.is_ident(name))
                    {
                        known = Known::Number;
                    }
                    self.free_function(path)
                }
            },
            other => self.expr(other),
        };
        let (Walked { tree, probe, .. }, (trees, probes)) = (callee, self.exprs(&call.args));
        self.walked(at, quote!(Call(&#tree, &[#(#trees),*])), quote!((#probe)(#(#probes),*)), known)
    }

    fn associated_call(&mut self, at: Span, path: &ExprPath, call: &syn::ExprCall) -> Walked {
        let (method, mut arguments) = (last_name(&path.path), call.args.iter());
        // `fn sqrt(self) { f32::sqrt(self) }` in a trait impl means the primitive's own, as `self.sqrt()` does.
        let is_own = |owner: &syn::PathSegment| {
            owner.ident == "Self" || types::primitive_named(&owner.ident.to_string()).is_some()
        };
        if self.primitive_method.as_ref() == Some(&method)
            && (owner(&path.path).is_some_and(is_own) || path.qself.as_ref().is_some_and(|qself| qself.position == 0))
            && let Some(receiver) = arguments.next()
        {
            return self.method(receiver, &method, None, arguments);
        }
        let (slot, twin, name, (trees, probes)) =
            (self.slot(), associated_twin(path), spelling(&method), self.exprs(&call.args));
        let fact = self.call_fact(&slot, &name);
        let callee = self.walked(at, quote!(Callee(#name, #fact)), quote!(), Known::Other).tree;
        self.walked(at, quote!(Call(&#callee, &[#(#trees),*])), quote!(#twin(#(#probes),*).via(#slot)), Known::Other)
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Walked {
        self.method(&call.receiver, &call.method, call.turbofish.as_ref(), &call.args)
    }

    fn method<'a>(
        &mut self,
        receiver: &Expr,
        method: &Ident,
        turbofish: Option<&syn::AngleBracketedGenericArguments>,
        arguments: impl IntoIterator<Item = &'a Expr>,
    ) -> Walked {
        let (name, twin) = (spelling(method), twin_name(method));
        if let ("collect" | "to_vec" | "to_string" | "to_owned", false) = (name.as_str(), self.in_library) {
            let advice = "fill an array with `std::array::from_fn` or a loop";
            return self.error(method, format!("a device has no heap, so `{name}` is not supported; {advice}"));
        }
        let (Walked { tree, mut probe, known }, (trees, probes), slot) =
            (self.expr(receiver), self.exprs(arguments), self.slot());
        // Every type has these two, so the wrapper would take them for itself.
        if !matches!(name.as_str(), "into" | "try_into") {
            probe = quote!(__probe::receiver(&#probe));
        }
        let fact = self.call_fact(&slot, &name);
        let known = if known == Known::Numbers && name == "len" { Known::Number } else { Known::Other };
        let probe = quote!((#probe).#twin #turbofish(#(#probes),*).via(#slot));
        self.walked(method.span(), quote!(Method(#name, #fact, &[#tree, #(#trees),*])), probe, known)
    }

    /// A slot for a value that is built here.
    fn built(&mut self, name: &str) -> TokenStream {
        let (slot, book) = (self.slot(), book());
        if library_enum(name).is_none() {
            let keys = [quote!(Iterator), quote!(Deref), quote!(DerefMut)];
            self.offers.extend(keys.map(|key| quote!(#slot.own::<__probe::key::#key>().offer(#book))));
            self.offers.push(quote!(#slot.learn(#book)));
        }
        slot
    }

    fn constructor(&mut self, at: Span, path: &ExprPath, call: &syn::ExprCall) -> Walked {
        let (name, (trees, probes)) = (spelling(&last_name(&path.path)), self.exprs(&call.args));
        let fields: Vec<_> = (0..trees.len()).map(|field| field.to_string()).collect();
        let (result, function, book) = (self.built(&name), self.slot(), book());
        let constructor = if self.in_library {
            library_enum(&name).unwrap_or_else(|| library_struct(&name, &fields))
        } else {
            let fact = self.fact(quote!(#function.constructor_of(#result.maybe_adt(), #book)));
            quote!(Constructor::Fact(#fact))
        };
        let kind = quote!(Construct(#constructor, #name, &[#((#fields, #trees)),*], None));
        self.walked(at, kind, quote!(#result.is(#function.is(#path)(#(#probes),*))), Known::Other)
    }

    pub(super) fn struct_literal(&mut self, at: Span, literal: &syn::ExprStruct) -> Walked {
        let name = spelling(&last_name(&literal.path));
        let (trees, probes) = self.exprs(literal.fields.iter().map(|field| &field.expr));
        literal.fields.iter().for_each(|field| self.refuse_cfg(&field.attrs));
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let fields: Vec<_> = members.iter().map(|member| member_name(member)).collect();
        let ((rest, base), slot) = (self.optional_expr(literal.rest.as_deref()), self.built(&name));
        let constructor = if self.in_library {
            library_struct(&name, &fields)
        } else {
            let fact = self.fact(quote_spanned!(at=> __probe::adt(#slot)));
            quote!(Constructor::Fact(#fact))
        };
        let (path, base) = (
            ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() },
            base.map(|base| quote!(..#base)),
        );
        let kind = quote!(Construct(#constructor, #name, &[#((#fields, #trees)),*], #rest));
        self.walked(at, kind, quote!(#slot.is(#path { #(#members: #probes,)* #base })), Known::Other)
    }
}
