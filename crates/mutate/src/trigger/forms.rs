//! Unusual forms of branches, switches, loops, variables and pointers.

use std::fmt;

use isoshade_spirv::edit::{Block, Editor, Node};
use isoshade_spirv::{Op, StorageClass};
use serde::{Deserialize, Serialize};

/// Forms are tried in this order. Those whose rewrite changes least come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Initialiser,
    SharedComposite,
    NoIndex,
    ChainedBase,
    Unreached,
    EmptyArm,
    Continue,
    Break,
    SameTargets,
    NegativeCase,
    CaseIsDefault,
    SharedCase,
    OnlyDefault,
    FallThrough,
    LongContinue,
    WorkInContinue,
    NoContinue,
}

impl Form {
    /// The forms that an instruction with the opcode `op` can have.
    pub fn of(op: Op) -> &'static [Self] {
        use Form::*;
        match op {
            Op::Variable => &[Initialiser, SharedComposite],
            Op::AccessChain | Op::InBoundsAccessChain => &[NoIndex, ChainedBase],
            Op::Label => &[Unreached],
            Op::BranchConditional => &[EmptyArm, Continue, Break, SameTargets],
            Op::Switch => &[
                EmptyArm,
                NegativeCase,
                CaseIsDefault,
                SharedCase,
                OnlyDefault,
                FallThrough,
                Continue,
                Break,
            ],
            Op::LoopMerge => &[LongContinue, WorkInContinue, NoContinue],
            _ => &[],
        }
    }

    /// Whether two labels of a switch lead to the same code.
    pub fn shares_code(self) -> bool {
        matches!(self, Self::CaseIsDefault | Self::SharedCase | Self::FallThrough)
    }

    pub fn holds(self, editor: &Editor, node: Node) -> bool {
        Self::of(editor.op(node)).contains(&self) && self.test(editor, node) == Some(true)
    }

    fn test(self, editor: &Editor, node: Node) -> Option<bool> {
        let arms = Vec::from_iter(editor.inputs(node).filter_map(|it| editor.labelled(it)));
        Some(match self {
            Self::Initialiser => editor.arg(node, 1).is_some(),
            Self::SharedComposite => {
                let (class, ty) = editor.pointee(node)?;
                class == StorageClass::Workgroup
                    && matches!(editor.op(ty.node()), Op::TypeArray | Op::TypeStruct)
            }
            Self::NoIndex => editor.args(node).len() == 1,
            Self::ChainedBase => Self::of(editor.op(editor.arg(node, 0)?)).contains(&self),
            Self::Unreached => {
                let block = editor.block(node).filter(|&it| !editor.is_reachable(it))?;
                !region(editor, editor.entry(block), &[]).contains(&block)
            }
            Self::Continue | Self::Break | Self::FallThrough if editor.op(node) == Op::Switch => {
                let cases = Cases::of(editor, node)?;
                let mut blocks = cases.regions.iter().flat_map(|it| it.iter().map(|&b| (it[0], b)));
                blocks.any(|(start, block)| {
                    editor.successors(block).any(|to| match self {
                        Self::FallThrough => to != start && to != cases.merge && arms.contains(&to),
                        _ => cases.exits.contains(&to) && self.is_jump_to(editor, to),
                    })
                })
            }
            Self::EmptyArm | Self::Continue | Self::Break | Self::FallThrough => {
                !self.edges(editor, node).is_empty()
            }
            Self::SameTargets => arms[0] == arms[1],
            Self::NegativeCase => {
                editor.args(node).len() == 2 * arms.len()
                    && (2..2 * arms.len())
                        .filter_map(|at| editor.word(node, at))
                        .any(|it| it >> 31 != 0)
            }
            Self::CaseIsDefault => arms[1..].contains(&arms[0]),
            Self::SharedCase => (2..arms.len()).any(|at| arms[1..at].contains(&arms[at])),
            Self::OnlyDefault => arms.len() == 1,
            Self::WorkInContinue => {
                let is_apart = editor.is_reachable(arms[1]) && Some(arms[1]) != editor.block(node);
                is_apart && editor.body(arms[1]).nth(1).is_some()
            }
            Self::LongContinue => {
                let header = editor.block(node)?;
                editor.is_reachable(arms[1])
                    && arms[1] != header
                    && editor.successors(arms[1]).all(|to| to != header)
            }
            Self::NoContinue => {
                editor.reachable_block(node).is_some() && !editor.is_reachable(arms[1])
            }
        })
    }

    fn is_jump_to(self, editor: &Editor, to: Block) -> bool {
        let can_be_left = |header| {
            editor.is_loop_header(header) || editor.op(editor.terminator(header)) == Op::Switch
        };
        match self {
            Self::Continue => editor.continuing_at(to).is_some(),
            _ => editor.merging_at(to).and_then(|it| editor.block(it)).is_some_and(can_be_left),
        }
    }

    /// The arguments of a branch that are an empty arm, a continue or a break, as `self` says. The
    /// exit at the bottom of a loop is no break.
    pub fn edges(self, editor: &Editor, branch: Node) -> Vec<usize> {
        let Some(block) = editor.reachable_block(branch) else { return Vec::new() };
        let merge = editor.merge_instruction(block).filter(|_| !editor.is_loop_header(block));
        let merge = merge.and_then(|it| editor.target(it, 0));
        let is_such = |to: Block| match self {
            Self::EmptyArm => Some(to) == merge,
            Self::Break if loops_back(editor, block).is_some() => false,
            // A loop that is its own continue target is entered, not continued, from outside.
            _ if editor.continuing_at(to).and_then(|it| editor.block(it)) == Some(to) => {
                editor.dominates(to, block) && self == Self::Continue
            }
            _ => Some(to) != merge && self.is_jump_to(editor, to),
        };
        let all = 1..editor.args(branch).len();
        all.filter(|&at| editor.target(branch, at).is_some_and(is_such)).collect()
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Initialiser => "an initialiser",
            Self::SharedComposite => "an array or a structure in workgroup memory",
            Self::NoIndex => "no index",
            Self::WorkInContinue => "work in its continue block",
            Self::ChainedBase => "an access chain as its base",
            Self::Unreached => "no way to reach it",
            Self::EmptyArm => "an edge to its merge block",
            Self::Continue => "a continue",
            Self::Break => "a break out of what encloses it",
            Self::SameTargets => "both targets the same",
            Self::NegativeCase => "a negative case",
            Self::CaseIsDefault => "a case that is also the default",
            Self::SharedCase => "two cases that share a block",
            Self::OnlyDefault => "no case but the default",
            Self::FallThrough => "a fall-through",
            Self::LongContinue => "a continue construct of several blocks",
            Self::NoContinue => "a continue target that is never reached",
        })
    }
}

