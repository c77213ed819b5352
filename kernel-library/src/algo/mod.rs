//! Reductions, scans, sorts, filters, histograms, gathers and scatters.
//!
//! Each takes the same arrays as a launch, runs where a launch would, and gives the same bits on every
//! device. An array with several axes counts as one row. The manual has more, under "Algorithms".
//!
//! ```
//! # use anykern_library::algo;
//! let mut x = [3, 1, 2];
//! algo::sort(&mut x)?;
//! algo::exclusive_scan(&mut x)?;
//! assert_eq!(x, [0, 1, 3]);
//! # Ok::<(), anykern_runtime::Error>(())
//! ```

mod filter;
mod function;
mod histogram;
mod index;
mod reduce;
mod scan;
mod schedule;
mod sort;
#[cfg(test)]
mod tests;
mod word;

pub use filter::compact;
pub use function::{Operator, Predicate, With, with};
pub use histogram::{histogram, histogram_in};
pub use index::{Integer, gather, scatter};
pub use reduce::{arg_max, arg_min, max, min, sum};
pub use scan::{
    exclusive_scan, inclusive_scan, segmented_exclusive_scan, segmented_inclusive_scan,
};
pub use sort::{sort, sort_by_key};

use crate::prelude::*;
use anykern_runtime::support::{device_for, home_of, shape_error, shape_of};

/// Where a call runs whose two named arrays go together element by element.
fn device_for_pair<A, B>(
    call: &str,
    (name, array): (&str, &(impl Array<A> + ?Sized)),
    (other_name, other): (&str, &(impl Array<B> + ?Sized)),
) -> Result<Device> {
    same_shape(call, (name, &shape_of(array)), (other_name, &shape_of(other)))?;
    device_for(call, &[(name, home_of(array)), (other_name, home_of(other))])
}

fn same_shape(call: &str, a: (&str, &[usize]), b: (&str, &[usize])) -> Result<()> {
    let ((name, shape), (other, differs)) = (a, b);
    if shape == differs {
        return Ok(());
    }
    let problem = format_args!(
        "`{name}` has shape {shape:?} and `{other}` has shape {differs:?}, but they must be equal"
    );
    Err(shape_error(call, problem))
}
