//! What kernels can be compiled for without a device.

use super::refusal;
use crate::{Error, Result};
use anykern_core::backend::Capabilities;
use anykern_core::ir::Module;
use anykern_core::target::{Emitter, Language};
use std::fmt;
use std::str::FromStr;

/// What a kernel is compiled for, on a machine that need not have such a device.
///
/// It is parsed from, and printed as, `ptx`, `sm_90` and the like, `opencl`, `spirv`, `wgsl` or `cpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// For `cuda`, on any GPU of compute capability 7.0 or more. The driver compiles it.
    Ptx,
    /// For `cuda`, as machine code: `Cubin(86)` runs on compute capabilities 8.6 to 8.9, and no
    /// driver's compiler is involved. Making it needs NVIDIA's `ptxas` on the `PATH`.
    Cubin(u32),
    /// For `opencl`, as OpenCL C 1.2.
    OpenCl,
    /// For `wgpu` on Vulkan 1.2 and later.
    SpirV,
    /// For `wgpu` on any system.
    Wgsl,
    /// For `cpu` and `check`, as optimised IR, which becomes machine code where it runs.
    Cpu,
}

impl Target {
    /// None for the CPU.
    pub(super) fn language(self) -> Option<Language> {
        Some(match self {
            Target::Ptx => Language::Ptx,
            Target::Cubin(capability) => Language::Cubin(capability),
            Target::OpenCl => Language::OpenCl,
            Target::SpirV => Language::SpirV,
            Target::Wgsl => Language::Wgsl,
            Target::Cpu => return None,
        })
    }
}

/// The backend's emitter, if this program has it.
pub(super) fn emitter(language: Language) -> Result<Emitter> {
    macro_rules! with_feature {
        ($name:literal, $backend:ident) => {
            ($name, cfg_select! { feature = $name => Some($backend::EMITTER), _ => None })
        };
    }
    let (feature, emitter) = match language {
        Language::Ptx | Language::Cubin(_) => with_feature!("cuda", anykern_cuda),
        Language::OpenCl => with_feature!("opencl", anykern_opencl),
        Language::SpirV | Language::Wgsl => with_feature!("wgpu", anykern_wgpu),
    };
    emitter.ok_or_else(|| {
        refusal(format!("the target {language} needs anykern's feature `{feature}`"))
    })
}

/// The CPU's assembly, for the device module that is made for its capabilities.
pub(super) fn assembly(module_for: impl FnOnce(Capabilities) -> Result<Module>) -> Result<String> {
    cfg_select! {
        feature = "cpu" => {
            anykern_cpu::listing(&module_for(anykern_cpu::CAPABILITIES)?).map_err(Error::from_driver)
        }
        _ => {
            drop(module_for);
            Err(refusal("the CPU's assembly needs anykern's feature `cpu`"))
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.language().map_or("cpu".into(), |language| language.to_string()))
    }
}

/// Case, and spaces at either end, do not matter.
impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Target> {
        let wanted = name.trim().to_ascii_lowercase();
        let cubin = wanted.strip_prefix("sm_").and_then(|number| number.parse().ok());
        let others = [Target::Ptx, Target::OpenCl, Target::SpirV, Target::Wgsl, Target::Cpu];
        let other = || others.into_iter().find(|target| target.to_string() == wanted);
        cubin.map(Target::Cubin).or_else(other).ok_or_else(|| {
            refusal(format!(
                "{name:?} is not a target; expected ptx, sm_90 or the like, opencl, spirv, wgsl or cpu"
            ))
        })
    }
}
