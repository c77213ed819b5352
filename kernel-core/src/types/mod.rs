//! The types that cross between host and device, and how they are laid out there.

mod data_type;
mod device_type;
mod layout;
mod number;
mod primitive;

pub use data_type::{CellAt, DataType, Field, Structure};
pub use device_type::DeviceType;
pub use layout::Layout;
#[cfg(any(feature = "glam", feature = "nalgebra"))]
pub(crate) use number::sealed::Summable as SealedSummable;
pub use number::{Number, Summable};
pub use primitive::Primitive;
