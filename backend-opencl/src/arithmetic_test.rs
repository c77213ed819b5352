//! Finds out what a device really does with floats, by one small kernel whose results the host
//! can check.
//!
//! A sample cannot prove an operation right, so this only ever withdraws a driver's claims.

use anykern_core::backend::{Backend, Build, DriverError, Span};
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Exit, Module, Op, Space, Type, Unary,
};

/// Each sample is three operands, followed by room for these results.
const OPERANDS: usize = 3;
const RESULTS: usize = 4;
/// Every number has eight bytes, whatever its type.
const SAMPLE_BYTES: usize = 8 * (OPERANDS + RESULTS);
const SAMPLES: usize = 256;

/// Which operations on one type of float gave the host's bits on every sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    /// `a * b + c`, rounded twice.
    pub(crate) unfused: bool,
    pub(crate) fma: bool,
    pub(crate) division_and_root: bool,
}

/// Tests each of these types of float.
pub(crate) fn run<B: Backend>(
    device: &B,
    build: Build<B>,
    types: &[Type],
) -> Result<Vec<Verdict>, DriverError> {
    let expected: Vec<_> = (0..SAMPLES)
        .flat_map(|number| types.iter().map(move |&ty| sample(ty, number as u64)))
        .collect();
    let mut bytes = vec![0; expected.len() * SAMPLE_BYTES];
    for (slot, sample) in bytes.chunks_mut(SAMPLE_BYTES).zip(&expected) {
        let operands = sample[..OPERANDS].iter().flat_map(|bits| bits.to_le_bytes());
        slot.iter_mut().zip(operands).for_each(|(byte, value)| *byte = value);
    }

    let program = build(device, &device.emit(&kernel(types))?)?;
    let size = bytes.len() as u64;
    let memory = device.allocate(size)?;
    device.write(&memory, 0, &bytes)?;
    let (span, groups) = (Span { memory: &memory, offset: 0, size }, [SAMPLES as u32, 1, 1]);
    // SAFETY: each group accesses its own samples, which are all in the span.
    unsafe { device.launch(&program, &[span], &[], groups) }?;
    device.read(&memory, 0, &mut bytes)?;

    let found: Vec<_> = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    let verdict = |position| {
        let pairs =
            found.chunks(OPERANDS + RESULTS).zip(&expected).skip(position).step_by(types.len());
        let right =
            |result| pairs.clone().all(|(a, b)| a[OPERANDS + result] == b[OPERANDS + result]);
        Verdict { unfused: right(0), fma: right(1), division_and_root: right(2) && right(3) }
    };
    Ok((0..types.len()).map(verdict).collect())
}

/// The bits of a sample's operands, and of the right results.
fn sample(ty: Type, number: u64) -> [u64; OPERANDS + RESULTS] {
    // Numbers from 1 to 5 with full mantissas, by the golden ratio's sequence.
    let [a, b, c] = [1, 2, 3].map(|power| {
        let scattered = (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(power);
        1.0 + scattered as f64 / (1u64 << 62) as f64
    });
    if ty == Type::F32 {
        let (a, b, c) = (a as f32, b as f32, -c as f32);
        [a, b, c, a * b + c, a.mul_add(b, c), a / b, a.sqrt()].map(|x| x.to_bits().into())
    } else {
        [a, b, -c, a * b - c, a.mul_add(b, -c), a / b, a.sqrt()].map(f64::to_bits)
    }
}

fn kernel(types: &[Type]) -> Module {
    let mut module = Module::new("arithmetic_test");
    let memory = module.add_memory("samples", Space::Global { binding: 0, access: Access::Own });
    let mut builder = Builder::new("arithmetic_test");
    let index = builder.op(Type::I32, Op::GroupId(0));
    for (position, &ty) in types.iter().enumerate() {
        let slot = |number: usize| Address {
            memory,
            cell: Cell::of(ty),
            index,
            stride: (types.len() * SAMPLE_BYTES) as u32,
            offset: (position * SAMPLE_BYTES + 8 * number) as u32,
        };
        let [a, b, c] = [0, 1, 2].map(|number| builder.load(slot(number)));
        let product = builder.binary(Binary::Mul, a, b);
        let results = [
            builder.binary(Binary::Add, product, c),
            builder.op(ty, Op::Fma(a, b, c)),
            builder.binary(Binary::Div, a, b),
            builder.unary(Unary::Sqrt, a),
        ];
        for (number, result) in (OPERANDS..).zip(results) {
            builder.store(slot(number), result);
        }
    }
    module.add_function(builder.finish(Exit::Return(Vec::new())));
    module
}
