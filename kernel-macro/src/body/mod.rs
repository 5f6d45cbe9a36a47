//! Turns a function's body into the two things that the compiler needs.
//!
//! One walk makes both. The *tree* is the body's syntax as a `static` (see `oxcl_codegen::syntax`). The *probe* is the
//! body once more as dead code, in which everything that only rustc knows passes through a typed slot (see the `probe`
//! module of `oxcl`). Each slot that the tree mentions becomes a numbered fact.

mod alternatives;
mod assignment;
mod bounds;
mod call;
mod closure;
mod coercion;
mod contest;
mod control;
mod deferred;
mod expr;
mod format;
mod header;
pub(crate) mod macros;
mod operator;
mod pattern;
mod scope;
mod skeleton;
mod slots;
pub(crate) mod types;
pub(crate) mod written;

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Block, Expr, FnArg, Pat, ReceiverKind, ReturnType, Signature, Type};

pub(crate) use bounds::is_method_of_num_traits;
pub(crate) use call::{is_capitalised, is_free_function, name_key, twin_name};
pub(crate) use closure::link_closure;
use coercion::{Target, Use};
pub(crate) use expr::panic_site;
use header::Header;
pub(crate) use header::Owner;
use pattern::Binding;
use scope::Scopes;
pub(crate) use scope::{colour, is_from_macro, spelling};
use slots::Slots;
use types::Known;

use crate::device::function::refusal;
use crate::device::module::Module;
use crate::expansion::{Hygiene, Job, Progress, Resumed};
use crate::root;

/// An expression, twice.
struct Walked {
    tree: TokenStream,
    probe: TokenStream,
    known: Known,
    /// The slot of its type, if it has one anyway.
    ty: Option<TokenStream>,
}

impl Walked {
    fn new(tree: TokenStream, probe: TokenStream, known: Known) -> Self {
        Self { tree, probe, known, ty: None }
    }

    fn typed(self, ty: TokenStream) -> Self {
        Self { ty: Some(ty), ..self }
    }
}

#[derive(Default)]
struct Walker {
    /// The library has no probe, and so no facts.
    in_library: bool,
    /// The function, if a call of its bare name is a call of itself.
    free_function: Option<Ident>,
    /// The method, if it implements a trait for a primitive, whose own method of that name it may call.
    primitive_method: Option<Ident>,
    tracks_caller: bool,
    const_generics: Vec<Ident>,
    /// The marked module, if that is all that marks the function.
    module: Option<Module>,
    /// The modules that calls in a marked module need, by name.
    stand_ins: BTreeMap<String, TokenStream>,
    /// The colours of expansions whose tokens stand where their positions are to be reported.
    moved: HashSet<String>,
    bounds: bounds::Bounds,
    scopes: Scopes,
    slots: Slots,
    targets: Vec<Target>,
    /// What is known of the result of the function or closure.
    result: Known,
    facts: Vec<TokenStream>,
    /// The fact of each type that is written as a primitive's name.
    primitives: BTreeMap<String, u32>,
    /// The methods that are called, each with whether a path names it.
    methods: BTreeMap<String, (Ident, bool)>,
    /// Statements that enter generic impls and layouts in the registry.
    offers: Vec<TokenStream>,
    /// Statements of the probe that go before the current one.
    hoisted: Vec<TokenStream>,
    errors: Option<syn::Error>,
}

/// The name of a twin's parameter.
pub(crate) fn argument_name(position: usize) -> Ident {
    format_ident!("__argument{position}", span = Span::mixed_site())
}

/// The slot that names the type of an `impl Trait` parameter, which a twin defines before its probe.
pub(crate) fn argument_slot(position: usize, site: Span) -> Ident {
    format_ident!("__type{position}", span = site)
}

/// What generated code may trip, and users cannot mend.
pub(crate) fn allow_lints() -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, missing_docs, unreachable_pub, overflowing_literals)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// A closure that gathers the facts of a kernel's body, wherever its generics are in scope.
pub(crate) fn link(signature: &Signature, block: &Block) -> syn::Result<TokenStream> {
    describe(&[], signature, block, Owner::default())
}

/// A closure that gathers the facts of a function. It captures only the slots of its `impl Trait` parameters.
pub(crate) fn describe(
    attributes: &[syn::Attribute],
    signature: &Signature,
    block: &Block,
    owner: Owner<'_>,
) -> syn::Result<TokenStream> {
    let header = Header::new(attributes, signature, owner);
    let job = Job { kind: JOB, context: header.to_token_stream(), parameters: header.parameter_names() };
    describe_expanded(&header, job.start(block))
}

