//! A launch on large host arrays, in stages, so that its copies overlap its work and one another.
//!
//! A thread touches only its own element of a `&T` or `&mut T` array, and its own result. So a range
//! of threads can run once that range of those *streams* is up, and the range can then come down.

use super::Argument;
use super::argument::Role;
use super::call::Call;
use super::pass::Pass;
use super::staging::Staging;
use crate::array::Place;
use crate::device::Staged;
use crate::device::crew::{self, Crew, PART_BYTES, Part};
use crate::device::{Fence, Record, Span};
use crate::host::HostSlice;
use crate::kernel::Variant;
use crate::{Error, Result};
use anykern_core::kernel::Passing;
use anykern_core::mapping::{FaultRecord, Piece, Plan};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A grid is cut into about this many, unless they would be too small.
const STAGES: u64 = 16;
/// The fewest hardware threads in a stage of a kernel with loops. The device is partly idle at the
/// end of each, for as long as its slowest thread takes.
const LOOPING_THREADS: u64 = 1 << 20;

/// A host array with one element for each thread.
struct Stream<'a> {
    /// Among the arguments. The results have none.
    position: Option<usize>,
    slice: &'a HostSlice<'a>,
    mirror: Span<'a>,
    up: bool,
    down: bool,
}

struct Stage {
    piece: Piece,
    threads: Range<usize>,
    /// Its uploads and its start, until they are done. The last of them queues the piece.
    awaited: AtomicUsize,
    /// The end of its piece in the queue.
    queued: OnceLock<Result<Fence>>,
}

