//! A module with its inputs, and the ways to run it.

use crate::backend::{Backend, Capabilities, DriverError, Span};
use crate::interpret::{Fault, Program, Stop};
use crate::ir::Module;
use crate::{legalise, validate};

/// The two [levels](crate::ir#levels) of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The entry function is one kernel thread, and its first parameter is its `I64` index.
    Thread,
    /// The entry function is one hardware thread.
    Device,
}

/// A module and all that a run of it needs.
#[derive(Clone, Debug)]
pub struct Case {
    /// What runs.
    pub module: Module,
    /// Which kind of module it is.
    pub level: Level,
    /// The bits of the entry function's parameters.
    pub params: Vec<u64>,
    /// What each binding holds at first.
    pub bindings: Vec<Vec<u8>>,
    /// The groups along each axis. A thread module is called for each index below the first.
    pub groups: [u32; 3],
}

/// What one call of a thread module, or one dispatch of a device module, leaves behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It reached its end.
    Finished {
        /// The bits of the entry function's results.
        results: Vec<u64>,
        /// What each binding holds.
        bindings: Vec<Vec<u8>>,
    },
    /// A check failed, after which memory is unspecified.
    Faulted(Fault),
}

/// No random module comes near this, so a thread that passes it would never end.
const ITERATION_LIMIT: u64 = 10_000_000;

/// What surrounds each binding in its allocation, and must still be there afterwards.
const GUARD: [u8; 48] = [0x5a; 48];

impl Case {
    /// A case of a device module.
    pub fn device(
        module: Module,
        params: &[u64],
        bindings: Vec<Vec<u8>>,
        groups: [u32; 3],
    ) -> Case {
        Case { module, level: Level::Device, params: params.to_vec(), bindings, groups }
    }

    /// Interprets a valid `module` on these inputs: a device module once, and a thread module once
    /// for each index, each time on the first contents of the bindings.
    pub fn interpret(&self, module: &Module) -> Result<Vec<Outcome>, Stop> {
        let program = Program::new(module).with_iteration_limit(ITERATION_LIMIT);
        let run = |index: u32| {
            let (mut params, mut bindings) = (self.params.clone(), self.bindings.clone());
            let results = match self.level {
                Level::Device => {
                    program.dispatch(&params, &mut bindings, self.groups).map(|()| vec![])
                }
                Level::Thread => {
                    params[0] = index.into();
                    program.call(&params, &mut bindings)
                }
            };
            match results {
                Ok(results) => Ok(Outcome::Finished { results, bindings }),
                Err(Stop::Fault(fault)) => Ok(Outcome::Faulted(fault)),
                Err(other) => Err(other),
            }
        };
        (0..if self.level == Level::Thread { self.groups[0] } else { 1 }).map(run).collect()
    }

    /// Legalises the device module, runs it, and gives what the bindings then hold.
    ///
    /// # Panics
    /// With the module's text, if any step fails or a byte next to a binding changes.
    ///
    /// # Safety
    /// The module's accesses must be aligned and inside the bindings.
    pub unsafe fn run_on(&self, backend: &impl Backend) -> Vec<Vec<u8>> {
        let module = prepared(&self.module, backend.capabilities(), legalise::legalise);
        // SAFETY: the caller vouches for the module, and legalisation keeps its accesses in bounds.
        unsafe { self.launch(backend, &module) }.unwrap_or_else(|error| panic!("{error}\n{module}"))
    }

    /// Runs a module that suits the backend in place of the case's own.
    ///
    /// # Safety
    /// As for [`run_on`](Case::run_on).
    pub(super) unsafe fn launch<B: Backend>(
        &self,
        backend: &B,
        module: &Module,
    ) -> Result<Vec<Vec<u8>>, DriverError> {
        let program = backend.build(&backend.emit(module)?)?;
        let mut images = Vec::new();
        let mut memories = Vec::new();
        for bytes in &self.bindings {
            let mut image = [&GUARD[..], bytes, &GUARD].concat();
            image.resize(image.len().next_multiple_of(16), GUARD[0]);
            let memory = backend.allocate(image.len() as u64)?;
            backend.write(&memory, 0, &image)?;
            memories.push(memory);
            images.push(image);
        }
        let span = |(memory, bytes): (_, &Vec<u8>)| {
            let size = bytes.len().next_multiple_of(4) as u64;
            Span { memory, offset: GUARD.len() as u64, size }
        };
        let spans: Vec<_> = memories.iter().zip(&self.bindings).map(span).collect();
        let params = legalise::parameters(backend.capabilities(), &self.params);
        // SAFETY: the caller vouches for the accesses, and each span has its own allocation.
        unsafe { backend.launch(&program, &spans, &params, self.groups)? };

        for (i, (memory, image)) in memories.iter().zip(&mut images).enumerate() {
            backend.read(memory, 0, image)?;
            let after = image.split_off(GUARD.len() + self.bindings[i].len());
            if !image.drain(..GUARD.len()).chain(after).all(|byte| byte == GUARD[0]) {
                return Err(DriverError::Bug(format!("a byte next to binding {i} has changed")));
            }
        }
        Ok(images)
    }
}

/// A copy of a device module that `prepare` has made fit for a target.
pub(super) fn prepared(
    module: &Module,
    capabilities: &Capabilities,
    prepare: impl Fn(&mut Module, &Capabilities),
) -> Module {
    let mut prepared = module.clone();
    prepare(&mut prepared, capabilities);
    if let Err(invalid) = validate::device_module(&prepared, capabilities) {
        panic!("before:\n{module}\nafter:\n{prepared}\n{invalid}");
    }
    prepared
}

impl Outcome {
    /// How this differs from what was expected, if it does.
    pub fn difference(&self, expected: &Outcome) -> Option<String> {
        let (
            Outcome::Finished { results, bindings },
            Outcome::Finished { results: expected_results, bindings: expected_bindings },
        ) = (self, expected)
        else {
            let show = |outcome: &Outcome| match outcome {
                Outcome::Finished { .. } => "no fault".into(),
                Outcome::Faulted(fault) => format!("{fault:x?}"),
            };
            return (self != expected).then(|| format!("{}, not {}", show(self), show(expected)));
        };
        if results != expected_results {
            return Some(format!("the results are {results:x?}, not {expected_results:x?}"));
        }
        let mut pairs = bindings.iter().zip(expected_bindings).enumerate();
        let (binding, (found, expected)) =
            pairs.find(|(_, (found, expected))| found != expected)?;
        let words = found.chunks(4).zip(expected.chunks(4)).enumerate();
        let wrong: Vec<_> = words.filter(|(_, (found, expected))| found != expected).collect();
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let show = |&(i, (found, expected)): &(usize, _)| {
            format!("\n  at byte {}: {:#010x}, not {:#010x}", i * 4, word(found), word(expected))
        };
        let first: String = wrong.iter().take(8).map(show).collect();
        Some(format!("{} words of binding {binding} differ:{first}", wrong.len()))
    }
}
