//! Addresses a constant place in an array inside a thread's own element as a field of that element.
//!
//! Other passes then see which accesses are the same and which are neighbours.

use crate::ir::{Access, Address, Binary, Function, Inst, Module, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

pub(super) fn run(module: &mut Module) -> bool {
    let is_own = |space: &Space| matches!(space, Space::Global { access: Access::Own, .. });
    let own: Vec<_> = module.memories.iter().map(|memory| is_own(&memory.space)).collect();
    super::edit::each_body(module, |function, body| {
        let mut definitions = FxHashMap::default();
        body.walk(&mut |statement| {
            if let Inst::Let(value, Op::Binary(op @ (Binary::Add | Binary::Mul), a, b)) =
                statement.inst
                && let Some(constant) = function.as_constant(b)
            {
                definitions.insert(value, (op, a, constant));
            }
        });
        let mut changed = false;
        body.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                if let Inst::Load { address, .. } | Inst::Store { address, .. } =
                    &mut statement.inst
                    && own[address.memory.index()]
                    && let Some(field) = as_field(function, &definitions, *address)
                {
                    (*address, changed) = (field, true);
                }
            }
        });
        changed
    })
}

/// [`Access::Own`] promises that `element × len + n` does not wrap.
fn as_field(
    function: &Function,
    definitions: &FxHashMap<Value, (Binary, Value, u64)>,
    address: Address,
) -> Option<Address> {
    let (product, n) = match *definitions.get(&address.index)? {
        (Binary::Add, product, n) => (product, n),
        _ => (address.index, 0),
    };
    let (Binary::Mul, index, len) = *definitions.get(&product)? else { return None };
    let stride = u32::try_from(len).ok()?.checked_mul(address.stride)?;
    if n >= len || function.ty(index) != Type::I64 {
        return None;
    }
    let offset = address.offset.checked_add(n as u32 * address.stride)?;
    Some(Address { index, stride, offset, ..address })
}
