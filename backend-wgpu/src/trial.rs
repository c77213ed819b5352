//! Finds out what a device really computes, since WGSL promises little about floats.
//!
//! A few formulas run on awkward inputs, on the device and in the interpreter. What the device
//! gets wrong is taken out of its capabilities, so that routines stand in for it.

use crate::device::Wgpu;
use anykern_core::backend::{Backend, DeviceKind, DriverError, Span};
use anykern_core::interpret::Program;
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, MemoryId, Module, Op, Space,
    Type, Unary, Value,
};
use std::panic::resume_unwind;
use std::thread;

const THREADS: u32 = 64;
const GROUPS: u32 = 4;
const SAMPLES: usize = (THREADS * GROUPS) as usize;

/// What a formula puts to the test.
#[derive(Clone, Copy, PartialEq)]
enum Skill {
    /// Leaving a sequence of operations as it is written.
    Restraint,
    /// Sums, products, roundings and conversions.
    Basics,
    MinMax,
    Fma,
    Division,
}

/// Sets a device's dialect and capabilities to what it turns out to need, or refuses it.
pub(crate) fn adapt(device: &mut Wgpu) -> Result<(), DriverError> {
    let name = format!("{} ({})", device.info().name, device.info().driver);
    if device.info().kind == DeviceKind::Software && !finishes_long_loops(device)? {
        let why = format!("{name} silently ends long loops. Mesa 25 and later do not");
        return Err(DriverError::Unavailable(why));
    }
    let types =
        if device.capabilities.float64 { &[Type::F32, Type::F64][..] } else { &[Type::F32] };
    (device.dialect.hides_floats, device.dialect.exact_min_max) = (false, true);
    let mut failed = failures(device, types)?;
    if failed.iter().any(|&(skill, _)| matches!(skill, Skill::Restraint | Skill::Basics)) {
        device.dialect.hides_floats = true;
        failed = failures(device, types)?;
    }

    let has = |skill, ty| !failed.contains(&(skill, ty));
    if !has(Skill::Restraint, Type::F32) || !has(Skill::Basics, Type::F32) {
        return Err(DriverError::Unavailable(format!(
            "{name} does not round f32 as IEEE 754 says"
        )));
    }
    let capabilities = &mut device.capabilities;
    capabilities.float64 &= has(Skill::Restraint, Type::F64) && has(Skill::Basics, Type::F64);
    capabilities.fma32 = has(Skill::Fma, Type::F32);
    capabilities.fma64 = has(Skill::Fma, Type::F64);
    capabilities.exact_division32 = has(Skill::Division, Type::F32);
    capabilities.exact_division64 = has(Skill::Division, Type::F64);
    // WGSL says nothing of their edge cases, so a sample is believed only where SPIR-V backs it.
    device.dialect.exact_min_max =
        device.driver.vulkan.is_some() && types.iter().all(|&ty| has(Skill::MinMax, ty));
    device.dialect.estimates_division32 = !capabilities.exact_division32;
    Ok(())
}

/// Formulas of three floats of one type. Each gives a float of that type.
fn formulas(b: &mut Builder, [x, y, z]: [Value; 3]) -> Vec<(Skill, Value)> {
    use Binary::{Add, Div, Mul, Sub};
    let ty = b.ty(x);
    let [zero, one, tenth, three] =
        [0.0, 1.0, 0.1, 3.0].map(|value| b.constant(ty, bits(ty, value)));
    let mut all = Vec::new();

    let twice = [
        (Mul, y, Add, z),
        (Add, y, Sub, x),
        (Mul, tenth, Mul, three),
        (Add, tenth, Add, three),
        (Mul, zero, Add, zero),
    ];
    for (first, a, second, c) in twice {
        let inner = b.binary(first, x, a);
        all.push((Skill::Restraint, b.binary(second, inner, c)));
    }
    all.extend([(Sub, x), (Add, zero)].map(|(op, a)| (Skill::Restraint, b.binary(op, x, a))));
    for op in [Unary::Neg, Unary::Abs] {
        let changed = b.unary(op, x);
        all.extend([changed, b.binary(Add, changed, y)].map(|value| (Skill::Restraint, value)));
    }
    all.push((Skill::Restraint, b.binary(Sub, zero, x)));
    for (op, a) in [(Compare::Le, x), (Compare::Lt, y)] {
        let holds = b.compare(op, x, a);
        let fails = b.unary(Unary::Not, holds);
        all.push((Skill::Restraint, b.select(fails, one, zero)));
    }

    all.extend([Add, Sub, Mul].map(|op| (Skill::Basics, b.binary(op, y, z))));
    let roundings = [Unary::Floor, Unary::Ceil, Unary::Trunc, Unary::RoundEven];
    all.extend(roundings.map(|op| (Skill::Basics, b.unary(op, x))));
    if ty == Type::F64 {
        let single = b.convert(Convert::Float, y, Type::F32);
        all.push((Skill::Basics, b.convert(Convert::Float, single, ty)));
    }

    for op in [Binary::Min, Binary::Max] {
        all.extend([y, zero].map(|a| (Skill::MinMax, b.binary(op, x, a))));
    }
    all.push((Skill::Fma, b.op(ty, Op::Fma(y, z, x))));
    all.extend([(x, y), (one, z), (x, three)].map(|(a, c)| (Skill::Division, b.binary(Div, a, c))));
    all.push((Skill::Division, b.unary(Unary::Sqrt, x)));
    all
}

