use std::fmt;

use oxcl_types::layout::{Primitive, Variant};

use crate::ir::fold::half_to_float;

/// A value from a device, which formats as the Rust value that it stands for would.
#[derive(Clone, Debug)]
enum Node {
    Scalar(Primitive, u64),
    Signed(i128),
    Unsigned(u128),
    Text(&'static str),
    /// Something that has no `Debug` that the host can run.
    Elided(&'static str),
    List(Vec<Shown>),
    Tuple(Vec<Shown>),
    Variant(Style, &'static Variant, Vec<Shown>),
}

/// Whose impls format a struct or an enum.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Style {
    Derived,
    /// Those of std, or of a crate that the library has twins for.
    Library,
    /// Those of glam's vector of this name.
    Glam(&'static str),
}

/// One of the traits of `std::fmt`.
struct Trait {
    format: fn(&Shown, &mut fmt::Formatter<'_>) -> fmt::Result,
    /// The same, without the flags of the placeholder.
    plain: fn(&Shown) -> String,
    kind: TraitKind,
}

#[derive(Clone, Copy, PartialEq)]
enum TraitKind {
    Debug,
    Display,
    Exponent,
    Radix,
}

/// An argument of a message. It formats as the Rust value that it stands for would.
#[derive(Clone)]
pub struct Shown(Node);

impl Shown {
    pub(crate) fn scalar(primitive: Primitive, bits: u64) -> Self {
        Self(Node::Scalar(primitive, bits))
    }

    pub(crate) fn text(text: &'static str) -> Self {
        Self(Node::Text(text))
    }

    pub(crate) fn elided(text: &'static str) -> Self {
        Self(Node::Elided(text))
    }

    pub(crate) fn list(items: Vec<Self>) -> Self {
        Self(Node::List(items))
    }

    pub(crate) fn tuple(items: Vec<Self>) -> Self {
        Self(Node::Tuple(items))
    }

    pub(crate) fn variant(style: Style, variant: &'static Variant, fields: Vec<Self>) -> Self {
        let join = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
        Self(match (style, variant.name, &fields[..]) {
            (Style::Library, "u128", &[Self(Node::Scalar(_, high)), Self(Node::Scalar(_, low))]) => {
                Node::Unsigned(join(high, low))
            }
            (Style::Library, "i128", &[Self(Node::Scalar(_, high)), Self(Node::Scalar(_, low))]) => {
                Node::Signed(join(high, low).cast_signed())
            }
            (Style::Library, "NonZero", [number]) => number.0.clone(),
            _ => Node::Variant(style, variant, fields),
        })
    }

    /// Whether the library's type of this name can be shown with other traits than `Debug`.
    pub(crate) fn has_every_format(name: &str) -> bool {
        matches!(name, "f16" | "bf16" | "Wrapping" | "u128" | "i128" | "NonZero" | "GlamQuat" | "GlamMask")
    }

    /// The value as a width or a precision, which Rust limits to 16 bits.
    pub fn count(&self) -> usize {
        if let Node::Scalar(_, bits) = self.0 { bits.min(u16::MAX.into()) as usize } else { 0 }
    }

    fn structure(&self, asked: &Trait, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tuple = |f: &mut fmt::Formatter<'_>, name: &str, items: &[Self]| {
            items.iter().fold(&mut f.debug_tuple(name), |tuple, item| tuple.field(item)).finish()
        };
        match &self.0 {
            Node::Scalar(_, bits) => write!(f, "{bits}"),
            Node::Signed(_) | Node::Unsigned(_) => (asked.format)(self, f),
            Node::Text(text) | Node::Elided(text) => f.write_str(text),
            Node::List(items) => f.debug_list().entries(items).finish(),
            Node::Tuple(items) if items.is_empty() => f.pad("()"),
            Node::Tuple(items) => tuple(f, "", items),
            Node::Variant(Style::Glam(name), _, lanes) if asked.kind == TraitKind::Debug => tuple(f, name, lanes),
            Node::Variant(Style::Glam(_), _, lanes) => {
                let lane = |lane| f.precision().map_or_else(|| format!("{lane}"), |digits| format!("{lane:.digits$}"));
                let lanes: Vec<_> = lanes.iter().map(lane).collect();
                write!(f, "[{}]", lanes.join(", "))
            }
            Node::Variant(Style::Library, variant, fields)
                if let Some(shown) = by_hand(variant.name, fields, asked, f) =>
            {
                shown
            }
            Node::Variant(_, variant, fields) => match (variant.name, &fields[..]) {
                (name, _) if variant.fields.first().is_none_or(|first| *first == "0") => tuple(f, name, fields),
                (name, _) => {
                    let named = variant.fields.iter().zip(fields);
                    named.fold(&mut f.debug_struct(name), |all, (name, field)| all.field(name, field)).finish()
                }
            },
        }
    }
}

/// Formats a type of the library as its own impl does, unless that is derived.
fn by_hand(name: &str, fields: &[Shown], asked: &Trait, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
    let mut range = |start: Option<&Shown>, dots, end: Option<&Shown>, tail| {
        start.map_or(Ok(()), |start| fmt::Debug::fmt(start, f))?;
        f.write_str(dots)?;
        end.map_or(Ok(()), |end| fmt::Debug::fmt(end, f))?;
        f.write_str(tail)
    };
    Some(match (name, fields) {
        ("Range", [start, end]) => range(Some(start), "..", Some(end), ""),
        ("RangeFrom", [start]) => range(Some(start), "..", None, ""),
        ("RangeTo", [end]) => range(None, "..", Some(end), ""),
        ("RangeToInclusive", [end]) => range(None, "..=", Some(end), ""),
        ("RangeFull", []) => range(None, "..", None, ""),
        ("RangeInclusive", [start, end, exhausted]) => {
            range(Some(start), "..=", Some(end), if exhausted.count() == 1 { " (exhausted)" } else { "" })
        }
        ("Matrix", [columns]) => fmt::Debug::fmt(columns, f),
        ("Point", [Shown(Node::Variant(_, _, matrix))]) if let [Shown(Node::List(columns))] = &matrix[..] => {
            fmt::Debug::fmt(columns.first()?, f)
        }
        ("BVec2" | "BVec3" | "BVec3A" | "BVec4" | "BVec4A", lanes) => {
            let (words, open, close) = match asked.kind {
                TraitKind::Debug => (["0x0", "0xffffffff"], format!("{name}("), ")"),
                _ => (["false", "true"], "[".to_owned(), "]"),
            };
            let lanes: Vec<_> = lanes.iter().map(|lane| words[lane.count().min(1)]).collect();
            write!(f, "{open}{}{close}", lanes.join(", "))
        }
        ("Wrapping", [number]) => (asked.format)(number, f),
        ("f16" | "bf16", [bits @ Shown(Node::Scalar(_, half))]) => {
            let single = if name == "f16" { (half_to_float(*half) as f32).to_bits().into() } else { half << 16 };
            let value = Shown::scalar(Primitive::F32, single);
            match asked.kind {
                TraitKind::Debug | TraitKind::Display => (asked.format)(&value, f),
                TraitKind::Exponent => f.write_str(&(asked.plain)(&value)),
                TraitKind::Radix => f.write_str(&(asked.plain)(bits)),
            }
        }
        _ => return None,
    })
}

/// Hands each kind of value that has the trait to std's own impl, with the same formatter and so the same flags.
macro_rules! delegate {
    ($($trait:ident $kind:ident [$($extra:pat => $value:expr),*])*) => {$(
        impl fmt::$trait for Shown {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    Node::Scalar(Primitive::I8, bits) => fmt::$trait::fmt(&(bits as i8), f),
                    Node::Scalar(Primitive::I16, bits) => fmt::$trait::fmt(&(bits as i16), f),
                    Node::Scalar(Primitive::I32, bits) => fmt::$trait::fmt(&(bits as i32), f),
                    Node::Scalar(Primitive::I64 | Primitive::Isize, bits) => fmt::$trait::fmt(&(bits as i64), f),
                    Node::Signed(number) => fmt::$trait::fmt(&number, f),
                    Node::Unsigned(number) => fmt::$trait::fmt(&number, f),
                    $($extra => fmt::$trait::fmt(&$value, f),)*
                    Node::Scalar(_, bits) => fmt::$trait::fmt(&bits, f),
                    _ => {
                        let plain = |shown: &Self| fmt::from_fn(|f| fmt::$trait::fmt(shown, f)).to_string();
                        self.structure(&Trait { format: fmt::$trait::fmt, plain, kind: TraitKind::$kind }, f)
                    }
                }
            }
        }
    )*};
}

macro_rules! delegate_with_floats {
    ($($trait:ident $kind:ident [$($extra:pat => $value:expr),*])*) => {
        delegate!($($trait $kind [
            Node::Scalar(Primitive::F32, bits) => f32::from_bits(bits as u32),
            Node::Scalar(Primitive::F64, bits) => f64::from_bits(bits)
            $(, $extra => $value)*
        ])*);
    };
}

macro_rules! delegate_with_text {
    ($($trait:ident)*) => {
        delegate_with_floats!($($trait $trait [
            Node::Scalar(Primitive::Bool, bits) => bits != 0,
            Node::Scalar(Primitive::Char, bits) => char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
            Node::Text(text) => text
        ])*);
    };
}

delegate!(LowerHex Radix [] UpperHex Radix [] Binary Radix [] Octal Radix []);
delegate_with_floats!(LowerExp Exponent [] UpperExp Exponent []);
delegate_with_text!(Display Debug);
