//! Running out of memory, and not using more over time.

use super::child::{Child, is_child};
use super::kernels::{axpy, divide, exercise, index, load};
use super::{assert_fails, is_gpu};
use crate::devices;
use anykern::Error;
use anykern::prelude::*;

#[test]
fn a_size_that_overflows_or_that_no_machine_has_is_an_error() {
    for device in devices() {
        assert_fails!(device.zeros::<u8, 2>([1 << 32, 1 << 32]), Shape, "overflows");
        assert_fails!(device.zeros::<f64, 1>(1 << 61), Shape, "overflows");
        assert_fails!(device.zeros::<u8, 3>([0, usize::MAX, 2]), Shape, "overflows");
        for len in [1 << 50, usize::MAX] {
            let error = device.full([len], 1u8).unwrap_err();
            assert!(matches!(error, Error::OutOfMemory { .. } | Error::Limit { .. }), "{error}");
            assert_fails!(index::on(&device).grid(len).collect(), OutOfMemory);
        }
        exercise(&device);
    }
}

/// Allocates until that fails, and gives the number of buffers.
fn fill(device: &Device, bytes: usize) -> usize {
    let mut held = Vec::new();
    let error = loop {
        match device.zeros::<u8, 1>(bytes) {
            Ok(buffer) => held.push(buffer),
            Err(error) => break error,
        }
    };
    assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
    assert_eq!(held[0].slice(bytes - 1..).unwrap().to_vec(), Ok(vec![0]));
    held.len()
}

/// Lets the process map so much more than it has now.
fn cap_memory(bytes: u64) {
    let status = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = status.split(' ').next().unwrap().parse().unwrap();
    // SAFETY: neither call has a precondition, and the pointer is valid.
    unsafe {
        let limit = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + bytes;
        let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &limit), 0);
    }
}

#[test]
fn after_running_out_the_device_works() {
    if is_child(|id| {
        let device = Device::open(id).unwrap();
        exercise(&device);
        let size = if is_gpu(&device) { 1 << 30 } else { 150 << 20 };
        if !is_gpu(&device) {
            cap_memory(550 << 20);
            assert_fails!(index::on(&device).grid(1 << 27).collect(), OutOfMemory);
        }
        let first = fill(&device, size);
        exercise(&device);
        assert!(fill(&device, size / 4 * 3) >= first, "what was freed is given back");
        exercise(&device);
    }) {
        return;
    }
    // A full GPU would fail the tests that run beside this one.
    for device in devices().iter().filter(|device| !is_gpu(device) || runs_alone()) {
        Child::new(&device.id()).run();
    }
}

fn runs_alone() -> bool {
    std::env::args().any(|argument| argument == "--test-threads=1" || argument == "--exact")
}

/// The bytes that Rust and the drivers hold through `malloc`.
#[cfg(target_env = "gnu")]
fn heap() -> usize {
    // SAFETY: the call has no preconditions.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

/// The mebibytes that all processes hold on NVIDIA's GPUs, if this is one of those.
#[cfg(target_env = "gnu")]
fn gpu_memory(device: &Device) -> Option<usize> {
    (is_gpu(device) && device.name().contains("NVIDIA")).then(|| {
        let query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"];
        let output = std::process::Command::new("nvidia-smi").args(query).output().unwrap();
        let each = String::from_utf8(output.stdout).unwrap();
        each.lines().map(|line| line.parse::<usize>().unwrap()).sum()
    })
}

/// Each round has four launches, and one round in eight has a fault that is read, or never is.
/// It gives the size of the heap after them.
#[cfg(target_env = "gnu")]
fn churn(device: &Device, rounds: usize) -> usize {
    for round in 0..rounds {
        let len = 1 + round * 7 % 64;
        let x = device.full([len], u32::from(round % 8 != 0)).unwrap();
        let mut y = device.zeros::<u32, 1>(len).unwrap();
        (0..3).for_each(|_| axpy::run(1, &x, &mut y).unwrap());
        divide::run(&x, &mut y).unwrap();
        match round % 16 {
            0 => assert_fails!(y.to_vec(), Fault),
            1 => assert_eq!(load::sum(&y), Ok(3 * len as u32)),
            _ => {}
        }
    }
    let before_sync = device.full([1], 0u8).unwrap().to_vec().map(|_| heap());
    assert_fails!(device.sync(), Fault);
    before_sync.unwrap()
}

#[cfg(target_env = "gnu")]
fn on_each_device_alone(test: impl FnOnce(&Device)) {
    if !is_child(|id| test(&Device::open(id).unwrap())) {
        for device in devices() {
            println!("{device}: {}", Child::new(&device.id()).run());
        }
    }
}

/// A driver's pools grow for a while and stop. A leak grows in every stretch.
#[test]
#[cfg(target_env = "gnu")]
fn many_launches_show_no_growth() {
    on_each_device_alone(|device| {
        let mut sizes = vec![churn(device, 640)];
        let settled = (0..5).any(|stretch| {
            sizes.push(churn(device, 3200));
            sizes[stretch + 1] < sizes[stretch] + (128 << 10)
        });
        assert!(settled, "{sizes:?}");
    });
}

/// A pool also takes a step whenever the queue is deeper than ever before, so the median counts.
#[test]
#[cfg(target_env = "gnu")]
#[ignore = "takes minutes on software drivers, and needs the GPU to itself"]
fn a_million_launches_show_no_growth() {
    const STRETCH: usize = 100_000;
    on_each_device_alone(|device| {
        let (mut sizes, on_gpu) = (vec![churn(device, STRETCH / 4)], gpu_memory(device));
        sizes.extend((0..10).map(|_| churn(device, STRETCH / 4)));
        println!("{sizes:?} bytes on the host, and {on_gpu:?} MiB on the GPU");
        assert_eq!(gpu_memory(device), on_gpu);
        let mut steps: Vec<_> = sizes.windows(2).map(|it| it[1].saturating_sub(it[0])).collect();
        steps.sort_unstable();
        assert!(steps[steps.len() / 2] < STRETCH / 10, "over a byte for ten launches");
    });
}
