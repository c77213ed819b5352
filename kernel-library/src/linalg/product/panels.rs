//! Copies of the factors, in the order in which a tile of the product reads them.
//!
//! A *panel* holds a few lines of a factor side by side: first their elements for k = 0, and so on.
//! It is whole, aligned and already transposed, so the kernels that multiply have one case.
//!
//! Zeros that pad k come first. A sum starts as +0, which they leave as it is, whereas after the
//! last term they would change a sum of −0.

use super::{Job, Layout};
use crate::linalg::Scalar;
use crate::prelude::*;
use anykern_runtime::BufferSlice;
use anykern_runtime::support::scratch;

/// One factor as panels.
pub(super) struct Panels<T> {
    pub(super) elements: Buffer<T, 4>,
    /// The panels from one matrix to the next, which is zero if all products share one.
    pub(super) matrix_stride: usize,
}

/// Packs both factors, with so many lines in a panel of each, and k padded to `depth`.
pub(super) fn of<T: Scalar>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    widths: [usize; 2],
    depth: usize,
) -> Result<[Panels<T>; 2]> {
    let pack = |side: usize| {
        let (from, layout, lines) = (&factors[side], job.layouts[side], job.shape[1 + side]);
        let (count, shared) = (lines.div_ceil(widths[side]), layout.matrix_stride == 0);
        let matrices = if shared { 1 } else { job.shape[0] };
        let mut elements = scratch(from.device(), [matrices, count, depth, widths[side]])?;
        let (transposes, padding) = (layout.line_stride != 1, depth - job.depth);
        matmul_pack::run(transposes, from, layout, lines, padding, &mut elements)?;
        Ok(Panels { elements, matrix_stride: if shared { 0 } else { count } })
    };
    Ok([pack(0)?, pack(1)?])
}

#[kernel(specialise(transposes))]
fn matmul_pack<T: Scalar>(
    t: Thread,
    transposes: bool,
    from: &[T],
    layout: Layout,
    lines: usize,
    padding: usize,
    to: &mut T,
) {
    let ([matrix, panel, k, place], [.., width]) = (t.coords(), t.grid_shape::<4>());
    // The stride that is one becomes a constant, which shows the way in which reads are adjacent.
    let layout = if transposes {
        Layout { term_stride: 1, ..layout }
    } else {
        Layout { line_stride: 1, ..layout }
    };
    // Lines past the last repeat it, and reach no result. With no branch, loads can overlap.
    let line = (panel * width + place).min(lines - 1);
    let element = layout.element(from, matrix, line, k.max(padding) - padding);
    *to = if k < padding { T::NOUGHT } else { element };
}
