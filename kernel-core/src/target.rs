//! Devices that are not there: what code is compiled for ahead of time, and which devices may run it.

use crate::backend::{Capabilities, Code, DriverError};
use crate::ir::{Binary, Cell, Inst, Module, Op, Type, Unary};
use std::fmt;

/// The form in which a driver takes code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    /// For compute capability 7.0 and later.
    Ptx,
    /// Machine code for a compute capability, times ten.
    Cubin(u32),
    /// OpenCL C 1.2.
    OpenCl,
    /// With wgpu's extensions.
    Wgsl,
    /// For Vulkan 1.2.
    SpirV,
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Language::Ptx => f.write_str("ptx"),
            Language::Cubin(capability) => write!(f, "sm_{capability}"),
            Language::OpenCl => f.write_str("opencl"),
            Language::Wgsl => f.write_str("wgsl"),
            Language::SpirV => f.write_str("spirv"),
        }
    }
}

/// A set of the things that devices of one language differ in. Bundles store these bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u32);

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $bit:literal $text:literal;)*) => {
        impl Features {
            $($(#[$doc])* pub const $name: Features = Features(1 << $bit);)*

            const NAMES: &[(Features, &str)] = &[$((Features::$name, $text)),*];
        }
    };
}

features! {
    /// Code without it takes each parameter as two words.
    INT64 = 0 "64-bit integers";
    /// [`Capabilities::atomic64`].
    ATOMIC64 = 1 "64-bit atomics";
    /// [`Capabilities::float64`].
    FLOAT64 = 2 "f64";
    /// [`Capabilities::fma32`].
    FMA32 = 3 "fused f32 mul_add";
    /// [`Capabilities::fma64`].
    FMA64 = 4 "fused f64 mul_add";
    /// [`Capabilities::exact_division32`].
    DIVISION32 = 5 "exact f32 division";
    /// [`Capabilities::exact_division64`].
    DIVISION64 = 6 "exact f64 division";
    /// The driver leaves float operations as they are written.
    RESTRAINT = 7 "floats as written";
    /// Its `min` and `max` order the zeros and pass over NaN.
    MIN_MAX = 8 "exact min and max";
    /// Its roundings and conversions are right for any operand.
    ROUNDING = 9 "reliable rounding";
    /// A `volatile` load is atomic.
    VOLATILE = 10 "atomic volatile loads";
    /// A store to one component of a vector leaves the others alone.
    COMPONENTS = 11 "stores to components";
    /// A launch may have 128 bytes of immediates.
    IMMEDIATES = 12 "immediates";
    /// Blocks may nest deeper than lavapipe allows.
    NESTING = 13 "deep nesting";
}

impl Features {
    /// The empty set.
    pub const NONE: Features = Features(0);

    /// All that arithmetic can ask for.
    pub const ARITHMETIC: Features = Features::of(&[
        Features::INT64,
        Features::FLOAT64,
        Features::FMA32,
        Features::FMA64,
        Features::DIVISION32,
        Features::DIVISION64,
    ]);

    /// The union of some sets.
    pub const fn of(sets: &[Features]) -> Features {
        match sets {
            [] => Features::NONE,
            [first, rest @ ..] => first.with(Features::of(rest)),
        }
    }

    /// The union of the sets that are paired with `true`.
    pub fn chosen(sets: &[(Features, bool)]) -> Features {
        sets.iter().filter(|(_, chosen)| *chosen).fold(Features::NONE, |all, set| all.with(set.0))
    }

    /// The union.
    pub const fn with(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }

    /// The difference.
    pub const fn without(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }

    /// Whether it has all of the other's members.
    pub const fn has(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }

    /// Each member that this release knows, with its name.
    pub fn members(self) -> impl Iterator<Item = (Features, &'static str)> {
        Features::NAMES.iter().copied().filter(move |&(member, _)| self.has(member))
    }

    /// Those that some capabilities include.
    pub fn among(can: &Capabilities) -> Features {
        Features::chosen(&[
            (Features::INT64, can.int64),
            (Features::ATOMIC64, can.atomic64),
            (Features::FLOAT64, can.float64),
            (Features::FMA32, can.fma32),
            (Features::FMA64, can.float64 && can.fma64),
            (Features::DIVISION32, can.exact_division32),
            (Features::DIVISION64, can.float64 && can.exact_division64),
        ])
    }

    /// The capabilities of a device that has these features, and is otherwise like `base`.
    pub fn capabilities(self, base: Capabilities) -> Capabilities {
        Capabilities {
            int64: self.has(Features::INT64),
            atomic64: self.has(Features::ATOMIC64),
            float64: self.has(Features::FLOAT64),
            fma32: self.has(Features::FMA32),
            fma64: self.has(Features::FMA64),
            exact_division32: self.has(Features::DIVISION32),
            exact_division64: self.has(Features::DIVISION64),
            ..base
        }
    }

    /// Those of [`among`](Features::among) that a module has a use for, and `INT64`.
    pub fn used_by(module: &Module) -> Features {
        let mut used = Features::INT64;
        for function in module.callees_first().into_iter().map(|id| module.function(id)) {
            let is_double = |value| function.ty(value) == Type::F64;
            let mut doubles = function.params.iter().any(|&param| is_double(param));
            function.body.walk(&mut |statement| {
                statement.inst.operands(|&value| doubles |= is_double(value));
                doubles |= statement.inst.results().iter().any(|&value| is_double(value));
                let by_width =
                    |value, single, double| if is_double(value) { double } else { single };
                used = used.with(match statement.inst {
                    Inst::Let(result, Op::Fma(..)) => {
                        by_width(result, Features::FMA32, Features::FMA64)
                    }
                    Inst::Let(result, Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _))
                        if !module.fast_math =>
                    {
                        by_width(result, Features::DIVISION32, Features::DIVISION64)
                    }
                    Inst::Atomic { address, .. } if address.cell == Cell::I64 => Features::ATOMIC64,
                    _ => Features::NONE,
                });
            });
            used = used.with(Features::chosen(&[(Features::FLOAT64, doubles)]));
        }
        used
    }
}

