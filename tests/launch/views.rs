//! ndarray's views as parameters. The host device calls ndarray's own methods, and each entry of their twins is here.

use ndarray::prelude::*;
use ndarray::{ArrayRef2, ErrorKind};
use oxcl::prelude::*;
use oxcl::{DeviceGroup, Result, SourceOptions, lend, lend_view, lend_view_mut};

use crate::common::devices;
use crate::{assert_error, panic_of};

#[kernel(race_free)]
fn add(from: ArrayView2<'_, u32>, mut to: ArrayViewMut2<u32>) {
    let (column, row) = (global_id(0), global_id(1));
    to[[row, column]] += from[(row, column)];
}

fn numbered<D: Dimension>(shape: impl ShapeBuilder<Dim = D>) -> Array<u32, D> {
    let mut numbers = 1..;
    Array::from_shape_simple_fn(shape, || numbers.next().unwrap())
}

/// A 4 × 3 view with these steps, of an array that is just large enough.
fn stepped(array: &mut Array2<u32>, [down, across]: [isize; 2], transposed: bool) -> ArrayViewMut2<'_, u32> {
    let shape = (4 * down.unsigned_abs(), 3 * across.unsigned_abs());
    *array = if transposed { numbered((shape.1, shape.0)).reversed_axes() } else { numbered(shape) };
    array.slice_mut(s![..;down, ..;across])
}

#[test]
fn any_strides_give_ndarrays_result_and_leave_the_gaps() -> Result<()> {
    let layouts = [([1, 1], false), ([2, -3], false), ([-1, 1], false), ([1, -1], true), ([-2, 1], true)];
    let (mut from, mut to, mut expected) = Default::default();
    for device in devices() {
        for (&(steps, transposed), &(to_steps, to_transposed)) in layouts.iter().zip(layouts.iter().cycle().skip(1)) {
            let from = stepped(&mut from, steps, transposed);
            stepped(&mut expected, to_steps, to_transposed).zip_mut_with(&from, |to, from| *to += from);
            add(from.view(), stepped(&mut to, to_steps, to_transposed)).run(&device, ..)?;
            assert_eq!(to, expected, "from {steps:?} to {to_steps:?}");
        }
        let (row, mut to) = (numbered(6), Array2::zeros((2, 3)));
        add(row.slice(s![..;2]).broadcast((2, 3)).unwrap(), &mut to).run(&device, ..)?;
        assert_eq!(to, array![[1, 3, 5], [1, 3, 5]]);
        add(&Array2::zeros((0, 3)), to.slice_mut(s![..0, ..])).run(&device, ..)?;
    }
    Ok(())
}

#[test]
fn two_arguments_may_be_interleaved() -> Result<()> {
    let mut array = numbered((2, 4));
    for device in devices() {
        let (even, odd) = array.multi_slice_mut((s![.., ..;2], s![.., 1..;2]));
        add(even.view(), odd).run(&device, ..)?;
    }
    let (even, odd) = array.multi_slice_mut((s![.., ..;2], s![.., 1..;2]));
    add(even.view(), odd).run(&DeviceGroup::new(devices())?, ..)?;
    let times = devices().len() as u32 + 1;
    assert_eq!(
        array,
        numbered((2, 4)).mapv(|number| if number % 2 == 0 { number + times * (number - 1) } else { number })
    );
    Ok(())
}

