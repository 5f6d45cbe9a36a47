//! Values in global and local memory, at rustc's layout.

use std::rc::Rc;

use oxcl_types::layout::{AdtLayout, Field, Form, Layout, Tag};

use super::facts::{AdtType, TypeFact};
use super::model::{AdtValue, Number, Offset, Place, Region, Spot, Value};
use super::value::{index, known, scalar_of, tag};
use super::{Flow, Lowering};
use crate::ir::{Address, BinaryOp, CompareOp, Const, Expr, MemoryInfo, Operand, Scalar, Space, Stmt, Type};

impl Offset {
    pub fn new(count: Operand, unit: usize) -> Self {
        Self { count, unit, bytes: 0 }
    }

    pub fn zero() -> Self {
        Self::new(index(0), 0)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub(super) fn adt_type(layout: &Layout, adt: &AdtLayout) -> AdtType {
    AdtType { definition: adt.definition, ty: Some(TypeFact::of(layout)) }
}

/// The type of each access that a value of this layout can need.
fn accesses(layout: &Layout, found: &mut Vec<Type>) {
    match &layout.form {
        Form::Primitive(primitive) => found.push(scalar_of(*primitive).into()),
        Form::Vector(primitive, lanes) if is_native_vector(layout) => {
            found.push(Type { scalar: scalar_of(*primitive), lanes: *lanes })
        }
        Form::Vector(primitive, _) => found.push(scalar_of(*primitive).into()),
        Form::Array(element, _) => accesses(element, found),
        Form::Tuple(fields) => fields.iter().for_each(|field| accesses(&field.layout, found)),
        Form::Adt(adt) => {
            adt.variants.iter().flatten().for_each(|field| accesses(&field.layout, found));
            if let Tag::At { bytes, written, .. } = adt.tag {
                found.extend([bytes, written].map(|size| Type::from(Scalar::integer(size, false))));
            }
        }
    }
}

/// Whether a vector is aligned as OpenCL's own is.
fn is_native_vector(layout: &Layout) -> bool {
    layout.align == layout.size
}

/// A memory for elements of this layout. `space` is told how many of the memory's own type make an element.
pub(super) fn memory_for(name: &str, element: &Layout, space: impl FnOnce(usize) -> Space) -> MemoryInfo {
    let mut types = Vec::new();
    accesses(element, &mut types);
    // The widest, so that local memory is aligned for every field.
    let ty = types.iter().copied().max_by_key(|ty| ty.bytes()).unwrap_or(Scalar::U8.into());
    let mixed = types.iter().any(|other| other.scalar != ty.scalar);
    MemoryInfo { name: name.to_owned(), ty, mixed, space: space(element.size.div_ceil(ty.bytes())) }
}

impl Lowering<'_> {
    /// `offset` moved on by `count` elements of `stride` bytes.
    pub(super) fn advance(&mut self, offset: Offset, count: Operand, stride: usize) -> Offset {
        match count {
            Operand::Const(count) if count.bits <= u64::from(u32::MAX) => offset.plus(count.bits as usize * stride),
            _ if stride == 0 => offset,
            _ => {
                let unit = if offset.count == index(0) { stride } else { gcd(offset.unit, stride) };
                let old = self.arithmetic(BinaryOp::Mul, offset.count, index(offset.unit / unit));
                let new = self.arithmetic(BinaryOp::Mul, count, index(stride / unit));
                Offset { count: self.arithmetic(BinaryOp::Add, old, new), unit, ..offset }
            }
        }
    }

    /// The offset in units of `size` bytes, to which it is aligned.
    pub(super) fn offset_in(&mut self, offset: Offset, size: usize) -> Operand {
        let scaled = self.arithmetic(BinaryOp::Mul, offset.count, index(offset.unit / size));
        self.arithmetic(BinaryOp::Add, scaled, index(offset.bytes / size))
    }

    pub(super) fn address(&mut self, region: Region, offset: Offset, scalar: Scalar, aligned: bool) -> Flow<Address> {
        self.use_borrow(region)?;
        Ok(Address { memory: region.memory, index: self.offset_in(offset, scalar.bytes()), aligned })
    }

    pub(super) fn memory_tag(&mut self, region: Region, layout: &Layout, adt: &AdtLayout, at: Offset) -> Flow<Operand> {
        let (offset, bytes, values) = match &adt.tag {
            Tag::None => return Ok(tag(0)),
            Tag::Unknown => return self.refuse_layout(layout),
            Tag::At { offset, bytes, values, .. } => (*offset, *bytes, values),
        };
        let scalar = Scalar::integer(bytes, false);
        let address = self.address(region, at.plus(offset), scalar, true)?;
        let stored = self.emit(Expr::Load(address), scalar);
        Ok(self.decode_tag(stored, values))
    }

    /// The variant that has the tag `stored` in memory.
    pub(super) fn decode_tag(&mut self, stored: Operand, values: &[Option<u64>]) -> Operand {
        if values.iter().enumerate().all(|(variant, &value)| value == Some(variant as u64)) {
            return self.convert(stored, Scalar::U32);
        }
        let scalar = self.kernel.type_of(stored).scalar;
        let fallback = values.iter().position(Option::is_none).unwrap_or(0);
        let others = values.iter().enumerate().filter(|&(variant, _)| variant != fallback);
        others.fold(tag(fallback), |rest, (variant, value)| {
            let is_this = self.test(CompareOp::Eq, stored, Const::int(scalar, value.unwrap_or(0).into()).into());
            self.select(is_this, tag(variant), rest)
        })
    }

    fn refuse_layout<T>(&self, layout: &Layout) -> Flow<T> {
        self.refuse(format!("where `{}` keeps its tag cannot be measured; give the enum a `#[repr(u32)]`", layout.name))
    }

    /// With `copy`, arrays are copied, so that later writes to the memory do not show.
    pub(super) fn read_memory(&mut self, region: Region, layout: &Layout, at: Offset, copy: bool) -> Flow<Value> {
        let all = |this: &mut Self, fields: &[Field]| -> Flow<Rc<[Value]>> {
            fields.iter().map(|field| this.read_memory(region, &field.layout, at.plus(field.offset), copy)).collect()
        };
        let load = |this: &mut Self, primitive, lanes, aligned| {
            let number = Number { lanes, ..Number::constant(primitive, 0) };
            let address = this.address(region, at, number.scalar(), aligned)?;
            Ok(number.with(this.emit(Expr::Load(address), number.ty())).into())
        };
        match &layout.form {
            Form::Primitive(primitive) => load(self, *primitive, 1, true),
            Form::Vector(primitive, lanes) => load(self, *primitive, *lanes, is_native_vector(layout)),
            Form::Array(..) => self.read(&Place::Spot(Spot::Memory(region, Rc::new(layout.clone()), at)), copy),
            Form::Tuple(fields) => all(self, fields).map(Value::Tuple),
            Form::Adt(adt) => {
                let tag = self.memory_tag(region, layout, adt, at)?;
                let variants = adt.variants.iter().map(|fields| all(self, fields).map(Some)).collect::<Flow<_>>()?;
                Ok(Value::Adt(Rc::new(AdtValue { ty: adt_type(layout, adt), tag, variants })))
            }
        }
    }

    pub(super) fn write_memory(&mut self, region: Region, layout: &Layout, at: Offset, value: &Value) -> Flow<()> {
        let all = |this: &mut Self, fields: &[Field], parts: &[Value]| {
            let mut pairs = fields.iter().zip(parts);
            pairs.try_for_each(|(field, part)| this.write_memory(region, &field.layout, at.plus(field.offset), part))
        };
        match (&layout.form, value) {
            (Form::Primitive(primitive) | Form::Vector(primitive, _), Value::Number(number)) => {
                let number = number.settled(*primitive);
                let address =
                    self.address(region, at, number.scalar(), number.lanes == 1 || is_native_vector(layout))?;
                self.push(Stmt::Store(address, number.operand));
                Ok(())
            }
            (Form::Array(..), Value::Array(array)) => {
                self.write_array(&Place::Spot(Spot::Memory(region, Rc::new(layout.clone()), at)), array, false)
            }
            (Form::Tuple(fields), Value::Tuple(parts)) => all(self, fields, parts),
            (Form::Adt(adt), Value::Adt(held)) if adt.variants.iter().all(Vec::is_empty) => {
                self.write_tag(region, layout, adt, at, held.tag)
            }
            (Form::Adt(adt), Value::Adt(held)) => self
                .for_variant(&Place::of(value.clone()), &mut |this, variant| {
                    this.write_tag(region, layout, adt, at, tag(variant))?;
                    all(this, &adt.variants[variant], held.variants[variant].as_deref().unwrap_or_default())?;
                    Ok(Value::unit())
                })
                .map(drop),
            _ => self.refuse(format!("this value cannot be stored as a `{}`", layout.name)),
        }
    }

    /// `variant` may be unknown only if no variant has a field.
    fn write_tag(
        &mut self,
        region: Region,
        layout: &Layout,
        adt: &AdtLayout,
        at: Offset,
        variant: Operand,
    ) -> Flow<()> {
        let (offset, written, values) = match &adt.tag {
            Tag::None => return Ok(()),
            Tag::Unknown => return self.refuse_layout(layout),
            Tag::At { offset, written, values, .. } => (*offset, *written, values),
        };
        if variant.as_const().is_some_and(|variant| values[variant.bits as usize].is_none()) {
            return Ok(());
        }
        let scalar = Scalar::integer(written, false);
        let values: Vec<_> = values.iter().map(|value| value.unwrap_or(0).into()).collect();
        let stored = self.look_up(variant, &values, scalar);
        let address = self.address(region, at.plus(offset), scalar, true)?;
        self.push(Stmt::Store(address, stored));
        // Beside a `u128`, rustc widens a tag to 16 bytes. Otherwise the other eight are padding or another variant's.
        let fields = known(variant).map_or(&[][..], |variant| &adt.variants[variant]);
        let is_free = |field: &Field| field.offset >= offset + 16 || field.offset + field.layout.size <= offset + 8;
        if written == 8 && layout.align >= 16 && offset % 16 == 0 && fields.iter().all(is_free) {
            let address = self.address(region, at.plus(offset + 8), scalar, true)?;
            self.push(Stmt::Store(address, index(0)));
        }
        Ok(())
    }

    /// `values[variant]` as a `scalar`.
    pub(super) fn look_up(&mut self, variant: Operand, values: &[i128], scalar: Scalar) -> Operand {
        let first = Const::int(scalar, values[0]).into();
        if values.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            let steps = self.convert(variant, scalar);
            return self.arithmetic(BinaryOp::Add, steps, first);
        }
        values.iter().enumerate().skip(1).fold(first, |rest, (number, &value)| {
            let is_this = self.test(CompareOp::Eq, variant, tag(number));
            self.select(is_this, Const::int(scalar, value).into(), rest)
        })
    }
}
