//! Turns an exit that crosses loops or scopes into a relay of exits that cross none.
//!
//! The exit parks its values in private memory, and breaks out of the innermost construct with a
//! code for where it is going. Each construct on the way gains that code as a last result, which
//! is zero on its own exits, and is followed by tests that end the relay or pass it on. That is
//! a fixed amount of code for each exit and each construct, however deep they nest.

use super::rewrite;
use crate::ir::{
    Address, Block, Builder, Cell, Compare, Exit, Inst, Label, MemoryId, Module, Space, Type, Value,
};
use rustc_hash::FxHashMap;

/// Leaves each `Break` and `Continue` directly inside its own construct, but for `If`s.
pub(super) fn remove(module: &mut Module) {
    let mut functions = std::mem::take(&mut module.functions);
    let mut parking = FxHashMap::default();
    for function in &mut functions {
        let mut routes = vec![Route::default(); function.label_count()];
        survey(&function.body, &mut Vec::new(), &mut routes);
        if routes.iter().any(Route::is_crossed) {
            let (b, body) = rewrite::reopen(function);
            let mut relay = Relay { b, module, routes, parking: &mut parking, open: Vec::new() };
            let body = relay.block(body);
            *function = relay.b.function;
            function.body = body;
        }
    }
    module.functions = functions;
}

/// The far exits that cross one construct.
#[derive(Clone, Default)]
struct Route {
    /// The number of constructs around this one.
    depth: usize,
    /// How many of them the farthest exit gets to.
    reach: usize,
    breaks_parent: bool,
    continues_parent: bool,
}

impl Route {
    fn is_crossed(&self) -> bool {
        self.reach > 0
    }
}

fn survey(block: &Block, open: &mut Vec<Label>, routes: &mut [Route]) {
    for statement in &block.statements {
        let (Inst::Loop { label, body, .. } | Inst::Scope { label, body, .. }) = &statement.inst
        else {
            statement.inst.blocks(|arm| survey(arm, open, routes));
            continue;
        };
        routes[label.index()].depth = open.len();
        open.push(*label);
        survey(body, open, routes);
        open.pop();
        if let Some(parent) = open.last() {
            let onward = routes[label.index()].reach.saturating_sub(1);
            routes[parent.index()].reach = routes[parent.index()].reach.max(onward);
        }
    }
    if let Exit::Break(target, _) | Exit::Continue(target, _) = block.exit
        && let crossed @ [outermost, ..] = &open[routes[target.index()].depth + 1..]
    {
        let last_leg = &mut routes[outermost.index()];
        match block.exit {
            Exit::Break(..) => last_leg.breaks_parent = true,
            _ => last_leg.continues_parent = true,
        }
        let first_leg = &mut routes[crossed[crossed.len() - 1].index()];
        first_leg.reach = first_leg.reach.max(crossed.len());
    }
}

/// A `Loop` or `Scope` around the statement at hand, as it was before this pass.
struct Construct {
    label: Label,
    params: Vec<Type>,
    results: Vec<Type>,
}

struct Relay<'a> {
    b: Builder,
    module: &'a mut Module,
    routes: Vec<Route>,
    /// A place for each position and type of an exit's values. Only one exit is under way at once.
    parking: &'a mut FxHashMap<(usize, Type), MemoryId>,
    open: Vec<Construct>,
}

