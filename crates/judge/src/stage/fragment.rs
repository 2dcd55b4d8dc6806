//! The fragment stage: gathers quads into batches, runs them, and writes their colours.

use super::blend::Blender;
use super::depth::DepthTest;
use super::raster::{Triangle, Varying};
use super::{Running, other_input};
use crate::machine::{Fates, Identity, LANES, Machine, Trace, World, lanes};
use crate::memory::{Allowed, Memories, MemoryId};
use crate::meter::Meter;
use crate::program::{DepthMode, Meaning, Program, Reg};
use crate::value::{Float, Precision, Value};
use crate::{Invocation, Refusal, texel};
use isoshade_scene::{Attachment, Channel, Scene, State};
use isoshade_spirv::BuiltIn;

/// The first group number of a fragment. Those of vertices are lower.
const FIRST_GROUP: u32 = 1 << 24;

/// What a pixel of a quad is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Helper,
    Covered,
    /// Either.
    Marginal,
}

/// Where one input of the fragment shader comes from.
#[derive(Clone, Copy, Debug)]
enum Feed {
    /// The pixel's centre along an axis.
    Centre(usize),
    Varying(Varying),
    /// The first value in a helper invocation, and the second otherwise.
    ByRole(Value, Value),
}

/// A triangle with the feed of each input.
pub struct Primitive<'v> {
    /// The triangle.
    pub triangle: Triangle<'v>,
    feeds: Vec<Feed>,
    depth: Varying,
}

impl<'v> Primitive<'v> {
    /// Connects `triangle` to the inputs of `program`.
    pub fn new(triangle: Triangle<'v>, program: &Program) -> Result<Self, Refusal> {
        let constant = |value| Feed::Varying(Varying::Constant(value));
        let feeds = program.inputs.iter().enumerate().map(|(index, port)| {
            Ok(match port.meaning {
                Meaning::Location(..) => {
                    Feed::Varying(triangle.varying(index, port.interpolation, port.precision))
                }
                Meaning::BuiltIn(BuiltIn::FragCoord, axis @ 0..2) => Feed::Centre(axis),
                Meaning::BuiltIn(BuiltIn::FragCoord, 2) => {
                    Feed::Varying(triangle.depth(port.precision))
                }
                Meaning::BuiltIn(BuiltIn::FragCoord, 3) => {
                    Feed::Varying(triangle.inverse_w(port.precision))
                }
                Meaning::BuiltIn(BuiltIn::FrontFacing, 0) => {
                    constant(Value::truth(triangle.faces_front()))
                }
                Meaning::BuiltIn(BuiltIn::HelperInvocation, 0) => {
                    Feed::ByRole(Value::Bits(1), Value::Bits(0))
                }
                Meaning::BuiltIn(BuiltIn::SampleMask, 0) => {
                    Feed::ByRole(Value::Unknown, Value::Bits(1))
                }
                Meaning::BuiltIn(BuiltIn::SampleId, 0) => constant(Value::Bits(0)),
                Meaning::BuiltIn(BuiltIn::SamplePosition, 0..2) => {
                    constant(Value::Float(Float::between(0.5, 0.5)))
                }
                meaning => constant(other_input(meaning)?),
            })
        });
        Ok(Self {
            feeds: feeds.collect::<Result<_, _>>()?,
            depth: triangle.depth(Precision::Single),
            triangle,
        })
    }

    fn depth_at(&self, pixel: [u32; 2]) -> Value {
        self.depth.at(self.triangle.weights(centre(pixel)))
    }

    #[inline(always)]
    fn input(&self, index: usize, centre: [f64; 2], role: Role) -> Value {
        match (self.feeds[index], role) {
            (Feed::Centre(axis), _) => Value::Float(Float::between(centre[axis], centre[axis])),
            (Feed::Varying(varying), _) => varying.at(self.triangle.weights(centre)),
            (Feed::ByRole(value, _), Role::Helper) | (Feed::ByRole(_, value), Role::Covered) => {
                value
            }
            (Feed::ByRole(..), Role::Marginal) => Value::Unknown,
        }
    }
}

/// One component of one attachment.
struct Outlet {
    memory: MemoryId,
    channel: Channel,
    is_curved: bool,
    /// The bytes of a texel, and where in it this is.
    stride: usize,
    start: usize,
    /// The output, unless there is none of the attachment's kind of number.
    from: Option<Reg>,
}

/// What one invocation leaves for its pixel.
#[derive(Clone, Debug, Default)]
struct Colour {
    is_discarded: bool,
    /// Whether it is sure that it is discarded, or that it is not.
    is_sure: bool,
    /// Its `FragDepth`, if it has one.
    depth: Option<Value>,
    /// For each outlet.
    components: Vec<Allowed>,
    /// For each attachment, if they are blended.
    sources: Vec<[Value; 4]>,
}

