//! ndarray's views as parameters.
//!
//! A view whose elements fill a range of memory is sent as that range, whatever the order of its axes. The gaps of any
//! other may belong to someone else, even to another argument, so it is packed and they are never read or written.

use ndarray::{ArrayBase, ArrayView, ArrayViewMut, Axis, Data, DataMut, Dimension, Ix1, Ix2, Ix3, Ix4};
use ndarray::{RawArrayView, RawArrayViewMut, RawData, ShapeBuilder, ShapeError, StrideShape};
use oxcl_codegen::lower::{Assembly, Geometry, MAX_AXES, Parameter, Strides};
use oxcl_runtime::api::{Error, Result};
use oxcl_runtime::launch::room_for;
use oxcl_types::DeviceType;

use super::View;
use crate::launch::argument::Argument;
use crate::launch::bundle::{Described, Lends, Lent, Loan, Packed, Part, kind::Borrowed};
use crate::launch::data::{Input, Output};
use crate::launch::host::Frame;

/// A [`Geometry`] as a device type.
type Words = [usize; 2 * MAX_AXES + 1];

/// The dimensions that a kernel's view may have.
#[diagnostic::on_unimplemented(message = "a kernel takes views of one to four axes, and not of `{Self}`")]
pub trait Axes: Dimension + Copy + 'static {
    /// How many there are.
    const COUNT: usize;
}

macro_rules! axes {
    ($($dimension:ident $count:literal)*) => {$(
        impl Axes for $dimension {
            const COUNT: usize = $count;
        }
    )*};
}

axes!(Ix1 1 Ix2 2 Ix3 3 Ix4 4);

/// A view of a buffer, for a kernel's `ArrayView` parameter. `shape` is what ndarray's `from_shape` takes, such as
/// `(rows, columns)`, `(rows, columns).f()` or `(rows, columns).strides((pitch, 1))`.
///
/// # Errors
///
/// If the view reaches past the end of the data.
pub fn lend_view<'l, A: DeviceType, D: Axes>(
    data: &'l (impl Input<A> + ?Sized),
    shape: impl Into<StrideShape<D>>,
) -> Result<Lent<'l, ArrayView<'static, A, D>>, ShapeError> {
    let elements = data.lend();
    let geometry = geometry_of(&ArrayView::from_shape(shape, &vec![(); elements.len])?);
    // SAFETY: ndarray has checked the geometry against as many elements.
    Ok(unsafe { Lent::of(vec![loan_of::<D>(elements, geometry)]) })
}

/// As [`lend_view`], for an `ArrayViewMut` parameter.
///
/// # Errors
///
/// If the view reaches past the end of the data, or two of its indices name one element.
pub fn lend_view_mut<'l, A: DeviceType, D: Axes>(
    data: &'l mut (impl Output<A> + ?Sized),
    shape: impl Into<StrideShape<D>>,
) -> Result<Lent<'l, ArrayViewMut<'static, A, D>>, ShapeError> {
    let elements = data.lend_mut();
    let geometry = geometry_of(&ArrayViewMut::from_shape(shape, &mut vec![(); elements.len])?);
    // SAFETY: as in `lend_view`.
    Ok(unsafe { Lent::of(vec![loan_of::<D>(elements, geometry)]) })
}

/// Counts from the element with the lowest address. A stride that is never taken is zero.
fn geometry_of<S: RawData, D: Axes>(view: &ArrayBase<S, D>) -> Geometry {
    let mut geometry = Geometry::default();
    for (axis, (&len, &stride)) in view.shape().iter().zip(view.strides()).enumerate() {
        let stride = if len > 1 && !view.is_empty() { stride } else { 0 };
        (geometry.shape[axis], geometry.strides[axis]) = (len, stride);
        geometry.origin += len.saturating_sub(1) * stride.min(0).unsigned_abs();
    }
    geometry
}

