//! Functions, blocks and the edges between them.

use smallvec::SmallVec;

use super::{Arg, Construct, Editor, Node, Ty, Uneditable};
use crate::args;
use crate::{Op, Opcode, StorageClass};

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(super) u32);

impl Block {
    /// An index into a table with an entry for each block.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    label: Node,
    terminator: Node,
    function: Node,
    /// The first block of the function.
    entry: Block,
    /// Whether the tour visits it.
    pub reachable: bool,
    pub within: Option<Construct>,
}

/// A few blocks.
pub type Blocks = SmallVec<[Block; 4]>;

impl Editor {
    pub(super) fn find_blocks(
        &mut self,
        nodes: impl Iterator<Item = Node> + Clone,
    ) -> Result<(), Uneditable> {
        let (mut function, mut entry, mut open) = (Node(0), None, None);
        for node in nodes.clone() {
            match self.op(node) {
                Op::Function => (function, entry) = (node, None),
                Op::Label => {
                    let block = self.push_block(node, function, entry);
                    (open, entry) = (Some(block), entry.or(Some(block)));
                }
                _ => self.slots[node.index()].block = open,
            }
            if self.op(node).is_terminator()
                && let Some(block) = open.take()
            {
                self.blocks[block.index()].terminator = node;
            }
        }
        match nodes.into_iter().find(|&node| !self.names_sound_labels(node)) {
            None => Ok(()),
            Some(node) => Err(Uneditable::Malformed {
                instruction: node.index(),
                cause: format!("Op{:?} is out of place, or names a wrong block", self.op(node)),
            }),
        }
    }

    fn names_sound_labels(&self, node: Node) -> bool {
        let Some(block) = self.block(node) else { return self.op(node) != Op::Phi };
        let local = |label: Node| {
            self.labelled(label).filter(|&other| self.function(other) == self.function(block))
        };
        let is_target = |label| local(label).is_some_and(|other| other != self.entry(block));
        let targets_from = |first, least| {
            self.inputs(node).count() >= least && self.inputs(node).skip(first).all(is_target)
        };
        let is_last = || self.next(node) == Some(self.terminator(block));
        match self.op(node) {
            Op::Branch => targets_from(0, 1),
            Op::BranchConditional => targets_from(1, 3),
            Op::Switch => targets_from(1, 2),
            Op::SelectionMerge => targets_from(0, 1) && is_last(),
            Op::LoopMerge => targets_from(0, 2) && is_last(),
            Op::Phi => self.args(node).chunks(2).all(
                |pair| matches!(*pair, [Arg::Node(_), Arg::Node(label)] if local(label).is_some()),
            ),
            _ => true,
        }
    }

    fn push_block(&mut self, label: Node, function: Node, entry: Option<Block>) -> Block {
        let block = Block(self.blocks.len() as u32);
        let entry = entry.unwrap_or(block);
        let (terminator, reachable, within) = (label, false, None);
        self.blocks.push(BlockData { label, terminator, function, entry, reachable, within });
        self.slots[label.index()].block = Some(block);
        block
    }

    /// Notes that `user` has begun or ceased to use `used`, which may be an edge.
    pub(super) fn note_edge(&mut self, user: Node, used: Node) {
        if self.op(used) == Op::Label && self.op(user) != Op::Phi {
            let ends = [self.block(used), self.block(user)];
            self.unsettled.extend(ends.into_iter().flatten());
        }
    }

    /// How many blocks there have ever been.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The reachable blocks that were made after the first `count`.
    pub fn blocks_since(&self, count: usize) -> impl Iterator<Item = Block> {
        (count as u32..self.blocks.len() as u32).map(Block).filter(|&b| self.is_reachable(b))
    }

    /// The block that holds `node`.
    pub fn block(&self, node: Node) -> Option<Block> {
        self.slot(node).block
    }

    /// The block that holds `node`, if a path from the function's entry leads there.
    pub fn reachable_block(&self, node: Node) -> Option<Block> {
        self.block(node).filter(|&block| self.is_reachable(block))
    }

    /// The block whose `OpLabel` is `node`.
    pub fn labelled(&self, node: Node) -> Option<Block> {
        self.block(node).filter(|_| self.op(node) == Op::Label)
    }

    /// The block that the operand `at` of `node` names.
    pub fn target(&self, node: Node, at: usize) -> Option<Block> {
        self.labelled(self.arg(node, at)?)
    }

    /// The `OpLabel`.
    pub fn label(&self, block: Block) -> Node {
        self.blocks[block.index()].label
    }

    /// The last instruction.
    pub fn terminator(&self, block: Block) -> Node {
        self.blocks[block.index()].terminator
    }

    /// The `OpFunction` of the function that holds `block`.
    pub fn function(&self, block: Block) -> Node {
        self.blocks[block.index()].function
    }

