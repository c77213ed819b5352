//! The cache on disk, as processes share it and disks fail it.

use super::child::{self, Child, is_child};
use super::kernels::exercise;
use crate::devices;
use anykern::Device;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

fn is_user() -> bool {
    is_child(|id| exercise(&Device::open(id).unwrap()))
}

fn user(id: &str, cache: &Path) -> Child {
    Child::new(id).env("ANYKERN_CACHE", cache).without("ANYKERN_CACHE_MIB")
}

/// Each file, with a number that changes when it is written again.
fn entries(cache: &Path) -> BTreeMap<PathBuf, u64> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let files = list(cache).flat_map(|shelf| list(&shelf.path()));
    files.map(|file| (file.path(), file.metadata().unwrap().ino())).collect()
}

#[test]
fn each_device_compiles_once_and_again_after_damage() {
    if is_user() {
        return;
    }
    let cache = TempDir::new().unwrap();
    let mut known = 0;
    for device in devices() {
        let run = || (user(&device.id(), cache.path()).run(), entries(cache.path())).1;
        let first = run();
        assert!(first.len() > known, "{device} has code of its own");
        assert_eq!(run(), first, "{device} found all of it");
        known = first.len();

        let damaged = first.into_keys().map(|path| {
            let mut bytes = fs::read(&path).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            bytes.truncate(bytes.len() >> (bytes.len() % 2));
            fs::write(&path, &bytes).unwrap();
            (path, bytes)
        });
        let damaged: Vec<_> = damaged.collect();
        assert_eq!(run().len(), known);
        assert!(damaged.iter().any(|(path, bytes)| fs::read(path).unwrap() != *bytes), "repaired");
    }
}

#[test]
fn sixteen_processes_share_it_while_some_are_killed() {
    if is_user() {
        return;
    }
    let cache = TempDir::new().unwrap();
    let start = || user("check", cache.path()).start();
    let (victims, others): (Vec<_>, Vec<_>) = (0..16).map(|_| (start(), start())).unzip();
    for mut victim in victims {
        std::thread::sleep(std::time::Duration::from_millis(10));
        victim.kill().unwrap();
        victim.wait().unwrap();
    }
    assert!(others.into_iter().all(|other| child::finish(other).is_empty()));
    let before = entries(cache.path());
    user("check", cache.path()).run();
    assert!(!before.is_empty() && entries(cache.path()) == before);
}

#[test]
fn a_disk_that_takes_nothing_costs_only_time() {
    if is_child(|limit| {
        let limit = limit.parse().unwrap();
        let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
        // SAFETY: the pointer is valid for the call.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
        exercise(&Device::open("check").unwrap());
    }) {
        return;
    }
    let cache = TempDir::new().unwrap();
    assert_eq!(user("100", cache.path()).run(), "");
    assert!(entries(cache.path()).is_empty());

    // Not even root can make a folder inside a file.
    let file = cache.path().join("file");
    fs::write(&file, "").unwrap();
    assert_eq!(user("1000000", &file).run(), "");
}

#[test]
fn it_is_in_the_users_cache_folder_unless_it_is_off() {
    if is_user() {
        return;
    }
    let home = TempDir::new().unwrap();
    let run = |setting: &str| {
        user("check", setting.as_ref()).env("XDG_CACHE_HOME", home.path()).run();
        entries(&home.path().join("anykern")).len()
    };
    assert_eq!(run("off"), 0);
    assert_ne!(run(""), 0);
}
