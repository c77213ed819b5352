//! The instruction sets, and which of them this processor has.

use super::X86;
use crate::machine::Target;
use std::fmt;

/// An instruction set that the backend can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Isa {
    /// x86-64-v3: AVX2, FMA and BMI2.
    Avx2,
    /// x86-64-v4: also AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl Isa {
    /// All of them, the most preferred first.
    pub(crate) const ALL: [Isa; 2] = [Isa::Avx512, Isa::Avx2];

    /// Whether this processor and its operating system can run it.
    pub(crate) fn is_available(self) -> bool {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt")
            && (self == Isa::Avx2
                || has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"))
    }

    pub(crate) fn target(self) -> impl Target {
        X86::new(self)
    }

    pub(super) fn choose<T>(self, avx2: T, avx512: T) -> T {
        if self == Isa::Avx2 { avx2 } else { avx512 }
    }

    pub(super) fn vector_bytes(self) -> usize {
        self.choose(32, 64)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.choose("AVX2", "AVX-512"))
    }
}

/// The maker's name for this processor.
pub(crate) fn processor_name() -> String {
    let mut bytes = Vec::<u8>::new();
    for leaf in 0x8000_0002..=0x8000_0004 {
        let words = std::arch::x86_64::__cpuid(leaf);
        bytes.extend(
            [words.eax, words.ebx, words.ecx, words.edx].map(u32::to_le_bytes).as_flattened(),
        );
    }
    bytes.retain(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes).trim().into()
}
