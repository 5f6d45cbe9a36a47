//! Builds and runs a world with its programs. A program that is refused takes no other with it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use oxcl_fuzz::resolution::{Ending, INPUTS, Judgement};

use super::world::World;
use crate::Result;
use crate::rustc::Rustc;

const IMPORTS: &str = "use {oxcl::prelude::*, std::ops::*};";

/// A line of the source.
#[derive(Clone)]
struct Line {
    /// Its number, if it is a program and not an item of the world.
    program: Option<usize>,
    text: String,
}

pub struct Batch {
    lacks_marks: bool,
    lines: Vec<Line>,
}

pub struct Judged {
    pub lacks_marks: bool,
    /// Each program, or item of the world that did not compile, and how it did.
    pub endings: Vec<(Option<usize>, String, Ending)>,
}

impl Batch {
    /// The batch of the first `count` programs that are Rust.
    pub fn new(world: &World, programs: Vec<String>, count: usize, rustc: &Rustc) -> Result<Self> {
        let items = world.items.iter().map(|text| Line { program: None, text: text.clone() });
        let programs = programs.into_iter().enumerate().map(|(number, text)| Line {
            program: Some(number),
            text: format!("mod p{number} {{ use super::*; {text} }}"),
        });
        let mut batch = Self { lacks_marks: world.lacks_marks, lines: items.chain(programs).collect() };
        batch.keep_valid(rustc)?;
        batch.lines.truncate(batch.lines.iter().filter(|line| line.program.is_none()).count() + count);
        Ok(batch)
    }

    /// The first line has the imports, and each of the others is one of `lines`.
    pub fn source(&self) -> String {
        self.lines.iter().fold(IMPORTS.to_owned(), |source, line| source + "\n" + &line.text)
    }

    /// Strikes out the lines that rustc rejects even without their marks.
    fn keep_valid(&mut self, rustc: &Rustc) -> Result<()> {
        let folder = tempfile::tempdir()?;
        loop {
            let plain = self.source().replace("#[device]", "").replace("#[device(slices)]", "");
            fs::write(folder.path().join("main.rs"), plain + "\nfn main() {}")?;
            let Some(errors) = rustc.check(folder.path())? else { return Ok(()) };
            self.strike(&errors)?;
        }
    }

    /// Takes out the lines that have errors, each with its first. An error in the world may be the cause of the others.
    fn strike(&mut self, errors: &str) -> Result<Vec<(Line, String)>> {
        let mut blamed = BTreeMap::new();
        for error in errors.split("\nerror") {
            let message = error.trim_start_matches("error").lines().next().unwrap_or_default();
            let line =
                error.split("main.rs:").nth(1).and_then(|position| position.split(':').next()?.parse::<usize>().ok());
            let at = line.and_then(|line| line.checked_sub(2));
            blamed.extend(at.filter(|at| *at < self.lines.len() && !blamed.contains_key(at)).map(|at| (at, message)));
        }
        if blamed.keys().any(|&at| self.lines[at].program.is_none()) {
            blamed.retain(|&at, _| self.lines[at].program.is_none());
        }
        if blamed.is_empty() {
            return Err(format!("no program is to blame for these errors:\n{errors}").into());
        }
        Ok(blamed.into_iter().rev().map(|(at, message)| (self.lines.remove(at), format!("error{message}"))).collect())
    }

    pub fn judge(mut self, rustc: &Rustc, on_device: usize) -> Result<Judged> {
        let (folder, mut endings) = (tempfile::tempdir()?, Vec::new());
        let executable = folder.path().join("batch");
        loop {
            fs::write(folder.path().join("main.rs"), self.source() + &self.harness(on_device)?)?;
            let Some(errors) = rustc.build(folder.path(), true, &executable)? else { break };
            let struck = self.strike(&errors)?;
            if struck.iter().any(|(line, _)| line.program.is_none()) {
                self.keep_valid(rustc)?;
            }
            let ending = |why: String| if why.contains("device") { Ending::Refused(why) } else { Ending::Unclear(why) };
            endings.extend(struck.into_iter().map(|(line, why)| (line.program, line.text, ending(why))));
        }
        let programs: Vec<_> = self.lines.iter().filter(|line| line.program.is_some()).collect();
        for Judgement { position, ending } in self.execute(&executable)? {
            endings.push((programs[position].program, programs[position].text.clone(), ending));
        }
        Ok(Judged { lacks_marks: self.lacks_marks, endings })
    }

    /// The kernel picks a program by its group size. That is a constant to the compiler, so it lowers one at a time.
    fn harness(&self, on_device: usize) -> Result<String> {
        let (mut arms, mut functions) = (String::new(), String::new());
        for (size, number) in (1..).zip(self.lines.iter().filter_map(|line| line.program)) {
            write!(arms, "{size} => p{number}::f(x[at]), ")?;
            write!(functions, "p{number}::f, ")?;
        }
        // The world may give slices a `len` of its own.
        let inputs = INPUTS.len();
        Ok(format!(
            "\n#[kernel] fn apply(x: &[u32], out: &mut [u64]) {{ if global_id(0) == 0 {{ for at in 0..{inputs} {{ \
             out[at] = match group_size(0) {{ {arms}_ => 0 }}; }} }} }}\n\
             fn main() -> oxcl::Result<()> {{ oxcl_fuzz::resolution::judge(|x, out| apply(x, out), &[{functions}], {on_device}) }}\n"
        ))
    }

    fn execute(&self, executable: &Path) -> Result<Vec<Judgement>> {
        let output = Command::new(executable)
            .envs([("OXCL_CACHE", "off"), ("POCL_KERNEL_CACHE", "0"), ("CUDA_CACHE_DISABLE", "1"), ("OXCL_TUNE", "0")])
            .env("OXCL_VERIFY", if self.lacks_marks { "first" } else { "off" })
            .output()?;
        if !output.status.success() {
            return Err(
                format!("a batch stopped: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into()
            );
        }
        Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<serde_json::Result<_>>()?)
    }
}
