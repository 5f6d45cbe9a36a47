//! Updates of atomics, for the step that gathers them.

use super::*;
use crate::schedule::steps::{Gather, Tile, Widen};

const TYPES: [(&str, Scalar); 5] =
    [("u32", Scalar::U32), ("i32", Scalar::I32), ("u64", Scalar::U64), ("f32", Scalar::F32), ("f64", Scalar::F64)];

/// Statements that update `memory`. Floats are small whole numbers, whose sum is the same in any order.
fn updates(rng: &mut Rng, memory: &str, (ty, scalar): (&str, Scalar)) -> String {
    let families: &[&[&str]] = &[&["add", "sub"], &["min"], &["max"], &["and"], &["or"], &["xor"]];
    let families = &families[..if scalar.is_float() { 3 } else { 6 }];
    let (common, constant) = (families[rng.usize(..families.len())], rng.bool());
    let update = |place: usize| {
        // Each constant element may have an operation of its own.
        let family = if constant && rng.bool() { families[rng.usize(..families.len())] } else { common };
        let (op, at) = (family[rng.usize(..family.len())], format!("{memory}_at{place}"));
        let index = if constant { format!("{place}u64") } else { format!("((word >> {place}) % 11) as u64") };
        let operand = format!("(((word >> {}) & 31) as i32 - 9) as {ty}", rng.u8(..20));
        let update = format!(
            "let {at} = {index}\ncheck {at} < {memory}_len bounds({at})\nlet _ = atomic {op} relaxed {memory}[{at}]({operand})"
        );
        match rng.u8(..6) {
            0 => format!("if (word & 3) == 0 {{ {update} }}\n"),
            1 => format!("for {at}_k in 0u32..(word & 3) {{ {update} }}\n"),
            2 => format!("if (word & 48) == 0 {{ return }}\n{update}\n"),
            3 => format!("if word == 0 {{ {update} }}\n"),
            _ => update + "\n",
        }
    };
    (0..3).map(update).collect()
}

/// A kernel that updates two slices of atomics, which may be too short.
pub fn case(rng: &mut Rng) -> Case {
    let (rank, types) = ([1, 1, 2, 3][rng.usize(..4)], [0; 2].map(|_| TYPES[rng.usize(..TYPES.len())]));
    let id = |axis| if axis < rank { format!("global_id({axis})") } else { "0u64".to_owned() };
    let kernel = simplified(&format!(
            "kernel random rank {rank}  memory words: u32 read 0  memory out: u32 write 1
            memory first: {} atomic 2  memory second: {} atomic 3  input first_len: u64 len 2  input second_len: u64 len 3
            let i = ((({} * 5) + {}) * 70) + {}  let word = words[i]\n{}\nout[i] = out[i] + word\n{}",
            types[0].0,
            types[1].0,
            id(2),
            id(1),
            id(0),
            updates(rng, "first", types[0]),
            updates(rng, "second", types[1]),
        ));
    let mut side = |axis, most| if axis < rank { rng.u64(1..=most) } else { 1 };
    let grid = [side(0, 70), side(1, 5), side(2, 3)];
    let mut arguments: Vec<_> =
        [0; 2].map(|_| Argument::ints(Scalar::U32, (0..1050).map(|_| rng.u32(1..).into()))).into();
    arguments.extend(types.map(|(_, scalar)| {
        let elements = 0..[0, 2, 10, 11, 11, 11, 11, 12, 12, 12, 12, 13][rng.usize(..12)];
        match scalar.is_float() {
            true => Argument::floats(scalar, elements.map(|_| f64::from(rng.i8(-9..9)) + 0.5)),
            false => Argument::ints(scalar, elements.map(|_| rng.i8(-9..9).into())),
        }
    }));
    let schedule = Schedule::plain([[1, 3, 4, 8][rng.usize(..4)], if rank > 1 { rng.usize(1..3) } else { 1 }])
        .tiled(Tile { adjacent: 1 << rng.u8(..3), ..Tile::ONE })
        .with(Widen)
        .with(Gather { groups: rng.u32(1..9), bins: 12, copies: rng.u32(1..5) });
    Case { kernel, schedule, launch: whole_or_part(rng, grid, arguments) }
}
