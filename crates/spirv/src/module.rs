//! A module as the plain list of its instructions, which loses nothing, and views into it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Capability, Decoration, ExecutionModel, Id, Instruction, Op, StorageClass};

/// A version of SPIR-V, from 1.0 to 1.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Version {
    minor: u8,
}

impl Version {
    /// SPIR-V 1.0.
    pub const V1_0: Self = Self { minor: 0 };
    /// SPIR-V 1.3, which brought the `StorageBuffer` class.
    pub const V1_3: Self = Self { minor: 3 };
    /// SPIR-V 1.4, from which an entry point lists every global variable that it uses.
    pub const V1_4: Self = Self { minor: 4 };
    /// SPIR-V 1.5.
    pub const V1_5: Self = Self { minor: 5 };
    /// SPIR-V 1.6.
    pub const V1_6: Self = Self { minor: 6 };

    /// Reads the version word of a header.
    pub fn from_word(word: u32) -> Option<Self> {
        match word.to_be_bytes() {
            [0, 1, minor @ 0..=6, 0] => Some(Self { minor }),
            _ => None,
        }
    }

    /// The version word of a header.
    pub fn word(self) -> u32 {
        u32::from_be_bytes([0, 1, self.minor, 0])
    }

    /// The `N` of `1.N`.
    pub fn minor(self) -> u8 {
        self.minor
    }

    /// Whether an entry point lists the global variables of `class` that it uses.
    pub fn lists_in_interface(self, class: StorageClass) -> bool {
        self >= Self::V1_4 || matches!(class, StorageClass::Input | StorageClass::Output)
    }

    /// The class of a storage buffer, and the decoration of its block.
    pub fn storage_buffer(self) -> (StorageClass, Decoration) {
        if self >= Self::V1_3 {
            (StorageClass::StorageBuffer, Decoration::Block)
        } else {
            (StorageClass::Uniform, Decoration::BufferBlock)
        }
    }

    /// The `N` of the lowest Vulkan `1.N` that takes this version.
    pub fn vulkan_minor(self) -> u32 {
        match self.minor {
            0 => 0,
            1..=3 => 1,
            4 | 5 => 2,
            _ => 3,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("1.").map(str::parse) {
            Some(Ok(minor @ 0..=6)) => Ok(Self { minor }),
            _ => Err(format!("`{text}` is not a SPIR-V version from 1.0 to 1.6")),
        }
    }
}

/// The parts of a module, in the order that the specification requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// Imports, the memory model, entry points and execution modes.
    Modes,
    /// Sources, strings and names.
    Debug,
    /// Decorations.
    Annotations,
    /// Types, constants and global variables.
    Globals,
    /// Everything from the first `OpFunction`.
    Functions,
}

impl Section {
    /// The section that an opcode shows to have begun, if it shows one.
    pub fn begun_by(op: Op) -> Option<Self> {
        Some(match op {
            Op::Nop => return None,
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport
            | Op::MemoryModel
            | Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId => Self::Modes,
            Op::Line | Op::NoLine => Self::Globals,
            Op::Function => Self::Functions,
            _ if op.is_debug() => Self::Debug,
            _ if op.is_annotation() => Self::Annotations,
            _ => Self::Globals,
        })
    }
}

/// A SPIR-V module.
///
/// One that was read from a binary or from text has a sound structure: every id is below the bound
/// and defined once, and functions and blocks are properly closed. It need not be valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// The version in the header.
    pub version: Version,
    /// The generator word in the header.
    pub generator: u32,
    /// One more than the largest id that may be in use.
    pub bound: u32,
    /// Every instruction, in order.
    pub instructions: Vec<Instruction>,
}

/// What an `OpEntryPoint` declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// The pipeline stage.
    pub model: ExecutionModel,
    /// The function that runs.
    pub function: Id,
    /// The name that a pipeline asks for.
    pub name: String,
    /// The global variables that it lists.
    pub interface: Vec<Id>,
}

/// A view of one function.
#[derive(Clone, Copy, Debug)]
pub struct Function<'m> {
    /// The result id of the `OpFunction`.
    pub id: Id,
    /// From `OpFunction` to `OpFunctionEnd`, both included.
    pub instructions: &'m [Instruction],
}

