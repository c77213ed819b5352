//! Finds the accesses to several fields of one element that can be made together.

use super::{Shape, Shapes};
use anykern_core::ir::{Access, Address, Block, Inst, Module, Space, Value};
use rustc_hash::FxHashMap;

/// An access, and the value that it loads or stores.
pub(crate) type Field = (Address, Value);

/// For each access that is in a bundle, all that is to be done in its place. Loads are made at the
/// first of them, and stores at the last.
#[derive(Default)]
pub(crate) struct Bundles(FxHashMap<*const Inst, Vec<Field>>);

/// The most bundles that can still grow, which keeps the search linear.
const MAX_OPEN: usize = 16;

struct Open<'a> {
    stores: bool,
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

/// Whether two addresses name cells of one size in one element.
fn same_element(a: &Address, b: &Address) -> bool {
    let key =
        |at: &Address| (at.memory, at.index, at.stride, at.cell.size(), at.offset < at.stride);
    key(a) == key(b) && a.offset < a.stride
}

impl Bundles {
    pub(crate) fn of(module: &Module, body: &Block, shapes: &Shapes) -> Bundles {
        let mut bundles = Bundles::default();
        let wanted = |address: &Address| {
            address.stride > address.cell.size()
                && shapes.get(address.index) != Shape::UNIFORM
                && !matches!(module.memory(address.memory).space, Space::Private { .. })
        };
        bundles.block(module, body, &wanted);
        body.walk(&mut |statement| {
            statement.inst.blocks(|block| bundles.block(module, block, &wanted))
        });
        bundles
    }

    pub(crate) fn get(&self, inst: &Inst) -> Option<&[Field]> {
        self.0.get(&std::ptr::from_ref(inst)).map(Vec::as_slice)
    }

    fn block(&mut self, module: &Module, block: &Block, wanted: &impl Fn(&Address) -> bool) {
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
            let ends = |bundle: &mut Open<'_>| match (bundle.stores, stores) {
                _ if bundle.first().memory != address.memory => false,
                _ if !same_element(bundle.first(), address) => bundle.stores || stores,
                (true, _) => bundle.has(address.offset),
                (false, true) => (bundle.written.push(address.offset), false).1,
                (false, false) => bundle.written.contains(&address.offset),
            };
            open.extract_if(.., ends).for_each(|bundle| self.close(bundle));
            let member = (inst, (*address, value));
            match open.iter().position(|b| b.stores == stores && same_element(b.first(), address)) {
                Some(position) => {
                    open[position].members.push(member);
                    if stores
                        && matches!(
                            module.memory(address.memory).space,
                            Space::Global { access: Access::Own, .. }
                        )
                    {
                        let loads =
                            open.iter().find(|b| !b.stores && same_element(b.first(), address));
                        open[position].unchanged = loads.map_or_else(Vec::new, Open::still_loaded);
                    }
                }
                None if wanted(address) && open.len() < MAX_OPEN => {
                    // Stores that are still put off will be made after this bundle's loads.
                    let pending =
                        open.iter().filter(|b| b.stores && same_element(b.first(), address));
                    let written =
                        pending.flat_map(|b| &b.members).map(|(_, field)| field.0.offset).collect();
                    open.push(Open {
                        stores,
                        members: vec![member],
                        written,
                        unchanged: Vec::new(),
                    });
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
