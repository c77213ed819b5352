//! `anykern::linalg` against its rivals. On the CPU, they run on all threads, in bands of rows.

use super::Match;
use crate::Result;
use crate::baseline::{Arithmetic, Routine};
use crate::check::{Agreement, Element};
use crate::contest::{Bench, Outcome, Sizes, Work};
use crate::data::{unit, units};
use crate::selection::{Workload, workload};
use anykern::Float;
use anykern::linalg::{self, Csr, Scalar};
use bytemuck::cast_slice;
use rayon::prelude::*;

pub(crate) const ALL: &[Workload] = &[
    workload("matrix product f32", |bench| product(bench, "matmul_f32", matrixmultiply::sgemm)),
    workload("matrix product f64", |bench| product(bench, "matmul_f64", matrixmultiply::dgemm)),
    workload("sparse product f32", |bench| sparse::<f32>(bench, "spmv_f32", false)),
    workload("sparse product f64, long rows", |bench| sparse::<f64>(bench, "spmv_f64", true)),
];

trait Real: Scalar + Float + Element + From<f32> + Into<f64> + sprs::MulAcc {}
impl Real for f32 {}
impl Real for f64 {}

/// m, k and n, then α, a, b, β and c. Each matrix comes with its two strides.
#[rustfmt::skip]
type Gemm<T> = unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

fn product<T: Real>(bench: &Bench, function: &'static str, gemm: Gemm<T>) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 64, cpu: 4096, gpu: 4096 });
    let (a, b) = (units::<T>(1, n * n), units::<T>(2, n * n));
    let upload = |matrix| bench.device.upload(matrix)?.reshape([n, n]);
    let (a_there, b_there) = (upload(&a)?, upload(&b)?);

    let expected = |at: usize| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum::<T>();
    let check = Agreement::within(tolerance::<T>()).sampled(2048).with(expected);
    let in_bands = |c: &mut [T]| {
        let (band, stride) = (n * n.div_ceil(rayon::current_num_threads()), n as isize);
        c.par_chunks_mut(band).zip(a.par_chunks(band)).for_each(|(c, a)| {
            let (m, a, b, c) = (a.len() / n, a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
            // SAFETY: the bands of `a` and `c` have `m` rows of `n` elements, and `b` has `n`.
            unsafe { gemm(m, n, n, T::ONE, a, stride, 1, b, stride, 1, T::ZERO, c, stride, 1) }
        });
    };
    let inputs = &[cast_slice(&a), cast_slice(&b)];
    let contest = Match {
        work: Work::Items(2 * n * n * n, "flop"),
        shape: [n, n],
        initial: &vec![T::nan(); n * n],
        in_place: false,
        check: &|c| check(c, Arithmetic::Exact),
        on_gpu: Routine { library: "cuBLAS", function, inputs, sizes: &[n; 3] },
        on_cpu: ("matrixmultiply", &in_bands),
    };
    contest.play(bench, |c| linalg::matmul(&a_there, &b_there, c))
}

/// Rows have 4 to 28 entries near the diagonal, as those of a mesh do. With `long_rows`, a few also
/// hold an eighth of all columns.
fn sparse<T: Real>(bench: &Bench, function: &'static str, long_rows: bool) -> Result<Outcome> {
    let n = bench.size(Sizes { small: 4099, cpu: 1 << 20, gpu: 1 << 21 });
    let (mut starts, mut columns) = (vec![0u32], Vec::new());
    for row in 0..n {
        if long_rows && row % (n / 16) == 7 {
            columns.extend((0..n as u32).step_by(8));
        } else {
            let len = 4 + (unit(1, row) * 25.0) as usize;
            let mut column = row.saturating_sub(1024);
            for nth in 0..len {
                column += 1 + (unit(2, 32 * row + nth) * 128.0) as usize;
                columns.extend((column < n).then_some(column as u32));
            }
        }
        starts.push(columns.len() as u32);
    }
    let entries = columns.len();
    let (values, x) = (units::<T>(3, entries), units::<T>(4, n));
    let ours = Csr::new(&bench.device, [n, n], &starts, &columns, &values)?;
    let x_there = bench.device.upload(&x)?;

    let expected = |row: usize| {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        entries.map(|k| values[k] * x[columns[k] as usize]).sum::<T>()
    };
    let check = Agreement::within(tolerance::<T>()).with(expected);
    let theirs = sprs::CsMatViewI::<T, u32>::new((n, n), &starts, &columns, &values);
    let in_bands = |y: &mut [T]| {
        const BAND: usize = 4096;
        y.par_chunks_mut(BAND).enumerate().for_each(|(nth, y)| {
            y.fill(T::ZERO);
            let band = theirs.slice_outer(nth * BAND..nth * BAND + y.len());
            sprs::prod::mul_acc_mat_vec_csr(band, &x[..], y);
        });
    };
    let inputs = &[cast_slice(&starts), cast_slice(&columns), cast_slice(&values), cast_slice(&x)];
    let contest = Match {
        work: Work::Bytes((4 + size_of::<T>()) * entries + (4 + 2 * size_of::<T>()) * n),
        shape: [n],
        initial: &vec![T::nan(); n],
        in_place: false,
        check: &|y| check(y, Arithmetic::Exact),
        on_gpu: Routine { library: "cuSPARSE", function, inputs, sizes: &[n, n, entries] },
        on_cpu: ("sprs", &in_bands),
    };
    contest.play(bench, |y| linalg::spmv(&ours, &x_there, y))
}

/// Each side adds in an order of its own.
fn tolerance<T: Real>() -> f64 {
    let epsilon: f64 = T::epsilon().into();
    500.0 * epsilon
}
