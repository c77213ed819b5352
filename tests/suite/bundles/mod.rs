//! Bundles: building, stripping, reading and launching them.

mod building;
mod damage;
mod kernels;
mod launching;
mod operations;
mod stored;

use anykern::{Bundle, Error, Result, Target};

/// Those of some targets whose features are on.
fn built_in<const N: usize>(targets: [Target; N]) -> impl Iterator<Item = Target> {
    targets.into_iter().filter(|target| match target {
        Target::Ptx | Target::Cubin(_) => cfg!(feature = "cuda"),
        Target::OpenCl => cfg!(feature = "opencl"),
        Target::SpirV | Target::Wgsl => cfg!(feature = "wgpu"),
        _ => true,
    })
}

fn load(bytes: &[u8]) -> Result<Bundle> {
    // SAFETY: the tests run only what a builder has made.
    unsafe { Bundle::from_bytes(bytes) }
}

/// The message of an error about a bundle.
#[track_caller]
fn refusal<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    match outcome {
        Err(Error::Bundle { message, .. }) => message,
        other => panic!("expected a refusal, and got {other:?}"),
    }
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
