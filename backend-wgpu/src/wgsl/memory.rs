//! Chooses the WGSL array that stands for each memory.
//!
//! The IR sees bytes, and WGSL has typed arrays with no casts between them. An array's element is
//! a vector as wide as the widest access, so that a run is one instruction. Its lanes have the
//! type of the cells if all agree, and are `u32` otherwise. A memory with atomics has atomic lanes
//! and no vectors. So has one that threads race on and load integers from, since a driver may
//! repeat any other load.

use super::{Dialect, global_name, signed_name, type_name};
use anykern_core::backend::BindingUse;
use anykern_core::emit::Namer;
use anykern_core::ir::{Access, Address, AtomicOp, Inst, Memory, Module, Space, Type};

/// What a thread's private arrays may take before the largest move to the scratch buffer.
const PRIVATE_BYTES: u64 = 8 << 10;

/// A WGSL array.
#[derive(Clone)]
pub(super) struct View {
    pub name: String,
    pub lane: Type,
    /// The lanes in an element: 1, 2 or 4.
    pub lanes: u32,
    pub atomic: bool,
    /// Whether atomic lanes are signed, which decides what `atomicMin` and `atomicMax` do.
    pub signed: bool,
    /// An expression for the byte at which the memory starts, unless that is zero.
    pub start: Option<String>,
    /// The memory has no more bytes than this.
    pub size: u64,
}

impl View {
    pub(super) fn lane_size(&self) -> u32 {
        size_of(self.lane)
    }

    pub(super) fn lane_name(&self) -> &'static str {
        if self.signed { signed_name(self.lane) } else { type_name(self.lane) }
    }

    fn element(&self) -> String {
        match self.lanes {
            _ if self.atomic => format!("atomic<{}>", self.lane_name()),
            1 => self.lane_name().into(),
            lanes => format!("vec{lanes}<{}>", self.lane_name()),
        }
    }
}

fn size_of(ty: Type) -> u32 {
    ty.bits().max(32) / 8
}

/// The arrays of a module.
#[derive(Default)]
pub(super) struct Memories {
    /// For each memory, the views through which its 32-bit and its 64-bit cells are reached. They
    /// differ only where 64-bit atomics share a memory with 32-bit cells.
    views: Vec<Option<[View; 2]>>,
    pub declarations: Vec<String>,
    /// The storage buffers for the launch's spans, each with its name.
    pub bindings: Vec<(String, BindingUse)>,
    /// All constant memories, one after the other.
    pub tables: Vec<u32>,
    /// The bytes that each thread has in the scratch buffer: a multiple of 16.
    pub scratch: u64,
    /// Whether threads may pass data to each other through a storage buffer.
    pub share_storage: bool,
    namer: Namer,
}

impl Memories {
    pub(super) fn plan(module: &Module, dialect: Dialect) -> Memories {
        let mut accesses = vec![Vec::new(); module.memories.len()];
        for id in module.callees_first() {
            module.function(id).body.walk(&mut |statement| {
                if let Some(address) = statement.inst.address() {
                    accesses[address.memory.index()].push((&statement.inst, address));
                }
            });
        }
        let spilled = spilled(module, &accesses);
        let mut all = Memories::default();
        for ((memory, accesses), spilled) in module.memories.iter().zip(accesses).zip(spilled) {
            let views = match spilled {
                Some(size) => Some(all.spill(memory, size)),
                None => (!accesses.is_empty()).then(|| all.declare(memory, &accesses, dialect)),
            };
            all.views.push(views);
        }
        if all.scratch > 0 {
            let position = all.bindings.len();
            all.bindings.push(("scratch".into(), BindingUse { binding: u32::MAX, written: true }));
            all.declarations.extend([
                format!(
                    "@group(0) @binding({position}) var<storage, read_write> scratch: array<u32>;"
                ),
                "var<private> own_scratch: u32; // this thread's first byte".into(),
            ]);
        }
        if !all.tables.is_empty() {
            let binding = all.bindings.len();
            all.declarations
                .push(format!("@group(0) @binding({binding}) var<storage> tables: array<u32>;"));
        }
        all
    }

    pub(super) fn view(&self, address: &Address) -> &View {
        let views = self.views[address.memory.index()].as_ref();
        &views.expect("every access was seen")[usize::from(address.cell.size() == 8)]
    }

