//! Large `Vec`s, against each plain way to move pageable memory in CUDA C++.

use super::rival::Rival;
use super::{A, arrays, check, play, saxpy};
use crate::Result;
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::timing::Runs;

const LEN: Sizes = Sizes { small: 10_007, cpu: 1 << 26, gpu: 1 << 26 };

/// Each with the number that the baseline knows it by.
const METHODS: [(&str, u32); 6] = [
    ("cudaMemcpy", 0),
    ("cudaHostRegister", 1),
    ("4 threads", 4),
    ("8 threads", 8),
    ("12 threads", 12),
    ("16 threads", 16),
];

/// `moved` counts the arrays that cross the bus. `trial` runs one method and checks it.
fn against_each_method(
    bench: &Bench,
    (function, moved): (&str, usize),
    mut ours: impl FnMut() -> anykern::Result<()>,
    trial: impl Fn(&Rival, u32) -> Result<()>,
) -> Result<Outcome> {
    let len = bench.size(LEN);
    let rival = Rival::open(bench, len)?;
    let mut rivals = Vec::new();
    for (rival, (name, how)) in rival.iter().flat_map(|it| METHODS.map(|method| (it, method))) {
        trial(rival, how)?;
        let runs: Runs<'_> =
            Box::new(move |count| (0..count).try_for_each(|_| rival.call(function, how)));
        rivals.push((name.into(), runs));
    }
    let ours = |count| Ok((0..count).try_for_each(|_| ours().and(bench.device.sync()))?);
    play(bench, Work::Bytes(moved * len * size_of::<f32>()), Box::new(ours), rivals)
}

pub(super) fn upload(bench: &Bench) -> Result<Outcome> {
    let [x, y] = arrays(bench.size(LEN));
    let mut buffer = bench.device.upload(&x)?;
    buffer.copy_from(&y)?;
    check("anykern", &buffer.to_vec()?, 0)?;
    let trial = |rival: &Rival, how| {
        rival.call("launch", 1).and_then(|()| rival.call("upload", how))?;
        rival.check(0)
    };
    against_each_method(bench, ("upload", 1), || buffer.copy_from(&y), trial)
}

pub(super) fn download(bench: &Bench) -> Result<Outcome> {
    let [mut host, y] = arrays(bench.size(LEN));
    let buffer = bench.device.upload(&y)?;
    buffer.copy_to(&mut host)?;
    check("anykern", &host, 0)?;
    let trial = |rival: &Rival, how| {
        bytemuck::fill_zeroes(&mut rival.host.borrow_mut()[1]);
        rival.call("download", how)?;
        check("CUDA C++", &rival.host.borrow()[1], 0)
    };
    against_each_method(bench, ("download", 1), || buffer.copy_to(&mut host), trial)
}

pub(super) fn saxpy_on_host(bench: &Bench) -> Result<Outcome> {
    let ([x, mut y], launch) = (arrays(bench.size(LEN)), saxpy::on(&bench.device));
    let initial = y.clone();
    launch.run(A, &x, &mut y)?;
    check("anykern", &y, 1)?;
    let trial = |rival: &Rival, how| {
        rival.host.borrow_mut()[1].copy_from_slice(&initial);
        rival.call("saxpy_on_host", how)?;
        check("CUDA C++", &rival.host.borrow()[1], 1)
    };
    against_each_method(bench, ("saxpy_on_host", 3), || launch.run(A, &x, &mut y), trial)
}
