//! What only a device has: the grid, work-groups, atomics and images.

use std::rc::Rc;
use std::sync::atomic::Ordering;

use oxcl_types::layout::{Layout, Primitive};

use super::facts::{Given, LibraryCall};
use super::memory::memory_for;
use super::model::{Array, Kind, Number, Offset, Opaque, Place, Region, Sequence, Spot, Value};
use super::subgroup::subgroup_op;
use super::value::{index, known, truth};
use super::{Flow, Lowering};
use crate::ir::{
    AtomicOp, BinaryOp, Combine, CompareOp, Expr, GridQuery, GroupOp, Image, InputSource, Message, Operand, Scalar,
    SiteKind, Space, Stmt, Type,
};

/// The name of a `Local` until a `let` gives it one.
const UNNAMED: &str = "shared";

fn group_op(name: &str) -> Option<GroupOp> {
    Some(match name {
        "group_sum" => GroupOp::Reduce(Combine::Add),
        "group_min" => GroupOp::Reduce(Combine::Min),
        "group_max" => GroupOp::Reduce(Combine::Max),
        "group_all" => GroupOp::Reduce(Combine::And),
        "group_any" => GroupOp::Reduce(Combine::Or),
        "group_inclusive_sum" => GroupOp::InclusiveScan(Combine::Add),
        "group_exclusive_sum" => GroupOp::ExclusiveScan(Combine::Add),
        "group_broadcast" => GroupOp::Broadcast,
        _ => return None,
    })
}

