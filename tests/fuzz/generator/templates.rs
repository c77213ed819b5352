//! Operators and core's methods, by the type of their result, `T`.
//!
//! | In a template | Stands for |
//! | --- | --- |
//! | `$T`, `$E` | A value of `T`, or of what the array or option `T` holds |
//! | `$t` | A value of `T`, which may be a literal with no suffix |
//! | `$I`, `$F`, `$N`, `$A` | A value of some integer, float, number or any type, the same throughout |
//! | `$O`, `$R` | An option or an array of `T` |
//! | `$b`, `$u` | A `bool`, a `u32` |
//! | `#T`, ... | The type itself |
//! | `&` in front | The operands are borrowed, and so change nothing |

#[rustfmt::skip]
pub(crate) const ANY: &[&str] = &[
    "$O.unwrap_or($T)", "$O.map_or($T, |v| v)", "choose($b, $T, $T)", "&$O.or($O).unwrap_or_else(|| $T)",
    "&$R.get($u as usize % 4).copied().unwrap_or($T)", "&$R.last().copied().unwrap()", "($T, $A).0",
];

#[rustfmt::skip]
pub(crate) const INTEGER: &[&str] = &[
    "($T + $t)", "($T - $t)", "($T * $t)", "($T & $t)", "($T | $t)", "($T ^ $t)", "(!$T)",
    "($T / ($T | 1))", "($T % ($T | 1))", "($T / 7)", "($T % 10)", "($T / 16)", "($T % 4)",
    "($T << ($I & 7))", "($T >> ($I & 7))", "($T << $I)", "($T >> $I)",
    "($N as #T)", "($N as #T)", "($I as #T)", "($I as #T)", "($b as #T)", "#T::from($b)",
    "$T.wrapping_add($t)", "$T.wrapping_sub($t)", "$T.wrapping_mul($t)", "$T.wrapping_neg()",
    "$T.wrapping_shl($u)", "$T.wrapping_shr($u)", "$T.wrapping_div($T | 1)", "$T.wrapping_rem($T | 1)",
    "$T.wrapping_pow($u % 70)", "$T.pow($u % 4)", "$T.saturating_pow($u % 9)",
    "$T.saturating_add($t)", "$T.saturating_sub($t)", "$T.saturating_mul($t)",
    "$T.overflowing_add($t).0", "$T.overflowing_mul($t).0",
    "$T.div_euclid($T | 1)", "$T.rem_euclid($T | 1)", "($T.abs_diff($t) as #T)",
    "$T.min($t)", "$T.max($t)", "$T.clamp(3, $T.max(3))",
    "$T.rotate_left($u)", "$T.rotate_right($u)", "$T.swap_bytes()", "$T.reverse_bits()",
    "($I.count_ones() as #T)", "($I.count_zeros() as #T)", "($I.leading_zeros() as #T)",
    "($I.trailing_zeros() as #T)", "($I.leading_ones() as #T)", "($I.trailing_ones() as #T)",
    "($I.max(1).ilog2() as #T)", "($I.max(1).ilog10() as #T)", "$T.max(0).isqrt()",
    "($A.digest() as #T)", "&($I.cmp(&$I) as #T)", "&(tidy($F).total_cmp(&tidy($F)) as #T)",
    "$T.checked_add($t).unwrap_or(1)", "$T.checked_sub($t).unwrap_or(2)",
    "$T.checked_mul($t).unwrap_or(3)", "$T.checked_div($t).unwrap_or(4)",
    "$T.checked_rem($t).unwrap_or(5)", "$T.checked_neg().unwrap_or(6)",
    "$T.checked_shl($u).unwrap_or(7)", "$T.checked_shr($u).unwrap_or(8)",
    "$T.checked_pow($u % 9).unwrap_or(9)", "$T.checked_rem_euclid($t).unwrap_or(10)",
    "$T.midpoint($t)", "$T.saturating_div($T | 1)", "$T.overflowing_shl($u).0",
    "&[$T, $T, $T].into_iter().max().unwrap()",
];

pub(crate) const SIGNED: &[&str] =
    &["(-$T)", "$T.abs()", "$T.wrapping_abs()", "$T.signum()", "($T.unsigned_abs() as #T)"];

pub(crate) const UNSIGNED: &[&str] =
    &["($T / 4).next_power_of_two()", "$T.div_ceil($T | 1)", "#T::from($I as u8)"];

/// `tidy` hides the sign and payload of a NaN, and `+ 0.0` the sign of the lesser of two zeros.
#[rustfmt::skip]
pub(crate) const FLOAT: &[&str] = &[
    "($T + $t)", "($T - $t)", "($T * $t)", "($T / $t)", "($T * $T + $t)", "($T % $t)", "(-$T)",
    "($N as #T)", "($N as #T)", "($F as #T)", "#T::from($I as i16)", "$T.mul_add($t, $t)",
    "$T.abs()", "$T.abs().sqrt()", "$T.sqrt()", "$T.recip()", "$T.signum()", "$T.copysign(tidy($T))",
    "$T.floor()", "$T.ceil()", "$T.round()", "$T.trunc()", "$T.round_ties_even()", "$T.fract()",
    "($T.min($t) + 0.0)", "($T.max($t) + 0.0)", "$T.clamp(-2.5, 100.0)", "$T.rem_euclid($t)",
    "$T.div_euclid($t)", "$T.to_radians()", "$T.to_degrees()",
    "anykern::math::exp($T % 30.0)", "anykern::math::ln($T)", "anykern::math::sin($T)",
    "anykern::math::atan2(tidy($T), tidy($T))",
];

#[rustfmt::skip]
pub(crate) const BOOL: &[&str] = &[
    "($N < $N)", "($N <= $N)", "($N > $N)", "($N >= $N)", "($N == $N)", "($N != $N)",
    "&($A == $A)", "&($A != $A)", "&($A < $A)", "&($A >= $A)", "($I & 1 == 0)", "($I % 3 != 0)",
    "($b && $b)", "($b || $b)", "($b && $b)", "($b || $b)", "($b & $b)", "($b | $b)", "($b ^ $b)", "(!$b)",
    "$F.is_nan()", "$F.is_finite()", "$F.is_infinite()", "tidy($F).is_sign_negative()",
    "$I.overflowing_add($I).1", "$I.overflowing_sub($I).1", "$I.overflowing_mul($I).1",
    "$u.is_power_of_two()", "&($I..$I).contains(&$I)", "&($N..=$N).contains(&$N)",
    "&$O.is_some()", "&$O.is_none()", "&[$N, $N].contains(&$N)",
];

#[rustfmt::skip]
pub(crate) const OPTION: &[&str] = &[
    "$b.then_some($E)", "&$b.then(|| $E)", "$T.or($T)", "$T.xor($T)", "&$T.filter(|_| $b)",
    "&$T.and_then(|_| $T)", "&Some($A).map(|_| $E)", "$T.and($T)",
];

pub(crate) const ARRAY: &[&str] = &["&$T.map(|v| choose($b, v, $E))", "reversed($T)"];

/// They may panic.
pub(crate) const RISKY_INTEGER: &[&str] = &["($T / $t)", "($T % $t)", "$O.unwrap()"];
