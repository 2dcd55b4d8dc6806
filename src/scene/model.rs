//! What a scene is. The judge and every executor give it the meaning written here.
//!
//! Coordinates are Vulkan's: the origin is at the top left, and `Position.y = -1` is the top. The
//! viewport is the whole framebuffer, with depths from 0 to 1. There is no culling, blending or
//! depth buffer, and counter-clockwise triangles face the front.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Expectation, Resource, ResourceId, Sampler, SamplerId};
use crate::spirv::{Binary, ExecutionModel};

/// Shaders plus all that running them takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// The shaders.
    pub shaders: Vec<Shader>,
    /// The buffers and images.
    pub resources: Vec<Resource>,
    /// The samplers.
    pub samplers: Vec<Sampler>,
    /// The pipelines.
    pub pipelines: Vec<Pipeline>,
    /// What happens, in order. Each command sees all that the earlier ones wrote.
    pub commands: Vec<Command>,
    /// What the scene says of its own outputs.
    pub expectations: Vec<Expectation>,
}

/// An index into [`Scene::shaders`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShaderId(pub usize);

/// An index into [`Scene::pipelines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PipelineId(pub usize);

/// A pipeline stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    /// A vertex shader.
    Vertex,
    /// A fragment shader.
    Fragment,
    /// A compute shader.
    Compute,
}

impl Stage {
    /// The stage of an execution model, if isoshade runs it.
    pub fn of(model: ExecutionModel) -> Option<Self> {
        match model {
            ExecutionModel::Vertex => Some(Self::Vertex),
            ExecutionModel::Fragment => Some(Self::Fragment),
            ExecutionModel::GLCompute => Some(Self::Compute),
            _ => None,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        })
    }
}

/// One entry point of one module. Specialisation constants have their default values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    /// Unique in the scene, and a valid name in an Amber script.
    pub name: String,
    /// The stage of the entry point.
    pub stage: Stage,
    /// The name of the entry point.
    pub entry: String,
    /// The module.
    pub binary: Binary,
    /// Whether isoshade supplied it to complete a pipeline. A partner is neither transformed nor
    /// put through a target's steps.
    pub is_partner: bool,
}

/// Shaders, and the resources that they see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// Unique in the scene, and a valid name in an Amber script.
    pub name: String,
    /// The shaders, and what only their kind of pipeline has.
    pub program: Program,
    /// The descriptors. Some may be unused.
    pub bindings: Vec<Binding>,
    /// The buffer whose initial contents are the push constants.
    pub push_constants: Option<ResourceId>,
}

/// What a pipeline runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Program {
    /// Draws into `attachments`, which are flat images of `size`.
    Graphics {
        vertex: ShaderId,
        fragment: ShaderId,
        attributes: Vec<Attribute>,
        attachments: Vec<Attachment>,
        size: [u32; 2],
    },
    /// Runs workgroups.
    Compute { shader: ShaderId },
}

/// A vertex input: vertex `n` gets element `n` of a buffer, in the buffer's format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// The `Location` of the input.
    pub location: u32,
    /// The buffer.
    pub buffer: ResourceId,
}

/// The image that a fragment output goes to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The `Location` of the output.
    pub location: u32,
    /// The image.
    pub image: ResourceId,
}

/// Where a shader finds a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// The `DescriptorSet`.
    pub set: u32,
    /// The `Binding`.
    pub binding: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {} binding {}", self.set, self.binding)
    }
}

/// One descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// Where it is.
    pub slot: Slot,
    /// What it is.
    pub bound: Bound,
}

/// What a descriptor holds. A buffer is bound whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    /// A uniform buffer.
    Uniform(ResourceId),
    /// A storage buffer.
    Storage(ResourceId),
    /// An image that is sampled or fetched from.
    Texture(ResourceId),
    /// An image that is read and written.
    StorageImage(ResourceId),
    /// A sampler.
    Sampler(SamplerId),
    /// An image together with its sampler.
    Combined(ResourceId, SamplerId),
}

