//! What is particular to this backend's launches: faults, several cores, and `fast_math`.

use super::devices;
use crate::compile::Tuning;
use crate::isa::Isa;
use anykern_core::ir::{
    Access, Address, AtomicOp, Binary, Builder, Cell, Compare, Convert, Exit, MemoryId, Module, Op,
    Space, Type, Unary, Value,
};
use anykern_core::testing::Case;

const GROUP: u32 = 64;

/// A module with these global memories, whose body gets the thread's position.
fn module<const N: usize>(
    accesses: [Access; N],
    body: impl FnOnce(&mut Builder, [MemoryId; N], Value),
) -> Module {
    let mut module = Module { group: [GROUP, 1, 1], ..Module::new("test") };
    let memories = std::array::from_fn(|n| {
        module.add_memory("data", Space::Global { binding: n as u32, access: accesses[n] })
    });
    let mut b = Builder::new("test");
    let [id, local] = [Op::GroupId(0), Op::LocalId(0)].map(|op| b.op(Type::I32, op));
    let first = b.binary_with(Binary::Mul, id, GROUP.into());
    let index = b.binary(Binary::Add, first, local);
    body(&mut b, memories, index);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    module
}

fn cells(cell: Cell, bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(cell.size() as usize).map(|bytes| cell.read(bytes)).collect()
}

#[test]
fn a_fault_is_recorded_whole_and_its_thread_goes_no_further() {
    let mut module = module([Access::Own, Access::Racy], |b, [output, records], index| {
        let zero = b.constant(Type::I32, 0);
        let field =
            |n: u32| Address { offset: 4 * n, ..Address::element(records, Cell::I32, zero) };
        let fault = b.scope(&[Type::I32], |b, label| {
            let square = b.binary(Binary::Mul, index, index);
            let rest = b.binary_with(Binary::RemU, index, 7);
            let fails = b.compare_with(Compare::Eq, rest, 5);
            b.if_then(fails, |_| Exit::Break(label, vec![square]));
            b.store(Address::element(output, Cell::I32, index), square);
            Exit::Return(Vec::new())
        });
        let site = b.constant(Type::I32, 1);
        let before = b.atomic(AtomicOp::CompareExchange(zero), field(0), site);
        let late = b.compare(Compare::Ne, before, zero);
        b.if_then(late, |_| Exit::Return(Vec::new()));
        b.store(field(1), index);
        b.store(field(2), fault[0]);
    });
    module.fault_binding = Some(1);
    let case =
        Case::device(module, &[], vec![vec![0; 4 * 9 * GROUP as usize], vec![0; 12]], [9, 1, 1]);
    for cpu in devices(Tuning::default()) {
        // SAFETY: each thread writes its own element, and the one record.
        let bindings = unsafe { case.run_on(&cpu) };
        let [output, record] = [0, 1].map(|n| cells(Cell::I32, &bindings[n]));
        assert_eq!((record[0], record[1] % 7, record[2]), (1, 5, record[1] * record[1]));
        assert!(output.iter().skip(5).step_by(7).all(|&element| element == 0));
    }
}

#[test]
fn cores_lose_no_addition() {
    const THREADS: u64 = 1 << 16;
    let kinds = [
        (AtomicOp::Add, Cell::I32, 1, 1),
        (AtomicOp::Add, Cell::I64, 1 << 32, 1 << 32),
        (AtomicOp::AddFloat, Cell::I32, 1f32.to_bits().into(), 0),
        (AtomicOp::AddFloat, Cell::I64, 1f64.to_bits(), 0),
    ];
    // With more bins than threads, the cores share them. Otherwise each has a copy.
    for ((op, cell, one, unit), bins) in
        kinds.into_iter().flat_map(|kind| [(kind, 9), (kind, 2 * THREADS)])
    {
        let module = module([Access::Racy], |b, [histogram], index| {
            let (bin, one) = (b.binary_with(Binary::And, index, 7), b.constant(cell.ty(), one));
            b.atomic(op, Address::element(histogram, cell, bin), one);
        });
        let full = match (op, cell) {
            (AtomicOp::Add, _) => unit * THREADS / 8,
            (_, Cell::I32) => (THREADS as f32 / 8.0).to_bits().into(),
            _ => (THREADS as f64 / 8.0).to_bits(),
        };
        let bytes = vec![0; bins as usize * cell.size() as usize];
        let case = Case::device(module, &[], vec![bytes], [THREADS as u32 / GROUP, 1, 1]);
        for cpu in devices(Tuning::default()) {
            // SAFETY: there are at least eight bins.
            let found = cells(cell, &unsafe { case.run_on(&cpu) }[0]);
            assert_eq!(
                found[..9],
                [full, full, full, full, full, full, full, full, 0],
                "{op:?} of {cell:?}"
            );
        }
    }
}

#[test]
fn fast_math_stays_close() {
    let mut module = module([Access::Own], |b, [output], index| {
        let x = b.convert(Convert::FromUnsigned, index, Type::F32);
        let [three, root] = [b.constant(Type::F32, 3f32.to_bits().into()), b.unary(Unary::Sqrt, x)];
        let product = b.binary(Binary::Mul, x, root);
        let pairs =
            [(three, root), (x, three), (product, three), (three, product), (three, product)];
        let ops = [Binary::Div, Binary::Div, Binary::Sub, Binary::Sub, Binary::Add];
        for (n, (op, (left, right))) in (0..).zip(ops.into_iter().zip(pairs)) {
            let result = b.binary(op, left, right);
            b.store(
                Address { memory: output, cell: Cell::F32, index, stride: 20, offset: 4 * n },
                result,
            );
        }
    });
    module.fast_math = true;
    let case = Case::device(module, &[], vec![vec![0; 20 * GROUP as usize]], [1; 3]);
    for cpu in devices(Tuning::default()) {
        // SAFETY: each thread writes its own element.
        let found = cells(Cell::F32, &unsafe { case.run_on(&cpu) }[0]);
        let expected = (0..GROUP).map(|n| n as f32).flat_map(|x| {
            let product = x * x.sqrt();
            [3.0 / x.sqrt(), x / 3.0, product - 3.0, 3.0 - product, 3.0 + product]
        });
        for (found, expected) in found.iter().map(|&bits| f32::from_bits(bits as u32)).zip(expected)
        {
            assert!(
                found == expected || (found / expected - 1.0).abs() < 2e-6,
                "{found} for {expected}"
            );
        }
    }
}

#[test]
fn an_unknown_instruction_set_is_refused() {
    let known = if cfg!(target_arch = "x86_64") { "avx2 or avx512" } else { "neon or neon+lse" };
    assert_eq!(Isa::named("sve"), Err(format!("expected {known}, found \"sve\"")));
}
