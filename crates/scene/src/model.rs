//! What a scene is. The judge and every executor give it the meaning written here.
//!
//! Coordinates are Vulkan's: the origin is at the top left, and `Position.y = -1` is the top. There
//! is no culling, and counter-clockwise triangles face the front.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{
    Binding, Command, Expectation, Format, Resource, ResourceId, Sampler, SamplerId, Slot, Stage,
    State,
};
use isoshade_spirv::{Binary, Module};

/// Shaders plus all that running them takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// What its script asks of a device.
    pub requirements: BTreeSet<Requirement>,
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
    /// The device addresses that buffers start with.
    pub addresses: Vec<Address>,
    /// How a workgroup is divided, unless that is left to each device.
    pub subgroups: Option<Subgroups>,
}

/// Eight bytes of a buffer that hold the device address of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// The buffer that holds it.
    pub holder: ResourceId,
    /// Where in that, in bytes.
    pub offset: usize,
    /// The buffer whose start it points to. Every pipeline may write that.
    pub target: ResourceId,
}

/// Which invocations of a workgroup share a subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subgroups {
    /// Each run of so many, by `LocalInvocationIndex`.
    Consecutive(u32),
    /// Any.
    Varying,
}

/// Something that a device must have, by Amber's name for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Requirement {
    InstanceExtension(String),
    DeviceExtension(String),
    Feature(String),
    Property(String),
}

/// An index into [`Scene::shaders`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShaderId(pub usize);

/// An index into [`Scene::pipelines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PipelineId(pub usize);

/// One entry point of one module. Specialisation constants have their default values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    /// Unique in the scene, and a valid name in an Amber script.
    pub name: String,
    /// The stage of the entry point.
    pub stage: Stage,
    /// The name of the entry point.
    pub entry: String,
    /// The module. If there is a `source`, it says what that text means.
    pub binary: Binary,
    /// The text that a first step of its language gets, in place of a bridge's.
    pub source: Option<crate::Text>,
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
    /// The descriptors. Some may be unused. Those that share a slot are an array, in order.
    pub bindings: Vec<Binding>,
    /// The buffer whose initial contents are the push constants.
    pub push_constants: Option<ResourceId>,
}

/// What a pipeline runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Program {
    /// Draws into `attachments`, whose levels are flat images of `size`.
    Graphics {
        vertex: ShaderId,
        fragment: ShaderId,
        attributes: Vec<Attribute>,
        attachments: Vec<Attachment>,
        size: [u32; 2],
        state: State,
    },
    /// Runs workgroups.
    Compute { shader: ShaderId },
}

/// A vertex input: vertex or instance `n` gets the element at `offset + n * stride` of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// The `Location` of the input.
    pub location: u32,
    /// The buffer.
    pub buffer: ResourceId,
    /// The format of an element.
    pub format: Format,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub stride: u32,
    /// Whether `n` is the `InstanceIndex`, and not the `VertexIndex`.
    pub is_per_instance: bool,
}

impl Attribute {
    /// One element of a tightly packed buffer for each vertex.
    pub fn new(location: u32, buffer: ResourceId, format: Format) -> Self {
        let stride = format.bytes() as u32;
        Self { location, buffer, format, offset: 0, stride, is_per_instance: false }
    }

    /// Where element `n` starts.
    pub fn place(&self, n: u32) -> usize {
        (n as usize).saturating_mul(self.stride as usize).saturating_add(self.offset as usize)
    }
}

/// The image that a fragment output goes to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The `Location` of the output.
    pub location: u32,
    /// The image.
    pub image: ResourceId,
    /// Its level of detail that is drawn to.
    pub level: u32,
    /// The image that its samples are averaged into.
    pub resolve: Option<ResourceId>,
}

impl Attachment {
    /// The first level of `image`.
    pub fn new(location: u32, image: ResourceId) -> Self {
        Self { location, image, level: 0, resolve: None }
    }
}