/// The code from elsewhere that a device can run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offer {
    /// The best first.
    pub languages: Vec<Language>,
    /// Beyond those [among](Features::among) its capabilities.
    pub features: Features,
    /// The most bytes of private arrays in one group, where the driver does not see to that.
    pub max_private_bytes: Option<u64>,
}

/// How a backend compiles for a language without a driver.
#[derive(Clone, Copy, Debug)]
pub struct Emitter {
    /// The features of the kinds of device that get code of their own, the most able first. The last
    /// has the least that any device has. Atomics of 64 bits are added where a kernel has them.
    pub classes: &'static [Features],
    /// What modules may use, with the limits that every device of a class is taken to have.
    pub capabilities: fn(Language, Features) -> Capabilities,
    /// Spells a device module that keeps to those.
    pub emit: fn(&Module, Language, Features) -> Result<Code, DriverError>,
    /// Turns that text into the language, unless it is the language.
    pub translate: fn(&[u8], Language) -> Result<Vec<u8>, DriverError>,
}

impl Emitter {
    /// The features of its class that the `code` of a module relies on.
    pub fn needs(
        &self,
        module: &Module,
        code: &Code,
        language: Language,
        class: Features,
    ) -> Features {
        let (used, of_modules) = (Features::used_by(module), Features::among(&Capabilities::ALL));
        let is_needed = |feature| match of_modules.has(feature) {
            true => used.has(feature),
            false => (self.emit)(module, language, class.without(feature)).as_ref() != Ok(code),
        };
        let members = class.members().map(|(feature, _)| feature);
        members.filter(|&feature| is_needed(feature)).fold(Features::NONE, Features::with)
    }
}
