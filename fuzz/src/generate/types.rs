//! The types of random programs, and the patterns of types that templates are written in.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

pub const SIGNED: [&str; 5] = ["i8", "i16", "i32", "i64", "isize"];
pub const UNSIGNED: [&str; 5] = ["u8", "u16", "u32", "u64", "usize"];
pub const FLOATS: [&str; 2] = ["f32", "f64"];
pub const OTHER_SCALARS: [&str; 2] = ["bool", "char"];

pub const BOOL: Ty = Ty::Scalar("bool");
pub const U32: Ty = Ty::Scalar("u32");
pub const U64: Ty = Ty::Scalar("u64");
pub const USIZE: Ty = Ty::Scalar("usize");

/// Every type is `Copy`, `Debug` and `PartialOrd`, and those without floats are `Ord`.
#[derive(Clone, PartialEq)]
pub enum Ty {
    Scalar(&'static str),
    Tuple(Vec<Ty>),
    Array(Box<Ty>, usize),
    Adt(Rc<Definition>, Vec<Ty>),
    /// Only the items of iterators and the parameters of closures are references.
    Ref(Box<Ty>),
    /// A type parameter. In a template, its letter says what it may be.
    Parameter(char),
}

/// A struct or enum. Its type parameters are `T` and `E`.
#[derive(PartialEq)]
pub struct Definition {
    pub name: String,
    pub is_enum: bool,
    pub parameters: usize,
    pub variants: Vec<Variant>,
}

#[derive(Clone, PartialEq)]
pub struct Variant {
    pub path: String,
    pub has_names: bool,
    pub fields: Vec<Ty>,
}

pub type Bindings = BTreeMap<char, Ty>;

impl Variant {
    pub fn positional(path: &str, fields: Vec<Ty>) -> Self {
        Self { path: path.to_owned(), has_names: false, fields }
    }

    pub fn field_name(&self, position: usize) -> String {
        if self.has_names { format!("f{position}") } else { position.to_string() }
    }

    /// `path`, `path(parts)` or `path { names: parts }`: a declaration, a value or a pattern.
    pub fn spell(&self, path: &str, parts: &[String]) -> String {
        let named = parts.iter().enumerate().map(|(at, part)| format!("{}: {part}", self.field_name(at)));
        match parts {
            [] => path.to_owned(),
            _ if self.has_names => format!("{path} {{ {} }}", list(named)),
            _ => format!("{path}({})", list(parts)),
        }
    }
}

/// `Option`, `Result` and `Ordering`.
pub fn standard_definitions() -> Vec<Rc<Definition>> {
    let holding = |path, parameter| Variant::positional(path, vec![Ty::Parameter(parameter)]);
    let unit = |path| Variant::positional(path, Vec::new());
    let define = |name: &str, parameters, variants| {
        Rc::new(Definition { name: name.into(), is_enum: true, parameters, variants })
    };
    vec![
        define("Option", 1, vec![unit("None"), holding("Some", 'T')]),
        define("Result", 2, vec![holding("Ok", 'T'), holding("Err", 'E')]),
        define("Ordering", 0, ["Ordering::Less", "Ordering::Equal", "Ordering::Greater"].map(unit).into()),
    ]
}

pub fn list<T: fmt::Display>(parts: impl IntoIterator<Item = T>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

impl Ty {
    pub fn is_one_of(&self, names: &[&str]) -> bool {
        matches!(self, Self::Scalar(name) if names.contains(name))
    }

    pub fn is_signed(&self) -> bool {
        self.is_one_of(&SIGNED)
    }

    pub fn is_integer(&self) -> bool {
        self.is_signed() || self.is_one_of(&UNSIGNED)
    }

    pub fn is_float(&self) -> bool {
        self.is_one_of(&FLOATS)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// The width of a number.
    pub fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(usize::BITS)
    }

    /// Whether `test` holds for it or for a type inside it.
    pub fn contains(&self, test: fn(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Self::Tuple(parts) => parts.iter().any(|part| part.contains(test)),
                Self::Array(inner, _) | Self::Ref(inner) => inner.contains(test),
                Self::Adt(..) => self.variants().iter().flat_map(|variant| &variant.fields).any(|ty| ty.contains(test)),
                Self::Scalar(_) | Self::Parameter(_) => false,
            }
    }

    /// The variants of a struct or enum, at its type arguments.
    pub fn variants(&self) -> Vec<Variant> {
        let Self::Adt(definition, arguments) = self else { return Vec::new() };
        let bindings: Bindings = ['T', 'E'].into_iter().zip(arguments.iter().cloned()).collect();
        let fields =
            |variant: &Variant| variant.fields.iter().map(|ty| ty.fill(&mut |name| bindings[&name].clone())).collect();
        definition.variants.iter().map(|variant| Variant { fields: fields(variant), ..variant.clone() }).collect()
    }

    /// The type with each parameter replaced.
    pub fn fill(&self, with: &mut dyn FnMut(char) -> Ty) -> Ty {
        match self {
            Self::Scalar(_) => self.clone(),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.fill(with)).collect()),
            Self::Array(element, len) => Self::Array(Box::new(element.fill(with)), *len),
            Self::Adt(definition, parts) => {
                Self::Adt(definition.clone(), parts.iter().map(|part| part.fill(with)).collect())
            }
            Self::Ref(inner) => Self::Ref(Box::new(inner.fill(with))),
            Self::Parameter(name) => with(*name),
        }
    }

