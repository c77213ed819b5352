//! What the emitted code and the launch agree on.
//!
//! There is one bind group. It holds a storage buffer for each of [`Code::bindings`], then one for
//! all constant tables if the kernel has any, then a uniform buffer for the launch's values, unless
//! they are few enough to travel with the command as immediates. The values are 8-byte slots:
//!
//! | Slots | Contents |
//! | --- | --- |
//! | one | two zeros, which a driver's compiler cannot know to be zero |
//! | one for each binding | the byte of the bound range at which the span starts |
//! | one for each parameter | its bits |
//!
//! A kernel with [`Code::scratch`] has that buffer as its last binding, and [`TURN_PARAMS`] as its
//! last parameters.
//!
//! What else the build must know is in comments, which keeps [`Code`] one text. Code that was
//! translated ahead of time is those comments alone, a zero byte, and its SPIR-V.
//!
//! Bundles hold such code, so none of this may change.

use std::fmt::Write;

/// The bytes in a slot.
pub(crate) const SLOT: usize = 8;

/// The position of a dispatch's first group among all, and the launch's groups along two axes.
pub(crate) const TURN_PARAMS: [&str; 3] = ["first_group", "groups_x", "groups_y"];

const EXACT_LINE: &str = "//exact";
const IMMEDIATE_LINE: &str = "//immediate";
const TABLE_LINE: &str = "//tables";

/// The size of a launch's values in bytes.
pub(crate) fn values_size(bindings: usize, params: usize) -> usize {
    (SLOT * (1 + bindings + params)).next_multiple_of(16)
}

/// Appends the values of one launch.
pub(crate) fn pack(starts: impl Iterator<Item = u64>, params: &[u64], bytes: &mut Vec<u8>) {
    for slot in [0].into_iter().chain(starts).chain(params.iter().copied()) {
        bytes.extend_from_slice(&slot.to_le_bytes());
    }
    bytes.resize(bytes.len().next_multiple_of(16), 0);
}

/// What a kernel's text says beyond WGSL.
#[derive(Default)]
pub(crate) struct Notes {
    /// Whether floats must be computed as they are written.
    pub exact: bool,
    /// Whether the launch's values are immediates.
    pub immediate: bool,
    /// The contents of the tables' buffer.
    pub tables: Vec<u32>,
}

impl Notes {
    pub(crate) fn append_to(&self, text: &mut String) {
        for (holds, line) in [(self.exact, EXACT_LINE), (self.immediate, IMMEDIATE_LINE)] {
            text.extend(holds.then_some([line, "\n"]).into_iter().flatten());
        }
        for line in self.tables.chunks(8) {
            text.push_str(TABLE_LINE);
            for word in line {
                write!(text, " {word:08x}").expect("writing to a string succeeds");
            }
            text.push('\n');
        }
    }

    pub(crate) fn read(text: &str) -> Option<Notes> {
        let mut notes = Notes::default();
        for line in text.lines() {
            notes.exact |= line == EXACT_LINE;
            notes.immediate |= line == IMMEDIATE_LINE;
            for word in line.strip_prefix(TABLE_LINE).unwrap_or_default().split_whitespace() {
                notes.tables.push(u32::from_str_radix(word, 16).ok()?);
            }
        }
        Some(notes)
    }
}
