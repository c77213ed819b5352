//! Runs one thread or a grid of a thread module, or all groups of a device module.

use super::code::{Code, GROUP_ID, LOCAL_ID, Step};
use super::races::Races;
use super::thread::{Pause, Thread};
use super::{Bytes, Stop};
use crate::host::Journal;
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
    pub(super) calls_host: bool,
    /// Whether another run will follow, which must not repeat the calls of the host.
    is_dry: bool,
}

/// The threads that [`Program::run_grid`] runs.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The number of groups.
    pub groups: u64,
    /// The threads in each, at least one.
    pub group_size: usize,
    /// Whether to stop at the first race.
    pub find_races: bool,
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
            calls_host: code.steps.iter().any(|step| matches!(step, Step::Host(..))),
            is_dry: false,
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

    /// Keeps what the host answers for the next run on this thread.
    pub fn for_dry_runs(self) -> Program {
        Program { is_dry: true, ..self }
    }

    fn journal(&self) -> Option<Journal> {
        self.calls_host.then(|| Journal::open(self.is_dry))
    }

    /// Runs the entry function once, as a group of one, and gives the bits of its results.
    /// `bindings` is indexed by the numbers of the global memories.
    pub fn call(&self, params: &[u64], bindings: &mut [Vec<u8>]) -> Result<Vec<u64>, Stop> {
        let bindings = Bytes::of_each(bindings);
        self.check_arguments(params, &bindings)?;
        let (common, private) = (self.storage(false), self.storage(true));
        let (memories, journal) = (self.view(&bindings, &common, &private), self.journal());
        let mut thread = Thread::new(self, memories, journal.as_ref(), params);
        thread.restart();
        while thread.resume(None)? != Pause::Finished {}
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
        let locals: Vec<[u64; 3]> = positions(self.group).collect();
        let place = |thread: &mut Thread<'_>, group: &[u64; 3], local: usize| {
            thread.registers[GROUP_ID as usize..][..3].copy_from_slice(group);
            thread.registers[LOCAL_ID as usize..][..3].copy_from_slice(&locals[local]);
        };
        self.run_groups(params, bindings, positions(groups), locals.len(), None, place)
            .map_err(|(_, stop)| stop)
    }

    /// Runs a thread module for each thread of a grid, and drops the results. Threads are counted
    /// group by group. `params` sets the parameters of one, and an error says which stopped.
    pub fn run_grid(
        &self,
        grid: Grid,
        bindings: &mut [Vec<u8>],
        mut params: impl FnMut(u64, &mut [u64]),
    ) -> Result<(), (u64, Stop)> {
        let mut values = vec![0; self.params.len()];
        let races = grid.find_races.then(|| Races::new(&self.code, &self.memories));
        let (bindings, size) = (Bytes::of_each(bindings), grid.group_size);
        self.run_groups(&values.clone(), &bindings, 0..grid.groups, size, races, |thread, g, l| {
            params(g * size as u64 + l as u64, &mut values);
            thread.set_params(&values);
        })
    }

    /// `place` tells a thread that is about to start its group, and its position in that.
    fn run_groups<G>(
        &self,
        params: &[u64],
        bindings: &[Bytes<'_>],
        groups: impl Iterator<Item = G>,
        size: usize,
        mut races: Option<Races<'_>>,
        mut place: impl FnMut(&mut Thread<'_>, &G, usize),
    ) -> Result<(), (u64, Stop)> {
        self.check_arguments(params, bindings).map_err(|stop| (0, stop))?;
        // Without barriers a thread runs to its end, and the next one can take over its state.
        let alive = if self.has_barriers { size } else { 1 };
        let common = self.storage(false);
        let private: Vec<Storage> = (0..alive).map(|_| self.storage(true)).collect();
        let journal = self.journal();
        let start = |private| {
            Thread::new(self, self.view(bindings, &common, private), journal.as_ref(), params)
        };
        let mut threads: Vec<Thread<'_>> = private.iter().map(start).collect();
        for (group, group_start) in groups.zip((0..).step_by(size)) {
            for (memory, cells) in self.memories.iter().zip(&common) {
                if let Some(Memory { space: Space::Shared { .. }, .. }) = memory {
                    Bytes { cells, offset: 0 }.forget();
                }
            }
            if let Some(races) = &mut races {
                races.group_start = group_start;
            }
            for first in (0..size).step_by(alive) {
                for (thread, local) in threads.iter_mut().zip(first..) {
                    thread.restart();
                    place(thread, &group, local);
                }
                self.run_together(&mut threads, group_start + first as u64, races.as_mut())?;
            }
        }
        Ok(())
    }

    /// Runs each thread up to the next barrier, until all have finished. They count from `first`.
    fn run_together(
        &self,
        threads: &mut [Thread<'_>],
        first: u64,
        mut races: Option<&mut Races<'_>>,
    ) -> Result<(), (u64, Stop)> {
        let mut phase = 0u32;
        loop {
            let mut agreed = None;
            for (thread, number) in threads.iter_mut().zip(first..) {
                if let Some(races) = &mut races {
                    (races.thread, races.phase) = (number, phase);
                }
                let pause = thread.resume(races.as_deref_mut()).map_err(|stop| (number, stop))?;
                let agreed = *agreed.get_or_insert(pause);
                if pause != agreed
                    && let (Pause::Barrier(step), _) | (_, Pause::Barrier(step)) = (agreed, pause)
                {
                    let stop = self.undefined(step, "some threads of a group miss a barrier");
                    return Err((number, stop));
                }
            }
            if agreed == Some(Pause::Finished) {
                return Ok(());
            }
            phase = phase.wrapping_add(1);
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
