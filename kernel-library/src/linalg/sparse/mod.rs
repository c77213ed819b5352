//! Sparse matrices in compressed rows.

mod multiply;
mod schedule;

pub use multiply::spmv;

use super::{Scalar, axes};
use crate::prelude::*;
use anykern_runtime::support::{argument_error, shape_error};
use schedule::Schedule;
use std::fmt;

/// The most rows, columns or entries.
const LIMIT: usize = u32::MAX as usize;

/// A sparse matrix in compressed rows, on a device.
///
/// Its arrays are checked once, when it is made, and its work is shared out then for [`spmv`].
/// It has fewer than 2³² rows, columns and entries.
pub struct Csr<T> {
    shape: [usize; 2],
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<T>,
    schedule: Schedule,
}

impl<T: Scalar> Csr<T> {
    /// Copies a matrix to a device. The entries of row `i` are at `starts[i]..starts[i + 1]` of
    /// `columns` and `values`, in any order. Indices count from zero, in any integer type.
    ///
    /// # Errors
    /// `starts` must have one element more than there are rows, and rise from zero to the number of
    /// entries. Each column must lie in the shape. The error names the first element that does not.
    pub fn new<I: DeviceType + TryInto<u32> + fmt::Display>(
        device: &Device,
        shape: [usize; 2],
        starts: &(impl Array<I> + ?Sized),
        columns: &(impl Array<I> + ?Sized),
        values: &(impl Array<T> + ?Sized),
    ) -> Result<Self> {
        const CALL: &str = "Csr::new";
        let ([bounds], [entries]) = (axes(CALL, "starts", starts)?, axes(CALL, "values", values)?);
        let [indices] = axes(CALL, "columns", columns)?;
        check_size(CALL, shape, entries)?;
        if bounds != shape[0] + 1 {
            let problem = format_args!(
                "the shape is {shape:?}, so `starts` needs {} elements, but has {bounds}",
                shape[0] + 1
            );
            return Err(shape_error(CALL, problem));
        } else if indices != entries {
            let problem =
                format_args!("`columns` has {indices} elements, but `values` has {entries}");
            return Err(shape_error(CALL, problem));
        }

        let narrowed = |name: &str, indices: Buffer<I>, end: usize, rule: &str| {
            let indices = indices.to_vec()?.into_iter().enumerate();
            let narrow = |(at, index): (usize, I)| match index.try_into() {
                Ok(narrow) if (narrow as usize) < end => Ok(narrow),
                _ => {
                    Err(argument_error(CALL, format_args!("`{name}[{at}]` is {index}, but {rule}")))
                }
            };
            indices.map(narrow).collect::<Result<Vec<u32>>>()
        };
        let rule = format!("there are {entries} entries");
        let starts = narrowed("starts", device.upload(starts)?, entries + 1, &rule)?;
        check_starts(CALL, &starts, entries)?;
        let rule = format!("the matrix has {} columns, counted from 0", shape[1]);
        let columns = narrowed("columns", device.upload(columns)?, shape[1], &rule)?;
        Csr::checked(shape, &starts, &columns, device.upload(values)?)
    }

    /// Makes a matrix of `(row, column, value)`s in any order. Those in one place are added, in the
    /// order in which they come.
    ///
    /// # Errors
    /// Each must lie in the shape.
    pub fn from_triplets(
        device: &Device,
        shape: [usize; 2],
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        const CALL: &str = "Csr::from_triplets";
        check_size(CALL, shape, 0)?;
        let mut entries = Vec::new();
        for (at, (row, column, value)) in triplets.into_iter().enumerate() {
            if row >= shape[0] || column >= shape[1] {
                let problem = format_args!(
                    "triplet {at} is at [{row}, {column}], outside the shape {shape:?}"
                );
                return Err(argument_error(CALL, problem));
            }
            entries.push(((row as u64) << 32 | column as u64, value));
        }
        entries.sort_by_key(|&(place, _)| place);
        entries.dedup_by(|(place, value), (earlier, sum)| {
            if place == earlier {
                *sum = sum.plus(*value);
            }
            place == earlier
        });
        check_size(CALL, shape, entries.len())?;

        let mut starts = Vec::new();
        for (at, &(place, _)) in entries.iter().enumerate() {
            starts.resize((place >> 32) as usize + 1, at as u32);
        }
        starts.resize(shape[0] + 1, entries.len() as u32);
        let (columns, values): (Vec<u32>, Vec<T>) =
            entries.into_iter().map(|(place, value)| (place as u32, value)).unzip();
        Csr::checked(shape, &starts, &columns, device.upload(&values)?)
    }

    fn checked(
        shape: [usize; 2],
        starts: &[u32],
        columns: &[u32],
        values: Buffer<T>,
    ) -> Result<Self> {
        let device = values.device();
        let schedule = Schedule::new(device, starts)?;
        let (starts, columns) = (device.upload(starts)?, device.upload(columns)?);
        Ok(Csr { shape, starts, columns, values, schedule })
    }

    /// The rows and the columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.values.device()
    }

    /// Where each row's entries start, and where the last one's end.
    pub fn starts(&self) -> &Buffer<u32> {
        &self.starts
    }

    /// The column of each entry.
    pub fn columns(&self) -> &Buffer<u32> {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &Buffer<T> {
        &self.values
    }

    /// The values, for a kernel or a copy to change while the pattern stays.
    pub fn values_mut(&mut self) -> anykern_runtime::BufferSliceMut<'_, T> {
        self.values.slice_mut(..).expect("the full range lies in any buffer")
    }
}

impl<T: Scalar> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csr").field("shape", &self.shape).field("values", &self.values).finish()
    }
}

fn check_size(call: &str, shape: [usize; 2], entries: usize) -> Result<()> {
    let sizes = [(shape[0], "rows"), (shape[1], "columns"), (entries, "entries")];
    match sizes.into_iter().find(|&(size, _)| size > LIMIT) {
        Some((size, what)) => {
            Err(shape_error(call, format_args!("{size} {what} are more than the limit of {LIMIT}")))
        }
        None => Ok(()),
    }
}

fn check_starts(call: &str, starts: &[u32], entries: usize) -> Result<()> {
    let (first, last) = (starts[0], starts[starts.len() - 1]);
    let problem = if first != 0 {
        format!("`starts[0]` is {first}, but must be 0")
    } else if let Some(at) = starts.windows(2).position(|pair| pair[0] > pair[1]) {
        format!("`starts[{}]` is {}, below the {} before it", at + 1, starts[at + 1], starts[at])
    } else if last as usize != entries {
        format!("`starts` ends with {last}, but there are {entries} entries")
    } else {
        return Ok(());
    };
    Err(argument_error(call, problem))
}