fn bits(ty: Type, value: f64) -> u64 {
    if ty == Type::F64 { value.to_bits() } else { (value as f32).to_bits().into() }
}

/// The operands of one sample. The first samples pair off the special values, the next are hard to
/// divide or to take the root of, and the rest have scrambled digits. No `f32` is near the
/// subnormals, which a driver may flush.
fn operands(ty: Type, sample: usize) -> [u64; 3] {
    let tiny = if ty == Type::F64 { 3e-310 } else { 3e-10 };
    let special = [0.0, -0.0, 2.5, -0.25, tiny, 1e15, f64::INFINITY, f64::NAN];
    let scramble = |x: u64| (x ^ (x >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let digits = [0, 1, 2].map(|n| scramble(scramble((3 * sample + n) as u64)));
    let [x, y, z] = digits.map(|digits| bits(ty, digits as i64 as f64 / (1u64 << 60) as f64));
    match sample {
        0..64 => [sample, sample / 8, sample + 3].map(|n| bits(ty, special[n % 8])),
        // The root of one plus an odd number of steps is just short of a tie.
        64..80 => [bits(ty, 1.0) + 2 * (sample as u64 - 64) + 1, y, z],
        80..160 => {
            let [x, y] = near_tie(if ty == Type::F64 { 53 } else { 24 }, digits[0]);
            [bits(ty, x as f64), bits(ty, y as f64), z]
        }
        _ => [x, y, z],
    }
}

/// Two integers of `precision` bits whose quotient, for most seeds, is as near a tie as any can be.
fn near_tie(precision: u32, seed: u64) -> [u64; 2] {
    let divisor = seed >> (64 - precision) | 1 << (precision - 1) | 1;
    // Newton's iteration doubles the right bits of the inverse modulo 2⁶⁴.
    let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(divisor.wrapping_mul(x)));
    let inverse = (0..5).fold(divisor, refine);
    // The product of the divisor and this odd number is one off a multiple of the modulus.
    let modulus = 2 << precision;
    let tie = (inverse % modulus).max(inverse.wrapping_neg() % modulus);
    [((u128::from(tie) * u128::from(divisor) + 1) / u128::from(modulus)) as u64, divisor]
}

/// The skills in which the device differs from the interpreter. The driver's compiler takes most of
/// the time, so the types are tried side by side, as far as threads can be had.
fn failures(device: &Wgpu, types: &[Type]) -> Result<Vec<(Skill, Type)>, DriverError> {
    thread::scope(|scope| {
        let start = |&ty: &Type| {
            let trial = move || failures_in(device, ty);
            thread::Builder::new().spawn_scoped(scope, trial).map_err(|_| trial)
        };
        let mut failed = Vec::new();
        for trial in types.iter().map(start).collect::<Vec<_>>() {
            failed.extend(match trial {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic))?,
                Err(trial) => trial()?,
            });
        }
        Ok(failed)
    })
}

