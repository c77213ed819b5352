//! Drivers that are missing, old or failing. The stand-ins in `drivers/` play them.

#![cfg(all(feature = "cpu", feature = "cuda", feature = "opencl", feature = "wgpu"))]

use super::assert_fails;
use super::child::is_child;
use super::kernels::{axpy, divide, exercise, load};
use super::machine::{Machine, order};
use crate::devices;
use anykern::Device;
use std::fs;

impl Machine {
    /// Checks that a backend is passed over, for a reason that has this text.
    #[track_caller]
    fn passes_over(&self, backend: &str, orders: &str, reason: &str) {
        let given = self.child(backend, orders).run();
        assert!(given.contains(reason), "{backend}, {orders}: {given}");
    }
}

/// The child of [`Machine::passes_over`].
fn is_passing_over() -> bool {
    is_child(|backend| {
        let best = Device::best().unwrap();
        assert_eq!(best.backend(), "cpu");
        exercise(&best);
        assert!(Device::all().iter().all(|device| device.backend() != backend));
        let missing = Device::missing().into_iter().find(|it| it.name.starts_with(backend));
        let reason = missing.unwrap().reason;
        assert!(Device::open(backend).unwrap_err().to_string().contains(&reason));
        println!("{reason}");
    })
}

fn is_tested(backend: &str) -> bool {
    devices().iter().any(|device| device.backend() == backend)
}

#[test]
fn a_machine_with_no_driver_uses_its_cpu() {
    if !is_passing_over() {
        let machine = Machine::bare();
        fs::write(machine.path("libcuda.so"), "not a library").unwrap();
        fs::write(machine.path("vendors/gone.icd"), "libgone.so\n").unwrap();
        machine.passes_over("cuda", "", "NVIDIA's driver");
        machine.passes_over("opencl", "", "no OpenCL driver");
        machine.passes_over("wgpu", "", "no Vulkan");
    }
}

#[test]
fn a_cuda_driver_that_cannot_serve_is_passed_over() {
    if !is_passing_over() {
        let machine = Machine::with_cuda();
        machine.passes_over("cuda", "old driver", "too old: it has CUDA 9.2");
        machine.passes_over("cuda", "old gpu", "Stand-in is too old");
        machine.passes_over("cuda", "mismatch", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH");
        machine.passes_over("cuda", "no gpu", "found no GPU");
        machine.passes_over("cuda", "busy", "CUDA_ERROR_DEVICE_UNAVAILABLE");
        machine.passes_over("cuda", "full", "out of memory");
        machine.install("cuda.rs", "libcuda.so", &["--cfg=incomplete"]);
        machine.passes_over("cuda", "", "lacks `cuLaunchKernel`");
    }
}

#[test]
fn a_vulkan_driver_that_cannot_serve_is_passed_over() {
    if !is_passing_over() && is_tested("wgpu") {
        let machine = Machine::with_vulkan();
        machine.passes_over("wgpu", "no list", "no Vulkan");
        for orders in ["busy", "failed build", "lost"] {
            machine.passes_over("wgpu", orders, "failed");
        }
    }
}

#[test]
fn a_bad_opencl_platform_does_not_hide_the_good_ones() {
    if is_child(|_| match Device::open("opencl") {
        Ok(device) => exercise(&device),
        Err(error) => println!("{error}"),
    }) || !is_tested("opencl")
    {
        return;
    }
    let machine = Machine::bare();
    machine.install("opencl_platform.rs", "libbad.so", &[]);
    fs::write(machine.path("vendors/a.icd"), "libbad.so\n").unwrap();
    assert!(machine.child("", "no list").run().contains("Stand-in: `clGetDeviceIDs` failed"));
    assert!(machine.child("", "").run().contains("Stand-in: `clGetDeviceInfo` failed"));
    let machine = machine.with_opencl();
    for orders in ["no list", ""] {
        assert_eq!(machine.child("", orders).run(), "");
    }
}

#[test]
fn a_failed_build_and_a_lost_device_are_errors() {
    if is_child(|backend| {
        let device = Device::open(backend).unwrap();
        let [x, mut y] = [1, 6].map(|n| device.full([4], n).unwrap());
        divide::run(&x, &mut y).unwrap();
        assert_eq!(y.to_vec(), Ok(vec![6; 4]));

        order("failed build");
        println!("{}", axpy::run(0, &x, &mut y).unwrap_err());
        order("");
        // wgpu gives a device up after any error that it does not expect.
        if backend != "wgpu" {
            assert_eq!(axpy::run(0, &x, &mut y).and_then(|()| y.to_vec()), Ok(vec![6; 4]));
        }
        order("lost");
        assert_fails!(divide::run(&x, &mut y).and_then(|()| y.to_vec()), Driver);
        assert_fails!(x.to_vec(), Driver);
        assert_fails!(load::on(&device).sum(&[1]), Driver);
        assert_fails!(device.sync(), Driver);
        drop((x, y));
        exercise(&Device::open("cpu").unwrap());
    }) {
        return;
    }
    let text = "`cuModuleLoadDataEx` failed with CUDA_ERROR_INVALID_PTX:\nthe stand-in's log";
    assert_eq!(Machine::with_cuda().child("cuda", "").run(), text);
    if is_tested("opencl") {
        let machine = Machine::bare().with_opencl();
        machine.install("opencl.rs", "libfailing.so", &[]);
        let text = machine.child("opencl", "").run();
        assert!(
            text.starts_with("`clBuildProgram` failed with CL_BUILD_PROGRAM_FAILURE"),
            "{text}"
        );
    }
    if is_tested("wgpu") {
        let text = Machine::with_vulkan().child("wgpu", "").run();
        assert!(text.starts_with("`create_compute_pipeline` failed"), "{text}");
    }
}

#[test]
fn a_device_that_is_lost_with_work_queued_gives_no_result() {
    if is_child(|backend| {
        let device = Device::open(backend).unwrap();
        let [x, mut y] = [1, 6].map(|n| device.full([4], n).unwrap());
        (0..3).for_each(|_| axpy::run(1, &x, &mut y).unwrap());
        order("lost");
        assert_fails!(device.sync(), Driver);
        assert_fails!(y.to_vec(), Driver);
    }) {
        return;
    }
    assert_eq!(Machine::with_cuda().child("cuda", "").run(), "");
    if is_tested("wgpu") {
        assert_eq!(Machine::with_vulkan().child("wgpu", "").run(), "");
    }
}
