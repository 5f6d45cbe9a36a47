//! Where a name stands in its file. A macro is shown only its own item, so this reads the source.
//!
//! It only picks how rustc is asked, or the words of an error. Where the source cannot be read, it knows nothing.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

/// What the nearest declaration of a name is.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Standing {
    /// This is itself a function's name in an `impl` or a trait.
    Member,
    /// An item of the module.
    InModule,
    /// A marked function of an enclosing block.
    MarkedInBlock,
    /// An import from the root of num-traits.
    OfNumTraits,
    #[default]
    Unknown,
}

/// The standing of each name in a line, each time that it is there.
type Outline = HashMap<(usize, String), Vec<Standing>>;

const LINE: &str = "__line_";

pub(crate) fn standing(name: &Ident) -> Standing {
    thread_local!(static OUTLINES: RefCell<HashMap<PathBuf, (String, Outline)>> = RefCell::default());
    let Some(file) = name.span().local_file().filter(|_| !crate::body::is_from_macro(name.span())) else {
        return Standing::Unknown;
    };
    let Ok(source) = std::fs::read_to_string(&file) else { return Standing::Unknown };
    OUTLINES
        .with_borrow_mut(|outlines| {
            let (known, outline) = outlines.entry(file).or_default();
            if *known != source {
                (*outline, *known) = (outline_of(&source), source);
            }
            let (at, name) = (name.span().start(), name.to_string());
            let (line, all) = known.lines().nth(at.line.checked_sub(1)?).zip(outline.get(&(at.line, name.clone())))?;
            let count = |text: &str| {
                text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| *word == name).count()
            };
            let before = String::from_iter(line.chars().take(at.column));
            // A string or a comment may have the name too.
            let is_clear = count(line) == all.len() || all.iter().all(|standing| *standing == all[0]);
            is_clear.then(|| all.get(count(&before)).copied().unwrap_or(all[0]))
        })
        .unwrap_or_default()
}

fn outline_of(source: &str) -> Outline {
    // Parsed tokens have no positions, so each line begins with its number.
    let numbered: String = source.lines().zip(1..).map(|(line, number)| format!("{LINE}{number} {line}\n")).collect();
    let mut reader = Reader::default();
    reader.scope(numbered.parse().unwrap_or_default(), Kind::Module, &Names::default());
    reader.outline
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Module,
    Members,
    Block,
}

type Names = HashMap<String, Standing>;

#[derive(Default)]
struct Reader {
    line: usize,
    outline: Outline,
}

/// The items that these tokens declare, or `None` if they import a glob into a block.
fn declarations(tokens: &[TokenTree], kind: Kind) -> Option<Names> {
    let (mut names, mut is_marked) = (Names::new(), false);
    let mut words =
        tokens.iter().filter(|token| !matches!(token, TokenTree::Ident(word) if word.to_string().starts_with(LINE)));
    while let Some(token) = words.next().filter(|_| kind != Kind::Members) {
        match token {
            TokenTree::Group(list) if list.delimiter() == Delimiter::Bracket => {
                is_marked |=
                    matches!(list.stream().into_iter().last(), Some(TokenTree::Ident(last)) if last == "device");
            }
            TokenTree::Ident(word) if ["fn", "trait", "struct", "enum"].iter().any(|item| word == item) => {
                let standing = match (kind, std::mem::take(&mut is_marked)) {
                    (Kind::Module, _) => Standing::InModule,
                    (_, true) if word == "fn" => Standing::MarkedInBlock,
                    _ => Standing::Unknown,
                };
                names.extend(words.next().map(|name| (name.to_string(), standing)));
            }
            TokenTree::Ident(word) if word == "type" && kind == Kind::Block => {
                names.extend(words.next().map(|name| (name.to_string(), Standing::Unknown)));
            }
            // `use<..>` is a bound.
            TokenTree::Ident(word)
                if word == "use" && words.clone().next().is_some_and(|next| next.to_string() != "<") =>
            {
                let tree = TokenStream::from_iter(words.by_ref().take_while(|token| token.to_string() != ";").cloned());
                let of_num_traits = imports_of_num_traits(tree.clone());
                if kind == Kind::Block {
                    let mut imported = HashSet::new();
                    crate::compute::collect_names(
                        Some(tree).filter(|tree| !tree.to_string().contains('*'))?,
                        &mut imported,
                    );
                    names.extend(imported.into_iter().map(|name| (name, Standing::Unknown)));
                }
                names.extend(of_num_traits.into_iter().map(|name| (name, Standing::OfNumTraits)));
            }
            _ => {}
        }
    }
    Some(names)
}

