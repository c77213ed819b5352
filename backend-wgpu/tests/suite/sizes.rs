//! What is large for WGSL or for a wgpu device.

use crate::kernels::{map_words, run};
use crate::{devices, portable_devices};
use anykern_core::backend::{Backend, Capabilities, DriverError, Span};
use anykern_core::ir::{
    Address, Binary, Builder, Cell, Compare, Exit, Memory, Module, Space, Type, Value,
};
use anykern_core::legalise::legalise;
use anykern_core::testing::{Rng, check_random_with};

#[test]
fn transfers_of_many_pieces_arrive_at_any_offset() {
    for device in devices() {
        let block = Rng::new(0).bytes(100_003);
        let bytes = block.repeat(400);
        let size = bytes.len() as u64;
        let [first, second] = [(); 2].map(|()| device.allocate(size + 16).unwrap());
        device.write(&first, 3, &bytes).unwrap();
        let span = |memory, offset| Span { memory, offset, size };
        device.copy(span(&first, 3), span(&second, 7)).unwrap();
        let mut found = vec![0; bytes.len()];
        device.read(&second, 7, &mut found).unwrap();
        assert!(found == bytes);
    }
}

#[test]
fn a_private_array_may_have_64_kib() {
    const LEN: u32 = 16_384;
    let module = map_words(|module, b, word| {
        let memory = module.add_memory("squares", Space::Private { cell: Cell::I32, len: LEN });
        let zero = b.constant(Type::I32, 0);
        b.repeat(vec![zero], &[], |b, label, params| {
            let done = b.compare_with(Compare::Eq, params[0], LEN.into());
            b.if_then(done, |_| Exit::Break(label, Vec::new()));
            let square = b.binary(Binary::Mul, params[0], params[0]);
            b.store(Address::element(memory, Cell::I32, params[0]), square);
            Exit::Continue(label, vec![b.binary_with(Binary::Add, params[0], 1)])
        });
        b.load(Address::element(memory, Cell::I32, word))
    });
    let indices = [0, 77, 9000, LEN - 1];
    for device in devices().chain(portable_devices()) {
        assert_eq!(run(&device, &module, &indices).unwrap(), indices.map(|i| i * i));
    }
}

/// Makes every private array so large that the groups of most launches must take turns.
fn inflate(module: &mut Module, capabilities: &Capabilities) {
    legalise(module, capabilities);
    let is_private = |memory: &&Memory| matches!(memory.space, Space::Private { .. });
    let count = module.memories.iter().filter(is_private).count() as u32;
    let threads: u32 = module.group.iter().product();
    for memory in &mut module.memories {
        if let Space::Private { cell, len } = &mut memory.space {
            *len = (*len).max((48 << 20) / count / threads / cell.size());
        }
    }
}

#[test]
fn random_modules_with_their_private_arrays_in_a_buffer() {
    devices().for_each(|device| check_random_with(&device, 4 << 32..(4 << 32) + 4, inflate));
}

/// `if x == 0 { 0 } else if x == 1 { 3 } else ...`, from link `first` on.
fn chain(b: &mut Builder, x: Value, first: u64, end: u64) -> Value {
    if first == end {
        return x;
    }
    let (matches, result) =
        (b.compare_with(Compare::Eq, x, first), b.constant(Type::I32, 3 * first));
    let rest = |b: &mut Builder| Exit::Yield(vec![chain(b, x, first + 1, end)]);
    b.if_else(matches, &[Type::I32], |_| Exit::Yield(vec![result]), rest)[0]
}

#[test]
fn a_match_may_have_more_arms_than_wgsl_has_levels() {
    let module = map_words(|_, b, word| chain(b, word, 0, 200));
    for device in devices().chain(portable_devices()) {
        assert_eq!(run(&device, &module, &[0, 9, 199, 200]).unwrap(), [0, 27, 597, 200]);
    }
}

/// Each of 20 functions has 10 early returns, and then calls the next.
#[test]
fn early_returns_do_not_count_as_levels() {
    let module = map_words(|module, b, word| {
        let outermost = (0..20).rev().fold(None, |next, level| {
            let mut b = Builder::new("guarded");
            let x = b.param(Type::I32);
            for n in 10 * level..10 * level + 10 {
                let matches = b.compare_with(Compare::Eq, x, n);
                b.if_then(matches, |b| {
                    Exit::Return(vec![b.binary_with(Binary::DivU, x, n / 3 + 1)])
                });
            }
            let results = next.map_or(vec![x], |next| b.call(next, vec![x], &[Type::I32]));
            Some(module.add_function(b.finish_returning(results)))
        });
        b.call(outermost.unwrap(), vec![word], &[Type::I32])[0]
    });
    for device in devices().chain(portable_devices()) {
        assert_eq!(run(&device, &module, &[0, 3, 199, 200]).unwrap(), [0, 1, 2, 200]);
    }
}

/// The lesser of `x` and `depth`, found by nested tests.
fn nest(b: &mut Builder, x: Value, depth: u32) -> Value {
    if depth == 0 {
        return b.constant(Type::I32, 0);
    }
    let (ends, less) = (b.compare_with(Compare::Eq, x, 0), b.binary_with(Binary::Sub, x, 1));
    let deeper = |b: &mut Builder| {
        let inner = nest(b, less, depth - 1);
        Exit::Yield(vec![b.binary_with(Binary::Add, inner, 1)])
    };
    b.if_else(ends, &[Type::I32], |_| Exit::Yield(vec![x]), deeper)[0]
}

#[test]
fn blocks_nest_up_to_a_stated_limit() {
    let nested = |depth| map_words(|_, b, word| nest(b, word, depth));
    for device in devices() {
        let Err(DriverError::Limit { limit, needed: 150, .. }) = run(&device, &nested(150), &[0])
        else {
            panic!("150 levels were not refused");
        };
        let deepest = limit as u32;
        let found = run(&device, &nested(deepest), &[0, 20, deepest - 1, 1000]).unwrap();
        assert_eq!(found, [0, 20, deepest - 1, deepest]);
    }
}
