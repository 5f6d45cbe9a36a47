//! The writer's state, and the parts of the program around the kernel's statements.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, stored, type_name};
use super::cures::peeling;
use super::declarations::{self, Declarations};
use super::folding::{self, Form};
use super::names::Namer;
use super::{Legalised, Options, Parameter, Source};
use crate::CompileError;
use crate::analysis::exchange::exchanged_memories;
use crate::analysis::live::bytes_across_barriers;
use crate::ir::*;
use crate::sort::sort_by_key;

const WIDTH: usize = 120;

pub(super) struct Writer<'a> {
    pub kernel: &'a Kernel,
    pub options: &'a Options,
    pub legalised: Legalised,
    pub definitions: Vec<Option<&'a Expr>>,
    pub forms: Vec<Form>,
    pub declarations: Declarations,
    pub namer: Namer,
    /// The variable of each declared value.
    pub values: FxHashMap<Value, Code>,
    pub vars: FxHashMap<Var, String>,
    pub memories: BTreeMap<Memory, String>,
    pub inputs: BTreeMap<Input, String>,
    pub images: BTreeMap<Image, String>,
    /// The parameter that is added to each index into an argument, in bytes, where the pointer itself cannot move.
    pub index_offsets: FxHashMap<Memory, String>,
    /// The values that are used as an index.
    pub indices: BTreeSet<Operand>,
    /// Whether it has atomics in global memory.
    pub global_atomics: bool,
    /// The arguments through which threads may hand each other values.
    pub exchanged: BTreeSet<Memory>,
    /// The tables that the host passes as buffers.
    pub uploaded: FxHashSet<Memory>,
    /// Names and definitions at program scope, each after those that it uses.
    pub helpers: Vec<(String, String)>,
    /// Local arrays that group operations use, with their types and lengths.
    pub scratch: Vec<(String, Scalar, usize)>,
    pub fault_words: Option<usize>,
    pub prints: bool,
    pub body: String,
    pub depth: usize,
    pub loops: usize,
    pub at: Location,
    entry: String,
    first_local: Option<Location>,
}

/// The parameters of the C kernel, each with the place where it belongs.
#[derive(Default)]
pub(super) struct Signature(pub Vec<(usize, String, Parameter)>);

impl Signature {
    pub fn add(&mut self, place: usize, declaration: String, parameter: Parameter) {
        self.0.push((place, declaration, parameter));
    }
}

