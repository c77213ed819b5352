//! The choice of a device, and what looking for one does to the process.

use super::assert_fails;
use super::child::{Child, is_child};
use super::kernels::load;
use crate::devices;
use anykern::DeviceKind;
use anykern::prelude::*;

#[test]
fn the_setting_is_read_as_people_type_it() {
    if is_child(|_| match Device::best() {
        Ok(device) => {
            assert_eq!(load::sum(&[1, 2]), Ok(3));
            println!("{}", device.id());
        }
        Err(error) => {
            assert_eq!(load::sum(&[1, 2]), Err(error.clone()), "there is no fallback");
            println!("{error}");
        }
    }) {
        return;
    }
    let chosen = |setting: &str| Child::new("").env("ANYKERN_DEVICE", setting).run();
    for device in devices() {
        assert_eq!(chosen(&format!(" {} ", device.id().to_uppercase())), device.id());
    }
    assert_eq!(chosen("Check"), "check:0");
    assert_eq!(chosen(""), Child::new("").run());

    let text = chosen("gpu");
    assert!(text.starts_with("ANYKERN_DEVICE: cannot open \"gpu\""), "{text}");
    assert!(devices().iter().all(|device| text.contains(&device.to_string())), "{text}");
}

#[test]
fn a_wrong_name_lists_the_devices() {
    for name in
        ["", "cdua", "check:1", "check:", "check:-1", "cpu:0:0", "cuda:99999999999999999999"]
    {
        assert_fails!(Device::open(name), NoDevice, format!("{name:?}"), "check:0");
    }
}

#[test]
fn every_backend_is_found_or_explained() {
    let (all, missing) = (Device::all(), Device::missing());
    for backend in ["cuda", "opencl", "wgpu", "cpu", "check"] {
        let found = all.iter().any(|device| device.backend() == backend);
        assert!(found || missing.iter().any(|missing| missing.name.starts_with(backend)));
    }
    assert!(devices().iter().all(|device| all.contains(device)));
    assert!(all.iter().all(|device| Device::open(&device.id()).as_ref() == Ok(device)));
}

#[test]
fn the_best_device_is_of_the_best_kind_and_no_imitation() {
    if !is_child(|_| {
        let kinds = Device::all().into_iter().map(|device| device.kind());
        let best = kinds.filter(|&kind| kind != DeviceKind::Software).min();
        assert_eq!(Device::best().ok().map(|device| device.kind()), best);
    }) {
        Child::new("").run();
    }
}

#[test]
#[cfg(unix)]
fn probing_leaves_no_trace() {
    let state = || {
        // SAFETY: with no new action the call only reads, and zeros are a valid `sigaction`.
        let handler = |signal| unsafe {
            let mut action = std::mem::zeroed::<libc::sigaction>();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction
        };
        let variables = std::collections::BTreeMap::from_iter(std::env::vars_os());
        (Vec::from_iter((1..32).map(handler)), variables)
    };
    if !is_child(|_| {
        let before = state();
        let (all, _) = (Device::all(), Device::missing());
        assert_eq!(state(), before);
        all.iter().for_each(super::kernels::exercise);
        assert_eq!(state(), before, "after the first builds");
    }) {
        // Drivers do most when their own caches are cold, and some complain on a bare server.
        let cold =
            Child::new("").env("POCL_KERNEL_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "1");
        assert_eq!(cold.without("XDG_RUNTIME_DIR").run(), "");
    }
}
