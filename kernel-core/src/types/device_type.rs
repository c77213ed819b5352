//! The trait of types that cross between host and device, and its impls for core's types.

use super::{DataType, Field, Layout, Primitive, Structure};
use crate::front::{Data, Declared};
use num_complex::Complex;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::sync::Arc;

/// A type that kernels can take as an argument, keep in arrays and return.
///
/// These are the integers of up to 64 bits, `f32`, `f64` and `bool`; arrays, tuples, `Option`s and
/// `num_complex::Complex` of them; `PhantomData`; and `Copy` structs and enums with `#[derive(DeviceType)]`.
/// The features `glam`, `half` and `nalgebra` add those crates' types.
///
/// # Safety
/// Only the derive may implement this trait. The runtime reads and writes host memory according to
/// the layout that it states.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    label = "not a `DeviceType`",
    note = "a struct or enum needs `#[derive(Clone, Copy, DeviceType)]`"
)]
pub unsafe trait DeviceType: Copy + Send + Sync + Data + 'static {
    #[doc(hidden)]
    const LAYOUT: Layout;

    #[doc(hidden)]
    fn __structure() -> Structure;

    /// Writes the value to the start of `bytes`, and leaves padding and other variants alone.
    #[doc(hidden)]
    fn __encode(&self, bytes: &mut [u8]);

    /// Reads a value from the start of `bytes`, unless a `bool` or a tag there is invalid.
    #[doc(hidden)]
    fn __decode(bytes: &[u8]) -> Option<Self>;
}

impl DataType {
    /// The description of `T`.
    pub fn of<T: DeviceType>() -> DataType {
        DataType { layout: T::LAYOUT, structure: T::__structure() }
    }
}

impl Field {
    /// A field of type `T`.
    pub fn of<T: DeviceType>(offset: usize) -> Field {
        Field { offset, ty: DataType::of::<T>() }
    }
}

macro_rules! numbers {
    ($($ty:ty as $stored:ty: $primitive:ident),*) => {$(
        // SAFETY: a number has no padding and no invalid bits, and `Layout::number` compares sizes.
        unsafe impl DeviceType for $ty {
            const LAYOUT: Layout = Layout::number::<$ty>(size_of::<$stored>());

            fn __structure() -> Structure {
                Structure::Primitive(Primitive::$primitive)
            }

            #[inline]
            fn __encode(&self, bytes: &mut [u8]) {
                bytes[..size_of::<$stored>()].copy_from_slice(&(*self as $stored).to_le_bytes());
            }

            #[inline]
            fn __decode(bytes: &[u8]) -> Option<Self> {
                <$stored>::from_le_bytes(*bytes.first_chunk()?).try_into().ok()
            }
        }
    )*};
}

numbers! {
    u8 as u8: U8, u16 as u16: U16, u32 as u32: U32, u64 as u64: U64, usize as u64: U64,
    i8 as i8: I8, i16 as i16: I16, i32 as i32: I32, i64 as i64: I64, isize as i64: I64,
    f32 as f32: F32, f64 as f64: F64
}

// SAFETY: the layout is not the host's, so host memory is reached only through `encode` and `decode`.
unsafe impl DeviceType for bool {
    const LAYOUT: Layout = Layout::BOOL;

    fn __structure() -> Structure {
        Structure::Primitive(Primitive::Bool)
    }

    #[inline]
    fn __encode(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    #[inline]
    fn __decode(bytes: &[u8]) -> Option<Self> {
        (bytes[0] < 2).then_some(bytes[0] == 1)
    }
}

// SAFETY: an array is its elements with nothing between them, on the host as on the device.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const LAYOUT: Layout = T::LAYOUT.array(N);

    fn __structure() -> Structure {
        Structure::Array(Arc::new(DataType::of::<T>()), N)
    }

    fn __encode(&self, bytes: &mut [u8]) {
        for (i, element) in self.iter().enumerate() {
            element.__encode(&mut bytes[i * T::LAYOUT.size..]);
        }
    }

