//! Which launches are proved free of races, and what happens to the others.

mod groups;
mod launches;
mod plain;

use oxcl::{Device, Grid, Launch};

/// What stands in the way of a proof.
fn race(launch: Launch<'_>, grid: impl Into<Grid>) -> Option<String> {
    launch.explain(&Device::host(), grid).unwrap().race
}

/// For kernels of a long `y: &mut [u32]` and two numbers: the grids and numbers with which each is proved, and is not.
macro_rules! verdicts {
    ($(
        $(#[$($option:tt)*])? fn $name:ident($y:ident, $a:pat, $b:pat) $body:block
        [$($verdict:ident $grid:expr, $first:expr, $second:expr);+]
    )*) => {$(
        #[test]
        fn $name() {
            #[kernel(race_free $(, $($option)*)?)]
            fn $name($y: &mut [u32], $a: usize, $b: usize) $body

            let mut y = vec![0; 1 << 22];
            $(
                let race = super::race($name(&mut y, $first, $second), $grid);
                let launch = stringify!($grid, $first, $second);
                assert_eq!(if race.is_none() { "proved" } else { "refused" }, stringify!($verdict), "{launch}: {race:?}");
            )+
        }
    )*};
}
use verdicts;