/// The name of the [`Job`] that describes a function.
pub(crate) const JOB: &str = "function";

pub(crate) fn resume(job: Resumed) -> syn::Result<TokenStream> {
    let header = syn::parse2(job.context.stream())?;
    // The function as it is written has the same calls, so rustc reports one that matches no rule.
    let is_reported = job.answers.is_empty();
    Ok(describe_expanded(&header, job.proceed(JOB)).unwrap_or_else(|error| {
        let (error, stub) =
            ((!is_reported).then(|| error.into_compile_error()), refusal(&quote!("it does not compile")));
        quote!({ #error #stub })
    }))
}

fn describe_expanded(header: &Header, body: syn::Result<Progress>) -> syn::Result<TokenStream> {
    let described = body.and_then(|body| match body {
        Progress::Expanded(block, hygiene) => walk(header, &block, &hygiene),
        Progress::Asked(request) => Ok(request),
    });
    match described {
        Err(error) if header.module.is_some() => {
            let reason = format!("`{}` cannot be called: {error}", spelling(&header.signature.ident));
            Ok(refusal(&quote!(#reason)))
        }
        described => described,
    }
}

fn walk(header: &Header, block: &Block, hygiene: &Hygiene) -> syn::Result<TokenStream> {
    let signature = &header.signature;
    let mut walker = Walker {
        free_function: (!header.is_associated).then(|| signature.ident.clone()),
        primitive_method: (header.is_on_primitive && signature.receiver().is_some()).then(|| signature.ident.clone()),
        tracks_caller: header.tracks_caller,
        const_generics: header.const_generics.clone(),
        bounds: header.bounds.clone(),
        module: header.module.clone(),
        ..Walker::after(hygiene)
    };
    walker.check_signature(signature);
    let parameters: Vec<_> =
        signature.inputs.iter().enumerate().map(|(at, input)| walker.parameter(at, input, header.site)).collect();
    walker.result = match &signature.output {
        ReturnType::Type(_, ty) => Known::of_type(ty),
        ReturnType::Default => Known::Settled,
    };
    let returns_no_reference = walker.result == Known::Number || matches!(signature.output, ReturnType::Default);
    let used = if returns_no_reference { Use::Uncoerced } else { Use::Plain };
    let body = walker.block(block, used);
    walker.finish(&signature.ident, &parameters, &signature.output, &body)
}

/// A `Describe` for a body whose parameters have the types of these expressions, which never run.
pub(crate) fn link_inferred(
    name: Ident,
    parameters: &[(Pat, TokenStream)],
    body: &Expr,
    hygiene: &Hygiene,
) -> syn::Result<TokenStream> {
    let mut walker = Walker { bounds: bounds::Bounds::unseen(), ..Walker::after(hygiene) };
    let parameters: Vec<_> = parameters
        .iter()
        .map(|(pattern, value)| {
            let Binding { tree, probe, then } = walker.binding(pattern, Known::Other);
            (tree, quote!(let #probe = #value; #then))
        })
        .collect();
    let body = walker.expr_for(body, Use::Uncoerced);
    let closure = walker.finish(&name, &parameters, &ReturnType::Default, &body)?;
    let oxcl = root::oxcl();
    Ok(quote!(#oxcl::__private::probe::describer(#closure)))
}

/// The `Function` of a library function, whose parameters need no types.
pub(crate) fn library_tree(signature: &Signature, block: &Block) -> syn::Result<TokenStream> {
    let mut walker = Walker { in_library: true, ..Walker::default() };
    let parameters: Vec<_> = signature
        .inputs
        .iter()
        .enumerate()
        .map(|(at, input)| walker.parameter(at, input, Span::mixed_site()))
        .collect();
    let body = walker.block(block, Use::Uncoerced);
    walker.errors.take().map_or_else(|| Ok(walker.function_tree(&signature.ident, &parameters, &body)), Err)
}

pub(crate) fn receiver_type(receiver: &syn::Receiver) -> Type {
    match &receiver.kind {
        ReceiverKind::Reference(_, lifetime, mutability) => syn::parse_quote!(&#lifetime #mutability Self),
        ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => syn::parse_quote!(Self),
    }
}

impl Walker {
    /// For a body whose macros have been expanded.
    fn after(hygiene: &Hygiene) -> Self {
        Self { moved: hygiene.moved_colours(), ..Self::default() }
    }

    fn error(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) -> Walked {
        let error = syn::Error::new_spanned(tokens, message);
        match &mut self.errors {
            Some(errors) => errors.combine(error),
            None => self.errors = Some(error),
        }
        Walked::new(quote!(), quote!(()), Known::Other)
    }

    fn slot(&mut self) -> TokenStream {
        let (slot, opening) = self.slots.add();
        self.open(opening);
        slot
    }

    /// Puts the opening of a slot's rack before the current statement.
    fn open(&mut self, opening: Option<TokenStream>) {
        self.hoisted
            .extend(opening.filter(|new| self.hoisted.last().is_none_or(|last| last.to_string() != new.to_string())));
    }

    /// The number of the fact that this expression gives.
    fn fact(&mut self, answer: TokenStream) -> u32 {
        self.facts.push(answer);
        self.facts.len() as u32 - 1
    }

    /// `Some(fact)` as tokens, or in the library `None`.
    fn optional_fact(&mut self, answer: TokenStream) -> TokenStream {
        if self.in_library {
            return quote!(None);
        }
        let fact = self.fact(answer);
        quote!(Some(#fact))
    }

    /// A parameter's pattern, and the statement that binds it in the probe.
    fn parameter(&mut self, position: usize, input: &FnArg, site: Span) -> (TokenStream, TokenStream) {
        let (Binding { tree, probe, then }, ty) = match input {
            FnArg::Receiver(receiver) => (self.self_binding(receiver), receiver_type(receiver)),
            FnArg::Typed(typed) => (self.binding(&typed.pat, Known::of_type(&typed.ty)), (*typed.ty).clone()),
        };
        let slot = argument_slot(position, site);
        let slot = if types::has_impl_trait(&ty) { quote!(#slot) } else { quote!(__probe::slot::<#ty>()) };
        (tree, quote!(let #probe = #slot.get(); #then))
    }

    fn function_tree(&self, name: &Ident, parameters: &[(TokenStream, TokenStream)], body: &Walked) -> TokenStream {
        let (text, locals, body) = (scope::spelling(name), self.scopes.names(), &body.tree);
        let parameters = parameters.iter().map(|(tree, _)| tree);
        let (file, tracks_caller) = (quote_spanned!(name.span()=> ::core::file!()), self.tracks_caller);
        quote!(Function { name: #text, file: #file, module: ::core::module_path!(), tracks_caller: #tracks_caller, locals: &[#(#locals),*], parameters: &[#(#parameters),*], body: #body })
    }

    fn finish(
        mut self,
        name: &Ident,
        parameters: &[(TokenStream, TokenStream)],
        output: &ReturnType,
        body: &Walked,
    ) -> syn::Result<TokenStream> {
        if let Some(errors) = self.errors.take() {
            return Err(errors);
        }
        let (oxcl, allow, registry) = (root::oxcl(), allow_lints(), registry());
        let tree = self.function_tree(name, parameters, body);
        let Self { slots, facts, offers, hoisted, scopes, .. } = &self;
        let (statements, body, proofs) =
            (parameters.iter().map(|(_, statement)| statement), &body.probe, scopes.hygiene_proofs());
        let probe = types::typed_closure(output, quote!({ loop {} #(#statements)* #(#hoisted)* #body }));
        let (slots, stand_ins) = (slots.declarations(), self.stand_ins.values());
        let explanations = self.methods.values().map(|(method, by_path)| call::explanation(name, method, *by_path));
        Ok(quote! {
            move |#registry: &mut #oxcl::__private::probe::Registry| {
                #allow
                let callee = {
                    use #oxcl::__private::probe as __probe;
                    use __probe::{fallbacks::*, twins::*};
                    #(#explanations)*
                    #(#stand_ins)*
                    static __TREE: __probe::syntax::Function = {
                        use __probe::syntax::*;
                        #proofs
                        #tree
                    };
                    #slots
                    #probe
                    #(#offers;)*
                    // One at a time: LLVM takes quadratic time over an array of them.
                    let mut __answers = __probe::Answers::new(&__TREE);
                    #(__answers.add(#facts);)*
                    __answers.finish()
                };
                callee
            }
        })
    }
}

/// The `&mut Registry` in a closure that gathers facts.
fn registry() -> Ident {
    Ident::new("__registry", Span::mixed_site())
}