fn loan_of<D: Axes>(elements: Argument<'_>, geometry: Geometry) -> Loan<'_> {
    let mut loan = Loan::default();
    push::<D>(&mut loan, elements, geometry);
    loan
}

fn push<'l, D: Axes>(loan: &mut Loan<'l>, elements: Argument<'l>, geometry: Geometry) {
    let view = View { axes: D::COUNT as u8, strides: Strides::of(&geometry, D::COUNT) };
    loan.push(Argument { view: Some(view), ..elements });
    // SAFETY: both are that many integers.
    loan.push(Argument::copy_of(&unsafe { std::mem::transmute::<Geometry, Words>(geometry) }));
}

/// The elements of a view in standard layout.
struct Dense<A, D> {
    /// From a box. A launch has pointers into it, which moving a `Box` would invalidate.
    elements: *mut [A],
    home: Option<RawArrayViewMut<A, D>>,
}

// SAFETY: it owns its elements, which are `Send + Sync`, and only an unsafe method follows `home`.
unsafe impl<A: DeviceType, D: Axes> Send for Dense<A, D> {}
// SAFETY: as above.
unsafe impl<A: DeviceType, D: Axes> Sync for Dense<A, D> {}

impl<A: DeviceType, D: Axes> Dense<A, D> {
    fn of(view: &ArrayView<'_, A, D>) -> Result<(Self, Geometry)> {
        let mut elements = room_for(view.len())?;
        // SAFETY: a device type owns nothing but its bytes.
        view.iter().for_each(|element| elements.push(unsafe { std::ptr::read(element) }));
        let geometry = geometry_of(&ArrayView::from_shape(view.raw_dim(), &elements).expect("it has every element"));
        Ok((Self { elements: Box::into_raw(elements.into_boxed_slice()), home: None }, geometry))
    }
}

impl<A, D> Drop for Dense<A, D> {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and the launch that pointed into it is being dropped.
        drop(unsafe { Box::from_raw(self.elements) });
    }
}

impl<A: DeviceType, D: Axes> Packed for Dense<A, D> {
    unsafe fn write_back(&self) {
        let Some(home) = self.home else { return };
        // SAFETY: by the caller's promise, nothing else uses the view or the copy.
        let (mut home, mut elements) = unsafe { (home.deref_into_view_mut(), (*self.elements).iter()) };
        // SAFETY: as in `of`.
        home.iter_mut().for_each(|place| *place = unsafe { std::ptr::read(elements.next().expect("it is as long")) });
    }
}

/// Stands for a copy that there was no room for.
struct Missing(Error);

impl Packed for Missing {
    fn check(&self) -> Result<()> {
        Err(self.0.clone())
    }

    unsafe fn write_back(&self) {}
}

/// Lending cannot fail, so this lends an empty view, and leaves the error for the launch.
fn push_missing<A: DeviceType, D: Axes>(loan: &mut Loan<'_>, error: Error) {
    loan.packed.push(Box::new(Missing(error)));
    push::<D>(loan, Argument::slice_mut::<A>(&mut []), Geometry::default());
}

// SAFETY: the geometry is that of the elements which it adds.
unsafe impl<'l, 'a: 'l, A: DeviceType, D: Axes> Lends<'l, ArrayView<'static, A, D>, Borrowed> for ArrayView<'a, A, D> {
    fn lend(mut self, loan: &mut Loan<'l>) {
        // What is broadcast is sent once.
        let shape = geometry_of(&self).shape;
        for axis in (0..D::COUNT).map(Axis) {
            if self.stride_of(axis) == 0 && self.len_of(axis) > 1 {
                self.collapse_axis(axis, 0);
            }
        }
        let (elements, geometry) = match self.to_slice_memory_order() {
            Some(elements) if !self.is_empty() => (elements, geometry_of(&self)),
            _ => {
                let (dense, geometry) = match Dense::of(&self) {
                    Ok(copy) => copy,
                    Err(error) => return push_missing::<A, D>(loan, error),
                };
                let elements = dense.elements;
                loan.packed.push(Box::new(dense));
                // SAFETY: the copy stays with the loan's arguments, and nothing writes it.
                (unsafe { &*elements }, geometry)
            }
        };
        push::<D>(loan, Argument::slice(elements), Geometry { shape, ..geometry });
    }
}

