//! The methods of core's traits that have no tree: built-in, derived and provided ones.

use super::call::{Function, Resolved, Source};
use super::expr::core_type;
use super::value::{Kind, Place, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::front::{Adt, Fields, Given, Methods};
use anykern_syntax::{BinaryOp, UnaryOp};
use std::rc::Rc;

const OPERATORS: [BinaryOp; 16] = {
    use BinaryOp::{
        Add, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub,
    };
    [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge]
};

/// Whether this method of one of core's traits takes `&self`.
pub(super) fn borrows_operands(method: &str) -> bool {
    matches!(method, "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "partial_cmp" | "cmp")
}

fn method(methods: Methods, name: &str) -> Function {
    Function { name: name.into(), source: Source::Impl(methods) }
}

/// The fields that a derived comparison has yet to look at.
#[derive(Clone, Copy)]
struct Compared<'a> {
    method: &'a str,
    places: [&'a Place; 2],
    variant: usize,
    /// The impl for each field of the variant.
    impls: &'a [Methods],
}

impl Lowering {
    pub(super) fn builtin_unary(&mut self, op: UnaryOp, operand: &Value) -> Lowered {
        match self.stripped(operand)? {
            Value::Scalar(scalar) => {
                if op == UnaryOp::Neg {
                    self.check_overflow("neg", &[scalar])?;
                }
                Ok(Value::Scalar(self.negate(op, scalar)))
            }
            other => {
                self.builtin_method(if op == UnaryOp::Neg { "neg" } else { "not" }, vec![other])
            }
        }
    }

    pub(super) fn builtin_binary(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Lowered {
        match (self.stripped(a)?, self.stripped(b)?) {
            (Value::Scalar(a), Value::Scalar(b)) => {
                self.check_overflow(op.method(), &[a, b])?;
                self.arithmetic(op, a, b)
            }
            (real @ Value::Scalar(_), complex) => {
                self.builtin_method(&format!("real_{}", op.method()), vec![complex, real])
            }
            (complex, other) => self.builtin_method(op.method(), vec![complex, other]),
        }
    }

    pub(super) fn trait_method(
        &mut self,
        name: &str,
        methods: Methods,
        resolved: &Resolved,
        mut args: Vec<Value>,
    ) -> Lowered {
        match (resolved, name, &args[..]) {
            (Resolved::Builtin(Given::Datum(zero)), _, _) => {
                let zero = self.datum(zero)?;
                if args.is_empty() {
                    Ok(zero)
                } else {
                    let convert = if name == "try_from" { "try_convert" } else { "convert" };
                    self.library_function(convert, vec![zero, args.remove(0)])
                }
            }
            (Resolved::Builtin(_), "neg", [a]) => self.builtin_unary(UnaryOp::Neg, a),
            (Resolved::Builtin(_), "not", [a]) => self.builtin_unary(UnaryOp::Not, a),
            (Resolved::Builtin(_), "cmp", _) => self.library_function("compare", args),
            (Resolved::Builtin(_), "partial_cmp", _) => {
                self.library_function("compare_partially", args)
            }
            (Resolved::Builtin(_), _, [a, b])
                if let Some(op) = OPERATORS.into_iter().find(|op| op.method() == name) =>
            {
                self.builtin_binary(op, a, b)
            }
            (Resolved::Fieldwise(fields, impls), "default", _) => {
                self.derived_default(*fields, impls)
            }
            (Resolved::Fieldwise(fields, impls), "eq" | "partial_cmp" | "cmp", [a, b]) => {
                let [a, b] =
                    [self.strip(Place::Value(a.clone()))?, self.strip(Place::Value(b.clone()))?];
                self.derived_comparison(
                    *fields,
                    Compared { method: name, places: [&a, &b], variant: 0, impls },
                )
            }
            _ => {
                let required = match name {
                    "ne" => "eq",
                    "lt" | "le" | "gt" | "ge" => "partial_cmp",
                    "min" | "max" | "clamp" => "cmp",
                    _ => return self.reject(format!("kernels do not have `{name}` for this type")),
                };
                args.push(method(methods, required).into());
                self.library_function(name, args)
            }
        }
    }

    fn derived_default(&mut self, fields: Fields, impls: &[Methods]) -> Lowered {
        let default = |methods: &Methods| self.invoke(&method(*methods, "default"), Vec::new());
        let values: Rc<[Value]> = impls.iter().map(default).collect::<Lowered<_>>()?;
        Ok(match fields {
            Fields::Adt(adt, variant) => self.variant(adt, variant, values),
            Fields::Tuple => Value::Record(Kind::Tuple, values),
            Fields::Array(len) => {
                Value::Array(Rc::new(Place::Value(values[0].clone())), self.array_len(len)?)
            }
        })
    }

    fn derived_comparison(&mut self, fields: Fields, compared: Compared<'_>) -> Lowered {
        match fields {
            Fields::Array(_) => {
                let mut args: Vec<_> =
                    compared.places.map(|place| Value::reference(place.clone())).into();
                args.push(method(compared.impls[0], compared.method).into());
                self.library_function(&format!("slices_{}", compared.method), args)
            }
            Fields::Adt(adt, _) if adt.is_enum => self.compare_variants(adt, compared),
            _ => self.compare_fields(compared, 0),
        }
    }

    /// Compares two enums, given that they are not both one of the variants before this.
    fn compare_variants(&mut self, adt: &'static Adt, compared: Compared<'_>) -> Lowered {
        let Some(variant) = adt.variants.get(compared.variant) else {
            let mut discriminants = Vec::new();
            for place in compared.places {
                let Value::Enum(_, tag, _) = self.peek(place)? else {
                    return self.mismatch("an enum");
                };
                discriminants.push(Value::Scalar(self.discriminant(adt, tag)));
            }
            return match compared.method {
                "eq" => self.builtin_binary(BinaryOp::Eq, &discriminants[0], &discriminants[1]),
                "cmp" => self.library_function("compare", discriminants),
                _ => self.library_function("compare_partially", discriminants),
            };
        };
        let (own, others) =
            compared.impls.split_at_checked(variant.fields.len()).ok_or(UNREACHABLE)?;
        let later = Compared { variant: compared.variant + 1, impls: others, ..compared };
        let first = if own.is_empty() {
            self.truth(false)
        } else {
            self.is_variant(compared.places[0], compared.variant)?
        };
        let both =
            self.and_then(first, |this| this.is_variant(compared.places[1], compared.variant))?;
        self.branch(
            both,
            |this| this.compare_fields(Compared { impls: own, ..compared }, 0),
            |this| this.compare_variants(adt, later),
        )
    }

    /// Compares the fields from this position on.
    fn compare_fields(&mut self, compared: Compared<'_>, position: usize) -> Lowered {
        let Some(&methods) = compared.impls.get(position) else {
            return self.equal(compared.method);
        };
        let mut operands = Vec::new();
        for place in compared.places {
            operands.push(Value::reference(self.field(place, compared.variant, position)?));
        }
        let outcome = self.invoke(&method(methods, compared.method), operands)?;
        if position + 1 == compared.impls.len() {
            return Ok(outcome);
        }
        let (equal, place) = (self.equal(compared.method)?, Place::Value(outcome.clone()));
        let is_equal = self.equals_constant(&place, &equal)?;
        self.branch(is_equal, |this| this.compare_fields(compared, position + 1), |_| Ok(outcome))
    }

    /// What a comparison gives for equal values.
    fn equal(&mut self, method: &str) -> Lowered {
        let (ordering, option) = core_type("Equal").zip(core_type("Some")).ok_or(UNREACHABLE)?;
        let equal = self.variant(ordering, 1, Rc::default());
        Ok(match method {
            "eq" => Value::bool(self.truth(true)),
            "cmp" => equal,
            _ => self.variant(option, 1, Rc::new([equal])),
        })
    }
}
