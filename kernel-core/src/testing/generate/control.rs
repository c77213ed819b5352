//! Writes branches, loops, exits, calls and checks.

use super::{Generator, Known, Place, Target};
use crate::ir::{Binary, Block, Compare, Exit, Inst, SiteId, Type, Value};

/// The most times that one statement runs in one call.
const MAX_REPEATS: u32 = 48;
/// The most statements that one call statement may run in one call of its own function.
const MAX_CALL_COST: u32 = 600;

impl Generator<'_, '_> {
    /// Appends statements, makes the block's exit, and stores what is unused of the values known
    /// from position `mark` on, which then end.
    pub(super) fn fill(
        &mut self,
        mark: usize,
        statements: u32,
        end: impl FnOnce(&mut Self) -> Exit,
    ) -> Exit {
        (0..statements).for_each(|_| self.statement());
        let exit = end(self);
        for i in mark..self.known.len() {
            // Some dead code is left for the passes.
            if !self.known[i].used && !self.pure && self.rng().percent(90) {
                self.store(vec![self.known[i].value]);
            }
        }
        self.known.truncate(mark);
        exit
    }

    /// A block of up to `most` statements, which a group enters together if `converged`.
    fn block(&mut self, most: u32, converged: bool, end: impl FnOnce(&mut Self) -> Exit) -> Block {
        let outer = (self.converged, self.pure);
        self.converged = converged;
        self.pure |= self.rng().percent(20);
        self.b.open();
        let statements = self.rng().below(most + 1);
        let exit = self.fill(self.known.len(), statements, end);
        (self.converged, self.pure) = outer;
        self.b.close(exit)
    }

    /// Whether the next construct depends on uniform values alone, and whether it is converged.
    fn uniformity(&mut self) -> (bool, bool) {
        let uniform = if self.converged { self.rng().percent(60) } else { self.rng().percent(25) };
        (uniform, uniform && self.converged)
    }

    fn results(&mut self, types: &[Type]) -> Vec<Value> {
        let results = self.b.new_values(types);
        results.iter().for_each(|&value| self.learn(value, false));
        results
    }

    pub(super) fn branch(&mut self) {
        let (uniform, converged) = self.uniformity();
        let (condition, types) = (self.condition(uniform), self.types(3));
        let [then, otherwise] = [(); 2].map(|()| {
            self.block(4, converged, |g| {
                let far = if g.rng().percent(10) { g.far_exit() } else { None };
                far.unwrap_or_else(|| Exit::Yield(g.operands(&types)))
            })
        });
        let results = self.results(&types);
        self.b.push(Inst::If { condition, then, otherwise, results });
    }

    pub(super) fn early_exit(&mut self) {
        // Returns from the top of a function would leave too much of it unrun.
        if self.targets.is_empty() && self.rng().percent(75) {
            return self.compute();
        }
        let (uniform, converged) = self.uniformity();
        let condition = self.condition(uniform);
        let leave = self.block(1, converged, |g| g.far_exit().unwrap_or(Exit::Yield(vec![])));
        self.leave_if(condition, leave);
    }

    fn leave_if(&mut self, condition: Value, leave: Block) {
        let stay = Block::new(Exit::Yield(vec![]));
        let (then, otherwise) = if self.rng().percent(75) { (leave, stay) } else { (stay, leave) };
        self.b.push(Inst::If { condition, then, otherwise, results: vec![] });
    }

    /// An exit past the nearest `If`, unless each would let a thread skip a barrier.
    fn far_exit(&mut self) -> Option<Exit> {
        let allowed = |target: &&Target| self.converged || !target.converged;
        let targets: Vec<Target> = self.targets.iter().filter(allowed).cloned().collect();
        if targets.is_empty() || self.rng().percent(10) {
            return (self.may_return || self.converged).then(|| self.return_exit());
        }
        let target = self.rng().pick(&targets);
        Some(match &target.next {
            Some((next, carried)) if self.rng().percent(50) => self.again(&target, *next, carried),
            _ => self.out_of(&target),
        })
    }

    fn out_of(&mut self, target: &Target) -> Exit {
        Exit::Break(target.label, self.operands(&target.results))
    }

    fn again(&mut self, target: &Target, next: Value, carried: &[Type]) -> Exit {
        Exit::Continue(target.label, [vec![next], self.operands(carried)].concat())
    }

    pub(super) fn scope(&mut self) {
        let (_, converged) = self.uniformity();
        let label = self.b.function.new_label();
        let target = Target { label, results: self.types(3), next: None, converged };
        self.targets.push(target.clone());
        let body = self.block(6, converged, |g| g.out_of(&target));
        self.targets.pop();
        let results = self.results(&target.results);
        self.b.push(Inst::Scope { label, body, results });
    }

