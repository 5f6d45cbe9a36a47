//! A launch whose grid and arguments have been checked against its kernel.

use std::ops::Range;

use oxcl_codegen::ir::{InputSource, Type};
use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::{Device, Error, Event, Result};

use super::argument::{Argument, Data};
use super::bound::Launch;
use super::definition::{Definition, Shape, narrow};
use super::grid::{Extent, Grid};
use super::lowered::Lowered;
use super::single::Residents;
use super::view::{self, Layouts};

/// The most work-items in a grid. A larger one is a mistake, and would occupy a device for hours.
const MAX_GRID: u64 = 1 << 40;
/// Every device runs a group of this many work-items, if need be on fewer threads.
const PORTABLE_GROUP: usize = 1024;

/// What a [`Target`](super::target::Target) runs. To run part of it on one device, copy it with another `part` and
/// other `arguments` of the same lengths.
#[derive(Clone)]
pub struct Job<'a> {
    pub(crate) definition: &'a Definition,
    pub(crate) lowered: &'static Lowered,
    pub(crate) arguments: &'a [Argument<'a>],
    /// The whole grid.
    pub(crate) grid: Extent,
    /// The ids to run, if not all.
    pub(crate) part: Option<[Range<usize>; 3]>,
    pub(crate) after: &'a [Event],
}

impl<'a> Job<'a> {
    pub(crate) fn new(launch: &'a Launch<'a>, grid: Grid) -> Result<Self> {
        let Launch { definition, arguments, after, .. } = launch;
        if let Some(reason) = launch.refusal.clone() {
            return Err(Error::Refused { kernel: definition.declaration.name.to_owned(), reason });
        }
        launch.packed.iter().try_for_each(|copy| copy.check())?;
        let grid = grid.0.map_or_else(|| grid_of_first_output(launch), Ok)?;
        let group = definition.group_size(launch.group_size)?;
        check_axes(definition, grid, group).map_err(|reason| definition.bad_grid(reason))?;

        let overflow_checks = definition.declaration.overflow_checks;
        let residents = Residents::of(definition, arguments)?;
        let lowered = definition.lowered(Shape {
            rank: Some(grid.rank),
            group_size: group.map(narrow),
            overflow_checks,
            residents,
            layouts: Layouts::of(arguments),
        })?;
        let job = Self { definition, lowered, arguments, grid, part: None, after };
        job.check_full_groups(group)?;
        job.check_own_lengths()?;
        Ok(job)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.definition.declaration.name
    }

    /// The ids that this job runs along an axis.
    pub(crate) fn range(&self, axis: usize) -> Range<usize> {
        self.part.as_ref().map_or(0..self.grid.size[axis], |part| part[axis].clone())
    }

