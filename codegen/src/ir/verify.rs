//! Checks the rules that the module's page states.

use super::*;

/// Says which rule `kernel` breaks first, if any.
pub fn verify(kernel: &Kernel) -> Result<(), String> {
    let (values, labels) = (vec![State::Unseen; kernel.values.len()], vec![State::Unseen; kernel.labels.len()]);
    Verifier { kernel, values, labels, ids: vec![false; kernel.statements.len()] }.block(&kernel.body)
}

impl Kernel {
    /// In a debug build, panics with the kernel's text if `pass` has left it invalid.
    #[track_caller]
    pub fn assert_valid(&self, pass: &str) {
        if cfg!(debug_assertions)
            && let Err(fault) = verify(self)
        {
            panic!("invalid IR after {pass}: {fault}\n{self}");
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Visible,
    /// A visible label that `Continue` may name.
    Looping,
    Gone,
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    values: Vec<State>,
    labels: Vec<State>,
    /// Whether each id has been met.
    ids: Vec<bool>,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

impl Verifier<'_> {
    fn block(&mut self, block: &Block) -> Result<(), String> {
        for (place, Statement { id, kind, at }) in block.iter().enumerate() {
            let early_jump =
                matches!(kind, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return) && place + 1 < block.len();
            let unique = require(!std::mem::replace(&mut self.ids[id.index()], true), "two statements have one id");
            require(!early_jump, "a statement follows a jump").and_then(|()| self.enter(kind)).and(unique).map_err(
                |rule| {
                    let mut head = kind.clone();
                    head.blocks_mut().for_each(Vec::clear);
                    format!("{at}: {rule} in {head:?}")
                },
            )?;
            kind.blocks().try_for_each(|inner| self.block(inner))?;
            if let Some(label) = kind.label() {
                self.labels[label.index()] = State::Gone;
            }
            if let Stmt::For(counted) = kind {
                self.values[counted.counter.index()] = State::Gone;
            }
        }
        for statement in block {
            if let Stmt::Let(value, _) = statement.kind {
                self.values[value.index()] = State::Gone;
            }
        }
        Ok(())
    }

    fn enter(&mut self, stmt: &Stmt) -> Verdict {
        let mut visible = true;
        stmt.each_operand(|operand| {
            visible &= operand.as_value().is_none_or(|value| self.values[value.index()] == State::Visible);
        });
        require(visible, "a value is used where it is not visible")?;
        if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = stmt {
            let before = std::mem::replace(&mut self.values[value.index()], State::Visible);
            require(before == State::Unseen, "a value is defined twice")?;
        }
        if let Some(label) = stmt.label() {
            let state = if matches!(stmt, Stmt::Scope(..)) { State::Visible } else { State::Looping };
            let before = std::mem::replace(&mut self.labels[label.index()], state);
            require(matches!(before, State::Unseen), "a label is defined twice")?;
        }
        self.statement(stmt)
    }

    fn is(&self, operand: Operand, ty: impl Into<Type>) -> bool {
        self.kernel.type_of(operand) == ty.into()
    }

    fn all(&self, operands: &[Operand], ty: impl Into<Type> + Copy) -> bool {
        operands.iter().all(|&operand| self.is(operand, ty))
    }

    fn is_integer(&self, operand: Operand) -> bool {
        let ty = self.kernel.type_of(operand);
        ty.lanes == 1 && ty.scalar.is_integer()
    }

    fn statement(&self, stmt: &Stmt) -> Verdict {
        let kernel = self.kernel;
        let scalars = |words: &[Operand]| words.iter().all(|&word| kernel.type_of(word).lanes == 1);
        match *stmt {
            Stmt::Let(value, ref expr) => {
                let ty = kernel.values[value].ty;
                require(ty.lanes == 1 || ty.scalar != Scalar::Bool, "there are no vectors of bool")?;
                if let Some(address) = stmt.address() {
                    self.address(address, ty)?;
                }
                require(self.gives(expr, ty), "the types do not fit the operation")
            }
            Stmt::Set(var, a) => require(self.is(a, kernel.vars[var].ty), "the variable has another type"),
            Stmt::Store(address, a) => {
                require(!kernel.memories[address.memory].is_read_only(), "the memory is read-only")?;
                self.address(address, kernel.type_of(a))
            }
            Stmt::If(condition, ..) => require(self.is(condition, Scalar::Bool), "the condition is not a bool"),
            Stmt::For(ForLoop { counter, .. }) => {
                let mut alike = self.is_integer(counter.into());
                stmt.each_operand(|bound| alike &= self.is(bound, kernel.values[counter].ty));
                require(alike, "the counter and its bounds are not of one integer type")
            }
            Stmt::Break(label) => require(
                matches!(self.labels[label.index()], State::Visible | State::Looping),
                "no such label encloses it",
            ),
            Stmt::Continue(label) => require(self.labels[label.index()] == State::Looping, "no such loop encloses it"),
            Stmt::Check(holds, site, ref words) => require(
                self.is(holds, Scalar::Bool) && scalars(words) && !kernel.sites[site].kind.prints(),
                "a check takes a bool, a panic's site and scalars",
            ),
            Stmt::Print(_, ref words) => require(scalars(words), "only scalars are printed"),
            Stmt::Clear(memory) => require(matches!(kernel.memories[memory].space, Space::Local(_)), "it is not local"),
            Stmt::WriteImage(image, at, pixel) => {
                let ImageInfo { channel, written, .. } = kernel.images[image];
                let fits = written && self.all(&at, Scalar::I32) && self.is(pixel, Type { scalar: channel, lanes: 4 });
                require(fits, "the image cannot be written so")
            }
            Stmt::Loop(..) | Stmt::Scope(..) | Stmt::Return | Stmt::Barrier => Ok(()),
        }
    }

    fn address(&self, address: Address, ty: Type) -> Verdict {
        let memory = &self.kernel.memories[address.memory];
        require(self.is_integer(address.index), "the index is not an integer")?;
        require(memory.mixed || memory.ty.scalar == ty.scalar, "the memory is not mixed, and holds another type")
    }

    fn gives(&self, expr: &Expr, ty: Type) -> bool {
        use BinaryOp::*;
        use Scalar::*;
        let kernel = self.kernel;
        let of = |operand| kernel.type_of(operand);
        let scalar = ty.scalar;
        match *expr {
            Expr::Copy(a) => self.is(a, ty),
            Expr::Neg(a) => self.is(a, ty) && scalar != Bool,
            Expr::Not(a) => self.is(a, ty) && !scalar.is_float(),
            Expr::Binary(Shl | Shr, a, b) => {
                self.is(a, ty)
                    && scalar.is_integer()
                    && of(b).scalar.is_integer()
                    && [1, ty.lanes].contains(&of(b).lanes)
            }
            Expr::Binary(And | Or | Xor, a, b) => self.all(&[a, b], ty) && !scalar.is_float(),
            Expr::Binary(_, a, b) => self.all(&[a, b], ty) && scalar != Bool,
            Expr::Compare(_, a, b) => scalar == Bool && of(a) == of(b) && of(a).lanes == 1,
            Expr::Fits(op, a, b) => scalar == Bool && of(a) == of(b) && self.is_integer(a) && op <= Mul,
            Expr::Select(condition, a, b) => self.is(condition, Bool) && self.all(&[a, b], ty),
            Expr::Cast(a) => of(a).lanes == ty.lanes && scalar != Bool && (of(a).scalar != Bool || scalar.is_integer()),
            Expr::Bitcast(a) => of(a).bytes() == ty.bytes(),
            Expr::Call(intrinsic, ref operands) => {
                operands.len() == intrinsic.arity()
                    && intrinsic.result(of(operands[0])) == ty
                    && self.all(&operands[1..], intrinsic.later_operand(of(operands[0])))
            }
            Expr::Vector(ref lanes) => ty.lanes > 1 && lanes.len() == ty.lanes.into() && self.all(lanes, scalar),
            Expr::Lane(a, lane) => ty == of(a).scalar.into() && of(a).lanes > lane.max(1),
            Expr::WithLane(a, lane, b) => self.is(a, ty) && self.is(b, scalar) && ty.lanes > lane.max(1),
            Expr::Get(var) => kernel.vars[var].ty == ty,
            Expr::Load(_) => true,
            Expr::Input(input) => kernel.inputs[input].ty == ty,
            Expr::Grid(query, axis) => ty == U64.into() && axis < kernel.rank && query != GridQuery::GlobalSize,
            Expr::Thread(_, axis) => (ty == U64.into() || ty == U32.into()) && axis < 3,
            Expr::Atomic(op, address, ref operands, _) => {
                let memory = &kernel.memories[address.memory];
                let arity = usize::from(op != AtomicOp::Load) + usize::from(op == AtomicOp::CompareExchange);
                let shared = !memory.is_read_only() && !matches!(memory.space, Space::Private(_));
                shared && ty.lanes == 1 && scalar.bytes() >= 4 && operands.len() == arity && self.all(operands, ty)
            }
            Expr::Group(op, ref operands) => match (op, &operands[..]) {
                (GroupOp::Broadcast, &[a, source]) => ty.lanes == 1 && self.is(a, ty) && self.is(source, U64),
                (GroupOp::Subgroup(SubgroupOp::Shuffle), operands) => {
                    matches!(*operands, [a, lane] if ty.lanes == 1 && self.is(a, ty) && self.is(lane, Scalar::U32))
                }
                (GroupOp::Mma(factors), _) => {
                    operands.split_at_checked(factors.words()).is_some_and(|(words, sums)| {
                        let result = Type { scalar: factors.sum(), lanes: mma::SUMS as u8 };
                        self.all(words, factors.word())
                            && self.all(sums, ty.scalar)
                            && sums.len() == mma::SUMS
                            && ty == result
                    })
                }
                (_, &[a]) => ty.lanes == 1 && self.is(a, ty) && op != GroupOp::Broadcast,
                _ => false,
            },
            Expr::ReadImage(image, at) => {
                let ImageInfo { channel, written, .. } = kernel.images[image];
                !written && self.all(&at, I32) && ty == Type { scalar: channel, lanes: 4 }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_broken_rule_is_named() {
        let valid = parse("kernel k\n var v: u64\n loop 'a { let x = v + 1\n v = x\n break 'a }");
        let fault = |change: fn(&mut Kernel, Block)| {
            let mut kernel = valid.clone();
            let inner = kernel.body[0].kind.blocks().next().unwrap().clone();
            change(&mut kernel, inner);
            verify(&kernel).unwrap_err()
        };
        assert!(fault(|kernel, inner| kernel.body.push(inner[2].clone())).contains("not visible"));
        assert!(fault(|kernel, inner| kernel.body.push(inner[0].clone())).contains("defined twice"));
        assert!(fault(|kernel, inner| kernel.body.push(inner[3].clone())).contains("no such label"));
        assert!(fault(|kernel, inner| kernel.body[0].id = inner[0].id).contains("one id"));
        assert!(fault(|kernel, _| kernel.vars[Var::new(0)].ty = Scalar::F32.into()).contains("types do not fit"));
    }
}
