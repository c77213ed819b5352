//! The wgpu backend of anykern: WGSL from our own emitter, run on Vulkan, Metal or Direct3D 12.
//!
//! Vulkan's library is loaded when it is first asked for, so a program that includes this crate
//! still starts on a machine without one.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod ahead;
mod bind_groups;
mod device;
mod discovery;
mod driver;
mod interface;
mod native;
mod program;
mod queue;
mod scratch;
mod staging;
mod timer;
mod transfer;
mod trial;
#[cfg_attr(
    not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")),
    path = "vulkan/absent.rs"
)]
mod vulkan;
pub mod wgsl;

pub use ahead::EMITTER;
pub use device::{Memory, Wgpu};
pub use discovery::{open, open_portable, open_with, probe};
pub use program::Program;
pub use queue::Fence;
pub use wgpu;
