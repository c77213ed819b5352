//! Compiles the forms of a kernel for every class of device in some languages.

use super::examples::Examples;
use super::{refusal, target};
use crate::{Error, Result};
use anykern_core::backend::{Capabilities, Code, DriverError};
use anykern_core::bundle::{self, Output, Program};
use anykern_core::ir::{Module, Space};
use anykern_core::mapping::{self, Mapped, Plan};
use anykern_core::target::{Emitter, Features, Language};
use anykern_core::{passes, validate};
use rustc_hash::FxHashMap;

pub(super) struct Compiler {
    emitters: Vec<(Language, Emitter)>,
    strips: bool,
    /// What the programs refer to.
    pub(super) code: Vec<Vec<u8>>,
    /// The position there for some text, since kernels and classes of device often share theirs.
    positions: FxHashMap<(Language, Vec<u8>), usize>,
}

impl Compiler {
    pub(super) fn new(languages: impl Iterator<Item = Language>, strips: bool) -> Result<Self> {
        let emitters = languages.map(|language| Ok((language, target::emitter(language)?)));
        let (emitters, (code, positions)) = (emitters.collect::<Result<_>>()?, Default::default());
        Ok(Compiler { emitters, strips, code, positions })
    }

    pub(super) fn has_languages(&self) -> bool {
        !self.emitters.is_empty()
    }

    /// The programs for each example. Their guards are positions among its forms, less the first.
    pub(super) fn programs(
        &mut self,
        examples: &Examples<'_>,
        output: Output,
    ) -> Result<Vec<Program>> {
        let (mut programs, mut done) = (Vec::new(), Vec::new());
        for example in &examples.launches {
            let thread = &examples.forms[example.form].module;
            // Two languages of one backend take the same modules.
            let mut finished: Vec<(Plan, Capabilities, Mapped)> = Vec::new();
            for (language, emitter) in self.emitters.clone() {
                let mut served: Vec<Features> = Vec::new();
                let mut failure = None;
                for class in classes(&emitter, thread) {
                    // Such devices are rare, and their code is long.
                    if !class.has(Features::INT64) && example.is_typical() {
                        continue;
                    }
                    let target = (emitter.capabilities)(language, class);
                    let (plan, suits, target) = examples.plan(example, output, target);
                    let key = (example.form, plan, suits.aligned, language, class);
                    if done.contains(&key) || served.iter().any(|&needs| class.has(needs)) {
                        done.push(key);
                        continue;
                    }
                    done.push(key);
                    let known = finished.iter().position(|it| (it.0, &it.1) == (plan, &target));
                    let position = known.map(Ok).unwrap_or_else(|| {
                        let mapped = mapping::map(thread, &examples.kernel.signature, plan);
                        finished.push((plan, target.clone(), finish(mapped, &target)?));
                        Ok::<_, Error>(finished.len() - 1)
                    })?;
                    let Mapped { mut module, params: sources, scalars } =
                        finished[position].2.clone();
                    if self.strips {
                        bundle::strip_module(&mut module);
                    }
                    let code = match (emitter.emit)(&module, language, class) {
                        // What is too much for a lesser class is refused where it is launched.
                        Err(error @ DriverError::Limit { .. }) => {
                            failure.get_or_insert(error);
                            continue;
                        }
                        code => code.map_err(Error::from_driver)?,
                    };
                    let needs = emitter.needs(&module, &code, language, class);
                    served.push(needs);
                    let Code { bytes, entry, group, params, bindings, scratch } = code;
                    let (shared_bytes, private_bytes) = memory_of_group(&module);
                    programs.push(Program {
                        language,
                        needs,
                        shared_bytes,
                        private_bytes,
                        output,
                        guard: example.form.checked_sub(1),
                        suits,
                        cover: plan.cover(),
                        sources,
                        scalars,
                        code: self.keep(bytes, language, &emitter)?,
                        entry,
                        group,
                        params,
                        bindings,
                        scratch,
                    });
                }
                if let Some(error) = failure.filter(|_| served.is_empty()) {
                    return Err(Error::from_driver(error));
                }
            }
        }
        Ok(programs)
    }

    fn keep(&mut self, text: Vec<u8>, language: Language, emitter: &Emitter) -> Result<usize> {
        let key = (language, text);
        if let Some(&position) = self.positions.get(&key) {
            return Ok(position);
        }
        self.code.push((emitter.translate)(&key.1, language).map_err(|error| match error {
            DriverError::Unavailable(message) => refusal(message),
            other => Error::from_driver(other),
        })?);
        Ok(*self.positions.entry(key).or_insert(self.code.len() - 1))
    }
}

/// The classes of device that can run a thread module. Nothing stands in for atomics of 64 bits.
pub(super) fn classes(emitter: &Emitter, thread: &Module) -> Vec<Features> {
    let classes = emitter.classes.iter().copied();
    match Features::used_by(thread).has(Features::ATOMIC64) {
        true => (classes.filter(|class| class.has(Features::INT64)))
            .map(|class| class.with(Features::ATOMIC64))
            .collect(),
        false => classes.collect(),
    }
}

/// Makes a module ready for an emitter. Its sizes are held against those of a device that runs it.
pub(super) fn finish(mut mapped: Mapped, target: &Capabilities) -> Result<Mapped> {
    passes::finish(&mut mapped.module, target);
    let Capabilities { max_group_threads, max_shared_bytes, max_bindings, .. } = Capabilities::ALL;
    let any_size = Capabilities { max_group_threads, max_shared_bytes, max_bindings, ..*target };
    validate::device_module(&mapped.module, &any_size).map_err(Error::bug)?;
    Ok(mapped)
}

/// The bytes of shared and of private memory.
fn memory_of_group(module: &Module) -> (u64, u64) {
    let threads: u64 = module.group.map(u64::from).iter().product();
    let (mut shared, mut private) = (0, 0);
    for &id in &module.memories_used()[module.entry.index()] {
        match module.memory(id).space {
            Space::Shared { cell, len } => shared += u64::from(cell.size()) * u64::from(len),
            Space::Private { cell, len } => private += u64::from(cell.size()) * u64::from(len),
            Space::Global { .. } | Space::Constant { .. } => {}
        }
    }
    (shared, private * threads)
}
