//! Decides where a thread goes after a fault, so that no barrier waits for it in vain.
//!
//! Without barriers, it returns. With them, the code that threads run together is cut into *runs*,
//! at each barrier and at each branch that leads to one. A thread that faults raises a flag, and skips
//! the rest of its run. After the run the group *votes*: all wait at a barrier, read the flag, and
//! return if it is raised. So no thread goes on with values that it never computed. Most runs end at
//! one of the kernel's own barriers, and the vote then costs one load.
//!
//! Votes use two flags in turn, since a quick thread may raise the next before a slow one has read
//! the last.

use super::group::has_barrier;
use super::uniformity::Uniformity;
use crate::ir::{
    Address, AtomicOp, Binary, Block, Builder, Cell, Compare, Exit, Function, Inst, Label,
    MemoryId, Module, Op, Space, Statement, Type, Value,
};
use crate::kernel::{Input, Signature};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

/// Puts every check of the entry, and every call that `raises` a fault, inside one of the scopes
/// that it returns. Nothing breaks out of those yet. What follows each is for a thread that failed.
pub(super) fn enclose_checks(
    module: &mut Module,
    signature: &Signature,
    raises: &[Option<usize>],
) -> FxHashSet<Label> {
    let entry = module.entry.index();
    let uniformity =
        has_barrier(&module.functions[entry].body).then(|| Uniformity::of(module, signature));
    let mut function = mem::replace(&mut module.functions[entry], Function::new(""));
    let body = mem::replace(&mut function.body, Block::new(Exit::Unreachable));
    let mut b = Builder::rewriting(function);
    let Some(uniformity) = uniformity else {
        let label = b.function.new_label();
        b.push(Inst::Scope { label, body, results: Vec::new() });
        module.functions[entry] = b.finish(Exit::Unreachable);
        return [label].into_iter().collect();
    };

    let mut votes = Votes {
        b,
        uniformity,
        raises,
        flags: module.add_memory("failed", Space::Shared { cell: Cell::I32, len: 2 }),
        turn: module.add_memory("turn", Space::Private { cell: Cell::I32, len: 1 }),
        enclosing: Vec::new(),
        renamed: FxHashMap::default(),
        scopes: FxHashSet::default(),
    };
    votes.lower_flags(signature);
    let exit = votes.statements(body).0;
    module.functions[entry] = votes.b.finish(exit);
    votes.scopes
}

struct Votes<'a> {
    b: Builder,
    uniformity: Uniformity,
    raises: &'a [Option<usize>],
    flags: MemoryId,
    /// Holds which flag the next vote reads.
    turn: MemoryId,
    enclosing: Vec<Meeting>,
    /// The values of runs, as the statements after them know them.
    renamed: FxHashMap<Value, Value>,
    scopes: FxHashSet<Label>,
}

/// A place where threads that are apart come together: a loop's start, or a scope's end.
struct Meeting {
    /// The way there, for a thread that failed.
    exit: Exit,
    /// Whether one may come that way.
    needs_vote: bool,
}

/// A way out of a statement, other than its end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Escape {
    /// None for a return.
    target: Option<Label>,
    /// Whether some threads of a group may take it, and others not.
    apart: bool,
}

