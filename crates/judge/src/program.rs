//! A shader as the machine runs it: one flat graph of blocks of scalar operations.
//!
//! Calls are inlined, composites are split into registers, and pointers are resolved to their
//! variable. Blocks are in structured order, so running the earliest block that any lane waits at
//! makes lanes meet again at each merge.

use std::ops::Range;

use super::Cause;
use super::memory::{Location, MemoryId, Orders, Scope, Update};
use super::sampling::Lookup;
use super::value::{Function, Precision, Value};
use isoshade_scene::{Channel, ShaderId};
use isoshade_spirv::{BuiltIn, Id, Module, Scalar};

/// A register: one scalar for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

impl Reg {
    /// The register as an index into a table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a register is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Nothing uses it.
    Nowhere,
    /// In a place of its own.
    Own,
    /// In a numbered place that others use before and after it, for it lives within one block.
    Scratch(u32),
}

/// One entry point, lowered for one command.
#[derive(Debug)]
pub struct Program<'m> {
    /// The shader.
    pub shader: ShaderId,
    /// Its module.
    pub module: &'m Module,
    /// The type of each register.
    pub registers: Vec<Scalar>,
    /// Where each register is kept.
    pub homes: Vec<Home>,
    /// The registers that nothing writes.
    pub constants: Vec<(Reg, Value)>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// What the stage gives.
    pub inputs: Vec<Port>,
    /// What the stage takes.
    pub outputs: Vec<Port>,
    /// The size of a workgroup.
    pub local_size: [u32; 3],
    /// How it takes part in the depth test.
    pub depth_mode: DepthMode,
    /// The bytes of workgroup memory.
    pub workgroup_bytes: usize,
    /// The parts of workgroup memory that start as zeros.
    pub zeroed: Vec<Range<usize>>,
    /// For each [`Action::Observe`], the value and which of its components.
    pub probes: Vec<(Id, usize)>,
    /// The number of [`Action::Converged`].
    pub derivative_sites: usize,
    /// The number of [`Action::Uniform`].
    pub uniform_sites: usize,
    /// How many lanes in a row are known to share a subgroup, if it can tell. Otherwise 1.
    pub subgroup_size: u32,
    /// Whether atomics may order other accesses, which the judge does not follow.
    pub synchronises: bool,
}

/// One scalar of a stage's interface.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    /// Where the shader keeps it.
    pub reg: Reg,
    /// What it is.
    pub meaning: Meaning,
    /// How a fragment input varies.
    pub interpolation: Interpolation,
    /// The precision in which a fragment input may be interpolated.
    pub precision: Precision,
}

/// What a [`Port`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A component of a built-in.
    BuiltIn(BuiltIn, usize),
    /// A component at a location.
    Location(u32, usize),
}

/// How a fragment input varies over a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

/// Operations that run one after another.
#[derive(Debug)]
pub struct Block {
    /// The block of the module that this is, or is a part of.
    pub label: Option<Id>,
    /// The operations.
    pub steps: Vec<Step>,
    /// What follows.
    pub exit: Exit,
    /// The index of the instruction that `exit` comes from.
    pub exit_source: u32,
    /// If it is a header or ends in a call, the block where the lanes that enter together meet again.
    pub merge: Option<usize>,
    /// Whether it reads something that may differ between invocations.
    pub reads_input: bool,
}

/// How a block ends.
#[derive(Debug)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the register is true.
    Branch(Reg, [Edge; 2]),
    /// Each case names one of the edges. The first edge is the default.
    Switch {
        selector: Reg,
        cases: Vec<(u64, usize)>,
        edges: Vec<Edge>,
    },
    /// The entry point returns.
    Finish,
    Kill,
    /// To come here is undefined behaviour.
    Fault(Cause),
}

impl Exit {
    /// The ways on.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            _ => &[],
        }
    }

    /// The ways on.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            _ => &mut [],
        }
    }
}

/// A way to another block.
#[derive(Debug)]
pub struct Edge {
    /// The index of the block.
    pub target: usize,
    /// The destinations and sources of the copies that give phis their values, in order.
    pub copies: Vec<(Reg, Reg)>,
}

/// One operation.
#[derive(Debug)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The index of the instruction that it comes from.
    pub source: u32,
}

/// What a [`Step`] does.
#[derive(Debug)]
pub enum Action {
    Compute {
        function: Function,
        to: Reg,
        operands: [Reg; 4],
    },
    Copy {
        to: Reg,
        from: Reg,
    },
    /// Copies the register that is `offset` after `first`, which is one of `span`.
    Gather {
        to: Reg,
        first: Reg,
        offset: Reg,
        span: Range<u32>,
    },
    /// Copies to the register that is `offset` after `first`, which is one of `span`.
    Scatter {
        first: Reg,
        offset: Reg,
        from: Reg,
        span: Range<u32>,
    },
    Load {
        to: Reg,
        place: Box<Place>,
    },
    /// If float controls have rounded `from`, `unrounded` is what a compiler may forward instead.
    Store {
        place: Box<Place>,
        from: Reg,
        unrounded: Option<Reg>,
    },
    /// The operands are the value and the comparator. Without an update it only loads.
    Atomic {
        to: Reg,
        place: Box<Place>,
        update: Option<Update>,
        operands: [Reg; 2],
        scope: Scope,
    },
    Sample(Box<Sample>),
    /// Sets `to` to whether control flow is uniform, which an explicit derivative requires.
    Converged {
        to: Reg,
        site: usize,
        is_explicit: bool,
    },
    /// The difference across the quad along x (axis 0) or y.
    Derivative {
        to: Reg,
        from: Reg,
        axis: usize,
        is_fine: bool,
    },
    /// Copies from the lane that `source` and `by` pick among each `cluster` of lanes.
    Shuffle {
        to: Reg,
        from: Reg,
        by: Reg,
        source: Source,
        cluster: u32,
    },
    /// Combines `from` over some lanes of the subgroup. Over none, that gives `identity`.
    Fold {
        to: Reg,
        from: Reg,
        identity: Reg,
        function: Function,
        over: Among,
    },
    /// Copies `from` if all invocations have the same. Otherwise `to` is unknown.
    Uniform {
        to: Reg,
        from: Reg,
        site: usize,
    },
    Demote,
    IsHelper {
        to: Reg,
    },
    /// A memory barrier; if it `waits`, also a control barrier.
    Barrier {
        orders: Orders,
        waits: bool,
    },
    /// Shows a register to the profile.
    Observe {
        probe: usize,
        from: Reg,
    },
}

