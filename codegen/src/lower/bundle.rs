//! Parameters that arrive as several arguments, such as a struct of slices.
//!
//! Each slice and value in one is an argument of its own. The struct exists only while lowering, so later passes see
//! the kernel that takes them one by one.

use std::convert::Infallible;

use super::facts::AdtType;
use super::model::{Array, Place, Value};
use super::{Flow, Lowering};

/// How a parameter of the Rust function is made of arguments, which are numbered in the order of a walk.
#[derive(Clone, Debug)]
pub enum Assembly {
    /// It is one argument.
    Argument,
    /// A struct with these fields.
    Struct(AdtType, Vec<Assembly>),
    /// An array with these elements.
    Array(Vec<Assembly>),
    /// A [`Parameter::View`](super::Parameter::View), and then the value that has its geometry.
    View,
}

impl Assembly {
    /// Adds what messages call each of its arguments, as in `matrix.values`.
    pub fn name_arguments(&self, name: &str, names: &mut Vec<String>) {
        match self {
            Self::Argument => names.push(name.to_owned()),
            Self::View => names.extend([name.to_owned(), format!("{name}.shape()")]),
            Self::Struct(ty, parts) => (parts.iter().zip(ty.definition.variants[0].fields))
                .for_each(|(part, field)| part.name_arguments(&format!("{name}.{field}"), names)),
            Self::Array(parts) => {
                parts.iter().enumerate().for_each(|(at, part)| part.name_arguments(&format!("{name}[{at}]"), names))
            }
        }
    }
}

impl Lowering<'_> {
    /// The value that is made of the arguments from `next` on.
    pub(super) fn assemble(&mut self, assembly: &Assembly, name: &str, next: &mut usize) -> Flow<Value> {
        let (argument, entry) = (*next, self.entry);
        match assembly {
            Assembly::Argument | Assembly::View => {
                *next += if matches!(assembly, Assembly::View) { 2 } else { 1 };
                self.argument(argument, &entry.parameters[argument], name)
            }
            Assembly::Struct(ty, parts) => {
                let named = parts.iter().zip(ty.definition.variants[0].fields);
                let fields = named.map(|(part, field)| self.assemble(part, &format!("{name}_{field}"), next));
                Ok(Value::variant(*ty, 0, fields.collect::<Flow<Vec<_>>>()?))
            }
            Assembly::Array(parts) => {
                let elements = parts.iter().enumerate();
                let elements = elements.map(|(at, part)| self.assemble(part, &format!("{name}_{at}"), next));
                Ok(Value::Array(Array::Listed(elements.collect::<Flow<_>>()?)))
            }
        }
    }

    /// A parameter in which each `&mut [T]` is borrowed from this moment.
    pub(super) fn renewed(&mut self, parameter: &Value) -> Value {
        match parameter {
            Value::Ref(Place::Sequence(elements)) => Value::Ref(Place::Sequence(self.borrow_now(elements))),
            Value::Array(Array::Listed(parts)) => {
                Value::Array(Array::Listed(parts.iter().map(|part| self.renewed(part)).collect()))
            }
            _ => {
                let Ok(renewed) = parameter.map_parts::<Infallible>(|_, part| Ok(self.renewed(part)));
                renewed
            }
        }
    }
}
