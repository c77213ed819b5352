//! The instruction sets, and which of them this processor has.

use super::Aarch64;
use crate::machine::Target;
use std::fmt;

/// An instruction set that the backend can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Isa {
    /// Armv8.0.
    Neon,
    /// Also the atomic instructions of Armv8.1.
    NeonLse,
}

impl Isa {
    /// All of them, the most preferred first.
    pub(crate) const ALL: [Isa; 2] = [Isa::NeonLse, Isa::Neon];

    /// Whether this processor can run it.
    pub(crate) fn is_available(self) -> bool {
        cfg_select! {
            all(target_arch = "aarch64", target_endian = "little", target_feature = "neon") => {
                self == Isa::Neon || std::arch::is_aarch64_feature_detected!("lse")
            }
            _ => false,
        }
    }

    pub(crate) fn target(self) -> impl Target {
        Aarch64::new(self)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Isa::Neon { "NEON" } else { "NEON+LSE" })
    }
}

/// The maker's name for this processor, where the system tells it.
pub(crate) fn processor_name() -> String {
    known_name().unwrap_or_else(|| "AArch64 processor".into())
}

#[cfg(target_os = "macos")]
fn known_name() -> Option<String> {
    let (key, mut name) = (c"machdep.cpu.brand_string", [0u8; 128]);
    let (mut size, none) = (name.len(), std::ptr::null_mut());
    // SAFETY: it writes at most `size` bytes, and none if it fails.
    unsafe { libc::sysctlbyname(key.as_ptr(), name.as_mut_ptr().cast(), &mut size, none, 0) };
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?;
    (!name.is_empty()).then(|| name.to_string_lossy().into())
}

/// Linux has only the numbers of the maker and the core.
#[cfg(not(target_os = "macos"))]
fn known_name() -> Option<String> {
    let path = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
    let text = std::fs::read_to_string(path).ok()?;
    let id = u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()?;
    let name = match (id >> 24 & 0xff, id >> 4 & 0xfff) {
        (0x41, 0xd08) => "Arm Cortex-A72",
        (0x41, 0xd0b) => "Arm Cortex-A76",
        (0x41, 0xd0c) => "Arm Neoverse N1",
        (0x41, 0xd49) => "Arm Neoverse N2",
        (0x41, 0xd40) => "Arm Neoverse V1",
        (0x41, 0xd4f) => "Arm Neoverse V2",
        (0x46, 0x001) => "Fujitsu A64FX",
        (maker, core) => return Some(format!("AArch64 core {core:#x} of maker {maker:#x}")),
    };
    Some(name.into())
}
