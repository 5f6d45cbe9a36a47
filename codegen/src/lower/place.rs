//! Places: what a reference points to, and what `=` writes.

use std::rc::Rc;

use oxcl_types::layout::Form;

use super::memory::adt_type;
use super::model::{Array, Home, Kind, Number, Opaque, Place, Sequence, Spot, Value};
use super::value::{index, known, tag};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, Expr, Operand};

impl Place {
    pub fn of(value: Value) -> Self {
        Self::Value(Rc::new(value))
    }

    /// Whether it may point to memory that other work-items write.
    pub fn is_borrowed_from_group(&self) -> bool {
        match self {
            Self::Value(value) => value.contains(&|part| matches!(part, Value::Ref(to) if to.is_borrowed_from_group())),
            Self::Spot(spot) | Self::Sequence(Sequence { first: spot, .. }) => {
                matches!(spot, Spot::Memory(region, ..) if region.borrowed.is_some())
            }
            Self::Lane(..) => false,
            Self::Either(_, places) => places.iter().any(Self::is_borrowed_from_group),
        }
    }
}

impl Spot {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Cell(cell, _) => cell.kind(),
            Self::Memory(_, layout, _) => match &layout.form {
                Form::Primitive(primitive) => Kind::Number(*primitive, 1),
                Form::Vector(primitive, lanes) => Kind::Number(*primitive, *lanes),
                Form::Array(..) => Kind::Sequence,
                Form::Tuple(fields) => Kind::Tuple(fields.len()),
                Form::Adt(adt) => Kind::Adt(adt_type(layout, adt)),
            },
        }
    }

    /// Whether the two differ in their position alone.
    pub fn shares_storage(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cell(a, _), Self::Cell(b, _)) => Rc::ptr_eq(a, b),
            (Self::Memory(a, first, _), Self::Memory(b, second, _)) => a.memory == b.memory && first.id == second.id,
            _ => false,
        }
    }

    /// Dates this borrow from the older of the two.
    pub fn keep_oldest(&mut self, other: &Self) {
        if let (Self::Memory(mine, ..), Self::Memory(theirs, ..)) = (self, other) {
            mine.borrowed = mine.borrowed.min(theirs.borrowed);
        }
    }
}

