//! What the emitters of text share: naming, indentation and source lines.

mod lines;
mod namer;
mod writer;

pub use lines::Lines;
pub use namer::Namer;
pub use writer::Writer;
