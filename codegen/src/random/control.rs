//! Random kernels in the shapes that lowering makes: tags that are set and then tested, searches, counting
//! loops, small arrays and jumps out of all of them.

use super::*;
use crate::analysis::varying::check_uniformity;
use crate::ir::interpret::Failure;
use crate::ir::waits;

const HEAD: &str = "
memory a: u8 read 0 input n: u8 field 2 0 input m: i8 field 3 0
memory small: u8 private 3 memory indexed: u8 private 4 memory table: u8 constant (3, 1, 2, 5)
var v0: u8 var v1: u8 var v2: i8 var v3: u32 var tag: u8 var flag: bool
let x = global_id(0) v0 = n v1 = 0 v2 = m v3 = 7 tag = 0 flag = false
small[0] = 1 small[1] = n small[2] = 0 for 'fill k in 0..4 { indexed[k] = a[k] }\n";
const VARS: [(&str, &str); 5] = [("v0", "u8"), ("v1", "u8"), ("v2", "i8"), ("v3", "u32"), ("tag", "u8")];
const TYPES: [&str; 7] = ["u8", "u8", "u8", "i8", "i8", "u32", "i64"];

struct Generator<'a> {
    rng: &'a mut Rng,
    /// The values and variables in scope, and their types.
    names: Vec<(String, &'static str)>,
    /// The jumps that may be made.
    jumps: Vec<String>,
    fresh: usize,
    in_groups: bool,
    /// Whether a device is to run it. Then each loop ends, and what it would print goes into a digest in `log`.
    for_device: bool,
}

/// With `in_groups` it has local memory, barriers and group operations, which not every work-item may reach.
pub fn kernel(rng: &mut Rng, in_groups: bool) -> Kernel {
    parse(&text(rng, in_groups.then_some(4), false))
}

fn text(rng: &mut Rng, group: Option<u32>, for_device: bool) -> String {
    let names = [("n", "u8"), ("m", "i8"), ("x", "u64")].into_iter().chain(VARS);
    let names = names.map(|(name, ty)| (name.to_owned(), ty)).collect();
    let jumps = ["return", "check false assertion"].map(str::to_owned).into();
    let mut generator = Generator { rng, names, jumps, fresh: 0, in_groups: group.is_some(), for_device };
    let body = generator.block(3) + &generator.block(3);
    let results = [generator.leaf("u8"), generator.pick(&["v0", "v1", "small[1]", "flag"]).to_owned()];
    let group = group.map(|size| format!("group {size} 1 1 memory shared: u8 local {size} clear shared"));
    let outputs = match for_device {
        true => "memory log: u64 write 1 memory out: u8 private 4 for 'zero k in 0..4 { out[k] = 0 }",
        false => "memory out: u8 write 1",
    };
    format!("kernel k {} {outputs} {HEAD}{body}{}", group.unwrap_or_default(), generator.print(&results))
}

/// A kernel that any device must get right: its groups stay together, and its launch has no race.
pub fn case(rng: &mut Rng, in_groups: bool) -> Case {
    loop {
        let group = in_groups.then(|| [4, 4, 7, 32, 64, 80][rng.usize(..6)]);
        let kernel = simplified(&text(rng, group, true));
        let items = u64::from(group.unwrap_or(21)) * rng.u64(1..3);
        let mut launch = Launch { grid: [items, 1, 1], ..launch(rng, &kernel) };
        launch.arguments[0] = bytes(rng, items);
        launch.arguments[1] = Argument::ints(Scalar::U64, (0..items).map(|_| 1));
        if waits(&kernel.body) == in_groups
            && check_uniformity(&kernel).is_ok()
            && matches!(launch.clone().trace(&kernel), (Ok(()) | Err(Failure::Panic { .. }), None))
        {
            return Case { kernel, schedule: Schedule::AS_WRITTEN, launch };
        }
    }
}

fn bytes(rng: &mut Rng, count: u64) -> Argument {
    let byte = |_| [0, 1, 2, 3, 5, 127, 128, 254, 255, rng.u8(..)][rng.usize(..10)].into();
    Argument::ints(Scalar::U8, (0..count).map(byte))
}

