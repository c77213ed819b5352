//! What Vulkan offers beyond WGSL, which has no way to ask for exact floats.
//!
//! naga turns our WGSL into SPIR-V here, as it would inside wgpu, and `exact` adds the decorations
//! that bind the driver to IEEE 754. That costs nothing at run time, where hiding every value from
//! the driver's optimiser costs an instruction for each operation.

mod calls;
mod exact;
mod words;

use crate::driver::failed;
use anykern_core::backend::DriverError;
use ash::vk;
use exact::Controls;
use wgpu::hal::api::Vulkan as Api;
use wgpu::naga::back::spv;
use wgpu::naga::{front, valid};

/// An adapter of Vulkan 1.2 or later.
#[derive(Clone, Debug)]
pub(crate) struct Vulkan {
    controls: Controls,
    keeps_calls: bool,
}

impl Vulkan {
    pub(crate) fn of(adapter: &wgpu::Adapter) -> Option<Vulkan> {
        const NVIDIA: u32 = 0x10de;
        let info = adapter.get_info();
        let keeps_calls = info.vendor == NVIDIA && info.driver == "NVIDIA";
        // SAFETY: the adapter is only asked about itself.
        let adapter = unsafe { adapter.as_hal::<Api>() }?;
        let instance = adapter.shared_instance();
        let version = adapter.physical_device_capabilities().properties().api_version;
        if version.min(instance.instance_api_version()) < vk::API_VERSION_1_2 {
            return None;
        }
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut floats);
        let (instance, device) = (instance.raw_instance(), adapter.raw_physical_device());
        // SAFETY: the handles live as long as the adapter, and Vulkan 1.2 has this query.
        unsafe { instance.get_physical_device_properties2(device, &mut all) };

        let widths = |single, double| {
            let supported = [(32, single), (64, double)].into_iter();
            supported.filter(|&(_, has)| has == vk::TRUE).map(|(bits, _)| bits).collect()
        };
        let independent =
            floats.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
        let (single, double) =
            (floats.shader_denorm_preserve_float32, floats.shader_denorm_preserve_float64);
        let controls = Controls {
            keep_specials: widths(
                floats.shader_signed_zero_inf_nan_preserve_float32,
                floats.shader_signed_zero_inf_nan_preserve_float64,
            ),
            keep_subnormals: if independent { widths(single, double) } else { Vec::new() },
        };
        Some(Vulkan { controls, keeps_calls })
    }

    /// Whether the driver leaves a function as it is when asked to. Mesa's inline all the same.
    pub(crate) fn keeps_calls(&self) -> bool {
        self.keeps_calls
    }

    /// Opens the device without the bounds checks that wgpu has the driver add to every access.
    pub(crate) fn open(
        &self,
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor<'_>,
    ) -> Result<(wgpu::Device, wgpu::Queue), DriverError> {
        const FAMILY: u32 = 0;
        // SAFETY: the adapter is not destroyed through this handle.
        let hal = unsafe { adapter.as_hal::<Api>() }.expect("this is a Vulkan adapter");
        let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
            descriptor;
        let mut extensions = hal.required_device_extensions(*required_features);
        extensions.retain(|&name| name != ash::ext::robustness2::NAME);
        let mut features = hal.physical_device_features(&extensions, *required_features);
        let core_features = features.get_core().robust_buffer_access(false);

        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(FAMILY)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        let info = features.add_to_device_create(info).enabled_features(&core_features);
        let instance = hal.shared_instance().raw_instance();
        // SAFETY: wgpu-hal chose the extensions and features for this adapter, and offers only
        // adapters whose first queue family can compute.
        let raw = unsafe { instance.create_device(hal.raw_physical_device(), &info, None) }
            .map_err(|why| failed("vkCreateDevice", format!("{why:?}")))?;
        // SAFETY: the device has all that wgpu would give it but robust access. Only shaders depend
        // on that, and the only ones here are kernels, whose launches vouch for every access.
        let open = unsafe {
            hal.device_from_raw(
                raw,
                None,
                &extensions,
                *required_features,
                required_limits,
                memory_hints,
                FAMILY,
                0,
            )
        };
        let open = open.map_err(|why| failed("device_from_raw", why))?;
        // SAFETY: it was opened from this adapter, with the descriptor's features.
        unsafe { adapter.create_device_from_hal(open, descriptor) }
            .map_err(|why| failed("create_device_from_hal", why))
    }

    /// Fits a [translated](translate) module to this driver.
    pub(crate) fn adapt(&self, mut words: Vec<u32>, exact: bool) -> Vec<u32> {
        if self.keeps_calls {
            calls::keep_if_large(&mut words);
        }
        if exact { exact::decorate(&words, &self.controls) } else { words }
    }
}

/// Validates WGSL, and gives it as SPIR-V with no checks of naga's own.
pub(crate) fn translate(wgsl: &str) -> Result<Vec<u32>, DriverError> {
    let refused = |log| DriverError::Call { call: "naga", code: "invalid WGSL".into(), log };
    let module = front::wgsl::parse_str(wgsl).map_err(|why| refused(why.emit_to_string(wgsl)))?;
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
        .validate(&module)
        .map_err(|why| refused(why.emit_to_string(wgsl)))?;
    let options = spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    let words =
        spv::write_vec(&module, &info, &options, None).map_err(|why| failed("naga", why))?;
    Ok(words::with_group_barriers(&words::without_initialisers(&words)))
}