    /// The first block of the function that holds `block`.
    pub fn entry(&self, block: Block) -> Block {
        self.blocks[block.index()].entry
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` of a header.
    pub fn merge_instruction(&self, block: Block) -> Option<Node> {
        self.previous(self.terminator(block)).filter(|&node| self.op(node).is_merge())
    }

    /// Whether `block` has an `OpLoopMerge`.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.merge_instruction(block).is_some_and(|merge| self.op(merge) == Op::LoopMerge)
    }

    /// The last instruction of `block` before which another can go.
    pub fn end(&self, block: Block) -> Node {
        self.merge_instruction(block).unwrap_or(self.terminator(block))
    }

    /// The first instruction of `block` before which another can go.
    pub fn start(&self, block: Block) -> Node {
        self.body(block).find(|&node| self.can_insert_before(node)).unwrap_or(self.end(block))
    }

    /// What follows the label, up to and including the terminator.
    pub fn body(&self, block: Block) -> impl Iterator<Item = Node> {
        let last = self.terminator(block);
        let next = move |&node: &Node| if node == last { None } else { self.next(node) };
        std::iter::successors(self.next(self.label(block)), next)
    }

    /// The phis of `block`.
    pub fn phis(&self, block: Block) -> SmallVec<[Node; 4]> {
        let head = self.body(block).take_while(|&node| !self.can_insert_before(node));
        head.filter(|&node| self.op(node) == Op::Phi).collect()
    }

    /// What `phi` takes from the block `from`.
    pub fn incoming(&self, phi: Node, from: Block) -> Option<Node> {
        let label = Arg::Node(self.label(from));
        self.args(phi).chunks_exact(2).find(|pair| pair[1] == label)?[0].node()
    }

    /// The targets of the terminator, once for each edge.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.inputs(self.terminator(block)).filter_map(|node| self.labelled(node))
    }

    /// The blocks that branch to `block`, reachable or not, once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let users = self.slot(self.label(block)).users.iter();
        users.filter(|&&user| self.op(user).is_branch()).filter_map(|&user| self.block(user))
    }

    /// The predecessors of `block`, if it has some and they are all reachable.
    pub fn distinct_predecessors(&self, block: Block) -> Option<Blocks> {
        let mut all: Blocks = self.predecessors(block).collect();
        all.sort_unstable();
        all.dedup();
        (!all.is_empty() && all.iter().all(|&from| self.is_reachable(from))).then_some(all)
    }

    /// Whether an ordinary instruction can go just before `node`.
    pub fn can_insert_before(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Label | Op::Phi | Op::Variable | Op::Line | Op::NoLine => false,
            Op::ExtInst if !self.is_glsl(node) => false,
            op if op.is_branch() => self.block(node).is_some_and(|block| self.end(block) == node),
            _ => self.block(node).is_some(),
        }
    }

    /// Whether [`Self::split`] may start a block at `node`.
    pub fn can_split(&self, node: Node) -> bool {
        let Some(block) = self.reachable_block(node) else { return false };
        // Debug information wants some of its instructions in the first block.
        let is_pinned = self.has_foreign_sets && self.entry(block) == block;
        self.can_insert_before(node)
            && !is_pinned
            && (!self.is_loop_header(block) || self.can_leave_loop_header(block))
            && !self.parts_sampled_image(block, node)
    }

    /// Whether the terminator of a loop header could stand in a block with no merge instruction.
    pub fn can_leave_loop_header(&self, header: Block) -> bool {
        let merge = self.end(header);
        let is_exit = |block| self.inputs(merge).any(|label| label == self.label(block));
        self.target(merge, 1) != Some(header)
            && (self.op(self.terminator(header)) == Op::Branch
                || self.successors(header).any(is_exit))
    }

    /// Whether an `OpSampledImage` before `node` has a use from `node` on.
    fn parts_sampled_image(&self, block: Block, node: Node) -> bool {
        !self.ever_with(Op::SampledImage).is_empty()
            && self.body(block).take_while(|&earlier| earlier != node).any(|earlier| {
                self.op(earlier) == Op::SampledImage
                    && self.users(earlier).any(|user| !self.precedes(user, node))
            })
    }

    /// Moves `node` and what follows it to a new block, to which the old one branches. An
    /// `OpLoopMerge` stays behind, with the target of its back edge.
    pub fn split(&mut self, block: Block, node: Node) -> Block {
        let (old_label, terminator) = (self.label(block), self.terminator(block));
        let loop_merge = self.merge_instruction(block).filter(|_| self.is_loop_header(block));
        let first = if Some(node) == loop_merge { terminator } else { node };
        let label = self.insert(first, Op::Label, None, &[]);
        let tail = self.push_block(label, self.function(block), Some(self.entry(block)));
        self.blocks[tail.index()].terminator = terminator;
        let mut moved = Some(first);
        while let Some(node) = moved {
            self.slots[node.index()].block = Some(tail);
            moved = self.next(node).filter(|_| node != terminator);
        }
        let branch = self.insert(label, Op::Branch, None, &args![label]);
        self.slots[branch.index()].block = Some(block);
        self.blocks[block.index()].terminator = branch;
        if let Some(merge) = loop_merge {
            self.move_before(merge, branch);
        }
        self.rename_in_phis(old_label, label);
        self.adopt_children(block, tail);
        tail
    }

    fn rename_in_phis(&mut self, old: Node, new: Node) {
        let phis = self.users(old).filter(|&user| self.op(user) == Op::Phi);
        for phi in phis.collect::<SmallVec<[_; 8]>>() {
            self.replace_in(phi, old, new);
        }
    }

    /// Appends `tail`, which has no phis, to `block`, whose terminator is the only way there.
    pub fn join(&mut self, block: Block, tail: Block) {
        let (branch, loop_merge) = (self.terminator(block), self.merge_instruction(block));
        for node in self.body(tail).collect::<SmallVec<[_; 16]>>() {
            self.move_before(node, branch);
        }
        self.blocks[block.index()].terminator = self.terminator(tail);
        self.remove(branch);
        if let Some(merge) = loop_merge {
            self.move_before(merge, self.terminator(block));
        }
        self.rename_in_phis(self.label(tail), self.label(block));
        self.remove(self.label(tail));
        self.leave_tour(tail);
        self.unsettled.push(block);
    }

    /// Removes a block that nothing else will name.
    pub fn remove_block(&mut self, block: Block) {
        for node in self.body(block).chain([self.label(block)]).collect::<SmallVec<[_; 8]>>() {
            self.remove(node);
        }
        self.leave_tour(block);
    }

    /// Adds a block after `after`. It ends in `OpUnreachable` until that is rewritten.
    pub fn add_block(&mut self, after: Block) -> Block {
        let before = self.next(self.terminator(after)).unwrap_or(self.ends.functions);
        self.open_block(before, self.function(after), Some(self.entry(after)))
    }

    pub(super) fn open_block(
        &mut self,
        before: Node,
        function: Node,
        entry: Option<Block>,
    ) -> Block {
        let label = self.insert(before, Op::Label, None, &[]);
        let block = self.push_block(label, function, entry);
        let terminator = self.insert(before, Op::Unreachable, None, &[]);
        self.slots[terminator.index()].block = Some(block);
        self.blocks[block.index()].terminator = terminator;
        block
    }

    /// Ends `block` with a branch to `to`.
    pub fn branch(&mut self, block: Block, to: Block) {
        self.rewrite(self.terminator(block), Op::Branch, &args![self.label(to)]);
    }

    /// Makes `block` branch to `new` wherever it branched to `old`.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        self.replace_in(self.terminator(block), self.label(old), self.label(new));
    }

    /// Ends `block` with a conditional branch.
    pub fn branch_if(&mut self, block: Block, condition: Node, then: Block, otherwise: Block) {
        let args = args![condition, self.label(then), self.label(otherwise)];
        self.rewrite(self.terminator(block), Op::BranchConditional, &args);
    }

    /// Makes `block` the header of a selection.
    pub fn head_selection(&mut self, block: Block, merge: Block) {
        self.insert(self.terminator(block), Op::SelectionMerge, None, &args![self.label(merge), 0]);
    }

    /// Makes `block` the header of a loop.
    pub fn head_loop(&mut self, block: Block, merge: Block, continuing: Block) {
        let args = args![self.label(merge), self.label(continuing), 0];
        self.insert(self.terminator(block), Op::LoopMerge, None, &args);
    }

    /// Adds a phi to `block`.
    pub fn add_phi(&mut self, block: Block, ty: Ty, incoming: &[(Node, Block)]) -> Node {
        let pairs = incoming.iter().flat_map(|&(value, from)| args![value, self.label(from)]);
        let args: super::Args = pairs.collect();
        self.insert(self.top(block), Op::Phi, Some(ty), &args)
    }

    /// Gives `phi` a value for a new predecessor.
    pub fn add_incoming(&mut self, phi: Node, value: Node, from: Block) {
        let label = self.label(from);
        self.slots[phi.index()].inst.args.extend(args![value, label]);
        self.add_use(phi, value);
        self.add_use(phi, label);
    }

    /// Makes `phi` forget the predecessor `from`.
    pub fn remove_incoming(&mut self, phi: Node, from: Block) {
        let label = Arg::Node(self.label(from));
        if let Some(pair) = self.args(phi).chunks_exact(2).position(|pair| pair[1] == label) {
            self.edit_args(phi, |args| drop(args.drain(pair * 2..pair * 2 + 2)));
        }
    }

    /// The instruction after the label.
    pub fn top(&self, block: Block) -> Node {
        self.next(self.label(block)).unwrap_or(self.terminator(block))
    }

    /// Adds a variable to the function that holds `block`.
    pub fn add_local_variable(&mut self, block: Block, ty: Ty) -> Node {
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let class = StorageClass::Function as u32;
        self.insert(self.top(self.entry(block)), Op::Variable, Some(pointer), &args![class])
    }
}
