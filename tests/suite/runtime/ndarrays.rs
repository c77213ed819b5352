//! The feature `ndarray`.

use super::assert_fails;
use super::kernels::{axpy, load};
use crate::devices;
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
