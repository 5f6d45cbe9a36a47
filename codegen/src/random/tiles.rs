//! Stencils, short loops and iterations, for the steps that give one thread several work-items.

use super::*;
use crate::schedule::steps::tile::obstacle::obstacle;
use crate::schedule::steps::{Blocks, Specialise, Tile, Tiles, Widen};

/// Longer than any unchecked index can be.
const AMPLE_LEN: usize = 4096;

/// Writes race-free kernels as text. `x`, `y`, `i`, `n`, `w` and counters have the type `index`; data is `u32`.
struct Writer {
    rng: Rng,
    index: &'static str,
    /// Small integers that are in scope.
    counters: Vec<String>,
    /// The labels in scope, and whether each is a counted loop's.
    labels: Vec<(String, bool)>,
    names: usize,
}

impl Writer {
    fn pick<const N: usize>(&mut self, choices: [&'static str; N]) -> &'static str {
        choices[self.rng.usize(..N)]
    }

    fn number(&mut self, below: u32) -> String {
        format!("{}{}", self.rng.u32(..below), self.index)
    }

    fn small(&mut self) -> String {
        match self.rng.choice(self.counters.clone()) {
            Some(counter) if self.rng.u8(..4) > 0 => counter,
            _ => self.number(4),
        }
    }

    /// An index below [`AMPLE_LEN`].
    fn place(&mut self) -> String {
        let (small, index) = (self.small(), self.index);
        let signed = self.pick(["i32", "i64"]);
        let clamp = |axis| format!("(max(min(({axis} as {signed}) + ({small} as {signed}) - 1, 6), 0) as {index})");
        match self.rng.u8(..15) {
            12 => format!("(y * w) + (((x + w) - {}) % w)", self.number(2)),
            13 => format!("(saturating_sub(x as u32, {small} as u32) as {index}) + min(i + 1, w)"),
            14 => format!("min((i / w) + 1, 2) + ((x + {small}) % w)"),
            0 | 1 => "i".into(),
            2 => format!("i + {small}"),
            3 => format!("(y * n) + {small}"),
            4 => format!("({small} * w) + x"),
            5 => format!("({} * w) + {}", clamp("y"), clamp("x")),
            6 => format!("(x * 4) + {small}"),
            7 => "(x * n) + y".to_owned(),
            8 => {
                format!("((i + {small}) {}) + {}", self.pick(["/ w", "% w", "/ 4", "% 6", ">> 1", "& 3"]), self.small())
            }
            9 => format!("((x + 250 + {small}) as u8) as {index}"),
            10 => format!("(((x + 120 + {small}) as i8) as i32 + 128) as {index}"),
            _ => small,
        }
    }

    fn own(&mut self) -> String {
        let lane = if self.rng.bool() { self.number(4) } else { format!("({} & 3)", self.small()) };
        format!("out[(i * 4) + {lane}]")
    }

    fn data(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 10 } else { 16 }) {
            0 | 1 => format!("words[{}]", self.place()),
            2 => format!("(bytes[{}] as u32)", self.place()),
            3 => format!("(shorts[{}] as u32)", self.place()),
            4 => self.own(),
            5 | 6 => self.pick(["p", "q"]).into(),
            7 => format!("(({}) as u32)", self.place()),
            8 => self.pick(["(own[i] as u32)", "steady", "scratch[0]", "scratch[x & 1]"]).into(),
            9 => format!("(quads[(i * 4) + {}] as u32)", self.number(3)),
            _ => format!("({} {} {})", self.data(depth - 1), self.pick(["+", "*", "-", "^"]), self.data(depth - 1)),
        }
    }

