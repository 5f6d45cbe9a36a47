//! Constants, statics, unit variants and constructors: evaluated on the host, and taken apart by their layout.

use std::any::type_name;
use std::ops::Deref;

use oxcl_codegen::facts::{AdtType, Book, Datum, Fact, TypeFact};
use oxcl_types::adt::{OPTION, RESULT};
use oxcl_types::layout::{Definition, Field, Form, Layout, Tag};
use oxcl_types::{Adt, DeviceType};

use super::slot::{Slot, adt_type, conjure, never, type_fact};

impl<F> Slot<F> {
    /// Keeps a constant in a closure, where it has its own scope and inference.
    pub fn item<V>(self, _: F) -> V
    where
        F: Fn() -> V,
    {
        never()
    }

    /// The constant, ready to be read in the best way that its type allows.
    pub fn constant<V>(self) -> Reader<V, 0>
    where
        F: Fn() -> V + Copy,
    {
        Reader(|| conjure::<F>()())
    }

    /// The fact of calling `F`, which looks like a constructor and gives `result`.
    #[inline(never)]
    pub fn constructor_of(self, result: Result<AdtType, String>, book: &Book) -> Fact {
        constructor_call(type_fact::<F>(), result, book)
    }
}

/// Makes a constant. Each `WAY` to read it derefs to the next.
#[repr(transparent)]
pub struct Reader<V, const WAY: u8>(fn() -> V);

