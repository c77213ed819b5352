//! The feature `ndarray`.

use super::assert_fails;
use super::kernels::{axpy, load};
use crate::devices;
use anykern::algo;
use anykern::prelude::*;
use ndarray::{ArcArray, Array, Array2, ShapeBuilder, arr0, s};

fn numbered(shape: impl ShapeBuilder<Dim = ndarray::Ix2>) -> Array2<u32> {
    Array::from_shape_fn(shape, |(row, column)| (100 * row + column) as u32)
}

#[test]
fn any_layout_is_read_and_written_by_its_indices() {
    let (dense, tall, large, row) =
        (numbered((3, 4)), numbered((4, 3)), numbered((7, 9)), numbered((1, 4)));
    let inputs =
        [dense.view(), tall.t(), large.slice(s![1..;2, 1..5;-1]), row.broadcast((3, 4)).unwrap()];
    for device in devices() {
        for x in inputs {
            let (mut y, mut expected) = (numbered((9, 5).f()), numbered((9, 5)));
            axpy::on(&device).run(2, &x, &mut y.slice_mut(s![..;-3, 1..])).unwrap();
            expected.slice_mut(s![..;-3, 1..]).zip_mut_with(&x, |y, x| *y += 2 * x);
            assert_eq!(y, expected, "{device}");
            assert!(device.upload(&x).unwrap().to_vec().unwrap().iter().eq(&x), "{device}");
        }
        assert_fails!(
            axpy::on(&device).run(1, &tall, &mut dense.clone()),
            Shape,
            "[4, 3]",
            "[3, 4]"
        );
        assert_eq!(load::on(&device).sum(&arr0(5)), Ok(5));
        assert_eq!(load::on(&device).sum(&large.slice(s![..;2, 3..3])), Ok(0));
    }
}

#[test]
fn a_shared_array_is_copied_before_it_is_written() {
    for device in devices() {
        let first = ArcArray::from(numbered((2, 2)));
        let mut second = first.clone();
        axpy::on(&device).run(1, &first, &mut second).unwrap();
        assert_eq!((first[[1, 1]], second[[1, 1]]), (101, 202), "{device}");
    }
}

#[test]
fn buffers_and_the_library_take_any_layout() {
    #[kernel]
    fn mirror(t: Thread, from: View<u32, 3>, mut to: ViewMut<u32, 3>, counts: &[Atomic<u32>]) {
        let [i, j, k] = t.coords();
        to[[i, j, k]] = from[[i, j, 3 - k]];
        counts[j].fetch_add(1);
    }
    let cube = Array::from_shape_fn((4, 2, 3), |(i, j, k)| (100 * i + 10 * j + k) as u32);
    let turned = cube.view().permuted_axes([1, 2, 0]).into_dyn();
    for device in devices() {
        let (mut to, mut counts) = (Array::zeros((2, 3, 4).f()), Array::zeros(6));
        let (launch, mut odd) = (mirror::on(&device).grid([2, 3, 4]), counts.slice_mut(s![..;-2]));
        launch.run(&turned, &mut to, &mut odd).unwrap();
        assert_eq!(to.slice(s![.., .., ..;-1]).into_dyn(), turned, "{device}");
        assert_eq!(counts.to_vec(), [0, 8, 0, 8, 0, 8], "{device}");

        let (mut buffer, mut back) = (device.zeros::<u32, 2>([4, 3]).unwrap(), numbered((3, 8)));
        buffer.copy_from(&numbered((3, 4)).t()).unwrap();
        buffer.copy_to(&mut back.slice_mut(s![.., ..;-2]).reversed_axes()).unwrap();
        assert_eq!(back.row(1).to_vec(), [100, 103, 102, 102, 104, 101, 106, 100], "{device}");

        // The buffer says where the library runs.
        let (mut keys, mut values) = (device.upload(&[2, 0, 1]).unwrap(), numbered((3, 2)));
        algo::sort_by_key(&mut keys, &mut values.slice_mut(s![..;-1, 1])).unwrap();
        assert_eq!(values, ndarray::array![[0, 201], [100, 1], [200, 101]], "{device}");
    }
}

#[test]
fn host_arrays_alone_are_scanned_in_the_order_of_their_indices() {
    let mut x = numbered((3, 2));
    assert_eq!(algo::sum(&x.row(2).broadcast((5, 2)).unwrap()), Ok(2005));
    algo::exclusive_scan(&mut x.slice_mut(s![..;-1, 0])).unwrap();
    assert_eq!(x, ndarray::array![[300, 1], [200, 101], [0, 201]]);
}
