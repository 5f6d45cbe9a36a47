//! What `compute!` makes of a captured place. It calls one of these methods on it, and autoderef picks the trait.
#![allow(missing_docs)]

use oxcl_runtime::api::{Buffer, BufferSlice, BufferSliceMut, Image, Pixel};
use oxcl_types::DeviceType;

use super::argument::Argument;
use super::parameter::{Atomics, HasAtomic, MutSlice, ReadImage, Ref, Slice, Value, WriteImage};
use crate::Channel;

pub trait ReadValue: DeviceType {
    fn read_as_slice_or_device_type<'a>(&self) -> (Value<Self>, Argument<'a>) {
        (Value::NEW, Argument::copy_of(self))
    }
}

impl<T: DeviceType> ReadValue for T {}

/// Copies what a reference points at, so that the launch can outlive the caller's variable.
pub trait ReadReference<T: DeviceType>: std::ops::Deref<Target = T> {
    fn read_as_slice_or_device_type<'a>(&self) -> (Ref<T>, Argument<'a>) {
        (Ref::NEW, Argument::copy_of::<T>(self))
    }
}

impl<T: DeviceType> ReadReference<T> for &T {}
impl<T: DeviceType> ReadReference<T> for &mut T {}

pub trait ReadData {
    type Marker;
    fn read_as_slice_or_device_type(&self) -> (Self::Marker, Argument<'_>);
}

pub trait WriteData {
    type Marker;
    fn write_as_slice_or_buffer(&mut self) -> (Self::Marker, Argument<'_>);
}

pub trait UpdateData {
    type Marker;
    fn update_as_slice_of_atomics(&mut self) -> (Self::Marker, Argument<'_>);
}

macro_rules! captures {
    ($trait:ident::$method:ident($receiver:ty) for<T: $bound:ident> $marker:ty: $($data:ty),*) => {$(
        impl<T: $bound> $trait for $data {
            type Marker = $marker;

            fn $method(self: $receiver) -> (Self::Marker, Argument<'_>) {
                (<$marker>::NEW, <$marker>::NEW.bind(self))
            }
        }
    )*};
}

captures!(ReadData::read_as_slice_or_device_type(&Self) for<T: DeviceType> Slice<T>:
    [T], Buffer<T>, BufferSlice<'_, T>, BufferSliceMut<'_, T>);
captures!(WriteData::write_as_slice_or_buffer(&mut Self) for<T: DeviceType> MutSlice<T>:
    [T], Buffer<T>, BufferSliceMut<'_, T>);
captures!(UpdateData::update_as_slice_of_atomics(&mut Self) for<T: HasAtomic> Atomics<T::Atomic>:
    [T], Buffer<T>, BufferSliceMut<'_, T>);
captures!(ReadData::read_as_slice_or_device_type(&Self) for<T: Viewable> ReadImage<T::Channel>: Image<T>);
captures!(WriteData::write_as_slice_or_buffer(&mut Self) for<T: Viewable> WriteImage<T::Channel>: Image<T>);

/// Every pixel type.
pub trait Viewable: Pixel<Channel: Channel> {}

impl<P: Pixel<Channel: Channel>> Viewable for P {}
