//! Passes keep the meaning of random modules, and make of usual code what one would write by hand.

use super::*;
use crate::testing::{Level, check_pass};

#[test]
fn optimising_keeps_the_meaning_of_thread_modules() {
    check_pass(Level::Thread, 0..100, optimise);
}

#[test]
fn optimising_keeps_the_meaning_of_device_modules() {
    check_pass(Level::Device, 0..30, optimise);
}
