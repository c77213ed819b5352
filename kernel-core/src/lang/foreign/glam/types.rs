//! The layout of each of glam's types, and which operators and methods it has.

use super::float::{GlamFloat, GlamFloat2};
use super::matrix::{GlamInvertible, GlamMatrix, GlamMatrix2, GlamMatrix3, GlamMatrix4};
use super::quaternion::GlamQuaternion;
use super::sizes::{GlamCasts2, GlamCasts3, GlamCasts4};
use super::sizes::{GlamSigned2, GlamVector2, GlamVector3, GlamVector4};
use super::vector::{GlamInteger, GlamMask, GlamSigned, GlamVector};
use crate::front::{
    Adt, Callee, Data, Datum, Declared, Fields, Op, Operand, Variant, inherent, op,
};
use crate::types::{DeviceType, Field, Layout, SealedSummable, Structure, Summable};
use glam::*;

/// The layout of a `T` that starts with `N` fields of type `P`, in order.
const fn layout<T, P: DeviceType, const N: usize>() -> Layout {
    let (mut offsets, mut k) = ([0; N], 0);
    while k < N {
        offsets[k] = k * size_of::<P>();
        k += 1;
    }
    Layout::of_struct::<T, N>([P::LAYOUT; N], offsets).0
}

fn structure<P: DeviceType>(adt: &'static Adt) -> Structure {
    let field = |k| Field::of::<P>(k * P::LAYOUT.size);
    Structure::Record(Some(adt), (0..adt.variants[0].fields.len()).map(field).collect())
}

fn zero<P: Operand>(adt: &'static Adt) -> Datum {
    Datum::Adt(adt, 0, vec![P::__zero(); adt.variants[0].fields.len()])
}

fn equality<P: Op<op::PartialEq, P>>(adt: &'static Adt) -> Callee {
    Callee::Fieldwise(Fields::Adt(adt, 0), vec![P::callee; adt.variants[0].fields.len()])
}

/// A type that kernels can hold. `$parts` gives the array of its fields.
macro_rules! value {
    ($ty:ident: $part:ty, [$($field:ident)*], |$this:ident| $parts:expr) => {
        impl Declared for $ty {
            const __UNMARKED: &'static [&'static str] = inherent::GLAM;
            const ADT: &'static Adt = &Adt {
                name: concat!("glam::", stringify!($ty)),
                is_enum: false,
                variants: &[Variant { name: "", discriminant: 0, fields: &[$(stringify!($field)),*] }],
            };
        }

        impl Data for $ty {
            const __UNMARKED: &'static [&'static str] = inherent::GLAM;

            #[inline]
            fn __datum(&self) -> Datum {
                let $this = *self;
                Datum::Adt(Self::ADT, 0, $parts.iter().map(Data::__datum).collect())
            }

            #[inline]
            fn __example(_: usize) -> Option<Self> {
                Some(Self::default())
            }
        }

        impl Operand for $ty {
            #[inline]
            fn __zero() -> Datum {
                zero::<$part>(Self::ADT)
            }
        }

        impl Operand for &$ty {
            #[inline]
            fn __zero() -> Datum {
                $ty::__zero()
            }
        }

        twin!([] PartialEq<$ty> for $ty => equality::<$part>(Self::ADT));
        twin!([] Default<()> for $ty, given $ty::default().__datum());
    };
}

/// A type that also crosses to the device. `$build` makes it from its fields.
macro_rules! stored {
    ($ty:ident: [$part:ty; $len:literal], $build:ident($($field:ident)*)) => {
        value!($ty: $part, [$($field)*], |this| [$(this.$field),*]);

        // SAFETY: glam's types are `repr(C)`, or a SIMD register that `Deref` shows as such a
        // struct. Any bits are valid in the unused lane of a `Vec3A`, which counts as padding.
        unsafe impl DeviceType for $ty {
            const LAYOUT: Layout = layout::<$ty, $part, $len>();

            #[inline]
            fn __structure() -> Structure {
                structure::<$part>(Self::ADT)
            }

            #[inline]
            fn __encode(&self, bytes: &mut [u8]) {
                [$(self.$field),*].__encode(bytes);
            }

            #[inline]
            fn __decode(bytes: &[u8]) -> Option<Self> {
                let [$($field),*] = <[$part; $len]>::__decode(bytes)?;
                Some($ty::$build($($field),*))
            }
        }
    };
}

macro_rules! implement {
    ($ty:ident: $($name:ident)*) => {$(
        impl $name for $ty {}
    )*};
}

macro_rules! vector {
    ($ty:ident: [$part:ty; $len:literal] or $tuple:ty, $mask:ident, $($field:ident)*) => {
        stored!($ty: [$part; $len], new($($field)*));
        implement!($ty: SealedSummable Summable);

        impl GlamVector for $ty {
            type Element = $part;
            type Array = [$part; $len];
            type Mask = $mask;
        }

        twin!([] Index<usize> for $ty);
        twin!([] IndexMut<usize> for $ty);
        twin!([] From<[$part; $len]> for $ty, given $ty::__zero());
        twin!([] From<$tuple> for $ty, given $ty::__zero());
        twin!([] From<$ty> for [$part; $len], given Self::default().__datum());
        twin!([] From<$ty> for $tuple, given Self::default().__datum());
    };
}

