//! Constants and pure operations.

use super::disguise::{hidden, hidden_amount, hides_amount, hides_operand, unsaturable, whole};
use super::function::FunctionWriter;
use super::helpers::{Helper, integer_suffix};
use super::{not_legal, signed_name, type_name};
use anykern_core::backend::DriverError;
use anykern_core::ir::{Binary, Compare, Convert, Op, Type, Unary, Value};

impl FunctionWriter<'_> {
    /// An expression for a value, which needs no parentheses.
    pub(super) fn value(&mut self, value: Value) -> String {
        let Some(bits) = self.function.as_constant(value) else { return self.name(value) };
        let ty = self.function.ty(value);
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let literal = match ty {
            Type::Bool => return (bits != 0).to_string(),
            Type::I32 | Type::I64 if bits < 1 << 16 => {
                return format!("{bits}{}", integer_suffix(ty));
            }
            Type::I32 | Type::I64 => return format!("{bits:#x}{}", integer_suffix(ty)),
            Type::F32 if single.is_normal() || bits == 0 => format!("{single:?}f"),
            Type::F64 if double.is_normal() || bits == 0 => format!("{double:?}lf"),
            _ => {
                self.helpers.call(Helper::FromBits, ty, format!("{bits:#x}{}", integer_suffix(ty)))
            }
        };
        self.hide(Helper::Opaque, ty, literal)
    }

    /// Like [`value`](Self::value), but never a constant expression. WGSL evaluates those itself,
    /// and refuses the module if one overflows or is not finite.
    pub(super) fn variable(&mut self, value: Value) -> String {
        let expression = self.value(value);
        match self.function.as_constant(value) {
            Some(_) => self.temporary(expression),
            None => expression,
        }
    }

    fn hide(&mut self, how: Helper, ty: Type, expression: String) -> String {
        if ty.is_float() && self.context.dialect.hides_floats {
            return self.helpers.call(how, ty, expression);
        }
        expression
    }

    /// The operands of an operator, of which at least one is not a constant expression.
    fn operands(&mut self, a: Value, b: Value) -> (String, String) {
        let both_constant = self.function.as_constant(b).is_some();
        (if both_constant { self.variable(a) } else { self.value(a) }, self.value(b))
    }

    pub(super) fn operation(&mut self, result: Value, op: Op) -> Result<(), DriverError> {
        let ty = self.function.ty(result);
        let axis = |axis: u8| ["x", "y", "z"][usize::from(axis)];
        let mut expression = match op {
            Op::Unary(op, a) => {
                if op == Unary::Sqrt {
                    self.radicands.insert(result, a);
                }
                self.unary(op, ty, a)
            }
            Op::Binary(op, a, b) if ty.is_float() => self.float_binary(op, ty, a, b),
            Op::Binary(op, a, b) => self.integer_binary(op, ty, a, b)?,
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Convert(op, a) => self.convert(op, ty, a),
            Op::Fma(a, b, c) => {
                let (a, b) = self.operands(a, b);
                format!("fma({a}, {b}, {})", self.value(c))
            }
            Op::Select(condition, a, b) => {
                format!(
                    "select({}, {}, {})",
                    self.value(b),
                    self.value(a),
                    self.variable(condition)
                )
            }
            Op::GroupId(n) => format!("group.{}", axis(n)),
            Op::LocalId(n) => format!("local.{}", axis(n)),
        };
        if !matches!(op, Op::Select(..)) {
            expression = self.hide(Helper::Opaque, ty, expression);
        }
        self.define(result, expression);
        Ok(())
    }

    fn unary(&mut self, op: Unary, ty: Type, a: Value) -> String {
        let a = self.variable(a);
        let (builtin, helper) = match op {
            Unary::Not if ty == Type::Bool => return format!("!{a}"),
            Unary::Not => return format!("~{a}"),
            Unary::CountOnes => ("countOneBits", Some(Helper::CountOnes)),
            Unary::LeadingZeros => ("countLeadingZeros", Some(Helper::LeadingZeros)),
            Unary::TrailingZeros => ("countTrailingZeros", Some(Helper::TrailingZeros)),
            Unary::ReverseBits => ("reverseBits", Some(Helper::ReverseBits)),
            Unary::Neg => ("-", Some(Helper::Negate)),
            Unary::Abs => ("abs", Some(Helper::Magnitude)),
            Unary::Sqrt => ("sqrt", None),
            Unary::Floor => ("floor", Some(Helper::WithSign)),
            Unary::Ceil => ("ceil", Some(Helper::WithSign)),
            Unary::Trunc => ("trunc", Some(Helper::WithSign)),
            Unary::RoundEven => ("round", Some(Helper::WithSign)),
            Unary::FastExp2 => ("exp2", None),
            Unary::FastLog2 => ("log2", None),
            Unary::FastSin => ("sin", None),
            Unary::FastCos => ("cos", None),
        };
        let needs_help = match op {
            _ if ty.is_integer() => ty == Type::I64,
            Unary::Neg | Unary::Abs => self.context.dialect.hides_floats,
            _ => !self.context.module.fast_math,
        };
        match helper.filter(|_| needs_help) {
            Some(helper @ Helper::WithSign) => {
                self.helpers.call(helper, ty, format!("{builtin}({a}), {a}"))
            }
            Some(helper) => self.helpers.call(helper, ty, a),
            None => format!("{builtin}({a})"),
        }
    }

    fn float_binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> String {
        let fast = self.context.module.fast_math;
        let one = if ty == Type::F64 { 1f64.to_bits() } else { 1f32.to_bits().into() };
        if op == Binary::Div
            && (fast || ty == Type::F32 && self.context.dialect.estimates_division32)
            && self.function.as_constant(a) == Some(one)
        {
            return match self.radicands.get(&b) {
                Some(&radicand) => format!("inverseSqrt({})", self.variable(radicand)),
                None => format!("1.0 / {}", self.variable(b)),
            };
        }
        let (a, b) = self.operands(a, b);
        let built_in = fast || self.context.dialect.exact_min_max;
        match op {
            Binary::Add => format!("{a} + {b}"),
            Binary::Mul => format!("{a} * {b}"),
            Binary::Sub => format!("{a} - {}", self.hide(Helper::Apart, ty, b)),
            Binary::Div if fast => format!("{a} / {b}"),
            // Vulkan lets a division be inexact, so even there a driver may take a shortcut that it sees.
            Binary::Div => format!("{a} / {}", self.helpers.call(Helper::Apart, ty, b)),
            Binary::Min if built_in => format!("min({a}, {b})"),
            Binary::Min => self.helpers.call(Helper::Min, ty, format!("{a}, {b}")),
            _ if built_in => format!("max({a}, {b})"),
            _ => self.helpers.call(Helper::Max, ty, format!("{a}, {b}")),
        }
    }

    fn integer_binary(
        &mut self,
        op: Binary,
        ty: Type,
        a: Value,
        b: Value,
    ) -> Result<String, DriverError> {
        let (u, i) = (type_name(ty), signed_name(ty));
        let [first, constant] = [a, b].map(|value| self.function.as_constant(value));
        let (a, b) = self.operands(a, b);
        let [a, b] = [(a, first), (b, constant)].map(|(text, bits)| match bits {
            Some(bits) if hides_operand(op, ty, bits) => hidden(ty, &text),
            _ => text,
        });
        let amount = || match constant.map(|amount| amount % u64::from(ty.bits())) {
            Some(amount) if hides_amount(op, amount) => hidden_amount(amount),
            Some(amount) => format!("{amount}u"),
            None if ty == Type::I64 => format!("(u32({b}) & 63u)"),
            None => format!("({b} & 31u)"),
        };
        Ok(match op {
            Binary::Add => format!("{a} + {b}"),
            Binary::Sub => format!("{a} - {b}"),
            Binary::Mul => format!("{a} * {b}"),
            // This never runs, but WGSL refuses a divisor that it can see to be zero.
            Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS if constant == Some(0) => a,
            Binary::DivU => format!("{a} / {b}"),
            Binary::RemU if constant == Some(2) => {
                format!("{a} & {}", hidden(ty, &format!("{u}(1)")))
            }
            Binary::RemU => format!("{a} % {b}"),
            Binary::DivS => format!("{u}({i}{} / {i}({b}))", hidden(ty, &a)),
            Binary::RemS => format!("{u}({i}{} % {i}({b}))", hidden(ty, &a)),
            Binary::And => format!("{a} & {b}"),
            Binary::Or => format!("{a} | {b}"),
            Binary::Xor if ty == Type::Bool => format!("{a} != {b}"),
            Binary::Xor => format!("{a} ^ {b}"),
            Binary::Shl => format!("{a} << {}", amount()),
            Binary::ShrU => format!("{a} >> {}", amount()),
            Binary::ShrS => format!("{u}({i}({a}) >> {})", amount()),
            Binary::RotateLeft => self.helpers.call(Helper::RotateLeft, ty, format!("{a}, {b}")),
            Binary::MinU => unsaturable(ty, format!("min({a}, {b})")),
            Binary::MaxU => unsaturable(ty, format!("max({a}, {b})")),
            Binary::MinS => format!("{u}(min({i}({a}), {i}({b})))"),
            Binary::MaxS => format!("{u}(max({i}({a}), {i}({b})))"),
            Binary::MulHighU | Binary::MulHighS | Binary::Div | Binary::Min | Binary::Max => {
                return Err(not_legal(op));
            }
        })
    }

    fn compare(&mut self, op: Compare, x: Value, y: Value) -> String {
        let ty = self.function.ty(x);
        let (a, b) = self.operands(x, y);
        if ty.is_float() && x == y && matches!(op, Compare::Eq | Compare::Ne) {
            // A test for NaN, which must work under `fast_math` too.
            let not = if op == Compare::Eq { "!" } else { "" };
            return format!("{not}{}", self.helpers.call(Helper::IsNan, ty, a));
        }
        let (a, b) = match op {
            Compare::LtS | Compare::LeS => (a, b),
            _ if self.function.as_constant(x).is_some() => (unsaturable(ty, a), b),
            _ => (a, unsaturable(ty, b)),
        };
        let (b, i) = (self.hide(Helper::Apart, ty, b), signed_name(ty));
        match op {
            Compare::Eq => format!("{a} == {b}"),
            // naga's `!=` is false on NaN.
            Compare::Ne if ty.is_float() => format!("!({a} == {b})"),
            Compare::Ne => format!("{a} != {b}"),
            Compare::LtU | Compare::Lt => format!("{a} < {b}"),
            Compare::LeU | Compare::Le => format!("{a} <= {b}"),
            Compare::LtS => format!("{i}({a}) < {i}({b})"),
            Compare::LeS => format!("{i}({a}) <= {i}({b})"),
        }
    }

    fn convert(&mut self, op: Convert, to: Type, a: Value) -> String {
        let (from, t, a) = (self.function.ty(a), type_name(to), self.variable(a));
        match op {
            Convert::ZeroExtend | Convert::Truncate | Convert::FromUnsigned | Convert::Float => {
                format!("{t}({a})")
            }
            Convert::SignExtend => format!("u64(i64(i32({a})))"),
            Convert::FromSigned => format!("{t}({}({a}))", signed_name(from)),
            Convert::ToUnsigned if (from, to) == (Type::F32, Type::I64) => {
                whole(&self.helpers.call(Helper::ToUnsigned(to), from, a))
            }
            Convert::ToUnsigned => self.helpers.call(Helper::ToUnsigned(to), from, a),
            Convert::ToSigned => self.helpers.call(Helper::ToSigned(to), from, a),
            Convert::Bitcast => format!("bitcast<{t}>({a})"),
        }
    }
}
