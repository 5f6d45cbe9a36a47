//! Finds where rustc keeps the tag of an enum, which stable Rust does not say.
//!
//! A tag of its own is always first, and holds the discriminant. Otherwise the largest variant starts at offset 0, and
//! the others are spelled by values that one of its bools, chars, tags or `NonZero`s cannot have: a niche. Every such field is a
//! candidate, the true one always passes the test, and so the answer is right whenever only one passes.

use std::sync::Arc;

use crate::Adt;
use crate::layout::{AdtLayout, Field, Form, Layout, Origin, Primitive, Tag};
use crate::number::NON_ZERO;

/// The layout of an enum, from one value of each variant and a way to find a value's fields.
pub fn measure_enum<T: Adt>(samples: &[T], fields: impl Fn(&T) -> Vec<Field>) -> Layout {
    const { assert!(!std::mem::needs_drop::<T>(), "a type with a destructor cannot be sent to a device") };
    let variants: Vec<_> = samples.iter().map(fields).collect();
    let bytes: Vec<_> = samples.iter().map(frozen_bytes).collect();
    let discriminants: Vec<_> = T::DEFINITION.variants.iter().map(|variant| variant.discriminant).collect();
    let first_field = variants.iter().flatten().filter(|field| field.layout.size > 0).map(|field| field.offset).min();
    let tag = match first_field {
        _ if samples.len() == 1 && (first_field == Some(0) || size_of::<T>() == 0) => Tag::None,
        Some(0) => niche(&variants, &bytes),
        _ => own_tag(&discriminants, first_field.unwrap_or(size_of::<T>()).min(align_of::<T>())),
    };
    Layout::of::<T>(Form::Adt(Arc::new(AdtLayout { definition: T::DEFINITION, variants, tag })))
}

/// The bytes of a value, with whatever its padding happens to hold.
fn frozen_bytes<T>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::<u8>::with_capacity(size_of::<T>());
    // SAFETY: the copy fits the allocation. The assembly is opaque and is given the pointer, so as far as the compiler
    // knows it writes every byte, after which none is uninitialised.
    unsafe {
        std::ptr::copy_nonoverlapping(std::ptr::from_ref(value).cast(), bytes.as_mut_ptr(), size_of::<T>());
        std::arch::asm!("/* {0} */", in(reg) bytes.as_mut_ptr(), options(nostack, preserves_flags));
        bytes.set_len(size_of::<T>());
    }
    bytes
}

fn low_bytes(value: u64, bytes: usize) -> u64 {
    value & (u64::MAX >> (64 - 8 * bytes))
}

/// `room` is the most that the tag can take up. Its own size may be less, so only the bytes that differ are read.
fn own_tag(discriminants: &[i128], room: usize) -> Tag {
    let written = 1 << room.min(8).ilog2();
    let values: Vec<_> = discriminants.iter().map(|&value| low_bytes(value as u64, written)).collect();
    let tells_apart = |&bytes: &usize| all_differ(values.iter().map(|&value| low_bytes(value, bytes)).collect());
    match [1, 2, 4, 8].into_iter().find(tells_apart) {
        Some(bytes) if room <= 8 || discriminants.iter().all(|&value| value >= 0) => {
            Tag::At { offset: 0, bytes, written, values: values.into_iter().map(Some).collect() }
        }
        _ => Tag::Unknown,
    }
}

fn all_differ(mut values: Vec<u64>) -> bool {
    values.sort_unstable();
    values.windows(2).all(|pair| pair[0] != pair[1])
}

/// A field that cannot hold every value of its size.
struct Candidate {
    offset: usize,
    bytes: usize,
    written: usize,
    /// The ranges that it can hold, at its written size.
    valid: Vec<(u64, u64)>,
}

