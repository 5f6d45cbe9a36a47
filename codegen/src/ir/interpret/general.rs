//! Statements that the fast loop leaves, evaluated from the IR.

use super::memory::little_endian;
use super::thread::Thread;
use super::trace::{Action, Shared};
use super::{Environment, Failure, Machine, undefined};
use crate::ir::{
    Address, AtomicOp, BinaryOp, Combine, Const, Expr, GridQuery, Image, Input, InputSource, Intrinsic, Operand,
    Scalar, Site, Statement, Stmt, Type, Walk, fold,
};

/// The lanes of a value. `None` is unspecified.
type Lanes = [Option<Const>; 16];

impl<'k> Machine<'k> {
    pub(super) fn execute(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        statement: &'k Statement,
    ) -> Result<(), Failure> {
        match statement.kind {
            Stmt::Let(value, ref expr) => {
                let (ty, mut lanes) = (self.kernel.values[value].ty, [None; 16]);
                self.evaluate(environment, thread, statement, expr, ty, &mut lanes)?;
                let registers = &mut thread.registers[self.code.value(value)..][..ty.lanes.into()];
                for (register, lane) in registers.iter_mut().zip(&lanes) {
                    *register = lane.map(|lane| lane.bits);
                }
            }
            Stmt::Check(holds, site, ref words) => {
                self.known(thread, holds)?;
                let panic = self.panic(thread, site, words)?;
                return Err(self.reported.take().unwrap_or(panic));
            }
            Stmt::Print(site, ref words) if self.kernel.sites[site].kind.prints() => {
                environment.print(site, self.words(thread, words))?;
            }
            Stmt::Print(site, ref words) => {
                let panic = self.panic(thread, site, words)?;
                self.reported.get_or_insert(panic);
            }
            Stmt::WriteImage(image, position, pixel) => {
                let number = self.pixel(environment, thread, image, position)?;
                let channels = [0, 1, 2, 3].map(|lane| {
                    let channel = self.lane(thread, pixel, lane);
                    channel.map_or(0, |channel| self.converted(channel).bits as u32)
                });
                if let Some(trace) = &mut self.trace {
                    let digest =
                        channels.iter().fold(0u64, |digest, &channel| digest.rotate_left(17) ^ u64::from(channel));
                    trace.note(
                        Shared::Image(image),
                        number..number + 1,
                        Action::Write(digest),
                        thread.number,
                        statement,
                    );
                }
                environment.write_pixel(self.kernel.images[image].argument, number, channels)?;
            }
            _ => return undefined("an unspecified value decides something"),
        }
        Ok(())
    }

    fn words(&mut self, thread: &Thread, words: &[Operand]) -> Vec<u64> {
        words.iter().map(|&word| self.lane(thread, word, 0).map_or(0, |word| word.bits)).collect()
    }

    fn panic(&mut self, thread: &Thread, site: Site, words: &[Operand]) -> Result<Failure, Failure> {
        let (mut work_item, mut words) = (thread.id, self.words(thread, words));
        if self.threads.is_some() {
            let rank = usize::from(self.kernel.rank);
            if words.len() < rank {
                return undefined("a check of a bound kernel does not name its work-item");
            }
            work_item = [0; 3];
            work_item[..rank].copy_from_slice(words.drain(..rank).as_slice());
        }
        Ok(Failure::Panic { site, work_item, words })
    }

    fn evaluate(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        statement: &'k Statement,
        expr: &Expr,
        ty: Type,
        lanes: &mut Lanes,
    ) -> Result<(), Failure> {
        match *expr {
            Expr::Bitcast(a) => self.regroup(thread, a, ty, lanes),
            Expr::Grid(..) if self.threads.is_some() => return undefined("the kernel is not bound"),
            Expr::Grid(query, axis) | Expr::Thread(query, axis) => {
                let along = usize::from(axis);
                let (id, size) = (thread.id[along], self.kernel.group_size.map_or(1, |size| size[along].into()));
                let answer = match (query, self.threads) {
                    (GridQuery::GlobalId, _) => id,
                    (GridQuery::GlobalSize, Some(threads)) => threads[along],
                    (GridQuery::GlobalSize, None) => environment.count(InputSource::GridSize(axis)),
                    (GridQuery::LocalId, _) => id % size,
                    (GridQuery::GroupId, _) => id / size,
                };
                lanes[0] = Some(count(answer, ty)?);
            }
            Expr::Input(input) => self.input(environment, input, ty, lanes)?,
            Expr::Atomic(op, address, ref operands, _) => {
                lanes[0] = self.atomic(environment, thread, statement, (op, address, operands), ty)?;
            }
            Expr::ReadImage(image, position) => {
                let number = self.pixel(environment, thread, image, position)?;
                let channels = environment.read_pixel(self.kernel.images[image].argument, number)?;
                for (lane, channel) in lanes.iter_mut().zip(channels) {
                    *lane = Some(self.converted(Const { scalar: ty.scalar, bits: channel.into() }));
                }
            }
            _ => {
                self.spend(u64::from(ty.lanes - 1) * 30)?;
                for (lane, result) in lanes[..ty.lanes.into()].iter_mut().enumerate() {
                    *result = self.pure(thread, expr, lane, ty.scalar)?;
                }
            }
        }
        Ok(())
    }

