//! Loads and stores. These are frequent, so like the fast loop they do without iterators.

use super::code::{Home, Instruction, Place, Register};
use super::fast::extended;
use super::thread::{Byte, Thread};
use super::trace::{Action, Shared};
use super::{Environment, Failure, Machine, undefined};
use crate::ir::{Space, Statement};

/// What tracing an access costs, in steps.
const TRACE_STEPS: u64 = 12;

/// What an argument gets where an unspecified number is stored.
const FILLER: u64 = 0xAAAA_AAAA_AAAA_AAAA;

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    let (mut bits, mut left) = (0, bytes.len());
    while left > 0 {
        left -= 1;
        bits = bits << 8 | bytes[left] as u64;
    }
    bits
}

impl<'k> Machine<'k> {
    pub(super) fn load_register(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        instruction: &Instruction<'k>,
        place: &Place,
    ) -> Result<(), Failure> {
        let start = self.locate(environment, place, (*thread.registers)[instruction.a])?;
        self.note(place, start, Action::Read, thread, instruction.statement);
        (*thread.registers)[instruction.to] = self.load(environment, thread, place, start)?;
        Ok(())
    }

    pub(super) fn store_register(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        instruction: &Instruction<'k>,
        place: &Place,
    ) -> Result<(), Failure> {
        let registers: &[Register] = &thread.registers;
        let (start, bits) = (self.locate(environment, place, registers[instruction.a])?, registers[instruction.b]);
        self.note(place, start, Action::Write(bits.unwrap_or(FILLER)), thread, instruction.statement);
        self.store(environment, thread, place, start, bits)
    }

    /// Where a scalar starts in its memory, in bytes.
    pub(super) fn locate(
        &self,
        environment: &dyn Environment,
        place: &Place,
        index: Register,
    ) -> Result<usize, Failure> {
        let Some(index) = index else { return undefined("an unspecified value decides something") };
        let size = match place.home {
            Home::Argument(argument) => environment.size(argument),
            Home::Private { size, .. } | Home::Local { size, .. } | Home::Table { size } => size,
        };
        let start = (extended(index, place.sign) + place.lane as i128).wrapping_mul(place.bytes as i128);
        let (end, name) = (start + place.bytes as i128, || &self.kernel.memories[place.memory].name);
        if start < 0 || end > size as i128 {
            undefined(format!("bytes {start}..{end} are outside `{}`, which has {size}", name()))
        } else if start as usize & (place.alignment - 1) != 0 {
            undefined(format!("byte {start} of `{}` is not a multiple of {}", name(), place.alignment))
        } else {
            Ok(start as usize)
        }
    }

    pub(super) fn note(
        &mut self,
        place: &Place,
        start: usize,
        action: Action,
        thread: &Thread,
        statement: &'k Statement,
    ) {
        if let (Some(trace), Home::Argument(_) | Home::Local { .. }) = (&mut self.trace, place.home)
            && trace.note(Shared::Memory(place.memory), start..start + place.bytes, action, thread.number, statement)
        {
            self.steps = self.steps.saturating_sub(TRACE_STEPS);
        }
    }

    pub(super) fn load(
        &self,
        environment: &mut dyn Environment,
        thread: &Thread,
        place: &Place,
        at: usize,
    ) -> Result<Register, Failure> {
        let (bytes, first): (&[Byte], _) = match place.home {
            Home::Argument(argument) => {
                return Ok(Some(little_endian(environment.bytes(argument, at..at + place.bytes, false)?)));
            }
            Home::Table { .. } => return Ok(Some(self.look_up(place, at))),
            Home::Private { start, .. } => (&thread.private, start + at),
            Home::Local { start, .. } => (&self.local, start + at),
        };
        let (mut bits, mut next) = (0, first + place.bytes);
        while next > first {
            next -= 1;
            let Some(byte) = bytes[next] else { return Ok(None) };
            bits = bits << 8 | byte as u64;
        }
        Ok(Some(bits))
    }

    fn look_up(&self, place: &Place, at: usize) -> u64 {
        let memory = &self.kernel.memories[place.memory];
        let Space::Constant(table) = &memory.space else { unreachable!("only a table is looked up") };
        let size = memory.ty.scalar.bytes();
        if size == place.bytes {
            return table[at / size].bits;
        }
        (at..at + place.bytes)
            .rev()
            .fold(0, |bits, byte| bits << 8 | table[byte / size].bits >> (byte % size * 8) & 0xFF)
    }

    pub(super) fn store(
        &mut self,
        environment: &mut dyn Environment,
        thread: &mut Thread,
        place: &Place,
        at: usize,
        bits: Register,
    ) -> Result<(), Failure> {
        let mut done = 0;
        let (bytes, first): (&mut [Byte], _) = match place.home {
            Home::Argument(argument) => {
                let (bytes, bits) = (environment.bytes(argument, at..at + place.bytes, true)?, bits.unwrap_or(FILLER));
                while done < place.bytes {
                    bytes[done] = (bits >> (8 * done)) as u8;
                    done += 1;
                }
                return Ok(());
            }
            Home::Table { .. } => return undefined("a table is written"),
            Home::Private { start, .. } => (&mut thread.private, start + at),
            Home::Local { start, .. } => (&mut self.local, start + at),
        };
        while done < place.bytes {
            let Some(bits) = bits else {
                bytes[first..first + place.bytes].fill(None);
                break;
            };
            bytes[first + done] = Some((bits >> (8 * done)) as u8);
            done += 1;
        }
        Ok(())
    }
}
