//! The IR as text, which tests also parse.
//!
//! ```text
//! kernel total rank 1
//! memory x: f32 read 0
//! memory out: f32 own 1
//! input x_len: u64 len 0
//! var sum: f32
//! let %0: u64 = x_len
//! sum = 0.0f32
//! for 'l0 k in 0u64..%0 {
//!     let %1: bool = k < %0
//!     check %1 bounds(%0, k)
//!     ...
//! ```
//!
//! The parser also takes nested expressions (operators have one precedence and group to the left), and infers the
//! types of values and of literals without a suffix: `sum = sum + (x[k] * 2.0)`.

use std::fmt::{self, Debug, Display, Write};

use rustc_hash::FxHashMap;

use super::*;

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes == 1 { write!(f, "{}", self.scalar) } else { write!(f, "{}x{}", self.scalar, self.lanes) }
    }
}

impl Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Bool => write!(f, "{}", self.bits != 0),
            Scalar::F32 => write!(f, "{:?}f32", self.as_float() as f32),
            Scalar::F64 => write!(f, "{:?}f64", self.as_float()),
            scalar => write!(f, "{}{scalar}", self.as_int()),
        }
    }
}

/// The name of a variant in snake case: `Reduce(Add)` is `reduce_add`.
pub(super) fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars().filter(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Value(Value),
    Var(Var),
    Memory(Memory),
    Input(Input),
    Image(Image),
    Label(Label),
}

/// Names things as it meets them, so that the text does not depend on what passes left in the arenas.
struct Printer<'a> {
    kernel: &'a Kernel,
    names: FxHashMap<Named, String>,
    taken: FxHashMap<String, usize>,
    declarations: String,
    body: String,
}

impl Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel {} rank {}", self.name, self.rank)?;
        if let Some([x, y, z]) = self.group_size {
            write!(f, " group {x} {y} {z}")?;
        }
        let (names, taken, declarations, body) = Default::default();
        let mut printer = Printer { kernel: self, names, taken, declarations, body };
        printer.block(&self.body, 0)?;
        write!(f, "{}\n{}{}", if self.fast_math { " fast_math" } else { "" }, printer.declarations, printer.body)
    }
}

