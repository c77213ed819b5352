//! Modules at and past the limits of PTX, and devices at the limit of their memory.

use crate::assembler::assemble;
use anykern_core::backend::{Backend, DriverError};
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Exit, Location, Module, Op, Space, Type,
};
use anykern_core::testing::{self, Case};

/// Each thread stores its position in a group of this shape at the end of a private array, and
/// copies it from there to its own word of the output.
fn positions(group: [u32; 3], private_words: u32) -> Case {
    let mut module = Module { group, ..Module::new("positions") };
    let output = module.add_memory("output", Space::Global { binding: 0, access: Access::Own });
    let array = module.add_memory("array", Space::Private { cell: Cell::I32, len: private_words });
    let mut b = Builder::new("positions");
    let last = b.param(Type::I32);
    let mut position = b.constant(Type::I32, 0);
    for axis in [2, 1, 0] {
        let scaled = b.binary_with(Binary::Mul, position, group[usize::from(axis)].into());
        let local = b.op(Type::I32, Op::LocalId(axis));
        position = b.binary(Binary::Add, scaled, local);
    }
    b.store(Address::element(array, Cell::I32, last), position);
    let end = b.constant(Type::I32, (private_words - 1).into());
    let stored = b.load(Address::element(array, Cell::I32, end));
    b.store(Address::element(output, Cell::I32, position), stored);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    let words = vec![0xff; 4 * group.iter().product::<u32>() as usize];
    Case::device(module, &[(private_words - 1).into()], vec![words], [1; 3])
}

fn assert_counts(case: &Case) {
    let threads = case.module.group.iter().product::<u32>();
    let expected: Vec<_> = (0..threads).flat_map(u32::to_le_bytes).collect();
    // SAFETY: the output has a word for each thread.
    on_each_backend!(|backend| assert_eq!(unsafe { case.run_on(backend) }[0], expected));
}

#[test]
fn a_group_deeper_than_a_block_runs() {
    assert_counts(&positions([2, 3, 130], 1));
}

#[test]
fn a_private_array_of_64_kib_runs() {
    assert_counts(&positions([32, 1, 1], 16 * 1024));
}

#[test]
fn too_large_a_private_array_is_refused() {
    let error = assemble(&positions([1; 3], 1 << 20).module).unwrap_err();
    assert!(matches!(error, DriverError::Limit { needed: 0x40_0000, .. }), "{error}");
}

#[test]
fn parameters_fill_their_room_and_no_more() {
    let mut module = positions([1; 3], 1).module;
    let entry = &mut module.functions[0];
    let params: Vec<_> = (0..510).map(|_| entry.new_value(Type::I64)).collect();
    entry.params.extend(params);
    assemble(&module).unwrap();

    let entry = &mut module.functions[0];
    let one_more = entry.new_value(Type::F32);
    entry.params.push(one_more);
    let error = assemble(&module).unwrap_err();
    assert!(matches!(error, DriverError::Limit { needed: 4100, limit: 4096, .. }), "{error}");
}

#[test]
fn names_and_paths_stay_text() {
    let awkward = "ret; } \"\n.entry θ\\ /* %tid";
    let mut case = positions([4, 1, 1], 1);
    case.module.files.push(awkward.into());
    case.module.memories.iter_mut().for_each(|memory| memory.name = awkward.into());
    let entry = &mut case.module.functions[0];
    entry.name = awkward.into();
    for statement in &mut entry.body.statements {
        statement.at = Location { file: 0, line: 7 };
        entry.names.extend(statement.inst.results().iter().map(|&value| (value, awkward.into())));
    }
    assert_counts(&case);
}

#[test]
fn a_device_works_after_it_ran_out_of_memory() {
    for ordinal in testing::ordinals("cuda") {
        let device = anykern_cuda::open(ordinal).unwrap();
        let all = device.info().memory.unwrap() / 16 * 16;
        assert_eq!(device.allocate(all).err(), Some(DriverError::OutOfMemory));
        assert_eq!(device.allocate(1 << 63).err(), Some(DriverError::OutOfMemory));
        assert_counts(&positions([4, 1, 1], 1));
    }
}
