//! Reads the `library!` blocks in `src/twins/`, and writes code that calls each entry. `../../mod.rs` has the method.

mod bindings;
mod call;
mod entries;
mod operands;
mod subjects;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use call::Comparison;
use entries::Entry;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The weight of the comparisons that share a kernel. A driver is slow to start a build, and slower still on a huge one.
const KERNEL_WEIGHT: usize = 160;
/// How many comparisons share a function. rustc's time grows faster than a function's length.
const PER_FUNCTION: usize = 6;

fn main() -> Result<()> {
    let library = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../../../src/twins");
    println!("cargo::rerun-if-changed={}", library.display());
    let (is_wide, only) = (variable("OXCL_TWINS_WIDE").is_some(), variable("OXCL_TWINS_ONLY").unwrap_or_default());

    let mut comparisons = Vec::new();
    for entry in entries::in_folder(&library)? {
        let own = call::comparisons(&entry, is_wide);
        if own.is_empty() && entry.is_public {
            require_in_kernel(&entry)?;
        }
        comparisons.extend(own);
    }
    comparisons.extend(call::of_operators(is_wide));
    comparisons.retain(|comparison| only.split(',').any(|part| comparison.name.contains(part)));

    let mut code = String::new();
    for (number, group) in groups(&comparisons).into_iter().enumerate() {
        write_group(&mut code, number, group)?;
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let path = folder.join("comparisons.rs");
    fs::write(&path, code)?;
    let include = format!("#[macro_export]\nmacro_rules! include_comparisons {{ () => {{ include!({path:?}); }} }}");
    Ok(fs::write(folder.join("include_comparisons.rs"), include)?)
}

fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

/// An entry that cannot be called on its own must be in a kernel that is written out in a test.
fn require_in_kernel(entry: &Entry) -> Result<()> {
    let function = entry.signature.ident.to_string();
    let call = format!("{}(", subjects::find(subjects::REACHED_BY, &function).unwrap_or(&function));
    let kernels = match &*entry.module {
        "builtin" => concat!(include_str!("../../builtins.rs"), include_str!("../../../../groups/subgroups.rs")),
        "ndarray" => include_str!("../../../../launch/views.rs"),
        _ => "",
    };
    if kernels.contains(&call) {
        return Ok(());
    }
    Err(format!("nothing in tests/language/twins compares the twin of {}", entry.name()).into())
}

fn groups(comparisons: &[Comparison]) -> Vec<&[Comparison]> {
    let mut weight = 0;
    let belong_together = |last: &Comparison, _: &Comparison| {
        weight += last.weight;
        let fits = weight < KERNEL_WEIGHT;
        if !fits {
            weight = 0;
        }
        fits
    };
    comparisons.chunk_by(belong_together).collect()
}

fn write_group(code: &mut String, number: usize, group: &[Comparison]) -> Result<()> {
    writeln!(code, "#[device]\nstruct Group{number};")?;
    let mut calls = String::new();
    for (part, comparisons) in group.chunks(PER_FUNCTION).enumerate() {
        writeln!(code, "#[device]\nfn group_{number}_part_{part}(number: usize, t: &Tape<'_>) {{ match number {{")?;
        for (at, Comparison { name, code: statements, .. }) in comparisons.iter().enumerate() {
            writeln!(code, "{} => {{ {statements} }} // {name}", part * PER_FUNCTION + at)?;
        }
        writeln!(code, "_ => {{}} }} }}")?;
        writeln!(calls, "{part} => group_{number}_part_{part}(number, t),")?;
    }
    writeln!(code, "#[device]\nimpl Group for Group{number} {{ fn perform(number: usize, t: &Tape<'_>) {{")?;
    writeln!(code, "match number / {PER_FUNCTION} {{ {calls} _ => {{}} }} }} }}")?;
    let first = group[0].name.split([':', ' ']).next().unwrap_or_default();
    let (test, compare) = (format!("fn group_{number:02}_from_{first}"), format!("compare::<Group{number}>"));
    writeln!(code, "#[test]\n{test}() {{ {compare}(None, GROUP{number}); }}")?;
    writeln!(code, "#[test]\n#[ignore = \"a driver takes long to build it\"]")?;
    writeln!(code, "{test}_on_a_device() {{ {compare}(Some(driver()), GROUP{number}); }}")?;
    writeln!(code, "const GROUP{number}: &[Comparison] = &[")?;
    for Comparison { name, code: statements, tolerance, .. } in group {
        writeln!(code, "Comparison {{ name: {name:?}, code: {statements:?}, tolerance: Tolerance::{tolerance} }},")?;
    }
    Ok(writeln!(code, "];")?)
}
