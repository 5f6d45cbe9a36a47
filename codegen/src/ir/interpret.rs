//! Runs a kernel as the IR's page defines it, so that tests can compare it before and after a pass.

use smallvec::{SmallVec, smallvec};

use super::*;

/// The bytes of a slice or value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Argument {
    /// Its contents, little-endian.
    pub bytes: Vec<u8>,
    /// What `InputSource::Len` gives.
    pub len: u64,
}

impl Argument {
    /// One element for each constant.
    pub fn new(elements: impl IntoIterator<Item = Const>) -> Self {
        let mut argument = Self::default();
        for element in elements {
            argument.bytes.extend(&element.bits.to_le_bytes()[..element.scalar.bytes()]);
            argument.len += 1;
        }
        argument
    }

    /// Integers of type `scalar`.
    pub fn ints(scalar: Scalar, elements: impl IntoIterator<Item = i128>) -> Self {
        Self::new(elements.into_iter().map(|element| Const::int(scalar, element)))
    }

    /// Floats of type `scalar`.
    pub fn floats(scalar: Scalar, elements: impl IntoIterator<Item = f64>) -> Self {
        Self::new(elements.into_iter().map(|element| Const::float(scalar, element)))
    }

    /// Its contents as `scalar`s.
    pub fn read(&self, scalar: Scalar) -> Vec<Const> {
        self.bytes.chunks_exact(scalar.bytes()).map(|bytes| decode(scalar, bytes.iter().copied())).collect()
    }
}

fn decode(scalar: Scalar, bytes: impl DoubleEndedIterator<Item = u8>) -> Const {
    Const { scalar, bits: bytes.rev().fold(0, |bits, byte| bits << 8 | u64::from(byte)) }
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The first check that failed.
    Panic {
        /// Which.
        site: Site,
        /// Whose.
        work_item: [u64; 3],
        /// The words of its message.
        words: Vec<u64>,
    },
    /// Something that the IR leaves undefined, or a thread that seems endless.
    Undefined(String),
}

/// A grid and arguments, which a run changes in place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// The grid that was asked for.
    pub grid: [u64; 3],
    /// For a bound kernel, the hardware's grid.
    pub threads: Option<[u64; 3]>,
    /// For a split grid, `GridStart` and `GridEnd`.
    pub part: Option<[[u64; 3]; 2]>,
    /// The arguments, by number.
    pub arguments: Vec<Argument>,
    /// What was printed.
    pub printed: Vec<(Site, Vec<u64>)>,
}

/// Turns of loops, since passes keep the number of those.
const MOST_TURNS: usize = 50_000;

/// The lanes of a value. `None` is unspecified.
type Lanes = SmallVec<[Option<Const>; 1]>;
type Bytes = Vec<Option<u8>>;

/// A block that is running, and the statement that it belongs to.
struct Frame<'a> {
    owner: Option<&'a Stmt>,
    rest: &'a [Statement],
}

struct Thread<'a> {
    id: [u64; 3],
    values: Vec<Lanes>,
    vars: Vec<Lanes>,
    private: Vec<Bytes>,
    frames: Vec<Frame<'a>>,
    turns: usize,
}

struct Machine<'a> {
    kernel: &'a Kernel,
    launch: &'a mut Launch,
    group_size: [u64; 3],
    shared: Vec<Bytes>,
    reported: Option<Failure>,
}

fn undefined<T>(what: impl Into<String>) -> Result<T, Failure> {
    Err(Failure::Undefined(what.into()))
}

fn ids([x, y, z]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..x * y * z).map(move |linear| [linear % x, linear / x % y, linear / (x * y)])
}

impl Launch {
    /// A launch of an unbound kernel. Set `threads` for a bound one.
    pub fn new(grid: [u64; 3], arguments: Vec<Argument>) -> Self {
        Self { grid, arguments, ..Self::default() }
    }

    /// How a run would end, and what it would leave.
    pub fn outcome(&self, kernel: &Kernel) -> (Result<(), Failure>, Self) {
        let mut launch = self.clone();
        (launch.run(kernel), launch)
    }

    /// Runs the threads in order, each up to its next barrier, until the first failure.
    pub fn run(&mut self, kernel: &Kernel) -> Result<(), Failure> {
        let threads = self.threads.unwrap_or(self.grid);
        let group_size = kernel.group_size.unwrap_or([1; 3]).map(u64::from);
        let mut machine = Machine { kernel, launch: self, group_size, shared: Vec::new(), reported: None };
        ids([0, 1, 2].map(|axis| threads[axis].div_ceil(group_size[axis]))).try_for_each(|group| machine.group(group))
    }
}