impl Printer<'_> {
    fn name(&mut self, item: Named) -> String {
        if let Some(name) = self.names.get(&item) {
            return name.clone();
        }
        let kernel = self.kernel;
        let (given, anonymous) = match item {
            Named::Value(value) => (kernel.values[value].name.as_ref(), "%"),
            Named::Var(var) => (kernel.vars[var].name.as_ref(), "$"),
            Named::Memory(memory) => (Some(&kernel.memories[memory].name), "memory"),
            Named::Input(input) => (Some(&kernel.inputs[input].name), "input"),
            Named::Image(image) => (Some(&kernel.images[image].name), "image"),
            Named::Label(_) => (None, "'l"),
        };
        let given = given.filter(|name| !name.is_empty()).map(|name| name.replace(|c: char| !c.is_alphanumeric(), "_"));
        let count = self.taken.entry(given.clone().unwrap_or(anonymous.to_owned())).or_default();
        let name = match given {
            Some(given) if *count == 0 => given,
            Some(given) => format!("{given}#{count}"),
            None => format!("{anonymous}{count}"),
        };
        *count += 1;
        self.declarations.extend(declaration(kernel, item, &name).map(|line| line + "\n"));
        self.names.insert(item, name.clone());
        name
    }

    fn operand(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Value(value) => self.name(Named::Value(value)),
            Operand::Const(constant) => constant.to_string(),
        }
    }

    fn list(&mut self, operands: &[Operand]) -> String {
        operands.iter().map(|&operand| self.operand(operand)).collect::<Vec<_>>().join(", ")
    }

    fn address(&mut self, address: Address, ty: Type) -> String {
        let (memory, index) = (self.name(Named::Memory(address.memory)), self.operand(address.index));
        match address.aligned {
            true if ty == self.kernel.memories[address.memory].ty => format!("{memory}[{index}]"),
            true => format!("{memory}[{index}: {ty}]"),
            false => format!("{memory}[{index}: {ty} unaligned]"),
        }
    }

    fn expr(&mut self, expr: &Expr, ty: Type) -> String {
        match *expr {
            Expr::Copy(a) => self.operand(a),
            Expr::Neg(a) => format!("neg({})", self.operand(a)),
            Expr::Not(a) => format!("!{}", self.operand(a)),
            Expr::Binary(op, a, b) => format!("{} {} {}", self.operand(a), op.symbol(), self.operand(b)),
            Expr::Compare(op, a, b) => format!("{} {} {}", self.operand(a), op.symbol(), self.operand(b)),
            Expr::Fits(op, a, b) => format!("fits_{}({})", word(op), self.list(&[a, b])),
            Expr::Select(condition, a, b) => format!("select({})", self.list(&[condition, a, b])),
            Expr::Cast(a) => format!("{} as {ty}", self.operand(a)),
            Expr::Bitcast(a) => format!("{} bitcast {ty}", self.operand(a)),
            Expr::Call(intrinsic, ref operands) => format!("{}({})", intrinsic.name(), self.list(operands)),
            Expr::Vector(ref lanes) => format!("vector({})", self.list(lanes)),
            Expr::Lane(a, lane) => format!("lane({}, {lane})", self.operand(a)),
            Expr::WithLane(a, lane, b) => format!("with_lane({}, {lane}, {})", self.operand(a), self.operand(b)),
            Expr::Get(var) => self.name(Named::Var(var)),
            Expr::Load(address) => self.address(address, ty),
            Expr::Input(input) => self.name(Named::Input(input)),
            Expr::Grid(query, axis) => format!("{}({axis})", word(query)),
            Expr::Thread(query, axis) => format!("thread_{}({axis})", word(query)),
            Expr::Atomic(op, address, ref operands, order) => {
                format!("atomic {} {} {}({})", word(op), word(order), self.address(address, ty), self.list(operands))
            }
            Expr::Group(op, ref operands) => format!("{}({})", word(op), self.list(operands)),
            Expr::ReadImage(image, at) => format!("{}({})", self.name(Named::Image(image)), self.list(&at)),
        }
    }

    fn for_loop(&mut self, counted: &ForLoop) -> String {
        let (label, counter) = (self.name(Named::Label(counted.label)), self.operand(counted.counter.into()));
        let (start, end) = (self.operand(counted.start), self.operand(counted.end));
        let range = match counted.walk {
            Walk::Up => format!("{start}..{end}"),
            Walk::UpInclusive => format!("{start}..={end}"),
            Walk::Down => format!("{start}..{end} rev"),
            Walk::Step { step, fits } => {
                format!("{start}..{end} step {}{}", self.operand(step), if fits { " fits" } else { "" })
            }
        };
        let unroll = counted.unroll.map(|turns| format!(" unroll {turns}")).unwrap_or_default();
        format!("for {label} {counter} in {range}{unroll}")
    }

    fn head(&mut self, stmt: &Stmt) -> String {
        let kernel = self.kernel;
        match *stmt {
            Stmt::Let(value, ref expr) => {
                let ty = kernel.values[value].ty;
                let expr = self.expr(expr, ty);
                format!("let {}: {ty} = {expr}", self.operand(value.into()))
            }
            Stmt::Set(var, a) => format!("{} = {}", self.name(Named::Var(var)), self.operand(a)),
            Stmt::Store(address, a) => format!("{} = {}", self.address(address, kernel.type_of(a)), self.operand(a)),
            Stmt::If(condition, ..) => format!("if {}", self.operand(condition)),
            Stmt::Loop(label, _) => format!("loop {}", self.name(Named::Label(label))),
            Stmt::For(ref counted) => self.for_loop(counted),
            Stmt::Scope(label, _) => format!("scope {}", self.name(Named::Label(label))),
            Stmt::Break(label) => format!("break {}", self.name(Named::Label(label))),
            Stmt::Continue(label) => format!("continue {}", self.name(Named::Label(label))),
            Stmt::Return => "return".to_owned(),
            Stmt::Check(holds, site, ref words) => {
                format!("check {} {}({})", self.operand(holds), word(kernel.sites[site].kind), self.list(words))
            }
            Stmt::Print(site, ref words) => format!("print {}({})", word(kernel.sites[site].kind), self.list(words)),
            Stmt::Barrier => "barrier".to_owned(),
            Stmt::Clear(memory) => format!("clear {}", self.name(Named::Memory(memory))),
            Stmt::WriteImage(image, at, pixel) => {
                format!("{}({}) = {}", self.name(Named::Image(image)), self.list(&at), self.operand(pixel))
            }
        }
    }

    fn block(&mut self, block: &Block, indent: usize) -> fmt::Result {
        for Statement { kind, .. } in block {
            let head = self.head(kind);
            write!(self.body, "{:indent$}{head}", "")?;
            for (place, inner) in kind.blocks().enumerate().filter(|(place, inner)| *place == 0 || !inner.is_empty()) {
                self.body += [" {\n", " else {\n"][place];
                self.block(inner, indent + 4)?;
                write!(self.body, "{:indent$}}}", "")?;
            }
            self.body.push('\n');
        }
        Ok(())
    }
}

fn declaration(kernel: &Kernel, item: Named, name: &str) -> Option<String> {
    Some(match item {
        Named::Value(_) | Named::Label(_) => return None,
        Named::Var(var) => format!("var {name}: {}", kernel.vars[var].ty),
        Named::Memory(memory) => {
            let MemoryInfo { ty, mixed, space, .. } = &kernel.memories[memory];
            let space = match *space {
                Space::Global { argument, element_bytes, access } if element_bytes == ty.bytes() => {
                    format!("{} {argument}", word(access))
                }
                Space::Global { argument, element_bytes, access } => {
                    format!("{} {argument} bytes {element_bytes}", word(access))
                }
                Space::Local(count) => format!("local {count}"),
                Space::Private(count) => format!("private {count}"),
                Space::Constant(ref table) => {
                    format!("constant({})", table.iter().map(Const::to_string).collect::<Vec<_>>().join(", "))
                }
            };
            format!("memory {name}: {ty} {space}{}", if *mixed { " mixed" } else { "" })
        }
        Named::Input(input) => {
            let source = match kernel.inputs[input].source {
                InputSource::Field { argument, offset, .. } => format!("field {argument} {offset}"),
                InputSource::Len(argument) => format!("len {argument}"),
                InputSource::ImageSize(argument, axis) => format!("image_size {argument} {axis}"),
                InputSource::GridSize(axis) => format!("grid_size {axis}"),
                InputSource::GridStart(axis) => format!("grid_start {axis}"),
                InputSource::GridEnd(axis) => format!("grid_end {axis}"),
            };
            format!("input {name}: {} {source}", kernel.inputs[input].ty)
        }
        Named::Image(image) => {
            let ImageInfo { argument, channel, written, .. } = kernel.images[image];
            format!("image {name}: {channel} {} {argument}", if written { "write" } else { "read" })
        }
    })
}
