//! Finds the kernels among preprocessed tokens, and what their parameters are.

use std::collections::HashMap;
use std::rc::Rc;

use super::lexer::{Token, split_list};
use super::macros::DOUBT;
use super::preprocess::Unit;
use super::{Place, Problem};

/// The most tokens in a signature or a typedef, which keeps the search linear.
const LONGEST: usize = 4096;

pub(super) struct Kernel {
    pub name: String,
    pub at: Place,
    pub parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Value(Element),
    Global { element: Element, written: bool },
    Local(Element),
    Image { written: bool },
    Sampler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Element {
    /// Rust's name for the scalar, and how many of them it takes the room of.
    Number(&'static str, usize),
    /// A C type for which the user has named a Rust type.
    Named(String),
    /// `void`.
    Any,
}

/// What is known of a type from its words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Type {
    /// The words that name it, such as `unsigned int`, once typedefs are followed.
    words: Vec<Rc<str>>,
    pointers: usize,
    space: Option<&'static str>,
    /// Whether what it points to is constant.
    constant: bool,
    /// Whether an image may be written.
    written: bool,
    /// A name with several meanings, if it rests on one.
    doubt: Option<Rc<str>>,
}

struct Finder<'a> {
    /// Whether the user has named a Rust type for a C type.
    is_named: &'a dyn Fn(&str) -> bool,
    typedefs: HashMap<Rc<str>, Type>,
}

pub(super) fn find_kernels(unit: &Unit, is_named: &dyn Fn(&str) -> bool) -> Result<Vec<Kernel>, Problem> {
    let (tokens, mut kernels) = (without_attributes(&unit.tokens)?, Vec::<Kernel>::new());
    let mut finder = Finder { is_named, typedefs: HashMap::new() };
    // Both words are reserved, so braces need no counting. They need not balance, where both branches of an `#if` are here.
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index + 1..tokens.len().min(index + LONGEST)];
        if token.is("typedef") {
            finder.typedef(rest);
        } else if token.is("kernel") || token.is("__kernel") {
            let kernel = finder.kernel(token, rest)?;
            let kinds =
                |kernel: &Kernel| kernel.parameters.iter().map(|parameter| parameter.kind.clone()).collect::<Vec<_>>();
            match kernels.iter_mut().find(|known| known.name == kernel.name) {
                Some(known) if kinds(known) == kinds(&kernel) => *known = kernel,
                Some(known) => {
                    return token
                        .at
                        .problem(format!("`{}` has other parameters in line {}", kernel.name, known.at.line));
                }
                None => kernels.push(kernel),
            }
        } else if let Some(name) =
            token.text.strip_suffix(DOUBT).filter(|_| rest.first().is_some_and(|next| next.is("void")))
        {
            // It stands where `__kernel` would. Taking it for one would make wrappers of helpers.
            if name.to_ascii_lowercase().contains("kernel") {
                return token.at.problem(doubtful(name));
            }
        }
    }
    if kernels.is_empty() { Err(Problem(None, "the file has no kernel".to_owned())) } else { Ok(kernels) }
}

fn doubtful(name: &str) -> String {
    format!("`{name}` has several meanings, between which only the driver decides; choose one with `define(..)`")
}

fn without_attributes(mut tokens: &[Token]) -> Result<Vec<Token>, Problem> {
    let mut plain = Vec::new();
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        let hint = first.is("__kernel_exec") || first.is("kernel_exec");
        if !(hint || ["__attribute__", "__attribute", "_Pragma"].contains(&&*first.text))
            || !rest.first().is_some_and(|t| t.is("("))
        {
            plain.push(first.clone());
            continue;
        }
        let Some((_, used)) = split_list(rest[1..].iter()) else { return first.at.problem("this is never closed") };
        tokens = &rest[used + 1..];
        plain.extend(hint.then(|| Token { text: "kernel".into(), ..first.clone() }));
    }
    Ok(plain)
}

