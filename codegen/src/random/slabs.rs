//! Loops whose loads neighbouring work-items share, for the steps that stage them.

use super::*;
use crate::schedule::steps::{Shape, Stage, StageFlat, StageNest, Widen};

/// Longer than any unchecked index can be.
const AMPLE: usize = 2048;

/// Writes race-free kernels as text. Ids, sizes and counters have the type `index`; data is `u32`.
struct Writer {
    rng: Rng,
    index: &'static str,
    /// The counters in scope. The staged loop's is there twice, to be picked more often.
    counters: Vec<String>,
    /// Whether the loop that is being written may only compute.
    pure: bool,
    names: usize,
}

impl Writer {
    fn pick<const N: usize>(&mut self, choices: [&'static str; N]) -> &'static str {
        choices[self.rng.usize(..N)]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn counter(&mut self) -> String {
        self.rng.choice(self.counters.clone()).unwrap_or_else(|| format!("1{}", self.index))
    }

    /// An index below [`AMPLE`].
    fn place(&mut self) -> String {
        let (k, other, id, index) = (self.counter(), self.counter(), self.pick(["x", "x", "y", "y", "z"]), self.index);
        match self.rng.u8(..13) {
            0 | 1 => format!("({id} * n) + {k}"),
            2 | 3 => format!("({k} * w) + {id}"),
            4 => format!("({k} * 4) + {other}"),
            5 => format!("(({id} * 4) + {k}) * 3"),
            6 => format!("(({id} / d) * n) + {k}"),
            7 => format!("((({id} % d) * n) + {k}) + ({id} / 4)"),
            8 => format!("((table[{id} + {k}] & 63) as {index}) + {other}"),
            9 => format!("min(x + {k}, w) + (y * w)"),
            10 => format!("({other} * n) + {k}"),
            11 => id.to_owned(),
            _ => k,
        }
    }

    fn data(&mut self) -> String {
        let place = self.place();
        match self.rng.u8(..9) {
            0 => format!("(bytes[{place}] as u32)"),
            1 => format!("(longs[{place}] as u32)"),
            2 => {
                let [second, third] = [self.rng.u8(..3), self.rng.u8(..5)];
                format!("((words[{place}] * 3) + (words[({place}) + {second}] ^ words[({place}) + {third}]))")
            }
            3 => format!("(({place}) as u32)"),
            _ => format!("words[{place}]"),
        }
    }

    fn update(&mut self) -> String {
        let var = self.pick(["p", "p", "q"]);
        format!("{var} = ({var} * 3) + ({} * {})", self.data(), self.data())
    }

    fn statement(&mut self, depth: u8) -> String {
        let (var, at, place, index) = (self.pick(["p", "q"]), self.name("at"), self.place(), self.index);
        let tight =
            |guard: &str| format!("let {at} = ({place}) as u64\n{}", guard.replace("AT", &at).replace("VAR", var));
        match self.rng.u8(..if self.pure { 12 } else { 20 }) {
            0 => tight("if AT < limit { VAR = VAR + tight[AT] } else { q = q + 1 }"),
            1 => format!("if {} > {} {{ {} }}", self.pick(["x", "y", "(p & 3)"]), self.rng.u8(..3), self.update()),
            2 => format!("if x != 1 {{ if y > 0 {{ p = p + words[({place}) / y] }} q = q ^ p }}"),
            3 | 4 if depth > 0 => {
                let (counter, start) = (self.name("t"), self.rng.u8(..2));
                self.counters.push(counter.clone());
                let body = self.statement(depth - 1);
                self.counters.pop();
                format!("for {counter} in {start}{index}..{}{index} {{ {body} }}", start + self.rng.u8(1..5))
            }
            12 | 18 | 19 => tight("check AT < limit bounds(AT)\nVAR = VAR + tight[AT]"),
            13 => format!("out[(i * 4) + {}] = p + {}", self.rng.u8(..4), self.data()),
            14 => format!("{var} = {var} + out[(i * 4) + {}]", self.rng.u8(..4)),
            15 => format!("scratch[{} & 1] = scratch[0] + p", self.counter()),
            16 => "let _ = atomic add relaxed tally[x & 3](p)".to_owned(),
            17 if self.rng.bool() => "check (p & 511) != 7 assertion(q)".to_owned(),
            _ => self.update(),
        }
    }

    fn block(&mut self, most: u8) -> String {
        (0..self.rng.u8(..=most)).map(|_| self.statement(2) + "\n").collect()
    }

    fn counted(&mut self, [start, end]: [&str; 2], body: impl FnOnce(&mut Self) -> String) -> String {
        let (counter, index, outer) = (self.name("k"), self.index, self.counters.len());
        self.counters.extend([counter.clone(), counter.clone()]);
        let body = body(self);
        self.counters.truncate(outer);
        let (dots, walk) = [("..=", ""), ("..", "rev"), ("..", "step 2"), ("..", "")][self.rng.usize(..12).min(3)];
        format!("for {counter} in ({start} + 0{index}){dots}({end} + 0{index}) {walk} {{ {body} }}\n")
    }

    /// Puts code under a condition that few, most or all work-items meet.
    fn guarded(&mut self, inside: impl FnOnce(&mut Self) -> String) -> String {
        let guard = self.pick(["x <= y", "x < 19", "x < 99", "(x + y) > 2", "(p & 7) != 0", "x > 99"]);
        let (outer, held, index) = (self.counters.len(), self.name("held"), self.index);
        let value = self.pick(["(table[x] & 7)", "(p & 7)", "(scratch[0] & 3)", "(table[y] % ((y as u32) + 1))"]);
        let before = format!("let {held} = ({value} & 7) as {index}\n{}", self.block(1));
        self.counters.extend(self.rng.bool().then_some(held));
        let (inside, after) = (inside(self), self.block(1));
        self.counters.truncate(outer);
        let mut arms = [format!("{before}{inside}{after}"), self.block(1)];
        self.rng.shuffle(&mut arms);
        format!("if {guard} {{ {} }} else {{ {} }}\n", arms[0], arms[1])
    }

    fn shared_loop(&mut self) -> String {
        let end = if self.pure { "n" } else { self.pick(["n", "n", "n", "9", "(n + (x & 3))", "(n + (y & 1))"]) };
        let bounds = [self.pick(["0", "0", "0", "1", "4"]), end];
        self.counted(bounds, |writer| format!("{}\n{}", writer.update(), writer.block(2)))
    }

    fn nest(&mut self) -> String {
        let bounds = [self.pick(["0", "0", "x", "(x & 3)", "2"]), self.pick(["m", "m", "(m + y)", "x"])];
        self.counted(bounds, |writer| {
            writer.pure = true;
            let (first, inner) = (writer.data(), writer.shared_loop());
            writer.pure = false;
            format!("p = {first}\nq = 5\n{inner}\nsteady = (steady * 7) + p\n{}", writer.block(2))
        })
    }

    /// A `flat` kernel has one axis, which it splits into rows of that length.
    fn kernel(&mut self, rank: u8, nested: bool, flat: Option<&str>) -> Kernel {
        let index = self.index;
        let id = |axis| if axis < rank { format!("global_id({axis}) as {index}") } else { format!("0{index}") };
        let (x, y, z, before) = (id(0), id(1), id(2), self.block(1));
        let [x, y, w] = match flat {
            Some(length) => [format!("({x}) % {length}"), format!("({x}) / {length}"), format!("{length} + 0{index}")],
            None => [x, y, format!("width as {index}")],
        };
        let body = match self.rng.u8(..11) {
            8.. if nested => self.guarded(Self::nest),
            _ if nested => self.nest(),
            8 | 9 => self.guarded(Self::shared_loop),
            10 => self.guarded(|writer| writer.guarded(Self::shared_loop)),
            0 => format!("if n > 1 {{ {} {} }}", self.shared_loop(), self.block(1)),
            1 => self.counted(["0", "(m & 3)"], |writer| writer.shared_loop() + &writer.block(1)),
            2 => self.shared_loop() + &self.block(1) + &self.shared_loop(),
            _ => self.shared_loop(),
        };
        let (after, exit) = (self.block(1), self.pick(["", "", "if (p & 3) == 0 { return }"]));
        let height = if rank > 1 { "input h: u64 grid_size 1" } else { "let h = 1" };
        simplified(&format!(
            "kernel random rank {rank}
            memory words: u32 read 0  memory bytes: u8 read 1  memory longs: u64 read 2  memory table: u32 read 3
            memory tight: u32 read 4  memory out: u32 write 5  memory tally: u32 atomic 6  memory scratch: u32 private 2
            input n: {index} field 7 0  input m: {index} field 8 0  input d: {index} field 9 0
            input width: u64 grid_size 0  input limit: u64 len 4  {height}
            var p: u32  var q: u32  var steady: u32
            let w = {w}  let x = {x}  let y = {y}  let z = {z}
            let i = (((z * (h as {index})) + y) * w) + x
            p = 1  q = 2  steady = 3  scratch[0] = 4  scratch[1] = 5
            {before}\n{body}\n{exit}\n{after}
            out[(i * 4) + 3] = out[(i * 4) + 3] + p + (q * 5) + steady + scratch[1]"
        ))
    }
}

fn shape(rng: &mut Rng, rank: u8, nested: bool) -> Shape {
    let sides = if nested { 2 } else { usize::from(rank) };
    let mut shape = Shape { lanes: [1; 3], tile: [1; 3], slab: [1, 2, 3, 4, 4, 8][rng.usize(..6)], unroll: 2 };
    for side in 0..sides {
        shape.lanes[side] = [2, 2, 4, 3, 1][rng.usize(..5 - side.min(2) / 2 * 3)];
        shape.tile[side] = [1, 1, 2, 3, 4, 8][rng.usize(..[6, 5, 3][side])];
    }
    if nested {
        shape.tile[0] = shape.tile[0].min(shape.lanes[1] as u8);
    }
    shape
}

/// Stages a loop in blocks of this shape.
pub fn schedule(shape: Shape, nested: bool) -> Schedule {
    Schedule::plain([shape.threads(), 1]).with_if(nested, StageNest(shape)).with_if(!nested, Stage(shape)).with(Widen)
}

/// A size of 0 or 1, a prime, or one at or beside a multiple of `unit`.
fn size(rng: &mut Rng, unit: u64) -> u64 {
    match rng.u8(..8) {
        0 => [0, 1, 5, 7][rng.usize(..4)],
        _ => unit * rng.u64(1..3) + [1, 1, 0, 2][rng.usize(..4)] - 1,
    }
}

fn launch(rng: &mut Rng, rank: u8, shape: Shape, nested: bool, index: Scalar) -> Launch {
    let block = shape.block().map(u64::from);
    let side = |axis: usize| match axis {
        _ if axis >= rank.into() => 1,
        1.. if nested => 2,
        _ => size(rng, block[axis]).clamp(1, [36, 17, 5][axis]),
    };
    let grid: [u64; 3] = std::array::from_fn(side);
    let items = grid.iter().product::<u64>() as usize;
    let tight = if rng.bool() { AMPLE } else { rng.usize(..40) };
    let (u32, u8, u64) = (Scalar::U32, Scalar::U8, Scalar::U64);
    let arrays = [(u32, AMPLE), (u8, AMPLE), (u64, AMPLE), (u32, AMPLE), (u32, tight), (u32, items * 4), (u32, 4)];
    let mut arguments = slices(rng, arrays);
    let numbers = [size(rng, shape.slab.into()), size(rng, block[1]).min(18), [1, 3, 4, 8, 16][rng.usize(..5)]];
    arguments.extend(numbers.map(|number| Argument::ints(index, [number.into()])));
    whole_or_part(rng, grid, arguments)
}

/// A loop whose loads are shared along an axis of the grid, or if it is `nested`, along the loop around it.
pub fn case(rng: &mut Rng, nested: bool) -> Case {
    let rank = if nested { [1, 1, 2][rng.usize(..3)] } else { [1, 2, 2, 2, 3][rng.usize(..5)] };
    let (index, scalar) = index_type(rng);
    let kernel = Writer { rng: rng.fork(), index, counters: vec![], pure: false, names: 0 }.kernel(rank, nested, None);
    let shape = shape(rng, rank, nested);
    Case { kernel, schedule: schedule(shape, nested), launch: launch(rng, rank, shape, nested, scalar) }
}

/// The same for a grid of one axis, which the kernel splits into rows.
pub fn flat_case(rng: &mut Rng) -> Case {
    let (index, scalar) = index_type(rng);
    let (lanes, tile) = ([rng.u16(2..4), 2, 1], [[1, 2, 4][rng.usize(..3)], rng.u8(1..3), 1]);
    let shape = Shape { lanes, tile, slab: rng.u16(1..5), unroll: 2 };
    let [width, height, _] = shape.block().map(u64::from);
    let (columns, constant) = (width * rng.u64(1..3) + rng.u64(..2), rng.bool());
    let length = if constant { format!("{columns}{index}") } else { "d".to_owned() };
    let mut writer = Writer { rng: rng.fork(), index, counters: vec![], pure: false, names: 0 };
    let (kernel, mut launch) = (writer.kernel(1, false, Some(&length)), launch(rng, 1, shape, false, scalar));
    let work_items = columns * (2 * height + rng.u64(..2)) + rng.u64(..2) * rng.u64(..columns);
    (launch.grid, launch.part) = ([work_items, 1, 1], None);
    launch.arguments[4] = Argument::ints(Scalar::U32, 0..[AMPLE as i128, 9][rng.usize(..2)]);
    launch.arguments[5] = Argument::ints(Scalar::U32, 0..i128::from(4 * work_items));
    launch.arguments[9] = Argument::ints(scalar, [columns.into()]);
    Case { kernel, schedule: Schedule::plain([shape.threads(), 1]).with(StageFlat(shape)).with(Widen), launch }
}
