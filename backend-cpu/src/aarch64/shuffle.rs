//! Moves lanes within and between vectors.

use super::code::Code::{self, *};
use super::{Aarch64, VECTOR_BYTES};
use crate::machine::{Src, Width};

/// An instruction, its immediate in lanes, and where it takes a lane from among so many.
type Way = (Code, usize, fn(usize, usize) -> usize);

const WAYS: [Way; 9] = [
    (Uzp1, 0, |lane, _| 2 * lane),
    (Uzp2, 0, |lane, _| 2 * lane + 1),
    (Zip1, 0, |lane, count| lane % 2 * count + lane / 2),
    (Zip2, 0, |lane, count| lane % 2 * count + (count + lane) / 2),
    (Trn1, 0, |lane, count| lane % 2 * count + lane / 2 * 2),
    (Trn2, 0, |lane, count| lane % 2 * count + lane / 2 * 2 + 1),
    (Ext, 1, |lane, _| lane + 1),
    (Ext, 2, |lane, _| lane + 2),
    (Ext, 3, |lane, _| lane + 3),
];

impl Aarch64 {
    pub(super) fn shuffle_lanes(
        &mut self,
        width: Width,
        [a, b]: [Src; 2],
        lanes: &[Option<usize>],
    ) -> Src {
        let (count, size) = (lanes.len(), width.bytes());
        let origin = |pair: [Src; 2], at: usize| (pair[at / count], at % count);
        for pair in [[a, b], [b, a]] {
            for (code, skipped, source) in WAYS.into_iter().filter(|way| way.1 < count) {
                let agrees = |(lane, at): (usize, &Option<usize>)| {
                    at.is_none_or(|at| origin([a, b], at) == origin(pair, source(lane, count)))
                };
                if lanes.iter().enumerate().all(agrees) {
                    return self.op_with(code, width, &pair, (skipped * size) as i64);
                }
            }
        }
        // A table of two vectors would need adjacent registers.
        let [from_a, from_b] = [a, b].map(|vector| {
            let position = |byte: usize| match lanes[byte / size].map(|at| origin([a, b], at)) {
                Some((from, lane)) if from == vector => (lane * size + byte % size) as u8,
                _ => u8::MAX,
            };
            self.graph.pool.table((0..VECTOR_BYTES).map(position).collect())
        });
        let first = self.op(Tbl, width, &[a, from_a]);
        if a == b { first } else { self.op(Tbx, width, &[first, b, from_b]) }
    }
}
