//! Runs a job on an OpenCL device, as its plan says.

use oxcl_codegen::ir::{InputSource, Type};
use oxcl_codegen::opencl::Parameter;
use oxcl_runtime::api::{Buffer, Device, DeviceKind, Event, Queue, Result};
use oxcl_runtime::launch::{self as runtime, DeviceKernel, Dispatch, HostData, PRINT_WORDS, Scalar};
use smallvec::SmallVec;

use super::argument::{Argument, Data};
use super::job::Job;
use super::plan::{self, Plan, SourceOptions, Timing};
use super::variant::Built;

pub(crate) type RuntimeArguments<'a> = SmallVec<[runtime::Argument<'a>; 24]>;

/// Runs a job that has work-items, and waits for it. Any thread may call this.
pub(crate) fn run(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<()> {
    dispatch(job, device, queue, |kernel, dispatch, plan| {
        // SAFETY: the compiler wrote the kernel and its parameters, and the plan's variant is valid for this job.
        if let Some(time) = unsafe { kernel.run(dispatch) }? {
            plan.observe(Timing::Known(time));
        }
        Ok(())
    })
}

/// Starts a job that has work-items, and whose slices are all in buffers.
pub(crate) fn enqueue(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<Event> {
    dispatch(job, device, queue, |kernel, dispatch, plan| {
        // SAFETY: as in `run`.
        let event = unsafe { kernel.enqueue(dispatch) }?;
        plan.observe(Timing::Pending(&event));
        Ok(event)
    })
}

/// Builds the program that a job with work-items is going to run.
pub(crate) fn build(job: &Job<'_>, device: &Device) -> Result<()> {
    job.lowered.planner(device).peek(job)?.variant.built().map(drop)
}

pub(crate) fn source(job: &Job<'_>, device: &Device) -> Result<String> {
    job.check_device(device)?;
    if device.kind() == DeviceKind::Host || job.grid.count() == 0 {
        return plan::preview(job.lowered, &SourceOptions::new());
    }
    Ok(job.lowered.planner(device).peek(job)?.variant.source.text.clone())
}

fn dispatch<R>(
    job: &Job<'_>,
    device: &Device,
    queue: Option<&Queue>,
    submit: impl FnOnce(&DeviceKernel, &Dispatch<'_>, &Plan) -> Result<R>,
) -> Result<R> {
    job.check_device(device)?;
    let plan = job.lowered.planner(device).plan(job)?;
    let built = plan.variant.built()?;
    let (mut scratch, packed) = (scratch(&plan, device)?, packed_numbers(job, &plan));
    let mut arguments = RuntimeArguments::new();
    push_arguments(&mut arguments, job, &plan, built, scratch.as_mut(), &packed);
    let mut dispatch = Dispatch::new(&arguments, job.grid.rank.into(), plan.global, Some(plan.group));
    (dispatch.queue, dispatch.after, dispatch.timed) = (queue, job.after, plan.timed());
    submit(&built.kernel, &dispatch, &plan)
}

/// The zeroed memory in which the groups of this launch meet, if they do.
fn scratch(plan: &Plan, device: &Device) -> Result<Option<Buffer<u32>>> {
    let groups = || std::iter::zip(plan.global, plan.group).map(|(threads, each)| threads / each).product::<usize>();
    let zeros = plan.variant.source.parameters.iter().find_map(|parameter| match parameter {
        Parameter::Scratch { group_bytes } => Some(device.zeros(groups() * group_bytes.div_ceil(4))),
        _ => None,
    });
    zeros.transpose()
}

fn push_arguments<'a>(
    arguments: &mut RuntimeArguments<'a>,
    job: &Job<'a>,
    plan: &Plan,
    built: &'a Built,
    mut scratch: Option<&'a mut Buffer<u32>>,
    packed: &'a [u8],
) {
    let scalar = |bytes: &[u8]| runtime::Argument::Scalar(Scalar::new(bytes));
    let mut tables = built.tables.iter();
    for parameter in &plan.variant.source.parameters {
        arguments.push(match *parameter {
            Parameter::Buffer { argument } | Parameter::Image { argument } => {
                memory(&job.arguments[argument], plan.overwritten.contains(&argument))
            }
            Parameter::Offset { .. } | Parameter::Input { .. } => runtime::Argument::Scalar(number(job, parameter)),
            Parameter::Packed(_) => runtime::Argument::Host(HostData::input(packed)),
            Parameter::Scratch { .. } => {
                runtime::Argument::Write(scratch.take().expect("it was allocated").as_slice_mut().region())
            }
            Parameter::Table(_) => {
                runtime::Argument::Read(tables.next().expect("each table was uploaded").as_slice().region())
            }
            Parameter::Fault { words } => runtime::Argument::Fault { words },
            Parameter::Print => runtime::Argument::Print,
            Parameter::PrintCapacity => scalar(&PRINT_WORDS.to_le_bytes()),
        });
    }
}

fn memory<'a>(argument: &Argument<'a>, overwritten: bool) -> runtime::Argument<'a> {
    region(argument).unwrap_or_else(|| {
        let start = argument.host_pointer().expect("`check_device` refuses foreign data");
        // SAFETY: the job borrows these bytes for the whole call, and mutably if they are to come back.
        runtime::Argument::Host(unsafe {
            if argument.mutable {
                HostData::output_bytes(start, argument.bytes(), !overwritten)
            } else {
                HostData::input_bytes(start, argument.bytes())
            }
        })
    })
}

/// The buffer or image of an argument that is on a device.
pub(crate) fn region<'a>(argument: &Argument<'a>) -> Option<runtime::Argument<'a>> {
    let (Data::Buffer { region, .. } | Data::Image { region, .. }) = argument.data else { return None };
    Some(if argument.mutable { runtime::Argument::Write(region) } else { runtime::Argument::Read(region) })
}

/// The bytes of the buffer that stands for numbers past the device's limit. That is the first parameter, if there is one.
fn packed_numbers(job: &Job<'_>, plan: &Plan) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(Parameter::Packed(numbers)) = plan.variant.source.parameters.first() {
        numbers.iter().for_each(|parameter| bytes.extend(number(job, parameter).bytes()));
    }
    bytes
}

fn number(job: &Job<'_>, parameter: &Parameter) -> Scalar {
    match *parameter {
        Parameter::Offset { argument, unit_bytes } => {
            Scalar::new(&(job.arguments[argument].offset() / unit_bytes as i64).to_le_bytes())
        }
        Parameter::Input { source, ty } => input(job, source, ty),
        _ => unreachable!("only offsets and inputs are numbers"),
    }
}

fn input(job: &Job<'_>, source: InputSource, ty: Type) -> Scalar {
    match source {
        InputSource::Field { argument, offset, stored } if ty.lanes > 1 => {
            let (mut padded, lanes) = ([0; 32], job.field(argument, offset, stored));
            padded[..lanes.len()].copy_from_slice(lanes);
            Scalar::new(&padded[..ty.scalar.bytes() * usize::from(ty.lanes).next_power_of_two()])
        }
        // A narrower input has the same value, so its bytes are the low ones.
        _ => Scalar::new(&job.input(source).to_le_bytes()[..ty.scalar.bytes()]),
    }
}
