use super::{numbers, quick_devices};
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, Result, parallel};

#[test]
fn a_stencil_leaves_the_edges_alone() -> Result<()> {
    let ([h, w], values) = ([19, 37], numbers(19 * 37));
    let u = View::new(&values, [h, w])?;
    let expected = (0..h * w).map(|at| match [at / w, at % w] {
        [i @ 1..=17, j @ 1..=35] => u[[i - 1, j]] + u[[i, j + 1]],
        _ => 9.0,
    });
    let expected: Vec<_> = expected.collect();
    for device in devices() {
        let mut next = device.full([h, w], 9.0)?;
        parallel!(for i in 1..h - 1 {
            for j in 1..=w - 2 {
                next[[i, j]] = u[[i - 1, j]] + u[[i, j + 1]];
            }
        })?;
        assert_eq!(next.to_vec()?, expected, "{device}");
    }
    Ok(())
}

#[test]
fn three_indices_count_in_row_major_order() -> Result<()> {
    for device in quick_devices() {
        let (nx, ny, nz) = (3, 4, 5);
        let (mut cube, mut flat) = (device.zeros([nx, ny, nz])?, vec![0; 61]);
        parallel!(for (i, j, k) in (0..nx, 0..ny, 0..nz) {
            cube[[i, j, k]] = (i * ny + j) * nz + k;
            flat[i * ny * nz + j * nz + k] = cube[[i, j, k]];
        })?;
        assert!(cube.to_vec()?.into_iter().eq(0..60) && flat.into_iter().eq((0..60).chain([0])));
    }
    Ok(())
}

#[test]
fn an_inner_loop_that_accumulates_runs_in_turn() -> Result<()> {
    let (n, values, x) = (33, numbers(33 * 33), numbers(33));
    let a = View::new(&values, [n, n])?;
    let expected: Vec<f32> =
        (0..n).map(|i| (0..n).fold(0.0, |y, j| y + a[[i, j]] * x[j])).collect();
    for device in quick_devices() {
        let mut y = vec![0.0; n];
        parallel!(
            device = &device,
            for i in 0..n {
                for j in 0..n {
                    y[i] += a[[i, j]] * x[j];
                }
            }
        )?;
        assert_eq!(y, expected, "{device}");
    }
    Ok(())
}

#[device]
fn add(to: &mut [usize], at: usize) {
    to[at] += 1;
}

/// The thread of a fault shows how many of the loops ran in parallel.
#[test]
fn inner_loops_are_parallel_just_where_that_is_sound() -> Result<()> {
    let (device, n, mut rows) = (&devices()[0], 4, [[0; 4]; 4]);
    let (mut square, y) = (device.zeros::<usize, 2>([4, 4])?, &mut [0_usize; 64][..]);
    macro_rules! parallel_loops {
        ($i:ident $j:ident in $range:expr => $($body:tt)*) => {{
            square.copy_from(&[0; 16])?;
            let outcome = parallel!(device = device, for $i in 0..n {
                for $j in $range { assert!(($i, $j) != (3, 2)); $($body)* }
            });
            match outcome.and_then(|()| device.sync()) {
                Err(Error::Fault { thread: 3, .. }) => 1,
                Err(Error::Fault { .. }) => 2,
                other => panic!("{other:?}"),
            }
        }};
    }
    assert_eq!(parallel_loops!(i j in 0..n => square[[j, i]] += y[i].pow(2);), 2);
    assert_eq!(parallel_loops!(i j in 1..n - 1 => let at = i * n + j; y[at + 1] += 1;), 2);
    assert_eq!(parallel_loops!(i j in 0..n => rows[i][n - 1 - j] = 1;), 2);
    assert_eq!(parallel_loops!(i j in 0..n => for k in 0..n { square[[i, j]] += k; }), 2);
    assert_eq!(parallel_loops!(i j in 1..n => square[[i, j]] = square[[i, j - 1]];), 1);
    assert_eq!(parallel_loops!(i j in 0..n => y[i * 8 + j / 2] += 1;), 1);
    assert_eq!(parallel_loops!(i j in 0..i => square[[i, j]] = 1;), 1);
    assert_eq!(parallel_loops!(i j in 0..n => if j == 3 { break; }), 1);
    assert_eq!(parallel_loops!(i j in 0..n => add(y, i);), 1);
    assert_eq!(parallel_loops!(i j in 0..n => { let j = j / 4; square[[i, j]] += 1; }), 1);
    Ok(())
}

#[test]
fn accumulating_along_a_parallel_index_is_an_error() -> Result<()> {
    let (device, mut y) = (&devices()[0], [0; 3]);
    let tuple = parallel!(
        device = device,
        for (i, j) in (0..3, 0..2) {
            y[i] += j;
        }
    );
    let columns = parallel!(
        device = device,
        for i in 0..2 {
            for j in 0..3 {
                y[j] = y[j] + i;
            }
        }
    );
    for (outcome, index) in [(tuple, "`j` run"), (columns, "`i` run")] {
        assert!(matches!(&outcome, Err(Error::Race { message, .. }) if message.contains(index)));
    }
    parallel!(device = device, for i in 0..3, j in 0..3 { if i == j { y[i] += j; } })?;
    assert_eq!(y, [0, 1, 2]);
    Ok(())
}

#[test]
fn an_empty_outer_range_hides_the_inner_one() -> Result<()> {
    let (h, w, mut y) = (0, 0_usize, [0; 0]);
    parallel!(
        device = &devices()[0],
        for i in 0..h {
            for j in 0..w - 1 {
                y[i * w + j] = 1;
            }
        }
    )
}
