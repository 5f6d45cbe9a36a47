//! Binds a kernel's parameters and lowers its body.

use std::rc::Rc;

use oxcl_types::layout::{Field, Form, Layout, Primitive, Tag};
use rustc_hash::FxHashMap;

use super::facts::{Facts, Registry};
use super::memory::{adt_type, memory_for};
use super::model::{Array, CellData, Exit, Frame, Number, Offset, Opaque, Place, Region, Sequence, Spot, Value};
use super::value::{index, scalar_of};
use super::{Assembly, Flow, Library, Lowering, Stop, Strides};
use crate::CompileError;
use crate::ir::{Access, BinaryOp, ImageInfo, InputSource, Kernel, Location, Scalar, Space};
use crate::syntax::Pat;

/// The most numbers of one by-value argument that are passed one by one. A larger value is passed in memory.
const MAX_INPUTS_PER_ARGUMENT: usize = 16;

/// How a kernel is launched.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its name.
    pub name: &'static str,
    /// What each of its arguments is.
    pub parameters: Vec<Parameter>,
    /// How those make up each parameter of the Rust function.
    pub assemblies: Vec<Assembly>,
    /// How many axes the grid has. `None` means as many as the body asks about.
    pub rank: Option<u8>,
    /// The group size, where the user declared one.
    pub group_size: Option<[u32; 3]>,
    /// Whether float arithmetic may be fused and approximated.
    pub fast_math: bool,
    /// Whether overflow panics.
    pub overflow_checks: bool,
}

/// A parameter of a kernel, with the layout of its value or element.
#[derive(Clone, Debug)]
pub enum Parameter {
    /// `T`
    Value(Layout),
    /// `&T`
    Ref(Layout),
    /// `&T`, as the one element of a buffer.
    Resident(Layout),
    /// `&[T]`
    Slice(Layout),
    /// `&mut [T]`
    MutSlice(Layout),
    /// `&mut T`
    Own(Layout),
    /// A slice of atomics of this type.
    Atomics(Primitive),
    /// The memory that has the elements of a view.
    View {
        /// Their type.
        element: Layout,
        /// How many axes it has.
        axes: usize,
        /// Whether it is mutable.
        written: bool,
        /// What is known of its strides.
        strides: Strides,
    },
    /// An image.
    Image {
        /// What a channel is read or written as.
        channel: Primitive,
        /// Whether it is written rather than read.
        written: bool,
    },
}

/// Enters the layout of each parameter, which the facts of a generic kernel may need.
pub fn learn_parameters(entry: &Entry, registry: &mut Registry) {
    for parameter in &entry.parameters {
        use Parameter::*;
        if let Value(layout)
        | Ref(layout)
        | Resident(layout)
        | Slice(layout)
        | MutSlice(layout)
        | Own(layout)
        | View { element: layout, .. } = parameter
        {
            registry.learn(layout);
        }
    }
}

/// Lowers the function that `facts` describes as a kernel.
pub fn lower(
    entry: &Entry,
    facts: &Rc<Facts>,
    registry: &mut Registry,
    library: &Library,
) -> Result<Kernel, CompileError> {
    let (kernel, axes_used) = lower_at_rank(entry, entry.rank.unwrap_or(3), facts, registry, library)?;
    let group_rank =
        entry.group_size.and_then(|size| size.iter().rposition(|&along| along > 1)).map_or(1, |axis| axis as u8 + 1);
    match entry.rank {
        None if axes_used.max(group_rank) < 3 => {
            Ok(lower_at_rank(entry, axes_used.max(group_rank), facts, registry, library)?.0)
        }
        _ => Ok(kernel),
    }
}

fn lower_at_rank(
    entry: &Entry,
    rank: u8,
    facts: &Rc<Facts>,
    registry: &mut Registry,
    library: &Library,
) -> Result<(Kernel, u8), CompileError> {
    let function = facts.function;
    let exit = Rc::new(Exit { label: None, result: CellData::detached(), taken: false.into() });
    let mut lowering = Lowering {
        entry,
        registry,
        library,
        kernel: Kernel {
            name: entry.name.to_owned(),
            rank,
            group_size: entry.group_size,
            fast_math: entry.fast_math,
            ..Kernel::default()
        },
        block: Vec::new(),
        at: Location { file: function.file, line: function.body.0, column: function.body.1 },
        frame: Frame::new(function, Some(facts.clone()), None, exit),
        calls: Vec::new(),
        loops: Vec::new(),
        callees: FxHashMap::default(),
        tables: FxHashMap::default(),
        texts: Default::default(),
        checked: true,
        tick: 0,
        last_barrier: None,
        last_exchange: 0,
        expressions: 0,
        axes_used: 0,
    };
    let result = lowering.kernel_body();
    lowering.frame.clear();
    match result {
        Err(Stop::Refused(error)) => Err(*error),
        _ => Ok((Kernel { body: lowering.block, ..lowering.kernel }, lowering.axes_used)),
    }
}

