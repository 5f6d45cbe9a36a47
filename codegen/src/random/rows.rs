//! Long loops, for the steps that share one among a group.

use super::*;
use crate::schedule::steps::{Cooperate, Deal, Share, Unroll, Widen};

/// The number of an argument.
pub const LENGTH: usize = 8;

/// More than any loop has iterations, with the offsets of its accesses.
const ROOM: usize = 160;

/// Writes race-free kernels as text. Each work-item `i` has `room` elements of each output, as a row or as a column.
struct Writer {
    rng: Rng,
    index: &'static str,
    /// The counter of the innermost long loop, and its label.
    counter: String,
    names: usize,
    /// Loops with these bounds can keep rows.
    usual_range: String,
}

impl Writer {
    fn pick<const N: usize>(&mut self, choices: [&str; N]) -> String {
        choices[self.rng.usize(..N)].replace('J', &self.counter)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn own(&mut self) -> String {
        match self.rng.u8(..12) {
            0..=5 => self.pick(["a[row + J]", "b[row + J]"]),
            6 => self.pick(["a[(row + J) + 1]", "b[(row + J) + 2]", "a[(row + J) + 70]", "b[(row + J) + n]"]),
            7 | 8 => self.pick(["c[(J * items) + i]", "c[((J + 1) * items) + i]"]),
            9 => self.pick(["a[row + (J * 2)]", "a[(row + (J * 2)) + 1]", "b[row + (J * step)]", "a[(row + 80) - J]"]),
            10 => self.pick(["a[row]", "b[row + (J & 3)]", "a[row + (J / 2)]"]),
            _ => self.pick(["scratch[J & 1]", "b[(row + J) + 1]"]),
        }
    }

    /// A number that does not depend on a carried variable.
    fn term(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 10 } else { 14 }) {
            0..=3 => self.pick(["words[row + J]"]),
            4 => self.pick(["words[J]", "(bytes[row + J] as u32)", "words[(J * items) + i]"]),
            5 | 6 => self.own(),
            7 => self.pick(["(J as u32)", "steady", "first", "(i as u32)"]),
            8 | 9 => self.pick(["((exp((words[row + J] & 7) as f32)) as u32)"]),
            _ => format!("({} {} {})", self.term(depth - 1), self.pick(["+", "*", "-", "^"]), self.term(depth - 1)),
        }
    }

    fn condition(&mut self, carried: bool) -> String {
        match self.rng.u8(..4) {
            0 if carried => self.pick(["(p & 1) == 0", "q < 3000000000"]),
            1 => self.pick(["J < 5", "(i & 1) == 0", "(J & 3) == 1"]),
            _ => format!("({} & 3) != 0", self.term(0)),
        }
    }

    /// A fold that can be regrouped, a store or a check.
    fn unordered(&mut self, depth: u8) -> String {
        let (term, name) = (self.term(1), self.name("t"));
        match self.rng.u8(..if depth == 0 { 12 } else { 16 }) {
            0 | 1 => format!("p = p {} {term}", self.pick(["+", "+", "-"])),
            2 => format!("q = max(q, {term})"),
            3 => format!("sum = sum + (({term} & 255) as f32)"),
            4 => format!("top = min(top, ({term} as f32))"),
            5 => {
                let (beats, counter) = (self.pick(["<", "<=", ">", ">="]), &self.counter);
                format!("let {name} = {term} & 7\nif {name} {beats} best {{ best = {name}\n at = {counter} as u32 }}")
            }
            6..=8 => format!("{} = {term}", self.own()),
            9 | 10 => {
                let place = self.pick(["J", "(words[row + J] & 63)", "(a[row + J] & 63)"]);
                let user = self.pick(["p = p +", "b[row + J] ="]);
                format!("let {name} = {place} as u64\ncheck {name} < limit bounds({name})\n{user} tight[{name}]")
            }
            11 => format!("check ({term} & 4095) != 7 assertion(steady)"),
            12 | 13 => {
                format!("if {} {{ {} }} else {{ {} }}", self.condition(false), self.unordered(0), self.unordered(0))
            }
            14 => format!("if {} {{ continue '{} }}", self.condition(false), self.counter),
            _ => {
                let (inner, counter) = (self.name("m"), self.counter.clone());
                let sum =
                    format!("for {inner} in 0{}..step {{ {name} = {name} + words[{counter} + {inner}] }}", self.index);
                format!("var {name}: u32\n{name} = steady\n{sum}\np = p + {name}")
            }
        }
    }

    fn ordered(&mut self, depth: u8) -> String {
        let term = self.term(1);
        match self.rng.u8(..if depth == 0 { 14 } else { 17 }) {
            0..=2 => format!("p = (p * 3) + {term}"),
            3 | 4 => format!("{} = {}", self.own(), self.pick(["p", "p ^ words[row + J]", "q"])),
            5 => {
                self.pick(["a[(row + J) + 1] = (a[row + J] * 5) + words[row + J]", "b[row + J] = b[(row + J) + 1] + p"])
            }
            6 => self.pick(["c[((J + 1) * items) + i] = c[(J * items) + i] + 1", "q = words[p & 63]"]),
            7 => self.pick(["let _ = atomic add relaxed tally[J & 3](p)", "q = (J as u32)", "steady = steady + 1"]),
            8 if self.rng.u8(..3) == 0 => self.pick(["check (p & 4095) != 7 assertion(p)", "if p == 9 { break 'J }"]),
            9 => self.reload(),
            10 => format!("sum = sum + (({term} & 255) as f32)\ncheck sum < 7000.0 assertion(p)"),
            14.. => format!("if {} {{ {} }} else {{ {} }}", self.condition(true), self.ordered(0), self.ordered(0)),
            _ => self.unordered(depth),
        }
    }

    /// Loads the element at a noted position. The last two do not always note the position of the one that they compare.
    fn reload(&mut self) -> String {
        let (wins, held) = (self.pick(["words[row + J] > words[row + lead]"]), self.name("w"));
        let loses = self.pick([&format!("let {held} = words[(lead * items) + i]\nif {held} < words[(J * items) + i]")]);
        self.pick([
            &format!("if {wins} {{ lead = J }}"),
            &format!("{loses} {{ passing = lead }} else {{ passing = J }}\nlead = passing"),
            &format!("if {wins} {{ lead = J + 1 }}"),
            &format!("if {wins} {{ passing = J }}\nlead = passing"),
        ])
    }

    fn range(&mut self) -> String {
        let (start, index) = (self.pick(["0", "0", "0", "1", "(i & 3)"]), self.index);
        let end = self
            .pick(["n", "n", "n", "33", "(n + 1)", "(i & 31)", "((words[i] & 63) as INDEX)"])
            .replace("INDEX", index);
        let walk = self.pick(["", "", "", "", "", "rev", "step 2"]);
        format!(
            "({start} + 0{index})..{}({end} + 0{index}) {walk}",
            if walk.is_empty() && self.rng.u8(..8) == 0 { "=" } else { "" }
        )
    }

    fn long_loop(&mut self) -> String {
        let range = if self.rng.u8(..3) == 0 { self.range() } else { self.usual_range.clone() };
        let counter = self.name("j");
        let (outer, is_ordered) = (std::mem::replace(&mut self.counter, counter.clone()), self.rng.bool());
        let first = (self.rng.u8(..8) == 0).then(|| self.reload());
        let statements = (0..self.rng.u8(1..4)).map(|_| if is_ordered { self.ordered(1) } else { self.unordered(1) });
        let body = first.into_iter().chain(statements).collect::<Vec<_>>().join("\n");
        self.counter = outer;
        format!("for '{counter} {counter} in {range} {{ {body} }}")
    }

    /// A row that one loop stores and a later one overwrites, with something between them that may or may not see it.
    fn overwritten_row(&mut self) -> String {
        let (range, [j, k, term]) = (self.usual_range.clone(), ["j", "k", "t"].map(|prefix| self.name(prefix)));
        let between = self.pick(["", "", "q = a[row + 2]", "if (i & 3) == 1 { return }"]);
        let label = self.name("'l");
        let exit = self.pick(["", "", &format!("if (words[row + {k}] & 7) == 0 {{ break {label} }}")]);
        let again = self.pick([&format!("a[row + {k}] ^ p"), "p"]);
        format!(
            "for {j} in {range} {{ let {term} = words[row + {j}] + 1\n a[row + {j}] = {term}\n p = (p * 3) + {term} }}
            {between}
            for {label} {k} in {range} {{ {exit}\n a[row + {k}] = {again} }}"
        )
    }

    fn block(&mut self, depth: u8, exit: &str) -> String {
        (0..self.rng.u8(1..4)).map(|_| self.statement(depth, exit) + "\n").collect()
    }

    fn statement(&mut self, depth: u8, exit: &str) -> String {
        let (label, counter) = (self.name("'l"), self.name("k"));
        match self.rng.u8(..if depth == 0 { 12 } else { 16 }) {
            0..=7 => self.long_loop(),
            8 => self.overwritten_row(),
            9 => self.pick(["steady = steady + p", "a[row + 3] = q", "p = p + b[row + 1]", "steady = a[row + 2]"]),
            10 => format!("if {} {{ {exit} }}", self.pick(["(i & 3) == 1", "(p & 3) == 0"])),
            11 => self.pick(["check (p & 63) != 7 assertion(p)", "a[row] = a[row + 1]"]),
            12 | 13 => {
                let condition = self.pick(["(i & 1) == 0", "(p & 1) == 0", "n > 9"]);
                format!("if {condition} {{ {} }} else {{ {} }}", self.block(0, exit), self.statement(0, exit))
            }
            14 => {
                let (end, exit) =
                    (self.pick(["2u32", "(first & 3)"]), format!("{} {label}", self.pick(["break", "continue"])));
                format!(
                    "for {label} {counter} in 0u32..{end} {{ steady = steady + {counter}\n{} }}",
                    self.block(0, &exit)
                )
            }
            _ => format!("scope {label} {{ {} }}", self.block(0, &format!("break {label}"))),
        }
    }

    fn kernel(&mut self, rank: u8) -> Kernel {
        self.usual_range = if self.rng.bool() { self.range() } else { format!("0{}..n", self.index) };
        let (index, body, math) = (self.index, self.block(1, "return"), self.pick(["", "fast_math"]));
        let y = if rank > 1 { format!("global_id(1) as {index}") } else { format!("0{index}") };
        simplified(&format!(
            "kernel random rank {rank} {math}
            memory words: u32 read 0  memory bytes: u8 read 1  memory tight: u32 read 2
            memory a: u32 write 3  memory b: u32 write 4  memory c: u32 write 5  memory results: u32 write 6
            memory tally: u32 atomic 7  memory scratch: u32 private 2
            input length: {index} field {LENGTH} 0  input stride: {index} field 9 0  input count: {index} field 10 0
            input width: u64 grid_size 0  input limit: u64 len 2
            var p: u32  var q: u32  var steady: u32  var best: u32  var at: u32  var sum: f32  var top: f32
            var lead: {index}  var passing: {index}  lead = 3  passing = 2
            let n = length  let step = stride  let items = count
            let i = (({y}) * (width as {index})) + (global_id(0) as {index})
            let row = i * {ROOM}  let first = words[i]
            p = 1  q = 2  steady = first  best = 4  at = 99  sum = 0.5  top = 1e9  scratch[0] = 4  scratch[1] = 5
            {body}
            results[i * 4] = p + (q * 5) + steady  results[(i * 4) + 1] = (best * 256) + at + ((lead as u32) * 4096)
            results[(i * 4) + 2] = sum as u32  results[(i * 4) + 3] = top as u32"
        ))
    }
}

