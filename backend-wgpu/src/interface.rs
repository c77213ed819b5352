//! What the emitted code and the launch agree on.
//!
//! There is one bind group. It holds a uniform buffer of 8-byte slots, then one storage buffer for
//! each of [`Code::bindings`], then one for all constant tables if the kernel has any.
//!
//! | Slots | Contents |
//! | --- | --- |
//! | one | two zeros, which a driver's compiler cannot know to be zero |
//! | one for each binding | the byte of the bound range at which the span starts |
//! | one for each parameter | its bits |

use anykern_core::backend::Code;
use std::fmt::Write;

/// The position of the uniform buffer in the bind group.
pub(crate) const UNIFORM_BINDING: u32 = 0;

/// The bytes in a slot of the uniform buffer.
pub(crate) const SLOT: usize = 8;

/// Begins each line of the comment that carries the tables, which keeps [`Code`] one text.
const TABLE_LINE: &str = "//tables";

/// The position in the bind group of storage buffer `n`.
pub(crate) fn storage_binding(n: usize) -> u32 {
    UNIFORM_BINDING + 1 + n as u32
}

/// The size of a kernel's uniform buffer in bytes.
pub(crate) fn uniform_size(code: &Code) -> usize {
    (SLOT * (1 + code.bindings.len() + code.params.len())).next_multiple_of(16)
}

/// Appends the uniform buffer of one launch, without the padding at its end.
pub(crate) fn pack(starts: impl Iterator<Item = u64>, params: &[u64], bytes: &mut Vec<u8>) {
    let slots = [0].into_iter().chain(starts).chain(params.iter().copied());
    bytes.extend(slots.flat_map(u64::to_le_bytes));
}

/// Appends the contents of the tables' buffer to a kernel's text.
pub(crate) fn attach_tables(words: &[u32], text: &mut String) {
    for line in words.chunks(8) {
        text.push_str(TABLE_LINE);
        for word in line {
            write!(text, " {word:08x}").expect("writing to a string succeeds");
        }
        text.push('\n');
    }
}

/// The bytes that [`attach_tables`] put into a text.
pub(crate) fn tables(text: &str) -> Option<Vec<u8>> {
    let lines = text.lines().filter_map(|line| line.strip_prefix(TABLE_LINE));
    let words =
        lines.flat_map(str::split_whitespace).map(|word| u32::from_str_radix(word, 16).ok());
    Some(words.collect::<Option<Vec<_>>>()?.into_iter().flat_map(u32::to_le_bytes).collect())
}
