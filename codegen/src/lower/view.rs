//! ndarray's views: elements in memory, with a length and a stride for each axis.
//!
//! An index is checked against the length of each axis. The launch has made sure that all such elements are inside the
//! argument, so nothing is checked against that.

use oxcl_types::layout::{Definition, Origin, Variant};

use super::facts::AdtType;
use super::model::{Array, Kind, Place, Sequence, Spot, Value};
use super::value::{index, known, truth};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, InputSource, Message, Operand, Scalar, SiteKind};

const VIEW: &Definition = &Definition {
    name: "View",
    origin: Origin::Library,
    is_enum: false,
    variants: &[Variant { name: "View", fields: &["elements", "origin", "shape", "strides"], discriminant: 0 }],
    derives: &[],
};

/// ndarray says more in its panics if it has debug assertions. Cargo builds it with the same profile as this crate.
const IS_WORDY: bool = cfg!(debug_assertions);

/// The most axes of a view.
pub const MAX_AXES: usize = 4;

/// Where the elements of a view are, in units of one element. It is the argument after theirs.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Geometry {
    /// The length of each axis.
    pub shape: [usize; MAX_AXES],
    /// The distance between neighbours along each axis.
    pub strides: [isize; MAX_AXES],
    /// Where the element with the index zero is.
    pub origin: usize,
}

/// What a kernel is compiled to know of a view's strides. With it, a view in standard layout is indexed as a slice is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    /// An axis whose neighbours are adjacent, counted from the last.
    pub unit: Option<u8>,
    /// Whether none is negative, so that the origin is zero.
    pub forward: bool,
}

impl Strides {
    /// Those of rows that follow each other.
    pub const STANDARD: Self = Self { unit: Some(0), forward: true };
    /// What holds for any.
    pub const UNKNOWN: Self = Self { unit: None, forward: false };

    /// What holds for the first `axes` of a geometry.
    pub fn of(geometry: &Geometry, axes: usize) -> Self {
        let is_unit = |axis| geometry.strides[axis] == 1 || (axis + 1 == axes && geometry.shape[axis] <= 1);
        Self { unit: (0..axes).rev().position(is_unit).map(|from_last| from_last as u8), forward: geometry.origin == 0 }
    }
}

impl AdtType {
    pub(super) fn is_view(self) -> bool {
        self.library_name() == Some(VIEW.name)
    }
}

struct View {
    elements: Place,
    origin: Operand,
    shape: Vec<Operand>,
    strides: Vec<Operand>,
}

impl View {
    fn into_value(self) -> Value {
        let tuple = |numbers: Vec<Operand>| Value::Tuple(numbers.into_iter().map(Value::usize).collect());
        let fields = [Value::Ref(self.elements), Value::usize(self.origin), tuple(self.shape), tuple(self.strides)];
        Value::library(VIEW, 0, fields)
    }
}

