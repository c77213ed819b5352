//! The matrix product. Each element is one chain of `mul_add`s, so any schedule gives the same bits.
//!
//! A large product first copies its factors into [`panels`], and then runs the kernel of
//! [`gpu`] or of [`cpu`] on those. A small or thin one gives each element a thread.

mod cpu;
mod gpu;
mod panels;

use super::{Form, Scalar, axes};
use crate::prelude::*;
use anykern_runtime::support::{
    Input, Output, capabilities, device_for, home_of, shape_error, shape_of,
};
use anykern_runtime::{BufferSlice, BufferSliceMut, Error};

/// Overwrites `c` with `a × b`.
///
/// Each element starts as zero, and becomes `a[[i, k]].mul_add(b[[k, j]], sum)` for ascending `k`.
///
/// # Errors
/// The shapes must be `[m, k]`, `[k, n]` and `[m, n]`.
pub fn matmul<T: Scalar>(
    a: &(impl Array<T> + ?Sized),
    b: &(impl Array<T> + ?Sized),
    c: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    matmul_with(a, Form::Plain, b, Form::Plain, c)
}

/// As [`matmul`], with each factor read in some [`Form`].
pub fn matmul_with<T: Scalar>(
    a: &(impl Array<T> + ?Sized),
    a_form: Form,
    b: &(impl Array<T> + ?Sized),
    b_form: Form,
    c: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    const CALL: &str = "matmul";
    axes::<T, 2>(CALL, "a", a)?;
    axes::<T, 2>(CALL, "b", b)?;
    run(CALL, a, b, [a_form, b_form], c)
}

/// As [`matmul_with`], for each matrix along the first of three axes.
///
/// A factor with only two axes takes part in every product.
///
/// # Errors
/// The shapes must be `[batch, m, k]`, `[batch, k, n]` and `[batch, m, n]`.
pub fn matmul_batched<T: Scalar>(
    a: &(impl Array<T> + ?Sized),
    a_form: Form,
    b: &(impl Array<T> + ?Sized),
    b_form: Form,
    c: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    run("matmul_batched", a, b, [a_form, b_form], c)
}

fn run<T: Scalar>(
    call: &str,
    a: &(impl Array<T> + ?Sized),
    b: &(impl Array<T> + ?Sized),
    forms: [Form; 2],
    c: &mut (impl ArrayMut<T> + ?Sized),
) -> Result<()> {
    let job = Job::new(call, [&shape_of(a), &shape_of(b), &shape_of(c)], forms)?;
    let device = device_for(call, &[("a", home_of(a)), ("b", home_of(b)), ("c", home_of(c))])?;
    let (a, b) = (Input::read(&device, a)?, Input::read(&device, b)?);
    let mut c = Output::overwrite(&device, c)?;
    multiply(&job, [a.flat(), b.flat()], &mut c.shaped_mut(job.shape))?;
    c.finish()
}

fn multiply<T: Scalar>(
    job: &Job,
    factors: [BufferSlice<'_, T>; 2],
    c: &mut BufferSliceMut<'_, T, 3>,
) -> Result<()> {
    let tiled = match capabilities(c.device()).lanes {
        true => cpu::multiply(job, factors, c),
        false => gpu::multiply(job, factors, c),
    };
    match tiled {
        // Panels need room, which a product that fills the device does not leave.
        None | Some(Err(Error::OutOfMemory { .. } | Error::Limit { .. })) => matmul_element::run(
            job.depth,
            &factors[0],
            job.layouts[0],
            &factors[1],
            job.layouts[1],
            c,
        ),
        Some(result) => result,
    }
}

/// The sizes of a product whose shapes fit.
struct Job {
    /// That of `c`, with an axis for the batch.
    shape: [usize; 3],
    /// The terms of each sum.
    depth: usize,
    layouts: [Layout; 2],
}

/// Where the elements of a factor are. Its *lines* are the rows of `a`, or the columns of `b`.
#[derive(Clone, Copy, DeviceType)]
struct Layout {
    /// From one matrix to the next, which is zero if all products share one.
    matrix_stride: usize,
    line_stride: usize,
    term_stride: usize,
    conjugate: bool,
}

#[device]
impl Layout {
    fn element<T: Scalar>(&self, elements: &[T], matrix: usize, line: usize, k: usize) -> T {
        let at = matrix * self.matrix_stride + line * self.line_stride + k * self.term_stride;
        if self.conjugate { elements[at].conjugated() } else { elements[at] }
    }
}

impl Job {
    fn new(call: &str, [a, b, c]: [&[usize]; 3], forms: [Form; 2]) -> Result<Job> {
        let refuse = |problem: &str| {
            let [of_a, of_b] = forms.map(Form::remark);
            let shapes = format!("`a` has shape {a:?}{of_a}, `b` has {b:?}{of_b}, `c` has {c:?}");
            Err(shape_error(call, format_args!("{shapes}: {problem}")))
        };
        let split = |shape: &[usize], form: Form| match *shape {
            [rows, columns] => Some((None, form.shape([rows, columns]))),
            [count, rows, columns] => Some((Some(count), form.shape([rows, columns]))),
            _ => None,
        };
        let (Some((a_count, [m, depth])), Some((b_count, [b_rows, n]))) =
            (split(a, forms[0]), split(b, forms[1]))
        else {
            return refuse("each factor needs 2 or 3 axes");
        };
        if depth != b_rows {
            return refuse(&format!(
                "the first factor has {depth} columns, and the second {b_rows} rows"
            ));
        } else if a_count.zip(b_count).is_some_and(|(a, b)| a != b) {
            return refuse("the factors differ in their number of matrices");
        }
        let count = a_count.or(b_count);
        let needed: Vec<usize> = count.into_iter().chain([m, n]).collect();
        if c != needed {
            return refuse(&format!("the product has shape {needed:?}"));
        }

        let layout = |count: Option<usize>, lines: usize, lines_are_rows: bool, form: Form| {
            let [line_stride, term_stride] = if lines_are_rows { [depth, 1] } else { [1, lines] };
            // The shape of an empty array may be of any size.
            let matrix_stride = count.map_or(0, |_| lines.saturating_mul(depth));
            Layout { matrix_stride, line_stride, term_stride, conjugate: form == Form::Adjoint }
        };
        let layouts = [
            layout(a_count, m, forms[0] == Form::Plain, forms[0]),
            layout(b_count, n, forms[1] != Form::Plain, forms[1]),
        ];
        Ok(Job { shape: [count.unwrap_or(1), m, n], depth, layouts })
    }

    /// How many tiles of this shape cover the products, unless they would be mostly padding, or the
    /// sums are too short to repay a copy of the factors.
    fn tiles(&self, [rows, columns]: [usize; 2]) -> Option<usize> {
        let [count, m, n] = self.shape;
        if self.depth < 8 || self.shape.contains(&0) {
            return None;
        }
        let tiles = m.div_ceil(rows) * n.div_ceil(columns);
        (tiles * rows * columns <= 4 * m * n).then_some(count * tiles)
    }
}

#[kernel]
fn matmul_element<T: Scalar>(
    t: Thread,
    depth: usize,
    a: &[T],
    a_layout: Layout,
    b: &[T],
    b_layout: Layout,
    c: &mut T,
) {
    let [matrix, i, j] = t.coords();
    let mut sum = T::NOUGHT;
    for k in 0..depth {
        sum =
            sum.plus_product(a_layout.element(a, matrix, i, k), b_layout.element(b, matrix, j, k));
    }
    *c = sum;
}
