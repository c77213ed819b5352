//! The types that cross between host and device, and how they are laid out there.

mod data_type;
mod device_type;
mod layout;
mod primitive;

pub use data_type::{CellAt, DataType, Field, Structure};
pub use device_type::DeviceType;
pub use layout::Layout;
pub use primitive::Primitive;