impl<'a> Writer<'a> {
    pub fn new(kernel: &'a Kernel, options: &'a Options, legalised: Legalised) -> Self {
        let all = folding::number(&kernel.body);
        let forms = folding::forms(kernel, &all);
        let mut namer = Namer::default();
        let entry = namer.global(&kernel.name);
        let (mut memories, mut inputs, mut images) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let (mut indices, mut first_local) = (BTreeSet::new(), None);
        for Statement { kind, at, .. } in all.iter().map(|numbered| numbered.statement) {
            match *kind {
                Stmt::Let(value, ref expr) if forms[value.index()] == Form::Unused && !expr.has_effect() => continue,
                Stmt::Let(_, Expr::Input(input)) => {
                    inputs.entry(input).or_insert_with(|| namer.local(&kernel.inputs[input].name));
                }
                Stmt::Let(_, Expr::ReadImage(image, _)) | Stmt::WriteImage(image, ..) => {
                    images.entry(image).or_insert_with(|| namer.local(&kernel.images[image].name));
                }
                _ => {}
            }
            if let Some(Address { memory, index, .. }) = kind.address() {
                let MemoryInfo { name, space, .. } = &kernel.memories[memory];
                let global = matches!(space, Space::Constant(_));
                memories.entry(memory).or_insert_with(|| if global { namer.global(name) } else { namer.local(name) });
                indices.insert(index);
            }
            let is_local = |at: Address| matches!(kernel.memories[at.memory].space, Space::Local(_));
            first_local = first_local.or((kind.is_collective() || kind.address().is_some_and(is_local)).then_some(*at));
        }
        let mut is_global_atomic =
            |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Atomic(_, at, ..)) if kernel.is_global(at.memory));
        Self {
            kernel,
            options,
            legalised,
            definitions: definitions(kernel),
            declarations: declarations::place(kernel, &all, &forms),
            forms,
            namer,
            values: FxHashMap::default(),
            vars: FxHashMap::default(),
            memories,
            inputs,
            images,
            index_offsets: FxHashMap::default(),
            indices,
            exchanged: exchanged_memories(kernel),
            global_atomics: contains(&kernel.body, &mut is_global_atomic),
            uploaded: FxHashSet::default(),
            helpers: Vec::new(),
            scratch: Vec::new(),
            fault_words: None,
            prints: false,
            body: String::new(),
            depth: 1,
            loops: 0,
            at: Location::default(),
            entry,
            first_local,
        }
    }

    /// Returns `name`, which `define` defines the first time that it is asked for.
    pub fn helper(&mut self, name: String, define: impl FnOnce(&mut Self, &str) -> String) -> String {
        if self.helpers.iter().all(|(known, _)| *known != name) {
            let definition = define(self, &name);
            self.helpers.push((name.clone(), definition));
        }
        name
    }

    pub fn line(&mut self, text: &str) {
        if self.options.line_marks && self.at.line > 0 {
            let plain = |c: char| c.is_ascii_alphanumeric() || " /._-+:@~".contains(c);
            let file = self.at.file.replace('\\', "/").replace(|c| !plain(c), "_");
            _ = writeln!(self.body, "#line {} \"{file}\"", self.at.line);
        }
        self.unmarked_line(text);
    }

    pub fn unmarked_line(&mut self, text: &str) {
        _ = writeln!(self.body, "{:1$}{text}", "", 4 * self.depth);
    }

    pub fn fits_on_a_line(&self, text: &str) -> bool {
        4 * self.depth + text.len() <= WIDTH
    }

    pub fn finish(mut self, extensions: &BTreeSet<&str>) -> Result<Source, CompileError> {
        let (kernel, device) = (self.kernel, &self.options.device);
        let mut signature = Signature::default();
        let tables = self.declare_memories(&mut signature);
        peeling::decoy(device).iter().for_each(|line| self.unmarked_line(line));
        let prologue = std::mem::take(&mut self.body);
        self.block(&kernel.body);
        self.other_parameters(&mut signature);
        sort_by_key(&mut signature.0, |(place, ..)| *place);
        let prologue = self.pack_arguments(&mut signature)? + &prologue;

        let bytes = |wanted: fn(&Space) -> bool| -> usize {
            let memories = self.memories.keys().map(|&memory| &kernel.memories[memory]);
            memories.filter(|memory| wanted(&memory.space)).filter_map(MemoryInfo::bytes).fold(0, usize::saturating_add)
        };
        let scratch_bytes = self.scratch.iter().map(|(_, scalar, count)| scalar.bytes() * count).sum();
        let local_bytes = bytes(|space| matches!(space, Space::Local(_))).saturating_add(scratch_bytes);
        if local_bytes > device.local_bytes {
            let feature =
                format!("the {local_bytes} bytes of local memory that a group needs: it has {}", device.local_bytes);
            return Err(CompileError::DeviceLacks { at: self.first_local.unwrap_or_default(), feature });
        }

        let mut text = format!("#pragma OPENCL FP_CONTRACT {}\n", if kernel.fast_math { "ON" } else { "OFF" });
        text.extend(extensions.iter().map(|extension| format!("#pragma OPENCL EXTENSION {extension} : enable\n")));
        text.extend(tables.iter().map(|table| format!("\n{table}\n")));
        text += &device.around_helpers(self.helpers.iter().map(|(_, helper)| format!("\n{helper}\n")).collect());
        text += &self.head(&signature);
        text.extend(
            self.scratch.iter().map(|(name, ty, count)| format!("    __local {} {name}[{count}];\n", type_name(*ty))),
        );
        Ok(Source {
            text: text + &prologue + &self.body + "}\n",
            build_options: device.build_options(kernel, self.options.registers),
            parameters: signature.0.into_iter().map(|(.., parameter)| parameter).collect(),
            private_bytes: bytes(|space| matches!(space, Space::Private(_))) + bytes_across_barriers(kernel),
            local_bytes,
            entry: self.entry,
        })
    }

    fn other_parameters(&self, signature: &mut Signature) {
        for (&image, name) in &self.images {
            let ImageInfo { argument, written, .. } = self.kernel.images[image];
            let access = if written { "write" } else { "read" };
            signature.add(argument, format!("__{access}_only image2d_t {name}"), Parameter::Image { argument });
        }
        for (&input, name) in &self.inputs {
            let InputInfo { source, ty, .. } = self.kernel.inputs[input];
            let place = match source {
                InputSource::Field { argument, .. }
                | InputSource::Len(argument)
                | InputSource::ImageSize(argument, _) => argument,
                _ => usize::MAX,
            };
            signature.add(place, format!("{} {name}", type_name(stored(ty))), Parameter::Input { source, ty });
        }
        if let Some(words) = self.fault_words {
            let declaration = "__global ulong *faults, __global uint *alarms, uint fault_at";
            signature.add(usize::MAX, declaration.to_owned(), Parameter::Fault { words });
        }
        if self.prints {
            signature.add(usize::MAX, "__global ulong *printed".to_owned(), Parameter::Print);
            signature.add(usize::MAX, "uint print_capacity".to_owned(), Parameter::PrintCapacity);
        }
    }

    fn head(&self, signature: &Signature) -> String {
        let parameters: Vec<_> = signature.0.iter().map(|(_, declaration, _)| declaration.as_str()).collect();
        let mut head = format!("__kernel void {}({}) {{", self.entry, parameters.join(", "));
        if head.len() > WIDTH {
            let by_argument = signature.0.chunk_by(|a, b| a.0 == b.0 && a.0 != usize::MAX);
            let lines = by_argument.map(|same| same.iter().map(|part| part.1.as_str()).collect::<Vec<_>>().join(", "));
            head = format!("__kernel void {}(\n    {}\n) {{", self.entry, lines.collect::<Vec<_>>().join(",\n    "));
        }
        format!("\n{}{head}\n", self.options.device.attributes(self.kernel))
    }
}
