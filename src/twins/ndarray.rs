//! The methods of ndarray's views. `lower/view.rs` has the intrinsics, and `tests/launch/views.rs` the comparisons.

use ndarray::iter::{Iter, IterMut};
use ndarray::{
    ArrayBase, ArrayRef, ArrayView, ArrayView1, ArrayViewMut, ArrayViewMut1, Dimension, Ix2, NdIndex, RawData,
};

/// A view, or the `ArrayRef` that it derefs to.
pub trait AnyView {
    /// What it holds.
    type Element;
    /// Its dimension.
    type Axes: Dimension;
}

impl<S: RawData, D: Dimension> AnyView for ArrayBase<S, D> {
    type Element = S::Elem;
    type Axes = D;
}

impl<A, D: Dimension> AnyView for ArrayRef<A, D> {
    type Element = A;
    type Axes = D;
}

/// What has the methods that reach elements. A user's trait on a view outranks them, since they are a `Deref` away.
pub trait Elements: AnyView {}

impl<A, D: Dimension> Elements for ArrayRef<A, D> {}

oxcl_macro::library! {
    impl<V: AnyView + ?Sized> View for V {
        pub fn len(&self) -> usize { view_len(self) }
        pub fn is_empty(&self) -> bool { view_len(self) == 0 }
        pub fn ndim(&self) -> usize { len(&view_shape(self)) }
        pub fn shape(&self) -> &[usize] { &view_shape(self) }
        pub fn dim(&self) -> <Self::Axes as Dimension>::Pattern { view_dim(self) }

        fn index(&self, at: _) -> &_ { view_at_checked(self, at) }
        fn index_mut(&mut self, at: _) -> &_ { view_at_checked(self, at) }
        fn equals(&self, other: &_) -> bool { view_equals(self) }
    }

    #[twins(ViewElementTwins)]
    impl<V: Elements + ?Sized> View for V {
        pub fn view(&self) -> ArrayView<'_, Self::Element, Self::Axes> { view_copy(self) }
        pub fn view_mut(&mut self) -> ArrayViewMut<'_, Self::Element, Self::Axes> { view_copy(self) }
        pub fn t(&self) -> ArrayView<'_, Self::Element, Self::Axes> { view_transposed(self) }
        pub fn get_mut<I: NdIndex<Self::Axes>>(&mut self, at: I) -> Option<&mut Self::Element> { self.get(at) }
        pub fn iter_mut(&mut self) -> IterMut<'_, Self::Element, Self::Axes> { self.iter() }

        pub fn get<I: NdIndex<Self::Axes>>(&self, at: I) -> Option<&Self::Element> {
            view_has(self, at).then(|| view_at(self, at))
        }

        pub fn iter(&self) -> Iter<'_, Self::Element, Self::Axes> {
            let view = view_borrowed(self);
            (0usize..view_len(view)).map(move |number| view_nth(view, number))
        }
    }

    #[twins(RowTwins)]
    impl<V: Elements<Axes = Ix2> + ?Sized> View for V {
        pub fn row(&self, at: usize) -> ArrayView1<'_, Self::Element> { view_along(self, 0usize, at) }
        pub fn row_mut(&mut self, at: usize) -> ArrayViewMut1<'_, Self::Element> { view_along(self, 0usize, at) }
        pub fn column(&self, at: usize) -> ArrayView1<'_, Self::Element> { view_along(self, 1usize, at) }
        pub fn column_mut(&mut self, at: usize) -> ArrayViewMut1<'_, Self::Element> { view_along(self, 1usize, at) }
    }

    #[twins(TwoAxesTwins)]
    impl<V: AnyView<Axes = Ix2> + ?Sized> View for V {
        pub fn nrows(&self) -> usize { view_dim(self).0 }
        pub fn ncols(&self) -> usize { view_dim(self).1 }
    }
}
