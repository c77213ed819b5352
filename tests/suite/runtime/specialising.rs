//! `#[kernel(specialise(..))]`.

use super::assert_fails;
use crate::devices;
use anykern::prelude::*;

#[test]
fn each_value_gets_its_own_kernel() {
    #[kernel(specialise(modulus, shift))]
    fn residue(t: Thread, modulus: i8, factor: i8, shift: Option<(u8, bool)>) -> i8 {
        let shifted = if let Some((by, true)) = shift { t.index() << by } else { t.index() };
        shifted as i8 * factor % modulus
    }
    for device in devices() {
        let launch = residue::on(&device).grid(4);
        assert_eq!(launch.collect(-5, 3, None).unwrap(), [0, 3, 1, 4]);
        assert_eq!(launch.collect(-5, -1, Some((2, true))).unwrap(), [0, -4, -3, -2]);
        assert_eq!(launch.collect(-5, 1, None).unwrap(), [0, 1, 2, 3]);
        assert_fails!(launch.collect(0, 1, None), Fault, "zero");
    }
}

#[test]
fn groups_and_reductions_are_specialised_too() {
    #[kernel(specialise(step))]
    fn rotated(t: Thread, step: usize, x: &u32) -> u32 {
        let mut tile = t.shared::<[u32; 4]>();
        tile[t.local_index()] = *x;
        t.barrier();
        tile[(t.local_index() + step) % 4] * t.index() as u32
    }
    for device in devices() {
        let sum = |step| rotated::on(&device).group(4).sum(step, &[1, 10, 100, 1000]).unwrap();
        assert_eq!([sum(0), sum(1)], [3210, 2103]);
    }
}

#[test]
fn a_large_value_is_refused() {
    #[kernel(specialise(table))]
    fn look_up(table: [u64; 17], x: &mut u64) {
        *x = table[*x as usize];
    }
    for device in devices() {
        assert_fails!(look_up::on(&device).run([0; 17], &mut [0]), Argument, "`table`", "136");
    }
}
