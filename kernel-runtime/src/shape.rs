//! The shapes of arrays, grids and groups.

use crate::{Error, Result};
use smallvec::SmallVec;
use std::ops::{Bound, Range, RangeBounds};

/// The size along each axis, the slowest first.
pub(crate) type Extents = SmallVec<[usize; 4]>;

/// The shape of a grid or a group: a `usize`, or a row-major `[usize; N]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    note = "a shape is a `usize`, or a `[usize; N]` such as `[height, width]`"
)]
pub trait Shape: sealed::Shape {}

/// A [`Shape`] with `N` axes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape with the right number of axes",
    note = "a shape is a `usize`, or a `[usize; N]` such as `[height, width]`"
)]
pub trait ShapeOf<const N: usize>: Shape {}

impl Shape for usize {}
impl ShapeOf<1> for usize {}
impl<const N: usize> Shape for [usize; N] {}
impl<const N: usize> ShapeOf<N> for [usize; N] {}

mod sealed {
    pub trait Shape {
        fn extents(&self) -> &[usize];
    }

    impl Shape for usize {
        fn extents(&self) -> &[usize] {
            std::slice::from_ref(self)
        }
    }

    impl<const N: usize> Shape for [usize; N] {
        fn extents(&self) -> &[usize] {
            self
        }
    }
}

pub(crate) fn to_array<const N: usize>(shape: impl ShapeOf<N>) -> [usize; N] {
    std::array::from_fn(|axis| shape.extents()[axis])
}

/// The number of elements. The extents other than zero must have a product too, so that any part
/// of the shape has one.
pub(crate) fn count(shape: &[usize]) -> Result<usize> {
    match shape.iter().try_fold(1usize, |product, &extent| product.checked_mul(extent.max(1))) {
        Some(_) if shape.contains(&0) => Ok(0),
        Some(product) => Ok(product),
        None => Err(Error::Shape { message: format!("the size of the shape {shape:?} overflows") }),
    }
}

/// Whether two shapes are equal, or one is the other flattened to one axis.
pub(crate) fn compatible(a: &[usize], b: &[usize]) -> bool {
    a == b || ((a.len() == 1 || b.len() == 1) && count(a).is_ok_and(|n| count(b) == Ok(n)))
}

/// The elements and the shape of a range along the first axis.
pub(crate) fn rows<const N: usize>(
    mut shape: [usize; N],
    range: impl RangeBounds<usize>,
) -> Result<(Range<usize>, [usize; N])> {
    const { assert!(N > 0, "an array of no dimensions has no axis to slice") };
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&before) => before as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => shape[0] as u128,
    };
    if start > end || end > shape[0] as u128 {
        let message = format!("the range {start}..{end} is not within an array of shape {shape:?}");
        return Err(Error::Shape { message });
    }
    let (start, end, row) = (start as usize, end as usize, shape[1..].iter().product::<usize>());
    shape[0] = end - start;
    Ok((start * row..end * row, shape))
}