impl<'a> Machine<'a> {
    fn group(&mut self, group: [u64; 3]) -> Result<(), Failure> {
        let kernel = self.kernel;
        let contents = |(_, memory): (_, &MemoryInfo)| match &memory.space {
            Space::Constant(table) => Argument::new(table.iter().copied()).bytes.into_iter().map(Some).collect(),
            _ => vec![None; memory.bytes().unwrap_or(0)],
        };
        self.shared = kernel.memories.iter().map(contents).collect();
        let start = |local: [u64; 3]| Thread {
            id: [0, 1, 2].map(|axis| group[axis] * self.group_size[axis] + local[axis]),
            values: vec![Lanes::new(); kernel.values.len()],
            vars: kernel.vars.iter().map(|(_, var)| smallvec![None; var.ty.lanes.into()]).collect(),
            private: self.shared.clone(),
            frames: vec![Frame { owner: None, rest: &kernel.body }],
            turns: 0,
        };
        let mut threads: Vec<Thread> = ids(self.group_size).map(start).collect();
        loop {
            let stops: Vec<_> = threads.iter_mut().map(|thread| self.advance(thread)).collect::<Result<_, _>>()?;
            if stops.iter().any(|stop| stop.map(std::ptr::from_ref) != stops[0].map(std::ptr::from_ref)) {
                return undefined("only part of a group reached a barrier");
            }
            match stops[0] {
                None => return self.reported.take().map_or(Ok(()), Err),
                Some(Stmt::Clear(memory)) => self.shared[memory.index()].fill(Some(0)),
                Some(Stmt::Let(value, Expr::Group(op, operands))) => {
                    let each = threads.iter().map(|thread| thread.known(operands[0]));
                    let mut results: Vec<Const> = each.collect::<Result<_, _>>()?;
                    fold::group(*op, &mut results);
                    for (place, thread) in threads.iter_mut().enumerate() {
                        let source =
                            operands.get(1).map_or(Ok(place), |&id| thread.known(id).map(|id| id.bits as _))?;
                        let Some(&result) = results.get(source) else { return undefined("a broadcast from outside") };
                        thread.values[value.index()] = smallvec![Some(result)];
                    }
                }
                Some(_) => {}
            }
        }
    }

