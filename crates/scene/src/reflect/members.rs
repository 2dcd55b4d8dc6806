//! The inputs of a reflected scene as a search sees them: members to change, and resources to enlarge.

use rustc_hash::FxHashMap;

use super::descriptors::Supplier;
use super::values::Values;
use super::{FRAME, PIPELINE};
use crate::interface::{DescriptorKind, Interface};
use crate::{
    Address, Bound, Channel, ImageKind, Program, ResourceId, Scene, Shader, Shape, layout,
};
use isoshade_spirv::{Decoration, Definitions, Id, Op, Scalar, StorageClass};

/// The most bytes to which a resource is enlarged.
const MAX_BYTES: usize = 256 << 10;

/// A scalar or a matrix of a buffer or a vertex, in all the elements of the arrays around it.
#[derive(Clone, Debug)]
pub struct Member {
    /// Through which the shader reads it.
    pub variable: Id,
    /// The members of structures that lead to it, and then its component in a vector.
    pub path: Vec<u32>,
    /// Its type.
    pub scalar: Scalar,
    resource: ResourceId,
    /// Where it is, as far as the first element of a runtime array.
    offsets: Vec<usize>,
    /// The start and the stride of the runtime array, if it is in that.
    array: Option<(usize, usize)>,
}

impl Member {
    /// Whether it has many values, and not one.
    pub fn is_repeated(&self) -> bool {
        self.array.is_some() || self.offsets.len() > 1
    }

    /// Gives it the values that `new` makes of the index of each, and of its old value.
    pub fn change(&self, scene: &mut Scene, new: impl Fn(usize, f64) -> f64) {
        let (data, channel) = (&mut scene[self.resource].data, Channel::of(self.scalar));
        let (size, stride) = (data.len(), self.array.map_or(usize::MAX, |it| it.1.max(1)));
        let starts = (0..size).step_by(stride);
        let offsets = starts.flat_map(|start| self.offsets.iter().map(move |it| start + it));
        for (index, at) in offsets.filter(|at| at + channel.bytes() <= size).enumerate() {
            channel.write(new(index, channel.read(&data[at..])), &mut data[at..]);
        }
    }
}

/// The members of what the shader of `interface` uses in `scene`, which was reflected from it.
pub fn members(scene: &Scene, interface: &Interface) -> Vec<Member> {
    let (defs, pipeline) = (&interface.definitions, &scene[PIPELINE]);
    let is_buffer = |kind| matches!(kind, DescriptorKind::Uniform | DescriptorKind::Storage);
    let bound = interface.descriptors().into_iter().filter(|it| it.is_used && is_buffer(it.kind));
    let bound = bound
        .filter_map(|it| Some((it.variable, it.ty, resource_of(scene, interface, it.variable)?)));
    let pushed = interface.module.all(Op::Variable).filter_map(|it| {
        let (class, ty) = defs.pointee(it.id?)?;
        Some((it.id?, ty, pipeline.push_constants.filter(|_| class == StorageClass::PushConstant)?))
    });
    let mut all = Vec::new();
    for (variable, ty, resource) in bound.chain(pushed) {
        let Ok(layout) = layout::lay_out(defs, ty, 1) else { continue };
        let first = all.len();
        for field in &layout.fields {
            if first + field.member == all.len() {
                let (path, scalar) = (layout.members[field.member].clone(), field.scalar);
                let array = layout.runtime_array.filter(|it| it.0 <= field.offset);
                all.push(Member { variable, path, scalar, resource, offsets: Vec::new(), array });
            }
            all[first + field.member].offsets.push(field.offset);
        }
    }
    let Program::Graphics { attributes, .. } = &pipeline.program else { return all };
    for input in interface.varyings(StorageClass::Input) {
        let attribute = attributes.iter().find(|it| Some(it.location) == input.location);
        let Some((attribute, (scalar, count))) = attribute.zip(defs.components(input.ty)) else {
            continue;
        };
        all.extend((0..count).map(|component| Member {
            variable: input.variable,
            path: vec![component],
            scalar,
            resource: attribute.buffer,
            offsets: vec![component as usize * scalar.bytes()],
            array: Some((0, attribute.format.bytes())),
        }));
    }
    all
}

fn resource_of(scene: &Scene, interface: &Interface, variable: Id) -> Option<ResourceId> {
    let descriptor = interface.descriptors().into_iter().find(|it| it.variable == variable)?;
    scene[PIPELINE].bound_at(descriptor.slot).next()?.bound.resource()
}

