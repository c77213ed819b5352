//! Threads that each use a few adjacent cells of shared memory, in random order.

use super::{assert_as_interpreted, devices};
use crate::compile::Tuning;
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, Inst, Module, Op, Space, Type,
};
use anykern_core::testing::{self, Case, Rng};

const THREADS: u32 = 32;

fn case(seed: u64) -> Case {
    let mut rng = Rng::new(seed);
    let (cell, step) = (rng.pick(&[Cell::I32, Cell::I64]), rng.pick(&[2, 3, 4, 7, 16, 17]));
    // Two planes, whose distance need not be a multiple of the step.
    let plane = THREADS * step + rng.below(3);
    let mut module = Module { group: [THREADS, 1, 1], ..Module::new("transposing") };
    let data = module.add_memory("data", Space::Global { binding: 0, access: Access::Racy });
    let tile = module.add_memory("tile", Space::Shared { cell, len: 2 * plane });
    let mut b = Builder::new("transposing");
    let lane = b.op(Type::I32, Op::LocalId(0));
    let copy = |b: &mut Builder, from, to| {
        for n in 0..2 * step {
            let first = n % step * THREADS + n / step * plane;
            let index = b.binary_with(Binary::Add, lane, first.into());
            let value = b.load(Address::element(from, cell, index));
            b.store(Address::element(to, cell, index), value);
        }
    };
    copy(&mut b, data, tile);
    b.push(Inst::Barrier);

    // The first thread's base wraps below zero.
    let behind = rng.pick(&[0, 1, step]);
    let (start, back) =
        (b.binary_with(Binary::Mul, lane, step.into()), b.constant(Type::I32, behind.into()));
    let base = b.binary(Binary::Sub, start, back);
    let active = b.compare_with(Compare::LtU, lane, rng.pick(&[THREADS, THREADS - 3]).into());
    b.if_then(active, |b| {
        let mut total = b.constant(cell.ty(), 1);
        for _ in 0..4 * step {
            let ahead = behind + rng.below(step) + rng.pick(&[0, plane]);
            let address =
                Address::element(tile, cell, b.binary_with(Binary::Add, base, ahead.into()));
            if rng.percent(50) {
                let value = b.load(address);
                total = b.binary(Binary::Add, total, value);
            } else {
                b.store(address, total);
            }
        }
        Exit::Yield(Vec::new())
    });
    b.push(Inst::Barrier);
    copy(&mut b, tile, data);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    Case::device(module, &[], vec![rng.bytes((2 * plane * cell.size()) as usize)], [1; 3])
}

#[test]
fn adjacent_shared_cells_keep_their_order() {
    let devices = devices(Tuning::default());
    testing::seeds(0..12).for_each(|seed| assert_as_interpreted(&devices, &case(seed), seed));
}
