//! The library of anykern, written as ordinary kernels.
