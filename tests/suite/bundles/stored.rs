//! The bundles of format version 1 that are stored beside this file. Every release must run them.
//!
//! They are never written again. A later version of the format gets files of its own.

use super::assert_has;
use super::kernels::{self, Body};
use crate::devices;
use anykern::prelude::*;
use anykern::{Bundle, BundledKernel, Error, Target};
use std::path::PathBuf;

const PLAIN: &[u8] = include_bytes!("version-1.akb");
const STRIPPED: &[u8] = include_bytes!("version-1-stripped.akb");

pub(super) fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/suite/bundles", name].iter().collect()
}

pub(super) fn open(file: &[u8]) -> Bundle {
    super::load(file).unwrap()
}

#[test]
#[ignore = "it writes the files of a new version of the format"]
fn write() {
    use Target::{Cpu, Cubin, OpenCl, Ptx, SpirV, Wgsl};
    for (name, targets, strips) in [
        ("new.akb", [Ptx, OpenCl, Wgsl, Cpu], false),
        ("new-stripped.akb", [Cubin(90), Ptx, SpirV, Cpu], true),
    ] {
        let bytes = kernels::add_all(Bundle::builder(targets).strip(strips)).build().unwrap();
        std::fs::write(path(name), bytes).unwrap();
    }
}

/// A kernel from each file on each device that it has code for, and whether the file is stripped.
fn each(name: &str, test: impl Fn(&BundledKernel, &Device, bool)) {
    for (file, stripped) in [(PLAIN, false), (STRIPPED, true)] {
        let kernel = open(file).kernel(name).unwrap();
        for device in devices().iter().filter(|it| !stripped || it.backend() != "opencl") {
            println!("{name} on {device}, stripped: {stripped}");
            test(&kernel.on(device), device, stripped);
        }
    }
}

#[test]
fn they_list_their_kernels() {
    let names = ["saxpy", "advance", "smooth", "ratio", "scatter", "flip", "count"];
    let [plain, stripped] = [PLAIN, STRIPPED].map(open);
    assert!(plain.names().eq(names) && stripped.names().eq(names));
    assert_has(&plain, "saxpy(a: f32, x: &f32, y: &mut f32)\n  launch   run\n");
    assert_has(&plain, "ratio(at: &u32, table: &[f32]) -> f32\n  launch   collect, sum\n");
    assert_has(&stripped, "smooth(View<f32, 2>, ViewMut<f32, 2>)");
    assert_has(&stripped, "grid     2 axes\n  groups   [4, 8]\n");
    assert_has(&stripped, "\n  sm_90 ");
}

#[test]
fn arrays_are_streamed_wherever_they_start() {
    let x: Vec<f32> = (0..1030).map(|n| n as f32 / 7.0).collect();
    let mut expected = x.clone();
    expected.iter_mut().zip(&x).for_each(|(y, x)| kernels::axpy(0.3, x, y));
    each("saxpy", |saxpy, device, _| {
        let mut y = x.clone();
        saxpy.run((0.3f32, &x, &mut y)).unwrap();
        assert_eq!(y, expected);
        let (from, mut to) = (device.upload(&x).unwrap(), device.upload(&x).unwrap());
        saxpy.run((0.3f32, &from.slice(1..).unwrap(), &mut to.slice_mut(1..).unwrap())).unwrap();
        assert_eq!(to.to_vec().unwrap(), expected);
    });
}

#[test]
fn launches_can_be_counted_and_repeated() {
    each("saxpy", |saxpy, device, _| {
        let (x, mut y) = (device.upload(&[1f32; 3]).unwrap(), device.upload(&[0f32; 3]).unwrap());
        let mut count = device.upload(&[2]).unwrap();
        for launch in [saxpy.clone(), saxpy.grid_from(&count, 3)] {
            let step = device.record(|| launch.run((1f32, &x, &mut y))).unwrap();
            assert_eq!(step.repeat_while(&count, 4).unwrap().steps, 4);
        }
        assert_eq!(y.to_vec().unwrap(), [10.0, 10.0, 5.0]);
        count.copy_from(&[4]).unwrap();
        saxpy.grid_from(&count, 3).run((1f32, &x, &mut y)).unwrap();
        assert_has(y.to_vec().unwrap_err(), "limit of 3");
    });
}

