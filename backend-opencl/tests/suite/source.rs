//! Modules that strain OpenCL C or its compilers.

use crate::devices;
use anykern_core::backend::{Backend, DriverError};
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, Location, Module, Space, Type, Value,
};
use anykern_core::testing::{self, Case, Level, Options};
use anykern_opencl::source::{self, Dialect};

/// One thread that stores what it computes from a parameter.
fn case(param: u64, compute: impl FnOnce(&mut Module, &mut Builder, Value) -> Value) -> Case {
    let mut module = Module::new("compute");
    let output = module.add_memory("output", Space::Global { binding: 0, access: Access::Own });
    let mut b = Builder::new("compute");
    let (input, zero) = (b.param(Type::I32), b.constant(Type::I32, 0));
    let result = compute(&mut module, &mut b, input);
    b.store(Address::element(output, Cell::I32, zero), result);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    Case::device(module, &[param], vec![vec![0; 4]], [1; 3])
}

fn assert_gives(case: &Case, expected: u32) {
    for device in devices() {
        // SAFETY: the one access to global memory is to the output's one word.
        assert_eq!(unsafe { case.run_on(&device) }[0], expected.to_le_bytes());
    }
}

/// Counts the levels of nested loops and branches that a thread enters, up to `limit`.
fn nest(b: &mut Builder, levels: u32, count: Value, limit: Value) -> Value {
    if levels == 0 {
        return count;
    }
    b.repeat(Vec::new(), &[Type::I32], |b, label, _| {
        let below = b.compare(Compare::LtU, count, limit);
        let deeper = |b: &mut Builder| {
            let next = b.binary_with(Binary::Add, count, 1);
            Exit::Yield(vec![nest(b, levels - 1, next, limit)])
        };
        Exit::Break(label, b.if_else(below, &[Type::I32], deeper, |_| Exit::Yield(vec![count])))
    })[0]
}

#[test]
fn nesting_may_go_deeper_than_a_compiler_counts_braces() {
    let deep = case(133, |_, b, limit| {
        let zero = b.constant(Type::I32, 0);
        nest(b, 140, zero, limit)
    });
    assert_gives(&deep, 133);
}

#[test]
fn names_and_paths_stay_text() {
    let awkward = "kernel */ }\n#error θ\\";
    let mut case = case(20, |module, b, input| {
        module.files.push(awkward.into());
        b.at = Location { file: 0, line: 7 };
        let result = b.binary_with(Binary::Add, input, 1);
        b.function.names.extend([input, result].map(|value| (value, awkward.into())));
        result
    });
    case.module.memories[0].name = awkward.into();
    case.module.functions[0].name = awkward.into();
    assert_gives(&case, 21);
}

fn through_a_private_array(len: u32) -> Case {
    case((len - 1).into(), |module, b, last| {
        let array = module.add_memory("array", Space::Private { cell: Cell::I32, len });
        b.store(Address::element(array, Cell::I32, last), last);
        let end = b.constant(Type::I32, (len - 1).into());
        b.load(Address::element(array, Cell::I32, end))
    })
}

#[test]
fn a_private_array_of_64_kib_runs() {
    assert_gives(&through_a_private_array(1 << 14), (1 << 14) - 1);
}

#[test]
fn limits_name_the_need() {
    let module = through_a_private_array(100).module;
    let needed = |dialect| match source::emit(&module, &dialect) {
        Err(DriverError::Limit { needed, .. }) => Some(needed),
        _ => None,
    };
    assert_eq!(needed(Dialect { max_private_bytes: 400, ..Dialect::STANDARD }), None);
    assert_eq!(needed(Dialect { max_private_bytes: 399, ..Dialect::STANDARD }), Some(400));
    assert_eq!(needed(Dialect { max_param_bytes: 19, ..Dialect::STANDARD }), Some(20));
}

#[test]
fn fast_math_modules_build() {
    for device in devices() {
        for seed in testing::seeds(0..3) {
            let mut module = testing::random_case(seed, &Options::new(Level::Device)).module;
            module.fast_math = true;
            anykern_core::legalise::legalise(&mut module, device.capabilities());
            device.build(&device.emit(&module).unwrap()).unwrap();
        }
    }
}

#[test]
fn a_failed_build_keeps_the_compilers_log() {
    for device in devices() {
        let mut code = device.emit(&case(0, |_, _, input| input).module).unwrap();
        code.bytes.extend(b"void broken(void) { undeclared_name += 1; }");
        let error = device.build(&code).err().unwrap().to_string();
        assert!(error.contains("clBuildProgram") && error.contains("undeclared_name"), "{error}");
    }
}
