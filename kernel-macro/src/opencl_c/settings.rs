//! The macro's own arguments.

use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Lit, LitStr, Token, Type};

pub(super) struct Settings {
    pub path: LitStr,
    pub defines: Vec<(String, String)>,
    pub options: Vec<String>,
    pub folders: Vec<String>,
    types: Vec<(String, Type)>,
}

impl Settings {
    /// The Rust type that the user named for a C type.
    pub fn rust_type(&self, name: &str) -> Option<&Type> {
        self.types.iter().find(|(known, _)| known == name).map(|(_, ty)| ty)
    }
}

impl Parse for Settings {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (defines, options, folders, types) = Default::default();
        let mut settings = Self { path: input.parse()?, defines, options, folders, types };
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let name: Ident = input.parse()?;
            let list;
            syn::parenthesized!(list in input);
            match name.to_string().as_str() {
                "define" => settings.defines.extend(list.parse_terminated(define, Token![,])?),
                "option" => settings.options.extend(list.parse_terminated(option, Token![,])?),
                "include_dir" => settings.folders.extend(list.parse_terminated(text, Token![,])?),
                "types" => settings.types.extend(list.parse_terminated(rust_type, Token![,])?),
                _ => return Err(syn::Error::new(name.span(), "expected `define`, `option`, `include_dir` or `types`")),
            }
        }
        Ok(settings)
    }
}

fn text(input: ParseStream<'_>) -> syn::Result<String> {
    Ok(input.parse::<LitStr>()?.value())
}

/// Signatures must be read as the driver will read them.
fn option(input: ParseStream<'_>) -> syn::Result<String> {
    let (span, option) = (input.span(), text(input)?);
    if option.split_whitespace().any(|word| word.starts_with("-D") || word.starts_with("-I")) {
        return Err(syn::Error::new(
            span,
            "write `define(NAME = \"text\")` for `-D`, and `include_dir(\"folder\")` for `-I`",
        ));
    }
    Ok(option)
}

fn define(input: ParseStream<'_>) -> syn::Result<(String, String)> {
    let name = Ident::parse_any(input)?.unraw().to_string();
    if input.parse::<Option<Token![=]>>()?.is_none() {
        return Ok((name, "1".to_owned()));
    }
    let span = input.span();
    let value = match input.parse()? {
        Lit::Str(text) => text.value(),
        Lit::Int(number) if number.suffix().is_empty() => number.base10_digits().to_owned(),
        _ => return Err(syn::Error::new(span, "expected an integer, or C in a string, such as \"0.5f\"")),
    };
    if value.contains(['\n', '\r', '\0']) || value.contains("/*") || value.trim_end().ends_with('\\') {
        return Err(syn::Error::new(span, "a define must end on its line"));
    }
    Ok((name, value))
}

fn rust_type(input: ParseStream<'_>) -> syn::Result<(String, Type)> {
    let name = Ident::parse_any(input)?.unraw().to_string();
    input.parse::<Token![=]>()?;
    Ok((name, input.parse()?))
}
