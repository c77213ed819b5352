//! Asks the driver to keep the calls of a module that would be large with all of them inlined.

use super::words::{HEADER, instructions};
use spirv::{FunctionControl, Op};
use std::collections::HashMap;

/// Beyond this many words, NVIDIA's driver takes seconds, and gains little by inlining.
const MAX_INLINED: usize = 100_000;
/// A function of no more words is cheaper than a call.
const SMALL: usize = 200;

pub(super) fn keep_if_large(words: &mut [u32]) {
    // For each function, where it starts and its size when inlined. naga writes callees first.
    let (mut functions, mut open, mut position) = (HashMap::new(), None, HEADER);
    for (op, words) in instructions(&words[HEADER..]) {
        let callee = (op == Some(Op::FunctionCall)).then(|| functions.get(&words[3])).flatten();
        let added = callee.map_or(words.len(), |&(_, size)| size);
        if op == Some(Op::Function) {
            open = Some(words[2]);
        }
        if let Some(id) = open {
            let (_, size) = functions.entry(id).or_insert((position, 0_usize));
            *size = size.saturating_add(added);
        }
        position += words.len();
    }
    if let Some((_, size)) = open.and_then(|entry| functions.remove(&entry))
        && size > MAX_INLINED
    {
        for (start, _) in functions.into_values().filter(|&(_, size)| size > SMALL) {
            words[start + 3] = FunctionControl::DONT_INLINE.bits();
        }
    }
}
