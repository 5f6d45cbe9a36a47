//! Float arithmetic gives rustc's bits, and transcendental functions stay within OpenCL's stated error.

macro_rules! suite {
    ($($ty:ident $bits:ident)*) => {$(
        mod $ty {
            use oxcl::prelude::*;

            type Real = $ty;

            cases!(
                fn arithmetic(a: Real, b: Real) -> [Real; 9] {
                    [a + b, a - b, a * b, a / b, a % b, -a, a * b + 0.1, a.mul_add(b, 0.1), a.sqrt()]
                }

                fn comparisons(a: Real, b: Real) -> ([bool; 7], Option<std::cmp::Ordering>, std::cmp::Ordering) {
                    ([a < b, a <= b, a == b, a != b, a >= b, a > b, !(a < b)], a.partial_cmp(&b), a.total_cmp(&b))
                }

                fn rounding(a: Real, b: Real) -> [Real; 8] {
                    [a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract(), a.div_euclid(b), a.rem_euclid(b)]
                }

                /// Rust leaves open which zero is the least, so adding one hides the sign.
                fn extremes(a: Real, b: Real) -> [Real; 3] {
                    [a.min(b) + 0.0, a.max(b) + 0.0, a.clamp(-1.0, 2.0)]
                }

                fn clamp_checks_its_bounds(a: Real, b: Real) -> Real {
                    a.clamp(b, 2.0)
                }

                fn signs_and_units(a: Real, b: Real) -> [Real; 9] {
                    [a.abs(), a.signum(), a.copysign(b), a.recip(), a.to_degrees(), a.to_radians(), a.midpoint(b), a.next_up(), a.next_down()]
                }

                fn classes(a: Real, _b: bool) -> ([bool; 7], $bits) {
                    let tests = [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(), a.is_sign_negative(), a.is_sign_positive()];
                    (tests, Real::from_bits(a.to_bits() ^ 1).to_bits())
                }
            );

            #[device]
            fn functions(x: Real) -> [Real; 26] {
                let (unit, (sin, cos)) = (x / 10.0, x.sin_cos());
                [
                    x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.log(3.0), x.ln_1p(), x.cbrt(),
                    x.powf(1.7), x.powi(-3), x.hypot(2.0), x.sin(), x.cos(), x.tan(), sin, cos, unit.asin(), unit.acos(),
                    x.atan(), x.atan2(-2.0), x.sinh(), x.cosh(), x.tanh(), x.asinh(), unit.atanh(),
                ]
            }

            #[kernel]
            fn tabulate(x: &[Real], out: &mut [Real; 26]) {
                *out = functions(x[global_id(0)]);
            }

            #[test]
            fn transcendental_functions_are_close() {
                let x = [0.0, 0.001, 0.3, 1.0, 2.5, 7.9, -0.4, -3.0, Real::INFINITY, Real::NAN];
                for device in crate::common::devices() {
                    let mut out = [[0.0; 26]; 10];
                    tabulate(&x, &mut out).run(&device, ..).unwrap();
                    for (x, row) in x.into_iter().zip(out) {
                        for (at, (given, expected)) in row.into_iter().zip(functions(x)).enumerate() {
                            // OpenCL's loosest bound is 16 ulp, for `pow`.
                            let close = (given - expected).abs() <= 16.0 * Real::EPSILON * expected.abs();
                            let same = given == expected || given.is_nan() && expected.is_nan();
                            assert!(same || close && expected.is_finite(), "function {at} of {x} is {expected}, not {given}");
                        }
                    }
                }
            }
        }
    )*};
}

suite!(f32 u32 f64 u64);
