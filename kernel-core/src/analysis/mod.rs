//! What passes need to know about a module. Nothing here changes one.

pub(crate) mod linear;
pub(crate) mod shape;
