//! Compiles for devices that are not there.

use crate::source::{self, Dialect};
use anykern_core::backend::Capabilities;
use anykern_core::target::{Emitter, Features, Language, Offer};

const EXACT: Features = Features::ARITHMETIC.with(Features::RESTRAINT);

/// For [`Language::OpenCl`]. Devices of the embedded profile that lack `long` get no code.
pub const EMITTER: Emitter = Emitter {
    classes: &[
        // GPUs with f64.
        Features::of(&[EXACT, Features::ROUNDING, Features::VOLATILE]),
        // Drivers for CPUs.
        EXACT,
        // Integrated GPUs without f64.
        Features::of(&[Features::INT64, Features::FMA32, Features::RESTRAINT]),
        Features::INT64,
    ],
    capabilities: |_, class| {
        class.capabilities(Capabilities {
            float_atomics: false,
            max_inlined_size: if class.has(Features::ROUNDING) { u64::MAX } else { 100_000 },
            max_group_threads: 256,
            max_shared_bytes: 32 << 10,
            ..Capabilities::ALL
        })
    },
    emit: |module, _, class| {
        let dialect = Dialect {
            fuses_regardless: !class.has(Features::RESTRAINT),
            volatile_is_atomic: class.has(Features::VOLATILE),
            rounds_reliably: class.has(Features::ROUNDING),
            ..Dialect::STANDARD
        };
        source::emit(module, &dialect)
    },
    translate: |text, _| Ok(text.to_vec()),
};

pub(crate) fn offer(dialect: &Dialect) -> Offer {
    Offer {
        languages: vec![Language::OpenCl],
        features: Features::chosen(&[
            (Features::RESTRAINT, !dialect.fuses_regardless),
            (Features::VOLATILE, dialect.volatile_is_atomic),
            (Features::ROUNDING, dialect.rounds_reliably),
        ]),
        max_private_bytes: Some(dialect.max_private_bytes),
    }
}
