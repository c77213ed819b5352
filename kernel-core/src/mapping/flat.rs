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
