//! Takes the threads of a group through their code, in order, each up to its next barrier.

use std::ops::Range;

use super::code::{Code, Home, Op};
use super::fast::{self, Progress};
use super::thread::{Byte, Thread, ZERO};
use super::{Accuracy, Environment, Failure, Leeway, Trace, undefined};
use crate::ir::mma::Factors;
use crate::ir::{Const, Expr, GroupOp, Kernel, Operand, SUBGROUP_SIZE, Statement, Stmt, Value, fold};

/// What leaving the fast loop costs, in steps.
const MEMORY_STEPS: u64 = 11;
const GENERAL_STEPS: u64 = 80;
const SWITCH_STEPS: u64 = 20;

/// Runs one kernel, a group at a time.
pub struct Machine<'k> {
    /// For a bound kernel, the hardware's grid.
    pub threads: Option<[u64; 3]>,
    /// The work that it may still do, over all runs. A step is about as long as the addition of two integers.
    pub steps: u64,
    /// The most iterations of loops in one thread.
    pub most_iterations: u64,
    /// Makes other choices wherever a result is not fully specified.
    pub leeway: Option<Leeway>,
    /// Follows every access to memory that work-items share.
    pub trace: Option<Trace<'k>>,
    pub(super) kernel: &'k Kernel,
    pub(super) code: Code<'k>,
    pub(super) local: Vec<Byte>,
    /// A panic that a prepared kernel has reported, and gone on after.
    pub(super) reported: Option<Failure>,
    /// Threads that have ended, for their allocations.
    spare: Vec<Thread>,
}

/// Every id in a box, in row order.
pub fn ids(ranges: &[Range<u64>; 3]) -> impl Iterator<Item = [u64; 3]> + use<> {
    let ([left, top, front], [x, y, z]) =
        (ranges.clone().map(|ids| ids.start), ranges.clone().map(|ids| ids.end - ids.start));
    (0..x * y * z).map(move |linear| [left + linear % x, top + linear / x % y, front + linear / (x * y)])
}

impl<'k> Machine<'k> {
    /// A machine for an unbound kernel, without limits.
    pub fn new(kernel: &'k Kernel) -> Self {
        Self {
            threads: None,
            steps: u64::MAX,
            most_iterations: u64::MAX,
            leeway: None,
            trace: None,
            kernel,
            code: Code::new(kernel),
            local: Vec::new(),
            reported: None,
            spare: Vec::new(),
        }
    }

    /// Runs the threads with these ids as one group, until the first failure.
    pub fn run(&mut self, environment: &mut dyn Environment, group: &[Range<u64>; 3]) -> Result<(), Failure> {
        self.local.clear();
        self.reported = None;
        if let Some(trace) = &mut self.trace {
            trace.start_group();
        }
        let mut threads: Vec<Thread> = ids(group).map(|id| self.start(id)).collect();
        let result = self.run_threads(environment, &mut threads);
        self.spare.append(&mut threads);
        result
    }

    fn start(&mut self, id: [u64; 3]) -> Thread {
        let (mut registers, mut private) = self.spare.pop().map(|old| (old.registers, old.private)).unwrap_or_default();
        registers.clear();
        private.clear();
        let number = self.trace.as_mut().map_or(0, |trace| trace.number(id));
        Thread { id, number, progress: Progress { next: 0, iterations_left: self.most_iterations }, registers, private }
    }

    fn run_threads(&mut self, environment: &mut dyn Environment, threads: &mut [Thread]) -> Result<(), Failure> {
        loop {
            let (mut stop, mut together) = (None, true);
            for thread in threads.iter_mut() {
                let own = self.advance(environment, thread)?;
                together &= stop.get_or_insert(own).map(std::ptr::from_ref) == own.map(std::ptr::from_ref);
            }
            match stop.flatten() {
                _ if !together => return undefined("only part of a group reached a barrier"),
                Some(statement) => self.meet(&statement.kind, threads)?,
                None => return self.reported.take().map_or(Ok(()), Err),
            }
        }
    }

    fn meet(&mut self, stmt: &Stmt, threads: &mut [Thread]) -> Result<(), Failure> {
        if let Stmt::Let(value, Expr::Group(GroupOp::Mma(factors), operands)) = stmt {
            return self.multiply(*factors, *value, operands, threads);
        }
        if let Stmt::Let(value, Expr::Group(op, operands)) = stmt {
            self.spend(threads.len() as u64 * u64::from(threads.len().ilog2() + 1) * GENERAL_STEPS / 16)?;
            let each = threads.iter().map(|thread| self.known(thread, operands[0]));
            let mut results: Vec<Const> = each.collect::<Result<_, _>>()?;
            fold::group(*op, &mut results);
            for (place, thread) in threads.iter_mut().enumerate() {
                let first = if matches!(op, GroupOp::Subgroup(_)) { place - place % SUBGROUP_SIZE } else { 0 };
                let named = operands.get(1).map(|&id| self.known(thread, id)).transpose()?;
                let source = named.map_or(place, |id| first + id.bits as usize);
                let Some(&result) = results.get(source) else { return undefined("a broadcast from outside") };
                let result = self.leeway.as_mut().map_or(result, |leeway| leeway.vary_nan(result));
                thread.registers[self.code.value(*value)] = Some(result.bits);
            }
            return Ok(());
        }
        if let Stmt::Clear(memory) = *stmt
            && let Home::Local { start, size } = self.code.home(memory)
        {
            self.spend(size as u64 / 2)?;
            self.local[start..start + size].fill(ZERO);
        }
        if let Some(trace) = &mut self.trace {
            trace.pass_barrier();
        }
        Ok(())
    }

