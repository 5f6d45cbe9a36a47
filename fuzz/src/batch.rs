//! Builds and runs a batch: many programs in one crate, and for values, several in one kernel.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use oxcl_fuzz::{Outcome, Verdict};

use crate::Result;
use crate::generate::{IMPORTS, Kind};
use crate::rustc::Rustc;

/// The items of programs, by their numbers.
pub type Programs = BTreeMap<usize, String>;

pub struct Batch {
    pub kind: Kind,
    pub seed: u64,
    pub overflow_checks: bool,
    /// The items that the programs share.
    pub shared: String,
    pub programs: Programs,
}

/// How batches are run.
#[derive(Clone, Copy, clap::Args)]
pub struct Effort {
    /// How many programs of values share a kernel
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    pub per_kernel: u16,
    /// How many schedules each program with buffers runs, with and without proofs [default: all]
    #[arg(long)]
    pub variants: Option<usize>,
}

/// The verdicts that a batch's executable printed, and why it stopped if it did not finish.
pub fn execute(
    executable: &Path,
    arguments: impl IntoIterator<Item: ToString>,
) -> Result<(Vec<Verdict>, Option<String>)> {
    // No random program is ever built twice, so caches would only fill up.
    let output = Command::new(executable)
        .args(arguments.into_iter().map(|argument| argument.to_string()))
        .envs([("OXCL_CACHE", "off"), ("POCL_KERNEL_CACHE", "0"), ("CUDA_CACHE_DISABLE", "1"), ("OXCL_TUNE", "0")])
        .output()
        .map_err(|error| format!("cannot run {}: {error}", executable.display()))?;
    let verdicts =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<serde_json::Result<_>>()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    // An exit code of 1 is an error from `main`, such as a missing device, and so no program's fault.
    if output.status.code() == Some(1) {
        return Err(errors.trim().into());
    }
    Ok((verdicts, (!output.status.success()).then(|| format!("{}\n{}", output.status, errors.trim()))))
}

impl Batch {
    /// A verdict on every program. One that stops others from being built or run is taken out, and they are tried again.
    /// The first executable that is built is copied to `keep`.
    pub fn judge(&self, rustc: &Rustc, mut effort: Effort, mut keep: Option<&Path>) -> Result<Vec<Verdict>> {
        let folder = tempfile::tempdir()?;
        let executable = folder.path().join("batch");
        let (mut pending, mut verdicts) = (self.programs.clone(), Vec::new());
        let failed = |program, why| Verdict { program, device: String::new(), outcome: Outcome::DidNotRun(why) };
        while !pending.is_empty() {
            self.write(folder.path(), &pending, effort.per_kernel.into())?;
            let settled = verdicts.len();
            if let Some(errors) = rustc.build(folder.path(), self.overflow_checks, &executable)? {
                let own_error =
                    |number| errors.lines().find(|line| line.starts_with(&file_name(number))).map(str::to_owned);
                verdicts.extend(pending.keys().filter_map(|&number| Some(failed(number, own_error(number)?))));
                if verdicts.len() == settled {
                    let (seed, kept) = (self.seed, folder.keep());
                    return Err(
                        format!("the shared items of batch {seed}, in {kept:?}, do not compile:\n{errors}").into()
                    );
                }
            } else {
                keep.take().map(|path| fs::copy(&executable, path)).transpose()?;
                let (mut printed, crash) = execute(&executable, effort.variants)?;
                let is_alone = effort.per_kernel == 1 || self.kind == Kind::Buffers || pending.len() == 1;
                printed.extend(crash.zip(pending.keys().nth(printed.len())).map(|(why, &number)| failed(number, why)));
                let is_settled = |verdict: &Verdict| match &verdict.outcome {
                    Outcome::DidNotRun(why) => is_alone || why.contains(&file_name(verdict.program)),
                    _ => true,
                };
                verdicts.extend(printed.into_iter().filter(is_settled));
                if verdicts[settled..].iter().all(|verdict| !matches!(verdict.outcome, Outcome::DidNotRun(_))) {
                    effort.per_kernel = 1;
                }
            }
            pending.retain(|&number, _| verdicts.iter().all(|verdict| verdict.program != number));
        }
        Ok(verdicts)
    }

    fn write(&self, folder: &Path, programs: &Programs, per_kernel: usize) -> Result<()> {
        let (mut items, mut calls) = (String::new(), String::new());
        for (&number, program) in programs {
            fs::write(folder.join(file_name(number)), format!("use super::*;\n{program}\n"))?;
            writeln!(items, "mod p{number};")?;
            if self.kind == Kind::Buffers {
                writeln!(
                    calls,
                    "session.buffers({number}, {}, &p{number}::PROGRAM);",
                    self.seed << 32 | number as u64
                )?;
            }
        }
        let numbers: Vec<_> = programs.keys().filter(|_| self.kind == Kind::Values).collect();
        for group in numbers.chunks(per_kernel) {
            let kernel = format!("apply{}", group[0]);
            let arms: String = group.iter().map(|number| format!("{number} => p{number}::f(a, b), ")).collect();
            let functions: String = group.iter().map(|number| format!("({number}, p{number}::f), ")).collect();
            writeln!(items, "#[kernel] fn {kernel}(program: usize, pairs: &[[u32; 2]], out: &mut u64) {{")?;
            writeln!(items, "let [a, b] = pairs[global_id(0)]; *out = match program {{ {arms}_ => 0 }}; }}")?;
            writeln!(calls, "session.values(|program, pairs, out| {kernel}(program, pairs, out), &[{functions}]);")?;
        }
        let main =
            format!("fn main() -> oxcl::Result<()> {{\nlet session = oxcl_fuzz::Session::start()?;\n{calls}Ok(())\n}}");
        Ok(fs::write(folder.join("main.rs"), format!("{IMPORTS}\n{}\n{items}{main}\n", self.shared))?)
    }
}

fn file_name(number: usize) -> String {
    format!("p{number}.rs")
}
