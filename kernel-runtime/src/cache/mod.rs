//! The disk cache of binaries and tuning notes.
//!
//! Each entry is one file that holds its whole key, so a clash of names is only a miss. A file appears by renaming and
//! is checked when it is read, so processes need no lock. Whatever goes wrong here costs only a build.

pub(crate) mod envelope;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use crate::DeviceInfo;
use crate::settings::SETTINGS;

const MOST_BYTES: u64 = 256 << 20;
/// Each write lists the folder, which must stay quick.
const MOST_FILES: usize = 4096;
/// A temporary file this old has lost its writer.
const ABANDONED: Duration = Duration::from_secs(600);
const TEMPORARY: &str = "oxcl-part";

/// What an entry holds.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    Binaries,
    Notes,
}

impl Shelf {
    fn extension(self) -> &'static str {
        match self {
            Self::Binaries => "oxcl-binary",
            Self::Notes => "oxcl-note",
        }
    }
}

pub(crate) struct Cache<'a> {
    folder: &'a Path,
    most_bytes: u64,
}

impl Cache<'_> {
    /// The user's cache, unless it is turned off.
    pub fn of_user() -> Option<Self> {
        Some(Self { folder: SETTINGS.cache.as_deref()?, most_bytes: MOST_BYTES })
    }

    pub fn load(&self, shelf: Shelf, device: &DeviceInfo, parts: &[&str]) -> Option<Vec<u8>> {
        let key = key(device, parts);
        let path = self.path(shelf, &key);
        let (file, mut bytes) = (File::open(&path).ok()?, Vec::new());
        (&file).take(self.most_bytes).read_to_end(&mut bytes).ok()?;
        let opened = envelope::open(&bytes).inspect_err(|reason| log::warn!("ignoring {}: {reason}", path.display()));
        let (_, payload) = opened.ok().filter(|(found, _)| *found == key)?;
        // The oldest entries are removed first, and this one is in use.
        let _ = file.set_modified(SystemTime::now());
        Some(payload.to_vec())
    }

    /// Keeps an entry. `payload` can be slow, so it is only asked for once the folder has proved writable.
    pub fn store(&self, shelf: Shelf, device: &DeviceInfo, parts: &[&str], payload: impl FnOnce() -> Option<Vec<u8>>) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let key = key(device, parts);
        let path = self.path(shelf, &key);
        let unique = format!("{}-{}.{TEMPORARY}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let temporary = path.with_extension(unique);
        let write = || {
            create_folder(self.folder)?;
            let mut file = File::create(&temporary)?;
            let bytes = envelope::seal(&key, &payload().ok_or(io::ErrorKind::Unsupported)?);
            if bytes.len() as u64 > self.most_bytes {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            file.write_all(&bytes)?;
            drop(file);
            fs::rename(&temporary, &path)?;
            self.evict()
        };
        if let Err(error) = write() {
            log::warn!("cannot write {}: {error}", path.display());
            let _ = fs::remove_file(&temporary);
        }
    }

    fn path(&self, shelf: Shelf, key: &[u8]) -> PathBuf {
        self.folder.join(format!("{:08x}{:06x}.{}", crc32fast::hash(key), key.len(), shelf.extension()))
    }

    /// Removes the entries that were used longest ago, down to the limits. Files that are not ours stay.
    fn evict(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        // Another process may remove any of these files first.
        for entry in fs::read_dir(self.folder)?.flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            let (is, used) =
                (|extension| path.extension() == Some(std::ffi::OsStr::new(extension)), metadata.modified()?);
            if is(Shelf::Binaries.extension()) || is(Shelf::Notes.extension()) {
                entries.push((used, metadata.len(), path));
            } else if is(TEMPORARY) && used.elapsed().is_ok_and(|age| age > ABANDONED) {
                let _ = fs::remove_file(path);
            }
        }
        entries.sort_unstable();
        let mut total = 0;
        for (count, (_, bytes, path)) in entries.iter().rev().enumerate() {
            total += bytes;
            if total > self.most_bytes || count >= MOST_FILES {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// What a binary is only good for: this device and this driver.
pub(crate) fn identity(device: &DeviceInfo) -> String {
    format!("{}, {}, driver {}, {}", device.name, device.platform, device.driver_version, device.version)
}

fn key(device: &DeviceInfo, parts: &[&str]) -> Vec<u8> {
    let mut key = Vec::new();
    for part in [env!("CARGO_PKG_VERSION"), &identity(device)].iter().chain(parts) {
        key.extend((part.len() as u64).to_le_bytes());
        key.extend(part.as_bytes());
    }
    key
}

/// The folder holds code that will be run, so it is the user's alone.
fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