/// The items at the root of num-traits that a `use` imports under their own names.
fn imports_of_num_traits(tree: TokenStream) -> Vec<String> {
    fn without_lines(tokens: TokenStream) -> TokenStream {
        let kept = tokens.into_iter().filter_map(|token| match token {
            TokenTree::Ident(word) if word.to_string().starts_with(LINE) => None,
            TokenTree::Group(group) => Some(Group::new(group.delimiter(), without_lines(group.stream())).into()),
            other => Some(other),
        });
        kept.collect()
    }
    let imports = syn::parse2(without_lines(tree)).map(|tree| crate::imports::imports(&tree)).unwrap_or_default();
    let is_own =
        |(name, path): &(Ident, Vec<Ident>)| matches!(&path[..], [root, own] if root == "num_traits" && own == name);
    imports.into_iter().filter(is_own).map(|(name, _)| name.to_string()).collect()
}

impl Reader {
    fn scope(&mut self, tokens: TokenStream, kind: Kind, outer: &Names) {
        let tokens = Vec::from_iter(tokens);
        let mut visible = match declarations(&tokens, kind) {
            Some(own) if own.is_empty() && kind != Kind::Module => return self.read(tokens, kind, outer),
            Some(own) => own,
            None => return self.read(tokens, kind, &Names::new()),
        };
        for (name, standing) in outer.iter().filter(|_| kind != Kind::Module) {
            visible.entry(name.clone()).or_insert(*standing);
        }
        self.read(tokens, kind, &visible);
    }

    fn read(&mut self, tokens: impl IntoIterator<Item = TokenTree>, kind: Kind, visible: &Names) {
        let (mut keyword, mut previous) = (None::<String>, String::new());
        for token in tokens {
            match token {
                TokenTree::Ident(word) => {
                    let word = word.to_string();
                    if let Some(line) = word.strip_prefix(LINE).and_then(|number| number.parse().ok()) {
                        self.line = line;
                        continue;
                    }
                    if ["impl", "trait", "fn", "mod"].contains(&word.as_str()) {
                        keyword.get_or_insert(word.clone());
                    }
                    let standing = match kind {
                        Kind::Members if previous == "fn" => Standing::Member,
                        _ => visible.get(&word).copied().unwrap_or_default(),
                    };
                    self.outline.entry((self.line, word.clone())).or_default().push(standing);
                    previous = word;
                }
                TokenTree::Punct(end) if end.as_char() == ';' => keyword = None,
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let inner = match keyword.take().as_deref() {
                        Some("mod") => Kind::Module,
                        Some("impl" | "trait") => Kind::Members,
                        _ => Kind::Block,
                    };
                    self.scope(group.stream(), inner, visible);
                }
                TokenTree::Group(group) => self.read(group.stream(), Kind::Block, visible),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Standing, outline_of};

    #[test]
    fn a_name_has_the_standing_of_its_nearest_declaration() {
        let source = "fn a() {}\nimpl T {\nfn b() {\na() } }\nmod m { fn c() {\na() } }\nfn d() { #[device] fn a() {}\na();\n\
                      { use x::a;\na() } }";
        let outline = outline_of(source);
        let found = [(3, "b"), (4, "a"), (6, "a"), (8, "a"), (10, "a")]
            .map(|(line, name)| outline[&(line, name.to_owned())][0]);
        assert!(
            found
                == [
                    Standing::Member,
                    Standing::InModule,
                    Standing::Unknown,
                    Standing::MarkedInBlock,
                    Standing::Unknown
                ]
        );
    }
}
