//! Private storage for a value of any type.
//!
//! A cell learns its shape from what is stored in it, and keeps each number apart: in a variable, or inside an array in
//! a memory of its own. Its shape can grow (another variant, another thing that a reference points to). A loop that read
//! the cell before it grew is lowered again.

use std::rc::Rc;

use super::model::{
    AdtValue, Array, Cell, CellData, Contents, Home, Kind, Leaf, Number, Offset, Opaque, Place, Referent, Sequence,
    Spot, Value,
};
use super::value::{index, known, tag};
use super::{Flow, Lowering};
use crate::ir::{Address, BinaryOp, CompareOp, Const, Expr, Memory, MemoryInfo, Operand, Space, Stmt, Type, VarInfo};

impl CellData {
    /// A cell that is older than any loop.
    pub fn detached() -> Cell {
        Rc::new(Self {
            name: None,
            home: Home::Mutable,
            count: None,
            born: 0,
            last_read: 0.into(),
            shape: Contents::Empty.into(),
        })
    }

    fn child(&self, field: &str, count: Option<usize>) -> Cell {
        let name =
            self.name.as_ref().map(|name| if field.is_empty() { name.clone() } else { format!("{name}_{field}") });
        Rc::new(Self { name, count, last_read: 0.into(), shape: Contents::Empty.into(), ..*self })
    }

    fn part(&self, field: &str) -> Cell {
        self.child(field, self.count)
    }

    fn parts(&self, names: &[&str], count: usize) -> Rc<[Cell]> {
        (0..count).map(|at| names.get(at).map_or_else(|| self.part(&at.to_string()), |name| self.part(name))).collect()
    }

    pub fn kind(&self) -> Kind {
        match &*self.shape.borrow() {
            Contents::Empty => Kind::Nothing,
            Contents::Number(primitive, lanes, _) => Kind::Number(*primitive, *lanes),
            Contents::Tuple(parts) => Kind::Tuple(parts.len()),
            Contents::Closure(code, _) => Kind::Closure(code.clone()),
            Contents::Adt(ty, ..) => Kind::Adt(*ty),
            Contents::Array(..) => Kind::Sequence,
            Contents::Ref(..) => Kind::Ref,
            Contents::Opaque(opaque) => Kind::Opaque(opaque.clone()),
        }
    }

    /// The cell of a field or capture, unless it never holds that variant.
    pub fn field(&self, variant: usize, field: usize) -> Option<Cell> {
        match &*self.shape.borrow() {
            Contents::Tuple(parts) | Contents::Closure(_, parts) => parts.get(field).cloned(),
            Contents::Adt(_, _, variants) => variants[variant].as_ref()?.get(field).cloned(),
            _ => None,
        }
    }

    /// As [`Value::holds_cell`].
    pub fn holds_cell(&self) -> bool {
        let any = |parts: &[Cell]| parts.iter().any(|part| part.holds_cell());
        match &*self.shape.borrow() {
            Contents::Adt(ty, _, variants) => ty.is_cell() || variants.iter().flatten().any(|fields| any(fields)),
            Contents::Tuple(parts) | Contents::Closure(_, parts) => any(parts),
            Contents::Array(elements, _) => elements.holds_cell(),
            _ => false,
        }
    }

    pub fn may_hold(&self, variant: usize) -> bool {
        matches!(&*self.shape.borrow(), Contents::Adt(_, _, variants) if variants[variant].is_some())
    }
}

