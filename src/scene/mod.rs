//! The scene: shaders plus all that running them takes.

mod expectation;
mod format;
mod model;
mod resource;

pub use expectation::{Check, Expectation, Region, Tolerance};
pub use format::{Channel, Format};
pub use model::{
    Attachment, Attribute, Binding, Bound, Command, Outputs, Pipeline, PipelineId, Program, Scene,
    Shader, ShaderId, Slot, Stage, Topology, Vertices,
};
pub use resource::{
    AddressMode, Filter, ImageKind, ImageShape, Resource, ResourceId, Sampler, SamplerId, Shape,
};
