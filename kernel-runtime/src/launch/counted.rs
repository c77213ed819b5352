//! Launches whose grid is cut short by a count in a buffer.
//!
//! All checks and choices are made for the whole grid. A queued launch is then [recorded](super::recorded),
//! and the device reads the count. One that waits for its results anyway reads the count here.

use super::argument::Role;
use super::call::Call;
use super::{Argument, Launch};
use crate::array::Place;
use crate::buffer::Word;
use crate::shape::Extents;
use crate::{Array, Error, Result, Shape};
use anykern_core::mapping::FaultRecord;
use std::sync::Arc;

impl Launch {
    /// Sets the largest grid, and the buffer that holds its extent along the first axis.
    pub fn grid_from(self, count: &(impl Array<u32> + ?Sized), most: impl Shape) -> Self {
        let count = Some(Arc::new(Word::of(count, "the size of a grid")));
        Launch { count, ..self.grid(most) }
    }
}

impl Call {
    /// Checks the count's place. If the launch `returns` results, or waits for another reason, its
    /// grid is cut now.
    pub(super) fn follow(
        &mut self,
        count: &Result<Word>,
        arguments: &[Argument<'_>],
        returns: bool,
    ) -> Result<()> {
        let count = count.as_ref().map_err(Error::clone)?;
        count.expect_on(&self.device)?;
        if self.grid.is_empty() {
            let name = self.kernel.name();
            let message = format!("kernel `{name}`: a grid of no axes cannot come from a buffer");
            return Err(Error::Shape { message });
        }
        // A device is given every group that a count could reach, so leave out those that none can.
        let largest = u32::MAX - u32::MAX % self.count_multiple();
        self.grid[0] = self.grid[0].min(largest as usize);
        self.threads = self.grid.iter().product();
        let on_host =
            |it: &Argument<'_>| it.role != Role::Value && matches!(it.place, Place::Host(_));
        if !returns && !self.kernel.prints && !arguments.iter().any(on_host) {
            return Ok(());
        }
        let cut = self.cut(count.read()?).map_err(|fault| self.kernel.explain(&fault))?;
        *self = Call { log: self.log.take(), ..cut };
        self.inspect(arguments.iter().map(|argument| &argument.place))
    }

    /// Queues a launch whose grid is still whole.
    pub(super) fn queue_counted(&self, count: &Word, arguments: &[Argument<'_>]) -> Result<()> {
        let _claim = count.allocation.claim(false)?;
        let is_written = arguments.iter().any(|it| match it.place {
            Place::Device(region) if it.role == Role::Write => {
                Arc::ptr_eq(region.allocation, &count.allocation)
            }
            _ => false,
        });
        // All threads must see one count.
        let copy = is_written.then(|| count.copied()).transpose()?;
        self.record(arguments, Some(copy.as_ref().unwrap_or(count)))
    }

    /// The same launch over another grid, with no log.
    pub(super) fn over(&self, grid: Extents) -> Call {
        let (device, threads) = (self.device.clone(), grid.iter().product());
        Call { device, grid, threads, log: None, ..*self }
    }

    /// The launch for a count, or the fault that a device would leave.
    pub(super) fn cut(&self, count: u32) -> Result<Call, FaultRecord> {
        let (most, multiple) = (self.grid[0] as u64, self.count_multiple());
        if u64::from(count) > most || !count.is_multiple_of(multiple) {
            let mut values = [0; _];
            values[..3].copy_from_slice(&[count.into(), most, multiple.into()]);
            return Err(FaultRecord { site: FaultRecord::BAD_COUNT, thread: 0, values });
        }
        let mut grid = self.grid.clone();
        grid[0] = count as usize;
        Ok(Call { partial: true, ..self.over(grid) })
    }

    /// The least count that makes whole groups.
    pub(super) fn count_multiple(&self) -> u32 {
        let Some(group) = self.group else { return 1 };
        if group.rank() > 1 {
            return group.extent(0);
        }
        let size = group.size() as usize;
        let row = self.grid[1..].iter().product::<usize>() % size;
        (1..size).find(|rows| (rows * row).is_multiple_of(size)).unwrap_or(size) as u32
    }
}

/// The error for a [`FaultRecord::BAD_COUNT`].
pub(crate) fn bad_count(kernel: &str, &FaultRecord { values, .. }: &FaultRecord) -> Error {
    let [count, most, multiple, ..] = values;
    let problem = match count > most {
        true => format!("more than its limit of {most}"),
        false => format!("and its groups need a multiple of {multiple}"),
    };
    let message =
        format!("kernel `{kernel}`: the size of the grid in its buffer is {count}, {problem}");
    Error::Shape { message }
}
