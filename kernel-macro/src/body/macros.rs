//! The macros of std that a device runs. Users' own have been expanded by now.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Token, parse_quote, parse_quote_spanned};

use super::format::{Message, shown};
use super::types::Known;
use super::written::as_written;
use super::{Walked, Walker, is_from_macro};

/// What one of std's macros does with its arguments.
pub(crate) enum Standard {
    /// They are expressions, which a device evaluates.
    Evaluating,
    Matches,
    /// rustc expands it, or it is refused.
    Opaque,
}

/// The name of a macro that may be std's.
fn standard_name(path: &syn::Path) -> Option<String> {
    let (first, last) = path.segments.first().zip(path.segments.last())?;
    let may_be_std = path.segments.len() == 1 || ["std", "core", "alloc"].iter().any(|root| first.ident == root);
    may_be_std.then(|| last.ident.to_string())
}

/// The kind of a macro that is spelled as one of std's.
pub(crate) fn standard(path: &syn::Path) -> Option<Standard> {
    match standard_name(path)?.trim_start_matches("debug_") {
        "panic" | "unreachable" | "todo" | "unimplemented" | "print" | "println" | "eprint" | "eprintln" | "assert"
        | "assert_eq" | "assert_ne" | "dbg" => Some(Standard::Evaluating),
        "matches" => Some(Standard::Matches),
        "cfg"
        | "line"
        | "column"
        | "file"
        | "stringify"
        | "concat"
        | "include_bytes"
        | "include_str"
        | "include"
        | "vec"
        | "format"
        | "format_args"
        | "write"
        | "writeln"
        | "env"
        | "option_env"
        | "module_path"
        | "compile_error"
        | "thread_local"
        | "is_x86_feature_detected"
        | "offset_of"
        | "addr_of"
        | "addr_of_mut"
        | "cfg_select" => Some(Standard::Opaque),
        _ => (path.segments.len() > 1).then_some(Standard::Opaque),
    }
}

impl Walker {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Walked {
        let walked = self.try_macro(call).unwrap_or_else(|error| self.error(quote_spanned!(error.span()=> _), error));
        self.hoisted.extend(is_of_std(&call.path));
        walked
    }

