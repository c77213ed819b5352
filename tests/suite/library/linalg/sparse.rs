//! Sparse matrices.

use super::{agreed, assert_near, assert_refused, assert_same, numbers};
use crate::devices;
use anykern::linalg::{self, Csr};
use anykern_core::testing::Rng;
use sprs::{CsMat, TriMat};

/// A matrix whose rows have these lengths.
fn matrix(lengths: &[usize], width: usize) -> CsMat<f64> {
    let (mut rng, mut starts, mut columns) = (Rng::new(3), vec![0], Vec::new());
    for &len in lengths {
        let gap = width / len.max(1);
        columns.extend((0..len).map(|nth| nth * gap + rng.below(gap as u32) as usize));
        starts.push(columns.len());
    }
    let values = numbers(4, columns.len());
    CsMat::new((lengths.len(), width), starts, columns, values)
}

#[test]
fn spmv_agrees_with_sprs() {
    let mut rng = Rng::new(5);
    let mixed = (0..600).map(|_| rng.below(9) as usize).chain([256; 9]).chain([257, 0, 4500, 1024]);
    let cases =
        [(mixed.collect(), 5000), (vec![300, 200, 0, 7], 300), (vec![0; 3], 0), (vec![], 5)];
    for (lengths, width) in cases {
        let (a, x) = (matrix(&lengths, width), numbers(6, width));
        let mut expected = vec![0.0; a.rows()];
        sprs::prod::mul_acc_mat_vec_csr(a.view(), &x[..], &mut expected[..]);
        let y = agreed(|device| {
            let ours =
                Csr::new(device, [a.rows(), width], &a.proper_indptr()[..], a.indices(), a.data())?;
            let mut y = vec![f64::NAN; a.rows()];
            linalg::spmv(&ours, &x, &mut y).map(|()| y)
        });
        assert_near(&y, &expected, 1e-11);
        for row in (0..a.rows()).filter(|&row| lengths[row] <= 256) {
            assert_same(&y[row..=row], &expected[row..=row], row);
        }
    }
}

#[test]
fn an_infinity_stays_in_its_row() {
    let lengths = [3, 300, 2, 2, 300];
    let a = matrix(&lengths, 600);
    let y = agreed(|device| {
        let mut ours = Csr::new(device, [5, 600], &a.proper_indptr()[..], a.indices(), a.data())?;
        let mut values = vec![1.0; a.nnz()];
        values[303] = f64::INFINITY;
        ours.values_mut().copy_from(&values)?;
        let mut y = device.zeros([5])?;
        linalg::spmv(&ours, &[1.0; 600], &mut y).and(y.to_vec())
    });
    assert_eq!(y, [3.0, 300.0, f64::INFINITY, 2.0, 300.0]);
}

#[test]
fn triplets_are_sorted_and_added() {
    let mut rng = Rng::new(7);
    let mut random = |end: u32| rng.below(end) as usize;
    let triplets: Vec<_> =
        (0..200).map(|_| (2 * random(9) + 1, random(11), random(50) as f64)).collect();
    let mut expected = TriMat::new((20, 11));
    triplets.iter().for_each(|&(row, column, value)| expected.add_triplet(row, column, value));
    let expected = expected.to_csr::<usize>();

    let a = Csr::from_triplets(&devices()[0], [20, 11], triplets).unwrap();
    let wide = |indices: Vec<u32>| indices.into_iter().map(|it| it as usize).collect::<Vec<_>>();
    assert_eq!(wide(a.starts().to_vec().unwrap()), &expected.proper_indptr()[..]);
    assert_eq!(wide(a.columns().to_vec().unwrap()), expected.indices());
    assert_eq!(a.values().to_vec().unwrap(), expected.data());
}

#[test]
fn malformed_arrays_are_named() {
    let device = &devices()[0];
    let new =
        |starts: &[i32], columns: &[i32]| Csr::new(device, [2, 3], starts, columns, &[1.0; 3]);
    assert_refused(new(&[0, 3], &[0, 1, 2]), "`starts` needs 3 elements, but has 2");
    assert_refused(new(&[0, 1, 3], &[0, 1]), "`columns` has 2 elements, but `values` has 3");
    assert_refused(new(&[1, 2, 3], &[0, 1, 2]), "`starts[0]` is 1, but must be 0");
    assert_refused(new(&[0, 3, 2], &[0, 1, 2]), "`starts[2]` is 2, below the 3 before it");
    assert_refused(new(&[0, 1, 2], &[0, 1, 2]), "`starts` ends with 2, but there are 3 entries");
    assert_refused(new(&[0, 1, 4], &[0, 1, 2]), "`starts[2]` is 4, but there are 3 entries");
    assert_refused(new(&[0, 1, 3], &[0, 3, 2]), "`columns[1]` is 3, but the matrix has 3 columns");
    assert_refused(new(&[0, 1, 3], &[0, 1, -1]), "`columns[2]` is -1");
    assert_refused(Csr::from_triplets(device, [2, 3], [(2, 0, 1.0)]), "outside the shape [2, 3]");
    assert_refused(Csr::<f64>::from_triplets(device, [usize::MAX, 3], []), "more than the limit");
    let a = new(&[0, 1, 3], &[0, 1, 2]).unwrap();
    assert_refused(linalg::spmv(&a, &[0.0; 2], &mut [0.0; 2]), "`x` needs shape [3], but has [2]");
}
