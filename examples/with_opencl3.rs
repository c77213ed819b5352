//! A kernel in a program that already uses opencl3: in its queue and on its buffer, with no copy.

use anykern::{kernel, native};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use opencl3::types::CL_BLOCKING;

#[kernel]
fn square(x: &mut f32) {
    *x *= *x;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let id = *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("there is no OpenCL device")?;
    let context = Context::from_device(&id.into())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut values = [1.0f32, 2.0, 3.0];
    // SAFETY: the driver copies the three values before it returns.
    let own = unsafe {
        Buffer::<f32>::create(&context, CL_MEM_COPY_HOST_PTR, 3, values.as_mut_ptr().cast())
    }?;

    let device = native::opencl3::device(&queue)?;
    let mut buffer = native::opencl3::buffer(&device, own)?;
    square::run(&mut buffer)?;
    let own: Buffer<f32> = buffer.into_owner()?;

    // SAFETY: the call blocks, and the buffer has three values.
    unsafe { queue.enqueue_read_buffer(&own, CL_BLOCKING, 0, &mut values, &[]) }?;
    assert_eq!(values, [1.0, 4.0, 9.0]);
    println!("{values:?} on {device}");
    Ok(())
}
