//! Arrays as values: where they are kept, and how they are copied.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::model::{Array, Home, Number, Place, Spot, Value};
use super::value::{index, known};
use super::{Flow, Lowering};
use crate::ir::{Operand, Walk};

/// The longest array that is written one element at a time, without a loop.
const UNROLLED: usize = 8;
/// The longest `[constant; N]` that becomes a table.
const LONGEST_REPEATED_TABLE: usize = 256;

/// Each constant table by its contents, so that it is in the C once however often it is named.
pub(super) type Tables = FxHashMap<String, Array>;

/// Spells out a value that is wholly constant. `None` if it is not.
fn spell(value: &Value, text: &mut String) -> Option<()> {
    let all = |parts: &[Value], text: &mut String| {
        parts.iter().try_for_each(|part| spell(part, text))?;
        write!(text, ")").ok()
    };
    match value {
        Value::Number(Number { primitive, operand: Operand::Const(constant), .. }) => {
            write!(text, "{}:{},", *primitive as u8, constant.bits).ok()
        }
        Value::Tuple(parts) => write!(text, "(").ok().and_then(|()| all(parts, text)),
        Value::Array(Array::Listed(parts)) => write!(text, "[").ok().and_then(|()| all(parts, text)),
        Value::Array(Array::Repeated(element, count)) if *count <= LONGEST_REPEATED_TABLE => {
            write!(text, "[{count};").ok().and_then(|()| spell(element, text))
        }
        Value::Adt(adt) => {
            let variant = known(adt.tag)?;
            write!(text, "{}{:?}#{variant}(", adt.ty.definition.name, adt.ty.ty.map(|ty| ty.id)).ok()?;
            all(adt.variants[variant].as_ref()?, text)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn array_len(&self, array: &Array) -> Flow<usize> {
        match array {
            Array::Listed(elements) => Ok(elements.len()),
            Array::Repeated(_, count) => Ok(*count),
            Array::Stored(sequence) => {
                known(sequence.len).map_or_else(|| self.refuse("a slice cannot be used by value"), Ok)
            }
        }
    }

    /// The same value, with storage for each array in it.
    pub(super) fn freeze(&mut self, value: &Value, name: Option<&str>) -> Flow<Value> {
        match value {
            Value::Array(Array::Stored(_)) => Ok(value.clone()),
            Value::Array(array) => self.store_array(array, name).map(Value::Array),
            _ if value.contains(&|part| matches!(part, Value::Array(_))) => {
                value.map_parts(|field, part| self.freeze(part, name.map(|name| format!("{name}_{field}")).as_deref()))
            }
            _ => Ok(value.clone()),
        }
    }

    /// A copy of the array in storage of its own, which is a table if every element is constant.
    pub(super) fn store_array(&mut self, array: &Array, name: Option<&str>) -> Flow<Array> {
        let (value, mut contents) = (Value::Array(array.clone()), String::new());
        let is_table = spell(&value, &mut contents).is_some();
        if let (true, Some(table)) = (is_table, self.tables.get(&contents)) {
            return Ok(table.clone());
        }
        let cell = self.new_cell_in(if is_table { Home::Table } else { Home::Frozen }, name.map(str::to_owned));
        self.write_cell(&cell, index(0), &value, true)?;
        let stored = self.stored_array(&cell)?;
        if is_table {
            self.tables.insert(contents, stored.clone());
        }
        Ok(stored)
    }

    /// Writes each element. `first` is as for [`Self::write_cell`].
    pub(super) fn write_array(&mut self, place: &Place, array: &Array, first: bool) -> Flow<()> {
        let len = self.array_len(array)?;
        let is_table = matches!(place, Place::Spot(Spot::Cell(cell, _)) if cell.home == Home::Table);
        let elements = self.sequence(place)?;
        let write = |this: &mut Self, at: Operand| {
            let value = match array {
                Array::Listed(values) => values[known(at).unwrap_or_default()].clone(),
                Array::Repeated(value, _) => (**value).clone(),
                Array::Stored(source) => {
                    let element = this.element(&Place::Sequence(source.clone()), at)?;
                    this.read(&element, false)?
                }
            };
            match this.element(&elements, at)? {
                Place::Spot(Spot::Cell(cell, at)) => {
                    this.write_cell(&cell, at, &value, first && !matches!(array, Array::Stored(_)))
                }
                element => this.write(&element, &value),
            }
        };
        if is_table || len <= UNROLLED || matches!(array, Array::Listed(_)) {
            (0..len).try_for_each(|at| write(self, index(at)))
        } else {
            self.count(index(0), index(len), Walk::Up, &mut |this, at| write(this, at))
        }
    }

    /// The array whose elements `make` gives, in order.
    pub(super) fn build_array(
        &mut self,
        len: usize,
        make: &mut dyn FnMut(&mut Self, Operand) -> Flow<Value>,
    ) -> Flow<Value> {
        if len <= UNROLLED {
            return Ok(Value::Array(Array::Listed((0..len).map(|at| make(self, index(at))).collect::<Flow<_>>()?)));
        }
        let cell = self.new_cell_in(Home::Frozen, None);
        let elements = self.shape_as_array(&cell, len);
        self.count(index(0), index(len), Walk::Up, &mut |this, at| {
            let value = make(this, at)?;
            this.write_cell(&elements, at, &value, false)
        })?;
        self.stored_array(&cell).map(Value::Array)
    }
}
