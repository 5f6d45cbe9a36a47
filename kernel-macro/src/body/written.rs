//! An expression's text, as `assert!` and `dbg!` show it.

use proc_macro2::{Delimiter, LineColumn, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// The tokens, with a space wherever the source has any. `stringify!` would guess, since parsing loses the spacing.
pub(crate) fn as_written(expr: &syn::Expr) -> String {
    let mut writer = Writer::default();
    writer.stream(expr.to_token_stream());
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    /// Where the last token ended, unless no space can follow it.
    end: Option<LineColumn>,
}

impl Writer {
    fn stream(&mut self, tokens: TokenStream) {
        for token in tokens {
            match &token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::None => ("", ""),
                    };
                    let hugs = group.delimiter() != Delimiter::Brace;
                    self.word(open, group.span_open());
                    self.end.take_if(|_| hugs);
                    self.stream(group.stream());
                    self.end.take_if(|_| hugs);
                    self.word(close, group.span_close());
                }
                TokenTree::Punct(punct) => {
                    // A method chain may be broken over lines.
                    self.end.take_if(|end| punct.as_char() == '.' && end.line != punct.span().start().line);
                    self.word(&token.to_string(), token.span());
                    self.end.take_if(|_| punct.spacing() == Spacing::Joint);
                }
                _ => self.word(&token.to_string(), token.span()),
            }
        }
    }

    fn word(&mut self, text: &str, span: Span) {
        if self.end.is_some_and(|end| end != span.start()) {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.end = Some(span.end());
    }
}

#[cfg(test)]
mod tests {
    use super::as_written;

    #[test]
    fn formatted_code_keeps_its_text() {
        for text in ["a[i] * -b.c(&d, 1) >= 2", "!x.iter().any(|&v| { v == 'a' })", "f::<u8>(0..=n).0 != \"a  b\""] {
            assert_eq!(as_written(&syn::parse_str(text).unwrap()), text);
        }
        assert_eq!(as_written(&syn::parse_str("a\n    .b(\n  c\n)\n  && d").unwrap()), "a.b(c) && d");
    }
}