/// How many inputs a value takes. `None` if it has an enum, some of whose bytes may be uninitialised.
fn input_count(layout: &Layout) -> Option<usize> {
    let all = |fields: &[Field]| fields.iter().map(|field| input_count(&field.layout)).sum();
    match &layout.form {
        Form::Primitive(_) => Some(1),
        Form::Vector(_, lanes) => Some((*lanes).into()),
        Form::Array(element, len) => {
            input_count(element)?.max(1).checked_mul(*len).filter(|&count| count <= MAX_INPUTS_PER_ARGUMENT)
        }
        Form::Tuple(fields) => all(fields),
        Form::Adt(adt) if adt.tag == Tag::None => all(&adt.variants[0]),
        Form::Adt(adt) => (matches!(adt.tag, Tag::At { .. }) && adt.variants.iter().all(Vec::is_empty)).then_some(1),
    }
}

/// The first type in `layout` that a race between work-items could make invalid.
fn torn_by_races(layout: &Layout) -> Option<&'static str> {
    let any = |fields: &[Field]| fields.iter().find_map(|field| torn_by_races(&field.layout));
    match &layout.form {
        Form::Primitive(_) | Form::Vector(..) => None,
        Form::Array(element, _) => torn_by_races(element),
        Form::Tuple(fields) => any(fields),
        Form::Adt(adt) if adt.tag == Tag::None => any(&adt.variants[0]),
        Form::Adt(adt) => adt.variants.iter().any(|fields| !fields.is_empty()).then_some(layout.name),
    }
}

fn bound_name(frame: &Frame, pattern: &Pat) -> Option<&'static str> {
    match *pattern {
        Pat::Bind(local, ..) => Some(frame.local_name(local)),
        Pat::Deref(inner) => bound_name(frame, inner),
        _ => None,
    }
}

