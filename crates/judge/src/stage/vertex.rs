//! The vertex stage.

use super::{Running, other_input};
use crate::machine::{Fates, Identity, LANES, Machine, World, first_lanes};
use crate::memory::{Allowed, Location, Memories};
use crate::meter::Reserved;
use crate::program::{Meaning, Port};
use crate::value::Value;
use crate::{Invocation, Refusal, texel};
use isoshade_scene::{Attribute, Channel, ResourceId, Run, Scene, Vertices};
use isoshade_spirv::{BuiltIn, Scalar};

/// The most scalars that the vertices of one draw pass on.
const MAX_SCALARS: usize = 1 << 22;

/// The bytes that a [`Source`] takes for each vertex: its index four times, its corner, a triangle.
const BYTES_PER_VERTEX: usize = 48;

/// Where the vertices of a draw come from, and which triangles they make.
pub struct Source<'a> {
    scene: &'a Scene,
    attributes: &'a [Attribute],
    /// The positions, if it draws a rectangle or a grid.
    corners: Option<Vec<[f32; 2]>>,
    /// Each `VertexIndex` that a triangle has, once.
    indices: Vec<u32>,
    /// The places in `indices` of each triangle's vertices, with the provoking one first.
    triangles: Vec<[usize; 3]>,
    instances: Run,
    starts_at_zero: bool,
    /// Whether some vertex is in no triangle, and so may or may not be shaded.
    has_spare: bool,
    _reserved: Reserved<'a>,
}

/// Runs the vertex shader. For each vertex of each instance, returns the position and then a value
/// for each of `wanted`, which are the fragment shader's inputs.
pub fn shade<'w>(
    running: &mut Running,
    source: &Source,
    wanted: &[Port],
    world: &mut World<'w>,
) -> Result<(Vec<Vec<Value>>, Reserved<'w>), Refusal> {
    let (program, trace) = (running.program, &mut running.trace);
    let count = source.indices.len().saturating_mul(source.instances.count as usize);
    if count.saturating_mul(wanted.len() + 4) > MAX_SCALARS {
        return Err(too_many(count));
    }
    if source.has_spare && program.actions().any(|action| action.stored().is_some()) {
        return Err(Refusal::unsupported(
            "a vertex shader that stores, on a vertex that is in no triangle",
        ));
    }
    world.burn(source.triangles.len() as u64 * u64::from(source.instances.count))?;
    let position = (0..4).map(|axis| Meaning::BuiltIn(BuiltIn::Position, axis));
    let outputs: Vec<_> = position
        .chain(wanted.iter().map(|port| port.meaning))
        .map(|meaning| program.output(meaning))
        .collect();
    let mut machine = Machine::new(program, count.min(LANES), 1, world.meter)?;
    let reserved = world.meter.reserve(count * (outputs.len() + 1) * size_of::<Value>())?;
    let mut shaded = Vec::with_capacity(count);
    while shaded.len() < count {
        world.meter.tick((LANES * (program.inputs.len() + outputs.len())) as u64)?;
        let width = LANES.min(count - shaded.len());
        for lane in 0..width {
            let number = shaded.len() + lane;
            let index = source.indices[number % source.indices.len()];
            let instance =
                source.instances.first.wrapping_add((number / source.indices.len()) as u32);
            machine.identities[lane] = Identity {
                invocation: Invocation::Vertex(index),
                group: number as u32 + 1,
                member: 0,
            };
            for port in &program.inputs {
                let scalar = program.registers[port.reg.index()];
                let value =
                    source.input(port.meaning, [index, instance], scalar, world.memories)?;
                machine.registers.set(port.reg, lane, value);
            }
        }
        machine.start(Fates { present: first_lanes(width), ..Fates::default() });
        machine.run(world, trace)?;
        shaded.extend((0..width).map(|lane| {
            outputs
                .iter()
                .map(|reg| reg.map_or(Value::Undefined, |reg| machine.registers.get(reg, lane)))
                .collect()
        }));
    }
    Ok((shaded, reserved))
}

fn too_many(count: usize) -> Refusal {
    Refusal::unsupported(format!("a draw of {count} vertices"))
}