/// The fragments of one draw.
pub struct Fragments<'a, 'p> {
    program: &'p Program<'p>,
    trace: &'a mut Trace,
    machine: Machine<'a>,
    outlets: Vec<Outlet>,
    sample_mask: Option<Reg>,
    depth_output: Option<Reg>,
    depth_test: Option<DepthTest>,
    blender: Option<Blender>,
    width: u32,
    /// The lanes that wait to be run, and the pixel and the depth of each.
    batch: Fates,
    pixels: [([u32; 2], Value); LANES],
    next_group: u32,
    /// What the latest invocation left.
    colour: Colour,
    /// Whether every invocation leaves that. If that is not plain, the first quad is run to see.
    is_constant: Option<bool>,
}

/// The centre of a pixel.
pub fn centre(pixel: [u32; 2]) -> [f64; 2] {
    [f64::from(pixel[0]) + 0.5, f64::from(pixel[1]) + 0.5]
}

/// The pixels of the quad whose top left is `[x, y]`.
pub fn quad([x, y]: [u32; 2]) -> [[u32; 2]; 4] {
    [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]
}

impl<'a, 'p> Fragments<'a, 'p> {
    /// No fragments yet, for attachments of the size `frame`.
    pub fn new(
        running: &'a mut Running<'p>,
        scene: &Scene,
        attachments: &[Attachment],
        state: &State,
        frame: [u32; 2],
        meter: &'a Meter,
    ) -> Result<Self, Refusal> {
        let program = running.program;
        let outlets = attachments.iter().flat_map(|attachment| {
            let format = scene[attachment.image].format;
            (0..format.count.into()).map(move |component| Outlet {
                memory: attachment.image.into(),
                channel: format.channel,
                is_curved: texel::is_curved(format, component),
                stride: format.bytes(),
                start: format.offset(component),
                from: program
                    .output(Meaning::Location(attachment.location, component))
                    .filter(|reg| texel::suits(format, program.registers[reg.index()])),
            })
        });
        Ok(Self {
            program,
            trace: &mut running.trace,
            machine: Machine::new(program, LANES, 1, meter)?,
            outlets: outlets.collect(),
            sample_mask: program.output(Meaning::BuiltIn(BuiltIn::SampleMask, 0)),
            depth_output: program.output(Meaning::BuiltIn(BuiltIn::FragDepth, 0)),
            depth_test: DepthTest::of(scene, state, frame),
            blender: state.blend.map(|it| Blender::new(it, scene, attachments, program)),
            width: frame[0],
            batch: Fates::default(),
            pixels: [([0; 2], Value::Unknown); LANES],
            next_group: FIRST_GROUP,
            colour: Colour::default(),
            is_constant: program.always_varies().then_some(false),
        })
    }

    /// Adds a quad of `primitive`; or, on a seam, of either that or `twin`.
    pub fn add(
        &mut self,
        corner: [u32; 2],
        mut roles: [Role; 4],
        primitive: &Primitive,
        twin: Option<&Primitive>,
        world: &mut World,
    ) -> Result<(), Refusal> {
        let mut depths = [Value::Unknown; 4];
        if let Some(test) = self.depth_test {
            for ((pixel, role), depth) in quad(corner).into_iter().zip(&mut roles).zip(&mut depths)
            {
                *depth = primitive.depth_at(pixel);
                *depth = twin.map_or(*depth, |twin| depth.either(twin.depth_at(pixel)));
                if self.program.depth_mode == DepthMode::Early {
                    *role = tested(test, self.texel(pixel), *role, [*depth; 2], world.memories);
                }
            }
        }
        if roles == [Role::Helper; 4] {
            return Ok(());
        }
        for ((pixel, role), depth) in quad(corner).into_iter().zip(roles).zip(depths) {
            if self.is_constant == Some(true) {
                self.write((pixel, depth), role, world.memories);
                continue;
            }
            let lane = self.batch.present.trailing_ones() as usize;
            self.batch.present |= 1 << lane;
            self.batch.helpers |= u64::from(role == Role::Helper) << lane;
            self.batch.marginal |= u64::from(role == Role::Marginal) << lane;
            self.pixels[lane] = (pixel, depth);
            self.next_group = self.next_group.checked_add(1).ok_or(Refusal::OutOfFuel)?;
            self.machine.identities[lane] = Identity {
                invocation: Invocation::Fragment(pixel),
                group: self.next_group,
                member: 0,
            };
            for (index, port) in self.program.inputs.iter().enumerate() {
                let mut value = primitive.input(index, centre(pixel), role);
                if let Some(twin) = twin {
                    value = value.either(twin.input(index, centre(pixel), role));
                }
                self.machine.registers.set(port.reg, lane, value);
            }
        }
        if self.is_constant.is_none() || self.batch.present == u64::MAX {
            self.flush(world)
        } else {
            Ok(())
        }
    }

    /// Ends a primitive, over all of which control flow must be uniform at a derivative.
    pub fn end_primitive(&mut self, world: &mut World) -> Result<(), Refusal> {
        if self.program.derivative_sites > 0 {
            self.flush(world)?;
            self.trace.sites.iter_mut().for_each(|site| site.expected = None);
        }
        Ok(())
    }