// SAFETY: as above.
unsafe impl<'l, 'a: 'l, A: DeviceType, D: Axes> Lends<'l, ArrayViewMut<'static, A, D>, Borrowed>
    for ArrayViewMut<'a, A, D>
{
    fn lend(mut self, loan: &mut Loan<'l>) {
        if !self.is_empty() && self.as_slice_memory_order().is_some() {
            let geometry = geometry_of(&self);
            let elements = self.into_slice_memory_order().expect("it is contiguous");
            return push::<D>(loan, Argument::slice_mut(elements), geometry);
        }
        let (mut dense, geometry) = match Dense::of(&self.view()) {
            Ok(copy) => copy,
            Err(error) => return push_missing::<A, D>(loan, error),
        };
        dense.home = Some(self.raw_view_mut());
        let elements = dense.elements;
        loan.packed.push(Box::new(dense));
        // SAFETY: the copy stays with the loan's arguments, and is used only through this one until it is written back.
        push::<D>(loan, Argument::slice_mut(unsafe { &mut *elements }), geometry);
    }
}

// SAFETY: it is the view's.
unsafe impl<'l, A: DeviceType, S: Data<Elem = A>, D: Axes> Lends<'l, ArrayView<'static, A, D>, Borrowed>
    for &'l ArrayBase<S, D>
{
    fn lend(self, loan: &mut Loan<'l>) {
        Lends::<ArrayView<'static, A, D>, _>::lend(self.view(), loan);
    }
}

// SAFETY: as above.
unsafe impl<'l, A: DeviceType, S: DataMut<Elem = A>, D: Axes> Lends<'l, ArrayViewMut<'static, A, D>, Borrowed>
    for &'l mut ArrayBase<S, D>
{
    fn lend(self, loan: &mut Loan<'l>) {
        Lends::<ArrayViewMut<'static, A, D>, _>::lend(self.view_mut(), loan);
    }
}

macro_rules! parts {
    ($($view:ident $raw:ident $deref:ident $written:literal;)*) => {$(
        // SAFETY: it reads the two arguments that `push` adds.
        unsafe impl<A: DeviceType, D: Axes> Part<Borrowed> for $view<'static, A, D> {
            const ARGUMENTS: usize = 2;

            fn describe() -> Described {
                let (element, axes, strides) = (A::layout(), D::COUNT, Strides::STANDARD);
                let elements = Parameter::View { element, axes, written: $written, strides };
                Described { assembly: Assembly::View, parameters: vec![elements, Parameter::Value(Words::layout())] }
            }

            #[inline]
            unsafe fn get(frame: &Frame<'_>, first: usize) -> Self {
                // SAFETY: the caller's promise.
                let geometry = unsafe { &*frame.argument(first + 1).0.cast::<Geometry>() };
                let (mut shape, mut strides) = (D::default(), D::default());
                for axis in 0..D::COUNT {
                    (shape[axis], strides[axis]) = (geometry.shape[axis], geometry.strides[axis].unsigned_abs());
                }
                if shape.size() == 0 {
                    return Self::from_shape(shape, &mut []).expect("it needs no element");
                }
                // SAFETY: each element of the geometry is inside the argument. A view holds no reference, so other
                // work-items may have theirs, and those that write take turns on one thread.
                unsafe {
                    let mut raw = $raw::from_shape_ptr(shape.strides(strides), frame.argument(first).0.cast::<A>());
                    (0..D::COUNT).filter(|&axis| geometry.strides[axis] < 0).for_each(|axis| raw.invert_axis(Axis(axis)));
                    raw.$deref()
                }
            }
        }
    )*};
}

parts! {
    ArrayView RawArrayView deref_into_view false;
    ArrayViewMut RawArrayViewMut deref_into_view_mut true;
}
