//! Assertions on errors, and tests that need a process of their own.

use std::process::Command;

const RERUN: &str = "OXCL_TEST_RERUN";

/// Asserts that something failed with this kind of error, and that its text has each of these parts.
#[allow(unused_macros, reason = "each test binary uses its own part")]
macro_rules! assert_error {
    ($result:expr, $kind:ident $(, $part:expr)*) => {{
        let error = $result.expect_err("it must fail");
        assert!(matches!(error, oxcl::Error::$kind { .. }), "{error:?}");
        $(assert!(error.to_string().contains($part), "{error}");)*
    }};
}
#[allow(unused_imports, reason = "each test binary uses its own part")]
pub(crate) use assert_error;

/// Whether this process came from [`rerun`].
pub fn is_rerun() -> bool {
    std::env::var_os(RERUN).is_some()
}

/// The command that runs the current test again, alone in a process.
pub fn rerun() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture", "--include-ignored"]);
    command.env(RERUN, "1");
    command
}

/// Runs a command from [`rerun`], which must pass, and gives its standard output and error.
pub fn output_of(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() && stdout.contains("1 passed"), "{}\n{stdout}\n{stderr}", output.status);
    (stdout, stderr)
}
