//! Loops. Ranges and slices are counted, and any other iterator is asked for its `next`.

use super::control::Way;
use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::ir::{self, Binary, Exit, Inst};
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, Block, Expr, LabelId, Pattern};

/// Each pass over a loop widens some variable, and real programs settle in two or three.
const MAX_PASSES: usize = 32;
/// Copies of arrays up to this length need no loop.
const MAX_UNROLLED: u32 = 8;

/// A loop's body. It gets the position of its target and its parameters, and gives their next values.
type Turn<'a> = dyn FnMut(&mut Lowering, usize, &[ir::Value]) -> Lowered<Vec<ir::Value>> + 'a;

impl Lowering {
    fn looping(&mut self, way: Way, initial: &[ir::Value], body: &mut Turn<'_>) -> Lowered {
        for _ in 0..MAX_PASSES {
            let position = self.open_target(way);
            let label = self.frame.targets[position].label;
            let params: Vec<_> =
                initial.iter().map(|&value| self.b.function.new_value(self.b.ty(value))).collect();
            self.nodes.enter_loop();
            let block = self.closed(|this| {
                body(this, position, &params).map(|next| Exit::Continue(label, next))
            });
            let (is_stale, target) =
                (self.nodes.leave_loop(), self.frame.targets.pop().expect("opened above"));
            let body = block?;
            if !is_stale {
                let inst = Inst::Loop {
                    label,
                    params,
                    initial: initial.to_vec(),
                    body,
                    results: Vec::new(),
                };
                let result = self.finish_target(&target, inst)?;
                return if target.used { Ok(result) } else { Err(UNREACHABLE) };
            }
        }
        self.reject(
            "this loop builds a chain of references, which kernels cannot have; use indices",
        )
    }

    fn loop_body(&mut self, label: LabelId, body: &Block) -> Lowered<()> {
        self.leavable(Way::Continue(label), |this, _| this.block(body)).map(drop)
    }

    pub(super) fn endless_loop(&mut self, label: LabelId, body: &Block) -> Lowered {
        self.looping(Way::Break(label), &[], &mut |this, _, _| {
            this.loop_body(label, body).map(|()| Vec::new())
        })
    }

    pub(super) fn while_loop(&mut self, label: LabelId, condition: &Expr, body: &Block) -> Lowered {
        self.looping(Way::Break(label), &[], &mut |this, end, _| {
            this.require_all(condition, end)?;
            this.loop_body(label, body).map(|()| Vec::new())
        })
    }

    /// Runs `body` for each integer of `start..end`.
    pub(super) fn counted(
        &mut self,
        way: Way,
        start: Scalar,
        end: Scalar,
        mut body: impl FnMut(&mut Self, Scalar) -> Lowered<()>,
    ) -> Lowered {
        self.looping(way, &[start.ir], &mut |this, exit, params| {
            let counter = Scalar { ty: start.ty, ir: params[0] };
            let goes_on = this.relation(BinaryOp::Lt, counter, end);
            this.require(goes_on, exit)?;
            body(this, counter)?;
            Ok(vec![this.binary_with(Binary::Add, counter.ir, 1)])
        })
    }

    /// Runs `body` for each integer of `start..=end`.
    fn counted_through(
        &mut self,
        way: Way,
        start: Scalar,
        end: Scalar,
        mut body: impl FnMut(&mut Self, Scalar) -> Lowered<()>,
    ) -> Lowered {
        let greatest = self.number(end.ty, super::arithmetic::limits(end.ty).1).ir;
        // A narrow integer has room for one more in its 32 bits.
        if end.ty.bits() < 32 || self.b.function.as_constant(end.ir).is_some() && end.ir != greatest
        {
            let past = Scalar { ty: end.ty, ir: self.binary_with(Binary::Add, end.ir, 1) };
            return self.counted(way, start, past, body);
        }
        // The first test bounds the counter, and a launch can show that the second always holds.
        self.looping(way, &[start.ir], &mut |this, exit, params| {
            let counter = Scalar { ty: start.ty, ir: params[0] };
            let inside = this.relation(BinaryOp::Le, counter, end);
            this.require(inside, exit)?;
            body(this, counter)?;
            let next = Scalar { ty: start.ty, ir: this.binary_with(Binary::Add, counter.ir, 1) };
            let grows = this.relation(BinaryOp::Lt, counter, next);
            this.require(grows, exit)?;
            Ok(vec![next.ir])
        })
    }

    /// Runs `body` for each index of an array.
    pub(super) fn repeat(
        &mut self,
        len: u32,
        mut body: impl FnMut(&mut Self, ir::Value) -> Lowered<()>,
    ) -> Lowered<()> {
        if len <= MAX_UNROLLED {
            return (0..len).try_for_each(|i| {
                let index = self.index_constant(i.into());
                body(self, index)
            });
        }
        let [start, end] = [0, len.into()].map(|bound| self.number(Primitive::U64, bound));
        self.counted(Way::Internal, start, end, |this, i| body(this, i.ir)).map(drop)
    }

    pub(super) fn for_loop(
        &mut self,
        label: LabelId,
        pattern: &Pattern,
        iterable: &Expr,
        body: &Block,
    ) -> Lowered {
        let iterator = self.expr(iterable).and_then(|iterable| self.iterator_of(iterable))?;
        let way = Way::Break(label);
        let visit = |this: &mut Self, item: Value| {
            this.bind_value(pattern, item)?;
            this.loop_body(label, body)
        };
        if let Value::Record(Kind::Struct(_), fields) = &iterator {
            match fields[..] {
                [Value::Scalar(start), Value::Scalar(end)] => {
                    return self.counted(way, start, end, |this, i| visit(this, Value::Scalar(i)));
                }
                [Value::Scalar(start), Value::Scalar(end), Value::Scalar(done)]
                    if self.b.function.as_constant(done.ir) == Some(0) =>
                {
                    return self
                        .counted_through(way, start, end, |this, i| visit(this, Value::Scalar(i)));
                }
                _ => {}
            }
        }
        let len = self.indexed_len(&iterator)?;
        let iterator = Value::reference(self.variable("iterator", &iterator)?);
        if let Some(len) = len {
            let start = self.number(Primitive::U64, 0);
            return self.counted(way, start, len, |this, i| {
                let item = this.builtin_method("item", vec![iterator.clone(), Value::Scalar(i)])?;
                visit(this, item)
            });
        }
        self.looping(way, &[], &mut |this, end, _| {
            let next = Place::Value(this.builtin_method("next", vec![iterator.clone()])?);
            let is_some = this.is_variant(&next, 1)?;
            this.require(is_some, end)?;
            let item = this.field(&next, 1, 0).and_then(|item| this.load(&item))?;
            visit(this, item).map(|()| Vec::new())
        })
    }

    /// The length of an iterator whose items can be had by position.
    fn indexed_len(&mut self, iterator: &Value) -> Lowered<Option<Scalar>> {
        let is_indexed = self.library_function("is_indexed", vec![iterator.clone()])?;
        if is_indexed != Value::bool(self.truth(true)) {
            return Ok(None);
        }
        let len = self.builtin_method("len", vec![iterator.clone()])?;
        self.scalar(&len).map(Some)
    }
}
