//! Gathering, on seeded random kernels that update atomics.

use fastrand::Rng;

use super::*;
use crate::ir::interpret::Argument;
use crate::schedule::steps::Gather;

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

#[test]
fn gathered_atomics_end_up_the_same_and_keep_their_panics() {
    let cases = std::env::var("OXCL_STAGING_CASES").map_or(200, |count| count.parse().unwrap());
    let (mut gathered, mut panicked) = (0, 0);
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let (rank, types) = ([1, 1, 2, 3][rng.usize(..4)], [0; 2].map(|_| TYPES[rng.usize(..TYPES.len())]));
        let id = |axis| if axis < rank { format!("global_id({axis})") } else { "0u64".to_owned() };
        let mut kernel = parse(&format!(
            "kernel random rank {rank}  memory words: u32 read 0  memory out: u32 write 1
            memory first: {} atomic 2  memory second: {} atomic 3  input first_len: u64 len 2  input second_len: u64 len 3
            let i = ((({} * 5) + {}) * 70) + {}  let word = words[i]\n{}\nout[i] = out[i] + word\n{}",
            types[0].0,
            types[1].0,
            id(2),
            id(1),
            id(0),
            updates(&mut rng, "first", types[0]),
            updates(&mut rng, "second", types[1]),
        ));
        simplify(&mut kernel);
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
        let part = (rng.u8(..6) == 0).then(|| [grid.map(|size| rng.u64(..size)), grid]);
        let schedule = Schedule::plain([[1, 3, 4, 8][rng.usize(..4)], if rank > 1 { rng.usize(1..3) } else { 1 }])
            .tiled(Tile { adjacent: 1 << rng.u8(..3), ..Tile::ONE })
            .with(Widen)
            .with(Gather { groups: rng.u32(1..9), bins: 12, copies: rng.u32(1..5) });
        if let Ok((_, panics)) = check_group(&kernel, schedule, &Launch { part, ..Launch::new(grid, arguments) }, true)
        {
            gathered += 1;
            panicked += u64::from(panics);
        }
    }
    println!("of {cases}, {gathered} were gathered and {panicked} of those panicked");
    assert!(gathered > cases * 3 / 4 && panicked > cases / 20 && panicked < gathered / 2);
}

#[test]
fn atomics_that_a_work_item_could_observe_are_not_gathered() {
    let schedule = Schedule::plain([4, 1]).with(Gather { groups: 2, bins: 4, copies: 1 });
    for (body, reason) in [
        ("out[i] = atomic add relaxed t[0](1u32)", "only updated"),
        ("let _ = atomic add relaxed t[0](1u32)  out[i] = atomic load relaxed t[1]()", "only updated"),
        ("let _ = atomic add relaxed t[0](1u32)  let _ = atomic max relaxed t[0](2u32)", "only updated"),
        ("let _ = atomic add relaxed t[i & 1](1u32)  let _ = atomic or relaxed t[0](2u32)", "only updated"),
        ("let _ = atomic swap relaxed t[0](1u32)", "only updated"),
        ("let _ = atomic add release t[0](1u32)", "wait for each other"),
        ("let _ = atomic add relaxed t[i](1u32)", "more than the 4 bins"),
    ] {
        let kernel =
            parse(&format!("kernel k  memory t: u32 atomic 0  memory out: u32 write 1  let i = global_id(0)  {body}"));
        let launch = Launch::new([8, 1, 1], vec![Argument::ints(Scalar::U32, 0..8); 2]);
        let refusal = check_group(&kernel, schedule, &launch, true).map(drop).unwrap_err();
        assert!(refusal.contains(reason), "{body}: {refusal}");
    }
}
