//! Valid elements of any type, which stand in for those that cannot be read yet. The compiler and rustc must agree on
//! every input, so any will do.

use oxcl_types::layout::{Field, Form, Layout, Primitive, Tag};

/// How many different elements there are, at most. It shares no factor with a likely stride.
const PERIOD: usize = 61;
/// The most bytes that are made one number at a time.
const PATTERN_BYTES: usize = 4 << 10;
const LARGEST_ELEMENT_BYTES: usize = 64 << 10;

/// Whether zeroed memory is a value of this type.
pub(super) fn zero_is_valid(layout: &Layout) -> bool {
    let all = |fields: &[Field]| fields.iter().all(|field| zero_is_valid(&field.layout));
    match &layout.form {
        Form::Primitive(_) | Form::Vector(..) => true,
        Form::Array(element, _) => zero_is_valid(element),
        Form::Tuple(fields) => all(fields),
        Form::Adt(adt) => match &adt.tag {
            Tag::None => all(&adt.variants[0]),
            Tag::At { values, .. } => {
                let variant = [Some(0), None].iter().find_map(|tag| values.iter().position(|value| value == tag));
                variant.is_some_and(|variant| all(&adt.variants[variant]))
            }
            Tag::Unknown => false,
        },
    }
}

/// This many bytes of elements, whose numbers are small enough to be indices and not to overflow.
pub(super) fn elements(layout: &Layout, bytes: usize, seed: usize) -> Option<Vec<u8>> {
    if layout.size > LARGEST_ELEMENT_BYTES {
        return None;
    }
    let (mut pattern, mut state) = (vec![0; (PATTERN_BYTES / layout.size).clamp(1, PERIOD) * layout.size], seed as u64);
    let mut next = || {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        state.wrapping_mul(state | 1) >> 40
    };
    pattern.chunks_mut(layout.size).try_for_each(|element| write(layout, element, &mut next))?;
    let mut elements = pattern.repeat(bytes.div_ceil(pattern.len()));
    elements.truncate(bytes);
    Some(elements)
}

fn write(layout: &Layout, bytes: &mut [u8], next: &mut dyn FnMut() -> u64) -> Option<()> {
    let fields = match &layout.form {
        Form::Primitive(primitive) => {
            let small = next() % 10;
            let bits = match primitive {
                Primitive::Bool => small % 2,
                Primitive::F32 => (small as f32 * 0.75 - 1.5).to_bits().into(),
                Primitive::F64 => (small as f64 * 0.75 - 1.5).to_bits(),
                _ => small,
            };
            bytes[..layout.size].copy_from_slice(&bits.to_le_bytes()[..layout.size]);
            return Some(());
        }
        Form::Vector(primitive, lanes) => return repeat(&primitive.layout(), (*lanes).into(), bytes, next),
        Form::Array(element, len) => return repeat(element, *len, bytes, next),
        Form::Tuple(fields) => &fields[..],
        Form::Adt(adt) => {
            let variant = next() as usize % adt.variants.len();
            match adt.tag {
                Tag::None => {}
                Tag::At { offset, written, ref values, .. } => {
                    values[variant]
                        .inspect(|tag| bytes[offset..][..written].copy_from_slice(&tag.to_le_bytes()[..written]));
                }
                Tag::Unknown => return None,
            }
            &adt.variants[variant]
        }
    };
    fields.iter().try_for_each(|field| write(&field.layout, &mut bytes[field.offset..], next))
}

fn repeat(element: &Layout, len: usize, bytes: &mut [u8], next: &mut dyn FnMut() -> u64) -> Option<()> {
    let len = if element.size == 0 { 0 } else { len };
    (0..len).try_for_each(|index| write(element, &mut bytes[index * element.size..], next))
}
