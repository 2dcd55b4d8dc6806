//! Gives a bare shader a scene: seeded inputs, and a partner stage that shows its outputs.
//!
//! The scene depends on the shader and on the number of the input set alone.

mod descriptors;
pub(super) mod given;
mod members;
pub(super) mod partner;
mod samples;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;

pub use self::descriptors::{OPEN_ARRAY, TEXTURE_SIZE};
use self::descriptors::{Supplier, visible_format};
pub use self::members::{
    Member, enlarge, joined, members, point, with_float_attachments, with_levels,
};
use self::partner::Part;
use self::values::Values;
use super::interface::{Descriptor, Interface};
use super::{
    Attachment, Attribute, Channel, Command, Format, ImageShape, Pipeline, PipelineId, Program,
    Resource, Scene, Shader, ShaderId, Shape, Stage, State, Topology, Vertices,
};
use isoshade_spirv::{BuiltIn, Decoration, Scalar, StorageClass};

/// The width and height of the framebuffer.
const FRAME: u32 = 16;

/// The number of colour attachments that every driver in use has.
const MAX_ATTACHMENTS: usize = 8;

const PIPELINE: PipelineId = PipelineId(0);
const SUBJECT: ShaderId = ShaderId(0);
const PARTNER: ShaderId = ShaderId(1);

/// How many invocations a scene runs.
#[derive(Clone, Copy, Debug)]
struct Extent {
    frame: [u32; 2],
    groups: [u32; 3],
    group_size: [u32; 3],
}

impl Extent {
    /// In odd input sets there is one pixel or one workgroup, since more may race to write the same
    /// places. So there is in all sets if the shader cannot tell workgroups apart.
    fn of(interface: &Interface, stage: Stage, input_set: u32) -> Self {
        let is_even = input_set.is_multiple_of(2);
        let knows = |built_in| interface.built_in(built_in).is_some();
        let is_placed = knows(BuiltIn::GlobalInvocationId) || knows(BuiltIn::WorkgroupId);
        let is_store = |it: &Descriptor| it.is_used && it.may_store();
        let is_single =
            !is_even && stage == Stage::Fragment && interface.descriptors().iter().any(is_store);
        Self {
            frame: [if is_single { 1 } else { FRAME }; 2],
            groups: [if is_placed && is_even { 2 } else { 1 }, 1, 1],
            group_size: interface.workgroup_size().unwrap_or([1; 3]),
        }
    }

    /// The number of elements in a runtime array: one for each pixel or invocation.
    fn runtime_length(self) -> usize {
        let product = |sizes: &[u32]| sizes.iter().copied().fold(1, u32::saturating_mul);
        let invocations = product(&self.groups).saturating_mul(product(&self.group_size));
        invocations.max(product(&self.frame)).max(FRAME * FRAME) as usize
    }
}

/// The scene of `shader`, or what the shader needs that a scene cannot hold.
pub fn reflect(shader: &Shader, input_set: u32) -> Result<Scene, String> {
    reflect_in_frame(shader, input_set, None)
}

/// The same, where a fragment shader has a `frame` of this size, if one is given.
pub fn reflect_in_frame(
    shader: &Shader,
    input_set: u32,
    frame: Option<[u32; 2]>,
) -> Result<Scene, String> {
    let interface = shader.interface()?;
    let mut extent = Extent::of(&interface, shader.stage, input_set);
    extent.frame = frame.filter(|_| shader.stage == Stage::Fragment).unwrap_or(extent.frame);
    build(shader, &interface, extent, input_set)
}

fn build(
    shader: &Shader,
    interface: &Interface,
    extent: Extent,
    input_set: u32,
) -> Result<Scene, String> {
    let mut scene = Scene { shaders: vec![shader.clone()], ..Scene::default() };
    let mut values = Values::new(input_set);
    let program = match shader.stage {
        Stage::Fragment => draw_fragments(&mut scene, interface, &mut values, extent.frame)?,
        Stage::Vertex => draw_vertices(&mut scene, interface, &mut values, input_set)?,
        Stage::Compute => {
            scene.commands.push(Command::Dispatch { pipeline: PIPELINE, groups: extent.groups });
            Program::Compute { shader: SUBJECT }
        }
        _ => return Ok(scene),
    };
    let mut supplier = Supplier::new(&mut scene, interface, &mut values, extent.runtime_length());
    let (bindings, push_constants) = (supplier.bindings()?, supplier.push_constants()?);
    for binding in &bindings {
        if let Some(data) = binding.bound.resource().map(|id| &mut scene[id].data) {
            data.resize(data.len().max(shader.least_size(binding.slot).next_multiple_of(16)), 0);
        }
    }
    scene.pipelines.push(Pipeline {
        name: "pipeline".to_owned(),
        program,
        bindings,
        push_constants,
    });
    samples::clear_first(&mut scene);
    Ok(scene)
}

