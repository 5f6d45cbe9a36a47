use std::sync::Arc;

use oxcl_codegen::ir::{self, Expr, Space, Stmt};
use oxcl_codegen::lower::{Entry, Parameter};
use oxcl_codegen::{CompileError, compile, simplify::simplify};
use oxcl_runtime::api::{Device, Error, Result};

use super::memo::Memo;
use super::plan::Planner;
use oxcl_codegen::facts::Describe;

/// A kernel that the compiler accepted, for one rank and group size. It lives as long as the process.
pub(crate) struct Lowered {
    /// Simplified, and not yet bound to hardware threads.
    pub kernel: Arc<ir::Kernel>,
    pub parameters: Vec<Parameter>,
    /// Whether work-items wait for each other, so that every group must be full.
    pub cooperative: bool,
    planners: Memo<usize, Planner>,
}

impl Lowered {
    pub fn new(describe: Describe, entry: Entry) -> Result<Self> {
        let refused = |error| refusal(entry.name, error);
        let mut kernel = crate::probe::lower(describe, &entry).map_err(refused)?;
        // Before anything is removed, since the host device also waits where the result goes unused.
        let cooperative = is_cooperative(&kernel);
        simplify(&mut kernel);
        compile::check(&kernel).map_err(refused)?;
        Ok(Self { kernel: Arc::new(kernel), parameters: entry.parameters, cooperative, planners: Memo::new() })
    }

    /// What chooses this kernel's variants on an OpenCL device.
    pub fn planner(&'static self, device: &Device) -> &'static Planner {
        self.planners.get_or_make(&device.id(), || Planner::new(self, device))
    }
}

pub(crate) fn refusal(kernel: &str, error: CompileError) -> Error {
    Error::Refused { kernel: kernel.to_owned(), reason: error.to_string() }
}

fn is_cooperative(kernel: &ir::Kernel) -> bool {
    let mut waits = kernel.memories.iter().any(|(_, memory)| matches!(memory.space, Space::Local(_)));
    ir::walk(&kernel.body, &mut |statement| {
        waits |= matches!(statement.kind, Stmt::Barrier | Stmt::Clear(_) | Stmt::Let(_, Expr::Group(..)));
    });
    waits
}