#[test]
fn launches_can_be_recorded() {
    each("saxpy", |saxpy, device, _| {
        let (x, mut y) = (device.upload(&[1f32; 5]).unwrap(), device.upload(&[0f32; 5]).unwrap());
        let step = device.record(|| saxpy.run((2f32, &x, &mut y))).unwrap();
        step.replay().unwrap();
        assert_eq!(y.to_vec().unwrap(), [4.0; 5]);
    });
}

#[test]
fn structs_are_known_by_their_layout() {
    #[derive(Clone, Copy, DeviceType)]
    struct Wind([f32; 2], u16, Option<i8>);

    let charge = |age: u16| age.is_multiple_of(3).then_some(-(age as i8));
    let body = |age| Body { position: [f32::from(age), 0.0], age, charge: charge(age) };
    let (small, large) =
        (std::array::from_fn(|n| n as u8), std::array::from_fn(|n| 1000 * n as u32));
    let wind = Body { position: [1.0, 2.5], age: 2, charge: Some(9) };
    let mut expected: Vec<_> = (5..9).map(body).collect();
    expected.iter_mut().for_each(|body| kernels::advance(body, wind, small, large));
    each("advance", |advance, _, _| {
        let mut bodies: Vec<_> = (5..9).map(body).collect();
        advance
            .run((&mut bodies, Wind(wind.position, wind.age, wind.charge), small, large))
            .unwrap();
        assert_eq!(bodies, expected);
    });
}

fn smooth_on(smooth: &BundledKernel, device: &Device, shape: [usize; 2]) {
    let field: Vec<f32> = (0..shape[0] * shape[1]).map(|n| (n % 1001) as f32 / 3.0).collect();
    let above = |at: usize| field[at.checked_sub(shape[1]).unwrap_or(at)];
    let expected: Vec<f32> = (0..field.len()).map(|at| field[at] * 0.3 + above(at)).collect();
    let mut smoothed = device.zeros::<f32, 2>(shape).unwrap();
    smooth.grid(shape).run((&View::new(&field, shape).unwrap(), &mut smoothed)).unwrap();
    assert!(smoothed.to_vec().unwrap() == expected);
}

#[test]
fn views_are_checked_where_the_guard_fails() {
    each("smooth", |smooth, device, _| {
        smooth_on(smooth, device, [33, 35]);
        let field = device.zeros::<f32, 2>([2, 3]).unwrap();
        let mut smoothed = device.zeros::<f32, 2>([3, 3]).unwrap();
        smooth.grid([3, 3]).run((&field, &mut smoothed)).unwrap();
        let error = smoothed.to_vec().unwrap_err();
        assert!(matches!(error, Error::Fault { thread: 6..9, .. }), "{error}");
        assert_has(error, "index out of bounds: the shape is [2, 3] but the index is [2, ");
    });
}

#[test]
fn results_are_collected_and_added_in_the_fixed_order() {
    let table: Vec<f32> = (0..13).map(|n| (n as f32).powi(5) / 7.0).collect();
    let at: Vec<u32> = (0..4200).map(|n| n * n % 13).collect();
    let each_one: Vec<f32> = at.iter().map(|at| kernels::ratio(at, &table)).collect();
    let tree = |mut totals: Vec<f32>| {
        while totals.len() > 1 {
            totals = totals.chunks(2).map(|pair| pair.iter().sum()).collect();
        }
        totals[0]
    };
    let lanes = |block: &[f32]| (0..128).map(|n| block.iter().skip(n).step_by(128).sum()).collect();
    let total = tree(each_one.chunks(4096).map(lanes).map(tree).collect());
    each("ratio", |ratio, _, _| {
        assert_eq!(ratio.collect((&at[..300], &table)), Ok(each_one[..300].to_vec()));
        assert_eq!(ratio.sum((&at, &table)), Ok(total));
    });
}