impl Lowering<'_> {
    /// The view of `elements` whose [`Geometry`] is this argument.
    pub(super) fn view(
        &mut self,
        mut elements: Sequence,
        argument: usize,
        name: &str,
        axes: usize,
        strides: Strides,
    ) -> Value {
        // On the host a view is a raw pointer, which may live across a barrier. Only a reference made from it may not.
        if let Spot::Memory(region, ..) = &mut elements.first {
            region.borrowed = None;
        }
        let mut field = |word: usize, stored: Scalar, what: String| {
            let source = InputSource::Field { argument, offset: word * size_of::<usize>(), stored: stored.into() };
            let number = self.input(source, stored.into(), &format!("{name}_{what}"));
            self.convert(number, Scalar::U64)
        };
        let shape = (0..axes).map(|axis| field(axis, Scalar::U64, format!("len{axis}"))).collect();
        let origin = if strides.forward { index(0) } else { field(2 * MAX_AXES, Scalar::U64, "origin".to_owned()) };
        let stored = if strides.forward { Scalar::U64 } else { Scalar::I64 };
        let stride = |axis| match strides.unit == Some((axes - 1 - axis) as u8) {
            true => index(1),
            false => field(MAX_AXES + axis, stored, format!("stride{axis}")),
        };
        View { elements: Place::Sequence(elements), origin, shape, strides: (0..axes).map(stride).collect() }
            .into_value()
    }

    /// The intrinsics behind the methods of views.
    pub(super) fn on_view(&mut self, name: &str, view: &Value, arguments: &[Value]) -> Flow<Value> {
        let mut view = self.read_view(view)?;
        Ok(match (name, arguments) {
            ("view_copy", []) => view.into_value(),
            ("view_shape", []) => Value::Array(Array::Listed(view.shape.into_iter().map(Value::usize).collect())),
            ("view_dim", []) if let [only] = view.shape[..] => Value::usize(only),
            ("view_dim", []) => Value::Tuple(view.shape.into_iter().map(Value::usize).collect()),
            ("view_len", []) => {
                Value::usize(view.shape.iter().fold(index(1), |all, &len| self.arithmetic(BinaryOp::Mul, all, len)))
            }
            ("view_transposed", []) => {
                view.shape.reverse();
                view.strides.reverse();
                view.into_value()
            }
            ("view_borrowed", []) => View { elements: self.borrowed_elements(&view)?, ..view }.into_value(),
            ("view_has", [at]) => {
                let (at, _) = self.coordinates(at, view.shape.len())?;
                Value::bool(at.iter().zip(&view.shape).fold(truth(true), |all, (&at, &len)| {
                    let inside = self.test(CompareOp::Lt, at, len);
                    self.arithmetic(BinaryOp::And, all, inside)
                }))
            }
            ("view_at" | "view_at_checked", [at]) => {
                let (at, brackets) = self.coordinates(at, view.shape.len())?;
                if name == "view_at_checked" {
                    self.check_coordinates(&view, &at, brackets)?;
                }
                self.view_element(&view, &at)?
            }
            ("view_nth", [number]) => {
                let (mut rest, mut at) = (self.operand(number.clone())?, view.shape.clone());
                for axis in (1..at.len()).rev() {
                    at[axis] = self.arithmetic(BinaryOp::Rem, rest, view.shape[axis]);
                    rest = self.arithmetic(BinaryOp::Div, rest, view.shape[axis]);
                }
                at[0] = rest;
                self.view_element(&view, &at)?
            }
            ("view_along", [axis, at]) => {
                let (axis, at) = (known(self.operand(axis.clone())?), self.operand(at.clone())?);
                let Some(axis) = axis else { return self.unreachable() };
                self.without_axis(view, axis, at)?.into_value()
            }
            _ => return self.refuse("views cannot be compared on a device; compare their elements"),
        })
    }

    fn read_view(&mut self, view: &Value) -> Flow<View> {
        let (view, _) = self.innermost(&Place::of(view.clone()))?;
        let (elements, origin) = (self.part(&view, 0, 0)?, self.part(&view, 0, 1)?);
        let (shape, strides) = (self.part(&view, 0, 2)?, self.part(&view, 0, 3)?);
        let Kind::Tuple(axes) = self.kind(&shape) else { return self.unreachable() };
        Ok(View {
            elements: self.sequence(&elements)?,
            origin: self.read_number_at(&origin)?.operand,
            shape: self.numbers_in(&shape, axes)?,
            strides: self.numbers_in(&strides, axes)?,
        })
    }

    fn numbers_in(&mut self, list: &Place, count: usize) -> Flow<Vec<Operand>> {
        let is_tuple = matches!(self.kind(list), Kind::Tuple(_));
        let number = |at| {
            let part = if is_tuple { self.part(list, 0, at) } else { self.element(list, index(at)) }?;
            Ok(self.read_number_at(&part)?.operand)
        };
        (0..count).map(number).collect()
    }

    /// The numbers of an index, and the brackets that `{:?}` shows around them.
    fn coordinates(&mut self, at: &Value, axes: usize) -> Flow<(Vec<Operand>, [&'static str; 2])> {
        let at = Place::of(at.clone());
        match self.kind(&at) {
            Kind::Number(..) => Ok((vec![self.read_number_at(&at)?.operand], ["", ""])),
            Kind::Tuple(_) => Ok((self.numbers_in(&at, axes)?, ["(", ")"])),
            Kind::Sequence => Ok((self.numbers_in(&at, axes)?, ["[", "]"])),
            _ => self.refuse("on a device the index of a view is a `usize`, or an array or tuple of them"),
        }
    }

    fn check_coordinates(&mut self, view: &View, at: &[Operand], [open, close]: [&'static str; 2]) -> Flow<()> {
        let axes = at.len();
        let message = Message::new(move |words| {
            if !IS_WORDY {
                return "ndarray: index out of bounds".to_owned();
            }
            let (at, shape) = (words[..axes].iter().map(u64::to_string).collect::<Vec<_>>(), &words[axes..2 * axes]);
            format!("ndarray: index {open}{}{close} is out of bounds for array of shape {shape:?}", at.join(", "))
        });
        let words = if IS_WORDY { [at, &view.shape].concat() } else { Vec::new() };
        at.iter().zip(&view.shape).try_for_each(|(&at, &len)| {
            let inside = self.test(CompareOp::Lt, at, len);
            self.check(inside, SiteKind::Bounds, message.clone(), words.clone())
        })
    }

    fn without_axis(&mut self, mut view: View, axis: usize, at: Operand) -> Flow<View> {
        let axes = view.shape.len();
        let message = Message::new(move |words| {
            if !IS_WORDY {
                return "assertion failed: index < dim".to_owned();
            }
            let (at, shape) = (words[0], &words[1..=axes]);
            let len = shape[axis];
            format!("collapse_axis: Index {at} must be less than axis length {len} for array with shape {shape:?}")
        });
        let words = if IS_WORDY { [&[at], &view.shape[..]].concat() } else { Vec::new() };
        let inside = self.test(CompareOp::Lt, at, view.shape.remove(axis));
        self.check(inside, SiteKind::Bounds, message, words)?;
        let distance = self.arithmetic(BinaryOp::Mul, at, view.strides.remove(axis));
        view.origin = self.arithmetic(BinaryOp::Add, view.origin, distance);
        Ok(view)
    }

    /// A reference to an element, unchecked. The sum wraps where a stride is negative.
    fn view_element(&mut self, view: &View, at: &[Operand]) -> Flow<Value> {
        let offset = at.iter().zip(&view.strides).fold(view.origin, |sum, (&at, &stride)| {
            let distance = self.arithmetic(BinaryOp::Mul, at, stride);
            self.arithmetic(BinaryOp::Add, sum, distance)
        });
        let elements = self.borrowed_elements(view)?;
        self.element(&elements, offset).and_then(|element| self.borrow(&element))
    }

    /// Its elements as a reference has them: borrowed from now, unless an iterator has borrowed them earlier.
    fn borrowed_elements(&mut self, view: &View) -> Flow<Place> {
        self.map_sequence(&view.elements, &|this, mut elements| {
            if let Spot::Memory(region, ..) = &mut elements.first
                && !this.kernel.memories[region.memory].is_read_only()
            {
                region.borrowed.get_or_insert(this.next_tick());
            }
            Ok(Place::Sequence(elements))
        })
    }
}
