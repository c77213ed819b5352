//! Random modules, and the checks that every pass and every backend must pass.
//!
//! The interpreter is the oracle for random modules, and plain Rust is the oracle for each single
//! operation. A check that fails panics with the seed and the module.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `ANYKERN_TEST_DEVICES` | The devices to test, such as `check,cpu,opencl:0,wgpu,cuda`. |
//! | `ANYKERN_TEST_SCALE` | Multiplies the number of seeds. It may be a fraction. |
//! | `ANYKERN_TEST_SEED` | The first seed. Without a scale, it is the only one. |

mod case;
mod conformance;
mod differential;
mod environment;
mod generate;
mod rng;
#[cfg(test)]
mod tests;

pub use case::{Case, Level, Outcome};
pub use conformance::{check_backend, check_chains, flushes_subnormals};
pub use differential::{assert_same, check_pass, check_random, check_random_with};
pub use environment::{devices, ordinals, seeds};
pub use generate::{Options, random_case};
pub use rng::{Rng, edge_values};
