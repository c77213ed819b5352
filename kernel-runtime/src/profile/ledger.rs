//! The running totals. They grow with the kernels and the lines of a program, never with its time.

use super::trace::Trace;
use super::{Advice, CompileTime, CopyTime, Direction, KernelTime, Report, Topic, summary};
use crate::Device;
use anykern_core::advice::is_users_file;
use anykern_core::ir::Module;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// So many copies of one array are no longer a warm-up and a check.
const REPEATS_TO_MENTION: u64 = 5;

/// A kernel's name, and its file, which tells most namesakes apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(super) name: Arc<str>,
    file: Arc<str>,
}

impl Identity {
    pub(crate) fn of(module: &Module) -> Identity {
        let file = module.files.first().map_or("", String::as_str);
        let is_ours =
            !is_users_file(file) || file.is_empty() && ["fold", "reduce"].contains(&&*module.name);
        let prefix = if is_ours { "anykern::" } else { "" };
        Identity { name: format!("{prefix}{}", module.name).into(), file: file.into() }
    }
}

#[derive(Default)]
pub(super) struct Totals {
    pub(super) calls: u64,
    pub(super) nanoseconds: u64,
    pub(super) bytes: u64,
}

#[derive(Default)]
pub(super) struct Copies {
    pub(super) totals: Totals,
    /// How many are under way, and since when their time is not yet counted.
    pub(super) running: u32,
    pub(super) since: u64,
}

/// The host arrays that one argument of one call has had lately.
#[derive(Default)]
pub(super) struct HostArrays {
    /// Addresses and sizes. A few, since loops swap their arrays.
    recent: [(usize, u64); 4],
    copies: u64,
    repeats: u64,
    bytes: u64,
}

impl HostArrays {
    pub(super) fn note(&mut self, array: (usize, u64)) {
        if self.recent.contains(&array) {
            self.repeats += 1;
        } else {
            self.recent.rotate_right(1);
            self.recent[0] = array;
        }
        self.copies += 1;
        self.bytes += array.1;
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) kernels: FxHashMap<(Identity, Device), Totals>,
    pub(super) copies: FxHashMap<(Direction, Device), Copies>,
    pub(super) compilations: FxHashMap<Identity, u64>,
    /// By the line, the kernel and the topic.
    pub(super) advice: BTreeMap<(String, u32, String, Topic), String>,
    /// By the call, the kernel and the parameter.
    pub(super) host_arrays:
        BTreeMap<(&'static Location<'static>, &'static str, &'static str), HostArrays>,
    pub(super) trace: Trace,
}

impl Ledger {
    pub(super) fn clear(&mut self) {
        self.kernels.clear();
        self.copies.values_mut().for_each(|copies| copies.totals = Totals::default());
        self.compilations.clear();
        self.advice.clear();
        self.host_arrays.clear();
        self.trace.clear();
    }

    pub(super) fn report(&self) -> Report {
        let mut report = Report::default();
        for ((kernel, device), &Totals { calls, nanoseconds, bytes }) in &self.kernels {
            let (name, time) = (kernel.name.to_string(), Duration::from_nanos(nanoseconds));
            report.kernels.push(KernelTime { name, device: device.clone(), calls, time, bytes });
        }
        for (&(direction, ref device), copies) in &self.copies {
            let Totals { calls, nanoseconds, bytes } = copies.totals;
            let (device, time) = (device.clone(), Duration::from_nanos(nanoseconds));
            report.copies.extend((bytes > 0).then_some(CopyTime {
                direction,
                device,
                calls,
                time,
                bytes,
            }));
        }
        for (kernel, &nanoseconds) in &self.compilations {
            let (name, time) = (kernel.name.to_string(), Duration::from_nanos(nanoseconds));
            report.compilations.push(CompileTime { name, time });
        }
        for ((file, line, kernel, topic), message) in self.advice.clone() {
            report.advice.push(Advice { topic, kernel, file, line, message });
        }
        report.advice.extend(self.repeated_copies());

        report.kernels.sort_by_key(|it| Reverse(it.time));
        report.copies.sort_by_key(|it| Reverse(it.time));
        report.compilations.sort_by_key(|it| Reverse(it.time));
        report.advice.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        report
    }

    fn repeated_copies(&self) -> impl Iterator<Item = Advice> {
        let repeated =
            self.host_arrays.iter().filter(|(_, it)| it.repeats + 1 >= REPEATS_TO_MENTION);
        repeated.map(|(&(call, kernel, parameter), &HostArrays { copies, bytes, .. })| Advice {
            topic: Topic::RepeatedCopy,
            kernel: kernel.into(),
            file: call.file().into(),
            line: call.line(),
            message: format!(
                "the host array for `{parameter}` is copied again and again, {copies} times and {} \
                 in all; upload it once, and keep the `Buffer`",
                summary::bytes(bytes)
            ),
        })
    }
}
