//! Writes indented lines.

use std::fmt::{Display, Write};

/// Collects lines of text, each indented by the number of open blocks.
#[derive(Clone, Debug, Default)]
pub struct Writer {
    text: String,
    depth: usize,
}

impl Writer {
    /// Deeper blocks are indented no further, so that the text grows linearly with the input.
    const MAX_DEPTH: usize = 24;

    /// A writer with no text.
    pub fn new() -> Self {
        Writer::default()
    }

    /// Appends a line. Pass `format_args!` to spare an allocation.
    pub fn line(&mut self, line: impl Display) {
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(Writer::MAX_DEPTH)));
        writeln!(self.text, "{line}").expect("writing to a string succeeds");
    }

    /// Appends an empty line.
    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Appends a line such as `if c {`, and indents those that follow.
    pub fn open(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    /// Appends a line such as `} else {`, which ends one block and starts the next.
    pub fn reopen(&mut self, line: impl Display) {
        self.depth -= 1;
        self.open(line);
    }

    /// Ends the innermost block with a line such as `}`.
    pub fn close(&mut self, line: impl Display) {
        self.depth -= 1;
        self.line(line);
    }

    /// The text.
    pub fn finish(self) -> String {
        self.text
    }
}
