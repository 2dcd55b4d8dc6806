//! A module that can be edited, with analyses that each edit keeps up to date.
//!
//! Instructions live in an arena and name each other by [`Node`]; ids return on writing. An edit
//! costs time in proportion to what it touches, never to the size of the module.

mod check;
mod constructs;
mod convert;
mod declare;
mod dominance;
mod effects;
mod flow;
mod functions;
mod list;
mod types;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use constructs::{Construct, ConstructKind};
pub use convert::Uneditable;
pub use declare::Literal;
pub use flow::Block;
pub use types::Ty;

pub use super::{Lane, Shape};

use super::{Capability, Decoration, Id, Op, Opcode, Version};
use flow::BlockData;
use list::OrderedList;
use types::TypeInfo;

/// An instruction, and the value that it yields. Those of the original module count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    /// An index into a table with an entry for each node.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    /// Another instruction.
    Node(Node),
    /// A literal word.
    Word(u32),
}

impl Arg {
    /// The node, if this is one.
    pub fn node(self) -> Option<Node> {
        match self {
            Self::Node(node) => Some(node),
            Self::Word(_) => None,
        }
    }
}

impl From<Node> for Arg {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

impl From<u32> for Arg {
    fn from(word: u32) -> Self {
        Self::Word(word)
    }
}

/// The operands of an instruction.
pub type Args = SmallVec<[Arg; 4]>;

/// An array of operands, from nodes, types and words.
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => { [$($crate::edit::Arg::from($arg)),*] };
}

