//! `#[device] mod`: every item is marked, and one that cannot run is an error only where a kernel reaches it.
#![allow(dead_code, reason = "some items are there to be passed over")]

use oxcl::prelude::*;

fn unmarked(x: u32) -> u32 {
    x + 1
}

struct Outside {
    value: u32,
}

impl Outside {
    fn get(&self) -> u32 {
        self.value
    }
}

#[device]
mod generators {
    pub trait Source {
        fn draw(&mut self) -> u32;

        fn below(&mut self, bound: u32) -> u32 {
            self.draw() % bound
        }
    }

    #[derive(Clone, Copy)]
    pub struct Counter(pub u32);

    impl Source for Counter {
        fn draw(&mut self) -> u32 {
            self.0 = self.0.wrapping_mul(5).wrapping_add(1);
            self.0
        }
    }

    impl Counter {
        pub fn through(self, function: impl Fn(u32) -> u32) -> u32 {
            function(self.0)
        }

        pub fn digits(self) -> impl Iterator<Item = u32> {
            (0..4).map(move |at| self.0 >> (8 * at) & 255)
        }
    }
}

#[device]
mod hash {
    use std::collections::HashMap;
    use std::fmt;
    use std::hash::Hasher;
    use std::time::Duration;

    use super::generators::{Counter, Source};

    const ODD: u32 = 0x9E37_79B9;

    #[derive(Clone, Copy, Debug, Default)]
    pub struct State(u32);

    pub struct Named(String);

    pub struct Row([u32; 3]);

    impl std::ops::Deref for Row {
        type Target = [u32; 3];

        fn deref(&self) -> &[u32; 3] {
            &self.0
        }
    }

    impl State {
        pub fn feed(self, x: u32) -> Self {
            Self(inner::scramble(self.0 ^ x))
        }

        pub fn value(self) -> u32 {
            self.0
        }

        pub fn text(self) -> String {
            format!("{self}")
        }

        pub fn through_a_foreign_trait(mut self) -> u32 {
            self.write_u8(1);
            self.finish() as u32
        }
    }

    impl fmt::Display for State {
        fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(out, "{}", self.0)
        }
    }

    impl Hasher for State {
        fn finish(&self) -> u64 {
            self.0.into()
        }

        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len() as u32;
        }
    }

    impl Drop for Named {
        fn drop(&mut self) {}
    }

    mod inner {
        macro_rules! shifted {
            ($x:expr) => {
                $x ^ $x >> 15
            };
        }

        pub fn scramble(x: u32) -> u32 {
            shifted!(x).wrapping_mul(super::ODD)
        }
    }

    pub trait Folded {
        const SCALE: u32;

        fn folded(self) -> u32;
    }

    macro_rules! fold {
        ($($ty:ty: $name:ident = $scale:expr),*) => {$(
            const $name: u32 = $scale * 2;

            impl Folded for $ty {
                const SCALE: u32 = $name;

                fn folded(self) -> u32 {
                    self.count_ones() * Self::SCALE
                }
            }
        )*};
    }

    fold!(u8: OF_BYTES = 1 + 2, u32: OF_WORDS = 3 + 4);

    pub trait Total {
        fn total(&self) -> u32;
    }

    impl Total for [u32] {
        fn total(&self) -> u32 {
            self.iter().map(|x| x & 255).sum::<u32>()
        }
    }

    pub fn with_another_module(seed: u32, source: &mut impl Source) -> u32 {
        let (mut own, row) = (Counter(seed), Row([seed, 2, 3]));
        let behind = &&own;
        let mixed = behind.through(|x| x.rotate_left(3)) ^ behind.digits().max().unwrap_or(0);
        mixed ^ own.below(7) ^ source.draw() ^ row.map(|x| x / 2).total()
    }

    pub trait Weighed {
        fn weight(&self) -> u32;
    }

    impl Weighed for u32 {
        fn weight(&self) -> u32 {
            let wide: u64 = (*self).into();
            (wide * 3 >> 2) as u32
        }
    }

    impl<T: Weighed + ?Sized> Weighed for &T {
        fn weight(&self) -> u32 {
            (**self).weight() + 1
        }
    }

    impl Source for Box<dyn Source> {
        fn draw(&mut self) -> u32 {
            (**self).draw()
        }
    }

    pub struct Last<T: ?Sized>(pub u32, pub T);

    impl<T: Weighed> Into<u32> for Last<T> {
        fn into(self) -> u32 {
            self.0 ^ self.1.weight()
        }
    }

    pub struct Guard(pub u32);

    impl Drop for Guard {
        fn drop(&mut self) {}
    }

    pub fn guards(x: u32) -> u32 {
        Guard(x).0
    }

    pub fn borrows(x: u32) -> u32 {
        *std::cell::RefCell::new(x).borrow()
    }

    pub fn recurses(x: u32) -> u32 {
        if x == 0 { 1 } else { recurses(x / 2) }
    }

    pub fn calls_outside(x: u32) -> u32 {
        super::unmarked(x)
    }

    pub fn builds_outside(value: u32) -> u32 {
        super::Outside { value }.value
    }

    pub fn calls_a_method_outside(value: u32) -> u32 {
        super::Outside { value }.get()
    }

    pub fn lacks_a_method(x: u32) -> u32 {
        let word = "a b".split(' ').next().unwrap_or_default();
        x + word.trim().parse::<u32>().unwrap_or(0)
    }

    pub fn waits(x: u32) -> u32 {
        Duration::from_secs(x.into()).subsec_nanos() + std::mem::align_of::<u8>() as u32
    }

    pub fn counts(x: u32) -> u32 {
        HashMap::from([(x, x)]).len() as u32
    }

    pub fn reads(x: &u32) -> u32 {
        // SAFETY: it is a reference.
        unsafe { std::ptr::read(x) }
    }

    #[device(skip)]
    pub fn skipped() -> u32 {
        thread_local!(static SEEN: u32 = const { 1 });
        SEEN.with(|seen| *seen)
    }
}

