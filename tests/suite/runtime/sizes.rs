//! The smallest and the largest of everything.

use super::is_gpu;
use super::kernels::{axpy, divide, index, load};
use crate::devices;
use anykern::Error;
use anykern::prelude::*;

#[kernel]
fn length(x: &[u32], y: &mut usize) {
    *y = x.len();
}

#[test]
fn empty_buffers_and_launches_work() {
    for device in devices() {
        let (x, mut y) = (device.upload(&[0u32; 0]).unwrap(), device.full([0], 1).unwrap());
        divide::run(&x, &mut y).unwrap();
        axpy::on(&device).run(1, &[], &mut []).unwrap();
        y.copy_from(&x).unwrap();
        assert_eq!((y.to_vec(), load::sum(&y)), (Ok(Vec::new()), Ok(0)), "{device}");
        assert_eq!(load::sum(&device.zeros::<u32, 3>([5, 0, 7]).unwrap()), Ok(0), "{device}");
        assert_eq!(device.full([9], ()).unwrap().to_vec(), Ok(vec![(); 9]), "{device}");

        let (whole, mut len) = (device.full([64], 1).unwrap(), [9]);
        for empty in [x.slice(..).unwrap(), whole.slice(64..).unwrap()] {
            length::run(&empty, &mut len).unwrap();
            assert_eq!(std::mem::replace(&mut len, [9]), [0], "{device}");
        }
    }
}

#[kernel]
fn visit(t: Thread, x: &mut u32) {
    *x += t.index() as u32 + 1;
}

#[kernel]
fn visit_plane(t: Thread, x: &mut u32) {
    let ([row, column], [_, width]) = (t.coords::<2>(), t.grid_shape::<2>());
    *x += (row * width + column) as u32 + 1;
}

#[test]
fn every_index_runs_exactly_once() {
    let counts_up = |x: Vec<u32>| x.into_iter().zip(1..).all(|(x, expected)| x == expected);
    for device in devices() {
        for len in [1, 2, 3, 31, 257, 1021, 4099, 65_537] {
            let mut x = device.zeros::<u32, 1>(len).unwrap();
            visit::run(&mut x).unwrap();
            assert!(counts_up(x.to_vec().unwrap()), "{device}, {len}");
        }
        let mut x = device.zeros::<u32, 1>(70_001).unwrap();
        visit::on(&device).group(1).run(&mut x).unwrap();
        assert!(counts_up(x.to_vec().unwrap()), "{device}, past 65,535 groups");

        for shape in [[1, 1], [37, 101], [2003, 3], [3, 2003]] {
            let mut x = device.zeros::<u32, 2>(shape).unwrap();
            visit_plane::run(&mut x).unwrap();
            assert!(counts_up(x.to_vec().unwrap()), "{device}, {shape:?}");
        }
        let mut x = device.zeros::<u32, 2>([66_001, 2]).unwrap();
        visit_plane::on(&device).group([1, 2]).run(&mut x).unwrap();
        assert!(counts_up(x.to_vec().unwrap()), "{device}, past 65,535 rows of groups");
    }
}

#[kernel]
fn mark_some(t: Thread, marks: &mut [u64]) {
    if t.index() % (1 << 28) == 5 {
        marks[t.index() >> 28] += t.index() as u64;
    }
}

/// Those that do billions of anything in seconds.
fn quick_devices() -> impl Iterator<Item = Device> {
    devices().into_iter().filter(|device| is_gpu(device) || device.backend() == "cpu")
}

#[test]
fn a_grid_may_have_more_than_four_billion_threads() {
    let threads: u64 = (1 << 32) + 15;
    for device in quick_devices() {
        let sum = u128::from(threads) * u128::from(threads - 1) / 2;
        assert_eq!(index::on(&device).grid(threads as usize).sum(), Ok(sum as u64), "{device}");
        let mut marks = [0; 17];
        mark_some::on(&device).grid(threads as usize).run(&mut marks).unwrap();
        assert_eq!(marks, std::array::from_fn(|n| ((n as u64) << 28) + 5), "{device}");
    }
}