    fn __decode(bytes: &[u8]) -> Option<Self> {
        let elements: [Option<T>; N] =
            std::array::from_fn(|i| T::__decode(&bytes[i * T::LAYOUT.size..]));
        elements.iter().all(Option::is_some).then(|| elements.map(Option::unwrap))
    }
}

// SAFETY: it has no bytes, as the empty tuple has none.
unsafe impl<T: ?Sized + Send + Sync + 'static> DeviceType for PhantomData<T> {
    const LAYOUT: Layout = <()>::LAYOUT;

    fn __structure() -> Structure {
        <()>::__structure()
    }

    fn __encode(&self, _: &mut [u8]) {}

    fn __decode(_: &[u8]) -> Option<Self> {
        Some(PhantomData)
    }
}

const fn option_layout<T: DeviceType>() -> (Layout, [usize; 2]) {
    Layout::in_order([Layout::TAG, T::LAYOUT])
}

// SAFETY: the layout is not the host's, so host memory is reached only through `encode` and `decode`.
unsafe impl<T: DeviceType> DeviceType for Option<T> {
    const LAYOUT: Layout = option_layout::<T>().0;

    fn __structure() -> Structure {
        let some = vec![Field::of::<T>(option_layout::<T>().1[1])];
        Structure::Enum(Self::ADT, Arc::new([Vec::new(), some]))
    }

    fn __encode(&self, bytes: &mut [u8]) {
        u32::from(self.is_some()).__encode(bytes);
        if let Some(value) = self {
            value.__encode(&mut bytes[const { option_layout::<T>().1[1] }..]);
        }
    }

    fn __decode(bytes: &[u8]) -> Option<Self> {
        match u32::__decode(bytes)? {
            0 => Some(None),
            1 => T::__decode(&bytes[const { option_layout::<T>().1[1] }..]).map(Some),
            _ => None,
        }
    }
}

/// Implements the trait for a struct or tuple, given each field's position, name and type.
macro_rules! record {
    ([$($generic:ident)*] $ty:ty, $adt:expr, |$($value:ident),*| $build:expr, $($n:tt $field:tt: $field_ty:ty),*) => {
        const _: () = {
            const fn placed<$($generic: DeviceType),*>() -> (Layout, [usize; <[u8]>::len(&[$($n),*])]) {
                Layout::of_struct::<$ty, _>([$(<$field_ty>::LAYOUT),*], [$(offset_of!($ty, $field)),*])
            }

            // SAFETY: the layout comes from the compiler's own offsets of all the fields.
            #[allow(unused_variables, reason = "the empty tuple has no bytes")]
            unsafe impl<$($generic: DeviceType),*> DeviceType for $ty {
                const LAYOUT: Layout = placed::<$($generic),*>().0;

                fn __structure() -> Structure {
                    let offsets = placed::<$($generic),*>().1;
                    Structure::Record($adt, Arc::new([$(Field::of::<$field_ty>(offsets[$n])),*]))
                }

                fn __encode(&self, bytes: &mut [u8]) {
                    let offsets = const { placed::<$($generic),*>().1 };
                    $(self.$field.__encode(&mut bytes[offsets[$n]..]);)*
                }

                fn __decode(bytes: &[u8]) -> Option<Self> {
                    let offsets = const { placed::<$($generic),*>().1 };
                    $(let $value = <$field_ty>::__decode(&bytes[offsets[$n]..])?;)*
                    Some($build)
                }
            }
        };
    };
}

macro_rules! tuple {
    ($($n:tt $value:ident $ty:ident)*) => {
        record!([$($ty)*] ($($ty,)*), None, |$($value),*| ($($value,)*), $($n $n: $ty),*);
    };
}

record!([T] Complex<T>, Some(Self::ADT), |re, im| Complex { re, im }, 0 re: T, 1 im: T);
crate::for_each_tuple!(tuple);