    /// The bytes of an operand as lanes of another size.
    fn regroup(&mut self, thread: &Thread, operand: Operand, ty: Type, lanes: &mut Lanes) {
        let size = self.kernel.type_of(operand).scalar.bytes();
        for (lane, result) in lanes[..ty.lanes.into()].iter_mut().enumerate() {
            let bits = (lane * ty.scalar.bytes()..(lane + 1) * ty.scalar.bytes()).rev().try_fold(0, |bits, byte| {
                Some(bits << 8 | self.lane(thread, operand, byte / size)?.bits >> (byte % size * 8) & 0xFF)
            });
            *result = bits.map(|bits| Const { scalar: ty.scalar, bits });
        }
    }

    fn input(
        &self,
        environment: &mut dyn Environment,
        input: Input,
        ty: Type,
        lanes: &mut Lanes,
    ) -> Result<(), Failure> {
        match self.kernel.inputs[input].source {
            InputSource::Field { argument, offset, stored: Type { scalar, lanes: count } } => {
                let bytes = environment.bytes(argument, offset..offset + scalar.bytes() * usize::from(count), false)?;
                for (lane, bytes) in lanes.iter_mut().zip(bytes.chunks(scalar.bytes())) {
                    *lane = Some(fold::cast(Const { scalar, bits: little_endian(bytes) }, ty.scalar));
                }
            }
            source => lanes[0] = Some(count(environment.count(source), ty)?),
        }
        Ok(())
    }

    /// The number of a pixel in row order.
    fn pixel(
        &mut self,
        environment: &dyn Environment,
        thread: &Thread,
        image: Image,
        [x, y]: [Operand; 2],
    ) -> Result<usize, Failure> {
        let info = &self.kernel.images[image];
        let [width, height] = [0, 1].map(|axis| environment.count(InputSource::ImageSize(info.argument, axis)).into());
        let (x, y) = (self.known(thread, x)?.as_int(), self.known(thread, y)?.as_int());
        if !(0..width).contains(&x) || !(0..height).contains(&y) {
            return undefined(format!("pixel [{x}, {y}] is outside `{}`", info.name));
        }
        Ok((y * width + x) as usize)
    }

    /// A channel on its way to or from a pixel's format.
    fn converted(&mut self, channel: Const) -> Const {
        self.leeway.as_mut().map_or(channel, |leeway| leeway.vary_on_devices(channel))
    }

    fn atomic(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        statement: &'k Statement,
        (op, address, operands): (AtomicOp, Address, &[Operand]),
        ty: Type,
    ) -> Result<Option<Const>, Failure> {
        let (place, scalar) = (self.code.place(address, ty, 0), ty.scalar);
        let index = self.known(thread, address.index)?.bits;
        let start = self.locate(environment, &place, Some(index))?;
        let before = self.load(environment, thread, &place, start)?.map(|bits| Const { scalar, bits });
        let given: Vec<Const> =
            operands.iter().map(|&operand| self.known(thread, operand)).collect::<Result<_, _>>()?;
        let mut combined = |apply: &dyn Fn(Operand, Operand) -> Expr| {
            let after = self.apply(&apply(before?.into(), given[0].into()), scalar)?;
            // A device adds in any order.
            Some(self.leeway.as_mut().map_or(after, |leeway| leeway.vary_on_devices(after)))
        };
        let after = match op {
            AtomicOp::Load => before,
            AtomicOp::Store | AtomicOp::Swap => Some(given[0]),
            AtomicOp::CompareExchange => before.map(|old| if old == given[0] { given[1] } else { old }),
            AtomicOp::Sub => combined(&|a, b| Expr::Binary(BinaryOp::Sub, a, b)),
            AtomicOp::Xor => combined(&|a, b| Expr::Binary(BinaryOp::Xor, a, b)),
            AtomicOp::Add => combined(&|a, b| Combine::Add.apply(a, b)),
            AtomicOp::And => combined(&|a, b| Combine::And.apply(a, b)),
            AtomicOp::Or => combined(&|a, b| Combine::Or.apply(a, b)),
            AtomicOp::Min => combined(&|a, b| Combine::Min.apply(a, b)),
            AtomicOp::Max => combined(&|a, b| Combine::Max.apply(a, b)),
        };
        let action = if op == AtomicOp::Load { Action::AtomicRead } else { Action::AtomicWrite };
        self.note(&place, start, action, thread, statement);
        self.store(environment, thread, &place, start, after.map(|after| after.bits))?;
        Ok(before)
    }