impl Lowering<'_> {
    pub(super) fn kind(&self, place: &Place) -> Kind {
        match place {
            Place::Value(value) => match &**value {
                Value::Number(number) => Kind::Number(number.primitive, number.lanes),
                Value::Tuple(parts) => Kind::Tuple(parts.len()),
                Value::Adt(adt) => Kind::Adt(adt.ty),
                Value::Array(_) => Kind::Sequence,
                Value::Ref(_) => Kind::Ref,
                Value::Closure(code, _) => Kind::Closure(code.clone()),
                Value::Opaque(opaque) => Kind::Opaque(opaque.clone()),
            },
            Place::Spot(spot) => spot.kind(),
            Place::Sequence(_) => Kind::Sequence,
            Place::Lane(vector, _) => match self.kind(vector) {
                Kind::Number(primitive, _) => Kind::Number(primitive, 1),
                other => other,
            },
            Place::Either(_, places) => match self.kind(&places[0]) {
                Kind::Nothing => self.kind(&places[1]),
                kind => kind,
            },
        }
    }

    pub(super) fn is_frozen(&self, spot: &Spot) -> bool {
        match spot {
            Spot::Cell(cell, _) => cell.home != Home::Mutable,
            Spot::Memory(region, ..) => self.kernel.memories[region.memory].is_read_only(),
        }
    }

    /// Where a spot is, as a cell keeps it.
    pub(super) fn position(&mut self, spot: &Spot) -> Operand {
        match spot {
            Spot::Cell(_, at) => *at,
            Spot::Memory(_, layout, offset) => self.offset_in(*offset, layout.align),
        }
    }

    pub(super) fn on_either(
        &mut self,
        condition: Operand,
        places: &[Place; 2],
        act: &dyn Fn(&mut Self, &Place) -> Flow<Value>,
    ) -> Flow<Value> {
        self.branch(condition, |this| act(this, &places[0]), |this| act(this, &places[1]))
    }

    fn map_either(
        &mut self,
        condition: Operand,
        places: &[Place; 2],
        map: &dyn Fn(&mut Self, &Place) -> Flow<Place>,
    ) -> Flow<Place> {
        Ok(Place::Either(condition, Rc::new([map(self, &places[0])?, map(self, &places[1])?])))
    }

    /// The value there now. Without `copy`, its arrays still show later writes, so it must be used at once.
    pub(super) fn read(&mut self, place: &Place, copy: bool) -> Flow<Value> {
        match place {
            Place::Value(value) => Ok((**value).clone()),
            Place::Spot(spot) if matches!(spot.kind(), Kind::Sequence) => {
                let elements = self.sequence(place)?;
                self.read(&elements, copy)
            }
            Place::Spot(Spot::Cell(cell, at)) => self.read_cell(cell, *at, copy),
            Place::Spot(Spot::Memory(region, layout, offset)) => self.read_memory(*region, layout, *offset, copy),
            Place::Sequence(sequence) => {
                let view = Array::Stored(sequence.clone());
                Ok(Value::Array(if copy && !self.is_frozen(&sequence.first) {
                    self.store_array(&view, None)?
                } else {
                    view
                }))
            }
            Place::Lane(vector, lane) => {
                let vector = self.read_number_at(vector)?;
                Ok(self.lane(vector, *lane).into())
            }
            Place::Either(condition, places) => {
                self.on_either(*condition, places, &|this, place| this.read(place, false))
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match (place, value) {
            (Place::Spot(spot), _) if self.is_frozen(spot) => {
                self.refuse("this temporary cannot be written; bind it with `let mut`")
            }
            (Place::Spot(Spot::Cell(cell, at)), _) => self.write_cell(cell, *at, value, false),
            (Place::Spot(Spot::Memory(region, layout, offset)), _) => {
                self.write_memory(*region, layout, *offset, value)
            }
            (Place::Sequence(_), Value::Array(array)) => self.write_array(place, array, false),
            (Place::Lane(whole, lane), Value::Number(new)) => {
                let old = self.read_number_at(whole)?;
                let changed =
                    self.emit(Expr::WithLane(old.operand, *lane, new.settled(old.primitive).operand), old.ty());
                self.write(whole, &old.with(changed).into())
            }
            (Place::Either(condition, places), _) => self
                .on_either(*condition, places, &|this, place| this.write(place, value).map(|()| Value::unit()))
                .map(drop),
            _ => self.refuse("this cannot be assigned to on a device"),
        }
    }

    /// A reference to the place.
    pub(super) fn borrow(&mut self, place: &Place) -> Flow<Value> {
        Ok(Value::Ref(if matches!(self.kind(place), Kind::Sequence) { self.sequence(place)? } else { place.clone() }))
    }

    /// What the reference or `Local` there points to.
    pub(super) fn follow(&mut self, place: &Place) -> Flow<Place> {
        if self.is_text(place) {
            return Ok(place.clone());
        }
        match self.read(place, false)? {
            Value::Ref(target) => Ok(target),
            Value::Opaque(ref opaque) if let Opaque::Local(elements) = &**opaque => {
                Ok(Place::Sequence(self.borrow_now(elements)))
            }
            _ => self.refuse("only references and `Local` can be dereferenced on a device; use a field or a method"),
        }
    }

    /// The place behind every reference, and how many those were.
    pub(super) fn innermost(&mut self, place: &Place) -> Flow<(Place, usize)> {
        let (mut place, mut depth) = (place.clone(), 0);
        while matches!(self.kind(&place), Kind::Ref) {
            (place, depth) = (self.follow(&place)?, depth + 1);
        }
        Ok((place, depth))
    }

    /// The number there, behind any references.
    pub(super) fn read_number_at(&mut self, place: &Place) -> Flow<Number> {
        let (place, _) = self.innermost(place)?;
        match self.read(&place, false)? {
            Value::Number(number) => Ok(number),
            _ => self.refuse("a number is needed here"),
        }
    }

    pub(super) fn number(&mut self, value: Value) -> Flow<Number> {
        if let Value::Number(number) = value { Ok(number) } else { self.read_number_at(&Place::of(value)) }
    }

    pub(super) fn operand(&mut self, value: Value) -> Flow<Operand> {
        Ok(self.number(value)?.operand)
    }

    /// A field, capture or lane. `None` if the place never holds that variant.
    pub(super) fn field(&mut self, place: &Place, variant: usize, field: usize) -> Flow<Option<Place>> {
        Ok(match place {
            Place::Value(value) => match &**value {
                Value::Tuple(parts) | Value::Closure(_, parts) => parts.get(field).cloned(),
                Value::Adt(adt) => adt.variants[variant].as_ref().and_then(|fields| fields.get(field).cloned()),
                Value::Number(vector) => Some(self.lane(*vector, field as u8).into()),
                _ => None,
            }
            .map(Place::of),
            Place::Spot(Spot::Cell(cell, _)) if matches!(cell.kind(), Kind::Number(..)) => {
                Some(Place::Lane(Rc::new(place.clone()), field as u8))
            }
            Place::Spot(Spot::Cell(cell, at)) => {
                cell.field(variant, field).map(|part| Place::Spot(Spot::Cell(part, *at)))
            }
            Place::Spot(Spot::Memory(region, layout, at)) => match &layout.form {
                Form::Tuple(fields) => fields.get(field).map(|field| (field.layout.clone(), field.offset)),
                Form::Adt(adt) => adt.variants[variant].get(field).map(|field| (field.layout.clone(), field.offset)),
                Form::Vector(primitive, _) => Some((primitive.layout(), field * primitive.layout().size)),
                _ => None,
            }
            .map(|(layout, offset)| Place::Spot(Spot::Memory(*region, Rc::new(layout), at.plus(offset)))),
            Place::Sequence(_) | Place::Lane(..) => None,
            Place::Either(condition, places) => {
                match (self.field(&places[0], variant, field)?, self.field(&places[1], variant, field)?) {
                    (Some(first), Some(second)) => Some(Place::Either(*condition, Rc::new([first, second]))),
                    (first, second) => first.or(second),
                }
            }
        })
    }

    /// A field of the variant that the place is known to hold.
    pub(super) fn part(&mut self, place: &Place, variant: usize, field: usize) -> Flow<Place> {
        self.field(place, variant, field)?.map_or_else(|| self.unreachable(), Ok)
    }

    pub(super) fn may_hold(&self, place: &Place, variant: usize) -> bool {
        match place {
            Place::Value(value) => matches!(&**value, Value::Adt(adt) if adt.variants[variant].is_some()),
            Place::Spot(Spot::Cell(cell, _)) => cell.may_hold(variant),
            Place::Either(_, places) => places.iter().any(|place| self.may_hold(place, variant)),
            _ => true,
        }
    }

    pub(super) fn tag_at(&mut self, place: &Place) -> Flow<Operand> {
        match place {
            Place::Value(value) if let Value::Adt(adt) = &**value => Ok(adt.tag),
            Place::Spot(Spot::Cell(cell, at)) => self.cell_tag(cell, *at),
            Place::Spot(Spot::Memory(region, layout, at)) if let Form::Adt(adt) = &layout.form => {
                self.memory_tag(*region, layout, adt, *at)
            }
            Place::Either(condition, places) => {
                let tag = self.on_either(*condition, places, &|this, place| this.tag_at(place).map(Value::u32))?;
                self.operand(tag)
            }
            _ => self.unreachable(),
        }
    }

    /// Branches on the variant of the struct or enum there.
    pub(super) fn for_variant(
        &mut self,
        place: &Place,
        act: &mut dyn FnMut(&mut Self, usize) -> Flow<Value>,
    ) -> Flow<Value> {
        let Kind::Adt(ty) = self.kind(place) else { return self.unreachable() };
        let held = self.tag_at(place)?;
        let possible: Vec<_> =
            (0..ty.definition.variants.len()).filter(|&variant| self.may_hold(place, variant)).collect();
        let Some((&last, others)) = possible.split_last() else { return self.unreachable() };
        self.choose(|this, cases| {
            for &variant in others {
                let is_this = this.test(CompareOp::Eq, held, tag(variant));
                if let Some(value) = this.case(cases, is_this, |this| act(this, variant))? {
                    return Ok(value);
                }
            }
            act(this, last)
        })
    }

    /// The array, slice or `Local` there, behind any references, as a `Sequence` or a choice of them.
    pub(super) fn sequence(&mut self, place: &Place) -> Flow<Place> {
        let elements = match place {
            Place::Sequence(_) => return Ok(place.clone()),
            _ if matches!(self.kind(place), Kind::Ref | Kind::Opaque(_)) => {
                let target = self.follow(place)?;
                return self.sequence(&target);
            }
            Place::Either(condition, places) => return self.map_either(*condition, places, &Self::sequence),
            Place::Value(value) => match self.freeze(value, None)? {
                Value::Array(Array::Stored(elements)) => Some(elements),
                _ => None,
            },
            Place::Spot(Spot::Cell(cell, at)) => self.cell_elements(cell, *at),
            Place::Spot(Spot::Memory(region, layout, at)) if let Form::Array(element, len) = &layout.form => {
                Some(Sequence { first: Spot::Memory(*region, Rc::new((**element).clone()), *at), len: index(*len) })
            }
            _ => None,
        };
        elements.map(Place::Sequence).map_or_else(|| self.refuse("an array or slice is needed here"), Ok)
    }

    pub(super) fn len(&mut self, place: &Place) -> Flow<Operand> {
        match self.sequence(place)? {
            Place::Sequence(sequence) => Ok(sequence.len),
            Place::Either(condition, places) => {
                let (first, second) = (self.len(&places[0])?, self.len(&places[1])?);
                Ok(self.select(condition, first, second))
            }
            _ => self.unreachable(),
        }
    }

    /// Applies `map` to each sequence that the place may be.
    pub(super) fn map_sequence(
        &mut self,
        place: &Place,
        map: &dyn Fn(&mut Self, Sequence) -> Flow<Place>,
    ) -> Flow<Place> {
        match self.sequence(place)? {
            Place::Sequence(sequence) => map(self, sequence),
            Place::Either(condition, places) => {
                self.map_either(condition, &places, &|this, place| this.map_sequence(place, map))
            }
            _ => self.unreachable(),
        }
    }

    fn step(&mut self, spot: Spot, by: Operand) -> Spot {
        match spot {
            Spot::Cell(cell, at) => Spot::Cell(cell, self.arithmetic(BinaryOp::Add, at, by)),
            Spot::Memory(region, layout, at) => {
                let moved = self.advance(at, by, layout.size);
                Spot::Memory(region, layout, moved)
            }
        }
    }

    /// An element, unchecked.
    pub(super) fn element(&mut self, place: &Place, at: Operand) -> Flow<Place> {
        if let (Place::Value(value), Some(at)) = (place, known(at))
            && let Value::Array(Array::Listed(elements)) = &**value
            && let Some(element) = elements.get(at)
        {
            return Ok(Place::of(element.clone()));
        }
        self.map_sequence(place, &|this, sequence| Ok(Place::Spot(this.step(sequence.first, at))))
    }

    /// `len` elements from `start`, unchecked.
    pub(super) fn subslice(&mut self, place: &Place, start: Operand, len: Operand) -> Flow<Place> {
        self.map_sequence(place, &|this, sequence| {
            Ok(Place::Sequence(Sequence { first: this.step(sequence.first, start), len }))
        })
    }
}
