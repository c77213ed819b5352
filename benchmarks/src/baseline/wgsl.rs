//! WGSL, through wgpu's usual interface.

use super::call::{Argument, Dispatch};
use super::{Arithmetic, Call, Loaded, Tool};
use crate::Result;
use std::cell::Cell;
use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const SOURCE: &str = include_str!("../../baselines/kernels.wgsl");
const SCALARS_BINDING: u32 = 7;
const MAX_GROUPS_IN_A_ROW: usize = 1 << 15;

pub(super) struct Wgsl {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Wgsl {
    /// Opens the first adapter that has this name.
    pub(super) fn open(name: &str) -> Result<Wgsl> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        let adapter = (adapters.iter().find(|adapter| adapter.get_info().name == name))
            .ok_or(format!("wgpu has no adapter called {name}"))?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64,
                required_limits: adapter.limits(),
                ..Default::default()
            }))?;
        Ok(Wgsl { device, queue })
    }

    fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry: &str,
        group: [usize; 3],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[("WIDTH", group[0] as f64), ("HEIGHT", group[1] as f64)],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        })
    }

    fn buffer(&self, contents: &[u8], usage: Usage) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }
}

impl Tool for Wgsl {
    fn description(&self) -> String {
        "WGSL, which is never exact".into()
    }

    fn arithmetic(&self, _asked: Arithmetic) -> Arithmetic {
        Arithmetic::Fast
    }

    fn load<'a>(&'a self, call: &'a Call<'a>, output_bytes: usize) -> Result<Box<dyn Loaded + 'a>> {
        let (entry, real) = call.kernel.rsplit_once("_f").unwrap_or((call.kernel, "32"));
        let source = wgpu::ShaderSource::Wgsl(format!("{SOURCE}alias Real = f{real};").into());
        let (source, checks) = (
            wgpu::ShaderModuleDescriptor { label: None, source },
            wgpu::ShaderRuntimeChecks::unchecked(),
        );
        // SAFETY: see `Call::new`.
        let module = unsafe { self.device.create_shader_module_trusted(source, checks) };

        let zeros = vec![0; output_bytes];
        let output = self.buffer(&zeros, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        let readback = self.buffer(&zeros, Usage::MAP_READ | Usage::COPY_DST);
        let (mut bound, mut scalars) = (vec![(0, output.clone())], Vec::new());
        for argument in &call.arguments {
            match *argument {
                Argument::Input(bytes) => {
                    bound.push((bound.len() as u32, self.buffer(bytes, Usage::STORAGE)))
                }
                Argument::Scalar(bits, size) => scalars.extend(&bits.to_le_bytes()[..size]),
            }
        }
        scalars.resize(16, 0);
        bound.push((SCALARS_BINDING, self.buffer(&scalars, Usage::UNIFORM)));
        let entries = bound.iter().map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding: *binding,
            resource: buffer.as_entire_binding(),
        });
        let entries: Vec<_> = entries.collect();

        let max_threads = self.device.limits().max_compute_invocations_per_workgroup as usize;
        let forms = call.dispatches(max_threads).into_iter().map(|dispatch| {
            let pipeline = self.pipeline(&module, entry, dispatch.group);
            let layout = &pipeline.get_bind_group_layout(0);
            let bindings = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            Form { bindings: self.device.create_bind_group(&bindings), pipeline, dispatch }
        });
        let (forms, queued) = (forms.collect(), Cell::default());
        Ok(Box::new(Kernel { tool: self, forms, output, readback, queued }))
    }
}

struct Form {
    dispatch: Dispatch,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
}

struct Kernel<'a> {
    tool: &'a Wgsl,
    forms: Vec<Form>,
    output: wgpu::Buffer,
    readback: wgpu::Buffer,
    /// The forms of the launches since the last wait, which all go into one pass.
    queued: Cell<Vec<usize>>,
}

impl Kernel<'_> {
    fn encode_queued(&self) -> wgpu::CommandEncoder {
        let mut encoder = self.tool.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for form in self.queued.take() {
            let Form { dispatch, pipeline, bindings } = &self.forms[form];
            let [x, y, z] = dispatch.groups;
            let folds = x.div_ceil(MAX_GROUPS_IN_A_ROW);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(x.div_ceil(folds) as u32, (y * folds) as u32, z as u32);
        }
        drop(pass);
        encoder
    }

    fn finish(&self) -> Result<()> {
        self.tool.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}

impl Loaded for Kernel<'_> {
    fn forms(&self) -> Vec<String> {
        self.forms.iter().map(|form| form.dispatch.name()).collect()
    }

    fn launch(&self, form: usize) -> Result<()> {
        let mut queued = self.queued.take();
        queued.push(form);
        self.queued.set(queued);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        self.tool.queue.submit([self.encode_queued().finish()]);
        self.finish()
    }

    fn write_output(&self, bytes: &[u8]) -> Result<()> {
        self.tool.queue.write_buffer(&self.output, 0, bytes);
        self.wait()
    }

    fn read_output(&self, bytes: &mut [u8]) -> Result<()> {
        let mut encoder = self.encode_queued();
        encoder.copy_buffer_to_buffer(&self.output, 0, &self.readback, 0, None);
        self.tool.queue.submit([encoder.finish()]);
        // A failure shows when the range is asked for.
        self.readback.map_async(wgpu::MapMode::Read, .., drop);
        self.finish()?;
        bytes.copy_from_slice(&self.readback.get_mapped_range(..)?);
        self.readback.unmap();
        Ok(())
    }
}
