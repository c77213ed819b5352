//! The methods of glam's vectors of one size.

use super::vector::GlamVector;
use crate::front::Zero;
use anykern_macros::builtin;

#[builtin]
pub trait GlamVector2: GlamVector {
    type Three: GlamVector;

    fn new(x: Self::Element, y: Self::Element, zero: Given<Zero<Self>>) -> Self {
        zero.converted((x, y))
    }
    fn extend(self, z: Self::Element, zero: Given<Zero<Self::Three>>) -> Self::Three {
        zero.converted((self.x, self.y, z))
    }
    fn yx(self) -> Self {
        self.converted((self.y, self.x))
    }
}

#[builtin]
pub trait GlamSigned2: GlamVector {
    fn perp(self) -> Self {
        self.converted((-self.y, self.x))
    }
    fn perp_dot(self, other: Self) -> Self::Element {
        self.minor(self.x, other.y, self.y, other.x)
    }
    fn rotate(self, other: Self) -> Self {
        self.converted((self.x * other.x - self.y * other.y, self.y * other.x + self.x * other.y))
    }
}

#[builtin]
pub trait GlamVector3: GlamVector {
    type Two: GlamVector;
    type Four: GlamVector;

    fn new(x: Self::Element, y: Self::Element, z: Self::Element, zero: Given<Zero<Self>>) -> Self {
        zero.converted((x, y, z))
    }
    fn with_z(self, z: Self::Element) -> Self {
        self.with_part(2, z)
    }
    fn cross(self, other: Self) -> Self {
        self.cross_of(self, other)
    }
    fn extend(self, w: Self::Element, zero: Given<Zero<Self::Four>>) -> Self::Four {
        zero.converted((self.x, self.y, self.z, w))
    }
    fn truncate(self, zero: Given<Zero<Self::Two>>) -> Self::Two {
        zero.converted(self)
    }
    fn xy(self, zero: Given<Zero<Self::Two>>) -> Self::Two {
        zero.converted(self)
    }
    fn xz(self, zero: Given<Zero<Self::Two>>) -> Self::Two {
        zero.converted((self.x, self.z))
    }
    fn yz(self, zero: Given<Zero<Self::Two>>) -> Self::Two {
        zero.converted((self.y, self.z))
    }
}

#[builtin]
pub trait GlamVector4: GlamVector {
    type Two: GlamVector;
    type Three: GlamVector;

    fn new(
        x: Self::Element,
        y: Self::Element,
        z: Self::Element,
        w: Self::Element,
        zero: Given<Zero<Self>>,
    ) -> Self {
        zero.converted((x, y, z, w))
    }
    fn with_z(self, z: Self::Element) -> Self {
        self.with_part(2, z)
    }
    fn with_w(self, w: Self::Element) -> Self {
        self.with_part(3, w)
    }
    fn truncate(self, zero: Given<Zero<Self::Three>>) -> Self::Three {
        zero.converted(self)
    }
    fn xy(self, zero: Given<Zero<Self::Two>>) -> Self::Two {
        zero.converted(self)
    }
    fn xyz(self, zero: Given<Zero<Self::Three>>) -> Self::Three {
        zero.converted(self)
    }
}

macro_rules! casts {
    ($name:ident: $($method:ident $ty:ident),*) => {
        #[builtin]
        pub trait $name: Sized {$(
            fn $method(self, zero: Given<Zero<glam::$ty>>) -> glam::$ty {
                zero.converted(self)
            }
        )*}
    };
}

casts! {
    GlamCasts2: as_vec2 Vec2, as_dvec2 DVec2, as_i8vec2 I8Vec2, as_i16vec2 I16Vec2, as_ivec2 IVec2,
    as_i64vec2 I64Vec2, as_isizevec2 ISizeVec2, as_u8vec2 U8Vec2, as_u16vec2 U16Vec2, as_uvec2 UVec2,
    as_u64vec2 U64Vec2, as_usizevec2 USizeVec2
}
casts! {
    GlamCasts3: as_vec3 Vec3, as_dvec3 DVec3, as_i8vec3 I8Vec3, as_i16vec3 I16Vec3, as_ivec3 IVec3,
    as_i64vec3 I64Vec3, as_isizevec3 ISizeVec3, as_u8vec3 U8Vec3, as_u16vec3 U16Vec3, as_uvec3 UVec3,
    as_u64vec3 U64Vec3, as_usizevec3 USizeVec3, as_vec3a Vec3A, to_vec3a Vec3A, to_vec3 Vec3
}
casts! {
    GlamCasts4: as_vec4 Vec4, as_dvec4 DVec4, as_i8vec4 I8Vec4, as_i16vec4 I16Vec4, as_ivec4 IVec4,
    as_i64vec4 I64Vec4, as_isizevec4 ISizeVec4, as_u8vec4 U8Vec4, as_u16vec4 U16Vec4, as_uvec4 UVec4,
    as_u64vec4 U64Vec4, as_usizevec4 USizeVec4
}
