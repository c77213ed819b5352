//! Splits loads and stores that move more than the target can at once.

use super::rewrite;
use crate::ir::{Address, Inst, Module};

/// Leaves no run of more than `widest` bytes.
pub(super) fn split(module: &mut Module, widest: u32) {
    rewrite::expand(module, |b, inst| {
        let address = *inst.address()?;
        let cells = (widest / address.cell.size()).max(1) as usize;
        let piece = |n: usize| Address {
            offset: address.offset + (n * cells) as u32 * address.cell.size(),
            ..address
        };
        match inst {
            Inst::Load { results, .. } if results.len() > cells => {
                for (n, results) in results.chunks(cells).enumerate() {
                    b.push(Inst::Load { address: piece(n), results: results.to_vec() });
                }
            }
            Inst::Store { values, .. } if values.len() > cells => {
                for (n, values) in values.chunks(cells).enumerate() {
                    b.push(Inst::Store { address: piece(n), values: values.to_vec() });
                }
            }
            _ => return None,
        }
        Some(inst.results().to_vec())
    });
}
