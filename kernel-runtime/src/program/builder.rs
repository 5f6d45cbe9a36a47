//! A program's source and options.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, slice};

use crate::launch::BuiltProgram;
use crate::{BuildLog, Device, Error, Program, Result};

/// Longer options overflow a buffer in some drivers.
const MOST_OPTION_BYTES: usize = 32 << 10;
/// Lets launches check the types of their arguments.
const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// A program's text, and the folder of its file.
#[derive(Clone, Debug)]
pub(super) struct Source {
    text: Arc<str>,
    folder: Option<PathBuf>,
}

impl Source {
    pub fn join(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut all = String::new();
        for text in texts {
            all += text.as_ref().trim_start_matches('\u{feff}');
            if !all.ends_with('\n') {
                all.push('\n');
            }
        }
        Self { text: all.into(), folder: None }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let failed = |error| Error::File { path: path.to_owned(), error: Arc::new(error) };
        let bytes = fs::read(path).map_err(failed)?;
        if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(Error::invalid("OpenCL C", format!("{} is UTF-16; save it as UTF-8", path.display())));
        }
        let name: String = path.to_string_lossy().replace('\\', "/").replace(|c: char| c == '"' || c.is_control(), "_");
        let folder = std::path::absolute(path).map_err(failed)?.parent().map(Path::to_owned);
        // Bytes that are not UTF-8 can only be in comments and strings.
        Ok(Self { folder, ..Self::join([format!("#line 1 \"{name}\"").as_str(), &String::from_utf8_lossy(&bytes)]) })
    }
}

/// The source and options of a [`Program`]. Any mistake in them is returned by [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `build` is called"]
pub struct ProgramBuilder {
    source: Result<Source>,
    defines: Vec<(String, String)>,
    options: Vec<String>,
    folders: Vec<PathBuf>,
}

impl ProgramBuilder {
    pub(super) fn new(source: Result<Source>) -> Self {
        Self { source, defines: Vec::new(), options: Vec::new(), folders: Vec::new() }
    }

    /// Defines a macro, as `#define NAME VALUE` would. The value is one line of C, and may have spaces.
    ///
    /// Rust writes the float `2.0` as `2`, so pass a float as the text that C needs, such as `"2.0f"`.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let name = name.into();
        self.defines.retain(|(known, _)| *known != name);
        self.defines.push((name, value.to_string()));
        self
    }

    /// Adds compiler options, such as `-cl-mad-enable`, which reach the driver as they are.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Builds it for one device. [`Error::Build`] has the compiler's log.
    pub fn build(&self, device: &Device) -> Result<Program> {
        self.build_for(slice::from_ref(device))
    }

    /// Builds it for each of these devices. [`Error::Build`] has the log of each one on which it failed.
    pub fn build_for(&self, devices: &[Device]) -> Result<Program> {
        let source = self.source.clone()?;
        let (text, options) = (self.text(&source)?, self.all_options(&source)?);
        let added = text.lines().count() - source.text.lines().count();
        let (mut built, mut logs) = (Vec::new(), Vec::new());
        for (_, device) in devices.iter().enumerate().filter(|(index, device)| !devices[..*index].contains(device)) {
            match build_on(device, &text, &options) {
                Ok(program) => built.push(program),
                Err(Error::Build { logs: more }) => logs.extend(more.into_iter().map(|log| renumbered(log, added))),
                Err(error) => return Err(error),
            }
        }
        if logs.is_empty() {
            Ok(Program { added_lines: added, ..Program::new(built, Ok(source), options)? })
        } else {
            Err(Error::Build { logs })
        }
    }

    /// Defines go into the source: drivers split options at spaces, each in its own way.
    fn text(&self, source: &Source) -> Result<String> {
        let mut text = String::new();
        for (name, value) in &self.defines {
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(is_word) {
                return Err(Error::invalid("define", format!("{name:?} is not a C identifier")));
            }
            let continues = value.trim_end().ends_with('\\') || value.trim_end().ends_with("??/");
            if value.contains(['\n', '\r', '\0']) || value.contains("/*") || continues {
                return Err(Error::invalid("define", format!("the value of {name}, {value:?}, must end on its line")));
            }
            text += &format!("#define {name} {value}\n");
        }
        if !text.is_empty() {
            text += "#line 1\n";
        }
        for line in source.text.split_inclusive('\n') {
            text += self.include_by_path(source, line).as_deref().unwrap_or(line);
        }
        Ok(text)
    }

    /// An `#include` line with the file's whole path, if its folder has a space, which PoCL 3 cannot take as an option.
    fn include_by_path(&self, source: &Source, line: &str) -> Option<String> {
        let quoted = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        let (name, rest) = quoted.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        let mut paths = source.folder.iter().chain(&self.folders).map(|folder| folder.join(name));
        let path = std::path::absolute(paths.find(|path| path.is_file())?).ok()?;
        let path = path.to_str().filter(|path| path.contains(' ') && !path.contains(['"', '\n']))?;
        Some(format!("#include \"{path}\"{rest}"))
    }

    fn all_options(&self, source: &Source) -> Result<String> {
        let mut options = vec![ARGUMENT_INFO.to_owned()];
        // A file's own folder is only named where it is needed, so that any name will do for it otherwise.
        for folder in source.folder.iter().filter(|_| source.text.contains("include")).chain(&self.folders) {
            let refused = || Error::invalid("include folder", format!("no driver takes the name {folder:?}"));
            let name = folder
                .to_str()
                .filter(|name| !name.is_empty() && !name.contains(['"', '\0', '\n']))
                .ok_or_else(refused)?;
            options.push(if name.contains(char::is_whitespace) {
                format!("-I \"{name}\"")
            } else {
                format!("-I {name}")
            });
        }
        let options = options.into_iter().chain(self.options.iter().cloned()).collect::<Vec<_>>().join(" ");
        if options.len() > MOST_OPTION_BYTES {
            return Err(Error::invalid(
                "build option",
                format!("together they have more than {MOST_OPTION_BYTES} bytes"),
            ));
        }
        if let Some(last @ ("-D" | "-I")) = options.split_whitespace().next_back() {
            return Err(Error::invalid("build option", format!("`{last}` needs a value")));
        }
        Ok(options)
    }
}

/// NVIDIA's assembler fails on the argument information of a kernel without parameters.
fn build_on(device: &Device, text: &str, options: &str) -> Result<BuiltProgram> {
    match BuiltProgram::from_source(device, text, options) {
        Err(Error::Build { logs }) if logs.iter().any(|log| log.text.contains("Parsing error near '}'")) => {
            BuiltProgram::from_source(device, text, options.trim_start_matches(ARGUMENT_INFO))
        }
        built => built,
    }
}

/// The log with the user's line numbers. NVIDIA's, which start `<kernel>:`, ignore the `#line` after the defines.
pub(super) fn renumbered(mut log: BuildLog, added_lines: usize) -> BuildLog {
    let renumber = |line: &str| {
        let (number, rest) = line.strip_prefix("<kernel>:")?.split_once(':')?;
        let number = number.parse::<usize>().ok().filter(|&number| number > added_lines)?;
        Some(format!("<kernel>:{}:{rest}", number - added_lines))
    };
    log.text = log.text.split_inclusive('\n').map(|line| renumber(line).unwrap_or_else(|| line.to_owned())).collect();
    log
}