    fn multiply(
        &mut self,
        factors: Factors,
        value: Value,
        operands: &[Operand],
        threads: &mut [Thread],
    ) -> Result<(), Failure> {
        self.spend(threads.len() as u64 * 32 * GENERAL_STEPS)?;
        let all = threads.iter().flat_map(|thread| operands.iter().map(move |&operand| (thread, operand)));
        let all: Vec<Const> = all.map(|(thread, operand)| self.known(thread, operand)).collect::<Result<_, _>>()?;
        for (place, thread) in threads.iter_mut().enumerate() {
            let sums = factors.multiply(place, |item, at| all[item * operands.len() + at].bits);
            for (lane, sum) in sums.into_iter().enumerate() {
                let sum = match &mut self.leeway {
                    Some(leeway) if !factors.is_exact() => leeway.vary_on_devices(sum),
                    _ => sum,
                };
                let sum = self.leeway.as_mut().map_or(sum, |leeway| leeway.vary_nan(sum));
                thread.registers[self.code.value(value) + lane] = Some(sum.bits);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, steps: u64) -> Result<(), Failure> {
        if steps >= self.steps {
            self.steps = 0;
            return undefined("the run is out of steps");
        }
        self.steps -= steps;
        Ok(())
    }

    /// Gives a thread the registers and memories of all the code that has been translated.
    fn make_room(&mut self, thread: &mut Thread) -> Result<(), Failure> {
        let registers = self.code.registers.len() - thread.registers.len();
        let bytes =
            (self.code.private_bytes - thread.private.len()).saturating_add(self.code.local_bytes - self.local.len());
        self.spend(SWITCH_STEPS + (registers / 3 + bytes / 3) as u64)?;
        thread.registers.extend_from_slice(&self.code.registers[thread.registers.len()..]);
        if bytes > 0 {
            thread.private.resize(self.code.private_bytes, None);
            self.local.resize(self.code.local_bytes, None);
        }
        Ok(())
    }

    /// Runs a thread to its end, or past a statement that it must run with its group.
    fn advance(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
    ) -> Result<Option<&'k Statement>, Failure> {
        self.make_room(thread)?;
        let exact_floats = self.leeway.as_ref().is_none_or(|leeway| leeway.accuracy < Accuracy::Approximate);
        loop {
            let code: &[_] = &self.code.instructions;
            let steps = fast::run(code, &mut thread.registers, &mut thread.progress, self.steps, exact_floats);
            let here = thread.progress.next;
            let instruction = code[here];
            let statement = instruction.statement;
            if let failure @ Err(_) = self.spend(steps + MEMORY_STEPS) {
                return failure.map(|()| None);
            }
            thread.progress.next += 1;
            let result = match instruction.op {
                Op::Load(place) => self.load_register(environment, thread, &instruction, &place),
                Op::Store(place) => self.store_register(environment, thread, &instruction, &place),
                Op::Return => return Ok(None),
                Op::Collective => return Ok(Some(statement)),
                Op::Enter(block) => {
                    self.spend(self.code.translation_steps(block))?;
                    self.code.translate(block, here);
                    thread.progress.next = here;
                    self.make_room(thread)
                }
                Op::Repeat(_) | Op::Next | Op::NextUp if thread.progress.iterations_left == 0 => {
                    return undefined("the thread does not end");
                }
                Op::First | Op::Next => {
                    self.spend(GENERAL_STEPS / 4)?;
                    let first = matches!(instruction.op, Op::First);
                    thread.progress.iterations_left -= u64::from(!first);
                    let body = if first { here + 1 } else { here - 1 };
                    let goes_on = self.count(thread, &statement.kind, first);
                    goes_on.map(|goes_on| thread.progress.next = if goes_on { body } else { body + 2 })
                }
                _ => self.spend(GENERAL_STEPS).and_then(|()| self.execute(environment, thread, statement)),
            };
            match result {
                Ok(()) => {}
                Err(Failure::Undefined(what)) => return undefined(format!("{}: {what}", statement.at)),
                Err(panic) => return Err(panic),
            }
        }
    }

    /// One lane of an operand. A scalar stands for every lane.
    pub(super) fn lane(&mut self, thread: &Thread, operand: Operand, lane: usize) -> Option<Const> {
        match operand {
            Operand::Const(constant) => Some(constant),
            Operand::Value(value) => {
                let ty = self.kernel.values[value].ty;
                let register = self.code.value(value) + if ty.lanes == 1 { 0 } else { lane };
                Some(Const { scalar: ty.scalar, bits: thread.registers[register]? })
            }
        }
    }

    pub(super) fn known(&mut self, thread: &Thread, operand: Operand) -> Result<Const, Failure> {
        self.lane(thread, operand, 0).map_or_else(|| undefined("an unspecified value decides something"), Ok)
    }
}
