//! The same two kernels in each driver's language.

use super::super::assert_fails;
use super::super::kernels::{axpy, divide};
use super::devices_of;
use anykern::native::Kernel;
use anykern::prelude::*;
use anykern::{Arguments, Result};

pub(super) const PTX: &str = include_str!("kernels.ptx");

fn devices() -> Vec<Device> {
    devices_of(&["cuda", "opencl", "wgpu"])
}

fn compile_edited(device: &Device, entry: &str, edit: fn(&str) -> String) -> Result<Kernel> {
    match device.backend() {
        "cuda" => Kernel::ptx(device, &edit(PTX), entry),
        "opencl" => Kernel::opencl(device, &edit(include_str!("kernels.cl")), entry, "-D ROW=100"),
        _ => Kernel::wgsl(device, &edit(include_str!("kernels.wgsl")), entry),
    }
}

/// As an editor on Windows saves it, and as NVRTC ends it.
pub(super) fn compile(device: &Device, entry: &str) -> Kernel {
    compile_edited(device, entry, |text| format!("\u{feff}{}\0", text.replace('\n', "\r\n")))
        .unwrap()
}

/// Runs `affine`, which adds `a * x[i]` to the words `y[i]` of a range, on 320 threads.
pub(super) fn run<Kinds>(kernel: &Kernel, arguments: impl Arguments<Kinds>) -> Result<()> {
    // SAFETY: each caller passes a range that lies in both arrays.
    unsafe { kernel.grid(320).group(32).run(arguments) }
}

#[test]
fn they_run_in_order_with_ours_on_any_array() {
    for device in devices() {
        let affine = compile(&device, "affine");
        let host: Vec<u32> = (0..300).collect();
        let (x, mut y) = (device.upload(&host).unwrap(), device.full([300], 1u32).unwrap());
        axpy::run(2, &x, &mut y).unwrap();
        run(&affine, (3u32, [0u32, 300], &x, &mut y)).unwrap();
        axpy::run(5, &x, &mut y).unwrap();
        let mut expected: Vec<_> = host.iter().map(|x| 1 + 10 * x).collect();
        assert_eq!(y.to_vec().unwrap(), expected, "{device}");

        // Slices that a driver can bind as they are, and slices that it cannot.
        for (from, to) in [(256, 256), (1, 3), (0, 255), (7, 0)] {
            let (source, mut target) =
                (x.slice(from..).unwrap(), y.slice_mut(to..to + 40).unwrap());
            run(&affine, (7u32, [0u32, 40], &source, &mut target)).unwrap();
            (0..40).for_each(|i| expected[to + i] += 7 * host[from + i]);
        }
        assert_eq!(y.to_vec().unwrap(), expected, "{device}");

        // A slice that ends inside a word.
        let mut bytes = device.upload(&[1u8; 15]).unwrap();
        run(&affine, (1u32, [0u32, 2], &[2u32, 3], &mut bytes.slice_mut(4..13).unwrap())).unwrap();
        let sums = [1, 1, 1, 1, 3, 1, 1, 1, 4, 1, 1, 1, 1, 1, 1];
        assert_eq!(bytes.to_vec().unwrap(), sums, "{device}");

        let mut on_host = [10u32; 3];
        run(&affine, (2u32, [1u32, 3], &x, &mut on_host)).unwrap();
        assert_eq!(on_host, [10, 12, 14], "{device}");

        let mut unified = device.unified::<u32, 1>(3).unwrap();
        for start in [10, 20] {
            unified.write().unwrap().fill(start);
            run(&affine, (2u32, [1u32, 3], &x, &mut unified)).unwrap();
            assert_eq!(*unified.read().unwrap(), [start, start + 2, start + 4], "{device}");
        }

        // A kernel and its input may go while it is queued.
        run(&affine, (1u32, [299u32, 300], &x, &mut y)).unwrap();
        drop((affine, x));
        let _reused = device.zeros::<u32, 1>(300).unwrap();
        assert_eq!(y.to_vec().unwrap()[299], expected[299] + 299, "{device}");
    }
}

#[test]
fn the_last_axis_is_x_and_shared_memory_has_its_size() {
    for device in devices() {
        let (mirror, mut out) =
            (compile(&device, "mirror"), device.zeros::<u32, 2>([2, 8]).unwrap());
        let shared = match device.backend() {
            // More than a function has unless it asks.
            "cuda" => 60 << 10,
            "opencl" => 16,
            _ => 0,
        };
        let launch = mirror.grid(out.shape()).group([1, 4]);
        // SAFETY: it has a thread for each element, and a word of shared memory for each thread.
        unsafe { launch.clone().shared_bytes(shared).run((&mut out,)) }.unwrap();
        let expected: Vec<_> = (0..16).map(|i| i / 8 * 100 + ((i % 8) ^ 3)).collect();
        assert_eq!(out.to_vec().unwrap(), expected, "{device}");
        // SAFETY: as above.
        assert!(unsafe { launch.shared_bytes(1 << 30).run((&mut out,)) }.is_err(), "{device}");
    }
}

