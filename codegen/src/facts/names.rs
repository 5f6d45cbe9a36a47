//! Reads the output of `type_name`, for the types that have no other description.

use oxcl_types::layout::Primitive;

/// A path without its generic arguments.
pub fn base_name(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// The parts of `(A, B)` or `[A; N]`, if the name starts with `open`.
pub(crate) fn type_arguments(name: &str, open: char, separator: char) -> Option<Vec<&str>> {
    let inner = name.strip_prefix(open)?.strip_suffix([')', ']'])?;
    let mut depth = 0;
    let at_top = |letter| {
        depth += i32::from("([<".contains(letter)) - i32::from(")]>".contains(letter));
        depth == 0 && letter == separator
    };
    Some(inner.split(at_top).map(str::trim).filter(|part| !part.is_empty()).collect())
}

/// The lanes of the vector type with this name.
pub(crate) fn vector_type(name: &str) -> Option<(Primitive, u8)> {
    oxcl_types::vector::named(name)
}
