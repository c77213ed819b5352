//! The declarations of structs and enums, and the values of constants, as the lowering sees them.

use super::inherent;
use crate::types::Primitive;
use num_complex::Complex;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

/// The declaration of a struct or an enum, without its types.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Adt {
    /// The type's name. Only a built-in type's has a prefix: `core::`, or its crate.
    pub name: &'static str,
    /// Whether it is an enum. A struct has one variant.
    pub is_enum: bool,
    /// In the order of declaration.
    pub variants: &'static [Variant],
}

impl Adt {
    /// Whether it is one of another crate's, which a feature brings.
    pub fn is_foreign(&self) -> bool {
        self.name.split_once("::").is_some_and(|(owner, _)| owner != "core")
    }

    /// Its name with no prefix.
    pub fn own_name(&self) -> &'static str {
        self.name.split_once("::").map_or(self.name, |(_, name)| name)
    }
}

/// A variant of an enum, or the fields of a struct.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Empty for a struct.
    pub name: &'static str,
    /// What `as` gives, and what derived comparisons order by.
    pub discriminant: i64,
    /// In the order of declaration. Unnamed fields are "0", "1" and so on.
    pub fields: &'static [&'static str],
}

/// A struct or an enum that kernels can build.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    note = "put `#[derive(DeviceType)]` on it, or `#[device]` if it never leaves the kernel"
)]
pub trait Declared {
    /// Its declaration.
    const ADT: &'static Adt;
    /// The inherent methods with no mark that the text of its package shows, or that are listed in `inherent`.
    const __UNMARKED: &'static [&'static str] = &[];
}

/// The value of a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    /// A scalar and its bits.
    Primitive(Primitive, u64),
    /// A tuple's fields.
    Tuple(Vec<Datum>),
    /// The position of a variant, and its fields.
    Adt(&'static Adt, usize, Vec<Datum>),
    /// An array's or a slice's elements.
    Array(Vec<Datum>),
    /// What a reference points to.
    Reference(Box<Datum>),
    /// Something that exists only during a launch, by name.
    Opaque(&'static str),
}

/// A type whose constants kernels can use.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    note = "a struct or enum needs `#[derive(DeviceType)]`, or `#[device]` if it never leaves the kernel"
)]
pub trait Data {
    /// As for [`Declared`]. A reference has those of its target.
    const __UNMARKED: &'static [&'static str] = &[];

    /// This value.
    fn __datum(&self) -> Datum;

    /// Any value of the variant at this position, if one can be made.
    fn __example(_variant: usize) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
}

macro_rules! primitives {
    ($($ty:ty: $primitive:ident $(.$bits:ident)?),*) => {$(
        impl Data for $ty {
            const __UNMARKED: &'static [&'static str] = match Primitive::$primitive {
                Primitive::Bool => &[],
                Primitive::F32 | Primitive::F64 => inherent::FLOAT,
                _ => inherent::INTEGER,
            };

            fn __datum(&self) -> Datum {
                Datum::Primitive(Primitive::$primitive, (*self)$(.$bits())? as u64)
            }

            fn __example(_: usize) -> Option<Self> {
                Some(Self::default())
            }
        }
    )*};
}

primitives! {
    bool: Bool, u8: U8, u16: U16, u32: U32, u64: U64, usize: U64,
    i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, f32: F32.to_bits, f64: F64.to_bits
}

impl<T: Data + ?Sized> Data for &T {
    const __UNMARKED: &'static [&'static str] = T::__UNMARKED;

    fn __datum(&self) -> Datum {
        Datum::Reference(Box::new(T::__datum(self)))
    }
}

impl<T: Data + ?Sized> Data for &mut T {
    const __UNMARKED: &'static [&'static str] = T::__UNMARKED;

    fn __datum(&self) -> Datum {
        Datum::Reference(Box::new(T::__datum(self)))
    }
}

impl<T: Data> Data for [T] {
    const __UNMARKED: &'static [&'static str] = inherent::SLICE;

    fn __datum(&self) -> Datum {
        Datum::Array(self.iter().map(T::__datum).collect())
    }
}

impl<T: Data, const N: usize> Data for [T; N] {
    const __UNMARKED: &'static [&'static str] = inherent::ARRAY;

    fn __datum(&self) -> Datum {
        self.as_slice().__datum()
    }

    fn __example(_: usize) -> Option<Self> {
        (0..N).map(|_| T::__example(0)).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

impl<T: ?Sized> Data for PhantomData<T> {
    fn __datum(&self) -> Datum {
        Datum::Tuple(Vec::new())
    }

    fn __example(_: usize) -> Option<Self> {
        Some(PhantomData)
    }
}

macro_rules! tuple {
    ($($n:tt $value:ident $ty:ident)*) => {
        impl<$($ty: Data),*> Data for ($($ty,)*) {
            fn __datum(&self) -> Datum {
                Datum::Tuple(vec![$(self.$n.__datum()),*])
            }

            fn __example(_: usize) -> Option<Self> {
                Some(($($ty::__example(0)?,)*))
            }
        }
    };
}
crate::for_each_tuple!(tuple);

/// Declares one of core's types: each variant's discriminant, fields, pattern and values.
macro_rules! declare {
    ($name:ident $(without $unmarked:ident)? [$($generic:ident)*] $is_enum:literal:
        $($n:literal $variant:literal = $discriminant:literal [$($field:literal: $value:expr),*] if $pattern:pat),*
        $(=> $first:expr)?
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generic),*> Declared for $name<$($generic),*> {
            const ADT: &'static Adt = &Adt {
                name: concat!("core::", stringify!($name)),
                is_enum: $is_enum,
                variants: &[$(Variant { name: $variant, discriminant: $discriminant, fields: &[$($field),*] }),*],
            };
            $(const __UNMARKED: &'static [&'static str] = inherent::$unmarked;)?
        }

        impl<$($generic: Data),*> Data for $name<$($generic),*> {
            const __UNMARKED: &'static [&'static str] = <Self as Declared>::__UNMARKED;

            fn __datum(&self) -> Datum {
                match self {
                    $($pattern => Datum::Adt(Self::ADT, $n, vec![$($value.__datum()),*])),*
                }
            }

            $(fn __example(variant: usize) -> Option<Self> {
                (variant == 0).then_some($first)
            })?
        }
    };
}

declare!(Option without OPTION [T] true: 0 "None" = 0 [] if None, 1 "Some" = 1 ["0": *x] if Some(x) => None);
declare!(Result without RESULT [T E] true: 0 "Ok" = 0 ["0": *x] if Ok(x), 1 "Err" = 1 ["0": *e] if Err(e) => Ok(T::__example(0)?));
declare!(Ordering [] true:
    0 "Less" = -1 [] if Ordering::Less,
    1 "Equal" = 0 [] if Ordering::Equal,
    2 "Greater" = 1 [] if Ordering::Greater
);
declare!(Complex without COMPLEX [T] false: 0 "" = 0 ["re": z.re, "im": z.im] if z => Complex::new(T::__example(0)?, T::__example(0)?));
declare!(Range [T] false: 0 "" = 0 ["start": r.start, "end": r.end] if r);
declare!(RangeInclusive [T] false: 0 "" = 0 ["start": *r.start(), "end": *r.end(), "done": false] if r);
