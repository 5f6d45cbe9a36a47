//! Two copies of a job's arguments: one for the interpreter, and one for rustc's function.
//!
//! rustc's function takes whole slices, and a slice may have gigabytes. So each copy is a mapping of the full size,
//! which costs nothing until it is touched, and a block is filled in only when the interpreter reaches it. Everything
//! else is zero. The function therefore sees valid elements wherever it reads, and if it reads where the interpreter did
//! not, the two differ already.

use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use oxcl_codegen::lower::Parameter;
use oxcl_types::layout::Layout;

use super::{Reader, made_up};
use crate::launch::argument::{Argument, Data};
use crate::launch::job::Job;
use crate::launch::pixel::PixelFormat;

/// The least size of a page, to which a mapping is aligned.
const PAGE_BYTES: usize = 4 << 10;
/// How much is read from a device at once.
const DEVICE_BLOCK_BYTES: usize = 16 << 10;
/// An argument up to this size is copied whole, so that a write to any part of it is seen.
const SMALL_BYTES: usize = 64 << 10;
/// What is kept of a slice whose elements cannot be zero. Both sides see the shorter slice.
const TRUNCATED_BYTES: usize = 256 << 10;
/// What a read from a device counts as, since its time does not depend on its size.
const READ_COST_BYTES: usize = 32 << 10;

/// A copy of bytes, with whatever their padding happens to hold.
///
/// # Safety
///
/// They can be read.
pub(crate) unsafe fn frozen(source: *const u8, bytes: usize) -> Vec<u8> {
    let mut copy = Vec::<u8>::with_capacity(bytes);
    // SAFETY: the caller's promise, and the copy has room. All of it is initialised once it has been frozen.
    unsafe {
        copy.as_mut_ptr().copy_from_nonoverlapping(source, bytes);
        freeze(copy.as_mut_ptr());
        copy.set_len(bytes);
    }
    copy
}

/// Makes an allocation's padding ordinary bytes: as far as the compiler knows, the assembly has written all of it.
pub(super) fn freeze(allocation: *mut u8) {
    // SAFETY: it is a comment.
    unsafe { std::arch::asm!("/* {0} */", in(reg) allocation, options(nostack, preserves_flags)) };
}

/// A copy of whole elements of an argument as it is now.
pub(super) fn read_argument(job: &Job<'_>, index: usize, bytes: Range<usize>, read: Reader<'_>) -> Option<Vec<u8>> {
    assert!(bytes.end <= job.arguments[index].bytes());
    match on_host(&job.arguments[index]) {
        _ if bytes.is_empty() => Some(Vec::new()),
        // SAFETY: the job borrows these bytes, and it is not running.
        Some(start) => Some(unsafe { frozen(start.add(bytes.start), bytes.len()) }),
        None => read(index, bytes.clone()).filter(|copy| copy.len() == bytes.len()),
    }
}

/// Where an argument's bytes are, unless they are on another device.
pub(crate) fn on_host(argument: &Argument<'_>) -> Option<*mut u8> {
    match argument.data {
        Data::Buffer { region, .. } | Data::Image { region, .. } => region.host_pointer(),
        _ => argument.host_pointer(),
    }
}

/// Zeroed memory that the system supplies as it is touched.
fn map(bytes: usize, all_of_it: bool) -> Option<MmapRaw> {
    let mapping = MmapOptions::new().len(bytes.max(1)).no_reserve_swap().map_anon().ok()?;
    // Otherwise each block could cost the zeroing of 2 MiB.
    if !all_of_it && bytes > SMALL_BYTES {
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
    }
    Some(mapping.into())
}

#[derive(Clone, Copy)]
#[repr(u8)]
enum Block {
    Absent,
    Present,
    /// Written by the interpreter since the copies last agreed.
    Written,
}

