//! The types that matrices are multiplied in.

use super::product::{Matrix, Sizes};
use super::tensor;
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{BufferSlice, Result};

/// What a [`Matrix`] can hold: `f32` or `f64`, and with the feature `half`, `f16` or `bf16`, whose products are `f32`.
pub trait Factor: DeviceType + Copy + Widen + Dispatch {}

/// Seals [`Factor`].
#[device]
pub trait Widen: Sized {
    type ProductSum: Float;

    fn into_product_sum(self) -> Self::ProductSum;
}

/// What only the host does with a [`Factor`].
pub trait Dispatch: Widen {
    /// The data, if it has the sums' type already.
    fn as_sums(data: BufferSlice<'_, Self>) -> Option<BufferSlice<'_, Self::ProductSum>>;

    /// `None` if there are none for this type, or the product is too small for them.
    fn multiply_on_tensor_cores(
        operands: [Matrix<'_, Self>; 2],
        sizes: Sizes,
        out: &mut Buffer<Self::ProductSum>,
    ) -> Option<Result<()>>;
}

// Everything is inline, so that a program that multiplies no such matrices builds none of their kernels.
macro_rules! factors {
    ($($ty:ident => $sum:ident, |$value:ident| $widened:expr, $as_sums:expr, $on_tensor_cores:expr;)*) => {$(
        impl Factor for $ty {}

        #[device]
        impl Widen for $ty {
            type ProductSum = $sum;

            #[inline]
            fn into_product_sum(self) -> $sum {
                let $value = self;
                $widened
            }
        }

        impl Dispatch for $ty {
            #[inline]
            fn as_sums(data: BufferSlice<'_, Self>) -> Option<BufferSlice<'_, $sum>> {
                $as_sums(data)
            }

            #[inline]
            fn multiply_on_tensor_cores(
                operands: [Matrix<'_, Self>; 2],
                sizes: Sizes,
                out: &mut Buffer<$sum>,
            ) -> Option<Result<()>> {
                $on_tensor_cores(operands, sizes, out)
            }
        }
    )*};
}

factors! {
    // Tensor cores would drop half of its digits.
    f32 => f32, |value| value, Some, |_, _, _| None;
    f64 => f64, |value| value, Some, tensor::multiply_if_it_pays::<f64, 1, 2, 2>;
}

#[cfg(feature = "half")]
use oxcl_types::half::{bf16, f16};

#[cfg(feature = "half")]
factors! {
    f16 => f32, |value| value.to_f32(), |_| None, tensor::multiply_if_it_pays::<f16, 2, 2, 1>;
    bf16 => f32, |value| value.to_f32(), |_| None, tensor::multiply_if_it_pays::<bf16, 2, 2, 1>;
}