#[kernel]
fn fetch(at: &usize, x: &[u32]) -> u32 {
    x[*at]
}

#[test]
#[ignore = "needs 5 GiB of memory on each device"]
fn a_buffer_may_have_more_than_four_gibibytes() {
    let len = (1 << 30) + 1021;
    for device in devices().into_iter().filter(|device| device.backend() != "check") {
        let visited = device.zeros::<u32, 1>(len).and_then(|mut x| visit::run(&mut x).map(|()| x));
        match visited {
            Err(Error::Limit { needed, limit, .. }) if device.backend() == "wgpu" => {
                assert!(needed >= 4 * len as u64 && limit < needed);
            }
            visited => {
                let (x, last) = (visited.unwrap(), len as u32);
                assert_eq!(fetch::collect(&[0, len - 1], &x), Ok(vec![1, last]), "{device}");
                assert_eq!(x.slice(len - 2..).unwrap().to_vec(), Ok(vec![last - 1, last]));
                assert_eq!(load::min(&x.slice(1 << 30..).unwrap()), Ok((1 << 30) + 1), "{device}");
                assert_eq!(load::max(&x), Ok(last), "{device}");
            }
        }
    }
}

macro_rules! wide_kernel {
    ($($x:ident)*) => {
        #[kernel]
        fn wide(at: &usize, $($x: &[u32],)* y: &mut u32) {
            $(*y = y.wrapping_mul(3) ^ $x[*at];)*
        }

        #[test]
        fn a_kernel_may_take_thirty_two_arrays() {
            let [$($x),*] = std::array::from_fn(|n| [0, 1000 + n as u32]);
            let mut expected = 1;
            wide(&1, $(&$x,)* &mut expected);
            for device in devices() {
                let mut y = [1];
                wide::on(&device).run(&[1], $(&$x,)* &mut y).unwrap();
                assert_eq!(y, [expected], "{device}");
            }
        }
    };
}
wide_kernel!(a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9);

#[kernel]
fn from_tables(large: [u32; 4096], small: [(u8, f64); 20], x: &mut u32) {
    let (byte, float) = small[*x as usize % 20];
    *x = large[*x as usize] + byte as u32 + float as u32;
}

#[test]
fn an_argument_by_value_may_have_sixteen_kibibytes() {
    let small = std::array::from_fn(|n| (n as u8, 100.0 * n as f64));
    let tables = [7, 11].map(|step| std::array::from_fn(|n| (n * step % 4096) as u32));
    for device in devices() {
        let [mut x, mut y] = [(); 2].map(|()| device.upload(&[0, 1, 2048, 4095]).unwrap());
        from_tables::run(tables[0], small, &mut x).unwrap();
        from_tables::run(tables[1], small, &mut y).unwrap();
        for (table, buffer) in tables.into_iter().zip([x, y]) {
            let mut expected = [0, 1, 2048, 4095];
            expected.iter_mut().for_each(|x| from_tables(table, small, x));
            assert_eq!(buffer.to_vec().unwrap(), expected, "{device}");
        }
    }
}

#[kernel]
fn private_chain(seed: &u32) -> u32 {
    let mut table = [0u32; 16_384];
    for i in 0..64 {
        table[(i * 257 + *seed as usize) % 16_384] = seed + i as u32;
    }
    table[(63 * 257 + *seed as usize) % 16_384] + table[*seed as usize + 1]
}

#[test]
fn a_private_array_may_have_sixty_four_kibibytes() {
    let seeds = Vec::from_iter(0..300);
    let expected: Vec<u32> = seeds.iter().map(private_chain).collect();
    for device in devices() {
        assert_eq!(private_chain::on(&device).collect(&seeds).unwrap(), expected, "{device}");
        assert_eq!(private_chain::on(&device).sum(&seeds), Ok(expected.iter().sum()), "{device}");
    }
}
