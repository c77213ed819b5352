//! How often a function is called, and what it may do meanwhile.

use super::{assert_says, hosts};
use anykern::parallel;
use anykern::prelude::*;
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

/// Declares `note`, which gives its argument back, and `notes`, which takes them all in order.
macro_rules! notebook {
    () => {
        static NOTES: Mutex<Vec<usize>> = Mutex::new(Vec::new());

        #[host]
        fn note(x: usize) -> usize {
            NOTES.lock().unwrap().push(x);
            x
        }

        fn notes() -> Vec<usize> {
            let mut notes = std::mem::take(&mut *NOTES.lock().unwrap());
            notes.sort_unstable();
            notes
        }
    };
}

#[test]
fn a_kernel_makes_the_calls_that_plain_rust_makes() {
    notebook!();

    #[device]
    fn helper(i: usize) -> usize {
        if i % 5 == 1 { note(i) + note(i) } else { 0 }
    }

    #[kernel]
    fn tangled(t: Thread, turns: usize) -> usize {
        let i = t.index();
        note(1);
        let mut total = if i.is_multiple_of(3) { note(2) } else { helper(i) };
        for turn in 0..turns.min(i % 4) {
            total += note(3);
            if (i + turn).is_multiple_of(7) {
                return note(total);
            }
        }
        total + helper(total) + usize::from(i.is_multiple_of(2) && note(i + 100) > 110)
    }

    for device in hosts() {
        let sizes = if device.backend() == "cpu" { &[1, 67, 1100, 9001][..] } else { &[67] };
        for &n in sizes {
            let expected: Vec<_> = (0..n).map(|i| tangled(Thread::at([i], [n]), 2)).collect();
            let (calls, launch) = (notes(), || tangled::on(&device).grid(n));
            assert_eq!(launch().collect(2).unwrap(), expected, "{n} on {device}");
            assert_eq!(notes(), calls, "{n} on {device}");
            assert_eq!(launch().sum(2), Ok(expected.iter().sum()), "{n} on {device}");
            assert_eq!(notes(), calls, "{n} on {device}");
        }
    }
}

#[test]
fn a_group_meets_round_its_calls_and_loops_make_them() {
    notebook!();

    #[kernel]
    fn reverse(t: Thread, x: &mut usize) {
        let mut tile = t.shared::<[usize; 40]>();
        tile[t.local_index()] = note(*x);
        t.barrier();
        *x = note(tile[39 - t.local_index()] + 80);
    }

    for device in hosts() {
        let mut x: Vec<usize> = (0..80).collect();
        reverse::on(&device).group(40).run(&mut x).unwrap();
        assert!((80..120).rev().chain((120..160).rev()).eq(x.iter().copied()), "on {device}");
        assert!((0..160).eq(notes()), "on {device}");

        parallel!(
            device = &device,
            for (i, j) in (0..3, 0..9) {
                x[9 * i + j] = note(9 * i + j);
            }
        )
        .unwrap();
        assert!((0..27).eq(notes()) && x[..27].iter().copied().eq(0..27), "on {device}");
    }
}

#[test]
fn a_result_may_differ_between_threads() {
    #[host]
    fn toss() -> bool {
        true
    }

    #[kernel]
    fn unsure(t: Thread) {
        if toss() {
            t.barrier();
        }
    }
    for device in hosts() {
        assert_says(unsure::on(&device).grid(8).group(8).run(), &["barrier"]);
    }
}

#[test]
fn a_function_may_launch_kernels_and_use_rayon_even_in_a_recording() {
    static DEVICE: Mutex<Option<Device>> = Mutex::new(None);
    static CALLS: AtomicU32 = AtomicU32::new(0);

    #[host]
    fn count() {
        CALLS.fetch_add(1, Ordering::Relaxed);
    }

    #[kernel]
    fn inner(x: &u32) -> u32 {
        count();
        12 / x
    }

    #[host]
    fn nested(x: u32) -> u32 {
        let device = DEVICE.lock().unwrap().clone().unwrap();
        let launch = |y| inner::on(&device).sum(&device.upload(&[y]).unwrap()).unwrap_or(100);
        [x % 4, 6].into_par_iter().map(launch).sum::<u32>() + launch(12)
    }

    #[kernel]
    fn outer(x: &mut u32) {
        *x = nested(*x);
    }

    for device in hosts() {
        *DEVICE.lock().unwrap() = Some(device.clone());
        let mut x = device.upload(&[0, 1, 2, 3]).unwrap();
        let recording = device.record(|| outer::run(&mut x)).unwrap();
        assert_eq!(x.to_vec().unwrap(), [103, 15, 9, 7], "on {device}");
        recording.replay().unwrap();
        assert_eq!(x.to_vec().unwrap(), [7, 7, 15, 7], "on {device}");
        assert_eq!(CALLS.swap(0, Ordering::Relaxed), 24, "on {device}");
    }
}

#[test]
fn check_still_finds_races() {
    thread_local!(static SEEN: RefCell<Vec<usize>> = RefCell::default());

    #[host]
    fn place(i: usize, share: usize) -> usize {
        SEEN.with_borrow_mut(|seen| seen.push(i));
        i / share
    }

    #[kernel]
    fn scatter(t: Thread, share: usize, to: &mut [u32]) {
        to[place(t.index(), share)] = 1;
    }

    let (device, mut to) = (Device::open("check").unwrap(), [0; 4]);
    assert_says(scatter::on(&device).grid(4).run(2, &mut to), &["race"]);
    SEEN.take();
    scatter::on(&device).grid(4).run(1, &mut to).unwrap();
    assert_eq!((SEEN.take(), to), (vec![0, 1, 2, 3], [1; 4]));
}
