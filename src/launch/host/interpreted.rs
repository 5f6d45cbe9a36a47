//! Kernels that hold a reference to shared memory across a group operation.
//!
//! As coroutines, their work-items would have live `&mut` to the same slice, which Rust leaves undefined even where they
//! touch different elements. The IR has no references, so the host device interprets that.

use std::ops::Range;

use oxcl_codegen::ir::interpret::{Environment, Failure, Machine, ids};
use oxcl_codegen::ir::{InputSource, Site, SiteKind};
use oxcl_runtime::api::{Error, Result};

use crate::launch::argument::Data;
use crate::launch::job::Job;
use crate::launch::pixel::PixelFormat;
use crate::launch::verify::{frozen, on_host, panic_of};

/// Runs a job whose arguments are all on the host, a group at a time.
pub(super) fn execute(job: &Job<'_>) -> Result<()> {
    let size = job.group_size().unwrap_or([1; 3]).map(|size| size as u64);
    let (mut machine, mut arguments) = (Machine::new(&job.lowered.kernel), Arguments { job, read: Vec::new() });
    let groups =
        [0, 1, 2].map(|axis| job.range(axis).start as u64 / size[axis]..job.range(axis).end as u64 / size[axis]);
    let ending = ids(&groups).try_for_each(|group| {
        machine.run(&mut arguments, &[0, 1, 2].map(|axis| group[axis] * size[axis]..(group[axis] + 1) * size[axis]))
    });
    if let Err(Failure::Undefined(why)) = ending {
        return Err(Error::Refused { kernel: job.name().to_owned(), reason: format!("the host cannot run it: {why}") });
    }
    panic_of(job, &ending).map_or(Ok(()), |panic| Err(panic.into()))
}

struct Arguments<'a> {
    job: &'a Job<'a>,
    /// A copy of the bytes that were last read, since other threads may be reading them too.
    read: Vec<u8>,
}

impl Arguments<'_> {
    fn pixel(&self, argument: usize, pixel: usize) -> (&'static PixelFormat, Range<usize>) {
        let argument = &self.job.arguments[argument];
        let Data::Image { format, .. } = argument.data else { unreachable!("only an image has pixels") };
        (format, pixel * argument.element_bytes..(pixel + 1) * argument.element_bytes)
    }
}

impl Environment for Arguments<'_> {
    fn count(&self, source: InputSource) -> u64 {
        self.job.input(source)
    }

    fn size(&self, argument: usize) -> usize {
        self.job.arguments[argument].bytes()
    }

    fn bytes(&mut self, argument: usize, span: Range<usize>, writes: bool) -> Result<&mut [u8], Failure> {
        let argument = &self.job.arguments[argument];
        assert!(span.end <= argument.bytes() && (argument.mutable || !writes), "the IR stays within its arguments");
        let start = on_host(argument).expect("the arguments are on the host").wrapping_add(span.start);
        // SAFETY: the job borrows these bytes, mutably if they are written. No other part of a split grid touches those.
        self.read = unsafe { frozen(start, span.len()) };
        if !writes {
            return Ok(&mut self.read);
        }
        // SAFETY: as above. They may have been padding, and are initialised by the copy.
        unsafe {
            start.copy_from_nonoverlapping(self.read.as_ptr(), span.len());
            Ok(std::slice::from_raw_parts_mut(start, span.len()))
        }
    }

    fn read_pixel(&mut self, argument: usize, pixel: usize) -> Result<[u32; 4], Failure> {
        let (format, span) = self.pixel(argument, pixel);
        self.bytes(argument, span, false).map(|bytes| (format.read)(bytes))
    }

    fn write_pixel(&mut self, argument: usize, pixel: usize, channels: [u32; 4]) -> Result<(), Failure> {
        let (format, span) = self.pixel(argument, pixel);
        self.bytes(argument, span, true).map(|bytes| (format.write)(bytes, channels))
    }

    fn print(&mut self, site: Site, words: Vec<u64>) -> Result<(), Failure> {
        let site = &self.job.lowered.kernel.sites[site];
        match site.kind {
            SiteKind::Stderr => eprint!("{}", site.message.render(&words)),
            _ => print!("{}", site.message.render(&words)),
        }
        Ok(())
    }
}
