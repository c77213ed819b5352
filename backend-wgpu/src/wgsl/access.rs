//! Loads, stores and atomics, through the views that `memory` chose.

use super::function::FunctionWriter;
use super::memory::View;
use super::{signed_name, type_name};
use anykern_core::ir::{Address, AtomicOp, Type, Value};

/// A reference to an element or to one lane of it, and the number of lanes there.
type Place = (String, u32);

impl FunctionWriter<'_> {
    pub(super) fn load(&mut self, address: &Address, results: &[Value]) {
        let view = self.context.memories.view(address);
        let mut lanes = Vec::new();
        for (place, count) in self.places(view, address, results.len()) {
            if view.atomic {
                lanes.push(from_lane(view, format!("atomicLoad(&{place})")));
            } else if count == 1 {
                lanes.push(place);
            } else {
                let run = self.temporary(place);
                lanes.extend(
                    "xyzw".chars().take(count as usize).map(|lane| format!("{run}.{lane}")),
                );
            }
        }
        let ty = address.cell.ty();
        for (&result, lanes) in results.iter().zip(lanes.chunks(lanes.len() / results.len())) {
            let value = match lanes {
                [lane] if view.lane == ty => lane.clone(),
                [lane] if ty == Type::Bool => format!("{lane} != 0u"),
                [lane] => format!("bitcast<{}>({lane})", type_name(ty)),
                _ => format!(
                    "bitcast<{}>(u64({}) | (u64({}) << 32u))",
                    type_name(ty),
                    lanes[0],
                    lanes[1]
                ),
            };
            self.define(result, value);
        }
    }

    pub(super) fn store(&mut self, address: &Address, values: &[Value]) {
        let view = self.context.memories.view(address);
        let mut lanes = Vec::new();
        for &value in values {
            if view.lane == address.cell.ty() {
                lanes.push(self.value(value));
                continue;
            }
            let value = self.variable(value);
            if address.cell.ty() == Type::Bool {
                lanes.push(format!("u32({value})"));
            } else if view.lane_size() == address.cell.size() {
                lanes.push(format!("bitcast<{}>({value})", type_name(view.lane)));
            } else {
                let bits = self.temporary(format!("bitcast<u64>({value})"));
                lanes.extend([format!("u32({bits})"), format!("u32({bits} >> 32u)")]);
            }
        }
        let mut lanes = lanes.into_iter();
        for (place, count) in self.places(view, address, values.len()) {
            let value = lanes.by_ref().take(count as usize).collect::<Vec<_>>().join(", ");
            self.out.line(match count {
                _ if view.atomic => format!("atomicStore(&{place}, {});", to_lane(view, value)),
                1 => format!("{place} = {value};"),
                _ => format!("{place} = vec{count}({value});"),
            });
        }
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: &Address,
        operand: Value,
        result: Value,
    ) {
        let view = self.context.memories.view(address);
        let (place, _) = self.places(view, address, 1).remove(0);
        let plain = self.value(operand);
        let operand = to_lane(view, plain.clone());
        let call = |function| format!("{function}(&{place}, {operand})");
        let old = match op {
            AtomicOp::Load => format!("atomicLoad(&{place})"),
            AtomicOp::AddFloat => unreachable!("the capabilities leave it out"),
            AtomicOp::Swap => call("atomicExchange"),
            AtomicOp::Add => call("atomicAdd"),
            AtomicOp::And => call("atomicAnd"),
            AtomicOp::Or => call("atomicOr"),
            AtomicOp::Xor => call("atomicXor"),
            AtomicOp::MinU | AtomicOp::MaxU if view.signed => {
                let pick = if op == AtomicOp::MinU { "min" } else { "max" };
                let old = self.temporary_variable(format!("atomicLoad(&{place})"));
                let new =
                    to_lane(view, format!("{pick}({}, {plain})", from_lane(view, old.clone())));
                self.retry(&place, &old, &old, &new, "attempt.exchanged")
            }
            AtomicOp::MinU | AtomicOp::MinS => call("atomicMin"),
            AtomicOp::MaxU | AtomicOp::MaxS => call("atomicMax"),
            AtomicOp::CompareExchange(expected) => {
                // WGSL's may fail although the cell holds what was expected.
                let expected = to_lane(view, self.value(expected));
                let old = self.temporary_variable(expected.clone());
                let done = format!("attempt.exchanged || {old} != {expected}");
                self.retry(&place, &old, &expected, &operand, &done)
            }
        };
        self.define(result, from_lane(view, old));
    }

    /// Attempts an exchange until `done`, and keeps what each attempt found in `old`.
    fn retry(&mut self, place: &str, old: &str, expected: &str, new: &str, done: &str) -> String {
        self.out.open("loop {");
        self.out.line(format_args!(
            "let attempt = atomicCompareExchangeWeak(&{place}, {expected}, {new});"
        ));
        self.out.line(format_args!("{old} = attempt.old_value;"));
        self.out.line(format_args!("if {done} {{ break; }}"));
        self.out.close("}");
        old.into()
    }

    /// What holds a run of cells, in order.
    fn places(&mut self, view: &View, address: &Address, cells: usize) -> Vec<Place> {
        let (name, lanes) = (&view.name, view.lanes);
        let (size, element) = (cells as u32 * address.cell.size(), lanes * view.lane_size());
        let unit = if size >= element { element } else { view.lane_size() };
        let mut first = self.position(view, address, size, unit);
        if size != element {
            first = self.temporary(first);
        }
        let place = |n: u32| {
            let step = if n == 0 { String::new() } else { format!(" + {n}u") };
            if unit == element {
                (format!("{name}[{first}{step}]"), lanes)
            } else {
                (format!("{name}[{first} / {lanes}u][{first} % {lanes}u{step}]"), 1)
            }
        };
        (0..size / unit).map(place).collect()
    }

    /// Where an access of `size` bytes starts in its view, counted in `unit` bytes.
    fn position(&mut self, view: &View, address: &Address, size: u32, unit: u32) -> String {
        let (stride, mut offset) = (address.stride, address.offset);
        let index = match self.function.as_constant(address.index) {
            Some(index) => {
                // An access out of bounds never runs, but WGSL refuses one that it can see.
                let byte = u128::from(index) * u128::from(stride) + u128::from(offset);
                offset = if byte + u128::from(size) <= view.size.into() { byte as u32 } else { 0 };
                None
            }
            None if self.function.ty(address.index) == Type::I64 => {
                Some(format!("u32({})", self.value(address.index)))
            }
            None => Some(self.value(address.index)),
        };
        // The sum is aligned. If the stride and the offset are too, then so is the start.
        let aligned =
            offset.is_multiple_of(unit) && (index.is_none() || stride.is_multiple_of(unit));
        let scale = if aligned { unit } else { 1 };
        let start = view.start.as_ref();
        let terms = [
            start.map(|start| if aligned { format!("{start} / {unit}u") } else { start.clone() }),
            index.map(|i| if stride == scale { i } else { format!("{i} * {}u", stride / scale) }),
            (offset > 0).then(|| format!("{}u", offset / scale)),
        ];
        let sum = terms.into_iter().flatten().collect::<Vec<_>>().join(" + ");
        match aligned {
            true if sum.is_empty() => "0u".into(),
            true => sum,
            false => format!("({sum}) / {unit}u"),
        }
    }
}

fn to_lane(view: &View, value: String) -> String {
    if view.signed { format!("{}({value})", signed_name(view.lane)) } else { value }
}

fn from_lane(view: &View, value: String) -> String {
    if view.signed { format!("{}({value})", type_name(view.lane)) } else { value }
}
