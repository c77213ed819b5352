//! The profiler that `ANYKERN_PROFILE` turns on, from code. [Profiling](crate::manual::profiling) explains its figures.

pub use anykern_runtime::profile::{
    Advice, CompileTime, CopyTime, Direction, KernelTime, Report, Topic, report, reset, start,
    stop, write_trace,
};
