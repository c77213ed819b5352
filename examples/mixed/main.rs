//! A parallel loop, a `#[kernel]`, and hand-written CUDA, OpenCL and WGSL kernels, on the same data
//! in one process.
//!
//! A hand-written kernel needs its own driver. One that this machine lacks is named, and left out.

use anykern::native::Kernel;
use anykern::prelude::*;
use anykern::{Result, parallel};

const N: usize = 1_000_000;

#[kernel]
fn saxpy(a: f32, x: &f32, y: &mut f32) {
    *y += a * x;
}

/// The same, in the device's own language.
fn compile(device: &Device) -> Result<Kernel> {
    match device.backend() {
        "cuda" => Kernel::ptx(device, include_str!("saxpy.ptx"), "saxpy"),
        "opencl" => Kernel::opencl(device, include_str!("saxpy.cl"), "saxpy", ""),
        _ => Kernel::wgsl(device, include_str!("saxpy.wgsl"), "saxpy"),
    }
}

fn main() -> Result<()> {
    let best = Device::best()?;
    let (mut x, mut y) = (best.zeros::<f32, 1>(N)?, best.zeros::<f32, 1>(N)?);
    parallel!(for i in 0..N {
        x[i] = (i % 1000) as f32;
    })?;
    println!("parallel loop on {best}");
    saxpy::run(1.0, &x, &mut y)?;
    println!("#[kernel]     on {best}");

    let mut total = 1.0;
    for (backend, language, a) in
        [("cuda", "PTX", 2.0f32), ("opencl", "OpenCL C", 4.0), ("wgpu", "WGSL", 8.0)]
    {
        let device = match Device::open(backend) {
            Ok(device) => device,
            Err(why) => {
                println!(
                    "{language:13} left out: {}",
                    why.to_string().lines().next().unwrap_or("")
                );
                continue;
            }
        };
        // Drivers do not share memory, even on one GPU.
        if device != *x.device() {
            (x, y) = (device.upload(&x)?, device.upload(&y)?);
        }
        let kernel = compile(&device)?;
        // SAFETY: it uses the first `N` elements of both arrays, and writes only the second.
        unsafe { kernel.grid(N.next_multiple_of(256)).group(256).run((N as u32, a, &x, &mut y)) }?;
        println!("{language:13} on {device}");
        total += a;
    }

    let y = y.to_vec()?;
    assert!((0..N).all(|i| y[i] == total * (i % 1000) as f32));
    println!("y = {total} x, for all {N} elements");
    Ok(())
}
