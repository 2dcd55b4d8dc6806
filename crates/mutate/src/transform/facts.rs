//! What is known of a draft beyond its text.
//!
//! Every transformation keeps the value of each instruction that runs and can reach an output, so
//! a fact stays true until its instruction is made to run where it did not before.

use std::sync::Arc;

use smallvec::SmallVec;

use super::kit::{Interface, Observed, pointers};
use isoshade_spirv::edit::{Block, Editor, Lane, Node};
use isoshade_spirv::{Op, Opcode, StorageClass};

/// The facts about one draft.
#[derive(Clone, Debug)]
pub struct Facts {
    nodes: Vec<NodeFacts>,
    /// By block.
    dead: Vec<bool>,
    dead_blocks: Vec<Block>,
    /// The values that have been in each class of synonyms.
    classes: Vec<SmallVec<[Node; 4]>>,
    /// The variable for [`Interface::position`], once new code has used it.
    pub position: Option<Node>,
    /// How many words of workgroup memory have been added.
    pub shared_words: u32,
    /// How many variables of very large types have been added.
    pub large_types: u32,
    /// What the reference's profile shows.
    pub observed: Arc<Observed>,
    /// What the reference shares with the pipeline around it.
    pub interface: Arc<Interface>,
}

#[derive(Clone, Copy, Debug, Default)]
struct NodeFacts {
    exact: bool,
    /// Its class of synonyms.
    class: Option<u32>,
    /// Whether a fact from the profile is about it, which holds only where it ran then.
    observed: bool,
    /// Whether it has been made to run where it did not in the reference.
    speculated: bool,
}

