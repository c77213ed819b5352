//! Reductions, scans, sorts and other algorithms on arrays.