/// The two copies of one argument. They are one mapping if nothing writes it.
pub(super) struct Mirror {
    pub len: usize,
    pub layout: Layout,
    pub image: Option<(&'static PixelFormat, [usize; 2])>,
    /// Whether each work-item has one element.
    pub own: bool,
    pub mutable: bool,
    pub native: Arc<MmapRaw>,
    interpreted: Arc<MmapRaw>,
    block_bytes: usize,
    /// The [`Block`] of each, as bytes so that the system supplies them lazily.
    blocks: Vec<u8>,
    /// The bytes that have been filled in.
    pub present: Vec<Range<usize>>,
    /// The earlier contents of the blocks that are `Written`.
    undo: Vec<(usize, Vec<u8>)>,
}

impl Mirror {
    fn new(argument: &Argument<'_>, parameter: &Parameter, whole: bool) -> Option<(Self, bool)> {
        let image = if let Data::Image { format, size, .. } = argument.data { Some((format, size)) } else { None };
        let (layout, is_slice) = match parameter {
            Parameter::Value(layout)
            | Parameter::Ref(layout)
            | Parameter::Resident(layout)
            | Parameter::Own(layout) => (layout.clone(), false),
            Parameter::Slice(layout) | Parameter::MutSlice(layout) | Parameter::View { element: layout, .. } => {
                (layout.clone(), true)
            }
            Parameter::Atomics(primitive) => (primitive.layout(), true),
            Parameter::Image { .. } => ((image?.0.layout)(), true),
        };
        let (own, unit) = (matches!(parameter, Parameter::Own(_)), layout.size.max(1));
        let zero_will_do = if is_slice { made_up::zero_is_valid(&layout) } else { own };
        // A view is indexed by its geometry, and not within a length.
        let may_be_cut = is_slice && argument.view.is_none();
        let len =
            if may_be_cut && !zero_will_do && !whole { argument.len.min(TRUNCATED_BYTES / unit) } else { argument.len };
        let unit = image.map_or(unit, |(_, [width, _])| unit * width);
        let block_bytes =
            if on_host(argument).is_some() { PAGE_BYTES } else { DEVICE_BLOCK_BYTES }.next_multiple_of(unit);
        let size = len * layout.size;
        let map = || map(size, whole).map(Arc::new);
        let native = map().filter(|_| layout.align <= PAGE_BYTES)?;
        let interpreted = if argument.mutable { map()? } else { Arc::clone(&native) };
        let (blocks, present, undo) = (vec![Block::Absent as u8; size.div_ceil(block_bytes)], Vec::new(), Vec::new());
        let mutable = argument.mutable;
        let mirror = Self { len, layout, image, own, mutable, native, interpreted, block_bytes, blocks, present, undo };
        Some((mirror, whole || !zero_will_do))
    }

    pub fn size(&self) -> usize {
        self.len * self.layout.size
    }

    pub fn interpreted(&self) -> &[u8] {
        // SAFETY: the mapping has this size, and rustc's function can reach it only if nothing writes it.
        unsafe { std::slice::from_raw_parts(self.interpreted.as_ptr(), self.size()) }
    }

    pub fn native(&self) -> &[u8] {
        // SAFETY: the mapping has this size. Whoever runs rustc's function waits for it or abandons the copies, and
        // freezes what it wrote.
        unsafe { std::slice::from_raw_parts(self.native.as_ptr(), self.size()) }
    }

    /// Every access of the interpreter's comes here, so this and the next do without calls.
    pub fn is_ready(&self, span: &Range<usize>, writes: bool) -> bool {
        let (number, needed) = (span.start / self.block_bytes, if writes { Block::Written } else { Block::Present });
        span.end <= (number + 1) * self.block_bytes && (*self.blocks)[number] >= needed as u8
    }

    pub fn interpreted_mut(&mut self, span: Range<usize>) -> &mut [u8] {
        assert!(span.start <= span.end && span.end <= self.len * self.layout.size, "the IR stays within its arguments");
        let start = self.interpreted.as_mut_ptr().wrapping_add(span.start);
        // SAFETY: the bytes are inside the mapping, which this borrows, and rustc's function is not running.
        unsafe { &mut *std::ptr::slice_from_raw_parts_mut(start, span.end - span.start) }
    }

    /// Lets the interpreter write these bytes, which have been filled in, so that it can be undone.
    pub fn save(&mut self, span: &Range<usize>) {
        for number in span.start / self.block_bytes..span.end.div_ceil(self.block_bytes) {
            if std::mem::replace(&mut self.blocks[number], Block::Written as u8) != Block::Written as u8 {
                self.undo.push((number, self.interpreted()[self.block(number)].to_vec()));
            }
        }
    }

    fn both_mut(&mut self) -> (&mut [u8], Option<&mut [u8]>) {
        // SAFETY: as in `native`; and the two are different mappings if the argument is mutable.
        let bytes = |map: &MmapRaw| unsafe { std::slice::from_raw_parts_mut(map.as_mut_ptr(), self.size()) };
        (bytes(&self.interpreted), self.mutable.then(|| bytes(&self.native)))
    }

