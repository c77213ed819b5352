//! The pure operations, as expressions. OpenCL takes a shift's amount modulo the width, as the IR
//! does.

use super::function::FunctionEmitter;
use super::type_name;
use anykern_core::ir::{Binary, Compare, Convert, Op, Type, Unary, Value};

impl FunctionEmitter<'_> {
    pub(super) fn operation(&mut self, ty: Type, op: Op) -> String {
        match op {
            Op::Unary(op, a) => self.unary(op, ty, a),
            Op::Binary(op, a, b) => {
                self.loosened(op, ty, a, b).unwrap_or_else(|| self.binary(op, ty, a, b))
            }
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Convert(op, a) => self.convert(op, ty, a),
            Op::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|value| self.operand(value));
                format!("fma({a}, {b}, {c})")
            }
            Op::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|value| self.operand(value));
                format!("{condition} ? {a} : {b}")
            }
            Op::GroupId(axis) => format!("(uint)get_group_id({axis})"),
            Op::LocalId(axis) => {
                let (group, axis) = (self.layout.module.group, usize::from(axis));
                if group == self.layout.group {
                    return format!("(uint)get_local_id({axis})");
                }
                let stride: u32 = group[..axis].iter().product();
                format!("(uint)get_local_id(0) / {stride}u % {}u", group[axis])
            }
        }
    }

    /// An integer, seen with a sign.
    fn signed(&mut self, value: Value) -> String {
        format!("as_{}({})", signed_name(self.function.ty(value)), self.operand(value))
    }

    fn unary(&mut self, op: Unary, ty: Type, a: Value) -> String {
        let a = self.operand(a);
        let function = match op {
            Unary::Not if ty == Type::Bool => return format!("!{a}"),
            Unary::Not => return format!("~{a}"),
            Unary::Neg => return format!("-{a}"),
            Unary::TrailingZeros => return format!("popcount(~{a} & ({a} - 1))"),
            Unary::ReverseBits => &self.routines.reverse_bits(ty),
            Unary::CountOnes => "popcount",
            Unary::LeadingZeros => "clz",
            Unary::Abs => "fabs",
            Unary::Sqrt if self.layout.module.fast_math && ty == Type::F32 => "native_sqrt",
            Unary::Sqrt => "sqrt",
            Unary::Floor => &self.rounding("floor", ty),
            Unary::Ceil => &self.rounding("ceil", ty),
            Unary::Trunc => &self.rounding("trunc", ty),
            Unary::RoundEven => &self.rounding("rint", ty),
            Unary::FastExp2 => "native_exp2",
            Unary::FastLog2 => "native_log2",
            Unary::FastSin => "native_sin",
            Unary::FastCos => "native_cos",
        };
        format!("{function}({a})")
    }

    fn rounding(&mut self, function: &str, ty: Type) -> String {
        match self.layout.dialect.rounds_reliably {
            true => function.to_owned(),
            false => self.routines.guarded_rounding(function, ty),
        }
    }

    /// The faster form of a float operation that `fast_math` allows, if there is one.
    fn loosened(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<String> {
        if !(self.layout.module.fast_math && ty.is_float()) {
            return None;
        }
        Some(match (op, self.definition(b)) {
            // The compiler fuses only within one expression.
            (Binary::Add, _) => format!("{} + {}", self.term(a), self.term(b)),
            (Binary::Sub, _) => format!("{} - {}", self.term(a), self.term(b)),
            (Binary::Mul, _) => format!("{} * {}", self.operand(a), self.operand(b)),
            (Binary::Div, Some(Op::Unary(Unary::Sqrt, square))) => {
                let root = if ty == Type::F32 { "native_rsqrt" } else { "rsqrt" };
                format!("{} * {root}({})", self.operand(a), self.operand(square))
            }
            (Binary::Div, _) if ty == Type::F32 => {
                format!("native_divide({}, {})", self.operand(a), self.operand(b))
            }
            (Binary::Min, _) => format!("fmin({}, {})", self.operand(a), self.operand(b)),
            (Binary::Max, _) => format!("fmax({}, {})", self.operand(a), self.operand(b)),
            _ => return None,
        })
    }

    /// A value, written out if it is a product.
    fn term(&mut self, value: Value) -> String {
        match self.definition(value) {
            Some(Op::Binary(Binary::Mul, a, b)) => {
                format!("{} * {}", self.operand(a), self.operand(b))
            }
            _ => self.operand(value),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> String {
        enum Form<'a> {
            Infix(&'a str),
            Call(&'a str),
        }
        let form = match op {
            Binary::Add => Form::Infix("+"),
            Binary::Sub => Form::Infix("-"),
            Binary::Mul if ty.is_float() && self.layout.dialect.fuses_regardless => {
                Form::Call(&self.routines.lone_product(ty))
            }
            Binary::Mul => Form::Infix("*"),
            Binary::Div | Binary::DivU | Binary::DivS => Form::Infix("/"),
            Binary::RemU | Binary::RemS => Form::Infix("%"),
            Binary::MulHighU | Binary::MulHighS => Form::Call("mul_hi"),
            Binary::And => Form::Infix("&"),
            Binary::Or => Form::Infix("|"),
            Binary::Xor => Form::Infix("^"),
            Binary::Shl => Form::Infix("<<"),
            Binary::ShrU | Binary::ShrS => Form::Infix(">>"),
            Binary::RotateLeft => Form::Call("rotate"),
            Binary::MinU | Binary::MinS => Form::Call("min"),
            Binary::MaxU | Binary::MaxS => Form::Call("max"),
            Binary::Min | Binary::Max => Form::Call(&self.routines.extremum(op, ty)),
        };
        let signed = matches!(
            op,
            Binary::DivS
                | Binary::RemS
                | Binary::MulHighS
                | Binary::ShrS
                | Binary::MinS
                | Binary::MaxS
        );
        let [a, b] =
            [a, b].map(|value| if signed { self.signed(value) } else { self.operand(value) });
        let expression = match form {
            Form::Infix(sign) => format!("{a} {sign} {b}"),
            Form::Call(name) => format!("{name}({a}, {b})"),
        };
        if signed { format!("as_{}({expression})", type_name(ty)) } else { expression }
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> String {
        let sign = match op {
            Compare::Eq => "==",
            Compare::Ne => "!=",
            Compare::LtU | Compare::LtS | Compare::Lt => "<",
            Compare::LeU | Compare::LeS | Compare::Le => "<=",
        };
        let signed = matches!(op, Compare::LtS | Compare::LeS);
        let [a, b] =
            [a, b].map(|value| if signed { self.signed(value) } else { self.operand(value) });
        format!("{a} {sign} {b}")
    }

    fn convert(&mut self, op: Convert, ty: Type, a: Value) -> String {
        let (to, operand) = (type_name(ty), self.operand(a));
        match op {
            Convert::FromSigned
                if (self.function.ty(a), ty) == (Type::I64, Type::F32)
                    && !self.layout.dialect.rounds_reliably =>
            {
                let a = self.signed(a);
                format!("{a} < 0 ? -(float)(0 - {operand}) : (float){operand}")
            }
            Convert::ZeroExtend | Convert::Truncate | Convert::FromUnsigned | Convert::Float => {
                format!("({to}){operand}")
            }
            Convert::SignExtend | Convert::FromSigned => format!("({to}){}", self.signed(a)),
            Convert::ToUnsigned | Convert::ToSigned => {
                // The standard sends NaN to zero too, but some drivers use a bare instruction.
                let range = if op == Convert::ToSigned { signed_name(ty) } else { to };
                format!("{operand} != {operand} ? 0 : as_{to}(convert_{range}_sat({operand}))")
            }
            Convert::Bitcast => format!("as_{to}({operand})"),
        }
    }
}

pub(super) fn signed_name(ty: Type) -> &'static str {
    if ty == Type::I64 { "long" } else { "int" }
}
