//! The pure operations.
//!
//! Where PTX differs from the IR: shifts clamp their amount, bit counts and shift amounts have 32
//! bits at any width, and only the conversion from `f32` to 32 bits turns NaN into zero.

use super::function::FunctionEmitter;
use super::registers::{Operand, storage};
use super::roots::is_one;
use anykern_core::ir::{Binary, Compare, Convert, Op, Type, Unary, Value};

impl FunctionEmitter<'_> {
    pub(super) fn operation(&mut self, result: Value, op: Op) {
        if self.joined_roots.contains_key(&result) {
            return;
        }
        let (ty, to) = (self.function.ty(result), self.operand(result));
        match op {
            Op::Unary(op, a) => self.unary(op, ty, &to, a),
            Op::Binary(op, a, b) => self.binary(op, ty, &to, a, b),
            Op::Compare(op, a, b) => self.compare(op, &to, a, b),
            Op::Convert(op, a) => self.convert(op, ty, &to, a),
            Op::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|value| self.operand(value));
                put!(self, "fma.rn.{} {to}, {a}, {b}, {c}", storage(ty));
            }
            Op::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|value| self.operand(value));
                if ty == Type::Bool {
                    let unless = self.compute(ty, "not.pred", &[&condition]);
                    let a = self.compute(ty, "and.pred", &[&condition, &a]);
                    let b = self.compute(ty, "and.pred", &[&unless, &b]);
                    put!(self, "or.pred {to}, {a}, {b}");
                } else {
                    put!(self, "selp.{} {to}, {a}, {b}, {condition}", storage(ty));
                }
            }
            Op::GroupId(axis) => put!(self, "mov.u32 {to}, %ctaid.{}", axis_name(axis)),
            Op::LocalId(axis) => self.local_id(&to, axis),
        }
    }

    fn local_id(&mut self, to: &str, axis: u8) {
        let group = self.layout.module.group;
        if group == self.layout.block {
            put!(self, "mov.u32 {to}, %tid.{}", axis_name(axis));
        } else {
            let stride: u32 = group[..usize::from(axis)].iter().product();
            put!(self, "mov.u32 {to}, %tid.x");
            put!(self, "div.u32 {to}, {to}, {stride}");
            put!(self, "rem.u32 {to}, {to}, {}", group[usize::from(axis)]);
        }
    }

    fn unary(&mut self, op: Unary, ty: Type, to: &str, a: Value) {
        let (t, a) = (storage(ty), self.in_register(a));
        match op {
            Unary::Not => put!(self, "not.{t} {to}, {a}"),
            Unary::CountOnes => self.count("popc", ty, to, &a),
            Unary::LeadingZeros => self.count("clz", ty, to, &a),
            Unary::TrailingZeros => {
                let mirrored = self.compute(ty, format_args!("brev.{t}"), &[&a]);
                self.count("clz", ty, to, &mirrored);
            }
            Unary::ReverseBits => put!(self, "brev.{t} {to}, {a}"),
            Unary::Neg => put!(self, "neg.{t} {to}, {a}"),
            Unary::Abs => put!(self, "abs.{t} {to}, {a}"),
            Unary::Sqrt => put!(self, "sqrt.{}.{t} {to}, {a}", self.precision(ty)),
            Unary::Floor => put!(self, "cvt.rmi.{t}.{t} {to}, {a}"),
            Unary::Ceil => put!(self, "cvt.rpi.{t}.{t} {to}, {a}"),
            Unary::Trunc => put!(self, "cvt.rzi.{t}.{t} {to}, {a}"),
            Unary::RoundEven => put!(self, "cvt.rni.{t}.{t} {to}, {a}"),
            Unary::FastExp2 => put!(self, "ex2.approx.ftz.f32 {to}, {a}"),
            Unary::FastLog2 => put!(self, "lg2.approx.ftz.f32 {to}, {a}"),
            Unary::FastSin => put!(self, "sin.approx.ftz.f32 {to}, {a}"),
            Unary::FastCos => put!(self, "cos.approx.ftz.f32 {to}, {a}"),
        }
    }

    fn count(&mut self, name: &str, ty: Type, to: &str, a: &str) {
        if ty == Type::I32 {
            put!(self, "{name}.b32 {to}, {a}");
        } else {
            let count = self.compute(Type::I32, format_args!("{name}.b64"), &[a]);
            put!(self, "cvt.u64.u32 {to}, {count}");
        }
    }

    /// The modifier of a division or a root.
    fn precision(&self, ty: Type) -> &'static str {
        if self.layout.module.fast_math && ty == Type::F32 { "approx.ftz" } else { "rn" }
    }

    fn binary(&mut self, op: Binary, ty: Type, to: &str, a: Value, b: Value) {
        let exact = ty.is_float() && !self.layout.module.fast_math;
        let plain = if ty.is_float() { 'f' } else { 's' };
        let (name, class) = match op {
            Binary::Add => (if exact { "add.rn" } else { "add" }, plain),
            Binary::Sub => (if exact { "sub.rn" } else { "sub" }, plain),
            Binary::Mul if ty.is_integer() => ("mul.lo", 's'),
            Binary::Mul => (if exact { "mul.rn" } else { "mul" }, 'f'),
            Binary::Div => return self.divide(ty, to, a, b),
            Binary::DivU => ("div", 'u'),
            Binary::DivS => ("div", 's'),
            Binary::RemU => ("rem", 'u'),
            Binary::RemS => ("rem", 's'),
            Binary::MulHighU if ty == Type::I32 => return self.high_word('u', to, a, b),
            Binary::MulHighS if ty == Type::I32 => return self.high_word('s', to, a, b),
            Binary::MulHighU => ("mul.hi", 'u'),
            Binary::MulHighS => ("mul.hi", 's'),
            Binary::And => ("and", 'b'),
            Binary::Or => ("or", 'b'),
            Binary::Xor => ("xor", 'b'),
            Binary::Shl => ("shl", 'b'),
            Binary::ShrU => ("shr", 'u'),
            Binary::ShrS => ("shr", 's'),
            Binary::RotateLeft => return self.rotate(ty, to, a, b),
            Binary::MinU => ("min", 'u'),
            Binary::MinS => ("min", 's'),
            Binary::MaxU => ("max", 'u'),
            Binary::MaxS => ("max", 's'),
            Binary::Min => ("min", 'f'),
            Binary::Max => ("max", 'f'),
        };
        let a = self.operand(a);
        let b = match op {
            Binary::Shl | Binary::ShrU | Binary::ShrS => self.shift_amount(b),
            _ => self.operand(b),
        };
        match ty {
            Type::Bool => put!(self, "{name}.pred {to}, {a}, {b}"),
            _ => put!(self, "{name}.{class}{} {to}, {a}, {b}", ty.bits()),
        }
    }

    /// Not `mul.hi`: the compiler of CUDA 13.0 joins that to a following sum, and then takes two
    /// such sums for equal although their other terms differ.
    fn high_word(&mut self, sign: char, to: &str, a: Value, b: Value) {
        let [a, b] = [a, b].map(|value| self.operand(value));
        let product = self.compute(Type::I64, format_args!("mul.wide.{sign}32"), &[&a, &b]);
        let high = self.compute(Type::I64, "shr.u64", &[&product, "32"]);
        put!(self, "cvt.u32.u64 {to}, {high}");
    }

    fn divide(&mut self, ty: Type, to: &str, a: Value, b: Value) {
        if let Some(&square) = self.joined_roots.get(&b) {
            return self.divide_by_root(ty, to, a, square);
        }
        let (t, precision, b) = (storage(ty), self.precision(ty), self.in_register(b));
        if is_one(self.function, a) {
            put!(self, "rcp.{precision}.{t} {to}, {b}");
        } else {
            let a = self.operand(a);
            put!(self, "div.{precision}.{t} {to}, {a}, {b}");
        }
    }

    /// An amount modulo its own width, in 32 bits.
    fn shift_amount(&mut self, amount: Value) -> Operand {
        let mask = self.function.ty(amount).bits() - 1;
        if let Some(bits) = self.function.as_constant(amount) {
            return (bits & u64::from(mask)).to_string().into();
        }
        let amount = self.low_word(amount);
        self.compute(Type::I32, "and.b32", &[&amount, &mask.to_string()])
    }

    /// The low 32 bits of an integer.
    pub(super) fn low_word(&mut self, value: Value) -> Operand {
        if self.function.ty(value) == Type::I32 {
            return self.operand(value);
        }
        let wide = self.in_register(value);
        self.compute(Type::I32, "cvt.u32.u64", &[&wide])
    }

    fn rotate(&mut self, ty: Type, to: &str, a: Value, amount: Value) {
        let a = self.in_register(a);
        if ty == Type::I32 {
            let amount = self.operand(amount);
            put!(self, "shf.l.wrap.b32 {to}, {a}, {a}, {amount}");
        } else {
            let left = self.shift_amount(amount);
            let right = self.compute(Type::I32, "sub.s32", &["64", &left]);
            let high = self.compute(ty, "shl.b64", &[&a, &left]);
            let low = self.compute(ty, "shr.u64", &[&a, &right]);
            put!(self, "or.b64 {to}, {high}, {low}");
        }
    }

    fn compare(&mut self, op: Compare, to: &str, a: Value, b: Value) {
        let ty = self.function.ty(a);
        let test = match op {
            Compare::Eq if ty.is_float() => "eq.f",
            Compare::Eq => "eq.u",
            Compare::Ne if ty.is_float() => "neu.f",
            Compare::Ne => "ne.u",
            Compare::LtU => "lt.u",
            Compare::LeU => "le.u",
            Compare::LtS => "lt.s",
            Compare::LeS => "le.s",
            Compare::Lt => "lt.f",
            Compare::Le => "le.f",
        };
        let [a, b] = [a, b].map(|value| self.operand(value));
        put!(self, "setp.{test}{} {to}, {a}, {b}", ty.bits());
    }

    fn convert(&mut self, op: Convert, ty: Type, to: &str, a: Value) {
        let source = self.function.ty(a);
        let (wanted, given, a) = (ty.bits(), source.bits(), self.in_register(a));
        match op {
            Convert::ZeroExtend if source == Type::Bool => {
                put!(self, "selp.b{wanted} {to}, 1, 0, {a}");
            }
            Convert::ZeroExtend | Convert::Truncate => {
                put!(self, "cvt.u{wanted}.u{given} {to}, {a}")
            }
            Convert::SignExtend => put!(self, "cvt.s64.s32 {to}, {a}"),
            Convert::FromUnsigned => put!(self, "cvt.rn.f{wanted}.u{given} {to}, {a}"),
            Convert::FromSigned => put!(self, "cvt.rn.f{wanted}.s{given} {to}, {a}"),
            Convert::ToUnsigned | Convert::ToSigned => {
                let sign = if op == Convert::ToSigned { 's' } else { 'u' };
                put!(self, "cvt.rzi.{sign}{wanted}.f{given} {to}, {a}");
                if (source, ty) != (Type::F32, Type::I32) {
                    let nan =
                        self.compute(Type::Bool, format_args!("setp.nan.f{given}"), &[&a, &a]);
                    put!(self, "selp.b{wanted} {to}, 0, {to}, {nan}");
                }
            }
            Convert::Float if ty == Type::F64 => put!(self, "cvt.f64.f32 {to}, {a}"),
            Convert::Float => put!(self, "cvt.rn.f32.f64 {to}, {a}"),
            Convert::Bitcast => put!(self, "mov.b{wanted} {to}, {a}"),
        }
    }
}

fn axis_name(axis: u8) -> char {
    ['x', 'y', 'z'][usize::from(axis)]
}
