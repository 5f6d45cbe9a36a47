//! Where rustc put the numbers of a type.

use std::any::TypeId;
use std::sync::{Arc, LazyLock};

use crate::{Adt, DeviceType};

/// One of Rust's own scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Primitive {
    Bool,
    Char,
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
}

impl Primitive {
    /// Every primitive.
    pub const ALL: [Self; 14] = {
        use Primitive::*;
        [Bool, Char, I8, I16, I32, I64, Isize, U8, U16, U32, U64, Usize, F32, F64]
    };

    /// Its name in Rust.
    pub const fn name(self) -> &'static str {
        ["bool", "char", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64"]
            [self as usize]
    }

    /// The primitive that has this id.
    pub fn with_id(id: TypeId) -> Option<Self> {
        static IDS: LazyLock<[TypeId; 14]> = LazyLock::new(|| Primitive::ALL.map(|primitive| primitive.layout().id));
        IDS.iter().position(|known| *known == id).map(|at| Self::ALL[at])
    }

    /// Its layout.
    pub fn layout(self) -> Layout {
        let layouts = [
            bool::layout,
            char::layout,
            i8::layout,
            i16::layout,
            i32::layout,
            i64::layout,
            isize::layout,
            u8::layout,
            u16::layout,
            u32::layout,
            u64::layout,
            usize::layout,
            f32::layout,
            f64::layout,
        ];
        layouts[self as usize]()
    }
}

/// A type, as far as its bytes go.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Which type it is.
    pub id: TypeId,
    /// Its name, for messages.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// What it is made of.
    pub form: Form,
}

impl Layout {
    /// The layout of `T`, which has this form.
    pub fn of<T>(form: Form) -> Self {
        let (id, name) = (typeid::of::<T>(), std::any::type_name::<T>());
        Self { id, name, size: size_of::<T>(), align: align_of::<T>(), form }
    }

    /// The layout of a struct with these fields.
    pub fn of_struct<T: Adt>(fields: Vec<Field>) -> Self {
        const { assert!(!std::mem::needs_drop::<T>(), "a type with a destructor cannot be sent to a device") };
        Self::of::<T>(Form::Adt(Arc::new(AdtLayout {
            definition: T::DEFINITION,
            variants: vec![fields],
            tag: Tag::None,
        })))
    }
}

/// What a type is made of.
#[derive(Clone, Debug)]
pub enum Form {
    /// One scalar.
    Primitive(Primitive),
    /// One of OpenCL's vectors, with this many lanes.
    Vector(Primitive, u8),
    /// This many elements.
    Array(Arc<Layout>, usize),
    /// A tuple's fields.
    Tuple(Arc<[Field]>),
    /// A struct, which has one variant, or an enum.
    Adt(Arc<AdtLayout>),
}

/// A part of a tuple or variant.
#[derive(Clone, Debug)]
pub struct Field {
    /// Where it starts in the whole.
    pub offset: usize,
    /// Its type.
    pub layout: Layout,
}

impl Field {
    /// The field of `whole` that `part` refers to.
    pub fn within<W, P: DeviceType>(whole: &W, part: &P) -> Self {
        Self { offset: std::ptr::from_ref(part).addr() - std::ptr::from_ref(whole).addr(), layout: P::layout() }
    }
}

/// The layout of a struct or enum.
#[derive(Debug)]
pub struct AdtLayout {
    /// Its declaration.
    pub definition: &'static Definition,
    /// The fields of each variant.
    pub variants: Vec<Vec<Field>>,
    /// How the variants are told apart.
    pub tag: Tag,
}

/// How rustc tells the variants of an enum apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    /// There is one variant.
    None,
    /// An unsigned integer among the bytes says which.
    At {
        /// Where it starts.
        offset: usize,
        /// How many of its bytes tell the variants apart.
        bytes: usize,
        /// How many bytes to write, before the fields. Those past the tag's true size are padding.
        written: usize,
        /// Its value for each variant. `None` is the variant whose own field is there, and stands for any other value.
        values: Vec<Option<u64>>,
    },
    /// It could not be measured, so the type is refused in memory.
    Unknown,
}

/// The declaration of a struct or enum, whatever its generic arguments.
#[derive(Debug)]
pub struct Definition {
    /// Its name.
    pub name: &'static str,
    /// Whose declaration it is.
    pub origin: Origin,
    /// Whether it is an enum.
    pub is_enum: bool,
    /// Its variants.
    pub variants: &'static [Variant],
    /// The traits in its `#[derive]`.
    pub derives: &'static [&'static str],
}

impl Definition {
    /// What `#[device]` saw, if the type is the user's.
    pub fn marked(&self) -> Option<&'static Marked> {
        if let Origin::User(marked) = self.origin { Some(marked) } else { None }
    }
}

/// What only a `#[device]` declaration has.
#[derive(Debug, PartialEq, Eq)]
pub struct Marked {
    /// The path of its module.
    pub module: &'static str,
    /// Where each field of a struct can be named.
    pub visibility: &'static [Visibility],
    /// Whether the derived `Clone` is a plain copy, as it is beside a derived `Copy` on a type without type parameters.
    pub clones_by_copy: bool,
}

impl Marked {
    /// Whether code in the module `from` can name this field.
    pub fn shows(&self, field: usize, from: &str) -> bool {
        let own = self.module.split("::");
        let depth = match self.visibility[field] {
            Visibility::Public => 0,
            Visibility::Above(levels) => own.clone().count().saturating_sub(levels),
            Visibility::BelowCrate(levels) => levels + 1,
        };
        own.take(depth).eq(from.split("::").take(depth))
    }
}

/// The module inside which a field can be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Any.
    Public,
    /// The one this many levels above the declaration's.
    Above(usize),
    /// The one this many levels below the crate's root, on the way to the declaration's.
    BelowCrate(usize),
}

/// Who declared a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A `#[device]` item.
    User(&'static Marked),
    /// std or a supported crate, whose methods oxcl's library has under the type's name.
    Library,
    /// A struct of lanes that is one of OpenCL's vectors on a device.
    Vector,
}

/// One variant of an enum, or a struct's only one.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// The names of its fields: "0", "1" and so on where they have none.
    pub fields: &'static [&'static str],
    /// What `as` gives, and what derived comparisons order by.
    pub discriminant: i128,
}
