//! Twins that a user declares for another crate.

use oxcl::prelude::*;

use crate::common;
use twins::*;

/// Stands for a crate that does not use oxcl.
mod paint {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Rgb<T> {
        pub red: T,
        pub green: T,
        pub opaque: bool,
    }

    #[derive(Clone, Copy)]
    pub struct Grey(pub u32);

    pub const WHITE: Rgb<u32> = Rgb { red: 255, green: 255, opaque: true };

    pub fn mean(a: u32, b: u32) -> u32 {
        a.midpoint(b)
    }

    pub fn brighter(value: u32) -> u32 {
        value + 2
    }

    impl Rgb<u32> {
        pub fn splat(value: u32) -> Self {
            Self { red: value, green: value, opaque: false }
        }

        pub fn grey(&self) -> Grey {
            Grey(mean(self.red, self.green))
        }

        pub fn invert(&mut self) {
            self.red = !self.red;
        }
    }

    impl std::ops::BitXor for Rgb<u32> {
        type Output = Self;

        fn bitxor(self, other: Self) -> Self {
            Self { red: self.red ^ other.red, ..other }
        }
    }
}

mod twins {
    use oxcl::device;

    use super::paint::{self, Grey, Rgb};

    #[device(twin_of = paint::mean)]
    pub fn mean(a: u32, b: u32) -> u32 {
        (a & b) + ((a ^ b) >> 1)
    }

    #[device(twin_of = paint::brighter)]
    pub fn mistaken(value: u32) -> u32 {
        value + 1
    }

    #[device(twin_of = Rgb<u32>)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Colour {
        red: u32,
        green: u32,
        opaque: bool,
    }

    #[device(twin_of = Grey)]
    pub struct Shade(u32);

    #[device(twin)]
    impl Rgb<u32> {
        fn splat(value: u32) -> Self {
            Self { red: value, green: value, opaque: false }
        }

        fn grey(&self) -> Grey {
            Grey(mean(self.red, self.green))
        }

        fn invert(&mut self) {
            self.red ^= u32::MAX;
        }
    }

    #[device(twin)]
    impl std::ops::BitXor for Rgb<u32> {
        fn bitxor(self, other: Self) -> Self {
            Rgb { red: self.red ^ other.red, green: other.green, opaque: other.opaque }
        }
    }
}

cases! {
    fn functions(a: u32, b: u32) -> [u32; 2] { [mean(a, b), (0..3).fold(a, mean)] }

    fn structs_and_methods(a: u32, b: u32) -> (u32, bool, bool) {
        let mut colour = paint::Rgb::splat(a) ^ paint::Rgb { green: b, ..paint::WHITE };
        colour.invert();
        let (paint::Grey(grey), paint::Rgb { opaque, .. }) = (colour.grey(), colour);
        (grey, opaque, colour == paint::WHITE)
    }
}

#[test]
fn a_twin_carries_its_struct_in_a_buffer() {
    #[kernel]
    fn tint(by: Colour, colour: &mut Colour) {
        colour.0 = by.0 ^ colour.0;
    }
    for device in common::devices() {
        let mut colours = [paint::Rgb::splat(1), paint::WHITE];
        let expected = colours.map(|colour| paint::Rgb::splat(6) ^ colour);
        tint(Colour(paint::Rgb::splat(6)), Colour::slice_mut(&mut colours)).run(&device, ..).unwrap();
        assert_eq!(colours, expected);
    }
}

#[test]
fn verification_refuses_a_twin_that_differs() {
    let (Some(device), mut out) = (common::opencl(), [0; 4]) else { return };
    let error = compute!(|i| out[i] = mistaken(i as u32)).run(&device, ..).unwrap_err();
    assert!(matches!(error, oxcl::Error::Refused { .. }), "{error}");
    assert_eq!(out, [0; 4]);
}