    fn block(&self, number: usize) -> Range<usize> {
        number * self.block_bytes..self.size().min((number + 1) * self.block_bytes)
    }

    fn forget_undo(&mut self) -> Vec<(usize, Vec<u8>)> {
        self.undo.iter().for_each(|&(number, _)| self.blocks[number] = Block::Present as u8);
        std::mem::take(&mut self.undo)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Native,
    Interpreted,
}

/// The copies of all of a job's arguments.
pub(super) struct Copies {
    pub mirrors: Vec<Mirror>,
    /// How many more bytes may be filled in.
    pub allowance: usize,
    /// Whether any element is not the launch's own, or is missing.
    pub made_up: bool,
    /// Whether a read from a device has failed, after which none is tried.
    unreadable: bool,
}

impl Copies {
    /// Copies that fill themselves, within an allowance of bytes. Without one they are the whole arguments, or nothing.
    pub fn new(job: &Job<'_>, read: Reader<'_>, allowance: Option<usize>) -> Option<Self> {
        let whole = allowance.is_none();
        let each = job.arguments.iter().zip(&job.lowered.parameters);
        let (mirrors, needed): (Vec<_>, Vec<_>) =
            each.map(|(argument, parameter)| Mirror::new(argument, parameter, whole)).collect::<Option<_>>()?;
        let made_up = mirrors.iter().zip(job.arguments).any(|(mirror, argument)| mirror.len < argument.len);
        let mut copies = Self { mirrors, allowance: allowance.unwrap_or(usize::MAX), made_up, unreadable: false };
        let spared = copies.allowance / 2;
        for (index, needed) in needed.into_iter().enumerate() {
            let size = copies.mirrors[index].size();
            if needed || (size <= SMALL_BYTES && copies.allowance > spared) {
                copies.fill(job, read, index, 0..size)?;
            }
        }
        (!(whole && copies.made_up)).then_some(copies)
    }

    /// Fills in the blocks that hold these bytes.
    pub fn fill(&mut self, job: &Job<'_>, read: Reader<'_>, index: usize, bytes: Range<usize>) -> Option<()> {
        let mirror = &mut self.mirrors[index];
        let (mut next, end) = (bytes.start / mirror.block_bytes, bytes.end.div_ceil(mirror.block_bytes));
        while let Some(first) = (next..end).find(|&number| mirror.blocks[number] == Block::Absent as u8) {
            next = (first..end).find(|&number| mirror.blocks[number] != Block::Absent as u8).unwrap_or(end);
            let span = mirror.block(first).start..mirror.block(next - 1).end;
            let is_remote = on_host(&job.arguments[index]).is_none();
            let cost = span.len().max(if is_remote { READ_COST_BYTES } else { 0 });
            self.allowance = self.allowance.checked_sub(cost)?;
            let real = if is_remote && self.unreadable { None } else { read_argument(job, index, span.clone(), read) };
            (self.unreadable, self.made_up) = (self.unreadable || real.is_none(), self.made_up || real.is_none());
            let contents = real.or_else(|| made_up::elements(&mirror.layout, span.len(), first + index))?;
            let (interpreted, native) = mirror.both_mut();
            [Some(interpreted), native]
                .into_iter()
                .flatten()
                .for_each(|copy| copy[span.clone()].copy_from_slice(&contents));
            mirror.blocks[first..next].fill(Block::Present as u8);
            mirror.present.push(span);
        }
        Some(())
    }

    /// Whether the interpreter has written anything since the copies last agreed.
    pub fn were_written(&self) -> bool {
        self.mirrors.iter().any(|mirror| !mirror.undo.is_empty())
    }

    /// Takes back what the interpreter has written since the copies last agreed.
    pub fn undo(&mut self) {
        for mirror in &mut self.mirrors {
            for (number, contents) in mirror.forget_undo() {
                let span = mirror.block(number);
                mirror.both_mut().0[span].copy_from_slice(&contents);
            }
        }
    }

    /// Makes the copies agree, on what one side has.
    pub fn reconcile(&mut self, kept: Side) {
        for mirror in self.mirrors.iter_mut().filter(|mirror| mirror.mutable) {
            mirror.forget_undo();
            for span in mirror.present.clone() {
                let (interpreted, Some(native)) = mirror.both_mut() else { continue };
                let (from, to) = if kept == Side::Native { (native, interpreted) } else { (interpreted, native) };
                to[span.clone()].copy_from_slice(&from[span]);
            }
        }
    }
}
