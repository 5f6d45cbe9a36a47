//! Paths, and the calls and literals that start with one.
//!
//! No syntax is valid both after a module and after a type, nor both for a function and for a variant. So the spelling of
//! a path picks the question that the probe asks. The answer is rustc's alone, and a question that does not fit is an error.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprPath};

use super::bounds::{Bounds, is_cast};
use super::deferred::MethodProbe;
use super::expr::{library_struct, member_name, ungrouped};
use super::pattern::{is_under_self, variant_name, variant_test};
use super::scope::{Found, spelling};
use super::types::{self, Known};
use super::{Walked, Walker, registry};
use crate::device::{marker, std_traits};
use crate::outline::{Standing, standing};

/// The library's functions that may need the layout of the type that they make.
const BUILDS_A_TYPE: [&str; 10] = [
    "default",
    "take",
    "unwrap_or_default",
    "get_or_insert_default",
    "from",
    "into",
    "try_from",
    "try_into",
    "sum",
    "product",
];

/// The name of a method's twin.
pub(crate) fn twin_name(method: &Ident) -> Ident {
    format_ident!("{}_on_device", spelling(method), span = method.span())
}

/// A twin that no type has. rustc takes its message from the bound where a method has no other.
pub(super) fn explanation(caller: &Ident, method: &Ident, by_path: bool) -> TokenStream {
    // rustc prints the whole path of a name that is not unique in its crate.
    let number = name_key(&format!("{caller} {method}")) % 1_000_000_000;
    let (owner, twin) = (format_ident!("OnDevice{number}", span = method.span()), twin_name(method));
    let (kind, otherwise) = match by_path {
        true => ("function", "if it is a variant or a constant, start its name with a capital"),
        false => ("method", "if it is not yours, declare its twin with `#[device(twin)]`"),
    };
    let message = format!("the {kind} `{}` cannot be called on a device", spelling(method));
    let note = format!("mark its impl with `#[device]`; {otherwise}");
    // rustc drops the message for a type that it is still inferring, and shows only this name.
    let mark = format_ident!("MarkedDevice{number}", span = method.span());
    // It shows the message only if the bound has the receiver's exact lifetimes, which `&mut` keeps.
    quote_spanned! {method.span()=>
        #[diagnostic::on_unimplemented(message = #message, label = "not marked `#[device]`", note = #note)]
        trait #mark {}
        trait #owner { fn #twin(&mut self) {} }
        impl<T: ?::core::marker::Sized + #mark> #owner for T {}
    }
}

