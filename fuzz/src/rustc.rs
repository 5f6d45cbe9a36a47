//! Builds batches by calling rustc, with the libraries that cargo has built for this workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::Result;

const LIBRARIES: [&str; 2] = ["oxcl", "oxcl_fuzz"];

/// More arguments for cargo. `--workspace --examples` reuses the libraries that the tests were built with.
const MORE_ARGUMENTS: &str = "OXCL_FUZZ_CARGO";

pub struct Rustc {
    /// The arguments that name the libraries.
    libraries: Vec<String>,
    /// `short` gives each error a line.
    pub error_format: &'static str,
}

/// What cargo says about something that it has built.
#[derive(Deserialize)]
struct Artifact {
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Rustc {
    pub fn new() -> Result<Self> {
        let output = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--lib", "--message-format=json-render-diagnostics"])
            .args(env::var(MORE_ARGUMENTS).unwrap_or_default().split_whitespace())
            .args((!cfg!(debug_assertions)).then_some("--release"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err("cargo could not build the libraries".into());
        }
        let mut libraries = Vec::new();
        let text = String::from_utf8(output.stdout)?;
        // Cargo's other messages have no such fields.
        let artifacts = text.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
        for Artifact { target: Target { name }, filenames } in
            artifacts.filter(|built| LIBRARIES.contains(&&*built.target.name))
        {
            let folder = filenames[0].parent().ok_or("a library is in no folder")?;
            libraries.extend([
                format!("--extern={name}={}", filenames[0].display()),
                format!("-Ldependency={}", folder.display()),
                format!("-Ldependency={}", folder.join("deps").display()),
            ]);
        }
        Ok(Self { libraries, error_format: "short" })
    }

    /// Builds `main.rs` in a folder, without optimisation. Gives rustc's errors if there are any.
    pub fn build(&self, folder: &Path, overflow_checks: bool, executable: &Path) -> Result<Option<String>> {
        let assertions = format!("-Cdebug-assertions={overflow_checks}");
        errors_of(self.command(folder).args(["-Cstrip=symbols", &assertions, "-o"]).arg(executable))
    }

    /// As [`build`](Self::build), but it only checks.
    pub fn check(&self, folder: &Path) -> Result<Option<String>> {
        errors_of(self.command(folder).arg("--emit=metadata"))
    }

    fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        command.args(["main.rs", "--edition=2024", "--cap-lints=allow", "--error-format", self.error_format]);
        command.args(&self.libraries).current_dir(folder);
        command
    }
}

fn errors_of(command: &mut Command) -> Result<Option<String>> {
    let output = command.output()?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
}
