//! Builds and launches WGSL that we did not write.
//!
//! A launch that wgpu refused at its submission would take the whole batch with it, so all that can
//! be wrong with one is found before it is recorded.

use super::interface::{self, Slot};
use crate::device::{Memory, Wgpu};
use crate::program::on_large_stack;
use crate::queue::Range;
use anykern_core::backend::{DriverError, Span};
use anykern_core::native::{Argument, Interface, Native, Refusal, Size};
use wgpu::{BufferBindingType, BufferUsages};

#[allow(unreachable_pub, reason = "an associated type names it")]
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    /// By the number of their group.
    layouts: Vec<wgpu::BindGroupLayout>,
    slots: Vec<Slot>,
    group: [u32; 3],
}

impl Native for Wgpu {
    type Kernel = Kernel;

    fn compile(&self, source: &str, entry: &str, _: &str) -> Result<(Kernel, Interface), Refusal> {
        on_large_stack(|| {
            let (slots, interface) = interface::read(source, entry)?;
            let group = interface.group.unwrap_or([1; 3]);
            Ok((self.pipeline(source, entry, slots, group)?, interface))
        })?
    }

    /// A binding starts at a multiple of the device's alignment, and has whole words.
    fn can_bind(&self, span: Span<'_, Memory>) -> bool {
        let alignment = self.driver.limits.min_storage_buffer_offset_alignment;
        span.offset.is_multiple_of(alignment.into()) && span.size.is_multiple_of(4)
    }

    unsafe fn run(
        &self,
        kernel: &Kernel,
        arguments: &[Argument<'_, Memory>],
        size: Size,
    ) -> Result<(), Refusal> {
        Refusal::unless(size.shared_bytes == 0, "WGSL sizes all shared memory in its source")?;
        let [x, y, z] = size.groups(kernel.group, self.capabilities.max_groups)?;
        let uniforms = arguments.iter().filter_map(|argument| match argument {
            Argument::Value(bytes) => Some(self.uniform(bytes)),
            Argument::Array(_) => None,
        });
        let uniforms = uniforms.collect::<Result<Vec<_>, _>>()?;
        let mut uniforms = uniforms.iter();
        let ranges: Vec<_> = (arguments.iter())
            .filter_map(|argument| match *argument {
                Argument::Value(_) => {
                    uniforms.next().map(|buffer| Range { buffer, offset: 0, size: buffer.size() })
                }
                Argument::Array(Span { memory, offset, size }) => {
                    Some(Range { buffer: memory.raw(), offset, size: size.next_multiple_of(4) })
                }
            })
            .collect();
        kernel.admit(&ranges)?;

        let groups = self.driver.checked("create_bind_group", || {
            let bind = |(number, layout)| {
                let own = kernel.slots.iter().zip(&ranges).filter(|(slot, _)| slot.group == number);
                let entries: Vec<_> = own.map(|(slot, range)| entry(slot, *range)).collect();
                let descriptor =
                    wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
                self.driver.device.create_bind_group(&descriptor)
            };
            (0..).zip(&kernel.layouts).map(bind).collect::<Vec<_>>()
        })?;
        Ok(self.queue().record(&self.driver, |encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&kernel.pipeline);
            (0..).zip(&groups).for_each(|(number, group)| pass.set_bind_group(number, group, &[]));
            pass.dispatch_workgroups(x, y, z);
        })?)
    }
}

impl Kernel {
    fn admit(&self, ranges: &[Range<'_>]) -> Result<(), Refusal> {
        let bound = || self.slots.iter().zip(ranges);
        for (slot @ Slot { name, size, .. }, range) in bound() {
            let given = range.size;
            let problem =
                format_args!("`{name}` needs at least {size} bytes, and its array has {given}");
            Refusal::unless(given >= *size, problem)?;
            let clash =
                bound().find(|(other, it)| it.buffer == range.buffer && other.ty != slot.ty);
            if let Some((Slot { name: other, .. }, _)) = clash {
                let problem = "are in one buffer, so both or neither must be `read_write`";
                return Err(Refusal::Unfit(format!("`{name}` and `{other}` {problem}")));
            }
        }
        Ok(())
    }
}

impl Wgpu {
    fn pipeline(
        &self,
        source: &str,
        entry: &str,
        slots: Vec<Slot>,
        group: [u32; 3],
    ) -> Result<Kernel, DriverError> {
        let groups = slots.last().map_or(0, |slot| u64::from(slot.group) + 1);
        DriverError::within("bind groups", groups, self.driver.limits.max_bind_groups.into())?;
        let (device, label) = (&self.driver.device, Some(entry));
        let layout_of = |number: u32| {
            let own = slots.iter().filter(|slot| slot.group == number);
            let entries: Vec<_> =
                own.map(|slot| layout_entry(slot.binding, slot.ty, slot.size)).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label,
                entries: &entries,
            })
        };
        let (pipeline, layouts) = self.driver.checked("create_compute_pipeline", || {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            let module =
                device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
            let layouts: Vec<_> = (0..groups as u32).map(layout_of).collect();
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
                immediate_size: 0,
            });
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &module,
                entry_point: label,
                compilation_options: Default::default(),
                cache: None,
            });
            (pipeline, layouts)
        })?;
        Ok(Kernel { pipeline, layouts, slots, group })
    }

    fn uniform(&self, value: &[u8]) -> Result<wgpu::Buffer, DriverError> {
        let mut bytes = value.to_vec();
        bytes.resize(value.len().next_multiple_of(16), 0);
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = self.driver.buffer(bytes.len() as u64, usage)?;
        self.queue().write(&self.driver, &buffer, 0, &bytes).map(|()| buffer)
    }
}

fn layout_entry(binding: u32, ty: BufferBindingType, size: u64) -> wgpu::BindGroupLayoutEntry {
    let min_binding_size = wgpu::BufferSize::new(size);
    wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size },
        count: None,
    }
}

fn entry<'a>(slot: &Slot, Range { buffer, offset, size }: Range<'a>) -> wgpu::BindGroupEntry<'a> {
    let range = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) };
    wgpu::BindGroupEntry { binding: slot.binding, resource: wgpu::BindingResource::Buffer(range) }
}
