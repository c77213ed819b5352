//! Every workload gives the right results, at a small size, on each device under test.

use std::process::{Command, Output};

fn benchmarks(device: &str, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_anykern-benchmarks"));
    command.env("ANYKERN_DEVICE", device).arg("--small").args(arguments).output().unwrap()
}

#[test]
fn every_workload_checks_out() {
    let built_in = [
        ("cpu", cfg!(feature = "cpu")),
        ("opencl", cfg!(feature = "opencl")),
        ("wgpu", cfg!(feature = "wgpu")),
    ];
    let built_in: Vec<_> = built_in.iter().filter(|it| it.1).map(|it| it.0).collect();
    // The interpreter would take minutes over the smallest class of EP.
    for device in anykern_core::testing::devices(&built_in).iter().filter(|&it| it != "check") {
        // CUDA C++ and ISPC need a compiler that may not be installed.
        let has_baseline = device.starts_with("opencl") || device.starts_with("wgpu");
        let against: &[_] = if has_baseline { &[] } else { &["--against", "rayon"] };
        // The other sections have no baseline on software drivers, which take long to compile them.
        let sections: &[_] = if has_baseline { &["kernels", "further"] } else { &[] };
        for which in [sections, &["--fast-math", "nbody", "black-scholes", "matmul naive"]] {
            let output = benchmarks(device, &[against, which].concat());
            let error = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{device}: {error}");
        }
    }
}

#[test]
fn a_misspelt_workload_lists_the_others() {
    let output = benchmarks("check", &["traid"]);
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && error.contains("triad f32"), "{error}");
}
