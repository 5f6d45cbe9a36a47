//! Gives the compiler a digest of its own source, so that what another version of it kept on disk is never used.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn add(path: &Path, digest: &mut DefaultHasher) -> io::Result<()> {
    path.hash(digest);
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(digest));
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.retain(|path| path.is_dir() || (path.is_file() && path.extension().is_some()));
    paths.iter().try_for_each(|path| add(path, digest))
}

fn main() -> io::Result<()> {
    let mut digest = DefaultHasher::new();
    add(Path::new("src"), &mut digest)?;
    println!("cargo::rerun-if-changed=src\ncargo::rustc-env=OXCL_SOURCE_DIGEST={:016x}", digest.finish());
    Ok(())
}
