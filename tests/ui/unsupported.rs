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
fn is_boxed(x: u64) -> u64 {
    *Box::new(x)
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