#[device]
mod vendored {
    include!("vendored/lib.rs");
}

#[device]
mod extremes {
    pub fn of_references<T: Ord + Copy>(a: &T, b: &T, scale: &f32) -> (T, T, f32) {
        (*a.max(b), *a.min(b).clamp(a, a), scale.max(1.0))
    }
}

cases! {
    fn references_are_ordered_themselves(a: u32, b: u32) -> (u32, u32, f32) { extremes::of_references(&a, &b, &(b as f32)) }

    fn items_are_marked(a: u32, b: u32) -> u32 { hash::State::default().feed(a).feed(b).value() }

    fn items_from_macros_are_marked(a: u32, b: u8) -> u32 {
        use hash::Folded;
        a.folded() + 1000 * b.folded()
    }

    fn modules_call_each_other(a: u32, b: u32) -> u32 { hash::with_another_module(a, &mut generators::Counter(b)) }

    fn traits_of_unsized_types(a: u32, _b: bool) -> u32 { hash::Last(5, &a).into() }

    fn files_are_read(a: u32, _b: bool) -> u32 { vendored::value(a) }
}

#[test]
fn fragments_in_items_keep_their_grouping() {
    assert_eq!(<u8 as hash::Folded>::SCALE, 6);
}

#[test]
fn an_item_that_cannot_run_is_refused_when_it_is_reached() {
    macro_rules! refused {
        ($($call:expr => $reason:literal,)*) => {$({
            #[kernel]
            fn reach(out: &mut u32) {
                *out = $call;
            }
            let error = reach(&mut [0]).run(&Device::host(), ..).unwrap_err();
            assert!(matches!(error, oxcl::Error::Refused { .. }) && error.to_string().contains($reason), "{error}");
        })*};
    }
    refused! {
        { hash::State::default().text(); 0 } => "no heap",
        hash::State::default().through_a_foreign_trait() => "`write_u8`",
        hash::recurses(3) => "recursion",
        hash::calls_outside(3) => "unmarked` cannot be called",
        hash::builds_outside(3) => "Outside` must be marked",
        hash::calls_a_method_outside(3) => "the method `get`",
        hash::guards(3) => "Guard",
        hash::borrows(3) => "RefCell",
        hash::lacks_a_method(3) => "`split`",
        hash::waits(3) => "`Duration::from_secs`",
        hash::counts(3) => "no heap",
        hash::reads(&3) => "safe Rust",
    }
}
