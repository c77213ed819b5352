//! A square matrix, read by columns and written by rows.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::units;
use anykern::prelude::*;

exact_and_fast! {
    fn transpose(t: Thread, turned: &mut f32, a: View<f32, 2>) {
        let [i, j] = t.coords();
        *turned = a[[j, i]];
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 101, cpu: 4000, gpu: 8192 });
    let a = units::<f32>(1, n * n);
    let there = bench.device.upload(&a)?.reshape([n, n])?;
    let contest = Contest {
        work: Work::Bytes(2 * size_of_val(a.as_slice())),
        baseline: Call::new("transpose", &[n, n]).input(&a).count(n),
        check: &Agreement::EXACT.sampled(1 << 22).with(|at| a[at % n * n + at / n]),
    };
    bench.fill(contest, [n, n], |turned| chosen!(bench, transpose::run(turned, &there)))
}
