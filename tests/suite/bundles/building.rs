//! What goes into a bundle, and into a kernel's text.

use super::kernels::{axpy, flip, smooth};
use super::{assert_has, built_in, load, refusal};
use crate::runtime::child::{Child, is_child};
use anykern::prelude::*;
use anykern::{Bundle, Error, Target};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const SECRET_TABLE: [u32; 3] = [1, 2, 4];

#[derive(Clone, Copy, Debug, DeviceType)]
enum SecretKind {
    SecretFirst,
    SecretOther { secret_field: u32 },
}

#[device]
fn secret_helper(secret_parameter: u32) -> u32 {
    assert!(secret_parameter != 7, "secret message {secret_parameter}");
    SECRET_TABLE[secret_parameter as usize]
}

#[kernel]
fn secret_kernel(secret_input: &SecretKind, secret_output: &mut u32) {
    let secret_local = match *secret_input {
        SecretKind::SecretOther { secret_field } => secret_helper(secret_field),
        SecretKind::SecretFirst => panic!("index out of bounds: secret"),
    };
    *secret_output = secret_local;
}

#[device]
fn secret_merge(secret_left: u32, secret_right: u32) -> u32 {
    assert!(secret_left != secret_right);
    secret_left | secret_right
}

#[kernel]
fn secret_value(secret_input: &u32) -> u32 {
    *secret_input
}

fn secrets(strips: bool) -> Vec<u8> {
    use Target::{Cpu, Cubin, OpenCl, Ptx, SpirV, Wgsl};
    let builder = Bundle::builder(built_in([Ptx, Cubin(75), OpenCl, SpirV, Wgsl, Cpu]));
    builder.kernel(secret_kernel::source().named("public")).strip(strips).build().unwrap()
}

fn holds(bytes: &[u8], word: &str) -> bool {
    String::from_utf8_lossy(bytes).to_lowercase().contains(word)
}

#[test]
fn a_stripped_bundle_holds_no_name_but_its_kernels_and_is_always_the_same() {
    let digest = |bytes: &[u8]| BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes);
    if is_child(|_| println!("{}", digest(&secrets(true)))) {
        return;
    }
    let merging = secret_value::source().named("public").for_reduce::<secret_merge>();
    let merging = Bundle::builder(built_in([Target::Ptx, Target::Cpu])).kernel(merging);
    let (plain, stripped) = (merging.build().unwrap(), secrets(true));
    for word in ["secret", ".rs", "building", "suite"] {
        assert!(holds(&plain, word) && !holds(&stripped, word), "{word}");
    }
    assert!(holds(&stripped, "public") && !holds(&merging.strip(true).build().unwrap(), "secret"));
    assert_eq!(Child::new("").run(), digest(&stripped).to_string());
}

#[test]
fn text_needs_no_device() {
    for (target, part) in [
        (Target::Ptx, ".entry k_axpy"),
        (Target::Cubin(60), ".target sm_50"),
        (Target::OpenCl, "void k_axpy"),
        (Target::Wgsl, "@compute"),
        (Target::SpirV, "@compute"),
    ] {
        match axpy::source::<f64>().text(target) {
            Ok(text) => [part, "kernels.rs"].iter().for_each(|part| assert_has(&text, part)),
            refused => {
                assert!(built_in([target]).count() == 0 && refusal(refused).contains("feature"))
            }
        }
        assert_eq!(format!(" {target} ").to_uppercase().parse(), Ok(target));
    }
    if cfg!(feature = "cpu") {
        let product = if cfg!(target_arch = "x86_64") { "vmulpd" } else { "fmul" };
        assert_has(axpy::source::<f64>().text(Target::Cpu).unwrap(), product);
    }
    assert_has(refusal("metal".parse::<Target>()), "\"metal\" is not a target; expected ptx");
}

#[test]
#[cfg(feature = "cuda")]
fn a_tuned_launch_loses_the_checks_that_it_cannot_fail() {
    let (field, mut smoothed) = ([0f32; 1600], [0f32; 1600]);
    let field = View::new(&field, [40, 40]).unwrap();
    let mut smoothed = ViewMut::new(&mut smoothed, [40, 40]).unwrap();
    let mut can_fault = |grid: [usize; 2]| {
        let source = smooth::source().tuned_for(grid, (&field, &mut smoothed));
        source.text(Target::Ptx).unwrap().contains("faults")
    };
    assert!(!can_fault([40, 40]) && can_fault([41, 40]));
}

#[kernel]
fn talk(x: &u32) {
    println!("{x}");
}

#[test]
fn what_cannot_be_bundled_is_refused() {
    let (cpu, single) = (|| Bundle::builder([Target::Cpu]), axpy::source::<f32>);
    for (builder, message) in [
        (cpu(), "at least one target and one kernel"),
        (Bundle::builder([]).kernel(single()), "at least one target and one kernel"),
        (cpu().kernel(single()).kernel(axpy::source::<f64>()), "two kernels are called `axpy`"),
        (cpu().kernel(single().named("")), "cannot be a kernel's name"),
        (cpu().kernel(single().named("a\nb")), "cannot be a kernel's name"),
        (cpu().kernel(flip::source()), "name them with `source().group(n)`"),
        (cpu().kernel(talk::source()).strip(true), "`talk` prints"),
    ] {
        assert_has(refusal(builder.build()), message);
    }
    let error = |source| cpu().kernel(source).build().unwrap_err();
    assert!(matches!(error(flip::source().group(32)), Error::Shape { .. }));
    assert!(matches!(error(flip::source().group([0, 4])), Error::Shape { .. }));
    assert!(matches!(error(flip::source().group([64, 64])), Error::Limit { needed: 4096, .. }));
    let error = cpu().kernel(smooth::source().tuned_for(4, (1,))).build().unwrap_err();
    assert_has(error, "kernel `smooth` takes (View<f32, 2>, ViewMut<f32, 2>)");
}

#[test]
fn a_name_is_only_text() {
    let name = "*/ \"θ\" */ fn main() { //";
    let builder = Bundle::builder(built_in([Target::Cubin(75), Target::SpirV, Target::Cpu]));
    let bytes = builder.kernel(axpy::source::<f32>().named(name)).strip(true).build().unwrap();
    assert!(load(&bytes).unwrap().names().eq([name]));
}

#[test]
#[cfg(feature = "cuda")]
fn a_cubin_needs_an_assembler_that_knows_its_gpu() {
    let build = |sm| Bundle::builder([Target::Cubin(sm)]).kernel(axpy::source::<f32>()).build();
    if is_child(|_| println!("{}", refusal(build(90)))) {
        return;
    }
    assert_has(build(77).unwrap_err(), "sm_77");
    let empty = tempfile::tempdir().unwrap();
    assert_has(Child::new("").env("PATH", empty.path()).run(), "a cubin needs `ptxas` on the PATH");
}
