use super::*;
use crate::Device;

fn names(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn age(path: &Path, seconds: u64) {
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

#[test]
fn an_entry_is_found_only_under_its_whole_key() {
    let (folder, device) = (tempfile::tempdir().unwrap(), Device::host().info().clone());
    let cache = Cache { folder: &folder.path().join("new"), most_bytes: MOST_BYTES };
    cache.store(Shelf::Binaries, &device, &["source", "options"], || Some(vec![1, 2]));
    assert_eq!(cache.load(Shelf::Binaries, &device, &["source", "options"]), Some(vec![1, 2]));
    assert_eq!(cache.load(Shelf::Notes, &device, &["source", "options"]), None);
    assert_eq!(cache.load(Shelf::Binaries, &device, &["sourceo", "ptions"]), None);
    let updated = DeviceInfo { driver_version: "2".to_owned(), ..device.clone() };
    assert_eq!(cache.load(Shelf::Binaries, &updated, &["source", "options"]), None);

    // As if two keys had one name.
    fs::rename(&names(cache.folder)[0], cache.path(Shelf::Binaries, &key(&device, &["other"]))).unwrap();
    assert_eq!(cache.load(Shelf::Binaries, &device, &["other"]), None);
}

#[test]
fn the_entries_used_longest_ago_go_and_other_files_stay() {
    let (folder, device) = (tempfile::tempdir().unwrap(), Device::host().info().clone());
    let cache = Cache { folder: folder.path(), most_bytes: 3500 };
    let [foreign, abandoned] = ["letter.txt", "1.oxcl-part"].map(|name| folder.path().join(name));
    for path in [&foreign, &abandoned] {
        fs::write(path, [0; 5000]).unwrap();
        age(path, 3600);
    }
    let store = |name| cache.store(Shelf::Binaries, &device, &[name], || Some(vec![0; 1000]));
    let has = |name| cache.load(Shelf::Binaries, &device, &[name]).is_some();
    for (name, seconds) in [("a", 30), ("b", 20), ("c", 10)] {
        store(name);
        age(&cache.path(Shelf::Binaries, &key(&device, &[name])), seconds);
    }
    assert!(has("a"));
    store("d");
    assert_eq!(["a", "b", "c", "d"].map(has), [true, false, true, true]);
    assert!(foreign.exists() && !abandoned.exists());
}

#[test]
fn an_entry_larger_than_the_cache_pushes_nothing_out() {
    let (folder, device) = (tempfile::tempdir().unwrap(), Device::host().info().clone());
    let cache = Cache { folder: folder.path(), most_bytes: 1000 };
    cache.store(Shelf::Notes, &device, &["small"], || Some(vec![1]));
    cache.store(Shelf::Notes, &device, &["large"], || Some(vec![0; 1000]));
    assert_eq!(cache.load(Shelf::Notes, &device, &["small"]), Some(vec![1]));
    assert_eq!(names(folder.path()).len(), 1);
}

#[test]
fn damaged_files_are_never_opened() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..20_000 {
        let [key, payload] = [(); 2].map(|()| (0..random.usize(..20)).map(|_| random.u8(..)).collect::<Vec<_>>());
        let whole = envelope::seal(&key, &payload);
        assert_eq!(envelope::open(&whole), Ok((&key[..], &payload[..])));

        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = random.usize(start..=bytes.len().min(start + 9));
            let len = if random.bool() { end - start } else { random.usize(..9) };
            let any = random.u8(..);
            bytes.splice(start..end, vec![random.choice([0, 255, any]).unwrap(); len]);
        }
        assert_eq!(envelope::open(&bytes).is_ok(), bytes == whole);
    }
}
