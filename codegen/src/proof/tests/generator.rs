//! Random kernels that are rich in index arithmetic, as text.

use std::fmt::Write;

use fastrand::Rng;

/// The types of arguments 3, 4 and 5. Arguments 0 and 1 are read, and 2 is written.
pub const SCALARS: [&str; 3] = ["u64", "i32", "u32"];
const TYPES: [&str; 10] = ["u64", "u64", "u64", "u64", "u64", "i32", "i32", "u32", "i64", "u8"];

struct Generator<'a> {
    rng: &'a mut Rng,
    text: String,
    /// The values and variables in scope, and their types.
    names: Vec<(String, &'static str)>,
    /// The enclosing labels, and whether each may be continued.
    labels: Vec<(String, bool)>,
    fresh: usize,
}

pub fn kernel(rng: &mut Rng, rank: u8, group: Option<u64>) -> String {
    let group_clause = group.map(|size| format!("group {size} 1 1")).unwrap_or_default();
    let mut text = format!(
        "kernel k rank {rank} {group_clause}
memory a: u32 read 0 memory b: i32 read 1 memory out: u32 write 2 memory table: u8 constant (3, 1, 2, 5)
input n: u64 field 3 0 input m: i32 field 4 0 input w: u32 field 5 0 input a_len: u64 len 0 input size: u64 grid_size 0
var v0: u64 var v1: u64 var v2: i32 var v3: u8 var flag: bool
let x = global_id(0) v0 = x v1 = 0 v2 = m v3 = 0 flag = false\n"
    );
    let mut names =
        vec![("a_len", "u64"), ("size", "u64"), ("n", "u64"), ("m", "i32"), ("w", "u32"), ("x", "u64"), ("x", "u64")];
    names.extend([("v0", "u64"), ("v1", "u64"), ("v2", "i32"), ("v3", "u8")]);
    if rank == 2 {
        text += "let y = global_id(1)\n";
        names.push(("y", "u64"));
    }
    if group.is_some() {
        names.extend([("local_id(0)", "u64"), ("group_id(0)", "u64")]);
    }
    let names = names.into_iter().map(|(name, ty)| (name.to_owned(), ty)).collect();
    let mut generator = Generator { rng, text, names, labels: Vec::new(), fresh: 0 };
    generator.statements(3);
    let ending = match (generator.rng.u8(..8), rank) {
        (3, _) if group.is_some() => "out[local_id(0) * n + group_id(0)] = 6",
        (0, 1) => "out[x] = 1",
        (0, _) => "out[y * size + x] = 1",
        (1, 1) => "for k in 0..n { out[x * n + k] = 2 }",
        (1, _) => "out[y * n + x] = 3",
        (2, 1) => "if x < n { out[x] = 4 }",
        (2, _) => "if (x >= n) | (y >= (w as u64)) { return } out[y * n + x] = 5",
        _ => "print stdout(v0, v1, v2)",
    };
    generator.text + ending
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.fresh += 1;
        format!("{prefix}{}", self.fresh)
    }

    fn constant(&mut self, ty: &str) -> String {
        let edges = [-1, -2, 31, 32, 255, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 32, -(1i64 << 31), i64::MIN];
        format!(
            "{}{ty}",
            if self.rng.u8(..12) == 0 { self.pick(&edges) } else { self.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 7]) }
        )
    }

    fn leaf(&mut self, ty: &str) -> String {
        let recent = if self.rng.bool() { self.names.len() - 3 } else { 0 };
        match &self.names[self.rng.usize(recent..self.names.len())] {
            (name, own) if *own == ty => name.clone(),
            (name, _) => format!("({name} as {ty})"),
        }
    }

    fn expr(&mut self, ty: &str, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u8(..4) == 0 { self.constant(ty) } else { self.leaf(ty) };
        }
        let depths = [self.rng.u32(..depth), self.rng.u32(..depth)];
        let [a, b] = depths.map(|depth| self.expr(ty, depth));
        match self.rng.u8(..24) {
            0 => format!("((({a} + {b}) {} {}) % {b})", self.pick(&["+", "-"]), self.leaf(ty)),
            1..12 => format!("({a} {} {b})", self.pick(&["+", "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^"])),
            12..15 => format!("({a} {} {})", self.pick(&["/", "%", "&", "<<", ">>", "-"]), self.constant(ty)),
            15 => format!("({a} {} {b})", self.pick(&["<<", ">>"])),
            16..19 => format!(
                "{}({a}, {b})",
                self.pick(&["min", "min", "max", "saturating_sub", "saturating_add", "mul_high"])
            ),
            19 => format!("select({}, {a}, {b})", self.condition(depth - 1)),
            20 if ty.starts_with('i') => format!("{}({a})", self.pick(&["neg", "abs", "!"])),
            20 => format!("({} as {ty})", self.condition(0)),
            21 => format!("({}[{}] as {ty})", self.pick(&["a", "b", "table"]), self.expr("u64", depth - 1)),
            22 if self.rng.u8(..4) == 0 => format!("({a} as f32 as {ty})"),
            _ => {
                let other = self.pick(&TYPES);
                format!("({} as {ty})", self.expr(other, depth))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.pick(&TYPES);
        match self.rng.u8(..10) {
            0..3 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&", "|"]), self.condition(depth - 1))
            }
            3 if depth > 0 => format!("(!{})", self.condition(depth - 1)),
            4 => "flag".to_owned(),
            5 if depth > 0 => {
                format!("fits_{}({}, {})", self.pick(&["add", "sub", "mul"]), self.expr(ty, 0), self.expr(ty, 0))
            }
            _ => format!(
                "({} {} {})",
                self.expr(ty, depth.min(1)),
                self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]),
                self.expr(ty, 0)
            ),
        }
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(1..=2 + depth as usize) {
            self.statement(depth);
        }
    }

    /// The rest of a block, in which `name` is visible.
    fn block(&mut self, depth: u32, label: Option<(String, bool)>, name: Option<(String, &'static str)>, last: &str) {
        let (names, labels) = (self.names.len(), self.labels.len());
        self.labels.extend(label);
        self.names.extend(name);
        self.statements(depth - 1);
        self.line(format!("{last} }}"));
        self.names.truncate(names);
        self.labels.truncate(labels);
    }

    fn jump(&mut self) -> String {
        match self.labels.get(self.rng.usize(..=self.labels.len())) {
            Some((label, true)) if self.rng.bool() => format!("continue {label}"),
            Some((label, _)) => format!("break {label}"),
            None => self.pick(&["return", "return", "check false assertion"]).to_owned(),
        }
    }

    fn statement(&mut self, depth: u32) {
        let (ty, size) = (self.pick(&TYPES), self.rng.u32(..3));
        let (var, var_ty) = self.pick(&[("v0", "u64"), ("v1", "u64"), ("v2", "i32"), ("v3", "u8")]);
        let line = match self.rng.u8(..if depth == 0 { 13 } else { 21 }) {
            0..2 => {
                let (name, value) = (self.name("t"), self.expr(ty, size + 1));
                self.names.push((name.clone(), ty));
                format!("let {name} = {value}")
            }
            2..5 => format!("print stdout({}[{}])", self.pick(&["a", "b", "out"]), self.expr("u64", size)),
            5 => format!("out[{}] = {}", self.expr("u64", size), self.expr("u32", 1)),
            6 => format!("print stdout({})", self.expr(ty, size + 1)),
            7..9 => format!("{var} = {var} {} {}", self.pick(&["+", "+", "-", "*", ">>"]), self.expr(var_ty, 0)),
            9 => format!("{var} = {}", self.expr(var_ty, size)),
            10 => format!("flag = {}", self.condition(size)),
            11..13 => format!("if {} {{ {} }}", self.condition(size), self.jump()),
            _ => return self.compound(depth, ty, (var, var_ty)),
        };
        self.line(line);
    }

    fn compound(&mut self, depth: u32, ty: &'static str, (var, var_ty): (&str, &str)) {
        let (label, size) = (self.name("'l"), self.rng.u32(..2));
        match self.rng.u8(..8) {
            0..3 => {
                let condition = self.condition(size + 1);
                self.line(format!("if {condition} {{"));
                self.block(depth, None, None, "");
                if self.rng.bool() {
                    self.line("else {".to_owned());
                    self.block(depth, None, None, "");
                }
            }
            3..6 => {
                let start = if self.rng.bool() { format!("0{ty}") } else { self.expr(ty, size) };
                let (counter, end, step) = (self.name("k"), self.expr(ty, size), self.expr(ty, 0));
                let range = match self.rng.u8(..6) {
                    0 => format!("..={end}"),
                    1 => format!("..{end} rev"),
                    2 => format!("..{end} step max({step}, 1{ty})"),
                    _ => format!("..{end}"),
                };
                self.line(format!("for {label} {counter} in {start} {range} {{"));
                self.block(depth, Some((label, true)), Some((counter, ty)), "");
            }
            6 => {
                let (limit, step) = (self.expr(var_ty, 0), self.pick(&["1", "1", "2", "3"]));
                let (stop, sign) = self.pick(&[(">=", "+"), (">=", "+"), (">", "+"), ("<=", "-")]);
                self.line(format!("loop {label} {{ if {var} {stop} {limit} {{ break {label} }}"));
                self.block(depth, Some((label, false)), None, &format!("{var} = {var} {sign} {step}"));
            }
            _ => {
                self.line(format!("scope {label} {{"));
                self.block(depth, Some((label, false)), None, "");
            }
        }
    }
}
