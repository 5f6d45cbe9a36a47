//! The methods of std's atomics and of the atomic floats.

use std::sync::atomic::Ordering;

use oxcl_types::layout::{Form, Layout, Primitive};

use super::kinds::{Atomic, AtomicInteger};

impl oxcl_types::Shareable for crate::AtomicF32 {
    const IS_ATOMIC: bool = true;

    fn shared_layout() -> Option<Layout> {
        Some(Layout::of::<Self>(Form::Primitive(Primitive::F32)))
    }
}

impl oxcl_types::Shareable for crate::AtomicF64 {
    const IS_ATOMIC: bool = true;

    fn shared_layout() -> Option<Layout> {
        Some(Layout::of::<Self>(Form::Primitive(Primitive::F64)))
    }
}

oxcl_macro::library! {
    impl<A: Atomic> Atomic for A {
        pub fn load(&self, order: Ordering) -> Self::Value;
        pub fn store(&self, value: Self::Value, order: Ordering) { atomic_store(self, value, order); }
        pub fn swap(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_add(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_sub(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_min(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_max(&self, value: Self::Value, order: Ordering) -> Self::Value;
    }

    impl<A: AtomicInteger> AtomicInteger for A {
        pub fn fetch_and(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_or(&self, value: Self::Value, order: Ordering) -> Self::Value;
        pub fn fetch_xor(&self, value: Self::Value, order: Ordering) -> Self::Value;

        pub fn compare_exchange(
            &self, current: Self::Value, new: Self::Value, success: Ordering, failure: Ordering,
        ) -> Result<Self::Value, Self::Value> {
            exchange(self, current, new, success, failure)
        }

        pub fn compare_exchange_weak(
            &self, current: Self::Value, new: Self::Value, success: Ordering, failure: Ordering,
        ) -> Result<Self::Value, Self::Value> {
            exchange(self, current, new, success, failure)
        }

        pub fn fetch_update<F: FnMut(Self::Value) -> Option<Self::Value>>(
            &self, set: Ordering, fetch: Ordering, f: F,
        ) -> Result<Self::Value, Self::Value> {
            retry(self, set, fetch, f)
        }

        pub fn try_update(
            &self, set: Ordering, fetch: Ordering, f: impl FnMut(Self::Value) -> Option<Self::Value>,
        ) -> Result<Self::Value, Self::Value> {
            retry(self, set, fetch, f)
        }

        pub fn update(&self, set: Ordering, fetch: Ordering, f: impl FnMut(Self::Value) -> Self::Value) -> Self::Value {
            retry(self, set, fetch, |old| Some(f(old))).unwrap_or_else(|old| old)
        }
    }

    impl free {
        // The IR has one ordering for both outcomes, so it gets one that is at least as strong as each.
        fn exchange(atomic: _, current: _, new: _, success: _, failure: _) -> Result<_, _> {
            assert!(!matches!(failure, Release), "there is no such thing as a release failure ordering");
            assert!(!matches!(failure, AcqRel), "there is no such thing as an acquire-release failure ordering");
            let old = atomic_compare_exchange(atomic, current, new, if let Relaxed = failure { success } else { SeqCst });
            if old == current { Ok(old) } else { Err(old) }
        }

        fn retry(atomic: _, set: _, fetch: _, change: _) -> Result<_, _> {
            let mut seen = load(atomic, fetch);
            while let Some(new) = change(seen) {
                match exchange(atomic, seen, new, set, fetch) {
                    Ok(old) => return Ok(old),
                    Err(old) => seen = old,
                }
            }
            Err(seen)
        }
    }
}