    /// How many work-items this job runs along each axis.
    pub(crate) fn extent(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.range(axis).len())
    }

    /// The declared group size.
    pub(crate) fn group_size(&self) -> Option<[usize; 3]> {
        self.lowered.kernel.group_size.map(|size| size.map(|count| count as usize))
    }

    /// The bits of a scalar input as it is stored, extended with zeros.
    pub(crate) fn input(&self, source: InputSource) -> u64 {
        let count = match source {
            InputSource::Field { argument, offset, stored } => {
                let mut bits = [0; 8];
                let bytes = self.field(argument, offset, stored.scalar.into());
                bits[..bytes.len()].copy_from_slice(bytes);
                return u64::from_le_bytes(bits);
            }
            InputSource::Len(argument) => self.arguments[argument].len,
            InputSource::ImageSize(argument, axis) => match self.arguments[argument].data {
                Data::Image { size, .. } => size[usize::from(axis)],
                _ => unreachable!("only an image has a width and height"),
            },
            InputSource::GridSize(axis) => self.grid.size[usize::from(axis)],
            InputSource::GridStart(axis) => self.range(axis.into()).start,
            InputSource::GridEnd(axis) => self.range(axis.into()).end,
        };
        count as u64
    }

    /// The bytes of a number or vector inside a by-value argument.
    pub(crate) fn field(&self, argument: usize, offset: usize, stored: Type) -> &[u8] {
        let (argument, bytes) = (&self.arguments[argument], stored.scalar.bytes() * usize::from(stored.lanes));
        let start = argument.host_pointer().filter(|_| offset + bytes <= argument.bytes());
        let start = start.expect("a field is inside a by-value argument");
        // SAFETY: the bytes are inside the argument, nothing writes a value, and lowering names no padding.
        unsafe { std::slice::from_raw_parts(start.add(offset), bytes) }
    }

    /// Refuses what one device cannot run, whatever its kind.
    pub(crate) fn check_device(&self, device: &Device) -> Result<()> {
        if let Some(index) = self.arguments.iter().position(|argument| matches!(argument.data, Data::Foreign(_))) {
            return Err(self.bad_argument(index, "is spread over several devices, so run the kernel on those"));
        }
        let most = device.info().max_group_size.max(PORTABLE_GROUP);
        let group = self.group_size().map(|size| Extent { rank: self.grid.rank, size });
        let Some(group) = group.filter(|group| group.count() > most) else { return Ok(()) };
        let name = device.name();
        Err(self
            .definition
            .bad_grid(format!("the group size is {group}, but `{name}` allows {most} work-items in a group")))
    }

    /// Refuses a slice in the host's memory, which an enqueued launch would outlive.
    pub(crate) fn check_buffers_only(&self) -> Result<()> {
        let on_host = |(argument, parameter): (&Argument<'_>, &Parameter)| {
            matches!(argument.data, Data::Host(_)) && argument.len > 0 && !matches!(parameter, Parameter::Ref(_))
        };
        let advice = "is in the host's memory, but `enqueue` takes only buffers; upload it, or use `run`";
        let found = self.arguments.iter().zip(&self.lowered.parameters).position(on_host);
        found.map_or(Ok(()), |index| Err(self.bad_argument(index, advice)))
    }

    fn check_full_groups(&self, group: Option<Extent>) -> Result<()> {
        let Some(group) = group.filter(|_| self.lowered.cooperative) else { return Ok(()) };
        let Some(axis) = (0..3).find(|&axis| !self.grid.size[axis].is_multiple_of(group.size[axis])) else {
            return Ok(());
        };
        Err(self.definition.bad_grid(format!(
            "its work-items wait for their group, so the group size {group} must divide the grid {}; round it up with \
             `{}_usize.next_multiple_of({})`, and let the extra work-items reach each barrier",
            self.grid, self.grid.size[axis], group.size[axis],
        )))
    }

    fn check_own_lengths(&self) -> Result<()> {
        let expected = self.grid.count();
        for (index, (argument, parameter)) in self.arguments.iter().zip(&self.lowered.parameters).enumerate() {
            if matches!(parameter, Parameter::Own(_)) && argument.len != expected {
                let what = format!("argument `{}` of kernel `{}`", self.parameter_name(index), self.name());
                return Err(Error::Length { what, expected, found: argument.len });
            }
        }
        Ok(())
    }

    pub(crate) fn parameter_name(&self, index: usize) -> &'static str {
        &self.lowered.names[index]
    }

    #[cold]
    fn bad_argument(&self, index: usize, problem: &str) -> Error {
        Error::Argument {
            kernel: self.name().to_owned(),
            reason: format!("`{}` {problem}", self.parameter_name(index)),
        }
    }
}

fn grid_of_first_output(launch: &Launch<'_>) -> Result<Extent> {
    let first = launch.arguments.iter().position(|argument| argument.mutable);
    match first.and_then(|index| view::shape(&launch.arguments, index)).as_deref() {
        Some(&[len]) => return Ok(Extent::new([len])),
        Some(&[rows, columns]) => return Ok(Extent::new([columns, rows])),
        Some(&[planes, rows, columns]) => return Ok(Extent::new([columns, rows, planes])),
        Some(_) => {
            let reason = "`..` takes its size from a view of four axes, but a grid has at most three; give a size";
            return Err(launch.definition.bad_grid(reason.to_owned()));
        }
        None => {}
    }
    match first.map(|index| &launch.arguments[index]) {
        Some(Argument { data: Data::Image { size, .. }, .. }) => Ok(Extent::new(*size)),
        Some(argument) => Ok(Extent::new([argument.len])),
        None => {
            let reason = "`..` takes its size from the first `&mut` argument, but there is none; give a size";
            Err(launch.definition.bad_grid(reason.to_owned()))
        }
    }
}

fn check_axes(definition: &Definition, grid: Extent, group: Option<Extent>) -> std::result::Result<(), String> {
    if grid.count() as u64 > MAX_GRID {
        return Err(format!("the grid {grid} has more than 2^40 work-items"));
    }
    if let Some(rank) = definition.declaration.rank.filter(|&rank| rank != grid.rank) {
        let (takes, form) = match rank {
            1 => ("one index", "a length"),
            2 => ("two indices", "`[width, height]`"),
            _ => ("three indices", "`[width, height, depth]`"),
        };
        return Err(format!("the closure takes {takes}, so the grid must be {form}, not {grid}"));
    }
    match group {
        Some(group) if group.size[grid.rank.into()..].iter().any(|&size| size > 1) => {
            Err(format!("the group size {group} has more axes than the grid {grid}"))
        }
        _ => Ok(()),
    }
}
