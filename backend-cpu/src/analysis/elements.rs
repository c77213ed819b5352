//! Gives all accesses to a thread's own element one index.
//!
//! An array inside an element is reached as `(element × len + n) × size`. Once `n` is a constant,
//! that is a field like any other, and can share a [bundle](super::Bundles) with them.

use anykern_core::ir::{Access, Address, Binary, Function, Inst, Module, Op, Space, Value};
use rustc_hash::FxHashMap;

pub(crate) fn address_by_element(module: &mut Module) {
    for function in &mut module.functions {
        let scaled = scaled_values(function);
        function.body.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                if let Inst::Load { address, .. } | Inst::Store { address, .. } =
                    &mut statement.inst
                    && let Space::Global { access: Access::Own, .. } =
                        module.memories[address.memory.index()].space
                    && let Some(field) =
                        scaled.get(&address.index).and_then(|&index| as_field(address, index))
                {
                    *address = field;
                }
            }
        });
    }
}

/// `element × factor + constant`.
#[derive(Clone, Copy)]
struct Scaled {
    element: Value,
    factor: u32,
    constant: u32,
}

fn scaled_values(function: &Function) -> FxHashMap<Value, Scaled> {
    let mut scaled: FxHashMap<Value, Scaled> = FxHashMap::default();
    function.body.walk(&mut |statement| {
        let Inst::Let(result, Op::Binary(op, a, b)) = statement.inst else { return };
        let Some(number) = function.as_constant(b).and_then(|bits| u16::try_from(bits).ok()) else {
            return;
        };
        let found = match op {
            Binary::Mul => Some(Scaled { element: a, factor: number.into(), constant: 0 }),
            Binary::Add => {
                scaled.get(&a).map(|&a| Scaled { constant: a.constant + u32::from(number), ..a })
            }
            _ => None,
        };
        scaled.extend(
            found.filter(|found| found.constant < found.factor).map(|found| (result, found)),
        );
    });
    scaled
}

fn as_field(address: &Address, index: Scaled) -> Option<Address> {
    let stride = address.stride.checked_mul(index.factor)?;
    let offset = address.offset.checked_add(address.stride * index.constant)?;
    Some(Address { index: index.element, stride, offset, ..*address })
}
