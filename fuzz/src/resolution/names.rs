//! Names that look like what they are not: constants in any case, renamed imports, aliases, and shadows.

use super::program::Writer;

/// `$n` and `$m` are different names, `$v` is a variant without fields, and `$1` and `$2` are small numbers.
/// Each entry has the items, and then the expression.
const PATTERNS: &[(&str, &str)] = &[
    ("const $n: u32 = $1;", "match x { $n => 10, _ => 20 }"),
    ("const $n: u32 = $1;", "match x { $n => 10, $m => $m + 20 }"),
    ("const $n: u32 = $1; const $m: u32 = $1 + $2;", "match x { $n..=$m => 10, _ => 20 }"),
    ("const $n: u32 = $1; const $m: u32 = $2;", "match (x, x % 3) { ($n, _) | (_, $m) => 10, _ => 20 }"),
    ("mod m { pub const $n: u32 = $1; }", "match x { m::$n => 10, $n => $n + 20 }"),
    ("mod m { pub const $n: u32 = $1; } use m::*;", "matches!(x, $n)"),
    ("mod m { pub const K: u32 = $1; } use m::K as $n;", "if let Some($n) = Some(x) { 10 } else { 20 }"),
    ("const $n: P = P($1, 0);", "match P(x, 0) { $n => 10, P($m, _) => $m }"),
    ("const $n: Option<u32> = Some($1);", "match (x > 0).then_some(x) { $n => 10, None => 20, _ => 30 }"),
    ("const $n: (u32, bool) = ($1, true);", "match &(x, x < 5) { &$n => 10, _ => 20 }"),
    ("const $n: [u32; 2] = [$1, 1];", "match [x, 1] { $n => 10, [_, $m] => $m }"),
    ("const $n: &[u32] = &[$1];", "match &[x, 1][..1 + x as usize % 2] { $n => 10, _ => 20 }"),
    (
        "const $n: char = 'c'; const $m: f32 = $1.0;",
        "match ((b'a' + x as u8) as char, x as f32) { ($n, _) => 10, (_, $m) => 20, _ => 30 }",
    ),
    ("const $n: &str = \"a\";", "match if x > $1 { \"a\" } else { \"b\" } { $n => 10, _ => 20 }"),
    ("struct Q; impl Q { const $n: u32 = $1; }", "match x { Q::$n => 10, _ => 20 }"),
    ("", "{ const $n: u32 = $1; let $n = x else { return 5 }; 10 }"),
    ("", "{ let mut k = 0; const $n: u32 = $1; while let $n = x + k { k += 1; } k }"),
    ("", "match x { $n @ 0..=$1 => $n + 10, $m => $m + 20 }"),
    ("", "match side(x) { Side::$v => 10, Side::pair($n, $m) => $n * 7 + $m, Side::Rec { n: $n } => $n, _ => 20 }"),
    ("", "match [Side::$v, Side::Rec { n: x }][x as usize % 2] { Side::Rec { n } => n, _ => 20 }"),
    ("use Side::*;", "match side(x) { $v => 10, pair(n, _) | Rec { n } => n, $n => 20 }"),
    ("use Side::$v as $n;", "match &side(x) { $n => 10, _ => 20 }"),
    ("use Side::{Left as right, right as Left};", "match side(x) { Left => 10, right => 20, _ => 30 }"),
    ("use Side::pair as $n;", "match $n(x, 2) { $n(a, b) => a * 7 + b, _ => 30 }"),
    ("type $n = Side;", "match side(x) { $n::$v => 10, $n::Rec { n } => n, _ => 30 }"),
    ("use Option::{None as $n, Some as $m};", "match (x > $1).then_some(x) { $n => 10, $m(n) => n }"),
    ("$mark #[derive(Clone, Copy)] struct $n;", "match (x, $n) { ($1, $n) => 10, (_, $m) => 20 }"),
    ("$mark struct $n(u32);", "{ let $n($m) = $n(x + $1); $m }"),
    (
        "#[device] #[derive(Clone, Copy)] enum E { $n, $m } $mark impl PartialEq for E { fn eq(&self, _: &E) -> bool { true } }",
        "match [E::$n, E::$m][x as usize % 2] { E::$n => 10, E::$m => 20 }",
    ),
    (
        "#[device] #[derive(Clone, Copy)] enum E { None, Some(u32) } use E::*;",
        "match if x > $1 { Some(x) } else { None } { None => 10, Some(n) => n }",
    ),
    ("$mark fn g<const $n: u32>(x: u32) -> u32 { x + $n }", "g::<$1>(x)"),
];