    /// Whether a template's parameter with this letter may stand for the type.
    pub fn suits(&self, letter: char) -> bool {
        let has_references = || self.contains(|ty| matches!(ty, Self::Ref(_)));
        match letter {
            'I' | 'J' => self.is_integer(),
            'S' => self.is_signed(),
            'U' => self.is_one_of(&UNSIGNED),
            'F' => self.is_float(),
            'N' | 'M' => self.is_number(),
            'O' => !self.contains(Self::is_float) && !has_references(),
            'X' | 'Y' => true,
            _ => !has_references(),
        }
    }

    /// `bindings`, with what else makes this pattern equal to `ty`.
    pub fn matching(&self, ty: &Ty, bindings: &Bindings) -> Option<Bindings> {
        let all = |patterns: &[Ty], types: &[Ty]| {
            patterns.iter().zip(types).try_fold(bindings.clone(), |so_far, (pattern, ty)| pattern.matching(ty, &so_far))
        };
        match (self, ty) {
            (Self::Parameter(letter), _) => {
                let mut bindings = bindings.clone();
                (ty.suits(*letter) && bindings.entry(*letter).or_insert_with(|| ty.clone()) == ty).then_some(bindings)
            }
            (Self::Tuple(patterns), Self::Tuple(types)) if patterns.len() == types.len() => all(patterns, types),
            (Self::Adt(wanted, patterns), Self::Adt(found, types)) if wanted.name == found.name => all(patterns, types),
            (Self::Array(pattern, wanted), Self::Array(ty, found)) if wanted == found => pattern.matching(ty, bindings),
            (Self::Ref(pattern), Self::Ref(ty)) => pattern.matching(ty, bindings),
            _ => (self == ty).then(|| bindings.clone()),
        }
    }

    /// Reads a type as it is displayed.
    pub fn parse(text: &str, definitions: &[Rc<Definition>]) -> Ty {
        let one = |text| Self::parse(text, definitions);
        let all = |text| split_list(text).into_iter().map(one).collect();
        let scalars = [&SIGNED[..], &UNSIGNED, &FLOATS, &OTHER_SCALARS].concat();
        if let Some(inner) = text.strip_prefix('&') {
            Self::Ref(Box::new(one(inner)))
        } else if let Some(parts) = between(text, '(', ')') {
            Self::Tuple(all(parts))
        } else if let Some((element, len)) = between(text, '[', ']').and_then(|inner| inner.rsplit_once("; ")) {
            Self::Array(Box::new(one(element)), len.parse().expect("an array's length is a number"))
        } else if let Some(name) = scalars.iter().find(|name| **name == text) {
            Self::Scalar(name)
        } else if let Ok(letter) = text.parse() {
            Self::Parameter(letter)
        } else {
            let (name, arguments) = text.strip_suffix('>').and_then(|rest| rest.split_once('<')).unwrap_or((text, ""));
            let definition = definitions.iter().find(|definition| definition.name == name);
            Self::Adt(definition.unwrap_or_else(|| panic!("`{text}` is no type")).clone(), all(arguments))
        }
    }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Splits a list of types at the commas that are outside all brackets.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_outer_comma = |letter: char| {
        depth += i32::from("([<".contains(letter)) - i32::from(")]>".contains(letter));
        letter == ',' && depth == 0
    };
    text.split(is_outer_comma).map(str::trim).filter(|part| !part.is_empty()).collect()
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(name) => f.write_str(name),
            Self::Tuple(parts) => write!(f, "({})", list(parts)),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Adt(definition, arguments) if arguments.is_empty() => f.write_str(&definition.name),
            Self::Adt(definition, arguments) => write!(f, "{}<{}>", definition.name, list(arguments)),
            Self::Ref(inner) => write!(f, "&{inner}"),
            Self::Parameter(letter) => write!(f, "{letter}"),
        }
    }
}
