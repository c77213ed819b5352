//! Translates each file that `ANYKERN_TEST_WGSL` left in a folder, as wgpu does on Metal and
//! Direct3D 12, and checks it against their limits. The results are written beside it.

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, StorageAccess};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs, thread};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Metal has 31 slots, and wgpu keeps two. Direct3D has more.
const BUFFERS: usize = 29;
const SHARED_ARRAYS: usize = 31;
const SHARED_BYTES: usize = 32 << 10;
const UNIFORM_BYTES: usize = 64 << 10;
const GROUP_THREADS: usize = 1024;
const GROUP_DEPTH: usize = 64;

fn main() -> Result {
    let folder = env::args().nth(1).ok_or("expected a folder")?;
    // naga recurses over nested blocks.
    let thread = thread::Builder::new().stack_size(64 << 20);
    thread.spawn(move || translate_all(folder.as_ref()))?.join().map_err(|_| "naga panicked")?
}

fn translate_all(folder: &Path) -> Result {
    let (mut translated, mut failed, mut refusals) = (0, 0, BTreeMap::<_, usize>::new());
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("refused") => *refusals.entry(fs::read_to_string(&path)?).or_default() += 1,
            Some("wgsl") => match translate(&path) {
                Ok(()) => translated += 1,
                Err(error) => {
                    eprintln!("{}: {error}", path.display());
                    failed += 1;
                }
            },
            _ => {}
        }
    }
    refusals.iter().for_each(|(why, count)| println!("{count} would be refused: {why}"));
    println!("{translated} shaders became Metal and HLSL, and {failed} did not");
    if translated == 0 || failed > 0 {
        Err("not all shaders were translated".into())
    } else {
        Ok(())
    }
}

/// With the oldest languages that have 64-bit integers, or with older ones if the file needs none.
fn translate(path: &Path) -> Result {
    let (capabilities, metal, model) = match path.to_string_lossy().ends_with(".int64.wgsl") {
        true => (Capabilities::SHADER_INT64, (2, 3), hlsl::ShaderModel::V6_0),
        false => (Capabilities::empty(), (2, 0), hlsl::ShaderModel::V5_1),
    };
    let text = fs::read_to_string(path)?;
    let module = naga::front::wgsl::parse_str(&text).map_err(|why| why.emit_to_string(&text))?;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.map_err(|why| why.emit_to_string(&text))?;
    check_limits(&module)?;
    fs::write(path.with_extension("metal"), to_metal(&module, &info, metal)?)?;
    Ok(fs::write(path.with_extension("hlsl"), to_hlsl(&module, &info, model)?)?)
}

fn check_limits(module: &Module) -> Result {
    let variables = || module.global_variables.iter().map(|(_, variable)| variable);
    // Metal pads each shared array.
    let sizes = |space| {
        let sizes = variables().filter(move |variable| variable.space == space);
        sizes
            .map(|it| module.types[it.ty].inner.size(module.to_ctx()).next_multiple_of(16) as usize)
    };
    let group = module.entry_points[0].workgroup_size.map(|threads| threads as usize);
    for (what, needed, limit) in [
        ("buffers", variables().filter(|variable| variable.binding.is_some()).count(), BUFFERS),
        ("shared arrays", sizes(AddressSpace::WorkGroup).count(), SHARED_ARRAYS),
        ("bytes of shared memory", sizes(AddressSpace::WorkGroup).sum(), SHARED_BYTES),
        ("bytes of parameters", sizes(AddressSpace::Uniform).sum(), UNIFORM_BYTES),
        ("threads in a group", group.iter().product(), GROUP_THREADS),
        ("threads along a group's last axis", group[2], GROUP_DEPTH),
    ] {
        if needed > limit {
            return Err(format!("it needs {needed} {what}, and the limit is {limit}").into());
        }
    }
    Ok(())
}

fn to_metal(module: &Module, info: &ModuleInfo, version: (u8, u8)) -> Result<String> {
    let slots = module.global_variables.iter().filter_map(|(_, variable)| {
        let (binding, mutable) =
            (variable.binding?, variable.space.access().contains(StorageAccess::STORE));
        Some((
            binding,
            msl::BindTarget { buffer: Some(binding.binding as u8), mutable, ..Default::default() },
        ))
    });
    let resources = msl::EntryPointResources {
        resources: slots.collect(),
        sizes_buffer: Some(BUFFERS as u8),
        immediates_buffer: None,
    };
    let options = msl::Options {
        lang_version: version,
        per_entry_point_map: [(module.entry_points[0].name.clone(), resources)].into(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    let (text, mut outcome) = msl::write_string(module, info, &options, &Default::default())?;
    outcome.entry_point_names.remove(0)?;
    Ok(text)
}

fn to_hlsl(module: &Module, info: &ModuleInfo, model: hlsl::ShaderModel) -> Result<String> {
    let registers = module.global_variables.iter().filter_map(|(_, variable)| {
        let binding = variable.binding?;
        Some((binding, hlsl::BindTarget { register: binding.binding, ..Default::default() }))
    });
    let options = hlsl::Options {
        shader_model: model,
        binding_map: registers.collect(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        restrict_indexing: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let (mut text, pipeline) = (String::new(), hlsl::PipelineOptions::default());
    let mut outcome =
        hlsl::Writer::new(&mut text, &options, &pipeline).write(module, info, None)?;
    outcome.entry_point_names.remove(0)?;
    Ok(text)
}
