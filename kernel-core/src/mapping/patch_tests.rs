//! Plans that give a hardware thread several kernel threads, on the interpreter.

use super::{Job, Plan, Profile, Source, map, reciprocal};
use crate::backend::Capabilities;
use crate::interpret::Program;
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, Inst, Module, Space, Type,
};
use crate::kernel::{Input, Parameter, Passing, Signature};
use crate::types::DataType;
use crate::{passes, validate};

const DEPTH: u64 = 5;

/// Adds `a[i + k] × a[j + k]` over k to its own element, and returns the sum.
fn product() -> (Module, Signature) {
    let (mut module, mut b) = (Module::new("product"), Builder::new("product"));
    let out = module.add_memory("out", Space::Global { binding: 0, access: Access::Own });
    let a = module.add_memory("a", Space::Global { binding: 1, access: Access::Read });
    let [index, i, j, depth] = [(); 4].map(|()| b.param(Type::I64));
    let own = Address::element(out, Cell::I32, index);
    let initial = vec![b.constant(Type::I64, 0), b.load(own)];
    let sum = b.repeat(initial, &[Type::I32], |b, label, params| {
        let done = b.compare(Compare::LeU, depth, params[0]);
        b.if_then(done, |_| Exit::Break(label, vec![params[1]]));
        let [x, y] = [i, j].map(|first| {
            let at = b.binary(Binary::Add, first, params[0]);
            b.load(Address::element(a, Cell::I32, at))
        });
        let product = b.binary(Binary::Mul, x, y);
        let sum = b.binary(Binary::Add, params[1], product);
        Exit::Continue(label, vec![b.binary_with(Binary::Add, params[0], 1), sum])
    })[0];
    let column = b.convert(Convert::Truncate, j, Type::I32);
    let marked = b.binary(Binary::Add, sum, column);
    b.store(own, marked);
    module.add_function(b.finish_returning(vec![sum]));
    let array =
        |name: &str, passing| Parameter { name: name.into(), ty: DataType::of::<u32>(), passing };
    let signature = Signature {
        arguments: vec![
            array("out", Passing::Element { written: true }),
            array("a", Passing::Slice { written: false }),
        ],
        inputs: vec![Input::Index, Input::Coordinate(0), Input::Coordinate(1), Input::Len(1)],
        result: DataType::of::<u32>(),
        grid_rank: Some(2),
    };
    (module, signature)
}

fn words(values: impl Iterator<Item = usize>) -> Vec<u8> {
    values.flat_map(|value| (value as u32).to_le_bytes()).collect()
}

#[test]
fn each_thread_of_a_ragged_grid_runs_once() {
    let (module, signature) = product();
    let tiled = |per_thread| Plan::Tiled { group: [4, 2, 1], per_thread, collect: true };
    let flat =
        Plan::Flat { group: 8, per_thread: 4, interleaved: true, huge: false, collect: true };
    for plan in [tiled([1, 1]), tiled([1, 4]), tiled([2, 1]), tiled([4, 4]), flat] {
        let mut mapped = map(&module, &signature, plan);
        passes::finish(&mut mapped.module, &Capabilities::ALL);
        validate::device_module(&mapped.module, &Capabilities::ALL).unwrap();
        let program = Program::new(&mapped.module);
        for grid @ [height, width] in [[1, 1], [8, 16], [19, 45]] {
            let threads = height * width;
            let ones = words((0..threads).map(|_| 1));
            let mut bindings = [ones, words(0..64), vec![0; 4 * threads]];
            for piece in plan.pieces(&grid, 0..threads as u64, [2; 3]) {
                let param = |&source: &Source| match source {
                    Source::Extent(axis) => grid[axis] as u64,
                    Source::Start(axis) => piece.start[usize::from(axis)],
                    Source::Threads(axis) => piece.threads[usize::from(axis)].into(),
                    Source::Position => piece.position,
                    Source::Multiplier(axis) => reciprocal(grid[axis] as u64).0,
                    Source::Shift(axis) => reciprocal(grid[axis] as u64).1,
                    Source::Input(_) | Source::Record => DEPTH,
                };
                let params: Vec<_> = mapped.params.iter().map(param).collect();
                program.dispatch(&params, &mut bindings, piece.groups).unwrap();
            }
            let sum = |at| {
                (0..DEPTH as usize).fold(1, |sum, k| sum + (at / width + k) * (at % width + k))
            };
            assert_eq!(bindings[0], words((0..threads).map(|at| sum(at) + at % width)), "{plan:?}");
            assert_eq!(bindings[2], words((0..threads).map(sum)), "{plan:?}");
        }
    }
}

#[test]
fn a_large_product_shares_its_loads() {
    let (module, signature) = product();
    let profile = &Profile::of(&module, &signature);
    let plan =
        |grid| Plan::for_run(Job { profile, capabilities: &Capabilities::ALL, grid }, None, None);
    assert!(matches!(plan(&[256, 256]), Plan::Tiled { per_thread: [1, 1], .. }));
    let large = plan(&[4096, 4096]);
    assert!(matches!(large, Plan::Tiled { per_thread: [4, 4], .. }), "{large:?}");

    let (mapped, mut loads) = (map(&module, &signature, large).module, 0);
    mapped.function(mapped.entry).body.walk(&mut |statement| {
        loads += u32::from(
            matches!(statement.inst, Inst::Load { address, .. } if address.memory.0 == 1),
        );
    });
    // Four rows and four columns, and the two of the lone threads at the grid's edge.
    assert_eq!(loads, 4 + 4 + 2);
}
