//! Compiles for adapters that are not there.

use crate::interface::Notes;
use crate::vulkan;
use crate::wgsl::{self, Dialect};
use anykern_core::backend::{Capabilities, DriverError};
use anykern_core::target::{Emitter, Features, Language, Offer};

/// What every Vulkan driver allows.
const IMMEDIATE_BYTES: u32 = 128;

const VULKAN_GPU: Features = Features::of(&[
    Features::INT64,
    Features::FLOAT64,
    Features::FMA32,
    Features::FMA64,
    Features::RESTRAINT,
    Features::COMPONENTS,
    Features::IMMEDIATES,
    Features::NESTING,
]);

/// For [`Language::Wgsl`] and [`Language::SpirV`].
pub const EMITTER: Emitter = Emitter {
    classes: &[
        Features::of(&[VULKAN_GPU, Features::DIVISION64, Features::MIN_MAX]),
        VULKAN_GPU,
        // lavapipe.
        Features::of(&[
            Features::INT64,
            Features::FLOAT64,
            Features::DIVISION32,
            Features::DIVISION64,
        ]),
        // Metal, Direct3D 12, and Vulkan without f64.
        Features::of(&[Features::INT64, Features::FMA32, Features::NESTING]),
        Features::NONE,
    ],
    capabilities: |_, class| {
        let is_gpu = class.has(Features::NESTING);
        class.capabilities(Capabilities {
            float_atomics: false,
            mul_high: false,
            narrow_cells: false,
            far_exits: false,
            max_inlined_size: if is_gpu { 100_000 } else { 20_000 },
            cheap_private_arrays: is_gpu,
            max_group_threads: 256,
            max_shared_bytes: 16 << 10,
            ..Capabilities::ALL
        })
    },
    emit: |module, _, class| {
        let dialect = Dialect {
            hides_floats: !class.has(Features::RESTRAINT),
            estimates_division32: !class.has(Features::DIVISION32),
            stores_components: class.has(Features::COMPONENTS),
            atomic64: class.has(Features::ATOMIC64),
            exact_min_max: class.has(Features::MIN_MAX),
            immediate_bytes: if class.has(Features::IMMEDIATES) { IMMEDIATE_BYTES } else { 0 },
            max_nesting: (!class.has(Features::NESTING)).then_some(Dialect::LAVAPIPE_NESTING),
        };
        wgsl::emit(module, dialect)
    },
    translate: |text, language| match language {
        Language::SpirV => with_spirv(text),
        _ => Ok(text.to_vec()),
    },
};

/// The notes of some WGSL, a zero byte, and its SPIR-V.
fn with_spirv(wgsl: &[u8]) -> Result<Vec<u8>, DriverError> {
    let foreign = || DriverError::Bug("the code of a kernel is not our WGSL".into());
    let wgsl = str::from_utf8(wgsl).map_err(|_| foreign())?;
    let mut notes = String::new();
    Notes::read(wgsl).ok_or_else(foreign)?.append_to(&mut notes);
    let words = vulkan::translate(wgsl)?.into_iter().flat_map(u32::to_le_bytes);
    Ok(notes.bytes().chain([0]).chain(words).collect())
}

pub(crate) fn offer(dialect: Dialect, is_vulkan: bool) -> Offer {
    Offer {
        languages: is_vulkan
            .then_some(Language::SpirV)
            .into_iter()
            .chain([Language::Wgsl])
            .collect(),
        features: Features::chosen(&[
            (Features::RESTRAINT, !dialect.hides_floats),
            (Features::MIN_MAX, dialect.exact_min_max),
            (Features::COMPONENTS, dialect.stores_components),
            (Features::IMMEDIATES, dialect.immediate_bytes >= IMMEDIATE_BYTES),
            (Features::NESTING, dialect.max_nesting.is_none()),
        ]),
        max_private_bytes: None,
    }
}
