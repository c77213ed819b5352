//! What launches and starts do not do: allocate, compile again, or wake threads.

#![cfg(all(feature = "cpu", feature = "cuda", feature = "opencl", feature = "wgpu"))]

use super::assert_fails;
use super::child::{Child, is_child};
use super::kernels::{axpy, divide};
use super::machine::{Machine, order};
use anykern::Device;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static COUNTING: Counting = Counting;

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as above.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

#[test]
fn on_cuda_launches_and_replays_allocate_nothing_and_a_replay_is_one_graph() {
    if is_child(|_| {
        let device = Device::open("cuda").unwrap();
        let [x, mut y] = [1, 6].map(|n| device.full([1000], n).unwrap());
        let mut step = |a| axpy::run(a, &x, &mut y).and_then(|()| divide::run(&x, &mut y));
        step(0).unwrap();
        let recording = device.record(|| step(1)).unwrap();

        let before = ALLOCATIONS.get();
        assert_ne!(before, 0);
        (0..1100).try_for_each(step).unwrap();
        assert_eq!(ALLOCATIONS.get(), before);

        order("graphs only");
        let before = ALLOCATIONS.get();
        (0..600).try_for_each(|_| recording.replay()).unwrap();
        assert_eq!(ALLOCATIONS.get(), before);
        assert_fails!(axpy::run(1, &x, &mut y), Driver, "cuLaunchKernel");
    }) {
        return;
    }
    assert_eq!(Machine::with_cuda().child("", "").run(), "");
}

#[test]
fn large_arrays_reach_cuda_whether_or_not_memory_can_be_pinned() {
    if is_child(|_| {
        let values = Vec::from_iter(0..4099u32).repeat(1100);
        let buffer = Device::open("cuda").unwrap().upload(&values).unwrap();
        assert!(buffer.slice(7..).unwrap().to_vec().unwrap() == values[7..]);
    }) {
        return;
    }
    let machine = Machine::with_cuda();
    ["", "no pinning"].iter().for_each(|orders| assert_eq!(machine.child("", orders).run(), ""));
}

#[test]
fn a_small_launch_on_the_cpu_does_not_start_the_pool() {
    if is_child(|_| {
        let mut y = [1; 1000];
        axpy::on(&Device::open("cpu").unwrap()).run(2, &[3; 1000], &mut y).unwrap();
        assert_eq!(y, [7; 1000]);
        rayon::ThreadPoolBuilder::new().build_global().expect("the pool has been started");
    }) {
        return;
    }
    Child::new("").run();
}
