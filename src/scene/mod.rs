//! The scene: shaders plus all that running them takes. Readers for each input format, and the
//! Amber writer.

pub mod amber;
pub mod corpus;
mod expectation;
mod fingerprint;
mod format;
pub mod interface;
pub mod layout;
pub mod load;
mod model;
mod reflect;
mod resource;

pub use expectation::{Check, Expectation, Region, Tolerance};
pub use format::{Channel, Format};
pub use model::{
    Attachment, Attribute, Binding, Bound, Command, Outputs, Pipeline, PipelineId, Program, Scene,
    Shader, ShaderId, Slot, Stage, Topology, Vertices,
};
pub use reflect::reflect;
pub use resource::{
    AddressMode, Filter, ImageKind, ImageShape, Resource, ResourceId, Sampler, SamplerId, Shape,
};