/// The header of the loop whose back edge leaves `block`.
pub fn loops_back(editor: &Editor, block: Block) -> Option<Block> {
    editor.successors(block).find(|&to| editor.is_loop_header(to) && editor.dominates(to, block))
}

/// `start`, and the blocks that branches and merge instructions lead to from there, short of `stops`.
pub fn region(editor: &Editor, start: Block, stops: &[Block]) -> Vec<Block> {
    let (mut found, mut done) = (vec![start], 0);
    while let Some(&block) = found.get(done) {
        done += 1;
        let merges = editor.merge_instruction(block).into_iter().flat_map(|it| editor.inputs(it));
        for next in editor.successors(block).chain(merges.filter_map(|it| editor.labelled(it))) {
            found.extend((!stops.contains(&next) && !found.contains(&next)).then_some(next));
        }
    }
    found
}

/// The merge blocks and continue targets of the constructs that hold `block`.
pub fn exits(editor: &Editor, block: Block) -> Vec<Block> {
    let labels = editor.constructs(block).flat_map(|it| editor.inputs(it.merge));
    labels.filter_map(|it| editor.labelled(it)).collect()
}

/// The blocks of a switch.
pub struct Cases {
    pub merge: Block,
    /// The blocks of each case, from its first.
    pub regions: Vec<Vec<Block>>,
    /// Where a case can leave an enclosing construct for.
    pub exits: Vec<Block>,
}

impl Cases {
    pub fn of(editor: &Editor, switch: Node) -> Option<Self> {
        let header = editor.reachable_block(switch)?;
        let merge = editor.target(editor.merge_instruction(header)?, 0)?;
        let exits = exits(editor, header);
        let mut starts = Vec::from_iter(editor.successors(header).filter(|&it| it != merge));
        starts.sort();
        starts.dedup();
        let stops = [&starts[..], &exits, &[merge]].concat();
        let regions = starts.iter().map(|&start| region(editor, start, &stops)).collect();
        starts.iter().all(|it| !exits.contains(it)).then_some(Self { merge, regions, exits })
    }
}
