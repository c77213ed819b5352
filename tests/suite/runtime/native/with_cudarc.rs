//! The feature `cudarc`.

use super::super::assert_fails;
use super::super::kernels::{axpy, divide, exercise};
use super::devices_of;
use anykern::native::{self, cuda};
use anykern::{Device, algo};
use cudarc::driver::{CudaContext, CudaSlice, DevicePtr};

/// It runs no kernel, so the stand-in driver will do.
pub(super) fn moves_slices_in_and_out(gpu: &Device) {
    let context = CudaContext::new(0).unwrap();
    for stream in [context.default_stream(), context.new_stream().unwrap()] {
        let wrapped = native::cudarc::device(&stream).unwrap();
        assert_eq!(native::cudarc::device(&stream).unwrap(), wrapped);
        for device in [gpu, &wrapped] {
            let slice = stream.clone_htod(&[1u32, 2, 3]).unwrap();
            let address = slice.device_ptr(&stream).0;
            let mut buffer = native::cudarc::buffer(device, slice).unwrap();
            assert_eq!(cuda::lend(device, (&buffer,), |_, [at]| at), Ok(address));
            assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
            buffer.slice_mut(1..).unwrap().copy_from(&[8, 9]).unwrap();
            let slice: CudaSlice<u32> = buffer.into_owner().unwrap();
            assert_eq!(stream.clone_dtoh(&slice).unwrap(), [1, 8, 9]);
        }
    }
    assert_fails!(native::cudarc::device(&context.per_thread_stream()), Argument, "per-thread");
}

#[test]
fn kernels_run_on_its_slices_in_its_streams() {
    for gpu in devices_of(&["cuda"]).into_iter().filter(|gpu| gpu.id() == "cuda:0") {
        moves_slices_in_and_out(&gpu);
        let stream = CudaContext::new(0).unwrap().default_stream();
        let device = native::cudarc::device(&stream).unwrap();
        exercise(&device);

        let n = (1 << 23) + 1;
        let x =
            native::cudarc::buffer(&device, stream.clone_htod(&vec![1u32; n]).unwrap()).unwrap();
        let mut y = native::cudarc::buffer(&device, stream.alloc_zeros::<u32>(n).unwrap()).unwrap();
        let recording = device.record(|| axpy::run(2, &x, &mut y).and(axpy::run(1, &x, &mut y)));
        drop(x);
        recording.unwrap().replay().unwrap();
        assert_eq!(algo::sum(&y), Ok(6 * n as u32));
        assert!(y.to_vec().unwrap().iter().all(|&y| y == 6));

        divide::run(&device.zeros(n).unwrap(), &mut y).unwrap();
        assert_fails!(cuda::lend(&device, (&y,), |_, [_]| unreachable!()), Fault, "`divide`");
        assert_fails!(y.into_owner::<CudaSlice<u32>>(), Fault, "`divide`");
    }
}
