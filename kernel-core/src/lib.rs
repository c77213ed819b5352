//! The compiler of anykern: the language's types, the lowering, the IR with its passes and
//! interpreter, the math functions, and the trait that backends implement. It touches no driver.
//!
//! This crate is internal. Programs depend on `anykern`, whose API alone is stable.

mod analysis;

// The macros' expansions name the facade, and this crate uses the macros too.
extern crate self as anykern;

pub mod advice;

pub mod backend;

pub mod bundle;

pub mod emit;

pub mod front;

pub mod host;

pub mod inspect;

pub mod interpret;

pub mod ir;

pub mod kernel;

pub mod lang;

pub mod legalise;

pub mod lower;

pub mod mapping;

pub mod math;

pub mod native;

pub mod passes;

pub mod printing;

mod soft;

pub mod target;

#[cfg(any(test, feature = "testing"))]
pub mod testing;

pub mod types;

pub mod validate;

mod wire;

/// What the macros' expansions refer to, but for launches.
#[doc(hidden)]
pub mod __private {
    pub use crate::front::*;
    pub use crate::kernel::Passing;
    pub use crate::lang::{functions, paths, stubs};
    pub use crate::types::{DataType, DeviceType, Field, Layout, Structure};
    pub use std;
    pub use std::vec::Vec;
}

/// Calls a macro for each size of tuple, with each field's position, a variable and a type.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $crate::for_each_tuple!($each [] 0 a A 1 b B 2 c C 3 d D 4 e E 5 f F 6 g G 7 h H 8 i I 9 j J 10 k K 11 l L);
    };
    ($each:ident [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident [$($done:tt)*] $n:tt $value:ident $ty:ident $($rest:tt)*) => {
        $each!($($done)*);
        $crate::for_each_tuple!($each [$($done)* $n $value $ty] $($rest)*);
    };
}
pub(crate) use for_each_tuple;
