//! Where rustc put the numbers of a type.

use std::any::TypeId;
use std::sync::Arc;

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
        /// Its size.
        bytes: usize,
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

/// Who declared a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A `#[device]` item.
    User,
    /// std or a supported crate, whose methods oxcl's library has under the type's name.
    Library,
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
