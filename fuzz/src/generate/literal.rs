//! Values written out, mostly at the edges of their types.

use super::Writer;
use super::types::{Ty, list};

const FLOAT_LITERALS: [&str; 16] = [
    "0.0",
    "-0.0",
    "1.0",
    "-1.0",
    "0.5",
    "-2.5",
    "0.1",
    "3.0",
    "255.5",
    "-128.5",
    "16777217.0",
    "2147483648.0",
    "4294967296.0",
    "9.223372036854775807e18",
    "1e-40",
    "3e38",
];
const FLOAT_CONSTANTS: [&str; 7] = ["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN", "MIN_POSITIVE", "EPSILON"];
const CHARS: [&str; 8] = ["'a'", "'z'", "'A'", "'7'", "'\\0'", "'\\n'", "'é'", "'\\u{10FFFF}'"];

impl Writer<'_> {
    pub fn integer_value(&mut self, ty: &Ty) -> i128 {
        let bits = ty.bits();
        let value = match self.rng.u8(..10) {
            0..5 => self.rng.i128(0..10),
            5 => self.rng.i128(-3..0),
            6 => i128::from(bits) + self.rng.i128(-1..=1),
            7 => (1 << (bits - 1)) + self.rng.i128(-1..=1),
            8 => (1 << self.rng.u32(..bits)) + self.rng.i128(-1..=1),
            _ => self.rng.i128(..),
        };
        let top = value << (128 - bits);
        if ty.is_signed() { top >> (128 - bits) } else { (top.cast_unsigned() >> (128 - bits)).cast_signed() }
    }

    /// A number without a suffix, for where rustc can infer its type.
    pub fn bare_number(&mut self, ty: &Ty) -> String {
        if ty.is_float() { self.pick(&FLOAT_LITERALS).to_owned() } else { self.integer_value(ty).to_string() }
    }

    /// A constant expression.
    pub fn literal(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Scalar("bool") => self.rng.bool().to_string(),
            Ty::Scalar("char") => self.pick(&CHARS).to_owned(),
            Ty::Scalar(name) if ty.is_float() && self.chance(25) => format!("{name}::{}", self.pick(&FLOAT_CONSTANTS)),
            Ty::Scalar(name) if self.chance(10) => format!("{name}::{}", self.pick(&["MIN", "MAX"])),
            Ty::Scalar(name) => format!("{}{name}", self.bare_number(ty)),
            _ => self.construct(ty, Self::literal),
        }
    }

    /// A tuple, array, struct or variant, of what `part` writes.
    pub fn construct(&mut self, ty: &Ty, part: fn(&mut Self, &Ty) -> String) -> String {
        match ty {
            Ty::Tuple(parts) => format!("({})", list(parts.iter().map(|ty| part(self, ty)))),
            Ty::Array(element, len) if self.chance(15) => format!("[{}; {len}]", part(self, element)),
            Ty::Array(element, len) => format!("[{}]", list((0..*len).map(|_| part(self, element)))),
            Ty::Adt(..) => {
                let variant = self.rng.usize(..ty.variants().len());
                self.variant(ty, variant, part)
            }
            _ => part(self, ty),
        }
    }

    /// One variant. Named fields are in any order, since that is the order of their effects.
    pub fn variant(&mut self, ty: &Ty, variant: usize, part: fn(&mut Self, &Ty) -> String) -> String {
        let variant = &ty.variants()[variant];
        let path = match ty {
            Ty::Adt(_, arguments) if !arguments.is_empty() => format!("{}::<{}>", variant.path, list(arguments)),
            _ => variant.path.clone(),
        };
        let parts: Vec<_> = variant.fields.iter().map(|ty| part(self, ty)).collect();
        if !variant.has_names {
            return variant.spell(&path, &parts);
        }
        let mut fields: Vec<_> =
            parts.iter().enumerate().map(|(at, part)| format!("{}: {part}", variant.field_name(at))).collect();
        self.rng.shuffle(&mut fields);
        if matches!(ty, Ty::Adt(definition, _) if !definition.is_enum) && self.chance(20) {
            fields.pop();
            fields.push(format!("..{}", part(self, ty)));
        }
        format!("{path} {{ {} }}", list(fields))
    }
}