enum Task<'a> {
    Upload(Part<'a>),
    Start,
    Download(Part<'a>),
}

impl Call {
    /// Runs the launch to its end, if it gains by stages, and gives the positions of the arguments
    /// that need no copying back. The arrays that it writes must be borrowed mutably for it.
    pub(super) fn overlap(
        &self,
        arguments: &[Argument<'_>],
        staging: &Staging,
        results: Option<(&HostSlice<'_>, &Staged)>,
        pass: &Pass<'_>,
        variant: &Variant,
    ) -> Result<Option<Vec<usize>>> {
        let overwrites = &pass.form.profile.overwrites;
        let own_elements = staging.0.iter().filter_map(|&(position, ref staged)| {
            let Argument { place: Place::Host(slice), role } = &arguments[position] else {
                return None;
            };
            let (mirror, up, down) = (staged.span(), !overwrites[position], *role == Role::Write);
            matches!(self.kernel.signature().arguments[position].passing, Passing::Element { .. })
                .then_some(Stream { position: Some(position), slice, mirror, up, down })
        });
        let results = results.into_iter().map(|(slice, staged)| Stream {
            position: None,
            slice,
            mirror: staged.span(),
            up: false,
            down: true,
        });
        let streams = own_elements.chain(results).filter(|stream| stream.mirror.size != 0);
        let bytes = streams.clone().map(|stream| stream.mirror.size).sum();
        let stages = self.device.needs_crew(bytes).then(|| self.stages(pass, variant, bytes));
        let Some(stages) = stages.flatten() else { return Ok(None) };
        let streams: Vec<_> = streams.collect();
        let streamed: Vec<_> = streams.iter().filter_map(|stream| stream.position).collect();

        self.verify_inputs(arguments)?;
        staging.upload(arguments, |position| streamed.contains(&position))?;
        let Some(crew) = self.device.crew_for(bytes)? else { return Ok(None) };
        let run = |record: Option<Record<'_>>| {
            let queue = |piece| pass.queue_pieces(variant, std::iter::once(piece), record);
            self.run_stages(&crew, &stages, &streams, &queue)
        };
        self.track(arguments, None, &|_| self.with_own_record(pass, run))?;
        Ok(Some(streamed))
    }

    /// Waits for what `run` queues. A record in the ledger would hold up other threads till then.
    fn with_own_record(
        &self,
        pass: &Pass<'_>,
        run: impl FnOnce(Option<Record<'_>>) -> Result<()>,
    ) -> Result<()> {
        let Some(kernel) = pass.faults() else {
            return run(None).and(self.device.driver().finish());
        };
        let (lease, mut bytes) = (self.device.lease(FaultRecord::SIZE as u64)?, [0; _]);
        self.device.fill(lease.span(), &[0])?;
        let outcome = run(Some(Record { array: lease.span(), slot: 0 }));
        self.device.driver().read(lease.span().memory, 0, &mut bytes)?;
        // A fault comes first, since it may have left an invalid value to be read.
        FaultRecord::decode(&bytes).map_or(outcome, |record| Err(kernel.explain(&record)))
    }

    /// Cuts the grid, unless the pieces would not be ranges of threads.
    fn stages(&self, pass: &Pass<'_>, variant: &Variant, bytes: u64) -> Option<Vec<Stage>> {
        let (plan, threads) = (variant.plan, self.threads as u64);
        let extents = match (plan, &self.grid[..]) {
            (Plan::Grouped { shape, .. }, _) if shape.rank() > 3 => return None,
            (Plan::Grouped { shape, .. }, _) if shape.rank() == 1 => [threads, 1],
            (Plan::Grouped { .. } | Plan::Tiled { .. }, &[.., y, x]) => [x as u64, y as u64],
            _ => [threads, 1],
        };
        let size = |group: [u32; 3]| group.iter().map(|&n| u64::from(n)).product::<u64>();
        let count = STAGES.min(bytes / PART_BYTES);
        let least = if pass.form.profile.loops { LOOPING_THREADS / size(plan.group()) } else { 1 };
        let groups = threads.div_ceil(count * size(plan.threads_per_group())).max(least);

        let mut stages = Vec::new();
        let mut add = |piece: Piece| {
            let first = stages.last().map_or(0, |last: &Stage| last.threads.end);
            let threads = as_range(plan, piece, extents).filter(|range| range.start == first)?;
            stages.push(Stage { piece, threads, awaited: 1.into(), queued: OnceLock::new() });
            Some(())
        };
        for mut rest in pass.pieces(variant, 0..threads) {
            // Only the slowest axis is cut, and a remnant goes with the piece before it.
            let axis = rest.threads.iter().rposition(|&n| n > 1).unwrap_or(0);
            while rest.groups[axis] > 1 && rest.group_count() > groups + groups / 2 {
                let first;
                [first, rest] = plan.cut(rest, groups);
                add(first)?;
            }
            add(rest)?;
        }
        Some(stages).filter(|stages| stages.last().is_some_and(|it| it.threads.end == self.threads))
    }

    fn run_stages(
        &self,
        crew: &Crew,
        stages: &[Stage],
        streams: &[Stream<'_>],
        queue: &(dyn Fn(Piece) -> Result<()> + Sync),
    ) -> Result<()> {
        let (device, driver) = (&self.device, self.device.driver());
        let fail = |stage: &Stage, error: &Error| _ = stage.queued.set(Err(error.clone()));
        let arrive = |stage: &Stage| {
            if stage.awaited.fetch_sub(1, Ordering::AcqRel) == 1 {
                queue(stage.piece)?;
                _ = stage.queued.set(Ok(driver.fence()?));
            }
            Ok(())
        };
        crew.run(schedule(stages, streams, crew).into_iter(), |(stage, task), room| {
            let outcome = crew::catching(|| match task {
                Task::Upload(part) => part.upload(device, room).and_then(|()| arrive(stage)),
                Task::Start => arrive(stage),
                Task::Download(part) => {
                    driver.wait(stage.queued.wait().as_ref().map_err(Error::clone)?)?;
                    // SAFETY: the array is borrowed mutably, its parts are disjoint, and the upload
                    // of these elements ended before their stage was queued.
                    unsafe { part.download(device, room) }
                }
            });
            outcome.inspect_err(|error| fail(stage, error))
        })
    }
}

/// The threads of a piece, if they are consecutive in a grid with this width and height.
fn as_range(plan: Plan, piece: Piece, [width, height]: [u64; 2]) -> Option<Range<usize>> {
    let per_group = plan.threads_per_group();
    let first = [0, 1, 2].map(|axis| piece.start[axis] * u64::from(per_group[axis]));
    let last = [0, 1, 2].map(|axis| first[axis] + u64::from(piece.threads[axis]) - 1);
    let [first, last] = [first, last].map(|[x, y, z]| ((z * height + y) * width + x) as usize);
    let count: usize = piece.threads.iter().map(|&n| n as usize).product();
    Some(first..last + 1).filter(|range| range.len() == count)
}

/// All tasks, in the order to start them. Downloads lag far enough behind that their stage has most
/// likely run, and take turns with uploads, so that both directions of the bus are busy.
fn schedule<'a>(
    stages: &'a [Stage],
    streams: &'a [Stream<'a>],
    crew: &Crew,
) -> Vec<(&'a Stage, Task<'a>)> {
    let parts = |stage: &Stage, chosen: fn(&&Stream<'a>) -> bool| -> Vec<Part<'a>> {
        let of =
            |stream: &Stream<'a>| crew.parts(stream.slice, stream.mirror, stage.threads.clone());
        streams.iter().filter(chosen).flat_map(of).collect()
    };
    let mut tasks = Vec::new();
    // Each with the number of tasks that should start before it.
    let mut downloads = std::collections::VecDeque::new();
    for stage in stages {
        tasks.push((stage, Task::Start));
        for part in parts(stage, |stream| stream.up) {
            stage.awaited.fetch_add(1, Ordering::Relaxed);
            tasks.push((stage, Task::Upload(part)));
            let due = downloads.pop_front_if(|(after, _)| *after <= tasks.len());
            tasks.extend(due.map(|(_, download)| download));
        }
        let after = tasks.len() + crew.threads;
        let own = parts(stage, |stream| stream.down).into_iter();
        downloads.extend(own.map(|part| (after, (stage, Task::Download(part)))));
    }
    tasks.extend(downloads.into_iter().map(|(_, download)| download));
    tasks
}
