//! Groups, parameters, spans, the queue's order, and long loops.

use super::{Sketch, assert_all_equal, from_bytes, run, to_bytes};
use crate::backend::{Backend, Command, DriverError, Span};
use crate::ir::{
    Access, Address, AtomicOp, Binary, Cell, Compare, Convert, Exit, Inst, Op, Space, Type,
};
use crate::legalise;
use crate::testing::case::prepared;
use crate::testing::{Case, Rng};

pub(super) fn check(backend: &impl Backend) {
    positions(backend, [5, 3, 2], [2, 3, 4]);
    positions(backend, [256, 1, 1], [37, 1, 1]);
    parameters(backend);
    group_sums(backend);
    tickets(backend);
    float_totals(backend);
    long_loops(backend);
    binaries_and_sequences(backend).expect("a stored program or a sequence failed");
    for cell in [Cell::U8, Cell::U16, Cell::I32, Cell::I64] {
        // Without narrow cells, a module reaches bytes through the words of its span.
        if cell.size() >= 4 || backend.capabilities().narrow_cells {
            queued_launches(backend, cell).expect("a launch failed");
        }
    }
}

/// A program from a binary does what the original does, alone and in a sequence.
fn binaries_and_sequences<B: Backend>(backend: &B) -> Result<(), DriverError> {
    let mut kernel = Sketch::new("add", [4, 1, 1]);
    let (data, step) = (kernel.global(Access::Own), kernel.b.param(Type::I32));
    let address = Address::element(data, Cell::I32, kernel.index());
    let before = kernel.b.load(address);
    let after = kernel.b.binary(Binary::Add, before, step);
    kernel.b.store(address, after);
    let code = backend.emit(&kernel.finish())?;
    let mut program = backend.build(&code)?;
    if let Some(binary) = backend.binary(&program) {
        // SAFETY: the backend has just made it of this code.
        program = unsafe { backend.load(&code, &binary) }?;
    }

    let memories = [backend.allocate(16)?, backend.allocate(16)?];
    let [a, b] = memories.each_ref().map(|memory| Span { memory, offset: 0, size: 16 });
    let words = |span: Span<'_, B::Memory>| {
        let mut bytes = [0; 16];
        backend.read(span.memory, 0, &mut bytes).map(|()| from_bytes(Cell::I32, &bytes))
    };
    backend.write(a.memory, 0, &to_bytes(Cell::I32, 1..5))?;
    // SAFETY: each of the four threads has a word.
    unsafe { backend.launch(&program, &[a], &[10], [1; 3]) }?;
    assert_all_equal(&words(a)?, &[11, 12, 13, 14], "a program from a binary");

    let add = |span, step| Command::Launch {
        program: &program,
        bindings: vec![span],
        params: vec![step],
        groups: [1; 3],
    };
    let clear = Command::Zero(Span { offset: 4, size: 8, ..b });
    let commands = [add(a, 10), Command::Copy { from: a, to: b }, clear, add(b, 100)];
    if let Some(sequence) = backend.sequence(&commands)? {
        // SAFETY: as above, and all that it uses is alive.
        (0..2).try_for_each(|_| unsafe { sequence.queue() })?;
        drop(sequence);
        assert_all_equal(&words(b)?, &[131, 100, 100, 134], "a sequence");
    }
    Ok(())
}

/// Each thread of each group runs once, and knows where it is.
fn positions(backend: &impl Backend, group: [u32; 3], groups: [u32; 3]) {
    let mut kernel = Sketch::new("positions", group);
    let out = kernel.global(Access::Own);
    let b = &mut kernel.b;
    let extents = [group, groups].concat();
    let ids = [0, 1, 2].map(Op::LocalId).into_iter().chain([0, 1, 2].map(Op::GroupId));
    let mut index = b.constant(Type::I32, 0);
    for (id, &extent) in ids.rev().zip(extents.iter().rev()) {
        let (start, id) = (b.binary_with(Binary::Mul, index, extent.into()), b.op(Type::I32, id));
        index = b.binary(Binary::Add, start, id);
    }
    let address = Address::element(out, Cell::I32, index);
    let before = b.load(address);
    let after = b.binary(Binary::Add, before, index);
    b.store(address, after);

    let threads = extents.iter().product::<u32>().into();
    let ones = to_bytes(Cell::I32, (0..threads).map(|_| 1));
    let found = run(backend, &Case::device(kernel.finish(), &[], vec![ones], groups));
    assert_all_equal(&from_bytes(Cell::I32, &found[0]), &Vec::from_iter(1..=threads), "positions");
}

