//! Arrays and grids with several axes.

use super::assert_fails;
use crate::devices;
use anykern::prelude::*;

#[kernel]
fn transpose(t: Thread, from: View<u32, 2>, mut to: ViewMut<u32, 2>) {
    let [row, column] = t.coords();
    to[[column, row]] = from[[row, column]];
}

#[test]
fn views_take_buffers_and_host_views() {
    let (height, width) = (37, 48);
    let x = Vec::from_iter(0..(height * width) as u32);
    let expected: Vec<u32> = (0..x.len()).map(|i| x[i % height * width + i / height]).collect();
    let from = View::new(&x, [height, width]).unwrap();
    for device in devices() {
        let (on, mut y) = (transpose::on(&device).grid([height, width]), vec![0; x.len()]);
        on.run(&from, &mut ViewMut::new(&mut y, [width, height]).unwrap()).unwrap();
        assert_eq!(y, expected, "{device}");

        let x = device.upload(&x).unwrap().reshape([height, width]).unwrap();
        let mut y = device.zeros([width, height]).unwrap();
        on.group([1, 16]).run(&x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), expected, "{device}");
    }

    let mut y = vec![0; x.len()];
    transpose(
        Thread::at([2, 5], [height, width]),
        from,
        ViewMut::new(&mut y, [width, height]).unwrap(),
    );
    assert_eq!(y[5 * height + 2], x[2 * width + 5]);
}

#[kernel]
fn mirrored<const N: usize>(t: Thread, x: View<u32, N>, y: &mut u32) {
    let (mut at, shape) = (t.coords::<N>(), x.shape());
    for axis in 0..N {
        at[axis] = shape[axis] - 1 - at[axis];
    }
    *y = x[at];
}

#[test]
fn any_number_of_axes_works() {
    fn check<const N: usize>(device: &Device, shape: [usize; N]) {
        let x = Vec::from_iter(0..shape.iter().product::<usize>() as u32);
        let mut y = device.zeros::<u32, N>(shape).unwrap();
        mirrored::run::<N>(&View::new(&x, shape).unwrap(), &mut y).unwrap();
        assert!(y.to_vec().unwrap().iter().eq(x.iter().rev()), "{device}, {shape:?}");
    }
    for device in devices() {
        check(&device, [300]);
        check(&device, [3, 9, 33]);
        check(&device, [5, 4, 3]);
        check(&device, [2, 3, 8, 25]);
        check(&device, [2, 3, 1, 5, 2, 7]);
    }
}

#[kernel]
fn element<const N: usize>(at: &[usize; N], x: View<u32, N>) -> u32 {
    x[*at]
}

#[test]
fn each_axis_is_checked_and_the_error_shows_the_index_and_the_shape() {
    for device in devices() {
        let x = device.full([4, 5], 1).unwrap();
        assert_eq!(element::sum(&[[3, 4]], &x), Ok(1));
        for at in [[0, 5], [4, 0], [1, usize::MAX], [1 << 32, 0]] {
            let text = format!("index out of bounds: the shape is [4, 5] but the index is {at:?}");
            assert_fails!(element::sum(&[at], &x), Fault, text, "views.rs");
        }
        let x = device.full([2, 3, 4, 5], 1).unwrap();
        assert_fails!(element::sum(&[[0, 3, 1, 2]], &x), Fault, "[2, 3, 4, 5]", "[0, 3, 1, 2]");
        assert_fails!(element::sum(&[[0, 0]], &x), Shape, "2 axes", "[2, 3, 4, 5]");
        let x = device.full([2; 5], 1).unwrap();
        assert_fails!(element::sum(&[[0, 1, 0, 9, 0]], &x), Fault, "axis 3", "9");
        assert_fails!(element::sum(&[[0, 0]], &device.full([3, 0], 1).unwrap()), Fault, "[3, 0]");
    }
}

#[test]
#[should_panic = "the shape is [2, 2] but the index is [0, 2]"]
fn the_host_checks_each_axis_too() {
    element(&[0, 2], View::new(&[1, 2, 3, 4], [2, 2]).unwrap());
}

#[test]
fn a_grid_must_have_the_axes_that_the_kernel_asks_for() {
    for device in devices() {
        let [x, mut y] = [0; 2].map(|zero| device.full([2, 2], zero).unwrap());
        assert_fails!(transpose::on(&device).grid(4).run(&x, &mut y), Shape, "2 axes", "[4]");
    }
}

#[device]
fn neighbours(x: View<u32, 2>, [row, column]: [usize; 2]) -> u32 {
    let above = x.get([row.wrapping_sub(1), column]).copied().unwrap_or(1000);
    above + x.get([row, column + 1]).map_or(2000, |right| *right) + x.as_slice()[x.len() - 1]
}

#[device]
fn add_to(y: &mut ViewMut<u32, 2>, at: [usize; 2], value: u32) {
    if let Some(element) = y.get_mut(at) {
        *element += value;
    }
}

#[kernel]
fn uses_methods(t: Thread, x: View<u32, 2>, mut y: ViewMut<u32, 2>) {
    let at = t.coords();
    add_to(&mut y, at, neighbours(x, at));
    if y.as_view().get(at).is_some() && !y.is_empty() {
        y[at] *= 2;
        let position = at[0] * y.shape()[1] + at[1];
        y.as_mut_slice()[position] += 1;
    }
}

#[test]
fn methods_and_helpers_do_what_they_do_on_the_host() {
    let x = Vec::from_iter(1..=12);
    let (x, mut expected) = (View::new(&x, [3, 4]).unwrap(), [5; 6]);
    for at in 0..12 {
        let y = ViewMut::new(&mut expected, [2, 3]).unwrap();
        uses_methods(Thread::at([at / 4, at % 4], [3, 4]), x, y);
    }
    for device in devices() {
        let mut y = device.full([2, 3], 5).unwrap();
        uses_methods::on(&device).grid([3, 4]).run(&x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), expected, "{device}");
    }
}

#[test]
fn host_views_are_sliced_and_reshaped_like_buffers() {
    let mut x = Vec::from_iter(0..12);
    assert_fails!(View::new(&x, [5, 2]), Shape, "12", "[5, 2]");
    assert_fails!(View::new(&x, [usize::MAX, 2]), Shape, "overflows");
    let mut view = ViewMut::new(&mut x, 12).unwrap().reshape([3, 4]).unwrap();
    assert_fails!(view.slice(2..4), Shape, "2..4", "[3, 4]");
    view.slice_mut(1..).unwrap()[[1, 0]] = 99;
    assert_eq!(view.slice(2..).unwrap().reshape(4).unwrap().as_slice(), [99, 9, 10, 11]);
}
