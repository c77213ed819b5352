//! What the emitters of text share: naming and indentation.

mod namer;
mod writer;

pub use namer::Namer;
pub use writer::Writer;