/// Many parameters of mixed sizes arrive with all their bits.
fn parameters(backend: &impl Backend) {
    let mut kernel = Sketch::new("parameters", [1; 3]);
    let out = kernel.global(Access::Own);
    let mut rng = Rng::new(0);
    let mut params = Vec::new();
    for i in 0..60 {
        let ty = rng.pick(&[Type::I32, Type::I64, Type::F32, Type::F64]);
        let (param, index) = (kernel.b.param(ty), kernel.b.constant(Type::I32, i));
        kernel.b.store(Address { stride: 8, ..Address::element(out, Cell::of(ty), index) }, param);
        // As floats, these are neither NaN nor subnormal.
        let top = ty.bits() - 3;
        params.push(rng.bits() & ty.mask() & !(3 << top) | 1 << top);
    }
    let found = run(backend, &Case::device(kernel.finish(), &params, vec![vec![0; 480]], [1; 3]));
    assert_all_equal(&from_bytes(Cell::I64, &found[0]), &params, "parameters");
}

/// Groups of 256 threads add in a tree, with a barrier in a loop.
fn group_sums(backend: &impl Backend) {
    let mut kernel = Sketch::new("group_sums", [256, 1, 1]);
    let (input, sums) = (kernel.global(Access::Read), kernel.global(Access::Own));
    let tile = kernel.module.add_memory("tile", Space::Shared { cell: Cell::I32, len: 256 });
    let index = kernel.index();
    let b = &mut kernel.b;
    let at = |memory, index| Address::element(memory, Cell::I32, index);
    let (local, value) = (b.op(Type::I32, Op::LocalId(0)), b.load(at(input, index)));
    b.store(at(tile, local), value);
    let [zero, half] = [0, 128].map(|n| b.constant(Type::I32, n));
    b.repeat(vec![half], &[], |b, label, params| {
        b.push(Inst::Barrier);
        let done = b.compare_with(Compare::Eq, params[0], 0);
        b.if_then(done, |_| Exit::Break(label, vec![]));
        let adds = b.compare(Compare::LtU, local, params[0]);
        b.if_then(adds, |b| {
            let partner = b.binary(Binary::Add, local, params[0]);
            let [x, y] = [local, partner].map(|index| b.load(at(tile, index)));
            let sum = b.binary(Binary::Add, x, y);
            b.store(at(tile, local), sum);
            Exit::Yield(vec![])
        });
        Exit::Continue(label, vec![b.binary_with(Binary::ShrU, params[0], 1)])
    });
    let sum = b.load(at(tile, zero));
    b.store(at(sums, index), sum);

    let values: Vec<u64> = (0..256 * 9).map(|i| i * i % 1009).collect();
    let bindings = vec![to_bytes(Cell::I32, values.clone()), vec![0; values.len() * 4]];
    let found = run(backend, &Case::device(kernel.finish(), &[], bindings, [9, 1, 1]));
    let expected: Vec<u64> =
        values.chunks(256).flat_map(|group| [group.iter().sum(); 256]).collect();
    assert_all_equal(&from_bytes(Cell::I32, &found[1]), &expected, "sums of groups");
}

/// Threads that contend for a counter get distinct numbers, by addition and by exchange.
fn tickets(backend: &impl Backend) {
    const THREADS: u64 = 64 * 40;
    let mut kernel = Sketch::new("tickets", [64, 1, 1]);
    let (counters, out) = (kernel.global(Access::Racy), kernel.global(Access::Own));
    let index = kernel.index();
    let b = &mut kernel.b;
    let [zero, one] = [0, 1].map(|n| b.constant(Type::I32, n));
    let counter = |index| Address::element(counters, Cell::I32, index);
    let added = b.atomic(AtomicOp::Add, counter(zero), one);
    let exchanged = b.repeat(vec![zero], &[Type::I32], |b, label, guess| {
        let next = b.binary(Binary::Add, guess[0], one);
        let held = b.atomic(AtomicOp::CompareExchange(guess[0]), counter(one), next);
        let won = b.compare(Compare::Eq, held, guess[0]);
        b.if_then(won, |_| Exit::Break(label, vec![held]));
        Exit::Continue(label, vec![held])
    });
    let own = Address::element(out, Cell::I32, index);
    b.store(own, added);
    b.store(Address { offset: THREADS as u32 * 4, ..own }, exchanged[0]);

    let bindings = vec![vec![0; 8], vec![0; THREADS as usize * 8]];
    let found = run(backend, &Case::device(kernel.finish(), &[], bindings, [40, 1, 1]));
    assert_eq!(from_bytes(Cell::I32, &found[0]), [THREADS; 2], "the counters");
    for tickets in from_bytes(Cell::I32, &found[1]).chunks_mut(THREADS as usize) {
        tickets.sort_unstable();
        assert_all_equal(tickets, &Vec::from_iter(0..THREADS), "sorted tickets");
    }
}

