//! Random modules that are valid, always end, and have one right answer.
//!
//! - Every loop counts, and every division and index is guarded.
//! - Threads write only bytes of their own, read others' only between two barriers, and share
//!   only atomics that commute and whose results they ignore.
//! - A NaN is replaced before its bits could be seen.
//! - A value that nothing has used by the end of its block is stored, most often in a fresh part
//!   of the output, so the offset of a wrong byte names the statement that wrote it.

mod access;
mod control;
mod memories;
mod values;

use super::{Case, Level, Rng};
use crate::ir::{Binary, Builder, Convert, Exit, FunctionId, Label, Module, Op, Type, Value};
use memories::Memories;

/// What a random module may contain.
#[derive(Clone, Debug)]
pub struct Options {
    /// Only thread modules have checks and results, and only device modules have groups.
    pub level: Level,
    /// If false, no f32 starts out tiny or huge, so few modules meet an f32 subnormal.
    pub subnormals: bool,
    /// Atomics on `I64` cells.
    pub atomic64: bool,
}

impl Options {
    /// Everything that the level has.
    pub fn new(level: Level) -> Options {
        Options { level, subnormals: true, atomic64: true }
    }
}

const TYPES: [Type; 7] =
    [Type::Bool, Type::I32, Type::I32, Type::I64, Type::I64, Type::F32, Type::F64];

const GROUPS: [[u32; 3]; 12] = [
    [1, 1, 1],
    [7, 1, 1],
    [16, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [128, 1, 1],
    [8, 4, 1],
    [20, 3, 1],
    [4, 3, 2],
    [16, 2, 2],
];

/// The case that a seed stands for.
///
/// The parameters of a thread module begin with the index and a length, which its bounds checks
/// compare with, and which may be made smaller.
pub fn random_case(seed: u64, options: &Options) -> Case {
    let mut rng = Rng::new(seed);
    let mut module = Module::new(format!("random {seed}"));
    let groups = match options.level {
        Level::Thread => [6, 1, 1],
        Level::Device => {
            module.group = rng.pick(&GROUPS);
            let small = module.group.iter().product::<u32>() <= 33;
            if small {
                rng.pick(&[[3, 1, 1], [2, 3, 1], [2, 1, 2]])
            } else {
                [1 + rng.below(2), 1, 1]
            }
        }
    };
    let group_size = module.group.iter().product::<u32>();
    let threads = group_size * groups.iter().product::<u32>();
    let cooperative = options.level == Level::Device && rng.percent(40);
    let memories = Memories::declare(&mut module, &mut rng, threads, cooperative);
    let mut world =
        World { rng, options, module, memories, threads, group_size, callees: vec![], sites: 0 };

    for _ in 0..world.rng.below(4) {
        Generator::callee(&mut world);
    }
    let params = Generator::entry(&mut world, groups, cooperative);
    let bindings = world.memories.contents(&mut world.rng);
    Case { module: world.module, level: options.level, params, bindings, groups }
}

/// What all functions of the module share.
struct World<'a> {
    rng: Rng,
    options: &'a Options,
    module: Module,
    memories: Memories,
    threads: u32,
    group_size: u32,
    /// The finished functions, each with the most statements that a call of it runs.
    callees: Vec<(FunctionId, u32)>,
    sites: u32,
}

/// A value that is visible at the current statement.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    /// Whether it is surely the same in all threads of a group.
    uniform: bool,
    used: bool,
    /// A small bound, which makes it fit for an index.
    max: Option<u32>,
}

/// An enclosing `Loop` or `Scope`.
#[derive(Clone)]
struct Target {
    label: Label,
    results: Vec<Type>,
    /// If it may be continued: the counter's next value, and the types of the other parameters.
    next: Option<(Value, Vec<Type>)>,
    /// Whether it may hold barriers, so that a group must leave it together.
    converged: bool,
}

/// Who the thread is. Every function knows.
#[derive(Clone, Copy)]
struct Place {
    /// Its position among all threads, as `I32` and as `I64`.
    thread: [Value; 2],
    /// Its position in its group.
    local: Value,
    /// An `I64` that is at most the length of the input's tables.
    len: Value,
}

impl Place {
    const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::I32, Type::I64];

    fn values(self) -> Vec<Value> {
        vec![self.thread[0], self.thread[1], self.local, self.len]
    }
}

/// Writes one function.
struct Generator<'w, 'a> {
    world: &'w mut World<'a>,
    b: Builder,
    place: Place,
    known: Vec<Known>,
    targets: Vec<Target>,
    /// Whether all threads of the group surely get here together, and so may meet at a barrier.
    converged: bool,
    /// Whether a thread may return while others go on.
    may_return: bool,
    /// Whether only pure operations are wanted here, which passes treat differently.
    pure: bool,
    /// How often the current block may run in one call.
    repeats: u32,
    /// The most statements that one call runs so far.
    cost: u32,
    /// How many more statements may be nested.
    budget: u32,
}

impl<'w, 'a> Generator<'w, 'a> {
    fn new(world: &'w mut World<'a>, b: Builder, place: Place, budget: u32) -> Self {
        let bounds = [world.threads, world.threads, world.group_size];
        let known = |(value, bound): (Value, u32)| Known {
            value,
            uniform: false,
            used: true,
            max: Some(bound - 1),
        };
        Generator {
            known: place.values().into_iter().zip(bounds).map(known).collect(),
            world,
            b,
            place,
            targets: Vec::new(),
            converged: false,
            may_return: true,
            pure: false,
            repeats: 1,
            cost: 0,
            budget,
        }
    }