    /// Runs a thread to its end, or to a statement that it must run with its group.
    fn advance(&mut self, thread: &mut Thread<'a>) -> Result<Option<&'a Stmt>, Failure> {
        while let Some(frame) = thread.frames.last_mut() {
            thread.turns +=
                usize::from(frame.rest.is_empty() && matches!(frame.owner, Some(Stmt::Loop(..) | Stmt::For(_))));
            if thread.turns > MOST_TURNS {
                return undefined("the thread does not end");
            }
            match frame.rest.split_off_first() {
                Some(statement) if statement.kind.is_collective() => return Ok(Some(&statement.kind)),
                Some(statement) => self.execute(thread, &statement.kind).map_err(|failure| match failure {
                    Failure::Undefined(what) => Failure::Undefined(format!("{}: {what}", statement.at)),
                    panic => panic,
                })?,
                None => match thread.frames.pop().and_then(|frame| frame.owner) {
                    Some(owner @ Stmt::Loop(_, body)) => thread.frames.push(Frame { owner: Some(owner), rest: body }),
                    Some(owner @ Stmt::For(counted)) => thread.turn(owner, counted, false)?,
                    _ => {}
                },
            }
        }
        Ok(None)
    }

    fn execute(&mut self, thread: &mut Thread<'a>, stmt: &'a Stmt) -> Result<(), Failure> {
        let owner = Some(stmt);
        match stmt {
            Stmt::Let(value, expr) => {
                thread.values[value.index()] = self.evaluate(thread, expr, self.kernel.values[*value].ty)?;
            }
            Stmt::Set(var, a) => thread.vars[var.index()] = thread.lanes(*a),
            Stmt::Store(address, a) => self.store(thread, *address, self.kernel.type_of(*a), &thread.lanes(*a))?,
            Stmt::If(condition, then, otherwise) => {
                let rest = if thread.known(*condition)?.bits != 0 { then } else { otherwise };
                thread.frames.push(Frame { owner, rest });
            }
            Stmt::Loop(_, rest) | Stmt::Scope(_, rest) => thread.frames.push(Frame { owner, rest }),
            Stmt::For(counted) => thread.turn(stmt, counted, true)?,
            Stmt::Break(label) | Stmt::Continue(label) => {
                let named = |frame: &Frame| frame.owner.and_then(Stmt::label) == Some(*label);
                let depth = thread.frames.iter().rposition(named).unwrap();
                thread.frames[depth].rest = &[];
                thread.frames.truncate(depth + usize::from(matches!(stmt, Stmt::Continue(_))));
            }
            Stmt::Return => thread.frames.clear(),
            Stmt::Check(holds, site, words) if thread.known(*holds)?.bits == 0 => {
                return Err(self.reported.take().unwrap_or(self.panic(thread, *site, words)?));
            }
            Stmt::Print(site, words) if self.kernel.sites[*site].kind.prints() => {
                self.launch.printed.push((*site, thread.words(words)));
            }
            Stmt::Print(site, words) => {
                let panic = self.panic(thread, *site, words)?;
                self.reported.get_or_insert(panic);
            }
            Stmt::WriteImage(..) => return undefined("images are not interpreted"),
            Stmt::Check(..) | Stmt::Barrier | Stmt::Clear(_) => {}
        }
        Ok(())
    }

    fn panic(&self, thread: &Thread, site: Site, words: &[Operand]) -> Result<Failure, Failure> {
        let (mut work_item, mut words) = (thread.id, thread.words(words));
        if self.launch.threads.is_some() {
            let rank = usize::from(self.kernel.rank);
            if words.len() < rank {
                return undefined("a check of a bound kernel does not name its work-item");
            }
            work_item = [0; 3];
            work_item[..rank].copy_from_slice(words.drain(..rank).as_slice());
        }
        Ok(Failure::Panic { site, work_item, words })
    }

    fn evaluate(&mut self, thread: &mut Thread, expr: &Expr, ty: Type) -> Result<Lanes, Failure> {
        let count = |count: u64| match ty.scalar.holds(count.into()) {
            true => Ok(smallvec![Some(Const::int(ty.scalar, count.into()))]),
            false => undefined(format!("{count} does not fit {ty}")),
        };
        Ok(match *expr {
            Expr::Get(var) => thread.vars[var.index()].clone(),
            Expr::Load(address) => self.load(thread, address, ty)?,
            Expr::Select(condition, a, b) => match thread.lanes(condition)[0] {
                Some(condition) => thread.lanes(if condition.bits != 0 { a } else { b }),
                None => smallvec![None; ty.lanes.into()],
            },
            Expr::Vector(ref lanes) => lanes.iter().map(|&lane| thread.lanes(lane)[0]).collect(),
            Expr::Lane(a, lane) => smallvec![thread.lanes(a)[usize::from(lane)]],
            Expr::WithLane(a, lane, b) => {
                let mut lanes = thread.lanes(a);
                lanes[usize::from(lane)] = thread.lanes(b)[0];
                lanes
            }
            Expr::Bitcast(a) => from_bytes(ty, &to_bytes(self.kernel.type_of(a), &thread.lanes(a))),
            Expr::Grid(..) if self.launch.threads.is_some() => return undefined("the kernel is not bound"),
            Expr::Grid(query, axis) | Expr::Thread(query, axis) => {
                let (id, size) = (thread.id[usize::from(axis)], self.group_size[usize::from(axis)]);
                count(match query {
                    GridQuery::GlobalId => id,
                    GridQuery::GlobalSize => self.launch.threads.unwrap_or(self.launch.grid)[usize::from(axis)],
                    GridQuery::LocalId => id % size,
                    GridQuery::GroupId => id / size,
                })?
            }
            Expr::Input(input) => {
                let Launch { grid, part, arguments, .. } = &*self.launch;
                let [start, end] = part.unwrap_or([[0; 3], *grid]);
                match self.kernel.inputs[input].source {
                    InputSource::Field { argument, offset, stored } => {
                        let bytes: Bytes = arguments[argument].bytes[offset..].iter().copied().map(Some).collect();
                        from_bytes(stored, &bytes).iter().map(|lane| lane.map(|a| fold::cast(a, ty.scalar))).collect()
                    }
                    InputSource::Len(argument) => count(arguments[argument].len)?,
                    InputSource::GridSize(axis) => count(grid[usize::from(axis)])?,
                    InputSource::GridStart(axis) => count(start[usize::from(axis)])?,
                    InputSource::GridEnd(axis) => count(end[usize::from(axis)])?,
                    InputSource::ImageSize(..) => return undefined("images are not interpreted"),
                }
            }
            Expr::Atomic(op, address, ref operands, _) => self.atomic(thread, op, address, operands, ty)?,
            Expr::ReadImage(..) => return undefined("images are not interpreted"),
            _ => (0..ty.lanes.into()).map(|lane| thread.pure(expr, lane, ty.scalar)).collect::<Result<_, _>>()?,
        })
    }

    fn atomic(
        &mut self,
        thread: &mut Thread,
        op: AtomicOp,
        address: Address,
        operands: &[Operand],
        ty: Type,
    ) -> Result<Lanes, Failure> {
        let before = self.load(thread, address, ty)?;
        let given: Vec<Const> = operands.iter().map(|&operand| thread.known(operand)).collect::<Result<_, _>>()?;
        let combined = |how: Combine| fold::evaluate(&how.apply(before[0]?.into(), given[0].into()), ty.scalar);
        let after = match op {
            AtomicOp::Load => before[0],
            AtomicOp::Store | AtomicOp::Swap => Some(given[0]),
            AtomicOp::CompareExchange => before[0].map(|old| if old == given[0] { given[1] } else { old }),
            AtomicOp::Sub => before[0].and_then(|old| fold::binary(BinaryOp::Sub, old, given[0])),
            AtomicOp::Xor => before[0].and_then(|old| fold::binary(BinaryOp::Xor, old, given[0])),
            AtomicOp::Add => combined(Combine::Add),
            AtomicOp::And => combined(Combine::And),
            AtomicOp::Or => combined(Combine::Or),
            AtomicOp::Min => combined(Combine::Min),
            AtomicOp::Max => combined(Combine::Max),
        };
        self.store(thread, address, ty, &smallvec![after])?;
        Ok(before)
    }

    fn span(&self, thread: &Thread, address: Address, ty: Type) -> Result<std::ops::Range<usize>, Failure> {
        let memory = &self.kernel.memories[address.memory];
        let size = match memory.space {
            Space::Global { argument, .. } => self.launch.arguments[argument].bytes.len(),
            _ => memory.bytes().unwrap_or(0),
        };
        let start = thread.known(address.index)?.as_int() * ty.scalar.bytes() as i128;
        let end = start + (ty.scalar.bytes() * usize::from(ty.lanes)) as i128;
        if start < 0 || end > size as i128 {
            undefined(format!("bytes {start}..{end} are outside `{}`, which has {size}", memory.name))
        } else if address.aligned && !(start as usize).is_multiple_of(ty.bytes()) {
            undefined(format!("byte {start} of `{}` is not aligned for {ty}", memory.name))
        } else {
            Ok(start as usize..end as usize)
        }
    }

    fn load(&self, thread: &Thread, address: Address, ty: Type) -> Result<Lanes, Failure> {
        let span = self.span(thread, address, ty)?;
        let bytes: Bytes = match self.kernel.memories[address.memory].space {
            Space::Global { argument, .. } => {
                self.launch.arguments[argument].bytes[span].iter().map(|&b| Some(b)).collect()
            }
            Space::Private(_) => thread.private[address.memory.index()][span].to_vec(),
            _ => self.shared[address.memory.index()][span].to_vec(),
        };
        Ok(from_bytes(ty, &bytes))
    }

    fn store(&mut self, thread: &mut Thread, address: Address, ty: Type, lanes: &Lanes) -> Result<(), Failure> {
        let (span, bytes) = (self.span(thread, address, ty)?, to_bytes(ty, lanes));
        match self.kernel.memories[address.memory].space {
            Space::Global { argument, .. } => {
                self.launch.arguments[argument].bytes.splice(span, bytes.iter().map(|byte| byte.unwrap_or(0xAA)));
            }
            Space::Private(_) => thread.private[address.memory.index()][span].copy_from_slice(&bytes),
            _ => self.shared[address.memory.index()][span].copy_from_slice(&bytes),
        }
        Ok(())
    }
}

fn to_bytes(ty: Type, lanes: &Lanes) -> Bytes {
    let bytes = |lane: Option<Const>| (0..ty.scalar.bytes()).map(move |byte| Some((lane?.bits >> (8 * byte)) as u8));
    lanes.iter().copied().flat_map(bytes).collect()
}

fn from_bytes(ty: Type, bytes: &[Option<u8>]) -> Lanes {
    let lane = |bytes: &[Option<u8>]| {
        bytes.iter().all(Option::is_some).then(|| decode(ty.scalar, bytes.iter().flatten().copied()))
    };
    bytes.chunks(ty.scalar.bytes()).take(ty.lanes.into()).map(lane).collect()
}

impl<'a> Thread<'a> {
    fn lanes(&self, operand: Operand) -> Lanes {
        match operand {
            Operand::Value(value) => self.values[value.index()].clone(),
            Operand::Const(constant) => smallvec![Some(constant)],
        }
    }

