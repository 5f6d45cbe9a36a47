//! Programs that define a kernel over slices, mostly made of index arithmetic.
//!
//! They are meant to be safe if the slices are long enough, but nothing relies on that: the host says what is safe.
//! Their templates have more holes: `$(index)`, `$(steps)` for statements, `$(take ELEMENT)` for a statement that uses
//! an element, and `$(read)` for one that uses any.

use super::Writer;
use super::expression::digest;
use super::scope::{Access, Role};
use super::text::{atom, block};
use super::types::{BOOL, Bindings, Ty, U32, USIZE};

const PLAIN_INDICES: &[&str] =
    &["x", "x", "i", "i", "i", "y", "n", "y * stride + x", "x * h + y", "w - 1 - x", "0usize", "2usize"];

const INDICES: &[&str] = &[
    "$(index) + $[1 2 3 n]",
    "$(index) + $(index)",
    "$(index) + $(index)",
    "$(index) * $[2 3 4 n]",
    "$[x y] * $[n n w stride] + $(index)",
    "$(index) $[/ %] $[2 3 4 w h n (n+1) a.len()]",
    "$(index) $[>> << & ^ |] $[1 2 3]",
    "$(index).$[min max saturating_sub abs_diff]($(index))",
    "$(index).min($[w a.len() b.len() n] - 1)",
    "$(index).saturating_sub($[1 2 n])",
    "$(index).clamp(1, $[w n+1 n])",
    "$(index).$[div_ceil next_multiple_of]($[2 4])",
    "$(index) + $[1 n w] - $[1 1 2]",
    "($(index) + w - 1) % w",
    "$[a b].len() - 1 - $(index)",
    "$[a b].len() / 2",
    "$(index) as $[u8 i8 u16 i32 u32] as usize",
    "($(index) as u8 $[+ *] 3) as usize",
    "($(index) as $I + shift as $I) as usize",
    "($(index) as i32 + shift).clamp(0, $[w n a.len()] as i32 - 1) as usize",
    "($(index) as i32 - shift).$[abs() max(0) unsigned_abs() rem_euclid(7)] as usize",
    "(($(index) as i32 - 3) $[/ % >>] 2 + 2) as usize",
    "$(index).$[wrapping_add_signed saturating_add_signed](shift as isize)",
    "$(index) + big - big",
    "($(index) $[+ *] big) $[% &] 63",
    "(($(index) $[+ *] big) >> $[20 31 32]) % 64",
    "($(index) as u32 $[+ *] big as u32) as usize $[% /] 1000",
    "$(index).$[wrapping_add wrapping_mul saturating_add](big).min(40)",
    "$(index) + big",
    "links[$(index)] as usize",
    "if $(index) $[< == >=] $(index) { $(index) } else { $(index) }",
];

