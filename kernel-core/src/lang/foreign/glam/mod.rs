//! glam's vectors, masks, matrices and quaternions. Each is a record of its public fields.

mod float;
mod matrix;
mod quaternion;
mod simd;
mod sizes;
mod types;
mod vector;

use super::elementwise::ELEMENTWISE;
use crate::lang::Table;

pub(super) mod stubs {
    pub use super::float::{GlamFloat as _, GlamFloat2 as _};
    pub use super::matrix::{
        GlamInvertible as _, GlamMatrix as _, GlamMatrix2 as _, GlamMatrix3 as _, GlamMatrix4 as _,
    };
    pub use super::quaternion::GlamQuaternion as _;
    pub use super::sizes::{
        GlamCasts2 as _, GlamCasts3 as _, GlamCasts4 as _, GlamSigned2 as _, GlamVector2 as _,
        GlamVector3 as _, GlamVector4 as _,
    };
    pub use super::vector::{GlamInteger as _, GlamMask as _, GlamSigned as _, GlamVector as _};
}

pub(super) fn tables(name: &str) -> Vec<Table> {
    use {float::*, matrix::*, quaternion::*, sizes::*, vector::*};
    let size = name.trim_end_matches('A').chars().next_back();
    let own: &[Table] = match size {
        Some('2') if name.contains("Mat") => &[GLAM_MATRIX2, GLAM_INVERTIBLE, GLAM_MATRIX, MATRIX],
        Some('3') if name.contains("Mat") => &[GLAM_MATRIX3, GLAM_INVERTIBLE, GLAM_MATRIX, MATRIX],
        Some('4') if name.contains("Mat") => &[GLAM_MATRIX4, GLAM_MATRIX, MATRIX],
        Some('2') => &[GLAM_VECTOR2, GLAM_CASTS2, GLAM_SIGNED2, GLAM_FLOAT2],
        Some('3') => &[GLAM_VECTOR3, GLAM_CASTS3],
        Some('4') => &[GLAM_VECTOR4, GLAM_CASTS4],
        _ => &[QUATERNION],
    };
    // A quaternion's stubs that have no body are a vector's methods.
    let shared =
        [ELEMENTWISE, VECTOR, GLAM_VECTOR, GLAM_SIGNED, GLAM_FLOAT, GLAM_INTEGER, GLAM_MASK];
    [&simd::tables(name), own, &shared, &[GLAM_QUATERNION]].concat()
}