    /// Notes that any pixel may be shaded with any inputs, and is left as `allowed`.
    pub fn anywhere(&mut self, allowed: Allowed, world: &mut World) -> Result<(), Refusal> {
        self.flush(world)?;
        for block in 0..self.program.blocks.len() {
            self.trace.suspect(self.program, block, world.memories);
        }
        world.meter.poll()?;
        self.depth_test.inspect(|test| test.forget(world.memories));
        for outlet in &self.outlets {
            let size = world.memories[outlet.memory].contents.size();
            world.burn((size / outlet.stride + self.program.registers.len()) as u64)?;
            for offset in (outlet.start..size).step_by(outlet.stride) {
                world.meter.tick(1)?;
                world.memories[outlet.memory].contents.set(offset, outlet.channel, allowed);
            }
        }
        Ok(())
    }

    /// Runs the quads that wait.
    pub fn flush(&mut self, world: &mut World) -> Result<(), Refusal> {
        let batch = std::mem::take(&mut self.batch);
        if batch.present == 0 {
            return Ok(());
        }
        self.machine.start(batch);
        self.machine.run(world, self.trace)?;
        self.machine.check_derivatives(world.memories, self.trace)?;
        self.is_constant.get_or_insert(!self.machine.has_varied);
        for lane in lanes(batch.present & !batch.helpers) {
            self.take_colour(lane);
            let role = if batch.marginal >> lane & 1 == 0 { Role::Covered } else { Role::Marginal };
            self.write(self.pixels[lane], role, world.memories);
        }
        Ok(())
    }

    fn take_colour(&mut self, lane: usize) {
        let Machine { registers, fates, .. } = &self.machine;
        let sample_mask = self.sample_mask.map_or(Value::Bits(1), |reg| registers.get(reg, lane));
        let is_masked = matches!(sample_mask, Value::Bits(bits) if bits & 1 == 0);
        let is_sure =
            fates.perhaps_discarded >> lane & 1 == 0 && matches!(sample_mask, Value::Bits(_));
        self.colour.is_discarded = is_masked || fates.discarded >> lane & 1 != 0;
        self.colour.is_sure = is_sure;
        self.colour.depth = self.depth_output.map(|reg| registers.get(reg, lane));
        if let Some(blender) = &self.blender {
            self.colour.sources = blender.sources(registers, lane);
        }
        self.colour.components.resize(self.outlets.len(), Allowed::Undefined);
        for (allowed, outlet) in self.colour.components.iter_mut().zip(&self.outlets) {
            *allowed = match outlet.from {
                _ if !is_sure => Allowed::Unconstrained,
                Some(reg) => texel::written(
                    registers.get(reg, lane),
                    registers.scalar(reg),
                    outlet.channel,
                    outlet.is_curved,
                ),
                None => Allowed::Undefined,
            };
        }
    }

    fn texel(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.width as usize + x as usize
    }

    fn write(&self, (pixel, depth): ([u32; 2], Value), mut role: Role, memories: &mut Memories) {
        if role == Role::Helper || self.colour.is_discarded {
            return;
        }
        let texel = self.texel(pixel);
        if let Some(test) = self.depth_test
            && self.program.depth_mode != DepthMode::Early
        {
            let own = self.colour.depth.map_or(depth, |own| test.replaced(own));
            let depths = match self.program.depth_mode {
                DepthMode::Replaced => [own; 2],
                DepthMode::Hinted => [own, depth],
                // An output that the module does not declare that it writes may or may not count.
                DepthMode::Kept | DepthMode::Early => [own.either(depth); 2],
            };
            role = tested(
                test,
                texel,
                if self.colour.is_sure { role } else { Role::Marginal },
                depths,
                memories,
            );
            if role == Role::Helper {
                return;
            }
        }
        let blender = self.blender.as_ref().filter(|_| self.colour.is_sure);
        let blended = blender.map(|it| it.blended(&self.colour.sources, texel, memories));
        for (outlet, &allowed) in
            self.outlets.iter().zip(blended.as_ref().unwrap_or(&self.colour.components))
        {
            let allowed = if role == Role::Covered { allowed } else { Allowed::Unconstrained };
            memories[outlet.memory].contents.set(
                texel * outlet.stride + outlet.start,
                outlet.channel,
                allowed,
            );
        }
    }
}

/// What a pixel is after the depth test, which writes the first of `depths` and may compare either.
fn tested(
    test: DepthTest,
    texel: usize,
    role: Role,
    depths: [Value; 2],
    memories: &mut Memories,
) -> Role {
    if role == Role::Helper {
        return role;
    }
    let role = match depths.map(|depth| test.passes(texel, depth, memories)) {
        [Some(false), Some(false)] => return Role::Helper,
        [Some(true), Some(true)] => role,
        _ => Role::Marginal,
    };
    test.write(texel, depths[0], role == Role::Covered, memories);
    role
}
