//! SPIR-V: the module, its binary and text forms, and its analyses.

mod binary;
mod build;
mod canonical;
mod coherence;
mod debug;
mod definitions;
pub mod edit;
mod features;
mod grammar;
mod groups;
mod instruction;
mod layout_rules;
mod module;
mod nulls;
mod opcodes;
mod scalar;
mod structure;
pub mod text;
mod types;
mod vulkan_rules;

pub use ::spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GlslStd450Op, ImageFormat,
    Op, StorageClass,
};
pub use binary::{Binary, BinaryError, is_of_subgroups};
pub use build::{Builder, ENTRY, ids, ids_and_words};
pub use canonical::{canonical, diff, numbered_by_first_mention, numbered_in_order};
pub use definitions::Definitions;
pub use features::{Avoid, Feature};
pub use instruction::{Id, Instruction, Operand};
pub use layout_rules::needs_scalar_layout;
pub use module::{Block, EntryPoint, Function, Module, Section, Version};
pub use opcodes::Opcode;
pub use scalar::{Lane, Scalar, Shape, ones, signed};
pub use types::{ImageType, Type};
pub use vulkan_rules::broken_vulkan_rule;