    fn callee(world: &'w mut World<'a>) {
        // Names are the users', so they may be anything.
        let mut b =
            Builder::new(world.rng.pick(&["helper", "float", "main", "r#loop", "Größe<f32>::new"]));
        let [narrow, wide, local, len] = Place::TYPES.map(|ty| b.param(ty));
        let mut g = Generator::new(world, b, Place { thread: [narrow, wide], local, len }, 15);
        g.pure = g.rng().percent(30);
        for ty in g.types(4) {
            let param = g.b.param(ty);
            g.learn(param, false);
        }
        g.b.function.results = g.types(3);
        let statements = 2 + g.rng().below(8);
        let cost = g.body(statements);
        let id = g.world.module.add_function(g.b.function);
        g.world.callees.push((id, cost));
    }

    /// Adds the entry function, and gives the bits of its parameters.
    fn entry(world: &'w mut World<'a>, groups: [u32; 3], cooperative: bool) -> Vec<u64> {
        let mut b = Builder::new("entry");
        let level = world.options.level;
        // At the device level the first is the index of the first thread.
        let (first, len) = (b.param(Type::I64), b.param(Type::I64));
        let mut bits =
            vec![0, world.rng.pick(&[Memories::TABLE_LEN, Memories::TABLE_LEN, 12]).into()];
        let mut ids = Vec::new();
        let place = match level {
            Level::Thread => {
                let thread = [b.convert(Convert::Truncate, first, Type::I32), first];
                Place { thread, local: b.constant(Type::I32, 0), len }
            }
            Level::Device => {
                let local = linear_id(&mut b, Op::LocalId, world.module.group, &mut ids);
                let group = linear_id(&mut b, Op::GroupId, groups, &mut ids);
                let start = b.binary_with(Binary::Mul, group, world.group_size.into());
                let wide = [start, local].map(|id| b.convert(Convert::ZeroExtend, id, Type::I64));
                let wide_start = b.binary(Binary::Add, first, wide[0]);
                let thread = [
                    b.binary(Binary::Add, start, local),
                    b.binary(Binary::Add, wide_start, wide[1]),
                ];
                Place { thread, local, len }
            }
        };
        let mut g = Generator::new(world, b, place, 50);
        g.known.extend(ids);
        (g.converged, g.may_return) = (cooperative, !cooperative);
        for ty in g.types(6).into_iter().filter(|&ty| ty != Type::Bool || level == Level::Thread) {
            bits.push(g.random_bits(ty));
            let param = g.b.param(ty);
            g.learn(param, true);
        }
        if level == Level::Thread {
            g.b.function.results = g.types(3);
        }
        g.initialise_memories();
        let statements = 6 + g.rng().below(24);
        g.body(statements);
        g.world.module.entry = g.world.module.add_function(g.b.function);
        bits
    }

    /// Ends the function with some statements and a return, and gives its cost.
    fn body(&mut self, statements: u32) -> u32 {
        let exit = self.fill(0, statements, Self::return_exit);
        self.b.function.body = self.b.close(exit);
        self.cost
    }

    fn return_exit(&mut self) -> Exit {
        let types = self.b.function.results.clone();
        let values = self.operands(&types);
        Exit::Return(values.into_iter().map(|value| self.without_nan(value)).collect())
    }

    fn statement(&mut self) {
        self.cost += self.repeats;
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.budget > 0 && self.b.depth() < 6;
        match self.rng().below(100) {
            0..8 if may_nest => self.branch(),
            8..14 if may_nest => self.repeat(),
            14..17 if may_nest => self.scope(),
            17..23 if self.b.depth() < 8 => self.early_exit(),
            _ if self.pure => self.compute(),
            23..28 => self.call(),
            28..52 => self.access(),
            52..60 if self.converged => self.exchange(),
            52..58 if self.world.options.level == Level::Thread => self.check(),
            _ => self.compute(),
        }
    }

    fn rng(&mut self) -> &mut Rng {
        &mut self.world.rng
    }

    /// Up to `most` types.
    fn types(&mut self, most: u32) -> Vec<Type> {
        (0..self.rng().below(most + 1)).map(|_| self.rng().pick(&TYPES)).collect()
    }
}

/// The row-major position that three ids make. Each is added to `ids`.
fn linear_id(b: &mut Builder, id: fn(u8) -> Op, extent: [u32; 3], ids: &mut Vec<Known>) -> Value {
    let mut position = None;
    for axis in (0..3).rev() {
        let (op, extent) = (id(axis), extent[usize::from(axis)]);
        if extent == 1 && axis > 0 {
            continue;
        }
        let value = b.op(Type::I32, op);
        ids.push(Known {
            value,
            uniform: matches!(op, Op::GroupId(_)),
            used: true,
            max: Some(extent - 1),
        });
        position = Some(match position {
            Some(slower) => {
                let start = b.binary_with(Binary::Mul, slower, extent.into());
                b.binary(Binary::Add, start, value)
            }
            None => value,
        });
    }
    position.expect("axis 0 is never skipped")
}