    fn known(&self, operand: Operand) -> Result<Const, Failure> {
        self.lanes(operand)[0].map_or_else(|| undefined("an unspecified value decides something"), Ok)
    }

    fn words(&self, words: &[Operand]) -> Vec<u64> {
        words.iter().map(|&word| self.lanes(word)[0].map_or(0, |word| word.bits)).collect()
    }

    fn pure(&self, expr: &Expr, lane: usize, scalar: Scalar) -> Result<Option<Const>, Failure> {
        let (mut expr, mut specified) = (expr.clone(), true);
        expr.each_operand_mut(|operand| {
            let lanes = self.lanes(*operand);
            match lanes[lane.min(lanes.len() - 1)] {
                Some(constant) => *operand = constant.into(),
                None => specified = false,
            }
        });
        match fold::evaluate(&expr, scalar) {
            None if specified => undefined(format!("{expr:?}")),
            None => Ok(fold::simplify(&expr, scalar.into()).and_then(Operand::as_const)),
            result => Ok(result),
        }
    }

    /// Starts the first or the next turn of a counted loop, if there is one.
    fn turn(&mut self, owner: &'a Stmt, counted: &'a ForLoop, first: bool) -> Result<(), Failure> {
        let scalar = self.known(counted.start)?.scalar;
        let (start, end) = (self.known(counted.start)?.as_int(), self.known(counted.end)?.as_int());
        let step = match counted.walk {
            Walk::Step { step, .. } if self.known(step)?.as_int() <= 0 => return undefined("a step is not positive"),
            Walk::Step { step, .. } => self.known(step)?.as_int(),
            Walk::Down => -1,
            _ => 1,
        };
        let next = match first {
            true if step < 0 => end - 1,
            true => start,
            false => self.known(counted.counter.into())?.as_int() + step,
        };
        if matches!(counted.walk, Walk::Step { fits: true, .. }) && !scalar.holds(next) {
            return undefined("a counter does not fit");
        }
        if (start..end + i128::from(counted.walk == Walk::UpInclusive)).contains(&next) {
            self.values[counted.counter.index()] = smallvec![Some(Const::int(scalar, next))];
            self.frames.push(Frame { owner: Some(owner), rest: &counted.body });
        }
        Ok(())
    }
}

mod tests {
    use super::*;

