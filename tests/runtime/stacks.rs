//! Kernels whose data outgrows a thread's stack on the host device.

use oxcl::Result;
use oxcl::prelude::*;

/// An unoptimised build copies it wherever it is indexed, so four mentions take 4 MiB.
#[allow(clippy::large_const_arrays, reason = "a static would not be copied")]
const TABLE: [u64; 1 << 17] = [7; 1 << 17];

#[device]
fn look_up(at: usize) -> u64 {
    TABLE[at] + TABLE[at + 1] + TABLE[at + 2] + TABLE[at + 3]
}

#[test]
fn a_large_constant_fits_with_and_without_barriers() -> Result<()> {
    #[kernel]
    fn alone(x: &mut u64) {
        *x = look_up(*x as usize);
    }
    #[kernel(group_size = 2)]
    fn together(x: &mut u64) {
        *x = group_sum(look_up(*x as usize));
    }
    let (host, mut x) = (Device::host(), [0; 4]);
    alone(&mut x).run(&host, ..)?;
    assert_eq!(x, [28; 4]);
    together(&mut x).run(&host, ..)?;
    assert_eq!(x, [56; 4]);
    let panic = alone(&mut [0, 1 << 17]).run(&host, ..).unwrap_err();
    assert!(panic.to_string().contains("index out of bounds"), "{panic}");
    Ok(())
}

#[test]
fn an_array_that_is_moved_many_times_fits() -> Result<()> {
    #[kernel]
    fn sum(x: &mut u64) {
        let array = [*x; 30_000];
        *x = array.into_iter().enumerate().skip(1).filter(|(at, _)| at % 3 == 0).map(|(_, value)| value).sum::<u64>();
    }
    let mut x = [1, 2];
    sum(&mut x).run(&Device::host(), ..)?;
    assert_eq!(x, [9999, 19998]);
    Ok(())
}