fn failures_in(device: &Wgpu, ty: Type) -> Result<Vec<(Skill, Type)>, DriverError> {
    let (mut module, mut b, memory) = start([THREADS, 1, 1]);
    let (group, local) = (b.op(Type::I32, Op::GroupId(0)), b.op(Type::I32, Op::LocalId(0)));
    let first = b.binary_with(Binary::Mul, group, THREADS.into());
    let index = b.binary(Binary::Add, first, local);

    // A column of 8-byte slots for each operand and each result.
    let (mut slots, mut results) = (Vec::new(), Vec::new());
    let mut column = |contents: &dyn Fn(usize) -> u64| {
        let offset = 8 * slots.len() as u32;
        slots.extend((0..SAMPLES).map(contents));
        Address { memory, cell: Cell::of(ty), index, stride: 8, offset }
    };
    let loaded = [0, 1, 2].map(|n| b.load(column(&|sample| operands(ty, sample)[n])));
    for (skill, value) in formulas(&mut b, loaded) {
        let address = column(&|_| 0);
        b.store(address, value);
        results.push((skill, address.offset as usize));
    }
    module.add_function(b.finish(Exit::Return(Vec::new())));

    let mut expected = [slots.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>()];
    let found = run(device, &module, &expected[0], GROUPS)?;
    let outcome = Program::new(&module).dispatch(&[], &mut expected, [GROUPS, 1, 1]);
    outcome.map_err(|stop| DriverError::Bug(format!("the trial of floats stopped: {stop:?}")))?;
    let differs = |&(_, offset): &(Skill, usize)| {
        let column = |bytes: &[u8]| {
            let slots = bytes[offset..][..8 * SAMPLES].as_chunks().0.iter();
            slots.map(|&slot| canonical(ty, u64::from_le_bytes(slot))).collect::<Vec<_>>()
        };
        column(&found) != column(&expected[0])
    };
    Ok(results.into_iter().filter(differs).map(|(skill, _)| (skill, ty)).collect())
}

/// Makes all NaNs alike.
fn canonical(ty: Type, value: u64) -> Option<u64> {
    (value & (ty.mask() >> 1) <= bits(ty, f64::INFINITY)).then_some(value)
}

/// Older versions of lavapipe leave every loop once a thread has done 65,535 iterations.
fn finishes_long_loops(device: &Wgpu) -> Result<bool, DriverError> {
    const ITERATIONS: u32 = 200_000;
    let step = |state: u32| state.wrapping_mul(state) ^ 0x9e37_79b9 ^ (state >> 7);
    let (mut module, mut b, memory) = start([1; 3]);
    let zero = b.constant(Type::I32, 0);
    let cell = Address::element(memory, Cell::I32, zero);
    let count = b.load(cell);
    let last = b.repeat(vec![count, zero], &[Type::I32], |b, label, params| {
        let (left, state) = (params[0], params[1]);
        let done = b.compare(Compare::Eq, left, zero);
        b.if_then(done, |_| Exit::Break(label, vec![state]));
        let (square, top) =
            (b.binary(Binary::Mul, state, state), b.binary_with(Binary::ShrU, state, 7));
        let mixed = b.binary_with(Binary::Xor, square, 0x9e37_79b9);
        Exit::Continue(
            label,
            vec![b.binary_with(Binary::Sub, left, 1), b.binary(Binary::Xor, mixed, top)],
        )
    });
    b.store(cell, last[0]);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    let expected = (0..ITERATIONS).fold(0, |state, _| step(state));
    Ok(run(device, &module, &ITERATIONS.to_le_bytes(), 1)? == expected.to_le_bytes())
}

/// A module with one global memory, and its entry function.
fn start(group: [u32; 3]) -> (Module, Builder, MemoryId) {
    let mut module = Module { group, ..Module::new("trial") };
    let memory = module.add_memory("data", Space::Global { binding: 0, access: Access::Own });
    (module, Builder::new("trial"), memory)
}

/// What a module that [`start`] began makes of these bytes.
fn run(device: &Wgpu, module: &Module, bytes: &[u8], groups: u32) -> Result<Vec<u8>, DriverError> {
    let program = device.own_program(module)?;
    let size = bytes.len() as u64;
    let memory = device.allocate(size.next_multiple_of(16))?;
    device.write(&memory, 0, bytes)?;
    // SAFETY: both trials lay out their bytes together with the accesses to them.
    unsafe {
        device.launch(
            &program,
            &[Span { memory: &memory, offset: 0, size }],
            &[],
            [groups, 1, 1],
        )?
    };
    let mut found = vec![0; bytes.len()];
    device.read(&memory, 0, &mut found)?;
    Ok(found)
}
