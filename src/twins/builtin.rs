//! oxcl's own functions: the grid, work-groups, `Local` and the primitives of images.

use crate::probe::Elements;
use crate::{Channel, GroupValue, ImageView, Local};

oxcl_macro::library! {
    impl free {
        pub fn global_id(axis: usize) -> usize;
        pub fn global_size(axis: usize) -> usize;
        pub fn local_id(axis: usize) -> usize;
        pub fn group_id(axis: usize) -> usize;
        pub fn group_size(axis: usize) -> usize;
        pub fn group_count(axis: usize) -> usize;

        pub fn barrier();
        pub fn group_sum<T: GroupValue>(x: T) -> T;
        pub fn group_min<T: GroupValue>(x: T) -> T;
        pub fn group_max<T: GroupValue>(x: T) -> T;
        pub fn group_inclusive_sum<T: GroupValue>(x: T) -> T;
        pub fn group_exclusive_sum<T: GroupValue>(x: T) -> T;
        pub fn group_broadcast<T: GroupValue>(x: T, from: usize) -> T;
        pub fn group_any(x: bool) -> bool;
        pub fn group_all(x: bool) -> bool;

        pub fn subgroup_lane() -> usize;
        pub fn subgroup_id() -> usize;
        pub fn subgroup_sum<T: GroupValue>(x: T) -> T;
        pub fn subgroup_min<T: GroupValue>(x: T) -> T;
        pub fn subgroup_max<T: GroupValue>(x: T) -> T;
        pub fn subgroup_inclusive_sum<T: GroupValue>(x: T) -> T;
        pub fn subgroup_exclusive_sum<T: GroupValue>(x: T) -> T;
        pub fn subgroup_shuffle<T: GroupValue>(x: T, from: usize) -> T;
        pub fn subgroup_ballot(x: bool) -> u32;
        pub fn subgroup_any(x: bool) -> bool { subgroup_ballot(x) != 0 }
        pub fn subgroup_all(x: bool) -> bool { !subgroup_ballot(x) == 0 }

        pub fn subgroup_broadcast<T: GroupValue>(x: T, from: usize) -> T {
            assert!(from < 32, "a subgroup has 32 work-items but the broadcast is from {from}");
            subgroup_shuffle(x, from)
        }

        pub fn mma_f64(left: [f64; 2], right: [f64; 1], sums: [f64; 4]) -> [f64; 4];
        pub fn mma_f16(left: [u32; 4], right: [u32; 2], sums: [f32; 4]) -> [f32; 4];
        pub fn mma_bf16(left: [u32; 4], right: [u32; 2], sums: [f32; 4]) -> [f32; 4];

        pub fn image_width<C: Channel>(image: &ImageView<C>) -> usize;
        pub fn image_height<C: Channel>(image: &ImageView<C>) -> usize;
        pub fn image_read<C: Channel>(image: &ImageView<C>, x: i32, y: i32) -> [C; 4];
        pub fn image_write<C: Channel>(image: &mut ImageView<C>, x: i32, y: i32, pixel: [C; 4]);
    }

    impl<T, const N: usize> Local for Local<T, N> {
        #[given(Elements<T, N>)]
        pub fn new() -> Self where T: oxcl_types::Shareable;
    }
}
