//! References: chosen at run time, returned, reborrowed and kept in structs.

use oxcl::prelude::*;

#[device]
fn larger<'a, T: PartialOrd>(a: &'a mut T, b: &'a mut T) -> &'a mut T {
    if *a > *b { a } else { b }
}

#[device]
struct Grid<'a> {
    cells: &'a mut [u32],
    width: usize,
}

#[device]
impl Grid<'_> {
    fn row(&self, y: usize) -> &[u32] {
        &self.cells[y * self.width..][..self.width]
    }

    fn get_mut(&mut self, x: usize, y: usize) -> Option<&mut u32> {
        if x < self.width { self.cells.get_mut(y * self.width + x) } else { None }
    }
}

#[device]
struct Reader<'a>(&'a [u8]);

#[device]
impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(head)
    }
}

#[device]
fn skip_zeros(text: &mut &[u8]) {
    while let [0, rest @ ..] = *text {
        *text = rest;
    }
}

#[device]
fn total(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, value| sum.wrapping_add(*value))
}

const SQUARES: [u32; 4] = [0, 1, 4, 9];

cases!(
    fn chosen_at_run_time(a: u32, b: u32) -> (u32, [u32; 2], (u32, u32)) {
        let (mut x, mut array, mut pair) = (a, [b, 3], (4, 5));
        *larger(&mut x, &mut array[b as usize % 2]) /= 2;
        let target = match a % 3 {
            0 => &mut x,
            1 => &mut array[0],
            _ => &mut pair.1,
        };
        *target ^= 0x100;
        (x, array, pair)
    }

    fn slices_of_different_homes(a: u32, b: usize) -> u32 {
        let own = [a, 7];
        let chosen: &[u32] = match b % 4 {
            0 => &own,
            1 => &SQUARES[1..],
            2 => &[],
            _ => &own[1..],
        };
        total(chosen) ^ chosen.last().unwrap_or(&99)
    }

    fn moved_in_a_loop(a: u8, b: u8) -> [u8; 4] {
        let mut values = [a, 9, b, 4];
        let (mut least, rest) = values.split_first_mut().unwrap();
        for value in rest {
            if value < least {
                least = value;
            }
        }
        *least = 200;
        values
    }

    fn double_buffers(a: u32, b: u8) -> ([u32; 3], [u32; 3]) {
        let (mut first, mut second) = ([a, 1, 2], [0; 3]);
        let (mut from, mut to) = (&mut first, &mut second);
        for _ in 0..b % 4 {
            for i in 0..3 {
                to[i] = from[i].wrapping_add(from[(i + 1) % 3]);
            }
            std::mem::swap(&mut from, &mut to);
        }
        (first, second)
    }

    fn structs_that_borrow(a: u8, b: u8) -> ([u32; 6], u32) {
        let mut cells = [1, 2, 3, 4, 5, 6];
        let mut grid = Grid { cells: &mut cells, width: 3 };
        if let Some(cell) = grid.get_mut(a.into(), b.into()) {
            *cell *= 10;
        }
        let sum = total(grid.row(usize::from(b % 3)));
        (cells, sum)
    }

    fn cursors(a: u8, b: u8) -> Option<(u8, usize)> {
        let bytes = [a, b % 4, 2, 8, 9];
        let mut text = &bytes[..];
        skip_zeros(&mut text);
        let mut reader = Reader(text);
        let count = reader.take(1)?[0];
        Some((*reader.take(count.into())?.last()?, reader.0.len()))
    }

    fn arrays_of_references(a: u32, b: usize) -> (u32, u32, u32) {
        let (mut x, mut y) = (a, 2);
        for each in [&mut x, &mut y] {
            *each /= 2;
        }
        let rows: [&[u32]; 3] = [&SQUARES, &[x, y], &[y]];
        (x, y, total(rows[b % 3]))
    }

    fn coercions(a: u32, b: bool) -> (u32, u32, u32) {
        let mut values = [a, 1];
        let nested = &&mut values[..];
        let sum = total(nested);
        let (x, y) = (&&a, &5);
        let either: &u32 = if b { x } else { y };
        (sum, *either, x.pow(1).min(**x))
    }

    fn temporaries(a: u32, _b: bool) -> u32 {
        let kept = &mut [a, 2];
        kept[1] += 1;
        let inner = &(a / 2, 1).0;
        kept[1] ^ inner
    }
);
