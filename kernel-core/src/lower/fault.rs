//! Checks, panics, and the messages that they leave.

use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::ir::{Inst, SiteId};
use crate::kernel::FaultSite;
use crate::types::Primitive;
use crate::{front::Adt, ir};
use anykern_syntax::BinaryOp;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Sites {
    pub(super) all: Vec<FaultSite>,
    numbers: FxHashMap<FaultSite, SiteId>,
}

/// A message that is being put together.
struct Message {
    /// One piece more than there are values.
    text: Vec<String>,
    values: Vec<Scalar>,
}

impl Message {
    fn write(&mut self, text: &str) {
        self.text.last_mut().into_iter().for_each(|piece| piece.push_str(text));
    }
}

impl Lowering {
    /// Faults unless the condition holds. `text` goes around the values.
    pub(super) fn check(
        &mut self,
        condition: ir::Value,
        text: &[impl AsRef<str>],
        values: &[Scalar],
    ) -> Lowered<()> {
        let known = self.b.function.as_constant(condition);
        if known == Some(1) || self.options.trusted {
            return Ok(());
        }
        let site = FaultSite {
            file: self.module.files.get(self.b.at.file as usize).cloned().unwrap_or_default(),
            line: self.b.at.line,
            text: text.iter().map(|piece| piece.as_ref().to_owned()).collect(),
            values: values.iter().map(|value| value.ty).collect(),
        };
        let Sites { all, numbers } = &mut self.faults;
        let site = *numbers.entry(site).or_insert_with_key(|site| {
            all.push(site.clone());
            SiteId(all.len() as u32 - 1)
        });
        self.b.push(Inst::Check {
            condition,
            site,
            values: values.iter().map(|value| value.ir).collect(),
        });
        if known == Some(0) { Err(UNREACHABLE) } else { Ok(()) }
    }

    pub(super) fn check_index(&mut self, index: Scalar, len: ir::Value) -> Lowered<()> {
        let len = Scalar { ty: Primitive::U64, ir: len };
        if index.ty != len.ty {
            return self.mismatch("an index of type `usize`");
        }
        let inside = self.relation(BinaryOp::Lt, index, len);
        self.check(
            inside,
            &["index out of bounds: the len is ", " but the index is ", ""],
            &[len, index],
        )
    }

    /// Faults where a debug build would, if that was asked for. `method` names the operator.
    pub(super) fn check_overflow(&mut self, method: &str, operands: &[Scalar]) -> Lowered<()> {
        if !self.options.overflow_checks
            || self.frame.instance.is_library
            || !operands[0].ty.is_integer()
        {
            return Ok(());
        }
        let (verb, sign) = match method {
            "add" => ("add", " + "),
            "sub" => ("subtract", " - "),
            "mul" => ("multiply", " * "),
            "shl" => ("shift left", " << "),
            "shr" => ("shift right", " >> "),
            "neg" => ("negate", ""),
            _ => return Ok(()),
        };
        let fits = if let ("shl" | "shr", &[value, amount]) = (method, operands) {
            let (amount, width) = (
                self.cast(amount, Primitive::U64),
                self.number(Primitive::U64, value.ty.bits().into()),
            );
            self.relation(BinaryOp::Lt, amount, width)
        } else {
            let args = operands.iter().map(|&operand| Value::Scalar(operand)).collect();
            let outcome = self.builtin_method(&format!("overflowing_{method}"), args)?;
            let flag = self.field(&Place::Value(outcome), 0, 1)?;
            let overflowed = self.scalar(&Value::reference(flag))?.ir;
            self.unary(ir::Unary::Not, overflowed)
        };
        let opening = format!("attempt to {verb} with overflow: ");
        self.check(fits, &[&opening, sign, ""][..=operands.len()], operands)
    }

    /// Always faults.
    pub(super) fn panic(&mut self, text: &[String], shown: &[&Value]) -> Lowered {
        let mut message = Message { text: vec![String::new()], values: Vec::new() };
        for (position, piece) in text.iter().enumerate() {
            message.write(piece);
            if let Some(value) = shown.get(position) {
                self.show(value, &mut message)?;
            }
        }
        let never = self.truth(false);
        self.check(never, &message.text, &message.values)?;
        Err(UNREACHABLE)
    }

    /// Writes a value much as `{:?}` would. What does not fit becomes `..`.
    fn show(&mut self, value: &Value, message: &mut Message) -> Lowered<()> {
        let room = FaultSite::MAX_VALUES - message.values.len();
        match self.stripped(value)? {
            Value::Record(Kind::Text(text), _) => message.write(&text),
            Value::Scalar(scalar) if room > 0 => {
                message.values.push(scalar);
                message.text.push(String::new());
            }
            Value::Record(Kind::Tuple, fields) => self.show_list("(", &fields, ")", message)?,
            Value::Record(Kind::Struct(adt), fields) => {
                self.show_variant(adt, 0, &fields, message)?
            }
            Value::Enum(adt, tag, ref variants)
                if let Some(variant) = self.b.function.as_constant(tag)
                    && let Some(Some(fields)) = variants.get(variant as usize) =>
            {
                self.show_variant(adt, variant as usize, fields, message)?;
            }
            Value::Array(first, len) if len as usize <= room => {
                let elements = self.elements(&Value::Array(first, len), len)?;
                self.show_list("[", &elements, "]", message)?;
            }
            _ => message.write(".."),
        }
        Ok(())
    }

    fn show_variant(
        &mut self,
        adt: &Adt,
        variant: usize,
        fields: &[Value],
        message: &mut Message,
    ) -> Lowered<()> {
        message.write(if adt.is_enum {
            adt.variants[variant].name
        } else {
            adt.name.trim_start_matches("core::")
        });
        if fields.is_empty() { Ok(()) } else { self.show_list("(", fields, ")", message) }
    }

    fn show_list(
        &mut self,
        open: &str,
        values: &[Value],
        close: &str,
        message: &mut Message,
    ) -> Lowered<()> {
        message.write(open);
        for (position, value) in values.iter().enumerate() {
            message.write(if position == 0 { "" } else { ", " });
            self.show(value, message)?;
        }
        message.write(close);
        Ok(())
    }
}
