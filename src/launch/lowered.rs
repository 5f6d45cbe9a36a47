use std::sync::Arc;

use oxcl_codegen::ir;
use oxcl_codegen::lower::{Entry, Parameter};
use oxcl_codegen::{CompileError, compile};
use oxcl_runtime::api::{Device, Error, Result};
use oxcl_runtime::launch::Stream;

use super::host;
use super::memo::Memo;
use super::plan::Planner;
use super::race::Races;
use super::verify::Verdict;
use oxcl_codegen::lower::facts::Describe;

/// A kernel that the compiler accepted, for one rank and group size. It lives as long as the process.
pub(crate) struct Lowered {
    /// Simplified, and not yet bound to hardware threads.
    pub kernel: Arc<ir::Kernel>,
    pub parameters: Vec<Parameter>,
    /// Its row in a profile.
    pub label: &'static str,
    /// What messages call each argument.
    pub names: Vec<String>,
    /// Whether work-items wait for each other, so that every group must be full.
    pub cooperative: bool,
    /// Those that it may print to, the standard output first.
    pub streams: Vec<Stream>,
    /// How much of a stack the arrays of rustc's function may take.
    pub host_data_bytes: usize,
    pub verdict: Verdict,
    pub races: Races,
    planners: Memo<usize, Planner>,
}

impl Lowered {
    pub fn new(describe: Describe, entry: Entry, label: &'static str, names: Vec<String>) -> Result<Self> {
        let refused = |error| refusal(entry.name, error);
        let (kernel, constant_bytes) = crate::probe::lower(describe, &entry)?;
        let kernel = kernel.map_err(refused)?;
        let host_data_bytes = host::stack::data_bytes(&kernel, &entry.parameters, constant_bytes);
        let kernel = compile::accept(kernel).map_err(refused)?;
        Ok(Self { host_data_bytes, ..Self::of(kernel, entry.parameters, label, names) })
    }

    pub fn of(kernel: ir::Kernel, parameters: Vec<Parameter>, label: &'static str, names: Vec<String>) -> Self {
        let cooperative = kernel.cooperative;
        let is_used = |stream: &Stream| kernel.sites.iter().any(|(_, site)| stream_of(site.kind) == Some(*stream));
        let streams = [Stream::Stdout, Stream::Stderr].into_iter().filter(is_used).collect();
        Self {
            kernel: Arc::new(kernel),
            parameters,
            label,
            names,
            cooperative,
            streams,
            host_data_bytes: 0,
            verdict: Verdict::new(),
            races: Races::default(),
            planners: Memo::new(),
        }
    }

    /// What chooses this kernel's variants on an OpenCL device.
    pub fn planner(&'static self, device: &Device) -> &'static Planner {
        self.planners.get_or_make(&device.id(), || Planner::new(self, device))
    }
}

pub(crate) fn refusal(kernel: &str, error: CompileError) -> Error {
    Error::Refused { kernel: kernel.to_owned(), reason: error.to_string() }
}

/// Where a site prints, if it does.
pub(super) fn stream_of(kind: ir::SiteKind) -> Option<Stream> {
    kind.prints().then_some(if matches!(kind, ir::SiteKind::Stderr) { Stream::Stderr } else { Stream::Stdout })
}
