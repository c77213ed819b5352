//! Finds the accesses to several fields of one element that can be made together.
//!
//! In shared memory, `tile[16 * lane + n]` counts as field `n` of an element of 16 cells. So threads
//! that transpose through it shuffle whole vectors, and need not scatter.

use super::{Shape, Shapes};
use anykern_core::ir::{Access, Address, Binary, Block, Function, Inst, Module, Op, Space, Value};
use rustc_hash::FxHashMap;

/// An access, and the value that it loads or stores.
pub(crate) type Field = (Address, Value);

/// For each access that is in a bundle, all that is to be done in its place. Loads are made at the
/// first of them, and stores at the last.
#[derive(Default)]
pub(crate) struct Bundles(FxHashMap<*const Inst, Vec<Field>>);

/// The most bundles that can still grow, which keeps the search linear.
const MAX_OPEN: usize = 16;
/// The most cells in an element that is made up in shared memory.
const MAX_CELLS: i64 = 16;

struct Open<'a> {
    stores: bool,
    /// The bytes in the element.
    size: u32,
    members: Vec<(&'a Inst, Field)>,
    /// The offsets in the element that have been written since the first load.
    written: Vec<u32>,
    /// For stores to a thread's own element, what it has loaded from there and not changed.
    unchanged: Vec<Field>,
}

impl Open<'_> {
    fn first(&self) -> &Address {
        &self.members[0].1.0
    }

    fn still_loaded(&self) -> Vec<Field> {
        let fields = self.members.iter().map(|member| member.1);
        fields.filter(|(address, _)| !self.written.contains(&address.offset)).collect()
    }

    fn has(&self, offset: u32) -> bool {
        self.members.iter().any(|(_, (address, _))| address.offset == offset)
    }
}

/// Whether two addresses differ only in their offset.
fn same_row(a: &Address, b: &Address) -> bool {
    let key = |at: &Address| (at.memory, at.index, at.stride, at.cell.size());
    key(a) == key(b)
}

/// Says which element an access is in.
struct Elements<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    /// The values that are another plus a constant, which is less than any shared memory's length.
    sums: FxHashMap<Value, (Value, u32)>,
}

impl<'a> Elements<'a> {
    fn new(module: &'a Module, function: &Function, shapes: &'a Shapes) -> Self {
        let mut sums = FxHashMap::default();
        function.body.walk(&mut |statement| {
            if let Inst::Let(sum, Op::Binary(Binary::Add, a, b)) = statement.inst
                && function.ty(sum).is_integer()
                && let Some(ahead) = function.as_constant(b).filter(|&ahead| ahead < 1 << 24)
            {
                sums.insert(sum, (a, ahead as u32));
            }
        });
        Elements { module, shapes, sums }
    }

    /// The same cell as a field of an element, and that element's size, if a bundle could gain.
    fn field(&self, address: &Address) -> Option<(Address, u32)> {
        let Address { index, stride, offset, cell, memory } = *address;
        let (base, ahead) = self.sums.get(&index).copied().unwrap_or((index, 0));
        match (&self.module.memory(memory).space, self.shapes.get(index)) {
            (Space::Private { .. }, _) | (_, Shape::UNIFORM) => None,
            (Space::Shared { .. }, shape @ Shape::Affine(cells @ 2..=MAX_CELLS))
                if (stride, offset) == (cell.size(), 0) && self.shapes.get(base) == shape =>
            {
                let field = Address { index: base, offset: ahead * stride, ..*address };
                Some((field, cells as u32 * stride))
            }
            _ => (stride > cell.size() && offset < stride).then_some((*address, stride)),
        }
    }
}

impl Bundles {
    pub(crate) fn of(module: &Module, function: &Function, shapes: &Shapes) -> Bundles {
        let (mut bundles, elements) = (Bundles::default(), Elements::new(module, function, shapes));
        bundles.block(&function.body, &elements);
        function
            .body
            .walk(&mut |statement| statement.inst.blocks(|block| bundles.block(block, &elements)));
        bundles
    }

    pub(crate) fn get(&self, inst: &Inst) -> Option<&[Field]> {
        self.0.get(&std::ptr::from_ref(inst)).map(Vec::as_slice)
    }

    fn block(&mut self, block: &Block, elements: &Elements<'_>) {
        let mut open: Vec<Open<'_>> = Vec::new();
        for inst in block.statements.iter().map(|statement| &statement.inst) {
            let (stores, address, value) = match inst {
                Inst::Load { address, results } => (false, address, results[0]),
                Inst::Store { address, values } => (true, address, values[0]),
                Inst::Let(..) | Inst::Forget(_) => continue,
                _ => {
                    open.drain(..).for_each(|bundle| self.close(bundle));
                    continue;
                }
            };
            let field = elements.field(address);
            let address = field.as_ref().map_or(address, |field| &field.0);
            let in_row = |bundle: &Open<'_>| field.is_some() && same_row(bundle.first(), address);
            let same_element = |bundle: &Open<'_>| {
                in_row(bundle)
                    && bundle.first().offset / bundle.size == address.offset / bundle.size
            };
            let ends = |bundle: &mut Open<'_>| match (bundle.stores, stores) {
                _ if bundle.first().memory != address.memory => false,
                _ if !in_row(bundle) => bundle.stores || stores,
                _ if !same_element(bundle) => false,
                (true, _) => bundle.has(address.offset),
                (false, true) => (bundle.written.push(address.offset), false).1,
                (false, false) => bundle.written.contains(&address.offset),
            };
            open.extract_if(.., ends).for_each(|bundle| self.close(bundle));
            let member = (inst, (*address, value));
            match open.iter().position(|b| b.stores == stores && same_element(b)) {
                Some(position) => {
                    open[position].members.push(member);
                    if stores
                        && matches!(
                            elements.module.memory(address.memory).space,
                            Space::Global { access: Access::Own, .. }
                        )
                    {
                        let loads = open.iter().find(|b| !b.stores && same_element(b));
                        open[position].unchanged = loads.map_or_else(Vec::new, Open::still_loaded);
                    }
                }
                None if let Some((_, size)) = field => {
                    // Stores that are still put off will be made after this bundle's loads.
                    let pending = open.iter().filter(|b| b.stores && same_element(b));
                    let written =
                        pending.flat_map(|b| &b.members).map(|(_, field)| field.0.offset).collect();
                    open.push(Open {
                        stores,
                        size,
                        members: vec![member],
                        written,
                        unchanged: Vec::new(),
                    });
                    if open.len() > MAX_OPEN {
                        self.close(open.remove(0));
                    }
                }
                None => {}
            }
        }
        open.into_iter().for_each(|bundle| self.close(bundle));
    }

    fn close(&mut self, Open { stores, members, unchanged, .. }: Open<'_>) {
        let leader = members[if stores { members.len() - 1 } else { 0 }].0;
        self.0.extend(members.iter().map(|&(inst, _)| (std::ptr::from_ref(inst), Vec::new())));
        let mut fields: Vec<Field> = members.into_iter().map(|(_, field)| field).collect();
        // Writing some fields back can make the element whole, so that its stores need no mask.
        let (changed, Address { stride, cell, .. }) = (fields.len(), fields[0].0);
        for field in unchanged {
            if fields.iter().all(|other| other.0.offset != field.0.offset) {
                fields.push(field);
            }
        }
        if fields.len() as u32 != stride / cell.size() {
            fields.truncate(changed);
        }
        self.0.insert(leader, fields);
    }
}
