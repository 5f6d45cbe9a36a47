//! A large argument that is passed by value travels in memory, but its fields are still numbers of the launch.

use oxcl_types::layout::{Field, Form, Layout, Tag};

use crate::analysis::index::integer;
use crate::ir::{Address, Expr, InputSource, Kernel, Operand, Space, Stmt, walk_mut};
use crate::lower::Parameter;

/// Makes an input of each integer that is loaded from a fixed place in such an argument.
pub fn loads_to_inputs(kernel: &mut Kernel, parameters: &[Parameter]) {
    let mut body = std::mem::take(&mut kernel.body);
    walk_mut(&mut body, &mut |statement| {
        if let Stmt::Let(value, expr) = &mut statement.kind
            && let Expr::Load(Address { memory, index: Operand::Const(index), .. }) = *expr
            && let Space::Global { argument, .. } = kernel.memories[memory].space
            && let Some(Parameter::Value(layout) | Parameter::Ref(layout)) = parameters.get(argument)
            && let Some(scalar) = integer(kernel.values[*value].ty)
            && let Some(offset) = (index.bits as usize).checked_mul(scalar.bytes())
            && is_initialised(layout, offset, scalar.bytes())
        {
            let source = InputSource::Field { argument, offset, stored: scalar.into() };
            *expr = Expr::Input(kernel.input(source, scalar.into(), "field"));
        }
    });
    kernel.body = body;
}

/// Whether these bytes hold a number in every value of a type. Padding does not, nor need the field of an enum.
fn is_initialised(layout: &Layout, offset: usize, bytes: usize) -> bool {
    let in_any = |fields: &[Field]| {
        fields
            .iter()
            .any(|field| offset.checked_sub(field.offset).is_some_and(|at| is_initialised(&field.layout, at, bytes)))
    };
    offset < layout.size
        && match &layout.form {
            Form::Primitive(_) => offset + bytes <= layout.size,
            Form::Vector(primitive, lanes) => offset + bytes <= primitive.layout().size * usize::from(*lanes),
            Form::Array(element, _) => is_initialised(element, offset % element.size, bytes),
            Form::Tuple(fields) => in_any(fields),
            Form::Adt(adt) => adt.tag == Tag::None && adt.variants.first().is_some_and(|fields| in_any(fields)),
        }
}
