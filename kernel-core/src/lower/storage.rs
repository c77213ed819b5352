//! Variables and arrays: trees of nodes, with one memory for each scalar.
//!
//! A node learns its shape from what is stored in it, and an enum or a reference may widen at each
//! store. If a loop has already read the narrower shape, that loop is lowered again.

use super::value::{Kind, Place, Value};
use super::{Lowered, Lowering};
use crate::front::Adt;
use crate::ir::{Cell, Inst, MemoryId, Space, Type};
use crate::types::Primitive;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

/// The most elements in one array of a thread, nested arrays multiplied out.
pub(super) const MAX_ELEMENTS: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NodeId(u32);

#[derive(Clone)]
pub(super) enum Shape {
    /// Nothing has been stored.
    Empty,
    Scalar(Primitive, MemoryId),
    Record(Kind, Rc<[NodeId]>),
    /// The tag, and the fields of each variant that has been stored.
    Enum(&'static Adt, MemoryId, Vec<Option<Rc<[NodeId]>>>),
    /// Element `j` of instance `i` is instance `i × length + j` of the inner node.
    Array(NodeId, u32),
    /// Which referent it has, and for each the shape of the reference and a memory for each part.
    Ref(MemoryId, Vec<(Value, Vec<(Type, MemoryId)>)>),
}

pub(super) struct Node {
    pub(super) shape: Shape,
    name: Rc<str>,
    /// The number of instances.
    count: u32,
    /// Whether nothing will write it while it can still be read.
    pub(super) frozen: bool,
    /// When its variable was declared. Constants and shared memory have 0.
    pub(super) born: u32,
    /// When code last depended on its shape.
    read_at: u32,
    /// When code last stored to it.
    pub(super) written_at: u32,
    /// The start of a loop in which an older closure uses it.
    pub(super) lent_in: Option<u32>,
}

impl Node {
    /// Whether each thread has its own.
    pub(super) fn is_private(&self) -> bool {
        self.born != 0
    }

