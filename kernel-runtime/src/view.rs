//! Slices with several axes, in a kernel or on the host.

use crate::array::Place;
use crate::array::sealed::{Borrowed, Read, Write};
use crate::host::HostSlice;
use crate::{Array, ArrayMut, Error, Result, ShapeOf, shape};
use anykern_core::front::{Callee, Data, Datum, Def, Op, ViewParameter, op};
use anykern_core::kernel::Passing;
use anykern_core::lang::Shareable;
use anykern_core::lang::stubs::{ViewMethods, ViewMutMethods};
use anykern_core::types::DeviceType;
use std::ops::{Index, IndexMut, RangeBounds};

/// A dense, row-major array of `N` dimensions, to read: `u[[row, column]]`.
///
/// As a kernel's parameter it takes any array with `N` axes. On the host it gives a slice a shape,
/// for a launch or for calling a kernel as a plain function. Each axis of an index is checked.
#[derive(Debug)]
pub struct View<'a, T, const N: usize = 1> {
    elements: &'a [T],
    shape: [usize; N],
}

/// A [`View`] that can be written. In a kernel, any thread may write any element.
#[derive(Debug)]
pub struct ViewMut<'a, T, const N: usize = 1> {
    elements: &'a mut [T],
    shape: [usize; N],
}

impl<T, const N: usize> Clone for View<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for View<'_, T, N> {}

/// The shape, if it has `len` elements.
fn fitting<const N: usize>(len: usize, shape: impl ShapeOf<N>) -> Result<[usize; N]> {
    let shape = shape::to_array(shape);
    if shape::count(&shape)? != len {
        return Err(Error::Shape { message: format!("cannot view {len} elements as {shape:?}") });
    }
    Ok(shape)
}

/// The row-major position of an index, if it lies in the shape.
fn position<const N: usize>(index: [usize; N], shape: [usize; N]) -> Option<usize> {
    (0..N)
        .try_fold(0, |at, axis| (index[axis] < shape[axis]).then(|| at * shape[axis] + index[axis]))
}

#[track_caller]
fn checked_position<const N: usize>(index: [usize; N], shape: [usize; N]) -> usize {
    let Some(position) = position(index, shape) else {
        panic!("index out of bounds: the shape is {shape:?} but the index is {index:?}");
    };
    position
}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// Gives a shape to a slice.
    ///
    /// # Errors
    /// The shape must have as many elements.
    pub fn new(elements: &'a [T], shape: impl ShapeOf<N>) -> Result<Self> {
        Ok(View { shape: fitting(elements.len(), shape)?, elements })
    }

    /// All elements, in row-major order.
    pub fn as_slice(&self) -> &'a [T] {
        self.elements
    }

    /// The element at an index, if that lies in the shape.
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        Some(&self.elements[position(index, self.shape)?])
    }

    /// The same elements with another shape. It is for the host alone.
    ///
    /// # Errors
    /// The shape must have as many elements.
    pub fn reshape<const M: usize>(self, shape: impl ShapeOf<M>) -> Result<View<'a, T, M>> {
        View::new(self.elements, shape)
    }

    /// A range along the first axis. It is for the host alone.
    ///
    /// # Errors
    /// The range must lie within that axis.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'a, T, N>> {
        let (elements, shape) = shape::rows(self.shape, range)?;
        Ok(View { elements: &self.elements[elements], shape })
    }
}

impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    /// Gives a shape to a slice.
    ///
    /// # Errors
    /// The shape must have as many elements.
    pub fn new(elements: &'a mut [T], shape: impl ShapeOf<N>) -> Result<Self> {
        Ok(ViewMut { shape: fitting(elements.len(), shape)?, elements })
    }

    /// The same array, to read.
    pub fn as_view(&self) -> View<'_, T, N> {
        View { elements: self.elements, shape: self.shape }
    }

    /// All elements, in row-major order.
    pub fn as_slice(&self) -> &[T] {
        self.elements
    }

    /// All elements, in row-major order, to write.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.elements
    }

    /// The element at an index, if that lies in the shape.
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        self.as_view().get(index)
    }

    /// The element at an index, to write, if that lies in the shape.
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        Some(&mut self.elements[position(index, self.shape)?])
    }

    /// As [`View::reshape`].
    pub fn reshape<const M: usize>(self, shape: impl ShapeOf<M>) -> Result<ViewMut<'a, T, M>> {
        ViewMut::new(self.elements, shape)
    }

    /// As [`View::slice`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, N>> {
        self.as_view().slice(range)
    }

    /// As [`View::slice`], to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, N>> {
        let (elements, shape) = shape::rows(self.shape, range)?;
        Ok(ViewMut { elements: &mut self.elements[elements], shape })
    }
}

macro_rules! readable {
    ($($name:ident)*) => {$(
        impl<T, const N: usize> $name<'_, T, N> {
            /// The size along each axis, the slowest first.
            pub fn shape(&self) -> [usize; N] {
                self.shape
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.elements.len()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.elements.is_empty()
            }
        }

        impl<T, const N: usize> Index<[usize; N]> for $name<'_, T, N> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                &self.elements[checked_position(index, self.shape)]
            }
        }

        impl<T: DeviceType, const N: usize> Array<T> for $name<'_, T, N> {}

        impl<T: DeviceType, const N: usize> Read<T> for $name<'_, T, N> {
            fn __borrow(&self) -> Borrowed<'_> {
                Borrowed(Place::Host(HostSlice::new(self.elements).with_shape(&self.shape)))
            }
        }
    )*};
}
readable!(View ViewMut);

impl<T, const N: usize> IndexMut<[usize; N]> for ViewMut<'_, T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self.elements[checked_position(index, self.shape)]
    }
}

impl<T: DeviceType, const N: usize> ArrayMut<T> for ViewMut<'_, T, N> {}

impl<T: DeviceType, const N: usize> Write<T> for ViewMut<'_, T, N> {
    fn __borrow_mut(&mut self) -> Borrowed<'_> {
        Borrowed(Place::Host(HostSlice::new_mut(self.elements).with_shape(&self.shape)))
    }
}

/// What the macros' expansions need of a view. The lowering has its own bodies for the methods.
macro_rules! in_kernels {
    ($($name:ident: $written:literal $($key:ident)*),*) => {$(
        impl<T: Shareable, const N: usize> ViewParameter for $name<'_, T, N> {
            type Element = T;
            const PASSING: Passing = Passing::View { written: $written, rank: N };
        }

        impl<'a, T, const N: usize> ViewMethods<'a, T, N> for $name<'a, T, N> {}

        $(impl<T, const N: usize> Op<op::$key, [usize; N]> for $name<'_, T, N> {
            fn callee(_: &str) -> Callee {
                <() as Def>::callee()
            }
        })*

        impl<T, const N: usize> Data for $name<'_, T, N> {
            fn __datum(&self) -> Datum {
                Datum::Opaque(stringify!($name))
            }
        }
    )*};
}
in_kernels!(View: false Index, ViewMut: true Index IndexMut);

impl<'a, T, const N: usize> ViewMutMethods<'a, T, View<'a, T, N>, N> for ViewMut<'a, T, N> {}
