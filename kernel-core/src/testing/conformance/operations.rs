//! Runs every operation on edge values. Drivers compile slowly, so a module holds many.

use super::reference::{Operation, operations};
use super::{Sketch, flushes_subnormals, from_bytes, run, to_bytes};
use crate::backend::Backend;
use crate::ir::{Access, Address, Cell, Compare, Convert, Type, Unary};
use crate::testing::rng::float;
use crate::testing::{Case, Rng, edge_values};
use std::collections::BTreeMap;

pub(super) fn check(backend: &impl Backend) {
    let mut checker =
        Checker { backend, flushes: flushes_subnormals(backend), failures: BTreeMap::new() };
    for ty in [Type::Bool, Type::I32, Type::I64, Type::F32, Type::F64] {
        let operations = operations(ty);
        let plain: Vec<Column> =
            operations.iter().map(|operation| (operation, [None; 3])).collect();
        let inputs = inputs(ty);
        checker.compare("varying", ty, &plain, &inputs, 64);
        // A backend may have other code for what a whole group has in common.
        checker.compare("uniform", ty, &plain, &inputs, 1);
        let mut rng = Rng::new(2);
        let row = |&bits: &u64| [bits, bits, rng.value(ty)];
        let singles = edge_values(ty).iter().chain(inputs.iter().rev().take(64).map(|row| &row[0]));
        checker.compare(
            "constant",
            ty,
            &with_constants(ty, &operations),
            &singles.map(row).collect::<Vec<_>>(),
            64,
        );
    }
    let lines = checker
        .failures
        .iter()
        .map(|(what, (count, first))| format!("\n{what}: {count} wrong, as {first}"));
    let report: String = lines.collect();
    assert!(report.is_empty(), "on {}:{report}", backend.info().name);
    approximations(backend);
}

/// An operation, with those of its operands that are constants.
type Column<'a> = (&'a Operation, [Option<u64>; 3]);

/// All pairs of edge values, then random values.
fn inputs(ty: Type) -> Vec<[u64; 3]> {
    let (edges, mut rng) = (edge_values(ty), Rng::new(1));
    let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y]));
    let mut inputs: Vec<[u64; 3]> = pairs.map(|[x, y]| [x, y, rng.pick(edges)]).collect();
    for i in 0..600 {
        let [x, y, z] = [(); 3].map(|()| rng.value(ty));
        // Against the rounded product, a fused operation leaves just the rounding error.
        let cancels = ty.is_float() && i % 4 == 0;
        inputs.push([x, y, if cancels { float(ty, -to_f64(ty, x) * to_f64(ty, y)) } else { z }]);
    }
    inputs
}

/// Constants get their own instructions and shortcuts, and some drivers fold them wrongly.
fn with_constants(ty: Type, operations: &[Operation]) -> Vec<Column<'_>> {
    let constants = match ty {
        Type::Bool => vec![0, 1],
        Type::I32 | Type::I64 => {
            vec![0, 1 << (ty.bits() - 1), ty.mask(), 1, 7, 32, 0x1_0000_0021 & ty.mask()]
        }
        _ => [0.0, f64::NAN, f64::INFINITY, -0.0, 1.0, 3.0].map(|x| float(ty, x)).to_vec(),
    };
    let mut columns = Vec::new();
    for operation in operations {
        for (i, &bits) in constants.iter().enumerate() {
            let other = Some(constants[(i + 1) % constants.len()]);
            if operation.arity > 1 {
                columns.push((operation, [None, Some(bits), None]));
            }
            if i < 2 {
                columns.push((operation, [Some(bits), None, None]));
            } else if i == 2 {
                columns.push((operation, [other, Some(bits), other]));
            }
        }
    }
    columns
}

struct Checker<'a, B> {
    backend: &'a B,
    flushes: bool,
    /// For each operation that went wrong, how often, and the first example.
    failures: BTreeMap<String, (usize, String)>,
}