/// How vertices make triangles. The first vertex of each is the provoking one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topology {
    /// Each three make one.
    TriangleList,
    /// Each makes one with the two before it.
    TriangleStrip,
}

/// The vertices of a draw. There is one instance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Vertices {
    /// A rectangle in pixels: the strip of [`Vertices::corners`], at location 0. The pipeline's own
    /// attributes are not used.
    Rect { position: [f32; 2], size: [f32; 2] },
    /// `count` vertices of the pipeline's attributes, with `VertexIndex` counting from `first`.
    Array { topology: Topology, first: u32, count: u32 },
}

impl Vertices {
    /// The corners of a rectangle in a framebuffer of `frame` pixels, in clip space, in Amber's
    /// order: bottom left, top left, bottom right, top right.
    pub fn corners(position: [f32; 2], size: [f32; 2], frame: [u32; 2]) -> [[f32; 2]; 4] {
        let [x, y] = [0, 1].map(|axis| position[axis] / frame[axis] as f32 * 2.0 - 1.0);
        let [width, height] = [0, 1].map(|axis| size[axis] / frame[axis] as f32 * 2.0);
        [[x, y + height], [x, y], [x + width, y + height], [x + width, y]]
    }
}

/// One thing that happens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Fills a pipeline's attachments with a colour, as a shader would see it.
    Clear { pipeline: PipelineId, colour: [f64; 4] },
    /// Draws.
    Draw { pipeline: PipelineId, vertices: Vertices },
    /// Runs this many workgroups along each axis.
    Dispatch { pipeline: PipelineId, groups: [u32; 3] },
}

/// What each of [`Scene::outputs`] holds after the last command, laid out as [`Resource::data`].
pub type Outputs = BTreeMap<ResourceId, Vec<u8>>;

impl Pipeline {
    /// The shaders, in the order of their stages.
    pub fn shaders(&self) -> Vec<ShaderId> {
        match self.program {
            Program::Graphics { vertex, fragment, .. } => vec![vertex, fragment],
            Program::Compute { shader } => vec![shader],
        }
    }

    /// The colour attachments.
    pub fn attachments(&self) -> &[Attachment] {
        match &self.program {
            Program::Graphics { attachments, .. } => attachments,
            Program::Compute { .. } => &[],
        }
    }

    /// The resources that it may write.
    pub fn outputs(&self) -> impl Iterator<Item = ResourceId> {
        let stored = self.bindings.iter().filter_map(|binding| match binding.bound {
            Bound::Storage(id) | Bound::StorageImage(id) => Some(id),
            _ => None,
        });
        self.attachments().iter().map(|attachment| attachment.image).chain(stored)
    }
}

impl Scene {
    /// The resources that a pipeline may write, in order.
    pub fn outputs(&self) -> Vec<ResourceId> {
        let mut all: Vec<_> = self.pipelines.iter().flat_map(Pipeline::outputs).collect();
        all.sort();
        all.dedup();
        all
    }

    /// The shaders that are under test: those in a pipeline that are not partners.
    pub fn subjects(&self) -> Vec<ShaderId> {
        let mut all: Vec<_> = self.pipelines.iter().flat_map(Pipeline::shaders).collect();
        all.retain(|&id| !self[id].is_partner);
        all.sort();
        all.dedup();
        all
    }

    /// This scene with another module in place of one shader's.
    pub fn with_binary(&self, shader: ShaderId, binary: Binary) -> Self {
        let mut scene = self.clone();
        scene[shader].binary = binary;
        scene
    }

    /// Adds a resource.
    pub fn add_resource(&mut self, resource: Resource) -> ResourceId {
        self.resources.push(resource);
        ResourceId(self.resources.len() - 1)
    }
}

macro_rules! index {
    ($($id:ty => $list:ident: $item:ty,)*) => {$(
        impl Index<$id> for Scene {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }

        impl IndexMut<$id> for Scene {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0]
            }
        }
    )*};
}

index! {
    ShaderId => shaders: Shader,
    ResourceId => resources: Resource,
    SamplerId => samplers: Sampler,
    PipelineId => pipelines: Pipeline,
}
