//! Arrays with several axes.

use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::ir::{Binary, Compare, Type};
use crate::kernel::{FaultSite, Input};

impl Lowering {
    /// The view of an argument, given the reference to all its elements.
    pub(super) fn view(&mut self, elements: Value, argument: usize, rank: usize) -> Lowered {
        let shape = self.array_of(self.array_len(rank)?, |this, axis| {
            Ok(Value::usize(this.input(Input::Extent { argument, axis: axis as usize }, Type::I64)))
        })?;
        Ok(Value::Record(Kind::library("View", &["elements", "shape"]), [elements, shape].into()))
    }

    pub(super) fn view_method(&mut self, name: &str, view: &Place, index: &Value) -> Lowered {
        let shape = self.named_field(view.clone(), "shape").and_then(|shape| self.peek(&shape))?;
        let (shape, index) = (self.axes(&shape)?, self.axes(index)?);
        let inside = index.iter().zip(&shape).map(|(i, n)| self.compare(Compare::LtU, i.ir, n.ir));
        let inside: Vec<_> = inside.collect();
        match name {
            "has" => {
                let all = inside.into_iter().reduce(|a, b| self.binary(Binary::And, a, b));
                return Ok(Value::bool(all.unwrap_or_else(|| self.truth(true))));
            }
            // One check for each axis, so that each can be proved on its own.
            "index" => (0..).zip(inside).try_for_each(|(axis, inside)| {
                let (text, values) = out_of_bounds(axis, &shape, &index);
                self.check(inside, &text, &values)
            })?,
            _ => {}
        }
        let position = index.iter().zip(&shape).fold(self.index_constant(0), |before, (i, n)| {
            let rows = self.binary(Binary::Mul, before, n.ir);
            self.binary(Binary::Add, rows, i.ir)
        });
        let elements = self.named_field(view.clone(), "elements").and_then(|at| self.strip(at))?;
        self.element(&elements, position).map(Value::reference)
    }

    fn axes(&mut self, array: &Value) -> Lowered<Vec<Scalar>> {
        let &Value::Array(_, rank) = array else { return self.mismatch("an array of indices") };
        self.elements(array, rank)?.iter().map(|number| self.scalar(number)).collect()
    }
}

/// The whole shape and index, or else that axis of them, if a fault has no room for more.
fn out_of_bounds(axis: usize, shape: &[Scalar], index: &[Scalar]) -> (Vec<String>, Vec<Scalar>) {
    let (text, values) = if 2 * shape.len() <= FaultSite::MAX_VALUES {
        let list = vec!["{}"; shape.len()].join(", ");
        (format!("the shape is [{list}] but the index is [{list}]"), [shape, index].concat())
    } else {
        (
            format!("axis {axis} has length {{}} but its index is {{}}"),
            vec![shape[axis], index[axis]],
        )
    };
    (format!("index out of bounds: {text}").split("{}").map(String::from).collect(), values)
}
