//! What this thread has recorded so far. Other threads have their own tapes, or none.

use super::step::{Action, Step, Use, Used};
use crate::buffer::Allocation;
use crate::device::{Queue, Taint};
use crate::{Device, Error, Result, lock};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

thread_local! {
    static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

pub(super) struct Tape {
    pub(super) device: Device,
    pub(super) steps: Vec<Step>,
    pub(super) allocations: Vec<Arc<Allocation>>,
    /// The position of each among those, by its address.
    positions: FxHashMap<usize, usize>,
    /// The positions of those that were made during the recording, by their sizes.
    made: FxHashMap<u64, Vec<usize>>,
}

impl Tape {
    fn position(&mut self, allocation: &Arc<Allocation>) -> usize {
        *self.positions.entry(Arc::as_ptr(allocation).addr()).or_insert_with(|| {
            self.allocations.push(allocation.clone());
            self.allocations.len() - 1
        })
    }

    fn push<'a>(&mut self, action: Action, uses: impl IntoIterator<Item = Used<'a>>) {
        let uses = uses.into_iter().map(|used: Use<_>| used.map(|it| self.position(it))).collect();
        self.steps.push(Step { action, uses });
    }
}

/// Gives nothing if this thread is not recording.
#[inline]
fn with<T>(work: impl FnOnce(&mut Tape) -> T) -> Option<T> {
    TAPE.try_with(|tape| tape.borrow_mut().as_mut().map(work)).ok().flatten()
}

fn replace(tape: Option<Tape>) -> Option<Tape> {
    TAPE.try_with(|current| current.replace(tape)).ok().flatten()
}

/// Puts back the tape that was on before, when it is dropped.
pub(super) struct Session {
    outer: Option<Tape>,
    /// Whether it has been put back.
    ended: bool,
}

pub(super) fn start(device: &Device) -> Result<Session> {
    admit(device)?;
    let (steps, allocations, positions, made) = Default::default();
    let outer = replace(Some(Tape { device: device.clone(), steps, allocations, positions, made }));
    let message = "a thread that is ending cannot record";
    is_on()
        .then_some(Session { outer, ended: false })
        .ok_or_else(|| Error::Unrecordable { message: message.into() })
}

impl Session {
    pub(super) fn finish(mut self) -> Tape {
        self.end().expect("`start` has put a tape on")
    }

    /// What ran during an inner recording is a part of the outer one too.
    fn end(&mut self) -> Option<Tape> {
        if std::mem::replace(&mut self.ended, true) {
            return None;
        }
        replace(self.outer.take()).inspect(|inner| append(&inner.steps, &inner.allocations))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.end();
    }
}

/// Runs work that no recording is to repeat, such as the making of a table that is kept.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _resume = Session { outer: replace(None), ended: false };
    work()
}

#[inline]
pub(crate) fn is_on() -> bool {
    with(|_| ()).is_some()
}

/// An error if this thread is recording on another device.
pub(crate) fn admit(device: &Device) -> Result<()> {
    match with(|tape| tape.device.clone()) {
        Some(own) if own != *device => Err(Error::Unrecordable {
            message: format!("a recording on {own} cannot use {device}"),
        }),
        _ => Ok(()),
    }
}

/// An error if this thread is recording.
pub(crate) fn refuse(call: fmt::Arguments<'_>) -> Result<()> {
    let why = "a replay involves the host in nothing. Keep the data in buffers, and read it between \
               replays";
    let error = |_: &mut Tape| format!("{call} cannot be recorded, since {why}");
    with(error).map_or(Ok(()), |message| Err(Error::Unrecordable { message }))
}

/// Memory for a new buffer. A recording keeps that of the buffers that it drops, and so uses it
/// again for those that it makes later.
pub(crate) fn allocate(device: &Device, size: u64) -> Result<Arc<Allocation>> {
    admit(device)?;
    let dropped = with(|tape| {
        let mut made = tape.made.get(&size)?.iter().rev().map(|&at| &tape.allocations[at]);
        made.find(|allocation| Arc::strong_count(allocation) == 1).cloned()
    });
    let allocation = match dropped.flatten() {
        Some(allocation) => allocation,
        None => {
            let allocation = Allocation::of(device.lease(size)?);
            with(|tape| {
                let position = tape.position(&allocation);
                tape.made.entry(size).or_default().push(position);
            });
            allocation
        }
    };
    // Each replay starts it without the error of its last use.
    *lock(&allocation.taint) = Taint::Clean;
    push(Action::Nothing, [Use { inherited: false, written: true, ..Use::whole(&allocation) }]);
    Ok(allocation)
}

/// Notes a step that was just queued.
pub(crate) fn push<'a>(action: Action, uses: impl IntoIterator<Item = Used<'a>>) {
    with(|tape| tape.push(action, uses));
}

/// Queues a step, and notes it.
pub(crate) fn run_and_push(
    device: &Device,
    action: Action,
    uses: &[Used<'_>],
    queue: Queue<'_>,
) -> Result<()> {
    action.track(device, uses, queue).map(|_| push(action, uses.iter().copied()))
}

/// Notes the steps of another recording, which were just queued.
pub(super) fn append(steps: &[Step], allocations: &[Arc<Allocation>]) {
    with(|tape| {
        steps.iter().for_each(|step| tape.push(step.action.clone(), step.uses(allocations)))
    });
}
