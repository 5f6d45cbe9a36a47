//! What [`compile`](crate::compile::compile) gives, as text for the disk cache, so that a later process need not
//! schedule and write the kernel again.
//!
//! That function is pure. The [`key`] is a digest of the compiler's source and of every argument but the launch, and the
//! text holds what was asked of the launch. So an entry can only stand for the call that made it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::analysis::launch::Assumption;
use crate::compile::Compiled;
use crate::device::DeviceSpec;
use crate::ir::{InputSource, Kernel, Scalar, Type};
use crate::opencl::{Parameter, Source};
use crate::schedule::{Geometry, Recipe, Refusal, Step, Steps};

/// The questions that were put to a launch, and its answers.
pub type Answers = Vec<(Assumption, bool)>;

/// Names a call of `compile`, in 128 bits.
pub fn key(prepared: &Kernel, recipe: &Recipe, device: &DeviceSpec, line_marks: bool) -> String {
    // The derived `Debug` leaves out only the text of messages, which never reaches the C.
    let call = format!("{:?}", (env!("OXCL_SOURCE_DIGEST"), prepared, recipe, device, line_marks));
    let [high, low] = [0_u8, 1].map(|half| {
        let mut digest = DefaultHasher::new();
        (half, &call).hash(&mut digest);
        digest.finish()
    });
    format!("{high:016x}{low:016x}")
}

/// The text for what a recipe was compiled to.
pub fn write(recipe: &Recipe, compiled: &Compiled, answers: &Answers) -> String {
    let mut out = Writer { text: String::new(), steps: recipe.steps };
    answers.write(&mut out);
    compiled.write(&mut out);
    out.text
}

/// What [`write()`] was given with this recipe, unless the text is no such thing.
pub fn read(recipe: &Recipe, text: &str) -> Option<(Compiled, Answers)> {
    let mut from = Reader { text, steps: recipe.steps };
    let (answers, compiled) = Stored::read(&mut from)?;
    from.text.is_empty().then_some((compiled, answers))
}

/// A step is stored as its place among the recipe's `steps`.
struct Writer {
    text: String,
    steps: Steps,
}

struct Reader<'a> {
    text: &'a str,
    steps: Steps,
}

trait Stored: Sized {
    fn write(&self, out: &mut Writer);
    fn read(from: &mut Reader) -> Option<Self>;
}

/// Stores each as a word.
macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Stored for $ty {
            fn write(&self, out: &mut Writer) {
                out.text += &format!("{self} ");
            }

            fn read(from: &mut Reader) -> Option<Self> {
                let word;
                (word, from.text) = from.text.split_once(' ')?;
                word.parse().ok()
            }
        }
    )*};
}

/// Stores each field in turn. One that is not listed does not compile.
macro_rules! structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Stored for $ty {
            fn write(&self, out: &mut Writer) {
                $(self.$field.write(out);)*
            }

            fn read(from: &mut Reader) -> Option<Self> {
                Some(Self { $($field: Stored::read(from)?),* })
            }
        }
    )*};
}

/// Stores the name of the variant, and then its fields.
macro_rules! enums {
    ($($ty:ident { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* })*) => {$(
        impl Stored for $ty {
            fn write(&self, out: &mut Writer) {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.text += concat!(stringify!($variant), " ");
                        $($($item.write(out);)*)? $($($field.write(out);)*)?
                    })*
                }
            }

            fn read(from: &mut Reader) -> Option<Self> {
                let name;
                (name, from.text) = from.text.split_once(' ')?;
                match name {
                    $(stringify!($variant) => {
                        $($(let $item = Stored::read(from)?;)*)? $($(let $field = Stored::read(from)?;)*)?
                        Some(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

words!(bool, u8, u32, u64, usize);

structs! {
    Compiled { source, geometry, refusals, notes }
    Source { text, entry, build_options, parameters, private_bytes, local_bytes }
    Geometry { steps, built_for, serial_threads, fallback_group }
    Type { scalar, lanes }
}

enums! {
    Parameter {
        Buffer { argument }, Offset { argument, unit_bytes }, Input { source, ty }, Image { argument }, Table(bytes),
        Fault { words }, Scratch { group_bytes }, Print, PrintCapacity, Packed(parameters)
    }
    InputSource {
        Field { argument, offset, stored }, Len(argument), ImageSize(argument, axis), GridSize(axis), GridStart(axis),
        GridEnd(axis)
    }
    Assumption {
        Equal(source, bits), Multiple(source, factor), AtMost(source, limit), AtLeast(source, limit),
        Aligned(argument, bytes)
    }
    Scalar { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 }
}

impl Stored for String {
    fn write(&self, out: &mut Writer) {
        self.len().write(out);
        out.text += self;
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let len = usize::read(from)?;
        let text;
        (text, from.text) = from.text.split_at_checked(len)?;
        Some(text.to_owned())
    }
}

fn write_all<T: Stored>(items: &[T], out: &mut Writer) {
    items.len().write(out);
    items.iter().for_each(|item| item.write(out));
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Writer) {
        write_all(self, out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        (0..usize::read(from)?).map(|_| T::read(from)).collect()
    }
}

impl Stored for Arc<[u8]> {
    fn write(&self, out: &mut Writer) {
        write_all(self, out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Vec::read(from).map(Self::from)
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn write(&self, out: &mut Writer) {
        write_all(self, out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Vec::read(from)?.try_into().ok()
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Writer) {
        write_all(self.as_slice(), out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some(Vec::read(from)?.pop())
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, out: &mut Writer) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some((A::read(from)?, B::read(from)?))
    }
}

impl Writer {
    /// Writes the place of the first step that passes `test`. If none does, the text cannot be read back.
    fn step(&mut self, test: impl Fn(&Step) -> bool) {
        let place = self.steps.iter().position(test);
        place.write(self);
    }
}

impl Stored for Step {
    fn write(&self, out: &mut Writer) {
        out.step(|step| step == self);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let place = Option::read(from)??;
        from.steps.iter().nth(place).copied()
    }
}

impl Stored for Steps {
    fn write(&self, out: &mut Writer) {
        write_all(&Vec::from_iter(self.iter().copied()), out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let steps = Vec::read(from).filter(|steps| steps.len() <= from.steps.iter().count())?;
        Some(steps.into_iter().fold(Self::NONE, Self::with))
    }
}

impl Stored for Refusal {
    fn write(&self, out: &mut Writer) {
        out.step(|step| step.participle() == self.participle);
        self.reason.write(out);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some(Self { participle: Step::read(from)?.participle(), reason: String::read(from)? })
    }
}
