//! Constants, statics, unit variants and constructors: evaluated on the host, and taken apart by their layout.

use std::any::type_name;
use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;

use oxcl_codegen::lower::facts::{AdtType, Datum, Fact, Registry, TypeFact};
use oxcl_types::layout::{Field, Form, Layout, Tag};
use oxcl_types::{Adt, DeviceType};

use super::free::Signature;
use super::pattern::function_call;
use super::slot::{Slot, adt_type, conjure, never};

thread_local! {
    /// The size of all the constants that this thread has read. Each kernel is lowered on a new thread.
    pub(super) static BYTES_READ: Cell<usize> = const { Cell::new(0) };
}

fn count_read(bytes: usize) {
    BYTES_READ.set(BYTES_READ.get().saturating_add(bytes));
}

/// A closure that shows the value behind a name to its argument. It only borrows, so it holds data if and only if the
/// name is a variable's.
pub trait Reading<V>: Fn(&mut dyn FnMut(&V)) {}

impl<F: Fn(&mut dyn FnMut(&V)), V> Reading<V> for F {}

impl<F> Slot<F> {
    /// Keeps a constant in a closure, where it has its own scope and inference.
    pub fn item<'a, V>(self, _: F) -> &'a V
    where
        F: Fn(&mut dyn FnMut(&V)),
    {
        never()
    }

    /// The constant, ready to be read in the best way that its type allows.
    pub fn constant<V, Arguments>(self) -> Reader<V, Arguments, 0>
    where
        F: Fn(&mut dyn FnMut(&V)),
    {
        Reader(if const { size_of::<F>() == 0 } { Some(|read| conjure::<F>()(read)) } else { None }, PhantomData)
    }
}

/// Shows a constant, or is empty for a variable. Each `WAY` to read it derefs to the next. `Arguments` are those of a
/// constructor, and otherwise `()`.
#[repr(transparent)]
pub struct Reader<V, Arguments, const WAY: u8>(Option<Show<V>>, PhantomData<Arguments>);

type Show<V> = fn(&mut dyn FnMut(&V));

macro_rules! next_way {
    ($($way:literal => $next:literal),*) => {$(
        impl<V, Arguments> Deref for Reader<V, Arguments, $way> {
            type Target = Reader<V, Arguments, $next>;

            fn deref(&self) -> &Self::Target {
                // SAFETY: both are transparent wrappers of one type.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    )*};
}

next_way!(0 => 1, 1 => 2, 2 => 3, 3 => 4, 4 => 5);

impl<V, Arguments, const WAY: u8> Reader<V, Arguments, WAY> {
    fn read(&self, read: &mut dyn FnMut(&V) -> Fact) -> Fact {
        let mut fact = Fact::Variable;
        if let Some(show) = self.0 {
            count_read(size_of::<V>());
            show(&mut |value| fact = read(value));
        }
        fact
    }
}

fn named(name: &'static str, datum: Result<Datum, String>) -> Fact {
    datum.map_or_else(Fact::Refused, |datum| Fact::Constant(Datum::Named(name, Box::new(datum))))
}

pub(super) fn plain_constant<V>(value: &V, registry: &Registry) -> Fact {
    count_read(size_of::<V>());
    named("table", datum_in_registry(value, registry))
}

impl<V: Adt + DeviceType> Reader<V, (), 0> {
    /// A unit variant needs no layout, so it works even where the tag cannot be measured.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Registry) -> Fact {
        self.read(&mut |value| named(name, unit_variant(value).unwrap_or_else(|| datum_of(value))))
    }
}

impl<V: DeviceType> Reader<V, (), 1> {
    /// Plain data.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Registry) -> Fact {
        self.read(&mut |value| named(name, datum_of(value)))
    }
}

impl<V: Borrowed> Reader<V, (), 2> {
    /// References to plain data.
    #[inline(never)]
    pub fn value(&self, name: &'static str, _: &mut Registry) -> Fact {
        self.read(&mut |value| named(name, value.datum(name)))
    }
}

impl<V: Adt> Reader<V, (), 3> {
    /// A struct or enum that is generic here, or holds references.
    #[inline(never)]
    pub fn value(&self, name: &'static str, registry: &mut Registry) -> Fact {
        self.read(&mut |value| named(name, unit_variant(value).unwrap_or_else(|| datum_in_registry(value, registry))))
    }
}

impl<V: Signature<Arguments, Output: Adt>, Arguments> Reader<V, Arguments, 4> {
    /// A constructor, as in `.map(Some)`, or a function that gives a struct or enum.
    #[inline(never)]
    pub fn value(&self, _: &'static str, registry: &mut Registry) -> Fact {
        let variant = V::Output::constructors().iter().position(|known| *known == Some(typeid::of::<V>()));
        self.read(&mut |_| match (variant, adt_type::<V::Output>()) {
            (Some(variant), Ok(ty)) => Fact::Constant(Datum::Constructor(ty, variant)),
            (Some(_), Err(reason)) => Fact::Refused(reason),
            (None, _) => function_call::<V>(registry),
        })
    }
}

impl<V> Reader<V, (), 5> {
    /// A value whose type is generic here, or any other function.
    #[inline(never)]
    pub fn value(&self, name: &'static str, registry: &mut Registry) -> Fact {
        self.read(&mut |value| match registry.functions.get(&typeid::of::<V>()) {
            Some(call) => call.clone(),
            None => named(name, datum_in_registry(value, registry)),
        })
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

/// The value of a type that the registry may know, though the code that has it does not.
pub(super) fn datum_in_registry<V>(value: &V, registry: &Registry) -> Result<Datum, String> {
    let Some(layout) = registry.layouts.get(&typeid::of::<V>()) else {
        return Err(format!(
            "a device has no constants or statics of type `{}`; use numbers, arrays, tuples and `#[device]` types of \
             these, pass what can change as a parameter, and where the type is generic, bound it by `DeviceType`",
            type_name::<V>()
        ));
    };
    // SAFETY: the registry has each layout under the id of its own type.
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
            let ty = AdtType { definition: adt.definition, ty: Some(TypeFact::of(layout)) };
            Datum::Adt(ty, variant, all(&adt.variants[variant])?)
        }
    })
}