/// How a shuffle finds the lane that it reads, from a lane's own place and an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    At,
    Xor,
    Up,
    Down,
    Rotated,
}

/// The lanes that a fold takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    /// Each run of so many.
    Cluster(u32),
    /// Those up to its own.
    Inclusive,
    /// Those before its own.
    Exclusive,
}

/// One component in memory.
#[derive(Clone, Debug)]
pub struct Place {
    /// The memory.
    pub memory: MemoryId,
    /// The part of the byte offset that is the same for all lanes.
    pub start: usize,
    /// The rest of it.
    pub offset: Option<Reg>,
    /// The bytes that it lies within, whatever `offset` is.
    pub span: Range<usize>,
    /// How it is stored.
    pub channel: Channel,
    /// Whether no barrier orders the access with those of other invocations.
    pub is_private: bool,
}

impl Place {
    /// Where it is, given the value of `offset`.
    pub fn at(&self, offset: u64) -> Location {
        let offset = self.start.saturating_add(offset.try_into().unwrap_or(usize::MAX));
        Location { memory: self.memory, offset, channel: self.channel }
    }
}

/// A read that takes more than loading a texel's components.
#[derive(Debug)]
pub struct Sample {
    /// The first of four registers.
    pub to: Reg,
    /// The image, the sampler and the kind of read.
    pub lookup: Lookup,
    /// The coordinates.
    pub coordinates: [Reg; 4],
    /// The level of detail, which is unknown where the driver computes it.
    pub level: Reg,
    /// The depth that texels are compared with, if the sampler compares.
    pub reference: Reg,
    /// The offset in texels.
    pub offset: [Reg; 3],
}

impl Action {
    /// The registers that it may write.
    pub fn written(&self) -> Range<u32> {
        match self {
            Self::Compute { to, .. }
            | Self::Copy { to, .. }
            | Self::Gather { to, .. }
            | Self::Load { to, .. }
            | Self::Atomic { to, .. }
            | Self::Converged { to, .. }
            | Self::Derivative { to, .. }
            | Self::Shuffle { to, .. }
            | Self::Fold { to, .. }
            | Self::Uniform { to, .. }
            | Self::IsHelper { to } => to.0..to.0 + 1,
            Self::Scatter { span, .. } => span.clone(),
            Self::Sample(sample) => sample.to.0..sample.to.0 + 4,
            Self::Store { .. } | Self::Demote | Self::Barrier { .. } | Self::Observe { .. } => 0..0,
        }
    }

    /// The memory that it may read or write, other than through a sampler.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Load { place, .. } | Self::Store { place, .. } | Self::Atomic { place, .. } => {
                Some(place)
            }
            _ => None,
        }
    }

    /// The memory that it may write.
    pub fn stored(&self) -> Option<&Place> {
        match self {
            Self::Store { place, .. } | Self::Atomic { place, update: Some(_), .. } => Some(place),
            _ => None,
        }
    }
}

impl<'m> Program<'m> {
    /// About what one step, register or block takes, with the tables that are indexed by it.
    pub const BYTES_PER_PART: usize = 2 * size_of::<Step>();

    /// One with nothing in it.
    pub fn empty(shader: ShaderId, module: &'m Module) -> Self {
        Self {
            shader,
            module,
            registers: Vec::new(),
            homes: Vec::new(),
            constants: Vec::new(),
            blocks: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            local_size: [1; 3],
            depth_mode: DepthMode::Kept,
            workgroup_bytes: 0,
            zeroed: Vec::new(),
            probes: Vec::new(),
            derivative_sites: 0,
            uniform_sites: 0,
            subgroup_size: 1,
            synchronises: false,
        }
    }

    /// The bytes that the program takes.
    pub fn footprint(&self) -> usize {
        let steps: usize = self.blocks.iter().map(|block| block.steps.len() + 1).sum();
        Self::BYTES_PER_PART * (steps + self.registers.len())
    }

    /// Every action, in no particular order.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.blocks.iter().flat_map(|block| &block.steps).map(|step| &step.action)
    }

    /// Whether it has an atomic instruction.
    pub fn has_atomics(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Atomic { .. }))
    }

    /// Whether it reads an input before its first branch.
    pub fn always_varies(&self) -> bool {
        let straight = self.blocks.iter().position(|block| !matches!(block.exit, Exit::Jump(_)));
        self.blocks[..=straight.unwrap_or(0)].iter().any(|block| block.reads_input)
    }

    /// The output register that has `meaning`.
    pub fn output(&self, meaning: Meaning) -> Option<Reg> {
        self.outputs.iter().find(|port| port.meaning == meaning).map(|port| port.reg)
    }
}

/// How a fragment shader takes part in the depth test. A later one overrides an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DepthMode {
    /// It leaves the depth as it is.
    Kept,
    /// Its `FragDepth` is tested.
    Replaced,
    /// The same, but a driver may test the interpolated depth instead.
    Hinted,
    /// The test comes first.
    Early,
}
