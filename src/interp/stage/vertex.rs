//! The vertex stage.

use super::{Running, unsupported_input};
use crate::interp::machine::{Fates, Identity, LANES, Machine, World, first_lanes};
use crate::interp::memory::{Location, Memories};
use crate::interp::program::{Meaning, Port};
use crate::interp::sampling::Lookup;
use crate::interp::value::Value;
use crate::interp::{Invocation, Refusal};
use crate::scene::{Attribute, Scene, Vertices};
use crate::spirv::{BuiltIn, Scalar};

/// The most scalars that the vertices of one draw pass on.
const MAX_SCALARS: usize = 1 << 22;

/// Where vertices come from.
pub struct Source<'a> {
    /// The scene.
    pub scene: &'a Scene,
    /// The pipeline's attributes.
    pub attributes: &'a [Attribute],
    /// The draw's vertices.
    pub vertices: Vertices,
    /// The size of the framebuffer.
    pub frame: [u32; 2],
}

/// Runs the vertex shader. For each vertex, returns the position and then a value for each of
/// `wanted`, which are the fragment shader's inputs.
pub fn shade(
    running: &mut Running,
    source: &Source,
    wanted: &[Port],
    world: &mut World,
) -> Result<Vec<Vec<Value>>, Refusal> {
    let (program, trace) = (running.program, &mut running.trace);
    let (first, count) = match source.vertices {
        Vertices::Rect { .. } => (0, 4),
        Vertices::Array { run, .. } => (run.first, run.count as usize),
        Vertices::Grid { .. } => return Err(Refusal::unsupported("DRAW_GRID")),
    };
    if count.saturating_mul(wanted.len() + 4) > MAX_SCALARS {
        return Err(Refusal::unsupported(format!("a draw of {count} vertices")));
    }
    let position = (0..4).map(|axis| Meaning::BuiltIn(BuiltIn::Position, axis));
    let outputs: Vec<_> = position
        .chain(wanted.iter().map(|port| port.meaning))
        .map(|meaning| program.output(meaning))
        .collect();
    let mut machine = Machine::new(program, count.min(LANES), 1)?;
    let mut shaded = Vec::with_capacity(count);
    while shaded.len() < count {
        let width = LANES.min(count - shaded.len());
        for lane in 0..width {
            let number = (shaded.len() + lane) as u32;
            let index = first.wrapping_add(number);
            machine.identities[lane] =
                Identity { invocation: Invocation::Vertex(index), group: number + 1, member: 0 };
            for port in &program.inputs {
                let value = source.input(
                    port.meaning,
                    index,
                    program.registers[port.reg.index()],
                    world.memories,
                )?;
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
    Ok(shaded)
}

impl Source<'_> {
    fn input(
        &self,
        meaning: Meaning,
        index: u32,
        scalar: Scalar,
        memories: &Memories,
    ) -> Result<Value, Refusal> {
        let (location, component) = match meaning {
            Meaning::BuiltIn(BuiltIn::VertexIndex, 0) => return Ok(Value::Bits(index.into())),
            Meaning::BuiltIn(BuiltIn::InstanceIndex, 0) => return Ok(Value::Bits(0)),
            Meaning::Location(location, component) => (location, component),
            meaning => return unsupported_input(meaning),
        };
        if let Some(corners) = self.vertices.corners(self.frame) {
            return Ok(match corners[index as usize].get(component) {
                _ if location != 0 => Value::Undefined,
                Some(coordinate) => Value::from_bits(coordinate.to_bits().into(), Scalar::F32),
                None => Lookup::absent(component, scalar),
            });
        }
        let Some(attribute) =
            self.attributes.iter().find(|attribute| attribute.location == location)
        else {
            return Ok(Value::Undefined);
        };
        let resource = &self.scene[attribute.buffer];
        if component >= resource.format.count.into() {
            return Ok(Lookup::absent(component, scalar));
        }
        let offset = index as usize * resource.format.bytes() + resource.format.offset(component);
        let at =
            Location { memory: attribute.buffer.into(), offset, channel: resource.format.channel };
        let beyond = |_| {
            Refusal::unsupported(format!(
                "vertex {index}, which is beyond the end of `{}`",
                resource.name
            ))
        };
        memories[at.memory].glance(at, scalar).map_err(beyond)
    }
}
