//! Launches that return at once, and launches from many threads.

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;
use crate::{gather, increment, panic_of, saxpy};

#[test]
fn operations_on_a_buffer_happen_in_call_order_on_any_queue() -> Result<()> {
    for device in devices() {
        let queue = device.new_queue()?;
        let (mut x, mut y) = (device.zeros::<f32>(1000)?, device.zeros::<f32>(1000)?);
        for step in 1..=10 {
            x.fill(step as f32)?;
            saxpy(1.0, &x, &mut y).enqueue(&queue, ..)?;
            saxpy(2.0, &x, &mut y).enqueue(&device, ..)?;
        }
        drop(x);
        assert_eq!(y.to_vec()?, [165.0; 1000]);
    }
    Ok(())
}

#[test]
fn a_launch_waits_for_an_event() -> Result<()> {
    for device in devices() {
        let queue = device.new_queue()?;
        let (mut long, mut short) = (device.zeros::<u32>(1 << 20)?, device.zeros::<u32>(1)?);
        increment(&mut short).run(&device, ..)?;
        let first = increment(&mut long).enqueue(&queue, ..)?;
        increment(&mut short).after(&first).run(&device, ..)?;
        assert!(first.is_complete()?);
        assert_eq!(short.to_vec()?, [2]);
    }
    Ok(())
}

#[test]
fn a_panic_is_returned_once_by_what_depends_on_it() -> Result<()> {
    for device in devices() {
        let (indices, table) = (device.upload(&[0, 9])?, device.upload(&[5])?);
        let (mut out, mut unrelated) = (device.zeros::<u32>(2)?, device.zeros::<u32>(2)?);

        let event = gather(&indices, &table, &mut out).enqueue(&device, ..)?;
        assert_eq!(panic_of(event.wait()).work_item, [1, 0, 0]);
        out.to_vec()?;

        gather(&indices, &table, &mut out).enqueue(&device, ..)?;
        increment(&mut unrelated).run(&device, ..)?;
        assert_eq!(panic_of(out.to_vec()).message, "index out of bounds: the len is 1 but the index is 9");
        out.to_vec()?;

        gather(&indices, &table, &mut out).enqueue(&device, ..)?;
        assert_eq!(panic_of(increment(&mut out).run(&device, ..)).kernel, "gather");
        increment(&mut out).run(&device, ..)?;
    }
    Ok(())
}

#[test]
fn threads_that_race_to_the_first_launch_get_their_own_answers() {
    #[kernel]
    fn add(amount: u64, x: &mut u64) {
        *x += amount;
    }
    for device in devices() {
        let start = std::sync::Barrier::new(8);
        std::thread::scope(|scope| {
            for amount in 0..8 {
                let (device, start) = (&device, &start);
                scope.spawn(move || {
                    let mut x = vec![0; 100 + amount as usize];
                    start.wait();
                    (0..20).try_for_each(|_| add(amount, &mut x).run(device, ..)).unwrap();
                    assert!(x.iter().all(|&sum| sum == 20 * amount));
                });
            }
        });
    }
}