fn string(text: &str) -> impl Iterator<Item = Arg> {
    super::Operand::string(text).map(|it| Arg::Word(it.word()))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Inst {
    op: Op,
    ty: Option<Ty>,
    args: Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Presence {
    Written,
    /// A declaration that is written only if something uses it.
    OnDemand,
    /// Holds a place between two sections.
    Marker,
    Removed,
}

#[derive(Debug)]
struct Slot {
    inst: Inst,
    /// The id in the original module.
    id: Option<Id>,
    presence: Presence,
    block: Option<Block>,
    /// One entry for each use. Types and constants list only their names and decorations.
    users: SmallVec<[Node; 4]>,
    decorated: bool,
    info: TypeInfo,
}

/// Each variant begins with a copy of an editor, and `SmallVec::clone` copies one element at a time.
impl Clone for Slot {
    fn clone(&self) -> Self {
        let inst = Inst { args: Args::from_slice(&self.inst.args), ..self.inst };
        Self { inst, users: SmallVec::from_slice(&self.users), ..*self }
    }
}

/// The markers that end the sections to which edits add.
#[derive(Clone, Copy, Debug)]
struct Ends {
    extensions: Node,
    modes: Node,
    names: Node,
    annotations: Node,
    globals: Node,
    functions: Node,
}

/// Opcodes below this are indexed. It covers the core of SPIR-V 1.6.
const INDEXED_OPS: usize = 404;

/// A module under edit.
#[derive(Clone, Debug)]
pub struct Editor {
    version: Version,
    generator: u32,
    bound: u32,
    /// Those that edits need, and the module does not declare.
    capabilities: Vec<Capability>,
    slots: Vec<Slot>,
    layout: OrderedList,
    ends: Ends,
    by_op: Vec<Vec<Node>>,
    /// The undecorated types and the constants, by what they say.
    declared: FxHashMap<Inst, Node>,
    /// The types of scalars and vectors, which are looked up most.
    shapes: [[Option<Ty>; 4]; 4],
    glsl: Option<Node>,
    has_foreign_sets: bool,
    blocks: Vec<BlockData>,
    /// A walk around the dominator trees, which enters and leaves each reachable block.
    tour: OrderedList,
    /// The blocks whose edges have changed since [`Self::settle`].
    unsettled: Vec<Block>,
}

impl Editor {
    /// The version of SPIR-V.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Changes the version in the header, and nothing else.
    pub fn set_version(&mut self, version: Version) {
        self.version = version;
    }

    /// The id that `node` had in the original module.
    pub fn original_id(&self, node: Node) -> Option<Id> {
        self.slot(node).id
    }

    /// How many nodes there have ever been.
    pub fn node_count(&self) -> usize {
        self.slots.len()
    }

    /// The node with this index, unless it is gone.
    pub fn node(&self, index: usize) -> Option<Node> {
        let presence = self.slots.get(index)?.presence;
        matches!(presence, Presence::Written | Presence::OnDemand).then_some(Node(index as u32))
    }

    /// Whether `node` was declared only because an edit asked for it by value.
    pub fn is_on_demand(&self, node: Node) -> bool {
        self.slot(node).presence == Presence::OnDemand
    }

    fn slot(&self, node: Node) -> &Slot {
        &self.slots[node.index()]
    }

    /// The opcode. That of a removed instruction is `OpNop`.
    pub fn op(&self, node: Node) -> Op {
        self.slot(node).inst.op
    }

    /// The result type.
    pub fn ty(&self, node: Node) -> Option<Ty> {
        self.slot(node).inst.ty
    }

    /// The operands.
    pub fn args(&self, node: Node) -> &[Arg] {
        &self.slot(node).inst.args
    }

    /// The operand at `at`, if it is a node.
    pub fn arg(&self, node: Node, at: usize) -> Option<Node> {
        self.args(node).get(at)?.node()
    }

    /// The operand at `at`, if it is a literal word.
    pub fn word(&self, node: Node, at: usize) -> Option<u32> {
        match *self.args(node).get(at)? {
            Arg::Word(word) => Some(word),
            Arg::Node(_) => None,
        }
    }

    /// The operands that are nodes.
    pub fn inputs(&self, node: Node) -> impl Iterator<Item = Node> {
        self.args(node).iter().filter_map(|arg| arg.node())
    }

    /// What uses `node`, once for each use, but for its names and decorations. Nothing is listed
    /// for a type or a constant.
    pub fn users(&self, node: Node) -> impl Iterator<Item = Node> {
        self.slot(node).users.iter().copied().filter(|&user| !self.op(user).describes())
    }

    /// The next instruction in the module.
    pub fn next(&self, node: Node) -> Option<Node> {
        self.layout.next(node.0).map(Node)
    }

    /// The previous instruction in the module.
    pub fn previous(&self, node: Node) -> Option<Node> {
        self.layout.previous(node.0).map(Node)
    }

    /// Whether `a` is written before `b`.
    pub fn precedes(&self, a: Node, b: Node) -> bool {
        self.layout.rank(a.0) < self.layout.rank(b.0)
    }

    /// A number that rises through the module, until the next edit.
    pub fn rank(&self, node: Node) -> u64 {
        self.layout.rank(node.0)
    }

    /// The nodes that have, or once had, the core opcode `op`.
    pub fn ever_with(&self, op: Op) -> &[Node] {
        self.by_op.get(op as usize).map_or(&[], Vec::as_slice)
    }

    /// The nodes that have the core opcode `op`.
    pub fn all(&self, op: Op) -> impl Iterator<Item = Node> {
        self.ever_with(op).iter().copied().filter(move |&node| self.op(node) == op)
    }

    /// Whether `node`, or a member of it, has any decoration.
    pub fn is_decorated(&self, node: Node) -> bool {
        self.slot(node).decorated
    }

    /// The `OpDecorate`s of `node`.
    pub fn decorations(&self, node: Node) -> impl Iterator<Item = Node> {
        let users = if self.is_decorated(node) { &self.slot(node).users[..] } else { &[] };
        users.iter().copied().filter(|&user| self.op(user) == Op::Decorate)
    }

    /// The `OpDecorate` that gives `node` the decoration `kind`.
    pub fn decoration(&self, node: Node, kind: Decoration) -> Option<Node> {
        self.decorations(node).find(|&found| self.word(found, 1) == Some(kind as u32))
    }

    /// Decorates `node`.
    pub fn decorate(&mut self, node: Node, kind: Decoration, parameters: &[u32]) {
        let words = parameters.iter().map(|&word| Arg::Word(word));
        let args: Args = args![node, kind as u32].into_iter().chain(words).collect();
        self.insert(self.ends.annotations, Op::Decorate, None, &args);
    }

    /// Whether `node` has an `OpName`.
    pub fn is_named(&self, node: Node) -> bool {
        self.slot(node).users.iter().any(|&user| self.op(user) == Op::Name)
    }

    /// Gives `node` an `OpName`.
    pub fn give_name(&mut self, node: Node, name: &str) {
        let args: Args = [node.into()].into_iter().chain(string(name)).collect();
        self.insert(self.ends.names, Op::Name, None, &args);
    }

    /// Adds an `OpString`.
    pub fn add_string(&mut self, text: &str) -> Node {
        self.insert(self.ends.modes, Op::String, None, &Args::from_iter(string(text)))
    }

    /// Gives `to` the decorations of `from`.
    pub fn copy_decorations(&mut self, from: Node, to: Node) {
        for decoration in self.decorations(from).collect::<Vec<_>>() {
            let mut args = Args::from_slice(self.args(decoration));
            args[0] = to.into();
            self.insert(self.ends.annotations, Op::Decorate, None, &args);
        }
    }

    /// Adds an instruction before another, in the same block.
    pub fn insert(&mut self, before: Node, op: Op, ty: Option<Ty>, args: &[Arg]) -> Node {
        let node = self.allocate(Inst { op, ty, args: Args::from_slice(args) });
        self.slots[node.index()].block = self.slot(before).block;
        self.layout.insert_before(before.0, node.0);
        self.link(node);
        node
    }

    /// Changes what an instruction does. It keeps its type, its place and its users.
    pub fn rewrite(&mut self, node: Node, op: Op, args: &[Arg]) {
        self.unlink(node);
        if self.op(node) != op {
            self.index(node, op);
        }
        let inst = &mut self.slots[node.index()].inst;
        (inst.op, inst.args) = (op, Args::from_slice(args));
        self.link(node);
    }

    /// Changes the result type.
    pub fn retype(&mut self, node: Node, ty: Ty) {
        self.slots[node.index()].inst.ty = Some(ty);
    }

    /// Changes the operands.
    pub fn edit_args(&mut self, node: Node, edit: impl FnOnce(&mut Args)) {
        self.unlink(node);
        edit(&mut self.slots[node.index()].inst.args);
        self.link(node);
    }

    /// Changes one operand, if there is one at `at`.
    pub fn set_arg(&mut self, node: Node, at: usize, arg: impl Into<Arg>) {
        let arg = arg.into();
        let Some(old) = self.slots[node.index()].inst.args.get_mut(at) else { return };
        if let Some(old) = std::mem::replace(old, arg).node() {
            self.drop_use(node, old);
        }
        if let Some(new) = arg.node() {
            self.add_use(node, new);
        }
    }

    /// Makes `user` use `new` wherever it used `old`.
    pub fn replace_in(&mut self, user: Node, old: Node, new: Node) {
        for at in 0..self.args(user).len() {
            if self.arg(user, at) == Some(old) {
                self.set_arg(user, at, new);
            }
        }
    }

    /// Makes all that use `old` use `new`.
    pub fn replace_uses(&mut self, old: Node, new: Node) {
        for user in self.users(old).collect::<SmallVec<[_; 8]>>() {
            self.replace_in(user, old, new);
        }
    }

    /// Moves an instruction before another, into that one's block.
    pub fn move_before(&mut self, node: Node, before: Node) {
        if node != before {
            self.layout.remove(node.0);
            self.layout.insert_before(before.0, node.0);
            self.slots[node.index()].block = self.slot(before).block;
        }
    }

    /// Removes an instruction, with its names and decorations.
    pub fn remove(&mut self, node: Node) {
        if self.slot(node).presence == Presence::Removed {
            return;
        }
        self.unlink(node);
        self.layout.remove(node.0);
        let slot = &mut self.slots[node.index()];
        slot.inst = Inst { op: Op::Nop, ty: None, args: Args::new() };
        (slot.presence, slot.block) = (Presence::Removed, None);
        for user in slot.users.clone() {
            if self.op(user).describes() {
                self.remove(user);
            }
        }
    }

    fn allocate(&mut self, inst: Inst) -> Node {
        let node = Node(self.slots.len() as u32);
        self.index(node, inst.op);
        self.slots.push(Slot {
            inst,
            id: None,
            presence: Presence::Written,
            block: None,
            users: SmallVec::new(),
            decorated: false,
            info: TypeInfo::default(),
        });
        node
    }

    fn index(&mut self, node: Node, op: Op) {
        if let Some(nodes) = self.by_op.get_mut(op as usize) {
            nodes.push(node);
        }
    }

    fn link(&mut self, user: Node) {
        for at in 0..self.args(user).len() {
            if let Some(used) = self.arg(user, at) {
                self.add_use(user, used);
            }
        }
    }

    fn unlink(&mut self, user: Node) {
        for at in 0..self.args(user).len() {
            if let Some(used) = self.arg(user, at) {
                self.drop_use(user, used);
            }
        }
    }

    fn is_listed(&self, user: Node, used: Node) -> bool {
        let op = self.op(used);
        !(op.is_type() || op.is_constant()) || self.op(user).describes()
    }

    fn add_use(&mut self, user: Node, used: Node) {
        if self.is_listed(user, used) {
            let op = self.op(user);
            let slot = &mut self.slots[used.index()];
            slot.users.push(user);
            slot.decorated |= op.is_annotation();
            self.note_edge(user, used);
        }
    }

    fn drop_use(&mut self, user: Node, used: Node) {
        let users = &mut self.slots[used.index()].users;
        if let Some(at) = users.iter().rposition(|&found| found == user) {
            users.swap_remove(at);
            self.note_edge(user, used);
        }
    }
}
