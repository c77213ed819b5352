//! Each workload beside its hand-written baseline.
