use super::entry::Entry;
use super::store::{Key, Store};
use super::{DEFAULT_MEBIBYTES, configure};
use anykern_core::backend::{BindingUse, Code};
use anykern_core::ir::Type;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

fn store(limit: u64) -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::new(folder.path().join("cache"), limit);
    (folder, store)
}

fn bytes_in(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| bytes_in(&entry.unwrap().path())).sum(),
        Err(_) => fs::metadata(path).unwrap().len(),
    }
}

#[test]
fn code_survives_its_encoding() {
    let code = Code {
        bytes: vec![0, 255, 7],
        entry: "größe".into(),
        group: [32, 8, 1],
        params: vec![Type::F64, Type::I32, Type::I64, Type::F32],
        bindings: vec![
            BindingUse { binding: 9, written: true },
            BindingUse { binding: 0, written: false },
        ],
        scratch: 1 << 40,
    };
    let bytes = code.encode();
    assert_eq!(Code::decode(&bytes), Some(code));
    assert!((0..bytes.len() - 3).all(|len| Code::decode(&bytes[..len]).is_none()));
}

#[test]
fn any_damage_is_a_miss_and_is_repaired() {
    let ((_folder, store), key) = (store(1 << 20), Key::of(1));
    store.save(key, b"some code").unwrap();
    let whole = fs::read(store.path(key)).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(store.path(key), damaged).unwrap();
            assert!(store.load(key).is_err());
        }
    }
    store.save(key, b"some code").unwrap();
    assert_eq!(store.load(key).unwrap(), b"some code");
}

#[test]
fn an_entry_under_another_name_is_a_miss() {
    let ((_folder, store), [a, b]) = (store(1 << 20), [1, 2].map(Key::of));
    [a, b].into_iter().for_each(|key| store.save(key, b"code").unwrap());
    fs::rename(store.path(a), store.path(b)).unwrap();
    assert!(store.load(b).is_err());
}

#[test]
fn it_keeps_to_its_limit_and_removes_only_its_own_files() {
    let ((folder, store), first) = (store(256 << 10), Key::of(0));
    store.save(first, b"code").unwrap();
    let [draft, foreign] =
        ["kernel-0.draft", "notes"].map(|name| store.path(first).with_file_name(name));
    fs::write(&draft, [0; 9000]).unwrap();
    fs::File::open(&draft).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::write(&foreign, "").unwrap();
    for n in 1..400 {
        store.save(Key::of(n), &[7; 4000]).unwrap();
        assert_eq!(store.load(Key::of(n)).unwrap(), [7; 4000]);
    }
    assert!(store.save(first, &[0; 20_000]).is_err());
    assert!((128 << 10..=256 << 10).contains(&bytes_in(folder.path())));
    assert!(!draft.exists() && foreign.exists());
}

#[test]
fn readers_see_whole_entries_while_others_write_and_evict() {
    let (_folder, store) = store(128 << 10);
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                for n in (0..40u8).cycle().take(120) {
                    match store.load(Key::of(n)) {
                        Ok(found) => assert_eq!(found, [n; 3000]),
                        Err(error) => assert_eq!(error.kind(), std::io::ErrorKind::NotFound),
                    }
                    let _ = store.save(Key::of(n), &[n; 3000]);
                }
            });
        }
    });
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_write_and_nothing_else_is_read() {
    use std::os::unix::fs::PermissionsExt;
    let ((folder, store), key) = (store(1 << 20), Key::of(1));
    store.save(key, b"code").unwrap();
    let file = store.path(key);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions();
    assert_eq!(mode(&folder.path().join("cache")).mode() & 0o777, 0o700);
    for path in [&file, file.parent().unwrap()] {
        let private = mode(path);
        assert_eq!(private.mode() & 0o077, 0);
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(store.load(key).is_err());
        fs::set_permissions(path, private).unwrap();
        assert!(store.load(key).is_ok());
    }
}

#[test]
fn settings_are_read_as_people_type_them() {
    let read = |folder: &str, size: &str| configure(Some(folder.into()), Some(size.into()));
    assert!(["off", " OFF ", "0", "false"].iter().all(|off| read(off, "").is_none()));
    assert_eq!(read("", ""), configure(None, None));
    let here = std::env::current_dir().unwrap().join("Kernels");
    assert_eq!(read("Kernels", " 3 "), Some(Store::new(here.clone(), 3 << 20)));
    assert_eq!(read("Kernels", ""), Some(Store::new(here, DEFAULT_MEBIBYTES << 20)));
}