/// `j` stands for a new variable, which later indices may use.
const STEPS: &[&str] = &[
    "$(read)",
    "$(read)",
    "$(read)\n$(steps)",
    "if $(index) $[< <= != >] $(index) {\n$(steps)\n}",
    "if $[x y i] $[%2==0 <n >=n ==0] {\n$(steps)\n} else {\n$(steps)\n}",
    "if $[x i] $[>= >] $[n n+9 w-1 a.len() big] { return; }\n$(steps)",
    "if x > 0 && x + 1 < w {\n$(take a[i - 1])\n$(take a[i + $[1 1 2]])\n}",
    "if y $[> > >=] 0 {\n$(take a[i - w])\n}\nif y + 1 $[< <=] h {\n$(take a[i + w])\n}",
    "let j = $(index);\nif j $[< < <=] $[a a b].len() {\n$(take a[j])\n}",
    "let j = $(index);\nif j $[>= > !=] n {\n$(take b[j - n])\n}",
    "let j = $(index);\nif let Some(found) = a.get(j) {\n$(take (*found))\n$(take b[j])\n}",
    "let j = $(index).wrapping_sub($[1 n]);\nif j < $[w a.len() big] {\n$(take a[j])\n}",
    "let j = $(index);\nassert!(j $[< <=] a.len(), \"{j} is past the end\");\n$(take a[j])",
    "for j in $[0..n 0..n 0..n 0..=n 1..n 0..3usize 0..8usize x..x+n 0..x%5 (0..n).rev() (0..n*2).step_by(2) (x..w).step_by(16)] {\n$(steps)\n}",
    "for j in 0..n {\n$(take a[$[y x] * n + j])\n$(take b[j * $[w stride] + x])\n}",
    "if $[x<=y x+1<w y>0 links[x]%4>0] {\nfor j in $[0..n 0..=n (0..n).rev() (0..n).step_by(2)] {\n$(take a[y * n + j])\n$(take b[j + x])\n}\n}",
    "let (row, column) = (x / $[4 5 (n+4)], x % $[4 5]);\nfor j in 0..n {\n$(take a[row * n + j])\n$(take b[j * 4 + column])\n}",
    "for j in $[0 0 1]..n {\nif x + j $[>= >] 1 && x + j $[< <=] w {\n$(take a[y * w + x + j - 1])\n$(take b[j])\n}\n}",
    "for j in $[0..n x..w x%3..n] {\nlet dot = (0..n).fold(0, |dot: u32, k| dot.wrapping_mul(3) ^ links[$[x y] * n + k] * links[j * n + k]);\n$(take a[dot as usize % 8])\n}",
    "for j in 0..$[n 5usize] {\nif $(index) $[> ==] $[3 n] { $[break continue]; }\n$(steps)\n}",
    "for j in x.saturating_sub($[1 n])..(x + $[2 n]).min($[w a.len()]) {\n$(take a[y * w + j])\n}",
    "for j in links[x] as usize..links[x + 1] as usize {\n$(take a[links[j] as usize])\n}",
    "for dy in -1..=1 {\nfor dx in -$[1 shift]..=$[1 2] {\n$(take a[(y as i32 + dy).clamp(0, h as i32 - 1) as usize * $[w stride] + (x as i32 + dx).clamp(0, w as i32 - $[1 1 0]) as usize])\n}\n}",
    "for dx in -$[2 shift]..3 {\nlet near = x as i32 + dx;\nif near >= $[0 0 -1] && near $[< < <=] w as i32 {\n$(take a[y * w + near as usize])\n}\n}",
    "let mut j = $[0usize 1usize x%4];\nwhile j $[< <=] n {\n$(steps)\nj $[+=1 +=2 +=w =j*2+1];\n}\n$(take b[j])",
    "let mut j = n;\nwhile j $[>0 !=0 >=2] {\nj $[-=1 /=2];\n$(take a[j + $(index)])\n}",
    "let mut j = $(index);\nfor _ in 0..n {\n$(take a[j])\nj += $[1 2 stride];\n}",
    "let mut j = $(index);\nfor turn in 0..n {\nif turn % 2 == x % 2 { j += 1; }\n$(take a[j])\n}",
    "let j = $(index);\nfor element in &a[j..$[j+n j+3 j+n+1 n.max(j)]] {\n$(take (*element))\n}",
    "for (p, q) in a[$(index)..][..n].iter().zip($[b b.iter().rev() &b[1..]]) {\n$(take (*p))\n$(take (*q))\n}",
    "for (j, element) in a.iter().enumerate()$[.skip(x) .step_by(2) .skip(1)].take(n) {\n$(take (*element))\n$(take b[j])\n}",
    "for part in a[$(index)..].$[windows chunks chunks_exact](3).take(n) {\n$(take part[$[0 2 x%3]])\n}",
    "let (front, back) = a.split_at($(index));\n$(take back[$[0 n]])\nif let [.., last] = front {\n$(take (*last))\n}",
    "let mut near = [a[0]; 4];\nfor j in 0..n.min($[4 4 5]) { near[j] = a[$(index)]; }\n$(take near[$(index) % 4])",
];

/// Where a work-item's own elements are. No two work-items get the same number.
const OWN_INDICES: &[&str] =
    &["i", "i", "i", "y * stride + x", "x * h + y", "w * h - 1 - i", "i + n", "y * w + (w - 1 - x)"];

const PARAMETERS: &str = "n: usize, stride: usize, shift: i32, big: usize";

/// How a program uses its elements.
#[derive(Clone)]
pub struct Elements {
    input: Ty,
    /// The type of `sum`, which takes in all that is read.
    sum: Ty,
    /// The variables that indices may use.
    counters: Vec<String>,
}

