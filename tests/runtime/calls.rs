//! The arguments and grids of C kernels.

use oxcl::{Device, LocalSlice, Result};

use crate::common::harness::assert_error;
use crate::{kernel, opencl};

#[test]
fn buffers_ranges_and_host_data_are_passed() -> Result<()> {
    let (device, square) = (opencl!(), kernel("square"));
    let (mut buffer, mut on_host) = (device.zeros::<f32>(7)?, vec![0.0f32; 2]);
    // SAFETY: the kernel stays below the count, which no argument is shorter than.
    unsafe {
        square.call((&[1.0f32, 2.0, 3.0], &mut buffer, 3u32)).run(&device, 4)?;
        let (left, mut right) = buffer.split_at_mut(3);
        square.call((&left.slice(1..), &mut right.slice_mut(1..3), 2u32)).enqueue(&device, 4)?;
        square.call((&buffer.slice(4..), &mut on_host, 2u32)).run(&device, 4)?;
        square.call((&buffer.slice(7..), &mut [0f32; 0], 0u32)).run(&device, 4)?;
    }
    assert_eq!(buffer.to_vec()?, [1.0, 4.0, 9.0, 0.0, 16.0, 81.0, 0.0]);
    assert_eq!(on_host, [256.0, 6561.0]);
    Ok(())
}

#[test]
fn numbers_and_vectors_are_passed() -> Result<()> {
    let (device, values, mut out) = (opencl!(), kernel("values"), [0i64; 6]);
    let arguments = (&mut out, -1i8, 65535u16, i64::MIN, [1f32, 2.0, 3.0, 4.0], [5, 6, 7, 0], &[8u8, 9]);
    // SAFETY: one work-item writes six elements and reads two.
    unsafe { values.call(arguments) }.run(&device, 1)?;
    assert_eq!(out, [-1, 65535, i64::MIN, 4, 7, 9]);
    Ok(())
}

#[test]
fn local_memory_is_an_argument() -> Result<()> {
    let (device, reverse, mut data) = (opencl!(), kernel("reverse_groups"), [0, 1, 2, 3, 4, 5]);
    // SAFETY: each work-item has one element of each.
    let mut run = |len| unsafe { reverse.call((&mut data, LocalSlice::<i32>::new(len))) }.group_size(3).run(&device, 6);
    run(3)?;
    assert_error!(run(usize::MAX), Argument, "bytes of local memory");
    assert_eq!(data, [2, 1, 0, 5, 4, 3]);
    Ok(())
}

#[test]
fn wrong_arguments_are_refused_by_name() -> Result<()> {
    let (device, square) = (opencl!(), kernel("square"));
    let (input, mut output) = ([2f32], [0f32]);
    // SAFETY: none of these is launched.
    unsafe {
        assert_error!(square.call((&input, &mut output)).run(&device, 1), Argument, "takes 3, not 2");
        assert_error!(square.call((&input, &mut output, 1f32)).run(&device, 1), Argument, "`uint n`", "`f32`");
        assert_error!(square.call((&input, &mut output, 1u64)).run(&device, 1), Argument, "argument 3");
        assert_error!(square.call((&[1f64], &mut output, 1u32)).run(&device, 1), Argument, "input", "buffer of `f64`");
        assert_error!(square.call((8u64, &mut output, 1u32)).run(&device, 1), Argument, "argument 1");
        assert_error!(square.call((&input, LocalSlice::<f32>::new(1), 1u32)).run(&device, 1), Argument, "local");
        assert_error!(square.call((&input, &mut output, 1u32)).enqueue(&device, 1), Argument, "use a `Buffer`");
        let foreign = Device::host().upload(&input)?;
        assert_error!(square.call((&foreign, &mut output, 1u32)).run(&device, 1), ForeignBuffer);
    }
    assert_eq!(output, [0.0]);
    Ok(())
}

#[test]
fn a_grid_has_an_offset_and_the_group_size_of_the_source() -> Result<()> {
    let (device, positions, mut out) = (opencl!(), kernel("positions"), [[0u32; 2]; 8]);
    // SAFETY: each work-item has one element, in the launches that are not refused.
    unsafe {
        positions.call((&mut out,)).offset([10, 20]).run(&device, [4, 2])?;
        positions.call((&mut out,)).run(&device, [0, 2])?;
        assert_error!(positions.call((&mut out,)).group_size([4, 1]).run(&device, [4, 2]), Grid, "[2, 2, 1]");
        assert_error!(positions.call((&mut out,)).run(&device, [3, 2]), Grid, "next_multiple_of");
        assert_error!(positions.call((&mut out,)).offset(1).run(&device, [4, 2]), Grid, "2 axes");
        assert_error!(positions.call((&mut out,)).run(&device, [1 << 40, 1 << 40]), Grid, "too many");
        let add = kernel("add");
        for size in [0, 1 << 30] {
            assert_error!(add.call((&mut [0u32], 1u32)).group_size(size).run(&device, 1 << 30), Grid, "group size");
        }
    }
    assert_eq!(out, std::array::from_fn(|index| [10 + index as u32 % 4, 20 + index as u32 / 4]));
    Ok(())
}
