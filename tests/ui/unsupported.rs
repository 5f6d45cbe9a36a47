use oxcl::prelude::*;

#[kernel]
fn returns(x: f32) -> f32 {
    x
}

#[kernel]
fn is_unsafe(x: &[f32], out: &mut f32) {
    *out = unsafe { *x.get_unchecked(0) };
}

#[device]
fn is_wide(x: u64) -> u64 {
    ((x as u128 * 3) >> 64) as u64
}

macro_rules! twice {
    ($x:expr) => {
        2 * $x
    };
}

#[device]
fn uses_a_macro(x: u32) -> u32 {
    twice!(x)
}

#[device]
fn needs_parentheses(pair: [i32; 2]) -> bool {
    let [..0, _] = pair else { return false };
    true
}

#[kernel]
struct NotAFunction;

fn main() {}
