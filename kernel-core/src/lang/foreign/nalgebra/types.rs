//! The layout of nalgebra's static types, and which operators they have.

use super::super::{MATRIX, POINT};
use crate::front::{
    Adt, Callee, Data, Datum, Declared, Fields, Op, Operand, Scalar, Variant, inherent, op,
};
use crate::types::{DeviceType, Field, Layout, Number, SealedSummable, Structure, Summable};
use nalgebra::{ArrayStorage, Point, SMatrix, SVector};
use std::sync::Arc;

/// A number that a matrix can compute with.
pub trait Element: Scalar + Operand + nalgebra::Scalar {}

impl<T: Scalar + Operand + nalgebra::Scalar> Element for T {}

impl<T, const R: usize, const C: usize> Declared for SMatrix<T, R, C> {
    const __UNMARKED: &'static [&'static str] = inherent::NALGEBRA;
    const ADT: &'static Adt = {
        assert!(R > 0 && C > 0, "a matrix in a kernel needs at least one row and one column");
        &Adt {
            name: MATRIX,
            is_enum: false,
            variants: &[Variant { name: "", discriminant: 0, fields: &["0"] }],
        }
    };
}

impl<T: nalgebra::Scalar, const D: usize> Declared for Point<T, D> {
    const __UNMARKED: &'static [&'static str] = inherent::NALGEBRA;
    const ADT: &'static Adt = &Adt {
        name: POINT,
        is_enum: false,
        variants: &[Variant { name: "", discriminant: 0, fields: &["coords"] }],
    };
}

impl<T: Data, const R: usize, const C: usize> Data for SMatrix<T, R, C> {
    const __UNMARKED: &'static [&'static str] = inherent::NALGEBRA;

    fn __datum(&self) -> Datum {
        Datum::Adt(Self::ADT, 0, vec![self.data.0.__datum()])
    }

    fn __example(_: usize) -> Option<Self> {
        Data::__example(0).map(|columns| Self::from_array_storage(ArrayStorage(columns)))
    }
}

impl<T: Data + nalgebra::Scalar, const D: usize> Data for Point<T, D> {
    const __UNMARKED: &'static [&'static str] = inherent::NALGEBRA;

    fn __datum(&self) -> Datum {
        Datum::Adt(Self::ADT, 0, vec![self.coords.__datum()])
    }

    fn __example(_: usize) -> Option<Self> {
        Data::__example(0).map(|coords| Point { coords })
    }
}

// SAFETY: it is `repr(C)`, with the array of its columns and a `PhantomData`.
unsafe impl<T: DeviceType, const R: usize, const C: usize> DeviceType for SMatrix<T, R, C> {
    const LAYOUT: Layout = Layout::of_struct::<Self, 1>([<[[T; R]; C]>::LAYOUT], [0]).0;

    fn __structure() -> Structure {
        Structure::Record(Some(Self::ADT), Arc::new([Field::of::<[[T; R]; C]>(0)]))
    }

    fn __encode(&self, bytes: &mut [u8]) {
        self.data.0.__encode(bytes);
    }

    fn __decode(bytes: &[u8]) -> Option<Self> {
        DeviceType::__decode(bytes).map(|columns| Self::from_array_storage(ArrayStorage(columns)))
    }
}

// SAFETY: it is `repr(C)`, with one field.
unsafe impl<T: DeviceType + nalgebra::Scalar, const D: usize> DeviceType for Point<T, D> {
    const LAYOUT: Layout = Layout::of_struct::<Self, 1>([SVector::<T, D>::LAYOUT], [0]).0;

    fn __structure() -> Structure {
        Structure::Record(Some(Self::ADT), Arc::new([Field::of::<SVector<T, D>>(0)]))
    }

    fn __encode(&self, bytes: &mut [u8]) {
        self.coords.__encode(bytes);
    }

    fn __decode(bytes: &[u8]) -> Option<Self> {
        DeviceType::__decode(bytes).map(|coords| Point { coords })
    }
}

impl<T: Number, const R: usize, const C: usize> SealedSummable for SMatrix<T, R, C> {}
impl<T: Number, const R: usize, const C: usize> Summable for SMatrix<T, R, C> {}

fn zeros<T: Operand>(len: usize) -> Datum {
    Datum::Array(vec![T::__zero(); len])
}

fn columns<T: Operand>(rows: usize, count: usize) -> Datum {
    Datum::Array(vec![zeros::<T>(rows); count])
}

impl<T: Element, const R: usize, const C: usize> Operand for SMatrix<T, R, C> {
    fn __zero() -> Datum {
        Datum::Adt(Self::ADT, 0, vec![columns::<T>(R, C)])
    }
}

impl<T: Element, const D: usize> Operand for Point<T, D> {
    fn __zero() -> Datum {
        Datum::Adt(Self::ADT, 0, vec![SVector::<T, D>::__zero()])
    }
}

impl<T: Element, const R: usize, const C: usize> Operand for &SMatrix<T, R, C> {
    fn __zero() -> Datum {
        SMatrix::<T, R, C>::__zero()
    }
}

impl<T: Element, const D: usize> Operand for &Point<T, D> {
    fn __zero() -> Datum {
        Point::<T, D>::__zero()
    }
}

fn equality<T: Declared, F: Op<op::PartialEq, F>>() -> Callee {
    Callee::Fieldwise(Fields::Adt(T::ADT, 0), vec![F::callee])
}

twin!([T: Op<op::PartialEq, T>, const R: usize, const C: usize]
    PartialEq<Self> for SMatrix<T, R, C> => equality::<Self, [[T; R]; C]>());
twin!([T: Op<op::PartialEq, T> + nalgebra::Scalar, const D: usize]
    PartialEq<Self> for Point<T, D> => equality::<Self, SVector<T, D>>());

twin!([T: Element, const R: usize, const C: usize] Default<()> for SMatrix<T, R, C>, given Self::__zero());
twin!([T: Element, const D: usize] Default<()> for Point<T, D>, given Self::__zero());

twin!([T, const R: usize, const C: usize] Index<usize> for SMatrix<T, R, C>);
twin!([T, const R: usize, const C: usize] IndexMut<usize> for SMatrix<T, R, C>);
twin!([T, const R: usize, const C: usize] Index<(usize, usize)> for SMatrix<T, R, C>);
twin!([T, const R: usize, const C: usize] IndexMut<(usize, usize)> for SMatrix<T, R, C>);
twin!([T: nalgebra::Scalar, const D: usize] Index<usize> for Point<T, D>);
twin!([T: nalgebra::Scalar, const D: usize] IndexMut<usize> for Point<T, D>);

twin!([T: Element, const R: usize, const C: usize, const D: usize] From<[T; D]> for SMatrix<T, R, C>, given Self::__zero());
twin!([T: Element, const R: usize, const C: usize, const D: usize] From<SMatrix<T, R, C>> for [T; D], given zeros::<T>(D));
twin!([T: Element, const R: usize, const C: usize] From<[[T; R]; C]> for SMatrix<T, R, C>, given Self::__zero());
twin!([T: Element, const R: usize, const C: usize] From<SMatrix<T, R, C>> for [[T; R]; C], given columns::<T>(R, C));
twin!([T: Element, const D: usize] From<[T; D]> for Point<T, D>, given Self::__zero());
twin!([T: Element, const D: usize] From<Point<T, D>> for [T; D], given zeros::<T>(D));
