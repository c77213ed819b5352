//! What the macros' expansions refer to: the run-time half of the front end.

mod callee;
mod data;
mod definition;
pub(crate) mod inherent;
pub mod op;
pub mod probe;
mod site;
mod witness;

pub use callee::{
    Body, BuiltinMethod, Callee, Count, Def, Fields, Given, Hides, Method, Methods, Receiver,
    Routine, Shared, Size, Via, Zero, host_function,
};
pub use data::{Adt, Data, Datum, Declared, Variant};
pub use definition::{
    KernelDefinition, KernelFunction, MergeFunction, Merging, PredicateFunction, ViewParameter,
    atomics_parameter, parameter, thread_parameter, view_parameter,
};
pub use op::{IndexProbe, Op, Operand, Scalar, WithIndexMut, WithoutIndexMut};
pub use site::{
    Constants, Site, adt_site, body, call_site, constant_site, imported_site, item_site,
    length_site, name_site, operator_site, scalar_site, type_site,
};
pub(crate) use site::{last_segment, without_arguments};
pub use witness::{
    NoFunction, On, Same, Slot, at, either, function_value, never, on, see, settled, tried,
};
