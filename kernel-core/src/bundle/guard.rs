//! The condition of a fast form as bytes.
//!
//! Each rule gives a set of integers, and any solver that finds no smaller sets will do. One that
//! finds larger sets only sends more launches to the program that has no guard.

use crate::analysis::bounds::{Graph, Node, Rule};
use crate::analysis::proof::{Clause, Condition};
use crate::analysis::range::Range;
use crate::ir::Type;
use crate::wire::{Encoded, Reader, encode_as, encode_enums, encode_structs};

/// That a node's set lies within bounds, read both ways, and has so many low bits clear.
struct Claim {
    node: Node,
    unsigned: (u64, u64),
    /// In two's complement.
    signed: (u64, u64),
    zeros: u32,
}

encode_as! {
    Node: u32, |node| node.0, |n| Some(Node(n));
}

encode_structs! {
    Claim { node, unsigned, signed, zeros }
}

encode_enums! {
    Rule: 0 Param(position), 1 Between(least, greatest), 2 Nothing, 3 Unary(op, a),
        4 Binary(op, a, b), 5 Convert(op, a), 6 Compare(op, a, b), 7 CompareWithSum(op, a, gap),
        8 Given(a, op, b, on_left), 9 Gap(a, op, b), 10 Turns(a), 11 Union(a, b),
        12 Intersection(a, b), 13 Carried { first, next };
}

impl Encoded for Condition {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        Vec::take(from).map(Condition)
    }
}

impl Encoded for Clause {
    fn put(&self, out: &mut Vec<u8>) {
        let bits = |(least, greatest): (i128, i128)| (least as u64, greatest as u64);
        let claims = self.claims.iter().map(|&(node, Range { unsigned, signed, zeros, .. })| {
            Claim { node, unsigned: bits(unsigned), signed: bits(signed), zeros }
        });
        let mut claims: Vec<_> = claims.collect();
        claims.sort_by_key(|claim| claim.node.0);
        self.graph.0.put(out);
        claims.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let (nodes, claims) = <(Vec<(Rule, Type)>, Vec<Claim>)>::take(from)?;
        let is_sound = |(at, &(mut rule, ty)): (usize, &(Rule, Type))| {
            let ends = [at, if let Rule::Carried { .. } = rule { nodes.len() } else { at }];
            let mut sources = rule.sources().into_iter().zip(ends);
            !ty.is_float() && sources.all(|(node, end)| node.is_none_or(|n| (n.0 as usize) < end))
        };
        nodes.iter().enumerate().all(is_sound).then_some(())?;
        let claims = claims.into_iter().map(|Claim { node, unsigned, signed, zeros }| {
            let mut range = Range::all(nodes.get(node.0 as usize)?.1);
            range.unsigned = (unsigned.0.into(), unsigned.1.into());
            range.signed = ((signed.0 as i64).into(), (signed.1 as i64).into());
            range.zeros = zeros;
            Some((node, range))
        });
        let claims = claims.collect::<Option<_>>()?;
        Some(Clause::unproven(Graph(nodes), claims))
    }
}

impl Condition {
    /// Whether the two make the same claims.
    pub fn is_like(&self, other: &Condition) -> bool {
        let bytes = |condition: &Condition| {
            let mut bytes = Vec::new();
            condition.put(&mut bytes);
            bytes
        };
        bytes(self) == bytes(other)
    }

    /// The positions of the inputs that it depends on.
    pub(super) fn inputs(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|clause| clause.graph.params())
    }
}
