//! Small whole algorithms, written as they would be for a CPU.

use std::num::Wrapping;

use oxcl::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Op {
    Push(i32),
    Add,
    Multiply,
    Duplicate,
    JumpIfBelow { limit: i32, target: usize },
}

#[device]
#[derive(Debug, PartialEq)]
enum Trap {
    Underflow,
    Overflow,
    OutOfFuel,
}

#[device]
#[derive(Default)]
struct Machine {
    stack: [i32; 4],
    depth: usize,
}

#[device]
impl Machine {
    fn push(&mut self, value: i32) -> Result<(), Trap> {
        *self.stack.get_mut(self.depth).ok_or(Trap::Overflow)? = value;
        self.depth += 1;
        Ok(())
    }

    fn pop(&mut self) -> Result<i32, Trap> {
        self.depth = self.depth.checked_sub(1).ok_or(Trap::Underflow)?;
        Ok(self.stack[self.depth])
    }

    fn apply(&mut self, op: impl FnOnce(i32, i32) -> Option<i32>) -> Result<(), Trap> {
        let result = op(self.pop()?, self.pop()?);
        self.push(result.ok_or(Trap::Overflow)?)
    }

    fn run(mut self, program: &[Op]) -> Result<i32, Trap> {
        let mut next = 0;
        for _ in 0..60 {
            let Some(op) = program.get(next) else { return self.pop() };
            next += 1;
            match *op {
                Op::Push(value) => self.push(value)?,
                Op::Add => self.apply(i32::checked_add)?,
                Op::Multiply => self.apply(|a, b| a.checked_mul(b))?,
                Op::Duplicate => {
                    let top = self.pop()?;
                    (0..2).try_for_each(|_| self.push(top))?;
                }
                Op::JumpIfBelow { limit, target } => {
                    if self.pop()? < limit {
                        next = target;
                    }
                }
            }
        }
        Err(Trap::OutOfFuel)
    }
}

#[device]
fn edit_distance<const N: usize>(a: &[u8], b: &[u8; N]) -> usize {
    let mut row: [usize; N] = std::array::from_fn(|j| j + 1);
    for (i, x) in a.iter().enumerate() {
        let (mut diagonal, mut left) = (i, i + 1);
        for (cell, y) in row.iter_mut().zip(b) {
            left = (diagonal + usize::from(x != y)).min(left + 1).min(*cell + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    row[N - 1]
}

#[device]
fn solve<const N: usize>(mut a: [[f64; N]; N], mut b: [f64; N]) -> Option<[f64; N]> {
    for column in 0..N {
        let pivot = (column..N).max_by(|&i, &j| a[i][column].abs().partial_cmp(&a[j][column].abs()).unwrap())?;
        if a[pivot][column].abs() < 1e-12 {
            return None;
        }
        a.swap(column, pivot);
        b.swap(column, pivot);
        let (done, below) = a.split_at_mut(column + 1);
        for (row, k) in below.iter_mut().zip(column + 1..) {
            let factor = row[column] / done[column][column];
            row.iter_mut().zip(&done[column]).for_each(|(x, y)| *x -= factor * y);
            b[k] -= factor * b[column];
        }
    }
    for i in (0..N).rev() {
        b[i] = (b[i] - (i + 1..N).map(|j| a[i][j] * b[j]).sum::<f64>()) / a[i][i];
    }
    Some(b)
}

cases!(
    fn stack_machine(a: i32, b: i32) -> Result<i32, Trap> {
        use Op::*;
        let program = [Push(a), Push(b), Multiply, Push(1), Add, Duplicate, JumpIfBelow { limit: 500, target: 1 }];
        Machine::default().run(&program[usize::from(a == 7)..])
    }

    fn levenshtein(a: u32, b: u8) -> usize {
        edit_distance(&a.to_le_bytes().map(|byte| b'a' + byte % 4)[..usize::from(b % 5)], b"abcab")
    }

    fn gaussian_elimination(a: i8, b: f64) -> Option<[f64; 3]> {
        solve([[a.into(), 2.0, 1.0], [1.0, 2.0, 1.0], [0.3, -1.0, 4.0]], [b, 1.0, 2.0])
    }

    fn split_mix(a: u64, b: u64) -> u64 {
        let mut z = Wrapping(a) + Wrapping(0x9E37_79B9_7F4A_7C15);
        z = (z ^ (z >> 30)) * Wrapping(0xBF58_476D_1CE4_E5B9);
        z ^= z >> 27;
        z += b;
        (-z).0
    }

    fn breadth_first_search(a: u64, b: u8) -> Option<u8> {
        const STEPS: [(isize, isize); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
        let (mut distance, mut queue) = ([[None; 5]; 5], [(0usize, 0usize); 25]);
        let (mut head, mut tail) = (0, 1);
        distance[0][0] = Some(0);
        while head < tail {
            let (x, y) = queue[head];
            head += 1;
            for (dx, dy) in STEPS {
                let (Some(nx @ ..5), Some(ny @ ..5)) = (x.checked_add_signed(dx), y.checked_add_signed(dy)) else {
                    continue;
                };
                if a >> (ny * 5 + nx) & 3 != 3 && distance[ny][nx].is_none() {
                    distance[ny][nx] = distance[y][x].map(|steps: u8| steps + 1);
                    queue[tail] = (nx, ny);
                    tail += 1;
                }
            }
        }
        distance[4][usize::from(b % 5)]
    }
);
