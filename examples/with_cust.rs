//! A kernel in a program that already uses cust: in its stream and on its buffer, with no copy.

use anykern::{kernel, native};
use cust::prelude::{DeviceBuffer, Stream, StreamFlags};
use std::sync::Arc;

#[kernel]
fn square(x: &mut f32) {
    *x *= *x;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = cust::quick_init()?;
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let own = DeviceBuffer::from_slice(&[1.0f32, 2.0, 3.0])?;

    let device = native::cust::device(&context, &stream)?;
    let mut buffer = native::cust::buffer(&device, own)?;
    square::run(&mut buffer)?;
    let own: DeviceBuffer<f32> = buffer.into_owner()?;

    let squares = own.as_host_vec()?;
    assert_eq!(squares, [1.0, 4.0, 9.0]);
    println!("{squares:?} on {device}");
    Ok(())
}
