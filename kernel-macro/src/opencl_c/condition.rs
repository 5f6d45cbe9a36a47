//! The value of an `#if`, where it can be known without the driver.

use super::Problem;
use super::lexer::Token;
use super::macros::{DOUBT, Macros};

/// A longer condition is left to the driver, which also bounds the recursion here.
const LONGEST: usize = 500;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `None` where only the driver knows.
type Value = Option<i64>;

pub(super) fn evaluate(mut tokens: &[Token], macros: &mut Macros) -> Result<Option<bool>, Problem> {
    let mut plain = Vec::new();
    while let [first, rest @ ..] = tokens {
        let (known, rest) = match rest {
            [open, name, _, rest @ ..] if first.is("defined") && open.is("(") => {
                (Some(macros.is_defined(&name.text)), rest)
            }
            [name, rest @ ..] if first.is("defined") => (Some(macros.is_defined(&name.text)), rest),
            _ if first.is_word() && macros.is_defined(&first.text).is_none() => (Some(None), rest),
            _ => (None, rest),
        };
        let text =
            |known: Option<bool>| known.map_or(format!("x{DOUBT}"), |defined| u8::from(defined).to_string()).into();
        plain.push(Token { text: known.map_or_else(|| first.text.clone(), text), ..first.clone() });
        tokens = rest;
    }
    let expanded = macros.expand(plain)?;
    let mut parser = Parser { rest: &expanded, macros };
    let value = (expanded.len() <= LONGEST).then(|| parser.binary(0)).flatten();
    Ok(value.filter(|_| parser.rest.is_empty()).flatten().map(|value| value != 0))
}

/// Its methods give `None` for what they cannot parse.
struct Parser<'a> {
    rest: &'a [Token],
    macros: &'a Macros,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Token> {
        self.rest.split_off_first()
    }

    /// An expression whose operators are at least as tight as `level`.
    fn binary(&mut self, level: usize) -> Option<Value> {
        let mut left = self.unary()?;
        let level_of = |token: &Token| OPERATORS.iter().position(|operators| operators.contains(&&*token.text));
        while let Some(found) = self.rest.first().and_then(level_of).filter(|&found| found >= level) {
            let operator = self.next()?;
            left = apply(&operator.text, left, self.binary(found + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Value> {
        let token = self.next()?;
        Some(match &*token.text {
            "(" => (self.binary(0)?, self.next().filter(|close| close.is(")"))?).0,
            "!" => self.unary()?.map(|value| i64::from(value == 0)),
            "-" => self.unary()?.and_then(i64::checked_neg),
            "~" => self.unary()?.map(|value| !value),
            "true" => Some(1),
            name if name.ends_with(DOUBT) => None,
            name if token.is_word() => (self.macros.is_defined(name) == Some(false)).then_some(0),
            number => Some(integer(number)?),
        })
    }
}

fn integer(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']).to_ascii_lowercase();
    let (digits, radix) =
        text.strip_prefix("0x").map_or((&*text, if text.starts_with('0') { 8 } else { 10 }), |hex| (hex, 16));
    i64::from_str_radix(digits, radix).ok()
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let either = |truth| [left, right].iter().any(|side| side.is_some_and(|value| (value != 0) == truth));
    match (operator, left.zip(right)) {
        ("||", _) if either(true) => Some(1),
        ("&&", _) if either(false) => Some(0),
        (_, None) => None,
        ("||", _) => Some(0),
        ("&&", _) => Some(1),
        ("|", Some((a, b))) => Some(a | b),
        ("^", Some((a, b))) => Some(a ^ b),
        ("&", Some((a, b))) => Some(a & b),
        ("==", Some((a, b))) => Some((a == b).into()),
        ("!=", Some((a, b))) => Some((a != b).into()),
        ("<", Some((a, b))) => Some((a < b).into()),
        (">", Some((a, b))) => Some((a > b).into()),
        ("<=", Some((a, b))) => Some((a <= b).into()),
        (">=", Some((a, b))) => Some((a >= b).into()),
        ("<<", Some((a, b))) => a.checked_shl(b.try_into().ok()?),
        (">>", Some((a, b))) => a.checked_shr(b.try_into().ok()?),
        ("+", Some((a, b))) => a.checked_add(b),
        ("-", Some((a, b))) => a.checked_sub(b),
        ("*", Some((a, b))) => a.checked_mul(b),
        ("/", Some((a, b))) => a.checked_div(b),
        (_, Some((a, b))) => a.checked_rem(b),
    }
}
