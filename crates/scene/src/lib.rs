//! The scene: shaders plus all that running them takes. Readers for each input format, and the
//! Amber writer.

pub mod amber;
mod binding;
mod command;
pub mod corpus;
mod encoding;
mod expectation;
mod fingerprint;
mod format;
mod format_name;
pub mod interface;
pub mod layout;
mod link;
pub mod load;
mod model;
mod other_inputs;
mod printing;
pub mod reflect;
mod renumber;
mod resource;
mod snapshots;
mod source;
mod stage;
mod state;
pub mod wgsl;

pub use binding::{Binding, Bound, Slot, View};
pub use command::{Command, Run, Topology, Vertices};
pub use encoding::{Encoding, Numeric};
pub use expectation::{Check, Expectation, Measure, Region, Tolerance};
pub use format::{Channel, Format, Number};
pub use link::Link;
pub use model::{
    Address, Attachment, Attribute, Outputs, Pipeline, PipelineId, Program, Requirement, Scene,
    Shader, ShaderId, Subgroups,
};
pub use printing::{Api, Printing, Style};
pub use reflect::{reflect, reflect_in_frame};
pub use resource::{
    AddressMode, Border, BorderColour, Filter, ImageKind, ImageShape, Resource, ResourceId,
    Sampler, SamplerId, Shape,
};
pub use source::{Language, Override, Text};
pub use stage::Stage;
pub use state::{
    Bias, Blend, BlendFactor, BlendOp, Comparison, Depth, PolygonMode, State, StencilFace,
    StencilOp, Viewport,
};
