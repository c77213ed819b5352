//! Checks that a module keeps the rules of [the IR](crate::ir).
//!
//! [`validate`] checks what holds at both levels:
//! - every index names something, and calls form no cycle and never reach the entry;
//! - every value and label is defined once, and is used only where it is visible;
//! - operations, calls and exits get values of the right number and types;
//! - memories are well formed, and each access suits its memory.
//!
//! [`thread_module`] and [`device_module`] add the rules of one level. What depends on values, such
//! as bounds and whether all threads reach a barrier, is left to [the interpreter](crate::interpret).

mod function;
mod level;
mod memory;
mod op;
#[cfg(test)]
mod tests;

pub use level::{device_module, thread_module};

use crate::ir::{Function, FunctionId, Inst, Location, Module};
use std::fmt;

/// The rules that a module breaks: at least one.
#[derive(Clone, PartialEq, Eq)]
pub struct Invalid {
    /// In the order of the module's text.
    pub problems: Vec<Problem>,
}

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The memory, or the function and statement as they are printed, with the user's line.
    pub place: String,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("invalid IR:")?;
        self.problems.iter().try_for_each(|p| write!(f, "\n  {}: {}", p.place, p.message))
    }
}

/// As `Display`, so that `unwrap` is readable.
impl fmt::Debug for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Invalid {}

/// Checks the rules that hold at both levels, in unreachable functions too.
pub fn validate(module: &Module) -> Result<(), Invalid> {
    let mut report = Report::new(module);
    report.in_module(header(module));
    memory::declarations(module, &mut report);
    for id in (0..module.functions.len() as u32).map(FunctionId) {
        function::check(module, id, &mut report);
    }
    if report.problems.is_empty() {
        report.in_module(calls_form_no_cycle(module));
    }
    report.finish()
}

/// Whether one rule holds, or what is wrong.
type Verdict<T = ()> = Result<T, String>;

/// Returns a failed [`Verdict`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
use require;

fn header(module: &Module) -> Verdict {
    require!(module.entry.index() < module.functions.len(), "the entry does not exist");
    require!(!module.group.contains(&0), "a group has no threads");
    Ok(())
}

/// Removes functions that nothing calls, over and over. What is left is on or behind a cycle.
fn calls_form_no_cycle(module: &Module) -> Verdict {
    let callees = |function: &Function, visit: &mut dyn FnMut(usize)| {
        function.body.walk(&mut |statement| {
            if let Inst::Call { function, .. } = statement.inst {
                visit(function.index());
            }
        });
    };
    let mut calls = vec![0usize; module.functions.len()];
    module.functions.iter().for_each(|function| callees(function, &mut |i| calls[i] += 1));
    let mut free: Vec<usize> = (0..calls.len()).filter(|&i| calls[i] == 0).collect();
    while let Some(caller) = free.pop() {
        callees(&module.functions[caller], &mut |i| {
            calls[i] -= 1;
            free.extend((calls[i] == 0).then_some(i));
        });
    }
    match calls.iter().position(|&count| count != 0) {
        Some(i) => Err(format!("a cycle of calls reaches f{i}")),
        None => Ok(()),
    }
}

/// Gathers problems with their places.
struct Report<'a> {
    module: &'a Module,
    problems: Vec<Problem>,
}

impl<'a> Report<'a> {
    /// More would mostly be consequences of the first.
    const MAX_PROBLEMS: usize = 10;

    fn new(module: &'a Module) -> Self {
        Report { module, problems: Vec::new() }
    }

    fn add(&mut self, verdict: Verdict, place: impl FnOnce() -> String) {
        if let Err(message) = verdict
            && self.problems.len() < Report::MAX_PROBLEMS
        {
            self.problems.push(Problem { place: place(), message });
        }
    }

    fn in_module(&mut self, verdict: Verdict) {
        let name = &self.module.name;
        self.add(verdict, || format!("module {name:?}"));
    }

    fn in_function(
        &mut self,
        id: FunctionId,
        at: Location,
        verdict: Verdict,
        show: impl FnOnce(&Function) -> String,
    ) {
        let module = self.module;
        self.add(verdict, || {
            let function = module.function(id);
            let file = module.files.get(at.file as usize).filter(|_| at.line != 0);
            let line = file.map(|file| format!(" ({file}:{})", at.line)).unwrap_or_default();
            format!("f{} {:?}, `{}`{line}", id.0, function.name, show(function))
        });
    }

    fn finish(self) -> Result<(), Invalid> {
        if self.problems.is_empty() { Ok(()) } else { Err(Invalid { problems: self.problems }) }
    }
}
