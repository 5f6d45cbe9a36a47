//! Declares arrays, and reads and writes them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::code::{Binds, Code, stored, type_name};
use super::writer::{Signature, Writer};
use super::{Family, Parameter};
use crate::analysis::interval::Interval;
use crate::ir::*;

/// Drivers keep a little constant memory for themselves.
const CONSTANT_RESERVE: usize = 2048;

/// Longer tables are slow to compile, and constant memory serves one address at a time.
const MOST_TABLE_ENTRIES: usize = 4096;

impl Writer<'_> {
    /// Adds the parameters and first lines that memories need, and returns the definitions of the tables.
    pub(super) fn declare_memories(&mut self, signature: &mut Signature) -> Vec<String> {
        let kernel = self.kernel;
        let alignments = alignments(kernel);
        let mut room = self.options.device.constant_bytes.saturating_sub(CONSTANT_RESERVE);
        let (mut tables, mut first_lines) = (Vec::new(), Vec::new());
        for (memory, name) in self.memories.clone() {
            let info = &kernel.memories[memory];
            let ty = type_name(stored(info.ty));
            // NVIDIA's compiler merges neighbouring accesses to local memory once it knows that they are aligned.
            let merges = matches!(info.space, Space::Local(_)) && self.options.device.family == Family::Nvidia;
            let aligned = alignments.get(&memory).copied().max(merges.then_some(16));
            let aligned = aligned.filter(|&bytes| bytes > info.ty.bytes());
            let aligned = aligned.map(|bytes| format!(" __attribute__((aligned({bytes})))")).unwrap_or_default();
            match info.space {
                Space::Global { argument, access, element_bytes } => {
                    let pointer = format!(
                        "{}{ty} *{}",
                        self.qualifiers(memory),
                        if access == Access::Atomic || self.exchanged.contains(&memory) { "" } else { "restrict " }
                    );
                    let parameter = match argument {
                        SCRATCH => Parameter::Scratch { group_bytes: element_bytes },
                        _ => Parameter::Buffer { argument },
                    };
                    signature.add(argument, pointer + &name, parameter);
                    if self.options.offsets.contains(&argument) {
                        let offset = self.namer.local(&format!("{name}_offset"));
                        let unit_bytes = if self.options.negative_offsets { 1 } else { info.ty.bytes() };
                        signature.add(argument, format!("long {offset}"), Parameter::Offset { argument, unit_bytes });
                        match self.options.negative_offsets {
                            true => _ = self.index_offsets.insert(memory, offset),
                            false => first_lines.push(format!("{name} += {offset};")),
                        }
                    }
                }
                Space::Local(count) | Space::Private(count) => {
                    self.line(&format!("{}{ty} {name}[{}]{aligned};", self.qualifiers(memory), count.max(1)));
                    if matches!(info.space, Space::Local(_)) {
                        first_lines.extend(self.options.device.keep_shared(&name));
                    }
                }
                Space::Constant(ref table) => {
                    // No constant expression gives a NaN with chosen bits, nor for NVIDIA an infinity.
                    let writable = table.iter().all(|entry| !entry.scalar.is_float() || entry.as_float().is_finite());
                    let left = room.checked_sub(info.bytes().unwrap_or(0).next_multiple_of(16));
                    let left = left.filter(|_| tables.len() < self.options.device.constant_tables);
                    if let Some(left) = left.filter(|_| writable && table.len() <= MOST_TABLE_ENTRIES) {
                        room = left;
                        tables.push(format!(
                            "__constant {ty} {name}[{}]{aligned} = {{{}}};",
                            table.len().max(1),
                            entries(table)
                        ));
                    } else {
                        let bytes = table
                            .iter()
                            .flat_map(|entry| entry.bits.to_le_bytes().into_iter().take(entry.scalar.bytes()));
                        let declaration = format!("__global const {ty} *restrict {name}");
                        signature.add(usize::MAX, declaration, Parameter::Table(bytes.collect::<Arc<_>>()));
                        self.uploaded.insert(memory);
                    }
                }
            }
        }
        first_lines.iter().for_each(|line| self.line(line));
        tables
    }

    /// What a pointer into `memory` starts with.
    pub(super) fn qualifiers(&self, memory: Memory) -> &'static str {
        match self.kernel.memories[memory].space {
            Space::Constant(_) if !self.uploaded.contains(&memory) => "__constant ",
            Space::Constant(_) | Space::Global { access: Access::Read, .. } => "__global const ",
            Space::Global { .. } => "__global ",
            Space::Local(_) => "__local ",
            Space::Private(_) => "",
        }
    }

    /// The memory as an array of `scalar`.
    fn scalars(&mut self, memory: Memory, scalar: Scalar) -> Code {
        let (info, wanted) = (&self.kernel.memories[memory], stored(scalar));
        let name = Code::atom(self.memories[&memory].clone(), scalar);
        if stored(info.ty) == wanted {
            return name;
        }
        let mut ty = type_name(wanted);
        // C assumes that accesses of different types never overlap, unless one is of bytes or vectors.
        if info.mixed && scalar.bytes() > 1 {
            ty = self
                .helper(format!("rust_any_{ty}"), |_, name| format!("typedef {ty} __attribute__((may_alias)) {name};"));
        }
        name.prefixed(&format!("({}{ty} *)", self.qualifiers(memory)), scalar)
    }

    /// The position of `address` among the `scalar`s of its buffer or array.
    fn index_in_buffer(&mut self, address: Address, scalar: Scalar) -> Code {
        let index = self.exact(address.index);
        let Some(bytes) = self.index_offsets.get(&address.memory) else { return index };
        let offset = Code::atom(format!("({bytes} >> {})", scalar.bytes().ilog2()), Scalar::I64);
        offset.infix("+", &index.prefixed("(long)", Scalar::I64), Scalar::I64)
    }

    /// A pointer to the first scalar at `address`.
    pub(super) fn pointer(&mut self, address: Address, scalar: Scalar) -> Code {
        let (array, index) = (self.scalars(address.memory, scalar), self.index_in_buffer(address, scalar));
        if index.range == Interval::point(0) { array } else { array.infix("+", &index, scalar) }
    }

    /// The element and lane at `index` in an array of vectors that are `stride` scalars apart, if that is evident.
    fn element(&mut self, index: Operand, stride: u64) -> Option<(Code, u8)> {
        let (whole, lane) = match (index, self.folded(index)) {
            (Operand::Const(at), _) => {
                return Some((Code::constant(Const { bits: at.bits / stride, ..at }), (at.bits % stride) as u8));
            }
            (_, Some(&Expr::Binary(BinaryOp::Add, whole, Operand::Const(lane)))) if lane.bits < stride => {
                (whole, lane.bits)
            }
            _ => (index, 0),
        };
        match self.folded(whole) {
            Some(&Expr::Binary(BinaryOp::Mul, element, Operand::Const(factor))) if factor.bits == stride => {
                Some((self.exact(element), lane as u8))
            }
            _ => None,
        }
    }

    /// What can be assigned to, unless it is a vector that only `vload` and `vstore` reach.
    pub(super) fn place(&mut self, address: Address, ty: Type, written: bool) -> Option<Code> {
        let info = &self.kernel.memories[address.memory];
        let stride = (info.ty.bytes() / info.ty.scalar.bytes()) as u64;
        // Compilers write a lane by rewriting its whole vector, which would undo other work-items' writes.
        let as_lane = ty == info.ty.scalar.into() && (!written || info.is_exclusive());
        if info.ty.lanes > 1
            && !self.index_offsets.contains_key(&address.memory)
            && (as_lane || (ty == info.ty && address.aligned))
            && let Some((element, lane)) = self.element(address.index, stride).filter(|(_, lane)| *lane < info.ty.lanes)
        {
            let vector = Code::atom(format!("{}[{}]", self.memories[&address.memory], element.text), info.ty);
            return Some(if as_lane { vector.lane(lane) } else { vector });
        }
        if ty.lanes == 1 {
            let array = self.scalars(address.memory, ty.scalar).bound(Binds::Atom);
            let element = Code::atom(format!("{array}[{}]", self.index_in_buffer(address, ty.scalar).text), stored(ty));
            return Some(if ty.scalar == Scalar::Bool { element.within(Interval::of(Scalar::Bool)) } else { element });
        }
        (address.aligned && ty.lanes != 3).then(|| {
            let cast = format!("*({}{} *)", self.qualifiers(address.memory), type_name(ty));
            self.pointer(address, ty.scalar).prefixed(&cast, ty)
        })
    }

    pub(super) fn load(&mut self, address: Address, ty: Type) -> Code {
        self.place(address, ty, false).unwrap_or_else(|| {
            Code::atom(format!("vload{}(0, {})", ty.lanes, self.pointer(address, ty.scalar).text), ty)
        })
    }

    pub(super) fn store(&mut self, address: Address, operand: Operand) -> String {
        let ty = self.kernel.type_of(operand);
        match self.place(address, ty, true) {
            Some(place) => self.assignment(&place.text, operand),
            None => format!(
                "vstore{}({}, 0, {});",
                ty.lanes,
                self.operand(operand).text,
                self.pointer(address, ty.scalar).text
            ),
        }
    }
}

/// The widest aligned access to each memory.
fn alignments(kernel: &Kernel) -> FxHashMap<Memory, usize> {
    let mut widest = FxHashMap::default();
    walk(&kernel.body, &mut |statement| {
        let (address, ty) = match statement.kind {
            Stmt::Let(value, Expr::Load(address) | Expr::Atomic(_, address, ..)) => (address, kernel.values[value].ty),
            Stmt::Store(address, operand) => (address, kernel.type_of(operand)),
            _ => return,
        };
        let known = widest.entry(address.memory).or_insert(0);
        *known = if address.aligned { ty.bytes() } else { ty.scalar.bytes() }.max(*known);
    });
    widest
}

fn entries(table: &[Const]) -> String {
    let entries: Vec<_> = table.iter().map(|&entry| Code::constant(entry).text).collect();
    let per_line = 112 / entries.iter().map(|entry| entry.len() + 2).max().unwrap_or(1);
    match entries.len() {
        0 => "0".to_owned(),
        count if count <= per_line / 2 => entries.join(", "),
        _ => {
            entries.chunks(1 << per_line.ilog2()).map(|line| format!("\n    {},", line.join(", "))).collect::<String>()
                + "\n"
        }
    }
}
