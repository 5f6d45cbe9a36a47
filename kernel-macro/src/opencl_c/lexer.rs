//! Splits C into lines of tokens, without its comments and line continuations.

use std::rc::Rc;

use super::{Place, Problem};

/// The operators of two characters that a condition or a macro can hold.
const PAIRS: [&str; 9] = ["##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>"];

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: Rc<str>,
    pub at: Place,
    /// Whether it follows the token before it directly.
    pub adjacent: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(|c: char| is_word_character(c) && !c.is_ascii_digit())
    }
}

/// One line as the preprocessor sees it, which comments and continuations can spread over several.
pub(super) struct Line {
    pub tokens: Vec<Token>,
    /// The lines of the file that it covers, counted from 0.
    pub covers: std::ops::Range<usize>,
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// A file's text with no byte order mark, and `\n` at the end of every line.
pub(super) fn normalize(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.ends_with('\n') { text } else { text + "\n" }
}

/// Each character with its line and column, once continued lines are joined.
fn characters(text: &str) -> Vec<(char, usize, usize)> {
    let mut characters = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let continued = line.trim_end().strip_suffix('\\');
        let kept = continued.unwrap_or(line).chars().chain(continued.is_none().then_some('\n'));
        characters.extend(kept.zip(1..).map(|(c, column)| (c, index + 1, column)));
    }
    if characters.last().is_none_or(|last| last.0 != '\n') {
        characters.push(('\n', text.lines().count(), 1));
    }
    characters
}

pub(super) fn lines(file: &Rc<str>, text: &str) -> Result<Vec<Line>, Problem> {
    let characters = characters(text);
    let (mut lines, mut tokens, mut first_line, mut adjacent) = (Vec::new(), Vec::new(), 0, false);
    let mut rest = characters.as_slice();
    while let [(first, line, column), after @ ..] = rest {
        let at = Place { file: file.clone(), line: *line, column: *column };
        let run = |test: fn(char) -> bool| rest.iter().take_while(|c| test(c.0)).count();
        let (len, is_token) = match (*first, after.first().map_or('\n', |c| c.0)) {
            ('\0', _) => return at.problem("this is a NUL; save the file as UTF-8"),
            ('\n', _) => {
                lines.push(Line { tokens: std::mem::take(&mut tokens), covers: first_line..*line });
                first_line = *line;
                (1, false)
            }
            ('/', '/') => (run(|c| c != '\n'), false),
            ('/', '*') => match rest[2..].windows(2).position(|pair| (pair[0].0, pair[1].0) == ('*', '/')) {
                Some(inside) => (inside + 4, false),
                None => return at.problem("this comment is never closed"),
            },
            (c, _) if c.is_whitespace() => (1, false),
            ('"' | '\'', _) => (quoted(rest), true),
            (c, _) if c.is_ascii_digit() => (run(|c| is_word_character(c) || c == '.'), true),
            (c, _) if is_word_character(c) => (run(is_word_character), true),
            (a, b) => (if PAIRS.iter().any(|pair| pair.chars().eq([a, b])) { 2 } else { 1 }, true),
        };
        if is_token {
            tokens.push(Token { text: rest[..len].iter().map(|c| c.0).collect::<String>().into(), at, adjacent });
        }
        (rest, adjacent) = (&rest[len..], is_token);
    }
    Ok(lines)
}

/// The length of a string or character. One that is not closed, as in prose under `#if 0`, ends with its line.
fn quoted(characters: &[(char, usize, usize)]) -> usize {
    let mut escaped = false;
    for (index, &(c, ..)) in characters.iter().enumerate().skip(1) {
        match c {
            '\n' => return index,
            _ if c == characters[0].0 && !escaped => return index + 1,
            _ => escaped = c == '\\' && !escaped,
        }
    }
    characters.len()
}

/// Splits what follows a `(` at its own commas. Also gives how many tokens that took, with the `)`.
pub(super) fn split_list<'a>(tokens: impl Iterator<Item = &'a Token>) -> Option<(Vec<Vec<Token>>, usize)> {
    let (mut parts, mut depth) = (vec![Vec::new()], 0usize);
    for (index, token) in tokens.enumerate() {
        match &*token.text {
            ")" if depth == 0 => return Some((parts, index + 1)),
            "," if depth == 0 => parts.push(Vec::new()),
            text => {
                depth = depth + usize::from(text == "(") - usize::from(text == ")");
                parts.last_mut()?.push(token.clone());
            }
        }
    }
    None
}
