//! Flattens a module into a list of steps over one file of registers.
//!
//! Calls form no cycle, so each function has fixed registers, and a thread needs no stack: it can
//! pause at a barrier with nothing but its registers and a position.

use crate::ir::{
    Address, AtomicOp, Binary, Block, Cell, Compare, Convert, Exit, Function, FunctionId, HostId,
    Inst, Location, MemoryId, Module, Op, SiteId, Type, Unary, Value,
};

/// An index into a thread's registers.
pub(super) type Register = u32;

/// The registers that hold the three axes of the group's position start here.
pub(super) const GROUP_ID: Register = 0;
/// The registers that hold the three axes of the thread's position start here.
pub(super) const LOCAL_ID: Register = 3;

/// One thing that a thread does. Those that compute a value name its register first.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Unary(Register, Unary, Type, Register),
    Binary(Register, Binary, Type, Register, Register),
    Compare(Register, Compare, Type, Register, Register),
    Convert(Register, Convert, Type, Type, Register),
    Fma(Register, Type, [Register; 3]),
    Select(Register, [Register; 3]),
    Move(Register, Register),
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    /// The operation, the cell with the register of the result, the operand and the expected value.
    Atomic(AtomicOp, Box<Transfer>, Register, Register),
    Forget(MemoryId),
    Barrier,
    Check(Register, SiteId, Box<[Register]>),
    /// The function, its arguments and its results.
    Host(HostId, Box<[Vec<Register>; 2]>),
    /// Saves the next step's position in the register, and jumps.
    Call(Register, u32),
    /// Jumps to the position in the register.
    Return(Register),
    Jump(u32),
    JumpUnless(Register, u32),
    /// Jumps back to the start of a loop.
    Repeat(u32),
    Unreachable,
    End,
}

/// An [`Address`] in terms of registers, and a register for each cell that moves.
#[derive(Clone, Debug)]
pub(super) struct Transfer {
    pub(super) memory: MemoryId,
    pub(super) cell: Cell,
    pub(super) index: Register,
    pub(super) stride: u32,
    pub(super) offset: u32,
    pub(super) registers: Vec<Register>,
}

/// A flattened module.
#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) steps: Vec<Step>,
    /// The source line of each step.
    pub(super) lines: Vec<Location>,
    /// What the registers hold at first. Those of constants never change.
    pub(super) registers: Vec<u64>,
    pub(super) entry: Frame,
}

/// Where one function's steps and registers are.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    pub(super) start: u32,
    pub(super) params: Vec<Register>,
    pub(super) results: Vec<Register>,
    return_to: Register,
}

impl Code {
    pub(super) fn new(module: &Module) -> Code {
        let mut code = Code { registers: vec![0; LOCAL_ID as usize + 3], ..Code::default() };
        let mut frames = vec![Frame::default(); module.functions.len()];
        for id in module.callees_first() {
            frames[id.index()] = Flattener::function(&mut code, module, &frames, id);
        }
        code.entry = frames.swap_remove(module.entry.index());
        code
    }

    fn new_register(&mut self) -> Register {
        self.registers.push(0);
        self.registers.len() as Register - 1
    }

    fn here(&self) -> u32 {
        self.steps.len() as u32
    }
}

/// Where the exits to an `If`, a `Loop` or a `Scope` lead.
#[derive(Clone, Default)]
struct Target {
    start: u32,
    params: Vec<Register>,
    results: Vec<Register>,
    /// The jumps to its end, which is not yet known.
    exits: Vec<u32>,
}

struct Flattener<'a> {
    code: &'a mut Code,
    function: &'a Function,
    frames: &'a [Frame],
    /// The register of the function's first value.
    base: Register,
    frame: Frame,
    labels: Vec<Target>,
    at: Location,
}

