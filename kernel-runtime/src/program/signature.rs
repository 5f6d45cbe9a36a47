//! A C kernel's parameters as the driver reports them, and the checking of arguments against them.

use cl3::kernel::{
    CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_NAME,
};
use oxcl_types::layout::{Form, Layout, Primitive};

use super::argument::Shape;
use crate::driver::tidy;
use crate::launch::DeviceKernel;

/// One of C's numbers or vectors.
#[derive(Clone, Copy)]
struct Number {
    scalar: Primitive,
    bytes: usize,
}

impl Number {
    fn named(name: &str) -> Option<Self> {
        let name = name.replace("unsigned ", "u");
        let (scalar, lanes) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let (scalar, bytes) = match scalar {
            "char" => (Primitive::I8, 1),
            "uchar" => (Primitive::U8, 1),
            "short" => (Primitive::I16, 2),
            "ushort" => (Primitive::U16, 2),
            "int" => (Primitive::I32, 4),
            "uint" => (Primitive::U32, 4),
            "long" => (Primitive::I64, 8),
            "ulong" => (Primitive::U64, 8),
            "float" => (Primitive::F32, 4),
            "double" => (Primitive::F64, 8),
            _ => return None,
        };
        let lanes = match lanes {
            "" => 1,
            "3" => 4,
            "2" | "4" | "8" | "16" => lanes.parse().ok()?,
            _ => return None,
        };
        Some(Self { scalar, bytes: bytes * lanes })
    }
}

/// The one kind of C scalar that a Rust type is made of, unless it has several.
fn scalar_of(layout: &Layout) -> Option<Primitive> {
    let common = |fields: &[oxcl_types::layout::Field]| {
        fields.iter().map(|field| scalar_of(&field.layout)).reduce(|a, b| if a == b { a } else { None }).flatten()
    };
    match &layout.form {
        Form::Primitive(Primitive::Bool) => Some(Primitive::U8),
        Form::Primitive(Primitive::Char) => Some(Primitive::U32),
        Form::Primitive(Primitive::Usize) => Some(if layout.size == 8 { Primitive::U64 } else { Primitive::U32 }),
        Form::Primitive(Primitive::Isize) => Some(if layout.size == 8 { Primitive::I64 } else { Primitive::I32 }),
        Form::Primitive(scalar) | Form::Vector(scalar, _) => Some(*scalar),
        Form::Array(element, _) => scalar_of(element),
        Form::Tuple(fields) => common(fields),
        Form::Adt(adt) => adt.variants.first().filter(|_| !adt.definition.is_enum).and_then(|fields| common(fields)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Global,
    Local,
    Image {
        written: bool,
    },
    Sampler,
    /// An image that is not two-dimensional.
    Unsupported,
}

pub(super) struct Parameter {
    /// As in C, for messages.
    declaration: String,
    kind: Kind,
    /// `None` for a struct, a typedef, `half` or `void`, which may be given anything.
    number: Option<Number>,
}

impl Parameter {
    /// `None` where the driver does not tell, as with some binaries.
    pub fn all(kernel: &DeviceKernel) -> Option<Vec<Self>> {
        (0..kernel.info().parameter_count as u32).map(|index| Self::query(kernel, index)).collect()
    }

    fn query(kernel: &DeviceKernel, index: u32) -> Option<Self> {
        let number = |what| Some(cl3::kernel::get_kernel_arg_info(kernel.raw(), index, what).ok()?.to_uint());
        let text = |what| {
            Some(tidy(&String::from_utf8_lossy(&cl3::kernel::get_kernel_arg_data(kernel.raw(), index, what).ok()?)))
        };
        let (ty, name) = (text(CL_KERNEL_ARG_TYPE_NAME)?, text(CL_KERNEL_ARG_NAME)?);
        // A typedef can hide a pointer or an image, but not its qualifiers.
        let (kind, prefix) = match (number(CL_KERNEL_ARG_ACCESS_QUALIFIER)?, number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) {
            _ if ty == "sampler_t" => (Kind::Sampler, ""),
            (_, CL_KERNEL_ARG_ADDRESS_PRIVATE) if !ty.starts_with("image") => (Kind::Value, ""),
            (_, CL_KERNEL_ARG_ADDRESS_LOCAL) => (Kind::Local, "__local "),
            (access, _) if (access == CL_KERNEL_ARG_ACCESS_NONE && ty != "image2d_t") || ty.ends_with('*') => {
                (Kind::Global, "")
            }
            _ if ty.starts_with("image") && ty.ends_with("_t") && ty != "image2d_t" => (Kind::Unsupported, ""),
            (CL_KERNEL_ARG_ACCESS_READ_ONLY, _) => (Kind::Image { written: false }, ""),
            _ => (Kind::Image { written: true }, "__write_only "),
        };
        Some(Self {
            declaration: format!("{prefix}{ty} {name}"),
            kind,
            number: Number::named(ty.trim_end_matches(['*', ' '])),
        })
    }

    /// Says what is wrong, if an argument of this shape cannot be passed.
    pub fn check(&self, shape: Shape) -> Result<(), String> {
        let fits = match (self.kind, shape) {
            (Kind::Value, Shape::Value(layout)) => self.number.is_none_or(|number| {
                let layout = layout();
                layout.size == number.bytes && scalar_of(&layout) == Some(number.scalar)
            }),
            (Kind::Global, Shape::Global(element)) | (Kind::Local, Shape::Local(element)) => {
                // C addresses a struct's bytes as characters.
                let is_byte = |number: Number| matches!(number.scalar, Primitive::I8 | Primitive::U8);
                self.number
                    .is_none_or(|number| scalar_of(&element()).map_or(is_byte(number), |ours| ours == number.scalar))
            }
            (Kind::Image { written }, Shape::Image { writable }) => writable || !written,
            (Kind::Sampler, Shape::Sampler) => true,
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let given = match shape {
            Shape::Value(layout) => format!("a value of `{}`", layout().name),
            Shape::Global(element) => format!("a buffer of `{}`", element().name),
            Shape::Local(element) => format!("local memory of `{}`", element().name),
            Shape::Image { writable } => format!("`{}Image`", if writable { "&mut " } else { "&" }),
            Shape::Sampler => "a sampler".to_owned(),
        };
        Err(format!("`{}` was given {given}", self.declaration))
    }
}
