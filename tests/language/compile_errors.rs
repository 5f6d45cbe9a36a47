//! What the macros and rustc refuse, with the words that users see.

#[test]
fn unsupported_rust_is_a_compile_error_with_advice() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
