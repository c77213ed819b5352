//! Runs one thread of a thread module, or all groups of a device module.

use super::code::{Code, GROUP_ID, LOCAL_ID, Step};
use super::thread::{Pause, Thread};
use super::{Bytes, Stop};
use crate::ir::{Memory, MemoryId, Module, Space, Type};
use std::cell::Cell;

/// A module that is ready to be interpreted.
#[derive(Debug)]
pub struct Program {
    pub(super) code: Code,
    pub(super) params: Vec<Type>,
    /// The private memories that it uses.
    pub(super) private: Vec<MemoryId>,
    pub(super) iteration_limit: u64,
    /// `None` for those that it does not use.
    memories: Vec<Option<Memory>>,
    files: Vec<String>,
    group: [u32; 3],
    has_barriers: bool,
}

/// The bytes of some of a program's memories, by index.
type Storage = Vec<Vec<Cell<u8>>>;

impl Program {
    /// Prepares a [valid](crate::validate::validate) module of either level.
    pub fn new(module: &Module) -> Program {
        let code = Code::new(module);
        let entry = module.function(module.entry);
        let used = module.memories_used().swap_remove(module.entry.index());
        let mut memories = vec![None; module.memories.len()];
        used.iter().for_each(|&id| memories[id.index()] = Some(module.memory(id).clone()));
        let is_private = |&id: &MemoryId| matches!(module.memory(id).space, Space::Private { .. });
        Program {
            has_barriers: code.steps.iter().any(|step| matches!(step, Step::Barrier)),
            code,
            params: entry.params.iter().map(|&param| entry.ty(param)).collect(),
            private: used.into_iter().filter(is_private).collect(),
            iteration_limit: u64::MAX,
            memories,
            files: module.files.clone(),
            group: module.group,
        }
    }

    /// Stops any thread whose loops repeat more than this often in all.
    pub fn with_iteration_limit(self, iteration_limit: u64) -> Program {
        Program { iteration_limit, ..self }
    }

    /// Runs the entry function once, as a group of one, and gives the bits of its results.
    /// `bindings` is indexed by the numbers of the global memories.
    pub fn call(&self, params: &[u64], bindings: &mut [Vec<u8>]) -> Result<Vec<u64>, Stop> {
        let bindings = Bytes::of_each(bindings);
        self.check_arguments(params, &bindings)?;
        let (common, private) = (self.storage(false), self.storage(true));
        let mut thread = Thread::new(self, self.view(&bindings, &common, &private), params);
        thread.restart();
        while thread.resume()? != Pause::Finished {}
        Ok(thread.values(&self.code.entry.results))
    }

    /// Runs every thread of `groups` groups, one group after another.
    pub fn dispatch(
        &self,
        params: &[u64],
        bindings: &mut [Vec<u8>],
        groups: [u32; 3],
    ) -> Result<(), Stop> {
        self.dispatch_on(params, &Bytes::of_each(bindings), groups)
    }