macro_rules! next_way {
    ($($way:literal => $next:literal),*) => {$(
        impl<V> Deref for Reader<V, $way> {
            type Target = Reader<V, $next>;

            fn deref(&self) -> &Self::Target {
                // SAFETY: both are transparent wrappers of one type.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    )*};
}

next_way!(0 => 1, 1 => 2, 2 => 3, 3 => 4);

fn named(name: &'static str, datum: Result<Datum, String>) -> Fact {
    datum.map_or_else(Fact::Refused, |datum| Fact::Constant(Datum::Named(name, Box::new(datum))))
}

impl<V: Adt + DeviceType> Reader<V, 0> {
    /// A unit variant needs no layout, so it works even where the tag cannot be measured.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Book) -> Fact {
        let value = self.0();
        named(name, unit_variant(&value).unwrap_or_else(|| datum_of(&value)))
    }
}

impl<V: DeviceType> Reader<V, 1> {
    /// Plain data.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Book) -> Fact {
        named(name, datum_of(&self.0()))
    }
}

impl<V: Borrowed> Reader<V, 2> {
    /// References to plain data.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Book) -> Fact {
        named(name, self.0().datum(name))
    }
}

impl<V: Adt> Reader<V, 3> {
    /// A struct or enum that is generic here, or holds references.
    #[inline(never)]
    pub fn value(&self, name: &'static str, book: &mut Book) -> Fact {
        let value = self.0();
        named(name, unit_variant(&value).unwrap_or_else(|| datum_in_book(&value, book)))
    }
}

impl<V> Reader<V, 4> {
    /// A value whose type is generic here, or a constructor.
    #[inline(never)]
    pub fn value(&self, name: &'static str, book: &mut Book) -> Fact {
        let datum = datum_in_book(&self.0(), book);
        // A tuple struct has the `type_name` of its constructor, but only the constructor never has bytes.
        named(
            name,
            datum.or_else(|refusal| constructor(type_name::<V>(), book).filter(|_| size_of::<V>() == 0).ok_or(refusal)),
        )
    }
}

/// A constant with references in it.
pub trait Borrowed {
    /// Its value. `name` is for its tables.
    fn datum(&self, name: &'static str) -> Result<Datum, String>;
}

fn reference(name: &'static str, target: Datum) -> Datum {
    Datum::Ref(Box::new(Datum::Named(name, Box::new(target))))
}

impl<T: DeviceType> Borrowed for &T {
    fn datum(&self, name: &'static str) -> Result<Datum, String> {
        Ok(reference(name, datum_of(*self)?))
    }
}

impl<T: DeviceType> Borrowed for &[T] {
    fn datum(&self, name: &'static str) -> Result<Datum, String> {
        let layout = T::layout();
        // SAFETY: each is a value of the type that has this layout.
        let elements = self.iter().map(|element| unsafe { read(std::ptr::from_ref(element).cast(), &layout) });
        Ok(reference(name, Datum::Array(elements.collect::<Result<_, _>>()?)))
    }
}

impl<T: Borrowed, const N: usize> Borrowed for [T; N] {
    fn datum(&self, name: &'static str) -> Result<Datum, String> {
        self.iter().map(|element| element.datum(name)).collect::<Result<_, _>>().map(Datum::Array)
    }
}

impl Borrowed for &'static str {
    fn datum(&self, _: &'static str) -> Result<Datum, String> {
        Ok(Datum::Text(self))
    }
}

fn unit_variant<V: Adt>(value: &V) -> Option<Result<Datum, String>> {
    let variant = value.variant();
    let is_unit = V::DEFINITION.variants[variant].fields.is_empty();
    is_unit.then(|| Ok(Datum::Adt(adt_type::<V>()?, variant, Vec::new())))
}

fn datum_of<V: DeviceType>(value: &V) -> Result<Datum, String> {
    // SAFETY: a `DeviceType` gives its own layout.
    unsafe { read(std::ptr::from_ref(value).cast(), &V::layout()) }
}

/// The value of a type that the book may know, though the code that has it does not.
pub(super) fn datum_in_book<V>(value: &V, book: &Book) -> Result<Datum, String> {
    let Some(layout) = book.layouts.get(&typeid::of::<V>()) else {
        return Err(format!(
            "a device has no constants of type `{}`; use numbers, arrays, tuples and `#[device]` types of these, and where \
             the type is generic, bound it by `DeviceType`",
            type_name::<V>()
        ));
    };
    // SAFETY: the book has each layout under the id of its own type.
    unsafe { read(std::ptr::from_ref(value).cast(), layout) }
}

/// # Safety
///
/// `at` must point to a value of the type that has this layout.
unsafe fn read(at: *const u8, layout: &Layout) -> Result<Datum, String> {
    let bits = |offset: usize, bytes: usize| {
        // SAFETY: only scalars and tags are asked for, whose bytes are initialised.
        let bytes = unsafe { std::slice::from_raw_parts(at.add(offset), bytes) };
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    };
    // SAFETY: only parts that the value has are asked for, each with its own layout.
    let part = |offset: usize, layout: &Layout| unsafe { read(at.add(offset), layout) };
    let all = |fields: &[Field]| fields.iter().map(|field| part(field.offset, &field.layout)).collect::<Result<_, _>>();
    Ok(match &layout.form {
        &Form::Primitive(primitive) => Datum::Scalar(primitive, bits(0, layout.size)),
        &Form::Vector(primitive, lanes) => {
            let size = primitive.layout().size;
            Datum::Vector(primitive, (0..usize::from(lanes)).map(|lane| bits(lane * size, size)).collect())
        }
        Form::Array(element, len) => {
            Datum::Array((0..*len).map(|index| part(index * element.size, element)).collect::<Result<_, _>>()?)
        }
        Form::Tuple(fields) => Datum::Tuple(all(fields)?),
        Form::Adt(adt) => {
            let variant = match &adt.tag {
                Tag::None => Some(0),
                Tag::Unknown => None,
                Tag::At { offset, bytes, values, .. } => {
                    let (held, mask) = (bits(*offset, *bytes), u64::MAX >> (64 - 8 * bytes));
                    let spelled = values.iter().position(|value| value.map(|value| value & mask) == Some(held));
                    spelled.or_else(|| values.iter().position(Option::is_none))
                }
            };
            let advice = "give the enum a `#[repr(u32)]`";
            let variant =
                variant.ok_or_else(|| format!("where `{}` keeps its tag cannot be measured; {advice}", layout.name))?;
            let ty = AdtType { definition: adt.definition, ty: Some(TypeFact { id: layout.id, name: layout.name }) };
            Datum::Adt(ty, variant, all(&adt.variants[variant])?)
        }
    })
}

/// The variant whose constructor has the `type_name` of `function`, in the type of that name.
fn variant_built_by(function: &str, ty: &str, definition: &Definition) -> Option<usize> {
    match function.strip_prefix(ty)?.trim_end_matches("::{{constructor}}") {
        "" if !definition.is_enum => Some(0),
        rest => definition.variants.iter().position(|variant| rest.strip_prefix("::") == Some(variant.name)),
    }
}

fn constructor_call(function: TypeFact, result: Result<AdtType, String>, book: &Book) -> Fact {
    if let Some(call) = book.capitalised.get(&function.id) {
        return call.clone();
    }
    let found = result.and_then(|ty| {
        let variant = ty.ty.and_then(|own| variant_built_by(function.name, own.name, ty.definition));
        let variant = variant.ok_or_else(|| format!("`{}` must be marked `#[device]`", function.name))?;
        Ok(Fact::Adt(ty, Some(ty.definition.variants[variant].name)))
    });
    found.unwrap_or_else(Fact::Refused)
}

/// The constructor that is passed by this `type_name`, as in `.map(Some)`.
fn constructor(function: &str, book: &Book) -> Option<Datum> {
    for (path, definition) in [("core::option::Option<", OPTION), ("core::result::Result<", RESULT)] {
        if function.starts_with(path) {
            let ty = &function[..=function.rfind('>')?];
            let variant = variant_built_by(function, ty, definition)?;
            return Some(Datum::Constructor(AdtType { definition, ty: None }, variant));
        }
    }
    let mut found = book.layouts.values().filter_map(|layout| match &layout.form {
        Form::Adt(adt) => {
            let ty = AdtType { definition: adt.definition, ty: Some(TypeFact { id: layout.id, name: layout.name }) };
            Some(Datum::Constructor(ty, variant_built_by(function, layout.name, adt.definition)?))
        }
        _ => None,
    });
    // Two types can have one name.
    found.next().filter(|_| found.next().is_none())
}
