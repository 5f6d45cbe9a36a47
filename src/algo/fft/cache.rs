//! The plans and twiddles that were used last, on all devices together.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Device, Result};

const MOST_ENTRIES: usize = 64;
const MOST_BYTES: usize = 256 << 20;

static CACHE: Mutex<Cache> = Mutex::new(Cache(Vec::new()));

/// What holds tables on a device.
pub trait Tables: Any + Send + Sync {
    fn table_bytes(&self) -> usize;
}

/// A length, and whether its points are adjacent.
type Axis = (usize, bool);

/// The least recently used comes first.
struct Cache(Vec<Entry>);

struct Entry {
    key: (usize, Axis),
    tables: Arc<dyn Any + Send + Sync>,
    bytes: usize,
}

/// Two threads that miss together each make their own, so that neither waits for a third's.
pub fn get_or_make<P: Tables>(device: &Device, axis: Axis, make: impl FnOnce() -> Result<P>) -> Result<Arc<P>> {
    let (key, cache) = ((device.id(), axis), || CACHE.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(found) = cache().get(key) {
        return Ok(found);
    }
    let made = Arc::new(make()?);
    cache().insert(Entry { key, tables: made.clone(), bytes: made.table_bytes() });
    Ok(made)
}

impl Cache {
    fn get<P: Tables>(&mut self, key: (usize, Axis)) -> Option<Arc<P>> {
        let at = self.0.iter().rposition(|entry| entry.key == key && entry.tables.is::<P>())?;
        self.0[at..].rotate_left(1);
        self.0.last()?.tables.clone().downcast().ok()
    }

    fn insert(&mut self, entry: Entry) {
        if entry.bytes <= MOST_BYTES {
            self.0.push(entry);
        }
        while self.0.len() > MOST_ENTRIES || self.0.iter().map(|entry| entry.bytes).sum::<usize>() > MOST_BYTES {
            self.0.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Tables for usize {
        fn table_bytes(&self) -> usize {
            *self
        }
    }

    fn insert(cache: &mut Cache, len: usize, bytes: usize) {
        cache.insert(Entry { key: (0, (len, true)), tables: Arc::new(bytes), bytes });
    }

    fn has(cache: &mut Cache, len: usize) -> bool {
        cache.get::<usize>((0, (len, true))).is_some()
    }

    #[test]
    fn the_least_recently_used_makes_room() {
        let cache = &mut Cache(Vec::new());
        (0..MOST_ENTRIES).for_each(|len| insert(cache, len, 1));
        assert!(has(cache, 0));
        insert(cache, 100, 1);
        assert!(has(cache, 0) && !has(cache, 1) && has(cache, 100));

        insert(cache, 101, MOST_BYTES + 1);
        assert!(!has(cache, 101) && cache.0.len() == MOST_ENTRIES);
        insert(cache, 102, MOST_BYTES - 1);
        assert!(has(cache, 100) && has(cache, 102) && cache.0.len() == 2);
    }
}
