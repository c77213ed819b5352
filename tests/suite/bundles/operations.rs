//! Two more stored files of version 1: for `f64`, loops under guards and printing, and for the IR's
//! operations. They too are never written again.

use super::assert_has;
use super::kernels::axpy;
use super::stored::{open, path};
use crate::devices;
use crate::runtime::child::{Child, is_child};
use anykern::prelude::*;
use anykern::{Bundle, Target};

const PROGRAMS: &[u8] = include_bytes!("version-1-programs.akb");
const IR: &[u8] = include_bytes!("version-1-ir.akb");

#[test]
#[ignore = "it writes the files of a new version of the format"]
fn write() {
    let programs = Bundle::builder([Target::Ptx, Target::OpenCl, Target::Wgsl, Target::Cpu])
        .kernel(axpy::source::<f64>().named("daxpy"))
        .kernel(window::source().for_collect())
        .kernel(talk::source());
    let ir = Bundle::builder([Target::Cpu]).kernel(mixture::source().group([2, 4]));
    for (name, builder) in [("new-programs.akb", programs), ("new-ir.akb", ir.strip(true))] {
        std::fs::write(path(name), builder.build().unwrap()).unwrap();
    }
}

#[test]
fn doubles_are_exact() {
    let x: Vec<f64> = (0..130).map(|n| f64::from(n) / 7.0).collect();
    let mut expected = x.clone();
    expected.iter_mut().zip(&x).for_each(|(y, x)| axpy(0.3, x, y));
    let daxpy = open(PROGRAMS).kernel("daxpy").unwrap();
    for device in devices() {
        let mut y = x.clone();
        daxpy.on(&device).run((0.3, &x, &mut y)).unwrap();
        assert_eq!(y, expected, "{device}");
    }
}

#[kernel]
fn window(t: Thread, x: &[u32]) -> u32 {
    let ([i, j], [_, width]) = (t.coords(), t.grid_shape());
    let (mut total, mut at) = (0, i * width);
    for k in 0..j {
        total += x[at] * x[j - k];
        at += 1;
    }
    total
}

#[test]
fn guards_of_loops_admit_only_what_is_in_bounds() {
    let (x, grid): (Vec<u32>, _) = ((0..77).collect(), [7, 11]);
    let expected: Vec<_> =
        (0..77).map(|n| window(Thread::at([n / 11, n % 11], grid), &x)).collect();
    let window = open(PROGRAMS).kernel("window").unwrap().grid(grid);
    for device in devices() {
        assert_eq!(window.on(&device).collect((&x,)), Ok(expected.clone()), "{device}");
        let error = window.on(&device).collect::<u32, _>((&x[..75],)).unwrap_err();
        assert_has(error, "thread 76: index out of bounds: the len is 75 but the index is 75");
    }
}

#[kernel]
fn talk(t: Thread, width: usize) {
    if t.index() % 1024 == 1 {
        println!("thread {:*^width$} {:+.2e} {:?}", t.index(), t.index() as f32, [true]);
        eprintln!("{:<#6X}|", t.index());
    }
}

#[test]
fn kernels_print() {
    let talk = |name: &str| {
        let talk = open(PROGRAMS).kernel("talk").unwrap().grid(2000);
        talk.on(&Device::open(name).unwrap()).run((6usize,)).unwrap();
    };
    if is_child(talk) {
        return;
    }
    for device in devices() {
        let printed = Child::new(device.to_string().split(' ').next().unwrap()).run();
        assert_has(&printed, "thread **1*** +1.00e0 [true]\nthread *1025* +1.02e3 [true]");
        assert_has(&printed, "0x1   |\n0x401 |\n");
    }
}

/// Has most of the operations that the other stored kernels lack.
#[kernel]
fn mixture(
    t: Thread,
    &(a, b, x): &(i32, i16, f64),
    cells: &[Atomic<i32>],
    words: &[Atomic<u64>],
) -> ([u64; 22], [f64; 10], bool) {
    let (b, u, y) = (i32::from(b), a as u32, x as f32);
    let found = 'search: {
        for k in 0..u % 9 {
            if k * k > u % 13 {
                break 'search k;
            }
        }
        99
    };
    _ = (cells[0].fetch_min(a), cells[1].fetch_max(a), cells[2].fetch_and(a), cells[3].fetch_or(b));
    _ = (cells[4].fetch_xor(a), words[0].fetch_min(u.into()), words[1].fetch_max(u.into()));
    _ = (words[2].swap(7), words[3].compare_exchange(5, 6), words[4].fetch_add(words[5].load()));
    let integers = [
        (a / b) as u32,
        (a % b) as u32,
        u / b as u32,
        u.rotate_left(b as u32),
        !u ^ (u >> 3) | 64,
        u.count_ones(),
        u.leading_zeros(),
        u.trailing_zeros(),
        u.reverse_bits(),
        a.min(b) as u32,
        u.min(b as u32),
        u.max(b as u32),
        x as u32,
        y as i32 as u32,
        y.to_bits(),
        found,
        (a < b).into(),
        (a <= b).into(),
        u.overflowing_mul(u).1.into(),
        a.overflowing_mul(a).1.into(),
        (y <= 2.5).into(),
        (x < 0.0).into(),
    ];
    let floats = [
        -x / 3.0,
        x.abs().sqrt(),
        x.floor(),
        x.ceil(),
        x.trunc(),
        x.round_ties_even(),
        x.mul_add(x, 0.1),
        x.min(a.into()),
        x.max(y.into()),
        anykern::math::sin(x) + anykern::math::sin(f64::from(u)),
    ];
    let ([row, _], [rows, _]) = (t.local_coords(), t.group_shape());
    let is_last = t.group_index() * t.group_size() + row * rows == t.grid_shape::<2>()[0];
    (integers.map(u64::from), floats, is_last)
}

#[test]
fn operations_keep_their_meaning() {
    let input = |n: i32| {
        (n.wrapping_mul(-0x1234_5679) >> n, (3 - 2 * n) as i16, f64::from(n * n - 30) / 4.0 + 0.1)
    };
    let inputs: Vec<_> = (0..8).map(input).collect();
    let (cells, words) = ([0, 0, -1, 0, 0], [u64::MAX, 0, 0, 5, 0, 3]);
    let (host_cells, host_words) = (cells.map(Atomic::new), words.map(Atomic::new));
    let on_host = |input| mixture(Thread::at([0, 0], [2, 4]), input, &host_cells, &host_words);
    // On the host a thread is a group of one, so it cannot give the last result.
    let expected: Vec<_> =
        (inputs.iter().map(on_host).enumerate()).map(|(n, it)| (it.0, it.1, n >= 4)).collect();
    let mixture = open(IR).kernel("mixture").unwrap().group([2, 4]);
    for device in devices().iter().filter(|it| ["cpu", "check"].contains(&it.backend())) {
        let (view, mut cells, mut words) = (View::new(&inputs, [2, 4]).unwrap(), cells, words);
        assert_eq!(
            mixture.on(device).collect((&view, &mut cells, &mut words)),
            Ok(expected.clone())
        );
        assert_eq!(cells, host_cells.each_ref().map(Atomic::load));
        assert_eq!(words, host_words.each_ref().map(Atomic::load));
    }
}
