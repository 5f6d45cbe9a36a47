//! The bodies of kernels whose work-items walk rows, columns and structs, for the steps in which threads cooperate.
//!
//! Each work-item has `n` elements of `a` and of `out`. `$(take ELEMENT)` folds an element into `sum`, in order.

use super::Writer;
use super::types::{Bindings, Ty};

/// Where a work-item's element `j` is. All the stores of a program use one of these.
const PLACES: &[&str] = &["i * n + j", "i * n + j", "i * n + j", "j * w * h + i", "(i + 1) * n - 1 - j"];

/// `AT` stands for the place of element `j`, and `NUMBER` for the type of `sum` and of the output.
const LOOPS: &[&str] = &[
    "for j in $[0..n 0..n 1..n (0..n).rev() (0..n).step_by(2)] {\n$(take a[AT])\n}",
    "for element in &a[i * n..][..n] {\n$(take (*element))\n}",
    "for (p, q) in a[i * n..(i + 1) * n].iter().zip(b) {\nif p $[< >=] q {\n$(take (*p))\n}\n}",
    "for j in 0..n {\nout[AT] = (a[AT] as NUMBER).$[min max](sum);\n}",
    "for j in 0..n {\nout[AT] = b[links[i] as usize * n + j] as NUMBER;\n}",
    "for j in $[0..n (0..n).rev()] {\n$(take a[AT])\nout[AT] = sum;\n}",
    "for j in 0..n {\nif a[AT] < b[j] { continue; }\n$(take b[links[j] as usize])\nout[AT] = sum;\n}",
    "let at = |j: usize| AT;\nfor j in 1..n {\nout[at(j)] = out[at(j - 1)].$[min max](a[at(j)] as NUMBER);\n}",
    "for j in 0..n {\nsum = sum.$[min max](a[AT] as NUMBER);\n}",
    "let odd = a[i * n..][..n].iter().fold(0u32, |odd, &element| odd $[^ |] (element as u32 & 0xff));\nsum = sum.max(odd as NUMBER);",
    "let (mut best, mut found) = (b[0], n);\nfor j in 0..n {\nif a[AT] $[< <= > >=] best { best = a[AT]; found = j; }\n}\n$(take b[found])",
    "for j in links[i] as usize..(links[i] + links[i + 1]) as usize {\n$(take a[links[j] as usize])\n}",
    "for part in 0..$[2 (i%3)] {\nfor j in 0..n {\n$(take a[AT + part])\n}\n}",
    "let at = |j: usize| AT;\nfor j in 1..n {\nout[at(j - 1)] = out[at(j)].$[min max](a[at(j)] as NUMBER);\n}",
    "let (at, mut found) = (|j: usize| AT, 0);\nfor j in 1..n {\nif a[at(j)] $[< >=] a[at(found)] { found = j; }\n}\n$(take b[found])",
    "let at = |j: usize| i * n + j;\nfor j in 0..n {\n$(take a[at(j)])\n}\nfor j in 0..n {\nout[AT] = (a[at(j)] as NUMBER).max(sum);\n}",
    "for j in 0..n {\nlet term = a[AT];\nout[AT] = term as NUMBER;\n$(take term)\n}\nfor j in 0..n {\nout[AT] = out[AT].min(sum);\n}",
    "if i % 3 == 1 { return; }",
];

/// `SIZE` stands for the number of fields.
const STRUCTS: &[&str] = &[
    "for field in 0..SIZE {\n$(take a[i * SIZE + field])\n}",
    "for (field, own) in out[i * SIZE..][..SIZE].iter_mut().enumerate()$[.rev() .skip(1) .skip(0)] {\n*own = (*own).max(sum).min(a[i * SIZE + field] as NUMBER);\n}",
    "if sum > b[i] as NUMBER { out[i * SIZE + 1] = sum; }",
];

impl Writer<'_> {
    /// Statements that use `i` and `sum`, and that write at least one of the work-item's own elements.
    pub(super) fn cooperative_steps(&mut self, number: &Ty) -> Vec<String> {
        let (place, size) = (self.pick(PLACES), self.pick(&["2", "3", "7", "9", "16"]));
        let (templates, last) = match self.chance(20) {
            true => (STRUCTS, "for field in 0..SIZE {\nout[i * SIZE + field] = out[i * SIZE + field].min(sum);\n}"),
            false => (LOOPS, "for j in 0..n.min(1) {\nout[AT] = sum;\n}"),
        };
        let chosen: Vec<&str> = (0..self.rng.u8(2..=4)).map(|_| self.pick(templates)).collect();
        let fill = |template: &str| {
            let text = template.replace("AT", place).replace("SIZE", size).replace("NUMBER", &number.to_string());
            self.expand(&text, &mut Bindings::new())
        };
        chosen.into_iter().chain([last]).map(fill).collect()
    }
}
