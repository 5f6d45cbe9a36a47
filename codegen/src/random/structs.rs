//! Arrays of structs, for the step that stages them.

use super::*;
use crate::schedule::steps::{StageStructs, Widen};

const ARRAYS: [&str; 3] = ["given", "updated", "made"];

/// A statement on the structs of work-item `i`, which have these sizes.
fn statement(rng: &mut Rng, sizes: [usize; 3], index: &str, depth: u8) -> String {
    let field = |rng: &mut Rng, array: usize| {
        format!("{}[(i * {}) + {}]", ARRAYS[array], sizes[array], rng.usize(..sizes[array]))
    };
    let (read, written, name) = (rng.usize(..2), rng.usize(1..3), rng.u64(..));
    let all = |array: usize| format!("{}[(i * {}) + k{name}]", ARRAYS[array], sizes[array]);
    let walk = ["", "rev"][rng.usize(..2)];
    match rng.u8(..if depth == 0 { 9 } else { 12 }) {
        0 | 1 => format!("p = (p * 3) + {}", field(rng, read)),
        2 | 3 => format!("{} = p ^ {}", field(rng, written), field(rng, read)),
        4 | 5 => format!("for k{name} in 0{index}..{} {walk} {{ p = (p * 5) + {} }}", sizes[read], all(read)),
        6 | 7 => format!("for k{name} in 0{index}..{} {walk} {{ p = p + 1\n {} = p }}", sizes[written], all(written)),
        8 => ["if (p & 7) == 0 { return }", "check (p & 127) != 7 assertion(p)", "p = p + given[i]"][rng.usize(..3)]
            .to_owned(),
        _ => format!(
            "if (p & 1) == 0 {{ {} }} else {{ {} }}",
            statement(rng, sizes, index, 0),
            statement(rng, sizes, index, 0)
        ),
    }
}

/// A kernel that reads one array, updates a second and writes a third.
pub fn case(rng: &mut Rng) -> Case {
    let sizes = [(); 3].map(|()| [2, 3, 4, 7, 9, 16, 35][rng.usize(..7)]);
    let (rank, index) = (rng.u8(1..3), ["u32", "u64", "i32"][rng.usize(..3)]);
    let body: String = (0..rng.u8(2..7)).map(|_| statement(rng, sizes, index, 1) + "\n").collect();
    let y = if rank > 1 { format!("global_id(1) as {index}") } else { format!("0{index}") };
    let kernel = simplified(&format!(
        "kernel random rank {rank}
            memory given: u32 read 0  memory updated: u32 write 1 bytes {}  memory made: u32 write 2
            input width: u64 grid_size 0  input items: u64 len 1  var p: u32
            let i = (({y}) * (width as {index})) + (global_id(0) as {index})
            if (i as u64) >= items {{ return }}
            p = i as u32
            {body}",
        4 * sizes[1],
    ));
    let grid = [rng.u64(1..20), if rank > 1 { rng.u64(1..5) } else { 1 }, 1];
    // The arrays may end before the grid does.
    let items = (grid[0] * grid[1]).saturating_sub(rng.u64(..3)) as usize;
    let mut arguments = sizes.map(|size| Argument::ints(Scalar::U32, (0..items * size).map(|_| rng.u32(..).into())));
    arguments[1].len = items as u64;
    let group = [[1, 4, 8][rng.usize(..3)], if rank > 1 { rng.usize(1..4) } else { 1 }];
    let schedule = Schedule::plain(group).with(StageStructs { inputs: rng.bool() }).with_if(rng.bool(), Widen);
    Case { kernel, schedule, launch: Launch::new(grid, arguments.into()) }
}
