//! The feature `opencl3`, and the raw handles of OpenCL.

use super::super::assert_fails;
use super::super::kernels::{axpy, divide};
use super::devices_of;
use anykern::native::{self, opencl};
use opencl3::command_queue::{self, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::ptr::{null, null_mut};

#[test]
fn its_calls_are_in_order_with_ours() {
    for device in devices_of(&["opencl"]) {
        let (x, mut y) = (device.upload(&[1u32, 2, 3]).unwrap(), device.zeros(3).unwrap());
        axpy::run(1, &x, &mut y).unwrap();
        let arrays = (&x.slice(2..).unwrap(), &mut y.slice_mut(1..2).unwrap());
        let copied = opencl::lend(&device, arrays, |cl, [from, to]| {
            let [start, end, size] = [from.offset, to.offset, to.size].map(|bytes| bytes as usize);
            let copy = command_queue::enqueue_copy_buffer;
            // SAFETY: it stays inside both parts, and in the device's queue.
            unsafe { copy(cl.queue, from.buffer, to.buffer, start, end, size, 0, null()) }
        });
        drop(Event::new(copied.unwrap().unwrap()));
        axpy::run(10, &x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), [11, 23, 33]);

        divide::run(&device.zeros(3).unwrap(), &mut y).unwrap();
        let mut out = device.zeros::<u32, 1>(3).unwrap();
        assert_fails!(
            opencl::lend(&device, (&y, &mut out), |_, [_, _]| unreachable!()),
            Fault,
            "`divide`"
        );
        assert_fails!(out.to_vec(), Fault, "`divide`");
    }
}

#[test]
fn kernels_run_on_its_buffers_in_its_queue() {
    for ours in devices_of(&["opencl"]) {
        let id = opencl::lend(&ours, (), |cl, []| cl.device).unwrap();
        let context = Context::from_device(&id.into()).unwrap();
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        let device = native::opencl3::device(&queue).unwrap();
        assert_eq!(native::opencl3::device(&queue).unwrap(), device);
        assert!(device != ours && device.name() == ours.name());

        // SAFETY: no host pointer is passed.
        let create =
            |flags| unsafe { Buffer::<u32>::create(&context, flags, 3, null_mut()) }.unwrap();
        let mut own = create(CL_MEM_READ_WRITE);
        // SAFETY: the numbers are a constant, and fit.
        unsafe { queue.enqueue_write_buffer(&mut own, CL_NON_BLOCKING, 0, &[1, 2, 3], &[]) }
            .unwrap();
        let raw = own.get();
        let mut y = native::opencl3::buffer(&device, own).unwrap();
        assert_eq!(opencl::lend(&device, (&y,), |_, [part]| part.buffer), Ok(raw));
        axpy::run(10, &device.upload(&[1, 2, 3]).unwrap(), &mut y).unwrap();
        let (own, mut found): (Buffer<u32>, _) = (y.into_owner().unwrap(), [0; 3]);
        // SAFETY: the call blocks, and the numbers fit.
        unsafe { queue.enqueue_read_buffer(&own, CL_BLOCKING, 0, &mut found, &[]) }.unwrap();
        assert_eq!(found, [11, 22, 33]);

        // SAFETY: the buffer is alive.
        assert_fails!(unsafe { opencl::buffer::<u32>(&device, raw, 4, ()) }, Argument, "has 12");
        assert_fails!(native::opencl3::buffer(&ours, own), Argument, "another context");
        assert_fails!(
            native::opencl3::buffer(&device, create(CL_MEM_READ_ONLY)),
            Argument,
            "flags"
        );
        let unordered =
            CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        assert_fails!(native::opencl3::device(&unordered.unwrap()), Argument, "out of order");

        drop((queue, context));
        assert_eq!(device.upload(&[4u32]).unwrap().to_vec().unwrap(), [4]);
    }
}
