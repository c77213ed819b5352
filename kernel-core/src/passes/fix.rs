//! Makes constants of some parameters of the entry.

use super::edit::Substitution;
use crate::ir::Module;

/// Takes the position and the bits of each. The parameters stay, and are no longer read.
pub fn fix_params(module: &mut Module, values: impl Iterator<Item = (usize, u64)>) {
    let (entry, mut fixed) = (&mut module.functions[module.entry.index()], Substitution::default());
    for (position, bits) in values {
        let param = entry.params[position];
        fixed.set(param, entry.constant(entry.ty(param), bits));
    }
    fixed.apply(&mut entry.body);
}