impl<B: Backend> Checker<'_, B> {
    /// Runs each column on each row of inputs, with a thread for each row.
    fn compare(
        &mut self,
        kind: &str,
        ty: Type,
        columns: &[Column],
        inputs: &[[u64; 3]],
        group: u32,
    ) {
        let len = inputs.len().next_multiple_of(64);
        let rows: Vec<[u64; 3]> = inputs.iter().copied().cycle().take(len).collect();
        let stored = |ty| if ty == Type::Bool { Cell::I32 } else { Cell::of(ty) };
        let mut kernel = Sketch::new(&format!("{kind} {ty}"), [group, 1, 1]);
        let (input, output) = (kernel.global(Access::Read), kernel.global(Access::Own));
        let index = kernel.index();
        let b = &mut kernel.b;
        let place = |memory, ty, offset: usize| Address {
            offset: offset as u32,
            ..Address::element(memory, stored(ty), index)
        };
        let loaded = [0, 1, 2].map(|i| {
            let value = b.load(place(input, ty, i * len * stored(ty).size() as usize));
            if ty == Type::Bool { b.compare_with(Compare::Ne, value, 0) } else { value }
        });
        let mut types = Vec::new();
        for (i, (operation, constants)) in columns.iter().enumerate() {
            let operands =
                [0, 1, 2].map(|i| constants[i].map_or(loaded[i], |bits| b.constant(ty, bits)));
            let mut result = (operation.write)(b, operands);
            types.push(b.ty(result));
            if types[i] == Type::Bool {
                result = b.convert(Convert::ZeroExtend, result, Type::I32);
            }
            b.store(place(output, types[i], i * len * 8), result);
        }

        let operands = (0..3).flat_map(|i| rows.iter().map(move |row| row[i]));
        let bindings = vec![to_bytes(stored(ty), operands), vec![0xee; columns.len() * len * 8]];
        let case = Case::device(kernel.finish(), &[], bindings, [len as u32 / group, 1, 1]);
        let output = run(self.backend, &case).swap_remove(1);
        for (((operation, constants), to), bytes) in
            columns.iter().zip(types).zip(output.chunks(len * 8))
        {
            for (row, found) in inputs.iter().zip(from_bytes(stored(to), bytes)) {
                let operands = [0, 1, 2].map(|i| constants[i].unwrap_or(row[i]));
                let expected = (operation.rust)(operands);
                let operands = &operands[..operation.arity];
                if found == expected
                    || self.may_differ(operation, (ty, operands), to, expected, found)
                {
                    continue;
                }
                let example = format!(
                    "{operands:x?} -> {found:x}, not {expected:x} (constants {constants:x?})"
                );
                let what = format!("{kind} {ty} `{}`", operation.name);
                self.failures.entry(what).or_insert((0, example)).0 += 1;
            }
        }
    }

    fn may_differ(
        &self,
        operation: &Operation,
        (ty, operands): (Type, &[u64]),
        to: Type,
        expected: u64,
        found: u64,
    ) -> bool {
        let is_nan = |ty: Type, bits| ty.is_float() && to_f64(ty, bits).is_nan();
        let up_to = |limit: f32, ty, bits: u64| {
            ty == Type::F32 && bits << 33 != 0 && to_f64(ty, bits).abs() <= limit.into()
        };
        let tiny = if operation.compound { 1e-18 } else { f32::MIN_POSITIVE };
        let flushed = up_to(f32::MIN_POSITIVE, to, expected)
            || operands.iter().any(|&bits| up_to(tiny, ty, bits));
        is_nan(to, expected) && is_nan(to, found) || self.flushes && flushed
    }
}

fn to_f64(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// The hardware's approximate functions are near the true ones, on moderate arguments.
fn approximations(backend: &impl Backend) {
    if !backend.capabilities().fast_functions {
        return;
    }
    let functions = [
        (Unary::FastExp2, f32::exp2 as fn(f32) -> f32),
        (Unary::FastLog2, f32::log2),
        (Unary::FastSin, f32::sin),
        (Unary::FastCos, f32::cos),
    ];
    let mut kernel = Sketch::new("approximations", [64, 1, 1]);
    kernel.module.fast_math = true;
    let (input, output) = (kernel.global(Access::Read), kernel.global(Access::Own));
    let index = kernel.index();
    let x = kernel.b.load(Address::element(input, Cell::F32, index));
    for (i, (op, _)) in (0..).zip(functions) {
        let result = kernel.b.unary(op, x);
        kernel.b.store(
            Address { offset: i * 256, ..Address::element(output, Cell::F32, index) },
            result,
        );
    }
    let inputs: Vec<f32> = (1..=64).map(|i| i as f32 * 0.049).collect();
    let bindings =
        vec![to_bytes(Cell::F32, inputs.iter().map(|x| x.to_bits().into())), vec![0; 1024]];
    let found = from_bytes(
        Cell::F32,
        &run(backend, &Case::device(kernel.finish(), &[], bindings, [1; 3]))[1],
    );
    for ((op, function), found) in functions.into_iter().zip(found.chunks(64)) {
        for (&x, &bits) in inputs.iter().zip(found) {
            let (found, expected) = (f32::from_bits(bits as u32), function(x));
            assert!(
                (found - expected).abs() < 2e-3,
                "{op:?} of {x} is {found}, not near {expected}"
            );
        }
    }
}
