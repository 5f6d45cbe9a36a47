use std::sync::{Mutex, OnceLock, PoisonError};

/// A short list of values that are made once and kept. Finding one takes no lock and writes nothing, so threads that
/// launch the same kernel do not contend.
pub(crate) struct Memo<K, V> {
    first: OnceLock<Box<Entry<K, V>>>,
}

struct Entry<K, V> {
    key: K,
    value: OnceLock<V>,
    making: Mutex<()>,
    rest: Memo<K, V>,
}

impl<K: PartialEq + Clone, V> Memo<K, V> {
    pub const fn new() -> Self {
        Self { first: OnceLock::new() }
    }

    /// Its keys, the oldest first.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        std::iter::successors(self.first.get(), |entry| entry.rest.first.get()).map(|entry| &entry.key)
    }

    /// The value for `key`. One thread makes it while those that want the same key wait.
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> V) -> &V {
        self.entry(key).value.get_or_init(make)
    }

    /// The same where making it may fail for a passing reason, which is not kept.
    pub fn get_or_try_make<E>(&self, key: &K, make: impl FnOnce() -> Result<V, E>) -> Result<&V, E> {
        let Entry { value, making, .. } = self.entry(key);
        if let Some(value) = value.get() {
            return Ok(value);
        }
        let _alone = making.lock().unwrap_or_else(PoisonError::into_inner);
        value.get().map_or_else(|| make().map(|made| value.get_or_init(|| made)), Ok)
    }

    fn entry(&self, key: &K) -> &Entry<K, V> {
        let mut list = self;
        loop {
            let new = || Entry { key: key.clone(), value: OnceLock::new(), making: Mutex::new(()), rest: Self::new() };
            let entry = list.first.get_or_init(|| Box::new(new()));
            if entry.key == *key {
                return entry;
            }
            list = &entry.rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::Memo;

    #[test]
    fn racing_threads_make_each_value_once() {
        let (memo, made) = (Memo::new(), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for thread in 0..8 {
                let (memo, made) = (&memo, &made);
                scope.spawn(move || {
                    for key in (0..50).map(|turn| (turn + 7 * thread) % 50) {
                        let square = || {
                            made.fetch_add(1, Relaxed);
                            key * key
                        };
                        assert_eq!(*memo.get_or_make(&key, square), key * key);
                    }
                });
            }
        });
        assert_eq!(made.into_inner(), 50);
    }
}
