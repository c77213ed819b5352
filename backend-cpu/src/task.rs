//! The 64-bit words at the start of a worker's scratch memory, which tell the code what to run.

/// The position of the first group, along each of the three axes.
pub(crate) const FIRST: usize = 0;
/// The number of groups to run, in row-major order from that one. It is never zero.
pub(crate) const COUNT: usize = 3;
/// The number of groups in the dispatch, along the first two axes.
pub(crate) const EXTENT: usize = 4;
/// The address of the function that serves a [`Request`](crate::host::Request), and then that of
/// the dispatch's flag that one has failed.
pub(crate) const HOST: usize = 6;
/// The entry's parameters, and after them [`PER_BINDING`] words for each binding that the code uses.
pub(crate) const PARAMS: usize = 8;

/// A binding's address, and then its mode: 1 if it may be written in the faster way, else 0. If it
/// is [overwritten](crate::analysis::Role), that is round the caches, and otherwise with no lock.
pub(crate) const PER_BINDING: usize = 2;
