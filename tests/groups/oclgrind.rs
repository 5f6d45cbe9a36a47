//! What `.ci/oclgrind` runs to show that it is watching.

use oxcl::Result;
use oxcl::prelude::*;

#[test]
#[ignore = "it races, so that `.ci/oclgrind` can show that it finds a race"]
fn planted_race() -> Result<()> {
    #[kernel(group_size = 4)]
    fn reverse_without_a_barrier(x: &mut u32) {
        let mut block = Local::<u32, 4>::new();
        block[local_id(0)] = *x;
        *x = block[3 - local_id(0)];
    }
    let device = Device::best()?;
    assert!(device.name().contains("Oclgrind"), "this ran on {}", device.name());
    reverse_without_a_barrier(&mut [1, 2, 3, 4]).run(&device, ..)
}