    pub(super) fn dispatch_on(
        &self,
        params: &[u64],
        bindings: &[Bytes<'_>],
        groups: [u32; 3],
    ) -> Result<(), Stop> {
        self.check_arguments(params, bindings)?;
        let locals: Vec<[u64; 3]> = positions(self.group).collect();
        // Without barriers a thread runs to its end, and the next one can take over its state.
        let alive = if self.has_barriers { locals.len() } else { 1 };
        let common = self.storage(false);
        let private: Vec<Storage> = (0..alive).map(|_| self.storage(true)).collect();
        let start = |private| Thread::new(self, self.view(bindings, &common, private), params);
        let mut threads: Vec<Thread<'_>> = private.iter().map(start).collect();
        for group in positions(groups) {
            for (memory, cells) in self.memories.iter().zip(&common) {
                if let Some(Memory { space: Space::Shared { .. }, .. }) = memory {
                    Bytes { cells, offset: 0 }.forget();
                }
            }
            for batch in locals.chunks(alive) {
                for (thread, local) in threads.iter_mut().zip(batch) {
                    thread.restart();
                    thread.registers[GROUP_ID as usize..][..3].copy_from_slice(&group);
                    thread.registers[LOCAL_ID as usize..][..3].copy_from_slice(local);
                }
                self.run_together(&mut threads)?;
            }
        }
        Ok(())
    }

    /// Runs each thread up to the next barrier, until all have finished.
    fn run_together(&self, threads: &mut [Thread<'_>]) -> Result<(), Stop> {
        loop {
            let first = threads[0].resume()?;
            for thread in &mut threads[1..] {
                let pause = thread.resume()?;
                if pause != first
                    && let (Pause::Barrier(step), _) | (_, Pause::Barrier(step)) = (first, pause)
                {
                    return Err(self.undefined(step, "some threads of a group miss a barrier"));
                }
            }
            if first == Pause::Finished {
                return Ok(());
            }
        }
    }

    fn check_arguments(&self, params: &[u64], bindings: &[Bytes<'_>]) -> Result<(), Stop> {
        let (given, taken) = (params.len(), self.params.len());
        if given != taken {
            return Err(Stop::Undefined(format!("{given} parameters are given for {taken}")));
        }
        for memory in self.memories.iter().flatten() {
            if let Space::Global { binding, .. } = memory.space
                && binding as usize >= bindings.len()
            {
                return Err(Stop::Undefined(format!("binding {binding} is missing")));
            }
        }
        Ok(())
    }

    /// Makes the private memories of one thread, or else the constant and shared ones.
    fn storage(&self, private: bool) -> Storage {
        let bytes = |memory: &Option<Memory>| match (memory.as_ref().map(|m| &m.space), private) {
            (Some(Space::Constant { cell, values }), false) => {
                let size = cell.size() as usize;
                let bytes =
                    values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size));
                bytes.map(Cell::new).collect()
            }
            (Some(Space::Shared { cell, len }), false)
            | (Some(Space::Private { cell, len }), true) => {
                vec![Cell::new(Bytes::JUNK); cell.size() as usize * *len as usize]
            }
            _ => Vec::new(),
        };
        self.memories.iter().map(bytes).collect()
    }

    /// The bytes of each memory, as one thread sees them.
    fn view<'a>(
        &self,
        bindings: &[Bytes<'a>],
        common: &'a Storage,
        private: &'a Storage,
    ) -> Vec<Bytes<'a>> {
        let bytes = |(i, memory): (usize, &Option<Memory>)| match memory.as_ref().map(|m| &m.space)
        {
            Some(Space::Global { binding, .. }) => bindings[*binding as usize],
            Some(Space::Private { .. }) => Bytes { cells: &private[i], offset: 0 },
            _ => Bytes { cells: &common[i], offset: 0 },
        };
        self.memories.iter().enumerate().map(bytes).collect()
    }

    #[cold]
    pub(super) fn undefined(&self, step: usize, what: &str) -> Stop {
        let at = self.code.lines[step];
        Stop::Undefined(match self.files.get(at.file as usize) {
            Some(file) if at.line != 0 => format!("{what} ({file}:{})", at.line),
            _ => what.into(),
        })
    }

    #[cold]
    pub(super) fn bad_access(&self, step: usize, memory: MemoryId, why: String) -> Stop {
        let name = self.memories[memory.index()].as_ref().map_or("", |memory| &memory.name);
        self.undefined(step, &format!("in m{} {name:?}, {why}", memory.0))
    }
}

/// Every position in a box, with axis 0 changing fastest.
fn positions(extent: [u32; 3]) -> impl Iterator<Item = [u64; 3]> {
    let [xs, ys, zs] = extent.map(u64::from);
    (0..zs).flat_map(move |z| (0..ys).flat_map(move |y| (0..xs).map(move |x| [x, y, z])))
}
