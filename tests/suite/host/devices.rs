//! Where such a kernel runs, and what refuses it.

use super::{assert_says, hosts};
use crate::runtime::child::{Child, is_child};
use anykern::prelude::*;
use anykern::{Bundle, Target};

#[host]
fn width(x: u32) -> u32 {
    x.to_string().len() as u32
}

#[kernel]
fn widths(x: &u32) -> u32 {
    width(*x)
}

#[device]
fn wider(a: u32, b: u32) -> u32 {
    if (width(a), a) > (width(b), b) { a } else { b }
}

#[kernel]
fn load(x: &u32) -> u32 {
    *x
}

#[test]
fn other_devices_refuse_by_name() {
    for device in crate::devices().iter().filter(|device| !hosts().contains(device)) {
        let (x, parts) = (device.upload(&[1]).unwrap(), ["`width`", "devices.rs:", &device.id()]);
        assert_says(widths::on(device).collect(&[1]), &parts);
        assert_says(widths::on(device).collect(&[0; 0]), &parts);
        assert_says(widths::sum(&x), &parts);
        assert_says(load::on(device).reduce::<wider>(0, &x), &parts);
    }
}

#[test]
fn a_reduction_may_call_the_host() {
    let x: Vec<u32> = (0..300).map(|i| i * 7 % 300).collect();
    for device in hosts() {
        assert_eq!(load::on(&device).reduce::<wider>(0, &x), Ok(299), "on {device}");
    }
}

#[test]
fn nothing_is_compiled_ahead_of_time() {
    let build = |builder: anykern::BundleBuilder| builder.build();
    let builder = || Bundle::builder([Target::Cpu]);
    assert_says(build(builder().kernel(widths::source())), &["`widths`", "`width`"]);
    assert_says(build(builder().kernel(load::source().for_reduce::<wider>())), &["`width`"]);
}

#[test]
fn a_launch_on_host_arrays_finds_the_cpu() {
    if is_child(|_| match widths::sum(&[1, 22, 333]) {
        Ok(total) => println!("{total}"),
        Err(error) => println!("{error}"),
    }) {
        return;
    }
    let printed = |setting: &str| Child::new("").env("ANYKERN_DEVICE", setting).run();
    assert_eq!(printed("check"), "6");
    assert!(printed("gpu").contains("cannot open"));
    let others = crate::devices().into_iter().filter(|device| device.backend() != "check");
    for setting in others.map(|device| device.id()).chain([String::new()]) {
        match printed(&setting) {
            text if cfg!(feature = "cpu") => assert_eq!(text, "6"),
            text => assert!(text.contains("`width`") && text.contains("feature `cpu`"), "{text}"),
        }
    }
}

/// Functions are numbered as a process meets them, and lie elsewhere in each.
#[test]
fn cached_code_calls_the_right_function_under_the_profiler_too() {
    #[host]
    fn launches(x: u32) -> u32 {
        load::sum(&[x, x]).unwrap()
    }

    #[host]
    fn square(x: u32) -> u32 {
        x * x
    }

    #[kernel]
    fn long<const SQUARES: bool>(x: &u32) -> [u32; 20] {
        std::array::from_fn(|i| if SQUARES { square(x + i as u32) } else { launches(x + i as u32) })
    }

    if is_child(|order| {
        for letter in order.chars() {
            match letter {
                's' => assert_eq!(long::collect::<true>(&[1]).unwrap()[0][19], 400),
                _ => assert_eq!(long::collect::<false>(&[1]).unwrap()[0][19], 40),
            }
        }
    }) {
        return;
    }
    let (cache, device) = (tempfile::TempDir::new().unwrap(), &hosts()[0]);
    for (order, profile) in [("sl", ""), ("ls", "summary")] {
        let child = Child::new(order).env("ANYKERN_CACHE", cache.path());
        child.env("ANYKERN_DEVICE", device.id()).env("ANYKERN_PROFILE", profile).run();
    }
}