impl Lowering<'_> {
    fn kernel_body(&mut self) -> Flow<Value> {
        let (function, mut next) = (self.frame.function, 0);
        for (argument, (assembly, pattern)) in self.entry.assemblies.iter().zip(function.parameters).enumerate() {
            let name = bound_name(&self.frame, pattern).map_or_else(|| format!("argument{argument}"), str::to_owned);
            let value = self.assemble(assembly, &name, &mut next)?;
            self.bind(pattern, &Place::of(value), false)?;
        }
        self.eval(&function.body)
    }

    pub(super) fn argument(&mut self, argument: usize, parameter: &Parameter, name: &str) -> Flow<Value> {
        let elements = |this: &mut Self, element: &Layout, access| {
            let len = this.input(InputSource::Len(argument), Scalar::U64.into(), &format!("{name}_len"));
            Sequence { first: this.global(argument, name, element, access, Offset::zero()), len }
        };
        let slice =
            |this: &mut Self, element: &Layout, access| Value::Ref(Place::Sequence(elements(this, element, access)));
        match parameter {
            Parameter::Value(layout) => self.by_value(argument, name, layout).and_then(|place| self.read(&place, true)),
            Parameter::Ref(layout) => self.by_value(argument, name, layout).and_then(|place| self.borrow(&place)),
            Parameter::Resident(layout) => {
                let spot = self.global(argument, name, layout, Access::Read, Offset::zero());
                self.borrow(&Place::Spot(spot))
            }
            Parameter::Slice(element) => Ok(slice(self, element, Access::Read)),
            Parameter::MutSlice(element) | Parameter::View { element, written: true, .. }
                if let Some(ty) = torn_by_races(element) =>
            {
                self.refuse(format!(
                    "`{name}` holds `{ty}`, which a race between work-items could make invalid; take `&mut T`, which gives \
                     each work-item its own element, and not `&mut [T]`"
                ))
            }
            Parameter::MutSlice(element) => Ok(slice(self, element, Access::Write)),
            Parameter::View { element, axes, written, strides } => {
                let elements = elements(self, element, if *written { Access::Write } else { Access::Read });
                Ok(self.view(elements, argument + 1, name, *axes, *strides))
            }
            Parameter::Atomics(primitive) => Ok(slice(self, &primitive.layout(), Access::Atomic)),
            Parameter::Own(element) => {
                let own = self.linear_id()?;
                let offset = self.advance(Offset::zero(), own, element.size);
                let spot = self.global(argument, name, element, Access::Own, offset);
                self.borrow(&Place::Spot(spot))
            }
            &Parameter::Image { channel, written } => {
                let image = self.kernel.images.add(ImageInfo { name: name.to_owned(), argument, channel: scalar_of(channel), written });
                Ok(Value::Ref(Place::of(Opaque::Image(image).into())))
            }
        }
    }

    /// `(z * height + y) * width + x`
    fn linear_id(&mut self) -> Flow<crate::ir::Operand> {
        let (axes_used, mut id) = (self.axes_used, index(0));
        for axis in (0..self.kernel.rank).rev() {
            let (size, along) = (self.ask_grid("global_size", axis)?, self.ask_grid("global_id", axis)?);
            let rows = self.arithmetic(BinaryOp::Mul, id, size);
            id = self.arithmetic(BinaryOp::Add, rows, along);
        }
        self.axes_used = axes_used;
        Ok(id)
    }

    fn global(&mut self, argument: usize, name: &str, element: &Layout, access: Access, offset: Offset) -> Spot {
        let space = Space::Global { argument, element_bytes: element.size, access };
        let memory = self.kernel.memories.add(memory_for(name, element, |_| space));
        let region = Region { memory, borrowed: (access == Access::Write).then_some(0) };
        Spot::Memory(region, Rc::new(element.clone()), offset)
    }

    fn by_value(&mut self, argument: usize, name: &str, layout: &Layout) -> Flow<Place> {
        if input_count(layout).is_none_or(|count| count > MAX_INPUTS_PER_ARGUMENT) {
            return Ok(Place::Spot(self.global(argument, name, layout, Access::Read, Offset::zero())));
        }
        let value = self.inputs(argument, name, layout, 0);
        self.freeze(&value, Some(name)).map(Place::of)
    }

    fn inputs(&mut self, argument: usize, name: &str, layout: &Layout, offset: usize) -> Value {
        let all = |this: &mut Self, names: &[&str], fields: &[Field]| -> Rc<[Value]> {
            let name =
                |at: usize| names.get(at).map_or_else(|| format!("{name}_{at}"), |field| format!("{name}_{field}"));
            fields
                .iter()
                .enumerate()
                .map(|(at, field)| this.inputs(argument, &name(at), &field.layout, offset + field.offset))
                .collect()
        };
        let scalar = |this: &mut Self, scalar: Scalar, offset, name: &str| {
            this.input(InputSource::Field { argument, offset, stored: scalar.into() }, scalar.into(), name)
        };
        match &layout.form {
            &Form::Primitive(primitive) => {
                Number::new(primitive, scalar(self, scalar_of(primitive), offset, name)).into()
            }
            &Form::Vector(primitive, lanes) => {
                let lane = scalar_of(primitive);
                let names = super::number::LANES.iter().take(lanes.into()).enumerate();
                let lanes = names
                    .map(|(at, field)| scalar(self, lane, offset + at * lane.bytes(), &format!("{name}_{field}")))
                    .collect();
                self.vector(primitive, lanes).into()
            }
            Form::Array(element, len) => {
                let fields: Vec<_> =
                    (0..*len).map(|at| Field { offset: at * element.size, layout: (**element).clone() }).collect();
                Value::Array(Array::Listed(all(self, &[], &fields)))
            }
            Form::Tuple(fields) => Value::Tuple(all(self, &[], fields)),
            Form::Adt(adt) => match &adt.tag {
                Tag::At { offset: at, bytes, values, .. } => {
                    let stored = scalar(self, Scalar::integer(*bytes, false), offset + at, name);
                    Value::fieldless(adt_type(layout, adt), self.decode_tag(stored, values))
                }
                _ => Value::variant(
                    adt_type(layout, adt),
                    0,
                    all(self, adt.definition.variants[0].fields, &adt.variants[0]),
                ),
            },
        }
    }
}