#[test]
fn a_buffer_is_viewed_with_any_strides() -> Result<()> {
    for device in devices() {
        let (from, mut to) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.upload(&[100; 8])?);
        let (columns, backwards) = (lend_view(&from, (2, 3).f()), (2, 3).strides((4, -1_isize as usize)));
        add(columns.unwrap(), lend_view_mut(&mut to.slice_mut(1..), backwards).unwrap()).enqueue(&device, ..)?;
        assert_eq!(to.to_vec()?, [100, 105, 103, 101, 100, 106, 104, 102]);
        assert_eq!(lend_view(&from, (2, 4)).unwrap_err().kind(), ErrorKind::OutOfBounds);
        assert_eq!(lend_view_mut(&mut to, (2, 3).strides((1, 1))).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    Ok(())
}

#[test]
fn each_axis_is_checked_as_ndarray_checks_it() {
    #[kernel]
    fn pick(from: ArrayView2<'_, u32>, way: u32, [row, column]: [usize; 2], to: &mut u32) {
        *to = match way {
            0 => from[[row, column]],
            1 => from[(row, column)],
            _ => from.row(row)[column],
        };
    }
    let from = numbered((2, 3));
    // `[0, 3]` is inside the memory, but not inside the row.
    for (way, at) in [(0, [0, 3]), (1, [2, 0]), (2, [2, 0]), (2, [0, 3])] {
        let run = |device| panic_of(pick(&from, way, at, &mut [0]).run(&device, ..)).message;
        let messages: Vec<_> = devices().into_iter().map(run).collect();
        assert_eq!(messages.first(), messages.last());
    }
}

#[test]
fn checks_are_proved_away_and_a_standard_layout_is_widened() -> Result<()> {
    assert!(add::source()?.contains("panic"));
    let source = add::source_with(SourceOptions::new().proved(true).optimized(true))?;
    assert!(!source.contains("panic") && source.contains("uint4"), "{source}");
    Ok(())
}

#[test]
fn a_race_through_a_view_is_refused() {
    #[kernel(race_free)]
    fn shift(mut cells: ArrayViewMut1<'_, u32>) {
        cells[global_id(0)] = cells[global_id(0) + 1];
    }
    assert_error!(shift(numbered(5).slice_mut(s![..;-1])).run(&Device::host(), 4), Race, "cells");
}

#[test]
fn methods_agree_with_ndarrays() -> Result<()> {
    #[device]
    struct Views<'a, T> {
        matrix: ArrayView2<'a, T>,
        blocks: ArrayView4<'a, T>,
    }
    #[device]
    fn corner(matrix: &ArrayRef2<u32>) -> u32 {
        matrix[[matrix.nrows() - 1, matrix.ncols() - 1]]
    }
    #[kernel]
    fn look(views: Views<'_, u32>, mut out: ArrayViewMut2<'_, u32>, mut cube: ArrayViewMut3<'_, u32>) {
        let (Views { matrix, blocks }, i) = (views, global_id(0));
        let digest = |digest: u32, number: &u32| digest.wrapping_mul(31).wrapping_add(*number);
        let seen = [
            (blocks.len() + 100 * blocks.ndim() + 1000 * blocks.shape()[i] + 10000 * blocks.dim().2) as u32,
            matrix.row(i).dim() as u32 + u32::from(matrix.is_empty()),
            corner(&matrix) + 100 * matrix.t()[[1, i]],
            blocks.get([i, 1, 2, i]).map_or(0, |found| *found),
            blocks.view().iter().fold(0, digest),
            matrix.column(i).iter().rev().fold(0, digest),
        ];
        out.row_mut(i).iter_mut().zip(seen).for_each(|(place, number)| *place = number);
        out.view_mut().column_mut(6)[i] = 9;
        if let Some(place) = cube.get_mut((i, 1, 0)) {
            *place += 100;
        }
    }
    let (matrix, blocks) = (numbered((4, 3)), numbered((3, 2, 2, 2)));
    let (matrix, blocks) = (matrix.slice(s![..;-1, ..]), blocks.view().permuted_axes([2, 1, 0, 3]));
    let mut results = Vec::new();
    for device in devices() {
        let (mut out, mut cube) = (Array2::zeros((3, 7)), numbered((2, 2, 2)));
        look(Views { matrix, blocks }, &mut out, &mut cube).run(&device, 3)?;
        let mut again = device.zeros(21)?;
        let (views, resident) = (lend!(Views { matrix, blocks }), lend_view_mut(&mut again, (3, 7)).unwrap());
        look(views, resident, &mut cube).run(&device, 3)?;
        assert_eq!(again.to_vec()?, out.as_slice().unwrap());
        assert_eq!((out[[2, 0]], out[[1, 2]], cube[[1, 1, 0]]), (33424, 803, 207));
        results.push((out, cube));
    }
    assert_eq!(results.first(), results.last());
    Ok(())
}

#[test]
fn a_view_is_iterable() -> Result<()> {
    #[kernel]
    fn accumulate(from: ArrayView2<'_, u32>, mut to: ArrayViewMut2<'_, u32>) {
        let (i, mut total) = (global_id(0), 0);
        for number in &from {
            total += number;
        }
        for (place, number) in to.row_mut(i).into_iter().zip(from.column(i)) {
            *place = total + number;
        }
    }
    for device in devices() {
        let mut to = Array2::zeros((2, 3));
        accumulate(&numbered((3, 2)), &mut to).run(&device, 2)?;
        assert_eq!(to, array![[22, 24, 26], [23, 25, 27]]);
    }
    Ok(())
}

#[test]
fn a_trait_on_a_view_outranks_the_methods_behind_its_deref() -> Result<()> {
    #[device]
    trait Ends {
        fn get(&self, at: usize) -> u32;
    }
    #[device]
    impl Ends for ArrayView1<'_, u32> {
        fn get(&self, at: usize) -> u32 {
            self[at.min(self.len() - 1)]
        }
    }
    #[kernel]
    fn read(from: ArrayView1<'_, u32>, to: &mut u32) {
        *to = from.get(global_id(0));
    }
    for device in devices() {
        let mut to = [0; 3];
        read(&numbered(2), &mut to).run(&device, ..)?;
        assert_eq!(to, [1, 2, 2]);
    }
    Ok(())
}

#[test]
fn a_view_lives_across_a_barrier_but_its_elements_do_not() -> Result<()> {
    #[kernel(group_size = 4)]
    fn reverse(mut cells: ArrayViewMut1<'_, u32>) {
        let opposite = cells[3 - local_id(0)];
        barrier();
        cells[local_id(0)] = opposite;
    }
    #[kernel(group_size = 4)]
    fn holds_an_element(mut cells: ArrayViewMut1<'_, u32>) {
        let own = &mut cells[local_id(0)];
        barrier();
        *own = 1;
    }
    #[kernel]
    fn compares(a: ArrayView1<'_, u32>, b: ArrayView1<'_, u32>, same: &mut bool) {
        *same = a == b;
    }
    for device in devices() {
        let mut cells = numbered(4);
        reverse(&mut cells).run(&device, ..)?;
        assert_eq!(cells, array![4, 3, 2, 1]);
    }
    assert_error!(holds_an_element::source(), Refused, "lives across the barrier");
    assert_error!(compares::source(), Refused, "compare their elements");
    Ok(())
}
