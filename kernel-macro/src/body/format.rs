//! Format strings. The device sends the arguments, and the host runs `format!` on the user's own string.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Expr, ExprLit, Lit};

use super::expr::ungrouped;

/// An argument of a message.
pub(super) struct Argument {
    pub value: Expr,
    /// Whether only `Debug` is asked of it.
    pub only_debug: bool,
    /// Whether it is a width or a precision, and so a `usize`.
    pub is_count: bool,
}

/// A message, and the values that it shows.
#[derive(Default)]
pub(super) struct Message {
    pub arguments: Vec<Argument>,
    /// An expression that displays as the text, given the arguments in [`shown`].
    pub text: TokenStream,
}

/// The slice of arguments in a message's closure.
pub(super) fn shown() -> Ident {
    Ident::new("__shown", Span::mixed_site())
}

/// How a placeholder uses an argument.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Debug,
    Other,
    /// As a width or a precision.
    Count,
}

/// Each argument that a format string mentions, by name or by number. `format!` itself reports a malformed one.
fn uses(format: &str) -> Vec<(String, Use)> {
    let (mut found, mut next, mut rest) = (Vec::new(), 0usize.., format);
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(escaped) = after.strip_prefix('{') {
            rest = escaped;
            continue;
        }
        let (placeholder, after) = after.split_once('}').unwrap_or((after, ""));
        let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let mut positional = || next.next().unwrap_or_default().to_string();
        if spec.contains(".*") {
            found.push((positional(), Use::Count));
        }
        for (dollar, _) in spec.match_indices('$') {
            let word = spec[..dollar]
                .rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .next()
                .unwrap_or_default();
            // A leading zero is the flag for padding.
            let count = word.strip_prefix('0').filter(|count| !count.is_empty()).unwrap_or(word);
            found.extend((!count.is_empty()).then(|| (count.to_owned(), Use::Count)));
        }
        let name = if name.trim().is_empty() { positional() } else { name.trim().to_owned() };
        found.push((name, if spec.trim_end().ends_with('?') { Use::Debug } else { Use::Other }));
        rest = after;
    }
    found
}

impl Message {
    pub fn fixed(text: TokenStream) -> Self {
        Self { arguments: Vec::new(), text }
    }

    /// The message of `format!(inputs)`. `None` if there are no inputs.
    pub fn parse(inputs: &[Expr]) -> syn::Result<Option<Self>> {
        let Some((first, given)) = inputs.split_first() else { return Ok(None) };
        let Expr::Lit(ExprLit { lit: Lit::Str(format), .. }) = ungrouped(first) else {
            return Err(syn::Error::new_spanned(first, "on a device, a format string must be a plain string literal"));
        };
        let uses = uses(&format.value());
        let mut named: Vec<(Option<Ident>, Expr)> = given
            .iter()
            .map(|argument| match argument {
                Expr::Assign(assign) if let Expr::Path(name) = &*assign.left => {
                    (name.path.get_ident().cloned(), (*assign.right).clone())
                }
                _ => (None, argument.clone()),
            })
            .collect();
        for (name, _) in &uses {
            if let Ok(mut captured) = syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, name)
                && !named.iter().any(|(known, _)| known.as_ref() == Some(&captured))
            {
                captured.set_span(format.span());
                named.push((Some(captured.clone()), syn::parse_quote!(#captured)));
            }
        }
        let (mut message, mut passed, shown) = (Self::default(), Vec::new(), shown());
        for (position, (name, value)) in named.into_iter().enumerate() {
            let is_this = |used: &str| used == position.to_string() || name.as_ref().is_some_and(|name| name == used);
            let own: Vec<_> = uses.iter().filter(|(used, _)| is_this(used)).map(|(_, how)| *how).collect();
            let (name, count) = (name.map(|name| quote!(#name =)), own.contains(&Use::Count).then(|| quote!(.count())));
            passed.push(quote!(#name #shown[#position] #count));
            message.arguments.push(Argument {
                value,
                only_debug: !own.contains(&Use::Other),
                is_count: count.is_some(),
            });
        }
        message.text = quote!(::std::format!(#format, #(#passed),*));
        Ok(Some(message))
    }

    /// Adds a value that is shown with `Debug`, and gives the expression for it.
    pub fn show(&mut self, value: Expr) -> TokenStream {
        let (position, shown) = (self.arguments.len(), shown());
        self.arguments.push(Argument { value, only_debug: true, is_count: false });
        quote!(#shown[#position])
    }
}