    fn try_macro(&mut self, call: &Macro) -> syn::Result<Walked> {
        let at = call.path.segments.first().map_or(call.bang_token.span, |first| first.ident.span());
        let name = standard_name(&call.path).unwrap_or_default();
        let inputs = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).map(Vec::from_iter);
        Ok(match name.as_str() {
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let message = Message::parse(&inputs()?)?;
                let standard = match name.as_str() {
                    "panic" => "explicit panic",
                    "unreachable" => "internal error: entered unreachable code",
                    "todo" => "not yet implemented",
                    _ => "not implemented",
                };
                let message = match message {
                    Some(message) if name == "panic" => message,
                    message => headed(quote!(#standard), message),
                };
                self.report(at, "Panic", message)
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let Message { arguments, text } = Message::parse(&inputs()?)?.unwrap_or(Message::fixed(quote!("")));
                let end = if name.ends_with("ln") { "\n" } else { "" };
                let message = Message { arguments, text: quote!(::std::format!("{}{}", #text, #end)) };
                self.report(at, if name.starts_with('e') { "Stderr" } else { "Stdout" }, message)
            }
            "assert" | "assert_eq" | "assert_ne" => self.assertion(at, &name, call, &inputs()?)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let Walked { tree, probe, .. } = self.assertion(at, &name["debug_".len()..], call, &inputs()?)?;
                // `source()` asks for no such checks in any profile.
                let asked =
                    quote!(Expr(0, 0, ExprKind::Call(&Expr(0, 0, ExprKind::Callee("overflow_checks", None)), &[])));
                let enabled = self.flag(at, quote!(::core::cfg!(debug_assertions))).tree;
                self.walked(
                    at,
                    quote!(If(&Expr(0, 0, ExprKind::And(&#enabled, &#asked)), &#tree, None)),
                    probe,
                    Known::Other,
                )
            }
            "dbg" => self.debug(at, &inputs()?),
            "matches" => {
                let (value, pattern, guard) = call.parse_body_with(matches_inputs)?;
                let (value, guard) = (grouped(&value), guard.map(|guard| quote!(if #guard)));
                self.expr(&parse_quote_spanned!(at=> match #value { #pattern #guard => true, _ => false }))
            }
            "cfg" => self.flag(at, call.to_token_stream()),
            "line" | "column" if is_from_macro(at) => {
                let (position, part) = (self.position(at), syn::Index::from(usize::from(name == "column")));
                self.constant(at, quote!((#position).#part), "constant")
            }
            "line" | "column" | "file" | "stringify" | "concat" | "include_bytes" => {
                self.constant(at, call.to_token_stream(), "bytes")
            }
            "vec" | "format" => {
                self.error(&call.path, format!("a device has no heap, so `{name}!` is not supported; use an array"))
            }
            _ => self
                .error(&call.path, "a device cannot run this macro here; if it gives a constant, put it in a `const`"),
        })
    }

    /// A `bool` that rustc knows.
    fn flag(&mut self, at: Span, value: TokenStream) -> Walked {
        let kind = quote!(Literal(Literal::Int(#value as i128), LiteralType::Is(CastType::Named(Primitive::Bool))));
        self.walked(at, kind, value, Known::Number)
    }

    fn report(&mut self, at: Span, channel: &str, message: Message) -> Walked {
        let (trees, mut probes) = self.exprs(message.arguments.iter().map(|argument| &argument.value));
        let mut facts = Vec::new();
        for probe in &mut probes {
            let (slot, registry) = (self.slot(), super::registry());
            *probe = quote!(*#slot.by(&#probe));
            facts.push(self.optional_fact(quote!({
                let __shown = #slot.referent().referent();
                __shown.learn(#registry);
                __shown.ty()
            })));
        }
        let only_debug = message.arguments.iter().map(|argument| argument.only_debug);
        let (channel, shown, text) = (Ident::new(channel, Span::call_site()), shown(), message.text);
        let render = quote!(|#shown| ::std::string::ToString::to_string(&#text));
        let kind = quote!(Report(Channel::#channel, &Format { arguments: &[#((#trees, #only_debug, #facts)),*], render: #render }));
        let end = (channel == "Panic").then(|| quote!(loop {}));
        let types = message
            .arguments
            .iter()
            .map(|argument| if argument.is_count { quote!(&::core::primitive::usize) } else { quote!(_) });
        self.walked(at, kind, quote!(({ let _: (#(#types,)*) = (#(&#probes,)*); #end })), Known::Settled)
    }

    /// `let name = value;` for a name that the user cannot write, and `rest` in its scope.
    fn with_hidden(
        &mut self,
        at: Span,
        name: &str,
        value: &Expr,
        rest: impl FnOnce(&mut Self, Expr) -> Walked,
    ) -> Walked {
        let (mark, name) = (self.scopes.mark(), Ident::new(name, Span::mixed_site()));
        let Walked { tree: value, probe: init, .. } = self.expr(value);
        let pattern = self.binding(&parse_quote!(#name), Known::Other).tree;
        let declaration = self.walked(at, quote!(Declare(&#pattern, Some(&#value), None)), quote!(), Known::Other).tree;
        let Walked { tree, probe, .. } = rest(self, parse_quote!(#name));
        self.scopes.release(mark);
        self.walked(
            at,
            quote!(Block(&[#declaration], Some(&#tree))),
            quote!(({ let #name = #init; #probe })),
            Known::Other,
        )
    }

    /// Panics with `message` unless `holds`.
    fn unless(&mut self, at: Span, holds: &Expr, message: Message) -> Walked {
        let holds = grouped(holds);
        let Walked { tree: fails, probe: test, .. } = self.expr(&parse_quote_spanned!(at=> !#holds));
        let Walked { tree, probe, .. } = self.report(at, "Panic", message);
        self.walked(at, quote!(If(&#fails, &#tree, None)), quote!((if #test { #probe })), Known::Settled)
    }

    fn assertion(&mut self, at: Span, name: &str, call: &Macro, inputs: &[Expr]) -> syn::Result<Walked> {
        let (left, right, custom) = match (name, inputs) {
            ("assert", [holds, custom @ ..]) => {
                let standard = format!("assertion failed: {}", as_written(holds));
                let standard = Message::fixed(quote!(#standard));
                return Ok(self.unless(at, holds, Message::parse(custom)?.unwrap_or(standard)));
            }
            ("assert_eq" | "assert_ne", [left, right, custom @ ..]) => {
                (grouped(left), grouped(right), Message::parse(custom)?)
            }
            _ => return Err(syn::Error::new_spanned(call, "this assertion needs more arguments")),
        };
        let op = if name == "assert_eq" { quote!(==) } else { quote!(!=) };
        let heading = format!("assertion `left {op} right` failed");
        let mut message = headed(quote!(#heading), custom);
        Ok(self.with_hidden(at, "__left", &parse_quote!(&#left), |this, left| {
            this.with_hidden(at, "__right", &parse_quote!(&#right), |this, right| {
                let holds = parse_quote_spanned!(at=> *#left #op *#right);
                let (left, right, heading) = (message.show(left), message.show(right), &message.text);
                message.text = quote!(::std::format!("{}\n  left: {:?}\n right: {:?}", #heading, #left, #right));
                this.unless(at, &holds, message)
            })
        }))
    }

    fn debug(&mut self, at: Span, inputs: &[Expr]) -> Walked {
        let position = quote_spanned!(at=> ::core::file!(), ::core::line!(), ::core::column!());
        match inputs {
            [] => self.report(at, "Stderr", Message::fixed(quote!(::std::format!("[{}:{}:{}]\n", #position)))),
            [input] => self.with_hidden(at, "__value", input, |this, value| {
                let mut message = Message::default();
                let (shown, written) = (message.show(value.clone()), as_written(input));
                message.text = quote!(::std::format!("[{}:{}:{}] {} = {:#?}\n", #position, #written, #shown));
                let (Walked { tree: print, probe: first, .. }, Walked { tree, probe, .. }) =
                    (this.report(at, "Stderr", message), this.expr(&value));
                this.walked(at, quote!(Block(&[#print], Some(&#tree))), quote!({ #first; #probe }), Known::Other)
            }),
            _ => self.expr(&parse_quote_spanned!(at=> (#(::std::dbg!(#inputs),)*))),
        }
    }
}

/// A statement that compiles only if `path` names the macro of std that it is spelled as.
fn is_of_std(path: &syn::Path) -> Option<TokenStream> {
    let name = &path.segments.last()?.ident;
    let at = name.span();
    match name.to_string().as_str() {
        // `core` has a `panic!` of its own, which will do as well, and so will any that does not return.
        "panic" => Some(quote_spanned!(at=> let _ = || -> ! { #path!() };)),
        // rustc expands these in the tree, whoever's they are.
        "cfg" | "line" | "column" | "file" | "stringify" | "concat" | "include_bytes" => None,
        _ => {
            let alias = Ident::new("a_device_runs_only_the_macro_of_std", at);
            let oxcl = crate::root::oxcl();
            Some(quote!({ use #path as #alias; { use #oxcl::__private::probe::same::#name::*; use #alias as _; } }))
        }
    }
}

/// The expression as one token. Parentheses would count as its start when it panics.
pub(super) fn grouped(expr: &Expr) -> Group {
    Group::new(Delimiter::None, expr.to_token_stream())
}

/// `heading`, or `heading: message`.
fn headed(heading: TokenStream, message: Option<Message>) -> Message {
    match message {
        Some(Message { arguments, text }) => {
            Message { arguments, text: quote!(::std::format!("{}: {}", #heading, #text)) }
        }
        None => Message::fixed(heading),
    }
}

pub(crate) fn matches_inputs(input: ParseStream<'_>) -> syn::Result<(Expr, Pat, Option<Expr>)> {
    let (value, _, pattern) = (input.parse()?, input.parse::<Token![,]>()?, Pat::parse_multi_with_leading_vert(input)?);
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pattern, guard))
}