fn niche(variants: &[Vec<Field>], samples: &[Vec<u8>]) -> Tag {
    let mut found = Vec::new();
    for (holder, fields) in variants.iter().enumerate() {
        let mut candidates = Vec::new();
        fields.iter().for_each(|field| collect_candidates(&field.layout, field.offset, &mut candidates));
        found.extend(candidates.iter().filter_map(|candidate| candidate.as_tag(holder, variants, samples)));
    }
    match <[Tag; 1]>::try_from(found) {
        Ok([tag]) => tag,
        Err(_) => Tag::Unknown,
    }
}

impl Candidate {
    /// The tag, if every other variant leaves this place free and has its own spare value there.
    fn as_tag(&self, holder: usize, variants: &[Vec<Field>], samples: &[Vec<u8>]) -> Option<Tag> {
        let place = self.offset..self.offset + self.bytes;
        let overlaps =
            |field: &Field| field.offset.max(place.start) < (field.offset + field.layout.size).min(place.end);
        let mut values = vec![None; variants.len()];
        for other in (0..variants.len()).filter(|&other| other != holder) {
            if variants[other].iter().any(overlaps) {
                return None;
            }
            let read = samples[other][place.clone()].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            values[other] = Some(self.spare_value(read, variants.len() as u64)?);
        }
        let Self { offset, bytes, written, .. } = *self;
        all_differ(values.iter().flatten().map(|&value| low_bytes(value, bytes)).collect()).then_some(Tag::At {
            offset,
            bytes,
            written,
            values,
        })
    }

    /// The whole value whose low bytes were read. rustc takes spare values from beside the valid ones.
    fn spare_value(&self, read: u64, reach: u64) -> Option<u64> {
        let matches = |value: u64| low_bytes(value, self.bytes) == read;
        if self.valid.iter().any(|&(low, high)| matches(low) || (low..=high).contains(&read)) {
            return None;
        }
        let beside =
            |&(low, high): &(u64, u64)| (1..=reach).flat_map(move |k| [high.wrapping_add(k), low.wrapping_sub(k)]);
        self.valid.iter().flat_map(beside).map(|value| low_bytes(value, self.written)).find(|&value| matches(value))
    }
}

fn collect_candidates(layout: &Layout, at: usize, found: &mut Vec<Candidate>) {
    let mut visit = |fields: &[Field]| {
        fields.iter().for_each(|field| collect_candidates(&field.layout, at + field.offset, found));
    };
    match &layout.form {
        Form::Primitive(Primitive::Bool) => {
            found.push(Candidate { offset: at, bytes: 1, written: 1, valid: vec![(0, 1)] })
        }
        Form::Primitive(Primitive::Char) => {
            found.push(Candidate { offset: at, bytes: 4, written: 4, valid: vec![(0, char::MAX.into())] });
        }
        Form::Primitive(_) | Form::Vector(..) | Form::Array(_, 0) => {}
        Form::Array(element, _) => collect_candidates(element, at, found),
        Form::Tuple(fields) => visit(fields),
        Form::Adt(adt) if (adt.definition.origin, adt.definition.name) == (Origin::Library, NON_ZERO.name) => {
            if let bytes @ ..=8 = layout.size {
                found.push(Candidate {
                    offset: at,
                    bytes,
                    written: bytes,
                    valid: vec![(1, low_bytes(u64::MAX, bytes))],
                });
            }
        }
        Form::Adt(adt) => match &adt.tag {
            Tag::None => visit(&adt.variants[0]),
            Tag::Unknown => {}
            &Tag::At { offset, bytes, written, ref values } => {
                let mut valid: Vec<_> = values.iter().flatten().map(|&value| (value, value)).collect();
                if let Some(holder) = values.iter().position(Option::is_none) {
                    let mut inner = Vec::new();
                    adt.variants[holder]
                        .iter()
                        .for_each(|field| collect_candidates(&field.layout, field.offset, &mut inner));
                    valid
                        .extend(inner.into_iter().filter(|inner| inner.offset == offset).flat_map(|inner| inner.valid));
                }
                found.push(Candidate { offset: at + offset, bytes, written, valid });
            }
        },
    }
}
