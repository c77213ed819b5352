//! The feature `cust`.

use super::super::kernels::{axpy, exercise};
use super::devices_of;
use anykern::native::{self, cuda};
use cust::prelude::*;
use std::ptr::null_mut;
use std::sync::Arc;

#[test]
fn kernels_run_on_its_buffers_in_its_streams() {
    for gpu in devices_of(&["cuda"]).into_iter().filter(|gpu| gpu.id() == "cuda:0") {
        let context = cust::quick_init().unwrap();
        let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None).unwrap());
        let wrapped = native::cust::device(&context, &stream).unwrap();
        exercise(&wrapped);
        for device in [gpu, wrapped] {
            let own = DeviceBuffer::from_slice(&[1u32, 2, 3]).unwrap();
            let address = own.as_device_ptr().as_raw();
            let mut y = native::cust::buffer(&device, own).unwrap();
            assert_eq!(cuda::lend(&device, (&y,), |_, [at]| at), Ok(address));
            axpy::run(10, &device.upload(&[1, 2, 3]).unwrap(), &mut y).unwrap();
            let own: DeviceBuffer<u32> = y.into_owner().unwrap();
            assert_eq!(own.as_host_vec().unwrap(), [11, 22, 33]);
        }

        // A context that is not the primary one.
        let mut other = null_mut();
        // SAFETY: the pointer is valid for the call.
        assert_eq!(unsafe { cust::sys::cuCtxCreate_v2(&mut other, 0, 0) } as u32, 0);
        let [foreign, own] = [(); 2].map(|()| DeviceBuffer::from_slice(&[1u32, 2, 3]).unwrap());
        let refused = native::cust::buffer(&anykern::Device::open("cuda:0").unwrap(), foreign);
        assert!(refused.unwrap_err().to_string().contains("another context"));
        // SAFETY: the context is never destroyed.
        let device = unsafe { cuda::device(other.cast(), null_mut()) }.unwrap();
        exercise(&device);
        assert_eq!(native::cust::buffer(&device, own).unwrap().to_vec().unwrap(), [1, 2, 3]);
    }
}
