//! Kernels as people write them lose their checks, their 64-bit indices and their needless uploads.
//!
//! With `OXCL_PROOF_RUN=1` each also runs on the OpenCL device and is compared with the host, which takes a minute.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments, reason = "the kernels are in many styles")]

mod groups;
mod idioms;
mod linear_algebra;
mod reasons;
mod simulations;

use oxcl::__private::tuning::proved;
use oxcl::prelude::*;
use oxcl::{Grid, Launch};
use oxcl_codegen::ir::{Expr, Kernel, Scalar, Space, Stmt, walk};

use crate::common;

type Buffers<const N: usize> = [Vec<f32>; N];

fn buffers<const N: usize>(lens: [usize; N]) -> Buffers<N> {
    let mut rng = fastrand::Rng::with_seed(1);
    lens.map(|len| (0..len).map(|_| rng.f32()).collect())
}

/// How many statements compute with 64-bit integers.
fn wide_statements(kernel: &Kernel) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |statement| {
        let mut wide = false;
        statement
            .kind
            .each_operand(|operand| wide |= matches!(kernel.type_of(operand).scalar, Scalar::U64 | Scalar::I64));
        count += usize::from(wide && !matches!(statement.kind, Stmt::Let(_, Expr::Cast(_))));
    });
    count
}

/// With these lengths nothing is checked or 64 bits wide, and just these outputs need no upload. Where one element
/// less makes the host panic, a check comes back.
#[track_caller]
fn proves<const N: usize>(
    grid: impl Into<Grid> + Copy,
    lens: [usize; N],
    overwritten: &[&str],
    launch: impl Fn(&mut Buffers<N>) -> Launch<'_>,
) {
    let mut expected = buffers(lens);
    launch(&mut expected).run(&Device::host(), grid).unwrap();
    let mut found = buffers(lens);
    for overflow_checks in [false, true] {
        let variant = proved(&launch(&mut found), grid, overflow_checks).unwrap();
        let (kernel, context) = (&*variant.kernel, format!("overflow checks: {overflow_checks}\n{}", variant.kernel));
        let checks: Vec<String> = variant.remaining.iter().map(ToString::to_string).collect();
        assert!(checks.is_empty(), "{checks:?}; {context}");
        assert!(wide_statements(kernel) == 0, "64 bits; {context}");
        let names = kernel.memories.iter().filter_map(|(_, memory)| match memory.space {
            Space::Global { argument, .. } if variant.overwritten.contains(&argument) => Some(&*memory.name),
            _ => None,
        });
        assert!(names.eq(overwritten.iter().copied()), "it overwrites {:?}; {context}", variant.overwritten);
    }
    if std::env::var_os("OXCL_PROOF_RUN").is_some() {
        launch(&mut found).run(&common::opencl().unwrap(), grid).unwrap();
        assert!(found == expected);
    }
    for argument in 0..N {
        let mut short = buffers(lens);
        short[argument].pop();
        if launch(&mut short).run(&Device::host(), grid).is_err_and(|error| error.as_panic().is_some()) {
            let variant = proved(&launch(&mut short), grid, cfg!(debug_assertions)).unwrap();
            assert!(!variant.remaining.is_empty(), "buffer {argument} is too short");
        }
    }
}

/// Tests that each kernel, so called, is proved on this grid with buffers of these lengths.
macro_rules! cases {
    ($($kernel:ident $arguments:tt on $grid:expr, [$($buffer:ident: $len:expr),*] $(, overwrites $($output:ident),*)?;)*) => {
        mod proved {$(
            #[test]
            fn $kernel() {
                let overwritten = [$($(stringify!($output)),*)?];
                crate::proofs::proves($grid, [$($len),*], &overwritten, |[$($buffer),*]| super::$kernel $arguments);
            }
        )*}
    };
}
use cases;
