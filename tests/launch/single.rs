//! What a `&T` parameter accepts.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Mutex;

use oxcl::Result;
use oxcl::prelude::*;

use crate::common;
use crate::common::harness::assert_error;

#[kernel]
fn shift(by: &(f32, u8), x: &mut f32) {
    *x += by.0 * f32::from(by.1);
}

#[kernel]
fn spread<T: Copy>(value: &T, x: &mut T) {
    *x = *value;
}

#[test]
fn a_buffer_of_one_element_is_read_when_the_kernel_runs() -> Result<()> {
    for device in common::devices() {
        let (mut by, mut x) = (device.upload(&[(1.0, 1), (2.0, 3)])?, device.zeros(3)?);
        shift(&by.slice(1..), &mut x).enqueue(&device, ..)?;
        spread(&(10.0, 10), &mut by).enqueue(&device, ..)?;
        shift(&by.slice_mut(..1), &mut x).enqueue(&device, ..)?;
        shift(&(0.5, 1), &mut x).enqueue(&device, ..)?;
        assert_eq!(x.to_vec()?, [106.5; 3], "on {device}");

        let mut on_host = [0.0; 2];
        spread(&x.slice(..1).to_buffer()?, &mut on_host).run(&device, ..)?;
        assert_eq!(on_host, [106.5; 2], "on {device}");

        assert_error!(shift(&by, &mut x).run(&device, ..), Length, "argument `by` of kernel `shift` has 2 elements");
        assert_error!(shift(&by.slice(..0), &mut x).run(&device, ..), Length, "has 0 elements");
    }
    Ok(())
}

#[test]
fn a_value_comes_through_whatever_derefs_to_it() -> Result<()> {
    struct Wrapper(Box<(f32, u8)>);
    impl Deref for Wrapper {
        type Target = Box<(f32, u8)>;

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }

    let (host, mut x, mut one) = (Device::host(), [0.0], (1.0, 1));
    shift(&Wrapper(Box::new(one)), &mut x).run(&host, ..)?;
    shift(&Mutex::new(one).lock().unwrap(), &mut x).run(&host, ..)?;
    shift(&Rc::new(&one), &mut x).run(&host, ..)?;
    let mutable = &mut one;
    shift(mutable, &mut x).run(&host, ..)?;
    assert_eq!(x, [4.0]);

    spread::<f32>(&Rc::new(5.0), &mut x).run(&host, ..)?;
    assert_eq!(x, [5.0]);
    spread(&Box::new(6.0), &mut x).run(&host, ..)?;
    assert_eq!(x, [6.0]);
    Ok(())
}
