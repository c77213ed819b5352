//! Spells a device module in WGSL. It needs no adapter.
//!
//! - Integers are `u32` and `u64`, and become signed only for the operations that have a sign.
//! - A value is a `let`. The parameters of a loop and the results of a construct are `var`s.
//! - A `Scope` is a `loop` that never repeats. WGSL has no labels, so there must be no far exit.
//! - A memory is an array whose element suits its accesses, as `memory` explains.
//! - WGSL lets a driver fuse, reorder and fold float operations, and they do. Vulkan can be told
//!   not to. `helpers` explains how [`Dialect::hides_floats`] stops the others.

mod access;
mod disguise;
mod function;
mod helpers;
mod memory;
mod nesting;
mod operation;

use crate::interface::{self, Notes};
use anykern_core::backend::{Code, DriverError};
use anykern_core::emit::{Namer, Writer};
use anykern_core::ir::{Module, Type, Value};
use function::FunctionWriter;
use helpers::Helpers;
use memory::Memories;

/// How to spell a module for one adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// Whether to hide from the driver where each float came from, so that it can rewrite none.
    /// A `fast_math` module never does.
    pub hides_floats: bool,
    /// Whether `Div` and `Sqrt` of `F32` are only estimates, which the module itself corrects.
    pub estimates_division32: bool,
    /// Whether a store to one component of a vector leaves the others alone. SPIR-V promises
    /// that, and WGSL does not.
    pub stores_components: bool,
    /// Whether there is `atomic<u64>`.
    pub atomic64: bool,
    /// Whether `min` and `max` of floats order the zeros and pass over NaN, as the IR's do.
    pub exact_min_max: bool,
    /// The most bytes of a launch's values that may be immediates.
    pub immediate_bytes: u32,
    /// How deep blocks may nest in lavapipe's count, which `nesting` explains.
    pub max_nesting: Option<u32>,
}

impl Dialect {
    /// A few of its 80 levels are left for our helpers and its own.
    pub(crate) const LAVAPIPE_NESTING: u32 = 74;

    /// Right on every adapter that has what the module uses.
    pub const PORTABLE: Dialect = Dialect {
        hides_floats: true,
        estimates_division32: false,
        stores_components: false,
        atomic64: false,
        exact_min_max: false,
        immediate_bytes: 0,
        max_nesting: None,
    };
}

/// Spells a device module that has no far exit, narrow cell, `MulHighU` or `MulHighS`.
pub fn emit(module: &Module, dialect: Dialect) -> Result<Code, DriverError> {
    let dialect = Dialect { hides_floats: dialect.hides_floats && !module.fast_math, ..dialect };
    let mut namer = Namer::new();
    let functions =
        module.functions.iter().map(|f| global_name("f", &mut namer, &f.name)).collect();
    let entry = module.function(module.entry);
    let mut namer = Namer::new();
    let declare = |&param: &Value| {
        (namer.name(entry.names.get(&param).map_or("", String::as_str)), entry.ty(param))
    };
    let mut params: Vec<_> = entry.params.iter().map(declare).collect();
    let memories = Memories::plan(module, dialect);
    if memories.scratch > 0 {
        params.extend(interface::TURN_PARAMS.map(|name| (name.into(), Type::I32)));
    }
    let size = interface::values_size(memories.bindings.len(), params.len());
    let immediate = size <= dialect.immediate_bytes as usize;
    let hides_jumps =
        dialect.max_nesting.map_or(Ok(false), |limit| nesting::must_hide_jumps(module, limit))?;
    let context = Context { module, dialect, hides_jumps, memories, functions, params };

    let (mut helpers, mut bodies) = (Helpers::default(), Writer::new());
    for id in module.callees_first() {
        bodies.blank();
        FunctionWriter::new(&context, id, &mut helpers, &mut bodies).write()?;
    }
    let code = context.declarations(immediate) + &helpers.finish() + &bodies.finish();
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let uses_f64 = words.any(|word| word == "f64" || word.ends_with("lf") && !word.contains('_'));
    let mut text = if uses_f64 { format!("enable wgpu_f64;\n\n{code}") } else { code };
    Notes { exact: !module.fast_math, immediate, tables: context.memories.tables }
        .append_to(&mut text);

    Ok(Code {
        bytes: text.into_bytes(),
        entry: context.functions[module.entry.index()].clone(),
        group: module.group,
        params: context.params.iter().map(|&(_, ty)| ty).collect(),
        bindings: context.memories.bindings.iter().map(|(_, binding)| *binding).collect(),
        scratch: context.memories.scratch * module.group.map(u64::from).iter().product::<u64>(),
    })
}

/// What all functions of a module share.
struct Context<'a> {
    module: &'a Module,
    dialect: Dialect,
    hides_jumps: bool,
    memories: Memories,
    /// The identifier of each function.
    functions: Vec<String>,
    /// The member of the uniform buffer for each parameter of the launch.
    params: Vec<(String, Type)>,
}

impl Context<'_> {
    fn declarations(&self, immediate: bool) -> String {
        let mut out = Writer::new();
        let slot = interface::SLOT;
        out.open("struct Launch {");
        out.line("zero: u32,");
        out.line("other_zero: u32,");
        for (name, _) in &self.memories.bindings {
            out.line(format_args!("@size({slot}) {name}: u32,"));
        }
        for &(ref name, ty) in &self.params {
            out.line(format_args!("@size({slot}) {name}: {},", type_name(ty)));
        }
        out.close("}");
        out.blank();
        self.memories.declarations.iter().for_each(|line| out.line(line));
        if immediate {
            out.line("var<immediate> launch: Launch;");
        } else {
            let binding =
                self.memories.bindings.len() + usize::from(!self.memories.tables.is_empty());
            out.line(format_args!("@group(0) @binding({binding}) var<uniform> launch: Launch;"));
        }
        out.finish()
    }
}

/// An identifier at module scope. Each kind has its own prefix, so no local can hide one.
fn global_name(prefix: &str, namer: &mut Namer, wanted: &str) -> String {
    format!("{prefix}_{}", &namer.name(wanted)[Namer::PREFIX.len()..])
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I32 => "u32",
        Type::I64 => "u64",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

/// The signed integer of this type's width.
fn signed_name(ty: Type) -> &'static str {
    if ty.bits() == 64 { "i64" } else { "i32" }
}

/// The integer of this type's width.
fn bits_of(ty: Type) -> Type {
    if ty.bits() == 64 { Type::I64 } else { Type::I32 }
}

/// The error for what legalisation should have removed.
fn not_legal(what: impl std::fmt::Debug) -> DriverError {
    DriverError::Bug(format!("WGSL cannot spell {what:?}"))
}
