//! What the macros' expansions refer to: the run-time half of the front end.

mod data;

pub use data::{Adt, Data, Datum, Declared, Variant};
