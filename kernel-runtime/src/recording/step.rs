//! One launch, copy or fill of a recording, and what it does to the errors that buffers carry.

use crate::buffer::Allocation;
use crate::device::{Command, Queue, Record, Span, Taint, repeated, whole_words};
use crate::kernel::Prepared;
use crate::launch::RecordedLaunch;
use crate::{Device, Result, lock};
use smallvec::SmallVec;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) enum Action {
    /// It uses its arrays, in their order.
    Launch(Arc<RecordedLaunch>),
    /// Only passes errors on, as a launch with no threads does, or forgets them for a new buffer.
    Nothing,
    /// Fills the second use with the first, over and over if that is shorter.
    Copy,
    /// Of a whole allocation that is not empty.
    Zero,
}

/// How a step uses some bytes of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Use<A> {
    pub(crate) allocation: A,
    pub(crate) offset: u64,
    pub(crate) size: u64,
    /// Whether an error that the allocation carries passes to all that the step writes.
    pub(crate) inherited: bool,
    pub(crate) written: bool,
}

pub(crate) type Used<'a> = Use<&'a Arc<Allocation>>;

impl<A> Use<A> {
    pub(super) fn map<B>(self, to: impl FnOnce(A) -> B) -> Use<B> {
        let Use { allocation, offset, size, inherited, written } = self;
        Use { allocation: to(allocation), offset, size, inherited, written }
    }
}

impl Use<Arc<Allocation>> {
    pub(super) fn as_ref(&self) -> Used<'_> {
        let Use { ref allocation, offset, size, inherited, written } = *self;
        Use { allocation, offset, size, inherited, written }
    }
}

impl<'a> Used<'a> {
    /// A read of all its bytes.
    pub(crate) fn whole(allocation: &'a Arc<Allocation>) -> Self {
        let size = allocation.lease.span().size;
        Use { allocation, offset: 0, size, inherited: true, written: false }
    }

    pub(crate) fn span(self) -> Span<'a> {
        Span { offset: self.offset, size: self.size, ..self.allocation.lease.span() }
    }
}

pub(super) struct Step {
    pub(super) action: Action,
    /// Each has the position of its allocation in the recording.
    pub(super) uses: Vec<Use<usize>>,
}

impl Step {
    pub(super) fn uses<'a>(&self, allocations: &'a [Arc<Allocation>]) -> SmallVec<[Used<'a>; 8]> {
        self.uses.iter().map(|used| used.map(|position| &allocations[position])).collect()
    }
}

/// The taints that pass to what a step writes.
pub(super) fn inputs<'a>(uses: &[Used<'a>]) -> impl Iterator<Item = &'a Mutex<Taint>> + Clone {
    uses.iter().filter(|used| used.inherited).map(|used| &used.allocation.taint)
}

/// Gives a taint to all that a step writes.
pub(super) fn mark(uses: &[Used<'_>], taint: &Taint) {
    let outputs = uses.iter().filter(|used| used.written);
    outputs.for_each(|used| *lock(&used.allocation.taint) = taint.clone());
}

impl Action {
    /// The kernel that explains its faults, if it can have any.
    pub(super) fn faults(&self) -> Option<&'static Prepared> {
        if let Action::Launch(launch) = self { launch.faults() } else { None }
    }

    /// Queues it, unless its inputs are known to be spoilt, and gives the taint of what it writes.
    pub(super) fn replay(&self, device: &Device, uses: &[Used<'_>]) -> Result<Taint> {
        if let Action::Launch(launch) = self {
            launch.inspect(uses)?;
        }
        self.track(device, uses, &|record| match self {
            Action::Launch(launch) => launch.queue(uses, record),
            Action::Nothing => Ok(()),
            Action::Copy => repeated(uses[0].span(), uses[1].span())
                .try_for_each(|[from, to]| device.copy_from(device, from, to)),
            Action::Zero => device.fill(uses[0].span(), &[0]),
        })
    }

    pub(super) fn track(
        &self,
        device: &Device,
        uses: &[Used<'_>],
        queue: Queue<'_>,
    ) -> Result<Taint> {
        let tracked = device.track(self.faults(), inputs(uses), queue);
        tracked
            .inspect(|taint| mark(uses, taint))
            .inspect_err(|e| mark(uses, &Taint::interrupted(e)))
    }

    /// What [`replay`](Action::replay) would give the driver, if that is always the same.
    pub(super) fn commands<'a>(
        &'a self,
        uses: &[Used<'a>],
        record: Option<Record<'a>>,
    ) -> Option<Vec<Command<'a>>> {
        Some(match self {
            Action::Launch(launch) => launch.commands(uses, record)?,
            Action::Nothing => Vec::new(),
            Action::Copy => repeated(uses[0].span(), uses[1].span())
                .map(|[from, to]| Command::Copy { from, to })
                .collect(),
            Action::Zero => vec![Command::Zero(whole_words(uses[0].span()))],
        })
    }
}
