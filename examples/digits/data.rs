//! Digits from a CSV file, or drawn at random.

use std::path::Path;

use crate::support::Result;

const SIDE: usize = 8;
pub const PIXELS: usize = SIDE * SIDE;
pub const CLASSES: usize = 10;
const FULL_INK: f32 = 16.0;

pub struct Digit {
    /// From 0 to 1.
    pub pixels: [f32; PIXELS],
    pub label: u8,
}

/// Reads rows whose cells are separated by commas, semicolons, tabs or bars. Titles and a header may come first.
pub fn read(path: &Path) -> Result<Vec<Digit>> {
    let text = String::from_utf8(std::fs::read(path)?).map_err(|_| "it is not UTF-8 text; save it as \"CSV UTF-8\"")?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let count = |separator: &u8| text.bytes().filter(|byte| byte == separator).count();
    let separator = b",;\t|".iter().copied().rev().max_by_key(count).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);

    let mut digits = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record?;
        let mut cells: Vec<&str> = record.iter().collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let is_heading = digits.is_empty() && cells.iter().all(|cell| cell.parse::<f32>().is_err());
        if !cells.is_empty() && !is_heading {
            digits.push(parse(&cells).map_err(|problem| format!("line {}: {problem}", line_of(&record, &text)))?);
        }
    }
    Ok(digits)
}

/// The reader counts a record from where the last one ended, which may be before some empty lines.
fn line_of(record: &csv::StringRecord, text: &str) -> u64 {
    record.position().map_or(0, |start| {
        start.line() + text.bytes().skip(start.byte() as usize).take_while(|&byte| byte == b'\n').count() as u64
    })
}

fn parse(cells: &[&str]) -> Result<Digit> {
    if cells.len() != PIXELS + 1 {
        return Err(
            format!("a row needs {PIXELS} pixels and then the digit, but this has {} cells", cells.len()).into()
        );
    }
    let number = |cell: &str| cell.parse::<f32>().ok();
    let mut pixels = [0.0; PIXELS];
    for (column, (pixel, cell)) in (1..).zip(pixels.iter_mut().zip(cells)) {
        let ink = number(cell).filter(|ink| (0.0..=FULL_INK).contains(ink));
        *pixel = ink.ok_or_else(|| format!("column {column} is {cell:?}, but a pixel is 0 to {FULL_INK}"))? / FULL_INK;
    }
    let label = (0..CLASSES as u8).find(|&label| number(cells[PIXELS]) == Some(label.into()));
    let label = label.ok_or_else(|| format!("the last column is {:?}, but a digit is 0 to 9", cells[PIXELS]))?;
    Ok(Digit { pixels, label })
}

/// Digits in the seven strokes of a calculator's display, each with its own place, size, slant and noise.
pub fn draw(count: usize, random: &mut fastrand::Rng) -> Vec<Digit> {
    /// Which strokes each digit has.
    const LIT: [u8; CLASSES] = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];
    /// The left, top, right and bottom of each stroke, in a digit that reaches from -1 to 1.
    const STROKES: [[f32; 4]; 7] = [
        [-1.0, -1.0, 1.0, -1.0],
        [1.0, -1.0, 1.0, 0.0],
        [1.0, 0.0, 1.0, 1.0],
        [-1.0, 1.0, 1.0, 1.0],
        [-1.0, 0.0, -1.0, 1.0],
        [-1.0, -1.0, -1.0, 0.0],
        [-1.0, 0.0, 1.0, 0.0],
    ];
    let mut around = |middle: f32, spread: f32| middle + spread * (2.0 * random.f32() - 1.0);
    let digit = |number: usize| {
        let label = number % CLASSES;
        let (centre, size, slant) =
            ([around(3.5, 0.8), around(3.5, 0.5)], [around(1.8, 0.3), around(2.8, 0.3)], around(0.0, 0.25));
        let pixels = std::array::from_fn(|pixel| {
            let y = (pixel / SIDE) as f32 - centre[1];
            let x = (pixel % SIDE) as f32 - centre[0] + slant * y;
            let distance = |&[left, top, right, bottom]: &[f32; 4]| {
                (x - x.clamp(left * size[0], right * size[0])).hypot(y - y.clamp(top * size[1], bottom * size[1]))
            };
            let lit = STROKES.iter().enumerate().filter(|(stroke, _)| LIT[label] >> stroke & 1 == 1);
            let nearest = lit.map(|(_, stroke)| distance(stroke)).fold(f32::INFINITY, f32::min);
            around((1.2 - nearest).max(0.0), 0.3).clamp(0.0, 1.0)
        });
        Digit { pixels, label: label as u8 }
    };
    (0..count).map(digit).collect()
}
