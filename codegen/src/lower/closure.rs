//! Closures, and what they capture.
//!
//! One without `move` holds a reference to each variable that it mentions. Rust captures less: what is behind a reference
//! and not the reference, and the value of what the body moves. The variable may then change while the closure lives:
//!
//! ```text
//! let first = || rest[0];
//! rest = &rest[1..];
//! ```
//!
//! So such a path is also *pinned*: it is evaluated where the closure is made, and kept after the other captures.

use super::facts::AdtType;
use super::mentions::{DEREF, Mentions, Path, Usage};
use super::model::{ClosureCode, Frame, Home, Kind, Pin, Place, Spot, Value};
use super::{Flow, Lowering};
use crate::syntax::{Closure, Expr};

fn can_change(place: &Place) -> bool {
    match place {
        Place::Spot(Spot::Cell(cell, _)) => cell.home == Home::Mutable,
        Place::Either(_, places) => places.iter().any(can_change),
        _ => false,
    }
}

impl Lowering<'_> {
    pub(super) fn closure(&mut self, syntax: &'static Closure) -> Flow<Value> {
        let (mut captures, mut has_state) = (Vec::new(), false);
        for &local in syntax.captures {
            // A name that turned out to be a constant's has no variable.
            let is_bound = self.frame.locals.borrow().contains_key(&local);
            let place = if is_bound { self.local(local)? } else { Place::of(Value::unit()) };
            has_state |= syntax.moves && !matches!(place, Place::Value(_));
            captures.push(if syntax.moves { self.read(&place, true)? } else { Value::Ref(place) });
        }
        let pins = if syntax.moves { Vec::new() } else { self.pins(syntax, &mut captures, &mut has_state)? };
        Ok(Value::Closure(
            ClosureCode { syntax, home: self.frame.clone(), has_state, pins: pins.into() },
            captures.into(),
        ))
    }

    /// What an expression of the current function does. The library's code is not asked about.
    pub(super) fn mentions(&self, expr: &Expr) -> Mentions {
        self.frame.facts.as_ref().map(|facts| Mentions::of(expr, facts)).unwrap_or_default()
    }

    /// Adds the pins to `captures`. As in Rust, only the shortest of the paths into one place counts.
    fn pins(&mut self, syntax: &Closure, captures: &mut Vec<Value>, has_state: &mut bool) -> Flow<Vec<Pin>> {
        let (mentions, mut pins) = (self.mentions(&syntax.body), Vec::new());
        // `(*p).x` and `p.x` may be one place, so where either could be changed, a path ends before its `*`.
        let shorten = |(mut path, usage): (Path, Usage)| match path.fields.iter().position(|step| *step == DEREF) {
            Some(end) if mentions.changes(|local| local == path.local) => {
                path.fields.truncate(end);
                (path, usage.inside())
            }
            _ => (path, usage),
        };
        let uses = Vec::from_iter(mentions.paths.iter().cloned().map(shorten));
        for (position, (path, _)) in
            uses.iter().enumerate().filter(|(_, (path, _))| syntax.captures.contains(&path.local))
        {
            let covers =
                |(at, (other, _)): (usize, &(Path, Usage))| other.contains(path) && (other != path || at < position);
            if uses.iter().enumerate().any(covers) {
                continue;
            }
            let Some((place, is_indirect)) = self.stored_place(path)? else { continue };
            let is_itself = |wanted| uses.iter().any(|(other, usage)| other == path && *usage == wanted);
            let within = || uses.iter().filter(|(other, _)| path.contains(other)).map(|(_, usage)| *usage);
            let is_owned = match self.kind(&place) {
                Kind::Ref => can_change(&place) && !is_itself(Usage::Changed),
                _ if is_itself(Usage::Taken) && self.is_moved(&place)? => {
                    *has_state |= within().any(Usage::changes);
                    true
                }
                // Whether or not this moves anything, nothing can tell a copy from the original.
                _ if is_itself(Usage::Matched)
                    && within().all(|usage| matches!(usage, Usage::Matched | Usage::Taken)) =>
                {
                    can_change(&place) && self.is_moved(&place)? && !self.read(&place, false)?.has_state()
                }
                _ => false,
            };
            if is_owned || is_indirect {
                captures.push(if is_owned { self.read(&place, true)? } else { self.borrow(&place)? });
                pins.push(Pin { path: path.clone(), is_owned });
            }
        }
        Ok(pins)
    }

    /// Whether using the value there moves it, since it holds one of the user's types that is not `Copy`.
    fn is_moved(&mut self, place: &Place) -> Flow<bool> {
        let lacks_copy = |ty: AdtType| ty.definition.marked().is_some() && !ty.definition.derives.contains(&"Copy");
        Ok(match self.kind(place) {
            Kind::Adt(ty) if lacks_copy(ty) => true,
            Kind::Adt(_) | Kind::Tuple(_) | Kind::Closure(_) if can_change(place) => {
                self.read(place, false)?.contains(&|part| matches!(part, Value::Adt(adt) if lacks_copy(adt.ty)))
            }
            Kind::Sequence if can_change(place) => {
                let first = self.element(place, super::value::index(0))?;
                self.is_moved(&first)?
            }
            _ => false,
        })
    }

    /// The place of a path that calls no `Deref`, and whether it lies behind a reference that can change.
    pub(super) fn stored_place(&mut self, path: &Path) -> Flow<Option<(Place, bool)>> {
        let pin = self.frame.pins.borrow().iter().find(|(pinned, _)| pinned.contains(path)).cloned();
        let (mut place, done, mut is_indirect) = match pin {
            Some((pinned, place)) => (place, pinned.fields.len(), true),
            None if self.frame.locals.borrow().contains_key(&path.local) => (self.local(path.local)?, 0, false),
            None => return Ok(None),
        };
        for name in &path.fields[done..] {
            if *name == DEREF {
                if !matches!(self.kind(&place), Kind::Ref) {
                    return Ok(None);
                }
                is_indirect |= can_change(&place);
                place = self.follow(&place)?;
                continue;
            }
            while matches!(self.kind(&place), Kind::Ref) {
                is_indirect |= can_change(&place);
                place = self.follow(&place)?;
            }
            let position = self.field_position(&place, name);
            let Some(field) = position.map(|position| self.field(&place, 0, position)).transpose()?.flatten() else {
                return Ok(None);
            };
            place = field;
        }
        Ok(Some((place, is_indirect)))
    }

    /// The place of an expression, if the current closure has pinned it.
    pub(super) fn pinned(&self, expr: &Expr) -> Option<Place> {
        let pins = self.frame.pins.borrow();
        let path = if pins.is_empty() { None } else { Path::of(expr) }?;
        pins.iter().find(|(pinned, _)| *pinned == path).map(|(_, place)| place.clone())
    }

    pub(super) fn call_closure(
        &mut self,
        code: &ClosureCode,
        mut closure: Place,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let (Place::Value(temporary), true) = (&closure, code.has_state) {
            closure = self.variable(None, &temporary.clone())?;
        }
        self.scope(None, |this, exit| {
            let frame = Frame::new(code.home.function, code.home.facts.clone(), code.home.types.clone(), exit.clone());
            let mut held = |at: usize, is_owned: bool| {
                let capture = this.part(&closure, 0, at)?;
                if is_owned { Ok(capture) } else { this.follow(&capture) }
            };
            for (at, &local) in code.syntax.captures.iter().enumerate() {
                frame.set_local(local, held(at, code.syntax.moves)?);
            }
            for (at, pin) in (code.syntax.captures.len()..).zip(code.pins.iter()) {
                frame.pins.borrow_mut().push((pin.path.clone(), held(at, pin.is_owned)?));
            }
            this.run(None, frame, code.syntax.parameters, arguments, &code.syntax.body)
        })
    }

    /// Whether the closure there changes what it has captured, so that calling it borrows it mutably.
    pub(super) fn is_fn_mut(&self, place: &Place) -> bool {
        let Kind::Closure(ClosureCode { syntax, home, .. }) = self.kind(place) else { return false };
        home.facts
            .as_ref()
            .is_some_and(|facts| Mentions::of(&syntax.body, facts).changes(|local| syntax.captures.contains(&local)))
    }
}
