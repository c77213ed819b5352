//! Drivers that are missing or fail. Each test runs in a process of its own, on a stand-in driver.

use crate::kernels::{map_words, run};
use anykern_core::backend::{Backend, DriverError};
use anykern_core::ir::{Binary, Module};
use anykern_core::testing;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const FAULTS: &str = "STAND_IN_FAULTS";

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const INITIALIZATION_FAILED: i32 = -3;
const DEVICE_LOST: i32 = -4;
const INCOMPATIBLE_DRIVER: i32 = -9;
const UNKNOWN: i32 = -13;

fn increment() -> Module {
    map_words(|_, b, word| b.binary_with(Binary::Add, word, 1))
}

/// The stand-in's manifest.
static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in/driver.rs");
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]);
    assert!(rustc.arg(folder.join("vulkan-stand-in.so")).arg(source).status().unwrap().success());
    let driver = r#"{ "library_path": "./vulkan-stand-in.so", "api_version": "1.3.0" }"#;
    let manifest = folder.join("vulkan-stand-in.json");
    fs::write(&manifest, format!(r#"{{ "file_format_version": "1.0.0", "ICD": {driver} }}"#))
        .unwrap();
    manifest
});

/// Starts the calling test again in a new process, and runs `test` there. It must print nothing.
fn on_stand_in(test: impl FnOnce()) {
    if env::var_os(FAULTS).is_some() {
        return test();
    }
    if testing::ordinals("wgpu").is_empty() {
        return;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let faults = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace("::", "-"));
    _ = fs::remove_dir_all(&faults);
    fs::create_dir_all(&faults).unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([&name, "--exact", "--nocapture"]).env(FAULTS, faults);
    // As on a server, where there is no display to connect to.
    child.env("VK_DRIVER_FILES", &*STAND_IN).env_remove("XDG_RUNTIME_DIR");
    let output = child.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    let passed = output.status.success() && out.contains("1 passed");
    assert!(passed && errors.is_empty(), "{}\n{out}{errors}", output.status);
}

/// Runs `work` while some of the driver's functions return an error.
fn failing<T>(functions: &[&str], code: i32, work: impl FnOnce() -> T) -> T {
    let folder = PathBuf::from(env::var_os(FAULTS).unwrap());
    functions.iter().for_each(|name| fs::write(folder.join(name), code.to_string()).unwrap());
    let result = work();
    functions.iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
    result
}

fn assert_works(device: &impl Backend) {
    assert_eq!(run(device, &increment(), &[1, 2, 3]), Ok(vec![2, 3, 4]));
}

#[test]
fn probing_leaves_the_process_as_it_was() {
    let state = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = |name| status.lines().find(|line| line.starts_with(name)).unwrap().to_owned();
        let mask = |name| u64::from_str_radix(line(name)[7..].trim(), 16).unwrap();
        (mask("SigCgt:"), mask("SigIgn:"), env::vars_os().collect::<Vec<_>>())
    };
    on_stand_in(|| {
        let before = state();
        assert_works(&anykern_wgpu::open(0).unwrap());
        assert_eq!(state(), before);
    });
}

#[test]
fn a_driver_that_is_too_old_offers_no_device() {
    on_stand_in(|| {
        let found = failing(&["vkCreateInstance"], INCOMPATIBLE_DRIVER, anykern_wgpu::probe);
        assert!(matches!(found, Err(DriverError::Unavailable(why)) if why.contains("Vulkan")));
    });
}

#[test]
fn a_driver_that_cannot_list_its_devices_offers_none() {
    on_stand_in(|| {
        let list = ["vkEnumeratePhysicalDevices"];
        let found = failing(&list, INITIALIZATION_FAILED, anykern_wgpu::probe);
        assert!(matches!(found, Err(DriverError::Unavailable(_))));
    });
}

#[test]
fn a_failure_to_open_is_an_error() {
    on_stand_in(|| {
        for open in [anykern_wgpu::open, anykern_wgpu::open_portable] {
            for (function, code) in [
                ("vkCreateDevice", INITIALIZATION_FAILED),
                ("vkAllocateMemory", OUT_OF_DEVICE_MEMORY),
                ("vkCreateComputePipelines", UNKNOWN),
                ("vkQueueSubmit", DEVICE_LOST),
            ] {
                assert!(failing(&[function], code, || open(0)).is_err(), "{function}");
            }
        }
        assert_works(&anykern_wgpu::open(0).unwrap());
    });
}

#[test]
fn a_failed_build_names_the_call() {
    on_stand_in(|| {
        let device = anykern_wgpu::open(0).unwrap();
        let build = || run(&device, &increment(), &[0]);
        let error = failing(&["vkCreateComputePipelines"], UNKNOWN, build).unwrap_err();
        assert!(error.to_string().contains("create_compute_pipeline"), "{error}");
    });
}

#[test]
fn a_full_device_still_moves_data_and_recovers() {
    on_stand_in(|| {
        let device = anykern_wgpu::open(0).unwrap();
        let bytes = testing::Rng::new(0).bytes(9 << 20);
        let memory = device.allocate(bytes.len() as u64).unwrap();
        failing(&["vkAllocateMemory"], OUT_OF_DEVICE_MEMORY, || {
            let mut held = Vec::new();
            for size in [1 << 24, 1 << 16, 1 << 8] {
                let error = loop {
                    match device.allocate(size) {
                        Ok(memory) => held.push(memory),
                        Err(error) => break error,
                    }
                };
                assert_eq!(error, DriverError::OutOfMemory);
            }
            let mut found = vec![0; bytes.len()];
            device.write(&memory, 0, &bytes).unwrap();
            device.read(&memory, 0, &mut found).unwrap();
            assert!(found == bytes);
            drop(held);
            assert_works(&device);
        });
    });
}

#[test]
fn every_call_on_a_lost_device_is_an_error() {
    on_stand_in(|| {
        for functions in
            [&["vkQueueSubmit"][..], &["vkWaitSemaphores", "vkGetSemaphoreCounterValue"]]
        {
            let device = anykern_wgpu::open(0).unwrap();
            let memory = device.allocate(16).unwrap();
            failing(functions, DEVICE_LOST, move || {
                let errors = [
                    run(&device, &increment(), &[0]).err(),
                    device.allocate(16).err(),
                    device.write(&memory, 0, &[0; 16]).err(),
                    device.read(&memory, 0, &mut [0; 16]).err(),
                    device.fence().and_then(|fence| device.wait(&fence)).err(),
                ];
                for error in errors {
                    assert!(
                        error.as_ref().is_some_and(|e| e.to_string().contains("lost")),
                        "{error:?}"
                    );
                }
            });
        }
        assert_works(&anykern_wgpu::open(0).unwrap());
    });
}
