//! Makes an `F64` of an `I64` below 2⁵² by its bits, as random number generators need.
//!
//! AVX2 has no such conversion, and a GPU's runs at a fraction of the rate of an addition.

use super::edit::replace_results;
use crate::analysis::bounds::Bounds;
use crate::backend::Capabilities;
use crate::ir::{Binary, Convert, Function, Inst, Module, Op, Type, Value};

/// The float whose lowest 52 bits count in ones.
const BIAS: u64 = ((1u64 << 52) as f64).to_bits();

pub(super) fn run(module: &mut Module, target: &Capabilities) {
    let mut found = false;
    for function in &module.functions {
        function.body.walk(&mut |statement| found |= source(function, &statement.inst).is_some());
    }
    // Under `fast_math`, a driver might move the subtraction.
    if !found || !target.float64 || module.fast_math {
        return;
    }
    let bounds = Bounds::of(module);
    let ranges = bounds.graph.solve(&[]);
    for id in module.callees_first() {
        replace_results(&mut module.functions[id.index()], |b, position, inst| {
            let integer = source(&b.function, inst)?;
            let node = bounds.functions[id.index()].operands[position][0]?;
            (ranges[node].unsigned.1 < 1 << 52).then(|| {
                let bits = b.binary_with(Binary::Or, integer, BIAS);
                let biased = b.convert(Convert::Bitcast, bits, Type::F64);
                b.binary_with(Binary::Sub, biased, BIAS)
            })
        });
    }
}

/// The `I64` that a statement converts to an `F64`.
fn source(function: &Function, inst: &Inst) -> Option<Value> {
    let Inst::Let(result, Op::Convert(Convert::FromUnsigned | Convert::FromSigned, a)) = *inst
    else {
        return None;
    };
    ((function.ty(a), function.ty(result)) == (Type::I64, Type::F64)).then_some(a)
}
