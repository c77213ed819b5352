//! What can be seen of CUDA with no GPU: the stand-in driver has memory, and runs no kernel.

use super::super::assert_fails;
use super::super::child::is_child;
use super::super::machine::{Machine, order};
use super::kernels::{PTX, compile, run};
use anykern::Device;
use anykern::native::{Kernel, cuda};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

#[test]
fn cuda_takes_kernels_handles_and_memory() {
    let part = |_: &str| {
        let gpu = Device::open("cuda").unwrap();
        reads_ptx(&gpu);
        lends(&gpu);
        wraps(&gpu);
        #[cfg(feature = "cudarc")]
        super::with_cudarc::moves_slices_in_and_out(&gpu);
    };
    if !is_child(part) {
        Machine::with_cuda().child("", "").run();
    }
}

fn reads_ptx(gpu: &Device) {
    let (affine, mut y) = (compile(gpu, "affine"), [0u32; 2]);
    run(&affine, (1u32, [0u32; 2], &[0u32], &mut y)).unwrap();
    run(&affine, (1i32, 0u64, 0u64, &mut y)).unwrap();
    assert_fails!(run(&affine, ()), Argument, "(a, range, x, y)");
    assert_fails!(run(&affine, (1f32, 0u64, 0u64, &mut y)), Argument, "4 bytes of integers");
    assert_fails!(run(&affine, (1u32, 0u32, 0u64, &mut y)), Argument, "`range` takes a value of 8");
    assert_fails!(
        // SAFETY: nothing runs.
        unsafe { affine.grid(1).run((1u32, 0u64, 0u64, &mut y)) },
        Argument,
        "`.group(n)`"
    );
    assert_fails!(Kernel::ptx(gpu, PTX, "affin"), Argument, "only `mirror`, `affine`");
    assert_fails!(Kernel::ptx(gpu, "\x7fELF\x02\x01", "affine"), Argument, "not PTX");
    order("failed build");
    assert_fails!(Kernel::ptx(gpu, PTX, "affine"), Driver, "the stand-in's log");
    order("");
}

fn lends(gpu: &Device) {
    let (x, mut y) = (gpu.upload(&[1u32, 2, 3]).unwrap(), gpu.zeros::<u32, 1>(3).unwrap());
    let arrays = (&x.slice(2..).unwrap(), &mut y.slice_mut(1..).unwrap());
    // SAFETY: the stand-in's addresses are the host's.
    cuda::lend(gpu, arrays, |_, [x, y]| unsafe { *(y as *mut u32) = *(x as *const u32) }).unwrap();
    assert_eq!(y.to_vec().unwrap(), [0, 3, 0]);
    assert_fails!(cuda::lend(gpu, (&x,), |_, [_, _]| ()), Argument, "takes 2 arrays");
    assert_fails!(cuda::lend(gpu, (&x, 1), |_, [_, _]| ()), Argument, "argument 2 is not an array");
    assert_fails!(x.into_owner::<()>(), Argument, "anykern's own");
}

fn wraps(gpu: &Device) {
    let handles = cuda::lend(gpu, (), |handles, []| handles).unwrap();
    // SAFETY: the stand-in takes any handles.
    let wrap = |context, stream| unsafe { cuda::device(context, stream) };
    let device = wrap(handles.context, null_mut()).unwrap();
    assert_eq!((device.id(), device.backend()), ("cuda:wrapped-0".into(), "cuda"));
    assert_eq!(wrap(handles.context, null_mut()).unwrap(), device);
    assert_ne!(wrap(handles.context, handles.stream).unwrap(), device);
    assert_fails!(wrap(null_mut(), null_mut()), Argument, "null");
    assert_fails!(wrap(handles.context, without_provenance_mut(2)), Argument, "per-thread");
    assert_fails!(wrap(without_provenance_mut(8), null_mut()), Argument, "another context");

    let (mut memory, owner) = (vec![0u128; 16], Arc::new(()));
    let start = memory.as_mut_ptr() as u64;
    // SAFETY: the vector outlives the buffers, and is read only when they have gone.
    let wrap = |address, len| unsafe { cuda::buffer::<u64>(&device, address, len, owner.clone()) };
    assert_fails!(wrap(start + 8, 1), Argument, "multiple of 16");
    assert_fails!(wrap(0, 1), Argument, "not an address");
    assert_fails!(wrap(start, usize::MAX), Shape, "overflows");
    assert!(wrap(0, 0).unwrap().to_vec().unwrap().is_empty());
    assert_fails!(wrap(start, 1).unwrap().into_owner::<u8>(), Argument, "not a `u8`");

    // A recording keeps the owner, and the pool never gets the memory.
    let mut buffer = wrap(start, 32).unwrap();
    let recording = device.record(|| buffer.copy_from(&[7; 32])).unwrap();
    assert_fails!(buffer.into_owner::<Arc<()>>(), Argument, "recording");
    assert_eq!(Arc::strong_count(&owner), 2);
    drop(recording);
    assert_eq!(Arc::strong_count(&owner), 1);
    let _same_size = [(); 2].map(|()| device.zeros::<u64, 1>(32).unwrap());
    assert_eq!(memory, [7 << 64 | 7; 16]);
}