    pub(super) fn is_used_since(&self, time: u32) -> bool {
        self.read_at.max(self.written_at) >= time
    }
}

/// A loop that is being lowered.
struct OpenLoop {
    start: u32,
    /// Whether its code so far has missed a shape that a later iteration can see.
    stale: bool,
}

#[derive(Default)]
pub(super) struct Nodes {
    nodes: Vec<Node>,
    clock: u32,
    loops: Vec<OpenLoop>,
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<NodeId> for Nodes {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}

impl Nodes {
    /// A time after all earlier ones.
    pub(super) fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn add(&mut self, name: Rc<str>, count: u32, born: u32) -> NodeId {
        self.nodes.push(Node {
            shape: Shape::Empty,
            name,
            count,
            frozen: false,
            born,
            read_at: 0,
            written_at: 0,
            lent_in: None,
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub(super) fn variable(&mut self, name: &str) -> NodeId {
        let born = self.tick();
        self.add(name.into(), 1, born)
    }

    /// A node over memories that already hold their values.
    pub(super) fn constant(&mut self, shape: Shape) -> NodeId {
        let id = self.shared(shape);
        self[id].frozen = true;
        id
    }

    /// A node over memories that are no thread's own. Its shape is complete.
    pub(super) fn shared(&mut self, shape: Shape) -> NodeId {
        let id = self.add("".into(), 0, 0);
        self[id].shape = shape;
        id
    }

    pub(super) fn fields(&mut self, parent: NodeId, count: usize) -> Rc<[NodeId]> {
        let Node { ref name, count: instances, born, .. } = self[parent];
        let name = name.clone();
        (0..count).map(|_| self.add(name.clone(), instances, born)).collect()
    }

    /// The node of the elements, unless there would be too many.
    pub(super) fn elements(&mut self, parent: NodeId, len: u32) -> Option<NodeId> {
        let Node { ref name, count, born, .. } = self[parent];
        let count = count.checked_mul(len).filter(|&count| count <= MAX_ELEMENTS)?;
        Some(self.add(name.clone(), count, born))
    }

    /// The shape, for code that depends on it.
    pub(super) fn read(&mut self, id: NodeId) -> Shape {
        self[id].read_at = self.clock;
        self[id].shape.clone()
    }

    /// Notes that a node can now hold more. What it can now hold has existed `since` then.
    pub(super) fn widened(&mut self, id: NodeId, since: u32) {
        let Node { born, read_at, .. } = self[id];
        let survives = |open: &&mut OpenLoop| open.start > born.max(since);
        if let Some(open) = self.loops.iter_mut().find(survives) {
            open.stale |= read_at >= open.start;
        }
    }

    /// Notes a store. Returns whether a closure may see it in the next iteration of a loop.
    pub(super) fn write(&mut self, id: NodeId) -> bool {
        self[id].written_at = self.clock;
        self[id].lent_in.is_some_and(|start| self.loops.iter().any(|open| open.start == start))
    }

    /// The start of the outermost open loop that began after a time.
    pub(super) fn first_loop_since(&self, time: u32) -> Option<u32> {
        self.loops.iter().map(|open| open.start).find(|&start| start > time)
    }

    pub(super) fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    pub(super) fn enter_loop(&mut self) {
        let start = self.tick();
        self.loops.push(OpenLoop { start, stale: false });
    }

    /// Returns whether the loop must be lowered again.
    pub(super) fn leave_loop(&mut self) -> bool {
        self.loops.pop().is_some_and(|open| open.stale)
    }

    /// The node and all below it.
    pub(super) fn tree(&self, root: NodeId) -> Vec<NodeId> {
        let mut all = vec![root];
        for position in 0.. {
            let Some(&id) = all.get(position) else { break };
            match &self[id].shape {
                Shape::Record(_, fields) => all.extend(&fields[..]),
                Shape::Enum(_, _, variants) => {
                    all.extend(variants.iter().flatten().flat_map(|f| &f[..]))
                }
                Shape::Array(element, _) => all.push(*element),
                Shape::Empty | Shape::Scalar(..) | Shape::Ref(..) => {}
            }
        }
        all
    }

    /// Whether no store can widen the node.
    pub(super) fn is_complete(&self, root: NodeId) -> bool {
        self[root].frozen
            || self.tree(root).into_iter().all(|id| match &self[id].shape {
                Shape::Empty | Shape::Ref(..) => false,
                Shape::Enum(_, _, variants) => variants.iter().all(Option::is_some),
                _ => true,
            })
    }

    /// The number of scalars in one instance, unless it holds references.
    pub(super) fn size(&self, id: NodeId) -> Option<u64> {
        let sum =
            |fields: &[NodeId]| fields.iter().map(|&field| self.size(field)).sum::<Option<u64>>();
        match &self[id].shape {
            Shape::Empty | Shape::Ref(..) => None,
            Shape::Scalar(..) => Some(1),
            Shape::Record(_, fields) => sum(fields),
            Shape::Enum(_, _, variants) => {
                variants.iter().flatten().map(|f| sum(f)).chain([Some(1)]).sum()
            }
            Shape::Array(element, len) => Some(self.size(*element)? * u64::from(*len)),
        }
    }
}

impl Lowering {
    /// A private memory with one cell for each instance of a node.
    pub(super) fn column(&mut self, node: NodeId, ty: Type) -> MemoryId {
        let Node { name, count, .. } = &self.nodes[node];
        self.module.add_memory(&**name, Space::Private { cell: Cell::of(ty), len: (*count).max(1) })
    }

    pub(super) fn whole(&mut self, node: NodeId) -> Place {
        Place::Local(node, self.index_constant(0))
    }

    /// Runs `fill`, which gives a new node its first value, after marking the node's start.
    pub(super) fn initialise(
        &mut self,
        node: NodeId,
        fill: impl FnOnce(&mut Self, &Place) -> Lowered<()>,
    ) -> Lowered<Place> {
        let place = self.whole(node);
        let (statements, result) = self.capture(|this| fill(this, &place));
        self.forget(node);
        self.b.extend(statements);
        result.map(|()| place)
    }

    /// Says that what the node held before is dead, where a store of a whole value would not show it.
    pub(super) fn forget(&mut self, node: NodeId) {
        let tree = self.nodes.tree(node);
        if tree
            .iter()
            .all(|&id| matches!(self.nodes[id].shape, Shape::Scalar(..) | Shape::Record(..)))
        {
            return;
        }
        for id in tree {
            let memories = match &self.nodes[id].shape {
                Shape::Scalar(_, memory) | Shape::Enum(_, memory, _) => vec![*memory],
                Shape::Ref(selector, referents) => referents
                    .iter()
                    .flat_map(|(_, parts)| parts)
                    .map(|part| part.1)
                    .chain([*selector])
                    .collect(),
                _ => Vec::new(),
            };
            memories.into_iter().for_each(|memory| self.b.push(Inst::Forget(memory)));
        }
    }

    /// A new variable that holds this value.
    pub(super) fn variable(&mut self, name: &str, value: &Value) -> Lowered<Place> {
        let node = self.nodes.variable(name);
        self.initialise(node, |this, place| this.store(place, value))
    }

    /// The value of a node that will not be written again.
    pub(super) fn freeze(&mut self, node: NodeId) -> Lowered {
        self.nodes.tree(node).into_iter().for_each(|id| self.nodes[id].frozen = true);
        let place = self.whole(node);
        self.peek(&place)
    }

    /// A place that can be written: a copy, if this one is only a value.
    pub(super) fn writable(&mut self, place: Place) -> Lowered<Place> {
        match &place {
            Place::Value(value) => self.variable("temporary", value),
            _ => Ok(place),
        }
    }

    /// An array whose elements `element` gives in order.
    pub(super) fn array_of(
        &mut self,
        len: u32,
        mut element: impl FnMut(&mut Self, u32) -> Lowered,
    ) -> Lowered {
        self.build_array(len, |this, array| {
            (0..len).try_for_each(|i| {
                let (value, index) = (element(this, i)?, this.index_constant(i.into()));
                let place = this.element(array, index)?;
                this.store(&place, &value)
            })
        })
    }

    /// An array whose elements `fill` stores.
    pub(super) fn build_array(
        &mut self,
        len: u32,
        fill: impl FnOnce(&mut Self, &Place) -> Lowered<()>,
    ) -> Lowered {
        let node = self.nodes.variable("array");
        self.shape_as_array(node, len)?;
        self.initialise(node, fill)?;
        self.freeze(node)
    }

    pub(super) fn shape_as_array(&mut self, node: NodeId, len: u32) -> Lowered<()> {
        let Some(element) = self.nodes.elements(node, len) else { return self.too_long() };
        self.nodes[node].shape = Shape::Array(element, len);
        Ok(())
    }

    pub(super) fn array_len(&self, len: usize) -> Lowered<u32> {
        u32::try_from(len)
            .ok()
            .filter(|&len| len <= MAX_ELEMENTS)
            .map_or_else(|| self.too_long(), Ok)
    }

    fn too_long<T>(&self) -> Lowered<T> {
        self.reject(format!(
            "an array in a kernel has at most {MAX_ELEMENTS} elements; pass a slice"
        ))
    }
}
