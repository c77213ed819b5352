//! One program, on the host and on one device.

use crate::subnormals;
use crate::support::Rng;
use anykern::{Device, Error};
use std::cell::Cell;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

/// Not a multiple of any SIMD width.
const THREADS: usize = 37;
/// Each needs a launch of its own.
const PANICS_TRIED: usize = 3;

pub(crate) struct Program {
    pub(crate) functions: usize,
    pub(crate) path: &'static str,
    /// It is told whether the device flushes subnormals.
    pub(crate) compare: fn(&Device, bool) -> Result<Tally, String>,
}

/// What has been found equal.
pub(crate) struct Tally {
    pub(crate) results: usize,
    pub(crate) panics: usize,
}

thread_local! {
    /// While a program runs on the host, this is `Some`. It gets the line of a panic in the program.
    static PANIC_LINE: Cell<Option<Option<u32>>> = const { Cell::new(None) };
}

pub(crate) fn quieten_expected_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| match PANIC_LINE.get() {
        None => usual(info),
        Some(_) => {
            let own = info.location().filter(|at| at.file().starts_with(env!("OUT_DIR")));
            PANIC_LINE.set(Some(own.map(|at| at.line())));
        }
    }));
}

/// The result, or the line of the panic if that is in the program and not in core.
pub(crate) fn on_host<T>(run: impl FnOnce() -> T) -> Result<T, Option<u32>> {
    PANIC_LINE.set(Some(None));
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    let line = PANIC_LINE.take().flatten();
    outcome.map_err(|_| line)
}

/// Values are compared as they print, which tells all floats apart but the NaNs.
pub(crate) fn compare<U: Copy + Debug, O: Copy + Debug, C: Copy + Debug, R: Debug>(
    seed: u64,
    flushes: bool,
    draw: fn(&mut Rng) -> (U, O, C),
    host: fn(U, &O, &mut C) -> R,
    device: impl Fn(U, &Vec<O>, &mut Vec<C>) -> anykern::Result<Vec<R>>,
) -> Result<Tally, String> {
    let rng = &mut Rng::new(seed);
    let uniform = draw(rng).0;
    let (mut inputs, mut expected, mut panics) = (Vec::new(), Vec::new(), Vec::new());
    for (_, own, before) in (0..THREADS).map(|_| draw(rng)) {
        let mut after = before;
        subnormals::were_met();
        match on_host(|| host(uniform, &own, &mut after)) {
            _ if flushes && subnormals::were_met() => {}
            Ok(result) => {
                inputs.push((own, before));
                expected.push(format!("{:?}", (result, after)));
            }
            Err(line) => panics.push(((own, before), line)),
        }
    }
    let launch = |inputs: &[(O, C)]| {
        let (own, mut changed) = inputs.iter().copied().unzip();
        let results = device(uniform, &own, &mut changed)?;
        Ok(results.into_iter().zip(changed).map(|both| format!("{both:?}")).collect::<Vec<_>>())
    };

    let found = launch(&inputs).map_err(|error: Error| error.to_string())?;
    assert_eq!(found.len(), expected.len());
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        let (input, found, expected) = (inputs[i], &found[i], &expected[i]);
        return Err(format!("{uniform:?} and {input:?}\n  give {found}\n   not {expected}"));
    }

    for &(input, expected) in panics.iter().take(PANICS_TRIED) {
        let culprit = inputs.len() as u64;
        match launch(&[&inputs[..], &[input]].concat()) {
            Err(Error::Fault { line, thread, .. })
                if thread == culprit && expected.is_none_or(|expected| line == expected) => {}
            other => {
                let found = other.map(|mut results| results.pop());
                return Err(format!(
                    "{uniform:?} and {input:?} panic at line {expected:?} in thread {culprit}, but give {found:?}"
                ));
            }
        }
    }
    Ok(Tally { results: found.len(), panics: panics.len().min(PANICS_TRIED) })
}