/// Floats that are added at once lose nothing, whether or not threads look at the running total.
fn float_totals(backend: &impl Backend) {
    const THREADS: u64 = 64 * 40;
    let mut kernel = Sketch::new("float_totals", [64, 1, 1]);
    let [blind, seen] = [(); 2].map(|()| kernel.global(Access::Racy));
    let (out, index) = (kernel.global(Access::Own), kernel.index());
    let b = &mut kernel.b;
    let [zero, one] = [0, 1f32.to_bits()].map(|n| b.constant(Type::I32, n.into()));
    b.atomic(AtomicOp::AddFloat, Address::element(blind, Cell::I32, zero), one);
    let before = b.atomic(AtomicOp::AddFloat, Address::element(seen, Cell::I32, zero), one);
    b.store(Address::element(out, Cell::I32, index), before);

    let bindings = vec![vec![0; 4], vec![0; 4], vec![0; THREADS as usize * 4]];
    let found = run(backend, &Case::device(kernel.finish(), &[], bindings, [40, 1, 1]));
    let [blind, seen, mut before] = [0, 1, 2].map(|n| from_bytes(Cell::I32, &found[n]));
    let bits = |n: u64| u64::from((n as f32).to_bits());
    assert_eq!([blind[0], seen[0]], [bits(THREADS); 2], "the totals");
    before.sort_unstable();
    assert_all_equal(&before, &Vec::from_iter((0..THREADS).map(bits)), "sorted running totals");
}

/// Some drivers end all loops in silence after 65,535 iterations.
fn long_loops(backend: &impl Backend) {
    let mut kernel = Sketch::new("long_loops", [3, 1, 1]);
    let (data, index) = (kernel.global(Access::Own), kernel.index());
    let b = &mut kernel.b;
    let address = Address::element(data, Cell::I32, index);
    let count = b.load(address);
    let state = b.repeat(vec![count, count], &[Type::I32], |b, label, params| {
        let done = b.compare_with(Compare::Eq, params[0], 0);
        b.if_then(done, |_| Exit::Break(label, vec![params[1]]));
        let product = b.binary_with(Binary::Mul, params[1], 1_664_525);
        let state = b.binary(Binary::Xor, product, params[0]);
        Exit::Continue(label, vec![b.binary_with(Binary::Sub, params[0], 1), state])
    });
    b.store(address, state[0]);

    let counts = [70_000, 0, 200_000_u32];
    let bindings = vec![to_bytes(Cell::I32, counts.map(u64::from))];
    let found = run(backend, &Case::device(kernel.finish(), &[], bindings, [1; 3]));
    let last = |count| (1..=count).rfold(count, |state: u32, i| state.wrapping_mul(1_664_525) ^ i);
    assert_eq!(from_bytes(Cell::I32, &found[0]), counts.map(|n| u64::from(last(n))), "long loops");
}

/// Launches run in order, each with its own parameters, on spans that start at any element and
/// may be parts of one allocation. What they use may be dropped while they are queued.
fn queued_launches<B: Backend>(backend: &B, cell: Cell) -> Result<(), DriverError> {
    const LEN: usize = 7;
    let mut kernel = Sketch::new("add", [LEN as u32, 1, 1]);
    let [from, _unused, to] = [Access::Read, Access::Own, Access::Own].map(|a| kernel.global(a));
    let index = kernel.index();
    let b = &mut kernel.b;
    let mut addend = b.param(Type::I32);
    if cell == Cell::I64 {
        addend = b.convert(Convert::ZeroExtend, addend, Type::I64);
    }
    let value = b.load(Address::element(from, cell, index));
    let sum = b.binary(Binary::Add, value, addend);
    b.store(Address::element(to, cell, index), sum);
    let module = prepared(&kernel.finish(), backend.capabilities(), legalise::legalise);
    let program = backend.build(&backend.emit(&module)?)?;

    let mut rng = Rng::new(1);
    let mut models = [(); 2].map(|()| from_bytes(cell, &rng.bytes(1024)));
    let memories = [backend.allocate(1024)?, backend.allocate(1024)?];
    for (memory, model) in memories.iter().zip(&models) {
        backend.write(memory, 0, &to_bytes(cell, model.clone()))?;
    }
    let size = u64::from(cell.size());
    let span = |(i, start): (usize, usize), len: usize| Span {
        memory: &memories[i],
        offset: start as u64 * size,
        size: len as u64 * size,
    };
    for launch in 0..60 {
        let [from, to] = [(); 2].map(|()| (rng.below(2) as usize, rng.below(40) as usize));
        if from.0 == to.0 && from.1.abs_diff(to.1) < LEN {
            continue;
        }
        let spans = [span(from, LEN), span((0, 0), 0), span(to, LEN)];
        let params = [launch];
        let params = legalise::parameters(backend.capabilities(), &params);
        // SAFETY: each thread uses its own element of two spans that are apart.
        unsafe { backend.launch(&program, &spans, &params, [1; 3])? };
        for i in 0..LEN {
            models[to.0][to.1 + i] = models[from.0][from.1 + i].wrapping_add(launch);
        }
    }
    let [kept, dropped] = memories;
    drop((program, dropped));
    let mut bytes = vec![0; 1024];
    backend.read(&kept, 0, &mut bytes)?;
    assert_all_equal(
        &bytes,
        &to_bytes(cell, models[0].clone()),
        &format!("launches on {cell} spans"),
    );
    Ok(())
}
