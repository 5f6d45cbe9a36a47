//! `include_opencl!`: text, to tokens, through the preprocessor, to signatures, to Rust functions.

mod condition;
mod generate;
mod lexer;
mod macros;
mod preprocess;
mod settings;
mod signature;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use proc_macro2::TokenStream;
use settings::Settings;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let expanded = syn::parse2(input).and_then(|settings| wrappers(&settings, &root, &|path| fs::read(path)));
    expanded.unwrap_or_else(syn::Error::into_compile_error)
}

/// Reads a file.
type Reader<'a> = &'a dyn Fn(&Path) -> std::io::Result<Vec<u8>>;

fn wrappers(settings: &Settings, root: &Path, read: Reader<'_>) -> syn::Result<TokenStream> {
    let blame = |problem: Problem| syn::Error::new(settings.path.span(), problem);
    let unit = preprocess::run(settings, root, read).map_err(blame)?;
    let kernels = signature::find_kernels(&unit, &|name| settings.rust_type(name).is_some()).map_err(blame)?;
    Ok(generate::module(settings, &unit, &kernels))
}

/// A place in a file of C.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: std::rc::Rc<str>,
    line: usize,
    column: usize,
}

/// What cannot be understood, and where.
#[derive(Debug)]
struct Problem(Option<Place>, String);

impl Place {
    fn problem<T>(&self, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem(Some(self.clone()), message.into()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { file, line, column }) = &self.0 {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        f.write_str(&self.1)
    }
}
