//! Variables, their fields and elements, and slices of arrays.

use super::scope::{Access, Role};
use super::text::atom;
use super::types::{Ty, USIZE};
use super::{MAX_DEPTH, Writer};

#[derive(Clone)]
enum Step {
    Field(String),
    /// An element of an array of this length.
    Element(usize),
}

/// A place whose indices are still to be written.
#[derive(Clone)]
pub struct Place {
    variable: usize,
    steps: Vec<Step>,
    pub ty: Ty,
}

impl Place {
    fn add_with_parts(self, places: &mut Vec<Place>) {
        let parts = match &self.ty {
            Ty::Tuple(parts) => {
                parts.iter().enumerate().map(|(at, ty)| (Step::Field(at.to_string()), ty.clone())).collect()
            }
            Ty::Array(element, len) => vec![(Step::Element(*len), (**element).clone())],
            Ty::Adt(definition, _) if !definition.is_enum => {
                let only = &self.ty.variants()[0];
                only.fields.iter().enumerate().map(|(at, ty)| (Step::Field(only.field_name(at)), ty.clone())).collect()
            }
            _ => Vec::new(),
        };
        for (step, ty) in parts {
            Self { variable: self.variable, steps: [&self.steps[..], &[step]].concat(), ty }.add_with_parts(places);
        }
        places.push(self);
    }
}

impl Writer<'_> {
    /// A place of a wanted type, more often of a recent variable.
    pub fn find_place(&mut self, access: Access, wanted: impl Fn(&Ty) -> bool) -> Option<Place> {
        let mut places = Vec::new();
        for (variable, found) in self.allowing(access) {
            if let Role::Value(ty) | Role::Reference(ty) = &found.role {
                Place { variable, steps: Vec::new(), ty: ty.clone() }.add_with_parts(&mut places);
            }
        }
        places.retain(|place| wanted(&place.ty));
        let by_variable: Vec<_> = places.chunk_by(|one, other| one.variable == other.variable).collect();
        let last = by_variable.len().checked_sub(1)?;
        let variable = if self.chance(25) { last } else { self.rng.usize(..=last) };
        Some(self.pick(by_variable[variable]))
    }

    /// The place as an expression that can be followed by `.` or `[`.
    pub fn place(&mut self, place: &Place, access: Access) -> String {
        self.uses.push((place.variable, access));
        let variable = &self.scope.variables[place.variable];
        let mut text = match variable.role {
            Role::Reference(_) if place.steps.is_empty() => format!("(*{})", variable.name),
            _ => variable.name.clone(),
        };
        for step in &place.steps {
            text += &match step {
                Step::Field(name) => format!(".{name}"),
                Step::Element(len) => format!("[{}]", self.index_below(*len)),
            };
        }
        text
    }

    /// A `usize` that is below `end`, but for a risk now and then.
    pub fn index_below(&mut self, end: usize) -> String {
        if self.chance(35) || self.depth > MAX_DEPTH {
            return self.rng.usize(..end).to_string();
        }
        let end = end + usize::from(self.chance(10) && self.take_risk());
        let value = atom(self.deeper(|this| this.brief(&USIZE)));
        if self.chance(75) { format!("{value} % {end}") } else { format!("{value}.min({})", end - 1) }
    }

    /// An array of `element`, or a range of one, which stays borrowed for the rest of the scope.
    pub fn slice(&mut self, element: &Ty, access: Access) -> String {
        let found = self.find_place(access, |ty| matches!(ty, Ty::Array(own, _) if **own == *element));
        let (array, len) = match found {
            Some(ref place @ Place { ty: Ty::Array(_, len), .. }) => {
                (self.borrowing(|this| this.place(place, access)), len)
            }
            _ => {
                let len = self.rng.usize(2..=4);
                (self.construct(&Ty::Array(Box::new(element.clone()), len), Self::leaf), len)
            }
        };
        let half = len / 2;
        match self.rng.u8(..10) {
            0 => format!("{array}[{}..]", self.index_below(len + 1)),
            1 => format!("{array}[..{}]", self.index_below(len + 1)),
            2 => format!("{array}[..={}]", self.index_below(len)),
            3 => format!("{array}[{}..{half} + {}]", self.index_below(half + 1), self.index_below(len - half + 1)),
            4 if self.take_risk() => format!("{array}[{}..{}]", self.index_below(len + 2), self.index_below(len + 2)),
            _ => array,
        }
    }
}
