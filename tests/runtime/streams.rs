//! Kernels that print while the application holds a stream's lock.

use std::io::{Write, stdout};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use oxcl::prelude::*;
use oxcl::{DeviceGroup, Result};

use crate::common::devices;
use crate::common::harness::{is_rerun, output_of, rerun};

#[kernel]
fn talk(x: &mut u32) {
    println!("says {x}");
}

/// The numbers that `test` makes kernels say, in a process of its own which a deadlock ends.
fn said_by(test: impl FnOnce() -> Result<()>) -> Option<Vec<u32>> {
    if is_rerun() {
        thread::spawn(|| {
            thread::sleep(Duration::from_secs(300));
            std::process::abort()
        });
        test().unwrap();
        return None;
    }
    let (output, _) = output_of(rerun().env("RAYON_NUM_THREADS", "2"));
    Some(output.lines().filter_map(|line| line.split_once("says ")?.1.parse().ok()).collect())
}

#[test]
fn the_holder_of_the_lock_can_launch_and_other_threads_can_read() {
    let said = said_by(|| {
        let _held = stdout().lock();
        for device in devices() {
            let (mut x, other) = (device.upload(&[1; 64])?, device.upload(&[0])?);
            talk(&mut x).enqueue(&device, ..)?;
            // This read finds that the launch has run, and must leave its text to this thread.
            thread::scope(|scope| scope.spawn(|| other.to_vec()).join().unwrap())?;
            other.to_vec()?;
            println!("says 2");
        }
        talk(&mut [3; 64]).run(&DeviceGroup::with_shares([(Device::host(), 1.0), (Device::best()?, 1.0)])?, ..)
    });
    let each = [&[1; 64][..], &[2]].concat();
    said.inspect(|said| assert_eq!(*said, [each.repeat(devices().len()), vec![3; 64]].concat()));
}

#[test]
fn the_holder_of_the_lock_is_not_held_up_by_a_thread_that_waits_to_print() {
    let Some(device) = crate::common::opencl() else { return };
    let said = said_by(|| {
        let (mut x, other) = (device.upload(&[1; 64])?, device.upload(&[0])?);
        let (started, start) = mpsc::channel();
        thread::scope(|scope| {
            let mut held = stdout().lock();
            let waiter = scope.spawn(|| {
                let launch = talk(&mut x).enqueue(&device, ..)?;
                started.send(launch.clone()).unwrap();
                launch.wait()
            });
            let launch = start.recv().unwrap();
            while !launch.is_complete()? {
                thread::sleep(Duration::from_millis(1));
            }
            // The result is the same if the waiter has not come to the lock yet.
            thread::sleep(Duration::from_millis(50));
            other.to_vec()?;
            writeln!(held, "says 0").unwrap();
            launch.wait()?;
            writeln!(held, "says 2").unwrap();
            drop(held);
            waiter.join().unwrap()
        })
    });
    said.inspect(|said| assert_eq!(*said, [&[0][..], &[1; 64], &[2]].concat()));
}
