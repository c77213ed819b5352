//! How lanes get to the ends of `If`s, `Scope`s and `Loop`s.
//!
//! If all lanes that are inside a construct leave it together, they jump. Otherwise its goal is
//! *divergent*: lanes that leave *wait* there, as a mask and their results, while the code goes on
//! for the others. Code runs only while some lane is active. When none is, it jumps to the nearest
//! *drain*, which is the end of a divergent construct or of an arm that only some lanes took.

use super::{Mask, Val, Vectoriser};
use crate::analysis::{Goal, Shape};
use crate::machine::{BlockId, Exit, MaskOp, Src, Target};
use anykern_core::ir::Type;

/// A mask of lanes, and then their results.
type Party = Vec<Val>;

/// A construct that encloses the code being written, or else an arm that only some lanes took.
pub(super) struct Open {
    goal: Option<Goal>,
    /// The types and shapes of the goal's results.
    results: Vec<(Type, Shape)>,
    /// Whether this is a drain.
    drains: bool,
    /// The lanes that wait here, on the path being written.
    waiting: Option<Party>,
    /// The paths that have come here.
    edges: Vec<Edge>,
    /// For a `Continue`, the loop's header.
    header: Option<Header>,
}

#[derive(Clone)]
struct Header {
    block: BlockId,
    /// If lanes may leave while others go on, the positions of the goals at which they wait.
    carried: Option<Vec<usize>>,
}

