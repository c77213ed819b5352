//! Builds emitted code into a pipeline.

use crate::driver::{Driver, failed};
use crate::interface;
use anykern_core::backend::{BindingUse, Code, DriverError};
use wgpu::{BufferBindingType, BufferUsages};

/// naga and the drivers recurse over nested blocks, and the caller's stack may be small.
const COMPILER_STACK: usize = 64 << 20;

/// A kernel that is ready to launch.
#[derive(Debug)]
pub struct Program {
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) bindings: Vec<BindingUse>,
    pub(crate) tables: Option<wgpu::Buffer>,
    pub(crate) uniform_size: usize,
}

impl Program {
    pub(crate) fn build(driver: &Driver, code: &Code) -> Result<Program, DriverError> {
        let damaged = || DriverError::Bug("the code of a kernel is not our WGSL".into());
        let text = std::str::from_utf8(&code.bytes).map_err(|_| damaged())?;
        let tables = upload(driver, &interface::tables(text).ok_or_else(damaged)?)?;

        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let mut entries = vec![entry(interface::UNIFORM_BINDING, BufferBindingType::Uniform)];
        let read_only = code.bindings.iter().map(|binding| !binding.written);
        for (n, read_only) in read_only.chain(tables.iter().map(|_| true)).enumerate() {
            entries.push(entry(
                interface::storage_binding(n),
                BufferBindingType::Storage { read_only },
            ));
        }

        let compile = || {
            driver.checked("create_compute_pipeline", || {
                pipeline(driver, text, &code.entry, &entries)
            })
        };
        let (layout, pipeline) = std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, compile);
            let outcome = thread.map_err(|why| failed("spawn", why))?.join();
            outcome.map_err(|_| failed("create_compute_pipeline", "a panic"))?
        })?;
        let (bindings, uniform_size) = (code.bindings.clone(), interface::uniform_size(code));
        Ok(Program { pipeline, layout, bindings, tables, uniform_size })
    }
}

fn upload(driver: &Driver, bytes: &[u8]) -> Result<Option<wgpu::Buffer>, DriverError> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let buffer =
        driver.buffer(bytes.len() as u64, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
    driver.checked("write_buffer", || driver.queue.write_buffer(&buffer, 0, bytes))?;
    Ok(Some(buffer))
}

fn pipeline(
    driver: &Driver,
    text: &str,
    entry: &str,
    entries: &[wgpu::BindGroupLayoutEntry],
) -> (wgpu::BindGroupLayout, wgpu::ComputePipeline) {
    let (device, label) = (&driver.device, Some(entry));
    let source =
        wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(text.into()) };
    // SAFETY: the module runs only through `Backend::launch`, whose caller vouches for every
    // access. The IR never divides by zero, and its loops are the user's own, to end or not.
    let module = unsafe {
        device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked())
    };
    let group =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&group)],
        immediate_size: 0,
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        module: &module,
        entry_point: Some(entry),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    (group, pipeline)
}