/// A reference to the value behind a path, by way of a closure in `slot`.
pub(super) fn read(slot: &TokenStream, value: &impl ToTokens) -> TokenStream {
    let reading = reading(value, Span::call_site());
    quote!(#slot.item(#reading))
}

fn reading(value: &impl ToTokens, at: Span) -> TokenStream {
    let read = Ident::new("__read", at);
    quote_spanned!(at=> |#read: &mut dyn ::core::ops::FnMut(&_)| #read(&#value))
}

/// The number by which a probe asks for one of the library's twins (FNV-1a).
pub(crate) fn name_key(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub(crate) fn is_capitalised(name: &Ident) -> bool {
    spelling(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The enum of std that has this variant, for the library.
pub(super) fn library_enum(variant: &str) -> Option<TokenStream> {
    match variant {
        "Some" | "None" => Some(quote!(Constructor::Known(OPTION))),
        "Ok" | "Err" => Some(quote!(Constructor::Known(RESULT))),
        "Less" | "Equal" | "Greater" => Some(quote!(Constructor::Known(ORDERING))),
        "Relaxed" | "Release" | "Acquire" | "AcqRel" | "SeqCst" => Some(quote!(Constructor::Known(MEMORY_ORDERING))),
        _ => None,
    }
}

pub(super) fn last_name(path: &syn::Path) -> Ident {
    path.segments.last().map_or_else(|| Ident::new("_", Span::call_site()), |last| last.ident.clone())
}

/// The segment before the last.
fn owner(path: &syn::Path) -> Option<&syn::PathSegment> {
    path.segments.iter().nth_back(1)
}

pub(crate) fn is_free_function(path: &ExprPath) -> bool {
    let is_module = |segment: &syn::PathSegment| {
        let name = &segment.ident;
        let is_scalar = types::primitive_named(&name.to_string()).is_some()
            || ["f16", "bf16", "i128", "u128"].iter().any(|own| name == own);
        !is_capitalised(name) && segment.arguments.is_none() && !is_scalar && name != "str"
    };
    path.qself.is_none() && owner(&path.path).is_none_or(is_module)
}

/// The path of an associated function's twin.
fn associated_twin(path: &ExprPath, bounds: &Bounds) -> TokenStream {
    let (twin, arguments) = (twin_name(&last_name(&path.path)), path.path.segments.last().map(|last| &last.arguments));
    let mut beside = path.clone();
    beside.path.segments.iter_mut().next_back().into_iter().for_each(|last| last.ident = twin.clone());
    let is_in_path = path.qself.as_ref().is_none_or(|qself| qself.position + 1 == path.path.segments.len());
    match owner(&path.path) {
        Some(syn::PathSegment { ident, arguments: of_trait }) if std_traits::find(ident).is_some() && is_in_path => {
            let named = format_ident!("{ident}Twins", span = ident.span());
            let named = quote!(__probe::by_path::#named #of_trait);
            let of_std = match &path.qself {
                Some(syn::QSelf { ty, .. }) => quote!(<#ty as #named>::#twin #arguments),
                None => quote!(#named::#twin #arguments),
            };
            let mut owner = path.path.clone();
            owner.segments.pop();
            marker::choose(&owner, &beside.to_token_stream(), &of_std)
        }
        _ => bounds.twin(path, &beside).unwrap_or_else(|| beside.to_token_stream()),
    }
}

impl Walker {
    pub(super) fn constant(&mut self, at: Span, value: TokenStream, name: &str) -> Walked {
        let (fact, probe) = self.item(&value, name);
        self.walked(at, quote!(Constant(#fact)), probe, Known::Other)
    }

    /// The fact and the probe of something that the host may be able to evaluate.
    fn item(&mut self, value: &impl ToTokens, name: &str) -> (u32, TokenStream) {
        let (slot, registry) = (self.slot(), registry());
        let value = read(&slot, value);
        (self.fact(quote!(#slot.constant().value(#name, #registry))), quote!((*#value)))
    }

    /// `whole` is false where only a field of it is used.
    fn local(&mut self, path: &ExprPath, whole: bool) -> Option<Walked> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let Found { local, known, may_be_item, matched } = self.scopes.find(name, whole)?;
        if let Some(pattern) = matched {
            let slot = self.slot();
            let ty = self.fact(quote!(#slot.ty()));
            return Some(
                self.walked(name.span(), quote!(Matched(#local, #pattern, #ty)), quote!((*#slot.by(&#name))), known)
                    .typed(slot),
            );
        }
        if may_be_item && !self.in_library {
            let (fact, probe) = self.item(name, &spelling(name));
            return Some(self.walked(name.span(), quote!(LocalOrItem(#local, #fact)), probe, known));
        }
        let probe = if name == "self" { super::pattern::self_name() } else { name.clone() };
        Some(self.walked(name.span(), quote!(Local(#local)), quote!(#probe), known))
    }

    fn refuse_by_name(&mut self, path: &syn::Path) -> Option<Walked> {
        match owner(path).and_then(|owner| types::refusal_for(&owner.ident)) {
            Some(refusal) => Some(self.error(path, refusal)),
            None => self.refuse_unavailable(path),
        }
    }

    pub(super) fn path(&mut self, path: &ExprPath, whole: bool) -> Walked {
        if let Some(walked) = self.local(path, whole).or_else(|| self.refuse_by_name(&path.path)) {
            return walked;
        }
        let last = last_name(&path.path);
        let (at, name) = (last.span(), spelling(&last));
        if let (true, Some(constructor)) = (self.in_library, library_enum(&name)) {
            let variant = variant_name(&path.path, &quote!(None));
            return self.walked(at, quote!(Construct(#constructor, #variant, &[], None)), quote!(), Known::Other);
        }
        if is_capitalised(&last) || self.const_generics.contains(&last) {
            return self.constant(at, path.to_token_stream(), &name);
        }
        if is_free_function(path) {
            let reading = reading(path, at);
            let (walked, slot) = self.free_function(
                path,
                false,
                |slot| quote_spanned!(at=> named(#reading, ::core::convert::identity(#slot))),
            );
            let registry = registry();
            self.offers.push(quote!(#slot.result().learn(#registry)));
            return walked;
        }
        let (slot, twin) = (self.slot(), associated_twin(path, &self.bounds));
        let fact = self.path_fact(&slot, path);
        self.walked(at, quote!(Callee(#name, #fact)), quote_spanned!(at=> #slot.method(#path, #twin)), Known::Settled)
    }

    /// The offers of the generic impls and the layouts that a callee or its result may need.
    fn offer_for_call(&mut self, slot: &TokenStream, name: &str) {
        let registry = registry();
        self.offers.push(quote!(#slot.offer_needs(#registry)));
        self.offers.push(quote!(#slot.offer_result(#registry)));
        // The user may have implemented `Into`, and not `From`.
        if let Some(key) = [("into", "Into"), ("try_into", "TryInto")].iter().find(|(method, _)| name == *method) {
            let key = format_ident!("{}", key.1);
            self.offers.push(quote!(#slot.needs().reversed(__probe::key::#key).offer(#registry)));
        }
        if BUILDS_A_TYPE.contains(&name) {
            self.offers.push(quote!(#slot.needs().first_need().learn(#registry)));
        }
    }

    /// The fact of the call of a method. `owner` is what its path has before its name.
    fn method_fact(&mut self, slot: &TokenStream, owner: Option<&Ident>, method: &Ident) -> u32 {
        let (name, registry) = (spelling(method), registry());
        self.methods.entry(name.clone()).or_insert_with(|| (method.clone(), owner.is_some()));
        self.offer_for_call(slot, &name);
        let owner = owner.map(spelling).unwrap_or_default();
        self.fact(quote!(#slot.call_on(#owner, #name, #registry)))
    }

    /// `Some(fact)` of the associated function that a path names, or in the library `None`.
    fn path_fact(&mut self, slot: &TokenStream, path: &ExprPath) -> TokenStream {
        let method = last_name(&path.path);
        let fact = match &path.qself {
            _ if self.in_library => return quote!(None),
            // `<T as Trait>::name` and `<_>::name` find no inherent method.
            Some(qself) if qself.position > 0 || matches!(*qself.ty, syn::Type::Infer(_)) => {
                self.offer_for_call(slot, &spelling(&method));
                self.fact(quote!(#slot.call()))
            }
            _ => self.method_fact(slot, Some(owner(&path.path).map_or(&method, |owner| &owner.ident)), &method),
        };
        quote!(Some(#fact))
    }

    /// Where a bare name is declared. To an import, a marked item is ambiguous with any other of its name in scope.
    fn standing(&self, name: &Ident) -> Standing {
        match (self.scopes.declares(name), &self.module) {
            (Some(true), _) => Standing::MarkedInBlock,
            (Some(false), _) => Standing::Unknown,
            (None, Some(module)) => module.standing(name),
            (None, None) => standing(name),
        }
    }

    /// The function that a path names, and the slot of its twin. From that slot, `link` makes the method of the twin.
    /// `of_nothing` says that it is given a closure without parameters, which tells std's two `from_fn` apart.
    fn free_function(
        &mut self,
        path: &ExprPath,
        of_nothing: bool,
        link: impl FnOnce(&TokenStream) -> TokenStream,
    ) -> (Walked, TokenStream) {
        let last = last_name(&path.path);
        let (at, mut name, slot) = (last.span(), spelling(&last), self.slot());
        if path.path.segments.len() == 1 && self.free_function.as_ref() == Some(&last) && !self.scopes.has_items() {
            let refusal =
                format!("a device has no call stack, so recursion ({name} → {name}) is not supported; use a loop");
            return (self.error(path, refusal), slot);
        }
        if name == "from_fn" && (of_nothing || owner(&path.path).is_some_and(|module| module.ident == "iter")) {
            name.insert_str(0, "iter_");
        }
        let (mut import, key, link) = (path.path.clone(), name_key(&name), link(&slot));
        let mut arguments = import.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
        let fallback = match &self.module {
            Some(module) => {
                // What stands in for a missing twin has no generics, and the real function gives the library's theirs.
                arguments.take_if(|_| module.is_of_std(&path.path) && !name.ends_with("_of") && name != "from_fn");
                quote!(in_module)
            }
            None => quote!(unmarked),
        };
        // The import brings the struct that `#[device]` declares beside a function. If there is none, the glob's stands.
        let companion = match import.get_ident().map(|name| self.standing(name)) {
            _ if is_cast(&import) => quote!(),
            Some(Standing::MarkedInBlock) => quote_spanned!(at=> type a_device_takes_this_for_a_function = #import;),
            Some(Standing::InModule) => quote_spanned!(at=> use self::#import as a_device_takes_this_for_a_function;),
            _ => quote_spanned!(at=> use #import as a_device_takes_this_for_a_function;),
        };
        let twin = quote_spanned! {at=> ({
            use __probe::#fallback::*;
            #companion
            <<a_device_takes_this_for_a_function as __probe::Companion<#key>>::Twin>::__twin #arguments
        })};
        self.offer_for_call(&slot, &name);
        let fact = self.optional_fact(quote!(#slot.call()));
        (self.walked(at, quote!(Callee(#name, #fact)), quote_spanned!(at=> #twin.#link), Known::Settled), slot)
    }

    pub(super) fn call(&mut self, at: Span, call: &syn::ExprCall) -> Walked {
        let (mut known, mut ty) = (Known::Other, None);
        let callee = match ungrouped(&call.func) {
            Expr::Path(path) => match self.local(path, true).or_else(|| self.refuse_by_name(&path.path)) {
                Some(callee) => callee,
                None if call.args.is_empty() && self.bounds.is_float_constant(path) => {
                    return self.associated_call(at, path, call);
                }
                None if is_capitalised(&last_name(&path.path)) => return self.constructor(at, path, call),
                None if !is_free_function(path) => return self.associated_call(at, path, call),
                None => {
                    if ["global_id", "global_size", "local_id", "group_id"].iter().any(|name| path.path.is_ident(name))
                    {
                        known = Known::Number;
                    }
                    let of_nothing =
                        matches!(call.args.first(), Some(Expr::Closure(closure)) if closure.inputs.is_empty());
                    let (callee, slot) =
                        self.free_function(path, of_nothing, |slot| quote_spanned!(at=> called(#slot, #path)));
                    ty = Some(quote!(#slot.result()));
                    callee
                }
            },
            other => self.expr(other),
        };
        let (Walked { tree, probe, .. }, (trees, probes)) = (callee, self.all_coerced(&call.args));
        Walked { ty, ..self.walked(at, quote!(Call(&#tree, &[#(#trees),*])), quote!((#probe)(#(#probes),*)), known) }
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
            // The real function says what type its first argument has.
            let (first, rest) = (self.slot(), arguments.clone().map(|_| quote!(loop {})));
            self.hoisted.push(quote!(#path(#first.get(), #(#rest),*);));
            let mut receiver = self.expr(receiver);
            if receiver.known == Known::Other {
                receiver = self.coerce_to_slot(receiver, &first);
            }
            let probe = &receiver.probe;
            let receiver = Walked::new(receiver.tree, quote!(#first.is(#probe)), Known::Other);
            return self.method(receiver, &method, None, arguments);
        }
        let (slot, twin, name, (trees, probes)) =
            (self.slot(), associated_twin(path, &self.bounds), spelling(&method), self.all_coerced(&call.args));
        let fact = self.path_fact(&slot, path);
        let callee = self.walked(at, quote!(Callee(#name, #fact)), quote!(), Known::Other).tree;
        self.walked(at, quote!(Call(&#callee, &[#(#trees),*])), quote!((#twin)(#(#probes),*).via(#slot)), Known::Other)
            .typed(quote!(#slot.result()))
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Walked {
        let receiver = self.expr(&call.receiver);
        self.method(receiver, &call.method, call.turbofish.as_ref(), &call.args)
    }

    fn method<'a>(
        &mut self,
        receiver: Walked,
        method: &Ident,
        turbofish: Option<&syn::AngleBracketedGenericArguments>,
        arguments: impl IntoIterator<Item = &'a Expr> + Clone,
    ) -> Walked {
        let name = spelling(method);
        let has_closure = arguments.clone().into_iter().any(|argument| matches!(ungrouped(argument), Expr::Closure(_)));
        if let ("collect" | "to_vec" | "to_string" | "to_owned", false) = (name.as_str(), self.in_library) {
            let advice = "fill an array with `std::array::from_fn` or a loop";
            return self.error(method, format!("a device has no heap, so `{name}` is not supported; {advice}"));
        }
        let (Walked { tree, probe, known, .. }, (trees, probes)) = (receiver, self.all_coerced(arguments));
        let (slot, own, key) = (self.slot(), self.slot(), name_key(&name));
        let call = self.method_fact(&slot, None, method);
        let adjustment = self.fact(quote!(#slot.reached_from(#own).adjustment()));
        let facts = if self.in_library { quote!(None) } else { quote!(Some([#call, #adjustment])) };
        let known = if known == Known::Numbers && name == "len" { Known::Number } else { Known::Other };
        let receiver = (quote!(#own.receiver::<#key, _>(&#probe).owner()), &own);
        let twin = self.contested_twin(MethodProbe { method, turbofish, receiver, arguments: probes, has_closure });
        let probe = quote!(#twin.via(#slot));
        self.walked(method.span(), quote!(Method(#name, #facts, &[#tree, #(#trees),*])), probe, known)
            .typed(quote!(#slot.result()))
    }

    /// Offers what lowering may need of a value that is built here, whose type is in `slot`.
    fn offer_for_value(&mut self, slot: &TokenStream, name: &str) {
        let registry = registry();
        if library_enum(name).is_none() {
            let keys = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator", "Deref", "DerefMut", "Clone"];
            let keys = keys.map(|key| format_ident!("{key}"));
            self.offers.extend(keys.map(|key| quote!(#slot.own::<__probe::key::#key>().offer(#registry))));
            self.offers.push(quote!(#slot.learn(#registry)));
        }
    }

    fn constructor(&mut self, at: Span, path: &ExprPath, call: &syn::ExprCall) -> Walked {
        let (name, (trees, probes)) = (spelling(&last_name(&path.path)), self.all_coerced(&call.args));
        let fields: Vec<_> = (0..trees.len()).map(|field| field.to_string()).collect();
        let (slot, registry) = (self.slot(), registry());
        self.offer_for_value(&quote!(#slot.built()), &name);
        let constructor = if self.in_library {
            library_enum(&name).unwrap_or_else(|| library_struct(&name, &fields))
        } else {
            let fact = self.fact(quote!(#slot.construction(#registry)));
            quote!(Constructor::Fact(#fact))
        };
        let (variant, unknown) = (variant_name(&path.path, &quote!(None)), fields.iter().map(|_| quote!(_)));
        let kind = quote!(Construct(#constructor, #variant, &[#((#fields, #trees)),*], None));
        let probe = quote!(#slot.constructor::<(#(#unknown,)*)>(#path)(#(#probes),*));
        self.walked(at, kind, probe, Known::Other).typed(quote!(#slot.built()))
    }

    pub(super) fn struct_literal(&mut self, at: Span, literal: &syn::ExprStruct) -> Walked {
        let name = spelling(&last_name(&literal.path));
        let (trees, probes) = self.all_coerced(literal.fields.iter().map(|field| &field.expr));
        literal.fields.iter().for_each(|field| self.refuse_cfg(&field.attrs));
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let fields: Vec<_> = members.iter().map(|member| member_name(member)).collect();
        let ((rest, base), slot) = (self.optional_expr(literal.rest.as_deref()), self.slot());
        self.offer_for_value(&slot, &name);
        let constructor = if self.in_library {
            library_struct(&name, &fields)
        } else {
            let registry = registry();
            let fact = self.fact(match self.module {
                Some(_) => quote!(#slot.literal(#registry)),
                None => quote_spanned!(at=> __probe::adt(#slot, #registry)),
            });
            quote!(Constructor::Fact(#fact))
        };
        let mut variant = quote!(None);
        if !is_under_self(&literal.path) && literal.rest.is_none() {
            let (tested, test) = (self.slot(), variant_test(&literal.path));
            self.hoisted.push(quote!(#slot.by(#tested.test(#test));));
            variant = self.optional_fact(quote!(#tested.variant()));
        }
        let (path, base) = (
            ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() },
            base.map(|base| quote!(..#base)),
        );
        let variant = variant_name(&literal.path, &variant);
        let kind = quote!(Construct(#constructor, #variant, &[#((#fields, #trees)),*], #rest));
        self.walked(at, kind, quote!(#slot.is(#path { #(#members: #probes,)* #base })), Known::Settled)
    }
}
