//! Source text.

/// Whether `test` holds for a character outside all brackets. Opening brackets count as outside.
fn has_outer(code: &str, test: impl Fn(char) -> bool) -> bool {
    let mut depth = 0;
    code.chars().any(|letter| {
        let found = depth == 0 && test(letter);
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        found
    })
}

/// An expression that can be an operand or a receiver.
pub fn atom(code: String) -> String {
    let is_compound = code.starts_with(['-', '!', '*', '&', '{']) || has_outer(&code, |letter| letter == ' ');
    if is_compound { format!("({code})") } else { code }
}

/// An expression that a `{` or an `else` can follow.
pub fn head(code: String) -> String {
    if has_outer(&code, |letter| letter == '{') { format!("({code})") } else { code }
}

/// Lines in braces.
pub fn block(lines: &[String]) -> String {
    match lines {
        [only] if !only.contains('\n') => format!("{{ {only} }}"),
        _ => format!("{{\n{}\n}}", lines.join("\n")),
    }
}

/// Indents the lines between a `{` that ends a line and a `}` that starts one.
pub fn indent(code: &str) -> String {
    let mut depth = 0;
    let indented = code.lines().map(str::trim).map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let indented = "    ".repeat(depth) + line;
        depth += usize::from(line.ends_with('{'));
        indented
    });
    indented.collect::<Vec<_>>().join("\n")
}

/// Whether `name` is an identifier in `code`.
pub fn mentions(code: &str, name: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compound_expressions_get_parentheses() {
        let atoms = ["a.min(b + 1)", "-1", "a + b", "{ a }"].map(|code| atom(code.into()));
        assert_eq!(atoms, ["a.min(b + 1)", "(-1)", "(a + b)", "({ a })"]);
        assert_eq!(
            ["a == b", "S { a }", "f({ a })"].map(|code| head(code.into())),
            ["a == b", "(S { a })", "f({ a })"]
        );
    }
}
