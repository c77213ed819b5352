//! A panic in a function is the launch's error.

use super::{assert_says, hosts};
use anykern::Error;
use anykern::prelude::*;
use std::panic::{panic_any, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

struct Stubborn;

impl Drop for Stubborn {
    fn drop(&mut self) {
        panic!("nor can it be dropped");
    }
}

#[host]
fn picky(x: i32) -> i32 {
    match x {
        -1 => panic!("plain"),
        -2 => panic_any(Stubborn),
        _ => assert!(x >= 0, "{x} is {{negative}}"),
    }
    x + 1
}

const LINE: u32 = line!() + 3;
#[device]
fn helper(x: i32) -> i32 {
    picky(x)
}

#[kernel]
fn step(x: &mut i32) {
    *x = helper(*x);
}

#[test]
fn the_error_has_the_kernel_the_line_the_thread_and_the_message() {
    let cases = [(-7, ": -7 is {negative}"), (-1, ": plain"), (-2, "")];
    for device in hosts() {
        for ((bad, text), at) in cases.into_iter().zip([0, 77, 127]) {
            let mut x = [0; 128];
            x[at] = bad;
            let outcome = step::on(&device).group(64).run(&mut x);
            let Err(Error::Fault { kernel, file, line, thread, message, .. }) = outcome else {
                panic!("{outcome:?} on {device}")
            };
            assert_eq!((&*kernel, &*file, line, thread), ("step", file!(), LINE, at as u64));
            assert_eq!(message, format!("`picky` panicked{text}"), "on {device}");
        }

        let mut x = device.upload(&[1, -3]).unwrap();
        step::run(&mut x).unwrap();
        assert_says(x.to_vec(), &["thread 1", "-3 is"]);
        x.copy_from(&[1, 3]).unwrap();
        step::run(&mut x).unwrap();
        assert_eq!(x.to_vec().unwrap(), [2, 4]);
    }
}

#[test]
fn a_group_is_not_left_waiting() {
    #[kernel]
    fn total(t: Thread, x: &i32) -> i32 {
        t.sum(picky(*x))
    }
    let x: Vec<i32> = (0..96).map(|i| if i == 70 { -70 } else { i }).collect();
    for device in hosts() {
        assert_says(total::on(&device).group(48).collect(&x), &["thread 70:", "-70 is"]);
    }
}

#[test]
fn the_launch_ends_soon_after() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);

    #[host]
    fn never_works(i: usize) {
        CALLS.fetch_add(1, Ordering::Relaxed);
        resume_unwind(Box::new(format!("for {i}.")));
    }

    #[kernel]
    fn hopeless(t: Thread) {
        never_works(t.index());
    }

    for device in hosts() {
        let outcome = hopeless::on(&device).grid(10_000).run();
        let Err(Error::Fault { thread, .. }) = outcome else { panic!("{outcome:?} on {device}") };
        assert_says(outcome, &[&format!("for {thread}.")]);
        assert!(CALLS.swap(0, Ordering::Relaxed) <= rayon::current_num_threads() + 1);
    }
}