    fn pure(&mut self, thread: &Thread, expr: &Expr, lane: usize, scalar: Scalar) -> Result<Option<Const>, Failure> {
        let (mut expr, mut specified) = (expr.clone(), true);
        expr.each_operand_mut(|operand| match self.lane(thread, *operand, lane) {
            Some(constant) => *operand = constant.into(),
            None => specified = false,
        });
        match self.apply(&expr, scalar) {
            None if specified => undefined(format!("{expr:?}")),
            None => Ok(fold::simplify(&expr, scalar.into()).and_then(Operand::as_const)),
            result => Ok(result),
        }
    }

    /// The result of an expression of constants, where it is defined.
    fn apply(&mut self, expr: &Expr, scalar: Scalar) -> Option<Const> {
        let result = match *expr {
            Expr::Call(intrinsic, ref operands) if scalar == Scalar::F32 && !intrinsic.is_exact() => {
                single_precision(intrinsic, operands[0].as_const()?, operands.last()?.as_const()?)?
            }
            _ => fold::evaluate(expr, scalar)?,
        };
        Some(self.leeway.as_mut().map_or(result, |leeway| leeway.vary(expr, result)))
    }

    /// Starts the first or the next iteration of a counted loop, if there is one.
    pub(super) fn count(&mut self, thread: &mut Thread, stmt: &Stmt, first: bool) -> Result<bool, Failure> {
        let Stmt::For(counted) = stmt else { unreachable!("only a counted loop counts") };
        let start = self.known(thread, counted.start)?;
        let (scalar, start, end) = (start.scalar, start.as_int(), self.known(thread, counted.end)?.as_int());
        let step = match counted.walk {
            Walk::Step { step, .. } => match self.known(thread, step)?.as_int() {
                ..=0 => return undefined("a step is not positive"),
                step => step,
            },
            Walk::Down => -1,
            _ => 1,
        };
        let next = match first {
            true if step < 0 => end - 1,
            true => start,
            false => self.known(thread, counted.counter.into())?.as_int() + step,
        };
        if matches!(counted.walk, Walk::Step { fits: true, .. }) && !scalar.holds(next) {
            return undefined("a counter does not fit");
        }
        thread.registers[self.code.value(counted.counter)] = Some(Const::int(scalar, next).bits);
        Ok(start <= next && next < end + i128::from(matches!(counted.walk, Walk::UpInclusive)))
    }
}

fn count(count: u64, ty: Type) -> Result<Const, Failure> {
    match ty.scalar.holds(count.into()) {
        true => Ok(Const { scalar: ty.scalar, bits: count }),
        false => undefined(format!("{count} does not fit {ty}")),
    }
}

/// What the host's own `f32` functions give, which is not always the rounded result of the `f64` ones.
fn single_precision(intrinsic: Intrinsic, first: Const, last: Const) -> Option<Const> {
    let (a, b) = (f32::from_bits(first.bits as u32), f32::from_bits(last.bits as u32));
    macro_rules! functions {
        ($($variant:ident $method:ident)*) => {
            match intrinsic {
                _ if let Some(function) = fold::libm_function(intrinsic) => function(a.into()) as f32,
                $(Intrinsic::$variant => a.$method(),)*
                Intrinsic::Powi => a.powi(last.bits as i32),
                Intrinsic::Powf => a.powf(b),
                Intrinsic::Hypot => a.hypot(b),
                Intrinsic::Atan2 => a.atan2(b),
                _ => return None,
            }
        };
    }
    let result = functions! {
        Exp exp Exp2 exp2 ExpM1 exp_m1 Ln ln Log2 log2 Log10 log10 Ln1p ln_1p Cbrt cbrt
        Sin sin Cos cos Tan tan Asin asin Acos acos Atan atan
        Sinh sinh Cosh cosh Tanh tanh Asinh asinh Acosh acosh Atanh atanh
    };
    Some(Const { scalar: Scalar::F32, bits: if result.is_nan() { f32::NAN } else { result }.to_bits().into() })
}
