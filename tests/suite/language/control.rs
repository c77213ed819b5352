//! Blocks, loops, closures and late initialisation.

use anykern::prelude::*;

#[device]
fn apply_times(count: u32, mut step: impl FnMut(u32)) {
    for i in 0..count {
        step(i);
    }
}

#[device]
fn double(x: u32) -> u32 {
    x * 2
}

#[device]
fn stop(x: u32) -> ! {
    panic!("stopped at {x}")
}

mod elsewhere {
    #[anykern::device]
    pub(super) fn triple(x: u32) -> u32 {
        super::double(x) + x
    }
}

use elsewhere::triple as thrice;

cases! {
    fn labelled_blocks_and_late_initialisation(x) -> (u32, u32) {
        let late;
        let early = 'found: {
            for i in 2..x {
                if x % i == 0 {
                    late = i;
                    break 'found x / i;
                }
            }
            late = 0;
            if x > 1 << 20 { stop(x) } else { 1 }
        };
        (early, late)
    }

    fn closures_and_functions_as_values(x) -> [u32; 4] {
        let (mut sum, mut own) = (0, x);
        apply_times(x % 6, |i| apply_times(i, |j| sum += i * j));
        let mut counter = move || { own += 1; own };
        let mut copy = counter;
        let adder = |n: u32| move |v: u32| v + n;
        [sum, counter() + counter() * copy() + own, adder(x)(3), Some(x).map(double).map(thrice).map(Some).unwrap().unwrap()]
    }

    fn items_inside_a_body(x) -> u32 {
        const SCALE: u32 = 3;
        let shadowed = {
            const SCALE: u32 = 10;
            x * SCALE
        };
        SCALE + shadowed + const { u32::BITS } + cfg!(test) as u32
    }
}

#[test]
fn threads_know_their_place() {
    #[device]
    fn row(t: &Thread) -> usize {
        t.coords::<2>()[0]
    }
    #[kernel]
    fn place(t: Thread) -> (usize, usize, [usize; 2], [usize; 2]) {
        (t.index(), row(&t), t.coords(), t.grid_shape())
    }
    let wanted: Vec<_> = (0..35).map(|i| place(Thread::at([i / 7, i % 7], [5, 7]))).collect();
    for device in crate::devices() {
        assert_eq!(place::on(&device).grid([5, 7]).collect().unwrap(), wanted, "on {device}");
    }
}