impl Facts {
    /// What the text of a reference shows.
    pub fn of(editor: &Editor) -> Self {
        let hopeful = NodeFacts { exact: true, ..NodeFacts::default() };
        let mut facts = Self {
            nodes: vec![hopeful; editor.node_count()],
            dead: vec![false; editor.block_count()],
            dead_blocks: Vec::new(),
            classes: Vec::new(),
            position: None,
            shared_words: 0,
            large_types: 0,
            observed: Arc::default(),
            interface: Arc::new(Interface::of(editor)),
        };
        // Values in a cycle are exact unless something inexact feeds it.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in (0..editor.node_count()).filter_map(|index| editor.node(index)) {
                if facts.is_exact(node)
                    && !facts.infers_exact(editor, node)
                    && !facts.loads_exact_local(editor, node)
                {
                    facts.entry(node).exact = false;
                    changed = true;
                }
            }
        }
        facts
    }

    /// Learns about the nodes and blocks after the first `nodes` and `blocks`.
    pub fn learn(&mut self, editor: &Editor, nodes: usize, blocks: usize) {
        for node in (nodes..editor.node_count()).filter_map(|index| editor.node(index)) {
            self.entry(node).exact |= self.infers_exact(editor, node);
        }
        for block in editor.blocks_since(blocks) {
            if editor.dominator(block).is_some_and(|above| self.is_dead(above)) {
                self.mark_dead(block);
            }
        }
    }

    fn get(&self, node: Node) -> NodeFacts {
        self.nodes.get(node.index()).copied().unwrap_or_default()
    }

    fn entry(&mut self, node: Node) -> &mut NodeFacts {
        if self.nodes.len() <= node.index() {
            self.nodes.resize(node.index() + 1, NodeFacts::default());
        }
        &mut self.nodes[node.index()]
    }

    /// Whether `node` is defined and the same on every implementation, so that it is safe to
    /// branch on and to cancel out. For a pointer: whether it is within bounds.
    pub fn is_exact(&self, node: Node) -> bool {
        self.get(node).exact
    }

    /// Records what [`Self::is_exact`] cannot work out from one instruction.
    pub fn mark_exact(&mut self, node: Node) {
        self.entry(node).exact = true;
    }

    /// Whether `block` never runs.
    pub fn is_dead(&self, block: Block) -> bool {
        self.dead.get(block.index()) == Some(&true)
    }

    /// Records that `block` never runs.
    pub fn mark_dead(&mut self, block: Block) {
        if self.dead.len() <= block.index() {
            self.dead.resize(block.index() + 1, false);
        }
        if !std::mem::replace(&mut self.dead[block.index()], true) {
            self.dead_blocks.push(block);
        }
    }

    /// The blocks that never run. Some may be gone.
    pub fn dead_blocks(&self) -> &[Block] {
        &self.dead_blocks
    }

    /// Records that `new`, which has just been made, equals `old` wherever both are available.
    pub fn equate(&mut self, new: Node, old: Node) {
        if new == old || self.get(new).class.is_some() {
            return;
        }
        let class = self.get(old).class.unwrap_or_else(|| {
            self.classes.push(SmallVec::from_slice(&[old]));
            self.classes.len() as u32 - 1
        });
        self.classes[class as usize].push(new);
        self.entry(old).class = Some(class);
        self.inherit(new, old);
        self.entry(new).class = Some(class);
    }

    /// Records that `new` yields only values that `old` would have.
    pub fn inherit(&mut self, new: Node, old: Node) {
        let NodeFacts { exact, observed, .. } = self.get(old);
        let entry = self.entry(new);
        (entry.exact, entry.observed) = (exact, observed);
    }

    /// Forgets the synonyms of `node`, which may now hold the value of an earlier iteration.
    pub fn estrange(&mut self, node: Node) {
        self.entry(node).class = None;
    }

    /// Whether `a` and `b` are equal wherever both are available.
    pub fn are_synonyms(&self, a: Node, b: Node) -> bool {
        self.get(a).class.is_some() && self.get(a).class == self.get(b).class
    }

    /// The first of the synonyms of `node`, which is the constant if there is one.
    pub fn representative(&self, node: Node) -> Node {
        self.synonyms(node).first().copied().unwrap_or(node)
    }

    /// The values that are, or once were, synonyms of `node`.
    pub fn synonyms(&self, node: Node) -> &[Node] {
        self.get(node).class.map_or(&[], |class| &self.classes[class as usize])
    }

    /// Whether a fact from the profile is about `node`.
    pub fn is_observed(&self, node: Node) -> bool {
        self.get(node).observed
    }

    /// Records that a fact from the profile is about `node`.
    pub fn mark_observed(&mut self, node: Node) {
        self.entry(node).observed = true;
    }

    /// Whether `node` has been made to run where it did not in the reference.
    pub fn is_speculated(&self, node: Node) -> bool {
        self.get(node).speculated
    }

    /// Forgets what was known of `node`, which has been moved to where it may have other values.
    pub fn forget(&mut self, editor: &Editor, node: Node) {
        let exact = self.infers_exact(editor, node);
        *self.entry(node) = NodeFacts { exact, speculated: true, ..NodeFacts::default() };
    }

    fn infers_exact(&self, editor: &Editor, node: Node) -> bool {
        let inputs = || editor.inputs(node).all(|input| self.is_exact(input));
        let is_discrete = editor.shape_of(node).is_some_and(|shape| shape.lane != Lane::Float);
        match editor.op(node) {
            Op::Label | Op::Variable => true,
            op if op.is_access_chain() => inputs() && pointers::has_indices_in_bounds(editor, node),
            _ if editor.is_decorated(node) => false,
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull => true,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => true,
            Op::ConstantComposite => inputs(),
            _ if !is_discrete => false,
            Op::Load => editor.arg(node, 0).is_some_and(|pointer| {
                self.is_exact(pointer)
                    && self.interface.holds_exact(pointers::root(editor, pointer))
            }),
            op if op.is_shift() => {
                let amount = editor.arg(node, 1).and_then(|amount| editor.literal(amount));
                inputs() && amount.is_some_and(|amount| amount.bits().iter().all(|&by| by < 32))
            }
            Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::UDiv | Op::SDiv | Op::UMod => {
                inputs()
            }
            Op::BitReverse | Op::BitCount | Op::Any | Op::All | Op::Bitcast => inputs(),
            Op::Phi | Op::CopyObject | Op::CompositeExtract | Op::CompositeConstruct => inputs(),
            op => {
                (op == Op::Select
                    || op.is_logical()
                    || op.is_bitwise()
                    || op.is_integer_comparison())
                    && inputs()
            }
        }
    }

    /// Whether `node` loads a local variable that has been written, and only with exact values.
    fn loads_exact_local(&self, editor: &Editor, node: Node) -> bool {
        let is_candidate = |&variable: &Node| {
            editor.op(node) == Op::Load
                && editor.op(variable) == Op::Variable
                && editor.word(variable, 0) == Some(StorageClass::Function as u32)
                && !editor.is_decorated(variable)
                && !editor.is_decorated(node)
                && editor.shape_of(node).is_some_and(|shape| shape.lane != Lane::Float)
        };
        let Some(variable) = editor.arg(node, 0).filter(is_candidate) else { return false };
        let is_exact = |value: Option<Node>| value.is_some_and(|value| self.is_exact(value));
        let mut written = is_exact(editor.arg(variable, 1));
        editor.users(variable).all(|user| match editor.op(user) {
            Op::Load => true,
            Op::Store => {
                written |= editor.block(user).is_some() && editor.is_available(user, node);
                is_exact(editor.arg(user, 1))
            }
            _ => false,
        }) && written
    }
}
