//! Moves numbers out of a kernel's parameters and into one buffer, where a device has no room for them all.

use super::Parameter;
use super::code::{stored, type_name};
use super::writer::{Signature, Writer};
use crate::CompileError;
use crate::ir::{Scalar, Type};

const POINTER_BYTES: usize = 8;

impl Parameter {
    /// Its type, if it is a number that the host could as well put in a buffer.
    fn number(&self) -> Option<Type> {
        match *self {
            Self::Input { ty, .. } => Some(stored(ty)),
            Self::Offset { .. } => Some(Scalar::I64.into()),
            _ => None,
        }
    }

    /// The size of each C parameter that it stands for, which is also its alignment.
    fn sizes(&self) -> Vec<usize> {
        match self {
            Self::Fault { .. } => vec![POINTER_BYTES, POINTER_BYTES, 4],
            Self::PrintCapacity => vec![4],
            _ => vec![self.number().map_or(POINTER_BYTES, Type::bytes)],
        }
    }
}

/// What parameters take, with the padding that a driver may add.
fn bytes<'a>(parameters: impl Iterator<Item = &'a Parameter>) -> usize {
    parameters.flat_map(Parameter::sizes).fold(0, |total, size| total.next_multiple_of(size) + size)
}

impl Writer<'_> {
    /// Makes a sorted signature fit the device. Gives the lines that declare what is no longer a parameter.
    pub(super) fn pack_arguments(&self, signature: &mut Signature) -> Result<String, CompileError> {
        let limit = self.options.device.argument_bytes;
        if bytes(signature.0.iter().map(|(.., parameter)| parameter)) <= limit {
            return Ok(String::new());
        }
        let mut numbers: Vec<_> = signature.0.extract_if(.., |(.., parameter)| parameter.number().is_some()).collect();
        // The widest first, so that none needs padding.
        crate::sort::sort_by_key(&mut numbers, |(.., parameter)| usize::MAX - parameter.sizes()[0]);
        let (mut lines, mut packed, mut offset) = (String::new(), Vec::new(), 0);
        for (_, declaration, parameter) in numbers {
            let ty = parameter.number().expect("only numbers were taken");
            lines +=
                &format!("    {declaration} = *(__global const {} *)(rust_arguments + {offset});\n", type_name(ty));
            offset += ty.bytes();
            packed.push(parameter);
        }
        signature
            .0
            .insert(0, (0, "__global const uchar *restrict rust_arguments".to_owned(), Parameter::Packed(packed)));
        match bytes(signature.0.iter().map(|(.., parameter)| parameter)) {
            needed if needed > limit => Err(CompileError::DeviceLacks {
                at: self.kernel.body.first().map(|first| first.at).unwrap_or_default(),
                feature: format!("more than {limit} bytes of arguments; its slices, images and tables take {needed}"),
            }),
            _ => Ok(lines),
        }
    }
}
