//! Integer patterns that NVIDIA's Vulkan driver (580) gets wrong, and how they are kept from it.
//!
//! Each disguise mixes in `launch.zero`, which no compiler knows to be zero.
//!
//! | It sees | And gives |
//! | --- | --- |
//! | The lowest bit alone, taken by `& 1`, `% 2` or a shift to the top | Wrong sums and products of that bit |
//! | A sign-extended word times 2³¹ | The product with −2³¹ |
//! | A swap of the bytes of a `u16` | Zero |
//! | A signed dividend that fits 16 bits | A result without its sign |
//! | A `u64` sum or difference that a comparison clamps | A wrong upper half |
//! | The lower half of a `u64` that was an `f32` | The saturated `u32` |

use super::type_name;
use anykern_core::ir::{Binary, Type};

/// The same value, of which nothing is known.
pub(super) fn hidden(ty: Type, expression: &str) -> String {
    format!("({expression} | {}(launch.zero))", type_name(ty))
}

/// The same amount of a shift. With `|`, a driver that masks it would know all that is left.
pub(super) fn hidden_amount(amount: u64) -> String {
    format!("({amount}u ^ launch.zero)")
}

/// The same value, of which every bit may be needed.
pub(super) fn whole(expression: &str) -> String {
    format!("({expression} >> launch.zero)")
}

/// An operand of an unsigned comparison, or a result of `min` or `max`.
pub(super) fn unsaturable(ty: Type, expression: String) -> String {
    if ty == Type::I64 { hidden(ty, &expression) } else { expression }
}

/// Whether a constant operand must be hidden.
pub(super) fn hides_operand(op: Binary, ty: Type, bits: u64) -> bool {
    match op {
        Binary::And => ty != Type::Bool && bits == 1,
        Binary::Mul => bits == 1 << 31 || bits == 1 << 63,
        _ => false,
    }
}

/// Whether the constant amount of a shift must be hidden.
pub(super) fn hides_amount(op: Binary, amount: u64) -> bool {
    if op == Binary::Shl { amount % 32 == 31 } else { amount == 8 }
}
