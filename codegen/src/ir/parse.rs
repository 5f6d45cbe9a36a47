//! Reads the text form, for tests. It panics on any mistake.

use std::fmt::Debug;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;

use super::text::word;
use super::*;

/// The verified kernel that `text` describes. Each statement's position is its line, and each check gets a new site,
/// whose message lists its words.
pub fn parse(text: &str) -> Kernel {
    let mut parser = Parser { tokens: tokens(text), ..Parser::default() };
    parser.tokens.reverse();
    parser.expect("kernel");
    parser.kernel.name = parser.next().to_owned();
    parser.kernel.rank = if parser.eat("rank") { parser.number() } else { 1 };
    parser.kernel.group_size = parser.eat("group").then(|| [(); 3].map(|()| parser.number()));
    parser.kernel.fast_math = parser.eat("fast_math");
    parser.kernel.body = parser.statements();
    verify(&parser.kernel).unwrap_or_else(|fault| panic!("{fault}\n{}", parser.kernel));
    parser.kernel
}

fn tokens(text: &str) -> Vec<(&str, u32)> {
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.split("//").next().unwrap().trim_start();
        while !rest.is_empty() {
            let at = |place: usize| rest.as_bytes().get(place).copied().unwrap_or(b' ');
            let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_#".contains(&byte) || byte > 127;
            let mut end = 1;
            if in_word(at(0)) || (b"%$'-".contains(&at(0)) && in_word(at(1))) {
                while in_word(at(end))
                    || (at(end + 1).is_ascii_digit() && (at(end) == b'.' || (at(end), at(end - 1)) == (b'-', b'e')))
                {
                    end += 1;
                }
            } else if let Some(long) =
                ["..=", "..", "<<", ">>", "<=", ">=", "==", "!="].iter().find(|long| rest.starts_with(**long))
            {
                end = long.len();
            }
            tokens.push((&rest[..end], number));
            rest = rest[end..].trim_start();
        }
    }
    tokens
}

#[derive(Clone, Copy)]
enum Item {
    Value(Value),
    Var(Var),
    Memory(Memory),
    Input(Input),
    Image(Image),
    Label(Label),
}

/// An expression that is not yet a statement, so that what surrounds it can still name it or decide its type.
enum Term<'a> {
    Literal(&'a str),
    Expr(Expr, Type),
}

const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};
const U64: Type = Type { scalar: Scalar::U64, lanes: 1 };
const BOOL: Type = Type { scalar: Scalar::Bool, lanes: 1 };

fn variant<T: Debug + Copy>(name: &str, all: &[T]) -> Option<T> {
    all.iter().copied().find(|&variant| word(variant) == name)
}

fn given_name(name: &str) -> Option<String> {
    (!name.starts_with(['%', '$'])).then(|| name.split('#').next().unwrap().to_owned())
}

