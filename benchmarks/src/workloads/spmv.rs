//! A sparse matrix in compressed rows, times a vector. Every index comes from memory.

use crate::Result;
use crate::baseline::Call;
use crate::check::Agreement;
use crate::contest::{Bench, Contest, Outcome, Sizes, Work};
use crate::data::{tabulate, unit, units};
use anykern::prelude::*;

/// Entries lie about this near to the diagonal, as those of a mesh do.
const BAND: f32 = 2048.0;

exact_and_fast! {
    fn spmv(t: Thread, y: &mut f32, starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
        let mut sum = 0.0;
        for k in starts[t.index()] as usize..starts[t.index() + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        *y = sum;
    }
}

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 1009, cpu: 1 << 20, gpu: 1 << 22 });
    let mut starts = vec![0u32];
    (0..n).for_each(|row| starts.push(starts[row] + 4 + (unit(1, row) * 9.0) as u32));
    let entries = starts[n] as usize;
    let columns =
        tabulate(entries, |k| ((k * n / entries + (unit(2, k) * BAND) as usize) % n) as u32);
    let (values, x) = (units::<f32>(3, entries), units::<f32>(4, n));
    let device = &bench.device;
    let (s, c) = (device.upload(&starts)?, device.upload(&columns)?);
    let (v, x_there) = (device.upload(&values)?, device.upload(&x)?);
    let expected = |row: usize| {
        (starts[row] as usize..starts[row + 1] as usize)
            .map(|k| values[k] * x[columns[k] as usize])
            .sum::<f32>()
    };
    let contest = Contest {
        work: Work::Bytes(4 * (2 * entries + 3 * n)),
        baseline: (Call::new("spmv", &[n]).input(&starts).input(&columns))
            .input(&values)
            .input(&x)
            .count(n),
        check: &Agreement::EXACT.with(expected),
    };
    bench.fill(contest, [n], |y| chosen!(bench, spmv::run(y, &s, &c, &v, &x_there)))
}
