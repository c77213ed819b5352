//! Host arrays that are large enough for a GPU to take them in parts, on several threads.

use super::kernels::{axpy, divide, index, load, stir};
use super::{assert_fails, is_gpu};
use crate::devices;
use anykern::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    wide: u64,
    narrow: u8,
}

#[kernel]
fn paint(t: Thread, shades: &[u8], cell: &mut Padded) {
    let [row, column] = t.coords();
    *cell = Padded { wide: (row * 10_000 + column) as u64, narrow: shades[column] };
}

/// Other devices take a large array as they take a small one.
fn gpus() -> impl Iterator<Item = Device> {
    devices().into_iter().filter(is_gpu)
}

const LEN: u32 = 9_000_001;

#[test]
fn large_arrays_give_the_same_results_and_errors() {
    for device in gpus() {
        let (mut x, mut y) = (Vec::from_iter(1..=LEN), vec![5; LEN as usize]);
        axpy::on(&device).run(3, &x, &mut y).unwrap();
        assert!(y.iter().zip(&x).all(|(y, x)| *y == 5 + 3 * x), "{device}");
        assert!(index::on(&device).grid(x.len()).collect().unwrap().into_iter().eq(0..LEN.into()));
        assert_eq!(load::on(&device).sum(&x), Ok(x.iter().fold(0u32, |a, &b| a.wrapping_add(b))));

        // The queue is still busy with the buffer when the host asks for it.
        let mut buffer = device.upload(&x).unwrap();
        stir::run(3, &mut buffer).unwrap();
        stir::on(&device).run(3, &mut x).unwrap();
        assert!(buffer.slice(1..).unwrap().to_vec().unwrap() == x[1..], "{device}");

        x.fill(1);
        x[8_765_432] = 0;
        assert_fails!(divide::on(&device).run(&x, &mut y), Fault, "thread 8765432");
        assert_fails!(divide::run(&x, &mut buffer), Fault, "thread 8765432");
        assert_fails!(axpy::run(1, &buffer, &mut y), Fault, "thread 8765432");
        assert_eq!(device.sync(), Ok(()));
    }
}

#[test]
fn a_large_grid_of_padded_structs_comes_back_whole() {
    for device in gpus() {
        let ([height, width], shades) = ([2003, 1001], Vec::from_iter((0..1001).map(|n| n as u8)));
        let mut cells = vec![Padded { wide: 0, narrow: 0 }; height * width];
        let mut grid = ViewMut::new(&mut cells, [height, width]).unwrap();
        paint::on(&device).run(&shades, &mut grid).unwrap();
        let expected = |n: usize| (n / width * 10_000 + n % width, shades[n % width]);
        assert!(cells.iter().enumerate().all(|(n, c)| (c.wide as usize, c.narrow) == expected(n)));
        assert!(device.upload(&cells).unwrap().to_vec().unwrap() == cells, "{device}");
    }
}
