//! Arithmetic in software, for devices that lack it or get it wrong.
//!
//! These are ordinary Rust, tested on the host against the hardware. [`legalise`](crate::legalise)
//! lowers them into the kernels that need them. None can fault, and each module uses only what
//! those after it in this table can supply:
//!
//! | Module | Supplies | From |
//! | --- | --- | --- |
//! | `approximate` | the fast functions | f32 |
//! | `single` | exact `/`, `sqrt` and `mul_add` of f32 | estimates, f64 or integers |
//! | `double` | all of f64 | integers |
//! | `conversion` | casts that involve 64 bits | integers |
//! | `long` | division of 64-bit integers | their other operations, and 32-bit division |

#![allow(dead_code, reason = "devices run them, and on the host only the tests do")]

pub(crate) mod approximate;
pub(crate) mod conversion;
pub(crate) mod double;
mod format;
pub(crate) mod long;
pub(crate) mod single;
#[cfg(test)]
mod tests;
mod wide;
