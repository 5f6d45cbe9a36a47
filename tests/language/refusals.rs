//! What only lowering can refuse. Each would otherwise be a wrong value.

use oxcl::prelude::*;

#[track_caller]
fn assert_refused(launch: oxcl::Launch<'_>, reason: &str) {
    let error = launch.run(&Device::host(), 1).unwrap_err().to_string();
    assert!(error.contains(reason) && error.contains("refusals.rs:"), "{error}");
}

#[device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Corner(u32, u32);

impl Corner {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    fn area(&self) -> u32 {
        self.0 * self.1
    }
}

#[device]
trait Shape {
    fn area(&self) -> u32;
}

#[device]
impl Shape for Corner {
    fn area(&self) -> u32 {
        0
    }
}

#[test]
fn an_unmarked_method_that_hides_a_traits() {
    let mut out = [0];
    assert_refused(compute!(|i| out[i] = Corner(1, 5).max(Corner(2, 0)).1), "Corner::max` hides");
    assert_refused(compute!(|i| out[i] = Corner::max(Corner(1, 5), Corner(2, 0)).1), "Corner::max` hides");
    assert_refused(compute!(|i| out[i] = Corner(1, 5).area()), "Corner::area` hides");
    compute!(|i| out[i] = Corner(1, 5).min(Corner(2, 0)).1).run(&Device::host(), 1).unwrap();
    assert_eq!((out[0], Shape::area(&Corner(1, 1))), (5, 0));
}

#[device]
fn is_even(n: usize) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: usize) -> bool {
    n != 0 && is_even(n - 1)
}

#[test]
fn recursion_names_its_cycle() {
    let mut out = [false];
    assert_refused(compute!(|i| out[i] = is_even(i)), "is_even → is_odd → is_even");
}

#[test]
fn the_order_of_strings() {
    let mut out = [false];
    assert_refused(compute!(|i| out[i] = "b" < "a"), "cannot order strings");
}

#[test]
fn a_mut_struct_across_a_barrier_is_told_of_its_mut() {
    #[device]
    struct Row<'a> {
        cells: &'a mut [f32],
    }
    #[allow(unused_mut, reason = "it is what is refused")]
    #[kernel(group_size = 4)]
    fn reverse(mut row: Row<'_>) {
        let opposite = row.cells[3 - local_id(0)];
        barrier();
        row.cells[local_id(0)] = opposite;
    }
    let error = reverse::source().unwrap_err().to_string();
    assert!(error.contains("if it is declared `mut`"), "{error}");
}
