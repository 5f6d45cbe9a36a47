use oxcl::prelude::*;

fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn calls_a_function(out: &mut f32) {
    *out = square(*out);
}

#[kernel]
fn passes_a_function(out: &mut f32) {
    *out = Some(*out).map_or(0.0, square);
}

#[device]
struct Metres(f32);

impl Metres {
    fn of(metres: f32) -> Self {
        Self(metres)
    }

    fn feet(&self) -> f32 {
        self.0 * 3.28
    }
}

#[kernel]
fn calls_a_method(out: &mut f32) {
    *out = Metres(*out).feet() + 1.0;
}

#[device]
fn calls_it_through_a_reference(length: &Metres) -> f32 {
    length.feet()
}

#[kernel]
fn calls_an_associated_function(out: &mut f32) {
    *out = Metres::of(*out).0;
}

#[kernel]
fn calls_what_devices_lack(out: &mut u32) {
    *out = 'a'.len_utf16() as u32;
}

struct Point(f32);

#[kernel]
fn takes_a_type(point: Point, out: &mut f32) {
    *out = point.0;
}

fn main() {}
