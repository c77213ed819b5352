//! SPIR-V as a list of words.

use spirv::{Op, StorageClass};

/// The words before the first instruction.
pub(super) const HEADER: usize = 5;

/// The operation and all words of each instruction.
pub(super) fn instructions(mut words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    std::iter::from_fn(move || {
        let first = *words.first()?;
        Some((Op::from_u32(first & 0xffff), words.split_off(..(first >> 16) as usize)?))
    })
}

pub(super) fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((1 + operands.len() as u32) << 16 | op as u32);
    words.extend(operands);
}

/// WGSL has every thread clear its private arrays. The IR does not need that, and drivers write
/// out a store for each element.
pub(super) fn without_initialisers(words: &[u32]) -> Vec<u32> {
    let (header, body) = words.split_at(HEADER);
    let mut edited = header.to_vec();
    for (op, words) in instructions(body) {
        match op {
            Some(Op::Variable) if words[3] == StorageClass::Private as u32 => {
                push(&mut edited, Op::Variable, &words[1..4]);
            }
            _ => edited.extend(words),
        }
    }
    edited
}

/// naga has `storageBarrier` order memory for the whole device, which costs a flush of the nearest
/// cache. WGSL and the IR promise that order only to the threads that meet at the barrier.
pub(super) fn with_group_barriers(words: &[u32]) -> Vec<u32> {
    let (header, body) = words.split_at(HEADER);
    let mut edited = header.to_vec();
    for (op, words) in instructions(body) {
        match (op, words) {
            (Some(Op::ControlBarrier), &[_, group, _, semantics]) => {
                push(&mut edited, Op::ControlBarrier, &[group, group, semantics]);
            }
            _ => edited.extend(words),
        }
    }
    edited
}
