//! The least that a program can do to run saxpy once through each driver. The arrays have one
//! length, which is a multiple of 256.

use crate::Result;
use bytemuck::{cast_slice, cast_slice_mut};

pub(super) fn cuda(x: &[f32], y: &mut [f32]) -> Result<()> {
    use cudarc::driver::{CudaContext, result};
    const PTX: &str = concat!(include_str!("../../baselines/saxpy.ptx"), "\0");

    let _context = std::mem::ManuallyDrop::new(CudaContext::new(0)?);
    // SAFETY: the allocations have the arrays' size, and the grid has a thread for each element.
    unsafe {
        let module = result::module::load_data(PTX.as_ptr().cast())?;
        let kernel = result::module::get_function(module, c"saxpy".into())?;
        let mut arrays =
            [result::malloc_sync(size_of_val(x))?, result::malloc_sync(size_of_val(y))?];
        result::memcpy_htod_sync(arrays[0], x)?;
        result::memcpy_htod_sync(arrays[1], y)?;
        let mut arguments = arrays.each_mut().map(|array| std::ptr::from_mut(array).cast());
        let (groups, stream) = ((y.len() as u32 / 256, 1, 1), std::ptr::null_mut());
        result::launch_kernel(kernel, groups, (256, 1, 1), 0, stream, &mut arguments)?;
        Ok(result::memcpy_dtoh_sync(y, arrays[1])?)
    }
}

pub(super) fn opencl(name: &str, x: &[f32], y: &mut [f32]) -> Result<()> {
    use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
    use opencl3::kernel::{ExecuteKernel, Kernel};
    use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
    use opencl3::{command_queue::CommandQueue, context::Context, program::Program};
    const SOURCE: &str = "kernel void saxpy(global const float* x, global float* y) {
        y[get_global_id(0)] += 2.0f * x[get_global_id(0)];
    }";

    let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new);
    let device = devices.find(|device| device.name().is_ok_and(|other| other.trim() == name));
    let context = Context::from_device(&device.ok_or("OpenCL lacks the device")?)?;
    #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "saxpy")?;
    // SAFETY: the driver only reads the host's arrays, and the grid has a thread for each element.
    let buffers = unsafe {
        let upload = |array: &[f32]| {
            let (size, start) = (size_of_val(array), cast_slice::<_, u8>(array).as_ptr());
            Buffer::<u8>::create(&context, CL_MEM_COPY_HOST_PTR, size, start.cast_mut().cast())
        };
        let buffers = [upload(x)?, upload(y)?];
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&buffers[0]).set_arg(&buffers[1]).set_global_work_size(y.len());
        launch.enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffers[1], true.into(), 0, cast_slice_mut(y), &[])?;
        buffers
    };
    // Shutting down is no part of the time.
    std::mem::forget((buffers, kernel, program, queue, context));
    Ok(())
}

#[cfg(feature = "wgpu")]
pub(super) fn wgpu(name: &str, x: &[f32], y: &mut [f32]) -> Result<()> {
    use wgpu::BufferUsages as Usage;
    use wgpu::util::{BufferInitDescriptor, DeviceExt};
    const SOURCE: &str = "
        @group(0) @binding(0) var<storage> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;
        @compute @workgroup_size(256) fn saxpy(@builtin(global_invocation_id) id: vec3u) {
            y[id.x] += 2.0 * x[id.x];
        }";

    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    let adapter = adapters.iter().find(|adapter| adapter.get_info().name == name);
    let opening = adapter.ok_or("wgpu lacks the adapter")?.request_device(&Default::default());
    let (device, queue) = pollster::block_on(opening)?;
    let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let upload = |array: &[f32], usage| {
        device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: cast_slice(array),
            usage,
        })
    };
    let buffers = [upload(x, Usage::STORAGE), upload(y, Usage::STORAGE | Usage::COPY_SRC)];
    let readback = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size_of_val(y) as u64,
        usage: Usage::MAP_READ | Usage::COPY_DST,
        mapped_at_creation: false,
    });
    let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: buffers[binding as usize].as_entire_binding(),
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let bindings = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &device.create_bind_group(&bindings), &[]);
    pass.dispatch_workgroups(y.len() as u32 / 256, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&buffers[1], 0, &readback, 0, None);
    queue.submit([encoder.finish()]);
    // A failure shows when the range is asked for.
    readback.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    cast_slice_mut(y).copy_from_slice(&readback.get_mapped_range(..)?);
    // Shutting down is no part of the time.
    std::mem::forget((device, queue, adapters, instance));
    Ok(())
}
