//! Compares two copies of an argument as values of its type: padding does not count, nor which NaN a float is.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use oxcl_codegen::ir::{Const, Scalar};
use oxcl_types::layout::{AdtLayout, Field, Form, Layout, Primitive, Tag};

/// Equal bytes are passed over this many at a time.
const STRIDE_BYTES: usize = 512;

/// A number or a tag that rustc's function and oxcl left differently.
pub(super) struct Difference {
    pub argument: usize,
    pub element: usize,
    /// The fields and indices that lead to it from its element.
    pub path: String,
    /// Where it starts in the argument.
    pub offset: usize,
    pub leaf: Leaf,
    /// What rustc's function left.
    pub expected: u64,
    pub found: u64,
}

#[derive(Clone)]
pub(super) enum Leaf {
    Number(Primitive, usize),
    Tag(Arc<AdtLayout>, usize),
}

impl Leaf {
    pub fn read(&self, bytes: &[u8], offset: usize) -> u64 {
        let (Self::Number(_, size) | Self::Tag(_, size)) = *self;
        bytes[offset..offset + size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn as_float(&self, bits: u64) -> Option<f64> {
        match self {
            Self::Number(Primitive::F32, _) => Some(Const { scalar: Scalar::F32, bits }.as_float()),
            Self::Number(Primitive::F64, _) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn are_same(&self, a: u64, b: u64) -> bool {
        match self {
            _ if a == b => true,
            Self::Tag(adt, _) => variant(adt, a) == variant(adt, b),
            Self::Number(..) => [a, b].iter().all(|&bits| self.as_float(bits).is_some_and(f64::is_nan)),
        }
    }

    pub fn show(&self, bits: u64) -> String {
        use Primitive::*;
        match *self {
            Self::Tag(ref adt, _) => match variant(adt, bits) {
                Some(variant) if adt.variants[variant].is_empty() => adt.definition.variants[variant].name.to_owned(),
                Some(variant) => format!("{}(..)", adt.definition.variants[variant].name),
                None => format!("no variant of `{}`", adt.definition.name),
            },
            Self::Number(F32, _) => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Number(F64, _) => format!("{:?}", f64::from_bits(bits)),
            Self::Number(Bool, _) if bits < 2 => (bits == 1).to_string(),
            Self::Number(Char, _) if let Some(letter) = char::from_u32(bits as u32) => format!("{letter:?}"),
            Self::Number(I8 | I16 | I32 | I64 | Isize, size) => {
                Const { scalar: Scalar::integer(size, true), bits }.as_int().to_string()
            }
            Self::Number(..) => bits.to_string(),
        }
    }
}

fn variant(adt: &AdtLayout, tag: u64) -> Option<usize> {
    let Tag::At { bytes, values, .. } = &adt.tag else { return Some(0) };
    let named =
        values.iter().position(|value| value.is_some_and(|value| value << (64 - 8 * bytes) == tag << (64 - 8 * bytes)));
    named.or_else(|| values.iter().position(Option::is_none))
}

/// Two copies of one argument.
pub(super) struct Comparison<'a> {
    pub argument: usize,
    pub expected: &'a [u8],
    pub found: &'a [u8],
    pub differences: &'a mut Vec<Difference>,
}

impl Comparison<'_> {
    /// Adds the differences among some whole elements.
    pub fn elements(&mut self, layout: &Layout, bytes: Range<usize>) {
        if self.expected[bytes.clone()] == self.found[bytes.clone()] {
            return;
        }
        let (stride, mut path) = (STRIDE_BYTES.next_multiple_of(layout.size), String::new());
        for start in bytes.clone().step_by(stride) {
            let end = bytes.end.min(start + stride);
            if self.expected[start..end] != self.found[start..end] {
                (start..end).step_by(layout.size).for_each(|at| self.value(layout, at, at / layout.size, &mut path));
            }
        }
    }

    fn value(&mut self, layout: &Layout, at: usize, element: usize, path: &mut String) {
        if self.expected[at..at + layout.size] == self.found[at..at + layout.size] {
            return;
        }
        let mut part = |this: &mut Self, layout: &Layout, offset: usize, name: std::fmt::Arguments<'_>| {
            let (outer, bytes) = (path.len(), at + offset..at + offset + layout.size);
            if this.expected[bytes.clone()] != this.found[bytes] {
                _ = path.write_fmt(name);
                this.value(layout, at + offset, element, path);
                path.truncate(outer);
            }
        };
        match &layout.form {
            Form::Primitive(primitive) => self.leaf(Leaf::Number(*primitive, layout.size), at, element, path),
            Form::Vector(primitive, lanes) => {
                let lane = primitive.layout();
                (0..(*lanes).into())
                    .for_each(|index: usize| part(self, &lane, index * lane.size, format_args!("[{index}]")));
            }
            Form::Array(inner, len) => {
                (0..*len).for_each(|index| part(self, inner, index * inner.size, format_args!("[{index}]")))
            }
            Form::Tuple(fields) => {
                for (index, Field { layout, offset }) in fields.iter().enumerate() {
                    part(self, layout, *offset, format_args!(".{index}"));
                }
            }
            Form::Adt(adt) => {
                let chosen = match adt.tag {
                    Tag::None => Some(0),
                    Tag::At { offset, bytes, .. } => {
                        let tag = Leaf::Tag(adt.clone(), bytes);
                        let [expected, found] =
                            [self.expected, self.found].map(|copy| variant(adt, tag.read(copy, at + offset)));
                        if expected != found {
                            return self.leaf(tag, at + offset, element, path);
                        }
                        expected
                    }
                    Tag::Unknown => None,
                };
                let Some(chosen) = chosen else { return };
                let names = adt.definition.variants[chosen].fields;
                for (index, Field { layout, offset }) in adt.variants[chosen].iter().enumerate() {
                    part(self, layout, *offset, format_args!(".{}", names.get(index).unwrap_or(&"_")));
                }
            }
        }
    }

    fn leaf(&mut self, leaf: Leaf, offset: usize, element: usize, path: &str) {
        let (expected, found) = (leaf.read(self.expected, offset), leaf.read(self.found, offset));
        if !leaf.are_same(expected, found) {
            let (argument, path) = (self.argument, path.to_owned());
            self.differences.push(Difference { argument, element, path, offset, leaf, expected, found });
        }
    }
}
