//! The interpreter's side of the copies.

use std::ops::Range;

use oxcl_codegen::ir::interpret::{Environment, Failure};
use oxcl_codegen::ir::{InputSource, Site};

use super::Reader;
use super::copies::Copies;
use crate::launch::job::Job;
use crate::launch::pixel::PixelFormat;

pub(super) struct Interpreted<'a> {
    pub job: &'a Job<'a>,
    pub read: Reader<'a>,
    pub copies: &'a mut Copies,
    /// Whether a work-item has come to a print, which goes nowhere.
    pub printed: bool,
}

impl<'a> Interpreted<'a> {
    pub fn new(job: &'a Job<'a>, read: Reader<'a>, copies: &'a mut Copies) -> Self {
        Self { job, read, copies, printed: false }
    }

    fn pixel(
        &mut self,
        argument: usize,
        pixel: usize,
        writes: bool,
    ) -> Result<(&'static PixelFormat, &mut [u8]), Failure> {
        let mirror = &self.copies.mirrors[argument];
        let ((format, _), size) = (mirror.image.expect("only an image has pixels"), mirror.layout.size);
        Ok((format, self.bytes(argument, pixel * size..(pixel + 1) * size, writes)?))
    }
}

impl Environment for Interpreted<'_> {
    fn count(&self, source: InputSource) -> u64 {
        match source {
            InputSource::Len(argument) => self.copies.mirrors[argument].len as u64,
            _ => self.job.input(source),
        }
    }

    fn size(&self, argument: usize) -> usize {
        (*self.copies.mirrors)[argument].size()
    }

    fn bytes(&mut self, argument: usize, span: Range<usize>, writes: bool) -> Result<&mut [u8], Failure> {
        if !(*self.copies.mirrors)[argument].is_ready(&span, writes) {
            let filled = self.copies.fill(self.job, self.read, argument, span.clone());
            filled.ok_or_else(|| Failure::Undefined("it reaches more memory than is copied".to_owned()))?;
            if writes {
                self.copies.mirrors[argument].save(&span);
            }
        }
        Ok((*self.copies.mirrors)[argument].interpreted_mut(span))
    }

    fn read_pixel(&mut self, argument: usize, pixel: usize) -> Result<[u32; 4], Failure> {
        self.pixel(argument, pixel, false).map(|(format, bytes)| (format.read)(bytes))
    }

    fn write_pixel(&mut self, argument: usize, pixel: usize, channels: [u32; 4]) -> Result<(), Failure> {
        self.pixel(argument, pixel, true).map(|(format, bytes)| (format.write)(bytes, channels))
    }

    fn print(&mut self, _: Site, _: Vec<u64>) -> Result<(), Failure> {
        self.printed = true;
        Ok(())
    }
}
