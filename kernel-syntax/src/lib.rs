//! The syntax tree that anykern's macros hand to its compiler, and its encoding as bytes.
//!
//! The tree knows no types. What only rustc can know sits in numbered *sites*, which the macro's
//! expansion fills in beside the tree. The methods of core's types are trees too, but have no
//! sites: the lowering resolves their calls by the values that it finds.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod encoding;
mod format;
mod tree;

pub use encoding::Encode;
pub use format::{Align, Count, Format, Hole, Style};
pub use tree::{
    Arm, BinaryOp, Block, Bound, Closure, Expr, ExprKind, Function, LabelId, Line, Local, LocalId,
    Message, Number, Pattern, SiteId, Statement, TypeRef, Typed, UnaryOp, Variable,
};
