//! One `u32` on a device that steers work there: the size of a grid, or the flag of a loop.

use super::region::{self, Allocation, Region};
use crate::array::Place;
use crate::host::ElementType;
use crate::recording::{Used, tape};
use crate::{Array, Device, Error, Result};
use std::fmt;
use std::sync::Arc;

/// It shares its buffer, as a recording does, and so must [claim](Allocation::claim) it for each use.
#[derive(Clone)]
pub(crate) struct Word {
    pub(crate) allocation: Arc<Allocation>,
    offset: u64,
    /// What errors call it.
    role: &'static str,
}

impl Word {
    pub(crate) fn of(array: &(impl Array<u32> + ?Sized), role: &'static str) -> Result<Word> {
        match array.__borrow().0 {
            Place::Host(_) => Err(Error::Argument {
                message: format!("{role} must be in a buffer, not in an array of the host"),
            }),
            place if place.len() != 1 => Err(Error::Shape {
                message: format!(
                    "{role} must be one element, but its buffer has shape {:?}; pass a slice of it",
                    place.shape()
                ),
            }),
            Place::Device(Region { allocation, offset, .. }) => {
                Ok(Word { allocation: allocation.clone(), offset, role })
            }
        }
    }

    /// An error unless it is on this device.
    pub(crate) fn expect_on(&self, device: &Device) -> Result<()> {
        let (role, home) = (self.role, self.region().device());
        let message = || format!("{role} is on {home}, but the work is on {device}");
        if home == device { Ok(()) } else { Err(Error::Argument { message: message() }) }
    }

    fn region(&self) -> Region<'_> {
        let (allocation, offset) = (&self.allocation, self.offset);
        Region { allocation, offset, shape: &[1], element: ElementType::of::<u32>() }
    }

    pub(crate) fn used(&self) -> Used<'_> {
        self.region().as_source()
    }

    /// Waits for its value, or for the error that it carries.
    pub(crate) fn read(&self) -> Result<u32> {
        tape::refuse(format_args!("a launch that waits for {}", self.role))?;
        let _claim = self.allocation.claim(false)?;
        self.region().verify()?;
        Word::peek(self.used())
    }

    /// Waits for the value of a word, which may be spoilt.
    pub(crate) fn peek(word: Used<'_>) -> Result<u32> {
        let (device, mut bytes) = (word.allocation.lease.device(), [0; 4]);
        device.driver().read(word.span().memory, word.offset, &mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    /// Queues a copy of it into a new buffer.
    pub(crate) fn copied(&self) -> Result<Word> {
        let from = self.region();
        let allocation = Allocation::new(from.device(), from.shape, from.element)?;
        let copy = Word { allocation, offset: 0, role: self.role };
        region::copy(Place::Device(from), Place::Device(copy.region())).map(|()| copy)
    }
}

impl PartialEq for Word {
    fn eq(&self, other: &Word) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation) && self.offset == other.offset
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.role, self.region().device())
    }
}