/// Arguments for one of these kernels.
pub fn launch(rng: &mut Rng, kernel: &Kernel) -> Launch {
    Launch::new([kernel.group_items().max(2) as u64, 1, 1], [8, 8, 1, 1].map(|count| bytes(rng, count)).into())
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.fresh += 1;
        format!("{prefix}{}", self.fresh)
    }

    fn print(&self, values: &[String]) -> String {
        match self.for_device {
            true => values.iter().map(|value| format!("log[x] = (log[x] * 31) + (({value}) as u64) ")).collect(),
            false => format!("print stdout({})", values.join(", ")),
        }
    }

    fn leaf(&mut self, ty: &str) -> String {
        if self.rng.u8(..4) == 0 {
            return format!("{}{ty}", self.pick(&[0, 0, 1, 1, 2, 3, 4, 7, 127, -128, -1, -2]));
        }
        let recent = if self.rng.bool() { self.names.len() - 2 } else { 0 };
        match &self.names[self.rng.usize(recent..self.names.len())] {
            (name, own) if *own == ty => name.clone(),
            (name, _) => format!("({name} as {ty})"),
        }
    }

    fn expr(&mut self, ty: &str, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let (a, b) = (self.expr(ty, depth - 1), self.leaf(ty));
        let operator = self.pick(&["+", "+", "-", "-", "*", "&", "|", "^", "<<", ">>"]);
        match self.rng.u8(..14) {
            0..4 => format!("({a} {operator} {b})"),
            4 => format!("({b} {operator} {a})"),
            5 => format!("({a} {operator} {b} {} {b})", self.pick(&["+", "-"])),
            6 => format!(
                "({a} * 3{ty} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["3".to_owned(), format!("max({b}, 1{ty})")])
            ),
            7 => format!("{}({a}, {b})", self.pick(&["min", "max", "saturating_sub"])),
            8 => format!("select({}, {a}, {b})", self.condition(depth - 1)),
            9 => format!("({} as {ty})", self.condition(0)),
            10..12 => format!("({} as {ty})", self.element()),
            _ => {
                let other = self.pick(&TYPES);
                format!("({} as {ty})", self.expr(other, depth))
            }
        }
    }

    fn element(&mut self) -> String {
        match self.pick(&["a", "table", "small", "indexed", "out"]) {
            "small" => format!("small[{}]", self.rng.u8(..3)),
            memory => format!("{memory}[{} & 3]", self.leaf("u64")),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.pick(&TYPES);
        match self.rng.u8(..10) {
            0..2 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&", "|"]), self.condition(0))
            }
            2 => format!("(!{})", self.condition(depth)),
            3 => "flag".to_owned(),
            4 => format!("fits_{}({}, {})", self.pick(&["add", "sub", "mul"]), self.leaf(ty), self.leaf(ty)),
            _ => format!(
                "({} {} {})",
                self.expr(ty, depth),
                self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                self.leaf(ty)
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let names = self.names.len();
        let text = (0..self.rng.u32(0..=2 + depth / 2)).map(|_| self.statement(depth) + "\n").collect();
        self.names.truncate(names);
        text
    }

    fn inside(&mut self, depth: u32, jumps: &[String], counter: Option<(String, &'static str)>) -> String {
        let before = (self.jumps.len(), self.names.len());
        self.jumps.extend_from_slice(jumps);
        self.names.extend(counter);
        let text = self.block(depth - 1);
        self.jumps.truncate(before.0);
        self.names.truncate(before.1);
        text
    }

    fn jump(&mut self) -> String {
        let recent = if self.rng.bool() { self.jumps.len() - 2 } else { 0 };
        self.jumps[self.rng.usize(recent..self.jumps.len())].clone()
    }

    fn cooperation(&mut self) -> String {
        let (index, value) = (self.leaf("u64"), self.leaf("u8"));
        match self.rng.u8(..10) {
            0..2 => "barrier".to_owned(),
            2 => format!("shared[local_id(0)] = {value} + (x as u8) {}", self.pick(&["", "barrier"])),
            3 => format!("if x == 2 {{ shared[{index} & 3] = {value} }} {}", self.pick(&["", "barrier"])),
            4 => format!("v0 = shared[{index} & 3]"),
            5 => format!("if shared[{index} & 3] > 2 {{ barrier }}"),
            6 => format!("v1 = {}({value})", self.pick(&["reduce_add", "reduce_max", "exclusive_scan_add"])),
            7 => "clear shared".to_owned(),
            // A thread that went on past this check would read outside the table.
            _ => {
                let index = self.name("t");
                let print = self.print(&[format!("table[{index}]")]);
                format!("let {index} = a[x] & {value} check {index} < 4 bounds({index}) {print}")
            }
        }
    }

    /// A barrier that the whole group reaches or skips, and then whatever each work-item likes.
    fn together(&mut self, depth: u32) -> String {
        let (label, counter, all) = (self.name("'l"), self.name("k"), self.pick(&["n > 2", "m < 3", "n != 1"]));
        let own = format!("if (x & 3) == {} {{ {} }}", self.rng.u8(..2), self.block(0));
        let leaving = |jump| {
            format!("if (x & 1) == 0 {{ check x != 6 bounds(x as u64)\n if (a[x] & 2) == 0 {{ {jump} }} {own} }}")
        };
        match self.rng.u8(..6) {
            4 => format!("scope {label} {{ barrier {} }} barrier", leaving(format!("break {label}"))),
            5 => {
                format!("for {label} {counter} in 0u8..(n & 3) {{ barrier {} }}", leaving(format!("continue {label}")))
            }
            0 => format!("if {all} {{ barrier {own} {} }}", self.block(depth - 1)),
            1 => format!("if {all} {{ barrier if (x & 1) == 0 {{ {} }} {own} }}", self.jump()),
            2 => format!("if !({all}) {{ {} }} barrier {own}", self.jump()),
            _ => {
                let body = self.inside(depth, &[format!("continue {label}")], None);
                format!("for {label} {counter} in 0u8..(n & 3) {{ barrier {own} {body} }}")
            }
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        if self.in_groups && self.rng.u8(..3) == 0 {
            return if depth > 0 && self.rng.u8(..3) == 0 { self.together(depth) } else { self.cooperation() };
        }
        let (ty, size, (var, var_ty)) = (self.pick(&TYPES), self.rng.u32(..3), self.pick(&VARS));
        match self.rng.u8(..if depth == 0 { 10 } else { 22 }) {
            0..2 => {
                let prefix = self.pick(&["t", "%"]);
                let (name, value) = (self.name(prefix), self.expr(ty, size + 1));
                self.names.push((name.clone(), ty));
                format!("let {name} = {value}")
            }
            2 => format!("{}[{} & 3] = {}", self.pick(&["out", "indexed"]), self.leaf("u64"), self.expr("u8", size)),
            3 => format!("small[{}] = {}", self.rng.u8(..3), self.expr("u8", size)),
            4 => {
                let values = [self.expr(ty, size), self.condition(1)];
                self.print(&values)
            }
            5 => format!("{var} = {var} + {}", self.leaf(var_ty)),
            6 => format!("{var} = {}", self.expr(var_ty, size)),
            7 => format!("flag = {}", self.condition(size)),
            8..10 => format!("if {} {{ {} {} }}", self.condition(size), self.block(0), self.jump()),
            10..12 => format!(
                "if {} {{ {} }} else {{ {} }}",
                self.condition(size),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            12..14 => self.counted(depth, ty, "", ""),
            14..17 => self.counting(depth),
            17 => {
                let label = self.name("'l");
                format!("scope {label} {{ {} }}", self.inside(depth, &[format!("break {label}")], None))
            }
            _ => self.producer(depth) + "\n" + &self.consumer(depth),
        }
    }

    fn counted(&mut self, depth: u32, ty: &'static str, first: &str, last: &str) -> String {
        let (label, counter, follower) = (self.name("'l"), self.name("k"), self.name("c"));
        let [start, end] = [3, 7].map(|mask| format!("({} & {mask}{ty})", self.leaf(ty)));
        let walk = self.pick(&["..END", "..END", "..=END", "..END rev", "..END step 2"]).replace("END", &end);
        let body =
            self.inside(depth, &[format!("break {label}"), format!("continue {label}")], Some((counter.clone(), ty)));
        let (setup, step) = match self.rng.u8(..3) {
            0 => (
                format!("var {follower}: u8 {follower} = {}", self.leaf("u8")),
                format!(
                    "{} {follower} = {follower} {}",
                    self.print(std::slice::from_ref(&follower)),
                    self.pick(&["+ 1", "+ 3", "- 1"])
                ),
            ),
            _ => Default::default(),
        };
        let [early, late] = if self.rng.bool() { [&step, ""] } else { ["", &step] };
        format!("{setup} for {label} {counter} in {start}{walk} {{ {first} {early} {body} {late} {last} }}")
    }

    fn counting(&mut self, depth: u32) -> String {
        let (label, counter, ty) = (self.name("'l"), self.name("c"), self.pick(&["u8", "i8"]));
        let (start, bound) = (self.leaf(ty), self.expr(ty, 1));
        let ending = [(">=", "+", 1), (">=", "+", 1), ("<=", "-", 1)];
        let all = [ending, [(">", "+", 1), (">=", "+", 50), ("==", "-", 1)]].concat();
        let (done, op, by) = self.pick(if self.for_device { &ending } else { &all });
        let check = if self.rng.bool() { format!("check fits_add({counter}, {by}) overflow") } else { String::new() };
        let step = format!("{check} {counter} = {counter} {op} {by}");
        let exit = match self.rng.u8(..4) {
            0 => format!("{} {}", self.block(0), self.jump()),
            1 => format!("{} break {label}", self.block(0)),
            _ => format!("break {label}"),
        };
        let body =
            self.inside(depth, &[format!("break {label}"), format!("continue {label}")], Some((counter.clone(), ty)));
        let turn = if self.rng.bool() || body.contains("continue") { step + "\n" + &body } else { body + &step };
        let after = if self.rng.u8(..4) == 0 { self.print(std::slice::from_ref(&counter)) } else { String::new() };
        format!(
            "var {counter}: {ty} {counter} = {start} loop {label} {{ if {counter} {done} {bound} {{ {exit} }} {turn} }} {after}"
        )
    }

    fn set_tag(&mut self) -> String {
        let payload = if self.rng.bool() { format!("v1 = {}", self.expr("u8", 1)) } else { String::new() };
        format!("{payload} tag = {}", self.pick(&["0", "0", "1", "1", "2", "n"]))
    }

    /// A statement that ends by setting the tag, in several places.
    fn producer(&mut self, depth: u32) -> String {
        let (label, condition) = (self.name("'l"), self.condition(1));
        let found = format!("if {condition} {{ {} break {label} }}", self.set_tag());
        match self.rng.u8(..7) {
            _ if depth == 0 => self.block(0) + &self.set_tag(),
            0..3 => format!("if {condition} {{ {} }} else {{ {} }}", self.producer(depth - 1), self.producer(0)),
            3 => format!("scope {label} {{ {} {found} {} }}", self.block(0), self.producer(depth - 1)),
            4 => format!("loop {label} {{ {found} v0 = v0 + 64 if v0 >= 192 {{ {} break {label} }} }}", self.set_tag()),
            _ => format!("scope {label} {{ {} {} }}", self.counted(depth, "u8", "", &found), self.set_tag()),
        }
    }

    fn consumer(&mut self, depth: u32) -> String {
        let test = format!("(tag {} {})", self.pick(&["==", "!="]), self.rng.u8(..2));
        let payload = self.name("t");
        self.names.push((payload.clone(), "u8"));
        let decision = match self.rng.u8(..6) {
            0 => format!("check {test} assertion(v1)"),
            1 => format!("out[0] = select({test}, {payload}, 9)"),
            2 => format!("if {test} {{ {} }}", self.jump()),
            3 => format!("if {test} {{ {} }}", self.block(depth - 1)),
            _ => format!(
                "if {test} {{ {} }} else {{ if tag == 2 {{ {} }} else {{ {} }} }}",
                self.block(depth - 1),
                self.block(0),
                self.block(0)
            ),
        };
        format!("let {payload} = v1 {decision}")
    }
}