impl Relay<'_> {
    fn block(&mut self, block: Block) -> Block {
        self.b.open();
        for statement in block.statements {
            let mut inst = statement.inst;
            let construct = self.construct(&inst);
            let label = construct.as_ref().map(|construct| construct.label);
            self.open.extend(construct);
            inst.blocks_mut(|inner| {
                *inner = self.block(std::mem::replace(inner, Block::new(Exit::Unreachable)));
            });
            self.open.truncate(self.open.len() - usize::from(label.is_some()));

            self.b.at = statement.at;
            let route = label.map(|label| self.routes[label.index()].clone());
            match (route.filter(Route::is_crossed), &mut inst) {
                (Some(route), Inst::Loop { results, .. } | Inst::Scope { results, .. }) => {
                    let code = self.b.function.new_value(Type::I32);
                    self.b.function.names.insert(code, "exit".into());
                    results.push(code);
                    self.b.push(inst);
                    self.dispatch(&route, code);
                }
                _ => self.b.push(inst),
            }
        }
        let exit = self.exit(block.exit);
        self.b.close(exit)
    }

    fn construct(&self, inst: &Inst) -> Option<Construct> {
        let types = |values: &[Value]| values.iter().map(|&value| self.b.ty(value)).collect();
        let (label, params) = match inst {
            Inst::Loop { label, params, .. } => (*label, types(params)),
            Inst::Scope { label, .. } => (*label, Vec::new()),
            _ => return None,
        };
        Some(Construct { label, params, results: types(inst.results()) })
    }

    fn innermost(&self) -> &Construct {
        self.open.last().expect("an exit is inside its construct")
    }

    /// Rewrites an exit from the place at hand.
    fn exit(&mut self, mut exit: Exit) -> Exit {
        let (Exit::Break(target, _) | Exit::Continue(target, _)) = exit else { return exit };
        if target != self.innermost().label {
            for (position, &value) in exit.values().iter().enumerate() {
                let place = self.parked(position, self.b.ty(value));
                self.b.store(place, value);
            }
            let code = self.b.constant(Type::I32, code(target, matches!(exit, Exit::Continue(..))));
            return self.pass_on(code);
        }
        if let Exit::Break(_, values) = &mut exit
            && self.routes[target.index()].is_crossed()
        {
            values.push(self.b.constant(Type::I32, 0));
        }
        exit
    }

    /// Leaves the innermost construct with a code, and results that nothing reads.
    fn pass_on(&mut self, code: Value) -> Exit {
        let types = self.innermost().results.clone();
        let unread = types.into_iter().map(|ty| self.b.constant(ty, 0));
        let values = unread.chain([code]).collect();
        Exit::Break(self.innermost().label, values)
    }

    /// Acts on the code with which a crossed construct has ended.
    fn dispatch(&mut self, route: &Route, found: Value) {
        let label = self.innermost().label;
        for (arrives, continues) in [(route.breaks_parent, false), (route.continues_parent, true)] {
            if !arrives {
                continue;
            }
            let condition = self.b.compare_with(Compare::Eq, found, code(label, continues));
            self.leave_if(condition, |relay| {
                let Construct { params, results, .. } = relay.innermost();
                let types = if continues { params.clone() } else { results.clone() };
                let fetch = |(position, ty)| {
                    let place = relay.parked(position, ty);
                    relay.b.load(place)
                };
                let values = types.into_iter().enumerate().map(fetch).collect();
                relay.exit(if continues { Exit::Continue } else { Exit::Break }(label, values))
            });
        }
        if route.reach > 1 {
            let condition = self.b.compare_with(Compare::Ne, found, 0);
            self.leave_if(condition, |relay| relay.pass_on(found));
        }
    }

    fn leave_if(&mut self, condition: Value, leave: impl FnOnce(&mut Self) -> Exit) {
        self.b.open();
        let exit = leave(self);
        let (then, otherwise) = (self.b.close(exit), Block::new(Exit::Yield(Vec::new())));
        self.b.push(Inst::If { condition, then, otherwise, results: Vec::new() });
    }

    fn parked(&mut self, position: usize, ty: Type) -> Address {
        let cell = Cell::of(ty);
        let new = || self.module.add_memory("parked", Space::Private { cell, len: 1 });
        let memory = *self.parking.entry((position, ty)).or_insert_with(new);
        Address::element(memory, cell, self.b.constant(Type::I32, 0))
    }
}

/// Never zero.
fn code(target: Label, continues: bool) -> u64 {
    2 * u64::from(target.0) + 1 + u64::from(continues)
}