impl Lowering<'_> {
    pub(super) fn new_cell(&mut self, name: Option<String>) -> Cell {
        self.new_cell_in(Home::Mutable, name)
    }

    pub(super) fn new_cell_in(&mut self, home: Home, name: Option<String>) -> Cell {
        let born = self.next_tick();
        Rc::new(CellData { name, home, count: None, born, last_read: 0.into(), shape: Contents::Empty.into() })
    }

    /// A new mutable place that holds `value`.
    pub(super) fn variable(&mut self, name: Option<String>, value: &Value) -> Flow<Place> {
        let cell = self.new_cell(name);
        self.write_cell(&cell, index(0), value, true)?;
        Ok(Place::Spot(Spot::Cell(cell, index(0))))
    }

    pub(super) fn assign(&mut self, cell: &Cell, value: &Value) -> Flow<()> {
        self.write_cell(cell, index(0), value, false)
    }

    /// The value in a cell that is not written again while the value lives.
    pub(super) fn take(&mut self, cell: &Cell) -> Flow<Value> {
        self.read_cell(cell, index(0), false)
    }

    /// The elements of the array at `at`.
    pub(super) fn cell_elements(&mut self, cell: &Cell, at: Operand) -> Option<Sequence> {
        let Contents::Array(element, len) = cell.shape.borrow().clone() else { return None };
        let first = self.arithmetic(BinaryOp::Mul, at, index(len));
        Some(Sequence { first: Spot::Cell(element, first), len: index(len) })
    }

    pub(super) fn cell_tag(&mut self, cell: &Cell, at: Operand) -> Flow<Operand> {
        cell.last_read.set(self.next_tick());
        let Contents::Adt(_, which, variants) = cell.shape.borrow().clone() else { return self.unreachable() };
        let mut possible = (0..variants.len()).filter(|&variant| variants[variant].is_some());
        match (possible.next(), possible.next()) {
            (Some(only), None) => Ok(tag(only)),
            _ => self.read_number(&which, at),
        }
    }

    fn read_number(&mut self, cell: &Cell, at: Operand) -> Flow<Operand> {
        let value = self.read_cell(cell, at, false)?;
        self.operand(value)
    }

    fn leaf_address(&mut self, memory: Memory, at: Operand) -> Address {
        let lanes = usize::from(self.kernel.memories[memory].ty.lanes).next_power_of_two();
        Address { memory, index: self.arithmetic(BinaryOp::Mul, at, index(lanes)), aligned: true }
    }

    /// With `copy`, arrays are copied, so that later writes to the cell do not show.
    pub(super) fn read_cell(&mut self, cell: &Cell, at: Operand, copy: bool) -> Flow<Value> {
        cell.last_read.set(self.next_tick());
        let all = |this: &mut Self, parts: &[Cell]| -> Flow<Rc<[Value]>> {
            parts.iter().map(|part| this.read_cell(part, at, copy)).collect()
        };
        let shape = cell.shape.borrow().clone();
        Ok(match shape {
            Contents::Empty => return self.unreachable(),
            Contents::Number(primitive, lanes, leaf) => {
                let number = Number { lanes, ..Number::constant(primitive, 0) };
                let expr = match leaf {
                    Leaf::Var(var) => Expr::Get(var),
                    Leaf::Memory(memory) => match (&self.kernel.memories[memory].space, known(at)) {
                        (Space::Constant(table), Some(at)) if at < table.len() => Expr::Copy(table[at].into()),
                        _ => Expr::Load(self.leaf_address(memory, at)),
                    },
                };
                number.with(self.emit(expr, number.ty())).into()
            }
            Contents::Tuple(parts) => Value::Tuple(all(self, &parts)?),
            Contents::Closure(code, captures) => Value::Closure(code, all(self, &captures)?),
            Contents::Adt(ty, _, variants) => {
                let tag = self.cell_tag(cell, at)?;
                let variants =
                    variants.iter().map(|fields| fields.as_ref().map(|fields| all(self, fields)).transpose());
                Value::Adt(Rc::new(AdtValue { ty, tag, variants: variants.collect::<Flow<_>>()? }))
            }
            Contents::Array(..) => return self.read(&Place::Spot(Spot::Cell(cell.clone(), at)), copy),
            Contents::Ref(which, targets) => {
                let mut place = self.read_target(&targets[0], at)?;
                for (number, target) in targets.iter().enumerate().skip(1) {
                    let chosen = self.read_number(&which, at)?;
                    let is_this = self.test(CompareOp::Eq, chosen, tag(number));
                    place = Place::Either(is_this, Rc::new([self.read_target(target, at)?, place]));
                }
                Value::Ref(place)
            }
            Contents::Opaque(opaque) => Value::Opaque(opaque),
        })
    }

    fn read_target(&mut self, target: &Referent, at: Operand) -> Flow<Place> {
        Ok(match target {
            Referent::Fixed(value) => Place::Value(value.clone()),
            Referent::Copy(copy) => Place::Value(Rc::new(self.read_cell(copy, at, true)?)),
            Referent::Lane(vector, lane) => {
                let reference = Place::of(self.read_cell(vector, at, false)?);
                let vector = self.follow(&reference)?;
                self.part(&vector, 0, (*lane).into())?
            }
            Referent::Stored { like, position, len } => {
                let position = self.read_number(position, at)?;
                let spot = match like {
                    Spot::Cell(cell, _) => {
                        Spot::Cell(cell.clone(), if cell.count.is_some() { position } else { index(0) })
                    }
                    Spot::Memory(region, layout, _) => {
                        Spot::Memory(*region, layout.clone(), Offset::new(position, layout.align))
                    }
                };
                match len {
                    None => Place::Spot(spot),
                    Some((_, Some(len))) => Place::Sequence(Sequence { first: spot, len: index(*len) }),
                    Some((len, None)) => Place::Sequence(Sequence { first: spot, len: self.read_number(len, at)? }),
                }
            }
        })
    }

    /// The shape of a cell that first holds `value`.
    fn first_shape(&mut self, cell: &Cell, value: &Value) -> Flow<Contents> {
        Ok(match value {
            Value::Number(number) => Contents::Number(number.primitive, number.lanes, self.new_leaf(cell, number.ty())),
            Value::Tuple(parts) => Contents::Tuple(cell.parts(&[], parts.len())),
            Value::Closure(code, captures) => {
                let names: Vec<_> = code.syntax.captures.iter().map(|&local| code.home.local_name(local)).collect();
                Contents::Closure(code.clone(), cell.parts(&names, captures.len()))
            }
            Value::Adt(adt) => Contents::Adt(adt.ty, cell.part("tag"), vec![None; adt.variants.len()]),
            Value::Array(array) => {
                let len = self.array_len(array)?;
                Contents::Array(cell.child("", Some(cell.count.unwrap_or(1).saturating_mul(len))), len)
            }
            Value::Ref(_) => Contents::Ref(cell.part("target"), Vec::new()),
            Value::Opaque(opaque) => Contents::Opaque(opaque.clone()),
        })
    }

    fn new_leaf(&mut self, cell: &Cell, ty: Type) -> Leaf {
        let Some(count) = cell.count else {
            return Leaf::Var(self.kernel.vars.add(VarInfo { ty, name: cell.name.clone() }));
        };
        let (space, fallback) = match cell.home {
            Home::Table => (Space::Constant(vec![Const::int(ty.scalar, 0); count].into()), "table"),
            _ => (Space::Private(count), "array"),
        };
        let name = cell.name.clone().unwrap_or_else(|| fallback.to_owned());
        Leaf::Memory(self.kernel.memories.add(MemoryInfo { name, ty, mixed: false, space }))
    }

    /// `first` says that `value` is in scope wherever the cell is.
    pub(super) fn write_cell(&mut self, cell: &Cell, at: Operand, value: &Value, first: bool) -> Flow<()> {
        if matches!(*cell.shape.borrow(), Contents::Empty) {
            let shape = self.first_shape(cell, value)?;
            self.grow(cell, shape);
        }
        let all = |this: &mut Self, cells: &[Cell], parts: &[Value]| {
            cells.iter().zip(parts).try_for_each(|(cell, part)| this.write_cell(cell, at, part, first))
        };
        let shape = cell.shape.borrow().clone();
        match (shape, value) {
            (Contents::Number(primitive, lanes, leaf), Value::Number(number))
                if number.lanes == lanes && number.settled(primitive).primitive == primitive =>
            {
                self.write_leaf(leaf, at, number.settled(primitive).operand);
                Ok(())
            }
            (Contents::Tuple(cells), Value::Tuple(parts)) if cells.len() == parts.len() => all(self, &cells, parts),
            (Contents::Closure(code, cells), Value::Closure(other, captures))
                if std::ptr::eq(code.syntax, other.syntax) && code.pins == other.pins =>
            {
                all(self, &cells, captures)
            }
            (Contents::Adt(ty, which, mut cells), Value::Adt(adt)) if ty.is_same_as(adt.ty) => {
                if cells.len() > 1 {
                    self.write_cell(&which, at, &Value::u32(adt.tag), first)?;
                }
                for (variant, fields) in adt.variants.iter().enumerate() {
                    let Some(fields) = fields else { continue };
                    let parts = cells[variant].clone().unwrap_or_else(|| {
                        let parts = cell.parts(ty.definition.variants[variant].fields, fields.len());
                        cells[variant] = Some(parts.clone());
                        self.grow(cell, Contents::Adt(ty, which.clone(), cells.clone()));
                        parts
                    });
                    all(self, &parts, fields)?;
                }
                Ok(())
            }
            (Contents::Array(..), Value::Array(array)) => {
                self.write_array(&Place::Spot(Spot::Cell(cell.clone(), at)), array, first)
            }
            (Contents::Ref(..), Value::Ref(place)) => self.write_ref(cell, at, place, first),
            (Contents::Opaque(held), Value::Opaque(new)) if Rc::ptr_eq(&held, new) || matches!(**new, Opaque::List) => {
                Ok(())
            }
            (Contents::Closure(..) | Contents::Opaque(_), _) => self.refuse(
                "a function, closure, image or `Local` cannot be chosen at run time; branch around its use instead",
            ),
            _ => self.refuse("these values cannot share a variable; write out any `*` or `as` that Rust applies here"),
        }
    }

    fn write_leaf(&mut self, leaf: Leaf, at: Operand, operand: Operand) {
        match leaf {
            Leaf::Var(var) => self.push(Stmt::Set(var, operand)),
            Leaf::Memory(memory) => match (&mut self.kernel.memories[memory].space, known(at), operand) {
                (Space::Constant(table), Some(at), Operand::Const(constant)) => {
                    std::sync::Arc::make_mut(table)[at] = constant
                }
                _ => {
                    let address = self.leaf_address(memory, at);
                    self.push(Stmt::Store(address, operand));
                }
            },
        }
    }

    fn write_ref(&mut self, cell: &Cell, at: Operand, place: &Place, first: bool) -> Flow<()> {
        if let Place::Either(condition, places) = place {
            let write =
                |this: &mut Self, side: usize| this.write_ref(cell, at, &places[side], first).map(|()| Value::unit());
            return self.branch(*condition, |this| write(this, 0), |this| write(this, 1)).map(drop);
        }
        let Contents::Ref(which, mut targets) = cell.shape.borrow().clone() else { return self.unreachable() };
        let (spot, len) = match place {
            Place::Spot(spot) => (Some(spot), None),
            Place::Sequence(sequence) => (Some(&sequence.first), Some(sequence.len)),
            _ => (None, None),
        };
        let found = targets.iter().position(|target| match (target, place, spot) {
            (Referent::Fixed(held), Place::Value(new), _) => Rc::ptr_eq(held, new),
            (Referent::Copy(_), Place::Value(_), _) => true,
            (Referent::Lane(_, held), Place::Lane(_, new), _) => held == new,
            (Referent::Stored { like, len: held, .. }, _, Some(spot)) => {
                like.shares_storage(spot) && held.is_some() == len.is_some()
            }
            _ => false,
        });
        let mut grew = found.is_none();
        let number = found.unwrap_or_else(|| {
            targets.push(match (place, spot) {
                (_, Some(spot)) => {
                    let len = len.map(|len| (cell.part("len"), known(len)));
                    Referent::Stored { like: spot.clone(), position: cell.part("at"), len }
                }
                (Place::Lane(_, lane), _) => Referent::Lane(cell.part(""), *lane),
                (Place::Value(value), _) if first => Referent::Fixed(value.clone()),
                _ => Referent::Copy(cell.part("")),
            });
            targets.len() - 1
        });
        self.write_cell(&which, at, &Value::u32(tag(number)), first)?;
        match (&mut targets[number], place, spot) {
            (Referent::Copy(copy), Place::Value(value), _) => self.write_cell(copy, at, value, first)?,
            (Referent::Lane(held, _), Place::Lane(vector, _), _) => {
                self.write_cell(held, at, &Value::Ref((**vector).clone()), first)?
            }
            (Referent::Stored { like, position, len: held }, _, Some(spot)) => {
                like.keep_oldest(spot);
                let start = self.position(spot);
                self.write_cell(position, at, &Value::usize(start), first)?;
                if let (Some((held, always)), Some(len)) = (held, len) {
                    grew |= always.take_if(|always| known(len) != Some(*always)).is_some();
                    self.write_cell(held, at, &Value::usize(len), first)?;
                }
            }
            _ => {}
        }
        if grew {
            self.grow(cell, Contents::Ref(which, targets));
        } else {
            cell.shape.replace(Contents::Ref(which, targets));
        }
        Ok(())
    }

    fn grow(&mut self, cell: &Cell, shape: Contents) {
        cell.shape.replace(shape);
        self.invalidate_loops_that_read(cell);
    }

    /// Makes an empty cell an array of `len` elements, and gives the cell of those.
    pub(super) fn shape_as_array(&mut self, cell: &Cell, len: usize) -> Cell {
        let elements = cell.child("", Some(len));
        self.grow(cell, Contents::Array(elements.clone(), len));
        elements
    }

    /// An array value for the elements in a cell that nothing writes again.
    pub(super) fn stored_array(&mut self, cell: &Cell) -> Flow<Array> {
        match self.cell_elements(cell, index(0)) {
            Some(elements) => Ok(Array::Stored(elements)),
            None => self.unreachable(),
        }
    }
}
