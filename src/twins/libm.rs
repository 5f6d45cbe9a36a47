//! The functions of libm that OpenCL has.

oxcl_macro::library! {
    #[from(libm)]
    impl Libm {
        pub fn sqrt(x: f64) -> f64 { x.sqrt() }
        pub fn floor(x: f64) -> f64 { x.floor() }
        pub fn ceil(x: f64) -> f64 { x.ceil() }
        pub fn trunc(x: f64) -> f64 { x.trunc() }
        pub fn round(x: f64) -> f64 { x.round() }
        pub fn cbrt(x: f64) -> f64 { x.cbrt() }
        pub fn exp(x: f64) -> f64 { x.exp() }
        pub fn exp2(x: f64) -> f64 { x.exp2() }
        pub fn log2(x: f64) -> f64 { x.log2() }
        pub fn log10(x: f64) -> f64 { x.log10() }
        pub fn sin(x: f64) -> f64 { x.sin() }
        pub fn cos(x: f64) -> f64 { x.cos() }
        pub fn tan(x: f64) -> f64 { x.tan() }
        pub fn asin(x: f64) -> f64 { x.asin() }
        pub fn acos(x: f64) -> f64 { x.acos() }
        pub fn atan(x: f64) -> f64 { x.atan() }
        pub fn sinh(x: f64) -> f64 { x.sinh() }
        pub fn cosh(x: f64) -> f64 { x.cosh() }
        pub fn tanh(x: f64) -> f64 { x.tanh() }
        pub fn fabs(x: f64) -> f64 { x.abs() }
        pub fn rint(x: f64) -> f64 { x.round_ties_even() }
        pub fn roundeven(x: f64) -> f64 { x.round_ties_even() }
        pub fn expm1(x: f64) -> f64 { x.exp_m1() }
        pub fn exp10(x: f64) -> f64 { like(10, x).powf(x) }
        pub fn log(x: f64) -> f64 { x.ln() }
        pub fn log1p(x: f64) -> f64 { x.ln_1p() }
        pub fn asinh(x: f64) -> f64 { native_asinh(x) }
        pub fn acosh(x: f64) -> f64 { native_acosh(x) }
        pub fn atanh(x: f64) -> f64 { native_atanh(x) }
        pub fn erf(x: f64) -> f64 { native_erf(x) }
        pub fn erfc(x: f64) -> f64 { native_erfc(x) }
        pub fn tgamma(x: f64) -> f64 { native_tgamma(x) }
        pub fn lgamma(x: f64) -> f64 { native_lgamma(x) }
        pub fn copysign(x: f64, y: f64) -> f64 { x.copysign(y) }
        pub fn fmod(x: f64, y: f64) -> f64 { x % y }
        pub fn remainder(x: f64, y: f64) -> f64 { nearest_remainder(x, y) }
        pub fn fmin(x: f64, y: f64) -> f64 { x.min(y) }
        pub fn fmax(x: f64, y: f64) -> f64 { x.max(y) }
        pub fn fdim(x: f64, y: f64) -> f64 { if x <= y { like(0, x) } else { x - y } }
        pub fn nextafter(x: f64, y: f64) -> f64 { step_towards(x, y) }
        pub fn hypot(x: f64, y: f64) -> f64 { x.hypot(y) }
        pub fn pow(x: f64, y: f64) -> f64 { x.powf(y) }
        pub fn atan2(x: f64, y: f64) -> f64 { x.atan2(y) }
        pub fn fma(x: f64, y: f64, z: f64) -> f64 { x.mul_add(y, z) }
        pub fn sincos(x: f64) -> (f64, f64) { x.sin_cos() }
        pub fn modf(x: f64) -> (f64, f64) { split_whole(x) }
        pub fn frexp(x: f64) -> (f64, i32) { split_exponent(x) }
        pub fn ilogb(x: f64) -> i32 { exponent_of(x) }
        pub fn remquo(x: f64, y: f64) -> (f64, i32) { remainder_and_quotient(x, y) }
        pub fn lgamma_r(x: f64) -> (f64, i32) { (native_lgamma(x), gamma_sign(x)) }
        pub fn ldexp(x: f64, n: i32) -> f64 { times_power_of_two(x, n) }
        pub fn scalbn(x: f64, n: i32) -> f64 { times_power_of_two(x, n) }

        pub fn sqrtf(x: f32) -> f32 { x.sqrt() }
        pub fn floorf(x: f32) -> f32 { x.floor() }
        pub fn ceilf(x: f32) -> f32 { x.ceil() }
        pub fn truncf(x: f32) -> f32 { x.trunc() }
        pub fn roundf(x: f32) -> f32 { x.round() }
        pub fn cbrtf(x: f32) -> f32 { x.cbrt() }
        pub fn expf(x: f32) -> f32 { x.exp() }
        pub fn exp2f(x: f32) -> f32 { x.exp2() }
        pub fn log2f(x: f32) -> f32 { x.log2() }
        pub fn log10f(x: f32) -> f32 { x.log10() }
        pub fn sinf(x: f32) -> f32 { x.sin() }
        pub fn cosf(x: f32) -> f32 { x.cos() }
        pub fn tanf(x: f32) -> f32 { x.tan() }
        pub fn asinf(x: f32) -> f32 { x.asin() }
        pub fn acosf(x: f32) -> f32 { x.acos() }
        pub fn atanf(x: f32) -> f32 { x.atan() }
        pub fn sinhf(x: f32) -> f32 { x.sinh() }
        pub fn coshf(x: f32) -> f32 { x.cosh() }
        pub fn tanhf(x: f32) -> f32 { x.tanh() }
        pub fn fabsf(x: f32) -> f32 { x.abs() }
        pub fn rintf(x: f32) -> f32 { x.round_ties_even() }
        pub fn roundevenf(x: f32) -> f32 { x.round_ties_even() }
        pub fn expm1f(x: f32) -> f32 { x.exp_m1() }
        pub fn exp10f(x: f32) -> f32 { like(10, x).powf(x) }
        pub fn logf(x: f32) -> f32 { x.ln() }
        pub fn log1pf(x: f32) -> f32 { x.ln_1p() }
        pub fn asinhf(x: f32) -> f32 { native_asinh(x) }
        pub fn acoshf(x: f32) -> f32 { native_acosh(x) }
        pub fn atanhf(x: f32) -> f32 { native_atanh(x) }
        pub fn erff(x: f32) -> f32 { native_erf(x) }
        pub fn erfcf(x: f32) -> f32 { native_erfc(x) }
        pub fn tgammaf(x: f32) -> f32 { native_tgamma(x) }
        pub fn lgammaf(x: f32) -> f32 { native_lgamma(x) }
        pub fn copysignf(x: f32, y: f32) -> f32 { x.copysign(y) }
        pub fn fmodf(x: f32, y: f32) -> f32 { x % y }
        pub fn remainderf(x: f32, y: f32) -> f32 { nearest_remainder(x, y) }
        pub fn fminf(x: f32, y: f32) -> f32 { x.min(y) }
        pub fn fmaxf(x: f32, y: f32) -> f32 { x.max(y) }
        pub fn fdimf(x: f32, y: f32) -> f32 { if x <= y { like(0, x) } else { x - y } }
        pub fn nextafterf(x: f32, y: f32) -> f32 { step_towards(x, y) }
        pub fn hypotf(x: f32, y: f32) -> f32 { x.hypot(y) }
        pub fn powf(x: f32, y: f32) -> f32 { x.powf(y) }
        pub fn atan2f(x: f32, y: f32) -> f32 { x.atan2(y) }
        pub fn fmaf(x: f32, y: f32, z: f32) -> f32 { x.mul_add(y, z) }
        pub fn sincosf(x: f32) -> (f32, f32) { x.sin_cos() }
        pub fn modff(x: f32) -> (f32, f32) { split_whole(x) }
        pub fn frexpf(x: f32) -> (f32, i32) { split_exponent(x) }
        pub fn ilogbf(x: f32) -> i32 { exponent_of(x) }
        pub fn remquof(x: f32, y: f32) -> (f32, i32) { remainder_and_quotient(x, y) }
        pub fn lgammaf_r(x: f32) -> (f32, i32) { (native_lgamma(x), gamma_sign(x)) }
        pub fn ldexpf(x: f32, n: i32) -> f32 { times_power_of_two(x, n) }
        pub fn scalbnf(x: f32, n: i32) -> f32 { times_power_of_two(x, n) }
    }

    impl free {
        fn step_towards(x: _, y: _) -> _ { if x < y { x.next_up() } else if x > y { x.next_down() } else if x == y { y } else { x + y } }
        fn split_whole(x: _) -> _ { (if x.is_infinite() { like(0, x) } else { x.fract() }.copysign(x), x.trunc()) }

        // The remainder by twice the divisor is exact, and shows whether the quotient is even.
        fn nearest_remainder(x: _, y: _) -> _ {
            let (step, mut rest) = (y.abs(), x.abs() % (y + y));
            if rest + rest > step {
                rest -= step;
                if rest + rest >= step {
                    rest -= step;
                }
            }
            if x.is_sign_negative() { -rest } else { rest }
        }

        // libm keeps 31 bits of the quotient, where OpenCL promises seven. Each step of this long division is exact.
        fn remainder_and_quotient(x: _, y: _) -> _ {
            let step = y.abs();
            let (mut rest, mut quotient) = (x.abs() % (step * 2147483648.0), 0i32);
            for bit in (0i32..31i32).rev() {
                let part = step * power_of_two(bit, x);
                if rest >= part {
                    (rest, quotient) = (rest - part, quotient | 1i32 << bit);
                }
            }
            if rest + rest > step || (rest + rest == step && quotient & 1 == 1) {
                (rest, quotient) = (rest - step, (quotient + 1) & 0x7fff_ffff);
            }
            (if x.is_sign_negative() { -rest } else { rest }, if x.is_sign_negative() == y.is_sign_negative() { quotient } else { -quotient })
        }

        fn exponent_of(x: _) -> i32 {
            if x == 0.0 || x.is_nan() { least(0i32) } else if x.is_infinite() { greatest(0i32) } else { split_exponent(x).1 - 1 }
        }

        // libm gives 1 at the poles, except at -0.0.
        fn gamma_sign(x: _) -> i32 {
            if x.is_sign_negative() && (x == 0.0 || (x.floor() != x && x.floor() % 2.0 == -1.0)) { -1i32 } else { 1i32 }
        }

        // The greatest exponent, and how many bits of the fraction are stored.
        fn float_format(x: _) -> (i32, i32) { if bits(x) == 32 { (127i32, 23i32) } else { (1023i32, 52i32) } }

        fn power_of_two(n: i32, sample: _) -> _ {
            let (bias, stored) = float_format(sample);
            bits_like(like(n + bias, sample.to_bits()) << stored, sample)
        }

        // A step downwards stops short of the subnormals, so that only the last product rounds.
        fn times_power_of_two(mut x: _, mut n: i32) -> _ {
            let (bias, stored) = float_format(x);
            for _ in 0..2 {
                let step = if n > bias { bias } else if n < 1 - bias { 2 - bias + stored } else { 0i32 };
                (x, n) = (x * power_of_two(step, x), n - step);
            }
            x * power_of_two(native_min(native_max(n, 1 - bias), bias), x)
        }

        fn split_exponent(x: _) -> _ {
            if x == 0.0 || !x.is_finite() {
                return (x, 0i32);
            }
            let ((bias, stored), lift) = (float_format(x), if x.is_subnormal() { 64i32 } else { 0i32 });
            let normal = x * power_of_two(lift, x);
            let exponent = (normal.magnitude() >> stored) as i32 - bias + 1;
            (bits_like(normal.to_bits() - (like(exponent, normal.to_bits()) << stored), x), exponent - lift)
        }
    }
}
