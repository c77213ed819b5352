//! Small WGSL functions for what has no single built-in with the IR's meaning.
//!
//! # Exact floats
//! A driver rewrites float arithmetic by looking at where the operands came from. `opaque` ORs a
//! float's bits with a zero from the uniform buffer, and is put round every float result and
//! constant, so there is nothing to look at. That leaves operations on one value twice, such as
//! `x - x` and `x < x`: `apart` hides the second behind another zero.

use super::{bits_of, signed_name, type_name};
use anykern_core::ir::Type;
use std::collections::BTreeMap;

/// A function that a module may need, for one type of operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Helper {
    Opaque,
    Apart,
    /// For constants that WGSL has no literal for, and refuses in constant expressions.
    FromBits,
    IsNan,
    Negate,
    Magnitude,
    /// Gives a rounded float the sign of the original, which a driver may drop from a zero.
    WithSign,
    Min,
    Max,
    /// From a float to this integer, saturating.
    ToUnsigned(Type),
    ToSigned(Type),
    RotateLeft,
    /// This and the next three take `u64`, which the built-ins do not.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
}

/// The helpers that a module has used so far, by name.
#[derive(Default)]
pub(super) struct Helpers(BTreeMap<String, String>);

impl Helpers {
    /// A call of a helper.
    pub(super) fn call(
        &mut self,
        helper: Helper,
        ty: Type,
        args: impl std::fmt::Display,
    ) -> String {
        let name = format!("{}_{}", helper.stem(), type_name(ty));
        if !self.0.contains_key(&name) {
            let definition = self.define(helper, ty);
            self.0.insert(name.clone(), definition);
        }
        format!("{name}({args})")
    }

    /// Their definitions.
    pub(super) fn finish(self) -> String {
        self.0.iter().map(|(name, definition)| format!("\nfn {name}{definition}\n")).collect()
    }

    /// All that follows the name.
    fn define(&mut self, helper: Helper, ty: Type) -> String {
        let t = type_name(ty);
        let function = |params: &str, result: &str, lines: &[String]| {
            let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
            format!("({params}) -> {result} {{\n{body}}}")
        };
        let (one, two) = (format!("x: {t}"), format!("x: {t}, y: {t}"));
        let u = type_name(bits_of(ty));
        // An `f64` is changed through its upper word alone, which takes one instruction.
        let top = |word: &str| {
            if ty == Type::F64 { format!("(u64({word}) << 32u)") } else { word.into() }
        };
        let sign = top("0x80000000u");
        let edit = |params: &str, change: String| {
            function(params, t, &[format!("return bitcast<{t}>(bitcast<{u}>(x) {change});")])
        };
        let halves = |result: &str| {
            let split = "let low = u32(x); let high = u32(x >> 32u);".into();
            function(&one, t, &[split, format!("return {result};")])
        };
        match helper {
            Helper::Opaque => edit(&one, format!("| {}", top("launch.zero"))),
            Helper::Apart => edit(&one, format!("| {}", top("launch.other_zero"))),
            Helper::Negate => edit(&one, format!("^ {sign}")),
            Helper::Magnitude => edit(&one, format!("& ~{sign}")),
            Helper::WithSign => edit(&two, format!("| (bitcast<{u}>(y) & {sign})")),
            Helper::FromBits => {
                function(&format!("bits: {u}"), t, &[format!("return bitcast<{t}>(bits);")])
            }
            Helper::IsNan => {
                let limit = if ty == Type::F64 { "0xffe0000000000000lu" } else { "0xff000000u" };
                function(&one, "bool", &[format!("return (bitcast<{u}>(x) << 1u) > {limit};")])
            }
            Helper::Min | Helper::Max => {
                let (beats, merge) =
                    if matches!(helper, Helper::Min) { ("<", "|") } else { (">", "&") };
                let [x_nan, y_nan] = ["x", "y"].map(|arg| self.call(Helper::IsNan, ty, arg));
                let zeros = format!("((a | b) << 1u) == 0{}", integer_suffix(ty));
                let lines = [
                    format!("let a = bitcast<{u}>(x); let b = bitcast<{u}>(y);"),
                    format!("let best = select(select(b, a, x {beats} y), a {merge} b, {zeros});"),
                    format!("return bitcast<{t}>(select(select(best, a, {y_nan}), b, {x_nan}));"),
                ];
                function(&two, t, &lines)
            }
            Helper::ToUnsigned(to) | Helper::ToSigned(to) => {
                // WGSL's conversion stops at the last float below the limit, and ignores NaN.
                let signed = matches!(helper, Helper::ToSigned(_));
                let (r, nan) = (type_name(to), self.call(Helper::IsNan, ty, "x"));
                let converted =
                    if signed { format!("{r}({}(x))", signed_name(to)) } else { format!("{r}(x)") };
                let (max, suffix) = (to.mask() >> u32::from(signed), integer_suffix(to));
                let limit = format!("{t}({:e})", max as f64 + 1.0);
                let lines = [
                    format!("let saturated = select({converted}, {max}{suffix}, x >= {limit});"),
                    format!("return select(saturated, 0{suffix}, {nan});"),
                ];
                function(&one, r, &lines)
            }
            Helper::RotateLeft => {
                let mask = ty.bits() - 1;
                let left = format!("x << (u32(y) & {mask}u)");
                function(&two, t, &[format!("return ({left}) | (x >> ((0u - u32(y)) & {mask}u));")])
            }
            Helper::CountOnes => halves("u64(countOneBits(low) + countOneBits(high))"),
            Helper::LeadingZeros => halves(
                "u64(select(countLeadingZeros(high), 32u + countLeadingZeros(low), high == 0u))",
            ),
            Helper::TrailingZeros => halves(
                "u64(select(countTrailingZeros(low), 32u + countTrailingZeros(high), low == 0u))",
            ),
            Helper::ReverseBits => {
                halves("(u64(reverseBits(low)) << 32u) | u64(reverseBits(high))")
            }
        }
    }
}

impl Helper {
    fn stem(self) -> &'static str {
        match self {
            Helper::Opaque => "opaque",
            Helper::Apart => "apart",
            Helper::FromBits => "from_bits",
            Helper::IsNan => "is_nan",
            Helper::Negate => "negate",
            Helper::Magnitude => "magnitude",
            Helper::WithSign => "with_sign",
            Helper::Min => "min",
            Helper::Max => "max",
            Helper::ToUnsigned(Type::I64) => "u64_from",
            Helper::ToUnsigned(_) => "u32_from",
            Helper::ToSigned(Type::I64) => "i64_from",
            Helper::ToSigned(_) => "i32_from",
            Helper::RotateLeft => "rotate_left",
            Helper::CountOnes => "count_ones",
            Helper::LeadingZeros => "leading_zeros",
            Helper::TrailingZeros => "trailing_zeros",
            Helper::ReverseBits => "reverse_bits",
        }
    }
}

/// What ends a literal of the unsigned integer of this width.
pub(super) fn integer_suffix(ty: Type) -> &'static str {
    if ty.bits() == 64 { "lu" } else { "u" }
}
