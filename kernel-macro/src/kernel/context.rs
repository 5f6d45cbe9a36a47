//! Tells whether a kernel stands in an `impl` or a trait. A macro is shown only its own item, so this reads the source.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

const MARK: &str = "__the_kernel";

pub(super) fn is_associated(name: Span) -> bool {
    let read = || std::fs::read_to_string(name.local_file()?).ok();
    let Some(source) = (name.start().column > "fn ".len()).then(read).flatten() else { return false };
    let lines: Vec<_> = source.lines().collect();
    let Some((own, before)) = lines.get(..name.start().line).and_then(<[_]>::split_last) else { return false };

    // Lexing a whole file is slow, so the indentation must suggest it first.
    let indent = |line: &str| line.len() - line.trim_start().len();
    let header = before.iter().rfind(|line| !line.trim().is_empty() && indent(line) < indent(own)).unwrap_or(own);
    if !["impl", "trait"].iter().any(|word| header.contains(word)) && header.trim() != "{" {
        return false;
    }
    let (head, tail) = own.split_at(own.char_indices().nth(name.start().column).map_or(0, |(at, _)| at));
    let marked = format!("{}\n{head} {MARK} {tail}\n{}", before.join("\n"), lines[before.len() + 1..].join("\n"));
    marked.parse().is_ok_and(|tokens| has_mark_as_member(tokens, false))
}

/// Whether the mark is directly inside an `impl` or a trait. `is_body` says that these tokens are the body of one.
fn has_mark_as_member(tokens: TokenStream, is_body: bool) -> bool {
    let mut keyword = None;
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) if word == MARK => is_body,
        TokenTree::Ident(word) if ["impl", "trait", "fn", "mod"].iter().any(|known| word == known) => {
            keyword.get_or_insert(word);
            false
        }
        TokenTree::Punct(end) if end.as_char() == ';' => {
            keyword = None;
            false
        }
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            has_mark_as_member(group.stream(), keyword.take().is_some_and(|word| word == "impl" || word == "trait"))
        }
        TokenTree::Group(group) => has_mark_as_member(group.stream(), false),
        _ => false,
    })
}
