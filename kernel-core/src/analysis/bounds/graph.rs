//! How ranges follow from each other, apart from any code. It is small enough to solve at a launch.

use crate::analysis::range::Range;
use crate::ir::{Binary, Compare, Convert, Type, Unary};

/// After this many rounds, loops whose ranges still grow may carry anything.
const MAX_GROWING_ROUNDS: usize = 24;
/// The rounds in which the ranges of loops shrink back to what their tests allow.
const SHRINKING_ROUNDS: usize = 2;

/// A position in a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node(pub(crate) u32);

/// How one range follows from those of earlier nodes. Bundles store these, so none may change its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    /// A parameter of the entry function.
    Param(usize),
    /// The unsigned values from one to another.
    Between(u64, u64),
    Nothing,
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    Convert(Convert, Node),
    Compare(Compare, Node, Node),
    /// See [`Range::compare_with_sum`].
    CompareWithSum(Compare, Node, Node),
    /// See [`Range::given`].
    Given(Node, Compare, Node, bool),
    /// See [`Range::gap`].
    Gap(Node, Compare, Node),
    /// See [`Range::turns`].
    Turns(Node),
    Union(Node, Node),
    Intersection(Node, Node),
    /// A loop's parameter. Only here may a later node stand: that of its next values.
    Carried {
        first: Node,
        next: Node,
    },
}

