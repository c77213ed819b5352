//! Atomics, in buffers and in shared memory.

use super::assert_fails;
use crate::devices;
use anykern::Error;
use anykern::prelude::*;

const THREADS: usize = 1280;

macro_rules! numbers {
    ($($test:ident: $ty:ty, $in_buffer:ident, $in_group:ident, $update:ident;)*) => {$(
        /// All orders give one result.
        #[device]
        fn $update(cells: &[Atomic<$ty>], n: usize) {
            let x = (n * 37 % 101) as $ty;
            cells[0].fetch_add(x);
            cells[1].fetch_sub(x);
            cells[2].fetch_min(cells[5].load() + x - 50 as $ty);
            cells[3].fetch_max(x);
            let mut old = cells[4].load();
            while let Err(found) = cells[4].compare_exchange(old, old + 2 as $ty) {
                old = found;
            }
        }

        #[kernel]
        fn $in_buffer(t: Thread, cells: &[Atomic<$ty>]) {
            $update(cells, t.index());
        }

        #[kernel]
        fn $in_group(t: Thread, start: [$ty; 6]) -> $ty {
            let cells = t.shared::<[Atomic<$ty>; 6]>();
            if t.local_index() < 6 {
                cells[t.local_index()].store(start[t.local_index()]);
            }
            t.barrier();
            $update(&cells, t.local_index());
            t.barrier();
            cells[t.local_index() % 6].load()
        }

        #[test]
        fn $test() {
            let signed = <$ty>::MIN < 0 as $ty;
            let start = [7, 1 << 20, 99, 3, 0, if signed { 0 } else { 50 }].map(|n| n as $ty);
            let after = |threads: usize| {
                let cells = start.map(Atomic::new);
                (0..threads).for_each(|n| $in_buffer(Thread::at([n], [threads]), &cells));
                cells.map(Atomic::into_inner)
            };
            assert_eq!(after(64)[4], 128 as $ty);
            for device in devices() {
                let mut cells = start;
                let run = $in_buffer::on(&device).grid(THREADS).run(&mut cells);
                if let Err(Error::Limit { needed: 64, limit: 32, .. }) = run {
                    assert!(size_of::<$ty>() == 8 && device.backend() != "cuda");
                    continue;
                }
                assert_eq!((run, cells), (Ok(()), after(THREADS)), "{device}");
                let seen = $in_group::on(&device).grid(128).group(64).collect(start).unwrap();
                assert_eq!([&seen[..6], &seen[64..70]], [after(64); 2], "{device}");
            }
        }
    )*};
}

numbers! {
    of_u32: u32, u32_in_buffer, u32_in_group, update_u32;
    of_i32: i32, i32_in_buffer, i32_in_group, update_i32;
    of_u64: u64, u64_in_buffer, u64_in_group, update_u64;
    of_i64: i64, i64_in_buffer, i64_in_group, update_i64;
    of_f32: f32, f32_in_buffer, f32_in_group, update_f32;
    of_f64: f64, f64_in_buffer, f64_in_group, update_f64;
}

#[kernel]
fn bits_and_tickets(t: Thread, cells: &[Atomic<u32>]) -> [u32; 3] {
    let bit = 1 << (t.index() % 31);
    cells[0].fetch_or(bit);
    cells[1].fetch_and(!bit);
    cells[2].fetch_xor(t.index() as u32 + 1);
    let capped = cells[5].fetch_update(|old| if old < 100 { Some(old + 1) } else { None });
    [cells[3].fetch_add(1), cells[4].swap(t.index() as u32 + 1), capped.is_ok() as u32]
}

#[test]
fn each_gives_the_value_before_it() {
    for device in devices() {
        let mut cells = [0, u32::MAX, 0, 0, 0, 0];
        let seen = bits_and_tickets::on(&device).grid(THREADS).collect(&mut cells).unwrap();
        let all = THREADS as u32;
        assert_eq!(cells[..4], [u32::MAX >> 1, 1 << 31, all, all], "{device}");
        let column = |n: usize| seen.iter().map(move |values| values[n]);
        let mut tickets = Vec::from_iter(column(0).chain([cells[3]]));
        let mut swapped = Vec::from_iter(column(1).chain([cells[4]]));
        tickets.sort_unstable();
        swapped.sort_unstable();
        assert!(tickets == swapped && tickets == Vec::from_iter(0..=all), "{device}");
        assert_eq!((column(2).sum::<u32>(), cells[5]), (100, 100), "{device}");
    }
}

#[kernel]
fn float_edges(x: &f32, cells: &[Atomic<f32>]) -> bool {
    cells[0].fetch_min(*x);
    cells[1].fetch_max(*x);
    cells[2].compare_exchange(f32::NAN, 1.0).is_ok() | cells[3].compare_exchange(0.0, 1.0).is_ok()
}

#[test]
fn floats_pass_over_nan_and_are_exchanged_by_their_bits() {
    let (x, start) = ([f32::NAN, 0.0, -0.0], [f32::NAN, -0.0, f32::NAN, -0.0]);
    let expected = [-0.0, 0.0, 1.0, -0.0f32].map(f32::to_bits);
    let on_host = start.map(Atomic::new);
    assert_eq!(x.iter().filter(|x| float_edges(x, &on_host)).count(), 1);
    assert_eq!(on_host.map(|cell| cell.load().to_bits()), expected);
    for device in devices() {
        let mut cells = start;
        let exchanged = float_edges::on(&device).collect(&x, &mut cells).unwrap();
        assert_eq!(exchanged.into_iter().filter(|&won| won).count(), 1, "{device}");
        assert_eq!(cells.map(f32::to_bits), expected, "{device}");
    }
}

#[kernel]
fn deposit(at: &[usize; 2], grid: View<Atomic<f32>, 2>) {
    grid[*at].fetch_add(0.5);
}

#[test]
fn a_view_may_hold_atomics_and_bear_contention() {
    for device in devices() {
        let threads = if super::is_gpu(&device) { 1 << 21 } else { 1 << 13 };
        let mut grid = device.zeros::<f32, 2>([2, 3]).unwrap();
        deposit::run(&device.full([threads], [1, 2]).unwrap(), &mut grid).unwrap();
        assert_eq!(grid.to_vec().unwrap(), [0.0, 0.0, 0.0, 0.0, 0.0, threads as f32 / 2.0]);
        assert_fails!(deposit::run(&[[0, 3]], &mut grid), Fault, "[2, 3]", "[0, 3]");
    }
}
