//! Follows includes, conditions and macros.
//!
//! The driver still does the real preprocessing: it gets the files as they are, joined into one text. The tokens are
//! only for finding signatures. Where a condition is the driver's to decide, they hold both branches.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::lexer::{self, Token};
use super::macros::Macros;
use super::{Place, Problem, Reader, Settings, condition};

const DEEPEST_INCLUDE: usize = 32;
const MOST_BYTES: usize = 16 << 20;

/// A file, with all that it includes.
#[derive(Default)]
pub(super) struct Unit {
    /// For the driver.
    pub text: String,
    pub tokens: Vec<Token>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// One `#if` that is open. `None` stands for what only the driver knows.
struct Branch {
    at: Place,
    /// Whether the current branch is taken, with those around it.
    active: Option<bool>,
    /// Whether this or an earlier branch is taken.
    taken: Option<bool>,
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn not(a: Option<bool>) -> Option<bool> {
    a.map(|a| !a)
}

struct Preprocessor<'a> {
    settings: &'a Settings,
    root: &'a Path,
    read: Reader<'a>,
    unit: Unit,
    macros: Macros,
    branches: Vec<Branch>,
    /// Tokens since the last directive: a macro's arguments can span lines.
    waiting: Vec<Token>,
    /// The files with `#pragma once`.
    once: Vec<PathBuf>,
}

pub(super) fn run(settings: &Settings, root: &Path, read: Reader<'_>) -> Result<Unit, Problem> {
    let (unit, macros, branches, waiting, once) = Default::default();
    let mut preprocessor = Preprocessor { settings, root, read, unit, macros, branches, waiting, once };
    for (name, value) in &settings.defines {
        preprocessor.text(Path::new("define"), format!("#define {name} {value}\n").as_bytes(), 0)?;
    }
    let path = tidy(Path::new(&settings.path.value()));
    let bytes = preprocessor.load(&path).map_err(|error| {
        Problem(None, format!("cannot read {}: {error} (the path starts at Cargo.toml)", root.join(&path).display()))
    })?;
    preprocessor.text(&path, &bytes, 0)?;
    match preprocessor.branches.last() {
        Some(branch) => branch.at.problem("this has no `#endif`"),
        None => Ok(preprocessor.unit),
    }
}

/// The path without `.`, and without `..` where a folder's name comes before it, so that a file has one name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

impl Preprocessor<'_> {
    fn load(&mut self, path: &Path) -> std::io::Result<Vec<u8>> {
        let path = self.root.join(path);
        let bytes = (self.read)(&path)?;
        if !self.unit.files.contains(&path) {
            self.unit.files.push(path);
        }
        Ok(bytes)
    }

    fn active(&self) -> Option<bool> {
        self.branches.last().map_or(Some(true), |branch| branch.active)
    }

    fn text(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<(), Problem> {
        let name: Rc<str> =
            path.to_string_lossy().replace('\\', "/").replace(|c: char| c == '"' || c.is_control(), "_").into();
        if self.unit.text.len() + bytes.len() > MOST_BYTES {
            return Err(Problem(None, format!("with {name}, the source has more than {MOST_BYTES} bytes")));
        }
        let text = lexer::normalize(bytes);
        let rows: Vec<_> = text.split_inclusive('\n').collect();
        self.unit.text += &format!("#line 1 \"{name}\"\n");
        for line in lexer::lines(&name, &text)? {
            let mut kept = true;
            match line.tokens.as_slice() {
                [hash, directive, rest @ ..] if hash.is("#") => {
                    self.flush()?;
                    kept = self.directive(directive, rest, path, depth)?;
                }
                [hash] if hash.is("#") => {}
                _ if self.active() == Some(false) => {}
                _ => self.waiting.extend(line.tokens),
            }
            if kept {
                self.unit.text.extend(rows[line.covers].iter().copied());
            } else {
                self.unit.text += &format!("\n#line {} \"{name}\"\n", line.covers.end + 1);
            }
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<(), Problem> {
        self.unit.tokens.extend(self.macros.expand(std::mem::take(&mut self.waiting))?);
        Ok(())
    }

    /// Obeys a directive, and tells whether the driver is to see it too.
    fn directive(&mut self, directive: &Token, rest: &[Token], path: &Path, depth: usize) -> Result<bool, Problem> {
        let active = self.active();
        match (&*directive.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => self.branch(directive, rest, Some(false))?,
            ("elif" | "else" | "endif", _) => {
                let Some(branch) = self.branches.pop() else { return directive.at.problem("this has no `#if`") };
                if !directive.is("endif") {
                    self.branch(directive, rest, branch.taken)?;
                }
            }
            _ if active == Some(false) => {}
            ("define", [name, body @ ..]) => self.macros.define(name, body, active.is_some())?,
            ("undef", [name, ..]) => self.macros.undefine(name, active.is_some()),
            ("pragma", [once]) if once.is("once") => {
                self.once.push(path.to_owned());
                return Ok(false);
            }
            ("include", _) => return self.include(directive, rest, path, depth),
            _ => {}
        }
        Ok(true)
    }

    /// Opens a branch, where `taken` tells whether an earlier one of the same `#if` was taken.
    fn branch(&mut self, directive: &Token, rest: &[Token], taken: Option<bool>) -> Result<(), Problem> {
        let reachable = both(self.active(), not(taken));
        let holds = match (&*directive.text, rest) {
            _ if reachable == Some(false) => Some(false),
            ("else", _) => Some(true),
            ("ifdef", [name, ..]) => self.macros.is_defined(&name.text),
            // A header's guard often has a name that only drivers should use.
            ("ifndef", [name, ..]) if is_guard(&name.text) => Some(!self.macros.has(&name.text)),
            ("ifndef", [name, ..]) => not(self.macros.is_defined(&name.text)),
            _ => condition::evaluate(rest, &mut self.macros)?,
        };
        let (active, taken) = (both(reachable, holds), not(both(not(taken), not(holds))));
        self.branches.push(Branch { at: directive.at.clone(), active, taken });
        Ok(())
    }

    fn include(&mut self, directive: &Token, rest: &[Token], from: &Path, depth: usize) -> Result<bool, Problem> {
        let written: String = self.macros.expand(rest.to_vec())?.iter().map(|token| &*token.text).collect();
        let name = written.trim_matches(['"', '<', '>']);
        if depth >= DEEPEST_INCLUDE {
            return directive.at.problem(format!("includes are nested more than {DEEPEST_INCLUDE} deep"));
        }
        let settings = self.settings;
        for folder in from.parent().into_iter().chain(settings.folders.iter().map(Path::new)) {
            let path = tidy(&folder.join(name));
            if self.once.contains(&path) {
                return Ok(false);
            }
            if let Ok(bytes) = self.load(&path) {
                return self.text(&path, &bytes, depth + 1).map(|()| false);
            }
        }
        // It may be meant for another compiler, and the driver will say so if it is not.
        if self.active().is_none() {
            Ok(true)
        } else {
            directive.at.problem(format!("cannot find {written}; add `include_dir(..)`"))
        }
    }
}

fn is_guard(name: &str) -> bool {
    ["_H", "_CL", "_CLH", "_INCLUDED"].iter().any(|ending| name.trim_end_matches('_').ends_with(ending))
}
