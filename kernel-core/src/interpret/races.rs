//! Finds accesses of two threads that nothing orders.
//!
//! Only a barrier orders threads, so two accesses race if they are in different groups, or between
//! the same two barriers of one group. Groups run one after another, and each in phases from barrier
//! to barrier. So for each cell and kind of access it is enough to remember the earliest access that
//! is not yet ordered before the running thread: whatever races with a later one races with that too.

use super::code::{Code, Step};
use crate::ir::{Access, Location, Memory, MemoryId, Space};
use std::ops::Range;

/// Two unordered accesses to one place, of which at least one changes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// The memory.
    pub memory: MemoryId,
    /// The first byte that both touch.
    pub byte: usize,
    /// In the order in which they ran here.
    pub accesses: [Touch; 2],
}

/// One access of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// What it does.
    pub kind: TouchKind,
    /// The thread, counted group by group.
    pub thread: u64,
    /// The user's line.
    pub at: Location,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchKind {
    /// A store.
    Write,
    /// A load.
    Read,
    /// Any atomic operation.
    Atomic,
}

impl TouchKind {
    const ALL: [TouchKind; 3] = [TouchKind::Write, TouchKind::Read, TouchKind::Atomic];

    fn conflicts_with(self, other: TouchKind) -> bool {
        self == TouchKind::Write || self != other
    }
}

/// A remembered access.
#[derive(Clone, Copy)]
struct Mark {
    thread: u64,
    /// The barriers that its group had passed.
    phase: u32,
    step: u32,
}

impl Mark {
    const NONE: Mark = Mark { thread: u64::MAX, phase: 0, step: 0 };
}

/// Marks are kept in pages, so that only cells near those that are touched cost memory.
const PAGE: usize = 512;

/// What is remembered of a memory that threads share.
struct Shadow {
    /// Whether each group has a memory of its own.
    per_group: bool,
    /// The size of the smallest access, as a shift. Each cell of that size has marks.
    shift: u32,
    /// By kind, then by page. A page is empty until it gets its first mark.
    marks: [Vec<Box<[Mark]>>; 3],
}

pub(super) struct Races<'a> {
    code: &'a Code,
    /// By memory.
    shadows: Vec<Option<Shadow>>,
    /// The first thread of the running group.
    pub(super) group_start: u64,
    /// The running thread.
    pub(super) thread: u64,
    /// The barriers that it has passed.
    pub(super) phase: u32,
}

impl<'a> Races<'a> {
    pub(super) fn new(code: &'a Code, memories: &[Option<Memory>]) -> Self {
        let shadow = |memory: &Option<Memory>| {
            let per_group = match memory.as_ref()?.space {
                Space::Global { access: Access::Racy, .. } => false,
                Space::Shared { .. } => true,
                _ => return None,
            };
            Some(Shadow { per_group, shift: u32::MAX, marks: Default::default() })
        };
        let mut shadows: Vec<Option<Shadow>> = memories.iter().map(shadow).collect();
        for step in &code.steps {
            if let Step::Load(to) | Step::Store(to) | Step::Atomic(_, to, ..) = step
                && let Some(shadow) = &mut shadows[to.memory.index()]
            {
                shadow.shift = shadow.shift.min(to.cell.size().ilog2());
            }
        }
        Races { code, shadows, group_start: 0, thread: 0, phase: 0 }
    }

    /// Notes an access of the running thread.
    pub(super) fn touch(
        &mut self,
        kind: TouchKind,
        memory: MemoryId,
        bytes: Range<usize>,
        step: usize,
    ) -> Result<(), Box<Race>> {
        let Some(Shadow { per_group, shift, marks }) = &mut self.shadows[memory.index()] else {
            return Ok(());
        };
        let now = Mark { thread: self.thread, phase: self.phase, step: step as u32 };
        let is_unordered = |mark: Mark| match mark.thread {
            u64::MAX => false,
            thread if thread < self.group_start => !*per_group,
            thread => thread != now.thread && mark.phase == now.phase,
        };
        for cell in bytes.start >> *shift..bytes.end >> *shift {
            let (page, slot) = (cell / PAGE, cell % PAGE);
            for other in TouchKind::ALL.into_iter().filter(|&other| kind.conflicts_with(other)) {
                if let Some(&mark) = marks[other as usize].get(page).and_then(|page| page.get(slot))
                    && is_unordered(mark)
                {
                    let accesses = [(other, mark), (kind, now)].map(|(kind, mark)| Touch {
                        kind,
                        thread: mark.thread,
                        at: self.code.lines[mark.step as usize],
                    });
                    return Err(Box::new(Race { memory, byte: cell << *shift, accesses }));
                }
            }
            let pages = &mut marks[kind as usize];
            pages.resize_with(pages.len().max(page + 1), Box::default);
            if pages[page].is_empty() {
                pages[page] = vec![Mark::NONE; PAGE].into();
            }
            if !is_unordered(pages[page][slot]) {
                pages[page][slot] = now;
            }
        }
        Ok(())
    }
}
