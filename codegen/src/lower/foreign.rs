//! The traits of std on the library's own structs, such as `NonZero`, `Complex` or a matrix.
//!
//! A type's section defines them, by entries of these names:
//!
//! | Entry | Stands for |
//! |---|---|
//! | `add`, `neg`, `index` and so on | the operator, with a number on the left too; `+=` is `+` unless there is an `add_assign` |
//! | `sum_like(items, sample)`, `product_like(items, sample)` | `Sum` and `Product` |
//! | `from_value(value, sample)`, `into_value(self, sample)`, `try_from_value(value, sample)` | conversions |

use oxcl_types::layout::Primitive;
use oxcl_types::vector::glam_dialects;

use super::facts::{Datum, Need, TypeFact};
use super::model::{Array, Kind, Number, Place, Value};
use super::value::{index, known};
use super::wide::Wide;
use super::{Flow, Lowering};
use crate::ir::Operand;

/// The structs whose conversions keep their numbers in order, as those among tuples, arrays and vectors do.
const CONVERTED_IN_ORDER: [&str; 5] = ["NonZero", "GlamMatrix", "GlamQuat", "Matrix", "Point"];

impl Lowering<'_> {
    /// The section of the library's struct there, if it has this entry.
    fn section_at(&self, place: &Place, entry: &'static str) -> Option<&'static str> {
        if let Kind::Adt(ty) = self.kind(place) { self.section_with(ty, entry) } else { None }
    }

    /// The library's version of an operator's method, if it has one for these operands.
    pub(super) fn library_operator(&mut self, method: &'static str, arguments: &[Value]) -> Flow<Option<Value>> {
        let inner = |argument: &Value| self.innermost(&Place::of(argument.clone())).map(|(place, _)| place);
        let places = arguments.iter().map(inner).collect::<Flow<Vec<_>>>()?;
        let Some(owner) = places.iter().find(|place| !self.is_scalar(place)) else { return Ok(None) };
        let plain = method.strip_suffix("_assign").filter(|_| self.section_at(owner, method).is_none());
        let entry = plain.unwrap_or(method);
        let Some(section) = self.section_at(owner, entry) else { return Ok(None) };
        let borrows = entry.ends_with("_assign") || entry.starts_with("index");
        let operand = |(at, place)| if at == 0 && borrows { self.borrow(place) } else { self.read(place, true) };
        let operands = places.iter().enumerate().map(operand).collect::<Flow<_>>()?;
        let result = self.call_library(section, entry, operands)?;
        if plain.is_some() { self.write(&places[0], &result).map(|()| Some(Value::unit())) } else { Ok(Some(result)) }
    }

    /// A value of the type whose numbers are all zero, if what it is made of is known and has no enum.
    pub(super) fn sample_of(&mut self, ty: TypeFact) -> Flow<Option<Value>> {
        if let Some(wide) = Wide::with_id(ty.id) {
            return Ok(Some(wide.constant(0)));
        }
        let datum = match ty.lanes() {
            Some((primitive, 1)) => Some(Datum::Scalar(primitive, 0)),
            Some((primitive, lanes)) => Some(Datum::Vector(primitive, vec![0; lanes.into()])),
            None => self.registry.layouts.get(&ty.id).and_then(Datum::zero),
        };
        datum.map(|datum| self.constant(&datum)).transpose()
    }

    /// Calls an entry of the section of `ty` on a value and a sample of that type, if there is such an entry.
    pub(super) fn make_foreign(&mut self, ty: TypeFact, entry: &'static str, value: &Value) -> Flow<Option<Value>> {
        let Some(sample) = self.sample_of(ty)? else { return Ok(None) };
        let section = self.section_at(&Place::of(sample.clone()), entry);
        section.map(|section| self.call_library(section, entry, vec![value.clone(), sample])).transpose()
    }

    /// `Sum` or `Product` of one of the library's structs.
    pub(super) fn combine_foreign(&mut self, need: Need, items: &Value) -> Flow<Option<Value>> {
        let entry = if need.name == "Sum" { "sum_like" } else { "product_like" };
        if need.is_homogeneous { self.make_foreign(need.this, entry, items) } else { Ok(None) }
    }

    /// `From`, between types that the user has no part in.
    pub(super) fn convert_foreign(&mut self, value: &Value, target: TypeFact) -> Flow<Option<Value>> {
        let (Some(sample), false) = (self.sample_of(target)?, self.involves_user_type(&[&Place::of(value.clone())])?)
        else {
            return Ok(None);
        };
        let (source, mut numbers) = (Place::of(value.clone()), Vec::new());
        if let Some(section) = self.section_at(&source, "into_value") {
            return self.call_library(section, "into_value", vec![value.clone(), sample]).map(Some);
        }
        if let Some(converted) = self.make_foreign(target, "from_value", value)? {
            return Ok(Some(converted));
        }
        let mut wanted = Vec::new();
        let are_plain =
            self.scalars_in(&source, &mut numbers)? && self.scalars_in(&Place::of(sample.clone()), &mut wanted)?;
        if !are_plain || numbers.len() != wanted.len() {
            return Ok(None);
        }
        self.refill(&sample, &mut numbers.into_iter()).map(Some)
    }

    /// Lists the scalars there in order, and says whether a conversion keeps that order.
    fn scalars_in(&mut self, place: &Place, scalars: &mut Vec<Value>) -> Flow<bool> {
        if self.is_scalar(place) {
            scalars.push(self.read(place, true)?);
            return Ok(true);
        }
        let (count, is_array) = match self.kind(place) {
            Kind::Number(_, lanes) => (lanes.into(), false),
            Kind::Tuple(count) => (count, false),
            Kind::Sequence if let Some(len) = known(self.len(place)?) => (len, true),
            Kind::Adt(ty) if ty.library_name().is_some_and(|name| CONVERTED_IN_ORDER.contains(&name)) => {
                (ty.definition.variants[0].fields.len(), false)
            }
            _ => return Ok(false),
        };
        (0..count).try_fold(true, |all, at| {
            let part = if is_array { self.element(place, index(at))? } else { self.part(place, 0, at)? };
            Ok(all && self.scalars_in(&part, scalars)?)
        })
    }

    /// The sample, with these scalars in place of its own.
    fn refill(&mut self, sample: &Value, scalars: &mut std::vec::IntoIter<Value>) -> Flow<Value> {
        match sample {
            _ if self.is_scalar(&Place::of(sample.clone())) => match scalars.next() {
                Some(scalar) => self.cast_like(scalar, sample),
                None => self.unreachable(),
            },
            &Value::Number(Number { primitive, lanes, .. }) => {
                let lane = |scalar| self.cast(scalar, primitive).map(|lane| lane.operand);
                let lanes = scalars.take(lanes.into()).map(lane).collect::<Flow<_>>()?;
                Ok(self.vector(primitive, lanes).into())
            }
            Value::Array(Array::Listed(elements)) => {
                let elements = elements.iter().map(|element| self.refill(element, scalars)).collect::<Flow<_>>()?;
                Ok(Value::Array(Array::Listed(elements)))
            }
            _ => sample.map_parts(|_, part| self.refill(part, scalars)),
        }
    }

    /// The intrinsics with which one entry serves structs of several sizes. A position must be a constant.
    pub(super) fn on_fields(&mut self, name: &str, places: &[Place]) -> Flow<Option<Value>> {
        const NAMES: [&str; 7] =
            ["field_count", "field_at", "with_fields", "glam_dialect", "rows_of", "columns_of", "element_at"];
        let ([whole, rest @ ..], true) = (places, NAMES.contains(&name)) else { return Ok(None) };
        let (whole, _) = self.innermost(whole)?;
        let Kind::Adt(ty) = self.kind(&whole) else { return self.unreachable() };
        let count = ty.definition.variants[0].fields.len();
        Ok(Some(match (name, rest) {
            ("field_at", [at]) => {
                let at = self.constant_position(at)?;
                self.part(&whole, 0, at).and_then(|field| self.read(&field, true))?
            }
            ("glam_dialect", [at]) => match ty.ty.and_then(|ty| glam_dialects(ty.id)) {
                Some(dialects) => Value::usize(index(dialects[self.constant_position(at)?])),
                None => {
                    let name = ty.definition.variants[0].name;
                    return self
                        .refuse(format!("this build of glam computes with `{name}` in a way that a device cannot"));
                }
            },
            ("rows_of", []) => Value::usize(index(self.matrix_shape(&whole)?.0)),
            ("columns_of", []) => Value::usize(index(self.matrix_shape(&whole)?.1)),
            ("element_at", [row, column]) => {
                let (row, column) = (self.read_number_at(row)?.operand, self.read_number_at(column)?.operand);
                self.matrix_element(&whole, row, column).and_then(|element| self.read(&element, true))?
            }
            ("with_fields", [make]) => {
                let fields = (0..count).map(|at| self.call_value(make, vec![Value::usize(index(at))]));
                Value::variant(ty, 0, fields.collect::<Flow<Vec<_>>>()?)
            }
            _ => Value::usize(index(count)),
        }))
    }

    fn constant_position(&mut self, place: &Place) -> Flow<usize> {
        let position = known(self.read_number_at(place)?.settled(Primitive::Usize).operand);
        position.map_or_else(|| self.refuse("the library needs a constant here, which is a fault of oxcl's"), Ok)
    }

    /// The rows and columns of one of nalgebra's matrices. Asking gives no storage to one that has none.
    fn matrix_shape(&mut self, matrix: &Place) -> Flow<(usize, usize)> {
        let length = |this: &mut Self, array: &Place| {
            let len = match array {
                Place::Value(value) if let Value::Array(array) = &**value => Some(this.array_len(array)?),
                _ => known(this.len(array)?),
            };
            len.filter(|&len| len > 0).map_or_else(|| this.refuse("a device has no empty matrices"), Ok)
        };
        let columns = self.part(matrix, 0, 0)?;
        let count = length(self, &columns)?;
        let first = self.element(&columns, index(0))?;
        Ok((length(self, &first)?, count))
    }

    fn matrix_element(&mut self, matrix: &Place, row: Operand, column: Operand) -> Flow<Place> {
        let columns = self.part(matrix, 0, 0)?;
        self.element(&columns, column).and_then(|column| self.element(&column, row))
    }

    /// The element of one of nalgebra's matrices or points that its `Deref` shows as a field, such as `x` or `m23`.
    pub(super) fn coordinate(&mut self, whole: &Place, name: &str) -> Flow<Option<Place>> {
        let matrix = match self.kind(whole) {
            Kind::Adt(ty) if ty.library_name() == Some("Matrix") => whole.clone(),
            Kind::Adt(ty) if ty.library_name() == Some("Point") => self.part(whole, 0, 0)?,
            _ => return Ok(None),
        };
        let (rows, _) = self.matrix_shape(&matrix)?;
        let (row, column) = match name.as_bytes() {
            [letter] if let Some(at) = b"xyzwab".iter().position(|known| known == letter) => (at % rows, at / rows),
            &[b'm', row @ b'1'..=b'6', column @ b'1'..=b'6'] => ((row - b'1').into(), (column - b'1').into()),
            _ => return self.refuse(format!("a matrix has no field `{name}` on a device; index it")),
        };
        self.matrix_element(&matrix, index(row), index(column)).map(Some)
    }
}
