//! A kernel in a program that already uses wgpu: on its device and its buffer, with no copy.

use anykern::kernel;
use anykern::native::wgpu_31;
use wgpu::BufferUsages as Usage;

#[kernel]
fn square(x: &mut f32) {
    *x *= *x;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (gpu, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let create = |usage| {
        gpu.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage,
            mapped_at_creation: false,
        })
    };
    let vertices = create(Usage::VERTEX | Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
    queue.write_buffer(&vertices, 0, [1.0f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).as_flattened());

    let device = wgpu_31::device(&gpu, &queue)?;
    let mut buffer = wgpu_31::buffer::<f32>(&device, &vertices, 4)?;
    square::run(&mut buffer)?;
    wgpu_31::submit(&device)?;

    // A renderer would draw here.
    let visible = create(Usage::MAP_READ | Usage::COPY_DST);
    let mut encoder = gpu.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&vertices, 0, &visible, 0, 16);
    queue.submit([encoder.finish()]);
    visible.map_async(wgpu::MapMode::Read, .., drop);
    gpu.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = visible.get_mapped_range(..)?;
    let squares: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    assert_eq!(squares, [1.0, 4.0, 9.0, 16.0]);
    println!("{squares:?} on {device}");
    Ok(())
}
