//! How a kernel's panic reaches the host, which differs between drivers, tested below the compiler.

use std::sync::Arc;

use oxcl::{AsBufferSliceMut, Device, Error, Event, KernelPanic, Queue, Result};
use oxcl_runtime::launch::{Argument, DeviceKernel, Dispatch, KernelSource, Lines, Reporter, Scalar};

use crate::opencl;

const TEXT: &str =
    "kernel void count(global uint* data, uint code, global ulong* faults, global uint* alarms, uint at) {
    *data += 1;
    if (code != 0) { faults[at] = code; alarms[at] = 1; }
}";

/// Reports a fault's code as its line.
struct Code;

impl Reporter for Code {
    fn fault(&self, record: &[u64]) -> Error {
        KernelPanic::new("count", "", record[0] as u32, 0, [0; 3], "").into()
    }

    fn lines(self: Arc<Self>, _: &[u64]) -> Arc<dyn Lines> {
        unreachable!("these kernels have no print buffer")
    }
}

struct Counter(DeviceKernel);

impl Counter {
    fn build(device: &Device) -> Result<Self> {
        let source = KernelSource { name: "count", text: TEXT, entry: "count", options: "" };
        DeviceKernel::build(device, source, Some(Arc::new(Code))).map(Self)
    }

    /// Adds one to the first element of the whole buffer, and then panics unless the code is 0.
    fn enqueue(&self, queue: &Queue, data: &mut impl AsBufferSliceMut<u32>, code: u32) -> Result<Event> {
        let code = Argument::Scalar(Scalar::new(&code.to_ne_bytes()));
        let mut data = data.as_slice_mut();
        let arguments = [Argument::Write(data.region()), code, Argument::Fault { words: 1 }];
        let mut dispatch = Dispatch::new(&arguments, 1, [1; 3], None);
        dispatch.queue = Some(queue);
        // SAFETY: one work-item writes one element.
        unsafe { self.0.enqueue(&dispatch) }
    }
}

fn code_of<T>(result: Result<T>) -> u32 {
    result.map_or_else(|error| error.as_panic().expect("only kernels fail").line, |_| 0)
}

#[test]
fn each_thread_gets_its_own_panics_once() -> Result<()> {
    let device = &opencl!();
    let counter = &Counter::build(device)?;
    let work = |thread: u32| -> Result<()> {
        let queue = if thread.is_multiple_of(2) { device.queue() } else { device.new_queue()? };
        let (mut data, mut random) = (device.zeros(1)?, fastrand::Rng::with_seed(thread.into()));
        for launch in 1..=200 {
            let code = if random.bool() { thread * 1000 + launch } else { 0 };
            let event = counter.enqueue(&queue, &mut data, code)?;
            assert_eq!(if random.bool() { code_of(event.wait()) } else { code_of(data.to_vec()) }, code);
            assert_eq!((code_of(event.wait()), data.to_vec()?[0]), (0, launch));
        }
        Ok(())
    };
    std::thread::scope(|scope| (0..6).for_each(|thread| drop(scope.spawn(move || work(thread).unwrap()))));
    Ok(())
}

#[test]
fn a_panic_outlasts_thousands_of_launches_and_follows_a_copy() -> Result<()> {
    let device = opencl!();
    let (counter, queue) = (Counter::build(&device)?, device.queue());
    let (mut data, mut unrelated) = (device.zeros(1)?, device.zeros(1)?);
    for launch in 0..3000 {
        counter.enqueue(&queue, &mut data, if [5, 2000].contains(&launch) { launch } else { 0 })?;
        counter.enqueue(&queue, &mut unrelated, 0)?;
    }
    let copy = data.try_clone()?;
    drop(data);
    assert_eq!(unrelated.to_vec()?, [3000]);
    assert_eq!(code_of(copy.to_vec()), 5);
    assert_eq!(copy.to_vec()?, [3000]);
    Ok(())
}

#[test]
fn a_panic_stays_with_its_own_range_among_thousands() -> Result<()> {
    const ROWS: usize = 2000;
    let device = opencl!();
    let (counter, queue) = (Counter::build(&device)?, device.queue());
    let mut data = device.zeros(2 * ROWS)?;
    for row in 0..ROWS {
        counter.enqueue(
            &queue,
            &mut data.slice_mut(2 * row..2 * row + 2),
            if row % 700 == 5 { row as u32 } else { 0 },
        )?;
    }
    assert_eq!(code_of(data.slice(12..2 * 705).to_vec()), 0);
    assert_eq!(code_of(data.slice(2 * 705 + 1..2 * 1405).to_vec()), 705);
    assert_eq!([(); 3].map(|()| code_of(data.to_vec())), [5, 1405, 0]);
    Ok(())
}