/// Repeats the runtime array or the flat image behind `variable` until it has `index`, where it has had `length`.
/// Says whether there is such a resource, and it stays small enough.
pub fn enlarge(
    scene: &mut Scene,
    (interface, members): (&Interface, &[Member]),
    variable: Id,
    (index, length): (u64, u32),
) -> bool {
    let Some(id) = resource_of(scene, interface, variable) else { return false };
    let times =
        (index / u64::from(length.max(1)) + 1).min(MAX_BYTES as u64).next_power_of_two() as usize;
    let resource = &mut scene[id];
    match &mut resource.shape {
        Shape::Image(shape)
            if shape.kind == ImageKind::D2 && resource.data.len() * times * times <= MAX_BYTES =>
        {
            let rows = resource.data.chunks(shape.width as usize * resource.format.bytes());
            resource.data = Vec::from_iter(rows.flat_map(|row| row.repeat(times))).repeat(times);
            (shape.width, shape.height) = (shape.width * times as u32, shape.height * times as u32);
            true
        }
        Shape::Buffer if resource.data.len() * times <= MAX_BYTES => {
            let array = members.iter().filter(|it| it.variable == variable).find_map(|it| it.array);
            let is_it = |&(start, stride): &(usize, usize)| {
                resource.data.len().saturating_sub(start).checked_div(stride)
                    == Some(length as usize)
            };
            let Some((start, stride)) = array.filter(is_it) else { return false };
            let elements = resource.data[start..start + length as usize * stride].repeat(times);
            resource.data.splice(start.., elements);
            true
        }
        _ => false,
    }
}

/// `scene` with floats of 32 bits in place of each attachment of colours, unless it has none.
pub fn with_float_attachments(scene: &Scene) -> Option<Scene> {
    let Program::Graphics { attachments, .. } = &scene[PIPELINE].program else { return None };
    let mut new = scene.clone();
    for id in attachments
        .iter()
        .map(|it| it.image)
        .filter(|&it| scene[it].format.channel == Channel::Unorm(8))
    {
        new[id].format = crate::Format::new(Channel::Float(32), scene[id].format.count);
        new[id].data = vec![0; scene[id].data.len() * 4];
    }
    (new != *scene).then_some(new)
}

/// Has `member`, which the shader takes for an address, point to a new buffer for the pointer type `ty`.
pub fn point(
    scene: &mut Scene,
    interface: &Interface,
    member: &Member,
    ty: Id,
) -> Result<(), String> {
    let is_taken =
        |it: &Address| it.holder == member.resource && member.offsets.contains(&it.offset);
    if scene.addresses.iter().any(is_taken) {
        return Ok(());
    }
    let mut values = Values::new(0);
    let mut supplier = Supplier::new(scene, interface, &mut values, (FRAME * FRAME) as usize);
    member.offsets.iter().try_for_each(|&offset| supplier.point(member.resource, offset, ty))
}

/// `scene` with all the levels of detail that its textures can have.
pub fn with_levels(mut scene: Scene) -> Scene {
    for binding in scene[PIPELINE].bindings.clone() {
        if let Bound::Texture(id) | Bound::Combined(id, _) = binding.bound
            && let Shape::Image(shape) = &mut scene[id].shape
            && shape.samples == 1
            && shape.kind != ImageKind::D1
        {
            shape.levels = shape.width.ilog2() + 1;
        }
    }
    scene.samplers.iter_mut().for_each(|it| it.lod = [0.0, 16.0]);
    scene
}

/// One scene that runs the shaders of `first` on its own inputs, and then on those of each of `others`.
pub fn joined(mut first: Scene, others: impl IntoIterator<Item = Scene>) -> Scene {
    let count = first.shaders.len();
    for (number, mut other) in (2..).zip(others) {
        let resources = other.resources.iter_mut().map(|it| &mut it.name);
        let samplers = other.samplers.iter_mut().map(|it| &mut it.name);
        let pipelines = other.pipelines.iter_mut().map(|it| &mut it.name);
        resources
            .chain(samplers)
            .chain(pipelines)
            .for_each(|name| *name += &format!("_set_{number}"));
        first.append(other);
        first.shaders.truncate(count);
        for pipeline in &mut first.pipelines {
            match &mut pipeline.program {
                Program::Compute { shader } => shader.0 %= count,
                Program::Graphics { vertex, fragment, .. } => {
                    (vertex.0, fragment.0) = (vertex.0 % count, fragment.0 % count)
                }
            }
        }
    }
    first
}

impl Shader {
    /// This shader with one default for the specialisation constants that share an id, as a program that sets it
    /// would have them. It is the largest, since glslang gives a workgroup's size the default 1.
    pub fn with_shared_constants(&self) -> Self {
        let Ok(mut module) = self.binary.decode() else { return self.clone() };
        let defs = Definitions::of(&module);
        let constants = module.instructions.iter().enumerate().filter_map(|(at, it)| {
            let key =
                (defs.decoration(it.id?, Decoration::SpecId)?, defs.components(it.ty?)?.0.bits());
            Some((at, key, defs.constant(it.id?)?))
        });
        let (constants, mut largest) = (Vec::from_iter(constants), FxHashMap::default());
        for &(_, key, bits) in &constants {
            largest.entry(key).and_modify(|it: &mut u64| *it = bits.max(*it)).or_insert(bits);
        }
        if constants.iter().all(|(_, key, bits)| largest[key] == *bits) {
            return self.clone();
        }
        constants.iter().for_each(|(at, key, _)| module.instructions[*at].specialise(largest[key]));
        Self { binary: module.encode(), ..self.clone() }
    }
}
