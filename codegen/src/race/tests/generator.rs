//! Random kernels, as text, whose work-items keep to cells of their own or nearly do.

use std::fmt::Write;

use fastrand::Rng;

/// How many elements the arguments `data`, `y` and `z` have.
pub const LENGTH: u64 = 2048;
const LOCAL_LENGTH: u64 = 128;
const NARROW_TYPES: [&str; 6] = ["u8", "i8", "u16", "i32", "u32", "i64"];

struct Generator<'a> {
    rng: &'a mut Rng,
    text: String,
    grouped: bool,
    /// The numbers in scope that may differ between work-items, and those that do not. All are `u64`.
    varying: Vec<String>,
    uniform: Vec<String>,
    /// The counters in scope.
    counters: Vec<String>,
    /// The enclosing labels that may be left from anywhere, and whether each is a loop.
    labels: Vec<(String, bool)>,
    /// Whether the whole group gets here together.
    together: bool,
    /// Most indices of one kernel are `cell * stride + offset`.
    cell: String,
    stride: String,
    fresh: usize,
}

/// A kernel whose arguments are `data`, `y`, `z`, and the numbers `n`, `w` and `c`.
pub fn kernel(rng: &mut Rng, rank: u8, group: Option<[u64; 2]>) -> String {
    let group_clause = group.map(|[x, y]| format!("group {x} {y} 1")).unwrap_or_default();
    let mut text = format!(
        "kernel k rank {rank} {group_clause}
memory data: u32 read 0 memory y: u32 write 1 memory z: u32 write 2 mixed memory table: u8 constant (3, 0, 2, 1)
input n: u64 field 3 0 input w: u64 field 4 0 input c: u64 field 5 0 var p: u64 var q: u64
let i = global_id(0) p = 0u64 q = n\n"
    );
    let mut flat = "i".to_owned();
    let mut varying = ["i", "i", "flat", "p", "q"].map(str::to_owned).to_vec();
    for (axis, name) in (1..rank).zip(["j", "k"]) {
        let size = if axis == 1 { "width" } else { "(width * height)" };
        let input = ["width", "height"][usize::from(axis - 1)];
        _ = writeln!(text, "input {input}: u64 grid_size {} let {name} = global_id({axis})", axis - 1);
        flat = format!("({flat} + ({name} * {size}))");
        varying.push(name.to_owned());
    }
    _ = writeln!(text, "let flat = {flat}");
    let mut uniform = ["n", "w", "c"].map(str::to_owned).to_vec();
    if let Some([x, _]) = group {
        let local = if rank > 1 { format!("local_id(0) + (local_id(1) * {x}u64)") } else { "local_id(0)".to_owned() };
        _ = writeln!(text, "memory s: u32 local {LOCAL_LENGTH} clear s let l = {local}");
        varying.push("l".to_owned());
        uniform.push("group_id(0)".to_owned());
    }
    let (counters, labels, cell, stride) = Default::default();
    let grouped = group.is_some();
    let mut generator =
        Generator { rng, text, grouped, varying, uniform, counters, labels, together: true, cell, stride, fresh: 0 };
    generator.cell = generator.new_cell(rank);
    generator.stride = generator.pick(&["1u64", "2u64", "3u64", "4u64", "8u64", "w", "w", "(w + 1u64)"]).to_owned();
    generator.statements(3);
    generator.access(true);
    generator.text
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.fresh += 1;
        format!("{stem}{}", self.fresh)
    }

    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{line}");
    }

    fn small(&mut self) -> String {
        format!("{}u64", self.rng.u8(..5))
    }

    /// A number that is the same in a whole group.
    fn uniform(&mut self) -> String {
        if self.rng.bool() { self.small() } else { self.pick(&self.uniform.clone()) }
    }

    /// A number that often differs between all work-items.
    fn new_cell(&mut self, rank: u8) -> String {
        let (small, narrow) = (self.small(), self.pick(&NARROW_TYPES));
        match self.rng.u8(..20) {
            0 => format!("(flat ^ {small})"),
            1 => "(200u64 - flat)".to_owned(),
            2 => format!("((flat + {}) % (n * 8u64))", self.uniform()),
            3 => "(((flat / w) * n) + (flat % w))".to_owned(),
            4 => "(((flat % w) * n) + (flat / w))".to_owned(),
            5 => format!("((((flat as {narrow}) * {}{narrow}) as u8) as u64)", self.rng.u8(1..70)),
            6 => format!("(((flat >> 1u64) << 2u64) | (flat & {small}))"),
            7 => "((flat * 2u64) + ((flat + c) % 2u64))".to_owned(),
            8 => "min(flat, n * 4u64)".to_owned(),
            9 | 10 if rank == 2 => "((j * w) + i)".to_owned(),
            11 if rank == 2 => "((i * n) + j)".to_owned(),
            9..12 if rank == 3 => "((((k * n) + j) * w) + i)".to_owned(),
            12 => self.number(2),
            _ => "flat".to_owned(),
        }
    }

    fn number(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u8(..6) {
                0 | 1 => self.uniform(),
                2 | 3 if !self.counters.is_empty() => self.pick(&self.counters.clone()),
                _ => self.pick(&self.varying.clone()),
            };
        }
        let [a, b] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.number(depth));
        let (small, narrow) = (self.small(), self.pick(&NARROW_TYPES));
        match self.rng.u8(..20) {
            0..4 => format!("({a} + {b})"),
            4 => format!("({a} - {b})"),
            5 | 6 => format!("({a} * {})", self.uniform()),
            7 => format!("({a} * {b})"),
            8 => format!("({a} {} w)", self.pick(&["/", "%"])),
            9 => format!("({a} {} max({b}, 1u64))", self.pick(&["/", "%"])),
            10 => format!("({a} {} {small})", self.pick(&["&", "|", "^", "<<", ">>"])),
            11 => format!("({a} {} {b})", self.pick(&["&", "|", "^", "<<"])),
            12 => format!("{}({a}, {b})", self.pick(&["min", "max", "saturating_sub"])),
            13 => format!("select({}, {a}, {b})", self.condition(depth - 1)),
            14 => format!("((({a} as {narrow}) {} 100{narrow}) as u64)", self.pick(&["+", "*", "-", "^"])),
            15 => {
                let (op, divisor) = (self.pick(&["/", "%", ">>"]), self.pick(&["2i32", "3i32", "-2i32", "(w as i32)"]));
                format!("((((({a} as i32) - 5i32) {op} {divisor}) + 6i32) as u64)")
            }
            16 => format!("(data[{a} % {LENGTH}u64] as u64)"),
            17 => format!("(table[{a} % 4u64] as u64)"),
            18 => format!("((reverse_bits({a} as u8) >> 4u8) as u64)"),
            _ => format!("(abs(({a} as i32) - ({b} as i32)) as u64)"),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (a, comparison) = (self.number(depth), self.pick(&["<", "<", "<=", "==", "!=", ">="]));
        match self.rng.u8(..10) {
            0 => format!("(({a} % 2u64) == (c % 2u64))"),
            1 if depth > 0 => format!("({} {} {})", self.condition(0), self.pick(&["&", "|", "^"]), self.condition(0)),
            2 => format!("(({a} as f32) {comparison} 2.5f32)"),
            3 => format!("fits_{}({a} as u8, {} as u8)", self.pick(&["add", "sub", "mul"]), self.number(0)),
            4 | 5 => format!("({a} {comparison} {})", self.number(0)),
            _ => format!("({a} {comparison} {})", self.uniform()),
        }
    }

    fn index(&mut self, local: bool) -> String {
        let stride = self.stride.clone();
        let cell =
            if local { self.pick(&["l", "l", "l", "(l ^ 1u64)", "(l + q)", "p"]) } else { &self.cell }.to_owned();
        let offset = match self.rng.u8(..12) {
            0 => return self.number(2),
            1 => self.number(1),
            2 => self.pick(&["p", "q", "1u64", "c", "(n * 64u64)"]).to_owned(),
            3 | 4 => format!("({} % {stride})", self.number(1)),
            5..9 if !self.counters.is_empty() => self.pick(&self.counters.clone()),
            _ => "0u64".to_owned(),
        };
        format!("(({cell} * {stride}) + {offset})")
    }

    fn access(&mut self, must_store: bool) {
        let local = self.grouped && self.rng.bool();
        let (memory, length) = if local { ("s", LOCAL_LENGTH) } else { (self.pick(&["y", "y", "y", "z"]), LENGTH) };
        let (index, at) = (self.index(local), self.name("at"));
        let (ty, stored) = match (memory, self.rng.u8(..3)) {
            ("z", 0) => (": u8", "7u8"),
            ("z", 1) => (": u32x2 unaligned", "vector(7u32, 8u32)"),
            _ => ("", self.pick(&["5u32", "(flat as u32) + 1u32"])),
        };
        let place = format!("{memory}[{at}{ty}]");
        let access = match self.rng.u8(..8) {
            _ if must_store => format!("{place} = {stored}"),
            0 if local => format!("let {} = atomic add relaxed {place}(1u32)", self.name("old")),
            1 if ty.is_empty() => format!("q = ({place} % 4u32) as u64"),
            2 | 3 if ty.is_empty() => format!("print stdout({place})"),
            4 if ty.is_empty() => format!("{place} = {place} + 1u32"),
            _ => format!("{place} = {stored}"),
        };
        // The interpreter ends a whole group at a panic, which would hide its later races.
        let branches = self.grouped || self.rng.bool();
        self.line(&match branches {
            true => format!("let {at} = {index} if {at} < {}u64 {{ {access} }}", length - 1),
            false => format!("let {at} = {index} check {at} < {}u64 bounds {access}", length - 1),
        });
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(1..4) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        let var = self.pick(&["p", "p", "q"]);
        let line = match self.rng.u8(..if depth == 0 { 9 } else { 15 }) {
            1 => format!(
                "{var} = {var} {} {}",
                self.pick(&["+", "+", "-", "*", ">>"]),
                self.pick(&["1u64", "2u64", "w"])
            ),
            2 if !self.grouped => format!("check {} assertion", self.condition(1)),
            0 if self.grouped && self.together && self.rng.bool() => {
                format!("{var} = reduce_max({}) % 8u64", self.number(1))
            }
            0 => format!("{var} = {}", self.number(1)),
            2..5 if self.grouped && self.together => {
                self.pick(&["barrier", "barrier", "barrier", "clear s"]).to_owned()
            }
            3 | 5 => match self.labels.clone().get(self.rng.usize(..3)) {
                Some((label, true)) if self.rng.bool() => format!("if {} {{ continue {label} }}", self.condition(1)),
                Some((label, _)) => format!("if {} {{ break {label} }}", self.condition(1)),
                None if !self.grouped => format!("if {} {{ return }}", self.condition(1)),
                None => return,
            },
            9 | 10 => return self.branch(depth),
            11.. => return self.labelled(depth),
            _ => return self.access(false),
        };
        self.line(&line);
    }

    fn branch(&mut self, depth: u32) {
        let (together, uniform) = (self.together, self.grouped && self.rng.u8(..3) == 0);
        let condition = if uniform { format!("{} < {}", self.uniform(), self.uniform()) } else { self.condition(1) };
        self.together &= uniform;
        self.line(&format!("if {condition} {{"));
        self.statements(depth - 1);
        if self.rng.bool() {
            self.line("} else {");
            self.statements(depth - 1);
        }
        self.line("}");
        self.together = together;
    }

    fn labelled(&mut self, depth: u32) {
        let (label, counter) = (self.name("'a"), self.name("t"));
        let (together, uniform) = (self.together, self.grouped && self.together && self.rng.bool());
        let [start, end] = match self.rng.u8(..4) {
            0 if !uniform => [0, 1].map(|_| format!("({} % 6u64)", self.number(1))),
            1 => [self.small(), self.uniform()],
            _ => ["0u64".to_owned(), self.stride.clone()],
        };
        let (var, kind) = (self.name("v"), self.rng.u8(..10));
        let variable = |first: &str, done: &str, next: &str| {
            format!(
                "var {var}: u64 {var} = {first} loop {label} {{ let {counter} = {var} if {counter} {done} {{ break {label} }} {var} = {counter} {next}"
            )
        };
        let head = match kind {
            0 => format!("scope {label} {{ let {counter} = p"),
            1 => variable(&start, &format!(">= {end}"), self.pick(&["+ 1u64", "+ 2u64", "+ w"])),
            2 => variable("1u64", &format!(">= {end}"), "* 2u64"),
            3 => variable(&end, "== 0u64", self.pick(&["/ 2u64", "- 1u64"])),
            5 => {
                self.line(&format!("let first_{var} = {start} let last_{var} = first_{var} + {end}"));
                variable(&format!("first_{var}"), &format!("== last_{var}"), "+ 1u64")
            }
            4 => format!("for {label} {counter} in {start}..={end} {{"),
            _ => format!(
                "for {label} {counter} in {start}..{end} {} {{",
                self.pick(&["", "", "", "rev", "step 2u64", "step w"])
            ),
        };
        self.line(&head);
        self.counters.push(counter);
        self.together &= uniform;
        self.labels.extend((!uniform).then_some((label, kind > 0)));
        self.statements(depth - 1);
        self.line("}");
        self.labels.truncate(self.labels.len() - usize::from(!uniform));
        self.counters.pop();
        self.together = together;
    }
}
