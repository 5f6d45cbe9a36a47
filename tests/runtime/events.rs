//! Events and queues.

use std::ptr;
use std::time::{Duration, Instant};

use oxcl::{Device, Event, Program, Result};

use crate::common::devices;
use crate::common::harness::{is_rerun, rerun};
use crate::{add, opencl};

/// An event that stays open until this is dropped, so that a test needs no clock to see what waits for it.
struct Gate(*mut std::ffi::c_void);

impl Gate {
    fn new(device: &Device) -> Result<(Self, Event)> {
        let raw = cl3::event::create_user_event(device.raw()?.context).unwrap();
        // SAFETY: the event is live, and on no queue.
        Ok((Self(raw), unsafe { Event::from_raw(device, raw)? }))
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        cl3::event::set_user_event_status(self.0, cl3::event::CL_COMPLETE).unwrap();
        // SAFETY: this is the reference from its creation.
        unsafe { cl3::event::release_event(std::mem::replace(&mut self.0, ptr::null_mut())).unwrap() };
    }
}

#[test]
fn a_queue_that_waits_holds_up_only_what_depends_on_it() -> Result<()> {
    let device = opencl!();
    let [compute, transfers, reader] = [device.new_queue()?, device.new_queue()?, device.new_queue()?];
    let (mut held, mut free) = (device.zeros::<u32>(4)?, device.zeros::<u32>(4)?);
    add(&device, &mut held, 1)?.wait()?;

    let (gate, opened) = Gate::new(&device)?;
    let launch = add(compute.after(&opened)?, &mut held, 1)?;
    let dependent = reader.read(&held)?;
    transfers.write(&mut free, &[1, 2, 3, 4])?;
    assert_eq!(transfers.read(&free)?.wait()?, [1, 2, 3, 4]);
    let follower = transfers.after(&launch)?.fill(&mut free, 9)?;
    for event in [&opened, &launch, dependent.event(), &follower] {
        assert!(!event.is_complete()?);
    }

    drop(gate);
    follower.wait()?;
    assert!(opened.is_complete()? && launch.is_complete()?);
    assert_eq!(dependent.wait()?, [2; 4]);
    Ok(())
}

#[test]
fn launches_on_many_queues_keep_their_call_order() -> Result<()> {
    let device = opencl!();
    let queues = [device.queue(), device.new_queue()?, device.new_queue()?];
    let (mut data, mut random, mut seen) = (device.zeros::<u32>(64)?, fastrand::Rng::with_seed(2), Vec::new());
    for _ in 0..300 {
        add(&queues[random.usize(..3)], &mut data, 1)?;
        seen.push(queues[random.usize(..3)].read(&data)?);
    }
    drop((data, queues));
    for (count, download) in (1..).zip(seen) {
        assert_eq!(download.wait()?, [count; 64]);
    }
    Ok(())
}

#[test]
fn an_extra_queue_times_launches_and_transfers() -> Result<()> {
    let device = opencl!();
    let (queue, mut data, start) = (device.new_queue()?, device.zeros::<u32>(1 << 12)?, Instant::now());
    for event in [queue.write(&mut data, &[1; 1 << 12])?, add(&queue, &mut data, 1)?] {
        let duration = event.duration()?.unwrap();
        assert!(Duration::ZERO < duration && duration < start.elapsed(), "{duration:?}");
    }
    Ok(())
}

#[test]
fn a_queue_waits_for_an_event_of_another_device() -> Result<()> {
    let device = opencl!();
    for other in devices() {
        let event = add(&device, &mut device.zeros(1 << 12)?, 1)?;
        other.new_queue()?.after(&event)?.finish()?;
        assert!(event.is_complete()?);
    }
    Ok(())
}

/// PoCL compiles a kernel at its first launch, on a thread of its own.
#[test]
fn a_process_can_end_with_launches_in_flight() -> Result<()> {
    let device = opencl!();
    if !is_rerun() {
        (0..3).for_each(|_| assert_eq!(rerun().output().unwrap().status.code(), Some(42)));
        return Ok(());
    }
    let main = move || -> Result<()> {
        let text =
            format!("kernel void k(global float* x) {{ x[get_global_id(0)] = tgamma(*x) + {}; }}", fastrand::u32(..));
        let (kernel, mut data) = (Program::from_source(text).build(&device)?.kernel("k")?, device.zeros::<f32>(1)?);
        // SAFETY: the work-item has one element.
        unsafe { kernel.call((&mut data,)) }.enqueue(&device, 1)?;
        std::thread::sleep(Duration::from_millis(fastrand::u64(..30)));
        std::process::exit(42)
    };
    std::thread::Builder::new().name("main".into()).spawn(main).unwrap().join().unwrap()
}