impl Finder<'_> {
    /// Notes a typedef of a plain type. Any other is left unknown, which only matters if a signature uses it.
    fn typedef(&mut self, tokens: &[Token]) {
        let mut plain = tokens.split_inclusive(|token| !token.is_word() && !token.is("*"));
        let Some([words @ .., name, end]) = plain.next() else { return };
        if !end.is(";") || (self.is_named)(&name.text) {
            return;
        }
        let Ok(mut ty) = self.parse_type(words) else { return };
        if self.typedefs.get(&name.text).is_some_and(|known| *known != ty) {
            ty.doubt = Some(name.text.clone());
        }
        self.typedefs.insert(name.text.clone(), ty);
    }

    fn kernel(&self, keyword: &Token, tokens: &[Token]) -> Result<Kernel, Problem> {
        let head = tokens.iter().take_while(|token| token.is_word()).count();
        let ([before @ .., name], [open, rest @ ..]) = tokens.split_at(head) else {
            return keyword.at.problem("expected `void`, a name and `(` after this");
        };
        if let Some(word) = before.iter().find(|word| !["void", "extern", "inline"].contains(&&*word.text)) {
            return word.at.problem(format!("expected `void`, not `{}`", word.text));
        }
        if let Some(name) = name.text.strip_suffix(DOUBT) {
            return keyword.at.problem(doubtful(name));
        }
        let Some((list, _)) = open.is("(").then(|| split_list(rest.iter())).flatten() else {
            return open.at.problem(format!("expected the parameters of `{}` in parentheses", name.text));
        };
        let parameters = match list.as_slice() {
            [only] if only.iter().all(|token| token.is("void")) => Vec::new(),
            _ => list.iter().map(|tokens| self.parameter(tokens, &open.at)).collect::<Result<_, _>>()?,
        };
        Ok(Kernel { name: name.text.to_string(), at: name.at.clone(), parameters })
    }

    fn parameter(&self, tokens: &[Token], list: &Place) -> Result<Parameter, Problem> {
        let (tokens, brackets) = tokens.split_at(tokens.iter().position(|token| token.is("[")).unwrap_or(tokens.len()));
        let Some(last) = tokens.last() else { return list.problem("a parameter in this list is empty") };
        let whole = self.parse_type(tokens)?;
        // A prototype can leave the name out.
        let is_name = last.is_word()
            && whole.words.len() > 1
            && whole.words.last() == Some(&last.text)
            && !is_integer_word(&last.text);
        let (mut ty, name) =
            if is_name { (self.parse_type(&tokens[..tokens.len() - 1])?, &*last.text) } else { (whole, "") };
        ty.pointers += brackets.iter().filter(|token| token.is("[")).count();
        let kind = self.kind(&ty).or_else(|reason| tokens[0].at.problem(reason))?;
        Ok(Parameter { name: name.trim_end_matches(DOUBT).to_owned(), kind })
    }

    fn parse_type(&self, tokens: &[Token]) -> Result<Type, Problem> {
        let mut ty = Type::default();
        for token in tokens {
            match token.text.strip_prefix("__").unwrap_or(&token.text) {
                "*" => ty.pointers += 1,
                _ if !token.is_word() => return token.at.problem(format!("cannot understand `{}` here", token.text)),
                "global" => ty.space = Some("global"),
                "constant" => ty.space = Some("constant"),
                "local" => ty.space = Some("local"),
                "const" => ty.constant |= ty.pointers == 0,
                "write_only" | "read_write" => ty.written = true,
                "private" | "read_only" | "volatile" | "restrict" | "restrict__" | "register" | "struct" | "union"
                | "enum" => {}
                _ if ty.words.is_empty()
                    && ty.pointers == 0
                    && let Some(known) = self.typedefs.get(&token.text) =>
                {
                    // `const` beside a typedef of a pointer is about the pointer.
                    let constant = known.constant || (ty.constant && known.pointers == 0);
                    ty = Type {
                        constant,
                        space: known.space.or(ty.space),
                        written: known.written || ty.written,
                        ..known.clone()
                    };
                }
                _ => ty.words.push(token.text.clone()),
            }
        }
        Ok(ty)
    }

    fn kind(&self, ty: &Type) -> Result<Kind, String> {
        let marked = ty.words.iter().find_map(|word| word.strip_suffix(DOUBT));
        if let Some(name) = marked.or(ty.doubt.as_deref()) {
            return Err(doubtful(name));
        }
        let name = canonical(&ty.words);
        let element = || match name.as_str() {
            _ if (self.is_named)(&name) => Ok(Element::Named(name.clone())),
            "void" if ty.pointers == 1 => Ok(Element::Any),
            "" => Err("this parameter has no type".to_owned()),
            "bool" | "size_t" | "ptrdiff_t" => {
                Err(format!("the size of `{name}` depends on the device; use an integer type"))
            }
            _ if name.starts_with("image") && name.ends_with("_t") => {
                Err(format!("`{name}` is not supported; `image2d_t` is"))
            }
            _ => number(&name).ok_or_else(|| {
                format!("cannot understand the type `{name}`; if it is a struct, add `types({name} = YourType)`")
            }),
        };
        match (ty.pointers, ty.space, name.as_str()) {
            (0, _, "image2d_t") => Ok(Kind::Image { written: ty.written }),
            (0, _, "sampler_t") => Ok(Kind::Sampler),
            (0, ..) => element().map(Kind::Value),
            (1, Some("local"), _) => element().map(Kind::Local),
            (1, Some(space), _) => {
                element().map(|element| Kind::Global { element, written: space == "global" && !ty.constant })
            }
            (1, None, _) => Err("a kernel's pointer needs `__global`, `__constant` or `__local`".to_owned()),
            _ => Err("a kernel cannot take a pointer to a pointer".to_owned()),
        }
    }
}

fn is_integer_word(word: &str) -> bool {
    ["signed", "unsigned", "char", "short", "int", "long"].contains(&word)
}

/// One word for a type that C lets be written in several, such as `ulong` for `unsigned long int`.
fn canonical(words: &[Rc<str>]) -> String {
    let count = |wanted: &str| words.iter().filter(|word| ***word == *wanted).count();
    if words.is_empty() || !words.iter().all(|word| is_integer_word(word)) || count("long") > 1 {
        return words.join(" ");
    }
    let size = ["char", "short", "long"].into_iter().find(|size| count(size) > 0).unwrap_or("int");
    format!("{}{size}", if count("unsigned") > 0 { "u" } else { "" })
}

fn number(name: &str) -> Option<Element> {
    const SCALARS: [(&str, &str); 11] = [
        ("char", "i8"),
        ("uchar", "u8"),
        ("short", "i16"),
        ("ushort", "u16"),
        ("int", "i32"),
        ("uint", "u32"),
        ("long", "i64"),
        ("ulong", "u64"),
        ("half", "u16"),
        ("float", "f32"),
        ("double", "f64"),
    ];
    const LANES: [(&str, usize); 6] = [("", 1), ("2", 2), ("3", 4), ("4", 4), ("8", 8), ("16", 16)];
    SCALARS.iter().find_map(|(c, rust)| {
        let suffix = name.strip_prefix("atomic_").unwrap_or(name).strip_prefix(c)?;
        LANES.iter().find(|(lanes, _)| *lanes == suffix).map(|(_, room)| Element::Number(rust, *room))
    })
}
