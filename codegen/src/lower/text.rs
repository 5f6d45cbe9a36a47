//! Strings. A device holds only the number of one, and the host keeps the text.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxcl_types::layout::{Definition, Origin, Primitive, Variant};

use super::facts::{AdtType, Datum};
use super::model::{Kind, Place, Value};
use super::value::{known, tag};
use super::{Flow, Lowering};

const TEXT: &Definition = &Definition {
    name: "str",
    origin: Origin::Library,
    is_enum: false,
    variants: &[Variant { name: "str", fields: &["text"], discriminant: 0 }],
    derives: &[],
};

/// A kernel's strings, each once. Messages share them, since a loop may meet a string after the message that shows it.
#[derive(Clone, Default)]
pub(super) struct Texts(Arc<Mutex<Vec<&'static str>>>);

impl Texts {
    fn all(&self) -> MutexGuard<'_, Vec<&'static str>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, number: usize) -> &'static str {
        self.all().get(number).copied().unwrap_or_default()
    }

    /// A `&str`. It stands for its own target too.
    pub fn value(&self, text: &'static str) -> Value {
        let mut all = self.all();
        let number = all.iter().position(|held| *held == text).unwrap_or_else(|| {
            all.push(text);
            all.len() - 1
        });
        Value::library(TEXT, 0, [Value::u32(tag(number))])
    }
}

impl AdtType {
    pub(super) fn is_text(self) -> bool {
        self.library_name() == Some(TEXT.name)
    }
}

impl Lowering<'_> {
    pub(super) fn is_text(&self, place: &Place) -> bool {
        matches!(self.kind(place), Kind::Adt(ty) if ty.is_text())
    }

    /// The string there, which must be a constant.
    pub(super) fn known_text(&mut self, place: &Place) -> Flow<&'static str> {
        let (text, _) = self.innermost(place)?;
        let number = self.part(&text, 0, 0).and_then(|number| self.read_number_at(&number))?;
        let Some(number) = known(number.operand) else {
            return self
                .refuse("a string that is chosen at run time can only be compared and shown; use a byte string");
        };
        Ok(self.texts.get(number))
    }

    /// `str::as_bytes`
    pub(super) fn text_bytes(&mut self, place: &Place) -> Flow<Value> {
        let bytes = self.known_text(place)?.bytes().map(|byte| Datum::Scalar(Primitive::U8, byte.into())).collect();
        self.constant(&Datum::Ref(Box::new(Datum::Named("text", Box::new(Datum::Array(bytes))))))
    }
}