/// What each of [`Scene::outputs`] holds after the last command, laid out as [`Resource::data`].
pub type Outputs = BTreeMap<ResourceId, Vec<u8>>;

impl Shader {
    /// This shader with another module, which no source says the same as.
    pub fn with_binary(&self, binary: Binary) -> Self {
        Self { name: self.name.clone(), entry: self.entry.clone(), binary, source: None, ..*self }
    }
}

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

    /// The fixed functions. Those of a compute pipeline do nothing.
    pub fn state(&self) -> State {
        match self.program {
            Program::Graphics { state, .. } => state,
            Program::Compute { .. } => State::default(),
        }
    }

    /// What is bound at `slot`: one descriptor, or the elements of an array.
    pub fn bound_at(&self, slot: Slot) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(move |binding| binding.slot == slot)
    }

    /// The images that it draws to.
    pub fn drawn(&self) -> impl Iterator<Item = ResourceId> {
        let colours = self.attachments().iter().flat_map(|it| [Some(it.image), it.resolve]);
        colours.chain([self.state().depth_image]).flatten()
    }

    /// The resources that it may write.
    pub fn outputs(&self) -> impl Iterator<Item = ResourceId> {
        self.drawn().chain(self.bindings.iter().filter_map(|binding| binding.bound.stored()))
    }
}

impl Scene {
    /// The [readable](Resource::is_readable) resources that a pipeline or a copy may write, in order.
    pub fn outputs(&self) -> Vec<ResourceId> {
        let copies = self.commands.iter().filter_map(|command| match *command {
            Command::Copy { to, .. } => Some(to),
            _ => None,
        });
        let mut all: Vec<_> =
            self.pipelines.iter().flat_map(Pipeline::outputs).chain(copies).collect();
        all.extend(self.addresses.iter().map(|it| it.target));
        all.retain(|&id| self[id].is_readable());
        all.sort();
        all.dedup();
        all
    }

    /// The buffers that an address points to, in order.
    pub fn addressed(&self) -> Vec<ResourceId> {
        Vec::from_iter(BTreeSet::from_iter(self.addresses.iter().map(|it| it.target)))
    }

    /// Writes each address into its holder, given that of each target.
    pub fn place_addresses(&mut self, address_of: impl Fn(ResourceId) -> u64) {
        for &Address { holder, offset, target } in &self.addresses {
            if let Some(bytes) = self.resources[holder.0].data.get_mut(offset..offset + 8) {
                bytes.copy_from_slice(&address_of(target).to_le_bytes());
            }
        }
    }

    /// The shaders of the stages that are only compiled.
    pub fn unrun(&self) -> impl Iterator<Item = ShaderId> {
        (0..self.shaders.len()).map(ShaderId).filter(|&id| !self[id].stage.is_run())
    }

    /// The compute shaders under test that may tell how subgroups are formed.
    pub fn subgroup_shaders(&self) -> impl Iterator<Item = &Shader> {
        let is_one = |it: &&Shader| it.stage == Stage::Compute && !it.is_partner;
        self.shaders.iter().filter(is_one).filter(|it| it.binary.has_subgroups())
    }

    /// The shaders that are under test: those in a pipeline that are not partners, and those that are
    /// only compiled.
    pub fn subjects(&self) -> Vec<ShaderId> {
        let mut all: Vec<_> = self.pipelines.iter().flat_map(Pipeline::shaders).collect();
        all.extend(self.unrun());
        all.retain(|&id| !self[id].is_partner);
        all.sort();
        all.dedup();
        all
    }

    /// The modules of all its shaders, as far as they can be decoded.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.shaders.iter().filter_map(|shader| shader.binary.module().ok())
    }

    /// This scene with another module in place of one shader's.
    pub fn with_binary(&self, shader: ShaderId, binary: Binary) -> Self {
        self.with_shader(shader, self[shader].with_binary(binary))
    }

    /// This scene with `shader` in the place of the one that it was made from.
    pub fn with_shader(&self, id: ShaderId, shader: Shader) -> Self {
        let mut scene = self.clone();
        scene[id] = shader;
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