fn schedule(rng: &mut Rng) -> Schedule {
    let threads = [4, 8, 16, 16, 64][rng.usize(..5)];
    let items = 1 << rng.u32(..=u32::ilog2(threads).min(3));
    let lanes = ((threads / items) << rng.u32(..3)).min(threads);
    let deal = [Deal::Rows(lanes), Deal::Rows(lanes), Deal::Rows(lanes), Deal::Columns, Deal::Packed][rng.usize(..5)];
    let parts = if rng.u8(..4) == 0 { rng.u32(2..7) } else { 1 };
    let (regroup, keep) = (parts > 1 || rng.u8(..4) > 0, parts == 1 && rng.u8(..4) > 0);
    let step = Cooperate {
        items,
        deal,
        depth: rng.u32(1..4),
        regroup,
        keep,
        prefetch: rng.bool(),
        parts,
        alone: [0, 0, 0, 9][rng.usize(..4)],
    };
    let schedule = Schedule { group: [threads as usize, 1], ..Schedule::AS_WRITTEN }.with(step);
    if step.alone > 0 { schedule.with(Unroll(4)).with(Share).with(Widen) } else { schedule }
}

fn launch(rng: &mut Rng, rank: u8, index: Scalar) -> Launch {
    let grid = [[1, 2, 3, 5, 8, 9][rng.usize(..6)], if rank > 1 { rng.u64(1..3) } else { 1 }, 1];
    let items = grid.iter().product::<u64>() as usize;
    let (all, tight) = (ROOM * (items + 1), if rng.u8(..3) == 0 { rng.usize(..64) } else { ROOM });
    let arrays = [all, all, tight, all, all, all, 4 * items, 4].into_iter().enumerate();
    let mut arguments = slices(rng, arrays.map(|(at, len)| (if at == 1 { Scalar::U8 } else { Scalar::U32 }, len)));
    let length = [0, 1, 7, 8, 9, 13, 15, 16, 17, 31, 32, 33, 47, 63, 64, 65][rng.usize(..16)];
    arguments.extend([length, rng.i128(0..3), items as i128].map(|number| Argument::ints(index, [number])));
    whole_or_part(rng, grid, arguments)
}

/// A kernel whose loops a group shares. Most are as long as the argument [`LENGTH`].
pub fn case(rng: &mut Rng) -> Case {
    let ((index, scalar), rank) = (index_type(rng), rng.u8(1..3));
    let (counter, usual_range) = ("i".to_owned(), String::new());
    let kernel = Writer { rng: rng.fork(), index, counter, names: 0, usual_range }.kernel(rank);
    Case { kernel, launch: launch(rng, rank, scalar), schedule: schedule(rng) }
}