    fn declare(&mut self, memory: &Memory, accesses: &[Use], dialect: Dialect) -> [View; 2] {
        let written = accesses.iter().any(|(inst, _)| !matches!(inst, Inst::Load { .. }));
        let racy = written
            && matches!(
                memory.space,
                Space::Shared { .. } | Space::Global { access: Access::Racy, .. }
            );
        let needs_atomic = |(inst, address): &Use| match inst {
            Inst::Load { .. } => racy && address.cell.ty().is_integer(),
            _ => matches!(inst, Inst::Atomic { .. }),
        };
        let (wide, narrow): (Vec<Use>, Vec<Use>) =
            accesses.iter().partition(|(_, address)| address.cell.size() == 8);
        let wide_atomics = wide.iter().any(|(inst, _)| matches!(inst, Inst::Atomic { .. }));
        let view = if !accesses.iter().any(needs_atomic) {
            plain_view(accesses, dialect)
        } else if narrow.is_empty() && (wide_atomics || dialect.atomic64) {
            atomic_view(Type::I64, accesses)
        } else if wide_atomics {
            let views = [atomic_view(Type::I32, &narrow), atomic_view(Type::I64, &wide)];
            return views.map(|view| self.place(memory, view, written));
        } else {
            atomic_view(Type::I32, accesses)
        };
        let view = self.place(memory, view, written);
        [view.clone(), view]
    }

    fn spill(&mut self, memory: &Memory, size: u64) -> [View; 2] {
        let name = global_name("m", &mut self.namer, &memory.name);
        self.declarations.push(format!("const {name} = {}u; // from `own_scratch`", self.scratch));
        self.scratch += size.next_multiple_of(16);
        let start = Some(format!("(own_scratch + {name})"));
        let view = View { name: "scratch".into(), start, size, ..scalar_view(Type::I32) };
        [view.clone(), view]
    }

    /// Names a view, and declares it in the memory's space.
    fn place(&mut self, memory: &Memory, mut view: View, written: bool) -> View {
        let name = global_name("m", &mut self.namer, &memory.name);
        let element = view.element();
        self.declarations.push(match &memory.space {
            &Space::Global { binding, access } => {
                let position = self.bindings.len();
                self.bindings.push((name.clone(), BindingUse { binding, written }));
                self.share_storage |= written && access == Access::Racy;
                view.start = Some(format!("launch.{name}"));
                let space = if written { "storage, read_write" } else { "storage" };
                format!("@group(0) @binding({position}) var<{space}> {name}: array<{element}>;")
            }
            Space::Constant { cell, values } => {
                let (start, words) = (4 * self.tables.len(), cell.size() / 4);
                let split = |&bits: &u64| (0..words).map(move |n| (bits >> (32 * n)) as u32);
                self.tables.extend(values.iter().flat_map(split));
                self.declarations
                    .push(format!("const {name} = {start}u; // its first byte in `tables`"));
                let size = (4 * self.tables.len() - start) as u64;
                return View {
                    name: "tables".into(),
                    start: Some(name),
                    size,
                    ..scalar_view(Type::I32)
                };
            }
            Space::Shared { cell, len } | Space::Private { cell, len } => {
                view.size = u64::from(*len) * u64::from(cell.size());
                let len = view.size.div_ceil((view.lanes * view.lane_size()).into());
                let space = if matches!(memory.space, Space::Shared { .. }) {
                    "workgroup"
                } else {
                    "private"
                };
                format!("var<{space}> {name}: array<{element}, {len}>;")
            }
        });
        View { name, ..view }
    }
}

type Use<'a> = (&'a Inst, &'a Address);

/// The size of each memory that goes to the scratch buffer. The smallest stay.
fn spilled(module: &Module, accesses: &[Vec<Use>]) -> Vec<Option<u64>> {
    let private = |(n, memory): (usize, &Memory)| match memory.space {
        Space::Private { cell, len } if !accesses[n].is_empty() => {
            Some((u64::from(len) * u64::from(cell.size()), n))
        }
        _ => None,
    };
    let mut by_size: Vec<_> = module.memories.iter().enumerate().filter_map(private).collect();
    by_size.sort_unstable();
    let (mut sizes, mut total) = (vec![None; accesses.len()], 0);
    for (size, n) in by_size {
        total += size;
        sizes[n] = (total > PRIVATE_BYTES).then_some(size);
    }
    sizes
}

fn scalar_view(lane: Type) -> View {
    let (name, size) = (String::new(), u32::MAX.into());
    View { name, lane, lanes: 1, atomic: false, signed: false, start: None, size }
}

fn plain_view(accesses: &[Use], dialect: Dialect) -> View {
    let first = accesses[0].1.cell;
    let lane = if accesses.iter().all(|(_, address)| address.cell == first) {
        first.ty()
    } else {
        Type::I32
    };
    let (mut widest, mut limit) = (0, 16);
    for (inst, address) in accesses {
        let cells = match inst {
            Inst::Store { values, .. } => values.len(),
            _ => inst.results().len(),
        };
        let size = cells as u32 * address.cell.size();
        widest = size.max(widest);
        if matches!(inst, Inst::Store { .. }) && !dialect.stores_components {
            limit = size.min(limit);
        }
    }
    View { lanes: widest.min(limit) / size_of(lane), ..scalar_view(lane) }
}

fn atomic_view(lane: Type, accesses: &[Use]) -> View {
    let signed =
        |(inst, _): &Use| matches!(inst, Inst::Atomic { op: AtomicOp::MinS | AtomicOp::MaxS, .. });
    View { atomic: true, signed: accesses.iter().any(signed), ..scalar_view(lane) }
}