fn atomic_op(name: &str) -> Option<AtomicOp> {
    Some(match name {
        "load" => AtomicOp::Load,
        "atomic_store" => AtomicOp::Store,
        "swap" => AtomicOp::Swap,
        "atomic_compare_exchange" => AtomicOp::CompareExchange,
        "fetch_add" => AtomicOp::Add,
        "fetch_sub" => AtomicOp::Sub,
        "fetch_and" => AtomicOp::And,
        "fetch_or" => AtomicOp::Or,
        "fetch_xor" => AtomicOp::Xor,
        "fetch_min" => AtomicOp::Min,
        "fetch_max" => AtomicOp::Max,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn builtin(&mut self, name: &str, call: Option<&LibraryCall>, arguments: &[Value]) -> Flow<Value> {
        match (name, arguments) {
            ("global_id" | "global_size" | "local_id" | "group_id" | "group_size" | "group_count", [axis]) => {
                let axis = self.operand(axis.clone())?;
                self.along(name, axis).map(Value::usize)
            }
            ("barrier", []) => self.synchronise(name).map(|()| self.push(Stmt::Barrier)).map(|()| Value::unit()),
            ("new", []) if let Some(Given::Elements { layout, len, atomic }) = call.map(|call| &call.given) => {
                self.new_local(layout, *len, *atomic)
            }
            (_, [_, _, _]) if let Some(factors) = super::mma::factors(name) => self.mma(name, factors, arguments),
            ("subgroup_lane", []) => self.subgroup_position(name, BinaryOp::Rem).map(Value::usize),
            ("subgroup_id", []) => self.subgroup_position(name, BinaryOp::Div).map(Value::usize),
            (_, [value, from @ ..]) if let Some(op) = subgroup_op(name) => self.in_subgroup(name, op, value, from),
            (_, [view, rest @ ..]) if name.starts_with("view_") => self.on_view(name, view, rest),
            (_, [value, from @ ..]) if let Some(op) = group_op(name) => self.collective(name, op, value, from),
            (_, [atomic, operands @ .., ordering]) if let Some(op) = atomic_op(name) => {
                self.atomic(op, atomic, operands, ordering)
            }
            ("image_width" | "image_height", [image]) => {
                let (image, axis) = (self.image(image)?, u8::from(name == "image_height"));
                let info = &self.kernel.images[image];
                let (source, name) =
                    (InputSource::ImageSize(info.argument, axis), format!("{}{}", info.name, &name["image".len()..]));
                Ok(Value::usize(self.input(source, Scalar::U64.into(), &name)))
            }
            ("image_read" | "image_write", [image, x, y, pixel @ ..]) => {
                let (image, position) = (self.image(image)?, [self.operand(x.clone())?, self.operand(y.clone())?]);
                pixel.first().map_or(Ok(()), |pixel| self.write_pixel(image, position, pixel))?;
                if pixel.is_empty() { self.read_pixel(image, position) } else { Ok(Value::unit()) }
            }
            _ => self.refuse(format!("`{name}` is not supported for these types on a device")),
        }
    }

    pub(super) fn input(&mut self, source: InputSource, ty: Type, name: &str) -> Operand {
        let input = self.kernel.input(source, ty, name);
        self.emit(Expr::Input(input), ty)
    }

    pub(super) fn declared_group(&self, name: &str) -> Flow<[u32; 3]> {
        let advice = "declare one with `#[kernel(group_size = 256)]`, or `.group_size(256)` on the launch";
        self.entry.group_size.map_or_else(|| self.refuse(format!("`{name}` needs a group size; {advice}")), Ok)
    }

    /// A question about the grid, along an axis that may only be known at run time.
    fn along(&mut self, name: &str, axis: Operand) -> Flow<Operand> {
        let exists = self.test(CompareOp::Lt, axis, index(3));
        let message = Message::new(|words| format!("the grid has three axes but the axis is {}", words[0]));
        self.check(exists, SiteKind::Assertion, message, vec![axis])?;
        if let Some(axis) = known(axis) {
            return self.ask_grid(name, axis as u8);
        }
        (0..3).try_fold(index(0), |rest, candidate| {
            let (answer, is_this) =
                (self.ask_grid(name, candidate)?, self.test(CompareOp::Eq, axis, index(candidate.into())));
            Ok(self.select(is_this, answer, rest))
        })
    }

    pub(super) fn ask_grid(&mut self, name: &str, axis: u8) -> Flow<Operand> {
        self.axes_used = self.axes_used.max(axis + 1);
        let group = if name.starts_with("global") { 1 } else { self.declared_group(name)?[usize::from(axis)] as usize };
        let query = match name {
            "group_size" => return Ok(index(group)),
            "global_size" | "group_count" if axis >= self.kernel.rank => return Ok(index(1)),
            "global_size" | "group_count" => {
                let size = self.input(
                    InputSource::GridSize(axis),
                    Scalar::U64.into(),
                    ["grid_x", "grid_y", "grid_z"][usize::from(axis)],
                );
                let rounded_up = self.arithmetic(BinaryOp::Add, size, index(group - 1));
                return Ok(self.arithmetic(BinaryOp::Div, rounded_up, index(group)));
            }
            _ if axis >= self.kernel.rank => return Ok(index(0)),
            "global_id" => GridQuery::GlobalId,
            "local_id" => GridQuery::LocalId,
            _ => GridQuery::GroupId,
        };
        Ok(self.emit(Expr::Grid(query, axis), Scalar::U64))
    }

    /// Notes a group operation. It publishes no memory, so a reference may live across it.
    pub(super) fn exchange(&mut self, name: &str) -> Flow<()> {
        self.declared_group(name)?;
        self.kernel.holds_references |= self.calls.iter().any(|active| active.borrows_from_group);
        self.last_exchange = self.next_tick();
        Ok(())
    }

    /// Notes a barrier, which no reference to what other work-items write may live across.
    fn synchronise(&mut self, name: &str) -> Flow<()> {
        self.declared_group(name)?;
        if self.calls.iter().any(|active| active.borrows_from_group) {
            return self.refuse(format!(
                "`{name}` is reached inside a call or loop that holds a reference into `Local` or a `&mut [T]`; pass the \
                 `Local` itself, as in `fn step(tile: &mut Local<f32, 256>)`, and for a `&mut [T]` cut the helper in two: \
                 `before(y); barrier(); after(y);`"
            ));
        }
        self.last_barrier = Some((self.next_tick(), self.at));
        Ok(())
    }

    fn new_local(&mut self, element: &Layout, len: usize, atomic: bool) -> Flow<Value> {
        self.synchronise("Local")?;
        let memory =
            self.kernel.memories.add(memory_for(UNNAMED, element, |each| Space::Local(each.saturating_mul(len))));
        self.push(Stmt::Clear(memory));
        // Atomics are only ever borrowed immutably, so a reference to one may live across a barrier.
        let borrowed = (!atomic).then_some(0);
        let first = Spot::Memory(Region { memory, borrowed }, Rc::new(element.clone()), Offset::zero());
        Ok(Opaque::Local(Sequence { first, len: index(len) }).into())
    }

    pub(super) fn name_local(&mut self, opaque: &Opaque, name: &str) {
        if let Opaque::Local(Sequence { first: Spot::Memory(region, ..), .. }) = opaque
            && self.kernel.memories[region.memory].name == UNNAMED
        {
            name.clone_into(&mut self.kernel.memories[region.memory].name);
        }
    }

    fn collective(&mut self, name: &str, op: GroupOp, value: &Value, from: &[Value]) -> Flow<Value> {
        let number = self.number(value.clone())?;
        let mut operands = vec![number.operand];
        if let [from] = from {
            let (from, size) =
                (self.operand(from.clone())?, self.declared_group(name)?.iter().map(|&n| n as usize).product());
            let exists = self.test(CompareOp::Lt, from, index(size));
            let message = Message::new(move |words| {
                format!("the group has {size} work-items but the broadcast is from {}", words[0])
            });
            self.check(exists, SiteKind::Assertion, message, vec![from])?;
            operands.push(from);
        }
        self.exchange(name)?;
        Ok(number.with(self.emit(Expr::Group(op, operands), number.ty())).into())
    }

    fn atomic(&mut self, op: AtomicOp, atomic: &Value, operands: &[Value], ordering: &Value) -> Flow<Value> {
        let orderings = [Ordering::Relaxed, Ordering::Release, Ordering::Acquire, Ordering::AcqRel, Ordering::SeqCst];
        let Some(ordering) = known(self.tag_at(&Place::of(ordering.clone()))?).map(|variant| orderings[variant]) else {
            return self.refuse("the ordering of an atomic must be known while compiling; write it as a constant");
        };
        let impossible = match (op, ordering) {
            (AtomicOp::Load, Ordering::Release) => Some("there is no such thing as a release load"),
            (AtomicOp::Load, Ordering::AcqRel) => Some("there is no such thing as an acquire-release load"),
            (AtomicOp::Store, Ordering::Acquire) => Some("there is no such thing as an acquire store"),
            (AtomicOp::Store, Ordering::AcqRel) => Some("there is no such thing as an acquire-release store"),
            _ => None,
        };
        impossible.map_or(Ok(()), |text| self.require(truth(false), SiteKind::Assertion, text))?;
        let operands = operands.iter().map(|operand| self.operand(operand.clone())).collect::<Flow<Vec<_>>>()?;
        let (place, _) = self.innermost(&Place::of(atomic.clone()))?;
        self.atomic_at(&place, op, &operands, ordering)
    }

    fn atomic_at(&mut self, place: &Place, op: AtomicOp, operands: &[Operand], ordering: Ordering) -> Flow<Value> {
        match (place, self.kind(place)) {
            (Place::Either(condition, places), _) => {
                self.on_either(*condition, places, &|this, place| this.atomic_at(place, op, operands, ordering))
            }
            (Place::Spot(Spot::Memory(region, _, offset)), Kind::Number(primitive, 1)) => {
                let number = Number::constant(primitive, 0);
                let address = self.address(*region, *offset, number.scalar(), true)?;
                Ok(number.with(self.emit(Expr::Atomic(op, address, operands.to_vec(), ordering), number.ty())).into())
            }
            _ => self.refuse("an atomic must be in a slice parameter or in `Local`"),
        }
    }

    fn image(&mut self, reference: &Value) -> Flow<Image> {
        let (place, _) = self.innermost(&Place::of(reference.clone()))?;
        match self.kind(&place) {
            Kind::Opaque(opaque) if let Opaque::Image(image) = *opaque => Ok(image),
            _ => self.refuse("an image must be a parameter of the kernel"),
        }
    }

    fn channel(&self, image: Image) -> Primitive {
        match self.kernel.images[image].channel {
            Scalar::F32 => Primitive::F32,
            Scalar::I32 => Primitive::I32,
            _ => Primitive::U32,
        }
    }

    fn read_pixel(&mut self, image: Image, position: [Operand; 2]) -> Flow<Value> {
        if self.kernel.images[image].written {
            return self
                .refuse("an image that a kernel writes cannot be read by it; pass the source as a second image");
        }
        let pixel = Number { lanes: 4, ..Number::constant(self.channel(image), 0) };
        let pixel = pixel.with(self.emit(Expr::ReadImage(image, position), pixel.ty()));
        Ok(Value::Array(Array::Listed((0..4).map(|lane| self.lane(pixel, lane).into()).collect())))
    }

    fn write_pixel(&mut self, image: Image, position: [Operand; 2], pixel: &Value) -> Flow<()> {
        let pixel = Place::of(pixel.clone());
        let lanes =
            (0..4).map(|at| self.element(&pixel, index(at)).and_then(|lane| Ok(self.read_number_at(&lane)?.operand)));
        let lanes = lanes.collect::<Flow<_>>()?;
        let pixel = self.vector(self.channel(image), lanes);
        self.push(Stmt::WriteImage(image, position, pixel.operand));
        Ok(())
    }
}
