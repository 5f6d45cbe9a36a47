//! What lowering asks of `u128` and `i128`: their operators and casts, and each intrinsic under its own name.
//!
//! `high` has the sign of the whole, and `low` has none. Lowering makes the checks, so these all wrap.

oxcl_macro::library! {
    impl Wide {
        fn same(a: _, b: _) -> bool { (a.high == b.high) & (a.low == b.low) }
        fn less(a: _, b: _) -> bool { (a.high < b.high) | (a.high == b.high) & (a.low < b.low) }

        fn bitand(a: _, b: _) -> _ { wide(a.high & b.high, a.low & b.low) }
        fn bitor(a: _, b: _) -> _ { wide(a.high | b.high, a.low | b.low) }
        fn bitxor(a: _, b: _) -> _ { wide(a.high ^ b.high, a.low ^ b.low) }
        fn add(a: _, b: _) -> _ { wide(a.high + b.high + like(a.low + b.low < a.low, a.high), a.low + b.low) }
        fn sub(a: _, b: _) -> _ { wide(a.high - b.high - like(a.low < b.low, a.high), a.low - b.low) }

        fn mul(a: _, b: _) -> _ {
            let high = mul_high(a.low, b.low) + a.low * b.high as u64 + a.high as u64 * b.low;
            wide(like(high, a.high), a.low * b.low)
        }

        fn div(a: _, b: _) -> _ {
            let quotient = like(wide_quotient(a.wide_magnitude(), b.wide_magnitude()), a);
            if is_signed(a) && a.high ^ b.high < 0 { -quotient } else { quotient }
        }

        fn rem(a: _, b: _) -> _ { a - a / b * b }

        // A shift of a half takes its amount modulo 64. Two steps move the other half out whole when that is zero.
        fn shl(a: _, by: u32) -> _ {
            let (high, low) = (a.high << by | like(a.low >> 1u32 >> !by, a.high), a.low << by);
            if by & 64 == 0 { wide(high, low) } else { wide(like(low, high), 0u64) }
        }

        fn shr(a: _, by: u32) -> _ {
            let (high, low) = (a.high >> by, a.low >> by | (a.high as u64) << 1u32 << !by);
            if by & 64 == 0 { wide(high, low) } else { wide(a.high >> 63u32 >> 1u32, high as u64) }
        }

        // As the amount of a shift: it keeps its low bits, and is out of range if it was.
        fn as_amount(a: _) -> u32 { a.low as u32 & 127 | ((a.high != 0 || a.low > 127) as u32) << 7u32 }

        fn sum_fits(a: _, b: _) -> bool {
            let sum = a + b;
            if is_signed(a) { (sum.high ^ a.high) & (sum.high ^ b.high) >= 0 } else { sum >= a }
        }

        fn difference_fits(a: _, b: _) -> bool {
            if is_signed(a) { (a.high ^ b.high) & (a.high ^ (a - b).high) >= 0 } else { a >= b }
        }

        fn product_fits(a: _, b: _) -> bool {
            let (x, y) = (a.wide_magnitude(), b.wide_magnitude());
            let limit = unsigned(greatest(a)) + like(is_signed(a) && a.high ^ b.high < 0, x);
            (mul_high(x, y) == 0) & (x * y <= limit)
        }

        fn quotient_fits(a: _, b: _) -> bool { !is_signed(a) || (a != least(a)) | (b != -1) }

        // Only for those without a sign.
        fn mul_high(a: _, b: _) -> _ {
            let first = wide_product(a.high, b.low) + wide(0u64, mul_high(a.low, b.low));
            let second = wide_product(a.low, b.high) + wide(0u64, first.low);
            wide_product(a.high, b.high) + wide(0u64, first.high) + wide(0u64, second.high)
        }

        fn from_wide(value: _, sample: _) -> _ { wide(like(value.high, sample.high), value.low) }

        fn from_integer(value: _, sample: _) -> _ {
            wide(like(if is_signed(value) { value as i64 >> 63u32 } else { 0i64 }, sample.high), value as u64)
        }

        fn from_float(value: _, sample: _) -> _ {
            let (word, is_negative) = (like(18446744073709551616.0, value), value < 0.0);
            let size = value.abs();
            let high = (size * word.recip()) as u64;
            let magnitude = like(wide(high, (size - like(high, size) * word) as u64), sample);
            let saturates = size * word.recip() >= if is_signed(sample) { word * 0.5 } else { word };
            if is_negative {
                if saturates || !is_signed(sample) { least(sample) } else { -magnitude }
            } else if saturates {
                greatest(sample)
            } else {
                magnitude
            }
        }

        // The top 64 bits round as the whole does, once their last says whether any below is set.
        fn narrowed(value: _, sample: _) -> _ {
            if !is_float(sample) {
                return like(value.low, sample);
            }
            let magnitude = value.wide_magnitude();
            let zeros = magnitude.high.leading_zeros();
            let top = magnitude << zeros;
            let scale = if zeros == 64 { like(1, sample) } else { like(1u64 << !zeros, sample) * 2.0 };
            let size = like(top.high | (top.low != 0) as u64, sample) * scale;
            if is_signed(value) && value.high < 0 { -size } else { size }
        }

        fn bits(_: _) -> u32 { 128u32 }
        fn lanes(_: _) -> usize { 1usize }
        fn is_integer(_: _) -> bool { true }
        fn is_float(_: _) -> bool { false }
        fn is_char(_: _) -> bool { false }
        fn is_signed(a: _) -> bool { is_signed(a.high) }
        fn is_constant(a: _) -> bool { is_constant(a.high) && is_constant(a.low) }
        fn signed(a: _) -> _ { wide(a.high as i64, a.low) }
        fn unsigned(a: _) -> _ { wide(a.high as u64, a.low) }
        fn least(a: _) -> _ { wide(least(a.high), 0u64) }
        fn greatest(a: _) -> _ { wide(greatest(a.high), !0u64) }

        fn min(a: _, b: _) -> _ { if b < a { b } else { a } }
        fn max(a: _, b: _) -> _ { if b < a { a } else { b } }
        fn abs(a: _) -> _ { if a.high < 0 { -a } else { a } }
        fn saturating_add(a: _, b: _) -> _ { saturated(a.overflowing_add(b), b < 0) }
        fn saturating_sub(a: _, b: _) -> _ { saturated(a.overflowing_sub(b), b > 0) }
        fn count_ones(a: _) -> u32 { a.high.count_ones() + a.low.count_ones() }
        fn leading_zeros(a: _) -> u32 { if a.high == 0 { a.low.leading_zeros() + 64 } else { a.high.leading_zeros() } }
        fn trailing_zeros(a: _) -> u32 { if a.low == 0 { a.high.trailing_zeros() + 64 } else { a.low.trailing_zeros() } }
        fn rotate_left(a: _, n: u32) -> _ { a << n | like(unsigned(a) >> -n, a) }
        fn rotate_right(a: _, n: u32) -> _ { a.rotate_left(-n) }
        fn swap_bytes(a: _) -> _ { wide(like(a.low.swap_bytes(), a.high), (a.high as u64).swap_bytes()) }
        fn reverse_bits(a: _) -> _ { wide(like(a.low.reverse_bits(), a.high), (a.high as u64).reverse_bits()) }
    }

    impl Integer {
        fn wide_magnitude(self) -> _ { if is_signed(self) { self.unsigned_abs() } else { self } }
    }

    impl free {
        fn wide(high: _, low: u64) -> _ { if is_signed(high) { i128 { high, low } } else { u128 { high, low } } }
        fn wide_product(a: u64, b: u64) -> _ { wide(mul_high(a, b), a * b) }

        // Long division, without a loop. A divisor above 64 bits is cut to its top 64, which leaves the quotient at most
        // one too large.
        fn wide_quotient(dividend: _, divisor: _) -> _ {
            if divisor.high == 0 {
                let rest = wide(dividend.high % divisor.low, dividend.low);
                return wide(dividend.high / divisor.low, word_quotient(rest, divisor.low));
            }
            let zeros = divisor.high.leading_zeros();
            let estimate = word_quotient(dividend >> 1u32, (divisor << zeros).high) >> !zeros;
            let below = wide(0u64, estimate.saturating_sub(1u64));
            below + like(dividend - below * divisor >= divisor, below)
        }

        // A quotient that fits 64 bits, as two digits of 32. With the divisor's top bit set, a digit's estimate is at
        // most two too large.
        fn word_quotient(dividend: _, divisor: u64) -> u64 {
            let zeros = divisor.leading_zeros();
            let (dividend, divisor) = (dividend << zeros, divisor << zeros);
            let digit = |rest, next| {
                let (part, step) = (wide(rest >> 32u32, rest << 32u32 | next), wide(0u64, divisor));
                let estimate = native_min(rest / (divisor >> 32u32), 0xffff_ffffu64);
                let product = wide_product(estimate, divisor);
                let digit = estimate - (product > part) as u64 - (product > part + step) as u64;
                (digit, part.low - digit * divisor)
            };
            let (first, rest) = digit(dividend.high, dividend.low >> 32u32);
            first << 32u32 | digit(rest, dividend.low & 0xffff_ffff).0
        }
    }
}
