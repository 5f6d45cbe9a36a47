#![allow(nonstandard_style, dead_code)]
use oxcl::prelude::*;

mod foreign {
    pub trait Source {
        fn draw(&mut self) -> u32;
    }
}
use foreign::Source;

#[device]
struct Counter(u32);

#[device]
impl Source for Counter {
    fn draw(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }
}

#[device]
fn draws(x: u32) -> u32 {
    Counter(x).draw()
}

#[device]
enum Tone {
    grey(u32),
}

#[device]
fn builds_a_variant_in_lower_case(x: u32) -> Tone {
    Tone::grey(x)
}

impl Counter {
    #[kernel]
    fn in_an_impl(out: &mut u32) {
        *out += 1;
    }

    #[kernel]
    fn as_a_method(&self, out: &mut u32) {
        *out += self.0;
    }
}

macro_rules! matches {
    ($a:expr, $b:expr) => {
        $a % $b == 0
    };
}

#[device]
fn uses_its_own_macro(x: u32) -> bool {
    matches!(x, 2)
}

macro_rules! takes_anything {
    ($($any:tt)*) => {
        1
    };
}

#[device]
fn uses_one_that_takes_anything(x: u32) -> u32 {
    x + takes_anything!()
}

fn main() {}
