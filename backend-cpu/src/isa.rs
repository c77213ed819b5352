//! The choice among the instruction sets of the architecture that the program is built for.

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use crate::aarch64::{Isa, processor_name};
#[cfg(target_arch = "x86_64")]
pub(crate) use crate::x86::{Isa, processor_name};

impl Isa {
    /// The one that the most processors have.
    pub(crate) const PLAINEST: Isa = Isa::ALL[Isa::ALL.len() - 1];

    pub(crate) fn best() -> Option<Isa> {
        Isa::ALL.into_iter().find(|isa| isa.is_available())
    }

    /// The one with this name, or with none the best, if this processor has it.
    pub(crate) fn named(name: &str) -> Result<Isa, String> {
        let plain = |name: &str| name.to_ascii_lowercase().replace('-', "");
        let mut names = Isa::ALL.map(|isa| plain(&isa.to_string()));
        let isa = match names.iter().position(|known| *known == plain(name)) {
            Some(position) => Isa::ALL[position],
            None if name.is_empty() => Isa::best().unwrap_or(Isa::PLAINEST),
            None => {
                names.reverse();
                return Err(format!("expected {}, found {name:?}", names.join(" or ")));
            }
        };
        if isa.is_available() { Ok(isa) } else { Err(format!("this processor lacks {isa}")) }
    }
}