/// A view of one block.
#[derive(Clone, Copy, Debug)]
pub struct Block<'m> {
    /// The result id of the `OpLabel`.
    pub label: Id,
    /// What follows the label, up to and including the terminator.
    pub instructions: &'m [Instruction],
}

impl Module {
    /// A module with no instructions.
    pub fn new(version: Version) -> Self {
        Self { version, generator: 0, bound: 1, instructions: Vec::new() }
    }

    /// Takes an unused id.
    pub fn fresh_id(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    /// The instructions with the opcode `op`.
    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |inst| inst.op == op)
    }

    /// The index just past the last instruction of `section`.
    pub fn section_end(&self, section: Section) -> usize {
        let is_later = |inst: &Instruction| Section::begun_by(inst.op) > Some(section);
        self.instructions.iter().position(is_later).unwrap_or(self.instructions.len())
    }

    /// Adds an instruction at the end of `section`.
    pub fn append(&mut self, section: Section, inst: Instruction) {
        self.instructions.insert(self.section_end(section), inst);
    }

    /// The declared capabilities.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.all(Op::Capability).filter_map(|inst| Capability::from_u32(inst.word_at(0)?))
    }

    /// The names of the declared extensions.
    pub fn extensions(&self) -> impl Iterator<Item = String> {
        self.all(Op::Extension).map(|inst| inst.string_at(0).0)
    }

    /// Whether it has a pointer to a combined image sampler, or an array of them.
    pub fn has_combined_sampler(&self) -> bool {
        let combined = Vec::from_iter(self.all(Op::TypeSampledImage).filter_map(|it| it.id));
        let holders = [Op::TypePointer, Op::TypeArray, Op::TypeRuntimeArray].into_iter();
        holders
            .flat_map(|op| self.all(op))
            .any(|it| it.operand_ids().any(|id| combined.contains(&id)))
    }

    /// The entry points.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint> {
        self.all(Op::EntryPoint).filter_map(|inst| {
            let (name, rest) = inst.string_at(2);
            Some(EntryPoint {
                model: ExecutionModel::from_u32(inst.word_at(0)?)?,
                function: inst.id_at(1)?,
                name,
                interface: inst.operands.iter().skip(rest).filter_map(|o| o.id()).collect(),
            })
        })
    }

    /// Leaves `entry` the only entry point, and says whether there were others. Their functions stay.
    pub fn keep_only(&mut self, entry: &EntryPoint) -> bool {
        let before = self.instructions.len();
        self.instructions.retain(|inst| match inst.op {
            Op::EntryPoint => {
                inst.word_at(0) == Some(entry.model as u32) && inst.string_at(2).0 == entry.name
            }
            Op::ExecutionMode | Op::ExecutionModeId => inst.id_at(0) == Some(entry.function),
            _ => true,
        });
        self.instructions.len() < before
    }

    /// The functions.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let pieces = self.instructions.split_inclusive(|inst| inst.op == Op::FunctionEnd);
        pieces.filter_map(|piece| {
            let start = piece.iter().position(|inst| inst.op == Op::Function)?;
            Some(Function { id: piece[start].id?, instructions: &piece[start..] })
        })
    }

    /// The opcode of the first instruction that is outside the grammar.
    ///
    /// A module that has one can be run but not transformed.
    pub fn unknown_opcode(&self) -> Option<u16> {
        let opaque = self.instructions.iter().find(|inst| inst.is_opaque())?;
        opaque.word_at(0).map(|word| word as u16)
    }
}

impl<'m> Function<'m> {
    /// The `OpFunctionParameter`s.
    pub fn parameters(self) -> impl Iterator<Item = &'m Instruction> {
        let head = self.instructions.iter().take_while(|inst| inst.op != Op::Label);
        head.filter(|inst| inst.op == Op::FunctionParameter)
    }

    /// The blocks, in the order in which they are written.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        self.instructions.split_inclusive(Instruction::is_terminator).filter_map(|piece| {
            let start = piece.iter().position(|inst| inst.op == Op::Label)?;
            Some(Block { label: piece[start].id?, instructions: &piece[start + 1..] })
        })
    }
}
