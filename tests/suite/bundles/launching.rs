//! Bundles that this release builds, and what their launches refuse.

use super::kernels::{Body, advance, axpy, flip, highest};
use super::{assert_has, built_in, load, refusal};
use crate::devices;
use anykern::prelude::*;
use anykern::{Bundle, Error, Target};
use std::sync::LazyLock;

/// It divides, loops, and stays in bounds only for some arguments.
#[kernel(specialise(taps))]
fn average(t: Thread, taps: usize, x: &[f32]) -> i64 {
    let mut total = 0.0;
    for tap in 0..taps {
        total += x[t.index() + tap];
    }
    i64::from((total / taps as f32).to_bits())
}

#[test]
fn a_new_bundle_gives_the_bits_of_its_source() {
    let x: Vec<f32> = (1..400).map(|n| 1.0 / n as f32).collect();
    let source = average::source().for_collect().for_reduce::<highest>();
    let source = source.tuned_for(300, (3usize, &x));
    let target = |device: &Device| match device.backend() {
        "cuda" => Target::Ptx,
        "opencl" => Target::OpenCl,
        "wgpu" => Target::SpirV,
        _ => Target::Cpu,
    };
    let bytes = Bundle::builder(devices().iter().map(target)).kernel(source).build().unwrap();
    // `include_bytes!` promises no alignment.
    let bundled = load(&[&[0], &bytes[..]].concat()[1..]).unwrap().kernel("average").unwrap();
    for device in devices() {
        let bundled = bundled.on(&device).grid(300);
        for taps in [3, 100] {
            let on_host = |index| average(Thread::at([index], [300]), taps, &x);
            assert_eq!(bundled.collect((taps, &x)), Ok((0..300).map(on_host).collect()));
            assert_eq!(bundled.reduce(0, (taps, &x)), Ok(on_host(0)));
        }
        let error = bundled.collect::<i64, _>((101usize, &x)).unwrap_err();
        assert!(matches!(error, Error::Fault { thread: 299, .. }), "{error}");
        assert_eq!(bundled.grid(0).collect::<i64, _>((1usize, &x)), Ok(Vec::new()));
    }
}

static FOR_THE_CPU: LazyLock<Bundle> = LazyLock::new(|| {
    let builder = Bundle::builder([Target::Cpu]).strip(true).kernel(axpy::source::<f32>());
    let flip = flip::source().group([4, 8]).group([2, 16]).for_max();
    load(&builder.kernel(flip).kernel(advance::source()).build().unwrap()).unwrap()
});

fn on_check(name: &str) -> anykern::BundledKernel {
    FOR_THE_CPU.kernel(name).unwrap().on(&Device::open("check").unwrap())
}

#[test]
fn arguments_are_checked_before_anything_is_written() {
    #[derive(Clone, Copy, DeviceType)]
    struct Swapped(u16, [f32; 2], Option<i8>);

    let (axpy, x, mut y) = (on_check("axpy"), [1f32; 3], [2f32; 3]);
    let mut bodies = [Body { position: [0.0; 2], age: 0, charge: None }];
    let rest = ([0u8; 33], [0u32; 40]);
    for (outcome, message) in [
        (axpy.run((3.0, &x, &mut y)), "`argument 1` of kernel `axpy` cannot be a value of `f64`"),
        (axpy.run((3u32, &x, &mut y)), "cannot be a value of `u32`: it is `f32`"),
        (axpy.run((3f32, &[1u32; 3], &mut y)), "cannot be an array of `u32`: it is `&f32`"),
        (axpy.run((3f32, &x, &y)), "`argument 3` of kernel `axpy` cannot be an array"),
        (axpy.run((&x, &x, &mut y)), "cannot be an array"),
        (axpy.run((3f32, &x)), "takes 3 arguments, but was given 2"),
        (axpy.run(()), "but was given 0"),
        (
            on_check("advance").run((&mut bodies, Swapped(0, [0.0; 2], None), rest.0, rest.1)),
            "it is `{[f32; 2] at 0, u16 at 8, enum {() | (i8 at 4); 8 bytes} at 12; 20 bytes}`",
        ),
    ] {
        assert!(matches!(outcome, Err(Error::Argument { .. })), "{outcome:?}");
        assert_has(outcome.unwrap_err(), message);
    }
    assert!(matches!(axpy.run((3f32, &x[1..], &mut y)), Err(Error::Shape { .. })));
    assert_eq!(y, [2.0; 3]);
}

#[test]
fn what_was_not_compiled_is_refused() {
    let check = Device::open("check").unwrap();
    let (flip, mut x) = (on_check("flip"), check.zeros::<u32, 2>([8, 16]).unwrap());
    assert_eq!(flip.group([4, 8]).max((&mut x,)), Ok(1u32));
    assert_eq!(flip.group([2, 16]).max((&mut x,)), Ok(3u32));
    assert_has(flip.group([4, 8]).max::<i32, _>((&mut x,)).unwrap_err(), "does not return `i32`");
    assert_has(flip.max::<u32, _>((&mut x,)).unwrap_err(), "it uses its group");
    assert_eq!(
        refusal(flip.group([8, 4]).max::<u32, _>((&mut x,))),
        "kernel `flip` was bundled for groups of shape [4, 8], [2, 16], not [8, 4]"
    );
    assert_eq!(
        refusal(flip.group([4, 8]).sum::<u32, _>((&mut x,))),
        "kernel `flip` was bundled for `max`, not for `sum`"
    );
    assert_eq!(
        refusal(FOR_THE_CPU.kernel("Flip")),
        "the bundle has no kernel \"Flip\"; it has `axpy`, `flip`, `advance`"
    );
}

#[test]
fn a_device_runs_only_the_code_that_is_meant_for_it() {
    let builder = Bundle::builder(built_in([Target::Ptx])).kernel(axpy::source::<f32>());
    let for_cuda = cfg!(feature = "cuda").then(|| load(&builder.build().unwrap()).unwrap());
    for device in devices() {
        let (bundle, targets) = match (device.backend(), &for_cuda) {
            ("cpu" | "check", Some(bundle)) => (bundle, "ptx"),
            ("cpu" | "check", None) => continue,
            _ => (&*FOR_THE_CPU, "cpu"),
        };
        let axpy = bundle.kernel("axpy").unwrap().on(&device);
        let message = refusal(axpy.run((1f32, &[1f32], &mut [1f32])));
        assert_has(&message, &format!("kernel `axpy` has no code for {device}"));
        assert_has(&message, &format!("its bundle was built for {targets}"));
    }
}
