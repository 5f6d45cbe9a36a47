//! The disk cache, across processes. Its format and limits have tests of their own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use oxcl::{Device, Result};
use oxcl_runtime::launch::{load_note, store_note};

use crate::common::harness::{is_rerun, output_of, rerun};
use crate::mixing::divide;
use crate::opencl;

/// Prints what oxcl logs, for the process that started this one to read.
fn log_to_stderr() {
    struct Stderr;
    impl log::Log for Stderr {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            eprintln!("{}: {}", record.level(), record.args());
        }

        fn flush(&self) {}
    }
    log::set_logger(&Stderr).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
}

#[test]
fn a_later_process_loads_the_binary_or_builds_again() -> Result<()> {
    let device = opencl!();
    if is_rerun() {
        log_to_stderr();
        let mut x = [8];
        divide(2, &mut x).run(&device, ..)?;
        assert_eq!(x, [4]);
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let loads = |cache: &Path| {
        let log = output_of(rerun().env("OXCL_CACHE", cache)).1;
        assert_ne!(log.contains("loaded `divide` from the cache"), log.contains("building `divide`"), "{log}");
        assert_eq!(log.contains("found the C of `divide`"), log.contains("loaded"), "{log}");
        log.contains("loaded")
    };
    assert_eq!([loads(folder.path()), loads(folder.path())], [false, true]);

    let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect();
    for file in &files {
        let bytes = fs::read(file).unwrap();
        fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!([loads(folder.path()), loads(folder.path())], [false, true]);
    // Not even the superuser can make a folder below a file.
    assert!(!loads(&files[0].join("below")) && !loads(Path::new("off")));
    Ok(())
}

/// Checks the notes that other processes left, and replaces them without end.
fn check_and_write_forever() -> ! {
    const LEN: usize = 1 << 18;
    let (device, keys) = (Device::host(), ["a", "b", "c"]);
    for (round, letter) in ('a'..='z').cycle().enumerate() {
        for key in keys {
            // Once a note exists, no death may lose it or mix it with another.
            match load_note(&device, key) {
                Some(note) => assert!(note == note[..1].repeat(LEN)),
                None => assert!(round == 0 && std::env::var_os("NOTES_EXIST").is_none()),
            }
            store_note(&device, key, &letter.to_string().repeat(LEN));
        }
        println!("checked");
    }
    unreachable!()
}

#[test]
fn processes_are_killed_while_they_write() {
    if is_rerun() {
        check_and_write_forever();
    }
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(8));
    for round in 0..6 {
        let mut command = rerun();
        command.env("OXCL_CACHE", folder.path()).envs((round > 0).then_some(("NOTES_EXIST", "1")));
        for mut writer in [(); 3].map(|()| command.stdout(Stdio::piped()).spawn().unwrap()) {
            let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
            let checked = lines.any(|line| line.unwrap().ends_with("checked"));
            thread::sleep(Duration::from_micros(random.u64(..20_000)));
            let was_running = writer.try_wait().unwrap().is_none();
            writer.kill().and_then(|()| writer.wait()).unwrap();
            assert!(checked && was_running, "a writer found a broken note");
        }
    }
}
