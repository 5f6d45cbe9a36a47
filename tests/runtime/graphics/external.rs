//! Importing, against a loader whose memory is a file that it reads on acquiring and writes on releasing.

use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use oxcl::graphics::{Semaphores, Shared, Sharing};
use oxcl::prelude::*;

use crate::common::harness::assert_error;
use crate::lesser::on_lesser_devices;
use crate::mixing::divide;

#[test]
fn imported_memory_is_used_between_its_semaphores() -> oxcl::Result<()> {
    on_lesser_devices(&["external_memory=1"], |device| {
        let memory = tempfile::tempfile().unwrap();
        memory.write_all_at([64u32, 32, 7].map(u32::to_ne_bytes).as_flattened(), 0).unwrap();
        let first_word = || {
            let mut bytes = [0; 4];
            memory.read_exact_at(&mut bytes, 0).map(|()| u32::from_ne_bytes(bytes)).unwrap()
        };
        // A semaphore is a pipe, and a signal is a byte.
        let ((ready, mut signal), (mut wait, done)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let (semaphores, queue) = (Semaphores::new(ready.into(), done.into()), device.new_queue()?);
        let exported = || memory.try_clone().unwrap().into();
        // SAFETY: these are the descriptors that the loader takes, and each `acquire` has its signal and its wait.
        unsafe {
            assert_error!(Shared::<Buffer<u32>>::import(device, exported(), 12, 4, None), Length);
            assert_error!(
                Shared::<Buffer<u32>>::import(&Device::host(), exported(), 12, 2, None),
                Unsupported,
                "external"
            );
            let mut shared = Shared::<Buffer<u32>>::import(device, exported(), 12, 2, Some(semaphores))?;
            assert_eq!(shared.sharing(), Sharing::ExternalMemory);
            for (panics, expected) in [(false, 32), (true, 16), (false, 8)] {
                signal.write_all(&[1]).unwrap();
                let work = |buffer: &mut Buffer<u32>| divide(2, buffer).enqueue(&queue, ..).map(|_| assert!(!panics));
                assert_eq!(catch_unwind(AssertUnwindSafe(|| shared.acquire(work).unwrap())).is_err(), panics);
                wait.read_exact(&mut [0]).unwrap();
                assert_eq!(first_word(), expected);
            }
            // A call that returns the panic of the last one still takes its turn with the semaphores.
            signal.write_all(&[1, 1]).unwrap();
            shared.acquire(|buffer| divide(0, buffer).enqueue(&queue, ..))?;
            assert_error!(shared.acquire(|_| Ok(())), Panic);
            drop(signal);
            assert_eq!(wait.read(&mut [0; 3]).unwrap(), 2);
            assert_error!(shared.acquire(|_| Ok(())), Driver, "clEnqueueWaitSemaphoresKHR");

            let mut plain = Shared::<Buffer<u32>>::import(device, exported(), 12, 3, None)?;
            assert_eq!(
                plain.acquire(|buffer| divide(2, &mut *buffer).run(device, ..).and(buffer.to_vec()))?,
                [4, 2, 3]
            );
            assert_eq!(first_word(), 4);
        }
        Ok(())
    })
}
