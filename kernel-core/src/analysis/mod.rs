//! What passes need to know about a module. Nothing here changes one.

pub(crate) mod bounds;
pub(crate) mod effects;
pub(crate) mod linear;
pub(crate) mod loops;
pub(crate) mod proof;
pub(crate) mod range;
pub(crate) mod shape;
