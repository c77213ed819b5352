//! The entry of [`Plan::Flat`].

use super::entry::Entry;
use super::{Plan, Source};
use crate::ir::{Binary, Compare, Type, Value};

pub(super) fn build(e: &mut Entry<'_>, group: u32, per_thread: u32) {
    let local = e.local_id(0);
    let remaining = e.remaining(0);
    // The product comes last, so that the optimiser sees that runs are aligned.
    let first_of = |e: &mut Entry<'_>, groups: Source| {
        let origin = e.group_origin(groups, 0, group);
        let thread = e.offset(origin, local);
        e.b.binary_with(Binary::Mul, thread, per_thread.into())
    };
    let first = first_of(e, Source::Start(0));
    let collect = matches!(e.plan, Plan::Flat { collect: true, .. });
    let first_slot = collect.then(|| first_of(e, Source::Position));
    let run = |e: &mut Entry<'_>, nth: Value| {
        let index = e.offset(first, nth);
        let slot = first_slot.map(|first| e.offset(first, nth));
        let place = e.place(index);
        e.run(&place, slot);
    };
    let run_all = |e: &mut Entry<'_>| {
        for nth in 0..per_thread {
            let nth = e.b.constant(Type::I32, nth.into());
            run(e, nth);
        }
    };

    let start = e.b.binary_with(Binary::Mul, local, per_thread.into());
    let last = e.b.binary_with(Binary::Add, start, u64::from(per_thread) - 1);
    let whole = e.b.compare(Compare::LtU, last, remaining);
    e.branch(whole, run_all, |e| {
        if per_thread > 1 {
            e.count([start, remaining], 1, Vec::new(), |e, position, none| {
                let nth = e.b.binary(Binary::Sub, position, start);
                run(e, nth);
                none
            });
        }
    });
}

/// A thread's kernel threads are a group's width apart, and run side by side.
pub(super) fn build_interleaved(e: &mut Entry<'_>, group: u32, per_thread: u32) {
    let (local, remaining) = (e.local_id(0), e.remaining(0));
    let origin = e.group_origin(Source::Start(0), 0, group * per_thread);
    let collect = matches!(e.plan, Plan::Flat { collect: true, .. });
    let slot_origin = collect.then(|| e.group_origin(Source::Position, 0, group * per_thread));
    let thread = |e: &mut Entry<'_>, position: Value, further: u32| {
        let mut beyond = |origin| {
            let first = e.offset(origin, position);
            e.b.binary_with(Binary::Add, first, further.into())
        };
        let (index, slot) = (beyond(origin), slot_origin.map(beyond));
        (e.place(index), slot)
    };

    let last = e.b.binary_with(Binary::Add, local, (group * (per_thread - 1)).into());
    let whole = e.b.compare(Compare::LtU, last, remaining);
    let run_all = |e: &mut Entry<'_>| {
        let threads: Vec<_> = (0..per_thread).map(|nth| thread(e, local, nth * group)).collect();
        e.run_together(&threads, threads.len());
    };
    e.branch(whole, run_all, |e| {
        e.count([local, remaining], group, Vec::new(), |e, position, none| {
            let (place, slot) = thread(e, position, 0);
            e.run(&place, slot);
            none
        });
    });
}