/// The components at each location of a stage's inputs or outputs.
fn locations(
    interface: &Interface,
    class: StorageClass,
) -> Result<BTreeMap<u32, (Scalar, u32)>, String> {
    let defs = &interface.definitions;
    let mut locations = BTreeMap::new();
    for varying in interface.varyings(class) {
        let first = varying.location.filter(|&first| first < 32);
        let first = first.ok_or("an input or output with no Location below 32")?;
        if defs.decoration(varying.variable, Decoration::Index).is_some_and(|index| index != 0) {
            return Err("dual-source blending".to_owned());
        }
        let skipped = defs.decoration(varying.variable, Decoration::Component).unwrap_or(0);
        for (location, Part { scalar, count, .. }) in
            (first..).zip(partner::parts(defs, varying.ty)?)
        {
            if scalar.bits() == 64 {
                return Err("a vertex input or a fragment output of 64 bits".to_owned());
            }
            let (_, known) = locations.entry(location).or_insert((scalar, 0));
            *known = count.saturating_add(skipped).clamp(*known, 4);
        }
    }
    Ok(locations)
}

fn attach(
    scene: &mut Scene,
    location: u32,
    format: Format,
    [width, height]: [u32; 2],
) -> Attachment {
    let shape = ImageShape::flat(width, height);
    let image = Resource::blank_image(format!("output_{location}"), shape, format);
    Attachment::new(location, scene.add_resource(image))
}

fn clear_and_draw(scene: &mut Scene, vertices: Vertices) {
    scene.commands.push(Command::clear(PIPELINE, [0.0; 4]));
    scene.commands.push(Command::Draw { pipeline: PIPELINE, vertices });
}

fn draw_fragments(
    scene: &mut Scene,
    interface: &Interface,
    values: &mut Values,
    size: [u32; 2],
) -> Result<Program, String> {
    scene.shaders.push(partner::vertex_for(interface, values, &Default::default())?);
    let mut outputs = locations(interface, StorageClass::Output)?;
    if outputs.is_empty() {
        // A pass needs an attachment, although nothing is written to it.
        outputs.insert(0, (Scalar::F32, 4));
    }
    let attachments = (outputs.into_iter())
        .map(|(location, (scalar, count))| {
            attach(scene, location, visible_format(scalar, count), size)
        })
        .collect();
    clear_and_draw(scene, Vertices::Rect { position: [0.0; 2], size: size.map(|it| it as f32) });
    Ok(Program::Graphics {
        vertex: PARTNER,
        fragment: SUBJECT,
        attributes: Vec::new(),
        attachments,
        size,
        state: State::default(),
    })
}

/// Four triangles, apart from each other, in clip space. No edge meets a pixel's centre.
const TRIANGLES: [[[f64; 2]; 3]; 4] = {
    const fn at(x: f64, y: f64) -> [f64; 2] {
        [x / 64.0, y / 64.0]
    }
    [
        [at(-62.0, -63.0), at(58.0, -62.0), at(-1.0, -5.0)],
        [at(63.0, -57.0), at(62.0, 58.0), at(5.0, -1.0)],
        [at(57.0, 62.0), at(-58.0, 63.0), at(1.0, 6.0)],
        [at(-63.0, 58.0), at(-62.0, -57.0), at(-6.0, 1.0)],
    ]
};

fn draw_vertices(
    scene: &mut Scene,
    interface: &Interface,
    values: &mut Values,
    input_set: u32,
) -> Result<Program, String> {
    let (fragment, shown) =
        partner::fragment_for(interface, MAX_ATTACHMENTS, scene[SUBJECT].source.is_some())?;
    scene.shaders.push(fragment);
    let whole = |scalar| Format::new(Channel::of(scalar), 4);
    let attachments =
        (0..).zip(shown).map(|(at, scalar)| attach(scene, at, whole(scalar), [FRAME; 2])).collect();

    let mut inputs = locations(interface, StorageClass::Input)?;
    if inputs.is_empty() {
        // Amber draws nothing without a vertex buffer.
        inputs.insert(0, (Scalar::F32, 1));
    }
    let is_position =
        |(_, (scalar, count)): &(&u32, &(Scalar, u32))| *scalar == Scalar::F32 && *count > 1;
    let position = inputs.iter().find(is_position).map(|(location, _)| *location);
    // A shader with no position to read tends to index a short table by `VertexIndex`.
    let count =
        if position.is_some() && input_set.is_multiple_of(2) { 3 * TRIANGLES.len() } else { 3 };
    let mut attributes = Vec::new();
    for (location, (scalar, _)) in inputs {
        let format = whole(scalar);
        let data = if Some(location) == position {
            let corners = TRIANGLES.as_flattened().iter().take(count);
            corners
                .flat_map(|&[x, y]| format.encode([x, y, 0.25 + values.fraction() / 2.0, 1.0]))
                .collect()
        } else {
            values.elements(format, count)
        };
        let name = format!("input_{location}");
        let buffer = scene.add_resource(Resource { name, shape: Shape::Buffer, format, data });
        attributes.push(Attribute::new(location, buffer, format));
    }
    clear_and_draw(scene, Vertices::array(Topology::TriangleList, count as u32));
    Ok(Program::Graphics {
        vertex: SUBJECT,
        fragment: PARTNER,
        attributes,
        attachments,
        size: [FRAME; 2],
        state: State::default(),
    })
}
