//! What a backend adds to run kernels that were written by hand, in its own language.
//!
//! The runtime checks a launch against the kernel's [`Interface`], so a backend only binds.

use crate::backend::{Backend, DriverError, Span};

/// A backend that compiles text.
pub trait Native: Backend {
    /// A kernel that is ready to launch. It may be dropped while it is queued.
    type Kernel: Send + Sync + 'static;

    /// Compiles one entry point. The source is not empty, and no text has a zero byte.
    fn compile(
        &self,
        source: &str,
        entry: &str,
        options: &str,
    ) -> Result<(Self::Kernel, Interface), Refusal>;

    /// Whether a kernel can be given this span as an array of its own. If not it gets a copy, at
    /// the start of an allocation.
    fn can_bind(&self, span: Span<'_, Self::Memory>) -> bool;

    /// Queues a launch that has threads, with one argument that fits each parameter.
    ///
    /// # Safety
    /// The kernel must stay inside its spans, and write none that other arguments overlap.
    unsafe fn run(
        &self,
        kernel: &Self::Kernel,
        arguments: &[Argument<'_, Self::Memory>],
        size: Size,
    ) -> Result<(), Refusal>;
}

/// What a kernel's source says about its launches.
#[derive(Debug)]
pub struct Interface {
    /// Those that take an argument, in their order.
    pub parameters: Vec<Parameter>,
    /// The threads of a group along x, y and z, if the source fixes them.
    pub group: Option<[u32; 3]>,
}

/// One parameter of a kernel.
#[derive(Debug)]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// What it can be given.
    pub takes: Takes,
}

/// What a parameter can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// An array.
    Array {
        /// Whether the kernel is known to write it.
        written: bool,
    },
    /// A value. What is not known about it is not checked.
    Value {
        /// Its bytes.
        size: Option<usize>,
        /// Whether it is a float, or else an integer.
        float: Option<bool>,
    },
    /// An array or a 64-bit value, which PTX does not tell apart.
    Either,
}

/// One argument of a launch.
#[derive(Debug)]
pub enum Argument<'a, M> {
    /// The bytes of a value.
    Value(Vec<u8>),
    /// An array, which may be empty.
    Array(Span<'a, M>),
}

/// The threads of a launch, along x, y and z.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// How many of the three axes the user named.
    pub axes: u32,
    /// In all. They are a multiple of the group.
    pub grid: [usize; 3],
    /// In one group, unless the driver is to choose.
    pub group: Option<[u32; 3]>,
    /// Shared memory whose size the source leaves open.
    pub shared_bytes: u32,
}

impl Size {
    /// The groups along each axis, which must keep to these limits.
    pub fn groups(&self, group: [u32; 3], limits: [u32; 3]) -> Result<[u32; 3], DriverError> {
        let counts = [0, 1, 2].map(|axis| self.grid[axis] as u64 / u64::from(group[axis]));
        for (count, limit) in counts.into_iter().zip(limits) {
            DriverError::within("groups along one axis", count, limit.into())?;
        }
        Ok(counts.map(|count| count as u32))
    }
}

/// Why a user's kernel, handle or memory was not taken.
#[derive(Debug)]
pub enum Refusal {
    /// The user's mistake.
    Unfit(String),
    /// The driver's failure, or its compiler's.
    Driver(DriverError),
}

impl Refusal {
    /// [`Refusal::Unfit`] with this text, unless the condition holds.
    pub fn unless(condition: bool, problem: impl ToString) -> Result<(), Refusal> {
        if condition { Ok(()) } else { Err(Refusal::Unfit(problem.to_string())) }
    }

    /// For an entry point that the source does not have.
    pub fn no_entry<'a>(others: impl IntoIterator<Item = &'a str>) -> Refusal {
        let others: Vec<_> = others.into_iter().map(|name| format!("`{name}`")).collect();
        Refusal::Unfit(match others.is_empty() {
            true => "the source has no kernel".into(),
            false => format!("the source has no such kernel, only {}", others.join(", ")),
        })
    }
}

impl From<DriverError> for Refusal {
    fn from(error: DriverError) -> Refusal {
        Refusal::Driver(error)
    }
}