const NAMINGS: &[(&str, &str)] = &[
    ("$mark fn $n(x: u32) -> u32 { x + 100 }", "$n(x)"),
    ("$mark fn $n(x: u32) -> u32 { x + 100 }", "Some(x).map($n).unwrap()"),
    ("$mark fn $n(x: u32) -> u32 { x + 100 }", "{ let a = $n(x); let $n = |v: u32| v + 1; a + $n(x) * 1000 }"),
    ("$mark fn $n(x: u32) -> u32 { x + 100 }", "{ let $n = $n($n(x)); $n + self::$n(x) }"),
    (
        "",
        "{ let $n = |v: u32| v + 1; let a = $n(x); let b = { fn $n(v: u32) -> u32 { v + 100 } $n(x) }; a * 1000 + b }",
    ),
    ("", "{ let $n = x; let b = { const $n: u32 = 100; $n }; $n * 1000 + b }"),
    ("", "{ let $n = x; let b = { let a = $n; static $n: u32 = 100; a }; $n * 1000 + b }"),
    ("", "{ let $n = twice; let a = { use super::thrice as $n; $n(x) }; a * 1000 + $n(x) }"),
    ("", "{ let a = twice(x); let b = { use super::thrice as twice; twice(x) }; a * 1000 + b }"),
    ("use super::{twice as thrice, thrice as $n};", "thrice(x) * 1000 + $n(x)"),
    ("$mark fn twice(x: u32) -> u32 { x + 100 }", "twice(x) * 1000 + super::twice(x)"),
    (
        "mod m { use super::*; $mark pub fn $n(x: u32) -> u32 { x + 100 } } $mark fn $n(x: u32) -> u32 { x + 200 }",
        "m::$n(x) * 1000 + $n(x)",
    ),
    ("mod $m { use super::*; $mark pub fn g(x: u32) -> u32 { x + 100 } }", "$m::g(x)"),
    ("use std::cmp::{min as max, max as $n};", "max(x, $1) * 1000 + $n(x, $2)"),
    (
        "mod cmp { use super::*; $mark pub fn max(a: u32, b: u32) -> u32 { a + b } }",
        "cmp::max(x, $1) * 1000 + std::cmp::max(x, $1)",
    ),
    ("type $n = u8;", "(x * 100) as $n"),
    ("type $n = u8;", "$n::MAX.wrapping_add(x as $n)"),
    ("type u16 = u8;", "(x * 100) as u16"),
    ("type f32 = f64;", "(x + 16777217) as f32"),
    ("", "{ type i32 = i8; let n: i32 = 100; n.wrapping_add((x * 20) as i32) as i64 + 200 }"),
    ("use std::primitive::u8 as $n;", "$n::wrapping_mul(x as $n, 100)"),
    ("type $n = P;", "$n { 0: x, 1: $1 }.0"),
    ("use P as $n;", "$n(x, $1).1 + x"),
    ("const $n: u32 = $1;", "x * 1000 + $n"),
    ("static $n: [u32; 2] = [$1, $2];", "$n[x as usize % 2]"),
    ("const $n: usize = $1 + 1;", "[x; $n].len()"),
    ("$mark struct Option(u32); $mark impl Option { fn is_some(&self) -> u32 { self.0 } }", "Option(x).is_some()"),
    (
        "$mark struct Range { start: u32, end: u32 } $mark impl Range { fn len(&self) -> u32 { self.start + self.end } }",
        "Range { start: x, end: 9 }.len() * 1000 + (x..9).len() as u32",
    ),
    (
        "$mark struct Wrapping(u32); $mark impl Add for Wrapping { type Output = u32; fn add(self, o: Self) -> u32 { self.0 * 1000 + o.0 } }",
        "Wrapping(x) + Wrapping($1)",
    ),
    (
        "mod m { use super::*; $mark pub trait Neg { fn neg(self) -> u32; } $mark impl Neg for P { fn neg(self) -> u32 { self.0 + 100 } } }",
        "m::Neg::neg(P(x, 0))",
    ),
    (
        "mod m { use super::*; #[device] pub trait Clone { fn clone(&self) -> u32 { 100 } } $mark impl Clone for Side {} }",
        "m::Clone::clone(&side(x)) + x",
    ),
    ("$mark fn g<u8: Into<u64>>(v: u8) -> u64 { v.into() + size_of::<u8>() as u64 }", "g(x)"),
    ("$mark fn g($n: u32, $m: u32) -> u32 { $n * 1000 + $m }", "g(x, $1)"),
    (
        "macro_rules! make { ($outer:expr) => { #[device] fn g(x: u32) -> u32 { let twice = |v: u32| v + 1; twice($outer(x)) } }; } make!(twice);",
        "g(x)",
    ),
    (
        "macro_rules! make { ($inner:ident) => { #[device] fn g(x: u32) -> u32 { let $n = x; let $inner = 100; $n * 1000 + $inner } }; } make!($n);",
        "g(x)",
    ),
];

/// Names in every letter case, and those of things in the preludes.
const NAMES: &[&str] = &[
    "limit",
    "Limit",
    "LIMIT",
    "mode_Fast",
    "Mode_Fast",
    "_low",
    "_High",
    "k",
    "N",
    "é",
    "Größe",
    "r#loop",
    "drop",
    "min",
    "size_of",
    "barrier",
    "global_id",
    "Less",
    "Ok",
    "Box",
    "Float2",
    "Local",
];

impl Writer<'_> {
    pub fn pattern(&mut self) -> String {
        self.fill(PATTERNS)
    }

    pub fn naming(&mut self) -> String {
        self.fill(NAMINGS)
    }

    fn fill(&mut self, templates: &[(&str, &str)]) -> String {
        let ((items, expression), first) = (self.dice.pick(templates), self.dice.below(NAMES.len()));
        let second = (first + 1 + self.dice.below(NAMES.len() - 1)) % NAMES.len();
        let [low, high] = [(); 2].map(|()| self.dice.below(5).to_string());
        let variant = self.dice.pick(&["Left", "right", "MIDDLE"]);
        let mut marked = String::new();
        for (at, part) in items.split("$mark ").enumerate() {
            marked += if at > 0 { self.world.mark(self.dice) } else { "" };
            marked += part;
        }
        let choices = [("$n", NAMES[first]), ("$m", NAMES[second]), ("$v", variant), ("$1", &low), ("$2", &high)];
        let filled =
            |text: &str| choices.iter().fold(text.to_owned(), |text, (hole, choice)| text.replace(hole, choice));
        self.items.push(filled(&marked));
        format!("({})", filled(expression))
    }
}
