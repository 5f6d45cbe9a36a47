//! One stable sort for every type and key. std's is compiled again for each, which users' builds would pay for.

use std::cmp::Ordering;

pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The swaps that sort `len` items, which `compare` knows by their places.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    if (1..len).all(|place| compare(place - 1, place).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..len {
        // The item from `start` is carried around its cycle, and each place that it leaves is final.
        let mut place = start;
        while sources[place] != start && sources[place] != place {
            let source = std::mem::replace(&mut sources[place], place);
            swaps.push((place, source));
            place = source;
        }
        sources[place] = place;
    }
    swaps
}

#[test]
fn it_agrees_with_the_stable_sort_of_std() {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in (0..40).cycle().take(400) {
        let mut found: Vec<_> = (0..len).map(|place| (rng.u8(..12), place)).collect();
        let mut expected = found.clone();
        expected.sort_by_key(|item| item.0);
        sort_by_key(&mut found, |item| item.0);
        assert_eq!(found, expected);
    }
}