impl<'a> Source<'a> {
    /// The source of `vertices`, for a framebuffer of `frame` pixels.
    pub fn new(
        scene: &'a Scene,
        attributes: &'a [Attribute],
        index_buffer: Option<ResourceId>,
        vertices: Vertices,
        frame: [u32; 2],
        world: &World<'a>,
    ) -> Result<Self, Refusal> {
        let corners = vertices.corners(frame);
        let (run, index_buffer, instances) = match vertices {
            Vertices::Array { run, is_indexed, instances, .. } => {
                (run, index_buffer.filter(|_| is_indexed), instances)
            }
            _ => (
                Run { first: 0, count: corners.as_ref().map_or(0, Vec::len) as u32 },
                None,
                Run::ONE,
            ),
        };
        if run.count as usize > MAX_SCALARS {
            return Err(too_many(run.count as usize));
        }
        let _reserved = world.meter.reserve(run.count as usize * BYTES_PER_VERTEX)?;
        let index_at = |place: usize| {
            world.meter.tick(1)?;
            let Some(id) = index_buffer else { return Ok(place as u32) };
            let (channel, contents) = (
                Channel::Uint(scene[id].format.channel.bits() as u8),
                &world.memories[id.into()].contents,
            );
            let offset = place * channel.bytes();
            match contents.holds(offset, channel).then(|| contents.get(offset, channel)) {
                Some(Allowed::Exact(index)) => Ok(index as u32),
                _ => Err(Refusal::unsupported("a draw whose indices it cannot tell")),
            }
        };
        let all = (0..run.count as usize)
            .map(|place| index_at(place).map(|index| index.wrapping_add(run.first)));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let primitives = || vertices.topology().primitives(all.len());
        let mut indices: Vec<u32> = primitives().flatten().map(|place| all[place]).collect();
        indices.sort_unstable();
        indices.dedup();
        let triangles = primitives()
            .map(|it| {
                world.meter.tick(3)?;
                Ok(it.map(|place| indices.partition_point(|&index| index < all[place])))
            })
            .collect::<Result<_, _>>()?;
        let has_spare = all.iter().any(|index| indices.binary_search(index).is_err());
        Ok(Self {
            scene,
            attributes,
            corners,
            indices,
            triangles,
            instances,
            starts_at_zero: run.first == 0,
            has_spare,
            _reserved,
        })
    }

    /// The vertices of each triangle, out of what [`shade`] gave.
    pub fn triangles<'v>(
        &self,
        shaded: &'v [Vec<Value>],
    ) -> impl Iterator<Item = [&'v [Value]; 3]> {
        let instances = shaded.chunks(self.indices.len().max(1));
        instances.flat_map(|vertices| {
            self.triangles.iter().map(|it| it.map(|at| vertices[at].as_slice()))
        })
    }

    fn input(
        &self,
        meaning: Meaning,
        [index, instance]: [u32; 2],
        scalar: Scalar,
        memories: &Memories,
    ) -> Result<Value, Refusal> {
        let (location, component) = match meaning {
            Meaning::BuiltIn(BuiltIn::VertexIndex, 0) => return Ok(Value::Bits(index.into())),
            Meaning::BuiltIn(BuiltIn::InstanceIndex, 0) => return Ok(Value::Bits(instance.into())),
            Meaning::Location(location, component) => (location, component),
            Meaning::BuiltIn(BuiltIn::BaseInstance, 0) => {
                return Ok(Value::Bits(self.instances.first.into()));
            }
            // An executor may draw with indices of its own.
            Meaning::BuiltIn(BuiltIn::BaseVertex, 0) => {
                return Ok(if self.starts_at_zero { Value::Bits(0) } else { Value::Unknown });
            }
            meaning => return other_input(meaning),
        };
        if let Some(corners) = &self.corners {
            return Ok(match corners[index as usize].get(component) {
                _ if location != 0 => Value::Undefined,
                Some(coordinate) => Value::from_bits(coordinate.to_bits().into(), Scalar::F32),
                None => texel::absent(component, scalar),
            });
        }
        let Some(attribute) =
            self.attributes.iter().find(|attribute| attribute.location == location)
        else {
            return Ok(Value::Undefined);
        };
        let format = attribute.format;
        if !texel::suits(format, scalar) {
            return Ok(Value::Undefined);
        }
        let is_encoded = texel::is_encoded(format);
        if !is_encoded && component >= format.count.into() {
            return Ok(texel::absent(component, scalar));
        }
        let element = if attribute.is_per_instance { instance } else { index };
        let offset = attribute.place(element).saturating_add(if is_encoded {
            0
        } else {
            format.offset(component)
        });
        let at = Location { memory: attribute.buffer.into(), offset, channel: format.channel };
        let beyond = |_| {
            let name = &self.scene[attribute.buffer].name;
            Refusal::Misfit(format!("element {element}, which is beyond the end of `{name}`"))
        };
        let plain = memories[at.memory].glance(at, scalar).map(Value::flushable).map_err(beyond)?;
        Ok(if is_encoded {
            texel::read(&memories[at.memory].contents, format, offset, component, scalar)
        } else {
            plain
        })
    }
}