#[test]
fn they_never_see_what_a_failed_launch_left() {
    for device in devices() {
        let affine = compile(&device, "affine");
        let [mut x, mut y] = [(); 2].map(|()| device.upload(&[1u32, 2]).unwrap());
        divide::run(&device.upload(&[1, 0]).unwrap(), &mut x).unwrap();
        run(&affine, (1u32, [0u32, 2], &x, &mut y)).unwrap();
        assert_fails!(y.to_vec(), Fault, "`divide`", "thread 1");

        let mut on_host = [5u32; 2];
        assert_fails!(run(&affine, (1u32, [0u32, 2], &x, &mut on_host)), Fault, "`divide`");
        assert_eq!(on_host, [5, 5], "{device}");

        y.copy_from(&[1, 2]).unwrap();
        run(&affine, (1u32, [0u32, 2], &on_host, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [6, 7], "{device}");
    }
}

#[derive(Clone, Copy, Debug, DeviceType)]
enum Side {
    Left,
    Right,
}

#[kernel]
fn look_up(side: &Side, flags: &[bool; 4], table: &[u32; 2]) -> u32 {
    let by_match = match side {
        Side::Left => 0,
        Side::Right => 1,
    };
    table[by_match] + table[flags[0] as usize] + table[*side as usize]
}

#[test]
fn invalid_values_that_they_leave_are_errors() {
    for device in devices() {
        let affine = compile(&device, "affine");
        let mut sides = device.upload(&[Side::Right, Side::Left]).unwrap();
        let mut flags = device.upload(&[[false; 4]; 2]).unwrap();
        run(&affine, (0x0707_0707u32, [1u32, 2], &[1u32; 2], &mut sides)).unwrap();
        run(&affine, (0x0707_0707u32, [0u32, 2], &[1u32; 2], &mut flags)).unwrap();
        assert_fails!(sides.to_vec(), InvalidValue, "element 1");
        assert_fails!(flags.to_vec(), InvalidValue, "element 0");
        // Our kernels take them for some value, or fail a check.
        match look_up::collect(&sides, &flags, &[[1, 1]; 2]) {
            Ok(found) => assert_eq!(found, [3, 3], "{device}"),
            failed => assert_fails!(failed, Fault, "thread 1"),
        }
    }
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let check = Device::open("check").unwrap();
    assert_fails!(Kernel::ptx(&check, PTX, "affine"), Argument, "not a device of `cuda`");
    for device in devices() {
        let misspelt = compile_edited(&device, "affine", |text| {
            text.replace("a * x[i]", "missing").replace("%a, %from,", "missing, %from,")
        });
        assert_fails!(misspelt, Driver, "missing");
        assert_fails!(
            compile_edited(&device, "other", str::to_owned),
            Argument,
            "`mirror`",
            "`affine`"
        );
        assert_fails!(compile_edited(&device, "affine", |_| "\n".into()), Argument, "empty");
        assert_fails!(compile_edited(&device, "a\0", str::to_owned), Argument, "zero byte");

        let affine = compile(&device, "affine");
        let (x, mut y) = (device.upload(&[1u32; 4]).unwrap(), device.upload(&[2u32; 4]).unwrap());
        let all = [0u32, 4];
        assert_fails!(run(&affine, (1u32, &x, &mut y)), Argument, "(a, range, x, y)", "given 3");
        assert_fails!(
            run(&affine, (1u64, all, &x, &mut y)),
            Argument,
            "`a` takes 4 bytes",
            "`u64`"
        );
        assert_fails!(run(&affine, (1f32, all, &x, &mut y)), Argument, "integers", "`f32`");
        assert_fails!(run(&affine, (&x, all, &x, &mut y)), Argument, "`a`", "an array");
        assert_fails!(run(&affine, (1u32, all, 1u32, &mut y)), Argument, "`x` takes an array");
        let elsewhere = check.upload(&[1u32; 4]).unwrap();
        assert_fails!(
            run(&affine, (1u32, all, &elsewhere, &mut y)),
            Argument,
            "argument 3",
            "check"
        );
        assert_fails!(
            device.record(|| run(&affine, (1u32, all, &x, &mut y))),
            Unrecordable,
            "`affine`"
        );
        if device.backend() == "wgpu" {
            assert_fails!(run(&affine, (1u32, all, &x, &y)), Argument, "`y` takes a mutable array");
            assert_fails!(
                run(&affine, (1u32, [0u32; 2], &[0u32; 0], &mut y)),
                Argument,
                "`x` needs"
            );
        } else {
            run(&affine, (1u32, [0u32; 2], &[0u32; 0], &mut y)).unwrap();
        }

        // SAFETY: the range lies in both arrays.
        let mut launch =
            |it: anykern::native::Launch<'_>| unsafe { it.run((1u32, all, &x, &mut y)) };
        assert_fails!(launch(affine.grid(33).group(32)), Shape, "not a multiple");
        assert_fails!(launch(affine.grid(32).group(0)), Shape, "`affine`");
        assert_fails!(launch(affine.grid([1, 32]).group(32)), Shape, "as many axes");
        assert_fails!(launch(affine.grid([1; 4])), Shape, "one to three axes");
        assert_fails!(launch(affine.grid(1 << 20).group(1 << 20)), Limit, "threads in a group");
        launch(affine.grid(0).group(32)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [2; 4], "{device}");
    }
}
