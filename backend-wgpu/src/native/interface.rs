//! Reads what an entry point binds from WGSL.

use anykern_core::backend::DriverError;
use anykern_core::native::{Interface, Parameter, Refusal, Takes};
use wgpu::BufferBindingType;
use wgpu::naga::valid::{Capabilities, GlobalUse, ValidationFlags, Validator};
use wgpu::naga::{AddressSpace, ScalarKind, ShaderStage, StorageAccess, front};

/// Where one argument goes.
pub(super) struct Slot {
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub ty: BufferBindingType,
    /// The fewest bytes, which hold one element of an array with no length.
    pub size: u64,
}

/// Has a slot for each parameter: the buffers that the entry point uses, by group and binding.
pub(super) fn read(source: &str, entry: &str) -> Result<(Vec<Slot>, Interface), Refusal> {
    let refused = |log| DriverError::Call { call: "naga", code: "invalid WGSL".into(), log };
    let module =
        front::wgsl::parse_str(source).map_err(|why| refused(why.emit_to_string(source)))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|why| refused(why.emit_to_string(source)))?;
    let kernels =
        module.entry_points.iter().enumerate().filter(|(_, it)| it.stage == ShaderStage::Compute);
    let Some((position, point)) = kernels.clone().find(|(_, point)| point.name == entry) else {
        return Err(Refusal::no_entry(kernels.map(|(_, point)| point.name.as_str())));
    };
    let problem = "`@workgroup_size` must be constant, and not an `override`";
    Refusal::unless(point.workgroup_size_overrides.is_none(), problem)?;

    let mut found = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let usage = info.get_entry_point(position)[handle];
        let Some(place) = global.binding.as_ref().filter(|_| !usage.is_empty()) else { continue };
        let (name, inner) =
            (global.name.clone().unwrap_or_default(), &module.types[global.ty].inner);
        let size = inner.size(module.to_ctx());
        let (ty, takes) = match global.space {
            AddressSpace::Uniform => {
                let float = inner.scalar_kind().map(|kind| kind == ScalarKind::Float);
                (BufferBindingType::Uniform, Takes::Value { size: Some(size as usize), float })
            }
            AddressSpace::Storage { access } => (
                BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) },
                Takes::Array { written: usage.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC) },
            ),
            _ => return Err(Refusal::Unfit(format!("`{name}` is not a buffer"))),
        };
        let (group, binding) = (place.group, place.binding);
        let slot = Slot { name: name.clone(), group, binding, ty, size: size.into() };
        found.push((slot, Parameter { name, takes }));
    }
    found.sort_by_key(|(slot, _)| (slot.group, slot.binding));
    let (slots, parameters) = found.into_iter().unzip();
    Ok((slots, Interface { parameters, group: Some(point.workgroup_size) }))
}