fn literal(text: &str, scalar: Scalar) -> Const {
    match scalar {
        Scalar::F32 => Const::float(scalar, text.parse::<f32>().expect(text).into()),
        Scalar::F64 => Const::float(scalar, text.parse().expect(text)),
        _ => Const::int(scalar, text.parse().expect(text)),
    }
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<(&'a str, u32)>,
    line: u32,
    kernel: Kernel,
    items: FxHashMap<&'a str, Item>,
    block: Block,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.last().map_or("}", |token| token.0)
    }

    fn next(&mut self) -> &'a str {
        let token;
        (token, self.line) = self.tokens.pop().expect("the text ends early");
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.next().is_empty()
    }

    fn expect(&mut self, token: &str) {
        assert_eq!(self.next(), token, "line {}", self.line);
    }

    fn number<T: std::str::FromStr<Err: Debug>>(&mut self) -> T {
        self.next().parse().unwrap_or_else(|error| panic!("line {}: {error:?}", self.line))
    }

    fn one_of<T: Debug + Copy>(&mut self, all: &[T]) -> T {
        variant(self.next(), all).unwrap_or_else(|| panic!("line {}: expected one of {all:?}", self.line))
    }

    fn ty(&mut self) -> Type {
        let text = self.next();
        let (scalar, lanes) = text.split_once('x').unwrap_or((text, "1"));
        Type { scalar: variant(scalar, &SCALARS).expect(text), lanes: lanes.parse().unwrap() }
    }

    fn item(&self, name: &str) -> Item {
        *self.items.get(name).unwrap_or_else(|| panic!("line {}: `{name}` is unknown", self.line))
    }

    fn at(&self) -> Location {
        Location { file: "test.ir", line: self.line, column: 1 }
    }

    fn push(&mut self, kind: Stmt) {
        let at = self.at();
        self.block.push(self.kernel.statement(kind, at));
    }

    fn operand(&mut self, term: Term, hint: Type) -> Operand {
        match term {
            Term::Literal(text) => literal(text, hint.scalar).into(),
            Term::Expr(Expr::Copy(operand), _) => operand,
            Term::Expr(expr, ty) => {
                let value = self.kernel.temporary(ty);
                self.push(Stmt::Let(value, expr));
                value.into()
            }
        }
    }

    /// Emits a term now, so that it is evaluated before what follows it.
    fn settled(&mut self, term: Term<'a>) -> Term<'a> {
        let Term::Expr(_, ty) = term else { return term };
        Term::Expr(Expr::Copy(self.operand(term, ty)), ty)
    }

    /// Literals take the type of the last term that has one.
    fn alike(&mut self, terms: Vec<Term>, hint: Type) -> (Vec<Operand>, Type) {
        let ty = terms.iter().rev().find_map(|term| if let Term::Expr(_, ty) = term { Some(*ty) } else { None });
        (terms.into_iter().map(|term| self.operand(term, ty.unwrap_or(hint))).collect(), ty.unwrap_or(hint))
    }

    fn value(&mut self, hint: Type) -> Operand {
        let term = self.expr(hint);
        self.operand(term, hint)
    }

    fn terms(&mut self, hint: Type) -> Vec<Term<'a>> {
        self.expect("(");
        let mut terms = Vec::new();
        while !self.eat(")") {
            let term = self.expr(hint);
            terms.push(self.settled(term));
            self.eat(",");
        }
        terms
    }

    fn values(&mut self, hint: Type) -> Vec<Operand> {
        self.terms(hint).into_iter().map(|term| self.operand(term, hint)).collect()
    }

    fn expr(&mut self, hint: Type) -> Term<'a> {
        use BinaryOp::*;
        use CompareOp::*;
        let mut left = self.primary(hint);
        loop {
            let symbol = self.peek();
            let binary = [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr].into_iter().find(|op| op.symbol() == symbol);
            let compare = [Eq, Ne, Lt, Le, Gt, Ge].into_iter().find(|op| op.symbol() == symbol);
            if binary.is_none() && compare.is_none() && symbol != "as" && symbol != "bitcast" {
                return left;
            }
            self.next();
            left = self.settled(left);
            left = if binary.is_none() && compare.is_none() {
                let a = self.operand(left, U64);
                Term::Expr(if symbol == "as" { Expr::Cast(a) } else { Expr::Bitcast(a) }, self.ty())
            } else {
                let right = self.primary(if let Term::Expr(_, ty) = left { ty } else { hint });
                let (both, _) = self.alike(vec![left, right], if hint == BOOL { U64 } else { hint });
                match binary {
                    Some(op) => Term::Expr(Expr::Binary(op, both[0], both[1]), self.kernel.type_of(both[0])),
                    None => Term::Expr(Expr::Compare(compare.unwrap(), both[0], both[1]), BOOL),
                }
            };
        }
    }

    fn primary(&mut self, hint: Type) -> Term<'a> {
        let token = self.next();
        let constant = |constant: Const| Term::Expr(Expr::Copy(constant.into()), constant.scalar.into());
        if token.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
            || ["inff", "-inff", "NaNf"].iter().any(|start| token.starts_with(start))
        {
            let typed = SCALARS.iter().find_map(|&scalar| Some(literal(token.strip_suffix(&word(scalar))?, scalar)));
            return typed.map_or(Term::Literal(token), constant);
        }
        match token {
            "true" | "false" => constant(Const::bool(token == "true")),
            "(" => (self.expr(hint), self.expect(")")).0,
            "!" => {
                let inner = self.primary(hint);
                let a = self.operand(inner, hint);
                Term::Expr(Expr::Not(a), self.kernel.type_of(a))
            }
            "atomic" => {
                use AtomicOp::*;
                use Ordering::*;
                let op = self.one_of(&[Load, Store, Swap, CompareExchange, Add, Sub, And, Or, Xor, Min, Max]);
                let order = self.one_of(&[Relaxed, Acquire, Release, AcqRel, SeqCst]);
                let name = self.next();
                let Item::Memory(memory) = self.item(name) else { panic!("`{name}` is not a memory") };
                let (address, ty) = self.address(memory);
                Term::Expr(Expr::Atomic(op, address, self.values(ty), order), ty)
            }
            _ if self.peek() == "(" && !matches!(self.items.get(token), Some(Item::Image(_))) => self.call(token, hint),
            _ => match self.item(token) {
                Item::Value(value) => Term::Expr(Expr::Copy(value.into()), self.kernel.values[value].ty),
                Item::Var(var) => Term::Expr(Expr::Get(var), self.kernel.vars[var].ty),
                Item::Input(input) => Term::Expr(Expr::Input(input), self.kernel.inputs[input].ty),
                Item::Memory(memory) => {
                    let (address, ty) = self.address(memory);
                    Term::Expr(Expr::Load(address), ty)
                }
                Item::Image(image) => {
                    let at = self.values(Scalar::I32.into());
                    let ty = Type { scalar: self.kernel.images[image].channel, lanes: 4 };
                    Term::Expr(Expr::ReadImage(image, [at[0], at[1]]), ty)
                }
                Item::Label(_) => panic!("line {}: `{token}` is a label", self.line),
            },
        }
    }

    fn call(&mut self, name: &str, hint: Type) -> Term<'a> {
        use Combine::*;
        use GridQuery::*;
        let mut terms = self.terms(if hint == BOOL { U64 } else { hint });
        let small = |term: Term| if let Term::Literal(text) = term { text.parse().unwrap() } else { panic!("{name}") };
        if let Some(query) = variant(name.trim_start_matches("thread_"), &[GlobalId, GlobalSize, LocalId, GroupId]) {
            let axis = small(terms.remove(0));
            return match name.starts_with("thread_") {
                true => Term::Expr(Expr::Thread(query, axis), if hint.scalar == Scalar::U32 { hint } else { U64 }),
                false => Term::Expr(Expr::Grid(query, axis), U64),
            };
        }
        let lane = name.ends_with("lane").then(|| small(terms.remove(1)));
        let intrinsic = Intrinsic::ALL.iter().copied().find(|intrinsic| intrinsic.name() == name);
        let second = match intrinsic {
            Some(Intrinsic::RotateLeft | Intrinsic::RotateRight | Intrinsic::Powi) => {
                Some(self.operand(terms.remove(1), intrinsic.unwrap().later_operand(hint)))
            }
            _ if name == "subgroup_shuffle" => Some(self.operand(terms.remove(1), Scalar::U32.into())),
            _ => (name == "broadcast").then(|| self.operand(terms.remove(1), U64)),
        };
        let condition = (name == "select").then(|| self.operand(terms.remove(0), BOOL));
        let (mut all, ty) = self.alike(terms, hint);
        all.extend(second);
        let groups = [Add, Min, Max, And, Or]
            .map(|how| [GroupOp::Reduce(how), GroupOp::InclusiveScan(how), GroupOp::ExclusiveScan(how)]);
        let subgroups =
            [SubgroupOp::Reduce(Add), SubgroupOp::ExclusiveScan(Add), SubgroupOp::Shuffle].map(GroupOp::Subgroup);
        let fits = variant(name.trim_start_matches("fits_"), &[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul]);
        let (expr, ty) = match (name, intrinsic, fits) {
            (_, Some(intrinsic), _) => (Expr::Call(intrinsic, all), intrinsic.result(ty)),
            (_, _, Some(op)) => (Expr::Fits(op, all[0], all[1]), BOOL),
            ("neg", ..) => (Expr::Neg(all[0]), ty),
            ("select", ..) => (Expr::Select(condition.unwrap(), all[0], all[1]), ty),
            ("vector", ..) => (Expr::Vector(all.clone()), Type { lanes: all.len() as u8, ..ty }),
            ("lane", ..) => (Expr::Lane(all[0], lane.unwrap()), ty.scalar.into()),
            ("with_lane", ..) => (Expr::WithLane(all[0], lane.unwrap(), all[1]), self.kernel.type_of(all[0])),
            _ if let Some(op) = variant(name, &subgroups) => (Expr::Group(op, all), ty),
            ("broadcast", ..) => (Expr::Group(GroupOp::Broadcast, all), ty),
            _ => (Expr::Group(variant(name, groups.as_flattened()).expect(name), all), ty),
        };
        Term::Expr(expr, ty)
    }

    fn address(&mut self, memory: Memory) -> (Address, Type) {
        self.expect("[");
        let index = self.value(U64);
        let ty = if self.eat(":") { self.ty() } else { self.kernel.memories[memory].ty };
        let aligned = !self.eat("unaligned");
        self.expect("]");
        (Address { memory, index, aligned }, ty)
    }

    fn declare(&mut self, keyword: &str) {
        let token = self.next();
        self.expect(":");
        let (ty, name) = (self.ty(), given_name(token).unwrap_or_default());
        let item = match keyword {
            "var" => Item::Var(self.kernel.vars.add(VarInfo { ty, name: given_name(token) })),
            "memory" => {
                let (space, mixed) = (self.space(ty), self.eat("mixed"));
                Item::Memory(self.kernel.memories.add(MemoryInfo { name, ty, mixed, space }))
            }
            "image" => {
                let (written, argument) = (self.next() == "write", self.number());
                Item::Image(self.kernel.images.add(ImageInfo { name, argument, channel: ty.scalar, written }))
            }
            _ => {
                let source = match self.next() {
                    "field" => InputSource::Field { argument: self.number(), offset: self.number(), stored: ty },
                    "len" => InputSource::Len(self.number()),
                    "image_size" => InputSource::ImageSize(self.number(), self.number()),
                    "grid_size" => InputSource::GridSize(self.number()),
                    "grid_start" => InputSource::GridStart(self.number()),
                    "grid_end" => InputSource::GridEnd(self.number()),
                    other => panic!("`{other}` is not a source"),
                };
                Item::Input(self.kernel.input(source, ty, &name))
            }
        };
        self.items.insert(token, item);
    }

    fn space(&mut self, ty: Type) -> Space {
        if self.eat("local") {
            Space::Local(self.number())
        } else if self.eat("private") {
            Space::Private(self.number())
        } else if self.eat("constant") {
            Space::Constant(self.values(ty).iter().map(|entry| entry.as_const().unwrap()).collect())
        } else {
            let access = self.one_of(&[Access::Read, Access::Write, Access::Own, Access::Atomic]);
            let argument = self.number();
            Space::Global {
                argument,
                element_bytes: if self.eat("bytes") { self.number() } else { ty.bytes() },
                access,
            }
        }
    }

    fn define(&mut self, name: &'a str, ty: Type) -> Value {
        let value = self.kernel.values.add(ValueInfo { ty, name: given_name(name) });
        self.items.insert(name, Item::Value(value));
        value
    }

    fn new_label(&mut self) -> Label {
        let label = self.kernel.labels.add(LabelInfo::default());
        if self.peek().starts_with('\'') {
            let name = self.next();
            self.items.insert(name, Item::Label(label));
        }
        label
    }

    fn site(&mut self) -> (Site, Vec<Operand>) {
        use SiteKind::*;
        let kind = self.one_of(&[Bounds, Overflow, Division, Assertion, Stdout, Stderr]);
        let info = SiteInfo { at: self.at(), kind, message: Message::new(|words| format!("{words:?}")) };
        (self.kernel.sites.add(info), if self.peek() == "(" { self.values(U64) } else { Vec::new() })
    }

    fn braces(&mut self) -> Block {
        self.expect("{");
        let line = self.line;
        let block = self.statements();
        self.expect("}");
        self.line = line;
        block
    }

    fn statements(&mut self) -> Block {
        let outer = std::mem::take(&mut self.block);
        while self.peek() != "}" {
            match self.next() {
                keyword @ ("var" | "memory" | "input" | "image") => self.declare(keyword),
                first => {
                    let (at, kind) = (self.at(), self.statement(first));
                    self.block.push(self.kernel.statement(kind, at));
                }
            }
        }
        std::mem::replace(&mut self.block, outer)
    }

    fn statement(&mut self, first: &'a str) -> Stmt {
        match first {
            "let" => {
                let name = self.next();
                let hint = if self.eat(":") { self.ty() } else { U64 };
                self.expect("=");
                match self.expr(hint) {
                    Term::Expr(expr, ty) => Stmt::Let(self.define(name, ty), expr),
                    number => Stmt::Let(self.define(name, hint), Expr::Copy(self.operand(number, hint))),
                }
            }
            "if" => Stmt::If(self.value(BOOL), self.braces(), if self.eat("else") { self.braces() } else { vec![] }),
            "loop" => Stmt::Loop(self.new_label(), self.braces()),
            "scope" => Stmt::Scope(self.new_label(), self.braces()),
            "for" => self.for_loop(),
            "return" => Stmt::Return,
            "barrier" => Stmt::Barrier,
            "check" => {
                let (holds, (site, words)) = (self.value(BOOL), self.site());
                Stmt::Check(holds, site, words)
            }
            "print" => {
                let (site, words) = self.site();
                Stmt::Print(site, words)
            }
            "break" | "continue" | "clear" => {
                let name = self.next();
                match self.item(name) {
                    Item::Label(label) if first == "break" => Stmt::Break(label),
                    Item::Label(label) => Stmt::Continue(label),
                    Item::Memory(memory) => Stmt::Clear(memory),
                    _ => panic!("line {}: cannot {first} `{name}`", self.line),
                }
            }
            _ => match self.item(first) {
                Item::Var(var) => Stmt::Set(var, self.assigned(self.kernel.vars[var].ty)),
                Item::Memory(memory) => {
                    let (address, ty) = self.address(memory);
                    Stmt::Store(address, self.assigned(ty))
                }
                Item::Image(image) => {
                    let at = self.values(Scalar::I32.into());
                    Stmt::WriteImage(image, [at[0], at[1]], self.assigned(self.kernel.images[image].channel.into()))
                }
                _ => panic!("line {}: cannot assign to `{first}`", self.line),
            },
        }
    }

    fn assigned(&mut self, ty: Type) -> Operand {
        self.expect("=");
        self.value(ty)
    }

    fn for_loop(&mut self) -> Stmt {
        let (label, name) = (self.new_label(), self.next());
        self.expect("in");
        let (start, inclusive, end) = (self.expr(U64), self.next() == "..=", self.expr(U64));
        let (bounds, ty) = self.alike(vec![start, end], U64);
        let walk = match inclusive {
            true => Walk::UpInclusive,
            false if self.eat("rev") => Walk::Down,
            false if self.eat("step") => Walk::Step { step: self.value(ty), fits: self.eat("fits") },
            false => Walk::Up,
        };
        let (unroll, counter) = (self.eat("unroll").then(|| self.number()), self.define(name, ty));
        Stmt::For(ForLoop { label, counter, start: bounds[0], end: bounds[1], walk, unroll, body: self.braces() })
    }
}
