//! Compares functions on a device with rustc's build of them, over every pair of edge values.

use std::cell::RefCell;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use oxcl::Device;

use crate::common;

/// Marks each function `#[device]` and gives it a test. They share one kernel, since a driver is slow to build one.
macro_rules! cases {
    ($($(#[$attribute:meta])* fn $name:ident($a:ident: $left:ty, $b:ident: $right:ty $(,)?) -> $result:ty $body:block)* $(,)?) => {
        $(#[device] $(#[$attribute])* fn $name($a: $left, $b: $right) -> $result $body)*

        /// The arguments and the result of each case.
        #[device]
        struct Calls {
            $($name: ($left, $right, $result),)*
        }

        #[device]
        struct Chosen {
            $($name: bool,)*
        }

        #[kernel]
        fn make_calls(chosen: &Chosen, calls: &mut Calls) {
            $(if chosen.$name {
                calls.$name.2 = $name(calls.$name.0, calls.$name.1);
            })*
        }

        mod agrees {
            use oxcl::DeviceType;

            $(#[test]
            fn $name() {
                let chosen = super::Chosen { $name: true, ..DeviceType::sample() };
                crate::oracle::compare(super::$name, |device, inputs| {
                    let call = |&(a, b)| super::Calls { $name: (a, b, DeviceType::sample()), ..DeviceType::sample() };
                    let mut calls: Vec<_> = inputs.iter().map(call).collect();
                    super::make_calls(&chosen, &mut calls).run(device, ..)?;
                    Ok(calls.into_iter().map(|calls| calls.$name.2).collect())
                });
            })*
        }
    };
}

/// The values of a type that are most likely to find a fault.
pub trait Edges: Copy + Debug {
    fn edges() -> Vec<Self>;
}

macro_rules! integer_edges {
    ($($ty:ty)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let (bits, max) = (Self::BITS as Self, Self::MAX);
                let small = [0, 1, 2, 3, 4, 5, 7, 10, bits - 1, bits, 65, 100];
                let large = [Self::MIN, Self::MIN + 1, max / 2 + 1, max - 1, max, !0, !1, !6, 0x9E37_79B9_7F4A_7C15_u64 as Self];
                let mut edges = [&small[..], &large].concat();
                edges.sort_unstable();
                edges.dedup();
                edges
            }
        }
    )*};
}

integer_edges!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Edges for u128 {
    fn edges() -> Vec<Self> {
        let halves = [0, 1, 0xffff_ffff, 0x8000_0080_0000_0000, 0x9E37_79B9_7F4A_7C15, u64::MAX.into()];
        halves.iter().flat_map(|high| halves.map(|low| high << 64 | low)).collect()
    }
}

macro_rules! float_edges {
    ($($ty:ty)*) => {$(
        impl Edges for $ty {
            fn edges() -> Vec<Self> {
                let below_half = Self::next_down(0.5);
                let limits = [Self::from_bits(1), Self::MIN_POSITIVE, Self::MAX, Self::INFINITY, Self::NEG_INFINITY, Self::NAN];
                [&[0.0, -0.0, 0.1, below_half, 0.5, 1.0, -1.0, 1.5, 2.5, -2.5, 7.0, 255.5, -300.7, 3e9, -1e19, 2e19][..], &limits].concat()
            }
        }
    )*};
}

float_edges!(f32 f64);

impl Edges for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }
}

impl Edges for char {
    fn edges() -> Vec<Self> {
        "\0\t\n /09:@AFGZ[`afgz{~\u{7f}éß€\u{d7ff}\u{10ffff}".chars().collect()
    }
}

/// A panic on the host.
pub struct Panic {
    /// `None` where it names a line of std or of another crate, and not the caller's.
    position: Option<String>,
    pub message: String,
}

thread_local! {
    /// `Some` while a panic on this thread is expected, and so is kept and not printed.
    static EXPECTED: RefCell<Option<Vec<Panic>>> = const { RefCell::new(None) };
}

pub fn catch<R>(run: impl FnOnce() -> R) -> Result<R, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = take_hook();
        set_hook(Box::new(move |info| {
            let position = info.location().filter(|at| at.file().starts_with("tests")).map(ToString::to_string);
            let panic = Panic { position, message: info.payload_as_str().unwrap_or_default().to_owned() };
            EXPECTED.with_borrow_mut(|kept| kept.as_mut().map_or_else(|| usual(info), |kept| kept.push(panic)));
        }));
    });
    EXPECTED.set(Some(Vec::new()));
    let result = catch_unwind(AssertUnwindSafe(run));
    let mut kept = EXPECTED.take().unwrap_or_default();
    result.map_err(|_| kept.remove(0))
}

/// Checks that `launch` gives what `function` gives, or reports its panic. Results are compared as `Debug` text, which
/// keeps every bit of a float but the payload of a NaN.
pub fn compare<A: Edges, B: Edges, R: Debug>(
    function: fn(A, B) -> R,
    launch: impl Fn(&Device, &[(A, B)]) -> oxcl::Result<Vec<R>>,
) {
    let (mut inputs, mut results, mut panics) = (Vec::new(), Vec::new(), Vec::new());
    for input in A::edges().into_iter().flat_map(|a| B::edges().into_iter().map(move |b| (a, b))) {
        match catch(|| function(input.0, input.1)) {
            Ok(result) => {
                inputs.push(input);
                results.push(format!("{result:?}"));
            }
            Err(panic) => panics.push((input, panic)),
        }
    }
    assert!(!inputs.is_empty(), "the case panics for every input, so no value would be compared");

    for device in common::devices() {
        let name = device.name();
        let given = launch(&device, &inputs).unwrap_or_else(|error| panic!("on {name}: {error}"));
        for ((input, given), expected) in inputs.iter().zip(given).zip(&results) {
            assert_eq!(format!("{given:?}"), *expected, "for {input:?}, {name} (left) differs from rustc (right)");
        }
    }
    let Some(device) = common::opencl() else { return };
    for (input, Panic { position, message }) in panics {
        let expected = format!("{} in work-item [0, 0, 0]: {message}", position.unwrap_or_default());
        let given = launch(&device, &[input]).map_err(|error| error.to_string());
        assert!(
            given.as_ref().is_err_and(|text| text.ends_with(&expected)),
            "for {input:?}, rustc's build panics at {expected}\nbut the device gives {given:?}"
        );
    }
}