macro_rules! vector3 {
    ($ty:ident: $part:ty, $mask:ident, $two:ident $four:ident) => {
        vector!($ty: [$part; 3] or ($part, $part, $part), $mask, x y z);
        impl GlamCasts3 for $ty {}

        impl GlamVector3 for $ty {
            type Two = $two;
            type Four = $four;
        }
    };
}

/// The three sizes for one type of element, with the traits of all and those of the smallest.
macro_rules! vectors {
    ($($part:ty: $two:ident $three:ident $four:ident, $mask:ident, [$($all:ident)*] [$($flat:ident)*];)*) => {$(
        vector!($two: [$part; 2] or ($part, $part), BVec2, x y);
        vector3!($three: $part, BVec3, $two $four);
        vector!($four: [$part; 4] or ($part, $part, $part, $part), $mask, x y z w);
        implement!($two: GlamCasts2 $($all)* $($flat)*);
        implement!($three: $($all)*);
        implement!($four: GlamCasts4 $($all)*);

        impl GlamVector2 for $two {
            type Three = $three;
        }

        impl GlamVector4 for $four {
            type Two = $two;
            type Three = $three;
        }
    )*};
}

vectors! {
    f32: Vec2 Vec3 Vec4, BVec4A, [GlamSigned GlamFloat] [GlamSigned2 GlamFloat2];
    f64: DVec2 DVec3 DVec4, BVec4, [GlamSigned GlamFloat] [GlamSigned2 GlamFloat2];
    i8: I8Vec2 I8Vec3 I8Vec4, BVec4, [GlamSigned GlamInteger] [GlamSigned2];
    i16: I16Vec2 I16Vec3 I16Vec4, BVec4, [GlamSigned GlamInteger] [GlamSigned2];
    i32: IVec2 IVec3 IVec4, BVec4, [GlamSigned GlamInteger] [GlamSigned2];
    i64: I64Vec2 I64Vec3 I64Vec4, BVec4, [GlamSigned GlamInteger] [GlamSigned2];
    isize: ISizeVec2 ISizeVec3 ISizeVec4, BVec4, [GlamSigned GlamInteger] [GlamSigned2];
    u8: U8Vec2 U8Vec3 U8Vec4, BVec4, [GlamInteger] [];
    u16: U16Vec2 U16Vec3 U16Vec4, BVec4, [GlamInteger] [];
    u32: UVec2 UVec3 UVec4, BVec4, [GlamInteger] [];
    u64: U64Vec2 U64Vec3 U64Vec4, BVec4, [GlamInteger] [];
    usize: USizeVec2 USizeVec3 USizeVec4, BVec4, [GlamInteger] [];
}
vector3!(Vec3A: f32, BVec3A, Vec2 Vec4);
implement!(Vec3A: GlamSigned GlamFloat);

stored!(BVec2: [bool; 2], new(x y));
stored!(BVec3: [bool; 3], new(x y z));
stored!(BVec4: [bool; 4], new(x y z w));
value!(BVec3A: bool, [x y z], |mask| <[bool; 3]>::from(mask));
value!(BVec4A: bool, [x y z w], |mask| <[bool; 4]>::from(mask));
impl GlamMask for BVec2 {}
impl GlamMask for BVec3 {}
impl GlamMask for BVec4 {}
impl GlamMask for BVec3A {}
impl GlamMask for BVec4A {}

macro_rules! matrix {
    ($ty:ident: [$column:ident; $len:literal] of $part:ty, $($field:ident)*) => {
        stored!($ty: [$column; $len], from_cols($($field)*));
        implement!($ty: SealedSummable Summable);

        impl GlamMatrix for $ty {
            type Column = $column;
            type Array = [$part; $len * $len];
        }
    };
}

macro_rules! transforms {
    ($($part:ty: $mat2:ident $mat3:ident $mat4:ident $quat:ident, $two:ident $three:ident $four:ident;)*) => {$(
        matrix!($mat2: [$two; 2] of $part, x_axis y_axis);
        matrix!($mat3: [$three; 3] of $part, x_axis y_axis z_axis);
        matrix!($mat4: [$four; 4] of $part, x_axis y_axis z_axis w_axis);
        implement!($mat2: GlamMatrix2 GlamInvertible);
        implement!($mat3: GlamMatrix3 GlamInvertible);

        impl GlamMatrix4 for $mat4 {
            type Three = $three;
        }

        stored!($quat: [$part; 4], from_xyzw(x y z w));
        implement!($quat: SealedSummable Summable);

        impl GlamQuaternion for $quat {
            type Element = $part;
            type Three = $three;
        }
    )*};
}

transforms! {
    f32: Mat2 Mat3 Mat4 Quat, Vec2 Vec3 Vec4;
    f64: DMat2 DMat3 DMat4 DQuat, DVec2 DVec3 DVec4;
}
