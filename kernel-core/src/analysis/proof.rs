//! Claims about ranges, and the condition on a launch under which they hold.

use super::bounds::{Graph, Node, Solution};
use super::range::Range;
use crate::ir::Type;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// Answers questions about a graph, and notes the answers that depend on the launch.
pub(crate) struct Prover<'a> {
    graph: &'a Graph,
    always: Solution,
    launch: Option<(&'a [(u64, u64)], Solution)>,
    claims: FxHashMap<Node, Range>,
}

impl<'a> Prover<'a> {
    /// With no launch, it proves only what always holds.
    pub(crate) fn new(graph: &'a Graph, launch: Option<&'a [(u64, u64)]>) -> Self {
        let launch = launch.map(|params| (params, graph.solve(params)));
        Prover { graph, always: graph.solve(&[]), launch, claims: FxHashMap::default() }
    }

    /// What holds of a node in every launch.
    pub(crate) fn always(&self, node: Node) -> &Range {
        &self.always[node]
    }

    /// What holds of it in this one. Nothing may rest on that without a claim.
    fn at_launch(&self, node: Node) -> &Range {
        self.launch.as_ref().map_or(&self.always[node], |(_, solution)| &solution[node])
    }

    /// Whether each node stays in its range. If so, the caller may rely on it.
    pub(crate) fn claim(&mut self, claims: &[(Option<Node>, Range)]) -> bool {
        let within = |&(node, range): &(Option<Node>, Range)| {
            node.is_some_and(|n| {
                range.contains(self.always(n)) || range.contains(self.at_launch(n))
            })
        };
        if !claims.iter().all(within) {
            return false;
        }
        for (node, range) in claims.iter().filter_map(|&(node, range)| Some((node?, range))) {
            if !range.contains(&self.always[node]) {
                let claimed = self.claims.entry(node).or_insert(range);
                *claimed = claimed.intersection(&range);
            }
        }
        true
    }

    /// The only value of a node, if it has one. The caller may rely on it.
    pub(crate) fn claim_single(&mut self, node: Node, ty: Type) -> Option<u64> {
        let bits = self.at_launch(node).single()?;
        self.claim(&[(Some(node), Range::between(ty, bits, bits))]).then_some(bits)
    }

    /// Adds what has been claimed of the launch to a condition.
    pub(crate) fn demand(self, condition: &mut Condition) {
        let Some((params, _)) = self.launch.filter(|_| !self.claims.is_empty()) else { return };
        let mut claims: Vec<(Node, Range)> = self.claims.into_iter().collect();
        let graph = self.graph.slice(claims.iter_mut().map(|(node, _)| node));
        let proven: Intervals =
            graph.params().map(|position| (position, params[position])).collect();
        condition.0.push(Clause { graph, claims, proven, recent: Mutex::default() });
    }
}

/// What a launch must satisfy to use a fast variant.
#[derive(Default)]
pub struct Condition(pub(crate) Vec<Clause>);

/// Some parameters by position, each with its least and greatest bits.
type Intervals = Vec<(usize, (u64, u64))>;

/// Programs go round a few sizes, as the levels of a multigrid or the stages of a sort do.
const REMEMBERED_LAUNCHES: usize = 16;

pub(crate) struct Clause {
    pub(crate) graph: Graph,
    pub(crate) claims: Vec<(Node, Range)>,
    /// The parameters that matter, as they were in the launch that the variant was made for.
    proven: Intervals,
    /// The same for the last launches that needed a solution, the latest first, and the answers.
    recent: Mutex<VecDeque<(Intervals, bool)>>,
}

impl Clause {
    /// One that is known to hold for no launch yet.
    pub(crate) fn unproven(graph: Graph, claims: Vec<(Node, Range)>) -> Clause {
        let proven: Intervals = graph.params().map(|position| (position, (1, 0))).collect();
        Clause { graph, claims, proven, recent: Mutex::default() }
    }

    fn holds(&self, params: &[(u64, u64)]) -> bool {
        let within = |&(at, (least, greatest)): &(usize, (u64, u64))| {
            least <= params[at].0 && params[at].1 <= greatest
        };
        if self.proven.iter().all(within) {
            return true;
        }
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |known: &Intervals| known.iter().all(|&(at, bits)| params[at] == bits);
        if let Some(&(_, answer)) = recent.iter().find(|(known, _)| is_same(known)) {
            return answer;
        }
        let solution = self.graph.solve(params);
        let answer = self.claims.iter().all(|(node, range)| range.contains(&solution[*node]));
        recent.truncate(REMEMBERED_LAUNCHES - 1);
        recent.push_front((self.proven.iter().map(|&(at, _)| (at, params[at])).collect(), answer));
        answer
    }
}

impl Condition {
    /// Takes the least and the greatest bits of each parameter of the entry function.
    pub fn holds(&self, params: &[(u64, u64)]) -> bool {
        self.0.iter().all(|clause| clause.holds(params))
    }

    pub(crate) fn is_trivial(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let claims: usize = self.0.iter().map(|clause| clause.claims.len()).sum();
        let proven: BTreeMap<_, _> = self.0.iter().flat_map(|c| c.proven.iter().copied()).collect();
        write!(f, "{claims} claims, which hold at least for the parameters {proven:?}")
    }
}