impl Rule {
    pub(crate) fn sources(&mut self) -> [Option<&mut Node>; 2] {
        match self {
            Rule::Param(_) | Rule::Between(..) | Rule::Nothing => [None, None],
            Rule::Unary(_, a) | Rule::Convert(_, a) | Rule::Turns(a) => [Some(a), None],
            Rule::Binary(_, a, b)
            | Rule::Compare(_, a, b)
            | Rule::CompareWithSum(_, a, b)
            | Rule::Given(a, _, b, _)
            | Rule::Gap(a, _, b)
            | Rule::Union(a, b)
            | Rule::Intersection(a, b)
            | Rule::Carried { first: a, next: b } => [Some(a), Some(b)],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Graph(pub(crate) Vec<(Rule, Type)>);

/// The range of each node of a graph.
pub(crate) struct Solution(Vec<Range>);

impl std::ops::Index<Node> for Solution {
    type Output = Range;

    fn index(&self, node: Node) -> &Range {
        &self.0[node.0 as usize]
    }
}

impl Graph {
    pub(super) fn add(&mut self, rule: Rule, ty: Type) -> Node {
        self.0.push((rule, ty));
        Node(self.0.len() as u32 - 1)
    }

    pub(super) fn replace(&mut self, node: Node, rule: Rule) {
        self.0[node.0 as usize].0 = rule;
    }

    /// The positions of the parameters that it depends on.
    pub(crate) fn params(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|(rule, _)| match rule {
            Rule::Param(position) => Some(*position),
            _ => None,
        })
    }

    /// The part that some nodes depend on. They are changed to their positions in it.
    pub(crate) fn slice<'a>(&self, wanted: impl Iterator<Item = &'a mut Node>) -> Graph {
        let wanted: Vec<&mut Node> = wanted.collect();
        let mut pending: Vec<Node> = wanted.iter().map(|node| **node).collect();
        let mut kept = vec![false; self.0.len()];
        while let Some(Node(at)) = pending.pop() {
            if !std::mem::replace(&mut kept[at as usize], true) {
                let mut rule = self.0[at as usize].0;
                pending.extend(rule.sources().into_iter().flatten().map(|node| *node));
            }
        }
        let (mut slice, mut moved) = (Graph::default(), Vec::new());
        for (&entry, kept) in self.0.iter().zip(kept) {
            moved.push(Node(slice.0.len() as u32));
            slice.0.extend(kept.then_some(entry));
        }
        let sources = slice.0.iter_mut().flat_map(|(rule, _)| rule.sources()).flatten();
        sources.for_each(|node| *node = moved[node.0 as usize]);
        wanted.into_iter().for_each(|node| *node = moved[node.0 as usize]);
        slice
    }

    /// Takes the least and the greatest bits of each parameter. Those left out may be anything.
    ///
    /// A loop's parameters start as their first values, and grow until they hold their next ones.
    pub(crate) fn solve(&self, params: &[(u64, u64)]) -> Solution {
        let nothing: Vec<Range> = self.0.iter().map(|&(_, ty)| Range::nothing(ty)).collect();
        let mut solver = Solver {
            graph: self,
            params,
            later: nothing.clone(),
            ranges: Solution(nothing),
            changed: vec![true; self.0.len()],
        };
        solver.propagate(true);
        let mut rounds = 0;
        while solver.revise(|now, later, next, ty| match now.contains(next) {
            true => *later,
            false if rounds < MAX_GROWING_ROUNDS => now.union(later).widened(next),
            false => Range::all(ty),
        }) {
            solver.propagate(false);
            rounds += 1;
        }
        for _ in 0..SHRINKING_ROUNDS {
            if solver.revise(|now, _, next, _| now.intersection(next)) {
                solver.propagate(false);
            }
        }
        solver.ranges
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    params: &'a [(u64, u64)],
    ranges: Solution,
    /// For each loop's parameter, what it is taken to hold after the first turn.
    later: Vec<Range>,
    /// The nodes that have changed in this round.
    changed: Vec<bool>,
}

impl Solver<'_> {
    /// Sets `later` from each parameter's range, its old `later`, its next values and its type.
    fn revise(&mut self, later: impl Fn(&Range, &Range, &Range, Type) -> Range) -> bool {
        for (at, &(rule, ty)) in self.graph.0.iter().enumerate() {
            self.changed[at] = false;
            if let Rule::Carried { next, .. } = rule {
                let new = later(&self.ranges.0[at], &self.later[at], &self.ranges[next], ty);
                self.changed[at] = std::mem::replace(&mut self.later[at], new) != new;
            }
        }
        self.changed.contains(&true)
    }

    fn propagate(&mut self, everywhere: bool) {
        for (at, &(mut rule, ty)) in self.graph.0.iter().enumerate() {
            let stale = |node: &Option<&mut Node>| {
                node.as_ref().is_some_and(|n| self.changed[n.0 as usize])
            };
            let [a, b] = rule.sources();
            if everywhere || self.changed[at] || stale(&a) || stale(&b) {
                let range = self.apply(rule, ty, at);
                self.changed[at] = std::mem::replace(&mut self.ranges.0[at], range) != range;
            }
        }
    }

    fn apply(&self, rule: Rule, ty: Type, at: usize) -> Range {
        let of = &self.ranges;
        match rule {
            Rule::Param(position) => match self.params.get(position) {
                Some(&(least, greatest)) => Range::between(ty, least, greatest),
                None => Range::all(ty),
            },
            Rule::Between(least, greatest) => Range::between(ty, least, greatest),
            Rule::Nothing => Range::nothing(ty),
            Rule::Unary(op, a) => of[a].unary(op),
            Rule::Binary(op, a, b) => of[a].binary(op, &of[b]),
            Rule::Convert(op, a) => of[a].convert(op, ty),
            Rule::Compare(op, a, b) => of[a].compare(op, &of[b]),
            Rule::CompareWithSum(op, a, gap) => of[a].compare_with_sum(op, &of[gap]),
            Rule::Given(a, op, b, on_left) => of[a].given(op, &of[b], on_left),
            Rule::Gap(a, op, b) => of[a].gap(op, &of[b]),
            Rule::Turns(a) => of[a].turns(ty),
            Rule::Union(a, b) => of[a].union(&of[b]),
            Rule::Intersection(a, b) => of[a].intersection(&of[b]),
            Rule::Carried { first, .. } => of[first].union(&self.later[at]).tightened(),
        }
    }
}