/// Where a path is, and all that it knows about lanes.
#[derive(Clone)]
pub(super) struct Edge {
    block: BlockId,
    /// Those that wait at each open goal, the outermost first.
    waiting: Vec<Option<Party>>,
    active: Party,
}

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn open(&mut self, goal: Option<Goal>, results: Vec<(Type, Shape)>) {
        // No lane waits at a doomed goal, even where both arms of a varying `If` lead to it.
        let drains =
            goal.is_none_or(|goal| self.shapes.is_divergent(goal) && !self.flow.is_doomed(goal));
        self.opened.push(Open {
            goal,
            results,
            drains,
            waiting: None,
            edges: Vec::new(),
            header: None,
        });
    }

    fn position(&self, goal: Goal) -> usize {
        self.opened
            .iter()
            .rposition(|open| open.goal == Some(goal))
            .expect("the goal encloses its exit")
    }

    /// The present path, as it will be at the start of `block`.
    pub(super) fn edge_at(&self, block: BlockId) -> Edge {
        let waiting = self.opened.iter().map(|open| open.waiting.clone()).collect();
        Edge { block, waiting, active: vec![Val::Mask(self.mask.clone())] }
    }

    pub(super) fn edge(&mut self, results: Vec<Val>) -> Edge {
        let here = self.t.graph().current;
        let mut edge = self.edge_at(here);
        edge.active.extend(results);
        edge
    }

    /// Goes on where paths meet, and gives their results. There are none if nothing gets there.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> Option<Vec<Val>> {
        let occupied: Vec<usize> = (0..self.opened.len())
            .filter(|&n| edges.iter().any(|edge| edge.waiting[n].is_some()))
            .collect();
        let own = edges.first()?.active.len();
        let paths = edges.drain(..).map(|Edge { block, mut waiting, mut active }| {
            for &n in &occupied {
                active.extend(waiting[n].take().unwrap_or_else(|| self.nobody(n)));
            }
            (block, active)
        });
        let paths = paths.collect();
        let mut vals = self.join(paths);
        self.opened.iter_mut().for_each(|open| open.waiting = None);
        self.seat(&occupied, vals.split_off(own));
        self.mask = self.as_mask(&vals.remove(0));
        Some(vals)
    }

    /// Shares out parties that stand one after another, among the goals at these positions.
    fn seat(&mut self, positions: &[usize], parties: Vec<Val>) {
        let mut parties = parties.into_iter();
        for &n in positions {
            let open = &mut self.opened[n];
            open.waiting = Some(parties.by_ref().take(1 + open.results.len()).collect());
        }
    }

    /// A party of no lanes.
    fn nobody(&mut self, position: usize) -> Party {
        let results = self.opened[position].results.clone();
        let mask = Val::Mask(self.constant_mask(false));
        [mask]
            .into_iter()
            .chain(results.iter().map(|&(ty, shape)| self.placeholder(ty, shape)))
            .collect()
    }

    /// Sends the active lanes to a goal, which ends the path. Their results may also be written to
    /// the lanes of `cover`, none of which waits there yet.
    pub(super) fn leave(&mut self, goal: Goal, results: Vec<Val>, cover: Option<&Mask>) {
        let position = self.position(goal);
        if self.flow.is_doomed(goal) {
            return self.leave_alone(position, &results);
        }
        let results = self.in_shapes(position, results);
        if !self.opened[position].drains {
            return match self.opened[position].header.clone() {
                Some(header) => self.go_round(&header, results),
                None => {
                    let edge = self.edge(results);
                    self.opened[position].edges.push(edge);
                }
            };
        }
        let mask = self.mask.clone();
        let mut party: Party = [Val::Mask(mask.clone())].into_iter().chain(results).collect();
        if let Some(earlier) = self.opened[position].waiting.take() {
            let others = self.as_mask(&earlier[0]);
            party[0] = Val::Mask(self.combine(MaskOp::Or, &others, &mask));
            for (new, old) in party.iter_mut().zip(&earlier).skip(1) {
                // Where the shape is affine, all exits pass the same value.
                if !matches!(new, Val::Affine(..)) {
                    *new = self.blend(cover.unwrap_or(&mask), new, old);
                }
            }
        }
        self.opened[position].waiting = Some(party);
        self.drain();
    }

    fn in_shapes(&mut self, position: usize, results: Vec<Val>) -> Vec<Val> {
        let shapes = self.opened[position].results.clone();
        results.into_iter().zip(shapes).map(|(val, (_, shape))| self.in_shape(val, shape)).collect()
    }

    /// Sends the first active lane to a doomed goal, with its position, and forgets all others.
    fn leave_alone(&mut self, position: usize, results: &[Val]) {
        let lane = self.first_active_lane();
        let mut active = vec![Val::Mask(self.constant_mask(true))];
        for val in results {
            let bits = self.extract(val, lane);
            active.push(self.of_bits(val.ty(), bits));
        }
        active.push(Val::uniform(Type::I32, lane));
        let edge = Edge { block: self.t.graph().current, waiting: vec![None; position], active };
        self.opened[position].edges.push(edge);
    }

    /// Ends a path on which no lane is active.
    pub(super) fn drain(&mut self) {
        let mut edge = self.edge(Vec::new());
        edge.active[0] = Val::Mask(self.constant_mask(false));
        match self.opened.iter_mut().rfind(|open| open.drains) {
            Some(open) => open.edges.push(edge),
            // No lane can be anywhere else, so this path never runs.
            None => self.t.graph().exit(Exit::Abandon),
        }
    }

    /// Goes on with the lanes of a mask, or drains if there are none. Tells whether it can go on.
    pub(super) fn narrow_to(&mut self, mask: Mask) -> bool {
        let [some, none] = self.branch_on_any(&mask, [false; 2]);
        if let Some(none) = none {
            self.t.graph().current = none;
            self.drain();
        }
        self.mask = mask;
        some.inspect(|&some| self.t.graph().enter(some)).is_some()
    }

    /// Ends the innermost construct, and goes on with the lanes that got to its goal. If these are
    /// known to be `all`, they need no test. Gives their results, if any lane can get there.
    pub(super) fn close(&mut self, all: Option<Mask>) -> Option<Vec<Val>> {
        let open = self.opened.last_mut().expect("a construct is open");
        let (goal, drains, edges) = (open.goal, open.drains, std::mem::take(&mut open.edges));
        if !drains {
            self.opened.pop();
            let mut results = self.merge(edges)?;
            if goal.is_some_and(|goal| self.flow.is_doomed(goal)) {
                let lane = results.pop()?.as_uniform()?;
                self.mask = self.only(lane);
            } else if let Some(all) = all {
                self.mask = all;
            }
            return Some(results);
        }
        let reached = self.merge(edges);
        let party = self.opened.pop()?.waiting;
        reached?;
        if goal.is_none() {
            return Some(Vec::new());
        }
        let Some(mut party) = party else {
            self.drain();
            return None;
        };
        let arrived = self.as_mask(&party.remove(0));
        match all {
            Some(all) => self.mask = all,
            None if self.narrow_to(arrived) => {}
            None => return None,
        }
        Some(party)
    }

    /// Opens the `Continue` of a loop, whose `Break` is open, and gives its parameters.
    pub(super) fn open_loop(
        &mut self,
        again: Goal,
        after: Goal,
        shapes: Vec<(Type, Shape)>,
        initial: Vec<Val>,
    ) -> Vec<Val> {
        self.open(Some(again), shapes);
        let position = self.opened.len() - 1;
        let carried = self.shapes.is_leaky(again).then(|| {
            let goals = self.flow.escapes(after).iter().chain([&after]);
            goals
                .filter(|&&goal| self.shapes.is_divergent(goal))
                .map(|&goal| self.position(goal))
                .collect::<Vec<_>>()
        });
        let initial = self.in_shapes(position, initial);
        let count = initial.len();
        let before = self.loop_state(carried.as_deref(), initial);
        let args = self.arguments(&before);
        let block = self.t.graph().open_loop(args);
        let mut params: Vec<Val> = before.iter().map(|val| self.parameter(val)).collect();
        if let Some(carried) = &carried {
            self.seat(carried, params.split_off(count + 1));
            self.mask = self.as_mask(&params.remove(count));
        }
        self.opened[position].header = Some(Header { block, carried });
        params
    }

    /// All that changes from one turn of a loop to the next.
    fn loop_state(&mut self, carried: Option<&[usize]>, mut state: Vec<Val>) -> Vec<Val> {
        if let Some(carried) = carried {
            state.push(Val::Mask(self.mask.clone()));
            for &n in carried {
                state.extend(self.opened[n].waiting.clone().unwrap_or_else(|| self.nobody(n)));
            }
        }
        state
    }

    fn go_round(&mut self, header: &Header, params: Vec<Val>) {
        let state = self.loop_state(header.carried.as_deref(), params);
        let args: Vec<Src> = self.arguments(&state);
        self.t.graph().exit(Exit::Jump(header.block, args));
    }

    /// Ends the body of a loop, which the lanes of `entered` started.
    pub(super) fn close_loop(&mut self, entered: Mask) {
        let header =
            self.opened.last().and_then(|open| open.header.clone()).expect("a loop is open");
        let all = header.carried.is_none().then_some(entered);
        if let Some(params) = self.close(all) {
            self.go_round(&header, params);
        }
        self.t.graph().close_loop();
    }
}