impl Writer<'_> {
    /// One that `walks_rows` is for the steps in which threads cooperate.
    pub(super) fn buffer_program(&mut self, walks_rows: bool) -> String {
        let (axes, owns_element) = (self.rng.usize(1..=2), self.chance(25) && !walks_rows);
        let tallies = !walks_rows && !owns_element && self.chance(20);
        let (input, output) = match walks_rows {
            true => {
                let [input, output] =
                    self.pick(&[["f32"; 2], ["f32"; 2], ["u32"; 2], ["u8", "u32"], ["i16", "i64"], ["f32", "f64"]]);
                (Ty::Scalar(input), Ty::Scalar(output))
            }
            false if tallies => (self.element_type(true), U32),
            false => (self.element_type(true), self.element_type(owns_element)),
        };
        let sum = if output.is_number() && output.bits() >= 32 { output.clone() } else { U32 };
        let makers = [("input", &input), ("output", &output)].map(|(name, ty)| self.maker(name, ty)).join("\n");
        self.elements = Some(Elements { input: input.clone(), sum: sum.clone(), counters: Vec::new() });
        ["x", "y", "n"].into_iter().for_each(|name| self.declare(name, Role::Value(USIZE), Access::Read));
        self.declare("sum", Role::Value(sum.clone()), Access::Write);

        self.fuel = self.rng.u32(2..=9);
        let mut lines = vec![format!("let (i, mut sum) = (y * w + x, 1 as {sum});")];
        let mut writes_once = false;
        if walks_rows {
            lines.extend(self.cooperative_steps(&sum));
        } else {
            lines.extend((0..self.rng.u8(1..=2)).map(|_| self.steps()));
            let writes;
            (writes, writes_once) =
                if tallies { (self.updates(), false) } else { self.writes(&output, &sum, owns_element) };
            lines.push(writes);
        }

        let (out, own) = match owns_element {
            true => (format!("&mut {output}"), "&mut out[y * w + x]"),
            false if tallies => ("&[std::sync::atomic::AtomicU32]".to_owned(), "oxcl_fuzz::buffers::as_atomics(out)"),
            false => (format!("&mut [{output}]"), "out"),
        };
        let parameters = format!("a: &[{input}], b: &[{input}], links: &[u32], out: {out}, {PARAMETERS}");
        let ids = if axes == 1 {
            "global_id(0), 0, global_size(0), 1"
        } else {
            "global_id(0), global_id(1), global_size(0), global_size(1)"
        };
        format!(
            "{makers}
#[device] fn work_item(x: usize, y: usize, w: usize, h: usize, {parameters}) {}
#[kernel] fn kernel({parameters}) {{ work_item({ids}, a, b, links, out, n, stride, shift, big) }}
pub const PROGRAM: oxcl_fuzz::buffers::Program<{input}, {output}> = oxcl_fuzz::buffers::Program {{
    axes: {axes}, walks_rows: {walks_rows}, owns_element: {owns_element}, writes_once: {writes_once}, input, output, digest: Digest::digest,
    work_item: |[x, y], [w, h], a, b, links, out, s| work_item(x, y, w, h, a, b, links, {own}, s.n, s.stride, s.shift, s.big),
    bind: |a, b, links, out, s| kernel(a, b, links, out, s.n, s.stride, s.shift, s.big),
}};",
            block(&lines)
        )
    }

    /// Mostly a number. A race could make an enum with payloads invalid, so not every slice may hold enums.
    fn element_type(&mut self, allows_enums: bool) -> Ty {
        if self.chance(70) {
            return Ty::Scalar(self.pick(&["u8", "u8", "i16", "u32", "u32", "i32", "u64", "f32", "f32", "f64"]));
        }
        let is_unsuitable =
            |ty: &Ty| matches!(ty, Ty::Adt(definition, _) if definition.is_enum) || *ty == Ty::Scalar("char");
        std::iter::repeat_with(|| self.random_type(2))
            .find(|ty| allows_enums || !ty.contains(is_unsuitable))
            .expect("the search is endless")
    }

    /// A function that makes a value from two numbers.
    fn maker(&mut self, name: &str, ty: &Ty) -> String {
        let value = self.scoped(|this| {
            ["low", "high"].into_iter().for_each(|name| this.declare(name, Role::Value(U32), Access::Read));
            match ty {
                _ if ty.is_float() => format!("(low % 2000) as {ty} / 7.0 - 100.0"),
                _ if ty.is_integer() => format!("((high as u64) << 32 | low as u64) as {ty}"),
                _ => this.without_risks(|this| this.leaf(ty)),
            }
        });
        format!("#[device] fn {name}(low: u32, high: u32) -> {ty} {{ {value} }}")
    }

    fn without_risks(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let risks = std::mem::take(&mut self.risks);
        let written = write(self);
        self.risks = risks;
        written
    }

    fn elements(&mut self) -> &mut Elements {
        self.elements.as_mut().expect("only programs with buffers have these holes")
    }

    /// Fills the holes that only these programs have.
    pub(super) fn fill_buffer_hole(&mut self, hole: &str) -> Option<String> {
        Some(match hole.split_once(' ').unwrap_or((hole, "")) {
            ("index", _) => self.index(),
            ("steps", _) => self.steps(),
            ("read", _) => self.take("$[a a b][$(index)]"),
            ("take", element) => self.take(element),
            _ => return None,
        })
    }

    fn index(&mut self) -> String {
        if self.fuel > 0 && self.chance(55) {
            self.fuel -= 1;
            let template = self.pick(INDICES);
            return self.expand(template, &mut Bindings::new());
        }
        let counters = self.elements().counters.clone();
        match self.rng.choice(counters).filter(|_| self.chance(60)) {
            Some(counter) if self.chance(50) => format!("{} + {counter}", self.pick(PLAIN_INDICES)),
            Some(counter) => counter,
            None => self.pick(PLAIN_INDICES).to_owned(),
        }
    }

    fn steps(&mut self) -> String {
        if self.fuel == 0 {
            return self.take("$[a a b][$(index)]");
        }
        self.fuel -= 1;
        if self.chance(8) {
            return self.scoped(Self::statement);
        }
        let (template, counter) = (self.pick(STEPS), self.fresh_name("j"));
        // The line that declares the counter cannot use it.
        let (declaration, rest) = template.split_at(template.find('\n').unwrap_or(0));
        let (mut bindings, outer) = (Bindings::new(), self.elements().counters.len());
        let [declaration, rest] = [declaration, rest].map(|part| rename(part, "j", &counter));
        let text = self.expand(&declaration, &mut bindings);
        if text.contains(&counter) {
            self.elements().counters.push(counter);
        }
        let text = text + &self.expand(&rest, &mut bindings);
        self.elements().counters.truncate(outer);
        text
    }

    /// A statement that makes `sum` depend on an element, and on when it was read.
    fn take(&mut self, element: &str) -> String {
        let (element, Elements { input, sum, .. }) =
            (self.expand(element, &mut Bindings::new()), self.elements().clone());
        let number = if input.is_integer() || input.is_float() && sum.is_float() {
            element
        } else {
            atom(digest(element, &input))
        };
        match self.rng.u8(..4) {
            _ if sum.is_float() => format!("sum = sum * 0.75 + {number} as {sum};"),
            0 => format!("sum += ({number} as u8) as {sum};"),
            _ => format!("sum = sum.wrapping_mul(3).wrapping_add({number} as {sum});"),
        }
    }

    /// Atomic updates of one kind, so that their order does not matter.
    fn updates(&mut self) -> String {
        let op = self.pick(&["add", "add", "sub", "min", "max", "and", "or", "xor"]);
        let place = self.pick(&["0", "3", "x % 5", "sum as usize % 61", "links[x] as usize", "(i + n) % 40"]);
        let update = |term| format!("out[{place}].fetch_{op}({term}, std::sync::atomic::Ordering::Relaxed);");
        match self.rng.u8(..3) {
            0 => update("sum"),
            1 => format!("if sum % 3 != 0 {{ {} }}", update("sum >> 3")),
            _ => format!("for part in 0..n as u32 {{ {} }}", update("sum ^ part")),
        }
    }

    /// Statements that write the work-item's own elements, and whether they write none twice.
    fn writes(&mut self, output: &Ty, sum: &Ty, owns_element: bool) -> (String, bool) {
        let value = |salt: &str| match output {
            _ if output.is_number() => {
                format!("(sum {} {salt} as {sum}) as {output}", if sum.is_float() { "+" } else { "^" })
            }
            _ => format!("output(sum as u32, {salt} as u32)"),
        };
        let (own, count) = (atom(self.pick(OWN_INDICES).to_owned()), self.pick(&["2", "3", "4", "n"]));
        let element = if owns_element { "(*out)".to_owned() } else { format!("out[{own}]") };
        let updated = value(&atom(digest(element.clone(), output)));
        self.fuel = 2;
        let text = match self.rng.u8(..if owns_element { 7 } else { 11 }) {
            0..3 => format!("{element} = {};", value("x")),
            3 => format!("{element} = {updated};"),
            4 => format!("if {} {{ {element} = {}; }}", atom(self.brief(&BOOL)), value("y")),
            5 => {
                return (format!("for _ in 0..n {}", block(&[self.steps(), format!("{element} = {updated};")])), false);
            }
            6 => return (format!("{element} = {};\n{}\n{element} = {updated};", value("x"), self.steps()), false),
            7 => format!("if {own} < out.len() {{ {element} = {}; }}", value("x")),
            8 => format!("out[{own} * 2 + 1] = {};", value(&atom(digest(format!("out[{own} * 2]"), output)))),
            9 => format!("for part in 0..{count} {{ out[{own} * {count} + part] = {}; }}", value("part")),
            _ => format!("out[{own} * {count}..][..{count}].fill({});", value("x")),
        };
        (text, true)
    }
}

/// `code` with one identifier replaced by another.
fn rename(code: &str, old: &str, new: &str) -> String {
    let is_boundary = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let renamed = code.split_inclusive(is_boundary).map(|piece| match piece.strip_prefix(old) {
        Some(rest) if rest.chars().all(is_boundary) => format!("{new}{rest}"),
        _ => piece.to_owned(),
    });
    renamed.collect()
}
