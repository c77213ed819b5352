//! The feature `wgpu-31`.

use super::super::assert_fails;
use super::super::kernels::{axpy, exercise};
use super::devices_of;
use anykern::native::wgpu_31;
use anykern::{Device, DeviceKind, algo};
use wgpu::BufferUsages;

const USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// The same adapter, with no features and the default limits.
fn open(like: &Device) -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    let adapter = adapters.iter().find(|adapter| adapter.get_info().name == like.name()).unwrap();
    pollster::block_on(adapter.request_device(&Default::default())).unwrap()
}

fn create(device: &wgpu::Device, size: u64, usage: BufferUsages, mapped: bool) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: mapped,
    })
}

#[test]
fn its_submissions_are_in_order_with_ours() {
    for device in devices_of(&["wgpu"]) {
        let (x, mut y) = (device.upload(&[1u32, 2, 3]).unwrap(), device.zeros(3).unwrap());
        (0..10).for_each(|_| axpy::run(1, &x, &mut y).unwrap());
        let arrays = (&x.slice(2..).unwrap(), &mut y.slice_mut(1..2).unwrap());
        // SAFETY: it writes only the second part, and keeps nothing.
        let lent = unsafe {
            wgpu_31::lend(&device, arrays, |gpu, [from, to]| {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                encoder.copy_buffer_to_buffer(
                    from.buffer,
                    from.offset,
                    to.buffer,
                    to.offset,
                    to.size,
                );
                gpu.queue.submit([encoder.finish()]);
            })
        };
        lent.unwrap();
        axpy::run(100, &x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), [110, 203, 330]);
    }
}

#[test]
fn kernels_run_on_its_buffers_on_its_device() {
    for ours in devices_of(&["wgpu"]) {
        let (own, queue) = open(&ours);
        let device = wgpu_31::device(&own, &queue).unwrap();
        assert_eq!(wgpu_31::device(&own, &queue).unwrap(), device);
        exercise(&device);

        // The second size has no room for whole vectors.
        for len in [8, 7] {
            let (shared, copy) =
                (create(&own, 4 * len, USAGE, false), create(&own, 32, USAGE, false));
            queue.write_buffer(&shared, 4, &5u32.to_le_bytes());
            let mut y = wgpu_31::buffer::<u32>(&device, &shared, len as usize).unwrap();
            assert_fails!(wgpu_31::buffer::<u32>(&device, &shared, 1), Argument, "wrapped already");
            let x = device.full(y.len(), 1).unwrap();
            (0..10).for_each(|_| axpy::run(1, &x, &mut y).unwrap());
            wgpu_31::submit(&device).unwrap();
            let mut encoder = own.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&shared, 0, &copy, 0, 4 * len);
            queue.submit([encoder.finish()]);
            let found = wgpu_31::buffer::<u32>(&device, &copy, y.len()).unwrap().to_vec().unwrap();
            assert_eq!(found, [10, 15, 10, 10, 10, 10, 10, 10][..y.len()]);

            drop(y);
            let mut bytes = wgpu_31::buffer::<u8>(&device, &shared, 4 * len as usize - 1).unwrap();
            bytes.slice_mut(bytes.len() - 2..).unwrap().copy_from(&[8, 9]).unwrap();
            assert!(bytes.to_vec().unwrap().ends_with(&[10, 8, 9]));
        }
        if device.kind() != DeviceKind::Software {
            let mut keys: Vec<_> = (0..100_000).map(|i| f64::from(i).sin()).collect();
            let mut sorted = device.upload(&keys).unwrap();
            assert_eq!(algo::sum(&sorted), algo::sum(&ours.upload(&keys).unwrap()));
            algo::sort(&mut sorted).unwrap();
            keys.sort_by(f64::total_cmp);
            assert!(sorted.to_vec().unwrap() == keys);
        }

        let wrap = |device, buffer: wgpu::Buffer| wgpu_31::buffer::<u32>(device, &buffer, 4);
        assert_fails!(wrap(&device, create(&own, 12, USAGE, false)), Argument, "has 12");
        assert_fails!(
            wrap(&device, create(&own, 16, BufferUsages::STORAGE, false)),
            Argument,
            "COPY_SRC"
        );
        assert_fails!(wrap(&device, create(&own, 16, USAGE, true)), Driver, "mapped");
        assert_fails!(wrap(&ours, create(&own, 16, USAGE, false)), Driver, "Device");
        // SAFETY: it uses no buffer.
        let mixed = unsafe { wgpu_31::lend(&ours, (), |gpu, []| wgpu_31::device(&own, gpu.queue)) };
        assert_fails!(mixed.unwrap(), Argument, "another device");
        exercise(&device);

        let x = device.upload(&[1u32]).unwrap();
        own.destroy();
        assert_fails!(x.to_vec(), Driver, "lost");
    }
}