    fn condition(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => format!("({} & 3) == 0", self.data(0)),
            1 => format!("{} < n", self.small()),
            2 => format!("{} == 2", self.small()),
            _ => format!("{} {} {}", self.pick(["x", "y"]), self.pick(["<", ">", "==", "!="]), self.number(6)),
        }
    }

    fn block(&mut self, depth: u8) -> String {
        (0..self.rng.u8(1..5)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn labelled(&mut self, counted: bool, depth: u8) -> (String, String) {
        let label = self.name("'l");
        self.labels.push((label.clone(), counted));
        let body = self.block(depth - 1);
        self.labels.pop();
        (label, body)
    }

    fn statement(&mut self, depth: u8) -> String {
        let var = self.pick(["p", "q"]);
        match self.rng.u8(..if depth == 0 { 14 } else { 25 }) {
            0..=3 => format!("{var} = ({var} * 3) + {}", self.data(2)),
            4 | 5 => format!("{} = {}", self.own(), self.data(2)),
            6 => format!("own[i] = ((own[i] as u32) + {}) as u8", self.data(1)),
            7 => format!("out[i * 4] = out[i * 4] + {}", self.data(1)),
            8 => format!("scratch[{}] = {}", self.pick(["0", "1", "y & 1"]), self.data(1)),
            9 => self.pick(["steady = steady + 1", "let _ = atomic add relaxed tally[x & 3](p)"]).into(),
            10 | 11 => {
                let (at, place) = (self.name("at"), self.place());
                let read = format!("{var} = {var} + tight[{at}]");
                let guarded = match self.rng.u8(..3) {
                    0 => format!("if {at} < limit {{ {read} }}"),
                    1 => format!("if {at} >= limit {{ return }}\n{read}"),
                    _ => format!("check {at} < limit bounds({at})\n{read}"),
                };
                format!("let {at} = ({place}) as u64\n{guarded}")
            }
            12 => format!("check ({} & 1023) != 7 assertion(p)", self.data(1)),
            13 => {
                let jump = match self.rng.choice(self.labels.clone()) {
                    Some((label, true)) if self.rng.bool() => format!("continue {label}"),
                    Some((label, _)) => format!("break {label}"),
                    None => "return".into(),
                };
                format!("if {} {{ {} {jump} }}", self.condition(), self.statement(0))
            }
            14 | 15 => format!("if {} {{ {} }} else {{ {} }}", self.condition(), self.block(depth - 1), self.block(0)),
            16 => {
                let (label, body) = self.labelled(false, depth);
                format!("scope {label} {{ {body} }}")
            }
            18 | 19 => self.iteration(),
            17 => {
                let (turns, (label, body)) = (self.name("turns"), self.labelled(false, depth));
                let start = self.pick(["0", "(x & 1) as u32", "(y & 1) as u32"]);
                let step = format!("if {turns} > 2 {{ break {label} }}\n{turns} = {turns} + 1");
                format!("var {turns}: u32\n{turns} = {start}\nloop {label} {{ {step}\n{body} }}")
            }
            _ => {
                let (start, end) = (self.pick(["0", "0", "1", "(y & 1)"]), self.pick(["n", "n", "n", "4", "(x & 7)"]));
                let walk = self.pick(["", "", "", "", "rev", "step 2"]);
                let (counter, index) = (self.name("k"), self.index);
                let [start, end] = [start, end].map(|bound| format!("({bound} + 0{index})"));
                self.counters.push(counter.clone());
                let (label, body) = self.labelled(true, depth);
                self.counters.pop();
                format!("for {label} {counter} in {start}..{end} {walk} {{ {body} }}")
            }
        }
    }

    /// A loop without stores that stops on a condition.
    fn iteration(&mut self) -> String {
        let (label, turns) = (self.name("'l"), self.name("turns"));
        let limit = self.pick(["0", "3", "9", "(n as u32)", "((x & 15) as u32)"]);
        let mut steps = vec![format!("if (p & 15) == 1 {{ q = q + 1 {} }}", self.pick(["return", "break HERE"]))];
        steps.extend((0..self.rng.u8(1..4)).map(|_| {
            match self.rng.u8(..8) {
                0 => format!("if (q & 1) == 0 {{ q = (q >> 1) + {turns} }} else {{ q = (q * 3) + 1 }}"),
                1 => "check (p & 255) != 7 assertion(q)".into(),
                2 => "let at = (p & 63) as u64  if at >= limit { break HERE }  q = q + tight[at]"
                    .replace("at", &self.name("at")),
                3 => "if (q & 7) == 0 { break HERE }  p = p + (1000 / (q & 7))".into(),
                _ => format!("p = (p * 5) + q + {turns} + (x as u32)"),
            }
        }));
        let counted = self.rng.bool();
        if !counted {
            steps.extend([format!("if {turns} >= end{turns} {{ break HERE }}"), format!("{turns} = {turns} + 1")]);
        }
        self.rng.shuffle(&mut steps);
        let (start, body) = (self.pick(["0u32", "((x & 3) as u32)"]), steps.join("\n").replace("HERE", &label));
        let head = match counted {
            true => format!("for {label} {turns} in {start}..end{turns}"),
            false => format!("var {turns}: u32\n{turns} = {start}\nloop {label}"),
        };
        format!("let end{turns} = {limit} + 0u32\n{head} {{ {body} }}")
    }

    fn kernel(&mut self, rank: u8) -> Kernel {
        let index = self.index;
        let id = |axis| if axis < rank { format!("global_id({axis}) as {index}") } else { format!("0{index}") };
        let (x, y, z, body) = (id(0), id(1), id(2), self.block(2));
        let height = if rank > 1 { "input h: u64 grid_size 1" } else { "let h = 1" };
        simplified(&format!(
            "kernel random rank {rank}
            memory words: u32 read 0  memory bytes: u8 read 1  memory shorts: i16 read 2  memory tight: u32 read 3
            memory quads: u16 read 4 bytes 8  memory out: u32 write 5  memory own: u8 own 6
            memory tally: u32 atomic 7  memory scratch: u32 private 2
            input n: {index} field 8 0  input width: u64 grid_size 0  input limit: u64 len 3  {height}
            var p: u32  var q: u32  var steady: u32
            let w = width as {index}  let x = {x}  let y = {y}  let z = {z}
            let i = (((z * (h as {index})) + y) * w) + x
            p = 1  q = 2  steady = 3  scratch[0] = 4  scratch[1] = 5
            {body}
            out[(i * 4) + 3] = out[(i * 4) + 3] + p + (q * 5) + steady"
        ))
    }
}

fn schedule(rng: &mut Rng, rank: u8) -> Schedule {
    let layout = rng.usize(..5);
    let strided = if layout > 1 && rng.u8(..5) == 0 { 2 } else { 1 };
    let adjacent = ((1 << rng.u32(..3)) / strided).max(1);
    let tile = Tile { adjacent, strided, rows: if rank > 1 { rng.u32(1..4) } else { 1 } };
    let schedule = Schedule::plain([4, 2]).with_if(layout == 1, Blocks(tile)).with_if(layout > 1, Tiles(tile));
    schedule.unrolled(1 << rng.u32(..3)).with_if(rng.u8(..5) > 0, Widen).with_if(rng.u8(..4) == 0, Specialise)
}

/// A kernel, and the type of its indices.
pub fn kernel(rng: &mut Rng) -> (Kernel, Scalar) {
    let rank = [1, 2, 2, 2, 3][rng.usize(..5)];
    let (index, scalar) = index_type(rng);
    (Writer { rng: rng.fork(), index, counters: vec![], labels: vec![], names: 0 }.kernel(rank), scalar)
}

/// A launch whose grid is about as wide as the `span` of a tile.
pub fn launch(rng: &mut Rng, rank: u8, span: u32, index: Scalar) -> Launch {
    let span = u64::from(span);
    let width = if rng.bool() { span.max(8) * rng.u64(1..3) } else { rng.u64(1..span + 9) };
    let grid =
        [width, if rank > 1 { rng.u64(1..if span < 16 { 11 } else { 5 }) } else { 1 }, if rank > 2 { 2 } else { 1 }];
    let items = grid.iter().product::<u64>() as usize;
    let tight = if rng.bool() { AMPLE_LEN } else { rng.usize(..items + 8) };
    let (u32, u16, u8) = (Scalar::U32, Scalar::U16, Scalar::U8);
    let arrays = [
        (u32, AMPLE_LEN),
        (u8, AMPLE_LEN),
        (u16, AMPLE_LEN),
        (u32, tight),
        (u16, items * 4),
        (u32, items * 4),
        (u8, items),
    ];
    let mut arguments = slices(rng, arrays.into_iter().chain([(u32, 4)]));
    arguments.push(Argument::ints(index, [[0, 1, 4, 4, 5, 8][rng.usize(..6)]]));
    whole_or_part(rng, grid, arguments)
}

/// A kernel under tiles or blocks, unless its atomics forbid those.
pub fn case(rng: &mut Rng) -> Case {
    let (kernel, index) = kernel(rng);
    let mut schedule = schedule(rng, kernel.rank);
    if let Some(obstacle) = obstacle(&kernel) {
        assert!(obstacle.contains("atomics"), "{obstacle}");
        schedule.steps = schedule.steps.filtered(|step| !step.binds());
    }
    let launch = launch(rng, kernel.rank, schedule.steps.tile().map_or(1, Tile::span), index);
    Case { kernel, schedule, launch }
}
