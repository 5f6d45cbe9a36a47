//! Keeps the C of each variant in the disk cache, so that the next process goes straight to its binary.

use oxcl_codegen::CompileError;
use oxcl_codegen::analysis::launch::Numbers;
use oxcl_codegen::compile::{self, Compiled};
use oxcl_codegen::device::DeviceSpec;
use oxcl_codegen::ir::Kernel;
use oxcl_codegen::schedule::Recipe;
use oxcl_codegen::stored::{self, Answers};
use oxcl_runtime::api::Device;
use oxcl_runtime::launch::{load_note, store_note, wants_line_marks};

/// How many versions of one recipe are kept. A further one replaces the last.
const MAX_VERSIONS: usize = 8;

/// What [`compile::compile`] gives for a launch, from the cache if one with the same answers was compiled before.
pub(super) fn compile(
    prepared: &Kernel,
    recipe: Recipe,
    launch: &dyn Numbers,
    spec: &DeviceSpec,
    device: &Device,
) -> (Result<Compiled, CompileError>, Answers) {
    let call = stored::key(prepared, &recipe, spec, wants_line_marks());
    let mut key = String::new();
    for version in 0..MAX_VERSIONS {
        key = format!("variant {version} of {call}");
        let Some((compiled, answers)) = load_note(device, &key).and_then(|note| stored::read(&recipe, &note)) else {
            break;
        };
        if answers.iter().all(|&(assumption, held)| assumption.holds(launch) == held) {
            log::debug!("found the C of `{}` in the cache", prepared.name);
            return (Ok(compiled), answers);
        }
    }
    let (compiled, answers) = compile::compile(prepared, recipe, Some(launch), spec, wants_line_marks());
    if let Ok(compiled) = &compiled {
        store_note(device, &key, &stored::write(&recipe, compiled, &answers));
    }
    (compiled, answers)
}