impl Flattener<'_> {
    fn function(code: &mut Code, module: &Module, frames: &[Frame], id: FunctionId) -> Frame {
        let function = module.function(id);
        let base = code.registers.len() as Register;
        let values = (0..function.value_count() as u32).map(Value);
        code.registers.extend(values.map(|value| function.as_constant(value).unwrap_or(0)));
        let frame = Frame {
            start: code.here(),
            params: function.params.iter().map(|param| base + param.0).collect(),
            results: function.results.iter().map(|_| code.new_register()).collect(),
            return_to: code.new_register(),
        };
        let labels = vec![Target::default(); function.label_count()];
        let at = Location::default();
        let mut flattener = Flattener { code, function, frames, base, frame, labels, at };
        flattener.block(&function.body, &mut Target::default());
        if id == module.entry {
            let end = flattener.push(Step::End);
            flattener.code.registers[flattener.frame.return_to as usize] = end.into();
        }
        flattener.frame
    }

    /// Flattens a block. If it yields, that leads to `arm_of`.
    fn block(&mut self, block: &Block, arm_of: &mut Target) {
        for statement in &block.statements {
            self.at = statement.at;
            self.inst(&statement.inst);
        }
        let values = self.registers(block.exit.values());
        match &block.exit {
            Exit::Yield(_) => {
                self.assign(&arm_of.results, &values);
                arm_of.exits.push(self.push(Step::Jump(0)));
            }
            Exit::Break(label, _) => {
                self.assign(&self.labels[label.index()].results.clone(), &values);
                let jump = self.push(Step::Jump(0));
                self.labels[label.index()].exits.push(jump);
            }
            Exit::Continue(label, _) => {
                self.assign_at_once(&self.labels[label.index()].params.clone(), values);
                self.push(Step::Repeat(self.labels[label.index()].start));
            }
            Exit::Return(_) => {
                self.assign(&self.frame.results.clone(), &values);
                self.push(Step::Return(self.frame.return_to));
            }
            Exit::Unreachable => _ = self.push(Step::Unreachable),
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let results = self.registers(inst.results());
        let step = match inst {
            Inst::Let(result, op) => self.op(*result, *op),
            Inst::Load { address, .. } => Step::Load(self.transfer(address, results)),
            Inst::Store { address, values } => {
                Step::Store(self.transfer(address, self.registers(values)))
            }
            Inst::Atomic { op, address, operand, .. } => {
                let expected = if let AtomicOp::CompareExchange(old) = op { old } else { operand };
                let (operand, expected) = (self.register(*operand), self.register(*expected));
                Step::Atomic(*op, self.transfer(address, results), operand, expected)
            }
            Inst::Forget(memory) => Step::Forget(*memory),
            Inst::Barrier => Step::Barrier,
            Inst::Check { condition, site, values } => {
                Step::Check(self.register(*condition), *site, self.registers(values).into())
            }
            Inst::Host { function, args, .. } => {
                Step::Host(*function, Box::new([self.registers(args), results]))
            }
            Inst::Call { function, args, .. } => {
                let callee = &self.frames[function.index()];
                self.assign(&callee.params, &self.registers(args));
                self.push(Step::Call(callee.return_to, callee.start));
                return self.assign(&results, &callee.results);
            }
            Inst::If { condition, then, otherwise, .. } => {
                let mut target = Target { results, ..Target::default() };
                let skip = self.push(Step::JumpUnless(self.register(*condition), 0));
                self.block(then, &mut target);
                self.land(&[skip]);
                if *otherwise != Block::new(Exit::Yield(Vec::new())) {
                    self.block(otherwise, &mut target);
                }
                return self.land(&target.exits);
            }
            Inst::Loop { label, body, .. } | Inst::Scope { label, body, .. } => {
                let mut target = Target { results, ..Target::default() };
                if let Inst::Loop { params, initial, .. } = inst {
                    target.params = self.registers(params);
                    self.assign(&target.params, &self.registers(initial));
                }
                self.labels[label.index()] = Target { start: self.code.here(), ..target };
                self.block(body, &mut Target::default());
                let target = std::mem::take(&mut self.labels[label.index()]);
                return self.land(&target.exits);
            }
        };
        self.push(step);
    }

    fn op(&self, result: Value, op: Op) -> Step {
        let (r, ty) = (|value| self.register(value), |value| self.function.ty(value));
        let to = r(result);
        match op {
            Op::Unary(op, a) => Step::Unary(to, op, ty(a), r(a)),
            Op::Binary(op, a, b) => Step::Binary(to, op, ty(a), r(a), r(b)),
            Op::Compare(op, a, b) => Step::Compare(to, op, ty(a), r(a), r(b)),
            Op::Convert(op, a) => Step::Convert(to, op, ty(a), ty(result), r(a)),
            Op::Fma(a, b, c) => Step::Fma(to, ty(a), [a, b, c].map(r)),
            Op::Select(condition, a, b) => Step::Select(to, [condition, a, b].map(r)),
            Op::GroupId(axis) => Step::Move(to, GROUP_ID + Register::from(axis)),
            Op::LocalId(axis) => Step::Move(to, LOCAL_ID + Register::from(axis)),
        }
    }

    fn transfer(&self, address: &Address, registers: Vec<Register>) -> Box<Transfer> {
        let &Address { memory, cell, index, stride, offset } = address;
        Box::new(Transfer { memory, cell, index: self.register(index), stride, offset, registers })
    }

    /// Copies registers, none of which is both read and written.
    fn assign(&mut self, to: &[Register], from: &[Register]) {
        for (&to, &from) in to.iter().zip(from).filter(|(to, from)| to != from) {
            self.push(Step::Move(to, from));
        }
    }

    /// Copies registers, first saving those that would be overwritten too early.
    fn assign_at_once(&mut self, to: &[Register], mut from: Vec<Register>) {
        let mut overwritten = rustc_hash::FxHashSet::default();
        for (&to, from) in to.iter().zip(&mut from) {
            if overwritten.contains(from) {
                let saved = self.code.new_register();
                self.push(Step::Move(saved, *from));
                *from = saved;
            }
            overwritten.insert(to);
        }
        self.assign(to, &from);
    }

    /// Points jumps at the next step.
    fn land(&mut self, jumps: &[u32]) {
        let here = self.code.here();
        for &jump in jumps {
            if let Step::Jump(to) | Step::JumpUnless(_, to) = &mut self.code.steps[jump as usize] {
                *to = here;
            }
        }
    }

    fn push(&mut self, step: Step) -> u32 {
        self.code.steps.push(step);
        self.code.lines.push(self.at);
        self.code.here() - 1
    }

    fn register(&self, value: Value) -> Register {
        self.base + value.0
    }

    fn registers(&self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.register(value)).collect()
    }
}
