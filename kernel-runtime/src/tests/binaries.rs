//! What a driver has made of a kernel is kept for the next process.

use super::stand_in::{self, Panel, info};
use crate::DeviceKind;
use crate::cache::{Store, build_in};
use anykern_core::backend::{Backend, Code, DeviceInfo};
use anykern_core::ir::{Builder, Module};
use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::TempDir;

const BUILT: [u64; 2] = [1, 0];
const LOADED: [u64; 2] = [0, 1];

fn code_of(backend: &impl Backend, name: &str) -> Code {
    let mut module = Module::new(name);
    module.add_function(Builder::new(name).finish_returning(Vec::new()));
    backend.emit(&module).unwrap()
}

/// The builds and the loads that a new process takes to get a kernel.
fn start(folder: &TempDir, info: DeviceInfo, kernel: &str, set_up: fn(&Panel)) -> [u64; 2] {
    let (backend, panel) = stand_in::backend(info);
    set_up(panel);
    let store = Store::new(folder.path().join("cache"), 1 << 20);
    build_in(Some(&store), &backend, &code_of(&backend, kernel)).unwrap();
    [&panel.builds, &panel.loads].map(|count| count.load(Relaxed))
}

fn gpu() -> DeviceInfo {
    info("a", DeviceKind::DiscreteGpu)
}

#[test]
fn a_binary_serves_only_its_own_code_gpu_and_driver() {
    let folder = TempDir::new().unwrap();
    let cases = [
        (gpu(), "first"),
        (gpu(), "second"),
        (info("b", DeviceKind::IntegratedGpu), "first"),
        (DeviceInfo { driver: "newer".into(), ..gpu() }, "first"),
    ];
    for expected in [BUILT, LOADED] {
        for (info, kernel) in cases.clone() {
            assert_eq!(start(&folder, info, kernel, |_| ()), expected);
        }
        assert_eq!(start(&folder, info("c", DeviceKind::Software), "first", |_| ()), BUILT);
    }
}

#[test]
fn a_binary_that_is_refused_or_damaged_is_made_afresh() {
    let folder = TempDir::new().unwrap();
    let again = |set_up| start(&folder, gpu(), "first", set_up);
    assert_eq!(again(|_| ()), BUILT);
    assert_eq!(again(|panel| panel.loads_fail.store(true, Relaxed)), [1, 1]);
    assert_eq!(again(|_| ()), LOADED);

    let mut paths = vec![folder.path().to_owned()];
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => fs::write(&path, &fs::read(&path).unwrap()[1..]).unwrap(),
        }
    }
    assert_eq!([again(|_| ()), again(|_| ())], [BUILT, LOADED]);
}
