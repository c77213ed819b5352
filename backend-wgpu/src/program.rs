//! Builds emitted code into a pipeline.

use crate::driver::{Driver, failed};
use crate::interface::{self, Notes};
use anykern_core::backend::{BindingUse, Code, DriverError};
use wgpu::{BufferBindingType, BufferUsages, Features};

/// naga and the drivers recurse over nested blocks, and the caller's stack may be small.
const COMPILER_STACK: usize = 64 << 20;

/// A kernel that is ready to launch.
#[derive(Debug)]
pub struct Program {
    pub(crate) pipeline: wgpu::ComputePipeline,
    /// Holds this pipeline alone, where the driver has such caches.
    pub(crate) cache: Option<wgpu::PipelineCache>,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) bindings: Vec<BindingUse>,
    pub(crate) tables: Option<wgpu::Buffer>,
    /// The bytes of the scratch buffer that each group takes.
    pub(crate) scratch: u64,
    /// The size of its uniform buffer, unless it takes immediates.
    pub(crate) uniform_size: Option<usize>,
}

impl Program {
    /// # Safety
    /// What is `stored` must be the data of a program's cache.
    pub(crate) unsafe fn build(
        driver: &Driver,
        code: &Code,
        stored: Option<&[u8]>,
    ) -> Result<Program, DriverError> {
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: None, data: stored, fallback: false };
        let cache = driver.checked("create_pipeline_cache", || {
            let offered = driver.device.features().contains(Features::PIPELINE_CACHE);
            // SAFETY: the caller's promise.
            offered.then(|| unsafe { driver.device.create_pipeline_cache(&descriptor) })
        })?;
        on_large_stack(|| compile(driver, code, cache))?
    }
}

pub(crate) fn on_large_stack<T: Send>(
    compile: impl FnOnce() -> T + Send,
) -> Result<T, DriverError> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(COMPILER_STACK);
        let thread = thread.spawn_scoped(scope, compile).map_err(|why| failed("spawn", why))?;
        thread.join().map_err(|_| failed("create_compute_pipeline", "a panic"))
    })
}

fn compile(
    driver: &Driver,
    code: &Code,
    cache: Option<wgpu::PipelineCache>,
) -> Result<Program, DriverError> {
    let damaged = || DriverError::Bug("the code of a kernel is not our WGSL".into());
    let mut parts = code.bytes.splitn(2, |&byte| byte == 0);
    let text = str::from_utf8(parts.next().unwrap_or_default()).map_err(|_| damaged())?;
    let notes = Notes::read(text).ok_or_else(damaged)?;
    let module = shader_module(driver, code, text, parts.next(), notes.exact)?;
    let tables = upload(driver, &notes.tables)?;
    let values_size = interface::values_size(code.bindings.len(), code.params.len());
    let uniform_size = (!notes.immediate).then_some(values_size);

    let read_only =
        code.bindings.iter().map(|used| !used.written).chain(tables.iter().map(|_| true));
    let types = read_only.map(|read_only| BufferBindingType::Storage { read_only });
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let types = types.chain(uniform_size.map(|_| BufferBindingType::Uniform));
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();

    let (device, label) = (&driver.device, Some(&*code.entry));
    driver.checked("create_compute_pipeline", || {
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: if notes.immediate { values_size as u32 } else { 0 },
            })),
            module: &module,
            entry_point: label,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: cache.as_ref(),
        });
        Program {
            pipeline,
            cache,
            layout,
            bindings: code.bindings.clone(),
            tables,
            scratch: code.scratch,
            uniform_size,
        }
    })
}

fn shader_module(
    driver: &Driver,
    code: &Code,
    text: &str,
    spirv: Option<&[u8]>,
    exact: bool,
) -> Result<wgpu::ShaderModule, DriverError> {
    let (device, label) = (&driver.device, Some(&*code.entry));
    let Some(vulkan) = &driver.vulkan else {
        let source =
            wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(text.into()) };
        let mut messages = Vec::new();
        let module = driver.checked("create_shader_module", || {
            // SAFETY: the module runs only through `Backend::launch`, whose caller vouches for every
            // access. The IR never divides by zero, and its loops are the user's own, to end or not.
            let module = unsafe {
                device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked())
            };
            messages = pollster::block_on(module.get_compilation_info()).messages;
            module
        });
        return module.map_err(|mut error| {
            if let DriverError::Call { log, .. } = &mut error {
                log.extend(messages.into_iter().map(|message| message.message));
            }
            error
        });
    };
    let words = match spirv {
        Some(bytes) => bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        None => crate::vulkan::translate(text)?,
    };
    let entry = wgpu::PassthroughShaderEntryPoint {
        name: (&code.entry).into(),
        workgroup_size: code.group.into(),
    };
    let source = wgpu::ShaderModuleDescriptorPassthrough {
        label,
        entry_points: vec![entry].into(),
        spirv: Some(vulkan.adapt(words, exact).into()),
        ..Default::default()
    };
    // SAFETY: as above. naga has validated the module, and the emitter made its bindings.
    driver.checked("create_shader_module", || unsafe {
        device.create_shader_module_passthrough(source)
    })
}

fn upload(driver: &Driver, words: &[u32]) -> Result<Option<wgpu::Buffer>, DriverError> {
    if words.is_empty() {
        return Ok(None);
    }
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let buffer =
        driver.buffer(bytes.len() as u64, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
    driver.checked("write_buffer", || driver.queue.write_buffer(&buffer, 0, &bytes))?;
    Ok(Some(buffer))
}
