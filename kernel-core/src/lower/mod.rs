//! Turns a kernel's trees into a thread module.
//!
//! The lowering runs the tree as an interpreter would, but on `Value`s whose scalars are values
//! of the IR. Types need no inference, since every value shows its own. References are `Place`s,
//! so the IR needs no pointers. Mutable variables are private memories, which a pass promotes.
//!
//! Closures and the methods in [`lang`](crate::lang) are inlined. A `#[device]` function becomes
//! a function of the IR, once for each shape of its arguments.

mod access;
mod arithmetic;
mod atomic;
mod branch;
mod builtin;
mod call;
mod closure;
mod coercion;
mod constant;
mod control;
mod entry;
mod expr;
mod fault;
mod foreign;
mod group;
mod host;
mod loops;
mod message;
mod native;
mod nest;
mod operator;
mod outline;
mod pattern;
mod place;
mod print;
mod storage;
mod traits;
mod value;
mod view;

pub use entry::{Options, kernel, routine};
pub use nest::{Capture, Counter, Nest, nest};

use crate::ir::{self, Builder, Exit, Location, Module};
use crate::kernel::{Collective, Input};
use crate::types::Primitive;
use anykern_syntax::{Line, LocalId};
use call::Instance;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use value::{Place, Value};

/// The most expressions that one kernel may come to, with closures and iterators inlined.
const MAX_EXPRESSIONS: usize = 2_000_000;

/// Why lowering cannot go on in the open block.
enum Stop {
    /// Control leaves it this way.
    Exit(Exit),
    /// No device can run the kernel.
    Reject(Location, String),
}

type Lowered<T = Value> = Result<T, Stop>;

const UNREACHABLE: Stop = Stop::Exit(Exit::Unreachable);

struct Lowering {
    module: Module,
    options: Options,
    faults: fault::Sites,
    log: print::Log,
    nodes: storage::Nodes,
    tables: constant::Tables,
    callees: call::Callees,
    closures: closure::Times,
    outlined: outline::Outlined,
    /// The number of axes that the kernel has asked its grid for.
    grid_rank: Option<usize>,
    collectives: Vec<(ir::FunctionId, Collective, Primitive)>,
    expressions: usize,
    /// The function that is being written.
    b: Builder,
    /// What that function has asked of the launch. Each is a parameter, after its own.
    inputs: Vec<(Input, ir::Value)>,
    frame: Frame,
}

/// One call of a function or a closure.
struct Frame {
    instance: Rc<Instance>,
    locals: FxHashMap<LocalId, Place>,
    /// What can be left early, the function itself first.
    targets: Vec<control::Target>,
}

impl Frame {
    fn new(instance: Rc<Instance>) -> Self {
        Frame { instance, locals: FxHashMap::default(), targets: Vec::new() }
    }
}

impl Lowering {
    fn new(module: Module, options: Options) -> Self {
        Lowering {
            b: Builder::new(module.name.clone()),
            module,
            options,
            faults: fault::Sites::default(),
            log: print::Log::default(),
            nodes: storage::Nodes::default(),
            tables: constant::Tables::default(),
            callees: call::Callees::default(),
            closures: closure::Times::default(),
            outlined: outline::Outlined::default(),
            grid_rank: None,
            collectives: Vec::new(),
            expressions: 0,
            inputs: Vec::new(),
            frame: Frame::new(Rc::new(Instance::empty())),
        }
    }

    fn reject<T>(&self, message: impl Into<String>) -> Lowered<T> {
        Err(Stop::Reject(self.b.at, message.into()))
    }

    /// rustc has checked the types, so a value of the wrong kind has come through a conversion
    /// that is not written in the source.
    fn mismatch<T>(&self, expected: &str) -> Lowered<T> {
        self.reject(format!(
            "expected {expected} here; kernels do not follow your own `Deref`, so name the field"
        ))
    }

    /// Runs `lower` with new statements on this line.
    fn on_line<T>(&mut self, at: Line, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.expressions += 1;
        if self.expressions > MAX_EXPRESSIONS {
            return self.reject(format!(
                "this kernel is too large: it comes to over {MAX_EXPRESSIONS} expressions"
            ));
        }
        let outer = self.b.at;
        if at.line != 0 {
            self.b.at = self.frame.instance.location(at);
        }
        let result = lower(self);
        self.b.at = outer;
        result
    }

    /// Something that the launch knows.
    fn input(&mut self, input: Input, ty: ir::Type) -> ir::Value {
        if let Some(&(_, value)) = self.inputs.iter().find(|(known, _)| *known == input) {
            return value;
        }
        let value = self.b.param(ty);
        self.inputs.push((input, value));
        value
    }
}
