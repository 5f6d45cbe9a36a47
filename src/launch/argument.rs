//! A kernel's arguments, with their types erased.

use std::any::Any;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;

use oxcl_runtime::launch::Region;
use oxcl_types::DeviceType;

use super::pixel::PixelFormat;
use super::view::View;

/// What the caller passed for one parameter.
pub struct Argument<'a> {
    pub(crate) data: Data<'a>,
    /// How many elements the kernel sees: 1 for a value, and the pixels of an image.
    pub(crate) len: usize,
    pub(crate) element_bytes: usize,
    /// Whether the caller lent it mutably.
    pub(crate) mutable: bool,
    /// Whether it is a buffer that stands for a `&T`.
    pub(crate) resident: bool,
    pub(crate) view: Option<View>,
}

/// Where an argument's bytes are.
pub(crate) enum Data<'a> {
    /// A copy of a value.
    Owned(Owned),
    /// A borrowed slice or value in the host's memory.
    Host(Borrowed<'a>),
    /// A range of a buffer. In a part of a split grid it may hold only a window of the elements, from `first` on.
    Buffer { region: Region<'a>, first: usize },
    /// An image, and the `ImageView` through which the host device reaches it.
    Image { region: Region<'a>, size: [usize; 2], view: Owned, format: &'static PixelFormat },
    /// Data that only its own kind of target understands, such as a buffer that is spread over several devices.
    Foreign(&'a (dyn Any + Send + Sync)),
}

impl<'a> Argument<'a> {
    pub(crate) fn new<T>(data: Data<'a>, len: usize, mutable: bool) -> Self {
        Self { data, len, element_bytes: size_of::<T>(), mutable, resident: false, view: None }
    }

    pub(crate) fn copy_of<T: DeviceType>(value: &T) -> Self {
        // SAFETY: a device type owns nothing but its bytes.
        Self::new::<T>(Data::Owned(unsafe { Owned::copy_of(value) }), 1, false)
    }

    pub(crate) fn slice<T: DeviceType>(slice: &'a [T]) -> Self {
        Self::new::<T>(Data::Host(Borrowed::new(slice.as_ptr().cast_mut())), slice.len(), false)
    }

    pub(crate) fn slice_mut<T: DeviceType>(slice: &'a mut [T]) -> Self {
        let len = slice.len();
        Self::new::<T>(Data::Host(Borrowed::new(slice.as_mut_ptr())), len, true)
    }

    /// The size of all its elements.
    pub(crate) fn bytes(&self) -> usize {
        self.len * self.element_bytes
    }

    /// Where its bytes start, if they are in the host's own memory. It may be written only if the argument is mutable.
    pub(crate) fn host_pointer(&self) -> Option<*mut u8> {
        match &self.data {
            Data::Owned(owned) => Some(owned.pointer()),
            Data::Host(borrowed) => Some(borrowed.pointer),
            Data::Buffer { .. } | Data::Image { .. } | Data::Foreign(_) => None,
        }
    }

    /// How many bytes into its device memory element 0 is: negative for a window that starts later.
    pub(crate) fn offset(&self) -> i64 {
        match self.data {
            Data::Buffer { region, first } => region.offset() as i64 - (first * self.element_bytes) as i64,
            _ => 0,
        }
    }
}

/// The arguments of one launch, of which the usual number needs no allocation. A `SmallVec` would keep the lifetime of
/// a launch from shrinking.
#[expect(clippy::large_enum_variant)]
pub(crate) enum Arguments<'a> {
    Few([Argument<'a>; 8], usize),
    Many(Vec<Argument<'a>>),
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new<const N: usize>(arguments: [Argument<'a>; N]) -> Self {
        if N > 8 {
            return Self::Many(arguments.into());
        }
        let mut arguments = arguments.into_iter();
        Self::Few(std::array::from_fn(|_| arguments.next().unwrap_or_else(|| Argument::slice::<()>(&[]))), N)
    }
}

impl<'a> Deref for Arguments<'a> {
    type Target = [Argument<'a>];

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Few(arguments, count) => &arguments[..*count],
            Self::Many(arguments) => arguments,
        }
    }
}

/// A borrowed slice of some device type.
#[derive(Clone, Copy)]
pub(crate) struct Borrowed<'a> {
    pointer: *mut u8,
    lifetime: PhantomData<&'a ()>,
}

impl Borrowed<'_> {
    fn new<T: DeviceType>(pointer: *mut T) -> Self {
        Self { pointer: pointer.cast(), lifetime: PhantomData }
    }
}

// SAFETY: it stands for a reference to a device type, which is `Send + Sync`, and only unsafe code can follow it.
unsafe impl Send for Borrowed<'_> {}
// SAFETY: as above.
unsafe impl Sync for Borrowed<'_> {}

/// The bytes of a value, properly aligned. Small ones need no allocation.
pub(crate) enum Owned {
    Small(Small),
    Large(Box<dyn Any>),
}

#[repr(align(16))]
pub(crate) struct Small(UnsafeCell<MaybeUninit<[u8; 64]>>);

impl Owned {
    /// # Safety
    ///
    /// A copy of the value's bytes must be a value that any thread may use, and that needs no drop.
    pub unsafe fn copy_of<T: 'static>(value: &T) -> Self {
        let owned = if size_of::<T>() <= size_of::<Small>() && align_of::<T>() <= align_of::<Small>() {
            Self::Small(Small(UnsafeCell::new(MaybeUninit::uninit())))
        } else {
            Self::Large(Box::<UnsafeCell<T>>::new_uninit())
        };
        // SAFETY: the new storage has the size and alignment for a `T`, and is all inside an `UnsafeCell`.
        unsafe { owned.pointer().cast::<T>().copy_from_nonoverlapping(value, 1) };
        owned
    }

    pub fn pointer(&self) -> *mut u8 {
        match self {
            Self::Small(small) => small.0.get().cast(),
            Self::Large(large) => (&raw const **large).cast::<u8>().cast_mut(),
        }
    }
}

// SAFETY: `copy_of` asks for a value that any thread may use, and only unsafe code can reach it.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}
