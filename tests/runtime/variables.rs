//! `OXCL_PROFILE` and `OXCL_DUMP`.

use std::fs;

use oxcl::Result;

use crate::common::harness::{is_rerun, output_of, rerun};
use crate::mixing::divide;
use crate::opencl;

#[test]
fn launches_are_profiled_and_their_c_is_written() -> Result<()> {
    let device = opencl!();
    if is_rerun() {
        (0..3).try_for_each(|_| divide(2, &mut [8]).run(&device, ..))?;
        let [row] = &device.profile()?[..] else { panic!("one kernel ran") };
        assert_eq!((row.kernel.as_str(), row.launches), ("divide", 3));
        assert!(row.shortest <= row.longest && row.longest <= row.total && !row.total.is_zero());
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let (_, stderr) = output_of(rerun().env("OXCL_PROFILE", "1").env("OXCL_DUMP", folder.path().join("new")));
    assert!(stderr.contains(&format!("oxcl profile of {}", device.name())), "{stderr}");
    assert!(stderr.lines().any(|line| line.split_whitespace().take(2).eq(["divide", "3"])), "{stderr}");

    let files = fs::read_dir(folder.path().join("new")).unwrap();
    let texts: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let line = 1 + include_str!("mixing.rs").lines().position(|line| line.contains("/= divisor")).unwrap();
    let mark = format!("#line {line} \"tests/runtime/mixing.rs\"");
    assert!(matches!(&texts[..], [text] if text.contains(&mark)), "{texts:?}");
    Ok(())
}
