//! The range of one index of a loop.

use super::Kind;
use crate::{Argument, Error, Result};
use anykern_core::front::Scalar;
use anykern_core::lower::Counter;
use anykern_core::types::DeviceType;
use std::ops::{Range, RangeInclusive};

/// An integer.
#[diagnostic::on_unimplemented(message = "the index of a parallel loop cannot be a `{Self}`")]
pub trait Index: DeviceType + Scalar + Default {
    /// Its value.
    fn widened(self) -> i128;
}

macro_rules! indices {
    ($($ty:ty)*) => {$(
        impl Index for $ty {
            #[inline]
            fn widened(self) -> i128 {
                self as i128
            }
        }
    )*};
}
indices!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// What an index can run through.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot run through `{Self}`",
    label = "expected `a..b` or `a..=b`, with any `.step_by(n)`",
    note = "to go through arrays, write `&x`, `&mut x`, `x.iter()`, `x.iter_mut()` or `x.chunks(n)`, \
            with any `zip`, `enumerate` and `copied`"
)]
pub trait Indices {
    /// The type of the index.
    type Index;

    /// The start, and how far it is from there to past the end.
    fn extent(&self) -> (Self::Index, i128);
}

impl<I: Index> Indices for Range<I> {
    type Index = I;

    fn extent(&self) -> (I, i128) {
        (self.start, self.end.widened() - self.start.widened())
    }
}

impl<I: Index> Indices for RangeInclusive<I> {
    type Index = I;

    fn extent(&self) -> (I, i128) {
        (*self.start(), self.end().widened() - self.start().widened() + 1)
    }
}

/// One axis of a loop.
pub struct Axis<I> {
    /// The start and the step.
    progression: (I, usize),
    span: u128,
    race: Option<[&'static str; 2]>,
}

/// An [`Axis`] of any type.
pub struct Extent {
    pub(super) start: i128,
    span: u128,
    step: usize,
    /// The kernel's name and the message, if no two of its iterations can run at once.
    pub(super) race: Option<[&'static str; 2]>,
}

impl<I: Index> Axis<I> {
    /// With a step of one.
    pub fn new(range: impl Indices<Index = I>) -> Self {
        let (start, span) = range.extent();
        Axis { progression: (start, 1), span: span.max(0) as u128, race: None }
    }

    /// With no index.
    pub fn empty() -> Self {
        Axis { progression: (I::default(), 1), span: 0, race: None }
    }

    /// Takes only every `step`th index.
    pub fn step_by(self, step: usize) -> Self {
        Axis { progression: (self.progression.0, step), ..self }
    }

    /// Refuses more than one index.
    pub fn racing(self, kernel: &'static str, message: &'static str) -> Self {
        Axis { race: Some([kernel, message]), ..self }
    }

    /// Whether it has no index.
    pub fn is_empty(&self) -> bool {
        self.span == 0
    }

    /// Itself, and the type of its index.
    pub fn with_kind(self) -> (Self, Kind<I, Counter>) {
        (self, Kind::NEW)
    }

    /// Forgets the type.
    pub fn extent(&self) -> Extent {
        let Axis { progression: (start, step), span, race } = *self;
        Extent { start: start.widened(), span, step, race }
    }

    /// The start and the step, for a kernel that does not know them.
    pub fn argument(&self) -> Argument<'_> {
        Argument::value(&self.progression)
    }
}

impl Extent {
    /// The number of indices.
    pub(super) fn len(&self) -> Result<usize> {
        let len = match self.step {
            0 => return Err(Error::Shape { message: "a parallel loop has a step of zero".into() }),
            1 => self.span,
            step => self.span.div_ceil(step as u128),
        };
        let message = || format!("a parallel loop cannot count {len} iterations");
        len.try_into().map_err(|_| Error::Shape { message: message() })
    }
}