    const SHIFTED_SUMS: &str = "
        kernel shifted_sums rank 1 group 4 1 1
        memory x: u32 read 0
        memory out: u32 write 1
        memory block: u32 local 4
        input x_len: u64 len 0
        var sum: u32
        let i = global_id(0)
        sum = 0
        for 'a k in 0..=i {
            check k < x_len bounds(x_len, k)
            if x[k] == 7 { continue 'a }
            sum = sum + x[k]
        }
        block[local_id(0)] = sum
        barrier
        out[i] = block[3 - local_id(0)] + reduce_add(1u32)";

    fn run(kernel: &Kernel, inputs: &[i128], outputs: usize) -> Result<Vec<u64>, Failure> {
        let arguments = [inputs.to_vec(), vec![0; outputs]].map(|elements| Argument::ints(Scalar::U32, elements));
        let mut launch = Launch::new([4, 1, 1], arguments.into());
        launch.run(kernel)?;
        Ok(launch.arguments[1].read(Scalar::U32).iter().map(|element| element.bits).collect())
    }

    #[test]
    fn results_panics_and_undefined_behaviour_are_told_apart() {
        let kernel = parse(SHIFTED_SUMS);
        assert_eq!(run(&kernel, &[1, 7, 2, 3], 4), Ok(vec![10, 7, 5, 5]));
        let panic = Failure::Panic { site: Site::new(0), work_item: [3, 0, 0], words: vec![3, 3] };
        assert_eq!(run(&kernel, &[1, 7, 2], 4), Err(panic));
        assert!(matches!(run(&kernel, &[1, 7, 2, 3], 3), Err(Failure::Undefined(_))));
    }

    #[test]
    fn printed_text_parses_to_the_same_kernel() {
        let text = parse(SHIFTED_SUMS).to_string();
        assert_eq!(parse(&text).to_string(), text);
        assert_eq!(run(&parse(&text), &[1, 7, 2, 3], 4), Ok(vec![10, 7, 5, 5]));
    }
}
