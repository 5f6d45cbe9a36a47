//! Raw handles, out to CLBlast and in from an application's own context.

use std::ffi::c_void;
use std::io::Write;
use std::ptr::{null, null_mut};

use cl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use oxcl::{Buffer, Device, Event, Image, Program, Result};

use crate::common::harness::assert_error;
use crate::opencl;

type Raw = *mut c_void;
/// `CLBlastSaxpy`: the count, the factor, two buffers with their offsets and strides, the queue and the event.
type Saxpy = unsafe extern "C" fn(usize, f32, Raw, usize, usize, Raw, usize, usize, *mut Raw, *mut Raw) -> i32;

fn clblast_saxpy() -> Option<Saxpy> {
    // SAFETY: loading CLBlast runs nothing harmful.
    match unsafe { libloading::Library::new("libclblast.so.1") } {
        // SAFETY: this is its signature, and the library is never unloaded.
        Ok(library) => Some(*unsafe { Box::leak(Box::new(library)).get(b"CLBlastSaxpy") }.unwrap()),
        Err(error) => {
            assert!(std::env::var_os("CI").is_none(), "CI is set, but there is no CLBlast: {error}");
            _ = writeln!(std::io::stderr(), "\nnote: CLBLAST WAS NOT TESTED: {error}");
            None
        }
    }
}

#[test]
fn clblast_works_on_our_buffers() -> Result<()> {
    let device = opencl!();
    let Some(saxpy) = clblast_saxpy() else { return Ok(()) };
    let (other, mut queue, mut event) = (device.new_queue()?, device.raw()?.queue, null_mut());
    let (x, mut y) = (device.upload(&[1.0f32, 2.0, 3.0])?, device.zeros::<f32>(3)?);
    other.fill(&mut y, 10.0)?;
    // SAFETY: the handles are live, each buffer has three elements, and the event's reference is ours to release.
    let done = unsafe {
        assert_eq!(saxpy(3, 2.0, x.raw()?, 0, 1, y.raw()?, 0, 1, &mut queue, &mut event), 0);
        let done = Event::from_raw(&device, event)?;
        cl3::event::release_event(event).unwrap();
        done
    };
    assert_eq!(other.after(&done)?.read(&y)?.wait()?, [12.0, 14.0, 16.0]);
    Ok(())
}

#[test]
fn an_application_brings_its_own_context_and_buffer() -> Result<()> {
    let ours = opencl!();
    let (id, mut numbers) = (ours.raw()?.device, [1, 2, 3]);
    let context = cl3::context::create_context(&[id], null(), None, null_mut()).unwrap();
    // SAFETY: the handles are live and the numbers are copied. Our references go once oxcl has its own.
    let (device, mut buffer, memory) = unsafe {
        let queue = cl3::command_queue::create_command_queue(context, id, 0).unwrap();
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let memory = cl3::memory::create_buffer(context, flags, 12, numbers.as_mut_ptr().cast()).unwrap();
        let device = Device::from_raw(queue)?;
        assert_eq!((device.raw()?.context, device.raw()?.queue), (context, queue));
        assert_error!(Buffer::<i32>::from_raw(&device, memory, 4), Length);
        assert_error!(Buffer::<i32>::from_raw(&ours, memory, 3), Invalid, "another context");
        assert_error!(Buffer::<i32>::from_raw(&device, null_mut(), 3), Invalid, "null");
        assert_error!(Image::<u8>::from_raw(&device, memory), Invalid, "another kind");
        let buffer = Buffer::<i32>::from_raw(&device, memory, 3)?;
        cl3::memory::release_mem_object(memory).unwrap();
        cl3::command_queue::release_command_queue(queue).unwrap();
        cl3::context::release_context(context).unwrap();
        (device, buffer, memory)
    };
    assert_eq!(buffer.raw()?, memory);

    let text = "kernel void negate(global int* x) { x[get_global_id(0)] *= -1; }";
    let negate = Program::from_source(text).build(&device)?.kernel("negate")?;
    // SAFETY: each work-item has one element.
    let event = unsafe { negate.call((&mut buffer,)) }.enqueue(&device, 3)?;
    cl3::event::wait_for_events(&[event.raw()?]).unwrap();
    assert!(event.is_complete()?);
    assert_eq!(buffer.to_vec()?, [-1, -2, -3]);
    Ok(())
}

#[test]
fn an_image_goes_out_and_back_in() -> Result<()> {
    let device = opencl!();
    let image = device.upload_image(&[[1u8, 2, 3, 4]; 2], [1, 2])?;
    // SAFETY: the handle is live, and both images only read.
    unsafe {
        assert_error!(Image::<[f32; 4]>::from_raw(&device, image.raw()?), Invalid, "pixels");
        let again = Image::<[u8; 4]>::from_raw(&device, image.raw()?)?;
        drop(image);
        assert_eq!((again.size(), again.to_vec()?), ([1, 2], vec![[1, 2, 3, 4]; 2]));
    }
    Ok(())
}

#[test]
fn the_host_device_has_no_handles() -> Result<()> {
    assert_error!(Device::host().raw(), NeedsDriver);
    assert_error!(Device::host().zeros::<u8>(1)?.raw(), NeedsDriver);
    Ok(())
}