#[test]
fn faults_are_errors_with_what_the_bundle_has_kept() {
    each("ratio", |ratio, _, stripped| {
        let fault = |at: [u32; 3]| ratio.collect::<f32, _>((&at, &[1f32])).unwrap_err().to_string();
        let (file, message) = match stripped {
            true => ("(stripped)", "a check failed, with the values 13"),
            false => ("kernels.rs", "unlucky 0x000d"),
        };
        assert_has(fault([0, 13, 0]), "kernel `ratio` failed at ");
        assert_has(fault([0, 13, 0]), &format!("{file}:54 in thread 1: {message}"));
        let message = "index out of bounds: the len is 1 but the index is 4";
        assert_has(fault([0, 0, 4]), &format!("{file}:55 in thread 2: {message}"));
    });
}

fn scatter_on(scatter: &BundledKernel, threads: usize) {
    let values = (0..threads).map(|index| kernels::scatter(Thread::at([index], [threads]), 5));
    let (least, most) = values.fold((i64::MAX, i64::MIN), |(a, b), it| (a.min(it), b.max(it)));
    assert_eq!(scatter.grid(threads).min((5i64,)), Ok(least));
    assert_eq!(scatter.grid(threads).reduce(i64::MIN, (5i64,)), Ok(most));
}

#[test]
fn results_are_merged_by_the_bundled_function() {
    each("scatter", |scatter, _, _| scatter_on(scatter, 4300));
}

#[test]
fn groups_share_memory_and_are_reduced_in_a_second_pass() {
    let expected = (0..8).flat_map(|i| (0..16).map(move |j| (i ^ 3) * 16 + (j ^ 7)));
    each("flip", |flip, device, _| {
        let before: Vec<u32> = (0..128).collect();
        let mut x = device.upload(&before).unwrap().reshape([8, 16]).unwrap();
        assert_eq!(flip.group([4, 8]).sum((&mut x,)), Ok(64u32));
        assert!(x.to_vec().unwrap().into_iter().eq(expected.clone()));
    });
}

fn count_on(count: &BundledKernel, rounds: usize, bins: usize) {
    let (values, mut counts) = ([1u8, 2, 1, 99].repeat(rounds), vec![0u32; bins]);
    count.run((&values, &mut counts)).unwrap();
    assert_eq!([1, 2, 99].map(|bin| counts[bin] as usize), [2 * rounds, rounds, rounds]);
    assert_eq!(counts.iter().sum::<u32>() as usize, 4 * rounds);
}

#[test]
fn atomics_count() {
    each("count", |count, _, _| count_on(count, 50, 100));
}

/// Large launches take other programs.
mod sizes {
    use super::*;

    #[test]
    fn large_launches_give_the_same_results() {
        // An interpreter would take minutes, and so would a second file.
        let is_quick = |device: &Device, stripped: bool| {
            device.backend() != "check" && (!stripped || device.backend() == "cuda")
        };
        each("smooth", |smooth, device, stripped| {
            is_quick(device, stripped).then(|| smooth_on(smooth, device, [1028, 1025]));
        });
        each("scatter", |scatter, device, stripped| {
            is_quick(device, stripped).then(|| scatter_on(scatter, 4096 * 1025));
        });
        each("count", |count, device, stripped| {
            // Only the first has so few bins that a GPU counts in shared memory.
            for bins in [256, 1025].into_iter().filter(|_| is_quick(device, stripped)) {
                count_on(count, if device.backend() == "cuda" { 1 << 22 } else { 1 << 18 }, bins);
            }
        });
    }
}
