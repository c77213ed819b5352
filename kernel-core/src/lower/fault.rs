//! Checks, panics, and the messages that they leave.

use super::message::Draft;
use super::value::{Place, Scalar, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::ir::{self, Inst, SiteId};
use crate::kernel::FaultSite;
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, Message};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Sites {
    pub(super) all: Vec<FaultSite>,
    numbers: FxHashMap<FaultSite, SiteId>,
}

impl Lowering {
    /// Faults unless the condition holds. `text` goes around the values.
    pub(super) fn check(
        &mut self,
        condition: ir::Value,
        text: &[impl AsRef<str>],
        values: &[Scalar],
    ) -> Lowered<()> {
        self.check_with(condition, || Draft {
            text: text.iter().map(|piece| piece.as_ref().to_owned()).collect(),
            holes: FaultSite::plain_holes(values.len()),
            values: values.to_vec(),
            stream: None,
        })
    }

    /// Faults unless a call of the host has `succeeded`.
    pub(super) fn check_host_call(
        &mut self,
        succeeded: ir::Value,
        name: &str,
        status: Scalar,
    ) -> Lowered<()> {
        let text = vec![format!("`{name}`")];
        self.check_with(succeeded, || Draft { text, values: vec![status], ..Draft::new(None) })
    }

    fn check_with(&mut self, condition: ir::Value, draft: impl FnOnce() -> Draft) -> Lowered<()> {
        let known = self.b.function.as_constant(condition);
        if known == Some(1) || self.options.trusted {
            return Ok(());
        }
        let draft = draft();
        let values = draft.values.iter().map(|value| value.ir).collect();
        let site = self.site_of(draft);
        self.b.push(Inst::Check { condition, site, values });
        if known == Some(0) { Err(UNREACHABLE) } else { Ok(()) }
    }

    /// The site that has this message on the present line.
    pub(super) fn site_of(&mut self, Draft { text, holes, values, .. }: Draft) -> SiteId {
        let site = FaultSite {
            file: self.module.files.get(self.b.at.file as usize).cloned().unwrap_or_default(),
            line: self.b.at.line,
            text,
            holes,
            values: values.iter().map(|value| value.ty).collect(),
        };
        let Sites { all, numbers } = &mut self.faults;
        *numbers.entry(site).or_insert_with_key(|site| {
            all.push(site.clone());
            SiteId(all.len() as u32 - 1)
        })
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
    pub(super) fn fail(&mut self, text: &str) -> Lowered {
        let never = self.truth(false);
        self.check(never, &[text], &[])?;
        Err(UNREACHABLE)
    }

    /// The same, with the user's message.
    pub(super) fn panic(&mut self, message: &Message) -> Lowered {
        let (draft, never) = (self.draft(message, None)?, self.truth(false));
        self.check_with(never, || draft)?;
        Err(UNREACHABLE)
    }
}
