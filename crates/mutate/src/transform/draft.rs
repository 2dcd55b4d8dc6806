//! A variant in the making.

use std::ops::{Deref, DerefMut, Range};

use rustc_hash::FxHashMap;

use super::Transformation;
use super::facts::Facts;
use super::handle::{Handle, Value};
use isoshade_spirv::edit::{Editor, Node, Shape};

/// An editor, with the handles of its instructions and the facts about them.
#[derive(Clone, Debug)]
pub struct Draft {
    editor: Editor,
    pub(super) facts: Facts,
    /// By node. What was declared on demand has none, and is named by value.
    handles: Vec<Option<Handle>>,
    original_count: usize,
    /// The nodes that transformations have made, in order.
    made: Vec<Node>,
    /// By serial number, a part of `made`.
    makers: FxHashMap<u32, Range<usize>>,
    /// The serial number of the first transformation that is drawn on it.
    pub(super) first_serial: u32,
}

impl Deref for Draft {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl DerefMut for Draft {
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.editor
    }
}

impl Draft {
    pub(super) fn new(editor: Editor) -> Self {
        let original_count = editor.node_count();
        let handles = (0..original_count as u32).map(|at| Some(Handle::Original(at))).collect();
        let (made, makers) = Default::default();
        Self {
            facts: Facts::of(&editor),
            editor,
            handles,
            original_count,
            made,
            makers,
            first_serial: 0,
        }
    }

    /// Applies `transformation` if its precondition holds, and says whether it did.
    pub fn apply(&mut self, transformation: &Transformation) -> bool {
        let serial = transformation.serial;
        let (nodes, blocks) = (self.node_count(), self.block_count());
        if self.makers.contains_key(&serial) || !transformation.edit.attempt(self) {
            return false;
        }
        self.editor.settle();
        self.facts.learn(&self.editor, nodes, blocks);
        let first = self.made.len();
        for index in nodes..self.node_count() {
            let node = self.node(index).filter(|&node| !self.is_on_demand(node));
            let key = (self.made.len() - first) as u32;
            self.handles.push(node.map(|_| Handle::Made { serial, key }));
            self.made.extend(node);
        }
        self.makers.insert(serial, first..self.made.len());
        true
    }

    /// The serial number of the next transformation that is drawn.
    pub(super) fn next_serial(&self) -> u32 {
        self.first_serial + self.makers.len() as u32
    }

    /// The nodes that transformations have made, in order. Some may be gone.
    pub(super) fn made(&self) -> &[Node] {
        &self.made
    }

    /// The number of nodes that the reference has.
    pub(super) fn original_count(&self) -> usize {
        self.original_count
    }

    /// The instruction that `handle` names, if it is there.
    pub(super) fn find(&self, handle: Handle) -> Option<Node> {
        self.node(match handle {
            Handle::Original(at) => Some(at as usize).filter(|&at| at < self.original_count)?,
            Handle::Made { serial, key } => {
                self.made[self.makers.get(&serial)?.clone()].get(key as usize)?.index()
            }
        })
    }

    /// The instruction that `handle` names, if it is in a reachable block.
    pub(super) fn instruction(&self, handle: Handle) -> Option<Node> {
        self.find(handle).filter(|&node| self.reachable_block(node).is_some())
    }

    /// The instruction that `handle` names, if others can go before it.
    pub(super) fn place(&self, handle: Handle) -> Option<Node> {
        self.instruction(handle).filter(|&node| self.can_insert_before(node))
    }

    /// The value that `handle` names, if it can be used before `place`.
    pub(super) fn available(&self, handle: Handle, place: Node) -> Option<Node> {
        self.find(handle).filter(|&node| self.is_available(node, place))
    }

    /// The handle of `node`.
    pub(super) fn handle(&self, node: Node) -> Option<Handle> {
        *self.handles.get(node.index())?
    }

    /// How a recipe names the value `node`.
    pub(super) fn name(&self, node: Node) -> Option<Value> {
        self.handle(node).map(Value::Result).or_else(|| self.literal(node).map(Value::Constant))
    }

    /// The shape of `value`, if it has one and can be used before `place`.
    pub(super) fn value_shape(&self, value: &Value, place: Node) -> Option<Shape> {
        match value {
            Value::Result(handle) => self.shape_of(self.available(*handle, place)?),
            Value::Constant(literal) => Some(literal.shape()),
        }
    }

    /// Whether `value` is a constant or is known to be exact.
    pub(super) fn is_exact_value(&self, value: &Value) -> bool {
        match value {
            Value::Result(handle) => self.find(*handle).is_some_and(|it| self.facts.is_exact(it)),
            Value::Constant(_) => true,
        }
    }

    /// The node of a value that the precondition has found, declared if it is a missing constant.
    pub(super) fn realise(&mut self, value: &Value) -> Node {
        match value {
            Value::Result(handle) => self.find(*handle).expect("the precondition found it"),
            Value::Constant(literal) => self.constant(literal),
        }
    }

    /// Moves `node` up to just before `place`, where it may run when it would not have.
    pub(super) fn speculate(&mut self, node: Node, place: Node) {
        self.editor.move_before(node, place);
        self.facts.forget(&self.editor, node);
    }

    /// Whether `node` is in a block that never runs.
    pub(super) fn is_dead(&self, node: Node) -> bool {
        self.block(node).is_some_and(|block| self.facts.is_dead(block))
    }
}
