//! The environment variables. All but `OXCL_DEVICE` are read once.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::{Error, Result};

/// Which launches are compared with rustc's build of their kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verification {
    /// None.
    Off,
    /// A few work-items of each kernel's first.
    First,
    /// Those, and the outputs of every launch.
    All,
}

pub(crate) struct Settings {
    /// `OXCL_CACHE`: where binaries are kept, unless that is turned off.
    pub cache: Option<PathBuf>,
    /// `OXCL_DUMP`: where generated C is written.
    pub dump: Option<PathBuf>,
    /// `OXCL_PROFILE`: whether every launch is timed.
    pub profile: bool,
    /// `OXCL_TUNE`: whether kernels that run often try other variants.
    pub tune: bool,
    /// `OXCL_VERIFY`, if it is set.
    pub verify: Result<Option<Verification>>,
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    cache: match variable("OXCL_CACHE") {
        Some(value) => enabled(value).map(PathBuf::from),
        None => user_cache().map(|folder| folder.join("oxcl")),
    },
    dump: variable("OXCL_DUMP").and_then(enabled).map(PathBuf::from),
    profile: variable("OXCL_PROFILE").and_then(enabled).is_some(),
    tune: variable("OXCL_TUNE").is_none_or(|value| enabled(value).is_some()),
    verify: variable("OXCL_VERIFY").map(verification).transpose(),
});

fn verification(value: OsString) -> Result<Verification> {
    match enabled(value) {
        None => Ok(Verification::Off),
        Some(value) if value.eq_ignore_ascii_case("first") => Ok(Verification::First),
        Some(value) if value.eq_ignore_ascii_case("all") => Ok(Verification::All),
        Some(value) => Err(Error::invalid("`OXCL_VERIFY`", format!("it is {value:?}; use `off`, `first` or `all`"))),
    }
}

/// `OXCL_DEVICE`.
pub(crate) fn wanted_device() -> Option<String> {
    Some(variable("OXCL_DEVICE")?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn enabled(value: OsString) -> Option<OsString> {
    (!["0", "off", "false"].iter().any(|word| value.eq_ignore_ascii_case(word))).then_some(value)
}

fn user_cache() -> Option<PathBuf> {
    let (name, under_home) = match env::consts::OS {
        "windows" => ("LOCALAPPDATA", "AppData/Local"),
        "macos" => ("XDG_CACHE_HOME", "Library/Caches"),
        _ => ("XDG_CACHE_HOME", ".cache"),
    };
    variable(name)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(under_home)))
}