    /// Writes a loop that counts up or down, and tests its counter at the top or at the bottom.
    pub(super) fn repeat(&mut self) {
        let most = self.rng().pick(&[1, 2, 3, 3, 4, 5, 7, 19]);
        if self.repeats * most > MAX_REPEATS {
            return self.compute();
        }
        let (uniform, converged) = self.uniformity();
        let ty = self.integer_type();
        let count = match self.rng().percent(35) {
            true => self.b.constant(ty, most.into()),
            false => self.small(ty, most, uniform),
        };
        let (down, test_first) = (self.rng().percent(20), self.rng().percent(75));
        let (zero, carried) = (self.b.constant(ty, 0), self.types(4));
        let initial = [vec![if down { count } else { zero }], self.operands(&carried)].concat();
        let params = self.b.new_values(&[&[ty], &carried[..]].concat());
        let label = self.b.function.new_label();
        let mut target = Target { label, results: self.types(3), next: None, converged };

        let (mark, outer) = (self.known.len(), (self.converged, self.repeats));
        (self.converged, self.repeats) = (converged, self.repeats * most);
        self.b.open();
        let step = if down { u64::MAX } else { self.rng().pick(&[1, 1, 1, 2]) };
        // The way out sees a counter that has stepped past its end.
        let max = Some(most + u32::from(step == 2));
        self.known.push(Known { value: params[0], uniform, used: true, max });
        params[1..].iter().for_each(|&param| self.learn(param, false));
        let next = self.b.binary_with(Binary::Add, params[0], step);
        let test = |g: &mut Self, target: &Target, counter| {
            let less =
                if down { Compare::LtS } else { g.rng().pick(&[Compare::LtU, Compare::LtS]) };
            let (low, high) = if down { (zero, counter) } else { (counter, count) };
            let condition = g.b.compare(less, low, high);
            let otherwise = g.block(0, converged, |g| g.out_of(target));
            let then = Block::new(Exit::Yield(vec![]));
            g.b.push(Inst::If { condition, then, otherwise, results: vec![] });
        };
        if test_first {
            test(self, &target, params[0]);
            // Only then can a `Continue` not skip the test.
            target.next = Some((next, carried.clone()));
        }
        self.targets.push(target.clone());
        let statements = 1 + self.rng().below(7);
        let exit = self.fill(mark, statements, |g| {
            if !test_first {
                test(g, &target, next);
            }
            g.again(&target, next, &carried)
        });
        self.targets.pop();
        let body = self.b.close(exit);
        (self.converged, self.repeats) = outer;
        let results = self.results(&target.results);
        self.b.push(Inst::Loop { label, params, initial, body, results });
    }

    pub(super) fn call(&mut self) {
        let affordable = |&(_, cost): &(_, u32)| cost * self.repeats <= MAX_CALL_COST;
        let callees: Vec<_> = self.world.callees.iter().copied().filter(affordable).collect();
        if callees.is_empty() {
            return self.compute();
        }
        let (function, cost) = self.rng().pick(&callees);
        self.cost += cost * self.repeats;
        let callee = self.world.module.function(function);
        let params: Vec<Type> = callee.params.iter().map(|&param| callee.ty(param)).collect();
        let types = callee.results.clone();
        let args = [self.place.values(), self.operands(&params[Place::TYPES.len()..])].concat();
        let results = self.results(&types);
        self.b.push(Inst::Call { function, args, results });
    }

    /// Writes a bounds check with its load, an assertion, or a panic. Each seldom fails.
    pub(super) fn check(&mut self) {
        if self.rng().percent(65) {
            return self.checked_input();
        }
        let types = self.types(2);
        let values = self.operands(&types).into_iter().map(|v| self.without_nan(v)).collect();
        let small = self.small(Type::I32, 15, false);
        let condition = self.b.compare_with(Compare::Ne, small, 5);
        if self.rng().percent(60) {
            return self.require(condition, values);
        }
        self.b.open();
        let never = self.b.constant(Type::Bool, 0);
        self.require(never, values);
        let (then, otherwise) = (Block::new(Exit::Yield(vec![])), self.b.close(Exit::Unreachable));
        self.b.push(Inst::If { condition, then, otherwise, results: vec![] });
    }

    pub(super) fn require(&mut self, condition: Value, values: Vec<Value>) {
        self.b.push(Inst::Check { condition, site: SiteId(self.world.sites), values });
        self.world.sites += 1;
    }
}
