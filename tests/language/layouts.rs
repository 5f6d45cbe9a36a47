//! Values in buffers and arguments, at rustc's layout.

use std::fmt::Debug;

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Reordered {
    flag: bool,
    wide: f64,
    narrow: i8,
    pair: (u8, u16),
    letter: char,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
struct Padded(u8, u32, [u16; 3], ());

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
enum Sparse {
    Negative = -70_000,
    Zero = 0,
    Large = 1 << 30,
}

/// rustc keeps the tag of this in the `bool` of its largest variant.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Niched {
    Full(Reordered),
    Small(u16),
    Empty,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Tagged {
    Byte(u8) = 7,
    Vector(Float3) = 3,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Everything {
    padded: Padded,
    sparse: Option<Sparse>,
    niched: [Niched; 2],
    tagged: Tagged,
    nested: Option<Option<bool>>,
    result: std::result::Result<char, (u8, i64)>,
    vectors: (UChar3, Double2, Short4),
}

/// The host and the device each build this, so a field that either misplaces differs.
#[device]
fn numbered(n: usize) -> Everything {
    let byte = n as u8 + 1;
    let full =
        Reordered { flag: n % 2 == 1, wide: n as f64 / 3.0, narrow: -(byte as i8), pair: (byte, 300), letter: '€' };
    let niched = [Niched::Full(full), Niched::Small(byte.into()), Niched::Empty];
    Everything {
        padded: Padded(byte, 70_000 + n as u32, [1, byte.into(), 3], ()),
        sparse: [Sparse::Negative, Sparse::Zero, Sparse::Large].get(n % 4).copied(),
        niched: [niched[n % 3], niched[n / 3 % 3]],
        tagged: if n % 5 < 2 { Tagged::Byte(byte) } else { Tagged::Vector(Float3::new(1.0, 2.0, byte.into())) },
        nested: [None, Some(None), Some(Some(false)), Some(Some(true))][n % 4],
        result: if n % 2 == 0 { Ok(byte.into()) } else { Err((byte, -5)) },
        vectors: (UChar3::splat(byte), Double2::Y, Short4::W * -9),
    }
}

#[test]
fn every_form_is_read_and_written_at_rustcs_layout() -> Result<()> {
    #[kernel]
    fn exchange(one: Everything, all: &[Everything], out: &mut (Everything, [bool; 2])) {
        let i = global_id(0);
        *out = (numbered(i + 1), [all[i] == numbered(i), one == all[i]]);
    }
    let all: Vec<_> = (0..20).map(numbered).collect();
    let expected: Vec<_> = (0..20).map(|i| (numbered(i + 1), [true, i == 7])).collect();
    for device in devices() {
        let mut out = vec![(numbered(0), [false; 2]); 20];
        exchange(all[7], &all, &mut out).run(&device, ..)?;
        assert_eq!(out, expected);
    }
    Ok(())
}

#[test]
fn a_field_is_written_without_its_neighbours() -> Result<()> {
    #[kernel]
    fn touch(start: Reordered, by: Sparse, records: &mut [Reordered], points: &mut [Float3], states: &mut [Sparse]) {
        let (i, side) = (global_id(0), global_id(1));
        let (record, point) = (&mut records[i], &mut points[i]);
        if side == 0 {
            record.flag ^= start.flag;
            point.y += start.wide as f32;
            states[i] = by;
        } else {
            record.pair.0 = start.pair.0 + i as u8;
            point[2 * (i % 2)] = 9.0;
        }
    }
    let start = Reordered { flag: true, wide: 2.5, narrow: -1, pair: (10, 20), letter: 'x' };
    for device in devices() {
        let (mut records, mut points, mut states) = ([start; 2], [Float3::ONE; 2], [Sparse::Zero; 3]);
        touch(start, Sparse::Negative, &mut records, &mut points, &mut states).run(&device, [2, 2])?;
        assert_eq!(records, [10, 11].map(|first| Reordered { flag: false, pair: (first, 20), ..start }));
        assert_eq!(points, [Float3::new(9.0, 3.5, 1.0), Float3::new(1.0, 3.5, 9.0)]);
        assert_eq!(states, [Sparse::Negative, Sparse::Negative, Sparse::Zero]);
    }
    Ok(())
}

#[test]
fn a_generic_kernel_moves_any_type() -> Result<()> {
    #[kernel]
    fn reverse<T: DeviceType + Copy>(from: &[T], to: &mut T) {
        *to = from[from.len() - 1 - global_id(0)];
    }
    fn check<T: DeviceType + Copy + Debug + PartialEq>([a, b]: [T; 2]) -> Result<()> {
        for device in devices() {
            let mut to = [a, b];
            reverse(&[a, b], &mut to).run(&device, ..)?;
            assert_eq!(to, [b, a]);
        }
        Ok(())
    }
    check([None, Some(Niched::Small(3))])?;
    check([Long3::X, Long3::Z])
}

#[test]
fn a_type_that_a_race_could_tear_is_refused_in_a_shared_slice() {
    #[kernel]
    fn clear(all: &mut [Option<u32>]) {
        all[global_id(0)] = None;
    }
    let error = clear(&mut [Some(1)]).run(&Device::host(), 1).unwrap_err().to_string();
    assert!(error.contains("take `&mut T`"), "{error}");
}
