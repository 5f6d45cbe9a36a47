use oxcl::prelude::*;

#[kernel(fastmath)]
fn misspelt(_out: &mut f32) {}

#[kernel(group_size = 0)]
fn empty_group(_out: &mut f32) {}

#[kernel(group_size = [1, 2, 3, 4])]
fn four_axes(_out: &mut f32) {}

#[device(fast_math)]
fn misplaced() {}

fn main() {}
