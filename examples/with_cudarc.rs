//! A kernel in a program that already uses cudarc: in its stream and on its slice, with no copy.

use anykern::{kernel, native};
use cudarc::driver::{CudaContext, CudaSlice};

#[kernel]
fn square(x: &mut f32) {
    *x *= *x;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // cudarc panics where there is no driver, and this says why.
    anykern::Device::open("cuda")?;
    let stream = CudaContext::new(0)?.new_stream()?;
    let slice = stream.clone_htod(&[1.0f32, 2.0, 3.0])?;

    let device = native::cudarc::device(&stream)?;
    let mut buffer = native::cudarc::buffer(&device, slice)?;
    square::run(&mut buffer)?;
    let slice: CudaSlice<f32> = buffer.into_owner()?;

    let squares = stream.clone_dtoh(&slice)?;
    assert_eq!(squares, [1.0, 4.0, 9.0]);
    println!("{squares:?} on {device}");
    Ok(())
}
