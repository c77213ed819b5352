//! What a format string asks for in each pair of braces.
#![allow(missing_docs, reason = "the nodes mirror the grammar of `std::fmt`")]

use crate::encoding::{Encode, nodes};

nodes! {
    /// One `{..}`.
    #[derive(Copy, Eq, Hash)]
    struct Hole {
        /// A position among the message's values.
        value: u32,
        format: Format,
    }

    /// What follows the colon.
    #[derive(Copy, Eq, Hash)]
    struct Format {
        /// A `char`.
        fill: u32,
        align: Option<Align>,
        plus: bool,
        alternate: bool,
        zero: bool,
        width: Option<Count>,
        precision: Option<Count>,
        style: Style,
    }

    #[derive(Copy, Eq, Hash)]
    enum Align { Left, Centre, Right }

    #[derive(Copy, Eq, Hash)]
    enum Count {
        Fixed { count: u32 },
        /// By the message's value at this position.
        Given { value: u32 },
    }

    #[derive(Copy, Eq, Hash)]
    enum Style {
        Display, Debug, DebugLowerHex, DebugUpperHex, LowerHex, UpperHex, Octal, Binary, LowerExp, UpperExp,
    }
}

impl Format {
    /// `{}`.
    pub const DISPLAY: Format = Format {
        fill: ' ' as u32,
        align: None,
        plus: false,
        alternate: false,
        zero: false,
        width: None,
        precision: None,
        style: Style::Display,
    };
    /// `{:?}`.
    pub const DEBUG: Format = Format { style: Style::Debug, ..Format::DISPLAY };
}