impl Votes<'_> {
    fn lower_flags(&mut self, signature: &Signature) {
        let local = signature.inputs.iter().position(|&input| input == Input::LocalIndex);
        let local = self.b.function.params[local.expect("a kernel with barriers is specialised")];
        let [zero, one] = [0, 1].map(|n| self.b.constant(Type::I32, n));
        self.b.store(Address::element(self.turn, Cell::I32, zero), zero);
        let first = self.b.compare_with(Compare::Eq, local, 0);
        self.b.if_then(first, |b| {
            b.store(Address::element(self.flags, Cell::I32, zero), zero);
            b.store(Address::element(self.flags, Cell::I32, one), zero);
            Exit::Yield(Vec::new())
        });
        self.b.push(Inst::Barrier);
    }

    /// Rewrites a block that all threads enter together. Gives its exit, and whether they may have
    /// parted by then.
    fn statements(&mut self, mut block: Block) -> (Exit, bool) {
        let (mut run, mut apart) = (Vec::new(), false);
        for mut statement in block.statements {
            let escapes = self.escapes(&statement.inst);
            let mut barrier_inside = false;
            statement.inst.blocks(|inner| barrier_inside |= has_barrier(inner));
            if statement.inst == Inst::Barrier {
                let may_have_failed = self.run(mem::take(&mut run), false);
                self.b.at = statement.at;
                if may_have_failed { self.vote() } else { self.b.push(Inst::Barrier) }
            } else if barrier_inside || (!apart && escapes.iter().any(|escape| !escape.apart)) {
                if self.run(mem::take(&mut run), false) {
                    self.vote();
                }
                statement.inst.operands_mut(|value| self.rename(value));
                apart = self.compound(statement);
            } else {
                apart |= !escapes.is_empty();
                run.push(statement);
            }
        }
        // All are about to return, so nobody will wait for a thread that goes first.
        let returns = !apart && matches!(block.exit, Exit::Return(_) | Exit::Unreachable);
        let enclosing = if returns { mem::take(&mut self.enclosing) } else { Vec::new() };
        if self.run(run, apart || returns) {
            self.vote();
        }
        self.enclosing.extend(enclosing);
        block.exit.values_mut().iter_mut().for_each(|value| self.rename(value));
        (block.exit, apart)
    }

    /// Rewrites an `If`, a `Loop` or a `Scope` that all threads enter together, and gives whether they
    /// may be apart after it.
    fn compound(&mut self, Statement { mut inst, at }: Statement) -> bool {
        let exit = match &inst {
            Inst::Loop { label, params, .. } => Some(Exit::Continue(*label, params.clone())),
            Inst::Scope { label, results, .. } if !self.uniformity.apart_after.contains(label) => {
                Some(Exit::Break(*label, self.zeros_like(results)))
            }
            _ => None,
        };
        let meets = exit.is_some();
        self.enclosing.extend(exit.map(|exit| Meeting { exit, needs_vote: false }));
        let mut apart = false;
        inst.blocks_mut(|inner| {
            self.b.open();
            let (exit, parted) =
                self.statements(mem::replace(inner, Block::new(Exit::Unreachable)));
            *inner = self.b.close(exit);
            apart |= parted;
        });
        let mut needs_vote =
            meets && self.enclosing.pop().is_some_and(|meeting| meeting.needs_vote);
        if let Inst::Loop { body, .. } = &mut inst
            && mem::take(&mut needs_vote)
        {
            self.b.open();
            self.vote();
            body.statements.splice(..0, self.b.close(Exit::Unreachable).statements);
        }
        self.b.at = at;
        self.b.push(inst);
        if needs_vote {
            self.vote();
        }
        apart && !meets
    }

    /// Appends barrier-free statements, and gives whether a thread may have failed at their end. If
    /// threads are `apart` there, one that fails goes to where they meet instead.
    fn run(&mut self, mut statements: Vec<Statement>, apart: bool) -> bool {
        statements.iter_mut().for_each(|statement| self.rename_in(&mut statement.inst));
        let can_fault = |statement: &Statement| self.can_fault(&statement.inst);
        let first = statements.iter().position(can_fault).unwrap_or(statements.len());
        let mut risky = statements.split_off(first);
        // What needs nothing from the run goes ahead of it, so that later passes can still see what
        // is uniform, and what is linear in the thread's position.
        let mut defined = FxHashSet::default();
        statements.extend(risky.extract_if(.., |Statement { inst, .. }| {
            let mut free = matches!(inst, Inst::Let(_, op) if !divides(op));
            inst.operands(|value| free &= !defined.contains(value));
            defined.extend(inst.results().iter().copied().filter(|_| !free));
            free
        }));
        for Statement { inst, at } in statements {
            self.b.at = at;
            self.b.push(inst);
        }
        if risky.is_empty() {
            return false;
        }

        let values: Vec<Value> = risky.iter().flat_map(|s| s.inst.results()).copied().collect();
        let types: Vec<Type> = values.iter().map(|&value| self.b.ty(value)).collect();
        let (results, zeros) = (self.b.new_values(&types), self.zeros_like(&values));
        self.renamed.extend(values.iter().copied().zip(results.iter().copied()));
        let [label, failed] = [(); 2].map(|()| self.b.function.new_label());
        self.scopes.insert(failed);
        self.b.open();
        let body = Block { statements: risky, exit: Exit::Break(label, values) };
        self.b.push(Inst::Scope { label: failed, body, results: Vec::new() });
        let exit = match self.enclosing.last_mut() {
            _ if !apart => Exit::Break(label, zeros),
            Some(meeting) => {
                meeting.needs_vote = true;
                meeting.exit.clone()
            }
            None => self.returning(),
        };
        if !matches!(exit, Exit::Return(_)) {
            let (flag, one) = (self.flag(), self.b.constant(Type::I32, 1));
            self.b.atomic(AtomicOp::Or, flag, one);
        }
        let body = self.b.close(exit);
        self.b.push(Inst::Scope { label, body, results });
        !apart
    }

    fn vote(&mut self) {
        self.b.push(Inst::Barrier);
        let flag = self.flag();
        let raised = self.b.load(flag);
        let (zero, next) =
            (self.b.constant(Type::I32, 0), self.b.binary_with(Binary::Xor, flag.index, 1));
        self.b.store(Address::element(self.turn, Cell::I32, zero), next);
        let (failed, exit) = (self.b.compare(Compare::Ne, raised, zero), self.returning());
        self.b.if_then(failed, |_| exit);
    }

    /// The flag that the next vote reads.
    fn flag(&mut self) -> Address {
        let zero = self.b.constant(Type::I32, 0);
        let turn = self.b.load(Address::element(self.turn, Cell::I32, zero));
        Address::element(self.flags, Cell::I32, turn)
    }

    fn escapes(&self, inst: &Inst) -> FxHashSet<Escape> {
        let (own, parts) = match *inst {
            Inst::If { condition, .. } => (None, self.uniformity.varies(condition)),
            Inst::Loop { label, .. } => {
                (Some(label), self.uniformity.left_apart.contains_key(&label))
            }
            Inst::Scope { label, .. } => (Some(label), false),
            _ => (None, false),
        };
        let mut all = FxHashSet::default();
        inst.blocks(|block| {
            let mut apart = parts;
            for statement in &block.statements {
                let inner = self.escapes(&statement.inst);
                all.extend(
                    inner.iter().map(|&escape| Escape { apart: apart || escape.apart, ..escape }),
                );
                apart |= inner.iter().any(|escape| escape.apart);
            }
            all.extend(match block.exit {
                Exit::Break(label, _) | Exit::Continue(label, _) => {
                    Some(Escape { target: Some(label), apart })
                }
                Exit::Return(_) => Some(Escape { target: None, apart }),
                Exit::Yield(_) | Exit::Unreachable => None,
            });
        });
        all.retain(|escape| own.is_none() || escape.target != own);
        all
    }

    fn can_fault(&self, inst: &Inst) -> bool {
        let mut found = match inst {
            Inst::Check { .. } => true,
            Inst::Call { function, .. } => self.raises[function.index()].is_some(),
            _ => false,
        };
        inst.blocks(|block| {
            found = found || block.statements.iter().any(|s| self.can_fault(&s.inst))
        });
        found
    }

    fn rename(&self, value: &mut Value) {
        *value = *self.renamed.get(value).unwrap_or(value);
    }

    fn rename_in(&self, inst: &mut Inst) {
        inst.operands_mut(|value| self.rename(value));
        inst.blocks_mut(|block| {
            block.statements.iter_mut().for_each(|statement| self.rename_in(&mut statement.inst));
            block.exit.values_mut().iter_mut().for_each(|value| self.rename(value));
        });
    }

    fn returning(&mut self) -> Exit {
        let types = self.b.function.results.clone();
        Exit::Return(types.into_iter().map(|ty| self.b.constant(ty, 0)).collect())
    }

    fn zeros_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.b.constant(self.b.ty(value), 0)).collect()
    }
}

fn divides(op: &Op) -> bool {
    matches!(op, Op::Binary(Binary::DivU | Binary::DivS | Binary::RemU | Binary::RemS, ..))
}
