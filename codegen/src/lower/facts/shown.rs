use std::fmt;

use oxcl_types::layout::{Primitive, Variant};

/// A value from a device, which formats as the Rust value that it stands for would.
#[derive(Clone, Debug)]
enum Node {
    Scalar(Primitive, u64),
    Text(&'static str),
    /// Something that has no `Debug` that the host can run.
    Elided(&'static str),
    List(Vec<Shown>),
    Tuple(Vec<Shown>),
    Variant(&'static Variant, Vec<Shown>),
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

    pub(crate) fn variant(variant: &'static Variant, fields: Vec<Self>) -> Self {
        Self(Node::Variant(variant, fields))
    }

    /// The value as a width or a precision, which Rust limits to 16 bits.
    pub fn count(&self) -> usize {
        if let Node::Scalar(_, bits) = self.0 { bits.min(u16::MAX.into()) as usize } else { 0 }
    }

    fn structure(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tuple = |f: &mut fmt::Formatter<'_>, name: &str, items: &[Self]| {
            items.iter().fold(&mut f.debug_tuple(name), |tuple, item| tuple.field(item)).finish()
        };
        match &self.0 {
            Node::Scalar(_, bits) => write!(f, "{bits}"),
            Node::Text(text) | Node::Elided(text) => f.write_str(text),
            Node::List(items) => f.debug_list().entries(items).finish(),
            Node::Tuple(items) if items.is_empty() => f.pad("()"),
            Node::Tuple(items) => tuple(f, "", items),
            Node::Variant(variant, fields) => match (variant.name, &fields[..]) {
                ("Range", [start, end]) => write!(f, "{start:?}..{end:?}"),
                ("RangeInclusive", [start, end, _]) => write!(f, "{start:?}..={end:?}"),
                (name, _) if variant.fields.first().is_none_or(|first| *first == "0") => tuple(f, name, fields),
                (name, _) => {
                    let named = variant.fields.iter().zip(fields);
                    named.fold(&mut f.debug_struct(name), |all, (name, field)| all.field(name, field)).finish()
                }
            },
        }
    }
}

/// Hands each kind of value that has the trait to std's own impl, with the same formatter and so the same flags.
macro_rules! delegate {
    ($($trait:ident [$($extra:pat => $value:expr),*])*) => {$(
        impl fmt::$trait for Shown {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    Node::Scalar(Primitive::I8, bits) => fmt::$trait::fmt(&(bits as i8), f),
                    Node::Scalar(Primitive::I16, bits) => fmt::$trait::fmt(&(bits as i16), f),
                    Node::Scalar(Primitive::I32, bits) => fmt::$trait::fmt(&(bits as i32), f),
                    Node::Scalar(Primitive::I64 | Primitive::Isize, bits) => fmt::$trait::fmt(&(bits as i64), f),
                    $($extra => fmt::$trait::fmt(&$value, f),)*
                    Node::Scalar(_, bits) => fmt::$trait::fmt(&bits, f),
                    _ => self.structure(f),
                }
            }
        }
    )*};
}

macro_rules! delegate_with_floats {
    ($($trait:ident [$($extra:pat => $value:expr),*])*) => {
        delegate!($($trait [
            Node::Scalar(Primitive::F32, bits) => f32::from_bits(bits as u32),
            Node::Scalar(Primitive::F64, bits) => f64::from_bits(bits)
            $(, $extra => $value)*
        ])*);
    };
}

macro_rules! delegate_with_text {
    ($($trait:ident)*) => {
        delegate_with_floats!($($trait [
            Node::Scalar(Primitive::Bool, bits) => bits != 0,
            Node::Scalar(Primitive::Char, bits) => char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
            Node::Text(text) => text
        ])*);
    };
}

delegate!(LowerHex [] UpperHex [] Binary [] Octal []);
delegate_with_floats!(LowerExp [] UpperExp []);
delegate_with_text!(Display Debug);
